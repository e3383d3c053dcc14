# Part of _memory.pyx: moving pure ops to the branch that needs them.

cdef enum:
    SUNK_INTO_REGIONS
    SUNK_INTO_BLOCKS


@cython.final
cdef class Sinker(Editor):
    cdef PointerMap levels

    cdef bint transform(self) except -1:
        cdef size_t at
        cdef uint32_t position
        cdef Cfg* cfg
        if self.regions.size == 1 and self.top.block_count == 1:
            return False
        try:
            for at in range(self.regions.size):
                cfg = self.cfg_with_loops(<RegionNode*>self.regions.items[at])
                for position in range(cfg.end - 1, 0, -1):
                    op = cfg.nodes[position].block.last
                    while op != NULL:
                        previous = op.previous
                        if op.result_count and not (<OpInfo>op.info).effects & ANY_EFFECT:
                            self.sink_op(op, cfg, position)
                        self.pause()
                        op = previous
        finally:
            free_map(&self.levels)
        return False

    cdef int sink_op(self, OpNode* op, Cfg* cfg, uint32_t home) except -1:
        cdef RegionNode* inner = NULL
        cdef uint32_t target = find_users(op, cfg, home, &inner)
        cdef BlockNode* block = NULL
        if not target or map_get(&self.levels, op) >= MOST_LEVELS:
            return 0
        if inner != NULL and runs_at_most_once(inner.owner) and is_no_deeper(cfg, target, home):
            block = inner.first
        elif not cfg.is_irreducible:
            block = guarded_block(cfg, target, home)
        if block == NULL or must_stay(op) or op_traits(op) & FIRST_IN_BLOCK or not is_small(op):
            return 0
        if all_effects(op, ANY_EFFECT) or not is_speculatable_node(op) or may_converge(op):
            return 0
        if block.region != cfg.region:
            if is_needed_outside(op, block.region):
                return 0
            map_entry(&self.levels, op)[0] += 1
        self.tally[SUNK_INTO_BLOCKS if block.region == cfg.region else SUNK_INTO_REGIONS] += 1
        return insert_op(self.sink, op, block, first_movable(block))


cdef uint32_t find_users(OpNode* op, Cfg* cfg, uint32_t home, RegionNode** inner) noexcept:
    """The position that dominates all uses, or 0. `inner` is a region there that holds them all."""
    cdef uint32_t at, level, position, common = 0
    cdef RegionNode* region
    cdef BlockNode* block
    for at in range(op.result_count):
        use = op_results(op)[at].first_use
        while use != NULL:
            block, region, level = use.owner.block, NULL, 0
            while block != NULL and block.region != cfg.region:
                region, level = block.region, level + 1
                block = region.owner.block if region != NULL and level <= MOST_LEVELS else NULL
            position = position_of(cfg, block)
            if not covers(cfg, home, position) or (position == home and region == NULL):
                return 0
            if op_traits(use.owner) & (FIRST_IN_BLOCK | TAKES_BLOCK_ADDRESS):
                return 0  # nothing could be put before it
            inner[0] = region if not common or region == inner[0] else NULL
            common = common_dominator(cfg, common, position) if common else position
            if common == home and inner[0] == NULL:
                return 0
            use = use.next
    return common


cdef bint is_needed_outside(OpNode* op, RegionNode* region) except -1:
    """Whether a user in the region minds where its operands are defined, as affine's ops do."""
    cdef list guarded = []
    cdef uint32_t at
    freeze(op)
    try:
        for at in range(op.result_count):
            use = op_results(op)[at].first_use
            while use != NULL:
                guarded += guarded_uses(use, region)
                use = use.next
        return any([user.has_trait(InlinedOnlyAtTopLevel) for user, _ in guarded])
    finally:
        thaw(op)


cdef inline bint is_no_deeper(Cfg* cfg, uint32_t target, uint32_t home) noexcept:
    """Whether the target runs at most as often as the block that dominates it."""
    if target == home:
        return True
    if cfg.is_irreducible:
        return False
    return cfg.loops[target] == NULL or loop_holds(cfg.loops[target], cfg.loops[home])


cdef BlockNode* guarded_block(Cfg* cfg, uint32_t target, uint32_t home) noexcept:
    """The nearest dominator of the target, below `home`, that only one way of a branch leads to."""
    cdef int level
    for level in range(MOST_LEVELS):
        if target == home:
            break
        edge = sole_edge_into(cfg.nodes[target].block)
        if edge != NULL and edge_count(edge.owner) > 1 and is_no_deeper(cfg, target, home):
            return edge.target
        target = cfg.nodes[target].parent
    return NULL


cdef bint is_small(OpNode* root) noexcept:
    cdef OpNode* op = root if region_count(root) else NULL
    cdef size_t size = 0
    while op != NULL and size < LARGEST_MOVED:
        op, size = next_op_into(op, root), size + 1
    return op == NULL
