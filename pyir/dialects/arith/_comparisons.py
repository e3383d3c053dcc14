"""The arith ops that compare two values, and the one that chooses between two."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pyir.dialects._earlier import FoldedOp
from pyir.dialects.arith._attributes import CmpFPredicate, CmpIPredicate, FastMath
from pyir.dialects.arith._types import is_boolean_like
from pyir.errors import VerificationError
from pyir.ir import (
    Operation,
    Value,
    attribute,
    i1,
    operand,
    result,
    self_contained,
)
from pyir.scalars import (
    Computes,
    Scalar,
    boolean_like,
    is_float_like,
    is_integer_like,
)

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter

    _IntegerPredicate = Literal["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
    _FloatPredicate = Literal[
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
        "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
    ]  # fmt: skip


class CmpI(FoldedOp, name="arith.cmpi", traits=[Computes(Scalar.COMPARE)]):
    """Compares integers: `CmpI("slt", a, b)`."""

    predicate: CmpIPredicate
    lhs: Value = operand(is_integer_like)
    rhs: Value = operand(like="lhs")
    result = result(like="lhs", transform=boolean_like)

    syntax = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"

    if TYPE_CHECKING:

        def __init__(
            self,
            predicate: CmpIPredicate | _IntegerPredicate,
            lhs: Value | Operation,
            rhs: Value | Operation,
        ) -> None: ...


class CmpF(FoldedOp, name="arith.cmpf", traits=[Computes(Scalar.FCOMPARE, flags="fastmath")]):
    """Compares floats: `CmpF("olt", a, b)`."""

    predicate: CmpFPredicate
    lhs: Value = operand(is_float_like)
    rhs: Value = operand(like="lhs")
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)
    result = result(like="lhs", transform=boolean_like)

    syntax = "$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)"

    if TYPE_CHECKING:

        def __init__(
            self,
            predicate: CmpFPredicate | _FloatPredicate,
            lhs: Value | Operation,
            rhs: Value | Operation,
            *,
            fastmath: FastMath = ...,
        ) -> None: ...


class Select(FoldedOp, name="arith.select", traits=[Computes(Scalar.SELECT)]):
    """One of two values of any type. A vector or tensor of conditions chooses each element."""

    condition: Value = operand(is_boolean_like)
    true_value: Value
    false_value: Value = operand(like="true_value")
    result = result(like="true_value")

    syntax = (
        "$condition `,` $true_value `,` $false_value attr-dict `:` "
        "custom<Types>(type($condition), type($result))"
    )

    @self_contained
    def verify_op(self) -> None:
        """Check that the condition is `i1`, or has the shape of the result."""
        condition = self.condition.type
        if condition is not i1 and condition is not boolean_like(self.result.type):
            raise VerificationError(
                f"'condition' must be i1 or have the shape of the result, but got '{condition}'"
            )

    @classmethod
    def parse_types(cls, parser: OpParser) -> None:
        """Read the result's type, after that of the condition unless it is `i1`."""
        first = parser.type()
        condition, chosen = (first, parser.type()) if parser.accept(",") else (i1, first)
        parser.set("condition", None, condition)
        parser.set("result", chosen)

    @self_contained
    def print_types(self, printer: OpPrinter) -> None:
        """Write what `parse_types` reads."""
        condition, chosen = self.condition.type, self.result.type
        printer.write(chosen if condition is i1 else (condition, chosen))
