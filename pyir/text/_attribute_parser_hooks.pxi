# Part of _attribute_parser.pyx: the object that the parse hooks of types and attributes read from.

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

    def peek(self, str token not None):
        """Whether this punctuation or keyword is next."""
        cdef bytes text = token.encode()
        if not text or b"\0" in text:
            raise ValueError(f"{token!r} is not a token")
        if starts_identifier(<char>text[0]):
            return self.parser.at_keyword(text)
        return strncmp(self.parser.cursor, text, len(text)) == 0

    def accept(self, str token not None):
        """Consume this punctuation or keyword if it is next, and say whether it was."""
        return AttributeReader.peek(self, token) and self.parser.accept_text(token.encode())

    def expect(self, str token not None):
        """Consume this punctuation or keyword."""
        if not AttributeReader.accept(self, token):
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

    def type(self):
        """Read a type."""
        return self.parser.parse_type()

    def attribute(self, Type type=None):
        """Read an attribute. If `type` is given, a literal has that type and no `: type`."""
        return self.parser.parse_attribute(type)
