"""The arith ops on integers. The types are signless: each op says how it reads the top bit."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, ClassVar

from pyir.dialects.arith._attributes import Overflow
from pyir.dialects.arith._elementwise import Elementwise, uniform_value
from pyir.dialects.arith._types import boolean_like, is_integer_like, scalar_of
from pyir.errors import UndefinedResultError
from pyir.ir import (
    Commutative,
    Pure,
    UnitAttr,
    Value,
    attribute,
    operand,
    result,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import all_constant, defined_by, is_constant, same
from pyir.scalars import Computes, Scalar
from pyir.scalars._numbers import Integers, numbers_of

_BY_ZERO = all_constant() | is_constant("rhs", 0)
_BY_ONE = all_constant() | is_constant("rhs", 1)
_BY_ZERO_OR_ONE = all_constant() | is_constant("rhs", 0, 1)
_SAME = same("lhs", "rhs")


class _IntegerPair(Elementwise):
    lhs: Value = operand(is_integer_like)
    rhs: Value = operand(like="lhs")


class _IntegerBinary(_IntegerPair):
    result = result(like="lhs")

    syntax = "$lhs `,` $rhs attr-dict `:` type($result)"


class _Wrapping(_IntegerBinary, traits=[Pure]):
    overflow: Overflow = attribute(name="overflowFlags", default=Overflow(), kw_only=True)

    syntax = "$lhs `,` $rhs (`overflow` `` $overflow^)? attr-dict `:` type($result)"

    def _wrap(self, ints: Integers, operation: Callable[[int, int], int], a: int, b: int) -> int:
        if self.overflow.flags:
            signed = operation(ints.signed(a), ints.signed(b))
            check_overflow(self.overflow, ints, signed, operation(*map(ints.unsigned, (a, b))))
        return ints.wrap(operation(a, b))


def check_overflow(promise: Overflow, ints: Integers, signed: int, unsigned: int) -> None:
    """Hold an op to its flags, given its exact results for both readings of the operands."""
    if "nsw" in promise.flags and not ints.fits_signed(signed):
        raise UndefinedResultError("signed overflow in an op marked 'nsw'")
    if "nuw" in promise.flags and not ints.fits_unsigned(unsigned):
        raise UndefinedResultError("unsigned overflow in an op marked 'nuw'")


class _MaybeExact(_IntegerBinary):
    exact: bool = attribute(UnitAttr, name="isExact", default=False, kw_only=True)

    syntax = "$lhs `,` $rhs (`exact` $exact^)? attr-dict `:` type($result)"

    def _check_exact(self, lost: int) -> None:
        if lost and self.exact:
            raise UndefinedResultError("an op marked 'exact' has a remainder")


def _unsigned_divmod(ints: Integers, a: int, b: int) -> tuple[int, int]:
    if not b:
        raise UndefinedResultError("division by zero")
    return divmod(ints.unsigned(a), ints.unsigned(b))


def _floor_divmod(ints: Integers, a: int, b: int) -> tuple[int, int]:
    if not b:
        raise UndefinedResultError("division by zero")
    quotient, rest = divmod(ints.signed(a), ints.signed(b))
    if quotient > ints.max_signed:
        raise UndefinedResultError("signed division of the smallest number by -1 overflows")
    return quotient, rest


def _shift_amount(ints: Integers, amount: int) -> int:
    amount = ints.unsigned(amount)
    if amount >= ints.width:
        shown = amount if amount < 1 << 64 else "a huge amount"
        raise UndefinedResultError(f"a shift by {shown} is too large for {ints.width} bits")
    return amount


def _other_operand(value: Value, kind: type[_IntegerPair], known: Value) -> Value | None:
    """If `value` is the result of such an op on `known` and one more operand, that operand."""
    op = value.defining_op
    if not isinstance(op, kind):
        return None
    return op.lhs if op.rhs is known else op.rhs if op.lhs is known else None


def is_all_ones(value: Value) -> bool:
    number = uniform_value(value)
    return number is True or number == -1


class AddI(_Wrapping, name="arith.addi", traits=[Computes(Scalar.ADD, flags="overflow")]):
    """The sum, which wraps."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return self._wrap(ints, operator.add, a, b)

    @folder(when=_BY_ZERO | defined_by(None, "arith.subi"))
    def fold(self) -> Any:
        """`a + 0`, `(a - b) + b` and `b + (a - b)` are `a`."""
        lhs, rhs = self.lhs, self.rhs
        for term, other in ((lhs, rhs), (rhs, lhs)):
            if isinstance(difference := term.defining_op, SubI) and difference.rhs is other:
                return difference.lhs
        if uniform_value(rhs) == 0:
            return lhs
        return super().fold()


class SubI(_Wrapping, name="arith.subi", traits=[Computes(Scalar.SUB, flags="overflow")]):
    """The difference, which wraps."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return self._wrap(ints, operator.sub, a, b)

    @folder(when=_BY_ZERO | _SAME | defined_by("lhs", AddI) | defined_by("rhs", "arith.subi"))
    def fold(self) -> Any:
        """`a - a` is 0. `a - 0`, `(a + b) - b` and `b - (b - a)` are `a`."""
        lhs, rhs = self.lhs, self.rhs
        if lhs is rhs:
            return 0
        if (rest := _other_operand(lhs, AddI, rhs)) is not None:
            return rest
        if isinstance(difference := rhs.defining_op, SubI) and difference.lhs is lhs:
            return difference.rhs
        return lhs if uniform_value(rhs) == 0 else super().fold()


class MulI(_Wrapping, name="arith.muli", traits=[Computes(Scalar.MUL, flags="overflow")]):
    """The product, which wraps."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return self._wrap(ints, operator.mul, a, b)

    @folder(when=_BY_ZERO_OR_ONE)
    def fold(self) -> Any:
        """`a * 0` is 0, and `a * 1` is `a`."""
        factor = uniform_value(self.rhs)
        return self.rhs if factor == 0 else self.lhs if factor == 1 else super().fold()


class AddUIExtended(
    _IntegerPair, name="arith.addui_extended", traits=[Computes(Scalar.ADD_OVERFLOW_U)]
):
    """The sum, and whether it wrapped as an unsigned number."""

    sum = result(like="lhs")
    overflow = result(like="lhs", transform=boolean_like)

    syntax = "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)"
    result_names = ("sum", "overflow")

    def _compute(self, ints: Integers, a: int, b: int) -> tuple[int, bool]:
        total = ints.unsigned(a) + ints.unsigned(b)
        return ints.wrap(total), total > ints.max_unsigned

    @folder(when=_BY_ZERO)
    def fold(self) -> Any:
        """Adding 0 never wraps."""
        return [self.lhs, False] if uniform_value(self.rhs) == 0 else super().fold()


class _ExtendedProduct(_IntegerPair, traits=[Pure, Commutative]):
    low = result(like="lhs")
    high = result(like="lhs")

    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"
    result_names = ("low", "high")


class MulSIExtended(
    _ExtendedProduct, name="arith.mulsi_extended", traits=[Computes(Scalar.MUL_EXTENDED_S)]
):
    """The two halves of the full signed product."""

    def _compute(self, ints: Integers, a: int, b: int) -> tuple[int, int]:
        product = ints.signed(a) * ints.signed(b)
        return ints.wrap(product), ints.wrap(product >> ints.width)

    @folder(when=_BY_ZERO)
    def fold(self) -> Any:
        """Both halves of `a * 0` are 0."""
        return [self.rhs, self.rhs] if uniform_value(self.rhs) == 0 else super().fold()


class MulUIExtended(
    _ExtendedProduct, name="arith.mului_extended", traits=[Computes(Scalar.MUL_EXTENDED_U)]
):
    """The two halves of the full unsigned product."""

    def _compute(self, ints: Integers, a: int, b: int) -> tuple[int, int]:
        product = ints.unsigned(a) * ints.unsigned(b)
        return ints.wrap(product), ints.wrap(product >> ints.width)

    @folder(when=_BY_ZERO_OR_ONE)
    def fold(self) -> Any:
        """`a * 0` and `a * 1` have a high half of 0."""
        factor = uniform_value(self.rhs)
        if factor == 0:
            return [self.rhs, self.rhs]
        return [self.lhs, 0] if factor == 1 else super().fold()


class _Quotient(_IntegerBinary):
    _undoes_product_with: ClassVar[str]

    @folder(when=_BY_ONE | defined_by("lhs", MulI))
    def fold(self) -> Any:
        """`a / 1` is `a`, and so is `(a * b) / b` if the product does not wrap."""
        product = self.lhs.defining_op
        is_whole = isinstance(product, MulI) and self._undoes_product_with in product.overflow.flags
        if is_whole and (factor := _other_operand(self.lhs, MulI, self.rhs)) is not None:
            return factor
        return self.lhs if uniform_value(self.rhs) == 1 else super().fold()


class _UnsignedQuotient(_Quotient):
    _undoes_product_with = "nuw"


class _SignedQuotient(_Quotient):
    _undoes_product_with = "nsw"


class DivUI(
    _MaybeExact,
    _UnsignedQuotient,
    name="arith.divui",
    traits=[Computes(Scalar.DIV_U, exact="exact")],
):
    """The unsigned quotient, rounded down."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        quotient, rest = _unsigned_divmod(ints, a, b)
        self._check_exact(rest)
        return ints.wrap(quotient)


class DivSI(
    _MaybeExact, _SignedQuotient, name="arith.divsi", traits=[Computes(Scalar.DIV_S, exact="exact")]
):
    """The signed quotient, rounded toward zero as in C."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        quotient, rest = _floor_divmod(ints, a, b)
        self._check_exact(rest)
        return ints.wrap(quotient + 1 if rest and quotient < 0 else quotient)


class CeilDivUI(_UnsignedQuotient, name="arith.ceildivui", traits=[Computes(Scalar.CEIL_DIV_U)]):
    """The unsigned quotient, rounded up."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        quotient, rest = _unsigned_divmod(ints, a, b)
        return ints.wrap(quotient + bool(rest))


class CeilDivSI(_SignedQuotient, name="arith.ceildivsi", traits=[Computes(Scalar.CEIL_DIV_S)]):
    """The signed quotient, rounded up."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        quotient, rest = _floor_divmod(ints, a, b)
        return ints.wrap(quotient + bool(rest))


class FloorDivSI(_SignedQuotient, name="arith.floordivsi", traits=[Computes(Scalar.FLOOR_DIV_S)]):
    """The signed quotient, rounded down as by Python's `//`."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return ints.wrap(_floor_divmod(ints, a, b)[0])


class _Remainder(_IntegerBinary):
    @folder(when=_BY_ONE)
    def fold(self) -> Any:
        """`a % 1` is 0."""
        return 0 if uniform_value(self.rhs) == 1 else super().fold()


class RemUI(_Remainder, name="arith.remui", traits=[Computes(Scalar.REM_U)]):
    """The unsigned remainder."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return ints.wrap(_unsigned_divmod(ints, a, b)[1])


class RemSI(_Remainder, name="arith.remsi", traits=[Computes(Scalar.REM_S)]):
    """The signed remainder, which has the sign of `lhs` as in C."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        rest = _unsigned_divmod(ints, abs(a), abs(b))[1]
        return ints.wrap(-rest if a < 0 else rest)


class _Extremum(_IntegerBinary, traits=[Pure, Commutative]):
    """An op that gives its operand when both are the same, as a minimum or a bitwise and does."""

    @staticmethod
    def _bounds(ints: Integers) -> tuple[int, int]:
        """The number that never has an effect on the result, and the one that decides it."""
        raise NotImplementedError

    @folder(when=is_constant("rhs") | _SAME)
    def fold(self) -> Any:
        """The result is an operand if both are the same, or if one is a bound."""
        lhs, rhs = self.lhs, self.rhs
        if lhs is rhs:
            return lhs
        if (number := uniform_value(rhs)) is not None:
            ints = numbers_of(scalar_of(rhs.type))
            neutral, deciding = map(ints.wrap, self._bounds(ints))
            if number in (neutral, deciding):
                return lhs if number == neutral else rhs
        return super().fold()


class _Bitwise(_Extremum):
    @folder(
        when=all_constant()
        | is_constant("rhs", 0, -1)
        | _SAME
        | defined_by(None, "arith.andi", "arith.ori")
        | defined_by(None, "arith.xori", where=is_constant("rhs", -1))
    )
    def fold(self) -> Any:
        """Also, `a & (a & b)` is `a & b` and `a & ~a` is 0; likewise for `|`."""
        for one, other in ((self.lhs, self.rhs), (self.rhs, self.lhs)):
            if _other_operand(one, type(self), other) is not None:
                return one
            if (mask := _other_operand(one, XOrI, other)) is not None and is_all_ones(mask):
                return self._bounds(numbers_of(scalar_of(one.type)))[1]
        return super().fold()


class AndI(_Bitwise, name="arith.andi", traits=[Computes(Scalar.AND)]):
    """Bitwise and."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return a & b

    @staticmethod
    def _bounds(ints: Integers) -> tuple[int, int]:
        return -1, 0


class OrI(_Bitwise, name="arith.ori", traits=[Computes(Scalar.OR)]):
    """Bitwise or."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return a | b

    @staticmethod
    def _bounds(ints: Integers) -> tuple[int, int]:
        return 0, -1


class XOrI(_IntegerBinary, name="arith.xori", traits=[Computes(Scalar.XOR)]):
    """Bitwise exclusive or."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return a ^ b

    @folder(when=_BY_ZERO | _SAME | defined_by(None, "arith.xori"))
    def fold(self) -> Any:
        """`a ^ a` is 0. `a ^ 0` and `(a ^ b) ^ b` are `a`."""
        lhs, rhs = self.lhs, self.rhs
        if lhs is rhs:
            return 0
        for one, other in ((lhs, rhs), (rhs, lhs)):
            if (rest := _other_operand(one, XOrI, other)) is not None:
                return rest
        return lhs if uniform_value(rhs) == 0 else super().fold()


class _Shift(_IntegerBinary, traits=[Pure]):
    @folder(when=_BY_ZERO)
    def fold(self) -> Any:
        """A shift by 0 changes nothing."""
        return self.lhs if uniform_value(self.rhs) == 0 else super().fold()


class ShLI(_Wrapping, _Shift, name="arith.shli", traits=[Computes(Scalar.SHL, flags="overflow")]):
    """A shift to the left. It is undefined unless `rhs` is less than the width."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return self._wrap(ints, operator.lshift, a, _shift_amount(ints, b))


class ShRUI(
    _MaybeExact, _Shift, name="arith.shrui", traits=[Computes(Scalar.SHR_U, exact="exact")]
):
    """A shift to the right that brings in zeros."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        amount = _shift_amount(ints, b)
        self._check_exact(a & (1 << amount) - 1)
        return ints.wrap(ints.unsigned(a) >> amount)


class ShRSI(
    _MaybeExact, _Shift, name="arith.shrsi", traits=[Computes(Scalar.SHR_S, exact="exact")]
):
    """A shift to the right that brings in copies of the sign bit."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        amount = _shift_amount(ints, b)
        self._check_exact(a & (1 << amount) - 1)
        return ints.wrap(a >> amount)


class MaxSI(_Extremum, name="arith.maxsi", traits=[Computes(Scalar.MAX_S)]):
    """The larger, as signed numbers."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return max(a, b, key=ints.signed)

    @staticmethod
    def _bounds(ints: Integers) -> tuple[int, int]:
        return ints.min_signed, ints.max_signed


class MaxUI(_Extremum, name="arith.maxui", traits=[Computes(Scalar.MAX_U)]):
    """The larger, as unsigned numbers."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return max(a, b, key=ints.unsigned)

    @staticmethod
    def _bounds(ints: Integers) -> tuple[int, int]:
        return 0, ints.max_unsigned


class MinSI(_Extremum, name="arith.minsi", traits=[Computes(Scalar.MIN_S)]):
    """The smaller, as signed numbers."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return min(a, b, key=ints.signed)

    @staticmethod
    def _bounds(ints: Integers) -> tuple[int, int]:
        return ints.max_signed, ints.min_signed


class MinUI(_Extremum, name="arith.minui", traits=[Computes(Scalar.MIN_U)]):
    """The smaller, as unsigned numbers."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return min(a, b, key=ints.unsigned)

    @staticmethod
    def _bounds(ints: Integers) -> tuple[int, int]:
        return ints.max_unsigned, 0
