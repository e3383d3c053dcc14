# Part of _handles.pyx: edits that take time in proportion to the op or the block, in a loop.
#
# Giving an edge more operands, or an op one more attribute, rebuilds the op. A run of such edits
# to one large op, with nobody listening, is gathered and made at once: by the next `live_op` or
# the like, through which every reader passes. Until then the IR is sound, and merely out of date.

cdef enum:
    LARGE = 32

cdef OpNode* postponed_op = NULL  # its handle's death ends the run
cdef PointerMap postponed_operands = new_map()  # from an edge to a Stack of pinned values
cdef dict postponed_attributes = {}  # None for one that is removed


cdef inline void catch_up() noexcept:
    if postponed_op != NULL:
        make_postponed_edits()


cdef inline OpNode* op_as_it_stands(Operation op) except NULL:
    """`live_op`, for those who allow for its postponed edits."""
    if op is not None and op.node != NULL and op.node == postponed_op and not op.node.flags & DEAD:
        return op.node
    return live_op(op)


cdef bint may_postpone(Sink sink, OpNode* op, size_t size) except -1:
    global postponed_op
    if sink is not None or size < LARGE or thread_holds().depth:
        catch_up()
        return False
    check_editable(op)
    postponed_op = op
    return True


cdef void drop_postponed(Stack* values) noexcept:
    if values != NULL:
        while values.size:
            unpin_value(<ValueNode*>pop(values))
        free_stack(values)
        deallocate(values)


cdef bint postpone_edge(Sink sink, Edge handle, Block target, ValueList values) except -1:
    cdef OpNode* op = op_as_it_stands(handle.op)
    cdef EdgeNode* edge = &op_edges(op)[handle.position]
    if not lay_out_edges(op) or not edge.editable or is_gone(target):
        return False
    for value in values.handles:
        if (<Value>value).node == NULL or (<Value>value).node.flags & DEAD:
            return False
    if not may_postpone(sink, op, edge_count(op)):
        return False
    cdef Stack* nodes = <Stack*>allocate_zeroed(1, sizeof(Stack))
    for value in values.handles:
        pin_value((<Value>value).node)
        push(nodes, (<Value>value).node)
    drop_postponed(<Stack*>map_remove(&postponed_operands, edge))
    map_entry(&postponed_operands, edge)[0] = <size_t>nodes
    set_target(edge, target.node)
    return True


cdef void make_postponed_edits() noexcept:
    global postponed_op
    cdef OpNode* op = postponed_op
    cdef size_t index
    postponed_op = NULL
    if postponed_operands.size and not op.flags & DEAD and lay_out_edges(op):
        forward_postponed(op)
    for index in range(postponed_operands.capacity):
        drop_postponed(<Stack*>postponed_operands.slots[index].value)
    free_map(&postponed_operands)
    cdef bint collecting = PyGC_Disable()
    if postponed_attributes and not op.flags & DEAD:
        entries = dict((<DictionaryAttr>op_attributes(op)).items())
        entries.update(postponed_attributes)
        set_attributes(op, as_dictionary({k: v for k, v in entries.items() if v is not None}))
    postponed_attributes.clear()
    if collecting:
        PyGC_Enable()


cdef void forward_postponed(OpNode* op) noexcept:
    cdef Stack forwarded = new_stack()
    cdef uint32_t* counts = new_counters(edge_count(op))
    cdef uint32_t position, offset
    cdef EdgeNode* edge
    cdef Stack* values
    cdef ValueNode* value
    for position in range(edge_count(op)):
        edge = &op_edges(op)[position]
        values = <Stack*>map_get(&postponed_operands, edge) if edge.editable else NULL
        counts[position] = edge.operand_count if values == NULL else values.size
        for offset in range(counts[position]):
            if values == NULL:
                value = op_operands(op)[edge.first_operand + offset].value
            else:
                value = <ValueNode*>values.items[offset]
            push(&forwarded, NULL if value == NULL or value.flags & DEAD else value)
    set_forwarded(op, <ValueNode**>forwarded.items, counts)
    deallocate(counts)
    free_stack(&forwarded)


cdef bint has_lighter_head(BlockNode* block, OpNode* first) noexcept:
    """Whether all that belongs to a block before `first` is less than the ops from there on."""
    cdef OpNode* head = block.first
    cdef OpNode* tail = first
    cdef EdgeNode* edge = block.first_edge
    cdef size_t rest = block.argument_count + LARGE
    while tail != NULL and (head != first or edge != NULL or rest):
        if head != first:
            head = head.next
        elif edge != NULL:
            edge = edge.next
        else:
            rest -= 1
        tail = tail.next
    return tail != NULL


cdef bint split_off_head(Block handle, OpNode* first, Block tail) except -1:
    """Split by moving the head to the new node, and let the two handles trade nodes."""
    cdef BlockNode* old = handle.node
    cdef BlockNode* new = tail.node
    cdef Stack edges = new_stack()
    cdef EdgeNode* edge = old.first_edge
    cdef uint32_t index
    if old.region == NULL or old.flags // OWN_PIN != 1 or not has_lighter_head(old, first):
        return False
    check_editable(tag_block(old))
    link_block(new, old.region, old)
    while old.first != first:
        link_op(old.first, new, NULL)
    while edge != NULL:
        push(&edges, edge)
        edge = edge.next
    while edges.size:
        set_target(<EdgeNode*>pop(&edges), new)
    free_stack(&edges)
    new.arguments, new.argument_count = old.arguments, old.argument_count
    old.arguments, old.argument_count = NULL, 0
    for index in range(new.argument_count):
        new.arguments[index].block = new
        if new.arguments[index].pins:  # the handles keep both counts above zero
            new.pins, old.pins = new.pins + 1, old.pins - 1
    if old.flags & NAMED:
        set_name(new, &new.flags, <str>get_name(old))
        set_name(old, &old.flags, None)
    handle.node, tail.node, new.handle, old.handle = new, old, old.handle, new.handle
    return True
