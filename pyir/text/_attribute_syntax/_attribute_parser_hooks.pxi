# Part of _attribute_parser.pyx: the object that the parse hooks of types and attributes read from.

cdef Py_ssize_t token_length(AttributeParser parser, str token) except -1:
    """0 if the token is not next."""
    cdef Py_ssize_t length = 0
    cdef const char* text = PyUnicode_AsUTF8AndSize(token, &length)
    if not length or memchr(text, 0, length) != NULL:
        raise ValueError(f"{token!r} is not a token")
    if starts_identifier(text[0]):
        return length if parser.at_keyword(text) else 0
    return length if strncmp(parser.cursor, text, length) == 0 else 0


cdef bint accept_token(AttributeParser parser, str token) except -1:
    cdef Py_ssize_t length = token_length(parser, token)
    if length:
        advance_to(parser, parser.cursor + length)
    return length != 0


cdef class AttributeReader:
    """The parser, for the parse hooks of types and attributes."""

    def __cinit__(self, AttributeParser parser not None, *arguments, **keywords):
        self.parser = parser

    @property
    def position(self):
        """Where the next token starts, for `error`."""
        return self.parser.cursor - self.parser.start

    def error(self, str message not None, at=None):
        """The ParseError to raise for a position, by default that of the next token."""
        cdef Py_ssize_t offset = self.position if at is None else at
        if not 0 <= offset <= self.parser.end - self.parser.start:
            raise ValueError("this is not a position in the text")
        return self.parser.error(self.parser.start + offset, message)

    def rewind(self, Py_ssize_t position):
        """Go back to an earlier `position`."""
        if not 0 <= position <= self.parser.cursor - self.parser.start:
            raise ValueError("this is not an earlier position in the text")
        cdef const char* start = self.parser.start + position
        while start != self.parser.start and start[-1] in b" \t\r\n":
            start -= 1
        self.parser.token_end, self.parser.cursor = start, self.parser.start + position

    def peek(self, str token not None):
        """Whether this punctuation or keyword is next."""
        return token_length(self.parser, token) != 0

    def accept(self, str token not None):
        """Consume this punctuation or keyword if it is next, and say whether it was."""
        return accept_token(self.parser, token)

    def expect(self, str token not None):
        """Consume this punctuation or keyword."""
        if not accept_token(self.parser, token):
            raise self.parser.expected(repr(token))

    def at_keyword(self):
        """Whether a bare identifier is next."""
        return starts_identifier(self.parser.cursor[0])

    def keyword(self):
        """Read a bare identifier."""
        return self.parser.parse_identifier()

    def string(self):
        """Read a string literal."""
        return self.parser.parse_string()

    def _blob(self):
        """Read a hexadecimal string, as its first four bytes and the rest."""
        cdef const char* digits = self.parser.cursor + 3
        data = parse_hex(self.parser, 4)
        return bytes.fromhex(digits[:min(self.parser.token_end - 1 - digits, 8)].decode()), data

    def integer(self):
        """Read an integer."""
        return self.parser.parse_integer()

    def number(self):
        """Read an integer or a float."""
        negative = accept(self.parser, b"-")
        return -self.parser.parse_number() if negative else self.parser.parse_number()

    def symbol_name(self):
        """Read `@name`, and return the name."""
        return self.parser.parse_symbol_name()

    def stripped(self, cls):
        """Read an instance of a class of types or attributes, with or without its name."""
        if not isinstance(cls, builtins.type) or not getattr(cls, "_name", None):
            raise TypeError(f"expected a class of parametrized types or attributes, not {cls!r}")
        return self.parser.parse_stripped(cls)

    def type(self):
        """Read a type."""
        return self.parser.parse_type()

    def attribute(self, Type type=None):
        """Read an attribute. If `type` is given, a literal has that type and no `: type`."""
        return self.parser.parse_attribute(type)
