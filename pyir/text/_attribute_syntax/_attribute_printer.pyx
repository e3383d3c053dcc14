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

from pyir._storage._containers cimport free_stack, push
from pyir._storage._interned cimport Attribute, DictionaryAttr, Interned, Location, Type
from pyir.text._attribute_syntax._aliases cimport (
    HAS_IDENTITY, HEAVY, WANTS_ALIAS, AliasTable, Use, traits_of,
)
from pyir.text._lexer cimport continues_identifier, load_word, starts_identifier

from pyir.ir import attributes, dense, locations, opaque, parametrized
from pyir.ir import types as builtin_types
from pyir.text._attribute_syntax import _pieces, _resources
from pyir.text._formats import _parametrized
from pyir.text._fresh_stack import on_fresh_stack

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    PyObject* PyUnicode_New(Py_ssize_t length, unsigned int largest_character) except NULL
    int PyUnicode_Resize(PyObject** text, Py_ssize_t length) except -1
    void* PyUnicode_DATA(PyObject* text)

cdef enum:
    LEVELS_ON_A_STACK = 64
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
    DISTINCT, RESOURCE, PARAMETRIZED, TENSOR, MEMREF, STRIDED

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
    builtin_types.RankedTensorType: TENSOR,
    builtin_types.UnrankedTensorType: TENSOR,
    builtin_types.MemRefType: MEMREF,
    builtin_types.UnrankedMemRefType: MEMREF,
    attributes.StridedLayoutAttr: STRIDED,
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


include "_attribute_printer_buffer.pxi"


cdef class AttributePrinter(Buffer):
    """A buffer that types, attributes and locations can be written to."""

    def __cinit__(self):
        self.held, self.stripped_texts, self.most_elements = [], {}, -1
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
        cdef size_t start = self.size
        if not is_plain(self, value):
            return leave_hole(self, value, STRIPPED, True)
        if (text := self.stripped_texts.get(value)) is not None:
            return write_cached(self, text)
        write_plain(self, value, STRIPPED)
        self.stripped_texts[value] = self.data[start:self.size]
        return 0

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

    cdef int repeat_hole(self, Interned value, int style) except -1:
        return leave_hole(self, value, style, True)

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
            definitions = name_aliases(self)
            fill_holes(self, definitions, 0, self.holes.size)
            write_last_sections(self, definitions, metadata)
        return self.take()

    cdef int set_aside(self) except -1:
        import zlib
        self.packed.append((zlib.compress(self.data[:self.size], 1), self.holes.size))
        self.size = 0
        return 0

    cdef object finish_in_parts(self, Attribute metadata):
        self.set_aside()
        return parts_of(self, name_aliases(self), metadata)


def parts_of(AttributePrinter printer not None, list definitions not None, Attribute metadata):
    import zlib
    cdef size_t first_hole = 0
    for index, (packed, end_hole) in enumerate(printer.packed):
        if index:
            yield printer.take()
        write_cached(printer, zlib.decompress(packed))
        fill_holes(printer, [] if index else definitions, first_hole, end_hole)
        first_hole = end_hole
    write_last_sections(printer, definitions, metadata)
    yield printer.take()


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


cdef list name_aliases(AttributePrinter printer):
    cdef AliasTable table = <AliasTable>printer.aliases
    cdef list held = printer.held
    cdef size_t index
    cdef Use use
    for index in range(printer.holes.size):
        use = table.uses.get(held[index])
        early = <size_t>printer.holes.items[index] % 8 != IN_LOCATION
        if use is None or not use.entered or (early and not use.needed_early):
            table.visit(<Interned>held[index], early)
    return table.assign_names()


cdef int write_last_sections(
    AttributePrinter printer, list definitions, Attribute metadata
) except -1:
    cdef AliasTable table = <AliasTable>printer.aliases
    printer.holes.size, printer.held = 0, []
    write_definitions(printer, definitions, False)
    if metadata is not None or table.resources:
        section = _resources.metadata_pieces(table.resources, metadata)
        if section:
            start_line(printer)
            write_pieces(printer, section)
    return 0


cdef int fill_holes(AttributePrinter printer, list definitions, size_t first, size_t end) except -1:
    """Put the early definitions in front, and the values in their holes, moving the text once."""
    cdef Buffer fillings = Buffer()
    cdef list starts = []
    cdef size_t index, offset, start
    swap_contents(printer, fillings)
    try:
        write_definitions(printer, definitions, True)
        for index in range(first, end):
            starts.append(printer.size)
            style = <size_t>printer.holes.items[index] % 8
            fill_hole(printer, <Interned>printer.held[index], style)
    finally:
        swap_contents(printer, fillings)
    if printer.capacity - printer.size <= fillings.size:
        printer.grow(fillings.size)
    # From the back, each stretch of text moves by the length of all the fillings before it.
    cdef size_t stop = printer.size, shift = fillings.size
    printer.size += shift
    for index in reversed(range(len(starts))):
        offset, start = <size_t>printer.holes.items[first + index] // 8, starts[index]
        memmove(printer.data + offset + shift, printer.data + offset, stop - offset)
        memcpy(printer.data + offset + start, fillings.data + start, shift - start)
        stop, shift = offset, start
    memmove(printer.data + shift, printer.data, stop)
    memcpy(printer.data, fillings.data, shift)
    return 0


cdef int fill_hole(AttributePrinter printer, Interned value, int style) except -1:
    if style != DEFINITION or not (<Use>(<AliasTable>printer.aliases).uses[value]).is_too_frequent:
        return write_child(printer, value, style)
    write(printer, "loc(")  # a block argument's, which MLIR would write out
    write_child(printer, value, IN_LOCATION)
    return write_char(printer, b")")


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


include "_attribute_printer_values.pxi"


def text_of(Interned value not None, bint complete=False):
    """The text of one value, after the aliases that it needs.

    `complete` text reads back as an equal value: it keeps resources and the aliases in opaque text.
    """
    if not isinstance(value, (Type, Attribute)):
        raise TypeError(f"expected a type or an attribute, not {type(value).__name__}")
    if value.text is not None and not traits_of(value) & (HEAVY | HAS_IDENTITY | WANTS_ALIAS):
        return (<bytes>value.text).decode("utf-8", "surrogateescape")
    cdef AttributePrinter printer = AttributePrinter(not complete)
    print_whole(printer, value)
    text = printer.finish(None)
    if complete or not (<AliasTable>printer.aliases).resources:
        return text
    return text.partition("\n\n{-#")[0]
