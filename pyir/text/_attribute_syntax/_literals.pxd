from pyir._storage._interned cimport Attribute, Type
from pyir.text._attribute_syntax._attribute_parser cimport AttributeParser


# Consumes a string such as "0x01FF", and gives its bytes after the first `skipped`.
cdef bytes parse_hex(AttributeParser parser, Py_ssize_t skipped)
cdef Attribute parse_scalar(AttributeParser parser, Type type)
# These two start after the `<`.
cdef Attribute parse_dense_array(AttributeParser parser)
cdef Attribute parse_elements(AttributeParser parser, const char* start, bint is_sparse, Type type)
