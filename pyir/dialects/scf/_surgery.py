"""The edits that the scf patterns are made of."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from pyir.ir import Block, Operation, Value
from pyir.rewrite import Rewriter

_T = TypeVar("_T")


def terminator(block: Block) -> Operation:
    return block.operations[-1]


def without(items: Iterable[_T], positions: Collection[int]) -> list[_T]:
    return [item for position, item in enumerate(items) if position not in positions]


def is_from_outside(value: Value, block: Block, op: Operation) -> bool:
    """Whether a value that `block` of `op` uses could be used in place of `op`.

    In a graph region an op's own results are visible inside it.
    """
    return value.parent_block is not block and value.defining_op is not op


def inline(
    rewriter: Rewriter, block: Block, place: Operation, arguments: Sequence[Value] = ()
) -> list[Value]:
    """Move a block's ops before `place`, less the terminator, and return what that passed."""
    last = terminator(block)
    rewriter.inline_block(block, place, arguments)
    passed = list(last.operands)
    last.erase()
    return passed


def feeds_itself(op: Operation, values: Iterable[Value]) -> bool:
    """Whether replacing `op` by `values` would use its own results, as a graph region allows."""
    return any(value.defining_op is op for value in values)


def drop_operands(op: Operation, positions: Collection[int], first: int = 0) -> None:
    """Remove operands, counting positions from `first`."""
    if positions:
        op.operands = [*op.operands[:first], *without(op.operands[first:], positions)]


def drop_arguments(
    rewriter: Rewriter, block: Block, positions: Collection[int], first: int = 0
) -> None:
    if positions:
        rewriter.erase_all([block.arguments[first + position] for position in sorted(positions)])


def with_results(rewriter: Rewriter, op: Operation, results: Sequence[Value]) -> Operation:
    """Replace `op` by one that takes over its regions, and whose results take over from these."""
    with rewriter.at(op):
        successor = Operation.create(
            op.name,
            op.operands,
            [result.type for result in results],
            properties=op.properties,
            attributes=op.attributes,
            regions=len(op.regions),
            location=op.location,
        )
    for old, new in zip(op.regions, successor.regions, strict=True):
        rewriter.inline_region(old, new)
    for result, replacement in zip(results, successor.results, strict=True):
        replacement.name = result.name
        result.replace_all_uses_with(replacement)
    op.erase()
    return successor


def drop_results(rewriter: Rewriter, op: Operation, positions: Collection[int]) -> None:
    """Replace `op` by one that lacks some unused results."""
    if positions:
        with_results(rewriter, op, without(op.results, positions))


def substitute(ops: Iterable[Operation], replacements: Mapping[Value, Value]) -> None:
    for op in ops:
        for position, operand in enumerate(op.operands):
            if operand in replacements:
                op.operands[position] = replacements[operand]
