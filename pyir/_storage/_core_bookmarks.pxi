# Part of _core.pyx: lengths of, and positions in, the linked lists, for loops that keep asking.
#
# A long list is counted when it is first asked about, and edits keep the count right. Its node has
# no room for that, so it is flagged COUNTED and has an entry in a side table.

cdef struct Bookmark:
    size_t ops, edges, attached_edges
    OpNode* op  # the last that was asked for, or NULL
    size_t position


cdef PointerMap bookmarks = new_map(), use_counts = new_map()
cdef BlockNode* marked_block = NULL  # the last that was asked for, until its region changes
cdef size_t marked_position = 0


cdef Bookmark* bookmark_of(BlockNode* block) noexcept:
    if block.flags & COUNTED:
        return <Bookmark*>map_get(&bookmarks, block)
    cdef Bookmark* mark = <Bookmark*>allocate_zeroed(1, sizeof(Bookmark))
    cdef OpNode* op = block.first
    cdef EdgeNode* edge = block.first_edge
    while op != NULL:
        op, mark.ops = op.next, mark.ops + 1
    while edge != NULL:
        mark.edges += 1
        mark.attached_edges += edge.owner.block != NULL
        edge = edge.next
    map_entry(&bookmarks, block)[0] = <size_t>mark
    block.flags |= COUNTED
    return mark


cdef void count_op(OpNode* op, int change) noexcept:
    """Note that the op has just entered its block (1), or is about to leave it (-1)."""
    cdef Bookmark* mark = bookmark_of(op.block)
    mark.ops += change
    if mark.op == op:
        mark.op = op.next
    elif mark.op != NULL and is_before(op, mark.op):
        mark.position += change


cdef inline void count_edge(EdgeNode* edge, int change, int attached_change) noexcept:
    cdef Bookmark* mark
    if edge.target != NULL and edge.target.flags & COUNTED:
        mark = bookmark_of(edge.target)
        mark.edges += change
        mark.attached_edges += attached_change


cdef inline void count_attachment(OpNode* op, int change) noexcept:
    cdef uint32_t index
    for index in range(edge_count(op)):
        count_edge(&op_edges(op)[index], 0, change)


cdef size_t count_uses(ValueNode* value) noexcept:
    cdef size_t* count = map_entry(&use_counts, value)
    cdef Use* use = NULL if value.flags & COUNTED else value.first_use
    while use != NULL:
        use, count[0] = use.next, count[0] + 1
    value.flags |= COUNTED
    return count[0]


cdef size_t count_incoming(BlockNode* block, bint only_attached) noexcept:
    return bookmark_of(block).attached_edges if only_attached else bookmark_of(block).edges


cdef size_t count_ops_in(BlockNode* block) noexcept:
    cdef OpNode* op = block.first
    cdef size_t count
    for count in range(0 if block.flags & COUNTED else SHORT_LIST):
        if op == NULL:
            return count
        op = op.next
    return bookmark_of(block).ops


cdef inline size_t distance(size_t first, size_t second) noexcept:
    return first - second if first > second else second - first


cdef OpNode* op_at(BlockNode* block, size_t position) noexcept:
    cdef size_t last = count_ops_in(block) - 1, at = 0 if position <= last // 2 else last
    cdef OpNode* op = block.last if at else block.first
    cdef Bookmark* mark = bookmark_of(block) if distance(at, position) > SHORT_LIST else NULL
    if mark != NULL and mark.op != NULL:
        if distance(mark.position, position) < distance(at, position):
            op, at = mark.op, mark.position
    while at != position:
        op = op.next if at < position else op.previous
        at += 1 if at < position else -1
    if mark != NULL:
        mark.op, mark.position = op, position
    return op


cdef size_t position_of_op(OpNode* op) noexcept:
    cdef Bookmark* mark = bookmark_of(op.block) if count_ops_in(op.block) > SHORT_LIST else NULL
    cdef OpNode* found = op.block.first
    cdef size_t position = 0
    if mark != NULL and mark.op != NULL:
        found, position = mark.op, mark.position
    cdef bint is_ahead = position == 0 or is_before(found, op)
    while found != op:
        found = found.next if is_ahead else found.previous
        position += 1 if is_ahead else -1
    if mark != NULL:
        mark.op, mark.position = op, position
    return position


cdef inline void forget_marked_block(RegionNode* region) noexcept:
    global marked_block
    if marked_block != NULL and marked_block.region == region:
        marked_block = NULL


cdef inline void mark_block(BlockNode* block, size_t position) noexcept:
    global marked_block, marked_position
    if SHORT_LIST < position < block.region.block_count - 1:
        marked_block, marked_position = block, position


cdef BlockNode* block_at(RegionNode* region, size_t position) noexcept:
    cdef size_t at = 0 if position < region.block_count // 2 else region.block_count - 1
    cdef BlockNode* block = region.last if at else region.first
    if marked_block != NULL and marked_block.region == region:
        if distance(marked_position, position) < distance(at, position):
            block, at = marked_block, marked_position
    while at != position:
        block = block.next if at < position else block.previous
        at += 1 if at < position else -1
    mark_block(block, position)
    return block


cdef size_t position_of_block(BlockNode* block) noexcept:
    """Walks both ways at once, until it meets the mark or an end."""
    cdef BlockNode* behind = block
    cdef BlockNode* ahead = block
    cdef size_t position, steps = 0
    while marked_block != behind and marked_block != ahead:
        if behind.previous == NULL or ahead.next == NULL:
            position = steps if behind.previous == NULL else block.region.block_count - 1 - steps
            break
        behind, ahead, steps = behind.previous, ahead.next, steps + 1
    else:
        position = marked_position + steps if marked_block == behind else marked_position - steps
    mark_block(block, position)
    return position
