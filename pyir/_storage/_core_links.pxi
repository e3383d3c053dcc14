# Part of _core.pyx: the lists of ops and blocks, and the indexes that follow them.

cdef enum:
    ORDER_STRIDE = 1 << 16


cdef inline void forget_trees(RegionNode* region) noexcept:
    if region != NULL and (region.trees[0] != NULL or region.trees[1] != NULL):
        deallocate(region.trees[0])
        deallocate(region.trees[1])
        region.trees[0] = region.trees[1] = NULL


cdef inline void note_last_op_changed(BlockNode* block, OpNode* old, OpNode* new) noexcept:
    if (old != NULL and edge_count(old)) or (new != NULL and edge_count(new)):
        forget_trees(block.region)


cdef void take_op_out(OpNode* op) noexcept:
    cdef BlockNode* block = op.block
    unindex_symbol(op)
    if block.flags & COUNTED:
        count_op(op, -1)
    if op.previous != NULL:
        op.previous.next = op.next
    else:
        block.first = op.next
    if op.next != NULL:
        op.next.previous = op.previous
    else:
        block.last = op.previous
        note_last_op_changed(block, op, op.previous)
    op.block = NULL
    op.previous = op.next = NULL


cdef void unlink_op(OpNode* op) noexcept:
    cdef BlockNode* block = op.block
    take_op_out(op)
    count_attachment(op, -1)
    if op.pins:
        remove_pin(tag_block(block))


cdef void link_op(OpNode* op, BlockNode* block, OpNode* before) noexcept:
    cdef BlockNode* old = op.block
    if op == before:
        return
    if old != NULL:
        take_op_out(op)
    else:
        count_attachment(op, 1)
    op.block, op.next = block, before
    op.previous = before.previous if before != NULL else block.last
    if op.previous != NULL:
        op.previous.next = op
    else:
        block.first = op
    if before != NULL:
        before.previous = op
    else:
        block.last = op
        note_last_op_changed(block, op.previous, op)
    if block.flags & ORDERED:
        assign_order(op)
    if block.flags & COUNTED:
        count_op(op, 1)
    index_symbol(op)
    if op.pins:
        add_pin(tag_block(block))
        if old != NULL:
            remove_pin(tag_block(old))


cdef void take_block_out(BlockNode* block) noexcept:
    cdef RegionNode* region = block.region
    forget_marked_block(region)
    if block.previous != NULL:
        block.previous.next = block.next
    else:
        region.first = block.next
    if block.next != NULL:
        block.next.previous = block.previous
    else:
        region.last = block.previous
    region.block_count -= 1
    forget_trees(region)
    block.region = NULL
    block.previous = block.next = NULL


cdef void unlink_block(BlockNode* block) noexcept:
    cdef OpNode* owner = block.region.owner
    take_block_out(block)
    if block.pins:
        unpin_node(owner)


cdef void link_block(BlockNode* block, RegionNode* region, BlockNode* before) noexcept:
    cdef OpNode* old = block_parent(block)
    if block == before:
        return
    if old != NULL:
        take_block_out(block)
    if before != NULL:
        forget_marked_block(region)
    block.region, block.next = region, before
    block.previous = before.previous if before != NULL else region.last
    if block.previous != NULL:
        block.previous.next = block
    else:
        region.first = block
    if before != NULL:
        before.previous = block
    else:
        region.last = block
    region.block_count += 1
    forget_trees(region)
    if block.pins:
        pin_node(region.owner)
        if old != NULL:
            unpin_node(old)


cdef bint is_inside(void* node, void* ancestor) noexcept:
    # Each op on the way up is matched with one of the ancestor's, so that a small ancestor is
    # ruled out quickly, however deep the node lies. So is a near one, however large: by meeting
    # the second op or block around it, which any way up from its neighbourhood passes.
    cdef void* beyond = ancestor
    for _ in range(4):
        beyond = parent_node(beyond) if beyond != NULL else NULL
    cdef BlockNode* block = tagged_block(ancestor)
    cdef OpNode* top = block.first if block != NULL else <OpNode*>ancestor
    cdef OpNode* cursor = top
    while node != NULL and node != ancestor:
        if node == beyond:
            return False
        if tagged_block(node) == NULL:
            if cursor == NULL:
                return False
            cursor = next_op_into(cursor, top)
            if cursor == NULL and block != NULL:
                cursor = top = top.next
        node = parent_node(node)
    return node != NULL


# Op order. A block is numbered on the first query, and insertions keep it so.

cdef void spread_order(OpNode* op, uint64_t count, uint64_t floor, uint64_t room) noexcept:
    cdef uint64_t step = min(room // (count + 1), <uint64_t>ORDER_STRIDE)
    for _ in range(count):
        floor += step
        op.order, op = <uint32_t>floor, op.next


cdef void assign_order(OpNode* op) noexcept:
    """Renumber the shortest run with room to spare, after Dietz and Sleator (1987)."""
    cdef uint64_t floor = op.previous.order if op.previous != NULL else 0, count = 1
    cdef OpNode* end = op.next
    while end != NULL and end.order - floor <= count * count:
        end, count = end.next, count + 1
    cdef uint64_t room = (end.order if end != NULL else UINT32_MAX) - floor
    if end == NULL and room <= 64 * count:
        op.block.flags &= ~ORDERED
    else:
        spread_order(op, count, floor, room)


cdef bint is_before(OpNode* first, OpNode* second) noexcept:
    cdef BlockNode* block = first.block
    cdef OpNode* op = block.first
    cdef uint64_t count = 0
    if not block.flags & ORDERED:
        while op != NULL:
            op, count = op.next, count + 1
        spread_order(block.first, count, 0, UINT32_MAX // 2)
        block.flags |= ORDERED
    return first.order < second.order


# Symbols. A block is indexed on the first lookup, and edits keep it so.

cdef PointerMap symbol_tables = new_map()  # from a block to a PointerMap from names to ops


cdef PyObject* symbol_name(OpNode* op) noexcept:
    cdef PyObject* name = (<DictionaryAttr>op.properties).find("sym_name")
    return name if name != NULL else (<DictionaryAttr>op_attributes(op)).find("sym_name")


cdef inline PointerMap* symbols_of(BlockNode* block) noexcept:
    return <PointerMap*>map_get(&symbol_tables, block)


cdef void forget_symbols(BlockNode* block) noexcept:
    if block.flags & INDEXED:
        free_map(symbols_of(block))
        deallocate(take_entry(&symbol_tables, block))
        block.flags &= ~(INDEXED | REPEATS_SYMBOL)


cdef inline void index_symbol(OpNode* op) noexcept:
    if op.block == NULL or not op.block.flags & INDEXED or symbol_name(op) == NULL:
        return
    cdef size_t* entry = map_entry(symbols_of(op.block), symbol_name(op))
    if entry[0]:
        op.block.flags |= REPEATS_SYMBOL
    else:
        entry[0] = <size_t>op


cdef inline void unindex_symbol(OpNode* op) noexcept:
    if op.block == NULL or not op.block.flags & INDEXED or symbol_name(op) == NULL:
        return
    if op.block.flags & REPEATS_SYMBOL:
        forget_symbols(op.block)
    else:
        map_remove(symbols_of(op.block), symbol_name(op))


cdef OpNode* find_symbol(BlockNode* block, PyObject* name) noexcept:
    cdef OpNode* op = block.first
    if not block.flags & INDEXED:
        map_entry(&symbol_tables, block)[0] = <size_t>allocate_zeroed(1, sizeof(PointerMap))
        block.flags |= INDEXED
        while op != NULL:
            index_symbol(op)
            op = op.next
    return <OpNode*>map_get(symbols_of(block), name)
