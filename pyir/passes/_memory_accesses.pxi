# Part of _memory.pyx: a scope's memory accesses in one list, which searches run along.

cdef enum:
    SEARCH_STEPS = 400  # the blocks and accesses that one search may look at


# An op that touches memory, or has regions. What is in those follows it, up to `end`.
cdef struct Entry:
    Touch touch
    Listing* listing
    size_t end
    ValueNode* value  # what a plain load or store leaves known; NULL for other ops


# The entries of one block, with those nested in it.
cdef struct Listing:
    BlockNode* block
    Listing* outer
    size_t start, end
    size_t owner          # the index of the entry of the op around it
    OpNode* first_stop    # the first op after which control might not go on
    size_t stop_entry     # the index of its entry
    size_t search         # the last one to come here
    Spot* spot            # what it was looking for


cdef enum Finding:
    NOTHING
    FOUND
    BLOCKED


cdef class AccessWalker(Editor):
    cdef Stack entries
    cdef PointerMap listings
    cdef size_t search
    cdef int steps_left
    cdef ValueNode* found

    def __cinit__(self, rewriter, bint across_calls):
        self.aliases.summaries = {} if across_calls else None

    def __dealloc__(self):
        free_stack(&self.entries)
        free_map(&self.listings)

    cdef inline Entry* entry(self, size_t at) noexcept:
        return <Entry*>self.entries.items[at]

    cdef inline Listing* listing(self, BlockNode* block) noexcept:
        return <Listing*>map_get(&self.listings, block) if block != NULL else NULL

    cdef int list_accesses(self) except -1:
        self.entries.size = 0
        free_map(&self.listings)
        cdef Listing* listing = self.start_listing(self.top.first, NULL, 0)
        cdef OpNode* op = self.top.first.first
        cdef BlockNode* block
        while True:
            self.pause()
            if op != NULL:
                block = first_block_from(op, 0) if region_count(op) and runs_in_place(op) else NULL
                if block != NULL or self.is_wanted(op):
                    self.add_entry(listing, op, block != NULL)
                if block == NULL:
                    op = op.next
                else:
                    listing = self.start_listing(block, listing, self.entries.size - 1)
                    op = block.first
                continue
            listing.end, block = self.entries.size, listing.block.next
            region = listing.block.region
            if block == NULL and listing.outer != NULL:
                block = first_block_from(region.owner, region - op_regions(region.owner) + 1)
            if block != NULL:
                listing, op = self.start_listing(block, listing.outer, listing.owner), block.first
            elif listing.outer == NULL:
                return 0
            else:
                self.entry(listing.owner).end = self.entries.size
                listing, op = listing.outer, region.owner.next

    cdef bint is_wanted(self, OpNode* op) except -1:
        return True

    cdef Listing* start_listing(self, BlockNode* block, Listing* outer, size_t owner) noexcept:
        cdef Listing* listing = <Listing*>self.allocate(sizeof(Listing))
        listing.block, listing.outer, listing.owner = block, outer, owner
        listing.start = self.entries.size
        map_entry(&self.listings, block)[0] = <size_t>listing
        return listing

    cdef int add_entry(self, Listing* listing, OpNode* op, bint has_contents) except -1:
        cdef Touch touch
        if not self.aliases.touch(op, &touch) and not has_contents:
            return 0
        cdef Entry* entry = <Entry*>self.allocate(sizeof(Entry))
        entry.touch, entry.listing, entry.value = touch, listing, known_value(&touch)
        push(&self.entries, entry)
        entry.end = self.entries.size
        if listing.first_stop == NULL and is_stop(entry):
            listing.first_stop, listing.stop_entry = op, self.entries.size - 1
        return 0

    cdef int look_back(self, Listing* listing, size_t at, Spot* spot, OpNode* asker) except -1:
        """Look before entry `at` for what the block has left at the spot: `self.found`."""
        cdef Entry* entry
        while at > listing.start:
            at -= 1
            entry = self.entry(at)
            self.steps_left -= 1
            if self.steps_left < 0:
                return BLOCKED
            if entry.touch.op == asker:
                continue
            if entry.value != NULL and entry.listing == listing:
                if is_same_spot(spot_of(entry), spot) and entry.value.type == accessed_type(asker):
                    self.found = entry.value
                    return FOUND
            if writes(entry) and self.aliases.may_write(&entry.touch, spot):
                return BLOCKED
        return NOTHING

    cdef bint is_written_within(self, size_t owner, Spot* spot) except -1:
        """Whether the op of an entry, or what it holds, may write to the spot."""
        cdef size_t at
        self.steps_left -= min(self.entry(owner).end - owner, SEARCH_STEPS + 1)
        if self.steps_left < 0:
            return True
        for at in range(owner, self.entry(owner).end):
            if writes(self.entry(at)) and self.aliases.may_write(&self.entry(at).touch, spot):
                return True
        return False


cdef BlockNode* first_block_from(OpNode* op, size_t region) noexcept:
    while region < region_count(op) and op_regions(op)[region].first == NULL:
        region += 1
    return op_regions(op)[region].first if region < region_count(op) else NULL


cdef ValueNode* known_value(Touch* touch) noexcept:
    cdef OpNode* op = touch.op
    if touch.may_stop or must_stay(op):
        return NULL
    if memory_role(op) == LOAD and touch.read_count and op.result_count == 1:
        return op_results(op)
    if memory_role(op) == STORE and touch.write_count and not op.result_count:
        return value_operand(op)
    return NULL


cdef inline bint is_stop(Entry* entry) noexcept:
    return entry.touch.may_stop or region_count(entry.touch.op)


cdef inline bint writes(Entry* entry) noexcept:
    return entry.touch.write_count or entry.touch.writes_all


cdef inline Spot* spot_of(Entry* entry) noexcept:
    return entry.touch.writes if entry.touch.write_count else entry.touch.reads


cdef inline bint is_same_spot(Spot* first, Spot* second) noexcept:
    return (
        first.base == second.base and first.offset == second.offset
        and first.size == second.size != NOT_KNOWN and is_same_start(first, second)
    )


cdef bint is_addressed_in(BlockNode* block, Spot* spot) noexcept:
    """Whether the block defines a value that says where the spot is."""
    cdef uint32_t at
    for at in range(spot.term_count):
        if value_block(spot.terms[at].index) == block:
            return True
    if spot.base != NULL and value_block(spot.base) == block:
        return True
    return value_block(spot.origin) == block


cdef bint runs_at_most_once(OpNode* op) noexcept:
    """Whether the op runs one of its regions or none, and no more."""
    if control_table(op) == NULL or is_loop_op(op) or not runs_in_place(op):
        return False
    if not (<ControlTable>control_table(op)).has_flow:
        return False
    for targets in (<ControlTable>control_table(op)).exits:
        for target in <tuple>targets:
            if target != OUTSIDE:
                return False
    return True
