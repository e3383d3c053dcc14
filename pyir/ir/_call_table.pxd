# What the traits of `_calls.py` compile to. Only the queries that can raise run Python.

cimport cython
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport uint32_t

from pyir._core cimport OpNode, RegionNode, ValueNode
from pyir._storage._opinfo cimport CALL_TABLE, OpInfo, Span
from pyir.ir._facts cimport Operands

cdef enum LinkageBit:  # as in `Linkage`
    DISCARDABLE = 1
    UNSEEN = 2         # from other modules; it comes with DISCARDABLE
    REPLACEABLE = 4


@cython.final
cdef class CallTable:
    cdef readonly bint is_function, is_call, has_size, is_not_inlinable
    cdef uint32_t body, size
    cdef Operands callee_operand, arguments
    cdef str signature, callee, linkage, group  # names of properties, or None
    cdef object decide_linkage, forbids_inlining
    cdef dict linkages, forbidden               # what those two have answered


cdef inline PyObject* call_table(OpNode* op) noexcept:
    """A borrowed CallTable, or NULL."""
    cdef PyObject* table = PyTuple_GET_ITEM((<OpInfo>op.info).tables, CALL_TABLE)
    return NULL if <object>table is None else table


cdef inline bint is_function(OpNode* op) noexcept:
    return call_table(op) != NULL and (<CallTable>call_table(op)).is_function


cdef inline bint is_call(OpNode* op) noexcept:
    return call_table(op) != NULL and (<CallTable>call_table(op)).is_call


cdef RegionNode* function_body(OpNode* op) noexcept  # NULL unless FunctionLike; it may be empty

cdef PyObject* callee_symbol(OpNode* op) noexcept    # a borrowed SymbolRefAttr, or NULL
cdef ValueNode* callee_value(OpNode* op) noexcept    # NULL unless the call is indirect
cdef bint call_arguments(OpNode* op, Span* span) noexcept  # false unless CallLike

# The symbol table in which a reference made by `op` is looked up: the nearest op around it that
# is one. NULL if there is none, or an op that might be one comes first.
cdef OpNode* enclosing_table(OpNode* op) noexcept
cdef bint might_be_table(OpNode* op) noexcept

# These give NULL for what is not found. They make a tuple, so freeze the tree first.
cdef OpNode* find_named(OpNode* table, str name) except? NULL
cdef OpNode* resolve_in(OpNode* table, PyObject* reference) except? NULL  # a SymbolRefAttr
cdef OpNode* resolve_callee(OpNode* op) except? NULL                      # any kind of symbol

cdef PyObject* symbol_group(OpNode* op) noexcept     # a borrowed attribute, or NULL
cdef int symbol_linkage(OpNode* op) except -1        # LinkageBits. Freeze the tree first
cdef bint forbids_inlining(OpNode* op) except -1     # the same
