# Part of _liveness.pyx: narrowing down what may be dead, so that most ops are never looked at.
#
# What is dead leads, through its users, to an unused op or to a cycle, and in reachable code every
# cycle passes a block argument. So the search goes backward from those, and stops at whatever has
# a user that plainly stays. An op with regions is always a suspect, with all its contents.

cdef enum:
    LOOK_AHEAD = 3  # users of users that are asked
    USES_ASKED = 2


@cython.final
@cython.internal
@cython.no_gc
cdef class Suspects:
    """Of a frozen scope's own ops and block arguments."""

    cdef RegionNode* top
    cdef PointerMap met
    cdef Stack ops, arguments
    cdef uint32_t steps

    def __dealloc__(self):
        free_map(&self.met)
        free_stack(&self.ops)
        free_stack(&self.arguments)

    cdef inline bint is_own(self, OpNode* op) noexcept:
        return op != NULL and op.block != NULL and op.block.region == self.top

    cdef inline bint stays(self, OpNode* op) except -1:
        return must_stay(op) or not allows_removal(own_effects(op))

    cdef bint is_plainly_live(self, ValueNode* value, int depth) except -1:
        cdef Use* use = value.first_use
        cdef OpNode* user
        cdef ArgumentNode* argument
        for _ in range(USES_ASKED):
            if use == NULL:
                break
            user = use.owner
            if self.is_own(user):
                argument = forwarded_to(use) if edge_count(user) else NULL
                if argument != NULL:
                    if depth and self.is_plainly_live(&argument.value, depth - 1):
                        return True
                elif self.stays(user):
                    return True
                elif depth and user.result_count:
                    if self.is_plainly_live(op_results(user), depth - 1):
                        return True
            use = use.next
        return False

    cdef int suspect_operand(self, ValueNode* value) except -1:
        cdef OpNode* op = NULL if value == NULL else defining_op(value)
        if not self.is_own(op) or region_count(op) or map_get(&self.met, op):
            return 0
        map_entry(&self.met, op)[0] = True
        if not self.stays(op) and not self.is_plainly_live(value, LOOK_AHEAD):
            push(&self.ops, op)
        return 0

    cdef int suspect_arguments(self, BlockNode* block) except -1:
        cdef uint32_t index, first = UINT32_MAX
        cdef EdgeNode* edge
        for index in range(block.argument_count):
            if self.is_plainly_live(&block.arguments[index].value, LOOK_AHEAD):
                continue
            if first == UINT32_MAX:
                first = first_removable(block)
            if index < first:
                continue
            push(&self.arguments, block.arguments[index])
            edge = block.first_edge
            while edge != NULL:
                if self.is_own(edge.owner) and is_editable(edge):  # whatever a hook has done
                    operand = edge.first_operand + index - edge.produced
                    if operand < edge.owner.operand_count:
                        self.suspect_operand(op_operands(edge.owner)[operand].value)
                edge = edge.next
        return 0

    cdef int find(self, Survey survey) except -1:
        cdef Stack* seeds = &survey.loose_ops
        cdef BlockNode* block = self.top.first.next if self.top.first != NULL else NULL
        cdef OpNode* op
        cdef size_t index
        if is_graph_region(self.top) or not (survey.is_ordered or is_all_reached(self.top)):
            seeds = &survey.ops
        for index in range(seeds.size):
            op = <OpNode*>seeds.items[index]
            if region_count(op) or not self.stays(op):
                map_entry(&self.met, op)[0] = True
                push(&self.ops, op)
        while block != NULL:
            if block.argument_count:
                self.suspect_arguments(block)
            block = block.next
        index = 0
        while index < self.ops.size:
            self.suspect_operands_within(<OpNode*>self.ops.items[index])
            index += 1
        self.sort(&survey.ops)
        return 0

    cdef int suspect_operands_within(self, OpNode* root) except -1:
        cdef OpNode* op = root
        cdef uint32_t index
        while op != NULL:
            self.steps += 1
            if self.steps % OPS_BETWEEN_CHECKPOINTS == 0:
                checkpoint()
            for index in range(op.operand_count):
                self.suspect_operand(op_operands(op)[index].value)
            op = next_op_over(op, root) if op_traits(op) & ISOLATED else next_op_into(op, root)
        return 0

    cdef void sort(self, Stack* layout) noexcept:
        cdef size_t index, found = 0
        cdef OpNode* op
        for index in range(self.ops.size):
            (<OpNode*>self.ops.items[index]).flags |= VISITED
        for index in range(layout.size):
            if found == self.ops.size:
                break
            op = <OpNode*>layout.items[index]
            if op.flags & VISITED:
                op.flags &= ~VISITED
                self.ops.items[found] = op
                found += 1


cdef bint is_all_reached(RegionNode* region) noexcept:
    cdef Stack order = new_stack()
    post_order(region, &order)
    cdef size_t count = order.size
    free_stack(&order)
    return count == region.block_count


cdef uint32_t first_removable(BlockNode* block) noexcept:
    """The index from which every edge forwards an operand: the count if there is none."""
    cdef EdgeNode* edge = block.first_edge
    cdef uint32_t produced = 0
    while edge != NULL:
        if not is_editable(edge) or edge.owner.block == NULL:
            return block.argument_count
        if edge.owner.block.region != block.region:
            return block.argument_count
        produced, edge = max(produced, edge.produced), edge.next
    return produced
