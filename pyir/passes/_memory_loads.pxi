# Part of _memory.pyx: finding what a load would give.

cdef enum:
    FORWARDED
    MERGED
    MOVED_TO_EDGE
    FOLDED

cdef enum:
    DEEPEST_ADDRESS = 3  # of the ops that are copied along with a load


@cython.final
cdef class LoadEliminator(AccessWalker):
    cdef Stack visited, pending  # listings
    cdef Stack sources           # pairs of a listing and the value that it ends with
    cdef Stack moves             # pairs of a load and the one edge on which it is not known
    cdef bint has_replaced

    def __dealloc__(self):
        free_stack(&self.visited)
        free_stack(&self.pending)
        free_stack(&self.sources)
        free_stack(&self.moves)

    cdef bint transform(self) except -1:
        cdef Renamer renamer = Renamer.__new__(Renamer, self)
        cdef Cfg* cfg = self.cfg(self.top)
        cdef Entry* entry
        cdef uint32_t position
        cdef size_t at
        self.list_accesses()
        self.moves.size, self.has_replaced = 0, False
        for position in range(1, cfg.end):
            listing = self.listing(cfg.nodes[position].block)
            for at in range(listing.start, listing.end):
                entry = self.entry(at)
                if self.has_replaced and entry.value != NULL:  # its address may now be better known
                    self.aliases.touch(entry.touch.op, &entry.touch)
                    entry.value = known_value(&entry.touch)
                if entry.value != NULL and entry.touch.read_count:
                    self.eliminate(renamer, at)
                self.pause()
        renamer.commit()
        for at in range(0, self.moves.size, 2):
            self.copy_to_edge(<OpNode*>self.moves.items[at], <EdgeNode*>self.moves.items[at + 1])
        return self.moves.size != 0

    cdef int eliminate(self, Renamer renamer, size_t at) except -1:
        cdef Entry* entry = self.entry(at)
        cdef Listing* listing = entry.listing
        cdef OpNode* load = entry.touch.op
        cdef Spot* spot = entry.touch.reads
        if entry.value.first_use == NULL or spot.base == NULL:
            return 0
        if is_at_known_offset(spot) and self.aliases.is_constant(spot.origin):
            template = self.template(
                "contents", defining_op(spot.origin), <object>entry.value.type, spot.offset
            )
            if template is not None:
                self.found = self.stamp(template, NULL, load.block, load, load)
                return self.forward(renamer, entry, FOLDED)
        self.steps_left = SEARCH_STEPS
        while True:
            finding = self.look_back(listing, at, spot, load)
            if finding != NOTHING:
                return self.forward(renamer, entry, FORWARDED) if finding == FOUND else 0
            if listing.block != listing.block.region.first:
                return self.search_predecessors(renamer, entry, listing)
            self.steps_left -= 1
            if listing.outer == NULL or is_addressed_in(listing.block, spot):
                return 0
            if not runs_at_most_once(listing.block.region.owner):
                if self.is_written_within(listing.owner, spot):
                    return 0
            at, listing = listing.owner + 1, listing.outer

    cdef int forward(self, Renamer renamer, Entry* entry, int tally) except -1:
        """The load itself stays until the end, since spots may be told by its result."""
        if self.found == NULL or self.found == entry.value or self.found.type != entry.value.type:
            return 0
        if not self.has_replaced:
            free_map(&self.aliases.addresses)
        replace_all_uses(self.sink, entry.value, self.found)
        renamer.substitute(entry.touch.op, self.found)
        entry.value, self.has_replaced = self.found, True
        self.tally[tally] += 1
        return 0

    cdef int search_predecessors(self, Renamer renamer, Entry* entry, Listing* home) except -1:
        cdef OpNode* load = entry.touch.op
        cdef Cfg* cfg = self.cfg(home.block.region)
        cdef EdgeNode* edge = home.block.first_edge
        cdef EdgeNode* missing = NULL
        cdef size_t at
        self.search += 1
        self.sources.size = 0
        while edge != NULL:
            if not self.is_known_along(edge, cfg, entry, home):
                if missing != NULL or self.steps_left < 0:
                    return 0
                missing = edge
            edge = edge.next
        if not self.sources.size or not position_of(cfg, home.block):
            return 0
        if missing != NULL:
            if home == entry.listing and self.can_move(load, missing, cfg, home):
                push(&self.moves, load)
                push(&self.moves, missing)
            return 0
        at, self.found = 1, <ValueNode*>self.sources.items[1]
        while at < self.sources.size and self.sources.items[at] == self.found:
            at += 2
        if at > self.sources.size:
            return self.forward(renamer, entry, FORWARDED)
        renamer.begin(cfg.region, entry.value.type, load)
        for at in range(0, self.sources.size, 2):
            block = (<Listing*>self.sources.items[at]).block
            renamer.write_at_end(block, <ValueNode*>self.sources.items[at + 1])
        renamer.read_at_start(home.block, load, NULL)
        self.tally[MERGED] += renamer.plan()
        return 0

    cdef bint is_known_along(self, EdgeNode* edge, Cfg* cfg, Entry* entry, Listing* home) except -1:
        """Whether every path to the edge leaves a known value. If so, `sources` has gained them."""
        cdef size_t sources = self.sources.size
        self.visited.size = self.pending.size = 0
        cdef bint is_known = self.cross(edge, cfg, entry.touch.reads)
        while is_known and self.pending.size:
            listing = <Listing*>pop(&self.pending)
            finding = self.look_back(listing, listing.end, listing.spot, entry.touch.op)
            if finding == FOUND:
                push(&self.sources, listing)
                push(&self.sources, self.found)
            elif finding == BLOCKED or listing.block == cfg.region.first:
                is_known = False
            elif listing == home:
                is_known = is_same_spot(listing.spot, entry.touch.reads)
            else:
                edge = listing.block.first_edge
                while is_known and edge != NULL:
                    is_known, edge = self.cross(edge, cfg, listing.spot), edge.next
        if not is_known:
            self.sources.size = sources
            while self.visited.size:
                (<Listing*>pop(&self.visited)).search = 0
        return is_known

    cdef bint cross(self, EdgeNode* edge, Cfg* cfg, Spot* spot) except -1:
        """Go back along an edge. Each block is searched for one spot only."""
        cdef Listing* listing = self.listing(edge_source(edge))
        self.steps_left -= 1
        if listing == NULL or self.steps_left < 0:
            return False
        if not position_of(cfg, listing.block):
            return True
        if is_addressed_in(edge.target, spot):
            spot = self.before_edge(edge, spot)
            if spot == NULL:
                return False
        if listing.search == self.search:
            return is_same_spot(listing.spot, spot)
        listing.search, listing.spot = self.search, spot
        push(&self.visited, listing)
        push(&self.pending, listing)
        return True

    cdef Spot* before_edge(self, EdgeNode* edge, Spot* spot) except? NULL:
        """The spot, told by what the edge passes. NULL if it depends on an op of the target."""
        cdef ValueNode* base = value_before(edge, spot.base)
        cdef uint32_t at
        if base == NULL or (spot.base != spot.origin and value_block(spot.origin) == edge.target):
            return NULL
        cdef Spot* moved = <Spot*>self.allocate(sizeof(Spot))
        moved[0] = self.aliases.address(base)[0]
        if moved.in_bytes != spot.in_bytes or (spot.term_count and spot.terms[0].stride < 0):
            moved.base, moved.offset, moved.term_count = base, 0, 0
        moved.offset += spot.offset
        moved.size, moved.in_bytes, moved.alias_class = spot.size, spot.in_bytes, spot.alias_class
        for at in range(spot.term_count):
            add_term(moved, value_before(edge, spot.terms[at].index), spot.terms[at].stride)
        return moved if moved.base != NULL else NULL

    cdef bint can_move(self, OpNode* load, EdgeNode* edge, Cfg* cfg, Listing* home) except -1:
        """It would run on the same paths, only earlier. Moving it round a loop gains nothing."""
        cdef EdgeNode* other = home.block.first_edge
        if self.round or edge_source(edge) == NULL or not can_redirect(edge):
            return False
        if covers(cfg, position_of(cfg, home.block), position_of(cfg, edge.owner.block)):
            return False
        if home.first_stop != NULL and is_before(home.first_stop, load):
            return False
        while other != NULL:
            if not self.can_pass(other, op_results(load).type):
                return False
            other = other.next
        return can_copy_operands(load, DEEPEST_ADDRESS)

    cdef int copy_to_edge(self, OpNode* load, EdgeNode* edge) except -1:
        """The next round finds the load known on every edge."""
        cdef Stack edges = Stack(<void**>&edge, 1, 1)
        cdef PointerMap copies = new_map()
        if edge.target != load.block:  # it was split for another load
            edge = op_edges(edge.target.last)
        elif not is_jump(edge.owner):
            edge = op_edges(self.split_edges(&edges).last)
        try:
            if can_copy_operands(load, DEEPEST_ADDRESS) and is_jump(edge.owner):
                self.copy_with_operands(load, edge, &copies)
            self.tally[MOVED_TO_EDGE] += 1
        finally:
            free_map(&copies)
        return 0

    cdef int copy_with_operands(self, OpNode* op, EdgeNode* edge, PointerMap* copies) except -1:
        cdef uint32_t at
        for at in range(op.operand_count):
            value = op_operands(op)[at].value
            if value_block(value) != edge.target or map_get(copies, value):
                continue
            if value.flags & IS_ARGUMENT:
                map_entry(copies, value)[0] = <size_t>value_before(edge, value)
            else:
                self.copy_with_operands(defining_op(value), edge, copies)
        self.copy(op, copies, edge.owner.block, edge.owner)
        return 0


cdef bint can_copy_operands(OpNode* user, int depth) except -1:
    """Whether what its own block computes for an op could be computed before that block."""
    cdef uint32_t at
    if user.operand_count > 8 or may_converge(user):
        return False
    for at in range(user.operand_count):
        op = defining_op(op_operands(user)[at].value)
        if op == NULL or op.block != user.block:
            continue
        if not depth or region_count(op) or must_stay(op) or own_effects(op):
            return False
        if not is_speculatable_node(op) or not can_copy_operands(op, depth - 1):
            return False
    return True
