"""The canonicalizations of the scf loops."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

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
from pyir.ir import Attribute, IntegerAttr, Operation, Value, i1, index
from pyir.rewrite import Rewriter, pattern
from pyir.rewrite.guards import defined_by, is_constant, is_empty, repeats, same, terminator_of


def _number(constant: Attribute | None, unsigned: bool) -> int | None:
    if not isinstance(constant, IntegerAttr):
        return None
    return constant.unsigned_value if unsigned else constant.signed_value


@lru_cache(maxsize=256)
def _constant_trip_count(unsigned: bool, *limits: Attribute | None) -> int | None:
    start, stop, step = (_number(limit, unsigned) for limit in limits)
    if start is None or stop is None:
        return None
    if stop <= start:
        return 0
    return None if step is None or step <= 0 else -((start - stop) // step)


def _trip_count(lower: Value, upper: Value, step: Value, unsigned: bool = False) -> int | None:
    if lower is upper:
        return 0
    start, stop = lower.constant_attribute, upper.constant_attribute
    if stop is None and isinstance(sum := upper.defining_op, arith.AddI) and sum.lhs is lower:
        if ("nuw" if unsigned else "nsw") not in sum.overflow.flags:
            return None
        start, stop = IntegerAttr(0, lower.type), sum.rhs.constant_attribute
    return _constant_trip_count(unsigned, start, stop, step.constant_attribute)


def _mixed_trip_count(lower: int | Value, upper: int | Value, step: int | Value) -> int | None:
    if isinstance(lower, Value) and isinstance(upper, Value) and isinstance(step, Value):
        return _trip_count(lower, upper, step)
    constants = [
        IntegerAttr(limit, index) if isinstance(limit, int) else limit.constant_attribute
        for limit in (lower, upper, step)
    ]
    return _constant_trip_count(False, *constants)


@pattern(
    benefit=2,
    when=is_constant("lower_bound")
    & is_constant("upper_bound")
    & ~(is_empty("results") & repeats())
    | same("lower_bound", "upper_bound")
    | defined_by("upper_bound", arith.AddI, where=is_constant("rhs")),
)
def unroll_short_loop(op: For, rewriter: Rewriter) -> Sequence[Value] | None:
    """A loop of no trips is its initial values, and one of one trip is its body."""
    trips = _trip_count(op.lower_bound, op.upper_bound, op.step, op.unsigned)
    if trips is None or (trips > 1 and not op.results):
        return None
    body, lower, initial = op.body, op.lower_bound, op.init_args
    yielded = terminator(body).operands
    if feeds_itself(op, [lower, *initial, *yielded]):
        return None
    if trips < 2:
        return inline(rewriter, body, op, [lower, *initial]) if trips else initial
    for result, value in zip(op.results, yielded, strict=True):
        if is_from_outside(value, body, op):
            result.replace_all_uses_with(value)
    return None


def _reached(starts: Iterable[int], edges: Iterable[tuple[int, int]]) -> set[int]:
    successors: dict[int, list[int]] = {}
    for source, target in edges:
        successors.setdefault(source, []).append(target)
    pending, reached = list(starts), set()
    while pending:
        if (position := pending.pop()) not in reached:
            reached.add(position)
            pending += successors.get(position, ())
    return reached


def _varying_places(
    initial: Sequence[Value], arguments: Sequence[Value], yielded: Sequence[Value]
) -> set[int]:
    """Which of a loop's arguments may come to differ from their initial values."""
    places: dict[Value, int] = {argument: place for place, argument in enumerate(arguments)}
    handed = [(places[value], place) for place, value in enumerate(yielded) if value in places]
    changed = [
        place
        for place, (start, value) in enumerate(zip(initial, yielded, strict=True))
        if (initial[places[value]] if value in places else value) is not start
    ]
    return _reached(changed, handed)


def _forward_iter_args(op: For, last: Operation) -> None:
    """Use the initial value for what never changes, and one of any that are always equal."""
    initial, arguments, yielded = op.init_args, op.iter_args, tuple(last.operands)
    varying = _varying_places(initial, arguments, yielded)
    firsts: dict[tuple[Value, Value], tuple[Value, Value]] = {}
    for place, (start, argument, result) in enumerate(
        zip(initial, arguments, op.results, strict=True)
    ):
        inside = outside = start
        if place in varying:
            inside, outside = firsts.setdefault((start, yielded[place]), (argument, result))
        if inside is not argument:
            argument.replace_all_uses_with(inside)
            result.replace_all_uses_with(outside)


def _unneeded_iter_args(op: For, last: Operation) -> set[int]:
    """The places of the values that are at most handed on to others of their kind."""
    arguments, results = op.iter_args, op.results
    places: dict[Value, int] = {argument: place for place, argument in enumerate(arguments)}
    used = [
        place
        for place, argument in enumerate(arguments)
        if results[place].has_uses or any(user is not last for user in argument.users)
    ]
    sources = [
        (place, places[value]) for place, value in enumerate(last.operands) if value in places
    ]
    return set(range(len(arguments))) - _reached(used, sources)


@pattern(when=~is_empty("init_args"))
def drop_needless_iter_args(op: For, rewriter: Rewriter) -> None:
    """A value is not carried if it never changes, repeats another, or is never looked at."""
    if feeds_itself(op, op.init_args):
        return
    last = terminator(op.body)
    _forward_iter_args(op, last)
    dropped = _unneeded_iter_args(op, last)
    drop_operands(last, dropped)
    drop_arguments(rewriter, op.body, dropped, first=1)
    drop_operands(op, dropped, first=3)
    drop_results(rewriter, op, dropped)


@pattern(benefit=3, when=terminator_of("before_region", where=is_constant("condition", 0)))
def inline_while_that_never_repeats(op: While, rewriter: Rewriter) -> list[Value] | None:
    """If the condition is false, only the `before` block runs, once."""
    if feeds_itself(op, [*op.operands, *terminator(op.before_block).operands]):
        return None
    return inline(rewriter, op.before_block, op, op.init_args)[1:]


@pattern(benefit=2, when=~is_empty("init_args"))
def drop_needless_while_arguments(op: While, rewriter: Rewriter) -> None:
    """The `before` block needs no argument that is unused or never changes."""
    before, after = op.before_block, op.after_block
    passed, last = terminator(before).operands[1:], terminator(after)
    returning: dict[Value, Value] = dict(zip(after.arguments, passed, strict=True))
    following = [returning.get(value, value) for value in last.operands]
    initial, arguments = op.init_args, tuple(before.arguments)
    varying = _varying_places(initial, arguments, following)
    dropped = {each.index for each in arguments if each.index not in varying or not each.has_uses}
    for place in sorted(dropped):
        arguments[place].replace_all_uses_with(initial[place])
    drop_operands(last, dropped)
    drop_arguments(rewriter, before, dropped)
    drop_operands(op, dropped)


@pattern(when=~is_empty("results"))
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


@pattern
def unroll_short_nest(op: Parallel | Forall, rewriter: Rewriter) -> Sequence[Value] | None:
    """A nest with no trips along some dimension, or with one along all, is not a loop."""
    if not len(op.lower_bounds) == len(op.upper_bounds) == len(op.steps):
        return None
    trips = list(map(_mixed_trip_count, op.lower_bounds, op.upper_bounds, op.steps))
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
