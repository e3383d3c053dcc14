# Part of _value_facts.pyx: running an analysis whose lattice and transfer functions are Python's.

@cython.final
@cython.internal
cdef class PythonSolver(Solver):
    cdef object analysis
    cdef bint is_forward
    cdef list facts, changes  # a fact is None until its cell is reached

    cdef int join(self, uint32_t cell, fact, bint is_merge) except -1:
        if fact is None or not cell or self.cell_states[cell] & SATURATED:
            return 0
        old = self.facts[cell]
        if old is not None:
            fact = self.analysis._joined(old, fact, self.changes[cell] if is_merge else 0)
            if fact == old:
                return 0
            self.changes[cell] += 1
            if self.changes[cell] > self.analysis.max_changes:
                return self.give_up(cell)
        self.facts[cell] = fact
        self.note(cell, False)
        return 0

    cdef int give_up(self, uint32_t cell) except -1:
        self.facts[cell] = self.analysis.unknown
        self.note(cell, True)
        return 0

    cdef int flow(self, Copy* copy) except -1:
        if self.is_forward:
            return self.join(copy.target, self.facts[copy.source], True)
        return self.join(copy.source, self.facts[copy.target], True)

    cdef int transfer(self, uint32_t index) except -1:
        cdef Step* step = &self.graph.steps[index]
        cdef list operands = [], results = []
        cdef uint32_t position
        for position in range(step.op.operand_count):
            operands.append(cell_of(self.graph, op_operands(step.op)[position].value))
        for position in range(step.op.result_count):
            results.append(step.first_cell + position)
        given, wanted = (operands, results) if self.is_forward else (results, operands)
        facts = self.analysis._transferred(op_handle(step.op), self.facts, given, len(wanted))
        for position in range(len(wanted)):
            self.join(wanted[position], facts[position], False)
        return 0

    cdef int choose(self, uint32_t step, uint32_t condition) except -1:
        choice = self.analysis.choice(op_handle(self.graph.steps[step].op), self.facts[condition])
        return open_choice(self, step, -1 if choice is None else choice)


def solve_in_python(analysis, Operation root not None, bint is_forward):
    """The fact of each value that has one, and the blocks that can be reached."""
    cdef PythonSolver solver = PythonSolver.__new__(PythonSolver)
    cdef OpNode* node = live_op(root)
    cdef dict facts = {}
    cdef set blocks = set()
    cdef FlowGraph graph
    cdef uint32_t index
    freeze(node)
    try:
        graph = flow_graph(root, False)
        solver.start(graph, solve_constants(graph))
        solver.analysis, solver.is_forward = analysis, is_forward
        solver.facts, solver.changes = [None] * graph.cell_count, [0] * graph.cell_count
        if is_forward:
            solver.solve_forward()
        else:
            solver.solve_backward()
        for index in range(1, graph.cell_count):
            if graph.cells[index].value != NULL and solver.facts[index] is not None:
                facts[value_handle(graph.cells[index].value)] = solver.facts[index]
        for index in range(1, graph.area_count):
            if solver.area_states[index]:
                blocks.add(block_handle(graph.areas[index].block))
    finally:
        thaw(node)
    return facts, blocks
