# Part of _memory.pyx: moving what does not change out of loops.

cdef enum:
    HOISTED
    HOISTED_LOADS

cdef enum:
    MOST_LEVELS = 64     # of loops that one op leaves, or of regions that it enters, in one run
    MOST_WRITERS = 100   # a loop with more is taken to write everywhere
    LARGEST_MOVED = 500  # ops inside an op that is moved


cdef struct LoopFacts:
    OpNode* anchor       # the terminator of its preheader, once it has one
    bint has_no_way_in
    bint may_stop, writes_all
    uint32_t last_sure   # of an innermost loop: the position that dominates its latches and exits
    uint32_t writer_count
    Entry* writers[MOST_WRITERS]


cdef enum Need:
    IMPOSSIBLE
    NO_NEED
    TO_RUN_ANYWAY  # it might trap


@cython.final
cdef class Hoister(AccessWalker):
    cdef PointerMap facts, levels
    cdef PointerMap new_blocks  # from a preheader that was made, to the loop around it
    cdef bint has_listed, has_noted
    cdef readonly list held_back  # loop ops that would give up more if they were known to run

    def __cinit__(self, *options):
        self.held_back = []

    cdef bint transform(self) except -1:
        cdef size_t at
        self.has_listed = False
        try:
            for at in reversed(range(self.regions.size)):
                region = <RegionNode*>self.regions.items[at]
                if region.block_count > 1:
                    self.hoist_from_cycles(region)
                if at and is_repeated(region.owner, region - op_regions(region.owner)):
                    self.hoist_from_region(region)
        finally:
            free_map(&self.facts)
            free_map(&self.levels)
            free_map(&self.new_blocks)
        return False

    cdef int prepare(self) except -1:
        if not self.has_listed:
            self.has_listed = True
            self.list_accesses()
        return 0

    cdef bint is_wanted(self, OpNode* op) except -1:
        """Only what is in a loop, and does more than read, can hold anything back."""
        if not (<OpInfo>op.info).effects:
            return False
        if op.block.region == self.top and self.regions.size == 1:
            if self.loop_of(self.cfg(self.top), op.block) == NULL:
                return False
        return memory_role(op) != LOAD or own_effects(op) != READS

    cdef int need_of(self, OpNode* op, Spot* spot) except -1:
        """What hoisting an op whose operands do not change asks for. A load fills in `spot`."""
        spot.origin = NULL
        if must_stay(op) or op_traits(op) & FIRST_IN_BLOCK or may_converge(op):
            return IMPOSSIBLE
        if memory_role(op) == LOAD and not region_count(op) and self.aliases.access(op, spot):
            return NO_NEED if self.aliases.is_readable(op, spot) else TO_RUN_ANYWAY
        spot.origin = NULL
        if all_effects(op, ANY_EFFECT):
            return IMPOSSIBLE
        if is_speculatable_node(op):
            return TO_RUN_ANYWAY if may_branch_on_poison(op) else NO_NEED
        return IMPOSSIBLE if region_count(op) or is_call(op) else TO_RUN_ANYWAY

    cdef bint is_reached(self, OpNode* op) noexcept:
        """Whether the op runs whenever its block is entered."""
        cdef Listing* listing = self.listing(op.block)
        if listing == NULL:
            return False
        stop = listing.first_stop
        return stop == NULL or (stop.block == op.block and not is_before(stop, op))

    cdef int move(self, OpNode* op, OpNode* anchor, Spot* spot) except -1:
        cdef Listing* listing = self.listing(op.block) if self.has_listed else NULL
        if listing != NULL and listing.first_stop == op:
            self.pass_stop(listing)
        self.tally[HOISTED if spot.origin == NULL else HOISTED_LOADS] += 1
        return insert_op(self.sink, op, anchor.block, anchor)

    cdef void pass_stop(self, Listing* listing) noexcept:
        cdef size_t at = self.entry(listing.stop_entry).end
        while at < listing.end and not is_stop(self.entry(at)):
            at += 1
        listing.first_stop = self.entry(at).touch.op if at < listing.end else NULL
        listing.stop_entry = at

    # Loops that are ops.

    cdef int hoist_from_region(self, RegionNode* region) except -1:
        cdef Cfg* cfg = self.cfg(region)
        cdef uint32_t position
        cdef bint runs = certainly_runs(region)
        for position in range(1, cfg.end):
            op = cfg.nodes[position].block.first
            while op != NULL:
                following = op.next
                if map_get(&self.levels, op) < MOST_LEVELS and self.is_invariant(op, NULL, NULL):
                    self.hoist_from_op(op, region, runs)
                self.pause()
                op = following
        return 0

    cdef int hoist_from_op(self, OpNode* op, RegionNode* region, bint runs) except -1:
        cdef Spot spot
        cdef int need = self.need_of(op, &spot)
        if need == IMPOSSIBLE:
            return 0
        if need == TO_RUN_ANYWAY or spot.origin != NULL:
            self.prepare()
        if need == TO_RUN_ANYWAY and not (op.block == region.first and self.is_reached(op)):
            return 0
        self.steps_left = SEARCH_STEPS
        if spot.origin != NULL and self.is_written_within(self.listing(region.first).owner, &spot):
            return 0
        if need == TO_RUN_ANYWAY and not runs:
            self.held_back.append(op_handle(region.owner))
            return 0
        map_entry(&self.levels, op)[0] += 1
        return self.move(op, region.owner, &spot)

    cdef bint is_invariant(self, OpNode* root, Cfg* cfg, LoopNode* loop) noexcept:
        """Whether the op uses nothing that the loop defines, or with no loop, its own region."""
        cdef OpNode* op = root
        cdef uint32_t at, size = 0
        while op != NULL:
            for at in range(op.operand_count):
                value = op_operands(op)[at].value  # in a scope further in, it may be anything
                block = value_block(value) if value != NULL else NULL
                if block == NULL:
                    return False
                if block.region == root.block.region:
                    if loop == NULL or loop_holds(loop, self.loop_of(cfg, block)):
                        return False
            size += 1
            if size > LARGEST_MOVED:
                return False
            op = next_op_into(op, root) if region_count(root) else NULL
        return True

    # Loops that are cycles of blocks.

    cdef inline LoopNode* loop_of(self, Cfg* cfg, BlockNode* block) noexcept:
        cdef uint32_t position = position_of(cfg, block)
        return cfg.loops[position] if position else <LoopNode*>map_get(&self.new_blocks, block)

    cdef LoopFacts* facts_of(self, LoopNode* loop) noexcept:
        cdef LoopFacts** facts = <LoopFacts**>map_entry(&self.facts, loop)
        if facts[0] == NULL:
            facts[0] = <LoopFacts*>self.allocate(sizeof(LoopFacts))
        return facts[0]

    cdef int hoist_from_cycles(self, RegionNode* region) except -1:
        cdef Cfg* cfg = self.cfg_with_loops(region)
        cdef uint32_t position
        self.has_noted = False
        for position in range(1, cfg.end):
            op = cfg.nodes[position].block.first if cfg.loops[position] != NULL else NULL
            while op != NULL:
                following = op.next
                self.hoist_op(op, cfg, cfg.loops[position])
                self.pause()
                op = following
        map_remove(&self.cfgs, region)
        return 0

    cdef int note_loops(self, Cfg* cfg) except -1:
        cdef uint32_t position
        if not self.has_noted:
            self.has_noted = True
            self.prepare()
            for position in range(1, cfg.end):
                if cfg.loops[position] != NULL:
                    self.note_block(cfg, position)
        return 0

    cdef void note_block(self, Cfg* cfg, uint32_t position) noexcept:
        cdef BlockNode* block = cfg.nodes[position].block
        cdef LoopNode* loop = cfg.loops[position]
        cdef LoopFacts* facts = self.facts_of(loop)
        cdef Listing* listing = self.listing(block)
        cdef size_t at
        facts.may_stop |= listing.first_stop != NULL
        for at in range(successor_count(block)):
            target = position_of(cfg, op_edges(block.last)[at].target)
            if target == loop.header or cfg.loops[target] != loop:
                facts.last_sure = common_dominator(cfg, position, facts.last_sure or position)
        for at in range(listing.start, listing.end):
            if writes(self.entry(at)):
                self.note_writer(self.entry(at), loop)

    cdef void note_writer(self, Entry* entry, LoopNode* loop) noexcept:
        while loop != NULL:
            facts = self.facts_of(loop)
            is_covered = facts.writes_all and not entry.touch.write_count
            if is_covered or facts.writer_count > MOST_WRITERS:
                return  # so it is with the loops around it
            if facts.writer_count < MOST_WRITERS:
                facts.writers[facts.writer_count] = entry
            facts.writer_count += 1
            facts.writes_all |= entry.touch.writes_all
            loop = loop.parent

    cdef int hoist_op(self, OpNode* op, Cfg* cfg, LoopNode* loop) except -1:
        cdef Spot spot
        cdef int need = IMPOSSIBLE, level
        for level in range(MOST_LEVELS):
            if loop == NULL or edge_count(op) or not self.is_invariant(op, cfg, loop):
                break
            need = need if level else self.need_of(op, &spot)
            if need == TO_RUN_ANYWAY or spot.origin != NULL:
                self.note_loops(cfg)
            if need == IMPOSSIBLE or (need == TO_RUN_ANYWAY and not self.is_sure(op, cfg, loop)):
                break
            if spot.origin != NULL and self.is_written_in(self.facts_of(loop), &spot):
                break
            anchor = self.anchor_of(cfg, loop)
            if anchor == NULL:
                break
            self.move(op, anchor, &spot)
            loop = self.loop_of(cfg, anchor.block)
        return 0

    cdef bint is_sure(self, OpNode* op, Cfg* cfg, LoopNode* loop) noexcept:
        """Whether the op runs whenever the loop is entered."""
        cdef uint32_t position = position_of(cfg, op.block)
        cdef LoopFacts* facts = self.facts_of(loop)
        if position == loop.header:
            return self.is_reached(op)
        if not position or facts.may_stop or loop.first + 1 != loop.end or cfg.is_irreducible:
            return False
        return covers(cfg, position, facts.last_sure)

    cdef bint is_written_in(self, LoopFacts* facts, Spot* spot) except -1:
        cdef uint32_t at
        if facts.writer_count > MOST_WRITERS:
            return not self.aliases.is_constant(spot.origin)
        for at in range(facts.writer_count):
            if self.aliases.may_write(&facts.writers[at].touch, spot):
                return True
        return False

    cdef OpNode* anchor_of(self, Cfg* cfg, LoopNode* loop) except? NULL:
        """The end of a block that only leads into the loop, and is the only way in."""
        cdef LoopFacts* facts = self.facts_of(loop)
        cdef EdgeNode* edge = cfg.nodes[loop.header].block.first_edge
        cdef Stack entries = new_stack()
        if facts.anchor != NULL or facts.has_no_way_in:
            return facts.anchor
        while edge != NULL:
            if edge_source(edge) == NULL:
                facts.has_no_way_in = True
            elif not loop_holds(loop, self.loop_of(cfg, edge.owner.block)):
                facts.has_no_way_in |= not can_redirect(edge)
                push(&entries, edge)
            edge = edge.next
        try:
            if facts.has_no_way_in or not entries.size:
                return NULL
            facts.anchor = (<EdgeNode*>entries.items[0]).owner
            if entries.size > 1 or not is_jump(facts.anchor):
                facts.anchor = self.split_edges(&entries).last
                map_entry(&self.new_blocks, facts.anchor.block)[0] = <size_t>loop.parent
        finally:
            free_stack(&entries)
        return facts.anchor


cdef bint may_branch_on_poison(OpNode* root) noexcept:
    """That is undefined, and a variable may have been set only on the paths that need it."""
    cdef OpNode* op = root if region_count(root) else NULL
    cdef int64_t number = 0
    cdef Span passed
    cdef uint32_t at
    while op != NULL:
        if control_table(op) != NULL and (region_count(op) or branch_condition(op) != NULL):
            if not passed_operands(op, &passed):
                passed = Span(0, 0)
            for at in range(op.operand_count):
                is_passed = passed.start <= at < passed.start + passed.count
                if not is_passed and not integer_constant(op_operands(op)[at].value, &number):
                    return True
        op = next_op_into(op, root)
    return False


cdef bint certainly_runs(RegionNode* region) noexcept:
    """Whether a loop op enters this region of it at least once."""
    cdef OpNode* op = region.owner
    cdef ValueNode* bounds[3]
    cdef bint is_unsigned = False
    cdef int64_t lower = 0, upper = 0
    if loop_bounds(op, &bounds[0], &bounds[1], &bounds[2], &is_unsigned):
        if region_count(op) != 1:
            return False
        if integer_constant(bounds[0], &lower) and integer_constant(bounds[1], &upper):
            if lower < upper and (lower >= 0 or not is_unsigned):
                return True
        return is_under_test(op.block.region, ULT if is_unsigned else SLT, bounds[0], bounds[1])
    return has_known_flow(op) and is_first_choice(region, 1)


cdef bint is_first_choice(RegionNode* region, size_t choices) noexcept:
    """Whether the region's op starts at one of so many targets, and only the first is this."""
    cdef Stack targets = new_stack()
    cdef void* index = <void*>(region - op_regions(region.owner))
    flow_targets(region.owner, OUTSIDE, &targets)
    cdef bint is_first = targets.size == choices and targets.items[0] == index
    is_first = is_first and (choices == 1 or targets.items[1] != index)
    free_stack(&targets)
    return is_first


cdef bint is_under_test(
    RegionNode* region, int predicate, ValueNode* left, ValueNode* right
) noexcept:
    """Whether the region runs only if this comparison is true."""
    cdef ValueNode* condition = branch_condition(region.owner)
    cdef OpNode* test = defining_op(condition) if condition != NULL else NULL
    cdef Computation computation
    if test == NULL or has_cases(region.owner) or not runs_at_most_once(region.owner):
        return False
    if not computation_of(test, &computation) or computation.scalar != COMPARE:
        return False
    if op_operands(test)[0].value != left or op_operands(test)[1].value != right:
        return False
    return computation.mode == predicate and is_first_choice(region, 2)
