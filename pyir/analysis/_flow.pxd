# Sparse dataflow: a graph of where values and control go, and the solver that analyses derive from.
#
# A graph points into the IR, so it is good only while the root is frozen. Everything in it is
# named by its position in an array. Position 0 stands for what lies outside the root.

cimport cython
from libc.stdint cimport uint8_t, uint32_t

from pyir._core cimport BlockNode, OpNode, ValueNode
from pyir._storage._containers cimport PointerMap, Stack
from pyir._storage._handles cimport Operation
from pyir._storage._opinfo cimport Span

cdef enum CellFlag:
    OPAQUE = 1    # it may get its value from out of sight
    EXPOSED = 2   # it may be read from out of sight
    PINNED = 4    # it cannot be removed

cdef enum StepFlag:
    FORWARDS = 1  # it only passes values on, so no transfer function is asked about it
    IN_GRAPH = 2  # its operands need not come before it
    COUNTS = 4    # a loop with a counter
    COMPUTES = 8  # a constant, or an op that states a scalar or a range
    HAS_REGIONS = 16
    SCALAR_SHIFT = 8  # the bits from here on are 1 + the Scalar, if any

cdef enum State:
    REACHED = 1    # a cell that has a fact; a step that was visited; a link or an area that is open
    SATURATED = 2  # a cell of which nothing is known; a step whose results are all such
    WAITING = 4


# A value, or one result of a function.
cdef struct Cell:
    ValueNode* value  # NULL for a function's result
    uint32_t first_out, first_in  # lists of copies
    uint32_t flags


# A cell gets the value of another, when control takes a link.
cdef struct Copy:
    uint32_t source, target, link, next_out, next_in


# A way on from an op: along an edge, into or out of a region, into or out of a function.
cdef struct Link:
    uint32_t step, area  # the area that it opens, if any
    int choice           # which of the op's `BranchOn` choices it is, or -1
    uint32_t first_copy, end_copy
    Span passed          # the operands that the copies take, in order


cdef struct Step:  # an op
    OpNode* op
    uint32_t first_cell, result_count, first_link, end_link, flags
    uint32_t condition  # the cell that decides among its links, if any


cdef struct Area:  # a block
    BlockNode* block
    uint32_t first_cell, first_step, end_step
    uint32_t first_result, result_count  # of a function that is followed and starts here
    uint32_t function_flags


@cython.final
cdef class FlowGraph:
    cdef Operation root
    cdef bint for_removal, is_built
    cdef Cell* cells
    cdef Copy* copies
    cdef Link* links
    cdef Step* steps
    cdef Area* areas
    cdef uint32_t cell_count, copy_count, link_count, step_count, area_count
    cdef uint32_t cell_room, copy_room, link_room, step_room, area_room
    cdef PointerMap positions  # built only if `scratch` turns out not to hold them
    cdef PointerMap functions  # entry block -> FunctionFlags
    cdef PointerMap callees    # call -> entry block
    cdef PointerMap flows      # the regions whose flow is known
    cdef PointerMap bounds     # OpInfo -> what `stated_bounds` gives
    cdef list kept
    cdef Stack targets

    cdef uint32_t look_up(self, void* node) noexcept


cdef inline uint32_t cell_of(FlowGraph graph, ValueNode* value) noexcept:
    if value != NULL and value.scratch < graph.cell_count:
        if graph.cells[value.scratch].value == value:
            return value.scratch
    return graph.look_up(value)


cdef inline uint32_t step_of(FlowGraph graph, OpNode* op) noexcept:
    if op != NULL and op.scratch < graph.step_count and graph.steps[op.scratch].op == op:
        return op.scratch
    return graph.look_up(op)


cdef inline uint32_t area_of(FlowGraph graph, BlockNode* block) noexcept:
    if block != NULL and block.scratch < graph.area_count:
        if graph.areas[block.scratch].block == block:
            return block.scratch
    return graph.look_up(block)


# With `for_removal`, values that can only be removed together are tied by copies of link 0.
cdef FlowGraph flow_graph(Operation root, bint for_removal)
cdef object stated_bounds(FlowGraph graph, OpNode* op)  # of its `ResultRange`, or None
cdef uint32_t counter_of(FlowGraph graph, uint32_t step) noexcept  # of a step that COUNTS


# An analysis overrides the first five methods, and calls `note` when it has widened a fact.
cdef class Solver:
    cdef FlowGraph graph
    cdef Solver guide  # if set, only the links that it has opened are followed
    cdef uint8_t* cell_states
    cdef uint8_t* step_states
    cdef uint8_t* link_states
    cdef uint8_t* area_states
    cdef bint only_scalars  # `transfer` knows nothing of a step unless it COMPUTES
    cdef Stack changed_cells, opened_areas, opened_functions
    cdef bint is_quiet  # no user of what changes now has been visited yet
    cdef size_t work

    cdef int transfer(self, uint32_t step) except -1
    cdef int flow(self, Copy* copy) except -1  # from source to target; backward, the other way
    cdef int give_up(self, uint32_t cell) except -1
    cdef int choose(self, uint32_t step, uint32_t condition) except -1  # opens links; forward only
    cdef int count(self, uint32_t step, uint32_t counter) except -1     # forward only

    cdef int start(self, FlowGraph graph, Solver guide) except -1
    cdef void note(self, uint32_t cell, bint is_saturated) noexcept
    cdef int open(self, uint32_t link) except -1
    cdef int solve_forward(self) except -1
    cdef int solve_backward(self) except -1
    cdef int drain_backward(self) except -1
