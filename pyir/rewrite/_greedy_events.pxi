# Part of _greedy.pyx: hearing of edits, and queueing the ops that they concern. No Python runs.

cdef enum:
    WIDE = 32       # an op with more operands, results and edges waits for edits to accumulate
    USES_COUNTED = 16


cdef bint has_one_other_user_at_most(ValueNode* value, OpNode* leaving) noexcept:
    """Errs towards yes when few ops have many uses."""
    cdef Use* use = value.first_use
    cdef OpNode* other = NULL
    for _ in range(USES_COUNTED):
        if use == NULL:
            break
        if use.owner != leaving:
            if other != NULL and other != use.owner:
                return False
            other = use.owner
        use = use.next
    return True


cdef inline bint is_wide(OpNode* op) noexcept:
    return op.operand_count + op.result_count + edge_count(op) > WIDE


cdef inline bint is_constant_like(ValueNode* value) noexcept:
    cdef OpNode* op = NULL if value == NULL else defining_op(value)
    return op != NULL and op_traits(op) & CONSTANT_LIKE


cdef bint order_decides_type(OpNode* op) noexcept:
    """Whether the result has the first operand's type and another operand has not."""
    cdef uint32_t index
    cdef ValueNode* first = op_operands(op)[0].value
    if first == NULL or not op.result_count or op_results(op).type != first.type:
        return False
    for index in range(1, op.operand_count):
        if op_operands(op)[index].value != NULL and op_operands(op)[index].value.type != first.type:
            return True
    return False


cdef bint has_constant_on_left(OpNode* op) noexcept:
    cdef uint32_t index
    for index in range(1, op.operand_count if op_traits(op) & COMMUTATIVE else 0):
        if is_constant_like(op_operands(op)[index - 1].value):
            if not is_constant_like(op_operands(op)[index].value):
                return not order_decides_type(op)
    return False


@cython.internal
cdef class Tracker(Sink):
    cdef Worklist worklist
    cdef Scope scope
    cdef ConstantPool pool
    cdef DeadOps dead_ops
    cdef RuleTable table
    cdef Tester tester
    cdef readonly size_t edit_count
    cdef bint is_open, is_queueing, is_draining, is_hoisting, requeues_producers
    cdef bint is_strict, admits_new
    cdef PointerMap admitted
    cdef Stack moved_blocks  # pinned; their ops are yet to be queued
    cdef PointerMap is_moved
    # While a rule runs: the ops it has made. They count as edits only if they outlast it.
    cdef bint is_attempting
    cdef Stack fresh
    cdef PointerMap is_fresh
    cdef InsertionPoint point
    cdef Place origin

    def __dealloc__(self):
        release_all(&self.fresh)
        free_map(&self.is_fresh)
        free_map(&self.admitted)
        release_all(&self.moved_blocks)
        free_map(&self.is_moved)

    cdef inline RegionFacts* facts_at(self, BlockNode* block) noexcept:
        return facts_in(self.scope, region_of(block))

    cdef bint deserves_visit(self, OpNode* op) noexcept:
        """False if a visit could do nothing now."""
        if self.is_strict and not map_get(&self.admitted, op):
            return False
        cdef PyObject* rules = known_rules(self.table, op)
        if rules == NULL or len(<tuple>rules) or has_constant_on_left(op):
            return True
        if (<OpInfo>op.info).effects_hook is None:
            if not allows_removal((<OpInfo>op.info).effects):
                return False
        # Nothing will queue it when its last use goes, unless producers are requeued.
        return (is_unused(op) or not self.requeues_producers) and not must_stay(op)

    cdef void queue(self, OpNode* op, Lane lane) noexcept:
        if is_wide(op):
            self.worklist.add(op, LATER)
        elif self.deserves_visit(op):
            self.worklist.add(op, lane)

    cdef void queue_ancestors(self, RegionFacts* facts) noexcept:
        while facts != NULL and not facts.is_root and self.worklist.add(facts.region.owner, LATER):
            facts = self.facts_at(facts.region.owner.block)

    cdef void queue_producers(self, OpNode* op) noexcept:
        cdef uint32_t index
        cdef ValueNode* value
        for index in range(op.operand_count):
            value = op_operands(op)[index].value
            if value == NULL or defining_op(value) == NULL or defining_op(value) == op:
                continue
            if has_one_other_user_at_most(value, op):
                self.worklist.add(defining_op(value), LATER if is_wide(defining_op(value)) else NOW)

    cdef void queue_new(self, OpNode* op) noexcept:
        cdef RegionFacts* facts = self.facts_at(op.block)
        if facts == NULL:
            return
        if is_constant_op(op):
            self.worklist.add(op, NOW)
        else:
            # New branches wait, so that a chain of blocks is whole before it is joined.
            self.queue(op, LATER if edge_count(op) else NOW)
        self.queue_ancestors(facts)

    cdef void notify(self, Event event, void* node, void* detail) noexcept:
        if not self.is_open or event == OP_REPLACED:
            return
        if event == OP_INSERTED:
            self.on_inserted(<OpNode*>node, <BlockNode*>detail)
        elif event == OP_MODIFIED:
            self.on_modified(<OpNode*>node)
        elif event == OP_ERASED or event == OP_DETACHED:
            self.on_erased(<OpNode*>node)
        elif event == EDGE_RETARGETED:
            self.on_retargeted(<EdgeNode*>node, <BlockNode*>detail)
        elif event == BLOCK_INSERTED:
            self.on_block_inserted(<BlockNode*>node, <RegionNode*>detail)
        elif event == BLOCK_ERASED:
            self.on_block_changed(<BlockNode*>node, True)
        else:
            self.on_block_changed((<ArgumentNode*>node).block, False)

    cdef RegionFacts* count_edit(self, RegionNode* region, void* node, OpNode* subject) noexcept:
        """Count an edit of `node`, in `region`, unless it is to other IR or to a fresh op."""
        cdef RegionFacts* facts = facts_in(self.scope, region)
        if facts != NULL:
            note_change(self.scope, facts)
        if facts != NULL or self.scope.shares_tree(node):
            self.edit_count += not self.was_just_made(subject)
        return facts

    cdef inline bint was_just_made(self, OpNode* op) noexcept:
        return self.fresh.size and op != NULL and map_get(&self.is_fresh, op)

    cdef void on_inserted(self, OpNode* op, BlockNode* old) noexcept:
        cdef RegionFacts* source = NULL
        cdef bint was_live
        if old != NULL:
            source = self.count_edit(old.region, tag_block(old), op)
            self.dead_ops.reconsider(op)
        elif self.is_attempting and not self.was_just_made(op) and (
            self.facts_at(op.block) != NULL or self.scope.shares_tree(op)
        ):
            map_entry(&self.is_fresh, op)[0] = 1
            push_pinned(&self.fresh, op)
            if op.place_base == NULL:
                set_op_place(op, self.origin)
        if op_traits(op) & TAKES_BLOCK_ADDRESS or (old != NULL and source == NULL):
            self.tester.meets_addresses = True
        if old == NULL and self.is_strict and self.admits_new:
            map_entry(&self.admitted, op)[0] = 1
        cdef RegionFacts* facts = self.count_edit(region_of(op.block), op, op)
        if old != NULL and op.block != NULL and region_count(op):
            was_live = source != NULL and self.scope.is_live(source, old)
            self.scope.note_move(source, was_live, op.block)
        if not self.is_hoisting and (self.pool.has(op.next) or (old != NULL and self.pool.has(op))):
            self.pool.is_disturbed = True
        if self.is_draining and edge_count(op):
            self.scope.touch(source)
            self.scope.note_branch(facts, op)
        if facts != NULL and self.is_queueing and not self.was_just_made(op):
            self.queue(op, NOW)
            self.queue_ancestors(facts)
            self.queue_ancestors(source)

    cdef void on_modified(self, OpNode* op) noexcept:
        cdef RegionFacts* facts = self.count_edit(region_of(op.block), op, op)
        self.dead_ops.reconsider(op)
        if facts != NULL and self.is_queueing and not self.was_just_made(op):
            self.queue(op, NOW)
            self.queue_ancestors(facts)

    cdef void on_erased(self, OpNode* op) noexcept:
        cdef RegionFacts* facts = self.count_edit(region_of(op.block), op, op)
        self.pool.forget(op)
        self.dead_ops.reconsider(op)
        map_remove(&self.admitted, op)
        if self.is_attempting and self.point.anchor is not None and self.point.anchor.node == op:
            self.point.block_handle = block_handle(op.block) if op.next == NULL else None
            self.point.anchor = op_handle(op.next)
        if self.is_draining and edge_count(op):
            self.scope.note_branch(facts, op)
        if self.is_queueing and self.requeues_producers and not self.was_just_made(op):
            self.queue_producers(op)
            self.queue_ancestors(facts)

    cdef void on_retargeted(self, EdgeNode* edge, BlockNode* old) noexcept:
        if self.is_draining:
            self.scope.note_edge(self.facts_at(edge.owner.block), edge, old)

    cdef void on_block_inserted(self, BlockNode* block, RegionNode* old) noexcept:
        cdef RegionFacts* source = NULL
        if old != NULL:
            source = self.count_edit(old, old.owner, old.owner)
            self.tester.meets_addresses |= source == NULL
        cdef RegionFacts* facts = self.on_block_changed(block, False)
        if self.is_draining:
            self.scope.touch(source)
            self.scope.note_block(facts, block, old == block.region)
        if old == NULL or old == block.region:
            return
        self.scope.note_move(source, source != NULL and source.is_live, block)
        self.dead_ops.reconsider_contents(old.owner)
        # A pattern that rebuilds an op moves its blocks, perhaps many times before their turn.
        if facts != NULL and self.is_queueing and not map_get(&self.is_moved, block):
            map_entry(&self.is_moved, block)[0] = True
            push_pinned(&self.moved_blocks, tag_block(block))

    cdef void queue_moved_blocks(self) noexcept:
        cdef BlockNode* block
        cdef OpNode* op
        free_map(&self.is_moved)
        while self.moved_blocks.size:
            block = tagged_block(pop(&self.moved_blocks))
            op = block.last if self.facts_at(block) != NULL else NULL
            while op != NULL:
                self.queue(op, NOW)
                op = op.previous
            unpin_block(block)

    cdef RegionFacts* on_block_changed(self, BlockNode* block, bint is_leaving) noexcept:
        if block == NULL:
            return NULL
        cdef OpNode* owner = block_parent(block)
        cdef RegionFacts* facts = self.count_edit(block.region, tag_block(block), owner)
        if self.is_draining and is_leaving:
            self.scope.touch(facts)
        if self.is_queueing and not self.was_just_made(owner):
            if self.requeues_producers or not is_leaving:
                self.queue_ancestors(facts)
        return facts
