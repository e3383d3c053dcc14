# A cursor over MLIR text. There is no token stream: parsers look at the bytes.
#
# Invariant: between calls `cursor` is on the first byte of the next token, or at `end`, where
# there is always a NUL to read. So `lexer.cursor[0]` peeks, and a saved cursor is a position that
# errors can name or that `cursor` can be set back to.

from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy


cdef struct Span:
    const char* start
    Py_ssize_t length


cdef struct SpanEntry:
    const char* start
    PyObject* value
    uint32_t digest
    uint32_t length_and_kind


# What a span of text was read as. The op parser numbers its own kinds from FIRST_FREE_KIND to 15.
cdef enum:
    NAME_SPAN, STRING_SPAN, TYPE_SPAN, ATTRIBUTE_SPAN, ALIAS_SPAN
    FIRST_FREE_KIND


cdef class Lexer:
    # Lexer(source, str filename, int first_line=1) reads bytes, skipping a byte-order mark, or a
    # str of ASCII, which needs no copy.
    cdef readonly object source
    cdef readonly str filename
    cdef const char* start
    cdef const char* cursor
    cdef const char* end
    cdef const char* token_end      # just past the last token that was consumed
    cdef const char* line_start     # of the position last located
    cdef const char* located
    cdef uint32_t line
    cdef char newline               # a carriage return if the text has no line feed
    cdef SpanEntry* spans
    cdef size_t span_count
    cdef size_t span_capacity

    # Line and byte column, from 1. Costs the distance from the position last asked about.
    cdef void locate(self, const char* position, uint32_t* line, uint32_t* column) noexcept
    # The ParseError for a position, with the clipped line and a caret: `raise lexer.error(...)`.
    cdef object error(self, const char* position, str message)
    # The ParseError "expected <what>" for the cursor.
    cdef object expected(self, str what)

    # Punctuation of any length, such as "->". For one byte, `accept` and `expect` are faster.
    cdef bint accept_text(self, const char* text) noexcept
    cdef int expect_text(self, const char* text) except -1
    # A whole bare identifier.
    cdef bint at_keyword(self, const char* word) noexcept
    cdef bint accept_keyword(self, const char* word) noexcept
    cdef int expect_keyword(self, const char* word) except -1
    # The bare identifier at the cursor, not consumed; its length is 0 if there is none.
    cdef Span peek_identifier(self) noexcept
    # Consumes a bare identifier. Equal names share one str.
    cdef str parse_identifier(self)
    # Consumes a sigil (%, ^, # or !) and its name, and returns the name: digits, or an identifier
    # that may hold '-'.
    cdef Span parse_suffix_name(self) except *
    # Consumes a string literal. Bytes that are not UTF-8 become surrogate escapes.
    cdef str parse_string(self)
    cdef str parse_identifier_or_string(self)
    # Consumes @name or @"name".
    cdef str parse_symbol_name(self)
    # Consumes an integer without a sign, decimal or hexadecimal, that is at most `limit` (< 2**63).
    cdef long long parse_count(self, long long limit) except -1
    # Consumes an integer of any size, with an optional minus sign.
    cdef object parse_integer(self)
    # Consumes a number without a sign: an int, or a float if it has a point.
    cdef object parse_number(self)
    # Where the string literal whose opening quote is at `quote` ends. Moves nothing.
    cdef const char* string_end(self, const char* quote) except NULL

    # A table from (kind, bytes of the source) to objects, which it keeps alive.
    cdef PyObject* recall(self, int kind, const char* start, Py_ssize_t length) noexcept
    cdef void remember(self, int kind, const char* start, Py_ssize_t length, object value) noexcept
    # The str for a span of the source. Equal spans share one.
    cdef str name_of(self, Span span)


cdef inline bint is_digit(char byte) noexcept:
    return <unsigned char>(byte - 48) < 10


cdef inline bint is_letter(char byte) noexcept:
    return <unsigned char>((byte | 32) - 97) < 26


cdef inline bint starts_identifier(char byte) noexcept:
    return is_letter(byte) or byte == b"_"


cdef inline bint continues_identifier(char byte) noexcept:
    return is_letter(byte) or is_digit(byte) or byte == b"_" or byte == b"." or byte == b"$"


cdef inline int hex_digit(char byte) noexcept:
    """The digit's value, or -1."""
    if is_digit(byte):
        return byte - 48
    return (byte | 32) - 87 if <unsigned char>((byte | 32) - 97) < 6 else -1


cdef inline bint is_hex_literal(const char* start) noexcept:
    return start[0] == b"0" and start[1] == b"x" and hex_digit(start[2]) >= 0


cdef inline const char* suffix_name_end(const char* position) noexcept:
    """Where the name that follows a sigil ends."""
    if is_digit(position[0]):
        while is_digit(position[0]):
            position += 1
    else:
        while continues_identifier(position[0]) or position[0] == b"-":
            position += 1
    return position


cdef inline void advance_to(Lexer lexer, const char* position) noexcept:
    """Consume a token that ends at `position`, and the white space and comments after it."""
    lexer.token_end = position
    while True:
        while position[0] == b" ":
            position += 1
        if position[0] == b"\n" or position[0] == b"\r" or position[0] == b"\t":
            position += 1
        elif position[0] == b"/" and position[1] == b"/":
            while position[0] != b"\n" and position[0] != b"\r" and position != lexer.end:
                position += 1
        elif position[0] == 0 and position != lexer.end:  # white space to MLIR
            position += 1
        else:
            break
    lexer.cursor = position


cdef inline bint accept(Lexer lexer, char punctuation) noexcept:
    if lexer.cursor[0] != punctuation:
        return False
    advance_to(lexer, lexer.cursor + 1)
    return True


cdef inline int expect(Lexer lexer, char punctuation) except -1:
    if lexer.cursor[0] != punctuation:
        raise lexer.expected(repr(chr(punctuation)))
    advance_to(lexer, lexer.cursor + 1)
    return 0


cdef inline bint at_end(Lexer lexer) noexcept:
    return lexer.cursor == lexer.end


cdef inline uint64_t load_word(const char* start) noexcept:
    """Eight bytes from any address."""
    cdef uint64_t word = 0
    memcpy(&word, start, 8)
    return word
