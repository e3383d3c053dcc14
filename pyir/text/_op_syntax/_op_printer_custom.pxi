# Part of _op_printer.pyx: decides whether an op can have its custom form, and runs its format.

cdef bint fits_fields(OpNode* op, Syntax syntax) except -1:
    cdef uint32_t index
    for index in range(op.operand_count):
        if op_operands(op)[index].value == NULL:
            return False
    return has_targets(op) and syntax.schema.objection(op) is None


cdef inline bint has_targets(OpNode* op) noexcept:
    cdef uint32_t index
    for index in range(edge_count(op)):
        if op_edges(op)[index].target == NULL:
            return False
    return True


cdef inline bint has_plain_control(OpNode* op, Syntax syntax) noexcept:
    """The conditions for a custom form that do not follow from the op's shape."""
    return has_targets(op) and not (
        (syntax.terminator is not None and lacks_terminator(op))
        or (syntax.has_hooks and needs_entry_label(op))
    )


cdef bint suits_syntax(OpNode* op, Syntax syntax, bint is_valid) except -1:
    """Whether the custom form would read back as this op.

    A format loses nothing of an op that fits its fields. Hooks may rely on `verify_op` as well.
    """
    cdef tuple entries = (<DictionaryAttr>op.properties)._parameters
    cdef Py_ssize_t index
    for index in range(0, len(entries), 2):
        if entries[index] not in syntax.declared:
            return False
    entries = (<DictionaryAttr>op_attributes(op))._parameters
    for index in range(0, len(entries), 2):
        if entries[index] in syntax.declared:
            return False
    is_valid &= (<OpInfo>op.info).verifier_cache is not None  # else its class is new since then
    if not (is_valid or fits_fields(op, syntax)) or not syntax.schema.has_inferable_types(op):
        return False
    if syntax.has_hooks and syntax.verify_op is not None and not is_valid:
        try:
            syntax.verify_op(op_handle(op))
        except Exception:  # it counts on nested ops being valid, so it may fail in any way
            return False
    return syntax.fits_syntax is None or syntax.fits_syntax(op_handle(op))


cdef bint needs_entry_label(OpNode* op) noexcept:
    """Whether an entry block would be lost without its label, which a hook may leave out."""
    cdef uint32_t index
    cdef BlockNode* entry
    for index in range(region_count(op)):
        entry = op_regions(op)[index].first
        if entry == NULL:
            continue
        if entry.first_edge != NULL:
            return True
        if entry.first == NULL and (entry.next != NULL or not op_traits(op) & NO_TERMINATOR):
            return True
    return False


cdef bint lacks_terminator(OpNode* op) noexcept:
    cdef uint32_t index
    cdef BlockNode* block
    for index in range(region_count(op)):
        block = op_regions(op)[index].last
        if block != NULL and (block.last == NULL or not op_traits(block.last) & TERMINATOR):
            return True
    return False


cdef inline bint is_bare(OpNode* op, OpInfo info) noexcept:
    """Whether it is just what the parser would make of its name."""
    cdef uint32_t index
    cdef BlockNode* block
    for index in range(region_count(op)):
        block = op_regions(op)[index].first
        if block == NULL or block.next != NULL or block.first != NULL or block.argument_count:
            return False
    return not (op.operand_count or op.result_count or edge_count(op)) and (
        op_attributes(op) == <PyObject*>EMPTY_DICTIONARY
        and <object>op.properties is (
            EMPTY_DICTIONARY if info.schema is None else (<Schema>info.schema).default_properties
        )
    )


cdef OpNode* implicit_terminator(Syntax syntax, RegionNode* region) except? NULL:
    cdef OpNode* op = region.first.last
    if syntax.terminator is None or region.block_count != 1 or op == NULL:
        return NULL
    cdef OpInfo info = <OpInfo>op.info
    if op.previous != NULL and op_traits(op.previous) & TERMINATOR:
        return NULL
    return op if info.name == syntax.terminator and is_bare(op, info) else NULL


cdef int continue_custom(Printer printer, Frame frame) except -1:
    """Go on until a region opens or the op is complete."""
    cdef list steps = frame.syntax.steps
    cdef Step step
    resume_recording(printer, frame)
    if frame.hook is not None and resume_hook(printer, frame):
        return 0
    while frame.next_step < len(steps):
        step = <Step>steps[frame.next_step]
        if step.kind == REGIONS:
            if open_listed_region(printer, frame, step):
                return 0
            frame.next_step += 1
            continue
        frame.next_step += 1
        if step.spaced and (step.kind != VALUE or stored(frame.op, step.fields[0]) is not None):
            write_char(printer, b" ")
        if step.kind != HOOK:
            write_step(printer, frame, step)
        elif start_hook(printer, frame, step):
            return 0
    if printer.recording is not None:
        record(printer, THE_END, 0)
    return end_op(printer, frame.op)


cdef bint open_listed_region(Printer printer, Frame frame, Step step) except -1:
    cdef Span span = span_of(frame.op, step.fields)
    cdef uint32_t index = frame.next_region
    if index == 0 and step.spaced:
        write_char(printer, b" ")
    if index == span.count:
        frame.next_region = 0
        return False
    if index:
        write(printer, ", ")
    frame.next_region += 1
    open_region(printer, frame, &op_regions(frame.op)[span.start + index], True, False)
    return True


cdef Span span_of(OpNode* op, tuple fields) noexcept:
    """The place of fields of one kind that follow one another."""
    cdef Span first = Span(0, 0), last = Span(0, 0)
    if not fields or not (<Field>fields[0]).locate(op, &first):
        return Span(0, 0)
    if len(fields) == 1 or not (<Field>fields[-1]).locate(op, &last):
        return first
    return Span(first.start, last.start + last.count - first.start)


cdef inline Attribute stored(OpNode* op, Field field):
    cdef PyObject* found = (<DictionaryAttr>op.properties).find(field.property_name)
    return field.default if found == NULL else <Attribute>found


cdef bint is_present(OpNode* op, tuple fields) except -1:
    cdef Field field
    cdef Span span = Span(0, 0)
    for field in fields:
        if field.kind == ATTRIBUTE:
            if stored(op, field) is not field.default:
                return True
        elif field.locate(op, &span) and span.count:
            if field.kind != REGION or field.arity != SINGLE:
                return True
            if op_regions(op)[span.start].first != NULL:
                return True
    return False


cdef int write_step(Printer printer, Frame frame, Step step) except -1:
    cdef OpNode* op = frame.op
    if step.kind == LITERAL:
        write_text(printer, step.text)
    elif step.style == IN_SEGMENTS:
        write_segments(printer, op, step)
    elif step.kind == OPERANDS:
        write_fields(printer, op, step.fields, False)
    elif step.kind == TYPES and step.style == STRIPPED:
        for index, type in enumerate(field_types(op, step.fields)):
            write(printer, b", " if index else b"")
            printer.print_stripped(type)
    elif step.kind == TYPES:
        write_fields(printer, op, step.fields, True)
    elif step.kind == GROUP:
        if is_present(op, step.fields) == step.inverted:
            frame.next_step = step.target
    elif step.kind == JUMP:
        frame.next_step = step.target
    elif step.kind == ATTR_DICT:
        write_attr_dict(printer, frame, frame.syntax.shown, step.is_keyword)
    elif step.kind == VALUE:
        write_attribute(printer, step, stored(op, step.fields[0]))
    elif step.kind == FUNCTIONAL_TYPE:
        write_functional_type(printer, field_types(op, step.fields), field_types(op, step.results))
    elif step.kind == SAME_TYPE:
        write_same_type(printer, field_types(op, step.fields), field_types(op, step.results))
    elif step.kind == EDGES:
        write_edges(printer, op, span_of(op, step.fields))
    elif step.kind == INDEX_LIST:
        write_indices(printer, op, step)
    elif step.kind == PROP_DICT:
        if printer.print_dictionary(
            with_properties(EMPTY_DICTIONARY, frame, frame.syntax.shown), None, " <"
        ):
            write_char(printer, b">")
    elif step.kind == NEWLINE:
        write_newline(printer)
    return 0


cdef int write_newline(Printer printer) except -1:
    cdef Frame frame = None if printer.recording is None else record(printer, A_NEW_LINE, 0)
    write_char(printer, b" ") if printer.is_one_line else start_line(printer, printer.depth)
    if frame is not None:
        resume_recording(printer, frame)
    return 0


cdef inline ValueNode* value_at(OpNode* op, Field field, uint32_t index) noexcept:
    return op_operands(op)[index].value if field.kind == OPERAND else &op_results(op)[index]


cdef int write_fields(Printer printer, OpNode* op, tuple fields, bint types) except -1:
    cdef Field field
    cdef Span span = Span(0, 0)
    cdef uint32_t index
    cdef bint follows = False
    for field in fields:
        for index in range(span.count if field.locate(op, &span) else 0):
            if follows:
                write(printer, ", ")
            follows = True
            if types:
                write_type_of(printer, value_at(op, field, span.start + index))
            else:
                write_value(printer, value_at(op, field, span.start + index))
    return 0


cdef tuple field_types(OpNode* op, tuple fields):
    cdef list types = []
    cdef Field field
    cdef Span span = Span(0, 0)
    cdef uint32_t index
    cdef ValueNode* value
    for field in fields:
        for index in range(span.count if field.locate(op, &span) else 0):
            value = value_at(op, field, span.start + index)
            if value != NULL:
                types.append(<Type>value.type)
    return tuple(types)


cdef int write_functional_type(Printer printer, tuple inputs, tuple results) except -1:
    write_char(printer, b"(")
    printer.print_types(inputs)
    write(printer, ") -> ")
    return printer.print_result_types(results)


cdef int write_same_type(Printer printer, tuple inputs, tuple results) except -1:
    if len(results) != 1 or isinstance(results[0], FunctionType) or (
        inputs.count(results[0]) != len(inputs)
    ):
        return write_functional_type(printer, inputs, results)
    return write_type(printer, <Type>results[0])


cdef int write_segments(Printer printer, OpNode* op, Step step) except -1:
    cdef Span span = span_of(op, step.fields)
    cdef uint32_t size, start = span.start
    cdef const char* opener = "("
    for size in stored(op, step.results[0]).values:
        write(printer, opener)
        if step.kind == OPERANDS:
            write_operands(printer, op, start, start + size)
        else:
            write_operand_types(printer, op, start, start + size)
        write_char(printer, b")")
        opener, start = ", (", start + size
    return 0


cdef int write_edges(Printer printer, OpNode* op, Span span) except -1:
    cdef uint32_t index
    for index in range(span.count):
        if index:
            write(printer, ", ")
        write_edge(printer, op, span.start + index)
    return 0


cdef int write_edge(Printer printer, OpNode* op, uint32_t position) except -1:
    cdef EdgeNode* edge = &op_edges(op)[position]
    write_block_name(printer, edge.target)
    if not lay_out_edges(op) or not edge.operand_count:
        return 0
    cdef uint32_t start = edge.first_operand, end = start + edge.operand_count
    write_char(printer, b"(")
    write_operands(printer, op, start, end)
    write(printer, " : ")
    write_operand_types(printer, op, start, end)
    return write_char(printer, b")")


cdef int write_indices(Printer printer, OpNode* op, Step step) except -1:
    cdef Span span = span_of(op, step.fields[:1])
    cdef Attribute array = stored(op, step.fields[1])
    cdef Py_ssize_t index, count = 0, dynamic = 0
    cdef const int64_t* numbers = NULL
    if type(array) is hooks.dense_array and array._parameters[0] is i64:
        numbers = <const int64_t*>PyBytes_AS_STRING(array._parameters[1])
        count = len(array._parameters[1]) // sizeof(int64_t)
    for index in range(count):
        dynamic += numbers[index] == INT64_MIN
    if numbers == NULL or dynamic != span.count:
        values = [value_handle(op_operands(op)[span.start + at].value) for at in range(span.count)]
        return write_index_list(printer, values, () if array is None else array.values, step.text)
    write_text(printer, step.text[:1])
    for index in range(count):
        if index:
            write(printer, ", ")
        if numbers[index] == INT64_MIN:
            write_value(printer, op_operands(op)[span.start].value)
            span.start += 1
        else:
            printer.write_integer(numbers[index])
    return write_text(printer, step.text[1:])


cdef int write_index_list(Printer printer, list values, object numbers, bytes brackets) except -1:
    if len(values) != numbers.count(INT64_MIN):
        raise IRError("an index list needs one value for each dynamic entry")
    remaining = iter(values)
    write_text(printer, brackets[:1])
    write_item(printer, [next(remaining) if each == INT64_MIN else each for each in numbers])
    return write_text(printer, brackets[1:])


cdef int write_attribute(Printer printer, Step step, Attribute attribute) except -1:
    if attribute is None:
        return 0
    if step.style == AS_KEYWORD:
        return printer.write_name(step.keywords[attribute])
    if step.style == AS_FLAGS:
        return printer.write_str(flags_text((<Field>step.fields[0]).decode(attribute)))
    if step.style == STRIPPED:
        return printer.print_stripped(attribute)
    if step.style == WITHOUT_TYPE or step.style == AS_STRING:
        return printer.print_attribute_without_type(attribute)
    if step.style == AS_SYMBOL:
        write_char(printer, b"@")
        return printer.write_name(attribute.value)
    if step.style == AS_LIST:
        write_char(printer, b"[")
        write_item(printer, attribute.values)
        return write_char(printer, b"]")
    return printer.print_attribute(attribute)


cdef DictionaryAttr with_properties(DictionaryAttr dictionary, Frame frame, object shown):
    """Add the properties that the syntax has not shown and that the parser would not supply."""
    cdef tuple entries = (<DictionaryAttr>frame.op.properties)._parameters, added = ()
    cdef Py_ssize_t index
    for index in range(0, len(entries), 2):
        name, value = entries[index], entries[index + 1]
        if name not in shown:
            default = frame.syntax.declared.get(name)
            if default is not True and default is not value:
                added += (name, value)
    if not added:
        return dictionary
    if dictionary is EMPTY_DICTIONARY:
        return <DictionaryAttr>intern(DictionaryAttr, added)
    return DictionaryAttr.of(dict(dictionary.items()) | dict(zip(added[::2], added[1::2])))


cdef int write_attr_dict(Printer printer, Frame frame, object shown, bint has_keyword) except -1:
    cdef DictionaryAttr dictionary = visible_attributes(printer, frame.op)
    if not frame.syntax.has_prop_dict:
        dictionary = with_properties(dictionary, frame, shown)
    if dictionary is not EMPTY_DICTIONARY:
        printer.print_dictionary(dictionary, None, b" attributes " if has_keyword else b" ")
    return 0
