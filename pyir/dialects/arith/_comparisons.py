"""The arith ops that compare two values, and the one that chooses between two."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from pyir.dialects.arith._attributes import CmpFPredicate, CmpIPredicate, FastMath
from pyir.dialects.arith._elementwise import Elementwise
from pyir.dialects.arith._numbers import Floats, Integers
from pyir.dialects.arith._types import (
    boolean_like,
    have_same_shape,
    is_boolean_like,
    is_float_like,
    is_integer_like,
)
from pyir.errors import VerificationError
from pyir.ir import Op, Operation, Pure, Value, attribute, i1, operand, result

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter

    _IntegerPredicate = Literal["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
    _FloatPredicate = Literal[
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
        "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
    ]  # fmt: skip

# By the last two letters of a predicate's name.
_RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "EQ": operator.eq,
    "NE": operator.ne,
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
}


class CmpI(Elementwise, name="arith.cmpi", traits=[Pure]):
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

    def _compute(self, ints: Integers, a: int, b: int) -> bool:
        name = self.predicate._name_
        read = ints.unsigned if name[0] == "U" else ints.signed
        return _RELATIONS[name[-2:]](read(a), read(b))


class CmpF(Elementwise, name="arith.cmpf", traits=[Pure]):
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

    def _compute(self, floats: Floats, a: Any, b: Any) -> bool:
        name = self.predicate._name_
        if a != a or b != b:
            return name[0] in "UT"
        relation = _RELATIONS.get(name[-2:])
        return name in ("ORD", "TRUE") if relation is None else relation(a, b)


class Select(Op, name="arith.select", traits=[Pure]):
    """One of two values of any type. A vector or tensor of conditions chooses each element."""

    condition: Value = operand(is_boolean_like)
    true_value: Value
    false_value: Value = operand(like="true_value")
    result = result(like="true_value")

    syntax = (
        "$condition `,` $true_value `,` $false_value attr-dict `:` "
        "custom<Types>(type($condition), type($result))"
    )

    def verify_op(self) -> None:
        """Check that the condition is `i1`, or has the shape of the result."""
        condition = self.condition.type
        if condition is not i1 and not have_same_shape(condition, self.result.type):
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

    def print_types(self, printer: OpPrinter) -> None:
        """Write what `parse_types` reads."""
        condition, chosen = self.condition.type, self.result.type
        printer.write(chosen if condition is i1 else (condition, chosen))
