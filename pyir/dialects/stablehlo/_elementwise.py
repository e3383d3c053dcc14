"""Constants, and the ops that work on each element of their operands by itself."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from pyir.dialects.stablehlo._attributes import (
    ComparisonDirection,
    ComparisonDirectionAttr,
    ComparisonType,
    ComparisonTypeAttr,
)
from pyir.dialects.stablehlo._base import (
    SIGNATURE,
    TENSOR,
    Shape,
    Shaped,
    check_alike,
    check_elements,
    common_shape,
    element_of,
    may_be_same,
    shape_of,
    splat_of,
)
from pyir.errors import VerificationError
from pyir.ir import (
    Attribute,
    Commutative,
    ComplexType,
    ConstantLike,
    DenseElementsAttr,
    FloatType,
    FunctionType,
    IntegerType,
    Op,
    RankedTensorType,
    Result,
    ShapedType,
    Type,
    Value,
    attribute,
    i1,
    i32,
    operand,
    result,
    self_contained,
    to_attribute,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import all_constant, is_constant, same, same_type
from pyir.scalars import Computation, Scalar

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter


def _holds_elements(value: Attribute) -> bool:
    """Elements."""
    return isinstance(getattr(value, "type", None), ShapedType)


class Constant(Op, name="stablehlo.constant", traits=[ConstantLike]):
    """A tensor: `Constant(attribute)`, `Constant(numpy_array)` or `Constant([1, 2], type)`."""

    value: Attribute = attribute(check=_holds_elements)
    result: Result = result(TENSOR)

    syntax = "custom<Elements>(attr-dict, $value, type($result))"

    def __init__(self, value: Any, type: Type | None = None) -> None:
        elements: Any = to_attribute(value) if type is None else DenseElementsAttr(type, value)
        super().__init__(elements, getattr(elements, "type", type))

    @self_contained
    def verify_op(self) -> None:
        """Check the type. Only that of quantized numbers differs from the attribute's."""
        if not may_be_same(self.result.type, self.value.type):  # type: ignore[attr-defined]
            raise VerificationError(f"has a value that is no '{self.result.type}'")

    def result_names(self) -> str:
        """`c` for integers, or else `cst`."""
        return "c" if isinstance(element_of(self.result), IntegerType) else "cst"

    @classmethod
    def parse_elements(cls, parser: OpParser) -> None:
        """Read `dense<1> : tensor<i8>`, or `() <{value = ...}> : () -> type`."""
        if not parser.accept("("):
            parser.attr_dict()
            parser.set("value", value := parser.attribute())
            parser.set("result", getattr(value, "type", None))
            return
        parser.expect(")")
        if parser.accept("<"):
            parser.attr_dict()
            parser.expect(">")
        parser.attr_dict()
        parser.expect(":")
        if not isinstance(signature := parser.type(), FunctionType) or len(signature.results) != 1:
            raise parser.error("expected a function type with one result")
        parser.set("result", signature.results[0])

    @self_contained
    def print_elements(self, printer: OpPrinter) -> None:
        """Write what `parse_elements` reads."""
        if self.result.type is getattr(self.value, "type", None):
            printer.dictionary(dict(self.attributes), "")
            printer.write(" " if self.attributes else "", self.value)
            return
        printer.write("() <{value = ", self.value, "}>")
        printer.attr_dict("value")
        printer.write(" : () -> ", self.result.type)


def _same_types(*fields: str) -> str:
    types = ", ".join(f"type(${field})" for field in (*fields, "result"))
    return f" attr-dict `:` custom<SameOperandsAndResultType>({types})"


class _Unary(Shaped):
    input: Value = operand(TENSOR)
    result: Result = result(TENSOR)

    syntax = "$input" + _same_types("input")

    def _shape(self) -> Shape:
        return shape_of(self.input)


class _Approximate(_Unary):
    result_accuracy: Attribute | None = attribute(default=None, kw_only=True)


class _ToReal(_Unary):
    def _element(self) -> Type:
        element = element_of(self.input)
        return element.element_type if isinstance(element, ComplexType) else element


class _Retyping(_Unary):
    def _fixes_element(self) -> bool:
        return False


class _Pair(Shaped):
    lhs: Value = operand(TENSOR)
    rhs: Value = operand(TENSOR)

    def _shape(self) -> Shape:
        check_alike("a second operand", [self.rhs], [self.lhs])
        return common_shape(self.operands)


class _Binary(_Pair):
    result: Result = result(TENSOR)

    syntax = "$lhs `,` $rhs" + _same_types("lhs", "rhs")


class _Folding(_Binary):
    _scalars: ClassVar[tuple[Scalar, Scalar | None]]  # for integers, and for floats

    @folder(when=all_constant())
    def fold(self) -> Attribute | None:
        """The result, if both operands are one number throughout."""
        lhs, rhs, element = splat_of(self.lhs), splat_of(self.rhs), element_of(self.result)
        is_integer = isinstance(element, IntegerType) and 1 < element.width <= 64
        is_float = isinstance(element, FloatType) and 16 <= element.width <= 64
        scalar = self._scalars[is_float] if is_integer or is_float else None
        if lhs is None or rhs is None or scalar is None or self.result.type is not lhs.type:
            return None
        number = Computation(scalar).evaluate([lhs.splat_value, rhs.splat_value], element)
        return DenseElementsAttr(lhs.type, number)


class Cbrt(_Approximate, name="stablehlo.cbrt"):
    """The cube root."""


class Ceil(_Unary, name="stablehlo.ceil"):
    """Rounds up."""


class Cosine(_Approximate, name="stablehlo.cosine"):
    """The cosine."""


class CountLeadingZeros(_Unary, name="stablehlo.count_leading_zeros"):
    """How many zero bits lead."""


class Exponential(_Approximate, name="stablehlo.exponential"):
    """`e ** x`."""


class ExponentialMinusOne(_Approximate, name="stablehlo.exponential_minus_one"):
    """`e ** x - 1`."""


class Floor(_Unary, name="stablehlo.floor"):
    """Rounds down."""


class Log(_Approximate, name="stablehlo.log"):
    """The natural logarithm."""


class LogPlusOne(_Approximate, name="stablehlo.log_plus_one"):
    """`log(1 + x)`."""


class Logistic(_Approximate, name="stablehlo.logistic"):
    """`1 / (1 + e ** -x)`."""


class Negate(_Unary, name="stablehlo.negate"):
    """`-x`."""


class Not(_Unary, name="stablehlo.not"):
    """Flips each bit."""


class Popcnt(_Unary, name="stablehlo.popcnt"):
    """How many bits are set."""


class RoundNearestAfz(_Unary, name="stablehlo.round_nearest_afz"):
    """Rounds, with ties away from zero."""


class RoundNearestEven(_Unary, name="stablehlo.round_nearest_even"):
    """Rounds, with ties to even."""


class Rsqrt(_Approximate, name="stablehlo.rsqrt"):
    """`1 / sqrt(x)`."""


class Sign(_Unary, name="stablehlo.sign"):
    """-1, 0 or 1."""


class Sine(_Approximate, name="stablehlo.sine"):
    """The sine."""


class Sqrt(_Approximate, name="stablehlo.sqrt"):
    """The square root."""


class Tan(_Approximate, name="stablehlo.tan"):
    """The tangent."""


class Tanh(_Approximate, name="stablehlo.tanh"):
    """The hyperbolic tangent."""


class Add(_Folding, name="stablehlo.add", traits=[Commutative]):
    """The sum."""

    _scalars = Scalar.ADD, Scalar.FADD


class And(_Folding, name="stablehlo.and", traits=[Commutative]):
    """The bits that both have."""

    _scalars = Scalar.AND, None


class Atan2(_Binary, name="stablehlo.atan2"):
    """The angle of the point (rhs, lhs)."""


class Divide(_Binary, name="stablehlo.divide"):
    """The quotient."""


class Maximum(_Binary, name="stablehlo.maximum", traits=[Commutative]):
    """The larger."""


class Minimum(_Binary, name="stablehlo.minimum", traits=[Commutative]):
    """The smaller."""


class Multiply(_Folding, name="stablehlo.multiply", traits=[Commutative]):
    """The product."""

    _scalars = Scalar.MUL, Scalar.FMUL


class Or(_Folding, name="stablehlo.or", traits=[Commutative]):
    """The bits that either has."""

    _scalars = Scalar.OR, None


class Power(_Binary, name="stablehlo.power"):
    """`lhs ** rhs`."""


class Remainder(_Binary, name="stablehlo.remainder"):
    """The remainder, with the sign of `lhs`."""


class ShiftLeft(_Binary, name="stablehlo.shift_left"):
    """Shifts toward the top bit."""


class ShiftRightArithmetic(_Binary, name="stablehlo.shift_right_arithmetic"):
    """Shifts down, repeating the top bit."""


class ShiftRightLogical(_Binary, name="stablehlo.shift_right_logical"):
    """Shifts down, bringing in zeros."""


class Subtract(_Folding, name="stablehlo.subtract"):
    """The difference."""

    _scalars = Scalar.SUB, Scalar.FSUB


class Xor(_Folding, name="stablehlo.xor", traits=[Commutative]):
    """The bits that only one has."""

    _scalars = Scalar.XOR, None


class Abs(_ToReal, name="stablehlo.abs"):
    """The magnitude."""


class Real(_ToReal, name="stablehlo.real"):
    """The real part."""


class Imag(_ToReal, name="stablehlo.imag"):
    """The imaginary part."""


class Convert(_Retyping, name="stablehlo.convert"):
    """The nearest numbers of another element type: `Convert(x, type)`."""

    @folder(when=same_type("input", "result"))
    def fold(self) -> Value:
        """The operand, which has the type already."""
        return self.input


class UniformQuantize(_Retyping, name="stablehlo.uniform_quantize"):
    """Floats, or quantized numbers, as numbers of a quantized type."""


class UniformDequantize(_Retyping, name="stablehlo.uniform_dequantize"):
    """Quantized numbers as floats."""


class IsFinite(_Unary, name="stablehlo.is_finite"):
    """Whether a float is neither infinite nor NaN."""

    syntax = "$input" + SIGNATURE

    def _element(self) -> Type:
        return i1


class ReducePrecision(Shaped, name="stablehlo.reduce_precision"):
    """Rounds floats to a format with these numbers of bits, and keeps their type."""

    input: Value = operand(TENSOR)
    exponent_bits: int = attribute(i32, check=lambda bits: bits.value > 0)
    mantissa_bits: int = attribute(i32, check=lambda bits: bits.value >= 0)
    result: Result = result(TENSOR)

    syntax = "$input `,` `format` `=` custom<Format>($exponent_bits, $mantissa_bits)" + _same_types(
        "input"
    )

    def _shape(self) -> Shape:
        return shape_of(self.input)

    @classmethod
    def parse_format(cls, parser: OpParser) -> None:
        """Read `e5m10`."""
        exponent, _, mantissa = (word := parser.keyword())[1:].partition("m")
        if word[0] != "e" or not (exponent.isdigit() and mantissa.isdigit()) or len(word) > 12:
            raise parser.error(f"expected a format such as e5m10, not '{word}'")
        parser.set("exponent_bits", int(exponent))
        parser.set("mantissa_bits", int(mantissa))

    def print_format(self, printer: OpPrinter) -> None:
        """Write what `parse_format` reads."""
        printer.write(f"e{self.exponent_bits}m{self.mantissa_bits}")


def _parts_of(type: Type) -> Type | None:
    if isinstance(type, RankedTensorType) and isinstance(type.element_type, ComplexType):
        return RankedTensorType(type.shape, type.element_type.element_type)
    return None


class Complex(_Binary, name="stablehlo.complex"):
    """Complex numbers, from their real and imaginary parts."""

    syntax = "$lhs `,` $rhs attr-dict `:` custom<Types>(type($lhs), type($rhs), type($result))"

    def _element(self) -> Type:
        if not isinstance(element := element_of(self.lhs), FloatType):
            raise VerificationError("expects parts that are floats")
        return ComplexType(element)

    @classmethod
    def parse_types(cls, parser: OpParser) -> None:
        """Read the result's type, or a function type."""
        type = parser.type()
        _set_types(parser, type, {"lhs": _parts_of(type), "rhs": _parts_of(type), "result": type})

    def print_types(self, printer: OpPrinter) -> None:
        """Write what `parse_types` reads."""
        if self.lhs.type is self.rhs.type is _parts_of(self.result.type):
            printer.write(self.result.type)
        else:
            printer.functional_type(self.operands, self.results)


def _set_types(parser: OpParser, written: Type, implied: dict[str, Type | None]) -> None:
    """Give the operands and the result the types of a function type, or else those implied."""
    types = list(implied.values())
    if isinstance(written, FunctionType):
        types = [*written.inputs, *written.results]
    if len(types) != len(implied) or None in types:
        raise parser.error(f"'{written}' does not give the types of this op")
    for field, type in zip(implied, types, strict=True):
        parser.set(field, *([type] if field == "result" else [None, type]))


class Compare(_Pair, name="stablehlo.compare"):
    """Whether the elements stand in this relation: `Compare(a, b, ComparisonDirection.LT)`."""

    comparison_direction: ComparisonDirection = attribute(ComparisonDirectionAttr)
    compare_type: ComparisonType | None = attribute(ComparisonTypeAttr, default=None, kw_only=True)
    result: Result = result(TENSOR)

    syntax = "$comparison_direction `,` $lhs `,` $rhs (`,` $compare_type^)?" + SIGNATURE

    def _element(self) -> Type:
        return i1


def _spread_over(main: Value, others: tuple[Value, ...]) -> Shape:
    """The shape of `main`, which the others have too unless they are single numbers."""
    return common_shape([main, *filter(shape_of, others)])


class Clamp(Shaped, name="stablehlo.clamp"):
    """The nearest number from `min` to `max`."""

    min: Value = operand(TENSOR)
    input: Value = operand(TENSOR)
    max: Value = operand(TENSOR)
    result: Result = result(TENSOR)

    syntax = "$min `,` $input `,` $max" + _same_types("min", "input", "max")

    def _shape(self) -> Shape:
        check_elements(self.min, self.input, self.max)
        return _spread_over(self.input, (self.min, self.max))


class Select(Shaped, name="stablehlo.select"):
    """The element of `on_true` where `pred` holds, and of `on_false` elsewhere."""

    pred: Value = operand(TENSOR)
    on_true: Value = operand(TENSOR)
    on_false: Value = operand(TENSOR)
    result: Result = result(TENSOR)

    syntax = """$pred `,` $on_true `,` $on_false attr-dict `:`
        custom<Types>(type($pred), type($on_true), type($on_false), type($result))"""

    def _shape(self) -> Shape:
        if element_of(self.pred) is not i1:
            raise VerificationError("expects a predicate of i1")
        check_alike("alternatives", [self.on_false], [self.on_true])
        return _spread_over(self.on_true, (self.pred,))

    def _element(self) -> Type:
        return element_of(self.on_true)

    @folder(when=is_constant("pred") | same("on_true", "on_false"))
    def fold(self) -> Value | None:
        """The operand that is chosen throughout."""
        pred = splat_of(self.pred)
        if pred is None and self.on_true is not self.on_false:
            return None
        chosen = self.on_true if pred is None or pred.splat_value else self.on_false
        return chosen if chosen.type is self.result.type else None

    @classmethod
    def parse_types(cls, parser: OpParser) -> None:
        """Read the types of the predicate and of the result, or a function type."""
        first = parser.type()
        second = parser.type() if parser.accept(",") else None
        _set_types(
            parser, first, {"pred": first, "on_true": second, "on_false": second, "result": second}
        )

    @self_contained
    def print_types(self, printer: OpPrinter) -> None:
        """Write what `parse_types` reads."""
        if self.on_true.type is self.on_false.type is self.result.type:
            printer.write(self.pred.type, ", ", self.result.type)
        else:
            printer.functional_type(self.operands, self.results)
