"""Which values are still needed where."""

from __future__ import annotations

from pyir._storage._handles import Block, Operation, Region, Value


class Liveness:
    """The values that are live at the start and at the end of each block of a region.

    A value is live at a point if some path from there uses it before it is defined again. A use
    inside an op's regions counts as a use by that op. It takes time in proportion to the answers.
    """

    def __init__(self, region: Region) -> None:
        if not isinstance(region, Region):
            raise TypeError(f"expected a region, not {type(region).__name__}")
        self._live_in: dict[Block, dict[Value, None]] = {block: {} for block in region.blocks}
        self._live_out: dict[Block, dict[Value, None]] = {block: {} for block in region.blocks}
        for block in region.blocks:
            ops = list(block.walk())
            local: set[Value] = set(block.arguments)
            for op in ops:
                local.update(op.results)
                for inner in (inner for each in op.regions for inner in each.blocks):
                    local.update(inner.arguments)
            for value in (value for op in ops for value in op.operands if value not in local):
                self._spread(value, block)

    def _spread(self, value: Value, user: Block) -> None:
        home, pending = value.parent_block, [user]
        while pending:
            block = pending.pop()
            if block is not home and value not in self._live_in[block]:
                self._live_in[block][value] = None
                for source in filter(self._live_out.__contains__, block.predecessors):
                    self._live_out[source][value] = None
                    pending.append(source)

    def live_in(self, block: Block) -> list[Value]:
        """The values from elsewhere that the block, or one after it, uses."""
        return list(self._live_in[self._own(block)])

    def live_out(self, block: Block) -> list[Value]:
        """The values that are live at the start of one of the block's successors."""
        return list(self._live_out[self._own(block)])

    def is_live_after(self, value: Value, op: Operation) -> bool:
        """Whether the value is still needed after `op`, which is directly in the region."""
        block = self._own(op.parent_block)
        producer = value.defining_op
        if (
            producer is not None
            and producer.parent_block is block
            and op.is_before_in_block(producer)
        ):
            return False
        if value in self._live_out[block]:
            return True
        for use in value.uses:
            user: Operation | None = use.owner
            while user is not None and user.parent_block is not block:
                user = user.parent_op
            if user is not None and op.is_before_in_block(user):
                return True
        return False

    def _own(self, block: Block | None) -> Block:
        if block is None or block not in self._live_in:
            raise ValueError("the block was not in the region when its liveness was computed")
        return block
