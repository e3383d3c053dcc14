# Part of _matching.pyx: the rules that remove jumps. `jump` is the dialect's plain branch.

@cython.final
cdef class JoinRule(Rule):
    """Joins a block that ends in a jump with a successor that nothing else leads to."""

    cdef bint matches(self, Tester tester, OpNode* op) except -1:
        cdef BlockNode* block = op.block
        if block == NULL or block.region == NULL or op.next != NULL or not can_join(block):
            return False
        # A chain is joined from its head, so that each op moves once.
        if has_one_edge(block) and block.first_edge.owner.info == op.info:
            return block.first_edge.owner.block == NULL or not can_join(block.first_edge.owner.block)
        return True

    cdef int apply(self, Site site, OpNode* op) except -1:
        cdef Stack pinned = new_stack()
        if not self.matches(None, op):
            return 0
        push_pinned(&pinned, tag_block(op.block))
        push_pinned(&pinned, tag_block(op_edges(op).target))
        try:
            join_successor(site.sink, op.block)
        finally:
            release_all(&pinned)
        return finish(site.sink)


@cython.final
cdef class ShortcutRule(Rule):
    """Sends some of an op's edges past the blocks that only jump on."""

    cdef OpInfo jump
    cdef uint32_t start, stop
    cdef bint by_cases

    def __init__(self, description, OpInfo jump not None, bint by_cases, uint32_t start):
        Rule.__init__(self, description)
        self.jump, self.by_cases, self.start = jump, by_cases, start
        self.stop = UINT32_MAX if by_cases else start + 1

    cdef inline bint has_shortcut(self, EdgeNode* edge) noexcept:
        cdef BlockNode* target = edge.target
        if target == NULL or target.last == NULL or target.last.info != <PyObject*>self.jump:
            return False
        return only_forwards(target) and can_skip(edge)

    cdef bint matches(self, Tester tester, OpNode* op) except -1:
        cdef uint32_t index
        for index in range(self.start, min(self.stop, edge_count(op))):
            if self.has_shortcut(&op_edges(op)[index]):
                return has_cases(op) == self.by_cases
        return False

    cdef int apply(self, Site site, OpNode* op) except -1:
        cdef uint32_t index
        for index in range(self.start, min(self.stop, edge_count(op))):
            if not op.flags & DEAD:
                self.shorten_path(site.sink, &op_edges(op)[index])
        if not op.flags & DEAD and lay_out_edges(op):
            self.step_over(site.sink, op)
        return finish(site.sink)

    cdef int shorten_path(self, Sink sink, EdgeNode* edge) except -1:
        """Send each jump after `edge` straight to the end, so that no path is followed twice.

        On a ring, the path ends where it first meets itself.
        """
        cdef Stack jumps = new_stack()
        cdef size_t index
        while self.has_shortcut(edge) and not edge.target.last.flags & VISITED:
            edge = op_edges(edge.target.last)
            edge.owner.flags |= VISITED
            push_pinned(&jumps, edge.owner)
        cdef BlockNode* end = edge.target
        for index in range(jumps.size):
            (<OpNode*>jumps.items[index]).flags &= ~VISITED
        try:
            for index in reversed(range(jumps.size)):
                edge = op_edges(<OpNode*>jumps.items[index])
                if edge.target != end and self.has_shortcut(edge):
                    skip_block(sink, edge)
        finally:
            release_all(&jumps)
        return 0

    cdef int step_over(self, Sink sink, OpNode* op) except -1:
        """In one edit, as giving each of many edges other operands would take quadratic time."""
        check_editable(op)
        cdef Stack values = new_stack(), moves = new_stack(), left = new_stack()
        cdef uint32_t* counts = new_counters(edge_count(op))
        cdef size_t index, offset, size
        cdef EdgeNode* edge
        for index in range(edge_count(op)):
            edge, size = &op_edges(op)[index], values.size
            if self.start <= index < self.stop and self.has_shortcut(edge):
                push_skipping_values(edge, &values)
                push(&moves, edge)
                push(&moves, op_edges(edge.target.last).target)
                push_pinned(&left, tag_block(edge.target))
            else:
                for offset in range(edge.operand_count):
                    push(&values, op_operands(op)[edge.first_operand + offset].value)
            counts[index] = values.size - size
        if left.size:
            set_forwarded(op, <ValueNode**>values.items, counts)
            for index in range(left.size):
                set_target(<EdgeNode*>moves.items[2 * index], <BlockNode*>moves.items[2 * index + 1])
            for index in range(left.size):
                report(sink, EDGE_RETARGETED, moves.items[2 * index], tagged_block(left.items[index]))
            report(sink, OP_MODIFIED, op, NULL)
        deallocate(counts)
        free_stack(&values)
        free_stack(&moves)
        release_all(&left)
        return 0
