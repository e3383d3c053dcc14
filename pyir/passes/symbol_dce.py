"""Erase the functions, globals and other symbols that nothing live refers to.

Algorithm:  one walk lists what each symbol refers to. Symbols that cannot be discarded are live,
            and so is what a live one refers to or shares a group with. All else goes, cycles too.
Invariant:  a reference counts wherever it is, also under an op that might be a symbol table. The
            symbols of a table that lies outside the regions stay.
Complexity: O(ops + size of the distinct types and attributes + references) time, no recursion.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir._rewriter._pass import Pass, whole_rewrites
from pyir._storage._handles import Region
from pyir.analysis._references import unused_symbols
from pyir.passes._whole_ops import owners_of
from pyir.rewrite import Rewriter

__all__ = ["SymbolDCE"]


class SymbolDCE(Pass):
    """Erase the symbols that are unused, and whose `Linkage` lets them go."""

    name = "symbol-dce"

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Erase the unused symbols nested in the ops that own `regions`."""
        erased = 0
        for root in owners_of(rewriter, regions):
            unused = unused_symbols(root)
            rewriter.erase_all(unused)
            erased += len(unused)
        self.counters["symbols erased"] += erased
        return erased > 0
