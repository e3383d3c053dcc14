"""The arith ops that convert a value to another type: `ExtSI(x, i64)`."""

from __future__ import annotations

from typing import Any

from pyir.dialects._checked import CheckedOp
from pyir.dialects._earlier import FoldedOp
from pyir.dialects.arith._attributes import FastMath, Overflow
from pyir.dialects.arith._types import (
    element_of,
    have_same_shape,
    is_bitcastable,
    is_fixed_width_like,
    is_index_castable,
)
from pyir.errors import InterpreterError, VerificationError
from pyir.ir import (
    FloatType,
    Pure,
    Result,
    ShapedType,
    Type,
    Value,
    attribute,
    i32,
    index,
    operand,
    result,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import all_constant, defined_by, is_constant
from pyir.scalars import (
    Computation,
    Computes,
    RoundingMode,
    Scalar,
    is_float_like,
    shapes_agree,
)

_TYPES = "attr-dict `:` type($input) `to` type($result)"
_FASTMATH = "(`fastmath` `` $fastmath^)?"
_SCALING_TYPES = "attr-dict `:` type($input) `,` type($scale) `to` type($result)"


class _Cast(FoldedOp, CheckedOp):
    syntax = f"$input {_TYPES}"

    @staticmethod
    def _objection(source: Type, target: Type) -> str | None:
        """What is wrong with a cast between these element types, if anything."""
        return None

    @self_contained
    def verify_op(self) -> None:
        """Check that the two types have one shape, and elements that this cast converts."""
        source, target = self.operands[0].type, self.result.type
        objection = self._objection(element_of(source), element_of(target))
        if objection is None and not have_same_shape(source, target):
            objection = "the shapes must be the same, and so must any encodings"
        if objection is not None:
            raise VerificationError(f"cannot cast '{source}' to '{target}': {objection}")


class _Widening(_Cast):
    @staticmethod
    def _objection(source: Any, target: Any) -> str | None:
        return None if target.width > source.width else "the result must be wider"


class _Narrowing(_Cast):
    @staticmethod
    def _objection(source: Any, target: Any) -> str | None:
        return None if target.width < source.width else "the result must be narrower"


class _IntegerExtension(_Widening):
    input: Value = operand(is_fixed_width_like)
    result: Result = result(is_fixed_width_like)


class ExtUI(_IntegerExtension, name="arith.extui", traits=[Computes(Scalar.ZERO_EXTEND)]):
    """Widens an integer with zeros."""


class ExtSI(_IntegerExtension, name="arith.extsi", traits=[Computes(Scalar.SIGN_EXTEND)]):
    """Widens an integer with copies of its sign bit."""


class TruncI(_Narrowing, name="arith.trunci", traits=[Computes(Scalar.TRUNCATE, flags="overflow")]):
    """The low bits of an integer."""

    input: Value = operand(is_fixed_width_like)
    result: Result = result(is_fixed_width_like)
    overflow: Overflow = attribute(name="overflowFlags", default=Overflow(), kw_only=True)

    syntax = f"$input (`overflow` `` $overflow^)? {_TYPES}"


class _FloatConversion(_Cast):
    input: Value = operand(is_float_like)
    result: Result = result(is_float_like)


class ExtF(
    _FloatConversion,
    _Widening,
    name="arith.extf",
    traits=[Computes(Scalar.FLOAT_EXTEND, flags="fastmath", portable=True)],
):
    """Converts a float to a wider type."""

    fastmath: FastMath | None = attribute(default=None, kw_only=True)

    syntax = f"$input {_FASTMATH} {_TYPES}"

    @folder(when=is_constant("input") | defined_by("input", _Narrowing))
    def fold(self) -> Any:
        """A truncation is undone if both ops allow contraction."""
        inner = self.input.defining_op
        if not isinstance(inner, TruncF):
            return super().fold()
        allowed = all("contract" in (flags or ()) for flags in (self.fastmath, inner.fastmath))
        return inner.input if allowed and inner.input.type is self.result.type else None


class TruncF(
    _FloatConversion,
    _Narrowing,
    name="arith.truncf",
    traits=[
        Computes(Scalar.FLOAT_TRUNCATE, flags="fastmath", rounding="rounding_mode", portable=True)
    ],
):
    """Rounds a float to a narrower type: to nearest, ties to even, unless a mode is given."""

    rounding_mode: RoundingMode | None = attribute(
        i32, name="roundingmode", default=None, kw_only=True
    )
    fastmath: FastMath | None = attribute(default=None, kw_only=True)

    syntax = f"$input ($rounding_mode^)? {_FASTMATH} {_TYPES}"


class _Scaling(_Cast, traits=[Pure]):
    input: Value = operand(is_float_like)
    scale: Value = operand(is_float_like)
    result: Result = result(is_float_like)
    fastmath: FastMath | None = attribute(default=None, kw_only=True)

    @self_contained
    def verify_op(self) -> None:
        """Check the cast, and that there is a scale for each element."""
        super().verify_op()
        if not shapes_agree(self.input.type, self.scale.type):
            raise VerificationError("'scale' must have the shape of 'input'")

    @folder(when=all_constant())
    def fold(self) -> Any:
        """The result for constant numbers, or for constants whose elements are all alike."""
        numbers = [operand.constant for operand in self.operands]
        if not all(isinstance(number, float) for number in numbers):
            return None
        if isinstance(self.input.type, ShapedType):
            numbers = [(number,) for number in numbers]
        try:
            found = self.interpret(None, *numbers)
        except InterpreterError:
            return None
        number = found[0] if isinstance(found, tuple) else found
        return number if isinstance(number, float) else None

    def _convert(
        self, value: Any, source: Type, target: Type, rounding: RoundingMode | None = None
    ) -> Any:
        return Computation(Scalar.FLOAT_TRUNCATE, rounding=rounding).evaluate(
            [value], source, target
        )

    def _power_of_two(self, scale: Any, type: Type) -> Any:
        """The factor that a scale stands for, which is its exponent alone, as a `type`."""
        given, exponents = self.scale.type, FloatType("f8E8M0FNU")
        powers = given.with_element_type(exponents) if isinstance(given, ShapedType) else exponents
        magnitude = Computation(Scalar.FABS).evaluate([scale], given)
        power = self._convert(magnitude, given, powers, RoundingMode.TOWARD_ZERO)
        return self._convert(power, powers, type)


class ScalingExtF(_Scaling, _Widening, name="arith.scaling_extf"):
    """Widens a float, and multiplies it by the power of two in `scale`."""

    syntax = f"$input `,` $scale {_FASTMATH} {_SCALING_TYPES}"

    def interpret(self, interpreter: object, value: Any, scale: Any) -> Any:
        """Compute the result."""
        type = self.result.type
        factors = self._convert(value, self.input.type, type), self._power_of_two(scale, type)
        return Computation(Scalar.FMUL).evaluate(factors, type)


class ScalingTruncF(_Scaling, _Narrowing, name="arith.scaling_truncf"):
    """Divides a float by the power of two in `scale`, and rounds it to a narrower type."""

    rounding_mode: RoundingMode | None = attribute(
        i32, name="roundingmode", default=None, kw_only=True
    )

    syntax = f"$input `,` $scale ($rounding_mode^)? {_FASTMATH} {_SCALING_TYPES}"

    def interpret(self, interpreter: object, value: Any, scale: Any) -> Any:
        """Compute the result."""
        type = self.input.type
        quotient = Computation(Scalar.FDIV).evaluate((value, self._power_of_two(scale, type)), type)
        return self._convert(quotient, type, self.result.type, self.rounding_mode)


class _IntegerToFloat(_Cast):
    input: Value = operand(is_fixed_width_like)
    result: Result = result(is_float_like)


class UIToFP(_IntegerToFloat, name="arith.uitofp", traits=[Computes(Scalar.UNSIGNED_TO_FLOAT)]):
    """The float nearest to an unsigned integer."""


class SIToFP(_IntegerToFloat, name="arith.sitofp", traits=[Computes(Scalar.SIGNED_TO_FLOAT)]):
    """The float nearest to a signed integer."""


class _FloatToInteger(_Cast):
    input: Value = operand(is_float_like)
    result: Result = result(is_fixed_width_like)


class FPToUI(_FloatToInteger, name="arith.fptoui", traits=[Computes(Scalar.FLOAT_TO_UNSIGNED)]):
    """A float rounded toward zero. It is undefined unless that fits, as an unsigned number."""


class FPToSI(_FloatToInteger, name="arith.fptosi", traits=[Computes(Scalar.FLOAT_TO_SIGNED)]):
    """A float rounded toward zero. It is undefined unless that fits, as a signed number."""


class _IndexCast(_Cast):
    input: Value = operand(is_index_castable)
    result: Result = result(is_index_castable)

    @staticmethod
    def _objection(source: Type, target: Type) -> str | None:
        return "exactly one must be an index" if (source is index) == (target is index) else None


class IndexCast(_IndexCast, name="arith.index_cast", traits=[Computes(Scalar.RESIZE_S)]):
    """Converts between `index` and an integer type: it drops high bits, or copies the sign."""


class IndexCastUI(_IndexCast, name="arith.index_castui", traits=[Computes(Scalar.RESIZE_U)]):
    """Converts between `index` and an integer type: it drops high bits, or adds zeros."""


class Bitcast(_Cast, name="arith.bitcast", traits=[Computes(Scalar.BITCAST)]):
    """The same bits, as another type of the same width."""

    input: Value = operand(is_bitcastable)
    result: Result = result(is_bitcastable)

    @staticmethod
    def _objection(source: Any, target: Any) -> str | None:
        return None if target.width == source.width else "the widths must be the same"
