# Part of _flow_findings.pyx: liveness as a backward analysis. A cell is live once it has a fact.

@cython.final
@cython.internal
cdef class Liveness(Solver):
    cdef int flow(self, Copy* copy) except -1:
        return self.give_up(copy.source)

    cdef int transfer(self, uint32_t index) except -1:
        cdef Step* step = &self.graph.steps[index]
        cdef uint32_t position
        cdef bint is_live = must_stay(step.op) or region_count(step.op)
        for position in range(step.op.result_count):
            is_live |= self.cell_states[step.first_cell + position]
        if is_live or not allows_removal(own_effects(step.op)):
            self.step_states[index] |= SATURATED
            for position in range(step.op.operand_count):
                self.give_up(cell_of(self.graph, op_operands(step.op)[position].value))
        return 0

    cdef int keep_what_outsiders_use(self) except -1:
        """A detached op, such as a clone, may use a value here."""
        cdef uint32_t cell
        cdef Use* use
        for cell in range(1, self.graph.cell_count):
            if self.cell_states[cell] or self.graph.cells[cell].value == NULL:
                continue
            use = self.graph.cells[cell].value.first_use
            while use != NULL and step_of(self.graph, use.owner) > 1:
                use = use.next
            if use != NULL:
                self.give_up(cell)
        return self.drain_backward()


cdef int add_position(dict positions, OpNode* op, uint32_t position) except -1:
    (<set>positions.setdefault(op_handle(op), set())).add(position)
    return 0


@cython.final
cdef class DeadValues:
    """All that can go from `root`. It is valid only to remove all of it."""

    cdef readonly list ops, arguments
    cdef readonly bint has_region_ops     # whether one of those is dead depends on its contents
    cdef readonly dict operands, results  # op -> positions, for ops that stay
    cdef readonly dict signatures         # function or call -> positions of arguments and results

    def __cinit__(self, Operation root not None):
        cdef Liveness liveness = Liveness.__new__(Liveness)
        cdef OpNode* node = live_op(root)
        cdef uint32_t index
        self.ops, self.arguments, self.operands, self.results, self.signatures = [], [], {}, {}, {}
        freeze(node)
        try:
            liveness.start(flow_graph(root, True), None)
            liveness.solve_backward()
            liveness.keep_what_outsiders_use()
            for index in range(1, liveness.graph.area_count):
                self.add_area(liveness, &liveness.graph.areas[index])
        finally:
            thaw(node)
        self.ops.reverse()

    cdef int add_area(self, Liveness liveness, Area* area) except -1:
        cdef uint32_t index, link
        for index in range(area.block.argument_count):
            if not liveness.cell_states[area.first_cell + index]:
                self.arguments.append(value_handle(&area.block.arguments[index].value))
                if area.function_flags:
                    self.narrow(block_parent(area.block), 0, index)
        for index in range(area.result_count):
            if not liveness.cell_states[area.first_result + index]:
                self.narrow(block_parent(area.block), 1, index)
        for index in range(area.first_step, area.end_step):
            step = &liveness.graph.steps[index]
            if not step.flags & FORWARDS and not liveness.step_states[index] & SATURATED:
                self.ops.append(op_handle(step.op))
                continue
            for link in range(step.first_link, step.end_link):
                if liveness.graph.links[link].first_copy == liveness.graph.links[link].end_copy:
                    continue
                if link - step.first_link >= edge_count(step.op):  # edges follow their arguments
                    self.add_link(liveness, step, &liveness.graph.links[link])
            if not step.flags & HAS_REGIONS or must_stay(step.op):
                continue
            self.has_region_ops = True
            if step.flags & FORWARDS:
                for link in range(step.op.result_count):
                    if not liveness.cell_states[step.first_cell + link]:
                        add_position(self.results, step.op, link)
        return 0

    cdef int add_link(self, Liveness liveness, Step* step, Link* link) except -1:
        cdef uint32_t offset
        cdef Copy* copy
        cdef bint enters = liveness.graph.areas[link.area].function_flags
        for offset in range(link.end_copy - link.first_copy):
            copy = &liveness.graph.copies[link.first_copy + offset]
            if link.passed.count and not liveness.cell_states[copy.target]:
                add_position(self.operands, step.op, link.passed.start + offset)
                if enters:
                    self.narrow(step.op, 0, offset)
            elif not link.passed.count and not liveness.cell_states[copy.source]:
                add_position(self.results, step.op, offset)
                self.narrow(step.op, 1, offset)
        return 0

    cdef int narrow(self, OpNode* op, int side, uint32_t position) except -1:
        (<set>self.signatures.setdefault(op_handle(op), (set(), set()))[side]).add(position)
        return 0


def drop_operands(Rewriter rewriter not None, Operation op not None, set positions not None):
    """Take operands out of an op, and out of its segment sizes."""
    cdef Groups groups = (<OpInfo>live_op(op).info).operand_groups
    cdef DictionaryAttr properties = <DictionaryAttr>op.node.properties
    cdef uint32_t group, position, count = op.node.operand_count
    cdef list sizes = []
    cdef Span span
    if groups is not None and groups.sizes_name is not None:
        for group in range(groups.count):
            groups.span(properties, count, group, &span)
            sizes.append(span.count - len(positions.intersection(
                range(span.start, span.start + span.count)
            )))
        properties = properties.replace(groups.sizes_name, sizes_attribute(sizes))
    cdef Sink sink = rewriter.sink()
    cdef Stack kept = new_stack()
    try:
        for position in range(live_op(op).operand_count):
            if position not in positions:
                push(&kept, op_operands(op.node)[position].value)
        change_operands(sink, op.node, &kept, properties)
    finally:
        free_stack(&kept)
    finish(sink)
