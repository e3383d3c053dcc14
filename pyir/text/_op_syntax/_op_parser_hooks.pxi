# Part of _op_parser.pyx: runs parse hooks, and the object that they read from.
#
# A hook only ever changes the Python-level state of its frame, so whatever it does, and whenever
# it does it, the nodes are safe.

@cython.final
@cython.internal
cdef class RegionRequest:
    cdef Field field
    cdef tuple names, types


cdef object call_hook(Parser parser, Frame frame, object function, tuple arguments):
    cdef const char* start = parser.cursor
    parser.hooked = frame
    try:
        return function(*arguments)
    except (TypeError, ValueError, OverflowError) as error:
        raise op_error(parser, frame, start, str(error)) from error
    finally:
        parser.hooked = None


cdef bint start_hook(Parser parser, Frame frame, Step step) except -1:
    """Run a hook, and say whether it has opened a region."""
    steps = call_hook(parser, frame, step.parse_hook, (parser.reader,) + step.parse_arguments)
    if steps is not None and not hasattr(steps, "__next__"):
        raise DefinitionError(
            f"a parse hook of '{frame.kind.info.name}' returned a value: it should call `set`"
        )
    frame.hook = iter(()) if steps is None else steps
    return resume_hook(parser, frame)


cdef bint resume_hook(Parser parser, Frame frame) except -1:
    yielded = call_hook(parser, frame, NEXT, (frame.hook, FINISHED))
    cdef RegionRequest request = frame.request
    frame.request = None
    if yielded is not (FINISHED if request is None else request):
        raise not_yielded(frame)
    if request is None:
        frame.hook = None
        return False
    return open_field_region(parser, frame, request.field, request.names, request.types) or (
        resume_hook(parser, frame)
    )


cdef object FINISHED = object()
cdef object NEXT = next


cdef object not_yielded(Frame frame):
    return DefinitionError(
        f"a parse hook of '{frame.kind.info.name}' must yield what `region` returns, and only that"
    )


cdef bint at_empty_region(Parser parser) noexcept:
    cdef const char* cursor = parser.cursor
    cdef const char* token_end = parser.token_end
    cdef bint found = accept(parser, b"{") and accept(parser, b"}")
    parser.cursor, parser.token_end = cursor, token_end
    return found


cdef Parser active(OpParser reader):
    if not isinstance(reader.parser, Parser) or (<Parser>reader.parser).hooked is None:
        raise IRError("a parser can be used only while its hook runs")
    if (<Parser>reader.parser).hooked.request is not None:
        raise not_yielded((<Parser>reader.parser).hooked)
    return <Parser>reader.parser


cdef tuple checked_items(Parser parser, object items, type cls):
    """One item, None or a sequence, as a tuple."""
    cdef PyTypeObject* kind = <PyTypeObject*>cls
    if items is None:
        return ()
    cdef tuple checked = (items,) if PyObject_TypeCheck(items, kind) else tuple(items)
    for item in checked:
        if not PyObject_TypeCheck(item, kind):
            raise TypeError(f"expected a {cls.__name__}, not {type(item).__name__}")
        if (cls is ValueName and (<ValueName>item).parser is not parser) or (
            cls is ParsedEdge and (<ParsedEdge>item).parser is not parser
        ):
            raise TypeError(f"this {cls.__name__} was not read from this text")
    return checked


cdef tuple argument_types(Parser parser, tuple names, object types):
    cdef ValueName name
    if isinstance(types, Type):
        return (types,) * len(names)
    cdef tuple checked = checked_items(
        parser, [name.type for name in names] if types is None else types, Type
    )
    if len(checked) != len(names):
        raise ValueError(f"the region has {len(names)} arguments, but {len(checked)} types")
    return checked


cdef object read_attributed_type(Parser parser, list types, list dictionaries):
    types.append(parser.parse_type())
    dictionaries.append(parser.parse_dictionary() if parser.cursor[0] == b"{" else EMPTY_DICTIONARY)


cdef object array_if_any(list dictionaries):
    for dictionary in dictionaries:
        if dictionary is not EMPTY_DICTIONARY:
            return ArrayAttr(dictionaries)
    return None


cdef list read_parameters(Parser parser, list types, list dictionaries, list dots):
    cdef list names = []
    cdef ValueName name
    if not open_list(parser, "()"):
        return names
    cdef bint named = parser.cursor[0] == b"%"
    while not types or accept(parser, b","):
        if dots is not None and parser.accept_text("..."):
            dots.append(True)
            break
        if named:
            name = read_operand(parser)
            expect(parser, b":")
        read_attributed_type(parser, types, dictionaries)
        location = parser.parse_trailing_location()
        if named:
            name.type, name.location = types[-1], location
            names.append(name)
    expect(parser, b")")
    return names


@cython.final
cdef class OpParser(AttributeReader):
    """OpParser()\n--\n
    What an op's parse hooks read from. Each method raises a located `ParseError`.
    """

    def value(self):
        """Read `%name` or `%name#1`."""
        return read_operand(active(self))

    def argument(self):
        """Read the name of a region's argument, and its `loc(...)` if it has one."""
        cdef Parser parser = active(self)
        cdef ValueName name = read_operand(parser)
        name.location = parser.parse_trailing_location()
        return name

    def values(self, str brackets not None=""):
        """Read any number of values, between commas."""
        cdef Parser parser = active(self)
        cdef bytes pair = checked_brackets(brackets)
        if not (open_list(parser, pair) if pair else at_operand(parser)):
            return []
        names = read_operands(parser)
        if pair:
            expect(parser, pair[1])
        return names

    def types(self):
        """Read one or more types, between commas."""
        return active(self).parse_types()

    def arrow_types(self):
        """Read `-> i32` or `-> (i32, i64)`. Without an arrow there are no types."""
        cdef Parser parser = active(self)
        return parser.parse_result_types() if parser.accept_text("->") else ()

    def assignments(self):
        """Read `(%a = %x, %b = %y)`, and return the left and the right sides."""
        cdef Parser parser = active(self)
        cdef list names = [], values = []
        if open_list(parser, "()"):
            while not names or accept(parser, b","):
                names.append(read_operand(parser))
                expect(parser, b"=")
                values.append(read_operand(parser))
            expect(parser, b")")
        return names, values

    def signature(self, list dots=None):
        """Read `(%a: i32 {attributes}) -> (i32 {attributes})`.

        Returns the arguments, which know their types and are none if the text has only types; the
        function's type; and the attributes of the arguments and of the results, if any has some.
        Given a list `dots`, the arguments may end with `...`, which adds True to it.
        """
        cdef Parser parser = active(self)
        cdef list inputs = [], of_inputs = [], outputs = [], of_outputs = []
        names = read_parameters(parser, inputs, of_inputs, dots)
        if parser.accept_text("->"):
            if parser.cursor[0] != b"(":
                outputs.append(parser.parse_type())
            elif open_list(parser, "()"):
                while not outputs or accept(parser, b","):
                    read_attributed_type(parser, outputs, of_outputs)
                expect(parser, b")")
        function = intern(FunctionType, (tuple(inputs), tuple(outputs)))
        return names, function, array_if_any(of_inputs), array_if_any(of_outputs)

    def dynamic_index_list(self, str brackets not None="[]"):
        """Read `[%a, 4]`. Returns the values, and the numbers with -2**63 for each value."""
        return read_index_list(active(self), checked_brackets(brackets))

    def edge(self):
        """Read `^block` or `^block(%a, %b : i32, i64)`."""
        return read_edge(active(self))

    def attr_dict(self, *, bint keyword=False):
        """Read the op's other attributes if they are next, after `attributes` with `keyword`."""
        cdef Parser parser = active(self)
        read_attr_dict(parser, parser.hooked, keyword)

    def region(self, field, arguments=(), types=None, *, bint may_be_empty=True):
        """Yield this to read a region of `field`, whose entry block has these arguments.

        Unless it `may_be_empty`, `{}` is an error.
        """
        cdef Parser parser = active(self)
        if not may_be_empty and at_empty_region(parser):
            raise parser.error(parser.cursor, "expected a region that is not empty")
        cdef Frame frame = parser.hooked
        cdef RegionRequest request = RegionRequest.__new__(RegionRequest)
        cdef ValueName name
        request.field = field_named(frame.kind.syntax, field)
        if request.field.kind != REGION:
            raise DefinitionError(f"'{field}' of '{frame.kind.info.name}' is not a region")
        request.names = checked_items(parser, arguments, ValueName)
        request.types = argument_types(parser, request.names, types)
        for name in request.names:
            if name.mention.number:
                raise parser.error(name.mention.position, "an argument's name cannot have a '#'")
        frame.request = request
        return request

    def add_attributes(self, attributes):
        """Give the op attributes, as if `attr_dict` had read them."""
        converted = DictionaryAttr.of(attributes)
        add_attributes(active(self).hooked, converted)

    def get(self, field):
        """What a field has been given so far.

        An attribute reads as it does on an op, operands as a tuple of names and edges as a tuple.
        """
        cdef Frame frame = active(self).hooked
        cdef Field known = field_named(frame.kind.syntax, field)
        if known.kind == REGION or known.kind == RESULT:
            raise DefinitionError(f"'{field}' is no operand, attribute or edge")
        given = frame.values[known.position]
        if known.kind != ATTRIBUTE:
            return given or ()
        if given is None:
            given = frame.properties.get(known.property_name, known.default)
            given = frame.attributes.get(known.property_name, given)
        if given is None:
            return known.codec.absent
        if not known.accepts(given):
            raise ValueError(f"'{known.name}' must be {known.expectation}")
        return given if known.decode is None else known.decode(given)

    def get_types(self, field):
        """The types of an operand or result field, as far as they are read or can be inferred."""
        cdef Parser parser = active(self)
        cdef Frame frame = parser.hooked
        cdef Field known = field_named(frame.kind.syntax, field)
        cdef list given = frame.types
        if (types := given[known.position]) is None:
            frame.types = list(given)
            try:
                infer_types(parser, frame)
                types = frame.types[known.position]
            finally:
                frame.types = given
        if not isinstance(types, Type):
            return types or ()
        return (types,) * (1 if known.kind == RESULT else len(frame.values[known.position] or ()))

    def set(self, field, value, types=None):
        """Give a field what was read: one item, a sequence of them, or None for nothing.

        Operands take value names, and `types` (one for all, or one each) unless those can be
        inferred or come later; with `value` None, only the types are set. Results take types,
        edges and successors take what `edge` gave, and attributes take what the constructor does.
        """
        cdef Parser parser = active(self)
        cdef Frame frame = parser.hooked
        cdef Field known = field_named(frame.kind.syntax, field)
        if known.kind == ATTRIBUTE:
            give_attribute(parser, frame, known, value, frame.header.position)
        elif known.kind == REGION:
            raise DefinitionError(f"'{field}' is a region: yield `parser.region('{field}')`")
        elif known.kind == RESULT:
            frame.types[known.position] = checked_items(parser, value, Type)
        elif known.kind != OPERAND:
            frame.values[known.position] = checked_items(parser, value, ParsedEdge)
        else:
            if value is not None:
                frame.values[known.position] = checked_items(parser, value, ValueName)
            if types is not None:
                frame.types[known.position] = (
                    types if isinstance(types, Type) else checked_items(parser, types, Type)
                )
