"""Replace loads whose value is already known.

Algorithm:  from each load, search backward along all paths for a load or store of the same place,
            giving up at anything that may write there. Addresses are followed through the block
            arguments that they start from. Different values on different paths meet in new block
            arguments. If just one edge into the load's block lacks a value, the load moves there.
Invariant:  no path gains a load, and only plain loads are touched.
Complexity: O(ops): each search takes a few hundred steps at most.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir.ir import Region
from pyir.passes._kernel_pass import KernelPass, sees_callees
from pyir.passes._memory import LoadEliminator
from pyir.rewrite import Rewriter

__all__ = ["EliminateRedundantLoads"]


class EliminateRedundantLoads(KernelPass):
    """Replace a load with what an earlier load or store has shown to be there."""

    name = "eliminate-redundant-loads"
    _tallies = ("loads forwarded", "loads merged", "loads moved to an edge", "constants loaded")

    def _kernel(self, rewriter: Rewriter, regions: Sequence[Region]) -> LoadEliminator:
        return LoadEliminator(rewriter, sees_callees(regions))
