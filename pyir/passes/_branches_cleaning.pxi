# Part of _branches.pyx: the clean-ups that only ever make a CFG smaller.

cdef enum:
    MOST_SWEEPS = 12
    MOST_EDGES_RESIZED = 256  # giving one edge more operands costs as much as all of the op's
    MOST_OPERANDS_SPREAD = 8  # that each of several edges may gain by skipping a block

cdef enum:
    MET = 1
    HEADS_A_CYCLE = 2


cdef class Cleaner(Editor):
    cdef int most_speculated  # ops and selects that may take the place of a branch
    cdef Stack order, values, doomed
    cdef PointerMap marks

    def __cinit__(self, rewriter, int most_speculated, *options):
        self.most_speculated = most_speculated

    def __dealloc__(self):
        free_stack(&self.order)
        free_stack(&self.values)
        free_stack(&self.doomed)
        free_map(&self.marks)

    cdef bint transform(self) except -1:
        cdef size_t at
        for at in reversed(range(self.regions.size)):  # inner first: none is met once erased
            if (<RegionNode*>self.regions.items[at]).block_count > 1:
                self.transform_region(<RegionNode*>self.regions.items[at])
        return False

    cdef int transform_region(self, RegionNode* region) except -1:
        return self.clean(region)

    cdef size_t changes(self) noexcept:
        cdef size_t total = 0, at
        for at in range(DECIDED + 1):
            total += self.tally[at]
        return total

    cdef int clean(self, RegionNode* region) except -1:
        cdef size_t before, at, sweep
        self.erase_unreachable(region)
        for sweep in range(MOST_SWEEPS):
            before, self.doomed.size = self.changes(), 0
            self.pause(region.block_count)
            self.skip_forwarding_blocks()
            for at in reversed(range(self.order.size)):
                if not (<BlockNode*>self.order.items[at]).flags & DEAD:
                    self.clean_block(<BlockNode*>self.order.items[at])
                    self.pause()
            self.erase_doomed_arguments()
            if before == self.changes():
                break
            self.erase_unreachable(region)
        return 0

    cdef int erase_unreachable(self, RegionNode* region) except -1:
        """It leaves the other blocks in `order`, each after its successors."""
        cdef Stack nothing = new_stack()
        cdef size_t at
        self.order.size = self.values.size = 0
        post_order(region, &self.order)
        if self.order.size == region.block_count:
            return 0
        freeze(region.owner)
        try:
            for block in unreachable_blocks(region_handle(region)):
                push(&self.values, tag_block(live_block(block)))
                self.hold(self.values.items[self.values.size - 1])
        finally:
            thaw(region.owner)
        self.tally[ERASED] += self.values.size
        return erase_together(self.sink, &self.values, &nothing)

    cdef int skip_forwarding_blocks(self) except -1:
        """Successors go first, so one step is enough. A loop keeps its header, and a ring stays."""
        cdef size_t at
        cdef uint32_t index
        free_map(&self.marks)
        for at in range(self.order.size):
            block = <BlockNode*>self.order.items[at]
            for index in range(successor_count(block)):
                edge = &op_edges(block.last)[index]
                target = edge.target
                if not only_forwards(target):
                    continue
                if not map_get(&self.marks, target):  # its turn is yet to come: the edge goes back
                    map_entry(&self.marks, target)[0] = HEADS_A_CYCLE
                elif map_get(&self.marks, target) == MET and self.may_skip(edge):
                    skip_block(self.sink, edge)
                    self.tally[SKIPPED] += 1
                    if target.first_edge == NULL:
                        self.erase_block(target)
            if block.first == block.last:
                map_entry(&self.marks, block)[0] |= MET
        return 0

    cdef bint may_skip(self, EdgeNode* edge) except -1:
        cdef OpNode* jump = edge.target.last
        cdef uint32_t at
        if not can_skip(edge):
            return False
        if jump.operand_count != edge.operand_count and edge_count(edge.owner) > MOST_EDGES_RESIZED:
            return False
        if jump.operand_count > edge.operand_count + MOST_OPERANDS_SPREAD:
            if sole_edge_into(edge.target) == NULL:
                return False
        for at in range(jump.operand_count):
            if not self.can_pass(edge, op_operands(jump)[at].value.type):
                return False
        return True

    cdef int erase_block(self, BlockNode* block) except -1:
        cdef void* node = tag_block(block)
        cdef Stack nodes = Stack(&node, 1, 1), nothing = new_stack()
        self.hold(node)
        return erase_together(self.sink, &nodes, &nothing)

    cdef int clean_block(self, BlockNode* block) except -1:
        if block.first_edge == NULL and block != block.region.first:
            return self.cut_off(block)
        self.replace_arguments(block)
        while True:
            if is_choice(block.last) and not self.fold_choice(block.last):
                self.choose_values(block.last)
            if not can_join(block):
                return 0
            self.hold(block.last)
            self.hold(tag_block(op_edges(block.last).target))
            join_successor(self.sink, block)
            self.tally[JOINED] += 1

    cdef int cut_off(self, BlockNode* block) except -1:
        """Turn a block that nothing leads to any more in on itself, so that its successors know."""
        cdef OpNode* last = block.last
        cdef uint32_t at
        if not is_plain_branch(last) or is_pinned_down(block):
            return 0
        self.values.size = 0
        for at in range(block.argument_count):
            push(&self.values, block.arguments[at])
        self.add_jump(block, block, &self.values, last)
        return self.erase(last)

    cdef int replace_arguments(self, BlockNode* block) except -1:
        """Those that every edge passes the same value to, or that are not used."""
        cdef EdgeNode* edge = block.first_edge
        cdef ValueNode* argument
        cdef ValueNode* common
        cdef uint32_t at
        if edge == NULL or not block.argument_count:
            return 0
        while edge != NULL:
            if edge_source(edge) == NULL or not is_editable(edge) or edge.produced:
                return 0
            edge = edge.next
        for at in range(block.argument_count):
            argument = &block.arguments[at].value
            if argument.first_use != NULL:
                common = common_value(argument)
                if common == NULL:
                    continue
                replace_all_uses(self.sink, argument, common)
            self.hold_value(argument)
            push(&self.doomed, argument)
            self.tally[ARGUMENTS] += 1
        return 0

    cdef int erase_doomed_arguments(self) except -1:
        cdef Stack nothing = new_stack()
        self.values.size = 0
        while self.doomed.size:
            argument = <ValueNode*>pop(&self.doomed)
            if not argument.flags & DEAD and argument.first_use == NULL:
                push(&self.values, argument)
        return erase_together(self.sink, &nothing, &self.values) if self.values.size else 0

    cdef bint fold_choice(self, OpNode* op) except -1:
        cdef uint64_t bits = 0
        cdef int choice = 0
        cdef uint32_t at
        if constant_bits(branch_condition(op), &bits):
            choice = choice_for(op, bits)
        else:
            for at in range(1, edge_count(op)):
                if not is_same_edge(op_edges(op), &op_edges(op)[at]):
                    return False
        if choice < 0 or not can_redirect(&op_edges(op)[choice]):
            return False
        self.take_edge(&op_edges(op)[choice])
        return True

    cdef int take_edge(self, EdgeNode* edge) except -1:
        cdef uint32_t at
        self.values.size = 0
        is_editable(edge)
        for at in range(edge.operand_count):
            push(&self.values, op_operands(edge.owner)[edge.first_operand + at].value)
        self.tally[FOLDED] += 1
        return self.replace_choice(edge.owner, edge.target)

    cdef int replace_choice(self, OpNode* op, BlockNode* target) except -1:
        """With a jump that passes `values`."""
        cdef OpNode* condition = defining_op(branch_condition(op))
        self.add_jump(op.block, target, &self.values, op)
        self.erase(op)
        if condition != NULL and self.holds(condition.block) and scalar_of(condition) >= 0:
            if is_trivially_dead_node(condition):
                self.erase(condition)
        return 0

    cdef bint choose_values(self, OpNode* op) except -1:
        """Turn a branch whose two ways meet at once into selects."""
        cdef EdgeNode* ways[2]
        cdef ValueNode* operands[3]
        cdef int cost = 0, side
        cdef uint32_t at
        if has_cases(op) or edge_count(op) != 2 or self.most_speculated <= 0:
            return False
        if not find_meeting(op, ways) or not can_redirect(ways[0]) or not can_redirect(ways[1]):
            return False
        for side in range(2):
            if ways[side].owner != op:
                cost += speculation_cost(ways[side].owner.block, self.most_speculated)
        for at in range(ways[0].operand_count):
            first = passed(ways[0], at)
            if first != passed(ways[1], at):
                cost += 1
                if cost > self.most_speculated or self.select(op, first) is None:
                    return False
        if cost > self.most_speculated:
            return False
        self.template("jump", op, None, None)
        for side in range(2):
            arm = ways[side].owner.block
            while arm != op.block and arm.first != arm.last:
                insert_op(self.sink, arm.first, op.block, op)
        self.values.size, operands[0] = 0, branch_condition(op)
        for at in range(ways[0].operand_count):
            operands[1], operands[2] = passed(ways[0], at), passed(ways[1], at)
            if operands[1] != operands[2]:
                operands[1] = self.stamp(self.select(op, operands[1]), operands, op.block, op, op)
            push(&self.values, operands[1])
        cdef BlockNode* arms[2]
        for side in range(2):
            arms[side] = ways[side].owner.block if ways[side].owner != op else NULL
        self.replace_choice(op, ways[0].target)
        for side in range(2):
            if arms[side] != NULL:
                self.erase_block(arms[side])
        self.tally[SELECTS] += 1
        return True

    cdef tuple select(self, OpNode* branch, ValueNode* value):
        condition = <object>branch_condition(branch).type
        return self.template("select", branch, condition, <object>value.type)


cdef inline bint is_choice(OpNode* op) noexcept:
    return is_plain_branch(op) and branch_condition(op) != NULL


cdef inline ValueNode* passed(EdgeNode* edge, uint32_t at) noexcept:
    """The edge must be known to be editable."""
    return op_operands(edge.owner)[edge.first_operand + at].value


cdef bint is_same_edge(EdgeNode* first, EdgeNode* second) noexcept:
    cdef uint32_t at
    if first.target != second.target or not is_editable(first) or not is_editable(second):
        return False
    for at in range(min(first.operand_count, second.operand_count)):
        if passed(first, at) != passed(second, at):
            return False
    return first.produced == second.produced


cdef ValueNode* common_value(ValueNode* argument) noexcept:
    cdef BlockNode* block = value_block(argument)
    cdef EdgeNode* edge = block.first_edge
    cdef ValueNode* common = NULL
    while edge != NULL:
        value = value_before(edge, argument)
        if value != argument and value != common:
            if common != NULL or value == NULL or value_block(value) == block:
                return NULL
            common = value
        edge = edge.next
    return common


cdef inline EdgeNode* way_out_of_arm(EdgeNode* edge) noexcept:
    cdef BlockNode* arm = edge.target
    if sole_edge_into(arm) != edge or arm.argument_count or not is_jump(arm.last):
        return edge
    return op_edges(arm.last)


cdef bint find_meeting(OpNode* op, EdgeNode** ways) noexcept:
    """The two edges by which the ways of a branch, each through one block at most, meet."""
    ways[0], ways[1] = way_out_of_arm(op_edges(op)), way_out_of_arm(op_edges(op) + 1)
    return ways[0].target == ways[1].target


cdef int speculation_cost(BlockNode* block, int most) except -1:
    """More than `most` if the block's ops cannot, or should not, run when they are not needed."""
    cdef OpNode* op = block.first
    cdef int cost = 0, scalar
    while op != block.last and cost <= most:
        scalar = scalar_of(op)
        if not op_traits(op) & CONSTANT_LIKE:
            if not (0 <= scalar < DIV_S or COMPARE <= scalar <= BITCAST or memory_role(op) == VIEW):
                return most + 1
            if own_effects(op) or region_count(op) or not is_speculatable_node(op):
                return most + 1
            cost += 1
        op = op.next
    return cost
