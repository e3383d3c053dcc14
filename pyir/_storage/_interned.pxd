cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t


@cython.no_gc
cdef class Interned:
    cdef readonly tuple _parameters
    cdef uint64_t key_hash
    cdef PyObject* chain        # the next object in the same bucket of the table
    cdef object text            # the printer's cache
    cdef readonly uint32_t _depth  # 1 + the depth of the deepest interned parameter
    cdef uint32_t text_flags    # the printer's notes on `text`


@cython.no_gc
cdef class Type(Interned):
    pass


@cython.no_gc
cdef class Attribute(Interned):
    pass


@cython.no_gc
cdef class Location(Attribute):
    pass


# Its parameters are (name, value, name, value, ...), sorted by name.
@cython.no_gc
@cython.final
cdef class DictionaryAttr(Attribute):
    cdef uint32_t effects_owner  # which op definition `effects` was computed for
    cdef uint32_t effects

    cdef PyObject* find(self, str name) noexcept
    cdef DictionaryAttr replace(self, str name, Attribute value)


# What the layers above supply to this module and to `_core`, so that neither imports them.
@cython.final
cdef class Hooks:
    cdef public object to_attribute        # (Python value) -> Attribute
    cdef public object attribute_text      # (Type | Attribute) -> str
    cdef public object reduce_attribute    # (Type | Attribute) -> what __reduce__ returns
    cdef public Location unknown_location
    cdef public type file_location         # its parameters are (filename, line, column)
    cdef public type fused_location        # its parameters are (metadata, *locations)
    cdef public type dense_array           # its parameters are (element type, native-order bytes)
    cdef public Type i32
    cdef public object op_text             # (op, **options) -> str
    cdef public object block_text          # (block or region) -> str
    cdef public object reduce_op           # (op) -> what __reduce__ returns
    cdef public object verify              # (op) -> None
    cdef public object walk                # (op, block or region, kind, **options) -> iterator
    cdef public object equivalent          # (op, op, **options) -> bool


cdef Hooks hooks
cdef DictionaryAttr EMPTY_DICTIONARY

cdef Interned intern(type cls, tuple parameters)
cdef Attribute as_attribute(object value)
cdef DictionaryAttr as_dictionary(object mapping)
