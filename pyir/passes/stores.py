"""Erase stores that make no difference.

Algorithm:  from each store, copy or fill, search forward along all paths for something that hides
            it: a write that covers it, or the end of its slot's life. A store of the value that
            its block has just shown to be there goes too.
Invariant:  the search gives up at whatever may read the place. For memory that outlives the
            function, it also gives up at whatever may throw or stop the program.
Complexity: O(ops): each search takes a few hundred steps at most.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir.ir import Region
from pyir.passes._kernel_pass import KernelPass, sees_callees
from pyir.passes._memory import StoreEliminator
from pyir.rewrite import Rewriter

__all__ = ["EliminateDeadStores"]


class EliminateDeadStores(KernelPass):
    """Erase the stores that are never read, and those that change nothing."""

    name = "eliminate-dead-stores"
    _tallies = ("unread stores erased", "unchanging stores erased")

    def _kernel(self, rewriter: Rewriter, regions: Sequence[Region]) -> StoreEliminator:
        return StoreEliminator(rewriter, sees_callees(regions))
