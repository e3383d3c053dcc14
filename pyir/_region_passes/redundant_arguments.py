"""Replace each block argument that can only hold one value with that value.

Algorithm:  follow each argument back through the operands forwarded to it. It goes if every such
            path passes one same value, so arguments that only trade one value go together.
Invariant:  in reachable code that value comes in along the first edge that control takes, so it
            dominates the block. Unreachable blocks are left alone.
Complexity: O((arguments + forwarded operands) log arguments) time, no recursion.
"""

from __future__ import annotations

from pyir._region_passes._redundancy import redundant_arguments
from pyir._region_passes._scoped_pass import ScopedPass
from pyir._region_passes._scopes import Survey
from pyir._rewriter._rewriter import Rewriter

__all__ = ["DropRedundantArguments"]


class DropRedundantArguments(ScopedPass):
    """Remove the block arguments that get the same value along every edge, or never change."""

    name = "drop-redundant-arguments"

    def _run_on_scope(self, rewriter: Rewriter, survey: Survey) -> bool:
        changed = False
        for (
            region
        ) in survey.cfgs:  # outer first: two values that feed an inner argument may become one
            if not region.is_erased and (redundant := redundant_arguments(region)):
                for argument, value in redundant.items():
                    rewriter.replace_all_uses_with(argument, value)
                    rewriter.checkpoint()
                rewriter.erase_all(redundant)
                rewriter.checkpoint()
                changed = True
        return changed
