# cython: boundscheck=False, wraparound=False
"""Analyses on the dataflow solver: constants, integer ranges, and those written in Python."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from pyir._core cimport (
    BlockNode, OpNode, ValueNode, block_parent, defining_op, freeze, op_attributes, op_operands,
    op_results, op_traits, thaw,
)
from pyir._storage._containers cimport allocate_zeroed, new_counters, push, reallocate
from pyir._storage._handles cimport Operation, block_handle, live_op, op_handle, value_handle
from pyir._storage._opinfo cimport CONSTANT_LIKE
from pyir._storage._platform cimport deallocate, leading_zeros, multiply_high
from pyir.analysis._dominance cimport dominator_tree, tree_dominates
from pyir.analysis._flow cimport (
    REACHED, SATURATED, WAITING, Copy, FlowGraph, Solver, Step, cell_of, flow_graph, stated_bounds,
)
from pyir.ir._control_table cimport case_bits, choice_for, has_cases, loop_bounds
from pyir.scalars._compute cimport (
    ADD, AND, BITCAST, COMPARE, COUNT_ONES, DIV_S, DIV_U, EQ, FREEZE, INTEGER, LEADING_ZEROS, MAX_S,
    MAX_U, MIN_S, MIN_U, MUL, NE, NSW, NUW, OR, REM_S, REM_U, RESIZE_S, RESIZE_U, SELECT, SGE, SGT,
    SHL, SHR_S, SHR_U, SIGN_EXTEND, SLE, SLT, SUB, TRAILING_ZEROS, TRUNCATE, UGE, UGT, ULE, ULT,
    XOR, ZERO_EXTEND, Computation, ScalarType, as_signed, computation_of, constant_bits, fold_bits,
    has_bits, low_bits, scalar_of, scalar_type,
)

include "_value_facts_intervals.pxi"
include "_value_facts_ranges.pxi"
include "_value_facts_python.pxi"


cdef int give_up_results(Solver solver, Step* step) except -1:
    cdef uint32_t cell
    for cell in range(step.first_cell, step.first_cell + step.op.result_count):
        solver.give_up(cell)
    return 0


cdef int open_choice(Solver solver, uint32_t step, int choice) except -1:
    """Open one of an op's choices, or all of them if `choice` is none."""
    cdef uint32_t link = solver.graph.steps[step].first_link + choice
    if choice < 0 or link >= solver.graph.steps[step].end_link:
        return Solver.choose(solver, step, 0)
    if solver.graph.links[link].choice != choice:
        return Solver.choose(solver, step, 0)
    return solver.open(link)


cdef bint is_same_constant(Constant* first, Constant* second) noexcept:
    if first.has_bits or second.has_bits:
        return first.has_bits and second.has_bits and first.bits == second.bits
    return (
        first.origin.info == second.origin.info
        and first.origin.properties == second.origin.properties
        and op_attributes(first.origin) == op_attributes(second.origin)
        and op_results(first.origin).type == op_results(second.origin).type
    )


@cython.final
cdef class Constants(Solver):
    def __dealloc__(self):
        deallocate(self.facts)

    cdef int join(self, uint32_t cell, Constant fact) except -1:
        if not self.cell_states[cell]:
            self.facts[cell] = fact
            self.note(cell, False)
        elif not self.cell_states[cell] & SATURATED:
            if not is_same_constant(&self.facts[cell], &fact):
                self.note(cell, True)
        return 0

    cdef int flow(self, Copy* copy) except -1:
        if self.cell_states[copy.source] & SATURATED:
            return self.give_up(copy.target)
        return self.join(copy.target, self.facts[copy.source])

    cdef int transfer(self, uint32_t index) except -1:
        cdef Step* step = &self.graph.steps[index]
        cdef OpNode* op = step.op
        cdef Constant fact = Constant(op, 0, False)
        cdef Computation computation
        cdef Copy chosen
        cdef uint32_t[3] cells
        cdef uint64_t[3] operands
        cdef uint64_t[2] results
        cdef uint32_t position, known = 0
        cdef int scalar = scalar_of(op)
        if op_traits(op) & CONSTANT_LIKE and op.result_count == 1 and not op.operand_count:
            fact.has_bits = constant_bits(op_results(op), &fact.bits)
            return self.join(step.first_cell, fact)
        for position in range(op.operand_count if scalar >= 0 and op.operand_count <= 3 else 0):
            cell = cells[position] = cell_of(self.graph, op_operands(op)[position].value)
            if not self.cell_states[cell] & SATURATED and self.facts[cell].has_bits:
                operands[position], known = self.facts[cell].bits, known | 1 << position
        if not (known or scalar == SELECT) or not computation_of(op, &computation):
            return give_up_results(self, step)
        if scalar == SELECT:
            for position in range(1, 3):
                if not known & 1 or (position == 1) == (operands[0] != 0):
                    chosen = Copy(cells[position], step.first_cell, 0, 0, 0)
                    self.flow(&chosen)
            return 0
        if known + 1 != 1u << op.operand_count:
            # One operand may decide the result, as zero does a product. It then stands for both.
            operands[0] = operands[1] = operands[known - 1 & 1]
            if scalar not in (AND, MUL, OR) or not computation.in_bits:
                return give_up_results(self, step)
            if operands[0] != (low_bits(computation.target.width) if scalar == OR else 0):
                return give_up_results(self, step)
        if not fold_bits(&computation, operands, results):
            return give_up_results(self, step)
        for position in range(op.result_count):
            self.join(step.first_cell + position, Constant(op, results[position], True))
        return 0

    cdef int choose(self, uint32_t step, uint32_t condition) except -1:
        if self.cell_states[condition] & SATURATED or not self.facts[condition].has_bits:
            return open_choice(self, step, -1)
        return open_choice(
            self, step, choice_for(self.graph.steps[step].op, self.facts[condition].bits)
        )


cdef Constants solve_constants(FlowGraph graph):
    cdef Constants solver = Constants.__new__(Constants)
    solver.start(graph, None)
    solver.only_scalars = True
    solver.facts = <Constant*>reallocate(NULL, graph.cell_count * sizeof(Constant))
    solver.solve_forward()
    return solver
