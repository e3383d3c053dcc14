"""Erase the ops and block arguments that nothing live depends on.

Algorithm:  optimistic liveness. Terminators, symbols and ops with lasting effects are live if the
            op around them is; a live op makes its operands live; a forwarded operand is live only
            if its block argument is. All else goes, dead cycles included. Only what leads to
            an unused op or to a block argument is ever in doubt, and the rest is passed over.
Invariant:  entry arguments, produced arguments and the arguments of a block with an edge that
            cannot be edited stay. Unreachable blocks count as any other, so they stay valid.
Complexity: O(ops + uses + edges) time and space, no recursion.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir._region_passes._liveness import find_dead_code
from pyir._region_passes._scoped_pass import ScopedPass
from pyir._region_passes._scopes import Survey
from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Region

__all__ = ["RegionDCE", "run_region_dce"]


class RegionDCE(ScopedPass):
    """Erase dead ops, dead block arguments and the operands forwarded to them."""

    name = "region-dce"

    def _run_on_scope(self, rewriter: Rewriter, survey: Survey) -> bool:
        if dead := find_dead_code(survey):
            rewriter.erase_all(dead)
            rewriter.checkpoint()
        return bool(dead)


def run_region_dce(rewriter: Rewriter, regions: Sequence[Region]) -> bool:
    """Run `RegionDCE` on `regions`, and return whether anything changed."""
    return RegionDCE().run_on_regions(rewriter, regions)
