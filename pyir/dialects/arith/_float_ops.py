"""The arith ops on floats, which follow IEEE 754 and round to nearest, ties to even."""

from __future__ import annotations

from pyir.dialects._earlier import FoldedOp
from pyir.dialects.arith._attributes import FastMath
from pyir.ir import Value, attribute, operand, result
from pyir.scalars import (
    Computes,
    Scalar,
    is_float_like,
)


class NegF(FoldedOp, name="arith.negf", traits=[Computes(Scalar.FNEG, flags="fastmath")]):
    """The operand with the other sign."""

    input: Value = operand(is_float_like)
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)
    result = result(like="input")

    syntax = "$input (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"


class _FloatBinary(FoldedOp):
    lhs: Value = operand(is_float_like)
    rhs: Value = operand(like="lhs", compatible=True)
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)
    result = result(like="lhs")

    syntax = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"


class AddF(_FloatBinary, name="arith.addf", traits=[Computes(Scalar.FADD, flags="fastmath")]):
    """The sum."""


class SubF(_FloatBinary, name="arith.subf", traits=[Computes(Scalar.FSUB, flags="fastmath")]):
    """The difference."""


class MulF(_FloatBinary, name="arith.mulf", traits=[Computes(Scalar.FMUL, flags="fastmath")]):
    """The product."""


class DivF(_FloatBinary, name="arith.divf", traits=[Computes(Scalar.FDIV, flags="fastmath")]):
    """The quotient."""


class RemF(_FloatBinary, name="arith.remf", traits=[Computes(Scalar.FREM, flags="fastmath")]):
    """The remainder, which has the sign of `lhs` as with C's `fmod`."""


class MaximumF(
    _FloatBinary, name="arith.maximumf", traits=[Computes(Scalar.MAXIMUM, flags="fastmath")]
):
    """The larger, or NaN if either operand is. -0.0 is less than 0.0."""


class MinimumF(
    _FloatBinary, name="arith.minimumf", traits=[Computes(Scalar.MINIMUM, flags="fastmath")]
):
    """The smaller, or NaN if either operand is. -0.0 is less than 0.0."""


class MaxNumF(
    _FloatBinary, name="arith.maxnumf", traits=[Computes(Scalar.MAX_NUMBER, flags="fastmath")]
):
    """The larger, or the other operand if one is NaN."""


class MinNumF(
    _FloatBinary, name="arith.minnumf", traits=[Computes(Scalar.MIN_NUMBER, flags="fastmath")]
):
    """The smaller, or the other operand if one is NaN."""
