"""The patterns of arith's ops with two results. All the others are rules, for every dialect."""

from __future__ import annotations

from pyir.dialects._earlier import moved_pattern
from pyir.dialects.arith._casts import ExtSI
from pyir.dialects.arith._comparisons import CmpI
from pyir.dialects.arith._constant import Constant
from pyir.dialects.arith._integer_ops import AddI, AddUIExtended, MulI, MulSIExtended, MulUIExtended
from pyir.dialects.arith._types import scalar_of
from pyir.ir import Value, i1, index
from pyir.rewrite import Rewriter, pattern
from pyir.rewrite.guards import is_constant, is_unused

__getattr__ = moved_pattern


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
    return [op.lhs, ExtSI(CmpI("slt", op.lhs, Constant(0, type)), type).result]
