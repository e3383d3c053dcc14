# Cheap guesses at where the type, signature or dictionary under the cursor ends, or NULL.
#
# The parser looks the guessed span up before it parses. A guess need not be right: a span is only
# remembered if parsing it ended where the guess did.

from cpython.object cimport PyObject
from libc.string cimport memchr, memcmp

from pyir.text._attribute_syntax._attribute_parser cimport AttributeParser
from pyir.text._lexer cimport advance_to, starts_identifier, suffix_name_end

# A wrong guess is repeated at each level, so both its length and its depth are bounded.
cdef enum:
    LONGEST_GUESS = 4096
    DEEPEST_GUESS = 6


cdef inline PyObject* accept_known(AttributeParser parser, int kind, const char* stop) noexcept:
    """Consume the text up to a guess, if it was read before, and return what it was read as."""
    if stop == NULL:
        return NULL
    cdef PyObject* known = parser.recall(kind, parser.cursor, stop - parser.cursor)
    if known != NULL:
        advance_to(parser, stop)
    return known


cdef inline const char* guess_limit(AttributeParser parser) noexcept:
    return parser.cursor + min(parser.end - parser.cursor, LONGEST_GUESS)


cdef inline const char* guess_named_end(AttributeParser parser) noexcept:
    """For `name`, `!name` or `#name`, and the angle brackets after it."""
    cdef const char* position = parser.cursor
    if position[0] == b"!" or position[0] == b"#":
        position = suffix_name_end(position + 1)
    elif starts_identifier(position[0]):
        position += parser.peek_identifier().length
    else:
        return NULL
    if position[0] != b"<":
        return position
    cdef const char* limit = guess_limit(parser)
    cdef int depth = 0
    while position < limit and parser.nesting < DEEPEST_GUESS:
        if position[0] == b"<":
            depth += 1
        elif position[0] == b">" and position[-1] != b"-":
            depth -= 1
            if depth == 0:
                return position + 1
        position += 1
    return NULL


cdef inline const char* guess_signature_end(AttributeParser parser) noexcept:
    """The end of the line, or the space before a location. White space always follows it."""
    cdef const char* start = parser.cursor
    cdef const char* stop = <const char*>memchr(start, parser.newline, guess_limit(parser) - start)
    cdef const char* position = start
    if stop == NULL:
        return NULL
    while parser.has_locations:
        position = <const char*>memchr(position + 1, 40, stop - position)
        if position == NULL:
            break
        if position - start > 4 and memcmp(position - 4, b" loc", 4) == 0:
            return position - 4
    return stop - (stop[-1] == b"\r")


cdef inline const char* guess_dictionary_end(AttributeParser parser) noexcept:
    """The first closing brace; for an op's own dictionary, the first that ends no list item."""
    cdef const char* limit = guess_limit(parser)
    cdef const char* position = parser.cursor
    if position[0] != b"{" or parser.nesting >= DEEPEST_GUESS:
        return NULL
    while True:
        position = <const char*>memchr(position, 125, limit - position)
        if position == NULL:
            return NULL
        position += 1
        if parser.nesting or (position[0] != b"," and position[0] != b"]"):
            return position
