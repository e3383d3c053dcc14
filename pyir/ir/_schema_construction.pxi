# Part of _schema.pyx: the constructor that every op class gets.

cdef list bind_arguments(Schema schema, str caller, tuple arguments, dict keywords):
    """What was passed for each field, or MISSING."""
    cdef list given = [MISSING] * len(schema.fields)
    cdef Py_ssize_t index
    cdef Field field
    if len(arguments) > len(schema.positional):
        names = ", ".join([field.name for field in schema.positional])
        raise TypeError(f"{caller}({names}) got {len(arguments)} arguments, which is too many")
    for index in range(len(arguments)):
        given[(<Field>schema.positional[index]).position] = arguments[index]
    for name, value in keywords.items():
        field = schema.by_name.get(name)
        if field is None:
            raise TypeError(f"{caller}() has no field '{name}': it has {', '.join(schema.by_name)}")
        if given[field.position] is not MISSING:
            raise TypeError(f"{caller}() got two values for '{name}'")
        given[field.position] = value
    return given


cdef object items_of(Field field, object value):
    if field.arity == SINGLE:
        if value is MISSING:
            raise TypeError("a value is needed")
        return (value,)
    if value is MISSING or (value is None and field.arity == OPTIONAL):
        return ()
    if field.arity == OPTIONAL:
        return (value,)
    if isinstance(value, (Value, Operation, Type, Block, Edge)):
        raise TypeError("expected a list, not a single item")
    return value


cdef Edge as_edge(object value):
    if isinstance(value, Block):
        return Edge(value)
    if not isinstance(value, Edge):
        raise TypeError(f"expected an edge, such as block(x, y), not {type(value).__name__}")
    return <Edge>value


cdef Type as_type(object value):
    if not isinstance(value, Type):
        raise TypeError(f"expected a type, not {value!r}")
    return <Type>value


cdef Block as_block(object value):
    if not isinstance(value, Block):
        raise TypeError(f"expected a block, not {type(value).__name__}")
    return <Block>value


cdef object convert(Field field, object value):
    """An attribute or None, a count of regions, or a list of values, types, edges or blocks."""
    if field.kind == OPERAND:
        if field.arity == SINGLE and value is not MISSING:
            return [as_value(value)]
        return [as_value(item) for item in items_of(field, value)]
    if field.kind == ATTRIBUTE:
        return convert_attribute(field, value)
    if field.kind == EDGE:
        return [as_edge(item) for item in items_of(field, value)]
    if field.kind == SUCCESSOR:
        return [as_block(item) for item in items_of(field, value)]
    if field.kind == RESULT:
        return MISSING if value is MISSING else [as_type(item) for item in items_of(field, value)]
    if value is MISSING:
        return int(field.arity == SINGLE)
    if field.arity == SINGLE or type(value) is not int or not 0 <= value < UINT16_MAX:
        raise TypeError("regions are made with the op: a list of them takes only their number")
    return value


cdef list result_types(Field field, list given):
    """The types of a result field, inferred if none were passed."""
    cdef Field like = field.like
    cdef list sources
    if given[field.position] is not MISSING:
        return given[field.position]
    if like is None:
        if field.arity != SINGLE:
            return []
        if not isinstance(field.constraint, Type):
            raise TypeError("the result's type is needed, as it cannot be inferred")
        return [field.constraint]
    if like.kind == OPERAND:
        sources = [<Type>live_value(<Value>value).type for value in <list>given[like.position]]
    elif like.kind == RESULT:
        sources = result_types(like, given)
    else:
        attribute = like.default if given[like.position] is None else given[like.position]
        sources = [getattr(attribute, "type", None)]
    if field.arity == SINGLE and (len(sources) != 1 or not isinstance(sources[0], Type)):
        raise TypeError(f"the result's type is needed, as '{like.name}' gives none")
    if field.transform is None:
        return sources
    for source in sources:
        if like.kind != ATTRIBUTE and not like.accepts(source):
            raise TypeError(f"'{like.name}' must be {like.expectation}, but got '{source}'")
    return [field.derive(source) for source in sources]


@cython.final
@cython.internal
@cython.no_gc
@cython.freelist(4)
cdef class Parts:
    """The converted arguments of a constructor, laid out as the op will hold them."""

    cdef list operands, types, targets, operand_sizes, result_sizes
    cdef dict properties
    cdef size_t regions

    cdef int add(self, Field field, list given) except -1:
        cdef Py_ssize_t start = len(self.operands)
        converted = given[field.position]
        if field.kind == OPERAND:
            self.operands.extend(<list>converted)
        elif field.kind == RESULT:
            converted = result_types(field, given)
            self.types.extend(<list>converted)
            if self.result_sizes is not None:
                self.result_sizes.append(len(<list>converted))
        elif field.kind == ATTRIBUTE:
            if converted is not None and (converted is not field.default or field.omit_default):
                self.set(field.property_name, converted)
        elif field.kind == EDGE:
            forwarded = [edge.operands for edge in converted]
            self.targets.extend([edge.target for edge in converted])
            for values in forwarded:
                self.operands.extend(values)
            if field.arity == VARIADIC:
                self.set(field.property_name, sizes_attribute(list(map(len, forwarded))))
        elif field.kind == SUCCESSOR:
            self.targets.extend(<list>converted)
        else:
            self.regions += <size_t>converted
        if self.operand_sizes is not None and (field.kind == OPERAND or field.kind == EDGE):
            self.operand_sizes.append(len(self.operands) - start)
        return 0

    cdef int set(self, str name, Attribute attribute) except -1:
        if self.properties is None:
            self.properties = {}
        self.properties[name] = attribute
        return 0

    cdef DictionaryAttr all_properties(self, Schema schema):
        if self.operand_sizes is not None:
            self.set(schema.operand_groups.sizes_name, sizes_attribute(self.operand_sizes))
        if self.result_sizes is not None:
            self.set(schema.result_groups.sizes_name, sizes_attribute(self.result_sizes))
        if self.properties is None:
            return schema.default_properties
        cdef list entries = []
        for name in schema.property_names:
            attribute = self.properties.get(name)
            if attribute is None:
                attribute = schema.default_properties.get(name)
            if attribute is not None:
                entries.append(name)
                entries.append(attribute)
        return <DictionaryAttr>intern(DictionaryAttr, tuple(entries))


cdef int check_equal_lengths(Schema schema, Field field, list given) except -1:
    cdef Field other
    if field.kind != OPERAND or field.arity == SINGLE or field.groups.sizes_name is not None:
        return 0
    for other in schema.fields:
        if other.kind == OPERAND and other.arity != SINGLE:
            if len(given[other.position]) != len(given[field.position]):
                raise ValueError(f"it must be as long as '{other.name}'")
    return 0


cdef Parts gather_parts(Schema schema, str caller, list given):
    cdef Parts parts = Parts.__new__(Parts)
    cdef Field field = None
    parts.operands, parts.types, parts.targets = [], [], []
    parts.operand_sizes = None if schema.operand_groups.sizes_name is None else []
    parts.result_sizes = None if schema.result_groups.sizes_name is None else []
    try:
        for field in schema.fields:
            given[field.position] = convert(field, given[field.position])
        for field in schema.fields:
            parts.add(field, given)
            check_equal_lengths(schema, field, given)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{caller}(), argument '{field.name}': {error}") from error.__cause__
    return parts


cdef int assemble(Operation op, OpInfo info, Parts parts, DictionaryAttr properties) except -1:
    cdef uint32_t position
    for value in parts.operands:
        live_value(<Value>value)
    for target in parts.targets:
        live_block(<Block>target)
    if op.node != NULL:
        raise IRError("this op has been built already")
    cdef OpNode* node = new_op(
        info, len(parts.operands), len(parts.types), len(parts.targets), parts.regions
    )
    for position in range(node.operand_count):
        set_use(&op_operands(node)[position], live_value(<Value>parts.operands[position]))
    for position in range(node.result_count):
        set_type(&op_results(node)[position], <Type>parts.types[position])
    for position in range(edge_count(node)):
        set_target(&op_edges(node)[position], (<Block>parts.targets[position]).node)
    set_properties(node, properties)
    bind_handle(op, node)
    return 0


cdef inline Value plain_value(object argument):
    """The live value that an argument stands for, or None."""
    cdef OpNode* op
    if isinstance(argument, Value):
        return None if is_stale((<Value>argument).node) else <Value>argument
    op = (<Operation>argument).node if isinstance(argument, Operation) else NULL
    if op == NULL or op.result_count != 1 or op.flags & DEAD:
        return None
    return value_handle(op_results(op))


cdef inline bint is_stale(ValueNode* value) noexcept:
    return value == NULL or value.flags & DEAD


cdef bint assemble_plainly(Operation op, OpInfo info, Schema schema, tuple arguments) except -1:
    """Build the commonest kind of op with no lists: single operands in, one inferred result out."""
    cdef ValueNode* operands[PLAIN_OPERANDS]
    cdef uint32_t count = 0
    cdef Field field, result = None
    cdef Value value
    if op.node != NULL or len(arguments) > PLAIN_OPERANDS:
        return False
    for field in schema.fields:
        if field.kind == ATTRIBUTE and (field.default is not None or field.arity == OPTIONAL):
            continue
        if field.arity != SINGLE:
            return False
        if field.kind == RESULT and result is None:
            result = field
        elif field.kind == OPERAND and count < len(arguments) and field.is_positional:
            value = plain_value(arguments[count])
            if value is None or schema.positional[count] is not field:
                return False
            operands[count], count = value.node, count + 1
        else:
            return False
    if result is None or count != len(arguments):
        return False
    if result.like is None:
        type = result.constraint
    elif result.like.kind == OPERAND and result.transform is None:
        type = <Type>operands[result.like.group].type
    else:
        return False
    if not isinstance(type, Type):
        return False
    cdef OpNode* node = new_op(info, count, 1, 0, 0)
    for count in range(node.operand_count):
        set_use(&op_operands(node)[count], operands[count])
    set_type(op_results(node), <Type>type)
    set_properties(node, schema.default_properties)
    bind_handle(op, node)
    return True


cdef int check_types(Schema schema, str caller, OpNode* op) except -1:
    cdef Field field
    freeze(op)
    try:
        for field in schema.fields:
            if field.kind == OPERAND or field.kind == RESULT:
                objection = type_objection(field, op)
                if objection is not None:
                    raise TypeError(f"{caller}(): {objection}")
    finally:
        thaw(op)
    return 0


cdef int add_entry_blocks(Schema schema, Operation op) except -1:
    cdef Field field
    cdef Span span
    cdef uint32_t position
    for field in schema.fields:
        if field.arguments is None:
            continue
        types = entry_types(field, op)
        span = found_span(field, live_op(op))
        for position in range(span.start, span.start + span.count):
            block = Block(types)
            insert_block(None, live_block(block), &op_regions(live_op(op))[position], NULL)
    return 0


cdef class ConstructedOp(Operation):
    """The compiled base of `Op`."""

    def __init__(self, *arguments, **keywords):
        definition = type(self)._definition
        if definition is None:
            raise TypeError(f"{type(self).__name__} is abstract: it has no name")
        cdef OpInfo info = <OpInfo?>definition[0]
        cdef Schema schema = <Schema?>definition[1]
        cdef str caller = definition[2]
        if schema is not info.schema:
            raise IRError(f"'{info.name}' has been defined again: use the new class")
        if current_point() is None and not schema.may_stand_alone:
            raise IRError(
                f"{caller}() has nowhere to put its op: build it inside `with InsertionPoint(...):`"
            )
        cdef Parts parts
        if keywords or not assemble_plainly(self, info, schema, arguments):
            given = bind_arguments(schema, caller, arguments, keywords)
            parts = gather_parts(schema, caller, given)
            assemble(self, info, parts, parts.all_properties(schema))
        try:
            check_types(schema, caller, self.node)
            if region_count(self.node):
                add_entry_blocks(schema, self)
            live_op(self)
            insert_new(self, None)
        except BaseException:
            if not self.node.flags & DEAD and self.node.block == NULL and not is_frozen(self.node):
                destroy_op(self.node)
                settle()
            raise
