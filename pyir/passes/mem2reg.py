"""Turn variables in memory into SSA values.

Algorithm:  a slot qualifies if it is only loaded and stored, as one type and in one cell. The
            iterated dominance frontier of its stores gives the blocks that might need an argument,
            and only those that a load depends on get one. An op whose regions store to the slot
            carries its value through them, as its `RegionFlow` says. A slot that is never read is
            erased whatever its shape.
Invariant:  a slot is promoted whole or not at all: every slot is planned before anything is edited.
Complexity: O((ops + new operands) log blocks) for the usual slot, whose frontier is small.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir.ir import Region
from pyir.passes._kernel_pass import KernelPass
from pyir.passes._memory import Promoter
from pyir.rewrite import Rewriter

__all__ = ["Mem2Reg"]


class Mem2Reg(KernelPass):
    """Replace the loads of each slot that holds one value with what was last stored in it."""

    name = "mem2reg"
    _tallies = ("slots promoted", "unread slots erased")

    def _kernel(self, rewriter: Rewriter, regions: Sequence[Region]) -> Promoter:
        return Promoter(rewriter)
