cimport cython
from cpython.object cimport PyObject

from pyir._core cimport OpNode
from pyir._storage._containers cimport PointerMap


# Finds the symbol references in types and attributes, and remembers what it has seen.
@cython.final
cdef class ReferenceFinder:
    cdef PointerMap states
    cdef list seen      # keeps the keys of `states` alive
    cdef dict listed

    cdef size_t examine(self, PyObject* value) except 0
    cdef tuple references(self, value)
    cdef int add(self, list found, PyObject* value) except -1
    cdef int add_all(self, list found, OpNode* op) except -1


@cython.final
cdef class SymbolScan:
    cdef readonly list symbols      # those in a symbol table inside the root, in order
    cdef readonly dict users        # symbol -> the ops that refer to it, once for each reference
    cdef readonly dict mentions     # symbol, or None for the root -> the symbols that it refers to
    cdef readonly dict calls_in     # symbol, or None -> its calls, indirect ones too
    cdef readonly dict callees      # direct call -> the function
    cdef readonly set escaping      # symbols that are used other than by a call that fits
    cdef ReferenceFinder finder
    cdef dict resolved              # table -> reference -> the symbols along its path

    cdef int scan(self, OpNode* root) except -1
    cdef tuple resolve(self, OpNode* table, reference)
    cdef int note_call(self, OpNode* op, OpNode* table, owner, list references) except -1
    cdef int note_uses(self, OpNode* op, tuple path, owner) except -1
