# Part of _edits.pyx: copying an op with its contents.

cdef inline void copy_name(void* source, void* copy, uint32_t* flags) noexcept:
    set_name(copy, flags, <str>get_name(source))


cdef OpNode* copy_shell(OpNode* op, PointerMap* copies) noexcept:
    """A copy with no operands, successors or blocks yet."""
    cdef OpNode* copy = new_op(
        <OpInfo>op.info, op.operand_count, op.result_count, edge_count(op), region_count(op)
    )
    cdef uint32_t index
    cdef ValueNode* result
    set_properties(copy, <DictionaryAttr>op.properties)
    set_attributes(copy, <DictionaryAttr>op_attributes(op))
    set_op_place(copy, op_place(op))
    for index in range(op.result_count):
        result = &op_results(copy)[index]
        set_type(result, <Type>op_results(op)[index].type)
        map_entry(copies, &op_results(op)[index])[0] = <size_t>result
        if op_results(op)[index].flags & NAMED:
            copy_name(&op_results(op)[index], result, &result.flags)
    return copy


cdef BlockNode* copy_block(BlockNode* block, PointerMap* copies, Stack* pairs) noexcept:
    cdef BlockNode* copy = new_block()
    cdef OpNode* op = block.first
    cdef ArgumentNode* source
    cdef ValueNode* argument
    cdef uint32_t index
    map_entry(copies, block)[0] = <size_t>copy
    if block.flags & NAMED:
        copy_name(block, copy, &copy.flags)
    for index in range(block.argument_count):
        source = block.arguments[index]
        argument = insert_argument(copy, index, <Type>source.value.type, source.place)
        map_entry(copies, source)[0] = <size_t>argument
        if source.value.flags & NAMED:
            copy_name(source, argument, &argument.flags)
    while op != NULL:
        link_op(copy_shell(op, copies), copy, NULL)
        push(pairs, op)
        push(pairs, copy.last)
        op = op.next
    return copy


cdef inline void* copy_or_same(PointerMap* copies, void* original) noexcept:
    cdef size_t copy = map_get(copies, original) if original != NULL else 0
    return <void*>copy if copy else original


cdef OpNode* clone_op(OpNode* op, PointerMap* copies) noexcept:
    global edits
    edits += 1  # the copy may lie where an op that something is known of once did
    cdef Stack pairs = new_stack()
    cdef OpNode* root = copy_shell(op, copies)
    push(&pairs, op)
    push(&pairs, root)
    copy_contents(&pairs, copies)
    return root


cdef OpNode* clone_region(RegionNode* region, OpInfo holder, PointerMap* copies) noexcept:
    global edits
    edits += 1  # as in `clone_op`
    cdef Stack pairs = new_stack()
    cdef OpNode* root = new_op(holder, 0, 0, 0, 1)
    copy_blocks(region, op_regions(root), copies, &pairs)
    copy_contents(&pairs, copies)
    return root


cdef void copy_blocks(
    RegionNode* region, RegionNode* copy, PointerMap* copies, Stack* pairs
) noexcept:
    cdef BlockNode* block = region.first
    while block != NULL:
        link_block(copy_block(block, copies, pairs), copy, NULL)
        block = block.next


cdef void copy_contents(Stack* pairs, PointerMap* copies) noexcept:
    """Fill in each (op, shell). Definitions are copied before uses, since a use may come first."""
    cdef OpNode* op
    cdef OpNode* copy
    cdef size_t position = 0
    cdef uint32_t index
    while position < pairs.size:
        op, copy = <OpNode*>pairs.items[position], <OpNode*>pairs.items[position + 1]
        for index in range(region_count(op)):
            copy_blocks(&op_regions(op)[index], &op_regions(copy)[index], copies, pairs)
        position += 2
    while pairs.size:
        copy = <OpNode*>pop(pairs)
        op = <OpNode*>pop(pairs)
        for index in range(op.operand_count):
            value = <ValueNode*>copy_or_same(copies, op_operands(op)[index].value)
            set_use(&op_operands(copy)[index], value)
        for index in range(edge_count(op)):
            set_target(
                &op_edges(copy)[index], <BlockNode*>copy_or_same(copies, op_edges(op)[index].target)
            )
    free_stack(pairs)
