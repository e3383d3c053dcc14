from pyir._interned cimport Location
from pyir.text._attribute_parser cimport AttributeParser


cdef object read_trailing_location(AttributeParser parser)
# What is inside `loc(...)`. The first counts a level of nesting.
cdef Location read_location(AttributeParser parser)
cdef Location read_location_level(AttributeParser parser)
