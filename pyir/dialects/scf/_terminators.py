"""The ops that end the regions of sequential scf ops. Their parents check what they pass."""

from __future__ import annotations

from pyir.ir import (
    BranchOn,
    HasParent,
    Op,
    Pure,
    ReturnLike,
    Value,
    Values,
    i1,
    operand,
)

_YIELD_PARENTS = HasParent(
    "scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while"
)


class Yield(Op, name="scf.yield", traits=[Pure, ReturnLike, _YIELD_PARENTS]):
    """Passes values out of a region, or on to the next iteration of a loop."""

    values: Values = operand(default=())

    syntax = "attr-dict ($values^ `:` type($values))?"


class Condition(
    Op,
    name="scf.condition",
    traits=[Pure, ReturnLike("values"), BranchOn("condition"), HasParent("scf.while")],
):
    """Passes values to the `after` region of a `While` if true, or else out of the loop."""

    condition: Value = operand(i1)
    values: Values = operand(default=())

    syntax = "`(` $condition `)` attr-dict ($values^ `:` type($values))?"
