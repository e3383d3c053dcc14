"""Erase the ops and block arguments that nothing live depends on.

Algorithm:  optimistic liveness. Terminators, symbols and ops with lasting effects are live if the
            op around them is; a live op makes its operands live; a forwarded operand is live only
            if its block argument is. All else goes, dead cycles included.
Invariant:  entry arguments, produced arguments and the arguments of a block with an edge that
            cannot be edited stay. Unreachable blocks count as any other, so they stay valid.
Complexity: O(ops + uses + edges) time and space, no recursion.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir._handles import Region
from pyir.passes._liveness import find_dead_code
from pyir.passes.base import Pass
from pyir.rewrite import Rewriter


class RegionDCE(Pass):
    """Erase dead ops, dead block arguments and the operands forwarded to them."""

    name = "region-dce"

    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Erase the dead code in `regions`, at any depth, and return whether there was any."""
        changed = False
        pending = list(regions)
        for region in pending:
            if region.is_erased and changed:
                continue  # it was given as well as a region around it
            dead, isolated_regions = find_dead_code(region)
            pending += isolated_regions
            if dead:
                rewriter.erase_all(dead)
                changed = True
        return changed


def run_region_dce(rewriter: Rewriter, regions: Sequence[Region]) -> bool:
    """Run `RegionDCE` on `regions`, and return whether anything changed."""
    return RegionDCE().run_on_regions(rewriter, regions)
