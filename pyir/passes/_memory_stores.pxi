# Part of _memory.pyx: finding the stores that nothing can tell have happened.

cdef enum:
    OVERWRITTEN
    UNCHANGING


@cython.final
cdef class StoreEliminator(AccessWalker):
    cdef Stack pending

    def __dealloc__(self):
        free_stack(&self.pending)

    cdef bint transform(self) except -1:
        cdef Entry* entry
        cdef size_t at
        self.list_accesses()
        for at in range(self.entries.size):
            self.pause()
            entry = self.entry(at)
            op = entry.touch.op
            if not is_plain_write(entry) or op.result_count or must_stay(op):
                continue
            if self.is_unchanging(at):
                self.tally[UNCHANGING] += 1
            elif self.is_overwritten(at):
                self.tally[OVERWRITTEN] += 1
            else:
                continue
            entry.touch.read_count, entry.touch.write_count, entry.value = 0, 0, NULL
            self.erase(op)
        return False

    cdef bint is_unchanging(self, size_t at) except -1:
        cdef Entry* entry = self.entry(at)
        if entry.value == NULL:
            return False
        self.steps_left = SEARCH_STEPS // 4
        finding = self.look_back(entry.listing, at, entry.touch.writes, entry.touch.op)
        return finding == FOUND and self.found == entry.value

    cdef bint is_overwritten(self, size_t at) except -1:
        cdef Entry* entry = self.entry(at)
        cdef Listing* listing = entry.listing
        cdef Spot* spot = entry.touch.writes
        cdef bint is_local = self.aliases.is_on_stack(spot.origin), has_ended = False
        cdef uint32_t index
        is_local = is_local and self.holds(value_block(spot.origin))
        self.steps_left, self.search, self.pending.size = SEARCH_STEPS, self.search + 1, 0
        at += 1
        while True:
            finding = self.look_ahead(listing, at, entry, is_local)
            if finding == NOTHING and not successor_count(listing.block):
                finding = FOUND if is_local and self.ends_life(listing.block, spot) else BLOCKED
            if finding == BLOCKED:
                return False
            has_ended |= finding == FOUND
            for index in range(successor_count(listing.block) if finding == NOTHING else 0):
                following = self.listing(op_edges(listing.block.last)[index].target)
                self.steps_left -= 1
                if self.steps_left < 0 or is_addressed_in(following.block, spot):
                    return False
                if following.search != self.search:
                    following.search = self.search
                    push(&self.pending, following)
            if not self.pending.size:
                return has_ended
            listing = <Listing*>pop(&self.pending)
            at = listing.start

    cdef int look_ahead(self, Listing* listing, size_t at, Entry* store, bint is_local) except -1:
        cdef Spot* spot = store.touch.writes
        cdef Entry* entry
        for at in range(at, listing.end):
            entry = self.entry(at)
            self.steps_left -= 1
            if self.steps_left < 0 or (entry.touch.may_stop and not is_local):
                return BLOCKED
            if self.aliases.may_read(&entry.touch, spot):
                return BLOCKED
            if entry != store and entry.listing == listing and hides(entry, spot):
                return FOUND
        return NOTHING

    cdef bint ends_life(self, BlockNode* block, Spot* spot) except -1:
        """Whether the block leaves the function without handing the stack slot to the caller."""
        cdef uint32_t at
        if block.region != self.top or function_body(self.top.owner) != self.top:
            return False
        if block.last == NULL or self.aliases.is_private(spot.origin):
            return True
        for at in range(block.last.operand_count):
            if scalar_type(op_operands(block.last)[at].value.type).is_shaped:
                return False
        return True


cdef inline bint is_plain_write(Entry* entry) noexcept:
    if entry.touch.write_count != 1 or entry.touch.may_stop:
        return False
    cdef Role role = memory_role(entry.touch.op)
    return role == STORE or role == COPY or role == FILL


cdef bint hides(Entry* entry, Spot* spot) noexcept:
    """Whether nothing is left of what was at the spot."""
    cdef Spot* written = entry.touch.writes
    if entry.touch.write_count != 1 or entry.touch.may_stop:
        return False
    if memory_role(entry.touch.op) == MARK or memory_role(entry.touch.op) == FREE:
        return written.origin == spot.origin
    return (
        is_plain_write(entry) and spot.size != NOT_KNOWN and is_same_start(written, spot)
        and written.offset <= spot.offset
        and spot.offset + spot.size <= written.offset + written.size
    )
