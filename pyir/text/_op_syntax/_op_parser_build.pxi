# Part of _op_parser.pyx: infers the types that a custom syntax leaves out, and builds the op.

cdef object types_like(Parser parser, Frame frame, Field field):
    """The types that `like` gives a field, or None."""
    cdef Field like = field.like
    if like.kind == ATTRIBUTE:
        attribute = frame.values[like.position]
        if attribute is None:
            attribute = frame.attributes.get(like.property_name, like.default)
        source = getattr(attribute, "type", None)
        if not isinstance(source, Type):
            raise op_error(parser, frame, frame.header.position, f"'{like.name}' has no type")
    else:
        source = frame.types[like.position]
        if like.arity == VARIADIC and like.kind == OPERAND and isinstance(source, Type):
            source = (source,) * len(frame.values[like.position] or ())
        elif like.arity != VARIADIC and type(source) is tuple:
            source = source[0] if source else None
    if source is None or field.transform is None:
        return source
    if type(source) is tuple:
        return tuple([transformed(parser, frame, field, each) for each in <tuple>source])
    return transformed(parser, frame, field, source)


cdef Type transformed(Parser parser, Frame frame, Field field, Type source):
    cdef Field like = field.like
    if like.kind != ATTRIBUTE and not like.accepts(source):
        raise op_error(
            parser, frame, frame.header.position,
            f"'{like.name}' must be {like.expectation}, but got '{str(source)[:200]}'",
        )
    return field.derive(source)


cdef int infer_types(Parser parser, Frame frame) except -1:
    cdef list types = frame.types
    cdef bint progress = True, complete = False
    cdef Field field
    while progress and not complete:
        progress, complete = False, True
        for field in frame.kind.syntax.typed_fields:
            found = types[field.position]
            if found is None:
                if field.like is not None:
                    found = types_like(parser, frame, field)
                if found is None and isinstance(field.constraint, Type) and (
                    field.kind == OPERAND or field.arity == SINGLE
                ):
                    found = field.constraint
                types[field.position] = found
                progress |= found is not None
                complete &= found is not None
            if found is None or field.like is None or field.transform is not None:
                continue
            if field.like.kind != ATTRIBUTE and types[field.like.position] is None:
                if field.like.arity != VARIADIC and type(found) is tuple:
                    found = found[0] if found else None
                types[field.like.position] = found
                progress |= found is not None
    return 0


cdef Py_ssize_t add_operands(
    Parser parser, Frame frame, Field field, tuple names, object types, list inputs
) except -1:
    cdef Py_ssize_t index, count = 0 if names is None else len(names)
    cdef Py_ssize_t type_count = len(<tuple>types) if type(types) is tuple else count
    if (types is None and count) or type_count != count:
        raise op_error(
            parser, frame, frame.header.position,
            f"'{field.name}' has {count} values, but {0 if types is None else type_count} types",
        )
    for index in range(count):
        add_mention(&parser.operands)[0] = (<ValueName>names[index]).mention
        inputs.append((<tuple>types)[index] if type(types) is tuple else types)
    return count


cdef list add_edges(Parser parser, Frame frame, Field field, list inputs, list edges):
    cdef ParsedEdge edge
    cdef list counts = []
    for edge in frame.values[field.position] or ():
        if field.kind == SUCCESSOR and edge.names:
            raise op_error(parser, frame, edge.label.position, "this successor takes no operands")
        push(&parser.targets, block_named(parser.frame, &edge.label))
        edges.append(edge)
        counts.append(add_operands(parser, frame, field, edge.names, edge.types, inputs))
    return counts


cdef inline int note_size(list sizes, Py_ssize_t size) except -1:
    if sizes is not None:
        sizes.append(size)
    return 0


cdef int finish_custom(Parser parser, Frame frame) except -1:
    cdef Schema schema = frame.kind.syntax.schema
    cdef list inputs = [], outputs = [], regions = [], entries = [], edges = []
    cdef list operand_sizes = None if schema.operand_groups.sizes_name is None else []
    cdef list result_sizes = None if schema.result_groups.sizes_name is None else []
    cdef Py_ssize_t count
    cdef Field field
    infer_types(parser, frame)
    for field in schema.fields:
        given, types = frame.values[field.position], frame.types[field.position]
        count = 1
        if field.kind == OPERAND:
            count = add_operands(parser, frame, field, given, types, inputs)
            note_size(operand_sizes, count)
        elif field.kind == RESULT:
            count = len(outputs)
            if type(types) is tuple:
                outputs.extend(types)
            elif types is not None:
                outputs.append(types)
            count = len(outputs) - count
            note_size(result_sizes, count)
        elif field.kind == ATTRIBUTE:
            if given is not None:
                add_property(parser, frame, field, given, entries)
        elif field.kind == REGION:
            regions.extend(given or (None,) * (field.arity == SINGLE))
        else:
            counts = add_edges(parser, frame, field, inputs, edges)
            count = len(counts)
            if field.kind == EDGE:
                note_size(operand_sizes, sum(counts))
                if field.arity == VARIADIC:
                    entries.append((field.property_name, sizes_attribute(counts)))
        if not has_room(field, count):
            message = f"'{field.name}' has {count} items"
            raise op_error(parser, frame, frame.header.position, message)
    check_equal_lengths(parser, frame)
    if operand_sizes is not None:
        entries.append((schema.operand_groups.sizes_name, sizes_attribute(operand_sizes)))
    if result_sizes is not None:
        entries.append((schema.result_groups.sizes_name, sizes_attribute(result_sizes)))
    if frame.asked_regions != frame.region_count:
        raise DefinitionError(f"a parse hook of '{schema.op_name}' read one text in two ways")
    cdef Template made = Template.__new__(Template)
    made.kind, made.regions = frame.kind, regions
    made.inputs, made.outputs = tuple(inputs), tuple(outputs)
    set_dictionaries(made, frame, entries)
    record_op(parser, frame, made, edges)
    return build_custom(parser, &frame.header, made, frame)


cdef int check_equal_lengths(Parser parser, Frame frame) except -1:
    cdef Schema schema = frame.kind.syntax.schema
    cdef Field field
    if schema.operand_groups.varying >= -1:
        return 0
    lengths = {
        len(frame.values[field.position] or ())
        for field in schema.fields if field.kind == OPERAND and field.arity != SINGLE
    }
    if len(lengths) > 1:
        raise op_error(parser, frame, frame.header.position, "its lists must be equally long")
    return 0


cdef int add_property(
    Parser parser, Frame frame, Field field, Attribute attribute, list entries
) except -1:
    if frame.attributes.find(field.property_name) != NULL:
        raise op_error(
            parser, frame, frame.header.position, f"'{field.property_name}' is given twice"
        )
    if not (field.omit_default and attribute is field.default):
        entries.append((field.property_name, attribute))
    return 0


cdef DictionaryAttr with_entries(DictionaryAttr properties, list entries):
    if not entries:
        return properties
    cdef dict merged = dict(properties.items()) if properties is not EMPTY_DICTIONARY else {}
    merged.update(entries)
    return as_dictionary(merged)


cdef int set_dictionaries(Template made, Frame frame, list entries) except -1:
    cdef DictionaryAttr properties = with_entries(frame.properties, entries)
    made.properties, made.attributes, _ = normalized(frame.kind, properties, frame.attributes)
    return 0


cdef int build_custom(Parser parser, Header* header, Template made, Frame frame) except -1:
    cdef OpNode* op = create_op(
        parser, header, made.kind.info, made.inputs, made.outputs, len(made.regions)
    )
    parser.scanned.size = header.scan_base
    if made.properties is not EMPTY_DICTIONARY:
        set_properties(op, made.properties)
    if made.attributes is not EMPTY_DICTIONARY:
        set_attributes(op, made.attributes)
    if frame is not None and frame.region_count:
        link_regions(parser, op, made.regions, frame)
    if made.kind.syntax.finish_parsing is not None:
        position = <size_t>header.position
        parser.unfinished.append((<size_t>op, position, made.kind.syntax.finish_parsing))
    return 0


cdef int link_regions(Parser parser, OpNode* op, list numbers, Frame frame) except -1:
    """`numbers` has, for each of the op's regions, which in the text it is, or None."""
    cdef void** blocks = frame.blocks.items
    cdef size_t region, index
    parser.region_starts.size = 0
    for index in range(frame.blocks.size):
        if index == 0 or blocks[index - 1] == NULL:
            push(&parser.region_starts, <void*>index)
    for region in range(len(numbers)):
        if numbers[region] is not None:
            index = <size_t>parser.region_starts.items[<size_t>numbers[region]]
            while blocks[index] != NULL:
                link_block(<BlockNode*>blocks[index], &op_regions(op)[region], NULL)
                index += 1
    frame.blocks.size = 0
    return 0
