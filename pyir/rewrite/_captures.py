"""The values that a region uses from above, and making it use none."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import InsertionPoint, Operation, OpOperand, Region, Value, operand_use
from pyir.analysis._slices import (
    as_value,
    captured_values,
    defining_ops,
    dependency_order,
    needed_values,
)
from pyir.analysis._walk import capturing_operands
from pyir.errors import IRError


def _checked_region(region: object) -> Region:
    if not isinstance(region, Region):
        raise TypeError(f"expected a region, not {type(region).__name__}")
    return region


def _with_limits(
    regions: Region | Iterable[Region], limit: Region | None
) -> list[tuple[Region, Region]]:
    listed = list(map(_checked_region, regions if isinstance(regions, Iterable) else [regions]))
    if limit is None:
        return [(region, region) for region in listed]
    if not all(_checked_region(limit).is_ancestor(region) for region in listed):
        raise ValueError("the limit must be the region itself, or one around it")
    return [(region, limit) for region in listed]


def are_values_defined_above(values: Iterable[Value | Operation], limit: Region) -> bool:
    """Whether each value is defined in a region that encloses `limit`, and is not `limit`."""
    _checked_region(limit)
    homes = {as_value(value).parent_region for value in values}
    return all(home is not None and home is not limit and home.is_ancestor(limit) for home in homes)


def replace_all_uses_in_region_with(
    old: Value | Operation, new: Value | Operation, region: Region
) -> None:
    """Make the operands that are `old`, of the ops at any depth in `region`, be `new`."""
    new, region = as_value(new), _checked_region(region)
    for use in as_value(old).uses:
        if (home := use.owner.parent_region) is not None and region.is_ancestor(home):
            use.value = new


def visit_used_values_defined_above(
    regions: Region | Iterable[Region],
    callback: Callable[[OpOperand], object],
    limit: Region | None = None,
) -> None:
    """Call `callback` with each use, at any depth in the regions, of a value from above.

    That means from outside the region, or outside `limit` if it is given. The uses are listed
    first, in the order of the text, so the callback may edit.
    """
    uses: list[OpOperand] = []
    for region, boundary in _with_limits(regions, limit):
        uses += map(operand_use, *capturing_operands(region, boundary))
    for use in uses:
        if not use.owner.is_erased:
            callback(use)


def get_used_values_defined_above(
    regions: Region | Iterable[Region], limit: Region | None = None
) -> list[Value]:
    """The values from above that the regions use, at any depth, in order of first use.

    That means from outside the region, or outside `limit` if it is given.
    """
    pairs = _with_limits(regions, limit)
    return list(dict.fromkeys(value for pair in pairs for value in captured_values(*pair)))


def _plan_isolation(
    region: Region, clone: Callable[[Operation], bool] | None
) -> tuple[list[Value], list[Operation]]:
    """The values to capture, and the ops to clone, producers first."""
    wanted = get_used_values_defined_above(region)
    seen = set(wanted)
    captures = []
    decided: set[Operation] = set()
    needs: dict[Operation, list[Value]] = {}
    for value in wanted:  # grows meanwhile
        op = value.defining_op
        if clone is not None and op is not None and op not in decided:
            decided.add(op)
            # A branch cannot stand at the start of a block, nor an op inside itself.
            if not op.successors and not op.is_ancestor(region.parent_op) and clone(op):
                needs[op] = needed_values(op)
                wanted += [need for need in needs[op] if need not in seen]
                seen.update(needs[op])
        if op not in needs:
            captures.append(value)
    order, in_cycle = dependency_order(
        needs, lambda op: [other for other in defining_ops(needs[op]) if other in needs]
    )
    if in_cycle is not None and not region.is_graph:
        raise IRError(f"cannot clone '{in_cycle.name}' into the region: it depends on itself")
    return captures, order


def make_region_isolated_from_above(
    rewriter: Rewriter, region: Region, clone: Callable[[Operation], bool] | None = None
) -> list[Value]:
    """Turn the values that a region captures into new last arguments of its entry block.

    Returns those values, in the order of the arguments; the caller has the region's op pass them.
    If `clone` accepts the op that defines one, a copy goes at the start of the entry block
    instead, and what that op needs is captured, or cloned, in turn.
    """
    captures, cloned = _plan_isolation(_checked_region(region), clone)
    if not region.blocks:
        return captures
    entry = region.entry_block
    with rewriter.modify():
        inside: dict[Value, Value] = {
            value: entry.add_argument(value.type, location=value.location) for value in captures
        }
        start = InsertionPoint.at_start(entry)
        for op in cloned:
            rewriter.clone(op, inside, start)
        for user, position in zip(*capturing_operands(region, region), strict=True):
            user.operands[position] = inside[user.operands[position]]
    return captures
