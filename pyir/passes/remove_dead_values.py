"""Remove the arguments, results and loop-carried values that nothing live depends on.

Algorithm:  a backward analysis on the dataflow solver, from "all dead". What an op with a lasting
            effect uses is live, and so is what is passed to a live argument or result. Values that
            one operand feeds, as a yield does the next round and the loop's result, go together.
Invariant:  every edge counts, taken or not, so code that is never reached stays valid. A function
            that escapes keeps its signature, and what is passed to such a one is live.
Complexity: O(ops + uses + edges) time and space, no recursion.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir._region_passes.region_dce import RegionDCE
from pyir._rewriter._arguments import _switch
from pyir._rewriter._pass import Pass, whole_rewrites
from pyir._storage._handles import Operation, Region
from pyir.ir import CallLike, FunctionLike
from pyir.passes._flow_findings import DeadValues, drop_operands
from pyir.passes._whole_ops import owners_of
from pyir.passes.canonicalize import Canonicalize
from pyir.rewrite import Rewriter

__all__ = ["RemoveDeadValues"]


class RemoveDeadValues(Pass):
    """Remove dead values wherever they are: in signatures, calls, regions, blocks and ops.

    With `canonicalize`, it then runs `Canonicalize` if there are ops with regions, since those may
    have become trivial. Otherwise it only erases the dead ones.
    """

    name = "remove-dead-values"

    def __init__(self, *, canonicalize: bool = True) -> None:
        self.canonicalize = _switch("canonicalize", canonicalize)
        self._tidy = Canonicalize() if canonicalize else RegionDCE()

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Remove the dead values nested in the ops that own `regions`."""
        changed = False
        for root in owners_of(rewriter, regions):
            dead = DeadValues(root)
            with rewriter.modify():
                self._remove(rewriter, dead)
            changed |= bool(dead.ops or dead.arguments or dead.results or dead.signatures)
            rewriter.checkpoint()
            if dead.has_region_ops:
                changed |= self._tidy.run_on_regions(rewriter, root.regions)
        return changed

    def _remove(self, rewriter: Rewriter, dead: DeadValues) -> None:
        for op, (arguments, results) in dead.signatures.items():
            if (function := FunctionLike.of(op)) is not None:
                function.narrow(op, arguments, results)
                self.counters["signatures narrowed"] += 1
            elif (call := CallLike.of(op)) is not None:
                call.narrow(op, arguments, results)
        for op, positions in dead.operands.items():
            drop_operands(rewriter, op, positions)
        rewriter.erase_all([*dead.ops, *dead.arguments])
        for op, positions in dead.results.items():
            _drop_results(rewriter, op, positions)
        self.counters["ops erased"] += len(dead.ops)
        self.counters["arguments removed"] += len(dead.arguments)
        self.counters["results removed"] += sum(map(len, dead.results.values()))


def _drop_results(rewriter: Rewriter, op: Operation, positions: set[int]) -> None:
    """An op has its results for life, so another takes its place."""
    kept = [result for result in op.results if result.index not in positions]
    with rewriter.at(op):
        new = Operation.create(
            op.name,
            op.operands,
            [result.type for result in kept],
            properties=op.properties,
            attributes=op.attributes,
            successors=op.successors,
            regions=len(op.regions),
            location=op.location,
        )
    for source, target in zip(op.regions, new.regions, strict=True):
        rewriter.inline_region(source, target)
    for old, result in zip(kept, new.results, strict=True):
        result.name = old.name
        rewriter.replace_all_uses_with(old, result)
    rewriter.erase_op(op)
