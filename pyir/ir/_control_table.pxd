# What `BranchOn`, `RegionFlow`, `ReturnLike` and `LoopLike` compile to. No query runs Python.

cimport cython
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport uint32_t, uint64_t

from pyir._core cimport OpNode, ValueNode
from pyir._storage._containers cimport Stack
from pyir._storage._opinfo cimport CONTROL_TABLE, OpInfo, Span
from pyir.ir._facts cimport Operands

cdef enum:
    OUTSIDE = -1  # as a source, the op's own start; as a target, its results


@cython.final
@cython.no_gc
cdef class ControlTable:
    cdef readonly bint chooses, returns, has_flow, is_loop, is_counted
    cdef Operands condition, returned, passed, lower, upper, step
    cdef str cases, unsigned_flag  # names of properties, or None
    cdef tuple entry, exits        # region fields or OUTSIDE; for each region field, such a tuple
    cdef tuple repeated            # region fields
    cdef int varying               # the region field that is a list, or -1
    cdef uint32_t region_fields


cdef inline PyObject* control_table(OpNode* op) noexcept:
    """A borrowed ControlTable, or NULL."""
    cdef PyObject* table = PyTuple_GET_ITEM((<OpInfo>op.info).tables, CONTROL_TABLE)
    return NULL if <object>table is None else table


cdef inline bint is_loop_op(OpNode* op) noexcept:
    return control_table(op) != NULL and (<ControlTable>control_table(op)).is_loop


# BranchOn. The choices of an op are its edges, or else the targets that `flow_targets` lists for
# its start, or, for a `ReturnLike` op, for its region.
cdef ValueNode* branch_condition(OpNode* op) noexcept   # NULL if the op does not choose
cdef bint has_cases(OpNode* op) noexcept                # else choice 0 is true and 1 is false
# The bits of the condition, zero-extended, that lead to choice `1 + case`. False past the last
# case, and for one of more than 64 bits.
cdef bint case_bits(OpNode* op, uint32_t case, uint64_t* bits) noexcept
cdef int choice_for(OpNode* op, uint64_t bits) noexcept  # zero-extended; -1 if it is not known
# For asking a wide switch many times: the choices by their bits, without the default. Else None.
cdef dict choice_table(OpNode* op)

# RegionFlow and ReturnLike. Passed values go to all the results, or to the *last* arguments of a
# region's entry block; the op produces any before those, as a loop does its counter.
cdef bint returned_operands(OpNode* op, Span* span) noexcept  # false unless ReturnLike
cdef bint passed_operands(OpNode* op, Span* span) noexcept    # false without RegionFlow
# Pushes, cast to pointers, where control may go from a region's index or from OUTSIDE. An empty
# region is listed as OUTSIDE. The op must have RegionFlow.
cdef void flow_targets(OpNode* op, int source, Stack* targets) noexcept
# Whether the op has RegionFlow, each block that leaves one of its regions ends in a ReturnLike op,
# and the numbers of values fit. Rely on the flow only then. Linear in the op's own blocks.
cdef bint has_known_flow(OpNode* op) noexcept

# LoopLike.
cdef bint is_repeated(OpNode* op, uint32_t region) noexcept
# The counter is the first argument of the first repeated region. False if there is none.
cdef bint loop_bounds(
    OpNode* op, ValueNode** lower, ValueNode** upper, ValueNode** step, bint* is_unsigned
) noexcept
