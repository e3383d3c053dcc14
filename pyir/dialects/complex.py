"""The complex dialect: arithmetic on values of `ComplexType`."""

from __future__ import annotations

from typing import Any

from pyir.dialects._checked import CheckedOp
from pyir.dialects._shapes import earlier_op, require
from pyir.dialects.arith import Constant as ScalarConstant
from pyir.dialects.arith import FastMath
from pyir.ir import (
    ArrayAttr,
    Attribute,
    ComplexType,
    ConstantLike,
    Dialect,
    FloatAttr,
    FloatType,
    IntegerAttr,
    IntegerType,
    Op,
    Operation,
    Pure,
    Result,
    Type,
    Value,
    attribute,
    i1,
    operand,
    result,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import all_constant, defined_by, is_constant, same_type

__all__ = [
    "Abs",
    "Add",
    "Angle",
    "Atan2",
    "Bitcast",
    "Conj",
    "Constant",
    "Cos",
    "Create",
    "Div",
    "Eq",
    "Exp",
    "Expm1",
    "Im",
    "Log",
    "Log1p",
    "Mul",
    "Neg",
    "Neq",
    "Pow",
    "PowI",
    "Re",
    "Rsqrt",
    "Sign",
    "Sin",
    "Sqrt",
    "Sub",
    "Tan",
    "Tanh",
]

_FLAGS = "(`fastmath` `` $fastmath^)? attr-dict"


def _is_complex(type: Type) -> bool:
    """A complex type with float parts."""
    return isinstance(type, ComplexType) and isinstance(type.element_type, FloatType)


def _is_signless(type: Type) -> bool:
    """A signless integer."""
    return isinstance(type, IntegerType) and type.is_signless


def _part_type(type: ComplexType) -> Type:
    return type.element_type


class Constant(CheckedOp, name="complex.constant", traits=[ConstantLike]):
    """A constant, given as an array of its real and imaginary parts."""

    value: ArrayAttr
    result: Result = result(ComplexType)

    syntax = "$value attr-dict `:` type($result)"
    result_names = "cst"

    @self_contained
    def verify_op(self) -> None:
        """Check the two parts against the type."""
        type: Any = self.result.type
        kinds = [isinstance(part, FloatAttr | IntegerAttr) and part.type for part in self.value]
        require(kinds == [type.element_type] * 2, "expects two numbers of its type's element type")

    def interpret(self, interpreter: object) -> Any:
        """Python's complex number, as the JIT gives it."""
        return complex(*self.value.to_python())


class Create(Op, name="complex.create", traits=[Pure]):
    """Puts a complex number together from its parts."""

    real: Value = operand(FloatType)
    imaginary: Value = operand(like="real")
    result = result(like="real", transform=ComplexType)

    syntax = "$real `,` $imaginary attr-dict `:` custom<WholeType>(type($real), type($result))"

    @classmethod
    def parse_whole_type(cls, parser: Any) -> None:
        """Read the result's type, which gives that of the parts."""
        type = parser.type()
        if not isinstance(type, ComplexType):
            raise parser.error(f"expected a complex type, not '{type}'")
        parser.set("real", None, type.element_type)
        parser.set("result", type)

    @self_contained
    def print_whole_type(self, printer: Any) -> None:
        """Write the result's type."""
        printer.write(self.result.type)

    @folder(when=all_constant() | defined_by("real", "complex.re"))
    def fold(self) -> Value | Attribute | None:
        """Join two constants, or the two parts of one number."""
        real, imaginary = earlier_op(self.real, self), self.imaginary.defining_op
        if isinstance(real, Re) and isinstance(imaginary, Im):
            return real.input if real.input is imaginary.input else None
        parts = [part.constant_attribute for part in self.operands]
        return ArrayAttr(parts) if all(isinstance(part, FloatAttr) for part in parts) else None


class Bitcast(CheckedOp, name="complex.bitcast", traits=[Pure]):
    """Reads the bits of a complex number as an integer or float, or the other way round."""

    input: Value
    result: Result

    syntax = "$input attr-dict `:` type($input) `to` type($result)"

    @self_contained
    def verify_op(self) -> None:
        """Check that one side is complex, and that both have as many bits."""
        whole, flat = self.input.type, self.result.type
        if whole is flat:
            return
        if isinstance(flat, ComplexType):
            whole, flat = flat, whole
        require(
            isinstance(whole, ComplexType)
            and isinstance(flat, IntegerType | FloatType)
            and flat.width == 2 * whole.element_type.width,
            "expects a complex type, and an integer or float type with as many bits",
        )

    @folder(when=same_type("input", "result"))
    def fold(self) -> Value:
        """Drop a cast that changes nothing."""
        return self.input


class _OfOne(Op, traits=[Pure]):
    input: Value = operand(_is_complex)
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)

    syntax = f"$input {_FLAGS} `:` type($input)"


class _Measure(_OfOne):
    result = result(like="input", transform=_part_type)

    def _part(self, position: int) -> Value | Attribute | None:
        if isinstance(op := earlier_op(self.input, self), Create):
            return op.operands[position]
        return op.value[position] if isinstance(op, Constant) else None


class _Unary(_OfOne):
    result = result(like="input")

    def _undone(self) -> Value | None:
        op = earlier_op(self.input, self)
        return op.operands[0] if op is not None and op.name == self.name else None


class _Binary(Op, traits=[Pure]):
    lhs: Value = operand(_is_complex)
    rhs: Value = operand(like="lhs")
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)
    result = result(like="lhs")

    syntax = f"$lhs `,` $rhs {_FLAGS} `:` type($result)"


class _Comparison(Op, traits=[Pure]):
    lhs: Value = operand(_is_complex)
    rhs: Value = operand(like="lhs")
    result = result(i1)

    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


class Re(_Measure, name="complex.re"):
    """The real part."""

    @folder(when=is_constant("input") | defined_by("input", "complex.create"))
    def fold(self) -> Value | Attribute | None:
        """Take the part from where the number was made."""
        return self._part(0)


class Im(_Measure, name="complex.im"):
    """The imaginary part."""

    @folder(when=is_constant("input") | defined_by("input", "complex.create"))
    def fold(self) -> Value | Attribute | None:
        """Take the part from where the number was made."""
        return self._part(1)


class Abs(_Measure, name="complex.abs"):
    """The distance from zero."""


class Angle(_Measure, name="complex.angle"):
    """The angle with the positive real axis, in radians."""


class Conj(_Unary, name="complex.conj"):
    """The number with its imaginary part negated."""

    @folder(when=defined_by("input", "complex.conj"))
    def fold(self) -> Value | None:
        """Two cancel out."""
        return self._undone()


class Neg(_Unary, name="complex.neg"):
    """The number with both parts negated."""

    @folder(when=defined_by("input", "complex.neg"))
    def fold(self) -> Value | None:
        """Two cancel out."""
        return self._undone()


class Cos(_Unary, name="complex.cos"):
    """The cosine."""


class Exp(_Unary, name="complex.exp"):
    """e to the power of the input."""


class Expm1(_Unary, name="complex.expm1"):
    """`exp(x) - 1`, accurate near zero."""


class Log(_Unary, name="complex.log"):
    """The natural logarithm."""


class Log1p(_Unary, name="complex.log1p"):
    """`log(1 + x)`, accurate near zero."""


class Rsqrt(_Unary, name="complex.rsqrt"):
    """`1 / sqrt(x)`."""


class Sign(_Unary, name="complex.sign"):
    """`x / abs(x)`, or zero for zero."""


class Sin(_Unary, name="complex.sin"):
    """The sine."""


class Sqrt(_Unary, name="complex.sqrt"):
    """The principal square root."""


class Tan(_Unary, name="complex.tan"):
    """The tangent."""


class Tanh(_Unary, name="complex.tanh"):
    """The hyperbolic tangent."""


class Add(_Binary, name="complex.add"):
    """The sum."""


class Sub(_Binary, name="complex.sub"):
    """The difference."""


class Mul(_Binary, name="complex.mul"):
    """The product."""


class Div(_Binary, name="complex.div"):
    """The quotient."""


class Pow(_Binary, name="complex.pow"):
    """`lhs` to the power `rhs`."""


class Atan2(_Binary, name="complex.atan2"):
    """The inverse tangent of `lhs / rhs`, in the quadrant that both choose."""


class PowI(Op, name="complex.powi", traits=[Pure]):
    """`lhs` to an integer power."""

    lhs: Value = operand(_is_complex)
    rhs: Value = operand(_is_signless)
    fastmath: FastMath | None = attribute(default=None, kw_only=True)
    result = result(like="lhs")

    syntax = f"$lhs `,` $rhs {_FLAGS} `:` type($result) `,` type($rhs)"


class Eq(_Comparison, name="complex.eq"):
    """Whether both parts are equal."""


class Neq(_Comparison, name="complex.neq"):
    """Whether either part differs."""


def _constant(value: Attribute, type: Type) -> Operation | None:
    if isinstance(value, ArrayAttr):
        return Operation.create(Constant.op_name, (), [type], properties={"value": value})
    return ScalarConstant(value)


Dialect("complex", constant=_constant)
