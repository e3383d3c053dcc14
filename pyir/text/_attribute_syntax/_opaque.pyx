"""Reads the types and attributes of unknown dialects, as text whose brackets balance.

Aliases, distinct ids and resources mean something only in their own file, so each mention of one
is replaced by what it stands for. `pyir.ir.opaque` describes the result.
"""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.string cimport memchr, strcspn, strncmp

from pyir._storage._containers cimport Stack, free_stack, new_stack, pop, push
from pyir._storage._interned cimport Interned, Location, Type, intern
from pyir.text._attribute_syntax._aliases cimport HAS_IDENTITY, WEIGHT, set_spelling, traits_of
from pyir.text._attribute_syntax._attribute_parser cimport AttributeParser
from pyir.text._lexer cimport (
    Span, accept, advance_to, continues_identifier, is_digit, is_letter, suffix_name_end,
)
from pyir.text._attribute_syntax._locations cimport alias_target

from pyir.ir import attributes, opaque

cdef enum:
    LONGEST_WRITTEN_OUT = 200
    LONGEST_OUTLINE = 2048

cdef type OpaqueType = opaque.OpaqueType, OpaqueAttr = opaque.OpaqueAttr
cdef dict NAMED_CLASSES = opaque.NAMED_CLASSES


cdef object parse_opaque(AttributeParser parser, Type type):
    """Read what starts at the `!` or `#` under the cursor."""
    cdef const char* start = parser.cursor
    cdef const char* stop = suffix_name_end(start + 1)
    cdef list mentions = []
    if stop[0] == b"<":
        stop = scan_body(parser, stop, mentions)
    advance_to(parser, stop)
    spelling = split_at_mentions(parser, start, stop, mentions)
    if start[0] == b"!":
        type = None
    elif type is None and accept(parser, b":"):
        type = parser.parse_type()
    if type is not None:
        type = attributes.optional_type(type)
    cls = NAMED_CLASSES.get((<str>spelling[0]).partition("<")[0])
    if cls is None:
        cls = OpaqueType if start[0] == b"!" else OpaqueAttr
    elif (outline := outline_of(start, stop)) is None or outline not in parser.shared_pieces:
        respelled = opaque.respelled(cls, spelling)
        if outline is not None and respelled == spelling:
            parser.shared_pieces[outline] = None
        spelling, mentions = respelled, respelled[1:]
    cdef Interned value = intern(
        cls,
        (type, *identity(spelling, parser.shared_pieces)) if mentions else (type, spelling[0]),
    )
    set_spelling(value, tuple(spelling) if mentions else None)
    return value


cdef bytes outline_of(const char* position, const char* stop):
    """An attribute with `key = value` entries, without its strings, aliases and nonzero numbers.

    Debug information has thousands of attributes of each outline, and they are all spelt alike.
    """
    cdef char[LONGEST_OUTLINE] outline
    cdef size_t size = 0
    cdef char byte
    if position[0] != b"#" or memchr(position, 61, stop - position) == NULL:
        return None
    while position < stop and size < LONGEST_OUTLINE:
        byte = outline[size] = position[0]
        size += 1
        if byte == b"#" and size > 1 and is_alias(position):
            position = suffix_name_end(position + 1)
            continue
        position += 1
        if byte == b'"':
            position += strcspn(position, '"\\') + 1
            if position[-1] != b'"':
                return None
        elif b"1" <= byte <= b"9":
            outline[size - 1] = b"1"
            while is_digit(position[0]):
                position += 1
    return outline[:size] if position == stop else None


cdef const char* scan_body(AttributeParser parser, const char* position, list mentions) except NULL:
    """Find the end of `<...>`. Each mention is noted as (start, stop, (alias or None, target))."""
    cdef const char* body = position
    cdef Stack closers = new_stack()
    cdef char byte
    try:
        while True:
            position += strcspn(position, '<>()[]{}"#!-d')
            byte = position[0]
            if byte == b'"':
                position = parser.string_end(position)
            elif byte == b"#" or byte == b"!" or byte == b"d":
                position = scan_mention(parser, position, mentions)
            elif byte == b"-":
                position += 2 if position[1] == b">" else 1
            elif byte in b"<([{":
                push(&closers, <void*><size_t>(byte + (1 if byte == b"(" else 2)))
                position += 1
            elif byte == 0:
                raise parser.error(body, "this '<' is never closed")
            elif <size_t>pop(&closers) != <size_t>byte:
                raise parser.error(position, f"unbalanced {chr(byte)!r}")
            else:
                position += 1
                if closers.size == 0:
                    return position
    finally:
        free_stack(&closers)


cdef const char* scan_mention(AttributeParser parser, const char* start, list mentions) except NULL:
    """Note the mention at `start`, if there is one, and return where to go on."""
    cdef const char* stop = start + 1
    if start[0] == b"d":
        if continues_identifier(start[-1]) or start[-1] in b"#!@%^" or not has_identity(start):
            return stop
        parser.cursor = start
        value = parser.parse_attribute(None)
        mentions.append((<size_t>start, <size_t>parser.token_end, (None, value)))
        return parser.token_end
    if not is_alias(start):
        return stop
    stop = suffix_name_end(stop)
    stop -= stop[-1] == b"-" and stop[0] == b">"
    target = alias_target(parser, start, stop - start)
    if target is not None:
        pair = (shared_text(parser, start, stop), target)
        pair = parser.shared_pieces.setdefault(pair, pair)
        mentions.append((<size_t>start, <size_t>stop, pair))
    return stop


cdef bint has_identity(const char* word) noexcept:
    if strncmp(word, "distinct[", 9) == 0 and is_digit(word[9]):
        word = suffix_name_end(word + 9)
        return word[0] == b"]" and word[1] == b"<"
    return strncmp(word, "dense_resource<", 15) == 0


cdef str text(const char* start, const char* stop):
    cdef str result = PyUnicode_DecodeUTF8(start, stop - start, "surrogateescape")
    return result if memchr(start, 13, stop - start) == NULL else result.replace("\r\n", "\n")


cdef str shared_text(AttributeParser parser, const char* start, const char* stop):
    """For the text around mentions, such as ", file = ", which repeats."""
    if memchr(start, 13, stop - start) != NULL:
        return text(start, stop)
    return parser.name_of(Span(start, stop - start))


cdef list split_at_mentions(
    AttributeParser parser, const char* start, const char* stop, list mentions
):
    """Text and (alias, target) pairs in turn, with `!toy<ptr<i8>>` respelt as `!toy.ptr<i8>`."""
    cdef const char* body = suffix_name_end(start + 1)
    cdef str head = ""
    cdef bint has_short_form = body != stop and memchr(start, 46, body - start) == NULL
    if is_digit(start[1]) or (mentions and <size_t>mentions[0][0] == <size_t>(body + 1)):
        has_short_form = False
    if has_short_form and is_one_name(body + 1, stop - 1):
        head = text(start, body) + "."
        start, stop = body + 1, stop - 1
    cdef list pieces = []
    for first, last, pair in mentions:
        pieces.append(shared_text(parser, start, <const char*><size_t>first))
        pieces.append(pair)
        start = <const char*><size_t>last
    pieces.append(shared_text(parser, start, stop) if mentions else text(start, stop))
    pieces[0] = head + pieces[0]
    return pieces


cdef bint is_one_name(const char* position, const char* stop) noexcept:
    """Whether balanced text is `name` or `name<...>`."""
    cdef Py_ssize_t depth = 0
    if not is_letter(position[0]):
        return False
    while continues_identifier(position[0]) and position[0] != b"$":
        position += 1
    if position[0] != b"<":
        return position == stop
    while position < stop:
        if position[0] == b'"':
            position += 1
            while position < stop and position[0] != b'"':
                position += 2 if position[0] == b"\\" else 1
        depth += (position[0] == b"<") - (position[0] == b">" and position[-1] != b"-")
        position += 1
        if depth == 0:
            break
    return position == stop


cdef list identity(list spelling, dict shared):
    """The pieces without alias names, and with short targets written out."""
    cdef list pieces = [], run = []
    for piece in spelling:
        written = piece if type(piece) is str else short_text(piece[1])
        if written is None:
            pieces += ("".join(run), piece[1])
            run = []
        else:
            run.append(written)
    pieces.append("".join(run))
    return [shared.setdefault(piece, piece) for piece in pieces]


cdef str short_text(Interned target):
    cdef unsigned int traits = traits_of(target)
    if traits & HAS_IDENTITY or traits & WEIGHT > LONGEST_WRITTEN_OUT:
        return None
    # A location is spelt in one way inside `loc(...)` and in another outside.
    if isinstance(target, Location):
        return None
    cdef tuple pieces = target._parameters
    if isinstance(target, OpaqueAttr) and pieces[0] is None and len(pieces) == 2:
        return pieces[1]
    return str(target)
