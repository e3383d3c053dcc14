"""Writes types, attributes and locations as MLIR does. See the .pxd for the contract.

The kinds that real files hold by the thousand are written here; `_pieces` spells the rest.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from cpython.ref cimport Py_XDECREF
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memmove

from pyir._containers cimport free_stack, push
from pyir._interned cimport Attribute, DictionaryAttr, Interned, Location, Type
from pyir.text._aliases cimport AliasTable, Use, traits_of
from pyir.text._lexer cimport continues_identifier, load_word, starts_identifier

from pyir.ir import attributes, dense, locations, opaque, parametrized
from pyir.ir import types as builtin_types
from pyir.text import _pieces, _resources

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    PyObject* PyUnicode_New(Py_ssize_t length, unsigned int largest_character) except NULL
    int PyUnicode_Resize(PyObject** text, Py_ssize_t length) except -1
    void* PyUnicode_DATA(PyObject* text)

cdef enum:
    MAX_NESTING = 1500  # aliases keep real values well below this
    SHORTEST_HANDED_OVER = 4096  # shorter text is copied out of the buffer
    LONGEST_NESTED_CACHE = 128  # or deep nesting would store its text many times

# How to write a value.
cdef enum:
    WHOLE
    IN_ARRAY        # without the type, if that is i64 or f64
    WITHOUT_TYPE
    STRIPPED
    IN_LOCATION     # without `loc(...)`
    DEFINITION      # whole, and not by its own alias

cdef enum:
    OTHER, INTEGER, FLOAT, STRING, ARRAY, DICTIONARY, TYPE, SYMBOL, DENSE_ARRAY, FUNCTION, OPAQUE
    DISTINCT, RESOURCE, PARAMETRIZED

cdef dict KINDS = {
    attributes.IntegerAttr: INTEGER,
    attributes.BoolAttr: INTEGER,
    attributes.FloatAttr: FLOAT,
    attributes.StringAttr: STRING,
    attributes.ArrayAttr: ARRAY,
    DictionaryAttr: DICTIONARY,
    attributes.TypeAttr: TYPE,
    attributes.SymbolRefAttr: SYMBOL,
    attributes.DistinctAttr: DISTINCT,
    dense.DenseArrayAttr: DENSE_ARRAY,
    dense.DenseResourceElementsAttr: RESOURCE,
    builtin_types.FunctionType: FUNCTION,
    opaque.OpaqueType: OPAQUE,
    opaque.OpaqueAttr: OPAQUE,
    parametrized.ParametrizedType: PARAMETRIZED,
    parametrized.ParametrizedAttr: PARAMETRIZED,
    **dict.fromkeys(_pieces.SPELLERS, OTHER),
}
cdef object FunctionType = builtin_types.FunctionType
cdef object FileLocation = locations.FileLocation
cdef object UNIT = attributes.UnitAttr(), UNKNOWN = locations.UnknownLocation()
cdef object I32 = builtin_types.i32, I64 = builtin_types.i64, F64 = builtin_types.f64
cdef const char* HEX_DIGITS = "0123456789ABCDEF"


cdef class Buffer:
    """Bytes that grow at the end."""

    def __cinit__(self):
        self.grow(0)

    def __dealloc__(self):
        Py_XDECREF(self.storage)

    cdef int grow(self, size_t count) except -1:
        cdef size_t capacity = max(self.capacity + self.capacity // 2, self.size + count + 256)
        if self.storage == NULL:
            self.storage = PyUnicode_New(capacity, 127)
        else:
            PyUnicode_Resize(&self.storage, capacity)
        self.data, self.capacity = <char*>PyUnicode_DATA(self.storage), capacity
        return 0

    cdef str take(self):
        cdef Buffer full = Buffer()
        swap_contents(self, full)
        if full.size < SHORTEST_HANDED_OVER or not is_ascii(full.data, full.size):
            return PyUnicode_DecodeUTF8(full.data, full.size, "surrogateescape")
        PyUnicode_Resize(&full.storage, full.size)
        return <str>full.storage

    cdef int write_str(self, str text) except -1:
        cdef Py_ssize_t size = 0
        cdef const char* start
        if text is not None and PyUnicode_IS_ASCII(text):
            start = PyUnicode_AsUTF8AndSize(text, &size)
            return write_bytes(self, start, size)
        return write_cached(self, text.encode("utf-8", "surrogateescape"))

    cdef int write_quoted(self, str text) except -1:
        cdef Py_ssize_t size = 0, index
        cdef const char* start
        cdef unsigned char byte
        if text is not None and PyUnicode_IS_ASCII(text):
            start = PyUnicode_AsUTF8AndSize(text, &size)
        else:
            encoded = text.encode("utf-8", "surrogateescape")
            start, size = PyBytes_AS_STRING(encoded), PyBytes_GET_SIZE(encoded)
        write_char(self, b'"')
        for index in range(size):
            byte = start[index]
            if byte == b"\\":
                write(self, "\\\\")
            elif 32 <= byte < 127 and byte != b'"':
                write_char(self, byte)
            else:
                write_char(self, b"\\")
                write_char(self, HEX_DIGITS[byte >> 4])
                write_char(self, HEX_DIGITS[byte & 15])
        return write_char(self, b'"')

    cdef int write_name(self, str name) except -1:
        cdef Py_ssize_t size = 0, index = 0
        cdef const char* start
        if name is not None and PyUnicode_IS_ASCII(name):
            start = PyUnicode_AsUTF8AndSize(name, &size)
            while continues_identifier(start[index]):
                index += 1
            if index == size and starts_identifier(start[0]):
                return write_bytes(self, start, size)
        return self.write_quoted(name)

    cdef int write_integer(self, long long number) except -1:
        cdef char[20] digits
        cdef int first = 20
        cdef unsigned long long rest = number
        if number < 0:
            write_char(self, b"-")
            rest = 0 - rest
        while rest or first == 20:
            first -= 1
            digits[first] = <char>(48 + rest % 10)
            rest //= 10
        return write_bytes(self, &digits[first], 20 - first)


cdef bint is_ascii(const char* data, size_t size) noexcept:
    cdef uint64_t seen = 0
    cdef size_t index
    for index in range(size // 8):
        seen |= load_word(data + 8 * index)
    for index in range(size - size % 8, size):
        seen |= <unsigned char>data[index]
    return not seen & 0x8080808080808080ULL


cdef inline int write_cached(Buffer buffer, object text) except -1:
    return write_bytes(buffer, PyBytes_AS_STRING(text), PyBytes_GET_SIZE(text))


cdef class AttributePrinter(Buffer):
    """A buffer that types, attributes and locations can be written to."""

    def __cinit__(self):
        self.held = []
        self.aliases = AliasTable(False)

    def __init__(self, bint local_scope=False):
        self.local_scope = local_scope
        self.aliases = AliasTable(local_scope)

    def __dealloc__(self):
        free_stack(&self.holes)

    cdef int print_type(self, Type type) except -1:
        return print_whole(self, type)

    cdef int print_types(self, tuple types) except -1:
        cdef Py_ssize_t index
        for index in range(len(types)):
            if index:
                write(self, ", ")
            print_whole(self, <Type?>types[index])
        return 0

    cdef int print_result_types(self, tuple types) except -1:
        if len(types) == 1 and type(types[0]) is not FunctionType:
            return print_whole(self, <Type?>types[0])
        write_char(self, b"(")
        self.print_types(types)
        return write_char(self, b")")

    cdef int print_attribute(self, Attribute attribute) except -1:
        return print_whole(self, attribute)

    cdef int print_attribute_without_type(self, Attribute attribute) except -1:
        return print_value(self, attribute, WITHOUT_TYPE)

    cdef int print_stripped(self, Interned value) except -1:
        return print_value(self, value, STRIPPED)

    cdef int print_dictionary(
        self, DictionaryAttr dictionary, object elided, const char* prefix
    ) except -1:
        if dictionary is None or not dictionary._parameters:
            return 0
        if not elided and is_plain(self, dictionary):
            write(self, prefix)
            print_whole(self, dictionary)
            return 1
        cdef tuple entries = dictionary._parameters
        cdef Py_ssize_t index
        cdef int printed = 0
        for index in range(0, len(entries), 2):
            if elided is not None and entries[index] in elided:
                continue
            if printed:
                write(self, ", ")
            else:
                write(self, prefix)
                write_char(self, b"{")
            printed = 1
            self.write_name(entries[index])
            if entries[index + 1] is not UNIT:
                write(self, " = ")
                print_whole(self, <Interned>entries[index + 1])
        if printed:
            write_char(self, b"}")
        return printed

    cdef int print_location(self, Location location, bint of_argument) except -1:
        if of_argument:
            return print_value(self, location, DEFINITION)
        write(self, "loc(")
        if is_plain(self, location):
            write_plain(self, location, IN_LOCATION)
        else:
            leave_hole(self, location, IN_LOCATION, False)
        return write_char(self, b")")

    cdef int visit(self, Interned value) except -1:
        if is_plain(self, value):
            return 0
        if type(value) is not DictionaryAttr:
            return (<AliasTable>self.aliases).visit(value, True)
        # An op's dictionary is never aliased, and adds no level.
        for entry in value._parameters[1::2]:
            if not is_plain(self, <Interned>entry):
                (<AliasTable>self.aliases).visit(<Interned>entry, True)
        return 0

    cdef int visit_location(self, Location location) except -1:
        if not is_plain(self, location):
            (<AliasTable>self.aliases).visit(location, False)
        return 0

    cdef str finish(self, Attribute metadata):
        if self.held or metadata is not None or (<AliasTable>self.aliases).pre_order:
            assemble(self, metadata)
        return self.take()


cdef inline bint is_plain(AttributePrinter printer, Interned value) except -1:
    if value is None:
        raise TypeError("expected a type or an attribute, not None")
    return not traits_of(value) & (<AliasTable>printer.aliases).needs


cdef inline int print_whole(AttributePrinter printer, Interned value) except -1:
    if not is_plain(printer, value):
        return leave_hole(printer, value, WHOLE, True)
    if value.text is not None:
        return write_cached(printer, value.text)
    cdef size_t start = printer.size
    write_plain(printer, value, WHOLE)
    value.text = printer.data[start:printer.size]
    return 0


cdef int print_value(AttributePrinter printer, Interned value, int style) except -1:
    if is_plain(printer, value):
        return write_plain(printer, value, style)
    return leave_hole(printer, value, style, True)


cdef int leave_hole(AttributePrinter printer, Interned value, int style, bint early) except -1:
    cdef AliasTable table = <AliasTable>printer.aliases
    if not printer.postpone_visits:
        table.visit(value, early)
    printer.held.append(value)
    push(&printer.holes, <void*>(printer.size * 8 + style))
    return 0


cdef int assemble(AttributePrinter printer, Attribute metadata) except -1:
    """Replace the buffer with the whole text."""
    cdef AliasTable table = <AliasTable>printer.aliases
    cdef list held = printer.held
    cdef size_t index
    cdef Use use
    for index in range(printer.holes.size):
        use = table.uses.get(held[index])
        early = <size_t>printer.holes.items[index] % 8 != IN_LOCATION
        if use is None or not use.entered or (early and not use.needed_early):
            table.visit(<Interned>held[index], early)
    cdef list definitions = table.assign_names()

    fill_holes(printer, definitions)
    printer.holes.size, printer.held = 0, []
    write_definitions(printer, definitions, False)
    if metadata is not None or table.resources:
        section = _resources.metadata_pieces(table.resources, metadata)
        if section:
            start_line(printer)
            write_pieces(printer, section)
    return 0


cdef int fill_holes(AttributePrinter printer, list definitions) except -1:
    """Put the early definitions in front, and the values in their holes, moving the text once."""
    cdef Buffer fillings = Buffer()
    cdef list starts = []
    cdef size_t index, offset, start
    swap_contents(printer, fillings)
    try:
        write_definitions(printer, definitions, True)
        for index in range(printer.holes.size):
            starts.append(printer.size)
            style = <size_t>printer.holes.items[index] % 8
            write_child(printer, <Interned>printer.held[index], style)
    finally:
        swap_contents(printer, fillings)
    if printer.capacity - printer.size <= fillings.size:
        printer.grow(fillings.size)
    # From the back, each stretch of text moves by the length of all the fillings before it.
    cdef size_t stop = printer.size, shift = fillings.size
    printer.size += shift
    for index in reversed(range(len(starts))):
        offset, start = <size_t>printer.holes.items[index] // 8, starts[index]
        memmove(printer.data + offset + shift, printer.data + offset, stop - offset)
        memcpy(printer.data + offset + start, fillings.data + start, shift - start)
        stop, shift = offset, start
    memmove(printer.data + shift, printer.data, stop)
    memcpy(printer.data, fillings.data, shift)
    return 0


cdef void swap_contents(Buffer first, Buffer second) noexcept:
    first.storage, second.storage = second.storage, first.storage
    first.data, second.data = second.data, first.data
    first.size, second.size = second.size, first.size
    first.capacity, second.capacity = second.capacity, first.capacity


cdef int start_line(Buffer buffer) except -1:
    if buffer.size and buffer.data[buffer.size - 1] != b"\n":
        write_char(buffer, b"\n")
    return 0


cdef int write_definitions(AttributePrinter printer, list definitions, bint early) except -1:
    cdef Use use
    for use in definitions:
        if use.needed_early == early:
            start_line(printer)
            printer.write_str(use.name)
            write(printer, " = ")
            write_child(printer, use.value, DEFINITION)
            write_char(printer, b"\n")
    return 0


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
        elif type(piece) is _pieces.Brief:
            write_child(printer, <Interned?>piece.attribute, IN_ARRAY)
        else:
            raise TypeError(f"can print a str, a type or an attribute, not {type(piece).__name__}")
    return 0


cdef int write_value(AttributePrinter printer, Interned value, int style) except -1:
    """Write the outermost level of `value` itself, whether or not it has an alias."""
    if isinstance(value, Location):
        if style == IN_LOCATION:
            return write_location(printer, value)
        write(printer, "loc(")
        write_location(printer, value)
        return write_char(printer, b")")
    known = type(value)
    if known not in KINDS:
        known = known_base(known)
    cdef AliasTable table = <AliasTable>printer.aliases
    if table.nesting == MAX_NESTING:
        raise RecursionError("a print_parameters hook gives pieces that nest without end")
    table.nesting += 1
    try:
        value_type = write_body(printer, value, known, style)
    finally:
        table.nesting -= 1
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
        write_pieces(printer, _pieces.parametrized(value, style == STRIPPED))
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


def text_of(Interned value not None, bint complete=False):
    """The text of one value, after the aliases that it needs.

    `complete` text reads back as an equal value: it keeps resources and the aliases in opaque text.
    """
    if not isinstance(value, (Type, Attribute)):
        raise TypeError(f"expected a type or an attribute, not {type(value).__name__}")
    cdef AttributePrinter printer = AttributePrinter(not complete)
    print_whole(printer, value)
    text = printer.finish(None)
    if complete or not (<AliasTable>printer.aliases).resources:
        return text
    return text.partition("\n\n{-#")[0]
