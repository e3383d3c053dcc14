# Part of _value_facts.pyx: the range of each integer.
#
# A bound that keeps moving jumps to the end of its type, so every cell changes a few times at most.
# Where one link alone leads to a block, the comparison that chose it narrows the operands there.

cdef enum:
    FREE_MERGES = 3     # changes of a cell that is fed by copies, before its bounds jump
    FREE_CHANGES = 12   # of any other
    MOST_CONSTRAINTS = 12  # on one value
    MOST_LEVELS = 8     # of regions between a constraint and a use


cdef uint32_t integer_width(FlowGraph graph, uint32_t cell) noexcept:
    if graph.cells[cell].value == NULL and graph.cells[cell].first_in:  # a function's result
        cell = graph.copies[graph.cells[cell].first_in].source
    if graph.cells[cell].value == NULL:
        return 0
    cdef ScalarType type = scalar_type(graph.cells[cell].value.type)
    return type.width if type.kind == INTEGER and has_bits(type) else 0


cdef inline bint depends_on_machine(Computation* c) noexcept:
    return c.is_portable and (c.source.is_index or c.target.is_index)


cdef inline Range known_range(Ranges ranges, uint32_t cell, uint32_t width) noexcept:
    if ranges.cell_states[cell] & (REACHED | SATURATED) == REACHED:
        return range_of(ranges, cell)[0]
    return full_range(width)


cdef bint holds_in(Ranges ranges, Constraint* constraint, BlockNode* block) noexcept:
    cdef uint32_t area = ranges.graph.links[constraint.link].area
    if not area or ranges.entrances[area] != 1 or not ranges.link_states[constraint.link]:
        return False
    cdef BlockNode* start = ranges.graph.areas[area].block
    for _ in range(MOST_LEVELS):
        if block == NULL or block.region == NULL:
            break
        if block.region == start.region:
            return start.previous == NULL or tree_dominates(
                dominator_tree(start.region, False), start, block
            )
        block = block_parent(block).block
    return False


cdef Range range_at(
    Ranges ranges, uint32_t cell, uint32_t width, BlockNode* block, uint32_t link
) noexcept:
    cdef Range r = known_range(ranges, cell, width)
    cdef uint32_t index = ranges.first_of_subject[cell]
    while index:
        constraint = &ranges.constraints[index]
        if constraint.link == link or holds_in(ranges, constraint, block):
            bound = known_range(ranges, constraint.bound, width)
            r = constrained(r, constraint.predicate, bound, width)
        index = constraint.next_of_subject
    return r


cdef Range operand_range(Ranges ranges, OpNode* op, uint32_t position, uint32_t width) noexcept:
    cell = cell_of(ranges.graph, op_operands(op)[position].value)
    return range_at(ranges, cell, width, op.block, 0)


cdef int widen_to(Ranges ranges, uint32_t cell, Range r, uint32_t width) except -1:
    cdef Range full = full_range(width), old
    if ranges.cell_states[cell] & SATURATED:
        return 0
    if ranges.cell_states[cell]:
        old = range_of(ranges, cell)[0]
        r = united(old, r)
        if is_same_range(old, r):
            return 0
        if ranges.changes[cell] < (
            FREE_MERGES if ranges.graph.cells[cell].first_in else FREE_CHANGES
        ):
            ranges.changes[cell] += 1
        else:
            r = jumped(old, r, full)
    if is_same_range(r, full):
        return ranges.give_up(cell)
    if not ranges.places[cell]:
        ranges.fact_count += 1
        ranges.places[cell] = ranges.fact_count
    range_of(ranges, cell)[0] = r
    ranges.note(cell, False)
    return reconsider_subjects(ranges, cell)


cdef Range jumped(Range old, Range r, Range full) noexcept:
    """Move each bound that has moved to the next of a few fixed places."""
    cdef uint64_t half = full.smax
    if r.umin < old.umin:
        r.umin = 0
    if r.umax > old.umax:
        r.umax = half if r.umax <= half else full.umax
    if r.smin < old.smin:
        r.smin = 0 if r.smin >= 0 else full.smin
    if r.smax > old.smax:
        r.smax = full.smax
    return r


cdef int reconsider_subjects(Ranges ranges, uint32_t bound) except -1:
    cdef uint32_t index = 0 if ranges.is_quiet else ranges.first_of_bound[bound], subject
    while index:
        subject = ranges.constraints[index].subject
        if ranges.cell_states[subject] & (REACHED | WAITING) == REACHED:
            ranges.cell_states[subject] |= WAITING
            push(&ranges.changed_cells, <void*><size_t>subject)
        index = ranges.constraints[index].next_of_bound
    return 0


cdef int take_stated_range(Ranges ranges, Step* step) except -1:
    cdef uint32_t width = integer_width(ranges.graph, step.first_cell)
    cdef uint64_t bits
    if not width or step.result_count != 1:
        return give_up_results(ranges, step)
    cdef Range r = full_range(width)
    if constant_bits(op_results(step.op), &bits):
        r = exactly(bits, width)
    elif (bounds := stated_bounds(ranges.graph, step.op)) is not None:
        keep_signed(&r, bounds[0], bounds[1])
    return widen_to(ranges, step.first_cell, tightened(r, width), width)


@cython.final
cdef class Ranges(Solver):
    def __dealloc__(self):
        deallocate(self.facts)
        deallocate(self.changes)
        deallocate(self.constraints)
        deallocate(self.places)
        deallocate(self.first_of_subject)
        deallocate(self.first_of_bound)
        deallocate(self.entrances)

    cdef int give_up(self, uint32_t cell) except -1:
        if not self.cell_states[cell] & SATURATED:
            self.note(cell, True)
            reconsider_subjects(self, cell)
        return 0

    cdef int flow(self, Copy* copy) except -1:
        cdef uint32_t width = integer_width(self.graph, copy.target)
        if not width or width != integer_width(self.graph, copy.source):
            return self.give_up(copy.target)
        cdef BlockNode* block = self.graph.steps[self.graph.links[copy.link].step].op.block
        return widen_to(
            self, copy.target, range_at(self, copy.source, width, block, copy.link), width
        )

    cdef int transfer(self, uint32_t index) except -1:
        cdef Step* step = &self.graph.steps[index]
        cdef OpNode* op = step.op
        cdef Computation c
        cdef Range[3] operands
        cdef uint64_t[3] numbers
        cdef uint64_t[2] results
        cdef uint32_t position, width
        cdef bint are_constant = True
        if scalar_of(op) < 0:
            return take_stated_range(self, step)
        if not computation_of(op, &c) or not c.in_bits:
            return give_up_results(self, step)
        if c.source.kind != INTEGER or c.target.kind != INTEGER or c.scalar == FREEZE:
            return give_up_results(self, step)
        for position in range(op.operand_count):
            width = 1 if c.scalar == SELECT and position == 0 else c.source.width
            cell = cell_of(self.graph, op_operands(op)[position].value)
            if cell and integer_width(self.graph, cell) != width:
                return give_up_results(self, step)
            operands[position] = range_at(self, cell, width, op.block, 0)
            numbers[position] = operands[position].umin
            are_constant &= operands[position].umin == operands[position].umax
        if are_constant and fold_bits(&c, numbers, results):
            for position in range(op.result_count):
                width = integer_width(self.graph, step.first_cell + position)
                if not width:
                    return give_up_results(self, step)
                widen_to(self, step.first_cell + position, exactly(results[position], width), width)
            return 0
        if op.result_count != 1 or depends_on_machine(&c):
            return give_up_results(self, step)
        if c.scalar != SELECT:
            r = result_range(&c, operands[0], operands[op.operand_count > 1])
        elif operands[0].umin == operands[0].umax:
            r = operands[1 if operands[0].umin else 2]
        else:
            r = united(operands[1], operands[2])
        return widen_to(self, step.first_cell, r, c.target.width)

    cdef int choose(self, uint32_t index, uint32_t condition) except -1:
        cdef Step* step = &self.graph.steps[index]
        cdef uint32_t width = integer_width(self.graph, condition), choice
        cdef uint64_t bits
        if not width or self.cell_states[condition] & SATURATED:
            return open_choice(self, index, -1)
        cdef Range r = range_of(self, condition)[0]
        if r.umin == r.umax:
            return open_choice(self, index, choice_for(step.op, r.umin))
        for link in range(step.first_link, step.end_link):
            choice = self.graph.links[link].choice
            if not choice or not case_bits(step.op, choice - 1, &bits):
                self.open(link)
            elif not always_holds(NE, r, exactly(bits, width)):
                self.open(link)
        return 0

    cdef int count(self, uint32_t index, uint32_t counter) except -1:
        cdef OpNode* op = self.graph.steps[index].op
        cdef ValueNode* bounds[3]
        cdef Range[3] given
        cdef bint is_unsigned, wraps = False
        cdef uint32_t width = integer_width(self.graph, counter), position
        loop_bounds(op, &bounds[0], &bounds[1], &bounds[2], &is_unsigned)
        for position in range(3):
            cell = cell_of(self.graph, bounds[position])
            if not width or integer_width(self.graph, cell) != width:
                return self.give_up(counter)
            given[position] = range_at(self, cell, width, op.block, 0)
        cdef Range r = constrained(full_range(width), ULT if is_unsigned else SLT, given[1], width)
        if is_unsigned:
            clamp_unsigned(ADD, r.umax, given[2].umax, width, &wraps)
        else:
            clamp_signed(ADD, r.smax, given[2].smax, width, &wraps)
        if not wraps and (is_unsigned or given[2].smin >= 0):
            r = constrained(r, UGE if is_unsigned else SGE, given[0], width)
        return widen_to(self, counter, r, width)


cdef void add_constraint(
    Ranges ranges, ValueNode* value, int predicate, ValueNode* other, uint32_t link
) noexcept:
    cdef uint32_t subject = cell_of(ranges.graph, value), bound = cell_of(ranges.graph, other)
    cdef uint32_t index = ranges.first_of_subject[subject], count = 0
    if not subject or not bound or value.type != other.type:
        return
    if defining_op(value) != NULL and op_traits(defining_op(value)) & CONSTANT_LIKE:
        return
    while index:
        index, count = ranges.constraints[index].next_of_subject, count + 1
    if count == MOST_CONSTRAINTS:
        return
    index = ranges.constraint_count = ranges.constraint_count + 1
    if index & (index - 1) == 0:
        ranges.constraints = <Constraint*>reallocate(
            ranges.constraints, 2 * <size_t>index * sizeof(Constraint)
        )
    ranges.constraints[index] = Constraint(
        subject, bound, link, predicate, ranges.first_of_subject[subject],
        ranges.first_of_bound[bound],
    )
    ranges.first_of_subject[subject] = ranges.first_of_bound[bound] = index


cdef void add_condition(
    Ranges ranges, ValueNode* condition, bint truth, uint32_t link, int depth
) noexcept:
    cdef OpNode* op = defining_op(condition)
    cdef Computation c
    if op == NULL or scalar_of(op) not in (COMPARE, AND, OR) or not computation_of(op, &c):
        return
    if not c.in_bits or c.source.kind != INTEGER or c.target.width != 1 or depends_on_machine(&c):
        return
    left, right = op_operands(op)[0].value, op_operands(op)[1].value
    if c.scalar == COMPARE:
        predicate = c.mode if truth else negation(c.mode)
        add_constraint(ranges, left, predicate, right, link)
        add_constraint(ranges, right, mirror(predicate), left, link)
    elif depth and truth == (c.scalar == AND):
        add_condition(ranges, left, truth, link, depth - 1)
        add_condition(ranges, right, truth, link, depth - 1)


cdef Ranges solve_ranges(FlowGraph graph):
    cdef Ranges ranges = Ranges.__new__(Ranges)
    cdef uint32_t index
    ranges.start(graph, None)
    ranges.only_scalars = True
    ranges.facts = <Range*>reallocate(NULL, (graph.cell_count + 1) * sizeof(Range))
    ranges.places = new_counters(graph.cell_count)
    ranges.changes = <uint8_t*>allocate_zeroed(graph.cell_count, 1)
    ranges.first_of_subject = new_counters(graph.cell_count)
    ranges.first_of_bound = new_counters(graph.cell_count)
    ranges.entrances = new_counters(graph.area_count)
    for index in range(1, graph.link_count):
        link = &graph.links[index]
        step = &graph.steps[link.step]
        ranges.entrances[link.area] += 1
        if 0 <= link.choice <= 1 and step.condition and not has_cases(step.op):
            add_condition(ranges, graph.cells[step.condition].value, link.choice == 0, index, 2)
    ranges.solve_forward()
    return ranges


def ranges_in(Operation root not None):
    cdef dict found = {}
    cdef OpNode* node = live_op(root)
    cdef uint32_t cell, width
    cdef Ranges ranges
    freeze(node)
    try:
        ranges = solve_ranges(flow_graph(root, False))
        for cell in range(1, ranges.graph.cell_count):
            value, width = ranges.graph.cells[cell].value, integer_width(ranges.graph, cell)
            if value != NULL and width and ranges.cell_states[cell]:
                r = tightened(known_range(ranges, cell, width), width)
                found[value_handle(value)] = r.smin, r.smax, r.umin, r.umax
    finally:
        thaw(node)
    return found
