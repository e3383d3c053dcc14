"""Folding the ops of any dialect that choose where to go by a constant: see `BranchOn`."""

from __future__ import annotations

from collections.abc import Sequence

from pyir._rewriter._rewriter import Rewriter
from pyir._storage._opinfo import EffectBit, op_info
from pyir.ir import (
    AllocationScope,
    BranchOn,
    Edge,
    IntegerAttr,
    LoopLike,
    Operation,
    RecursiveEffects,
    Region,
    RegionFlow,
    ReturnLike,
    Value,
)
from pyir.ir._dialect import build_branch
from pyir.rewrite._patterns import pattern
from pyir.rewrite.guards import _is_decided, is_constant, terminator_of


def _choice(op: Operation) -> int | None:
    branch = BranchOn.of(op)
    condition = None if branch is None else branch.condition(op)
    if branch is None or condition is None or _has_stated_effects(op):
        return None
    constant = condition.constant_attribute
    if not isinstance(constant, IntegerAttr):
        return 0 if len(_choices(op)) == 1 else None
    # A constant may be of a wider type than its attribute. A truth value is not negative there.
    is_truth = getattr(constant.type, "width", 0) == 1
    return branch.choice(op, constant.unsigned_value if is_truth else constant.value)


def _choices(op: Operation) -> Sequence[object]:
    flow = RegionFlow.of(op)
    return op.successors if flow is None else flow.targets(op)


def _has_stated_effects(op: Operation) -> bool:
    info = op_info(op.name)
    return info.effects_hook is not None or bool(info.effects & _LASTING)


_LASTING = int(EffectBit.WRITES | EffectBit.FREES)


def _take_edge(op: Operation) -> Operation | None:
    choice = _choice(op)
    if choice is None or choice >= len(op.successors) or op.results or op.regions:
        return None
    edge = op.edges[choice]
    operands = edge.operands if edge.is_editable else ()
    if len(operands) != len(edge.target.arguments):
        return None
    return build_branch(op, Edge(edge.target, operands))


def _take_region(op: Operation, rewriter: Rewriter) -> Sequence[Value] | None:
    flow, choice = RegionFlow.of(op), _choice(op)
    if flow is None or choice is None or choice >= len(targets := flow.targets(op)):
        return None
    passed, region = flow.passed_values(op), targets[choice]
    if region is None:
        return passed if _can_stand_for(op, passed) else None
    if flow.targets(op, region) != [None]:
        return None
    return _run_in_place(op, region, passed, rewriter)


def _run_in_place(
    op: Operation, region: Region, passed: Sequence[Value], rewriter: Rewriter
) -> Sequence[Value] | None:
    """Put a region that runs just once before its op, and give what it hands to the results."""
    if len(region.blocks) != 1 or region.is_graph or op.has_trait(AllocationScope) or op.successors:
        return None
    block = region.entry_block
    last = block.operations[-1] if block.operations else op
    leaving = ReturnLike.of(last)
    if leaving is None or last.results or last.regions or _has_stated_effects(last):
        return None
    if len(passed) != len(block.arguments) or not _can_stand_for(op, leaving.values(last)):
        return None
    if any(value.defining_op is op for value in passed):
        return None
    rewriter.inline_block(block, op, passed)
    values = leaving.values(last)
    last.erase()
    return values


def _can_stand_for(op: Operation, values: Sequence[Value]) -> bool:
    """In a graph region, an op's own results are visible to it."""
    return len(values) == len(op.results) and all(each.defining_op is not op for each in values)


@pattern(root=BranchOn, when=_is_decided(by_cases=False, has_edges=True))
def take_constant_branch(op: Operation) -> Operation | None:
    """A two-way branch on a constant is a jump."""
    return _take_edge(op)


@pattern(root=BranchOn, when=_is_decided(by_cases=True, has_edges=True))
def take_constant_case(op: Operation) -> Operation | None:
    """A switch on a constant is a jump."""
    return _take_edge(op)


@pattern(root=BranchOn, benefit=3, when=_is_decided(by_cases=False, has_edges=False))
def take_known_branch(op: Operation, rewriter: Rewriter) -> Sequence[Value] | None:
    """A constant condition leaves one region, or none."""
    return _take_region(op, rewriter)


@pattern(root=BranchOn, benefit=3, when=_is_decided(by_cases=True, has_edges=False))
def take_known_case(op: Operation, rewriter: Rewriter) -> Sequence[Value] | None:
    """A constant selector, or having no cases, leaves one region."""
    return _take_region(op, rewriter)


@pattern(root=LoopLike, when=terminator_of(0, where=is_constant()))
def leave_loop_at_first_test(op: Operation, rewriter: Rewriter) -> Sequence[Value] | None:
    """A loop that starts with a region that always leaves it is just that region."""
    flow, test = RegionFlow.of(op), op.regions[0]
    if flow is None or not op.has_trait(RecursiveEffects) or _has_stated_effects(op):
        return None
    if flow.targets(op) != [test] or (last := test.entry_block.terminator) is None:
        return None
    choice, targets = _choice(last), flow.targets(op, test)
    if choice is None or choice >= len(targets) or targets[choice] is not None:
        return None
    return _run_in_place(op, test, flow.passed_values(op), rewriter)


DECIDED_BRANCHES = (
    take_constant_branch,
    take_constant_case,
    take_known_branch,
    take_known_case,
    leave_loop_at_first_test,
)
