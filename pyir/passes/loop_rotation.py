"""Move the test of a loop in a CFG from its top to its bottom.

Algorithm:  give the edges into the loop a copy of its header. The copy decides whether the loop
            runs at all, and the header is left at the end of each round. SSA form is mended once
            for all the loops, and the CFG is tidied as by `SimplifyCFG`.
Invariant:  every path runs the same ops as before. A loop that has a test at its bottom is left
            alone, so running the pass again changes nothing more.
Complexity: O((ops + new operands) log blocks).
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir.ir import Region
from pyir.passes._branches import Rotator
from pyir.passes._kernel_pass import BRANCH_TALLIES, KernelPass, checked_size
from pyir.rewrite import Rewriter

__all__ = ["RotateLoops"]


class RotateLoops(KernelPass):
    """Turn `while` loops into guarded `do` loops, if their test has at most `max_size` ops.

    The body is then known to run, so that its loads and divisions can be hoisted.
    """

    name = "rotate-loops"
    _tallies = (*BRANCH_TALLIES, "loops rotated")

    def __init__(self, max_size: int = 16) -> None:
        self.max_size = checked_size("max_size", max_size)

    def _kernel(self, rewriter: Rewriter, regions: Sequence[Region]) -> Rotator:
        return Rotator(rewriter, 0, self.max_size)
