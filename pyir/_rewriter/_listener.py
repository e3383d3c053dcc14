"""The interface through which edits are reported."""

from __future__ import annotations

from collections.abc import Sequence

from pyir._storage._handles import Block, BlockArgument, Operation, Region, Value
from pyir.errors import DefinitionError


class Listener:
    """Hears of every edit that a rewriter or a pass makes. Override what you need.

    A listener may read the IR, but an attempt to edit it raises `IRError`. If a listener raises,
    the edit in progress is completed, unreported, and the exception then goes to the caller. In a
    shipped pass or a pattern, the whole rewrite is completed first.
    """

    def __init_subclass__(cls, **keywords: object) -> None:
        super().__init_subclass__(**keywords)
        events = [name for name in vars(Listener) if name.startswith("notify_")]
        for name in vars(cls):
            if name.startswith("notify_") and name not in events:
                raise DefinitionError(
                    f"{cls.__name__}.{name} would never be called: there are {', '.join(events)}"
                )

    def notify_operation_inserted(self, op: Operation, previous: Block | None) -> None:
        """An op is new, or has been moved from the block `previous`."""

    def notify_operation_modified(self, op: Operation) -> None:
        """An op's operands, successors, attributes, result types or location have changed."""

    def notify_operation_replaced(self, op: Operation, values: Sequence[Value]) -> None:
        """An op is about to be replaced. "Modified" follows for each user, then "erased"."""

    def notify_operation_erased(self, op: Operation) -> None:
        """An op is about to be erased. Its regions are empty by now.

        In a cycle it may still have uses, and reading an operand may raise `ErasedError`.
        """

    def notify_operation_detached(self, op: Operation) -> None:
        """An op is about to leave its block. If it is put back, it is reported as new."""

    def notify_block_inserted(self, block: Block, previous: Region | None) -> None:
        """A block is new, or has been moved from the region `previous`."""

    def notify_block_erased(self, block: Block) -> None:
        """A block, empty by now, is about to be erased together with its arguments."""

    def notify_argument_inserted(self, argument: BlockArgument) -> None:
        """A block has gained an argument."""

    def notify_argument_modified(self, argument: BlockArgument) -> None:
        """A block argument's type has changed."""

    def notify_argument_erased(self, argument: BlockArgument) -> None:
        """An argument is about to be removed from a block that stays."""
