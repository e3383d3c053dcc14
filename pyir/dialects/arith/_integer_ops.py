"""The arith ops on integers. The types are signless: each op says how it reads the top bit."""

from __future__ import annotations

import operator
from collections.abc import Callable

from pyir.dialects.arith._attributes import Overflow
from pyir.dialects.arith._elementwise import Elementwise, uniform_value
from pyir.dialects.arith._numbers import Integers, UndefinedResultError
from pyir.dialects.arith._types import boolean_like, is_integer_like
from pyir.ir import (
    Commutative,
    NoEffects,
    Operation,
    Pure,
    SpeculatableIf,
    UnitAttr,
    Value,
    attribute,
    operand,
    result,
)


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


def _divides_safely_unsigned(op: Operation) -> bool:
    return uniform_value(op.operands[1]) not in (None, 0)


def _divides_safely_signed(op: Operation) -> bool:
    divisor = uniform_value(op.operands[1])
    return divisor not in (None, 0, -1) and divisor is not True


_UNSIGNED_DIVISION = [NoEffects, SpeculatableIf(_divides_safely_unsigned)]
_SIGNED_DIVISION = [NoEffects, SpeculatableIf(_divides_safely_signed)]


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


class AddI(_Wrapping, name="arith.addi", traits=[Commutative]):
    """The sum, which wraps."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return self._wrap(ints, operator.add, a, b)


class SubI(_Wrapping, name="arith.subi"):
    """The difference, which wraps."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return self._wrap(ints, operator.sub, a, b)


class MulI(_Wrapping, name="arith.muli", traits=[Commutative]):
    """The product, which wraps."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return self._wrap(ints, operator.mul, a, b)


class AddUIExtended(_IntegerPair, name="arith.addui_extended", traits=[Pure, Commutative]):
    """The sum, and whether it wrapped as an unsigned number."""

    sum = result(like="lhs")
    overflow = result(like="lhs", transform=boolean_like)

    syntax = "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)"
    result_names = ("sum", "overflow")

    def _compute(self, ints: Integers, a: int, b: int) -> tuple[int, bool]:
        total = ints.unsigned(a) + ints.unsigned(b)
        return ints.wrap(total), total > ints.max_unsigned


class _ExtendedProduct(_IntegerPair, traits=[Pure, Commutative]):
    low = result(like="lhs")
    high = result(like="lhs")

    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"
    result_names = ("low", "high")


class MulSIExtended(_ExtendedProduct, name="arith.mulsi_extended"):
    """The two halves of the full signed product."""

    def _compute(self, ints: Integers, a: int, b: int) -> tuple[int, int]:
        product = ints.signed(a) * ints.signed(b)
        return ints.wrap(product), ints.wrap(product >> ints.width)


class MulUIExtended(_ExtendedProduct, name="arith.mului_extended"):
    """The two halves of the full unsigned product."""

    def _compute(self, ints: Integers, a: int, b: int) -> tuple[int, int]:
        product = ints.unsigned(a) * ints.unsigned(b)
        return ints.wrap(product), ints.wrap(product >> ints.width)


class DivUI(_MaybeExact, name="arith.divui", traits=_UNSIGNED_DIVISION):
    """The unsigned quotient, rounded down."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        quotient, rest = _unsigned_divmod(ints, a, b)
        self._check_exact(rest)
        return ints.wrap(quotient)


class DivSI(_MaybeExact, name="arith.divsi", traits=_SIGNED_DIVISION):
    """The signed quotient, rounded toward zero as in C."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        quotient, rest = _floor_divmod(ints, a, b)
        self._check_exact(rest)
        return ints.wrap(quotient + 1 if rest and quotient < 0 else quotient)


class CeilDivUI(_IntegerBinary, name="arith.ceildivui", traits=_UNSIGNED_DIVISION):
    """The unsigned quotient, rounded up."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        quotient, rest = _unsigned_divmod(ints, a, b)
        return ints.wrap(quotient + bool(rest))


class CeilDivSI(_IntegerBinary, name="arith.ceildivsi", traits=_SIGNED_DIVISION):
    """The signed quotient, rounded up."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        quotient, rest = _floor_divmod(ints, a, b)
        return ints.wrap(quotient + bool(rest))


class FloorDivSI(_IntegerBinary, name="arith.floordivsi", traits=_SIGNED_DIVISION):
    """The signed quotient, rounded down as by Python's `//`."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return ints.wrap(_floor_divmod(ints, a, b)[0])


class RemUI(_IntegerBinary, name="arith.remui", traits=_UNSIGNED_DIVISION):
    """The unsigned remainder."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return ints.wrap(_unsigned_divmod(ints, a, b)[1])


class RemSI(_IntegerBinary, name="arith.remsi", traits=_SIGNED_DIVISION):
    """The signed remainder, which has the sign of `lhs` as in C."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        rest = _unsigned_divmod(ints, abs(a), abs(b))[1]
        return ints.wrap(-rest if a < 0 else rest)


class AndI(_IntegerBinary, name="arith.andi", traits=[Pure, Commutative]):
    """Bitwise and."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return a & b


class OrI(_IntegerBinary, name="arith.ori", traits=[Pure, Commutative]):
    """Bitwise or."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return a | b


class XOrI(_IntegerBinary, name="arith.xori", traits=[Pure, Commutative]):
    """Bitwise exclusive or."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return a ^ b


class ShLI(_Wrapping, name="arith.shli"):
    """A shift to the left. It is undefined unless `rhs` is less than the width."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return self._wrap(ints, operator.lshift, a, _shift_amount(ints, b))


class ShRUI(_MaybeExact, name="arith.shrui", traits=[Pure]):
    """A shift to the right that brings in zeros."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        amount = _shift_amount(ints, b)
        self._check_exact(a & (1 << amount) - 1)
        return ints.wrap(ints.unsigned(a) >> amount)


class ShRSI(_MaybeExact, name="arith.shrsi", traits=[Pure]):
    """A shift to the right that brings in copies of the sign bit."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        amount = _shift_amount(ints, b)
        self._check_exact(a & (1 << amount) - 1)
        return ints.wrap(a >> amount)


class MaxSI(_IntegerBinary, name="arith.maxsi", traits=[Pure, Commutative]):
    """The larger, as signed numbers."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return max(a, b, key=ints.signed)


class MaxUI(_IntegerBinary, name="arith.maxui", traits=[Pure, Commutative]):
    """The larger, as unsigned numbers."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return max(a, b, key=ints.unsigned)


class MinSI(_IntegerBinary, name="arith.minsi", traits=[Pure, Commutative]):
    """The smaller, as signed numbers."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return min(a, b, key=ints.signed)


class MinUI(_IntegerBinary, name="arith.minui", traits=[Pure, Commutative]):
    """The smaller, as unsigned numbers."""

    def _compute(self, ints: Integers, a: int, b: int) -> int:
        return min(a, b, key=ints.unsigned)
