"""The canonicalizations of `scf.if`, `scf.index_switch` and `scf.execute_region`."""

from __future__ import annotations

from pyir.dialects import arith
from pyir.dialects.scf._branches import ExecuteRegion, If, IndexSwitch
from pyir.dialects.scf._surgery import (
    drop_operands,
    drop_results,
    feeds_itself,
    inline,
    is_from_outside,
    terminator,
)
from pyir.dialects.scf._terminators import Yield
from pyir.ir import Block, IntegerAttr, Operation, Value, i1
from pyir.rewrite import Rewriter, canonicalization
from pyir.rewrite.guards import (
    defined_by,
    defined_outside,
    is_constant,
    is_empty,
    is_unused,
    terminator_of,
)

# How many ops around one are asked about its condition. Asking all would be quadratic in depth.
_SEARCH_DEPTH = 8


def _replace_by_block(op: Operation, block: Block, rewriter: Rewriter) -> list[Value] | None:
    return None if feeds_itself(op, terminator(block).operands) else inline(rewriter, block, op)


@canonicalization(benefit=3, when=is_constant("condition"))
def take_known_branch(op: If, rewriter: Rewriter) -> list[Value] | None:
    """A constant condition leaves one block, or none."""
    condition = op.condition.constant_attribute
    if not isinstance(condition, IntegerAttr):
        return None
    chosen = op.then_region if condition.value else op.else_region
    return _replace_by_block(op, chosen.entry_block, rewriter) if chosen.blocks else []


@canonicalization(benefit=3, when=is_constant("selector") | is_empty("case_regions"))
def take_known_case(op: IndexSwitch, rewriter: Rewriter) -> list[Value] | None:
    """A constant selector, or having no cases, leaves one block."""
    selector = op.selector.constant_attribute
    if op.cases and not isinstance(selector, IntegerAttr):
        return None
    chosen = op._region_for(selector.value if isinstance(selector, IntegerAttr) else 0).entry_block
    return None if chosen.arguments else _replace_by_block(op, chosen, rewriter)


@canonicalization(benefit=3)
def inline_single_block(op: ExecuteRegion, rewriter: Rewriter) -> list[Value] | None:
    """A region of one block needs no op around it."""
    if op.no_inline or len(op.region.blocks) > 1 or not isinstance(terminator(op.body), Yield):
        return None
    return _replace_by_block(op, op.body, rewriter)


def _yields(op: Operation) -> list[Operation] | None:
    """The ops that pass results out of `op`, or None if one of another kind might."""
    lasts = [terminator(block) for region in op.regions for block in region.blocks]
    exits = [last for last in lasts if not last.successors]
    return exits if all(isinstance(last, Yield) for last in exits) else None


@canonicalization(benefit=2, when=is_unused("results"))
def drop_unused_results(op: If | IndexSwitch | ExecuteRegion, rewriter: Rewriter) -> None:
    """What is not used need not be yielded."""
    if (yields := _yields(op)) is not None:
        unused = {result.index for result in op.results if not result.has_uses}
        for last in yields:
            drop_operands(last, unused)
        drop_results(rewriter, op, unused)


@canonicalization(when=~is_empty("results"))
def forward_common_results(op: IndexSwitch | ExecuteRegion) -> None:
    """A result is a value from outside if every block yields that."""
    if not (yields := _yields(op)):
        return
    for result, first, *others in zip(op.results, *[last.operands for last in yields], strict=True):
        home = first.parent_block
        is_outer = home is not None and home.parent_op is not op and first.defining_op is not op
        if is_outer and all(other is first for other in others):
            result.replace_all_uses_with(first)


_YIELDS_OUTER = defined_outside("values")


@canonicalization(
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


@canonicalization(
    when=is_empty("results")
    & terminator_of("else_region", where=is_empty("values"))
    & is_empty("else_region")
)
def drop_empty_else(op: If, rewriter: Rewriter) -> None:
    """An `else` that does nothing is left out."""
    rewriter.erase_block(op.else_block)


@canonicalization(when=defined_by("condition", arith.XOrI, where=is_constant("rhs", -1)))
def swap_negated_branches(op: If) -> None:
    """Testing the opposite is swapping the blocks."""
    negation = op.condition.defining_op
    if op.has_else and isinstance(negation, arith.XOrI) and negation.lhs is not op.condition:
        first, second = op.then_block, op.else_block
        op.else_region.insert(first)
        op.then_region.insert(second)
        op.condition = negation.lhs


@canonicalization(benefit=2, when=defined_outside("condition") & ~is_constant("condition"))
def use_known_condition(op: If | arith.Select) -> None:
    """Inside a block of an `scf.if`, its condition is known."""
    condition, region = op.condition, op.parent_region
    for _ in range(_SEARCH_DEPTH):
        if region is None or region is condition.parent_region:
            return
        owner = region.parent_op
        if isinstance(owner, If) and owner.condition is condition:
            op.condition = arith.Constant(region.index == 0, i1)
            return
        region = owner.parent_region
