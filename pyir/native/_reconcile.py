"""Remove the casts that conversions leave between each other.

Algorithm:  see `pyir.rewrite._casts`, with which every conversion ends.
Invariant:  casts are matched as whole lists of values, in order. What other ops use stays defined.
Complexity: linear in the number of casts, for each round.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir._rewriter._pass import Pass, whole_rewrites
from pyir.ir import Region
from pyir.rewrite import Rewriter
from pyir.rewrite._casts import CAST, reconcile


class ReconcileUnrealizedCasts(Pass):
    """Erase the `builtin.unrealized_conversion_cast` ops that undo each other or are unused."""

    name = "reconcile-unrealized-casts"

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Reconcile the casts in `regions`."""
        casts = [cast for region in regions for cast in region.walk(CAST)]
        erased = len(casts) - len(reconcile(rewriter, casts))
        self.counters["casts erased"] += erased
        return erased > 0
