"""The canonicalizations of `scf.if`, `scf.index_switch` and `scf.execute_region`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyir.dialects import arith, cf, func
from pyir.dialects._earlier import moved_pattern
from pyir.dialects.scf._branches import ExecuteRegion, If, IndexSwitch
from pyir.dialects.scf._surgery import (
    drop_operands,
    drop_results,
    feeds_itself,
    inline,
    is_from_outside,
    substitute,
    terminator,
    with_results,
)
from pyir.dialects.scf._terminators import Yield
from pyir.ir import Block, Operation, Region, Value, i1
from pyir.rewrite import Rewriter, pattern
from pyir.rewrite.guards import (
    defined_by,
    defined_outside,
    follows,
    is_constant,
    is_empty,
    is_unused,
    is_used_around,
    is_used_inside,
    terminator_of,
)

# Limits that keep long runs and deep nests of ifs linear: how many ops around one are asked about
# its condition, how many inside it are searched or moved, and how many results joining may give.
_SEARCH_DEPTH = 8
_SEARCH_SIZE = 128
_MOST_JOINED_RESULTS = 32


def _replace_by_block(op: Operation, block: Block, rewriter: Rewriter) -> list[Value] | None:
    return None if feeds_itself(op, terminator(block).operands) else inline(rewriter, block, op)


@pattern(benefit=3)
def inline_single_block(op: ExecuteRegion, rewriter: Rewriter) -> list[Value] | None:
    """A region of one block needs no op around it."""
    if op.no_inline or len(op.region.blocks) > 1 or not isinstance(terminator(op.body), Yield):
        return None
    return _replace_by_block(op, op.body, rewriter)


def _has_many_blocks(op: Operation) -> bool:
    return isinstance(op, ExecuteRegion) and not op.no_inline and len(op.region.blocks) > 1


@pattern(benefit=3)
def inline_many_blocks(op: ExecuteRegion, rewriter: Rewriter) -> None:
    """The blocks of a region can join those of a parent that may have many."""
    if not (_has_many_blocks(op) and isinstance(op.parent_op, func.Func | ExecuteRegion)):
        return
    # Splitting the block from its end moves each op once, however many such regions it holds.
    found: list[Operation] = [op]
    later = op.next_op
    while later is not None:
        if _has_many_blocks(later):
            found.append(later)
        later = later.next_op
    for each in reversed(found):
        _inline_graph(each, rewriter)


def _inline_graph(op: Operation, rewriter: Rewriter) -> None:
    head, outer, (inner,) = op.parent_block, op.parent_region, op.regions
    if head is None or outer is None:
        return
    tail = rewriter.split_block(head, op.next_op)
    arguments = [tail.add_argument(result.type, location=op.location) for result in op.results]
    for block in inner.blocks:
        if isinstance(last := terminator(block), Yield):
            with rewriter.at(last):
                cf.Branch(tail(*last.operands)).location = last.location
            last.erase()
    with rewriter.at(op):
        cf.Branch(inner.entry_block()).location = op.location
    rewriter.inline_region(inner, outer, before=tail)
    rewriter.replace_op(op, arguments)


def _yields(op: Operation) -> list[Operation] | None:
    """The ops that pass results out of `op`, or None if one of another kind might."""
    lasts = [terminator(block) for region in op.regions for block in region.blocks]
    exits = [last for last in lasts if not last.successors]
    return exits if all(isinstance(last, Yield) for last in exits) else None


def _drop_unused_results(op: Operation, rewriter: Rewriter) -> None:
    if (yields := _yields(op)) is not None:
        unused = {result.index for result in op.results if not result.has_uses}
        for last in yields:
            drop_operands(last, unused)
        drop_results(rewriter, op, unused)


@pattern(benefit=2, when=is_unused("results"))
def drop_unused_results(op: If | IndexSwitch | ExecuteRegion, rewriter: Rewriter) -> None:
    """What is not used need not be yielded."""
    _drop_unused_results(op, rewriter)


@pattern(when=~is_empty("results"))
def forward_common_results(op: IndexSwitch | ExecuteRegion, rewriter: Rewriter) -> None:
    """A result is a value from outside if every block yields that."""
    if not (yields := _yields(op)):
        return
    for result, first, *others in zip(op.results, *[last.operands for last in yields], strict=True):
        home = first.parent_block
        is_outer = home is not None and home.parent_op is not op and first.defining_op is not op
        if is_outer and all(other is first for other in others):
            result.replace_all_uses_with(first)
    _drop_unused_results(op, rewriter)


_YIELDS_OUTER = defined_outside("values")


@pattern(
    when=terminator_of("then_region", where=_YIELDS_OUTER)
    & terminator_of("else_region", where=_YIELDS_OUTER)
)
def select_outer_values(op: If, rewriter: Rewriter) -> None:
    """A choice between two values from outside is an `arith.select`."""
    first, second = op.then_block, op.else_block
    yielded = zip(op.results, terminator(first).operands, terminator(second).operands, strict=True)
    for result, if_true, if_false in yielded:
        is_outer = is_from_outside(if_true, first, op) and is_from_outside(if_false, second, op)
        if is_outer and result.has_uses and op.condition is not result:
            choice = (
                if_true if if_true is if_false else arith.Select(op.condition, if_true, if_false)
            )
            result.replace_all_uses_with(choice)
    _drop_unused_results(op, rewriter)


@pattern(
    when=is_empty("results")
    & terminator_of("else_region", where=is_empty("values"))
    & is_empty("else_region")
)
def drop_empty_else(op: If, rewriter: Rewriter) -> None:
    """An `else` that does nothing is left out."""
    rewriter.erase_block(op.else_block)


def _tested(op: If) -> tuple[Value, bool]:
    """The value that decides, and what it must be for the `then` block to run."""
    negation = op.condition.defining_op
    if isinstance(negation, arith.XOrI) and negation.rhs.constant is True:
        return negation.lhs, False
    return op.condition, True


@pattern(when=defined_by("condition", arith.XOrI, where=is_constant("rhs", -1)))
def swap_negated_branches(op: If) -> None:
    """Testing the opposite is swapping the blocks."""
    tested, _ = _tested(op)
    # In a graph region, negations can form a ring.
    if op.has_else and tested is not op.condition and not _is_in_graph(op):
        first, second = op.then_block, op.else_block
        op.else_region.insert(first)
        op.then_region.insert(second)
        op.condition = tested


def _is_in_graph(op: Operation) -> bool:
    return op.parent_region is None or op.parent_region.is_graph


def _first_ops(regions: Iterable[Region]) -> list[Operation]:
    """Unlike a walk, this does not list the whole of a block that it only starts."""
    found: list[Operation] = []
    pending = _leading_ops(regions)
    while pending and len(found) < _SEARCH_SIZE:
        found.append(op := pending.pop())
        if (following := op.next_op) is not None:
            pending.append(following)
        if op.regions:
            pending += _leading_ops(op.regions)
    return found


def _leading_ops(regions: Iterable[Region]) -> list[Operation]:
    blocks = [block for region in regions for block in region.blocks if block.operations]
    return [block.operations[0] for block in reversed(blocks)]


def _assume(condition: Value, region: Region) -> None:
    if users := [inner for inner in _first_ops([region]) if condition in inner.operands]:
        substitute(users, {condition: arith.Constant(region.index == 0, i1).result})


@pattern(benefit=2, when=~is_constant("condition") & is_used_inside("condition"))
def assume_condition(op: If) -> None:
    """Inside a block of an `scf.if`, its condition is known."""
    condition = op.condition
    for region in () if condition.has_one_use else op.regions:
        _assume(condition, region)


@pattern(benefit=2, when=is_used_around("condition") & ~is_constant("condition"))
def use_known_condition(op: If | arith.Select) -> None:
    """The same, for the choices that lie further into a block than `assume_condition` looks."""
    condition, region = op.condition, op.parent_region
    for _ in range(_SEARCH_DEPTH):
        if region is None or region is condition.parent_region:
            return
        owner = region.parent_op
        if isinstance(owner, If) and owner.condition is condition:
            op.condition = arith.Constant(region.index == 0, i1)
            return
        region = owner.parent_region


@pattern(when=follows(If))
def join_adjacent_ifs(op: If, rewriter: Rewriter) -> None:
    """Two ifs in a row that test the same value are one."""
    first = op.previous_op
    if not isinstance(first, If) or _tested(first)[0] is not _tested(op)[0] or _is_in_graph(op):
        return
    results, moved = [*first.results, *op.results], _first_ops(op.regions)
    if len(moved) == _SEARCH_SIZE or len(results) > _MOST_JOINED_RESULTS:
        return
    is_opposite = _tested(first)[1] != _tested(op)[1]
    for target, source in zip(first.regions, op.regions[:: -1 if is_opposite else 1], strict=True):
        if source.blocks and target.blocks:
            last = terminator(target.entry_block)
            known = dict(zip(first.results, last.operands, strict=True))
            substitute(source.walk(), known)
            last.operands = [*last.operands, *inline(rewriter, source.entry_block, last)]
        elif source.blocks:
            rewriter.inline_region(source, target)
    if op.results:
        with_results(rewriter, first, results)
    op.erase()


def _passed_when_false(op: If) -> tuple[Value, ...] | None:
    """What the `else` block yields, if that is all it does."""
    if not op.has_else:
        return ()
    last = terminator(op.else_block)
    return tuple(last.operands) if last.previous_op is None else None


@pattern(when=is_empty("else_region") & terminator_of("then_region", where=follows(If)))
def join_nested_ifs(op: If) -> Sequence[Value] | None:
    """An if that holds nothing but another tests both conditions."""
    last = terminator(op.then_block)
    inner = last.previous_op
    if not isinstance(inner, If) or inner.previous_op is not None or _is_in_graph(op):
        return None
    if tuple(last.operands) != inner.results or _passed_when_false(inner) != _passed_when_false(op):
        return None
    _assume(inner.condition, inner.then_region)
    # Unlike `andi`, this gives no poison if the inner condition is poison but never tested.
    inner.condition = arith.Select(op.condition, inner.condition, arith.Constant(False, i1))
    inner.move_before(op)
    return inner.results


__getattr__ = moved_pattern
