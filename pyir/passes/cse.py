"""Common subexpression elimination.

Algorithm:  go down each dominator tree with a scoped hash table of the ops met so far. An op that
            equals one in the table is a duplicate; an unused op that only reads or allocates is
            dead. All of them are found first, and then replaced and erased.
Equality:   the same name, properties, attributes, result types and regions, and the same operands
            once earlier duplicates are replaced (in any order, for a commutative op). An op that
            reads also needs the same block, with no write or unknown effect in between.
Invariant:  an op is replaced only by one that dominates it, and no block or edge changes outside
            the ops that go, so dominance is preserved.
Complexity: O(ops + uses) expected time: effects and hashes of regions are built up once.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir._rewriter._pass import Pass, _checked_regions, whole_rewrites
from pyir._storage._handles import Region
from pyir.passes._cse import find_redundancies
from pyir.rewrite import Rewriter

__all__ = ["CSE"]


class CSE(Pass):
    """Replace each op that repeats a dominating one, and erase ops that are trivially dead."""

    name = "cse"

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Eliminate common subexpressions within each of `regions`."""
        changed = False
        pending = _checked_regions(rewriter, regions)[::-1]
        while pending:
            rewriter.checkpoint()
            region = pending.pop()
            if region.is_erased:
                continue
            found = find_redundancies(region)
            changed |= found.replace_duplicates(rewriter)
            changed |= found.erase_dead_ops(rewriter)
            # Functions, and other ops that might be isolated, each start with an empty table.
            pending += reversed(found.isolated_regions)
        return changed
