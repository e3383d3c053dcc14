"""Dominance frontiers."""

from __future__ import annotations

from collections.abc import Iterable

from pyir._storage._handles import Block, Region
from pyir.analysis._graph import merge_points


class DominanceFrontiers:
    """Where the dominance of a region's blocks ends. Unreachable blocks are left out.

    Each question reads the CFG as it then is, in time that is near-linear in its size.
    """

    def __init__(self, region: Region) -> None:
        if not isinstance(region, Region):
            raise TypeError(f"expected a region, not {type(region).__name__}")
        self._region = region

    def of(self, block: Block) -> list[Block]:
        """The blocks that have a predecessor which `block` dominates, but are not below it."""
        return merge_points(self._region, [block], False)

    def iterated(self, blocks: Iterable[Block]) -> list[Block]:
        """Their frontiers, the frontiers of those, and so on.

        These are the blocks that may need an argument for a variable that `blocks` assign.
        """
        return merge_points(self._region, list(blocks), True)
