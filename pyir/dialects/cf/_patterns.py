"""The canonicalization patterns of the cf dialect."""

from __future__ import annotations

from typing import cast

from pyir.dialects import arith
from pyir.dialects._earlier import moved_pattern
from pyir.dialects.cf._ops import Assert, Branch, CondBranch, Switch
from pyir.ir import Block, Edge, i1
from pyir.rewrite import Rewriter, pattern
from pyir.rewrite.guards import (
    is_constant,
    is_empty,
    is_used_in,
    is_used_on_entry,
    same,
    sole_edge,
    sole_predecessor,
)


@pattern(when=is_constant("condition", 1))
def erase_true_assertion(op: Assert) -> None:
    op.erase()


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


__getattr__ = moved_pattern
