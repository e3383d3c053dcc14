"""Tidy the branches of any dialect.

Algorithm:  sweep each CFG until nothing changes. Send edges past blocks that only jump; replace
            arguments that always get one value; turn a branch with a constant condition, or with
            equal edges, into a jump; turn one whose ways soon meet again into selects; join a
            block to its only predecessor; erase what can no longer be reached.
Invariant:  a loop keeps its header, a landing pad and a block with a taken address stay blocks of
            their own, and only cheap, pure ops run where they did not before.
Complexity: O(ops + edges) a sweep, and at most 12 sweeps.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir.ir import Region
from pyir.passes._branches import Cleaner
from pyir.passes._kernel_pass import BRANCH_TALLIES, KernelPass, checked_size
from pyir.rewrite import Rewriter

__all__ = ["SimplifyCFG"]


class SimplifyCFG(KernelPass):
    """Remove needless blocks, branches and block arguments.

    A branch becomes selects if they and the ops of its two ways number at most `speculate`.
    """

    name = "simplify-cfg"
    _tallies = BRANCH_TALLIES

    def __init__(self, speculate: int = 2) -> None:
        self.speculate = checked_size("speculate", speculate)

    def _kernel(self, rewriter: Rewriter, regions: Sequence[Region]) -> Cleaner:
        return Cleaner(rewriter, self.speculate)
