# Part of _verifier.pyx: the rules that can be checked by looking at one op and its blocks.

cdef int refuse(OpNode* op, str message, OpNode* other=NULL, str role="") except -1:
    raise failure(op_handle(op), message, op_handle(other), role)


cdef int check_links(OpNode* op) except -1:
    """The op is where its neighbours and the use lists say, and lacks no operand or successor."""
    cdef uint32_t index
    cdef Use* use
    cdef EdgeNode* edge
    if op.block != NULL and (
        (op.block.first if op.previous == NULL else op.previous.next) != op
        or (op.block.last != op if op.next == NULL else op.next.block != op.block)
    ):
        return refuse(op, "is not linked into its block")
    for index in range(op.operand_count):
        use = &op_operands(op)[index]
        if use.value == NULL or use.value.flags & DEAD:
            return refuse(op, f"operand #{index} is null: its definition is gone")
        if use.owner != op or (use.value.first_use != use and use.back[0] != use) or (
            use.next != NULL and use.next.value != use.value
        ):
            return refuse(op, f"operand #{index} is not in the use list of its value")
    for index in range(op.result_count):
        use = op_results(op)[index].first_use
        if use != NULL and use.value != &op_results(op)[index]:
            return refuse(op, f"result #{index} has the use list of another value")
    for index in range(edge_count(op)):
        edge = &op_edges(op)[index]
        if edge.target == NULL:
            return refuse(op, f"successor #{index} is null: its block is gone")
        if edge.owner != op or (edge.target.first_edge != edge and edge.back[0] != edge) or (
            edge.next != NULL and edge.next.target != edge.target
        ):
            return refuse(op, f"successor #{index} is not in the use list of its block")
    return 0


cdef int check_op(OpNode* op, Schema schema, bint is_first_of_shape) except -1:
    cdef uint32_t traits = op_traits(op), index
    cdef str objection = None
    if schema is not None and (is_first_of_shape or schema.has_entry_rule):
        try:
            objection = schema.objection(op) if is_first_of_shape else schema.entry_objection(op)
        except Exception as error:
            raise_for_check(op_handle(op), error)
        if objection is not None:
            return refuse(op, objection)
    if traits & TERMINATOR and op.next != NULL:
        return refuse(op, "must be the last operation in the parent block")
    if traits & CONSTANT_LIKE and (op.operand_count or op.result_count != 1):
        return refuse(op, "is constant-like, so it must have no operands and one result")
    if edge_count(op):
        check_edges(op)
    for index in range(region_count(op)):
        check_region(op, index)
    if traits & SYMBOL:
        check_symbol(op, schema is not None)
    if traits & SYMBOL_TABLE:
        check_symbol_table(op)
    return 0


cdef int check_edges(OpNode* op) except -1:
    cdef uint32_t index, offset
    cdef EdgeNode* edge
    cdef ValueNode* value
    # The checks of the fields may have run Python, and so freed what lay in another tree.
    check_links(op)
    if op.next != NULL:
        return refuse(op, "has block successors, so it must terminate its parent block")
    for index in range(edge_count(op)):
        edge = &op_edges(op)[index]
        if op.block == NULL or op.block.region == NULL or edge.target.region != op.block.region:
            return refuse(op, f"successor #{index} is a block of a different region")
        if edge.target.previous == NULL:
            return refuse(op, "branches to the entry block, which may not have predecessors")
        if not lay_out_edges(op) or not edge.editable:
            continue
        if edge.produced + edge.operand_count != edge.target.argument_count:
            return refuse(
                op,
                f"branch has {edge.produced + edge.operand_count} operands for successor "
                f"#{index}, but target block has {edge.target.argument_count}",
            )
        for offset in range(edge.operand_count):
            value = op_operands(op)[edge.first_operand + offset].value
            if value.type != edge.target.arguments[edge.produced + offset].value.type:
                given = <object>value.type
                expected = <object>edge.target.arguments[edge.produced + offset].value.type
                return refuse(
                    op,
                    f"type mismatch for bb argument #{edge.produced + offset} of successor "
                    f"#{index}: expected '{expected}', but got '{given}'",
                )
    return 0


cdef int check_region(OpNode* op, uint32_t index) except -1:
    cdef RegionNode* region = &op_regions(op)[index]
    cdef BlockNode* block = region.first
    cdef BlockNode* previous = NULL
    cdef uint32_t count = 0
    cdef bint needs_terminator = (
        region.block_count > 1 or op_traits(op) & (REGISTERED | NO_TERMINATOR) == REGISTERED
    )
    if op_traits(op) & SINGLE_BLOCK and region.block_count > 1:
        return refuse(op, f"expects region #{index} to have 0 or 1 blocks")
    while block != NULL and block.region == region and block.previous == previous:
        if needs_terminator and block.last == NULL:
            return refuse(
                op, f"has an empty block (#{count} of region #{index}), which needs a terminator"
            )
        if needs_terminator and not might_be_terminator(block.last):
            return refuse(block.last, "ends a block with no terminator")
        previous, block, count = block, block.next, count + 1
    if block != NULL or previous != region.last or count != region.block_count:
        return refuse(op, f"has a block that is not linked into region #{index}")
    return 0


cdef int check_symbol(OpNode* op, bint name_was_checked) except -1:
    cdef PyObject* name = symbol_name(op)
    if name == NULL and name_was_checked:
        return 0
    if name == NULL or type(<object>name) is not StringAttr:
        return refuse(op, "requires string attribute 'sym_name'")
    cdef PyObject* visibility = (<DictionaryAttr>op.properties).find("sym_visibility")
    if visibility == NULL:
        visibility = (<DictionaryAttr>op_attributes(op)).find("sym_visibility")
    if visibility != NULL and <object>visibility not in VISIBILITIES:
        return refuse(
            op,
            'visibility expected to be one of ["public", "private", "nested"], '
            f"but got {<object>visibility}",
        )
    cdef OpNode* parent = parent_op(op)
    if parent != NULL and op_traits(parent) & (REGISTERED | SYMBOL_TABLE) == REGISTERED:
        return refuse(op, "is a symbol, so its parent must have the SymbolTable trait")
    return 0


cdef int check_symbol_table(OpNode* table) except -1:
    if region_count(table) != 1 or op_regions(table).block_count != 1:
        return refuse(table, "is a symbol table, so it must have exactly one region of one block")
    cdef PointerMap symbols = new_map()
    cdef OpNode* op = op_regions(table).first.first
    cdef OpNode* earlier = NULL
    cdef PyObject* name = NULL
    cdef size_t* entry
    while op != NULL:
        name = symbol_name(op)
        if name != NULL and type(<object>name) is StringAttr:
            entry = map_entry(&symbols, name)
            earlier, entry[0] = <OpNode*>entry[0], <size_t>op
            if earlier != NULL:
                break
        op = op.next
    free_map(&symbols)
    if op != NULL:
        return refuse(
            op, f"redefinition of symbol named '{(<object>name).value}'",
            earlier, "see existing symbol definition here",
        )
    return 0
