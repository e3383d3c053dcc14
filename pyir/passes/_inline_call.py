"""Putting the body of a function in the place of one call."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import prod

from pyir._storage._handles import Block, InsertionPoint, Operation, Region, Value
from pyir.errors import IRError
from pyir.ir import (
    AllocatesSlot,
    CallLike,
    FunctionLike,
    HasParent,
    InlinedOnlyAtTopLevel,
    ReturnLike,
)
from pyir.ir._call_table import body_position
from pyir.ir._dialect import build_branch
from pyir.passes import _inlining
from pyir.passes._inlining import Body, Cycles
from pyir.rewrite import Rewriter


class Callee:
    """A function as the inliner sees it, until it is next edited."""

    def __init__(self, function: Operation) -> None:
        self.function, self.body = function, Body(function)

    @cached_property
    def needs_top_level(self) -> bool:
        """Whether the body can only go directly into that of another function."""
        return self.body.has_other_exits or any(
            op.has_trait(InlinedOnlyAtTopLevel)
            or (op.parent_op is self.function and op.has_trait(HasParent) and not ReturnLike.of(op))
            for op in self.function.walk()
        )

    @cached_property
    def stack_size(self) -> int:
        """In bytes or elements, as the dialect counts. What is not known counts as one."""
        total = 0
        for op in self.body.slots:
            extent = slot.extent(op) if (slot := AllocatesSlot.of(op)) else None
            counts = [each.constant for each in slot._operands(op)[1]] if slot else []
            size = 1 if extent is None or extent.size is None else extent.size
            total += size * prod(abs(count) for count in counts if isinstance(count, int))
        return total

    def objection(self, call: Operation, interface: CallLike, in_loop: bool) -> str | None:
        """Why the body cannot take the place of this call, or None if it can."""
        body, region = self.body, call.parent_region
        if not body.is_inlinable:
            return "its body is missing, never returns, or holds an op that cannot be copied"
        if region is None or not body.fits(call):
            return "the call does not match its signature"
        if (call.successors or not body.is_straight) and not _inlining.allows_blocks(region):
            return "the region of the call allows only one block"
        if call.successors and (not call.edges[0].is_editable or call.edges[0].produced_count):
            return "the edge that follows the call cannot be rebuilt"
        if region.parent_op.name != self.function.name and self.needs_top_level:
            return "it holds an op that must be directly inside such a function"
        grows_stack = body.has_dynamic_slots or (in_loop and body.has_fixed_slots)
        if grows_stack and not interface.restores_stack:
            return "its stack memory would not be released"
        return None


def inline_call(rewriter: Rewriter, call: Operation) -> None:
    """Replace a direct call with a copy of its callee's body, whatever that costs.

    Raises IRError, having changed nothing, if the result would not be valid. The wishes of the
    call and the callee, and the callee's linkage, are for the caller to consider.
    """
    if not isinstance(rewriter, Rewriter):
        raise TypeError(f"expected a rewriter first, not {type(rewriter).__name__}")
    interface = CallLike.of(call)
    function = None if interface is None else interface.resolve(call)
    if interface is None or function is None or not function.has_trait(FunctionLike):
        raise IRError(f"'{call.name}' is not a direct call of a function")
    table = function.parent_op
    objection = Callee(function).objection(call, interface, Cycles().surround(call))
    if len(getattr(interface.callee(call), "path", ())) != 1 or table is None:
        objection = "it is in another symbol table"
    elif call.successors and type(interface).adapt_body is CallLike.adapt_body:
        objection = "the call has edges that its interface does not see to"
    if objection is not None:
        raise IRError(f"cannot inline {interface.callee(call)}: {objection}")
    with rewriter.atomic(), rewriter.modify():
        splice(rewriter, call, function)


def splice(rewriter: Rewriter, call: Operation, function: Operation) -> None:
    """Inline a call to which there is no objection."""
    interface = CallLike.of(call)
    assert interface is not None
    copy = _inlining.copy_before(rewriter, function, call)
    body = copy.regions[body_position(copy)]
    try:
        interface.adapt_body(call, function, body)
        returns = _inlining.returns_of(body)
        tail = _join_returns(call, returns, body) if call.successors or len(returns) != 1 else None
    except BaseException:
        rewriter.erase_op(copy)
        raise
    _inlining.hoist_slots(rewriter, body, call)
    entry, arguments = body.entry_block, interface.arguments(call)
    if tail is None and len(body.blocks) == 1:
        rewriter.inline_block(entry, call, arguments)
        rewriter.replace_op(call, _returned(returns[0]))
        rewriter.erase_all((returns[0], copy))
        return
    head, region = call.parent_block, call.parent_region
    assert head is not None
    assert region is not None
    rest = rewriter.split_block(head, call)
    rewriter.inline_block(entry, head, arguments)
    rewriter.inline_region(body, region, before=rest)
    rewriter.erase_op(copy)
    if tail is None:
        tail, results = returns[0].parent_block, _returned(returns[0])
        rewriter.erase_op(returns[0])
        assert tail is not None
    else:
        results = tail.arguments
    rewriter.replace_op(call, results)
    rewriter.inline_block(rest, tail)


def _returned(op: Operation) -> Sequence[Value]:
    interface = ReturnLike.of(op)
    return () if interface is None else interface.values(op)


def _join_returns(call: Operation, returns: list[Operation], body: Region) -> Block:
    """Make the returns branch to a new last block, whose arguments are the results."""
    tail = body.add_block([result.type for result in call.results])
    for op in returns:
        with InsertionPoint.before(op, location=op.location):
            build_branch(call, tail(*_returned(op)))
        op.erase()
    if call.successors:
        with InsertionPoint(tail, location=call.location):
            build_branch(call, call.edges[0].target(*call.edges[0].operands))
    return tail
