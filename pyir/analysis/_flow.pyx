# cython: boundscheck=False, wraparound=False
"""The sparse dataflow solver, after Wegman and Zadeck's conditional constant propagation.

Forward, a block is visited when a link to it opens, and an op again when the fact of an operand
widens. A branch is asked again, too, so one that looked decided is opened further. Backward, an op
is visited again when the fact of a result widens. The time is O((uses + copies) * height of the
lattice).
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t

from pyir._core cimport (
    HAS_CONTROL, BlockNode, OpNode, RegionNode, Use, ValueNode, defining_op, edge_count,
    is_editable, is_graph_region, op_edges, op_operands, op_regions, op_results, op_traits,
    prefetch_after, region_count,
)
from pyir._storage._containers cimport (
    Stack, allocate_zeroed, free_map, free_stack, map_entry, map_get, new_stack, pop, push,
    reallocate,
)
from pyir._storage._handles cimport Operation, live_op
from pyir._storage._interned cimport DictionaryAttr, Interned
from pyir._storage._interrupts cimport checkpoint
from pyir._storage._opinfo cimport (
    CONSTANT_LIKE, ISOLATED, REGISTERED, SINGLE, SYMBOL_TABLE, TERMINATOR, Groups, OpInfo, Span,
)
from pyir._storage._platform cimport deallocate, prefetch
from pyir.analysis._references cimport SymbolScan
from pyir.ir._call_table cimport (
    DISCARDABLE, UNSEEN, call_arguments, callee_symbol, forbids_inlining, function_body, is_call,
    symbol_linkage,
)
from pyir.ir._control_table cimport (
    OUTSIDE, branch_condition, flow_targets, has_known_flow, is_repeated, loop_bounds,
    passed_operands, returned_operands,
)
from pyir.ir._schema cimport Schema
from pyir.scalars._compute cimport scalar_of

from pyir._core import live_node_count
from pyir.ir._calls import FunctionLike
from pyir.scalars import ResultRange

include "_flow_graph.pxi"


cdef class Solver:
    def __dealloc__(self):
        deallocate(self.cell_states)
        free_stack(&self.changed_cells)
        free_stack(&self.opened_areas)
        free_stack(&self.opened_functions)

    cdef int transfer(self, uint32_t step) except -1:
        return 0

    cdef int flow(self, Copy* copy) except -1:
        return 0

    cdef int give_up(self, uint32_t cell) except -1:
        self.note(cell, True)
        return 0

    cdef int choose(self, uint32_t step, uint32_t condition) except -1:
        cdef uint32_t link
        for link in range(self.graph.steps[step].first_link, self.graph.steps[step].end_link):
            self.open(link)
        return 0

    cdef int count(self, uint32_t step, uint32_t counter) except -1:
        return self.give_up(counter)

    cdef int start(self, FlowGraph graph, Solver guide) except -1:
        self.graph, self.guide = graph, guide
        self.cell_states = <uint8_t*>allocate_zeroed(
            <size_t>graph.cell_count + graph.step_count + graph.link_count + graph.area_count, 1
        )
        self.step_states = self.cell_states + graph.cell_count
        self.link_states = self.step_states + graph.step_count
        self.area_states = self.link_states + graph.link_count
        return 0

    cdef void note(self, uint32_t cell, bint is_saturated) noexcept:
        cdef uint8_t state = self.cell_states[cell]
        if state & SATURATED:
            return
        if not state & WAITING and not self.is_quiet:
            push(&self.changed_cells, <void*><size_t>cell)
            state |= WAITING
        self.cell_states[cell] = state | REACHED | (SATURATED if is_saturated else 0)

    cdef int open(self, uint32_t link) except -1:
        cdef Link* way = &self.graph.links[link]
        cdef uint32_t copy
        if self.link_states[link] or (self.guide is not None and not self.guide.link_states[link]):
            return 0
        self.link_states[link] = REACHED
        for copy in range(way.first_copy, way.end_copy):
            flow_forward(self, &self.graph.copies[copy])
        if way.area and not self.area_states[way.area]:
            self.area_states[way.area] = REACHED
            if self.graph.areas[way.area].function_flags:
                push(&self.opened_functions, <void*><size_t>way.area)
            else:
                push(&self.opened_areas, <void*><size_t>way.area)
        return 0

    cdef int solve_forward(self) except -1:
        cdef size_t visited = 0
        cdef uint32_t cell, step
        cdef Area* area
        self.is_quiet = True
        for cell in range(self.graph.cell_count):
            if self.graph.cells[cell].flags & OPAQUE:
                self.give_up(cell)
        self.is_quiet = False
        Solver.choose(self, 1, 0)
        while True:
            while self.changed_cells.size:
                tell_users(self, next_changed(self))
            if visited == self.opened_areas.size:  # one function at a time stays in the cache
                if not self.opened_functions.size:
                    return 0
                self.opened_areas.size = visited = 0
                push(&self.opened_areas, pop(&self.opened_functions))
            area = &self.graph.areas[<size_t>self.opened_areas.items[visited]]
            visited += 1
            for step in range(area.first_step, area.end_step):
                if step + 12 < self.graph.step_count:
                    prefetch(self.graph.steps[step + 12].op)
                    prefetch(op_results(self.graph.steps[step + 12].op) + 1)
                visit_forward(self, step)
            spend(self, area.end_step - area.first_step)

    cdef int solve_backward(self) except -1:
        cdef FlowGraph graph = self.graph
        cdef uint32_t index, step, hidden = EXPOSED | (OPAQUE | PINNED if graph.for_removal else 0)
        for index in range(graph.link_count):
            self.link_states[index] = self.guide is None or self.guide.link_states[index]
        for index in range(graph.cell_count):
            if graph.cells[index].flags & hidden:
                self.give_up(index)
        for index in reversed(range(1, graph.area_count)):
            if self.guide is not None and not self.guide.area_states[index]:
                continue
            self.area_states[index] = REACHED
            area = &graph.areas[index]
            for step in reversed(range(area.first_step, area.end_step)):
                prefetch(graph.steps[step - 12 if step > 12 else step].op)
                self.step_states[step] = REACHED
                if graph.steps[step].flags & FORWARDS:
                    give_up_own_operands(self, step)
                else:
                    self.transfer(step)
                if self.changed_cells.size:
                    self.drain_backward()
            spend(self, area.end_step - area.first_step)
        return self.drain_backward()

    cdef int drain_backward(self) except -1:
        cdef uint32_t cell, copy, step
        while self.changed_cells.size:
            cell = next_changed(self)
            copy = self.graph.cells[cell].first_in
            while copy:
                if self.link_states[self.graph.copies[copy].link]:
                    self.flow(&self.graph.copies[copy])
                copy = self.graph.copies[copy].next_in
            value = self.graph.cells[cell].value
            step = step_of(self.graph, defining_op(value)) if value != NULL else 0
            if self.step_states[step] == REACHED and not self.graph.steps[step].flags & FORWARDS:
                self.transfer(step)
        return 0


cdef inline int spend(Solver solver, size_t work) except -1:
    solver.work += work
    if solver.work > 50_000:
        solver.work = 0
        checkpoint()
    return 0


cdef inline uint32_t next_changed(Solver solver) except? 0:
    spend(solver, 1)
    cdef uint32_t cell = <size_t>pop(&solver.changed_cells)
    solver.cell_states[cell] &= ~WAITING
    return cell


cdef inline int flow_forward(Solver solver, Copy* copy) except -1:
    if solver.cell_states[copy.source] and not solver.cell_states[copy.target] & SATURATED:
        solver.flow(copy)
    return 0


cdef int tell_users(Solver solver, uint32_t cell) except -1:
    cdef FlowGraph graph = solver.graph
    cdef uint32_t copy = graph.cells[cell].first_out, step
    cdef ValueNode* value = graph.cells[cell].value
    cdef Use* use = value.first_use if value != NULL else NULL
    while copy:
        if solver.link_states[graph.copies[copy].link]:
            flow_forward(solver, &graph.copies[copy])
        copy = graph.copies[copy].next_out
    while use != NULL:
        step = step_of(graph, use.owner)
        if solver.step_states[step] == REACHED and (
            graph.steps[step].flags & (FORWARDS | COUNTS) != FORWARDS
            or graph.steps[step].condition == cell
        ):
            visit_forward(solver, step)
        use = use.next
    return 0


cdef int visit_forward(Solver solver, uint32_t index) except -1:
    cdef Step* step = &solver.graph.steps[index]
    cdef uint32_t condition = step.condition
    cdef bint is_first = not solver.step_states[index]
    solver.step_states[index] = REACHED
    if not step.flags & FORWARDS and step.result_count:
        solver.is_quiet = is_first and not step.flags & IN_GRAPH
        compute(solver, index, step)
        solver.is_quiet = False
    if step.first_link == step.end_link:
        return 0
    solver.step_states[index] = REACHED
    if step.flags & COUNTS:
        solver.count(index, counter_of(solver.graph, index))
    if not condition or (step.flags & IN_GRAPH and not solver.cell_states[condition]):
        return Solver.choose(solver, index, 0)
    if solver.cell_states[condition]:
        solver.choose(index, condition)
        for link in range(step.first_link, step.end_link):
            if solver.graph.links[link].choice < 0:
                solver.open(link)
    return 0


cdef inline int compute(Solver solver, uint32_t index, Step* step) except -1:
    """An op with an operand that has no fact has not run yet, unless it is in a graph region."""
    cdef uint32_t position, cell, end = step.first_cell + step.result_count
    cdef uint8_t common = SATURATED
    if solver.only_scalars and not step.flags & COMPUTES:
        for cell in range(step.first_cell, end):
            solver.give_up(cell)
        solver.step_states[index] |= SATURATED
        return 0
    cdef Use* operands = op_operands(step.op)
    for position in range(step.op.operand_count):
        if not solver.cell_states[cell_of(solver.graph, operands[position].value)]:
            for cell in range(step.first_cell, end if step.flags & IN_GRAPH else 0):
                solver.give_up(cell)
            return 0
    solver.transfer(index)
    for cell in range(step.first_cell, end):
        common &= solver.cell_states[cell]
    solver.step_states[index] |= common
    return 0


cdef int give_up_own_operands(Solver solver, uint32_t index) except -1:
    """Those of an op that it does not just pass on."""
    cdef Step* step = &solver.graph.steps[index]
    cdef uint32_t link, position
    if not step.op.operand_count:
        return 0
    cdef uint8_t* is_passed = <uint8_t*>allocate_zeroed(step.op.operand_count, 1)
    for link in range(step.first_link, step.end_link):
        passed = solver.graph.links[link].passed
        for position in range(passed.start, passed.start + passed.count):
            is_passed[position] = True
    try:
        for position in range(step.op.operand_count):
            cell = cell_of(solver.graph, op_operands(step.op)[position].value)
            if not is_passed[position] or cell == step.condition:
                solver.give_up(cell)
    finally:
        deallocate(is_passed)
    return 0
