"""Move pure ops into the branch that needs them.

Algorithm:  users before producers, and outer regions first. An op moves into a region that runs at
            most once if that holds all its uses, or else to the nearest block that dominates them
            and that only one way of a branch leads to.
Invariant:  only pure ops move, and never to where they would run more often.
Complexity: O(uses * log blocks): an op enters at most 64 regions in one run.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir.ir import Region
from pyir.passes._kernel_pass import KernelPass
from pyir.passes._memory import Sinker
from pyir.rewrite import Rewriter

__all__ = ["ControlFlowSink"]


class ControlFlowSink(KernelPass):
    """Compute a value only on the paths that use it."""

    name = "control-flow-sink"
    _tallies = ("ops sunk into regions", "ops sunk into blocks")

    def _kernel(self, rewriter: Rewriter, regions: Sequence[Region]) -> Sinker:
        return Sinker(rewriter)
