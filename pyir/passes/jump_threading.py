"""Skip the tests whose outcome is known from the way that control came.

Algorithm:  a comparison that a dominating branch has decided becomes a constant. Where an edge
            decides the branch of its target, by the values that it passes or by the branches
            before it, it gets a copy of the target that jumps straight on. SSA form is mended once
            for all the copies, and the CFG is tidied as by `SimplifyCFG`.
Invariant:  loop headers are not copied, so no loop gains a second way in. Nor are calls, ops with
            regions and ops with unknown effects.
Complexity: up to three rounds of O((ops + new operands) log blocks). A round copies a block at most
            once for each of its successors, and leaves blocks alone once their values would need
            more new arguments than the size of the region allows.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir.ir import Region
from pyir.passes._branches import Threader
from pyir.passes._kernel_pass import BRANCH_TALLIES, KernelPass, checked_size
from pyir.rewrite import Rewriter

__all__ = ["JumpThreading"]


class JumpThreading(KernelPass):
    """Decide conditions from earlier branches, copying blocks of up to `max_size` ops to do so."""

    name = "jump-threading"
    _tallies = (*BRANCH_TALLIES, "blocks copied", "conditions decided")

    def __init__(self, max_size: int = 6) -> None:
        self.max_size = checked_size("max_size", max_size)

    def _kernel(self, rewriter: Rewriter, regions: Sequence[Region]) -> Threader:
        return Threader(rewriter, 0, self.max_size)
