"""The closed list of scalar operations, with their flags and predicates."""

from __future__ import annotations

from enum import Enum, Flag, auto


class Scalar(Enum):
    """An operation on single numbers. `_S` reads integers as signed, and `_U` as unsigned."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[int]) -> int:
        return count  # that of Enum sorts the earlier values each time

    # Integers, which wrap. A shift by the width or more gives poison.
    ADD = 0
    SUB = auto()
    MUL = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    SHL = auto()
    SHR_S = auto()
    SHR_U = auto()
    MIN_S = auto()
    MIN_U = auto()
    MAX_S = auto()
    MAX_U = auto()

    # Dividing by zero is undefined, and so is a signed quotient that does not fit.
    DIV_S = auto()
    CEIL_DIV_S = auto()
    FLOOR_DIV_S = auto()
    REM_S = auto()
    DIV_U = auto()
    CEIL_DIV_U = auto()
    REM_U = auto()

    # Results that stop at the smallest or largest number; an integer to a signed power.
    ADD_SATURATING_S = auto()
    ADD_SATURATING_U = auto()
    SUB_SATURATING_S = auto()
    SUB_SATURATING_U = auto()
    POWER = auto()

    # Of one integer.
    ABS = auto()
    COUNT_ONES = auto()
    LEADING_ZEROS = auto()
    TRAILING_ZEROS = auto()
    SWAP_BYTES = auto()
    REVERSE_BITS = auto()

    # Two integers, joined and shifted by a third modulo the width: the high or the low half.
    FUNNEL_SHL = auto()
    FUNNEL_SHR = auto()

    # Two results: the wrapped one, and whether it wrapped.
    ADD_OVERFLOW_S = auto()
    ADD_OVERFLOW_U = auto()
    SUB_OVERFLOW_S = auto()
    SUB_OVERFLOW_U = auto()
    MUL_OVERFLOW_S = auto()
    MUL_OVERFLOW_U = auto()

    # Two results: the low and the high half of the product.
    MUL_EXTENDED_S = auto()
    MUL_EXTENDED_U = auto()

    # COMPARE needs a `Predicate`. FREEZE turns poison into some fixed value.
    COMPARE = auto()
    SELECT = auto()
    FREEZE = auto()

    # Casts. A RESIZE extends or truncates, whichever the types ask for.
    ZERO_EXTEND = auto()
    SIGN_EXTEND = auto()
    TRUNCATE = auto()
    RESIZE_S = auto()
    RESIZE_U = auto()
    BITCAST = auto()
    SIGNED_TO_FLOAT = auto()
    UNSIGNED_TO_FLOAT = auto()
    FLOAT_TO_SIGNED = auto()
    FLOAT_TO_UNSIGNED = auto()
    FLOAT_EXTEND = auto()
    FLOAT_TRUNCATE = auto()

    # Tests of floats. FCOMPARE needs a `FloatPredicate`.
    FCOMPARE = auto()
    IS_NAN = auto()
    IS_INFINITE = auto()
    IS_FINITE = auto()
    IS_NORMAL = auto()

    # Floats, as in IEEE 754. MINIMUM gives NaN if an operand is, and MIN_NUMBER the other one.
    FNEG = auto()
    FABS = auto()
    COPY_SIGN = auto()
    FADD = auto()
    FSUB = auto()
    FMUL = auto()
    FDIV = auto()
    FREM = auto()
    MINIMUM = auto()
    MAXIMUM = auto()
    MIN_NUMBER = auto()
    MAX_NUMBER = auto()
    CLAMP = auto()
    FMA = auto()

    # To a whole float. ROUND takes halves away from zero.
    FLOOR = auto()
    CEIL = auto()
    ROUND = auto()
    ROUND_EVEN = auto()
    ROUND_TO_ZERO = auto()

    # The functions of C's library. SIN_COS has both results.
    SQRT = auto()
    RSQRT = auto()
    CBRT = auto()
    EXP = auto()
    EXP2 = auto()
    EXP10 = auto()
    EXPM1 = auto()
    LOG = auto()
    LOG2 = auto()
    LOG10 = auto()
    LOG1P = auto()
    ERF = auto()
    ERFC = auto()
    SIN = auto()
    COS = auto()
    TAN = auto()
    ASIN = auto()
    ACOS = auto()
    ATAN = auto()
    SINH = auto()
    COSH = auto()
    TANH = auto()
    ASINH = auto()
    ACOSH = auto()
    ATANH = auto()
    SIN_COS = auto()
    ATAN2 = auto()
    FPOWER = auto()
    FPOWER_INTEGER = auto()

    __hash__ = object.__hash__  # that of Enum runs Python, and these are keys of caches

    @property
    def operand_count(self) -> int:
        """How many operands the operation takes."""
        return 1 if self in _UNARY else 3 if self in _TERNARY else 2

    @property
    def result_count(self) -> int:
        """How many results it gives."""
        return 2 if self in _PAIRS else 1

    @property
    def is_commutative(self) -> bool:
        """Whether its two operands may change places."""
        return self in _COMMUTATIVE

    @property
    def possible_flags(self) -> ScalarFlag:
        """The flags that mean something on it."""
        if self.value >= Scalar.FLOAT_EXTEND.value:
            return ScalarFlag.FAST
        return _POSSIBLE_FLAGS.get(self, ScalarFlag.NONE)


class ScalarFlag(Flag):
    """A promise about the operands. If it is broken, the result is poison.

    `NSW` and `NUW` promise that nothing wraps, as signed or as unsigned numbers; `EXACT` that a
    division or a shift drops no set bit; `DISJOINT` that no bit is set in both operands; `NNEG`
    and `NONZERO` that the operand is not negative or not zero. The rest are LLVM's fast-math flags.
    """

    NONE = 0
    NSW = 1
    NUW = 2
    EXACT = 4
    DISJOINT = 8
    NNEG = 16
    NONZERO = 32
    REASSOC = 64
    NNAN = 128
    NINF = 256
    NSZ = 512
    ARCP = 1024
    CONTRACT = 2048
    AFN = 4096
    FAST = REASSOC | NNAN | NINF | NSZ | ARCP | CONTRACT | AFN

    __hash__ = object.__hash__


class Predicate(Enum):
    """How integers are compared: `S` reads them as signed and `U` as unsigned."""

    EQ, NE, SLT, SLE, SGT, SGE, ULT, ULE, UGT, UGE = range(10)

    __hash__ = object.__hash__


class FloatPredicate(Enum):
    """How floats are compared: if one is NaN, those with `O` are false and with `U` true."""

    FALSE, OEQ, OGT, OGE, OLT, OLE, ONE, ORD, UEQ, UGT, UGE, ULT, ULE, UNE, UNO, TRUE = range(16)


def named(names: str) -> frozenset[Scalar]:
    return frozenset(Scalar[name] for name in names.split())


def between(first: Scalar, last: Scalar) -> frozenset[Scalar]:
    return frozenset(SCALARS[first.value : last.value + 1])


SCALARS = tuple(Scalar)
DIVISIONS = between(Scalar.DIV_S, Scalar.REM_U)
CASTS = between(Scalar.ZERO_EXTEND, Scalar.FLOAT_TRUNCATE)
_UNARY = (
    CASTS
    | between(Scalar.ABS, Scalar.REVERSE_BITS)
    | between(Scalar.IS_NAN, Scalar.FABS)
    | between(Scalar.FLOOR, Scalar.SIN_COS)
    | {Scalar.FREEZE}
)
_TERNARY = named("FUNNEL_SHL FUNNEL_SHR SELECT CLAMP FMA")
_PAIRS = between(Scalar.ADD_OVERFLOW_S, Scalar.MUL_EXTENDED_U) | {Scalar.SIN_COS}
_COMMUTATIVE = named(
    """ADD MUL AND OR XOR MIN_S MIN_U MAX_S MAX_U ADD_SATURATING_S ADD_SATURATING_U ADD_OVERFLOW_S
    ADD_OVERFLOW_U MUL_OVERFLOW_S MUL_OVERFLOW_U MUL_EXTENDED_S MUL_EXTENDED_U
    FADD FMUL MINIMUM MAXIMUM MIN_NUMBER MAX_NUMBER"""
)
_POSSIBLE_FLAGS = {
    **dict.fromkeys(named("ADD SUB MUL SHL TRUNCATE"), ScalarFlag.NSW | ScalarFlag.NUW),
    **dict.fromkeys(named("DIV_S DIV_U SHR_S SHR_U"), ScalarFlag.EXACT),
    **dict.fromkeys(named("ZERO_EXTEND RESIZE_U UNSIGNED_TO_FLOAT"), ScalarFlag.NNEG),
    **dict.fromkeys(named("LEADING_ZEROS TRAILING_ZEROS"), ScalarFlag.NONZERO),
    Scalar.OR: ScalarFlag.DISJOINT,
    Scalar.ABS: ScalarFlag.NSW,
}

# The spelling of each bit of `ScalarFlag`.
FLAG_WORDS = tuple(str(flag.name).lower() for flag in ScalarFlag)

# By the names, and in the order, of `Outcome` in `_compute.pxd`.
REASONS = {
    "VALUE": "",
    "POISON_OPERAND": "an operand is poison",
    "SIGNED_WRAP": "signed overflow in an op marked 'nsw'",
    "UNSIGNED_WRAP": "unsigned overflow in an op marked 'nuw'",
    "INEXACT": "an op marked 'exact' has a remainder",
    "OVERLAP": "the operands of an op marked 'disjoint' have a bit in common",
    "NEGATIVE_OPERAND": "the operand of an op marked 'nneg' is negative",
    "ZERO_OPERAND": "the op has no result for zero",
    "WIDE_SHIFT": "a shift is too large for the type",
    "OUT_OF_RANGE": "a float is out of range for the integer type",
    "NAN_MET": "an op marked 'nnan' met a NaN",
    "INFINITY_MET": "an op marked 'ninf' met an infinity",
    "EMPTY_RANGE": "the lower bound is above the upper one",
    "DIVISION_BY_ZERO": "division by zero",
    "DIVISION_OVERFLOW": "signed division of the smallest number by -1 overflows",
    "DIVISION_BY_POISON": "division by poison",
}
