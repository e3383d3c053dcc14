"""Replace each block argument that can only hold one value with that value.

Algorithm:  the removal of trivial phis of Braun et al. (2013), to a fixed point: an argument goes
            if all edges pass it one same value, or the argument itself.
Invariant:  in reachable code that value comes in along the first edge that control takes, so it
            dominates the block. Unreachable blocks are left alone.
Complexity: O((arguments + forwarded operands) log arguments) time, no recursion.
"""

from __future__ import annotations

from pyir._handles import Region
from pyir.passes._cfg_pass import CFGPass
from pyir.passes._redundancy import redundant_arguments
from pyir.rewrite import Rewriter


class DropRedundantArguments(CFGPass):
    """Remove the block arguments that get the same value along every edge, or never change."""

    name = "drop-redundant-arguments"

    def _run_on_each(self, rewriter: Rewriter, cfgs: list[Region]) -> bool:
        # Outer first: an inner argument may be fed by two outer values that turn out to be one.
        return super()._run_on_each(rewriter, cfgs[::-1])

    def _run_on_cfg(self, rewriter: Rewriter, region: Region) -> bool:
        redundant = redundant_arguments(region)
        if not redundant:
            return False
        for argument, value in redundant.items():
            rewriter.replace_all_uses_with(argument, value)
        rewriter.erase_all(redundant)
        return True
