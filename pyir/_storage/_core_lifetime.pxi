# Part of _core.pyx: when nodes are made, kept and freed, and the references they hold.
#
# A node's `pins` counts its own pins and its pinned children, so pinning costs O(1) when the
# parent is pinned already.

cdef Stack orphans = new_stack()   # roots that lost their last pin; this stack pins them
cdef Stack released = new_stack()  # last references, whose dropping might run Python
cdef Stack frozen = new_stack()
cdef PointerMap names = new_map(), attribute_table = new_map(), operand_table = new_map()
cdef OpNode* latest_outgrown = NULL  # the last entry of `operand_table` to be asked for
cdef Use* latest_operands = NULL


cdef inline void release(PyObject* reference) noexcept:
    if reference != NULL and reference_count(reference) == 1:
        push(&released, reference)
    else:
        Py_XDECREF(reference)


cdef inline void store(PyObject** slot, PyObject* reference) noexcept:
    Py_XINCREF(reference)
    release(slot[0])
    slot[0] = reference


cdef inline void* parent_node(void* node) noexcept:
    cdef BlockNode* block = tagged_block(node)
    if block != NULL:
        return block_parent(block)
    block = (<OpNode*>node).block
    return tag_block(block) if block != NULL else NULL


cdef inline uint32_t* pins_of(void* node) noexcept:
    cdef BlockNode* block = tagged_block(node)
    return &block.pins if block != NULL else &(<OpNode*>node).pins


cdef inline bint is_dead(void* node) noexcept:
    cdef BlockNode* block = tagged_block(node)
    return (block.flags if block != NULL else (<OpNode*>node).flags) & DEAD


cdef inline void add_pin(void* node) noexcept:
    while node != NULL:
        pins_of(node)[0] += 1
        if pins_of(node)[0] > 1:
            return
        node = parent_node(node)


cdef inline bint remove_pin(void* node) noexcept:
    while pins_of(node)[0] == 1:
        if parent_node(node) == NULL:
            push(&orphans, node)
            return True
        pins_of(node)[0] = 0
        node = parent_node(node)
    pins_of(node)[0] -= 1
    return False


cdef void pin_node(void* node) noexcept:
    if tagged_block(node) != NULL:
        tagged_block(node).flags += OWN_PIN
    add_pin(node)


cdef bint unpin_node(void* node) noexcept:
    if tagged_block(node) != NULL:
        tagged_block(node).flags -= OWN_PIN
    return remove_pin(node)


cdef void pin_op(OpNode* op) noexcept:
    add_pin(op)


cdef void pin_block(BlockNode* block) noexcept:
    pin_node(tag_block(block))


cdef bint unpin_op(OpNode* op) noexcept:
    return remove_pin(op)


cdef bint unpin_block(BlockNode* block) noexcept:
    return unpin_node(tag_block(block))


cdef void pin_value(ValueNode* value) noexcept:
    cdef ArgumentNode* argument = <ArgumentNode*>value
    if not value.flags & IS_ARGUMENT:
        pin_node(defining_op(value))
        return
    argument.pins += 1
    if argument.pins == 1:
        add_pin(tag_block(argument.block))


cdef bint unpin_value(ValueNode* value) noexcept:
    cdef ArgumentNode* argument = <ArgumentNode*>value
    if not value.flags & IS_ARGUMENT:
        return unpin_node(defining_op(value))
    argument.pins -= 1
    if argument.pins:
        return False
    if value.flags & DEAD:
        free_argument(argument)
        return False
    return remove_pin(tag_block(argument.block))


cdef void settle() noexcept:
    """Free the trees that nothing holds, and drop the references put aside. May run Python."""
    cdef void* node
    while orphans.size or released.size:
        if not orphans.size:
            Py_XDECREF(<PyObject*>pop(&released))
            continue
        announce_change()
        node = pop(&orphans)
        if pins_of(node)[0] > 1 or parent_node(node) != NULL:
            remove_pin(node)
            continue
        if not is_dead(node):
            destroy_tree(node)
        if tagged_block(node) != NULL:
            free_block(tagged_block(node))
        else:
            free_op(<OpNode*>node)
    if orphans.capacity > 4096:
        free_stack(&orphans)
    if released.capacity > 4096:
        free_stack(&released)


cdef void* root_of(void* node) noexcept:
    while parent_node(node) != NULL:
        node = parent_node(node)
    return node


cdef void freeze(void* node) noexcept:
    pin_node(node)
    push(&frozen, node)


cdef void thaw(void* node) noexcept:
    # Threads do not thaw in the order in which they froze.
    cdef size_t index = frozen.size - 1
    while frozen.items[index] != node:
        index -= 1
    frozen.items[index] = frozen.items[frozen.size - 1]
    frozen.size -= 1
    unpin_node(node)


cdef bint is_frozen(void* node) noexcept:
    cdef size_t index
    if frozen.size:
        node = root_of(node)
    for index in range(frozen.size):
        if root_of(frozen.items[index]) == node:
            return True
    return False


cdef OpNode* new_op(
    OpInfo info, uint32_t operands, uint32_t results, uint32_t successors, uint32_t regions
) noexcept:
    cdef size_t head = sizeof(OpNode) + results * sizeof(ValueNode)
    if successors or regions:
        head += sizeof(Control) + successors * sizeof(EdgeNode) + regions * sizeof(RegionNode)
    cdef size_t size = head + operands * sizeof(Use)
    cdef OpNode* op = <OpNode*>allocate_node(size)
    cdef uint32_t index
    announce_change()
    op.flags = grains_for(size) << GRAINS_SHIFT
    store(&op.info, <PyObject*>info)
    store(&op.properties, <PyObject*>EMPTY_DICTIONARY)
    op.operand_count, op.result_count = operands, results
    for index in range(results):
        op_results(op)[index].index = index
    if successors or regions:
        op.flags |= HAS_CONTROL
        op_control(op).edge_count, op_control(op).region_count = successors, regions
        for index in range(successors):
            op_edges(op)[index].owner = op
        for index in range(regions):
            op_regions(op)[index].owner = op
    for index in range(operands):
        op_operands(op)[index].owner = op
    return op


cdef BlockNode* new_block() noexcept:
    return <BlockNode*>allocate_node(sizeof(BlockNode))


cdef ValueNode* insert_argument(BlockNode* block, uint32_t index, Type type, Place place) noexcept:
    cdef ArgumentNode* argument = <ArgumentNode*>allocate_node(sizeof(ArgumentNode))
    argument.value.flags, argument.block = IS_ARGUMENT, block
    set_type(&argument.value, type)
    set_argument_place(argument, place)
    if not block.argument_count & (block.argument_count - 1):  # the room is a power of two
        block.arguments = <ArgumentNode**>reallocate(
            block.arguments, (2 * <size_t>block.argument_count or 1) * sizeof(void*)
        )
    memmove(
        block.arguments + index + 1,
        block.arguments + index,
        (block.argument_count - index) * sizeof(void*),
    )
    block.arguments[index] = argument
    block.argument_count += 1
    for index in range(index, block.argument_count):
        block.arguments[index].value.index = index
    return &argument.value


cdef inline void kill_value(ValueNode* value) noexcept:
    replace_uses(value, NULL)
    if value.flags & COUNTED:
        take_entry(&use_counts, value)
    if value.flags & NAMED:
        set_name(value, &value.flags, None)
    store(&value.type, NULL)
    value.flags = value.flags & IS_ARGUMENT | DEAD


cdef void kill_argument(ArgumentNode* argument) noexcept:
    kill_value(&argument.value)
    store(&argument.place.base, NULL)
    if argument.pins:
        remove_pin(tag_block(argument.block))
        argument.block = NULL
    else:
        free_argument(argument)


cdef void destroy_doomed_arguments(BlockNode* block) noexcept:
    cdef uint32_t index, kept = 0
    cdef ArgumentNode* argument
    for index in range(block.argument_count):
        argument = block.arguments[index]
        if argument.value.flags & DOOMED:
            kill_argument(argument)
        else:
            block.arguments[kept], argument.value.index = argument, kept
            kept += 1
    block.argument_count = kept


cdef inline void free_op(OpNode* op) noexcept:
    release(op.info)
    release(op.properties)
    free_node(op, op.flags >> GRAINS_SHIFT)


cdef void kill_op(OpNode* op) noexcept:
    """Destroy an op whose regions are empty. Its name stays for as long as its memory."""
    cdef uint32_t index
    if op.block != NULL:
        unlink_op(op)
    drop_operands(op)
    for index in range(edge_count(op)):
        set_target(&op_edges(op)[index], NULL)
    for index in range(region_count(op)):
        forget_trees(&op_regions(op)[index])
    for index in range(op.result_count):
        kill_value(&op_results(op)[index])
    store(&op.properties, <PyObject*>EMPTY_DICTIONARY)
    set_attributes(op, EMPTY_DICTIONARY)
    store(&op.place_base, NULL)
    op.flags |= DEAD
    forget_layout(op)
    if not op.pins:
        free_op(op)


cdef void kill_block(BlockNode* block) noexcept:
    """Destroy an empty block."""
    cdef uint32_t index
    for index in range(block.argument_count):
        kill_argument(block.arguments[index])
    deallocate(block.arguments)
    block.arguments, block.argument_count = NULL, 0
    while block.first_edge != NULL:
        set_target(block.first_edge, NULL)
    if block.region != NULL:
        unlink_block(block)
    forget_symbols(block)
    if block.flags & COUNTED:
        deallocate(take_entry(&bookmarks, block))
    if block.flags & NAMED:
        set_name(block, &block.flags, None)
    block.flags = DEAD
    if not block.pins:
        free_block(block)


cdef void destroy_tree(void* root) noexcept:
    """Destroy an op or a tagged block with its contents, last to first."""
    cdef Stack pending = new_stack()
    cdef BlockNode* block
    cdef OpNode* op
    cdef uint32_t index
    cdef size_t size
    push(&pending, root)
    while pending.size:
        block = tagged_block(pending.items[pending.size - 1])
        if block != NULL:
            while block.last != NULL and not region_count(block.last):
                kill_op(block.last)
            if block.last != NULL:
                push(&pending, block.last)
            else:
                kill_block(tagged_block(pop(&pending)))
            continue
        op, size = <OpNode*>pending.items[pending.size - 1], pending.size
        for index in range(region_count(op)):
            block = op_regions(op)[index].first
            while block != NULL:
                push(&pending, tag_block(block))
                block = block.next
        if pending.size == size:
            kill_op(<OpNode*>pop(&pending))
    free_stack(&pending)


cdef void destroy_op(OpNode* op) noexcept:
    if region_count(op):
        destroy_tree(op)
    else:
        kill_op(op)


cdef void destroy_block(BlockNode* block) noexcept:
    destroy_tree(tag_block(block))


cdef void set_type(ValueNode* value, Type type) noexcept:
    store(&value.type, <PyObject*>type)


cdef void set_properties(OpNode* op, DictionaryAttr properties) noexcept:
    unindex_symbol(op)
    store(&op.properties, <PyObject*>properties)
    index_symbol(op)
    forget_layout(op)


cdef void set_attributes(OpNode* op, DictionaryAttr attributes) noexcept:
    if attributes is EMPTY_DICTIONARY and not op.flags & HAS_ATTRIBUTES:
        return
    unindex_symbol(op)
    if attributes is EMPTY_DICTIONARY:
        release(<PyObject*>take_entry(&attribute_table, op))
        op.flags &= ~HAS_ATTRIBUTES
    else:
        store(<PyObject**>map_entry(&attribute_table, op), <PyObject*>attributes)
        op.flags |= HAS_ATTRIBUTES
    index_symbol(op)


cdef PyObject* op_attributes(OpNode* op) noexcept:
    if op.flags & HAS_ATTRIBUTES:
        return <PyObject*>map_get(&attribute_table, op)
    return <PyObject*>EMPTY_DICTIONARY


cdef Use* outgrown_operands(OpNode* op) noexcept:
    global latest_outgrown, latest_operands
    if op != latest_outgrown:
        latest_outgrown, latest_operands = op, <Use*>map_get(&operand_table, op)
    return latest_operands


cdef void* take_entry(PointerMap* side_table, void* node) noexcept:
    cdef size_t value = map_remove(side_table, node)
    if not side_table.size:
        free_map(side_table)
    return <void*>value


cdef void set_op_place(OpNode* op, Place place) noexcept:
    store(&op.place_base, place.base)
    op.line, op.column = place.line, place.column


cdef void set_argument_place(ArgumentNode* argument, Place place) noexcept:
    cdef tuple position
    if place.base != NULL and type(<object>place.base) is hooks.file_location:
        position = (<Attribute>place.base)._parameters
        if 0 <= position[1] <= UINT32_MAX and 0 <= position[2] <= UINT32_MAX:
            filename = position[0]
            place = Place(<PyObject*>filename, position[1], position[2])
    keep_place(&argument.place, place)


cdef void keep_place(Place* owner, Place place) noexcept:
    store(&owner.base, place.base)
    owner[0] = place


cdef void set_name(void* value_or_block, uint32_t* flags, str name) noexcept:
    if name is not None:
        store(<PyObject**>map_entry(&names, value_or_block), <PyObject*>name)
        flags[0] |= NAMED
    elif flags[0] & NAMED:
        release(<PyObject*>take_entry(&names, value_or_block))
        flags[0] &= ~NAMED


cdef PyObject* get_name(void* value_or_block) noexcept:
    return <PyObject*>map_get(&names, value_or_block)
