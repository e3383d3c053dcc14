"""Merge blocks that do the same thing.

Algorithm:  twins are blocks with equal successors, argument types and ops, whose values nothing
            else uses. They merge into the first. Each distinct tuple of outside values, one for
            each twin, becomes one new argument. A merge may make twins of predecessors, and only
            those are looked at again.
Invariant:  a value becomes an argument only if every branch into the twins can pass it, and every
            op that uses it can do with an argument. Otherwise only twins that agree on it merge.
            Twins that hold a convergent op stay apart.
Complexity: O(ops + uses + new operands) expected time, no recursion.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import filterfalse

from pyir._region_passes._scoped_pass import ScopedPass
from pyir._region_passes._scopes import Survey
from pyir._region_passes._twins import BlockMerger, Difference, ops_with
from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Block, Operation, Region, Value
from pyir._storage._opinfo import op_info
from pyir.ir.traits import (
    ConstantLike,
    Convergent,
    FixedOperands,
    KeepsConstantOperands,
    _token_types,
)

__all__ = ["MergeIdenticalBlocks", "merge_identical_blocks"]


class MergeIdenticalBlocks(ScopedPass):
    """Merge blocks that are equal but for values from outside, which become block arguments."""

    name = "merge-identical-blocks"

    def _run_on_scope(self, rewriter: Rewriter, survey: Survey) -> bool:
        changed = False
        for region in survey.cfgs:
            if not region.is_erased:
                with BlockMerger(rewriter, region) as merger:
                    for twins in merger:
                        changed |= _merge(merger, twins)
        return changed


def _merge(merger: BlockMerger, twins: list[Block]) -> bool:
    if any(map(Convergent.holds, ops_with(twins[0], Convergent))):
        return False
    obstacles = list(filterfalse(_may_become_argument, merger.differences(twins)))
    if not obstacles:
        return merger.merge(twins)
    return any([merger.merge(group) for group in _agreeing_on(obstacles, twins)])


def _may_become_argument(difference: Difference) -> bool:
    if not difference.is_forwardable or difference.type in _token_types:
        return False
    for trait in difference.forwarding_limits:
        if not trait._accepts(difference.type):
            return False
    for op, position in difference.guarded_uses:
        if _is_fixed(op, position, difference.values):
            return False
    return True


def _is_fixed(op: Operation, position: int, values: list[Value]) -> bool:
    """Whether an operand, which is one of `values` in each twin, has to stay what it is."""
    info = op_info(op.name)
    if not isinstance(op, info.op_class or Operation):  # it has a property that its class lacks
        return True
    for trait in info.trait_objects:
        if trait is KeepsConstantOperands and any(map(_is_constant, values)):
            return True
        if isinstance(trait, FixedOperands) and (trait._when is None or trait._when(op)):
            if not trait._operands or position in trait._operands:
                return True
            names = [name for name in trait._operands if isinstance(name, str)]
            if any(position in info.schema.by_name[name].positions(op) for name in names):
                return True
    return False


def _is_constant(value: Value) -> bool:
    return (op := value.defining_op) is not None and op.has_trait(ConstantLike)


def _agreeing_on(obstacles: list[Difference], twins: list[Block]) -> Iterable[list[Block]]:
    groups: dict[tuple[Value, ...], list[Block]] = {}
    for member, block in enumerate(twins):
        key = tuple(difference.values[member] for difference in obstacles)
        groups.setdefault(key, []).append(block)
    return [group for group in groups.values() if len(group) > 1]


def merge_identical_blocks(rewriter: Rewriter, regions: Sequence[Region]) -> bool:
    """Run `MergeIdenticalBlocks` on `regions`, and return whether anything changed."""
    return MergeIdenticalBlocks().run_on_regions(rewriter, regions)
