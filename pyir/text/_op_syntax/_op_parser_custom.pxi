# Part of _op_parser.pyx: runs an op's format, which gives each field what is read for it.
#
# `frame.values` has for each field None, an attribute, or a tuple of value names, edges or a
# list of the numbers of regions in the text. `frame.types` has None, one type for all of the
# field's values, or a tuple.

cdef Attribute UNIT = UnitAttr()


@cython.final
@cython.no_gc
@cython.freelist(16)
cdef class ValueName:
    """ValueName()\n--\n
    A `%name` that was read: an operand to be looked up, or an argument to be defined.
    """

    cdef Parser parser
    cdef Mention mention
    cdef Type type
    cdef object location

    cdef void note_comparison(self) noexcept:
        if self.parser is not None and self.parser.hooked is not None:
            self.parser.hooked.key = None  # the same text with other names may mean something else

    def __eq__(self, other):
        self.note_comparison()
        return type(other) is ValueName and (
            self.mention.key == (<ValueName>other).mention.key
            and self.mention.number == (<ValueName>other).mention.number
        )

    def __hash__(self):
        self.note_comparison()
        return <Py_ssize_t>(<size_t>self.mention.key >> 1) + self.mention.number


@cython.final
@cython.no_gc
cdef class ParsedEdge:
    """ParsedEdge()\n--\n
    A `^block(%operands : types)` that was read.
    """

    cdef Parser parser
    cdef Mention label
    cdef tuple names, types


cdef OpKind read_custom_name(Parser parser):
    cdef Span span = parser.peek_identifier()
    if span.length == 0:
        raise parser.expected("an operation's name")
    advance_to(parser, span.start + span.length)
    cdef PyObject* known = parser.recall(CUSTOM_NAME_SPAN, span.start, span.length)
    cdef bint is_short = memchr(span.start, 46, span.length) == NULL
    cdef str prefix = parser.frame.default_dialect
    if known != NULL and (not is_short or (<OpKind>known).syntax.dialect == prefix):
        return <OpKind>known
    name = parser.name_of(span)
    cdef OpKind kind = new_kind(op_info(prefix + name if is_short else name))
    if kind.syntax is None and is_short:
        kind = new_kind(op_info(f"builtin.{name}"))
    if kind.syntax is None or kind.syntax.steps is None:
        raise parser.error(span.start, _unknown_ops.custom_objection(name, prefix))
    parser.remember(CUSTOM_NAME_SPAN, span.start, span.length, kind)
    return kind


cdef int start_custom(Parser parser, Frame frame) except -1:
    """Run the op's syntax, from just after its name."""
    frame.properties = frame.attributes = EMPTY_DICTIONARY
    frame.values = [None] * len(frame.kind.syntax.schema.fields)
    frame.types = [None] * len(frame.values)
    return continue_custom(parser, frame)


cdef int continue_custom(Parser parser, Frame frame) except -1:
    """Go on until a region opens or the op is complete."""
    cdef list steps = frame.kind.syntax.steps
    cdef Step step
    cdef const char* start
    if frame.hook is not None and resume_hook(parser, frame):
        return 0
    while frame.next_step < len(steps):
        step = <Step>steps[frame.next_step]
        if step.kind == REGIONS and open_listed_region(parser, frame, step):
            return 0
        frame.next_step += 1
        start = parser.cursor
        if step.kind != HOOK:
            read_step(parser, frame, step)
        elif start_hook(parser, frame, step):
            return 0
        elif step.opens_group and parser.cursor == start:
            frame.next_step = step.target
    return finish_custom(parser, frame)


cdef object op_error(Parser parser, Frame frame, const char* position, str message):
    return parser.error(position, f"'{frame.kind.info.name}': {message}")


cdef int read_step(Parser parser, Frame frame, Step step) except -1:
    cdef const char* start = parser.cursor
    if step.kind == LITERAL:
        if not at_step(parser, step):
            raise parser.expected(repr(step.text.decode()))
        advance_to(parser, start + len(step.text))
    elif step.style == IN_SEGMENTS:
        read_segments(parser, frame, step)
    elif step.kind == OPERANDS or step.kind == TYPES or step.kind == EDGES:
        items = read_items(parser, step)
        share(parser, frame, step.fields, items, step.kind == TYPES, start)
    elif step.kind == FUNCTIONAL_TYPE or step.kind == SAME_TYPE:
        read_signature(parser, frame, step)
    elif step.kind == VALUE:
        if (<Field>step.fields[0]).arity == SINGLE or at_step(parser, step):
            give_attribute(parser, frame, step.fields[0], read_value(parser, step), start)
    elif step.kind == FLAG:
        frame.values[(<Field>step.fields[0]).position] = UNIT
    elif step.kind == ATTR_DICT:
        read_attr_dict(parser, frame, step.is_keyword)
    elif step.kind == PROP_DICT and accept(parser, b"<"):
        frame.properties = parser.parse_dictionary()
        expect(parser, b">")
    elif step.kind == INDEX_LIST:
        names, numbers = read_index_list(parser, step.text)
        frame.values[(<Field>step.fields[0]).position] = tuple(names)
        if (<Field>step.fields[1]).codec.storage_type is i64:
            numbers = i64_array(numbers)
        give_attribute(parser, frame, step.fields[1], numbers, start)
    elif step.kind == GROUP:
        if step.first.kind != HOOK and not at_step(parser, step.first):
            frame.next_step = step.target
        elif step.is_clause:
            enter_clause(parser, frame, step)
    elif step.kind == JUMP or step.kind == NEXT_CLAUSE:
        frame.next_step = step.target
    return 0


cdef int read_signature(Parser parser, Frame frame, Step step) except -1:
    cdef const char* start = parser.cursor
    cdef Type type = parser.parse_type() if step.kind == SAME_TYPE else read_function_type(parser)
    if isinstance(type, FunctionType):
        share(parser, frame, step.fields, type._parameters[0], True, start)
        return share(parser, frame, step.results, type._parameters[1], True, start)
    for field in step.fields + step.results:
        frame.types[(<Field>field).position] = type
    return 0


cdef int read_segments(Parser parser, Frame frame, Step step) except -1:
    cdef const char* start = parser.cursor
    cdef list items = [], sizes = []
    while accept_comma_before(parser, step) if sizes else at_step(parser, step):
        count = len(items)
        if open_list(parser, "()"):
            items.extend(read_operands(parser) if step.kind == OPERANDS else parser.parse_types())
            expect(parser, b")")
        sizes.append(len(items) - count)
    if step.kind == OPERANDS:
        frame.values[(<Field>step.results[0]).position] = sizes_attribute(sizes)
    return share(parser, frame, step.fields, tuple(items), step.kind == TYPES, start)


cdef int enter_clause(Parser parser, Frame frame, Step step) except -1:
    if frame.clauses is None:
        frame.clauses = set()
    if step in frame.clauses:
        raise op_error(parser, frame, parser.cursor, "this clause can appear only once")
    frame.clauses.add(step)
    return 0


cdef bint at_step(Parser parser, Step step) except -1:
    """Whether the text of a step starts at the cursor."""
    cdef const char* text
    cdef const char* position = parser.cursor
    if step.kind == LITERAL:
        text = step.text
        if step.is_keyword:
            return parser.at_keyword(text)
        while text[0] and text[0] == position[0]:
            text, position = text + 1, position + 1
        return not text[0]
    if step.style == IN_SEGMENTS:
        return position[0] == b"("
    if step.kind == OPERANDS:
        return at_operand(parser)
    if step.kind == INDEX_LIST:
        return position[0] == (<const char*>step.text)[0]
    if step.kind == REGIONS or step.kind == EDGES:
        return position[0] == b"{" if step.kind == REGIONS else at_successor(parser)
    if step.style == STRIPPED:
        if position[0] == b"#" or position[0] == b"!":
            return position[0] == (b"!" if step.kind == TYPES else b"#")
        return _parametrized.is_next(parser.reader, step.cls)
    if step.kind == TYPES or step.style == AS_TYPE:
        return parser.at_type()
    if step.style == AS_KEYWORD and position[0] == b'"':
        return not at_generic_op(parser)
    if step.style == AS_KEYWORD:
        return parser.name_of(parser.peek_identifier()) in step.keywords
    if step.style == AS_FLAGS:
        return _enums.at_member(parser.reader, step.cls)
    if step.style == AS_SYMBOL or (<Field>step.fields[0]).codec.classes == (SymbolRefAttr,):
        return position[0] == b"@"
    if step.style == AS_LIST:
        return position[0] == b"["
    if position[0] == b"{" and (<Field>step.fields[0]).codec.classes == (ArrayAttr,):
        return False  # a region or the op's other attributes
    if position[0] == b"#" and (step.style == WITHOUT_TYPE or step.style == AS_STRING):
        return not starts_line(parser)
    if step.style == WITHOUT_TYPE:
        return is_digit(position[0]) or position[0] == b"-" or at_truth(parser)
    if position[0] == b'"' and at_generic_op(parser):
        return False
    return position[0] == b'"' if step.style == AS_STRING else parser.at_attribute()


cdef inline bint at_truth(Parser parser) noexcept:
    return parser.at_keyword("true") or parser.at_keyword("false")


# An optional part at the end of an op must not swallow the start of the next line.

cdef inline bint starts_line(Parser parser) noexcept:
    return parser.token_end < parser.cursor and (
        memchr(parser.token_end, parser.newline, parser.cursor - parser.token_end) != NULL
    )


cdef bint at_generic_op(Parser parser) except -1:
    return starts_line(parser) and parser.string_end(parser.cursor)[0] == b"("


cdef bint at_operand(Parser parser) noexcept:
    if parser.cursor[0] != b"%" or not starts_line(parser):
        return parser.cursor[0] == b"%"
    cdef const char* resume = parser.token_end
    while parser.cursor[0] == b"%":
        advance_to(parser, suffix_name_end(parser.cursor + 1))
        if parser.cursor[0] == b":" and is_digit(parser.cursor[1]):
            advance_to(parser, suffix_name_end(parser.cursor + 1))
        if not accept(parser, b","):
            break
    cdef bint names_results = parser.cursor[0] == b"="
    advance_to(parser, resume)
    return not names_results


cdef bint at_successor(Parser parser) noexcept:
    if parser.cursor[0] != b"^" or not starts_line(parser):
        return parser.cursor[0] == b"^"
    cdef const char* resume = parser.token_end
    advance_to(parser, suffix_name_end(parser.cursor + 1))
    cdef bint is_label = parser.cursor[0] == b":"
    if accept(parser, b"("):
        while parser.cursor[0] == b"%":
            advance_to(parser, suffix_name_end(parser.cursor + 1))
            is_label = parser.token_end[0] == b":"
    advance_to(parser, resume)
    return not is_label


cdef bint accept_comma_before(Parser parser, Step step) except -1:
    """Consume a comma if another item follows. Otherwise it belongs to the rest of the format."""
    cdef const char* resume = parser.token_end
    if not accept(parser, b","):
        return False
    if at_step(parser, step):
        return True
    advance_to(parser, resume)
    return False


cdef object read_item(Parser parser, Step step):
    if step.kind == OPERANDS:
        return read_operand(parser)
    if step.style == STRIPPED:
        return read_stripped(parser, step)
    return parser.parse_type() if step.kind == TYPES else read_edge(parser)


cdef tuple read_items(Parser parser, Step step):
    cdef Field only = <Field>step.fields[0] if len(step.fields) == 1 else None
    if (only is None or only.arity != SINGLE) and not (step.fields and at_step(parser, step)):
        return ()
    first = read_item(parser, step)
    if only is not None and only.arity != VARIADIC:
        return (first,)
    cdef list items = [first]
    while accept_comma_before(parser, step):
        items.append(read_item(parser, step))
    return tuple(items)


cdef inline bint has_room(Field field, Py_ssize_t count) noexcept:
    return count == 1 or field.arity == VARIADIC or (count == 0 and field.arity == OPTIONAL)


cdef int share(
    Parser parser, Frame frame, tuple fields, tuple items, bint are_types, const char* position
) except -1:
    """Divide items among fields. Several lists are equally long, or as long as their values."""
    cdef list slots = frame.types if are_types else frame.values
    cdef Py_ssize_t start = 0, count, lists = 0
    cdef Field field
    for field in fields:
        lists += field.arity != SINGLE
    for field in fields:
        if field.arity == SINGLE:
            count = 1
        elif lists > 1 and are_types and field.groups.sizes_name is not None:
            count = len(frame.values[field.position] or ())
        else:
            count = max(len(items) - len(fields) + lists, 0) // lists
        if not has_room(field, count):
            break
        slots[field.position] = items if count == len(items) else items[start:start + count]
        start += count
    else:
        if start == len(items):
            return 0
    names = ", ".join([field.name for field in fields]) or "no field"
    noun = "types" if are_types else "items"
    raise op_error(parser, frame, position, f"{len(items)} {noun} do not fit {names}")


cdef ValueName read_operand(Parser parser):
    cdef ValueName name = ValueName.__new__(ValueName)
    read_value_name(parser, &name.mention)
    name.parser = parser
    return name


cdef list read_operands(Parser parser):
    cdef list names = [read_operand(parser)]
    while accept(parser, b","):
        names.append(read_operand(parser))
    return names


cdef ParsedEdge read_edge(Parser parser):
    cdef ParsedEdge edge = ParsedEdge.__new__(ParsedEdge)
    read_name(parser, b"^", &edge.label)
    edge.names = edge.types = ()
    if accept(parser, b"(") and not accept(parser, b")"):
        edge.names = tuple(read_operands(parser))
        expect(parser, b":")
        edge.types = parser.parse_types()
        if len(edge.types) != len(edge.names):
            raise parser.error(
                edge.label.position,
                f"expected {len(edge.names)} operand types, but there are {len(edge.types)}",
            )
        expect(parser, b")")
    edge.parser = parser
    return edge


cdef bint open_list(Parser parser, const char* brackets) except -1:
    """Consume the opening bracket. If the closing one follows, consume that, and say so."""
    if not brackets[0]:
        return parser.cursor[0] in b"%-" or is_digit(parser.cursor[0])
    expect(parser, brackets[0])
    return not accept(parser, brackets[1])


cdef tuple read_index_list(Parser parser, const char* brackets):
    cdef list names = [], numbers = []
    cdef const char* start
    if not open_list(parser, brackets):
        return names, numbers
    while True:
        start = parser.cursor
        if start[0] == b"%":
            names.append(read_operand(parser))
            numbers.append(INT64_MIN)
        elif start[0] != b"-" and not is_digit(start[0]):
            raise parser.expected("a value or an integer")
        else:
            numbers.append(parser.parse_integer())
            if not INT64_MIN < numbers[-1] <= INT64_MAX:
                raise parser.error(start, "this integer does not fit in 64 bits")
        if not accept(parser, b","):
            break
    if brackets[0]:
        expect(parser, brackets[1])
    return names, numbers


cdef Attribute i64_array(list numbers):
    cdef bytes data = PyBytes_FromStringAndSize(NULL, len(numbers) * sizeof(int64_t))
    cdef Py_ssize_t index
    for index in range(len(numbers)):
        (<int64_t*>PyBytes_AS_STRING(data))[index] = numbers[index]
    return <Attribute>intern(hooks.dense_array, (i64, data))


cdef object read_stripped(Parser parser, Step step):
    """Flags such as `<nsw>` repeat on op after op, and Python reads them."""
    cdef const char* start = parser.cursor
    cdef const char* stop = start + 1
    cls = step.cls
    while start[0] == b"<" and continues_identifier(stop[0]):
        stop += 1
    if start[0] != b"<" or stop[0] != b">":
        return parser.parse_stripped(cls)
    cdef PyObject* known = parser.recall(STRIPPED_SPAN, start, stop + 1 - start)
    if known != NULL and type(<object>known) is cls:
        advance_to(parser, stop + 1)
        return <object>known
    value = parser.parse_stripped(cls)
    if parser.token_end == stop + 1:
        parser.remember(STRIPPED_SPAN, start, stop + 1 - start, value)
    return value


cdef object read_value(Parser parser, Step step):
    """An attribute, or a Python value that the field's codec takes."""
    cdef Field field = <Field>step.fields[0]
    cdef const char* start = parser.cursor
    cdef list numbers
    if step.style == AS_KEYWORD:
        word = parser.parse_identifier_or_string() if start[0] == b'"' or (
            starts_identifier(start[0])
        ) else None
        if word not in step.keywords:
            raise parser.error(start, f"expected {field.expectation}")
        return step.keywords[word]
    if step.style == AS_FLAGS:
        return _enums.read_member(parser.reader, step.cls)
    if step.style == AS_STRING and start[0] != b"#":
        return StringAttr(parser.parse_string())
    if step.style == AS_SYMBOL:
        return StringAttr(parser.parse_symbol_name())
    if step.style == AS_TYPE:
        return TypeAttr(parser.parse_type())
    if step.style == STRIPPED:
        return read_stripped(parser, step)
    if step.style == WITHOUT_TYPE:
        return parser.parse_attribute(field.codec.storage_type)
    if step.style != AS_LIST:
        return parser.parse_attribute(None)
    numbers = []
    if open_list(parser, "[]"):
        while not numbers or accept(parser, b","):
            numbers.append(
                parser.parse_identifier() == "true" if at_truth(parser) else parser.parse_integer()
            )
        expect(parser, b"]")
    return numbers


cdef int give_attribute(
    Parser parser, Frame frame, Field field, object value, const char* position
) except -1:
    if value is not None and not isinstance(value, Attribute):
        try:
            converted = field.encode(value)
            value = None if converted is None else <Attribute?>converted
        except (TypeError, ValueError, OverflowError) as error:
            raise op_error(parser, frame, position, f"'{field.name}': {error}") from None
    if value is not None and not field.accepts(value):
        raise op_error(parser, frame, position, f"'{field.name}' must be {field.expectation}")
    frame.values[field.position] = value
    return 0


cdef int read_attr_dict(Parser parser, Frame frame, bint has_keyword) except -1:
    if not (parser.accept_keyword("attributes") if has_keyword else parser.cursor[0] == b"{"):
        return 0
    if not has_keyword and parser.cursor[1] == b"-":  # the file's metadata
        return 0
    return add_attributes(frame, parser.parse_dictionary())


cdef int add_attributes(Frame frame, DictionaryAttr attributes) except -1:
    if frame.attributes is not EMPTY_DICTIONARY:
        attributes = DictionaryAttr.of(dict(frame.attributes.items() + attributes.items()))
    frame.attributes = attributes
    return 0


# Regions

cdef bint open_field_region(
    Parser parser, Frame frame, Field field, tuple names, tuple types
) except -1:
    """Open a region, or step over it and return false if it has been read already."""
    cdef ValueName name
    cdef Py_ssize_t index
    if frame.values[field.position] is None:
        frame.values[field.position] = []
    elif field.arity == SINGLE:
        raise DefinitionError(f"the region '{field.name}' was read twice")
    (<list>frame.values[field.position]).append(frame.asked_regions)
    frame.asked_regions += 1
    if frame.asked_regions <= frame.region_count:
        for name in names:
            position_of(parser, frame, &name.mention)
        advance_to(parser, <const char*>frame.region_ends.items[frame.asked_regions - 1])
        return False
    if may_record(parser, frame, parser.cursor + 1):
        frame.template = region_template(parser, frame, names, types)
    frame.key = None
    open_region(parser, frame, len(names) != 0)
    for index in range(len(names)):
        name = <ValueName>names[index]
        add_argument(parser, &name.mention, <Type>types[index], name.location)
    return True


cdef bint open_listed_region(Parser parser, Frame frame, Step step) except -1:
    """Open the next of a step's regions, if there is one. A varying field takes all the rest."""
    cdef Py_ssize_t index = frame.listed_regions, last = len(step.fields) - 1
    cdef Field field = step.fields[min(index, last)]
    cdef bint follows
    if field.arity == VARIADIC:
        follows = accept_comma_before(parser, step) if index else at_step(parser, step)
    else:
        follows = index <= last
        if follows and index:
            expect(parser, b",")
    frame.listed_regions = index + 1 if follows else 0
    return follows and (
        open_field_region(parser, frame, field, (), ()) or open_listed_region(parser, frame, step)
    )


cdef int complete_region(Parser parser, Frame frame) except -1:
    """Add what custom syntax may leave out: the one block, and its terminator."""
    cdef str name = frame.kind.syntax.terminator
    if frame.block == NULL and (name is not None or frame.kind.info.traits & SINGLE_BLOCK):
        start_block(frame, new_block())
    if name is None or (frame.block.last != NULL and op_traits(frame.block.last) & TERMINATOR):
        return 0
    cdef OpInfo info = op_info(name)
    cdef Schema schema = info.schema
    cdef uint32_t index, regions = 0 if schema is None else schema.region_groups.kinds.count(SINGLE)
    location = file_location(parser, frame.header.line, frame.header.column) if (
        frame.header.column > UINT16_MAX
    ) else None
    cdef OpNode* op = new_op(info, 0, 0, 0, regions)
    for index in range(regions):
        link_block(new_block(), &op_regions(op)[index], NULL)
    if schema is not None:
        set_properties(op, schema.default_properties)
    if location is None:
        set_op_place(op, Place(<PyObject*>parser.filename, frame.header.line, frame.header.column))
    else:
        set_op_place(op, place_of(location))
    link_op(op, frame.block, NULL)
    return 0
