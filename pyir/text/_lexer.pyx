"""The tokens of MLIR text, read straight from the bytes. See the .pxd for the contract."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memchr, memcmp, strcspn, strlen, strncmp

from pyir._storage._containers cimport allocate_zeroed, mix
from pyir._storage._platform cimport deallocate

from pyir.errors import ParseError

cdef enum:
    EXCERPT_REACH = 60  # bytes shown on each side of an error
    LONGEST_MESSAGE = 1000  # it may quote a name or a type of any length
    LONGEST_SPAN = 0xFFFFFFF
    MAX_DECIMAL_DIGITS = 100000


cdef inline uint32_t span_digest(int kind, const char* start, Py_ssize_t length) noexcept:
    cdef uint64_t first = length * 16 + kind, second = 0x243F6A8885A308D3ULL
    cdef const char* stop = start + length
    if length < 8:
        while start != stop:
            first = first << 8 | <unsigned char>start[0]
            start += 1
        return <uint32_t>mix(mix(second, first), length)
    # Two lanes, so that the multiplications overlap. The last word may repeat some bytes.
    while stop - start > 16:
        first = mix(first, load_word(start))
        second = mix(second, load_word(start + 8))
        start += 16
    if stop - start > 8:
        first = mix(first, load_word(start))
    return <uint32_t>mix(mix(first, 1), mix(second, load_word(stop - 8)))


cdef inline str decode(const char* start, Py_ssize_t length):
    return PyUnicode_DecodeUTF8(start, length, "surrogateescape")


cdef object decimal_value(bytes digits):
    """By halves, as `int` alone takes quadratic time and refuses long input."""
    cdef Py_ssize_t low = len(digits) // 2
    if low < 256:
        return int(digits)
    return decimal_value(digits[:-low]) * pow(<object>10, low) + decimal_value(digits[-low:])


cdef str unescape(const char* position, const char* stop):
    """The text of a string literal whose escapes `string_end` has checked."""
    cdef bytes buffer = PyBytes_FromStringAndSize(NULL, stop - position)
    cdef char* out = PyBytes_AS_STRING(buffer)
    cdef Py_ssize_t size = 0
    cdef char byte
    while position != stop:
        byte = position[0]
        if byte == b"\\":
            position += 1
            byte = position[0]
            if byte == b"n":
                byte = b"\n"
            elif byte == b"t":
                byte = b"\t"
            elif hex_digit(byte) >= 0:
                position += 1
                byte = <char>(hex_digit(byte) * 16 + hex_digit(position[0]))
        out[size] = byte
        size += 1
        position += 1
    return decode(out, size)


cdef str shown(const char* start, const char* stop):
    """Part of a line, with nothing in it that would upset a terminal."""
    text = PyUnicode_DecodeUTF8(start, stop - start, "replace")
    return "".join([character if character.isprintable() else " " for character in text])


cdef class Lexer:
    """A cursor over MLIR text."""

    def __cinit__(self):
        self.source = b""
        self.filename = "-"
        self.start = self.cursor = self.end = self.token_end = <bytes>self.source
        self.line_start = self.located = self.start
        self.line, self.newline = 1, b"\n"

    def __init__(self, source not None, str filename not None, uint32_t first_line=1):
        if self.source:
            raise TypeError("a lexer reads one text")
        cdef Py_ssize_t size = 0
        if type(source) is str:
            self.start = PyUnicode_AsUTF8AndSize(source, &size)
        else:
            self.start, size = <bytes?>source, PyBytes_GET_SIZE(source)
        self.source, self.filename, self.line = source, filename, first_line
        self.end = self.start + size
        if memchr(self.start, 10, size) == NULL:
            self.newline = b"\r"
        if strncmp(self.start, b"\xef\xbb\xbf", 3) == 0:
            self.start += 3
        self.line_start = self.located = self.start
        advance_to(self, self.start)

    def __dealloc__(self):
        cdef size_t slot
        for slot in range(self.span_capacity):
            Py_XDECREF(self.spans[slot].value)
        deallocate(self.spans)

    cdef void locate(self, const char* position, uint32_t* line, uint32_t* column) noexcept:
        cdef const char* newline
        if position < self.line_start:
            while self.line_start > position:
                self.line_start -= 1
                self.line -= self.line_start[0] == self.newline
            while self.line_start != self.start and self.line_start[-1] != self.newline:
                self.line_start -= 1
            self.located = position
        while self.located < position:
            newline = <const char*>memchr(self.located, self.newline, position - self.located)
            if newline == NULL:
                self.located = position
            else:
                self.line += 1
                self.line_start = self.located = newline + 1
        line[0] = self.line
        column[0] = <uint32_t>(position - self.line_start + 1)

    cdef object error(self, const char* position, str message):
        cdef uint32_t line = 0, column = 0
        self.locate(position, &line, &column)
        cdef const char* line_end = position + strcspn(position, "\r\n")
        cdef const char* left = position - min(position - self.line_start, EXCERPT_REACH)
        cdef const char* right = position + min(line_end - position, EXCERPT_REACH)
        while left != self.line_start and left != position and left[0] & 0xC0 == 0x80:
            left += 1
        while right != line_end and right != position and right[0] & 0xC0 == 0x80:
            right -= 1
        before = ("" if left == self.line_start else "...") + shown(left, position)
        after = shown(position, right) + ("" if right == line_end else "...")
        excerpt = f"{before}{after}\n{' ' * len(before)}^"
        if len(message) > LONGEST_MESSAGE:
            message = f"{message[:LONGEST_MESSAGE // 2]} ... {message[-(LONGEST_MESSAGE // 2):]}"
        return ParseError(message, self.filename, line, column, excerpt)

    cdef object expected(self, str what):
        if at_end(self):
            position = min(self.token_end, self.cursor)
            return self.error(position, f"expected {what}, but the text ends here")
        if 32 <= self.cursor[0] < 127:
            return self.error(self.cursor, f"expected {what}")
        return self.error(self.cursor, f"expected {what}, but found {stray_character(self)}")

    cdef bint accept_text(self, const char* text) noexcept:
        cdef size_t length = strlen(text)
        if self.cursor[0] != text[0] or strncmp(self.cursor, text, length):
            return False
        advance_to(self, self.cursor + length)
        return True

    cdef int expect_text(self, const char* text) except -1:
        if not self.accept_text(text):
            raise self.expected(repr(decode(text, strlen(text))))
        return 0

    cdef bint at_keyword(self, const char* word) noexcept:
        cdef const char* position = self.cursor
        while word[0]:
            if position[0] != word[0]:
                return False
            position += 1
            word += 1
        return not continues_identifier(position[0])

    cdef bint accept_keyword(self, const char* word) noexcept:
        if not self.at_keyword(word):
            return False
        advance_to(self, self.cursor + strlen(word))
        return True

    cdef int expect_keyword(self, const char* word) except -1:
        if not self.accept_keyword(word):
            raise self.expected(repr(decode(word, strlen(word))))
        return 0

    cdef Span peek_identifier(self) noexcept:
        cdef const char* position = self.cursor
        if starts_identifier(position[0]):
            while continues_identifier(position[0]):
                position += 1
        return Span(self.cursor, position - self.cursor)

    cdef str parse_identifier(self):
        cdef Span span = self.peek_identifier()
        if span.length == 0:
            raise self.expected("a name")
        advance_to(self, span.start + span.length)
        return self.name_of(span)

    cdef Span parse_suffix_name(self) except *:
        cdef const char* start = self.cursor + (not at_end(self))
        cdef const char* position = suffix_name_end(start)
        if position == start:
            raise self.error(start, "expected a name")
        advance_to(self, position)
        return Span(start, position - start)

    cdef const char* string_end(self, const char* quote) except NULL:
        cdef const char* position = quote + 1
        cdef const char* closer = <const char*>memchr(position, 34, max(self.end - position, 0))
        if closer != NULL and memchr(position, 92, closer - position) == NULL:
            if memchr(position, 10, closer - position) == NULL:
                return closer + 1
        while True:
            position += strcspn(position, '"\\\n')
            if position[0] == b'"':
                return position + 1
            if position[0] == b"\\":
                if hex_digit(position[1]) >= 0 and hex_digit(position[2]) >= 0:
                    position += 3
                elif position[1] in b'"\\nt':
                    position += 2
                else:
                    raise self.error(position, "unknown escape in string literal")
            elif position[0] == b"\n" or position == self.end:
                raise self.error(quote, "this string literal has no closing '\"' on its line")
            else:
                position += 1

    cdef str parse_string(self):
        if self.cursor[0] != b'"':
            raise self.expected("a string")
        cdef const char* start = self.cursor + 1
        cdef const char* stop = self.string_end(self.cursor) - 1
        advance_to(self, stop + 1)
        if memchr(start, 92, stop - start) != NULL:
            return unescape(start, stop)
        if stop - start > 256:
            return decode(start, stop - start)
        return self.name_of(Span(start, stop - start))  # one str for a symbol and its references

    cdef str parse_identifier_or_string(self):
        return self.parse_string() if self.cursor[0] == b'"' else self.parse_identifier()

    cdef str parse_symbol_name(self):
        if self.cursor[0] != b"@":
            raise self.expected("a symbol name, such as @main")
        if self.cursor[1] != b'"' and not starts_identifier(self.cursor[1]):
            raise self.error(self.cursor, "expected a letter, '_' or a string after '@'")
        self.cursor += 1
        return self.parse_identifier_or_string()

    cdef long long parse_count(self, long long limit) except -1:
        cdef const char* start = self.cursor
        if not is_digit(start[0]):
            raise self.expected("an integer")
        number = self.parse_number()
        if type(number) is not int or number > limit:
            raise self.error(start, f"expected an integer from 0 to {limit}")
        return number

    cdef object parse_integer(self):
        cdef bint negative = accept(self, b"-")
        cdef const char* start = self.cursor
        number = self.parse_number() if is_digit(start[0]) else None
        if type(number) is not int:
            raise self.error(start, "expected an integer")
        return -number if negative else number

    cdef object parse_number(self):
        cdef const char* start = self.cursor
        cdef const char* position = start
        cdef uint64_t value = 0
        if not is_digit(start[0]):
            raise self.expected("a number")
        if is_hex_literal(start):
            position += 2
            while hex_digit(position[0]) >= 0:
                position += 1
            advance_to(self, position)
            return int(start[:position - start], 16)
        while is_digit(position[0]):
            value = value * 10 + (position[0] - 48)
            position += 1
        if position[0] == b".":
            position = fraction_end(position + 1)
            advance_to(self, position)
            return float(start[:position - start])
        if position - start > MAX_DECIMAL_DIGITS:
            raise self.error(start, "a decimal integer may have at most 100,000 digits")
        advance_to(self, position)
        return value if position - start < 20 else decimal_value(start[:position - start])

    cdef PyObject* recall(self, int kind, const char* start, Py_ssize_t length) noexcept:
        if self.span_count == 0 or length > LONGEST_SPAN:
            return NULL
        return find_span(self, span_digest(kind, start, length), kind, start, length).value

    cdef void remember(self, int kind, const char* start, Py_ssize_t length, object value) noexcept:
        if length > LONGEST_SPAN:
            return
        if self.span_count * 2 >= self.span_capacity:
            grow_spans(self)
        cdef uint32_t digest = span_digest(kind, start, length)
        cdef SpanEntry* entry = find_span(self, digest, kind, start, length)
        cdef PyObject* replaced = entry.value
        Py_INCREF(value)
        entry[0] = SpanEntry(start, <PyObject*>value, digest, <uint32_t>(length * 16 + kind))
        self.span_count += replaced == NULL
        Py_XDECREF(replaced)

    cdef str name_of(self, Span span):
        cdef PyObject* known = self.recall(NAME_SPAN, span.start, span.length)
        if known != NULL:
            return <str>known
        name = decode(span.start, span.length)
        self.remember(NAME_SPAN, span.start, span.length, name)
        return name


cdef str stray_character(Lexer lexer):
    """Name what a terminal, a web page or a word processor put in: it may be invisible."""
    import unicodedata

    character = decode(lexer.cursor, min(lexer.end - lexer.cursor, 4))[0]
    if character == "\x1b":
        return "a terminal's escape code, as for colours"
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()


cdef const char* fraction_end(const char* position) noexcept:
    """Past the digits after a decimal point, and the exponent if there is one."""
    while is_digit(position[0]):
        position += 1
    cdef int sign_length
    if position[0] | 32 == b"e":
        sign_length = position[1] == b"+" or position[1] == b"-"
        if is_digit(position[1 + sign_length]):
            position += 1 + sign_length
            while is_digit(position[0]):
                position += 1
    return position


cdef inline SpanEntry* find_span(
    Lexer lexer, uint32_t digest, int kind, const char* start, Py_ssize_t length
) noexcept:
    """The entry for a span, or the empty one where it belongs."""
    cdef size_t mask = lexer.span_capacity - 1, slot = digest & mask
    cdef SpanEntry* entry = &lexer.spans[slot]
    while entry.value != NULL and not (
        entry.digest == digest
        and entry.length_and_kind == <uint32_t>(length * 16 + kind)
        and memcmp(entry.start, start, length) == 0
    ):
        slot = (slot + 1) & mask
        entry = &lexer.spans[slot]
    return entry


cdef void grow_spans(Lexer lexer) noexcept:
    cdef size_t capacity = max(lexer.span_capacity * 2, 16), old, slot
    cdef SpanEntry* grown = <SpanEntry*>allocate_zeroed(capacity, sizeof(SpanEntry))
    for old in range(lexer.span_capacity):
        if lexer.spans[old].value != NULL:
            slot = lexer.spans[old].digest & (capacity - 1)
            while grown[slot].value != NULL:
                slot = (slot + 1) & (capacity - 1)
            grown[slot] = lexer.spans[old]
    deallocate(lexer.spans)
    lexer.spans, lexer.span_capacity = grown, capacity
