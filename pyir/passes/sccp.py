"""Sparse conditional constant propagation, across calls.

Algorithm:  Wegman and Zadeck's, on the dataflow solver. Every value starts as "never computed" and
            every block as unreachable; a value becomes one constant, and then perhaps unknown.
Invariant:  a trial evaluation reads only what the op `Computes` and its operands' facts. Arguments
            are known only for a function that does not escape, and results only for one whose
            definition cannot be exchanged. Blocks and branches are left for `Canonicalize`.
Complexity: O(ops + uses + edges) time and space, since a fact changes at most twice.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir._rewriter._pass import Pass, whole_rewrites
from pyir._storage._handles import Region
from pyir.passes._flow_findings import find_constants
from pyir.passes._known_constants import replace_with_constants
from pyir.passes._whole_ops import owners_of
from pyir.rewrite import Rewriter

__all__ = ["SCCP"]


class SCCP(Pass):
    """Replace each value that is the same constant on every path that can be taken."""

    name = "sccp"

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Propagate constants through all that is nested in the ops that own `regions`."""
        changed = False
        for root in owners_of(rewriter, regions):
            changed |= replace_with_constants(rewriter, root, find_constants(root), self.counters)
        return changed
