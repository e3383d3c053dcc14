"""The ub dialect: values and places that a correct program never depends on."""

from __future__ import annotations

from pyir.errors import InterpreterError
from pyir.ir import (
    Attribute,
    Dialect,
    Op,
    Operation,
    Pure,
    Result,
    Terminator,
    Type,
    attribute,
    result,
)
from pyir.scalars import Poison as _PoisonValue
from pyir.text import parse_attribute

__all__ = ["Poison", "Unreachable"]

_POISON = parse_attribute("#ub.poison")


class Poison(Op, name="ub.poison", traits=[Pure]):
    """A value that was never set: `Poison(type)`. It is an error to depend on it."""

    result: Result = result()
    value: Attribute = attribute(default=_POISON)

    syntax = "attr-dict (`<` $value^ `>`)? `:` type($result)"

    def interpret(self, interpreter: object) -> _PoisonValue:
        """Give poison."""
        return _PoisonValue("the value has never been written")


class Unreachable(Op, name="ub.unreachable", traits=[Terminator]):
    """Ends a block that control never gets to the end of."""

    syntax = "attr-dict"

    def interpret(self, interpreter: object) -> None:
        """Stop the run."""
        raise InterpreterError("it must never be reached")


def _undefined(type: Type) -> Operation:
    # By name, since a user may have replaced the class.
    return Operation.create("ub.poison", (), [type], properties={"value": _POISON})


Dialect("ub", undefined=_undefined)
