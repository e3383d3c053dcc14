"""Reading what ops compute, and computing it on bits. `_compute.pxd` has the contracts."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.dict cimport PyDict_GetItem
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc cimport math
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from pyir._core cimport (
    OpNode, ValueNode, defining_op, op_attributes, op_operands, op_results, op_traits,
)
from pyir._storage._containers cimport free_map, map_entry, map_get
from pyir._storage._handles cimport Operation, live_op
from pyir._storage._interned cimport Attribute, DictionaryAttr, Interned, Type, intern
from pyir._storage._opinfo cimport CONSTANT_LIKE
from pyir._storage._platform cimport count_ones, leading_zeros, multiply_high, trailing_zeros

from pyir import ir
from pyir.ir import _floats
from pyir.scalars import _operations

cdef extern from "Python.h":
    long long PyLong_AsLongLongAndOverflow(PyObject* number, int* overflow)
    unsigned long long PyLong_AsUnsignedLongLongMask(PyObject* number)
    size_t PyLong_AsSize_t(PyObject* number)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* text)
    int PyUnicode_READ_CHAR(PyObject* text, Py_ssize_t index)
    Py_ssize_t PyUnicode_Find(PyObject* text, PyObject* part, Py_ssize_t, Py_ssize_t, int)
    bint PyUnicode_CheckExact(PyObject* value)

include "_compute_integers.pxi"
include "_compute_floats.pxi"

cdef enum:
    MOST_REMEMBERED = 512

cdef object INTEGER_TYPE = ir.IntegerType, FLOAT_TYPE = ir.FloatType, SHAPED_TYPE = ir.ShapedType
cdef object INTEGER_ATTR = ir.IntegerAttr, BOOL_ATTR = ir.BoolAttr, FLOAT_ATTR = ir.FloatAttr
cdef object ELEMENTS_ATTR = ir.DenseElementsAttr, UNIT = ir.UnitAttr()
cdef object I1 = ir.i1, INDEX = ir.index, F32 = ir.f32, F64 = ir.f64
cdef dict FLOAT_WIDTHS = {name: format.width for name, format in _floats.FORMATS.items()}
cdef tuple WORDS = _operations.FLAG_WORDS


cdef inline bint is_a(PyObject* value, object kind) noexcept:
    return <void*>value.ob_type == <void*>kind


cdef inline PyObject* parameter(PyObject* interned, Py_ssize_t position) noexcept:
    return PyTuple_GET_ITEM((<Interned>interned)._parameters, position)


# Types and constants

cdef ScalarType scalar_type(PyObject* type) noexcept:
    cdef ScalarType found = ScalarType(0, NO_NUMBER, False, False)
    if is_a(type, INTEGER_TYPE):
        return ScalarType(PyLong_AsSize_t(parameter(type, 0)), INTEGER, False, False)
    if type == <PyObject*>INDEX:
        return ScalarType(64, INTEGER, True, False)
    if type == <PyObject*>F64:
        return ScalarType(64, FLOAT64, False, False)
    if type == <PyObject*>F32:
        return ScalarType(32, FLOAT32, False, False)
    if is_a(type, FLOAT_TYPE):
        found.kind = OTHER_FLOAT
        found.width = PyLong_AsSize_t(PyDict_GetItem(FLOAT_WIDTHS, <object>parameter(type, 0)))
    elif PyObject_TypeCheck(<object>type, <PyTypeObject*>SHAPED_TYPE):
        if not PyObject_TypeCheck(<object>parameter(type, 1), <PyTypeObject*>SHAPED_TYPE):
            found = scalar_type(parameter(type, 1))
        found.is_shaped = True
    return found


cdef PyObject* constant_attribute(ValueNode* value) noexcept:
    cdef OpNode* op = NULL if value == NULL else defining_op(value)
    if op == NULL or not op_traits(op) & CONSTANT_LIKE:
        return NULL
    cdef PyObject* found = (<DictionaryAttr>op.properties).find("value")
    return found if found != NULL else (<DictionaryAttr>op_attributes(op)).find("value")


cdef bint splat_bits(PyObject* attribute, ScalarType type, uint64_t* bits) noexcept:
    cdef ScalarType stored = scalar_type(parameter(attribute, 0))
    cdef Py_ssize_t size = (type.width + 7) // 8, at
    if stored.kind != type.kind or stored.width != type.width:
        return False
    if PyBytes_GET_SIZE(<object>parameter(attribute, 1)) != size:
        return False
    cdef const uint8_t* data = <const uint8_t*>PyBytes_AS_STRING(<object>parameter(attribute, 1))
    bits[0] = 0
    for at in range(min(size, 8)):
        bits[0] |= <uint64_t>data[at] << 8 * at
    for at in range(8, size):
        if data[at] != <uint8_t>(low_bits(type.width - 8 * at) if bits[0] >> 63 else 0):
            return False
    return True


cdef bint attribute_bits(PyObject* attribute, ScalarType type, uint64_t* bits) noexcept:
    """As LLVM reads them: an integer is extended or cut, and a float may stand for its bits."""
    cdef int overflow = 0
    if attribute == NULL or not type.width or (type.width > 64 and type.kind != INTEGER):
        return False
    if type.is_shaped:
        return is_a(attribute, ELEMENTS_ATTR) and splat_bits(attribute, type, bits)
    if is_a(attribute, FLOAT_ATTR):
        if scalar_type(parameter(attribute, 1)).width != type.width or type.width > 64:
            return False
    elif type.kind != INTEGER or not (is_a(attribute, INTEGER_ATTR) or is_a(attribute, BOOL_ATTR)):
        return False
    elif type.width > 64:
        bits[0] = PyLong_AsLongLongAndOverflow(parameter(attribute, 0), &overflow)
        return not overflow
    bits[0] = PyLong_AsUnsignedLongLongMask(parameter(attribute, 0)) & low_bits(type.width)
    return True


cdef bint constant_bits(ValueNode* value, uint64_t* bits) noexcept:
    cdef PyObject* attribute = constant_attribute(value)
    if attribute == NULL:
        return False
    cdef ScalarType type = scalar_type(value.type)
    return has_bits(type) and attribute_bits(attribute, type, bits)


cdef bint uniform_bits(ValueNode* value, uint64_t* bits) noexcept:
    cdef PyObject* attribute = constant_attribute(value)
    return attribute != NULL and attribute_bits(attribute, scalar_type(value.type), bits)


cdef Attribute attribute_of_bits(uint64_t bits, Type type):
    cdef ScalarType described = scalar_type(<PyObject*>type)
    if described.is_shaped or not described.width:
        raise TypeError(f"{type} is not the type of a number")
    if described.kind != INTEGER:
        return <Attribute>intern(FLOAT_ATTR, (bits & low_bits(described.width), type))
    if type is I1:
        return <Attribute>intern(BOOL_ATTR, (bits & 1 != 0, type))
    cdef object number = as_signed(bits, min(described.width, 64))
    if not described.is_index and type._parameters[1] is False:
        return INTEGER_ATTR.wrapping(number, type)
    return <Attribute>intern(INTEGER_ATTR, (number, type))


# Ops

@cython.final
@cython.no_gc
cdef class ScalarTable:
    def __cinit__(
        self, uint8_t scalar, uint8_t operand_count, uint8_t result_count, bint is_portable,
        uint16_t fixed_flags, tuple flag_properties not None, int fixed_mode, str mode_property,
        tuple mode_words not None, dict mode_numbers not None, tuple known_properties,
    ):
        self.scalar, self.operand_count, self.result_count = scalar, operand_count, result_count
        self.is_portable, self.fixed_flags = is_portable, fixed_flags
        self.flag_properties, self.known_properties = flag_properties, known_properties
        self.fixed_mode, self.mode_property = fixed_mode, mode_property
        self.mode_words, self.mode_numbers, self.kept = mode_words, mode_numbers, []
        for _, flags in flag_properties:
            self.stored_flags |= <uint16_t>flags

    def __dealloc__(self):
        free_map(&self.decoded)


cdef inline bint is_letter(PyObject* text, Py_ssize_t at) noexcept:
    return 0 <= at < PyUnicode_GET_LENGTH(text) and 97 <= PyUnicode_READ_CHAR(text, at) <= 122


cdef bint mentions(PyObject* attribute, PyObject* word) noexcept:
    """Whether a text among the parameters has the word. That reads opaque attributes too."""
    cdef Py_ssize_t position, at
    cdef PyObject* text
    for position in range(PyTuple_GET_SIZE((<Interned>attribute)._parameters)):
        text, at = parameter(attribute, position), 0
        while PyUnicode_CheckExact(text):
            at = PyUnicode_Find(text, word, at, PyUnicode_GET_LENGTH(text), 1)
            if at < 0:
                break
            if not is_letter(text, at - 1) and not is_letter(text, at + PyUnicode_GET_LENGTH(word)):
                return True
            at += 1
    return False


cdef uint32_t flags_in(PyObject* attribute, uint32_t possible) noexcept:
    cdef uint32_t flags = 0
    cdef Py_ssize_t bit
    if attribute == NULL:
        return 0
    if attribute == <PyObject*>UNIT or is_a(attribute, BOOL_ATTR):
        if attribute != <PyObject*>UNIT and <object>parameter(attribute, 0) is False:
            return 0
        return 0 if possible & (possible - 1) else possible
    if is_a(attribute, INTEGER_ATTR):
        return PyLong_AsUnsignedLongLongMask(parameter(attribute, 0)) & possible & (NSW | NUW)
    if mentions(attribute, <PyObject*>"fast"):
        flags = 2 * AFN - REASSOC
    for bit in range(PyTuple_GET_SIZE(WORDS)):
        if possible >> bit & 1 and mentions(attribute, PyTuple_GET_ITEM(WORDS, bit)):
            flags |= 1 << bit
    return flags & possible


cdef int mode_in(ScalarTable table, PyObject* attribute) noexcept:
    cdef PyObject* found
    cdef Py_ssize_t mode
    if attribute == NULL:
        return table.fixed_mode
    if is_a(attribute, INTEGER_ATTR):
        found = PyDict_GetItem(table.mode_numbers, <object>parameter(attribute, 0))
        return -1 if found == NULL else <int>PyLong_AsSize_t(found)
    for mode in range(PyTuple_GET_SIZE(table.mode_words)):
        if mentions(attribute, PyTuple_GET_ITEM(table.mode_words, mode)):
            return mode
    return -1


cdef int decode_properties(ScalarTable table, DictionaryAttr properties) noexcept:
    cdef uint32_t flags = table.fixed_flags
    cdef int mode = table.fixed_mode
    cdef Py_ssize_t at, known = 0
    cdef PyObject* entry
    if table.known_properties is not None:
        for at in range(PyTuple_GET_SIZE(table.known_properties)):
            known += properties.find(<str>PyTuple_GET_ITEM(table.known_properties, at)) != NULL
        if 2 * known != PyTuple_GET_SIZE(properties._parameters):
            return -1
    for at in range(PyTuple_GET_SIZE(table.flag_properties)):
        entry = PyTuple_GET_ITEM(table.flag_properties, at)
        flags |= flags_in(
            properties.find(<str>PyTuple_GET_ITEM(<object>entry, 0)),
            PyLong_AsSize_t(PyTuple_GET_ITEM(<object>entry, 1)),
        )
    if table.mode_property is not None:
        mode = mode_in(table, properties.find(table.mode_property))
    return -1 if mode < 0 else flags | mode << 16


cdef int flags_and_mode(OpNode* op) noexcept:
    cdef PyObject* table = scalar_table(op)
    cdef uint32_t index
    if table == NULL or op.operand_count != (<ScalarTable>table).operand_count:
        return -1
    if op.result_count != (<ScalarTable>table).result_count:
        return -1
    for index in range(op.operand_count):
        if op_operands(op)[index].value == NULL:
            return -1
    cdef size_t known = map_get(&(<ScalarTable>table).decoded, op.properties)
    if known:
        return <int>known - 2
    cdef int decoded = decode_properties(<ScalarTable>table, <DictionaryAttr>op.properties)
    if (<ScalarTable>table).decoded.size < MOST_REMEMBERED:
        (<ScalarTable>table).kept.append(<object>op.properties)
        map_entry(&(<ScalarTable>table).decoded, op.properties)[0] = decoded + 2
    return decoded


cdef bint suits_bits(Computation* c) noexcept:
    """Whether `evaluate` takes these types. Unverified IR may add floats as integers."""
    cdef bint from_integer = c.source.kind == INTEGER, to_integer = c.target.kind == INTEGER
    if not has_bits(c.source) or not has_bits(c.target):
        return False
    if c.scalar == SELECT or c.scalar == FREEZE or c.scalar == BITCAST:
        return c.source.width == c.target.width
    if c.scalar < COMPARE:
        return from_integer and to_integer and c.source.width == c.target.width
    if c.scalar <= UNSIGNED_TO_FLOAT:
        return from_integer and to_integer == (c.scalar < SIGNED_TO_FLOAT)
    if c.scalar >= FNEG:
        return not from_integer and c.source.kind == c.target.kind
    return not from_integer and to_integer != (FLOAT_EXTEND <= c.scalar <= FLOAT_TRUNCATE)


cdef bint computation_of(OpNode* op, Computation* found) noexcept:
    cdef int decoded = flags_and_mode(op)
    cdef uint32_t index
    cdef ScalarType other
    if decoded < 0:
        return False
    found.scalar, found.flags, found.mode = scalar_of(op), <uint16_t>decoded, decoded >> 16
    found.operand_count, found.result_count = op.operand_count, op.result_count
    found.is_portable = (<ScalarTable>scalar_table(op)).is_portable
    cdef PyObject* source = op_operands(op)[found.scalar == SELECT].value.type
    found.source = found.target = scalar_type(source)
    if op_results(op).type != source:
        found.target = scalar_type(op_results(op).type)
    found.in_bits, found.exponent_width = suits_bits(found), 0
    for index in range(op.operand_count):
        if op_operands(op)[index].value.type != source or found.scalar == FPOWER_INTEGER:
            other = scalar_type(op_operands(op)[index].value.type)
            found.exponent_width = other.width
            found.in_bits &= has_bits(other) and (
                found.scalar == FPOWER_INTEGER or (found.scalar == SELECT and index == 0)
            )
    if op.result_count == 2:
        found.in_bits &= has_bits(scalar_type(op_results(op)[1].type))
    return True


cdef bint divides_safely(OpNode* op) noexcept:
    cdef uint64_t divisor = 0
    if op.operand_count != 2 or not uniform_bits(op_operands(op)[1].value, &divisor) or not divisor:
        return False
    cdef uint32_t width = scalar_type(op_operands(op)[1].value.type).width
    return scalar_of(op) >= DIV_U or divisor != low_bits(width)


# Evaluation

cdef Outcome evaluate(const Computation* c, const uint64_t* operands, uint64_t* results) noexcept:
    if c.scalar <= BITCAST:
        return evaluate_integers(c, operands, results)
    return evaluate_floats(c, operands, results)


cdef Outcome evaluate_poisoned(
    const Computation* c, const uint64_t* operands, uint32_t poisoned, uint64_t* results
) noexcept:
    if c.scalar == SELECT:
        poisoned &= 3 if operands[0] else 5
    if not poisoned:
        return evaluate(c, operands, results)
    results[0] = results[1] = 0
    if c.scalar == FREEZE:
        return VALUE
    if is_division(c.scalar) and poisoned & 2:
        return DIVISION_BY_POISON
    if is_division(c.scalar) and not operands[1]:
        return DIVISION_BY_ZERO
    return POISON_OPERAND


cdef bint holds_for_short_index(
    Computation c, const uint64_t* operands, const uint64_t* results
) noexcept:
    """Whether an `index` of 32 bits gives the same results, as far as its bits go."""
    cdef uint64_t short_operands[3]
    cdef uint64_t short_results[2]
    cdef uint32_t index
    if c.source.is_index:
        c.source.width = 32
    if c.target.is_index:
        c.target.width = 32
    for index in range(c.operand_count):
        short_operands[index] = operands[index] & low_bits(c.source.width)
    return (
        evaluate(&c, short_operands, short_results) == VALUE
        and short_results[0] == results[0] & low_bits(c.target.width)
    )


cdef bint fold_bits(const Computation* c, const uint64_t* operands, uint64_t* results) noexcept:
    cdef Outcome outcome = evaluate(c, operands, results) if c.in_bits else POISON_OPERAND
    if outcome != VALUE and outcome != NAN_MET and outcome != INFINITY_MET:
        return False
    if c.scalar >= SQRT and math.isnan(decode_float(results[0], c.target.kind)):
        return False  # which NaN a function gives depends on the machine
    if not c.is_portable:
        return True
    if c.scalar == FLOAT_TRUNCATE:
        return not (
            decode_float(results[0], c.target.kind) < decode_float(operands[0], c.source.kind)
            or decode_float(results[0], c.target.kind) > decode_float(operands[0], c.source.kind)
        )
    return holds_for_short_index(c[0], operands, results)


# For Python

def decode(Operation op not None):
    """The op's (scalar, flags, mode) as numbers, or None."""
    cdef int decoded = flags_and_mode(live_op(op))
    return None if decoded < 0 else (scalar_of(op.node), decoded & 0xFFFF, decoded >> 16)


def evaluate_bits(
    uint8_t scalar, uint16_t flags, uint8_t mode, Type source not None, Type target not None,
    uint64_t a, uint64_t b=0, uint64_t c=0,
):
    """The outcome and two results. The exponent of FPOWER_INTEGER has 64 bits."""
    cdef uint64_t[3] operands = [a, b, c]
    cdef uint64_t[2] results = [0, 0]
    cdef Computation computation = Computation(
        scalar, mode, flags, 3, 2, False, True, scalar_type(<PyObject*>source),
        scalar_type(<PyObject*>target), 64,
    )
    if scalar >= SCALAR_COUNT or not suits_bits(&computation):
        raise TypeError(f"this operation does not go from {source} to {target} in bits")
    return <int>evaluate(&computation, operands, results), results[0], results[1]
