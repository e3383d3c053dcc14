"""Replacing the values that an analysis has found to be constant."""

from __future__ import annotations

from collections import Counter

from pyir._storage._handles import InsertionPoint, Operation, Value
from pyir.errors import IRError
from pyir.ir import UnknownLocation
from pyir.passes._flow_findings import KnownConstant, erase_unused, replace_values
from pyir.rewrite import Rewriter
from pyir.rewrite._constants import Materializer


def replace_with_constants(
    rewriter: Rewriter, root: Operation, found: list[KnownConstant], counters: Counter[str]
) -> bool:
    """Give each function one op for each constant, and erase the ops that this leaves unused."""
    materialize, replaced = Materializer(), 0
    for known in found:
        used = [value for value in known.values if value.has_uses]
        if used and (constant := known.leader or _build(rewriter, known, materialize)):
            value = constant.result if isinstance(constant, Operation) else constant
            replace_values(rewriter, used, value)
            replaced += len(used)
            rewriter.checkpoint()
    erased = erase_unused(rewriter, root, [value for known in found for value in known.values])
    counters.update({"values replaced": replaced, "ops erased": erased})
    return replaced + erased > 0


def _build(
    rewriter: Rewriter, known: KnownConstant, materialize: Materializer
) -> Operation | Value | None:
    """The constant may serve another function than its origin did, so it has no location."""
    with rewriter.at(InsertionPoint.at_start(known.home, location=UnknownLocation())) as point:
        if known.attribute is None:
            copy = known.origin.clone()
            copy.location = UnknownLocation()
            return point.insert(copy)
        try:
            return materialize(known.origin, known.attribute, known.values[0].type)
        except IRError:  # no dialect has a constant of this type
            return None
