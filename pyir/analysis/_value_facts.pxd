# The shipped forward analyses. Both are good only while their graph is.

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from pyir._core cimport OpNode
from pyir.analysis._flow cimport FlowGraph, Solver


cdef struct Constant:
    OpNode* origin  # the `ConstantLike` op that it came from, or the op that computed it
    uint64_t bits
    bint has_bits   # if not, `origin` is a `ConstantLike` op


@cython.final
cdef class Constants(Solver):
    cdef Constant* facts  # of the cells that are REACHED and not SATURATED

    cdef int join(self, uint32_t cell, Constant fact) except -1


# The value lies within both pairs of bounds, or is poison.
cdef struct Range:
    uint64_t umin, umax
    int64_t smin, smax


cdef struct Constraint:  # `subject predicate bound` holds along a link
    uint32_t subject, bound, link, predicate
    uint32_t next_of_subject, next_of_bound


@cython.final
cdef class Ranges(Solver):
    cdef Range* facts  # of the cells that are REACHED and not SATURATED, which few are
    cdef uint32_t* places  # for each cell, that of its fact
    cdef uint32_t fact_count
    cdef uint8_t* changes
    cdef Constraint* constraints
    cdef uint32_t constraint_count
    cdef uint32_t* first_of_subject
    cdef uint32_t* first_of_bound
    cdef uint32_t* entrances  # for each area, how many links open it


cdef inline Range* range_of(Ranges ranges, uint32_t cell) noexcept:
    return &ranges.facts[ranges.places[cell]]


cdef Constants solve_constants(FlowGraph graph)
cdef Ranges solve_ranges(FlowGraph graph)

cdef uint32_t integer_width(FlowGraph graph, uint32_t cell) noexcept  # 0 unless it has a range
# Of an operand that is an integer of `width` bits, given the branches that lead to its op.
cdef Range operand_range(Ranges ranges, OpNode* op, uint32_t position, uint32_t width) noexcept
