"""Reads numbers, and the arrays and nested lists of them.

The type of a literal comes after it. So a list is read twice: once for its shape, keeping nothing,
and once the type is known again, straight into bytes.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport fabs
from libc.stdint cimport int16_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy, strncmp

from pyir._storage._interned cimport Attribute, Type, intern
from pyir._storage._platform cimport expect_filling
from pyir.text._attribute_syntax._attribute_parser cimport AttributeParser
from pyir.text._attribute_syntax._attribute_printer cimport Buffer, write_bytes, write_char
from pyir.text._lexer cimport accept, advance_to, expect, hex_digit, is_digit, is_hex_literal

import sys

from pyir.ir import attributes, dense, types
from pyir.text._attribute_syntax import _builtin_syntax

cdef enum:
    MAX_RANK = 1000

cdef Py_ssize_t MAX_ELEMENT_WIDTH = dense.WIDEST_LISTED_ELEMENT
cdef type IntegerAttr = attributes.IntegerAttr, FloatAttr = attributes.FloatAttr
cdef type FloatType = types.FloatType, IntegerType = types.IntegerType
cdef type DenseArrayAttr = dense.DenseArrayAttr
cdef Type I1 = types.i1, I64 = types.i64, INDEX = types.index, F32 = types.f32, F64 = types.f64
cdef bint LITTLE_ENDIAN_HOST = sys.byteorder == "little"
cdef double LARGEST_F32 = 3.4028234663852886e38


cdef struct Literal:
    const char* start
    bint negative
    bint is_hex


cdef object read_magnitude(AttributeParser parser, Literal* literal):
    literal.start = parser.cursor
    literal.negative = accept(parser, b"-")
    literal.is_hex = is_hex_literal(parser.cursor)
    return parser.parse_number()


cdef object integer_value(AttributeParser parser, Literal* literal, object magnitude, Type type):
    """The number that an integer or index type stores for a literal."""
    if not isinstance(magnitude, int):
        raise parser.error(literal.start, f"expected an integer for {type}, not a float")
    value = -magnitude if literal.negative else magnitude
    width = 64 if type is INDEX else type._parameters[0]
    if magnitude.bit_length() < width and not literal.negative:
        return value
    try:
        return attributes.fit_integer(value, type)
    except ValueError as error:
        raise parser.error(literal.start, str(error)) from None


cdef object float_bits(AttributeParser parser, Literal* literal, object magnitude, Type type):
    if isinstance(magnitude, int):
        if not literal.is_hex:
            raise parser.error(literal.start, f"expected a float for {type}: add a trailing dot")
        if literal.negative:
            raise parser.error(literal.start, "the bits of a float cannot have a minus sign")
        if magnitude.bit_length() > type.width:
            raise parser.error(literal.start, f"these are too many bits for {type}")
        return magnitude
    cdef double value = -<double>magnitude if literal.negative else <double>magnitude
    cdef float narrow
    cdef uint32_t narrow_bits = 0
    cdef uint64_t bits = 0
    if type is F64:
        memcpy(&bits, &value, 8)
        return bits
    if type is F32 and fabs(value) <= LARGEST_F32:
        narrow = <float>value
        memcpy(&narrow_bits, &narrow, 4)
        return narrow_bits
    return type._format.encode(value)


cdef int16_t[65536] PAIR_VALUES  # 1 + the byte that two characters stand for, or 0


cdef inline uint16_t load_pair(const char* start) noexcept:
    cdef uint16_t pair = 0
    memcpy(&pair, start, 2)
    return pair


cdef void tabulate_pairs() noexcept:
    cdef const char* digits = "0123456789abcdefABCDEF"
    cdef char[2] pair
    cdef int index
    for index in range(22 * 22):
        pair[0], pair[1] = digits[index // 22], digits[index % 22]
        PAIR_VALUES[load_pair(pair)] = 1 + hex_digit(pair[0]) * 16 + hex_digit(pair[1])


tabulate_pairs()


cdef bytes parse_hex(AttributeParser parser, Py_ssize_t skipped):
    cdef const char* digits = parser.cursor + 3
    cdef const char* stop = NULL
    if strncmp(parser.cursor, '"0x', 3) == 0:
        stop = <const char*>memchr(digits, 34, parser.end - digits)
    cdef int value, faults = -1 if stop == NULL or (stop - digits) % 2 else 0
    cdef Py_ssize_t index, size = 0 if faults else max((stop - digits) // 2 - skipped, 0)
    cdef bytes data = PyBytes_FromStringAndSize(NULL, size)
    cdef char* out = PyBytes_AS_STRING(data)
    expect_filling(out, size)
    digits += 2 * skipped
    for index in range(size):
        value = PAIR_VALUES[load_pair(digits + 2 * index)] - 1
        out[index] = <char>value
        faults |= value
    if faults < 0:
        raise ValueError('expected a string of pairs of hexadecimal digits after "0x"')
    advance_to(parser, stop + 1)
    return data


cdef Attribute parse_scalar(AttributeParser parser, Type type):
    cdef Literal literal
    magnitude = read_magnitude(parser, &literal)
    if type is None and accept(parser, b":"):
        type = parser.parse_type()
    elif type is None:
        type = I64 if isinstance(magnitude, int) else F64
    if isinstance(type, FloatType):
        return <Attribute>intern(FloatAttr, (float_bits(parser, &literal, magnitude, type), type))
    if type is not INDEX and not isinstance(type, IntegerType):
        raise parser.error(literal.start, "a number needs an integer, index or float type")
    value = integer_value(parser, &literal, magnitude, type)
    return IntegerAttr(value, type) if type is I1 else <Attribute>intern(IntegerAttr, (value, type))


cdef Py_ssize_t scalar_width(AttributeParser parser, const char* start, Type type) except -1:
    width = type._parameters[0] if isinstance(type, IntegerType) else getattr(type, "width", 64)
    if width > MAX_ELEMENT_WIDTH:
        raise parser.error(start, f"a listed element may have at most {MAX_ELEMENT_WIDTH} bits")
    return width


cdef int pack_scalar(AttributeParser parser, Buffer out, Type type, Py_ssize_t width) except -1:
    """Read one number or boolean, and append its little-endian bytes."""
    cdef Literal literal
    cdef const char* start = parser.cursor
    if start[0] in b"tf" and (parser.accept_keyword("true") or parser.accept_keyword("false")):
        if width != 1:
            raise parser.error(start, f"true and false need the type i1, not {type}")
        return write_char(out, start[0] == b"t")
    magnitude = read_magnitude(parser, &literal)
    if isinstance(type, FloatType):
        value = float_bits(parser, &literal, magnitude, type)
    else:
        value = integer_value(parser, &literal, magnitude, type)
        if value < 0:
            value += <object>1 << <object>width
    cdef Py_ssize_t size = max((width + 7) // 8, 1), index
    if size > 8:
        return write_bytes(out, <bytes>value.to_bytes(size, "little"), size)
    cdef uint64_t bits = value
    for index in range(size):
        write_char(out, <char>(bits >> 8 * index))
    return 0


cdef Attribute parse_dense_array(AttributeParser parser):
    cdef const char* start = parser.cursor
    cdef Type type = parser.parse_type()
    if not isinstance(type, (IntegerType, FloatType)):
        raise parser.error(start, "expected an integer or float type")
    cdef Py_ssize_t width = scalar_width(parser, start, type), size = max(width // 8, 1)
    if width != 1 and width % 8:
        raise parser.error(start, "a dense array's element width must be 1 or a multiple of 8")
    cdef Buffer out = Buffer()
    if accept(parser, b":"):
        pack_scalar(parser, out, type, width)
        while accept(parser, b","):
            pack_scalar(parser, out, type, width)
    expect(parser, b">")
    cdef bytes data = out.data[:out.size]
    if not LITTLE_ENDIAN_HOST:
        data = b"".join([data[at:at + size][::-1] for at in range(0, len(data), size)])
    return <Attribute>intern(DenseArrayAttr, (type, data))


cdef int skip_element(AttributeParser parser, bint in_pair) except -1:
    if not in_pair and accept(parser, b"("):
        skip_element(parser, True)
        expect(parser, b",")
        skip_element(parser, True)
        return expect(parser, b")")
    if parser.cursor[0] == b'"':
        advance_to(parser, parser.string_end(parser.cursor))
    elif accept(parser, b"-") or is_digit(parser.cursor[0]):
        parser.parse_number()
    elif not parser.accept_keyword("true") and not parser.accept_keyword("false"):
        raise parser.expected("a number, true, false or a string")
    return 0


cdef tuple scan_shape(AttributeParser parser):
    """Step over nested lists, and return their shape; None for an element with no list."""
    if parser.cursor[0] != b"[":
        skip_element(parser, False)
        return None
    cdef list shape = [], counts = []  # a size is None until the first list at its level closes
    cdef Py_ssize_t rank = -1
    cdef const char* position
    while True:
        position = parser.cursor
        while accept(parser, b"["):
            if len(counts) == MAX_RANK:
                raise parser.error(parser.token_end - 1, "lists may be nested 1,000 levels deep")
            counts.append(0)
        if parser.cursor[0] != b"]" or parser.cursor == position:
            skip_element(parser, False)
            counts[-1] += 1
        if rank < 0:
            rank, shape = len(counts), [None] * len(counts)
        if len(counts) != rank:
            raise parser.error(position, "these elements are not nested like those before them")
        while not accept(parser, b","):
            position = parser.cursor
            if not accept(parser, b"]"):
                raise parser.expected("',' or ']'")
            count = counts.pop()
            if shape[len(counts)] not in (None, count):
                raise parser.error(position, "this list is not as long as those before it")
            shape[len(counts)] = count
            if not counts:
                return tuple(shape)
            counts[-1] += 1
        PyErr_CheckSignals()


cdef object read_values(AttributeParser parser, const char* start, tuple shape, Type type):
    """The elements that `scan_shape` has stepped over, as an attribute of a shaped type."""
    cdef Type element = type.element_type
    cdef bint is_complex = isinstance(element, types.ComplexType)
    cdef Type scalar = element.element_type if is_complex else element
    cdef bint is_numeric = scalar is INDEX or isinstance(scalar, (IntegerType, FloatType))
    parser.cursor = start
    if shape is not None and shape != type.shape:
        raise ValueError(f"the elements have the shape {list(shape)}, which is not that of {type}")
    if is_numeric and start[0] == b'"':
        return _builtin_syntax.hex_elements(type, parse_hex(parser, 0))
    cdef Py_ssize_t width = scalar_width(parser, start, scalar) if is_numeric else 0
    cdef Buffer out = Buffer()
    cdef list strings = []
    for _ in range(1 if shape is None else <Py_ssize_t>type.num_elements):
        while parser.cursor[0] in b"[],":
            advance_to(parser, parser.cursor + 1)
        if not is_numeric:
            strings.append(parser.parse_string())
        elif is_complex:
            expect(parser, b"(")
            pack_scalar(parser, out, scalar, width)
            expect(parser, b",")
            pack_scalar(parser, out, scalar, width)
            expect(parser, b")")
        else:
            pack_scalar(parser, out, scalar, width)
    return dense.DenseElementsAttr._of(type, out.data[:out.size] if is_numeric else tuple(strings))


cdef Attribute parse_elements(AttributeParser parser, const char* start, bint is_sparse, Type type):
    cdef const char* first = parser.cursor
    cdef const char* second = first
    cdef bint is_empty = first[0] == b">"
    first_shape = second_shape = None if is_empty else scan_shape(parser)
    if is_sparse and not is_empty:
        expect(parser, b",")
        second = parser.cursor
        second_shape = scan_shape(parser)
    expect(parser, b">")
    if type is None:
        expect(parser, b":")
        type = parser.parse_type()
    cdef const char* resume = parser.token_end
    try:
        dense.static_shaped(type)
        if is_empty:
            return _builtin_syntax.no_elements(type, is_sparse)
        if not is_sparse:
            return read_values(parser, first, first_shape, type)
        indices_type, values_type = _builtin_syntax.sparse_types(type, first_shape, second_shape)
        indices = read_values(parser, first, first_shape, indices_type)
        values = read_values(parser, second, second_shape, values_type)
        return dense.SparseElementsAttr(type, indices, values)
    except (TypeError, ValueError) as error:
        raise parser.error(start, str(error)) from None
    finally:
        advance_to(parser, resume)
