# Part of _op_printer.pyx: runs print hooks, and the object that they write to.

@cython.final
@cython.internal
cdef class RegionRequest:
    cdef Region region
    cdef bint arguments, keep_terminator


cdef object FINISHED = object()


cdef bint start_hook(Printer printer, Frame frame, Step step) except -1:
    """Run a hook, and say whether it has opened a region."""
    printer.hooked, frame.handle = frame, op_handle(frame.op)
    steps = step.print_hook(frame.handle, printer.writer, *step.print_arguments)
    if steps is not None and not hasattr(steps, "__next__"):
        raise DefinitionError(
            f"a print hook of '{frame.syntax.schema.op_name}' returned a value: it should write it"
        )
    frame.hook = iter(()) if steps is None else steps
    return resume_hook(printer, frame)


cdef bint resume_hook(Printer printer, Frame frame) except -1:
    printer.hooked = frame
    yielded = next(frame.hook, FINISHED)
    cdef RegionRequest request = frame.request
    printer.hooked = frame.request = None
    if yielded is not (FINISHED if request is None else request):
        raise not_yielded(frame)
    if request is None:
        frame.hook = None
        return False
    open_region(
        printer, frame, live_region(request.region), request.arguments, request.keep_terminator
    )
    return True


cdef object not_yielded(Frame frame):
    name = frame.syntax.schema.op_name
    return DefinitionError(
        f"a print hook of '{name}' must yield what `region` returns, and only that"
    )


cdef Printer active(OpPrinter writer):
    if writer.printer is None or writer.printer.hooked is None:
        raise IRError("a printer can be used only while its hook runs")
    if writer.printer.hooked.request is not None:
        raise not_yielded(writer.printer.hooked)
    return writer.printer


cdef bint write_single(Printer printer, object item) except -1:
    """Write an item, unless it is a sequence or of no known kind."""
    if isinstance(item, str):
        printer.write_str(<str>item if type(item) is str else str(item))
    elif isinstance(item, Value):
        write_value(printer, live_value(<Value>item))
    elif isinstance(item, Type):
        write_type(printer, <Type>item)
    elif isinstance(item, Attribute):
        printer.print_attribute(<Attribute>item)
    elif isinstance(item, int):
        printer.write_str(str(item).lower() if type(item) is bool else str(int(item)))
    elif isinstance(item, Block):
        write_block_name(printer, live_block(<Block>item))
    elif isinstance(item, Edge):
        write_block_name(printer, live_block(item.target))
        if operands := tuple(item.operands):
            write_char(printer, b"(")
            write_item(printer, operands)
            write(printer, " : ")
            printer.print_types(types_of(operands))
            write_char(printer, b")")
    else:
        return False
    return True


cdef int write_item(Printer printer, object item) except -1:
    cdef bint follows = False
    if write_single(printer, item):
        return 0
    for member in item if hasattr(item, "__iter__") else (item,):
        if follows:
            write(printer, ", ")
        follows = True
        if not write_single(printer, member):
            raise TypeError(f"a printer cannot write a {type(member).__name__}")
    return 0


cdef tuple types_of(object values):
    return tuple([
        value if isinstance(value, Type) else <Type>live_value(<Value?>value).type
        for value in values
    ])


cdef DictionaryAttr dictionary_at(object array, Py_ssize_t index):
    if array is None:
        return EMPTY_DICTIONARY
    if not isinstance(array, ArrayAttr):
        raise TypeError(f"expected an ArrayAttr or None, not {type(array).__name__}")
    return <DictionaryAttr?>(<Interned>array)._parameters[index]


cdef int write_attributed_types(Printer printer, tuple types, object array) except -1:
    cdef Py_ssize_t index
    for index in range(len(types)):
        if index:
            write(printer, ", ")
        write_type(printer, <Type?>types[index])
        printer.print_dictionary(dictionary_at(array, index), None, " ")
    return 0


cdef RegionNode* own_region(Frame frame, Region region) except NULL:
    if frame is None or live_region(region).owner != frame.op:
        raise ValueError("a print hook can write only the regions of its own op")
    return region.node


@cython.final
cdef class OpPrinter:
    """OpPrinter()\n--\n
    What an op's print hooks write to. Nothing adds a space unless it says so.
    """

    cdef Printer printer

    def write(self, *items):
        """Write each item: a str as it is, an int, value, type, attribute, block or edge as MLIR
        does, and any other iterable with commas between its items."""
        for item in items:
            write_item(active(self), item)

    def types(self, values):
        """Write the types of values, between commas."""
        types = types_of(values)
        active(self).print_types(types)

    def arrow_types(self, values):
        """Write ` -> i32` or ` -> (i32, i64)`, with the leading space, if there are any."""
        if types := types_of(values):
            write(active(self), " -> ")
            self.printer.print_result_types(types)

    def functional_type(self, inputs, results):
        """Write `(i32, i32) -> i32`."""
        write_functional_type(active(self), types_of(inputs), types_of(results))

    def symbol_name(self, str name not None):
        """Write `@name`, in quotes if it needs them."""
        write_char(active(self), b"@")
        self.printer.write_name(name)

    def string(self, str text not None):
        """Write a string literal."""
        active(self).write_quoted(text)

    def attribute_without_type(self, Attribute attribute not None):
        """Write an attribute without its `: type`."""
        active(self).print_attribute_without_type(attribute)

    def stripped(self, Interned value not None):
        """Write a parametrized type or attribute without its name: `<fast>`."""
        if not hasattr(value, "_kinds"):
            raise TypeError(f"expected a parametrized type or attribute, not {value!r}")
        active(self).print_stripped(value)

    def dictionary(self, entries, str prefix not None=" "):
        """Write `prefix` and `{name = value}`, or nothing if there are no entries."""
        if dictionary := DictionaryAttr.of(entries):
            self.write(prefix)
            active(self).print_dictionary(dictionary, None, "")

    def newline(self):
        """Start a new line, indented as the op is."""
        write_newline(active(self))

    def assignments(self, arguments, values):
        """Write `(%a = %x, %b = %y)`."""
        cdef Printer printer = active(self)
        cdef bint follows = False
        write_char(printer, b"(")
        for argument, value in zip(arguments, values, strict=True):
            if follows:
                write(printer, ", ")
            follows = True
            write_value(printer, live_value(<Value?>argument))
            write(printer, " = ")
            write_value(printer, live_value(<Value?>value))
        write_char(printer, b")")

    def signature(
        self, type, Region body=None, argument_attributes=None, result_attributes=None,
        bint dots=False,
    ):
        """Write `(%a: i32) -> i32`, with the names of the entry arguments if `body` has a block."""
        cdef Printer printer = active(self)
        if not isinstance(type, FunctionType):
            raise TypeError(f"expected a FunctionType, not {type!r}")
        cdef tuple inputs = type.inputs, results = type.results
        cdef list arguments = None
        cdef Py_ssize_t index
        if body is not None and own_region(printer.hooked, body).first != NULL:
            arguments = list(body.entry_block.arguments)
        write_char(printer, b"(")
        if arguments is None:
            write_attributed_types(printer, inputs, argument_attributes)
        for index in range(len(arguments or ())):
            if index:
                write(printer, ", ")
            attributes = dictionary_at(argument_attributes, index)
            write_argument(printer, <ArgumentNode*>live_value(arguments[index]), attributes)
        if dots:
            write(printer, b", ..." if inputs else b"...")
        write_char(printer, b")")
        if not results:
            return
        cdef bint bare = len(results) == 1 and not isinstance(results[0], FunctionType) and (
            dictionary_at(result_attributes, 0) is EMPTY_DICTIONARY
        )
        write(printer, b" -> " if bare else b" -> (")
        write_attributed_types(printer, results, result_attributes)
        write(printer, b"" if bare else b")")

    def dynamic_index_list(self, values, numbers, str brackets not None="[]"):
        """Write `[%a, 4]`: the numbers, with the next value in place of each -2**63."""
        write_index_list(active(self), list(values), tuple(numbers), checked_brackets(brackets))

    def attr_dict(self, *shown, bint keyword=False):
        """Write ` {name = value}`, with the leading space, after ` attributes` with `keyword`.

        It leaves out the fields named in `shown`, defaults and segment sizes, and writes nothing
        if that is all.
        """
        cdef Frame frame = active(self).hooked
        names = [field_named(frame.syntax, name).property_name for name in shown]
        write_attr_dict(self.printer, frame, frame.syntax.shown.union(names), keyword)

    def region(self, Region region not None, *, bint arguments=True, bint keep_terminator=False):
        """Yield this to write one of the op's regions.

        Pass `arguments=False` if the syntax has shown the entry arguments already. An implicit
        terminator with nothing to show is left out, unless `keep_terminator` is set.
        """
        cdef RegionRequest request = RegionRequest.__new__(RegionRequest)
        cdef Frame frame = active(self).hooked
        own_region(frame, region)
        request.region, request.arguments = region, arguments
        request.keep_terminator, frame.request = keep_terminator, request
        return request
