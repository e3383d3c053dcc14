"""The chlo dialect: functions that JAX uses, and that a compiler spells out in StableHLO."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyir.dialects.stablehlo._base import (
    SIGNATURE,
    TENSOR,
    Shape,
    Shaped,
    common_shape,
    read_signature,
    same_elements,
)
from pyir.ir import (
    ArrayAttr,
    Attribute,
    ConstantLike,
    Dialect,
    NoEffects,
    Op,
    Pure,
    RecursiveEffects,
    Result,
    Results,
    SingleBlock,
    Type,
    Value,
    Values,
    attribute,
    i1,
    operand,
    region,
    result,
)

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter, Regions

__all__ = [
    "Acos",
    "Acosh",
    "Asin",
    "AsinAcosKernel",
    "Asinh",
    "Atan",
    "Atanh",
    "BesselI1e",
    "BroadcastAdd",
    "BroadcastAnd",
    "BroadcastAtan2",
    "BroadcastCompare",
    "BroadcastComplex",
    "BroadcastDivide",
    "BroadcastMaximum",
    "BroadcastMinimum",
    "BroadcastMultiply",
    "BroadcastNextAfter",
    "BroadcastOr",
    "BroadcastPolygamma",
    "BroadcastPower",
    "BroadcastRemainder",
    "BroadcastSelect",
    "BroadcastShiftLeft",
    "BroadcastShiftRightArithmetic",
    "BroadcastShiftRightLogical",
    "BroadcastSubtract",
    "BroadcastXor",
    "BroadcastZeta",
    "Conj",
    "Constant",
    "ConstantLikeOp",
    "Cosh",
    "Digamma",
    "Erf",
    "ErfInv",
    "Erfc",
    "IsInf",
    "IsNegInf",
    "IsPosInf",
    "Lgamma",
    "MulHi",
    "NextAfter",
    "Polygamma",
    "RaggedDot",
    "Scan",
    "Sinh",
    "Square",
    "Tan",
    "TopK",
    "Zeta",
]


class _Elementwise(Shaped):
    def _shape(self) -> Shape:
        return common_shape(self.operands)


class _Unary(_Elementwise):
    input: Value = operand(TENSOR)
    result: Result = result(TENSOR)

    syntax = "$input attr-dict `:` type($input) `->` type($result)"


class _Test(_Unary):
    def _element(self) -> Type:
        return i1


class _Binary(_Elementwise):
    lhs: Value = operand(TENSOR)
    rhs: Value = operand(TENSOR)
    result: Result = result(TENSOR)

    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)"


class _Broadcasting(Op, traits=[NoEffects]):
    lhs: Value = operand(TENSOR)
    rhs: Value = operand(TENSOR)
    broadcast_dimensions: Sequence[int] | None = attribute(default=None, kw_only=True)
    result: Result = result(TENSOR)

    syntax = "$lhs `,` $rhs" + SIGNATURE

    verify_op = same_elements()


class Acos(_Unary, name="chlo.acos"):
    """The inverse cosine."""


class Acosh(_Unary, name="chlo.acosh"):
    """The inverse hyperbolic cosine."""


class Asin(_Unary, name="chlo.asin"):
    """The inverse sine."""


class AsinAcosKernel(_Unary, name="chlo._asin_acos_kernel"):
    """What the inverse sine and cosine of a complex number share."""


class Asinh(_Unary, name="chlo.asinh"):
    """The inverse hyperbolic sine."""


class Atan(_Unary, name="chlo.atan"):
    """The inverse tangent."""


class Atanh(_Unary, name="chlo.atanh"):
    """The inverse hyperbolic tangent."""


class BesselI1e(_Unary, name="chlo.bessel_i1e"):
    """The modified Bessel function of order 1, times `e ** -abs(x)`."""


class Conj(_Unary, name="chlo.conj"):
    """The complex conjugate."""


class Cosh(_Unary, name="chlo.cosh"):
    """The hyperbolic cosine."""


class Digamma(_Unary, name="chlo.digamma"):
    """The derivative of `Lgamma`."""


class Erf(_Unary, name="chlo.erf"):
    """The error function."""


class ErfInv(_Unary, name="chlo.erf_inv"):
    """The inverse of the error function."""


class Erfc(_Unary, name="chlo.erfc"):
    """One minus the error function."""


class Lgamma(_Unary, name="chlo.lgamma"):
    """The logarithm of the magnitude of the gamma function."""


class Sinh(_Unary, name="chlo.sinh"):
    """The hyperbolic sine."""


class Square(_Unary, name="chlo.square"):
    """`x * x`."""


class Tan(_Unary, name="chlo.tan"):
    """The tangent."""


class IsInf(_Test, name="chlo.is_inf"):
    """Whether a float is infinite."""


class IsNegInf(_Test, name="chlo.is_neg_inf"):
    """Whether a float is minus infinity."""


class IsPosInf(_Test, name="chlo.is_pos_inf"):
    """Whether a float is plus infinity."""


class MulHi(_Binary, name="chlo.mulhi"):
    """The upper half of the product."""


class NextAfter(_Binary, name="chlo.next_after"):
    """The float next to `lhs` in the direction of `rhs`."""


class Polygamma(_Binary, name="chlo.polygamma"):
    """Derivative number `lhs` of `Digamma`, at `rhs`."""


class Zeta(_Binary, name="chlo.zeta"):
    """The Hurwitz zeta function."""


class BroadcastAdd(_Broadcasting, name="chlo.broadcast_add"):
    """`stablehlo.add`, after broadcasting."""


class BroadcastAnd(_Broadcasting, name="chlo.broadcast_and"):
    """`stablehlo.and`, after broadcasting."""


class BroadcastAtan2(_Broadcasting, name="chlo.broadcast_atan2"):
    """`stablehlo.atan2`, after broadcasting."""


class BroadcastComplex(_Broadcasting, name="chlo.broadcast_complex"):
    """`stablehlo.complex`, after broadcasting."""

    verify_op = same_elements("lhs", "rhs")


class BroadcastDivide(_Broadcasting, name="chlo.broadcast_divide"):
    """`stablehlo.divide`, after broadcasting."""


class BroadcastMaximum(_Broadcasting, name="chlo.broadcast_maximum"):
    """`stablehlo.maximum`, after broadcasting."""


class BroadcastMinimum(_Broadcasting, name="chlo.broadcast_minimum"):
    """`stablehlo.minimum`, after broadcasting."""


class BroadcastMultiply(_Broadcasting, name="chlo.broadcast_multiply"):
    """`stablehlo.multiply`, after broadcasting."""


class BroadcastNextAfter(_Broadcasting, name="chlo.broadcast_next_after"):
    """`chlo.next_after`, after broadcasting."""


class BroadcastOr(_Broadcasting, name="chlo.broadcast_or"):
    """`stablehlo.or`, after broadcasting."""


class BroadcastPolygamma(_Broadcasting, name="chlo.broadcast_polygamma"):
    """`chlo.polygamma`, after broadcasting."""


class BroadcastPower(_Broadcasting, name="chlo.broadcast_power"):
    """`stablehlo.power`, after broadcasting."""


class BroadcastRemainder(_Broadcasting, name="chlo.broadcast_remainder"):
    """`stablehlo.remainder`, after broadcasting."""


class BroadcastShiftLeft(_Broadcasting, name="chlo.broadcast_shift_left"):
    """`stablehlo.shift_left`, after broadcasting."""


class BroadcastShiftRightArithmetic(_Broadcasting, name="chlo.broadcast_shift_right_arithmetic"):
    """`stablehlo.shift_right_arithmetic`, after broadcasting."""


class BroadcastShiftRightLogical(_Broadcasting, name="chlo.broadcast_shift_right_logical"):
    """`stablehlo.shift_right_logical`, after broadcasting."""


class BroadcastSubtract(_Broadcasting, name="chlo.broadcast_subtract"):
    """`stablehlo.subtract`, after broadcasting."""


class BroadcastXor(_Broadcasting, name="chlo.broadcast_xor"):
    """`stablehlo.xor`, after broadcasting."""


class BroadcastZeta(_Broadcasting, name="chlo.broadcast_zeta"):
    """`chlo.zeta`, after broadcasting."""


class BroadcastCompare(_Broadcasting, name="chlo.broadcast_compare"):
    """`stablehlo.compare`, after broadcasting."""

    comparison_direction: Attribute = attribute(kw_only=True)
    compare_type: Attribute | None = attribute(default=None, kw_only=True)

    verify_op = same_elements("lhs", "rhs")


class BroadcastSelect(Op, name="chlo.broadcast_select", traits=[NoEffects]):
    """`stablehlo.select`, after broadcasting."""

    pred: Value = operand(TENSOR)
    on_true: Value = operand(TENSOR)
    on_false: Value = operand(TENSOR)
    result: Result = result(TENSOR)

    syntax = "$pred `,` $on_true `,` $on_false" + SIGNATURE

    verify_op = same_elements("on_true", "on_false", "result")


class Constant(Op, name="chlo.constant", traits=[ConstantLike]):
    """The tensor in an attribute."""

    value: Attribute
    result = result(like="value")

    syntax = "attr-dict $value"


class ConstantLikeOp(Op, name="chlo.constant_like", traits=[Pure]):
    """A tensor of the operand's shape, with one number throughout."""

    input: Value = operand(TENSOR)
    value: Attribute
    result: Result = result(TENSOR)


class TopK(Op, name="chlo.top_k", traits=[Pure]):
    """The `k` largest elements along the last dimension, and where they were."""

    input: Value = operand(TENSOR)
    k: int
    values: Result = result(TENSOR)
    indices: Result = result(TENSOR)

    syntax = """`(` $input `,` `k` `=` $k `)` attr-dict `:` type($input)
        `->` `(` type($values) `,` type($indices) `)`"""
    result_names = ("values", "indices")

    verify_op = same_elements("input", "values")


class RaggedDot(Op, name="chlo.ragged_dot", traits=[Pure]):
    """A product in which groups of rows of `lhs`, of these sizes, each have their own `rhs`."""

    lhs: Value = operand(TENSOR)
    rhs: Value = operand(TENSOR)
    group_sizes: Value = operand(TENSOR)
    ragged_dot_dimension_numbers: Attribute
    precision_config: ArrayAttr | None = attribute(default=None, kw_only=True)
    result: Result = result(TENSOR)


class Scan(Op, name="chlo.scan", traits=[RecursiveEffects, SingleBlock]):
    """Runs `body` on each slice along a dimension, carrying values from one to the next."""

    inputs: Values = operand(TENSOR)
    inits: Values = operand(TENSOR)
    dimension: int
    outputs: Results
    carries: Results
    scan_dim_size: int | None = attribute(default=None, kw_only=True)
    is_reverse: bool | None = attribute(default=None, kw_only=True)
    is_associative: bool | None = attribute(default=None, kw_only=True)
    body = region()

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `(%x) inits (%y) dimension=0 attributes {...} {...} : type`."""
        inputs = parser.values("()")
        parser.expect("inits")
        inits = parser.values("()")
        parser.expect("dimension")
        parser.expect("=")
        parser.set("dimension", parser.integer())
        parser.attr_dict(keyword=True)
        yield parser.region("body")
        signature = read_signature(parser, len(inputs) + len(inits))
        parser.set("inputs", inputs, signature.inputs[: len(inputs)])
        parser.set("inits", inits, signature.inputs[len(inputs) :])
        count = max(len(signature.results) - len(inits), 0)
        parser.set("outputs", signature.results[:count])
        parser.set("carries", signature.results[count:])

    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        printer.write(
            "(", self.inputs, ") inits (", self.inits, ") dimension=", self.dimension, " "
        )
        printer.attr_dict("dimension", keyword=True)
        printer.write(" ")
        yield printer.region(self.body)
        printer.write(" : ")
        printer.functional_type(self.operands, self.results)


Dialect("chlo")
