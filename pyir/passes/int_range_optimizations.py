"""Simplify integer ops by the ranges of their operands.

Algorithm:  a forward analysis gives each integer signed and unsigned bounds, narrowed by the
            comparisons that lead to each use. A value with one possibility becomes a constant; a
            mask, remainder, minimum or maximum that changes nothing goes; a signed division of
            numbers that are not negative becomes unsigned.
Invariant:  a value lies in its range or is poison. What cannot be modelled has the full range, and
            so does a result that may wrap. Bounds that keep moving are widened at every merge.
Complexity: O(ops + uses + edges) time and space: a range changes at most 20 times.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir._rewriter._arguments import _switch
from pyir._rewriter._pass import Pass, whole_rewrites
from pyir._storage._handles import Operation, Region
from pyir.passes._flow_findings import find_by_ranges
from pyir.passes._known_constants import replace_with_constants
from pyir.passes._whole_ops import owners_of
from pyir.rewrite import Rewriter, apply_patterns_greedily
from pyir.scalars import Computation, Scalar, ScalarFlag, build_scalar, computation_of

__all__ = ["IntRangeOptimizations"]


class IntRangeOptimizations(Pass):
    """Decide comparisons, and drop or cheapen ops, where the ranges of integers allow it.

    With `fold`, it then folds what it can and erases dead code, as the greedy driver does with no
    patterns. Turn that off if `Canonicalize` comes next.
    """

    name = "int-range-optimizations"

    def __init__(self, *, fold: bool = True) -> None:
        self.fold = _switch("fold", fold)

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Simplify all that is nested in the ops that own `regions`."""
        changed = False
        for root in owners_of(rewriter, regions):
            constants, needless, signed = find_by_ranges(root)
            changed |= replace_with_constants(rewriter, root, constants, self.counters)
            for op, position in needless:
                if not op.is_erased and op.operands[position] is not op.result:
                    rewriter.replace_op(op, op.operands[position])
                    self.counters["needless ops erased"] += 1
                    changed = True
            for op, scalar in signed:
                changed |= not op.is_erased and self._make_unsigned(rewriter, op, Scalar(scalar))
                rewriter.checkpoint()
            if self.fold:
                changed |= apply_patterns_greedily(root, listener=rewriter.listener).changed
        return changed

    def _make_unsigned(self, rewriter: Rewriter, op: Operation, scalar: Scalar) -> bool:
        old = computation_of(op)
        flags = ScalarFlag.NONE if old is None else old.flags & scalar.possible_flags
        dialect = op.name.partition(".")[0]
        with rewriter.at(op):
            new = build_scalar(dialect, Computation(scalar, flags), op.operands, [op.result.type])
        if new is not None:
            new.location = op.location
            rewriter.replace_op(op, new)
            self.counters["divisions made unsigned"] += 1
        return new is not None
