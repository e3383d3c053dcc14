# What ops compute, for kernels. Decode an op once with `computation_of`, then `evaluate` it on bits
# as often as needed. Nothing that is `noexcept` here runs Python or touches the IR.
#
# Bits are always zero-extended to 64. An `f32` is its 32-bit encoding, and `index` has 64 bits.

cimport cython
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from pyir._core cimport OpNode, ValueNode
from pyir._storage._containers cimport PointerMap
from pyir._storage._interned cimport Attribute, Type
from pyir._storage._opinfo cimport SCALAR_TABLE, OpInfo

# These enums mirror those of `_operations.py`, which says what each member means.
cdef enum Scalar:
    ADD, SUB, MUL, AND, OR, XOR, SHL, SHR_S, SHR_U, MIN_S, MIN_U, MAX_S, MAX_U
    DIV_S, CEIL_DIV_S, FLOOR_DIV_S, REM_S, DIV_U, CEIL_DIV_U, REM_U
    ADD_SATURATING_S, ADD_SATURATING_U, SUB_SATURATING_S, SUB_SATURATING_U, POWER
    ABS, COUNT_ONES, LEADING_ZEROS, TRAILING_ZEROS, SWAP_BYTES, REVERSE_BITS
    FUNNEL_SHL, FUNNEL_SHR
    ADD_OVERFLOW_S, ADD_OVERFLOW_U, SUB_OVERFLOW_S, SUB_OVERFLOW_U, MUL_OVERFLOW_S, MUL_OVERFLOW_U
    MUL_EXTENDED_S, MUL_EXTENDED_U
    COMPARE, SELECT, FREEZE
    ZERO_EXTEND, SIGN_EXTEND, TRUNCATE, RESIZE_S, RESIZE_U, BITCAST
    SIGNED_TO_FLOAT, UNSIGNED_TO_FLOAT, FLOAT_TO_SIGNED, FLOAT_TO_UNSIGNED
    FLOAT_EXTEND, FLOAT_TRUNCATE
    FCOMPARE, IS_NAN, IS_INFINITE, IS_FINITE, IS_NORMAL
    FNEG, FABS, COPY_SIGN, FADD, FSUB, FMUL, FDIV, FREM
    MINIMUM, MAXIMUM, MIN_NUMBER, MAX_NUMBER, CLAMP, FMA
    FLOOR, CEIL, ROUND, ROUND_EVEN, ROUND_TO_ZERO
    SQRT, RSQRT, CBRT, EXP, EXP2, EXP10, EXPM1, LOG, LOG2, LOG10, LOG1P, ERF, ERFC
    SIN, COS, TAN, ASIN, ACOS, ATAN, SINH, COSH, TANH, ASINH, ACOSH, ATANH
    SIN_COS, ATAN2, FPOWER, FPOWER_INTEGER
    SCALAR_COUNT

cdef enum ScalarFlag:
    NSW = 1, NUW = 2, EXACT = 4, DISJOINT = 8, NNEG = 16, NONZERO = 32
    REASSOC = 64, NNAN = 128, NINF = 256, NSZ = 512, ARCP = 1024, CONTRACT = 2048, AFN = 4096

cdef enum Predicate:
    EQ, NE, SLT, SLE, SGT, SGE, ULT, ULE, UGT, UGE

cdef enum RoundingMode:
    TO_NEAREST_EVEN, DOWNWARD, UPWARD, TOWARD_ZERO, TO_NEAREST_AWAY

# VALUE, or why the results are poison, or from FIRST_UNDEFINED on why the behaviour is undefined.
# `REASONS` in `_operations.py` has the words for each.
cdef enum Outcome:
    VALUE, POISON_OPERAND, SIGNED_WRAP, UNSIGNED_WRAP, INEXACT, OVERLAP, NEGATIVE_OPERAND
    ZERO_OPERAND, WIDE_SHIFT, OUT_OF_RANGE, NAN_MET, INFINITY_MET, EMPTY_RANGE
    DIVISION_BY_ZERO, DIVISION_OVERFLOW, DIVISION_BY_POISON
    FIRST_UNDEFINED = DIVISION_BY_ZERO

cdef enum ScalarKind:
    NO_NUMBER, INTEGER, FLOAT32, FLOAT64, OTHER_FLOAT


cdef struct ScalarType:
    uint32_t width     # 0 for NO_NUMBER
    uint8_t kind       # a ScalarKind; `index` is an INTEGER
    uint8_t is_index
    uint8_t is_shaped  # a vector, tensor or memref, whose elements the other members describe


cdef struct Computation:
    uint8_t scalar
    uint8_t mode           # a Predicate, a FloatPredicate or a RoundingMode
    uint16_t flags
    uint8_t operand_count  # at most 3
    uint8_t result_count   # at most 2
    uint8_t is_portable    # see `Computes`
    uint8_t in_bits        # whether `evaluate` can run it: all its types are `has_bits`
    ScalarType source      # of the first operand; for SELECT, of the second
    ScalarType target      # of the first result
    uint32_t exponent_width  # of FPOWER_INTEGER's second operand


@cython.final
@cython.no_gc
cdef class ScalarTable:
    cdef readonly uint8_t scalar, operand_count, result_count
    cdef readonly bint is_portable
    cdef readonly uint16_t fixed_flags, stored_flags
    cdef readonly int fixed_mode     # or -1 if the op must have `mode_property`
    cdef readonly str mode_property
    cdef tuple flag_properties       # (name, the flags that it may hold)
    cdef tuple mode_words            # the name of each mode
    cdef dict mode_numbers           # from stored numbers to modes
    cdef tuple known_properties      # or None for an op with no class
    cdef PointerMap decoded          # from the properties in `kept`
    cdef list kept


cdef inline PyObject* scalar_table(OpNode* op) noexcept:
    """A borrowed ScalarTable, or NULL."""
    cdef PyObject* table = PyTuple_GET_ITEM((<OpInfo>op.info).tables, SCALAR_TABLE)
    return NULL if <object>table is None else table


cdef inline int scalar_of(OpNode* op) noexcept:
    """The Scalar that the op's class states, or -1. Only `computation_of` checks the op itself."""
    cdef PyObject* table = scalar_table(op)
    return -1 if table == NULL else (<ScalarTable>table).scalar


cdef inline bint is_division(int scalar) noexcept:
    return DIV_S <= scalar <= REM_U

cdef inline bint has_bits(ScalarType type) noexcept:
    """Whether a value of the type is one number that fits in a `uint64_t`."""
    return not type.is_shaped and type.kind != OTHER_FLOAT and 0 < type.width <= 64

cdef inline uint64_t low_bits(uint32_t width) noexcept:
    return (<uint64_t>1 << width) - 1 if width < 64 else ~<uint64_t>0

cdef inline int64_t as_signed(uint64_t bits, uint32_t width) noexcept:
    """For a width from 1 to 64."""
    return <int64_t>(bits << (64 - width)) >> (64 - width)

cdef inline bint holds(int predicate, uint64_t a, uint64_t b, uint32_t width) noexcept:
    if predicate <= NE:
        return (a == b) == (predicate == EQ)
    if predicate <= SGE:
        a, b = a ^ <uint64_t>1 << (width - 1), b ^ <uint64_t>1 << (width - 1)
        predicate += ULT - SLT
    if predicate <= ULE:
        return a < b if predicate == ULT else a <= b
    return a > b if predicate == UGT else a >= b


cdef ScalarType scalar_type(PyObject* type) noexcept

# False if the op states no computation, lacks an operand, or has properties that make no sense.
cdef bint computation_of(OpNode* op, Computation* found) noexcept
cdef int flags_and_mode(OpNode* op) noexcept  # `flags | mode << 16`, or -1; as above, but cheaper

# These need `in_bits`. `results` has room for two, and is written whatever the outcome.
cdef Outcome evaluate(const Computation* c, const uint64_t* operands, uint64_t* results) noexcept
# Bit n of `poisoned` says that operand n is poison. The outcome may still be VALUE, as for SELECT.
cdef Outcome evaluate_poisoned(
    const Computation* c, const uint64_t* operands, uint32_t poisoned, uint64_t* results
) noexcept
# For optimisers: whether the results may be replaced with these constants. It checks `in_bits`.
cdef bint fold_bits(const Computation* c, const uint64_t* operands, uint64_t* results) noexcept

# A constant's bits, in the type of the value, which that of its attribute need not be.
cdef PyObject* constant_attribute(ValueNode* value) noexcept  # borrowed, or NULL
cdef bint attribute_bits(PyObject* attribute, ScalarType type, uint64_t* bits) noexcept
cdef bint constant_bits(ValueNode* value, uint64_t* bits) noexcept  # false unless `has_bits`
# Also each element of a splat, any float of up to 64 bits, and a wider integer that an `int64_t`
# can hold.
cdef bint uniform_bits(ValueNode* value, uint64_t* bits) noexcept
cdef Attribute attribute_of_bits(uint64_t bits, Type type)  # the inverse, for a type with no shape

cdef bint divides_safely(OpNode* op) noexcept  # for an op whose scalar `is_division`
