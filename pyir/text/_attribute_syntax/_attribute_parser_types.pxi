# Part of _attribute_parser.pyx: reads the builtin types.

cdef const char* integer_width_start(Span name) noexcept:
    """Where the digits of `i32`, `si32` or `ui32` start; NULL for any other name."""
    cdef Py_ssize_t first = 2 if name.start[0] == b"s" or name.start[0] == b"u" else 1, index
    if name.length <= first or name.start[first - 1] != b"i":
        return NULL
    for index in range(first, name.length):
        if not is_digit(name.start[index]):
            return NULL
    return name.start + first


cdef tuple enclosed_types(AttributeParser parser, char closer):
    if accept(parser, closer):
        return ()
    result = parser.parse_types()
    expect(parser, closer)
    return result


cdef Type read_type(AttributeParser parser):
    cdef const char* start = parser.cursor
    if accept(parser, b"("):
        inputs = enclosed_types(parser, b")")
        parser.expect_text("->")
        return <Type>intern(FunctionType, (inputs, parser.parse_result_types()))
    if start[0] == b"!":
        return <Type?>read_extended(parser, None)
    if not parser.at_type():
        raise parser.expected("a type")
    cdef const char* digits = integer_width_start(parser.peek_identifier())
    name = parser.parse_identifier()
    if digits != NULL:
        width = int(name[digits - start:].lstrip("0")[:12] or 0)
        signed = None if start[0] == b"i" else start[0] == b"s"
        return build(parser, start, types.IntegerType, (width, signed))
    if name in NAMED_TYPES:
        return NAMED_TYPES[name]
    expect(parser, b"<")
    if name == "tuple":
        return types.TupleType(enclosed_types(parser, b">"))
    shape = None if name == "complex" else read_shape(parser, name == "vector")
    cdef list parts = [parser.parse_type()]
    while accept(parser, b","):
        parts.append(parser.parse_attribute(None))
    expect(parser, b">")
    return build(parser, start, _builtin_syntax.container_type, (name, shape, *parts))


cdef list read_shape(AttributeParser parser, bint is_vector):
    """`4x?x`, or None for `*x`. A scalable size is wrapped in a list."""
    cdef list sizes = []
    cdef const char* position
    cdef bint scalable
    if not is_vector and accept(parser, b"*"):
        expect(parser, b"x")
        return None
    while True:
        scalable = is_vector and accept(parser, b"[")
        position = parser.cursor
        if position[0] == b"0" and position[1] == b"x":  # not hexadecimal here
            advance_to(parser, position + 1)
            size = 0
        elif is_digit(position[0]) or scalable:
            size = parser.parse_count(INT64_MAX)
        elif not is_vector and accept(parser, b"?"):
            size = None
        else:
            return sizes
        if scalable:
            expect(parser, b"]")
        sizes.append([size] if scalable else size)
        expect(parser, b"x")
