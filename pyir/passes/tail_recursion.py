"""Turn a function's calls of itself into a loop, where nothing is left to do after them.

Algorithm:  look back from each return for a call of the function whose results it returns. The old
            entry block becomes the loop's head, and the call a branch to it. If the result first
            goes through one associative op, as in `n * f(n - 1)`, the loop carries an accumulator.
Invariant:  only a function that could be inlined, holds no stack memory, and whose definition
            cannot be exchanged is changed. Reassociated ops lose their overflow flags.
Complexity: O(blocks) time, and O(ops) for a function that has such a call.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pyir._rewriter._pass import Pass, _checked_regions, whole_rewrites
from pyir._storage._handles import Block, InsertionPoint, Operation, Region, Value
from pyir.errors import IRError
from pyir.ir import (
    CallLike,
    FunctionLike,
    IndexType,
    InlinedOnlyAtTopLevel,
    Inlining,
    IntegerType,
    Linkage,
    NoEffects,
    ReturnLike,
)
from pyir.ir._control_table import given_span
from pyir.ir._dialect import build_branch
from pyir.passes._inlining import Body, allows_blocks, late_self_calls, returns_of
from pyir.rewrite import Rewriter
from pyir.rewrite._constants import Materializer
from pyir.scalars import Scalar, build_scalar, computation_of

__all__ = ["EliminateTailRecursion"]

_IDENTITIES = {Scalar.ADD: 0, Scalar.MUL: 1, Scalar.OR: 0, Scalar.XOR: 0, Scalar.AND: -1}


class _TailCall(NamedTuple):
    call: Operation
    interface: CallLike
    combiner: Operation | None  # the associative op between the call and the return
    scalar: Scalar | None


class EliminateTailRecursion(Pass):
    """Replace the calls that a function makes of itself just before it returns with branches."""

    name = "eliminate-tail-recursion"

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Transform the functions that own `regions`, or are nested in them."""
        changed = False
        for region in _checked_regions(rewriter, regions):
            for body, calls in late_self_calls(region):
                function = body.parent_op
                sites = [site for call in calls if (site := _as_tail_call(call, function))]
                scalar = next((site.scalar for site in sites if site.scalar), None)
                sites = [site for site in sites if site.scalar in (None, scalar)]
                if sites and _may_loop(function):
                    with rewriter.modify():
                        is_done = _make_loop(body, sites)
                    self.counters["calls turned into branches"] += len(sites) * is_done
                    changed |= is_done
                rewriter.checkpoint()
        return changed


def _returned_by(last: Operation) -> Sequence[Value] | None:
    """What is returned at once after this terminator: by itself, or by the block it goes to."""
    if (interface := ReturnLike.of(last)) is not None:
        return interface.values(last)
    if len(last.successors) != 1 or not last.edges[0].is_editable or last.edges[0].produced_count:
        return None
    target, passed = last.successors[0], last.edges[0].operands
    first = next(iter(target.operations), None)
    interface = None if first is None else ReturnLike.of(first)
    if first is None or interface is None or not last.has_trait(NoEffects):
        return None
    given = dict[Value, Value](zip(target.arguments, passed, strict=True))
    return [given.get(value, value) for value in interface.values(first)]


def _as_tail_call(call: Operation, function: Operation) -> _TailCall | None:
    interface, following = CallLike.of(call), call.next_op
    if not interface or not following or interface.inlining(call, function) is Inlining.NEVER:
        return None
    computation = computation_of(following)
    combiner = following if computation and computation.scalar in _IDENTITIES else None
    last = following.next_op if combiner else following
    if last is None or last.next_op is not None or (returned := _returned_by(last)) is None:
        return None
    results = list((combiner or call).results)
    if list(returned) != results or any(user is not last for r in results for user in r.users):
        return None
    if combiner is None or computation is None:
        return _TailCall(call, interface, None, None)
    if len(call.results) != 1 or not isinstance(call.result.type, IntegerType | IndexType):
        return None
    if not call.result.has_one_use or call.result not in combiner.operands:
        return None
    return _TailCall(call, interface, combiner, computation.scalar)


def _may_loop(function: Operation) -> bool:
    interface, body = FunctionLike.of(function), Body(function)
    if interface is None or not body.is_inlinable or body.slots:
        return False
    if Linkage.REPLACEABLE in Linkage.of(function) or interface.opaque_arguments(function):
        return False
    if interface.inlining(function) is Inlining.NEVER:
        return False
    for op in function.walk():
        callee = call.resolve(op) if (call := CallLike.of(op)) else None
        if op.has_trait(InlinedOnlyAtTopLevel) or (callee is function and not body.fits(op)):
            return False
        if callee and (other := FunctionLike.of(callee)) and other.returns_twice(callee):
            return False
    return allows_blocks(interface.body(function))


class _Accumulator:
    """Builds the associative op of a tail call anew, with no flags."""

    def __init__(self, combiner: Operation, scalar: Scalar) -> None:
        self.combiner, self.scalar, self.type = combiner, scalar, combiner.result.type
        self.dialect = combiner.name.partition(".")[0]

    def build(self, left: Value, right: Value) -> Any:
        built = build_scalar(self.dialect, self.scalar, (left, right), [self.type])
        return built and built.result

    def build_identity(self, entry: Block) -> Value | None:
        """The constant that changes nothing. None if the dialect lacks an op for this."""
        trial = Block([self.type])
        with InsertionPoint(trial):
            if self.build(trial.arguments[0], trial.arguments[0]) is None:
                return None
        with InsertionPoint.at_start(entry), suppress(IRError):
            built = Materializer()(self.combiner, _IDENTITIES[self.scalar], self.type)
            return built.result if isinstance(built, Operation) else built
        return None


def _make_loop(body: Region, sites: list[_TailCall]) -> bool:
    entry, near = body.entry_block, sites[0].call
    first, passed = entry.operations[0], list[Value](entry.arguments)
    accumulator = next((_Accumulator(op, s) for _, _, op, s in sites if op and s), None)
    if accumulator is not None:
        if (identity := accumulator.build_identity(entry)) is None:
            return False
        passed.append(identity)
    head = entry.split(first)
    for value in passed:
        value.replace_all_uses_with(head.add_argument(value.type))
    with InsertionPoint(entry, location=near.location):
        build_branch(near, head(*passed))
    carried: Sequence[Value] = head.arguments[len(entry.arguments) :]
    for call, interface, combiner, _ in sites:
        last = (combiner or call).next_op
        assert last is not None
        with InsertionPoint.before(last, location=call.location):
            total = carried
            if accumulator is not None and combiner is not None:
                other = next(each for each in combiner.operands if each is not call.result)
                total = [accumulator.build(carried[0], other)]
            build_branch(call, head(*interface.arguments(call), *total))
        for op in filter(None, (last, combiner, call)):
            op.erase()
    if accumulator is not None:
        for op in returns_of(body):
            position = given_span(op, True).start
            with InsertionPoint.before(op, location=op.location):
                op.operands[position] = accumulator.build(carried[0], op.operands[position])
    return True
