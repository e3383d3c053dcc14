# Part of _edits.pyx: erasing ops, blocks and block arguments.

cdef void set_doomed(Stack* nodes, Stack* arguments, bint doomed) noexcept:
    cdef size_t index
    cdef BlockNode* block
    cdef OpNode* op
    cdef ValueNode* argument
    cdef uint32_t bit = DOOMED if doomed else 0
    for index in range(nodes.size):
        block = tagged_block(nodes.items[index])
        if block != NULL:
            block.flags = block.flags & ~DOOMED | bit
        else:
            op = <OpNode*>nodes.items[index]
            op.flags = op.flags & ~DOOMED | bit
    for index in range(arguments.size):
        argument = <ValueNode*>arguments.items[index]
        argument.flags = argument.flags & ~DOOMED | bit


cdef OpNode* surviving_user(ValueNode* value) noexcept:
    """An op that would still use `value` once everything DOOMED is gone."""
    cdef Use* use = value.first_use
    cdef ArgumentNode* argument
    while use != NULL:
        if not use.owner.flags & DOOMED:
            argument = forwarded_to(use)
            if argument == NULL or not argument.value.flags & DOOMED:
                return use.owner
        use = use.next
    return NULL


cdef str objection_to_node(void* node):
    """Why a DOOMED op or block cannot go, or None. Makes nothing but strings."""
    cdef BlockNode* block = tagged_block(node)
    cdef OpNode* op = <OpNode*>node
    cdef OpNode* user
    cdef EdgeNode* edge
    cdef uint32_t index
    if block == NULL:
        for index in range(op.result_count):
            user = surviving_user(&op_results(op)[index])
            if user != NULL:
                return f"cannot erase '{name_of(op)}': '{name_of(user)}' still uses its result"
        return None
    for index in range(block.argument_count):
        user = surviving_user(&block.arguments[index].value)
        if user != NULL:
            return f"cannot erase a block: '{name_of(user)}' still uses its argument {index}"
    edge = block.first_edge
    while edge != NULL:
        if not edge.owner.flags & DOOMED:
            return f"cannot erase a block: '{name_of(edge.owner)}' still branches to it"
        edge = edge.next
    return None


cdef str objection_to_argument(ArgumentNode* argument):
    cdef OpNode* user = surviving_user(&argument.value)
    cdef EdgeNode* edge = argument.block.first_edge
    cdef uint32_t index = argument.value.index
    if user != NULL:
        return f"cannot erase block argument {index}: '{name_of(user)}' still uses it"
    while edge != NULL:
        if not edge.owner.flags & DOOMED:
            if not is_editable(edge) or index < edge.produced:
                return (
                    f"cannot erase block argument {index}: "
                    f"'{name_of(edge.owner)}' does not forward an operand to it"
                )
            if is_frozen(edge.owner):
                return f"cannot erase block argument {index}: a branch to it cannot be edited now"
        edge = edge.next
    return None


cdef int check_erasable(Stack* roots, Stack* arguments, size_t unchecked) except -1:
    """Refuse unless all of these can go together. The first `unchecked` roots may have uses."""
    cdef Stack nodes = new_stack()
    cdef size_t index
    cdef str objection = None
    for index in range(roots.size):
        collect_tree(roots.items[index], &nodes)
    set_doomed(&nodes, arguments, True)
    for index in range(unchecked, nodes.size):
        if objection is None:
            objection = objection_to_node(nodes.items[index])
    for index in range(arguments.size):
        if objection is None:
            objection = objection_to_argument(<ArgumentNode*>arguments.items[index])
    set_doomed(&nodes, arguments, False)
    free_stack(&nodes)
    if objection is not None:
        raise IRError(objection)
    return 0


cdef int check_contents_unused(OpNode* op) except -1:
    cdef Stack roots = Stack(<void**>&op, 1, 1), arguments = new_stack()
    return check_erasable(&roots, &arguments, 1)


cdef void push_blocks_in_erasure_order(RegionNode* region, Stack* pending) noexcept:
    cdef Stack blocks = new_stack()
    cdef BlockNode* block = region.first
    cdef size_t index
    while block != NULL:
        visit_in_post_order(block, &blocks)
        block = block.next
    clear_visited(&blocks)
    for index in range(blocks.size):
        push(pending, tag_block(<BlockNode*>blocks.items[index]))
    free_stack(&blocks)


cdef void erase_tree(Sink sink, void* root) noexcept:
    """Erase a pinned op or tagged block, reporting each part just before it goes.

    Inner goes before outer: regions last to first, blocks after their successors, ops last to
    first. So users go before what they use, wherever there is no cycle.
    """
    if is_erased(root):
        return
    if sink is None or (tagged_block(root) == NULL and not region_count(<OpNode*>root)):
        erase_node(sink, root)
        return
    cdef Stack pending = new_stack(), backwards = new_stack()
    cdef BlockNode* block
    cdef OpNode* op
    cdef uint32_t index
    cdef size_t position
    push(&pending, root)
    while pending.size:
        push(&backwards, pop(&pending))
        op = <OpNode*>backwards.items[backwards.size - 1]
        block = tagged_block(op)
        if block == NULL:
            for index in reversed(range(region_count(op))):
                push_blocks_in_erasure_order(&op_regions(op)[index], &pending)
            continue
        op = block.last
        while op != NULL:
            push(&pending, op)
            op = op.previous
    free_stack(&pending)
    pin_all(&backwards)
    for position in reversed(range(backwards.size)):
        erase_node(sink, backwards.items[position])
    unpin_all(&backwards)


cdef void erase_node(Sink sink, void* node) noexcept:
    cdef BlockNode* block = tagged_block(node)
    if block != NULL:
        report(sink, BLOCK_ERASED, block, NULL)
    else:
        report(sink, OP_ERASED, node, NULL)
    if is_erased(node) or is_frozen(node):
        return
    if block != NULL:
        destroy_block(block)
    else:
        destroy_op(<OpNode*>node)


cdef int erase_op(Sink sink, OpNode* op) except -1:
    cdef Stack roots = Stack(<void**>&op, 1, 1), arguments = new_stack()
    cdef uint32_t index
    cdef bint plain = not region_count(op)
    check_editable(op)
    for index in range(op.result_count):
        plain = plain and op_results(op)[index].first_use == NULL
    if not plain:
        check_erasable(&roots, &arguments, 0)
    erase_tree(sink, op)
    return 0


cdef void collect_blocks_of(Stack* arguments, Stack* blocks) noexcept:
    cdef size_t index
    cdef BlockNode* block
    for index in range(arguments.size):
        block = (<ArgumentNode*>arguments.items[index]).block
        if block != NULL and not block.flags & VISITED:
            block.flags |= VISITED
            push(blocks, block)
    clear_visited(blocks)


cdef void prune_edges_into(Sink sink, Stack* arguments) noexcept:
    cdef Stack blocks = new_stack(), branches = new_stack(), nothing = new_stack()
    cdef size_t index, kept = 0
    cdef EdgeNode* edge
    collect_blocks_of(arguments, &blocks)
    for index in range(blocks.size):
        edge = (<BlockNode*>blocks.items[index]).first_edge
        while edge != NULL:
            push(&branches, edge.owner)
            edge = edge.next
    free_stack(&blocks)
    drop_repeated_ops(&branches)
    set_doomed(&nothing, arguments, True)
    for index in range(branches.size):
        if not is_frozen(branches.items[index]) and prune_forwarded(<OpNode*>branches.items[index]):
            branches.items[kept] = branches.items[index]
            kept += 1
    branches.size = kept
    set_doomed(&nothing, arguments, False)
    report_modified(sink, &branches)


cdef void destroy_arguments(Sink sink, Stack* arguments) noexcept:
    cdef Stack blocks = new_stack(), nothing = new_stack()
    cdef size_t index
    for index in range(arguments.size):
        report(sink, ARGUMENT_ERASED, arguments.items[index], NULL)
    collect_blocks_of(arguments, &blocks)
    set_doomed(&nothing, arguments, True)
    for index in range(blocks.size):
        if not is_frozen(tag_block(<BlockNode*>blocks.items[index])):
            destroy_doomed_arguments(<BlockNode*>blocks.items[index])
    set_doomed(&nothing, arguments, False)
    free_stack(&blocks)


cdef int erase_together(Sink sink, Stack* nodes, Stack* arguments) except -1:
    """Erase ops and tagged blocks in the order given, then block arguments.

    They may use each other in any way. The operands forwarded to the arguments go too.
    """
    cdef size_t index
    for index in range(nodes.size):
        check_editable(nodes.items[index])
    for index in range(arguments.size):
        check_editable(value_owner(<ValueNode*>arguments.items[index]))
    check_erasable(nodes, arguments, 0)
    prune_edges_into(sink, arguments)
    for index in range(nodes.size):
        erase_tree(sink, nodes.items[index])
    destroy_arguments(sink, arguments)
    return 0
