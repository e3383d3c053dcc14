"""The scalar operations on Python numbers, for types of any width.

`_numbers.py` says how values are held. A result that is poison raises `PoisonError`.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from pyir.errors import InterpreterError, UndefinedResultError
from pyir.ir import Type, f32, f64
from pyir.scalars._compute import evaluate_bits
from pyir.scalars._numbers import Floats, Integers, divide, is_finite, numbers_of, remainder
from pyir.scalars._operations import REASONS, Scalar, ScalarFlag, between


class PoisonError(Exception):
    """Its argument is the reason."""


class Context(NamedTuple):
    """An operation at given types. `source` and `target` are their `Integers` or `Floats`."""

    scalar: Scalar
    flags: ScalarFlag
    mode: Any
    source: Any
    target: Any
    source_type: Type
    target_type: Type

    def forbid(self, flag: ScalarFlag, is_broken: object, reason: str) -> None:
        if is_broken and flag in self.flags:
            raise PoisonError(REASONS[reason])

    def read(self, *numbers: int) -> list[int]:
        """Integers, as the operation's name says that it reads them."""
        is_signed = self.scalar._name_.endswith("_S")
        return list(map(self.source.signed if is_signed else self.source.unsigned, numbers))

    def bounds(self) -> tuple[int, int]:
        ints = self.source
        is_signed = self.scalar._name_.endswith("_S")
        return (ints.min_signed, ints.max_signed) if is_signed else (0, ints.max_unsigned)


_BASIC: dict[str, Callable[[Any, Any], Any]] = {
    "ADD": operator.add,
    "SUB": operator.sub,
    "MUL": operator.mul,
    "DIV": divide,
    "REM": remainder,
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "MIN": min,
    "MAX": max,
    "EQ": operator.eq,
    "NE": operator.ne,
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
}


def _basic(c: Context) -> Callable[[Any, Any], Any]:
    return _BASIC[c.scalar._name_[:3]]


def _promised(c: Context, signed: int, unsigned: int) -> int:
    """Hold an op to its flags, given its exact results for both readings of the operands."""
    c.forbid(ScalarFlag.NSW, not c.target.fits_signed(signed), "SIGNED_WRAP")
    c.forbid(ScalarFlag.NUW, not c.target.fits_unsigned(unsigned), "UNSIGNED_WRAP")
    return signed


def _wrapping(c: Context, a: int, b: int) -> int:
    return _promised(c, _basic(c)(c.source.signed(a), c.source.signed(b)), _basic(c)(*c.read(a, b)))


def _bitwise(c: Context, a: int, b: int) -> Any:
    c.forbid(ScalarFlag.DISJOINT, a & b, "OVERLAP")
    return _basic(c)(*c.read(a, b))


def _shift(c: Context, a: int, b: int) -> int:
    amount, width = c.source.unsigned(b), c.source.width
    if amount >= width:
        shown = amount if amount < 1 << 64 else "a huge amount"
        raise PoisonError(f"a shift by {shown} is too large for {width} bits")
    if c.scalar is Scalar.SHL:
        return _promised(c, c.source.signed(a) << amount, c.source.unsigned(a) << amount)
    c.forbid(ScalarFlag.EXACT, a & (1 << amount) - 1, "INEXACT")
    return c.read(a)[0] >> int(amount)


def _division(c: Context, a: int, b: int) -> int:
    name, (a, b) = c.scalar._name_, c.read(a, b)
    if not b:
        raise UndefinedResultError(REASONS["DIVISION_BY_ZERO"])
    quotient, rest = divmod(a, b)
    if rest and (name.startswith("CEIL") or (quotient < 0 and not name.startswith("FLOOR"))):
        quotient += 1
    if name.startswith("REM"):
        return a - quotient * b
    if quotient > c.bounds()[1]:
        raise UndefinedResultError(REASONS["DIVISION_OVERFLOW"])
    c.forbid(ScalarFlag.EXACT, rest, "INEXACT")
    return quotient


def _saturating(c: Context, a: int, b: int) -> Any:
    return sorted([_basic(c)(*c.read(a, b)), *c.bounds()])[1]


def _power(c: Context, a: int, b: int) -> int:
    a, b = c.source.signed(a), c.source.signed(b)
    if b < 0 and not a:
        raise PoisonError(REASONS["ZERO_OPERAND"])
    return 0 if b < 0 and abs(a) > 1 else pow(a, abs(b), c.source.max_unsigned + 1)


def _zeros(c: Context, a: int) -> int:
    bits, width = c.read(a)[0], int(c.source.width)
    c.forbid(ScalarFlag.NONZERO, not bits, "ZERO_OPERAND")
    if c.scalar is Scalar.LEADING_ZEROS or not bits:
        return width - bits.bit_length()
    return (bits & -bits).bit_length() - 1


def _swap_bytes(c: Context, a: int) -> int:
    size = c.source.width // 8
    return int.from_bytes((a & (1 << 8 * size) - 1).to_bytes(size, "little"), "big")


def _funnel(c: Context, *operands: int) -> int:
    (high, low, amount), width = c.read(*operands), int(c.source.width) or 1
    joined, amount = high << width | low, amount % width
    return joined >> (width - amount if c.scalar is Scalar.FUNNEL_SHL else amount)


def _with_overflow(c: Context, a: int, b: int) -> tuple[int, bool]:
    exact, (lowest, highest) = _basic(c)(*c.read(a, b)), c.bounds()
    return c.source.wrap(exact), not lowest <= exact <= highest


def _extended_product(c: Context, a: int, b: int) -> tuple[int, int]:
    product = math.prod(c.read(a, b))
    return c.source.wrap(product), c.source.wrap(product >> c.source.width)


def _compare(c: Context, a: int, b: int) -> Any:
    read = c.source.unsigned if c.mode.name[0] == "U" else c.source.signed
    return _BASIC[c.mode.name[-2:]](read(a), read(b))


def _unsigned(c: Context, a: int) -> int:
    c.forbid(ScalarFlag.NNEG, c.source.signed(a) < 0, "NEGATIVE_OPERAND")
    return c.read(a)[0]


def _whole_part(c: Context, a: Any) -> Any:
    fits = c.target.fits_signed if c.scalar is Scalar.FLOAT_TO_SIGNED else c.target.fits_unsigned
    if not is_finite(a) or not fits(math.trunc(a)):
        shown = a if isinstance(a, float) else "the operand"
        raise PoisonError(f"{shown} is out of range for {c.target_type}")
    return math.trunc(a)


def _compare_floats(c: Context, a: Any, b: Any) -> Any:
    name = c.mode.name
    if a != a or b != b:
        return name[0] in "UT"
    return _BASIC[name[-2:]](a, b) if name[-2:] in _BASIC else name in ("ORD", "TRUE")


def _is_normal(c: Context, a: Any) -> bool:
    significand = c.source._format.decompose(c.source.to_bits(a))[0]
    return is_finite(a) and bool(significand >> c.source.precision - 1)


def _is_negative(floats: Floats, a: Any) -> bool:
    return floats._format.is_negative(floats.to_bits(a))


def _copy_sign(c: Context, a: Any, b: Any = 1.0) -> Any:
    return a if _is_negative(c.source, a) == _is_negative(c.source, b) else c.source.negate(a)


def _order(value: Any) -> tuple[Any, float]:
    """A sort key that puts -0.0 before 0.0."""
    return value, 0.0 if value else math.copysign(1.0, value)


def _first_nan(floats: Floats, *operands: Any) -> Any:
    return floats.quiet(next((each for each in operands if each != each), math.nan))


def _extremum(c: Context, a: Any, b: Any) -> Any:
    if a == a and b == b:
        return (min if c.scalar._name_.startswith("MIN") else max)(a, b, key=_order)
    if c.scalar._name_.endswith("NUMBER"):
        return a if b != b else b
    return _first_nan(c.source, a, b)


def _clamp(c: Context, a: Any, lowest: Any, highest: Any) -> Any:
    if lowest > highest:
        raise PoisonError(REASONS["EMPTY_RANGE"])
    if a != a or lowest != lowest or highest != highest:
        return _first_nan(c.source, a, lowest, highest)
    return max(min(a, highest, key=_order), lowest, key=_order)


def _fused(c: Context, a: Any, b: Any, addend: Any) -> Any:
    from fractions import Fraction

    if is_finite(a) and is_finite(b) and a and b:
        if is_finite(addend):
            return c.source.round(Fraction(a) * Fraction(b) + Fraction(addend) or 0.0)
        return addend if addend == addend else c.source.quiet(addend)
    result = c.source.combine(operator.add, c.source.combine(operator.mul, a, b), addend)
    return result if result == result else _first_nan(c.source, a, b, addend)


_ROUNDINGS: dict[Scalar, Callable[[Any], int]] = {
    Scalar.FLOOR: math.floor,
    Scalar.CEIL: math.ceil,
    Scalar.ROUND: lambda a: math.trunc(2 * a) - math.trunc(a),
    Scalar.ROUND_EVEN: round,
    Scalar.ROUND_TO_ZERO: math.trunc,
}


def _to_whole(c: Context, a: Any) -> Any:
    if not is_finite(a) or a == math.trunc(a):
        return a if a == a else c.source.quiet(a)
    return c.source.round(_ROUNDINGS[c.scalar](a) or (-0.0 if a < 0 else 0.0))


def _library_function(c: Context, a: Any, b: Any = 0.0) -> Any:
    if c.source.precision > 53:
        raise InterpreterError(f"{c.scalar._name_.lower()} of an {c.source_type} is not supported")
    type = f64 if c.source_type is f64 else f32
    floats, has_integer = numbers_of(type), c.scalar is Scalar.FPOWER_INTEGER
    if has_integer:  # a huge exponent keeps its sign and parity
        b = sorted([-(1 << 62) + b % 2, -1 if b is True else b, (1 << 62) + b % 2])[1] % (1 << 64)
    given = floats.to_bits(a), b if has_integer else floats.to_bits(b)
    bits = evaluate_bits(c.scalar.value, 0, 0, type, type, *given)[1:]
    results = tuple(
        c.source.adopt(floats.from_bits(each)) for each in bits[: c.scalar.result_count]
    )
    return results if len(results) > 1 else results[0]


def _all(first: Scalar, last: Scalar, function: Callable[..., Any]) -> dict[Scalar, Any]:
    return dict.fromkeys(between(first, last), function)


_MEANINGS: dict[Scalar, Callable[..., Any]] = {
    **_all(Scalar.ADD, Scalar.MUL, _wrapping),
    **_all(Scalar.AND, Scalar.MAX_U, _bitwise),
    **_all(Scalar.SHL, Scalar.SHR_U, _shift),
    **_all(Scalar.DIV_S, Scalar.REM_U, _division),
    **_all(Scalar.ADD_SATURATING_S, Scalar.SUB_SATURATING_U, _saturating),
    Scalar.POWER: _power,
    Scalar.ABS: lambda c, a: _promised(c, abs(a), 0),
    Scalar.COUNT_ONES: lambda c, a: c.read(a)[0].bit_count(),
    **_all(Scalar.LEADING_ZEROS, Scalar.TRAILING_ZEROS, _zeros),
    Scalar.SWAP_BYTES: _swap_bytes,
    Scalar.REVERSE_BITS: lambda c, a: int(f"{c.read(a)[0]:0{c.source.width}b}"[::-1], 2),
    **_all(Scalar.FUNNEL_SHL, Scalar.FUNNEL_SHR, _funnel),
    **_all(Scalar.ADD_OVERFLOW_S, Scalar.MUL_OVERFLOW_U, _with_overflow),
    **_all(Scalar.MUL_EXTENDED_S, Scalar.MUL_EXTENDED_U, _extended_product),
    Scalar.COMPARE: _compare,
    **dict.fromkeys([Scalar.ZERO_EXTEND, Scalar.RESIZE_U], _unsigned),
    **dict.fromkeys([Scalar.SIGN_EXTEND, Scalar.RESIZE_S], lambda c, a: c.source.signed(a)),
    Scalar.TRUNCATE: lambda c, a: _promised(c, c.source.signed(a), c.source.unsigned(a)),
    Scalar.BITCAST: lambda c, a: c.target.from_bits(c.source.to_bits(a)),
    Scalar.SIGNED_TO_FLOAT: lambda c, a: c.target.round(c.source.signed(a)),
    Scalar.UNSIGNED_TO_FLOAT: lambda c, a: c.target.round(_unsigned(c, a)),
    **_all(Scalar.FLOAT_TO_SIGNED, Scalar.FLOAT_TO_UNSIGNED, _whole_part),
    **_all(
        Scalar.FLOAT_EXTEND,
        Scalar.FLOAT_TRUNCATE,
        lambda c, a: c.target.convert(a, c.source, c.mode),
    ),
    Scalar.FCOMPARE: _compare_floats,
    Scalar.IS_NAN: lambda c, a: a != a,
    Scalar.IS_INFINITE: lambda c, a: a == a and not is_finite(a),
    Scalar.IS_FINITE: lambda c, a: is_finite(a),
    Scalar.IS_NORMAL: _is_normal,
    Scalar.FNEG: lambda c, a: c.source.negate(a),
    **_all(Scalar.FABS, Scalar.COPY_SIGN, _copy_sign),
    **_all(
        Scalar.FADD, Scalar.FREM, lambda c, *ab: c.source.combine(_BASIC[c.scalar.name[1:]], *ab)
    ),
    **_all(Scalar.MINIMUM, Scalar.MAX_NUMBER, _extremum),
    Scalar.CLAMP: _clamp,
    Scalar.FMA: _fused,
    **_all(Scalar.FLOOR, Scalar.ROUND_TO_ZERO, _to_whole),
    **_all(Scalar.SQRT, Scalar.FPOWER_INTEGER, _library_function),
}


def compute(c: Context, *operands: Any) -> Any:
    """The result, or a tuple of two, of any operation but SELECT and FREEZE."""
    result = _MEANINGS[c.scalar](c, *operands)
    if c.flags.value >= ScalarFlag.NNAN.value:
        met = [*operands, *(result if isinstance(result, tuple) else [result])]
        c.forbid(ScalarFlag.NNAN, any(each != each for each in met), "NAN_MET")
        c.forbid(ScalarFlag.NINF, math.inf in met or -math.inf in met, "INFINITY_MET")
    is_one_integer = isinstance(c.target, Integers) and not isinstance(result, tuple)
    return c.target.wrap(result) if is_one_integer else result
