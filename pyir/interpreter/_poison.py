"""Poison remembers the op that made it, which takes the blame once something depends on it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pyir.analysis._diagnostics import first_position
from pyir.errors import UndefinedResultError
from pyir.interpreter._errors import blame
from pyir.ir import Operation
from pyir.scalars import Poison


class _Reason(str):
    origin: Operation


def poisons_in(values: Iterable[Any]) -> Iterable[Poison]:
    """Those among these values, and among the elements of any vector or tensor."""
    for value in values:
        if type(value) is Poison:
            yield value
        elif isinstance(value, tuple) and Poison in map(type, value):
            yield from (element for element in value if type(element) is Poison)


def stamped(outcome: Any, op: Operation) -> Any:
    """`outcome`, in which any poison that has no origin yet now comes from `op`."""
    for poison in poisons_in(outcome if isinstance(outcome, tuple | list) else (outcome,)):
        if type(poison.reason) is not _Reason:
            poison.reason = reason = _Reason(poison.reason)
            reason.origin = op
    return outcome


def refuse_poison(values: Iterable[Any], user: Operation | str) -> None:
    """Raise if one of the values, on which `user` depends, is poison."""
    for poison in poisons_in(values):
        error = UndefinedResultError(str(poison.reason))
        if isinstance(poison.reason, _Reason):
            blame(error, poison.reason.origin)
        if isinstance(user, Operation):
            place = first_position(user.location)
            user = f"'{user.name}'" + (f" at {place}" if place else "")
        error.args = (f"{error}\nnote: that gives poison, on which {user} depends",)
        raise error
