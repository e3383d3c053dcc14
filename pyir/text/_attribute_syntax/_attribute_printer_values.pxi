# Part of _attribute_printer.pyx: spells each kind of value, once its aliases are named.

cdef int write_plain(AttributePrinter printer, Interned value, int style) except -1:
    if style == WHOLE and value.text is not None:
        return write_cached(printer, value.text)
    cdef bint outer = printer.expanding
    cdef size_t start = printer.size
    printer.expanding = True
    try:
        write_value(printer, value, style)
    finally:
        printer.expanding = outer
    if style == WHOLE and printer.size - start <= LONGEST_NESTED_CACHE and isinstance(value, Type):
        value.text = printer.data[start:printer.size]
    return 0


cdef int write_child(AttributePrinter printer, Interned value, int style) except -1:
    """Write a value by its alias if it has one. Aliases are named by now, unless it is plain."""
    if printer.expanding or is_plain(printer, value):
        return write_plain(printer, value, style)
    if style != DEFINITION:
        name = (<AliasTable>printer.aliases).name_of(value)
        if name is not None:
            return printer.write_str(name)
    return write_value(printer, value, style)


cdef int write_children(AttributePrinter printer, tuple values, int style) except -1:
    cdef Py_ssize_t index
    for index in range(len(values)):
        if index:
            write(printer, ", ")
        write_child(printer, <Interned?>values[index], style)
    return 0


cdef int write_pieces(AttributePrinter printer, object pieces) except -1:
    for piece in pieces:
        if isinstance(piece, str):
            printer.write_str(str(piece))
        elif isinstance(piece, (Type, Attribute)):
            write_child(printer, <Interned>piece, WHOLE)
        elif type(piece) is _pieces.Quoted:
            if piece.unless_identifier:
                printer.write_name(piece.text)
            else:
                printer.write_quoted(piece.text)
        elif type(piece) is _pieces.Stripped:
            write_child(printer, <Interned?>piece.value, STRIPPED)
        elif type(piece) is _pieces.Hexadecimal:
            write(printer, '"0x')
            for part in piece.parts:
                write_hex(printer, part)
            write_char(printer, b'"')
        else:
            raise TypeError(f"can print a str, a type or an attribute, not {type(piece).__name__}")
    return 0


cdef int write_value(AttributePrinter printer, Interned value, int style) except -1:
    """Write the outermost level of `value` itself, whether or not it has an alias."""
    cdef AliasTable table = <AliasTable>printer.aliases
    if table.nesting == MAX_NESTING:
        raise RecursionError("a print_parameters hook gives pieces that nest without end")
    table.nesting += 1
    try:
        if table.nesting % LEVELS_ON_A_STACK == 0:
            return on_fresh_stack(_write_level, printer, value, style)
        return write_level(printer, value, style)
    finally:
        table.nesting -= 1


def _write_level(AttributePrinter printer not None, Interned value not None, int style):
    return write_level(printer, value, style)


cdef int write_level(AttributePrinter printer, Interned value, int style) except -1:
    if isinstance(value, Location):
        if style == IN_LOCATION:
            return write_location(printer, value)
        write(printer, "loc(")
        write_location(printer, value)
        return write_char(printer, b")")
    known = type(value)
    if known not in KINDS:
        known = known_base(known)
    value_type = write_body(printer, value, known, style)
    if value_type is not None and style != WITHOUT_TYPE:
        write(printer, " : ")
        write_child(printer, <Type?>value_type, WHOLE)
    return 0


cdef object known_base(object cls):
    for base in cls.__mro__:
        if base in KINDS:
            return base
    raise TypeError(f"cannot print a {cls.__name__}")


cdef object write_body(AttributePrinter printer, Interned value, object known, int style):
    """Write all but the trailing type, and return that, or None."""
    cdef tuple parameters = value._parameters
    cdef int kind = KINDS[known]
    if kind == INTEGER:
        write_number(printer, parameters[0])
        if type(parameters[0]) is not bool and (style != IN_ARRAY or parameters[1] is not I64):
            return parameters[1]
    elif kind == FLOAT:
        text = _pieces.float_text(parameters[0], parameters[1])
        printer.write_str(text)
        if style != IN_ARRAY or parameters[1] is not F64 or "x" in text:
            return parameters[1]
    elif kind == STRING:
        printer.write_quoted(parameters[0])
        return parameters[1]
    elif kind == ARRAY:
        write_char(printer, b"[")
        write_children(printer, parameters, IN_ARRAY)
        write_char(printer, b"]")
    elif kind == DICTIONARY:
        write_dictionary(printer, parameters)
    elif kind == TYPE:
        write_child(printer, <Type?>parameters[0], WHOLE)
    elif kind == SYMBOL:
        for index in range(len(parameters)):
            write(printer, b"::@" if index else b"@")
            printer.write_name(parameters[index])
    elif kind == DENSE_ARRAY:
        write_dense_array(printer, value)
    elif kind == FUNCTION:
        write_function(printer, parameters[0], parameters[1])
    elif kind == TENSOR or kind == MEMREF:
        write_shaped(printer, parameters, kind == MEMREF)
    elif kind == STRIDED:
        write_strided(printer, parameters[0], parameters[1])
    elif kind == OPAQUE:
        write_opaque(printer, value)
        return parameters[0]
    elif kind == DISTINCT:
        write_distinct(printer, value)
    elif kind == RESOURCE:
        write(printer, "dense_resource<")
        printer.write_name(_resources.name_for((<AliasTable>printer.aliases).resources, value))
        write_char(printer, b">")
        return parameters[0]
    elif kind == PARAMETRIZED:
        write_pieces(printer, _parametrized.pieces(value, style == STRIPPED))
        return _parametrized.trailing_type(value)
    elif printer.most_elements >= 0 and _pieces.has_more_elements(value, printer.most_elements):
        write(printer, "dense_resource<__elided__>")
        return parameters[0]
    else:
        write_pieces(printer, _pieces.SPELLERS[known](value))
        if known in _pieces.ELEMENTS:
            return parameters[0]
    return None


cdef int write_number(Buffer buffer, object number) except -1:
    cdef int overflow = 0
    if type(number) is bool:
        return write(buffer, b"true" if number else b"false")
    cdef long long small = PyLong_AsLongLongAndOverflow(number, &overflow)
    if overflow:
        return buffer.write_str(_pieces.integer_text(number))
    return buffer.write_integer(small)


cdef int write_dictionary(AttributePrinter printer, tuple entries) except -1:
    cdef Py_ssize_t index
    write_char(printer, b"{")
    for index in range(0, len(entries), 2):
        if index:
            write(printer, ", ")
        printer.write_name(entries[index])
        if entries[index + 1] is not UNIT:
            write(printer, " = ")
            write_child(printer, <Interned>entries[index + 1], WHOLE)
    return write_char(printer, b"}")


cdef int write_function(AttributePrinter printer, tuple inputs, tuple results) except -1:
    cdef bint bare = len(results) == 1 and type(results[0]) is not FunctionType
    write_char(printer, b"(")
    write_children(printer, inputs, WHOLE)
    write(printer, b") -> " if bare else b") -> (")
    write_children(printer, results, WHOLE)
    return 0 if bare else write_char(printer, b")")


cdef int write_size(Buffer buffer, object size) except -1:
    return write_char(buffer, b"?") if size is None else buffer.write_integer(size)


cdef int write_shaped(AttributePrinter printer, tuple parameters, bint is_memref) except -1:
    """The parameters are the shape, the element type, and attributes that may be None."""
    cdef Py_ssize_t index, last = len(parameters) - 1
    write(printer, b"memref<" if is_memref else b"tensor<")
    if parameters[0] is None:
        write(printer, "*x")
    for size in parameters[0] or ():
        write_size(printer, size)
        write_char(printer, b"x")
    write_child(printer, <Type?>parameters[1], WHOLE)
    for index in range(2, last + 1):
        if parameters[index] is not None:
            write(printer, ", ")
            is_space = is_memref and index == last
            write_child(printer, <Attribute?>parameters[index], IN_ARRAY if is_space else WHOLE)
    return write_char(printer, b">")


cdef int write_strided(Buffer buffer, tuple strides, object offset) except -1:
    cdef Py_ssize_t index
    write(buffer, "strided<[")
    for index in range(len(strides)):
        write(buffer, b", " if index else b"")
        write_size(buffer, strides[index])
    write_char(buffer, b"]")
    if offset != 0:
        write(buffer, ", offset: ")
        write_size(buffer, offset)
    return write_char(buffer, b">")


cdef int write_dense_array(AttributePrinter printer, Interned array) except -1:
    element = array._parameters[0]
    cdef bytes data = array._parameters[1]
    cdef Py_ssize_t offset = 0
    cdef int32_t narrow = 0
    cdef int64_t wide = 0
    write(printer, "array<")
    write_child(printer, <Type?>element, WHOLE)
    if data:
        write(printer, ": ")
    if element is not I32 and element is not I64:
        printer.write_str(_pieces.array_elements(array))
        return write_char(printer, b">")
    cdef Py_ssize_t size = 4 if element is I32 else 8
    while offset + size <= len(data):
        if offset:
            write(printer, ", ")
        memcpy(<void*>&narrow if size == 4 else <void*>&wide, <const char*>data + offset, size)
        printer.write_integer(narrow if size == 4 else wide)
        offset += size
    return write_char(printer, b">")


cdef int write_opaque(AttributePrinter printer, Interned value) except -1:
    cdef AliasTable table = <AliasTable>printer.aliases
    # Another thread may have read the value again, with aliases that this text does not define.
    cdef Use use = None if printer.expanding else table.uses.get(value)
    cdef tuple spelling = None if use is None else use.spelling
    for piece in spelling or value._parameters[1:]:
        if type(piece) is str:
            printer.write_str(<str>piece)
            continue
        target = piece[1] if type(piece) is tuple else piece
        name = None if printer.expanding else table.name_of(<Interned?>target)
        if name is None:
            write_child(printer, <Interned?>target, WHOLE)
        else:
            printer.write_str(name)
    return 0


cdef int write_distinct(AttributePrinter printer, Interned value) except -1:
    cdef dict numbers = (<AliasTable>printer.aliases).distinct_ids
    write(printer, "distinct[")
    printer.write_integer(numbers.setdefault(value, len(numbers)))
    write(printer, "]<")
    if value._parameters[0] is not UNIT:
        write_child(printer, <Attribute?>value._parameters[0], WHOLE)
    return write_char(printer, b">")


cdef int write_location(AttributePrinter printer, Interned location) except -1:
    cdef tuple parameters = location._parameters
    if type(location) is FileLocation or isinstance(location, FileLocation):
        write_position(printer, parameters)
    elif isinstance(location, locations.FileRangeLocation):
        write_position(printer, parameters)
        write(printer, " to ")
        if parameters[3] != parameters[1]:
            printer.write_integer(parameters[3])
        write_char(printer, b":")
        printer.write_integer(parameters[4])
    elif isinstance(location, locations.NameLocation):
        printer.write_quoted(parameters[0])
        if parameters[1] is not UNKNOWN:
            write_char(printer, b"(")
            write_child(printer, <Location?>parameters[1], IN_LOCATION)
            write_char(printer, b")")
    elif isinstance(location, locations.CallSiteLocation):
        write(printer, "callsite(")
        write_child(printer, <Location?>parameters[0], IN_LOCATION)
        write(printer, " at ")
        write_child(printer, <Location?>parameters[1], IN_LOCATION)
        write_char(printer, b")")
    elif isinstance(location, locations.FusedLocation):
        write(printer, "fused")
        if parameters[0] is not None:
            write_char(printer, b"<")
            write_child(printer, <Attribute?>parameters[0], WHOLE)
            write_char(printer, b">")
        write_char(printer, b"[")
        write_children(printer, parameters[1:], IN_LOCATION)
        write_char(printer, b"]")
    elif isinstance(location, locations.DialectLocation):
        write_child(printer, <Attribute?>parameters[0], WHOLE)
    else:
        write(printer, "unknown")
    return 0


cdef int write_position(Buffer buffer, tuple parameters) except -1:
    buffer.write_quoted(parameters[0])
    write_char(buffer, b":")
    buffer.write_integer(parameters[1])
    write_char(buffer, b":")
    return buffer.write_integer(parameters[2])
