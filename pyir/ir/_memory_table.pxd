# What the traits of `_memory.py` compile to. No query runs Python.

cimport cython
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM

from pyir._core cimport OpNode, Use, ValueNode, op_operands
from pyir._storage._opinfo cimport MEMORY_TABLE, OpInfo, Span
from pyir.ir._facts cimport Operands, find_operand, find_operands

cpdef enum Role:    # address        value           indices       extra
    NO_ROLE
    LOAD            # read                           of the cell
    STORE           # written        what is stored  of the cell
    SLOT            # none           initial, if any counts
    VIEW            # the base                       of the view
    FREE            # freed
    COPY            # the target     the source                    the size, if any
    FILL            # the target     of each unit                  the size, if any
    MARK            # marked, if any
    GLOBAL


@cython.final
@cython.no_gc
cdef class MemoryTable:
    cdef readonly Role role
    cdef readonly object interface  # the trait, for what is not data
    cdef readonly bint on_heap      # SLOT
    cdef readonly bint forgets      # MARK
    cdef Operands address, value, indices, extra


cdef inline PyObject* memory_table(OpNode* op) noexcept:
    """A borrowed MemoryTable, or NULL."""
    cdef PyObject* table = PyTuple_GET_ITEM((<OpInfo>op.info).tables, MEMORY_TABLE)
    return NULL if <object>table is None else table


cdef inline Role memory_role(OpNode* op) noexcept:
    cdef PyObject* table = memory_table(op)
    return NO_ROLE if table == NULL else (<MemoryTable>table).role


# The rest need an op that has a role. They give NULL or false if it lacks the operand.

cdef inline Use* address_use(OpNode* op) noexcept:
    cdef Span span
    if not find_operands(op, (<MemoryTable>memory_table(op)).address, &span) or span.count != 1:
        return NULL
    return &op_operands(op)[span.start]


cdef inline ValueNode* address_operand(OpNode* op) noexcept:
    return find_operand(op, (<MemoryTable>memory_table(op)).address)


cdef inline ValueNode* value_operand(OpNode* op) noexcept:
    return find_operand(op, (<MemoryTable>memory_table(op)).value)


cdef inline ValueNode* size_operand(OpNode* op) noexcept:
    return find_operand(op, (<MemoryTable>memory_table(op)).extra)


cdef inline bint index_operands(OpNode* op, Span* span) noexcept:
    return find_operands(op, (<MemoryTable>memory_table(op)).indices, span)
