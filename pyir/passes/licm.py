"""Loop-invariant code motion, for `LoopLike` ops and for the natural loops of a CFG.

Algorithm:  inner loops first, and definitions before uses, move each op that uses nothing from its
            loop to just before the loop, and then try the next loop out. A loop in a CFG is given
            a preheader when it first needs one.
Invariant:  an op that might trap, and a load from an address that is not known to be readable,
            move only if they would have run anyway. A load also needs a loop that cannot write
            to its place.
Complexity: O(ops): an op leaves at most 64 loops in one run.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir.ir import Region
from pyir.passes._kernel_pass import KernelPass, sees_callees
from pyir.passes._memory import Hoister
from pyir.rewrite import Rewriter

__all__ = ["LoopInvariantCodeMotion"]


class LoopInvariantCodeMotion(KernelPass):
    """Move what is the same in every round of a loop to before the loop."""

    name = "loop-invariant-code-motion"
    _tallies = ("ops hoisted", "loads hoisted")

    def _kernel(self, rewriter: Rewriter, regions: Sequence[Region]) -> Hoister:
        return Hoister(rewriter, sees_callees(regions))
