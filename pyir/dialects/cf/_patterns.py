"""The canonicalization patterns of the cf dialect."""

from __future__ import annotations

from typing import cast

from pyir.dialects import arith
from pyir.dialects._earlier import moved_pattern
from pyir.dialects.cf._ops import Assert, Branch, CondBranch, Switch
from pyir.ir import Block, Edge, Value, i1
from pyir.rewrite import Rewriter, pattern
from pyir.rewrite.guards import (
    is_constant,
    is_empty,
    is_used_in,
    is_used_on_entry,
    same,
    sole_edge,
    sole_predecessor,
    target_is,
)


@pattern(when=is_constant("condition", 1))
def erase_true_assertion(op: Assert) -> None:
    op.erase()


@pattern(when=sole_edge())
def join_blocks(op: Branch, rewriter: Rewriter) -> None:
    block, target = cast(Block, op.parent_block), op.dest.target
    entering = block.single_incoming_edge
    # A chain is joined from its head, so that each op moves once.
    if target is block or (entering is not None and isinstance(entering.terminator, Branch)):
        return
    arguments = op.dest.operands
    rewriter.erase_op(op)
    rewriter.merge_blocks(target, block, arguments)


@pattern(when=same("true_dest", "false_dest"))
def drop_needless_condition(op: CondBranch) -> Branch | None:
    return Branch(op.true_dest) if op.true_dest.operands == op.false_dest.operands else None


@pattern(when=same("true_dest", "false_dest") & sole_predecessor("true_dest"))
def select_branch_operands(op: CondBranch) -> Branch:
    pairs = zip(op.true_dest.operands, op.false_dest.operands, strict=True)
    chosen = [a if a is b else arith.Select(op.condition, a, b) for a, b in pairs]
    return Branch(op.true_dest.target(*chosen))


@pattern(when=is_used_on_entry("condition"))
def repeat_decided_branch(op: CondBranch) -> Branch | None:
    entering = cast(Edge, cast(Block, op.parent_block).single_incoming_edge)
    earlier = entering.terminator
    if isinstance(earlier, CondBranch) and earlier.condition is op.condition:
        return Branch(op.edges[entering.index])
    return None


def _assume_condition(op: CondBranch, edge: Edge, truth: bool) -> None:
    """Use a constant for the condition in a block that only `edge` enters."""
    condition, constant = op.condition, arith.Constant(truth, i1)
    for user in edge.target.operations:
        for position, operand in enumerate(user.operands):
            if operand is condition:
                user.operands[position] = constant


@pattern(when=is_used_in("condition", "true_dest") & sole_edge("true_dest"))
def assume_true_condition(op: CondBranch) -> None:
    _assume_condition(op, op.true_dest, True)


@pattern(when=is_used_in("condition", "false_dest") & sole_edge("false_dest"))
def assume_false_condition(op: CondBranch) -> None:
    _assume_condition(op, op.false_dest, False)


def _edge_for(op: Switch, number: int) -> Edge:
    return next((edge for case, edge in op.cases if case == number), op.default_dest)


@pattern(when=is_empty("case_dests"))
def drop_switch_without_cases(op: Switch) -> Branch:
    return Branch(op.default_dest)


def _first_cases(op: Switch) -> dict[int, Edge]:
    """The cases that can be taken: of several with one number, the first."""
    cases: dict[int, Edge] = {}
    for number, edge in op.cases:
        cases.setdefault(number, edge)
    return cases


@pattern(when=same("default_dest", "case_dests"))
def drop_default_cases(op: Switch) -> Switch | None:
    target, operands = op.default_dest.target, op.default_dest.operands
    kept = {
        number: edge
        for number, edge in _first_cases(op).items()
        if edge.target is not target or edge.operands != operands
    }
    return Switch(op.flag, op.default_dest, kept) if len(kept) < len(op.successors) - 1 else None


@pattern(when=is_used_in("flag", None))
def decide_repeated_switches(op: Switch, rewriter: Rewriter) -> None:
    """A switch on the same flag, in a block that only one edge of this one enters, knows more."""
    cases = _first_cases(op)
    for number, edge in [*cases.items(), (None, op.default_dest)]:
        inner = edge.target.terminator
        if not isinstance(inner, Switch) or inner.flag is not op.flag or inner is op:
            continue
        if edge.target.single_incoming_edge is None:
            continue
        with rewriter.at(inner):
            if number is not None:
                rewriter.replace_op(inner, Branch(_edge_for(inner, number)))
            elif any(case in cases for case, _ in inner.cases):
                left = [(case, dest) for case, dest in inner.cases if case not in cases]
                rewriter.replace_op(inner, Switch(inner.flag, inner.default_dest, left))


def _has_use_count(value: Value, count: int) -> bool:
    """Lists the uses, which may be many, only where it must."""
    if count > 1:
        return len(value.uses) == count
    return value.has_one_use if count else not value.has_uses


def _forwarding_branch(block: Block) -> Branch | None:
    """The block's only op, if that is a branch and nothing else uses the block's arguments."""
    branch = block.terminator
    if not isinstance(branch, Branch) or branch.previous_op is not None:
        return None
    if not block.arguments:
        return branch
    passed: dict[Value, int] = {}
    for operand in branch.operands:
        passed[operand] = passed.get(operand, 0) + 1
    is_private = all(_has_use_count(each, passed.get(each, 0)) for each in block.arguments)
    return branch if is_private else None


def _step_over(edge: Edge) -> Edge:
    """Where an edge into a forwarding block leads."""
    onward = cast(Branch, edge.target.terminator).dest
    if not edge.operands:
        return Edge(onward.target, onward.operands)
    given: dict[Value, Value] = dict(zip(edge.target.arguments, edge.operands, strict=True))
    return Edge(onward.target, [given.get(value, value) for value in onward.operands])


def _shortcut(edge: Edge) -> Edge | None:
    """The edge that skips all the forwarding blocks after `edge`, if there are any.

    Those blocks get the same shortcut, so that no path is followed twice. On a ring, the path ends
    where it first meets itself.
    """
    start = edge.target
    if (first := _forwarding_branch(start)) is None:
        return None
    path, end = {start: first}, first.successors[0]
    while end not in path and (branch := _forwarding_branch(end)) is not None:
        path[end], end = branch, branch.successors[0]
    for branch in reversed(path.values()) if len(path) > 1 else ():
        if branch.dest.target is not end:
            branch.dest = _step_over(branch.dest)
    return None if start is end else _step_over(edge)


def _take_shortcut(edge: Edge) -> None:
    if (shortcut := _shortcut(edge)) is not None:
        edge.set(shortcut.target, shortcut.operands)


@pattern(when=target_is(0, Branch))
def skip_forwarding_blocks(op: Branch | CondBranch) -> None:
    _take_shortcut(op.edges[0])


@pattern(when=target_is("false_dest", Branch))
def skip_forwarding_blocks_if_false(op: CondBranch) -> None:
    _take_shortcut(op.false_dest)


@pattern(when=target_is(None, Branch))
def skip_forwarding_cases(op: Switch) -> Switch | None:
    # Built anew, as giving each of many edges other operands would take quadratic time.
    shortcuts = [_shortcut(edge) for edge in op.edges]
    if not any(shortcuts):
        return None
    default, *dests = (new or old for new, old in zip(shortcuts, op.edges, strict=True))
    return Switch(op.flag, default, zip((case for case, _ in op.cases), dests, strict=True))


__getattr__ = moved_pattern
