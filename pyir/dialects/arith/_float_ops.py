"""The arith ops on floats, which follow IEEE 754 and round to nearest, ties to even."""

from __future__ import annotations

import math
import operator
from typing import Any, ClassVar

from pyir.dialects.arith._attributes import FastMath
from pyir.dialects.arith._elementwise import Elementwise, uniform_value
from pyir.dialects.arith._types import is_float_like
from pyir.ir import Commutative, Pure, Value, attribute, operand, result
from pyir.rewrite import folder
from pyir.rewrite.guards import all_constant, defined_by, is_constant, same
from pyir.scalars import Computes, Scalar
from pyir.scalars._numbers import Floats, divide, remainder


class NegF(Elementwise, name="arith.negf", traits=[Computes(Scalar.FNEG, flags="fastmath")]):
    """The operand with the other sign."""

    input: Value = operand(is_float_like)
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)
    result = result(like="input")

    syntax = "$input (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"

    def _compute(self, floats: Floats, a: Any) -> Any:
        return floats.negate(a)

    @folder(when=all_constant() | defined_by("input", "arith.negf"))
    def fold(self) -> Any:
        """`-(-a)` is `a`."""
        inner = self.input.defining_op
        return inner.input if isinstance(inner, NegF) else super().fold()


def _order(value: Any) -> tuple[Any, float]:
    """A sort key that puts -0.0 before 0.0."""
    return value, 0.0 if value else math.copysign(1.0, value)


class _FloatBinary(Elementwise, traits=[Pure]):
    lhs: Value = operand(is_float_like)
    rhs: Value = operand(like="lhs")
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)
    result = result(like="lhs")

    syntax = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"

    _neutral: ClassVar[float | None] = None

    @folder(when=is_constant("rhs"))
    def fold(self) -> Any:
        """The result is `lhs` if `rhs` is the op's neutral element."""
        number, neutral = uniform_value(self.rhs), self._neutral
        if number is not None and neutral is not None:
            both_nan = number != number and neutral != neutral
            if both_nan or _order(number) == _order(neutral):
                return self.lhs
        return super().fold()


class AddF(_FloatBinary, name="arith.addf", traits=[Computes(Scalar.FADD, flags="fastmath")]):
    """The sum."""

    _neutral = -0.0

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return floats.combine(operator.add, a, b)


class SubF(_FloatBinary, name="arith.subf", traits=[Computes(Scalar.FSUB, flags="fastmath")]):
    """The difference."""

    _neutral = 0.0

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return floats.combine(operator.sub, a, b)


class MulF(_FloatBinary, name="arith.mulf", traits=[Computes(Scalar.FMUL, flags="fastmath")]):
    """The product."""

    _neutral = 1.0

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return floats.combine(operator.mul, a, b)

    @folder(when=all_constant() | is_constant("rhs", 1.0, 0.0, -0.0))
    def fold(self) -> Any:
        """Also, `a * 0` is 0 if NaNs and the sign of zero may be ignored."""
        if uniform_value(self.rhs) == 0 and {"nnan", "nsz"} <= set(self.fastmath.flags):
            return self.rhs
        return super().fold()


class DivF(_FloatBinary, name="arith.divf", traits=[Computes(Scalar.FDIV, flags="fastmath")]):
    """The quotient."""

    _neutral = 1.0

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return floats.combine(divide, a, b)


class RemF(_FloatBinary, name="arith.remf", traits=[Computes(Scalar.FREM, flags="fastmath")]):
    """The remainder, which has the sign of `lhs` as with C's `fmod`."""

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return floats.combine(remainder, a, b)


class _FloatExtremum(_FloatBinary, traits=[Commutative]):
    @folder(when=is_constant("rhs") | same("lhs", "rhs"))
    def fold(self) -> Any:
        """The result is also `lhs` if both operands are the same."""
        return self.lhs if self.lhs is self.rhs else super().fold()


class MaximumF(
    _FloatExtremum, name="arith.maximumf", traits=[Computes(Scalar.MAXIMUM, flags="fastmath")]
):
    """The larger, or NaN if either operand is. -0.0 is less than 0.0."""

    _neutral = -math.inf

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return floats.quiet(a if a != a else b) if a != a or b != b else max(a, b, key=_order)


class MinimumF(
    _FloatExtremum, name="arith.minimumf", traits=[Computes(Scalar.MINIMUM, flags="fastmath")]
):
    """The smaller, or NaN if either operand is. -0.0 is less than 0.0."""

    _neutral = math.inf

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return floats.quiet(a if a != a else b) if a != a or b != b else min(a, b, key=_order)


class MaxNumF(
    _FloatExtremum, name="arith.maxnumf", traits=[Computes(Scalar.MAX_NUMBER, flags="fastmath")]
):
    """The larger, or the other operand if one is NaN."""

    _neutral = math.nan

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return a if b != b else b if a != a else max(a, b, key=_order)


class MinNumF(
    _FloatExtremum, name="arith.minnumf", traits=[Computes(Scalar.MIN_NUMBER, flags="fastmath")]
):
    """The smaller, or the other operand if one is NaN."""

    _neutral = math.nan

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return a if b != b else b if a != a else min(a, b, key=_order)
