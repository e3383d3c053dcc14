"""The ops of the math dialect."""

from __future__ import annotations

from pyir.dialects._checked import CheckedOp
from pyir.dialects.arith import FastMath
from pyir.errors import VerificationError
from pyir.ir import Op, Value, attribute, operand, result, self_contained
from pyir.scalars import (
    Computes,
    Scalar,
    boolean_like,
    is_float_like,
    is_integer_like,
    shapes_agree,
)

_FLAGS = "(`fastmath` `` $fastmath^)? attr-dict `:`"


def _float(scalar: Scalar) -> list[Computes]:
    return [Computes(scalar, flags="fastmath")]


class _IntegerUnary(Op):
    input: Value = operand(is_integer_like)
    result = result(like="input")

    syntax = "$input attr-dict `:` type($result)"


class _OfOneFloat(Op):
    input: Value = operand(is_float_like)
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)


class _Unary(_OfOneFloat):
    result = result(like="input")

    syntax = f"$input {_FLAGS} type($result)"


class _Test(_OfOneFloat):
    result = result(like="input", transform=boolean_like)

    syntax = "$input attr-dict `:` type($input)"


class _Binary(Op):
    lhs: Value = operand(is_float_like)
    rhs: Value = operand(like="lhs", compatible=True)
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)
    result = result(like="lhs")

    syntax = f"$lhs `,` $rhs {_FLAGS} type($result)"


class IPowI(Op, name="math.ipowi", traits=[Computes(Scalar.POWER)]):
    """An integer to the power of a signed integer, rounded toward zero."""

    lhs: Value = operand(is_integer_like)
    rhs: Value = operand(like="lhs", compatible=True)
    result = result(like="lhs")

    syntax = "$lhs `,` $rhs attr-dict `:` type($result)"


class FPowI(CheckedOp, name="math.fpowi", traits=_float(Scalar.FPOWER_INTEGER)):
    """A float to the power of a signed integer."""

    lhs: Value = operand(is_float_like)
    rhs: Value = operand(is_integer_like)
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)
    result = result(like="lhs")

    syntax = f"$lhs `,` $rhs {_FLAGS} type($lhs) `,` type($rhs)"

    @self_contained
    def verify_op(self) -> None:
        """Check that there is an exponent for each element."""
        if not shapes_agree(self.lhs.type, self.rhs.type):
            raise VerificationError("'rhs' must have the shape of 'lhs'")


class Fma(Op, name="math.fma", traits=_float(Scalar.FMA)):
    """`a * b + c`, rounded once."""

    a: Value = operand(is_float_like)
    b: Value = operand(like="a", compatible=True)
    c: Value = operand(like="a", compatible=True)
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)
    result = result(like="a")

    syntax = f"$a `,` $b `,` $c {_FLAGS} type($result)"


class ClampF(Op, name="math.clampf", traits=_float(Scalar.CLAMP)):
    """The nearest number from `min` to `max`. It is poison if `min` is the greater."""

    value: Value = operand(is_float_like)
    min: Value = operand(like="value", compatible=True)
    max: Value = operand(like="value", compatible=True)
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)
    result = result(like="value")

    syntax = f"$value `to` ` ` `[` $min `,` $max `]` {_FLAGS} type($result)"


class SinCos(_OfOneFloat, name="math.sincos", traits=_float(Scalar.SIN_COS)):
    """The sine and the cosine."""

    sin = result(like="input")
    cos = result(like="input")

    syntax = f"$input {_FLAGS} type($input)"
    result_names = ("sin", "cos")


class AbsI(_IntegerUnary, name="math.absi", traits=[Computes(Scalar.ABS)]):
    """The absolute value. That of the smallest number is itself."""


class CountLeadingZeros(_IntegerUnary, name="math.ctlz", traits=[Computes(Scalar.LEADING_ZEROS)]):
    """How many zeros are above the highest set bit."""


class CountTrailingZeros(_IntegerUnary, name="math.cttz", traits=[Computes(Scalar.TRAILING_ZEROS)]):
    """How many zeros are below the lowest set bit."""


class CtPop(_IntegerUnary, name="math.ctpop", traits=[Computes(Scalar.COUNT_ONES)]):
    """How many bits are set."""


class IsFinite(_Test, name="math.isfinite", traits=_float(Scalar.IS_FINITE)):
    """Whether a float is neither infinite nor NaN."""


class IsInf(_Test, name="math.isinf", traits=_float(Scalar.IS_INFINITE)):
    """Whether a float is infinite."""


class IsNaN(_Test, name="math.isnan", traits=_float(Scalar.IS_NAN)):
    """Whether a float is not a number."""


class IsNormal(_Test, name="math.isnormal", traits=_float(Scalar.IS_NORMAL)):
    """Whether a float is finite, and neither zero nor subnormal."""


class Atan2(_Binary, name="math.atan2", traits=_float(Scalar.ATAN2)):
    """The angle of the point whose y is `lhs` and whose x is `rhs`."""


class CopySign(_Binary, name="math.copysign", traits=_float(Scalar.COPY_SIGN)):
    """`lhs` with the sign of `rhs`."""


class PowF(_Binary, name="math.powf", traits=_float(Scalar.FPOWER)):
    """`lhs` to the power of `rhs`."""


class AbsF(_Unary, name="math.absf", traits=_float(Scalar.FABS)):
    """The absolute value."""


class Ceil(_Unary, name="math.ceil", traits=_float(Scalar.CEIL)):
    """The nearest whole number that is not less."""


class Floor(_Unary, name="math.floor", traits=_float(Scalar.FLOOR)):
    """The nearest whole number that is not greater."""


class Round(_Unary, name="math.round", traits=_float(Scalar.ROUND)):
    """The nearest whole number, with halves going away from zero."""


class RoundEven(_Unary, name="math.roundeven", traits=_float(Scalar.ROUND_EVEN)):
    """The nearest whole number, with halves going to the even one."""


class Trunc(_Unary, name="math.trunc", traits=_float(Scalar.ROUND_TO_ZERO)):
    """The whole part."""


class Sqrt(_Unary, name="math.sqrt", traits=_float(Scalar.SQRT)):
    """The square root."""


class Rsqrt(_Unary, name="math.rsqrt", traits=_float(Scalar.RSQRT)):
    """One over the square root."""


class Cbrt(_Unary, name="math.cbrt", traits=_float(Scalar.CBRT)):
    """The cube root."""


class Exp(_Unary, name="math.exp", traits=_float(Scalar.EXP)):
    """e to this power."""


class Exp2(_Unary, name="math.exp2", traits=_float(Scalar.EXP2)):
    """2 to this power."""


class ExpM1(_Unary, name="math.expm1", traits=_float(Scalar.EXPM1)):
    """`exp(x) - 1`, which stays accurate near zero."""


class Log(_Unary, name="math.log", traits=_float(Scalar.LOG)):
    """The natural logarithm."""


class Log2(_Unary, name="math.log2", traits=_float(Scalar.LOG2)):
    """The logarithm to base 2."""


class Log10(_Unary, name="math.log10", traits=_float(Scalar.LOG10)):
    """The logarithm to base 10."""


class Log1p(_Unary, name="math.log1p", traits=_float(Scalar.LOG1P)):
    """`log(1 + x)`, which stays accurate near zero."""


class Erf(_Unary, name="math.erf", traits=_float(Scalar.ERF)):
    """The error function."""


class Erfc(_Unary, name="math.erfc", traits=_float(Scalar.ERFC)):
    """One minus the error function."""


class Sin(_Unary, name="math.sin", traits=_float(Scalar.SIN)):
    """The sine."""


class Cos(_Unary, name="math.cos", traits=_float(Scalar.COS)):
    """The cosine."""


class Tan(_Unary, name="math.tan", traits=_float(Scalar.TAN)):
    """The tangent."""


class Asin(_Unary, name="math.asin", traits=_float(Scalar.ASIN)):
    """The inverse sine."""


class Acos(_Unary, name="math.acos", traits=_float(Scalar.ACOS)):
    """The inverse cosine."""


class Atan(_Unary, name="math.atan", traits=_float(Scalar.ATAN)):
    """The inverse tangent."""


class Sinh(_Unary, name="math.sinh", traits=_float(Scalar.SINH)):
    """The hyperbolic sine."""


class Cosh(_Unary, name="math.cosh", traits=_float(Scalar.COSH)):
    """The hyperbolic cosine."""


class Tanh(_Unary, name="math.tanh", traits=_float(Scalar.TANH)):
    """The hyperbolic tangent."""


class Asinh(_Unary, name="math.asinh", traits=_float(Scalar.ASINH)):
    """The inverse hyperbolic sine."""


class Acosh(_Unary, name="math.acosh", traits=_float(Scalar.ACOSH)):
    """The inverse hyperbolic cosine."""


class Atanh(_Unary, name="math.atanh", traits=_float(Scalar.ATANH)):
    """The inverse hyperbolic tangent."""
