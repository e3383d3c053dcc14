from pyir._storage._interned cimport Type
from pyir.text._attribute_syntax._attribute_parser cimport AttributeParser
from pyir.text._lexer cimport suffix_name_end


cdef object parse_opaque(AttributeParser parser, Type type)


cdef inline bint is_alias(const char* sigil) noexcept:
    """Whether `#name` or `!name` is an alias: a dialect's has a dot in it or a body after it."""
    cdef const char* position = suffix_name_end(sigil + 1)
    if position[0] == b"<" or position == sigil + 1:
        return False
    while position != sigil:
        position -= 1
        if position[0] == b".":
            return False
    return True
