"""The canonicalization patterns of arith: the rewrites that need new ops, as folds do not.

Each guard says when its pattern applies; the pattern tests only what a guard cannot. A pattern that
shortens a chain waits until the op before it is settled. That keeps it linear in whichever order
the ops are visited, and makes it stop on a cycle in a graph region.
"""

from __future__ import annotations

from typing import Any

from pyir.dialects.arith._attributes import CmpIPredicate
from pyir.dialects.arith._casts import (
    Bitcast,
    ExtSI,
    ExtUI,
    IndexCast,
    IndexCastUI,
    TruncI,
    width_of,
)
from pyir.dialects.arith._comparisons import CmpI, Select, negated
from pyir.dialects.arith._constant import Constant
from pyir.dialects.arith._elementwise import is_too_wide, uniform_value
from pyir.dialects.arith._float_ops import DivF, MulF, NegF
from pyir.dialects.arith._integer_ops import (
    AddI,
    AddUIExtended,
    AndI,
    MulI,
    MulSIExtended,
    MulUIExtended,
    OrI,
    ShRSI,
    ShRUI,
    SubI,
    XOrI,
)
from pyir.dialects.arith._types import boolean_like, is_fixed_width_like, scalar_of
from pyir.ir import Op, ShapedType, Type, Value, i1, index
from pyir.rewrite import Rewriter, pattern
from pyir.rewrite.guards import Guard, defined_by, is_constant, is_unused
from pyir.scalars._numbers import numbers_of


def _producer(value: Value) -> Any:
    """The op that defines a value, whose kind a guard has established."""
    return value.defining_op


def _constant(number: int, type: Type) -> Constant:
    """A scalar or a splat, of a type whose shape is static."""
    return Constant(numbers_of(scalar_of(type)).wrap(number), type)


def _end_of_chain(field: str | None, *kinds: type[Op], where: Guard | None = None) -> Guard:
    """An operand comes from such an op, but none of that op's own operands does."""
    settled = ~defined_by(None, *kinds, where=where)
    return defined_by(field, *kinds, where=settled if where is None else where & settled)


def _as_offset(op: AddI | SubI) -> tuple[int, Value, int] | None:
    """The op as `sign * value + offset`."""
    if (number := uniform_value(op.rhs)) is not None:
        return 1, op.lhs, number if isinstance(op, AddI) else -number
    if (number := uniform_value(op.lhs)) is not None:
        return 1 if isinstance(op, AddI) else -1, op.rhs, number
    return None


@pattern(when=is_constant() & _end_of_chain(None, AddI, SubI, where=is_constant()))
def merge_offsets(op: AddI | SubI) -> Op | None:
    """`(a + 1) + 2` is `a + 3`, `5 - (a - 1)` is `6 - a`, and so on. Overflow flags are dropped."""
    if (outer := _as_offset(op)) is None or not isinstance(
        before := outer[1].defining_op, AddI | SubI
    ):
        return None
    if (inner := _as_offset(before)) is None:
        return None
    value, offset = inner[1], outer[0] * inner[2] + outer[2]
    if outer[0] != inner[0]:
        return SubI(_constant(offset, value.type), value)
    if outer[0] == 1 and isinstance(op, SubI) and isinstance(before, SubI):
        return SubI(value, _constant(-offset, value.type))
    return AddI(value, _constant(offset, value.type))


@pattern(when=is_constant("rhs") & _end_of_chain("lhs", MulI, where=is_constant("rhs")))
def merge_factors(op: MulI) -> MulI | None:
    """`(a * 2) * 3` is `a * 6`."""
    inner = _producer(op.lhs)
    first, second = uniform_value(inner.rhs), uniform_value(op.rhs)
    if first is None or second is None:
        return None
    return MulI(inner.lhs, _constant(first * second, op.result.type))


@pattern(when=defined_by("rhs", MulI, where=is_constant("rhs", -1)))
def add_negated_rhs(op: AddI) -> SubI:
    """`a + b * -1` is `a - b`."""
    return SubI(op.lhs, _producer(op.rhs).lhs)


@pattern(when=defined_by("lhs", MulI, where=is_constant("rhs", -1)))
def add_negated_lhs(op: AddI) -> SubI:
    """`b * -1 + a` is `a - b`."""
    return SubI(op.rhs, _producer(op.lhs).lhs)


@pattern(when=defined_by("lhs", SubI) & ~is_constant("rhs"))
def cancel_minuend(op: SubI) -> SubI | None:
    """`(a - b) - a` is `0 - b`."""
    inner = _producer(op.lhs)
    type = op.result.type
    if inner.lhs is not op.rhs or (isinstance(type, ShapedType) and not type.has_static_shape):
        return None
    return None if is_too_wide(type) else SubI(_constant(0, type), inner.rhs)


@pattern(when=is_unused("overflow"))
def drop_unused_carry(op: AddUIExtended, rewriter: Rewriter) -> None:
    """Without its second result, an extended sum is a plain one."""
    op.sum.replace_all_uses_with(AddI(op.lhs, op.rhs))
    rewriter.erase_op(op)


@pattern(when=is_unused("high"))
def drop_unused_high_half(op: MulSIExtended | MulUIExtended, rewriter: Rewriter) -> None:
    """Without its second result, an extended product is a plain one."""
    op.low.replace_all_uses_with(MulI(op.lhs, op.rhs))
    rewriter.erase_op(op)


@pattern(when=is_constant("rhs", 1))
def extend_sign_of_product(op: MulSIExtended) -> list[Value] | None:
    """The high half of the signed `a * 1` is the sign of `a`."""
    type = op.lhs.type
    if scalar_of(type) in (i1, index):
        return None
    return [op.lhs, ExtSI(CmpI("slt", op.lhs, _constant(0, type)), type).result]


@pattern(when=is_constant("rhs", -1) & defined_by("lhs", CmpI))
def negate_comparison(op: XOrI) -> CmpI:
    """`not (a < b)` is `a >= b`."""
    test = _producer(op.lhs)
    return CmpI(negated(test.predicate), test.lhs, test.rhs)


_BOTH_EXTENDED = defined_by("lhs", ExtUI) & defined_by("rhs", ExtUI) | (
    defined_by("lhs", ExtSI) & defined_by("rhs", ExtSI)
)


@pattern(when=_BOTH_EXTENDED)
def extend_after_bitwise(op: AndI | OrI | XOrI) -> Any:
    """`ext(a) & ext(b)` is `ext(a & b)`."""
    lhs, rhs = _producer(op.lhs), _producer(op.rhs)
    if lhs.input.type is not rhs.input.type:
        return None
    return type(lhs)(type(op)(lhs.input, rhs.input), op.result.type)


@pattern(when=_BOTH_EXTENDED)
def compare_unextended(op: CmpI) -> CmpI | None:
    """`ext(a) == ext(b)` is `a == b`."""
    lhs, rhs = _producer(op.lhs).input, _producer(op.rhs).input
    is_equality = op.predicate in (CmpIPredicate.EQ, CmpIPredicate.NE)
    return CmpI(op.predicate, lhs, rhs) if is_equality and lhs.type is rhs.type else None


@pattern(when=defined_by("input", ExtUI))
def extend_unsigned_once(op: ExtSI) -> ExtUI:
    """The sign bit of a number that was widened with zeros is zero."""
    return ExtUI(_producer(op.input).input, op.result.type)


@pattern(when=defined_by("input", ExtSI))
def cast_signed_to_index_once(op: IndexCast) -> IndexCast:
    """The cast to `index` extends by itself."""
    return IndexCast(_producer(op.input).input, op.result.type)


@pattern(when=defined_by("input", ExtUI))
def cast_unsigned_to_index_once(op: IndexCastUI) -> IndexCastUI:
    """The cast to `index` extends by itself."""
    return IndexCastUI(_producer(op.input).input, op.result.type)


@pattern(when=defined_by("input", ExtSI, ExtUI))
def extend_less(op: TruncI) -> Any:
    """Dropping some of the bits that an extension added is a shorter extension."""
    extension, target = _producer(op.input), op.result.type
    if width_of(extension.input.type) >= width_of(target):
        return None
    return type(extension)(extension.input, target)


@pattern(when=defined_by("input", ShRSI, where=is_constant("rhs")))
def take_high_bits_unsigned(op: TruncI) -> TruncI | None:
    """If a truncation drops just the bits that a shift brought in, zeros will do for those."""
    shift, target = _producer(op.input), op.result.type
    if uniform_value(shift.rhs) != width_of(op.input.type) - width_of(target):
        return None
    return TruncI(ShRUI(shift.lhs, shift.rhs), target)


@pattern(when=_end_of_chain("input", Bitcast))
def bitcast_once(op: Bitcast) -> Bitcast:
    """Two bitcasts are one."""
    return Bitcast(_producer(op.input).input, op.result.type)


@pattern(when=defined_by("lhs", NegF) & defined_by("rhs", NegF))
def cancel_signs(op: MulF | DivF) -> Op | None:
    """`-a * -b` is `a * b`."""
    lhs, rhs = _producer(op.lhs).input, _producer(op.rhs).input
    if isinstance(lhs.defining_op, NegF) or isinstance(rhs.defining_op, NegF):
        return None
    return type(op)(lhs, rhs, fastmath=op.fastmath)


@pattern(when=_end_of_chain("condition", XOrI, where=is_constant("rhs", -1)))
def select_without_not(op: Select) -> Select:
    """Swapping the choices undoes a negated condition."""
    return Select(_producer(op.condition).lhs, op.false_value, op.true_value)


def _same_choice(value: Value, condition: Value) -> Select | None:
    op = value.defining_op
    return op if isinstance(op, Select) and op.condition is condition else None


@pattern(when=defined_by("true_value", Select) | defined_by("false_value", Select))
def select_once(op: Select) -> None:
    """A choice within a choice on the same condition is already made."""
    condition = op.condition
    inner = _same_choice(op.true_value, condition)
    if inner is not None and _same_choice(inner.true_value, condition) is None:
        op.true_value = inner.true_value
    inner = _same_choice(op.false_value, condition)
    if inner is not None and _same_choice(inner.false_value, condition) is None:
        op.false_value = inner.false_value


@pattern(
    when=is_constant("true_value", 1) & is_constant("false_value", 0)
    | is_constant("true_value", 0) & is_constant("false_value", 1)
)
def select_as_extension(op: Select) -> Op | Value | None:
    """A choice between 1 and 0 is the condition, or its negation, as a number."""
    bit, type = op.condition, op.result.type
    if not is_fixed_width_like(type) or not width_of(type) or bit.type is not boolean_like(type):
        return None
    if uniform_value(op.true_value) == 0:
        bit = XOrI(bit, _constant(1, bit.type)).result
    return bit if bit.type is type else ExtUI(bit, type)
