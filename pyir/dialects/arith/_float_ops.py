"""The arith ops on floats, which follow IEEE 754 and round to nearest, ties to even."""

from __future__ import annotations

import math
import operator
from typing import Any

from pyir.dialects.arith._attributes import FastMath
from pyir.dialects.arith._elementwise import Elementwise
from pyir.dialects.arith._numbers import Floats, divide, remainder
from pyir.dialects.arith._types import is_float_like
from pyir.ir import Commutative, Pure, Value, attribute, operand, result


class NegF(Elementwise, name="arith.negf", traits=[Pure]):
    """The operand with the other sign."""

    input: Value = operand(is_float_like)
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)
    result = result(like="input")

    syntax = "$input (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"

    def _compute(self, floats: Floats, a: Any) -> Any:
        return floats.negate(a)


class _FloatBinary(Elementwise, traits=[Pure]):
    lhs: Value = operand(is_float_like)
    rhs: Value = operand(like="lhs")
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)
    result = result(like="lhs")

    syntax = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"


class AddF(_FloatBinary, name="arith.addf", traits=[Commutative]):
    """The sum."""

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return floats.combine(operator.add, a, b)


class SubF(_FloatBinary, name="arith.subf"):
    """The difference."""

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return floats.combine(operator.sub, a, b)


class MulF(_FloatBinary, name="arith.mulf", traits=[Commutative]):
    """The product."""

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return floats.combine(operator.mul, a, b)


class DivF(_FloatBinary, name="arith.divf"):
    """The quotient."""

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return floats.combine(divide, a, b)


class RemF(_FloatBinary, name="arith.remf"):
    """The remainder, which has the sign of `lhs` as with C's `fmod`."""

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return floats.combine(remainder, a, b)


def _order(value: Any) -> tuple[Any, float]:
    """A sort key that puts -0.0 before 0.0."""
    return value, 0.0 if value else math.copysign(1.0, value)


class MaximumF(_FloatBinary, name="arith.maximumf", traits=[Commutative]):
    """The larger, or NaN if either operand is. -0.0 is less than 0.0."""

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return floats.quiet(a if a != a else b) if a != a or b != b else max(a, b, key=_order)


class MinimumF(_FloatBinary, name="arith.minimumf", traits=[Commutative]):
    """The smaller, or NaN if either operand is. -0.0 is less than 0.0."""

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return floats.quiet(a if a != a else b) if a != a or b != b else min(a, b, key=_order)


class MaxNumF(_FloatBinary, name="arith.maxnumf", traits=[Commutative]):
    """The larger, or the other operand if one is NaN."""

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return a if b != b else b if a != a else max(a, b, key=_order)


class MinNumF(_FloatBinary, name="arith.minnumf", traits=[Commutative]):
    """The smaller, or the other operand if one is NaN."""

    def _compute(self, floats: Floats, a: Any, b: Any) -> Any:
        return a if b != b else b if a != a else min(a, b, key=_order)
