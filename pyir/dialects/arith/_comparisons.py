"""The arith ops that compare two values, and the one that chooses between two."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from pyir.dialects.arith._attributes import CmpFPredicate, CmpIPredicate, FastMath
from pyir.dialects.arith._casts import ExtSI, ExtUI
from pyir.dialects.arith._elementwise import Elementwise, uniform_value
from pyir.dialects.arith._types import (
    boolean_like,
    have_same_shape,
    is_boolean_like,
    is_float_like,
    is_integer_like,
)
from pyir.errors import VerificationError
from pyir.ir import (
    Operation,
    Value,
    attribute,
    f64,
    i1,
    operand,
    result,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by, is_constant, same, same_type
from pyir.scalars import Computes, Scalar
from pyir.scalars._numbers import Floats, Integers, numbers_of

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
_MIRRORED = {"LT": "GT", "LE": "GE", "GT": "LT", "GE": "LE"}
_NEGATED = {"EQ": "NE", "NE": "EQ", "LT": "GE", "GE": "LT", "LE": "GT", "GT": "LE"}


def _respelt(predicate: CmpIPredicate, relations: dict[str, str]) -> CmpIPredicate:
    name = predicate._name_
    return CmpIPredicate[name[:-2] + relations.get(name[-2:], name[-2:])]


def negated(predicate: CmpIPredicate) -> CmpIPredicate:
    return _respelt(predicate, _NEGATED)


class CmpI(Elementwise, name="arith.cmpi", traits=[Computes(Scalar.COMPARE)]):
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

    @folder(
        when=is_constant("lhs")
        | same("lhs", "rhs")
        | is_constant("rhs", 0, 1) & (same_type("lhs", "result") | defined_by("lhs", ExtSI, ExtUI))
    )
    def fold(self) -> Any:
        """Decide `a < a`, see through a test of a boolean, and put a constant on the right."""
        predicate, lhs, rhs = self.predicate, self.lhs, self.rhs
        if lhs is rhs:
            return _RELATIONS[predicate._name_[-2:]](0, 0)
        if lhs.constant_attribute is not None:
            if rhs.constant_attribute is not None:
                return super().fold()
            self.operands, self.predicate = (rhs, lhs), _respelt(predicate, _MIRRORED)
            return None
        test = predicate, uniform_value(rhs)
        if lhs.type is self.result.type:
            return lhs if test in ((CmpIPredicate.NE, 0), (CmpIPredicate.EQ, 1)) else None
        extension = lhs.defining_op
        if test == (CmpIPredicate.NE, 0) and isinstance(extension, ExtSI | ExtUI):
            return extension.input if extension.input.type is self.result.type else None
        return None


class CmpF(Elementwise, name="arith.cmpf", traits=[Computes(Scalar.FCOMPARE, flags="fastmath")]):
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

    @folder(when=is_constant())
    def fold(self) -> Any:
        """One operand that is NaN decides the result."""
        for number in map(uniform_value, self.operands):
            if number != number:
                return self._compute(numbers_of(f64), number, number)
        return super().fold()


class Select(Elementwise, name="arith.select", traits=[Computes(Scalar.SELECT)]):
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

    def _compute(self, booleans: Integers, condition: bool, true: Any, false: Any) -> Any:
        return true if condition else false

    @folder(
        when=is_constant("condition")
        | same("true_value", "false_value")
        | same_type("condition", "result") & is_constant("true_value", 1)
        | defined_by("condition", CmpI)
    )
    def fold(self) -> Any:
        """Choose if the condition is known, or makes no difference."""
        condition, true, false = self.condition, self.true_value, self.false_value
        test = condition.defining_op
        if isinstance(test, CmpI) and {test.lhs, test.rhs} == {true, false}:
            name = test.predicate._name_
            if name in ("EQ", "NE"):
                return false if name == "EQ" else true
        if true is false:
            return true
        if condition.type is true.type and (uniform_value(true), uniform_value(false)) == (1, 0):
            return condition
        if condition.constant_attribute is None:
            return None
        if (known := uniform_value(condition)) is not None:
            return true if known else false
        return super().fold()
