"""Erase the blocks that control can never enter.

Algorithm:  flood each CFG from its entry, and from the blocks whose address is taken; erase
            whatever stays unmarked.
Invariant:  what stays uses no value or block of what goes, so the dead blocks go as one group,
            even when they form cycles.
Complexity: O(ops + edges) time, O(blocks) space, no recursion.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir._region_passes._reachability import unreachable_blocks
from pyir._region_passes._scoped_pass import ScopedPass
from pyir._region_passes._scopes import Survey
from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Region

__all__ = ["EraseUnreachableBlocks", "erase_unreachable_blocks"]


class EraseUnreachableBlocks(ScopedPass):
    """Erase the blocks that no path from their region's entry reaches."""

    name = "erase-unreachable-blocks"

    def _run_on_scope(self, rewriter: Rewriter, survey: Survey) -> bool:
        changed = False
        for region in survey.cfgs:
            if region is survey.scope and survey.is_ordered:
                continue
            if not region.is_erased and (dead := unreachable_blocks(region)):
                rewriter.erase_all(dead)
                changed = True
        return changed


def erase_unreachable_blocks(rewriter: Rewriter, regions: Sequence[Region]) -> bool:
    """Run `EraseUnreachableBlocks` on `regions`, and return whether anything changed."""
    return EraseUnreachableBlocks().run_on_regions(rewriter, regions)
