"""The canonicalizations of the scf loops."""

from __future__ import annotations

from collections.abc import Sequence

from pyir.dialects import arith
from pyir.dialects.scf._loops import For, While
from pyir.dialects.scf._parallel import Forall, Parallel
from pyir.dialects.scf._surgery import (
    drop_arguments,
    drop_operands,
    drop_results,
    feeds_itself,
    inline,
    is_from_outside,
    terminator,
)
from pyir.ir import IntegerAttr, Value, i1, index
from pyir.rewrite import Rewriter, canonicalization
from pyir.rewrite.guards import defined_by, is_constant, is_empty, same, terminator_of


def _number(value: int | Value, unsigned: bool = False) -> int | None:
    if isinstance(value, int):
        return value
    constant = value.constant_attribute
    if not isinstance(constant, IntegerAttr):
        return None
    if unsigned:
        return constant.unsigned_value
    return -constant.value if constant.value is True else constant.value


def _distance(lower: int | Value, upper: int | Value, unsigned: bool) -> int | None:
    """`upper - lower` with no wrapping, if that is known."""
    if lower is upper:
        return 0
    start, stop = _number(lower, unsigned), _number(upper, unsigned)
    if start is not None and stop is not None:
        return stop - start
    sum = None if isinstance(upper, int) else upper.defining_op
    if isinstance(sum, arith.AddI) and sum.lhs is lower:
        return (
            _number(sum.rhs, unsigned) if ("nuw" if unsigned else "nsw") in sum.overflow else None
        )
    return None


def _trip_count(
    lower: int | Value, upper: int | Value, step: int | Value, unsigned: bool = False
) -> int | None:
    distance = _distance(lower, upper, unsigned)
    if distance is None or distance <= 0:
        return None if distance is None else 0
    stride = _number(step, unsigned)
    return None if stride is None or stride <= 0 else -(-distance // stride)


@canonicalization(
    benefit=2,
    when=is_constant("lower_bound") & is_constant("upper_bound")
    | same("lower_bound", "upper_bound")
    | defined_by("upper_bound", arith.AddI, where=is_constant("rhs")),
)
def unroll_short_loop(op: For, rewriter: Rewriter) -> Sequence[Value] | None:
    """A loop of no trips is its initial values, and one of one trip is its body."""
    lower, upper, step, *initial = op.operands
    trips = _trip_count(lower, upper, step, op.unsigned)
    if trips is None or (trips > 1 and not initial):
        return None
    body = op.body
    yielded = terminator(body).operands
    if feeds_itself(op, [lower, *initial, *yielded]):
        return None
    if trips < 2:
        return inline(rewriter, body, op, [lower, *initial]) if trips else initial
    for result, value in zip(op.results, yielded, strict=True):
        if is_from_outside(value, body, op):
            result.replace_all_uses_with(value)
    return None


@canonicalization(when=~is_empty("init_args"))
def drop_needless_iter_args(op: For, rewriter: Rewriter) -> None:
    """A value is not carried if it never changes, repeats another, or is never looked at."""
    body, initial = op.body, op.init_args
    last = terminator(body)
    if feeds_itself(op, initial):
        return
    dropped: set[int] = set()
    firsts: dict[tuple[Value, Value], tuple[Value, Value]] = {}
    for position, (start, argument, result) in enumerate(
        zip(initial, op.iter_args, op.results, strict=True)
    ):
        following = last.operands[position]
        if following is argument or following is start:
            inside, outside = start, start
        elif not (argument.has_uses or result.has_uses):
            dropped.add(position)
            continue
        else:
            inside, outside = firsts.setdefault((start, following), (argument, result))
        if inside is not argument:
            argument.replace_all_uses_with(inside)
            result.replace_all_uses_with(outside)
            dropped.add(position)
    drop_operands(last, dropped)
    drop_arguments(rewriter, body, dropped, first=1)
    drop_operands(op, dropped, first=3)
    drop_results(rewriter, op, dropped)


@canonicalization(benefit=3, when=terminator_of("before_region", where=is_constant("condition", 0)))
def inline_while_that_never_repeats(op: While, rewriter: Rewriter) -> list[Value] | None:
    """If the condition is false, only the `before` block runs, once."""
    if feeds_itself(op, [*op.operands, *terminator(op.before_block).operands]):
        return None
    return inline(rewriter, op.before_block, op, op.init_args)[1:]


@canonicalization(benefit=2, when=~is_empty("init_args"))
def drop_needless_while_arguments(op: While, rewriter: Rewriter) -> None:
    """The `before` block needs no argument that is unused or never changes."""
    before, after = op.before_block, op.after_block
    passed, last = terminator(before).operands[1:], terminator(after)
    dropped = set()
    for start, argument in zip(op.init_args, before.arguments, strict=True):
        following = last.operands[argument.index]
        if following.parent_block is after and following.defining_op is None:
            following = passed[following.index]
        if following is argument or following is start or not argument.has_uses:
            argument.replace_all_uses_with(start)
            dropped.add(argument.index)
    drop_operands(last, dropped)
    drop_arguments(rewriter, before, dropped)
    drop_operands(op, dropped)


@canonicalization(when=~is_empty("results"))
def drop_needless_while_results(op: While, rewriter: Rewriter) -> None:
    """The condition need not pass a value that is unused, repeated, known, or from outside."""
    before, after = op.before_block, op.after_block
    last = terminator(before)
    condition, *passed = last.operands
    dropped = set()
    firsts: dict[Value, tuple[Value, Value]] = {}
    for value, argument, result in zip(passed, after.arguments, op.results, strict=True):
        if not (argument.has_uses or result.has_uses):
            dropped.add(result.index)
            continue
        if is_from_outside(value, before, op):
            inside, outside = value, value
        elif value is condition:
            inside, outside = arith.Constant(True, i1).result, arith.Constant(False, i1).result
        else:
            inside, outside = firsts.setdefault(value, (argument, result))
        if inside is not argument:
            argument.replace_all_uses_with(inside)
            result.replace_all_uses_with(outside)
            dropped.add(result.index)
    drop_operands(last, dropped, first=1)
    drop_arguments(rewriter, after, dropped)
    drop_results(rewriter, op, dropped)


@canonicalization
def unroll_short_nest(op: Parallel | Forall, rewriter: Rewriter) -> Sequence[Value] | None:
    """A nest with no trips along some dimension, or with one along all, is not a loop."""
    trips = list(map(_trip_count, op.lower_bounds, op.upper_bounds, op.steps))
    initial = op.init_args if isinstance(op, Parallel) else op.outputs
    last = terminator(op.body)
    if feeds_itself(op, [*op.operands, *last.operands]):
        return None
    if 0 in trips:
        return initial
    if any(count != 1 for count in trips) or (isinstance(op, Forall) and (initial or op.mapping)):
        return None
    starts = [
        arith.Constant(start, index).result if isinstance(start, int) else start
        for start in op.lower_bounds
    ]
    rewriter.inline_block(op.body, op, starts)
    totals = [
        inline(rewriter, reduction.entry_block, op, [start, value])[0]
        for start, value, reduction in zip(initial, last.operands, last.regions, strict=False)
    ]
    last.erase()
    return totals
