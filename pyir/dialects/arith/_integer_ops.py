"""The arith ops on integers. The types are signless: each op says how it reads the top bit."""

from __future__ import annotations

from typing import Any

from pyir.dialects._earlier import FoldedOp
from pyir.dialects.arith._attributes import Overflow
from pyir.ir import UnitAttr, Value, attribute, operand, result
from pyir.rewrite.guards import is_constant
from pyir.scalars import Computes, Scalar, boolean_like, is_integer_like

_BY_ZERO, _BY_ONE = is_constant("rhs", 0), is_constant("rhs", 1)


class _IntegerPair(FoldedOp):
    lhs: Value = operand(is_integer_like)
    rhs: Value = operand(like="lhs")


class _IntegerBinary(_IntegerPair):
    rhs: Value = operand(like="lhs", compatible=True)
    result = result(like="lhs")

    syntax = "$lhs `,` $rhs attr-dict `:` type($result)"


class _Wrapping(_IntegerBinary):
    overflow: Overflow = attribute(name="overflowFlags", default=Overflow(), kw_only=True)

    syntax = "$lhs `,` $rhs (`overflow` `` $overflow^)? attr-dict `:` type($result)"


class _MaybeExact(_IntegerBinary):
    exact: bool = attribute(UnitAttr, name="isExact", default=False, kw_only=True)

    syntax = "$lhs `,` $rhs (`exact` $exact^)? attr-dict `:` type($result)"


class AddI(_Wrapping, name="arith.addi", traits=[Computes(Scalar.ADD, flags="overflow")]):
    """The sum, which wraps."""


class SubI(_Wrapping, name="arith.subi", traits=[Computes(Scalar.SUB, flags="overflow")]):
    """The difference, which wraps."""


class MulI(_Wrapping, name="arith.muli", traits=[Computes(Scalar.MUL, flags="overflow")]):
    """The product, which wraps."""


class AddUIExtended(
    _IntegerPair, name="arith.addui_extended", traits=[Computes(Scalar.ADD_OVERFLOW_U)]
):
    """The sum, and whether it wrapped as an unsigned number."""

    sum = result(like="lhs")
    overflow = result(like="lhs", transform=boolean_like, compatible=True)

    syntax = "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)"
    result_names = ("sum", "overflow")

    def fold(self) -> Any:
        """Adding 0 never wraps."""
        return [self.lhs, False] if _BY_ZERO.holds(self) else super().fold()


class _ExtendedProduct(_IntegerPair):
    low = result(like="lhs")
    high = result(like="lhs")

    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"
    result_names = ("low", "high")


class MulSIExtended(
    _ExtendedProduct, name="arith.mulsi_extended", traits=[Computes(Scalar.MUL_EXTENDED_S)]
):
    """The two halves of the full signed product."""

    def fold(self) -> Any:
        """Both halves of `a * 0` are 0."""
        return [self.rhs, self.rhs] if _BY_ZERO.holds(self) else super().fold()


class MulUIExtended(
    _ExtendedProduct, name="arith.mului_extended", traits=[Computes(Scalar.MUL_EXTENDED_U)]
):
    """The two halves of the full unsigned product."""

    def fold(self) -> Any:
        """`a * 0` and `a * 1` have a high half of 0."""
        if _BY_ZERO.holds(self):
            return [self.rhs, 0]
        return [self.lhs, 0] if _BY_ONE.holds(self) else super().fold()


class DivUI(
    _MaybeExact,
    name="arith.divui",
    traits=[Computes(Scalar.DIV_U, exact="exact")],
):
    """The unsigned quotient, rounded down."""


class DivSI(_MaybeExact, name="arith.divsi", traits=[Computes(Scalar.DIV_S, exact="exact")]):
    """The signed quotient, rounded toward zero as in C."""


class CeilDivUI(_IntegerBinary, name="arith.ceildivui", traits=[Computes(Scalar.CEIL_DIV_U)]):
    """The unsigned quotient, rounded up."""


class CeilDivSI(_IntegerBinary, name="arith.ceildivsi", traits=[Computes(Scalar.CEIL_DIV_S)]):
    """The signed quotient, rounded up."""


class FloorDivSI(_IntegerBinary, name="arith.floordivsi", traits=[Computes(Scalar.FLOOR_DIV_S)]):
    """The signed quotient, rounded down as by Python's `//`."""


class RemUI(_IntegerBinary, name="arith.remui", traits=[Computes(Scalar.REM_U)]):
    """The unsigned remainder."""


class RemSI(_IntegerBinary, name="arith.remsi", traits=[Computes(Scalar.REM_S)]):
    """The signed remainder, which has the sign of `lhs` as in C."""


class AndI(_IntegerBinary, name="arith.andi", traits=[Computes(Scalar.AND)]):
    """Bitwise and."""


class OrI(_IntegerBinary, name="arith.ori", traits=[Computes(Scalar.OR)]):
    """Bitwise or."""


class XOrI(_IntegerBinary, name="arith.xori", traits=[Computes(Scalar.XOR)]):
    """Bitwise exclusive or."""


class ShLI(_Wrapping, name="arith.shli", traits=[Computes(Scalar.SHL, flags="overflow")]):
    """A shift to the left. It is undefined unless `rhs` is less than the width."""


class ShRUI(_MaybeExact, name="arith.shrui", traits=[Computes(Scalar.SHR_U, exact="exact")]):
    """A shift to the right that brings in zeros."""


class ShRSI(_MaybeExact, name="arith.shrsi", traits=[Computes(Scalar.SHR_S, exact="exact")]):
    """A shift to the right that brings in copies of the sign bit."""


class MaxSI(_IntegerBinary, name="arith.maxsi", traits=[Computes(Scalar.MAX_S)]):
    """The larger, as signed numbers."""


class MaxUI(_IntegerBinary, name="arith.maxui", traits=[Computes(Scalar.MAX_U)]):
    """The larger, as unsigned numbers."""


class MinSI(_IntegerBinary, name="arith.minsi", traits=[Computes(Scalar.MIN_S)]):
    """The smaller, as signed numbers."""


class MinUI(_IntegerBinary, name="arith.minui", traits=[Computes(Scalar.MIN_U)]):
    """The smaller, as unsigned numbers."""
