from pyir._storage._interned cimport Location
from pyir.text._attribute_syntax._attribute_parser cimport AttributeParser


cdef object read_trailing_location(AttributeParser parser)
# What is inside `loc(...)`. The first counts a level of nesting.
cdef Location read_location(AttributeParser parser)
cdef Location read_location_level(AttributeParser parser)

# An alias is given as its name, with the `#` or `!`. The target is None until it is defined.
cdef object alias_target(AttributeParser parser, const char* name, Py_ssize_t length)
cdef int read_alias_target(AttributeParser parser, const char* name, Py_ssize_t length) except -1
cdef int resolve_early_aliases(AttributeParser parser) except -1
