# Part of _branches.pyx: giving some of the edges into a block a copy of it.
#
# All the copies in a region are planned first, then made, successors first, and then SSA form is
# mended once: a value of a copied block is a variable that the block and each copy write.

cdef enum:
    WHOLE = -1         # as a choice: the copy keeps the block's branch
    THREADING_ROUNDS = 3
    REACH_FOR_A_BLOCK = 16
    LEAST_REACH = 1 << 14
    BLOCKS_FOR_A_CHANGE = 16  # a round that changes less than this is the last


cdef struct Copy:
    BlockNode* original
    int choice
    size_t first_edge, edge_count  # among the planned edges
    bint is_in_place               # the original is left with only these edges, and serves
    ValueNode** values             # the copy's arguments and results, in order
    BlockNode* block


cdef class Copier(Cleaner):
    cdef int largest  # the ops that a copied block may have
    cdef Stack copies, edges
    cdef Stack kinds  # an edge of each kind of terminator in the region
    cdef bint has_surveyed, can_mend
    # A copied value may become an argument of each block on the way to its last use. The sum of
    # those distances is held in proportion to the region, or the new IR could be quadratic.
    cdef PointerMap ranks  # in post-order
    cdef Py_ssize_t reach_left

    def __cinit__(self, rewriter, most_speculated, int largest):
        self.largest = largest

    def __dealloc__(self):
        free_stack(&self.copies)
        free_stack(&self.edges)
        free_stack(&self.kinds)
        free_map(&self.ranks)

    cdef void start_round(self, RegionNode* region) noexcept:
        self.copies.size = self.edges.size = self.kinds.size = self.order.size = 0
        self.has_surveyed = False
        self.forget_cfgs()
        post_order(region, &self.order)

    cdef bint survey(self, RegionNode* region) noexcept:
        """False if some edge could not be given one more operand."""
        cdef BlockNode* block = region.first
        cdef EdgeNode* edge
        cdef size_t at
        free_map(&self.marks)
        free_map(&self.ranks)
        for at in range(self.order.size):
            map_entry(&self.ranks, self.order.items[at])[0] = at
        self.reach_left = REACH_FOR_A_BLOCK * self.order.size + LEAST_REACH
        while block != NULL:
            edge = block.first_edge
            while edge != NULL:
                if edge_source(edge) == NULL or not is_editable(edge):
                    return False
                if not map_get(&self.marks, edge.owner.info):
                    map_entry(&self.marks, edge.owner.info)[0] = 1
                    push(&self.kinds, edge)
                edge = edge.next
            block = block.next
        return True

    cdef bint can_copy(self, BlockNode* block) except -1:
        cdef OpNode* op = block.first
        cdef int size = 0, count = 0
        cdef Py_ssize_t reach = 0
        cdef uint32_t at
        if not self.has_surveyed:
            self.has_surveyed, self.can_mend = True, self.survey(block.region)
        if not self.can_mend:
            return False
        while op != block.last:
            if region_count(op) or is_call(op) or may_converge(op):
                return False
            if op_traits(op) & (FIRST_IN_BLOCK | TAKES_BLOCK_ADDRESS | SYMBOL):
                return False
            if memory_role(op) != MARK and not op_traits(op) & CONSTANT_LIKE:
                size += 1
                if own_effects(op) & ~(READS | WRITES):
                    return False
            count += 1
            if size > self.largest or count > 8 * self.largest:
                return False
            for at in range(op.result_count):
                if not self.can_merge(&op_results(op)[at], block, &reach):
                    return False
            op = op.next
        for at in range(block.argument_count):
            if not self.can_merge(&block.arguments[at].value, block, &reach):
                return False
        if reach > self.reach_left:
            return False
        self.reach_left -= reach
        return True

    cdef bint can_merge(self, ValueNode* value, BlockNode* block, Py_ssize_t* reach) except -1:
        """Whether the value's users in other blocks could use a block argument instead."""
        cdef Use* use = value.first_use
        cdef bint is_used_elsewhere = False
        cdef size_t at, rank = map_get(&self.ranks, block), last = rank
        while use != NULL:
            if use.owner.block != block:
                is_used_elsewhere, reader = True, block_in(block.region, use.owner)
                if reader == NULL or is_fixed(use, block.region):
                    return False
                last = min(last, map_get(&self.ranks, reader))
            use = use.next
        reach[0] += rank - last
        for at in range(self.kinds.size if is_used_elsewhere else 0):
            if not self.can_pass(<EdgeNode*>self.kinds.items[at], value.type):
                return False
        return True

    cdef Copy* plan(self, BlockNode* block, int choice, size_t first_edge) noexcept:
        cdef Copy* copy = <Copy*>self.allocate(sizeof(Copy))
        copy.original, copy.choice = block, choice
        copy.first_edge, copy.edge_count = first_edge, self.edges.size - first_edge
        push(&self.copies, copy)
        return copy

    cdef int make(self, Copy* copy) except -1:
        cdef BlockNode* original = copy.original
        cdef PointerMap copies = new_map()
        cdef OpNode* op = original.first
        cdef size_t at
        source = (<EdgeNode*>self.edges.items[copy.first_edge]).owner.block
        copy.block = self.add_block(original.region, source.next)
        try:
            for at in range(original.argument_count):
                value = &original.arguments[at].value
                added = self.append_argument(copy.block, value.type, op)
                map_entry(&copies, value)[0] = <size_t>added
            while op != NULL and (op != original.last or copy.choice == WHOLE):
                self.copy(op, &copies, copy.block, NULL)
                op = op.next
            if copy.choice != WHOLE:
                edge, self.values.size = &op_edges(op)[copy.choice], 0
                for at in range(edge.operand_count if is_editable(edge) else 0):
                    value = passed(edge, at)
                    push(&self.values, <void*>map_get(&copies, value) or <void*>value)
                self.add_jump(copy.block, edge.target, &self.values, op)
            list_values(original, &self.values)
            copy.values = <ValueNode**>self.allocate(self.values.size * sizeof(ValueNode*))
            for at in range(self.values.size):
                copy.values[at] = <ValueNode*>map_get(&copies, self.values.items[at])
        finally:
            free_map(&copies)
        for at in range(copy.first_edge, copy.first_edge + copy.edge_count):
            change_successor(self.sink, <EdgeNode*>self.edges.items[at], copy.block)
        self.tally[COPIED] += 1
        return 0

    cdef int mend(self) except -1:
        cdef Renamer renamer = Renamer.__new__(Renamer, self)
        cdef Copy** copies = <Copy**>self.copies.items
        cdef size_t start = 0, stop, at
        self.forget_cfgs()
        while start < self.copies.size:
            stop, original = start, copies[start].original
            while stop < self.copies.size and copies[stop].original == original:
                stop += 1
            list_values(original, &self.values)
            for at in range(self.values.size):
                self.mend_value(renamer, at, copies + start, stop - start)
            start = stop
        return renamer.commit()

    cdef int mend_value(self, Renamer renamer, size_t index, Copy** copies, size_t count) except -1:
        cdef ValueNode* value = <ValueNode*>self.values.items[index]
        cdef BlockNode* original = copies[0].original
        cdef Use* use = value.first_use
        cdef bint is_read = False
        cdef size_t at
        while use != NULL:
            block = block_in(original.region, use.owner)
            if block != original and block != NULL:
                if not is_read:
                    renamer.begin(original.region, value.type, original.last)
                renamer.read_at_start(block, NULL, use)
                is_read = True
            use = use.next
        if is_read:
            renamer.write_at_end(original, value)
            for at in range(count):
                if not copies[at].is_in_place:
                    renamer.write_at_end(copies[at].block, copies[at].values[index])
            if not renamer.plan():
                raise IRError("a dialect built a branch that cannot pass on what its others can")
        return 0


cdef bint is_fixed(Use* use, RegionNode* region) except -1:
    cdef OpNode* op = use.owner
    guarded = guarded_uses(use, region)
    if not guarded:
        return False
    value = value_handle(use.value)
    freeze(op)
    try:
        return any([_is_fixed(user, position, [value]) for user, position in guarded])
    finally:
        thaw(op)


cdef BlockNode* block_in(RegionNode* region, OpNode* op) noexcept:
    """The block of the region that holds the op at any depth, or NULL."""
    cdef BlockNode* block = op.block
    while block != NULL and block.region != region:
        block = block.region.owner.block if block.region != NULL else NULL
    return block


cdef void list_values(BlockNode* block, Stack* values) noexcept:
    cdef OpNode* op = block.first
    cdef uint32_t at
    values.size = 0
    for at in range(block.argument_count):
        push(values, block.arguments[at])
    while op != NULL:
        for at in range(op.result_count):
            push(values, &op_results(op)[at])
        op = op.next


@cython.final
cdef class Threader(Copier):
    cdef int transform_region(self, RegionNode* region) except -1:
        cdef size_t before, at, round
        cdef Copy* copy
        for round in range(THREADING_ROUNDS):
            before = self.changes()
            self.start_round(region)
            self.pause(region.block_count)
            cfg = self.cfg(region)
            self.decide_conditions(cfg)
            for at in range(self.order.size):
                self.plan_threads(cfg, <BlockNode*>self.order.items[at])
                self.pause()
            for at in range(self.copies.size):
                if not (<Copy*>self.copies.items[at]).is_in_place:
                    self.make(<Copy*>self.copies.items[at])
            self.mend()
            for at in range(self.copies.size):
                copy = <Copy*>self.copies.items[at]
                if copy.is_in_place:
                    self.take_edge(&op_edges(copy.original.last)[copy.choice])
            if before == self.changes():
                break
            is_settled = (self.changes() - before) * BLOCKS_FOR_A_CHANGE < region.block_count
            self.clean(region)
            if is_settled:
                break
        return 0

    cdef int decide_conditions(self, Cfg* cfg) except -1:
        cdef Moment moment = Moment(cfg, 0, NULL)
        cdef Computation computation
        cdef uint64_t bits = 0
        for moment.position in range(2, cfg.end):
            op = cfg.nodes[moment.position].block.first
            while op != NULL:
                following = op.next
                if is_comparison(op, &computation):
                    left, right = op_operands(op)[0].value, op_operands(op)[1].value
                    if decide(computation.mode, left, right, &moment, &bits):
                        constant = self.constant(op, op_results(op), bits)
                        if constant != NULL:
                            self.replace(op, constant)
                elif scalar_of(op) == SELECT and op.operand_count:
                    self.decide_use(op_operands(op), &moment)
                elif is_choice(op):
                    use = op_operands(op)
                    while use.value != branch_condition(op):
                        use += 1
                    self.decide_use(use, &moment)
                op = following
            self.pause()
        return 0

    cdef int decide_use(self, Use* use, Moment* moment) except -1:
        cdef uint64_t bits = 0
        if is_constant(use.value):
            return 0
        if value_block(use.value) == use.owner.block or not known_bits(use.value, moment, &bits):
            return 0
        constant = self.constant(use.owner, use.value, bits)
        return 0 if constant == NULL else change_operand(self.sink, use, constant)

    cdef ValueNode* constant(self, OpNode* near, ValueNode* like, uint64_t bits) except? NULL:
        template = self.template("constant", near, <object>like.type, bits)
        if template is None:
            return NULL
        self.tally[DECIDED] += 1
        return self.at_entry(template, near)

    cdef int plan_threads(self, Cfg* cfg, BlockNode* block) except -1:
        """Copying a loop's header would give the loop a second way in."""
        cdef EdgeNode* edge = block.first_edge
        cdef uint32_t position = position_of(cfg, block)
        cdef size_t at, first, count = 0
        cdef uint64_t bits = 0
        cdef Moment moment
        cdef Copy* copy = NULL
        if edge == NULL or edge.next == NULL or not is_choice(block.last):
            return 0
        cdef dict choices = choice_table(block.last)
        cdef int choice
        self.values.size = 0  # pairs of an edge and its choice
        while edge != NULL:
            moment = Moment(cfg, position_of(cfg, edge_source(edge)), edge)
            if covers(cfg, position, moment.position):
                return 0
            if moment.position and can_redirect(edge):
                if bits_after_edge(branch_condition(block.last), &moment, &bits, DEEPEST_CONDITION):
                    choice = choices.get(bits, 0) if choices else choice_for(block.last, bits)
                    if choice >= 0 and can_redirect(&op_edges(block.last)[choice]):
                        push(&self.values, edge)
                        push(&self.values, <void*><size_t>choice)
            edge, count = edge.next, count + 1
        if not self.values.size or not self.can_copy(block):
            return 0
        self.template("jump", block.last, None, None)
        qsort_by_choice(&self.values)
        first = self.edges.size
        for at in range(0, self.values.size, 2):
            push(&self.edges, self.values.items[at])
            if at + 2 == self.values.size or self.values.items[at + 3] != self.values.items[at + 1]:
                copy = self.plan(block, <size_t>self.values.items[at + 1], first)
                first = self.edges.size
        copy.is_in_place = self.values.size == 2 * count
        if copy.is_in_place and copy.edge_count != count:
            # In a cycle with several ways in, a source may be copied before its edge is redirected.
            self.find_loops(cfg)
            copy.is_in_place = not cfg.is_irreducible
        return 0


cdef void qsort_by_choice(Stack* pairs) noexcept:
    """Stable, so that nothing depends on the C library: each pair's index breaks ties."""
    cdef size_t at
    for at in range(1, pairs.size, 2):
        pairs.items[at] = <void*>(<size_t>pairs.items[at] << 32 | at)
    qsort(pairs.items, pairs.size // 2, 2 * sizeof(void*), compare_seconds)
    for at in range(1, pairs.size, 2):
        pairs.items[at] = <void*>(<size_t>pairs.items[at] >> 32)


cdef int compare_seconds(const void* first, const void* second) noexcept nogil:
    return -1 if (<size_t*>first)[1] < (<size_t*>second)[1] else 1


@cython.final
cdef class Rotator(Copier):
    cdef int transform_region(self, RegionNode* region) except -1:
        cdef EdgeNode* inward
        cdef Stack edges = Stack(<void**>&inward, 1, 1)
        cdef size_t at
        self.start_round(region)
        cdef Cfg* cfg = self.cfg_with_loops(region)
        self.doomed.size = 0  # for each copy, the header's edge into the rest of its loop
        for at in range(self.order.size):
            position = position_of(cfg, <BlockNode*>self.order.items[at])
            if cfg.loops[position] != NULL and cfg.loops[position].header == position:
                self.plan_rotation(cfg, cfg.loops[position])
            self.pause()
        for at in range(self.copies.size):
            inward = <EdgeNode*>self.doomed.items[at]
            if sole_edge_into(inward.target) == NULL:  # or it would head two loops
                self.split_edges(&edges)
            self.make(<Copy*>self.copies.items[at])
        if self.copies.size:
            self.mend()
            self.clean(region)
        return 0

    cdef int plan_rotation(self, Cfg* cfg, LoopNode* loop) except -1:
        cdef BlockNode* header = cfg.nodes[loop.header].block
        cdef EdgeNode* edge = header.first_edge
        cdef EdgeNode* inward = NULL
        cdef size_t at, first = self.edges.size
        if not is_choice(header.last) or edge_count(header.last) != 2:
            return 0
        for at in range(2):
            if is_in_loop(cfg, loop, op_edges(header.last)[at].target):
                inward = &op_edges(header.last)[at] if inward == NULL else NULL
        if inward == NULL or not can_redirect(inward):
            return 0
        while edge != NULL:
            source = edge_source(edge)
            if not is_in_loop(cfg, loop, source):
                push(&self.edges, edge)
            if source == NULL or not can_redirect(edge) or leaves_loop(cfg, loop, source):
                self.edges.size = first
                return 0
            edge = edge.next
        if self.edges.size > first and self.can_copy(header):
            self.template("jump", header.last, None, None)
            self.plan(header, WHOLE, first)
            push(&self.doomed, inward)
        return 0


cdef inline bint is_in_loop(Cfg* cfg, LoopNode* loop, BlockNode* block) noexcept:
    return loop_holds(loop, cfg.loops[position_of(cfg, block)])


cdef bint leaves_loop(Cfg* cfg, LoopNode* loop, BlockNode* block) noexcept:
    """Whether a block of the loop has a way out of it. A latch that has is a test at the bottom."""
    cdef uint32_t at
    if not is_in_loop(cfg, loop, block):
        return False
    for at in range(min(successor_count(block), MOST_CASES)):
        if not is_in_loop(cfg, loop, op_edges(block.last)[at].target):
            return True
    return False
