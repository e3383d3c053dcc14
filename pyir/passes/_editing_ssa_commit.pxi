# Part of _editing.pyx: making what was planned. However many variables there are, each terminator
# and each op with regions is rebuilt once.

cdef int commit_plans(Renamer renamer) except -1:
    cdef Editor editor = renamer.editor
    cdef PointerMap rebuilt = new_map()
    cdef size_t at
    cdef Event* event
    cdef Version* version
    # Whatever a dialect may fail to build is built before the IR is taken apart.
    for at in range(renamer.appendices.size):
        prepare(renamer, (<Appendix*>renamer.appendices.items[at]).version)
    for at in range(renamer.reads.size):
        prepare(renamer, (<Event*>renamer.reads.items[at]).before)
    try:
        for at in range(renamer.created.size):
            version = <Version*>renamer.created.items[at]
            if version.kind == CARRIED:
                add_region_arguments(renamer, version.nest)
            else:
                variable = version.variable
                version.value = editor.append_argument(version.block, variable.type, variable.near)
        add_results(renamer, &rebuilt)
        for at in range(renamer.reads.size):  # adding operands would move these
            event = <Event*>renamer.reads.items[at]
            if event.op == NULL:
                change_operand(editor.sink, event.use, value_of(renamer, event.before))
        add_operands(renamer, &rebuilt)
    finally:
        free_map(&rebuilt)
    for at in range(renamer.reads.size):
        event = <Event*>renamer.reads.items[at]
        if event.op != NULL:
            editor.replace(event.op, value_of(renamer, event.before))
    return 0


cdef inline int prepare(Renamer renamer, Version* version) except -1:
    cdef Variable* variable = version.variable
    if version.kind == UNDEFINED and version.value == NULL:
        template = renamer.editor.template("undefined", variable.near, <object>variable.type, None)
        version.value = renamer.editor.at_entry(template, variable.near)
    return 0


cdef ValueNode* value_of(Renamer renamer, Version* start) except NULL:
    """What was written may itself be a read that is being replaced."""
    cdef Version* version = start
    cdef Version* following
    while True:
        if version.is_busy:  # only if the IR does not verify
            version = version.variable.undefined
        prepare(renamer, version)
        following = <Version*>map_get(&renamer.replaced, version.value)
        if following == NULL:
            break
        version.is_busy, version = True, following
    cdef ValueNode* value = version.value
    while start.is_busy:
        following = <Version*>map_get(&renamer.replaced, start.value)
        start.is_busy, start.value = False, value
        start = following
    return value


cdef int add_region_arguments(Renamer renamer, Event* nest) except -1:
    cdef Editor editor = renamer.editor
    cdef OpNode* op = nest.op
    cdef Variable* variable = nest.after.variable
    cdef PointerMap copies = new_map()
    cdef uint32_t index
    cdef bint passes = growing_group(op, False) != FIXED
    for index in range(region_count(op)):
        region = &op_regions(op)[index]
        if region.first == NULL:
            exit = editor.copy(bare_exit(op), &copies, editor.add_block(region, NULL), NULL)
            map_entry(&renamer.nests, region)[0] = <size_t>exit
        if map_get(&renamer.nests, region):
            append(renamer, <OpNode*>map_get(&renamer.nests, region), NULL, nest.before)
        elif passes or nest.entries[index] != NULL:
            argument = editor.append_argument(region.first, variable.type, variable.near)
            if nest.entries[index] != NULL:
                nest.entries[index].value = argument
    free_map(&copies)
    return 0


cdef void group_by_op(Stack* appendices, PointerMap* lists, Stack* ops) noexcept:
    """Chain the appendices of each op, in their order."""
    cdef size_t at
    for at in reversed(range(appendices.size)):
        appendix = <Appendix*>appendices.items[at]
        first = <Appendix**>map_entry(lists, appendix.op)
        if first[0] == NULL:
            push(ops, appendix.op)
        appendix.next, first[0] = first[0], appendix


cdef int add_results(Renamer renamer, PointerMap* rebuilt) except -1:
    cdef Stack results = new_stack(), ops = new_stack()
    cdef PointerMap lists = new_map()
    cdef size_t at
    for at in range(renamer.created.size):
        version = <Version*>renamer.created.items[at]
        if version.kind == CARRIED:
            appendix = <Appendix*>renamer.editor.allocate(sizeof(Appendix))
            appendix.op, appendix.version = version.nest.op, version
            push(&results, appendix)
    group_by_op(&results, &lists, &ops)
    try:
        for at in range(ops.size):
            op = <OpNode*>ops.items[at]
            new = with_more_results(renamer, op, <Appendix*>map_get(&lists, op))
            map_entry(rebuilt, op)[0] = <size_t>new
    finally:
        free_stack(&results)
        free_stack(&ops)
        free_map(&lists)
    return 0


cdef OpNode* with_more_results(Renamer renamer, OpNode* old, Appendix* added) except NULL:
    cdef Editor editor = renamer.editor
    cdef Stack kept = new_stack()
    cdef Appendix* each = added
    cdef uint32_t at, count = old.result_count
    while each != NULL:
        count, each = count + 1, each.next
    cdef OpNode* new = new_op(<OpInfo>old.info, old.operand_count, count, 0, region_count(old))
    editor.hold(old)
    editor.hold(new)
    set_properties(new, <DictionaryAttr>old.properties)
    set_attributes(new, <DictionaryAttr>op_attributes(old))
    set_op_place(new, op_place(old))
    for at in range(old.operand_count):
        set_use(&op_operands(new)[at], op_operands(old)[at].value)
    for at in range(count):
        result = &op_results(new)[at]
        if at < old.result_count:
            set_type(result, <Type>op_results(old)[at].type)
            push(&kept, result)
            version = new_version(renamer, KNOWN, result)
            map_entry(&renamer.replaced, &op_results(old)[at])[0] = <size_t>version
        else:
            set_type(result, <Type>added.version.variable.type)
            added.version.value, added = result, added.next
    try:
        insert_op(editor.sink, new, old.block, old)
        for at in range(region_count(old)):
            move_blocks(editor.sink, &op_regions(old)[at], &op_regions(new)[at], NULL)
        replace_op(editor.sink, old, &kept)
    finally:
        free_stack(&kept)
    return new


cdef int add_operands(Renamer renamer, PointerMap* rebuilt) except -1:
    cdef Stack ops = new_stack(), values = new_stack()
    cdef PointerMap lists = new_map()
    group_by_op(&renamer.appendices, &lists, &ops)
    try:
        while ops.size:
            op = <OpNode*>pop(&ops)
            added, values.size = <Appendix*>map_get(&lists, op), 0
            if added.edge != NULL:
                extend_edges(renamer, op, added, &values)
            elif map_get(rebuilt, op):
                extend_flow(renamer, <OpNode*>map_get(rebuilt, op), False, added, &values)
            else:
                extend_flow(renamer, op, True, added, &values)
    finally:
        free_stack(&ops)
        free_stack(&values)
        free_map(&lists)
    return 0


cdef int extend_edges(Renamer renamer, OpNode* op, Appendix* added, Stack* values) except -1:
    cdef uint32_t at, offset, count = edge_count(op)
    cdef uint32_t* counts = <uint32_t*>renamer.editor.allocate(2 * count * sizeof(uint32_t))
    cdef uint32_t* cursors = counts + count
    cdef Appendix* each = added
    while each != NULL:
        each.version.value = value_of(renamer, each.version)
        counts[each.edge - op_edges(op)] += 1
        each = each.next
    check_editable(op)
    if not lay_out_edges(op):
        raise IRError("an op was defined anew while a pass was editing it")
    for at in range(count):
        edge = &op_edges(op)[at]
        for offset in range(edge.operand_count):
            push(values, op_operands(op)[edge.first_operand + offset].value)
        cursors[at] = values.size
        for offset in range(counts[at]):
            push(values, NULL)
        counts[at] += edge.operand_count
    while added != NULL:
        at = added.edge - op_edges(op)
        values.items[cursors[at]] = added.version.value
        cursors[at] += 1
        added = added.next
    set_forwarded(op, <ValueNode**>values.items, counts)
    report(renamer.editor.sink, OP_MODIFIED, op, NULL)
    return 0


cdef int extend_flow(
    Renamer renamer, OpNode* op, bint returned, Appendix* added, Stack* values
) except -1:
    cdef int group = growing_group(op, returned)
    cdef Span span = Span(0, 0)
    cdef uint32_t at
    if group != FIXED:
        table = <ControlTable>control_table(op)
        find_operands(op, table.returned if returned else table.passed, &span)
    for at in range(span.start + span.count):
        push(values, op_operands(op)[at].value)
    while added != NULL:
        push(values, value_of(renamer, added.version))
        added = added.next
    for at in range(span.start + span.count, op.operand_count):
        push(values, op_operands(op)[at].value)
    properties = <DictionaryAttr>op.properties
    if group >= 0 and (<OpInfo>op.info).operand_groups.sizes_name is not None:
        freeze(op)
        try:
            name = (<OpInfo>op.info).operand_groups.sizes_name
            properties = with_more_operands(properties, name, group, values.size - op.operand_count)
        finally:
            thaw(op)
    return change_operands(renamer.editor.sink, op, values, properties)
