"""The four region clean-ups, once each, in the order in which each helps the next."""

from __future__ import annotations

from collections.abc import Sequence

from pyir._region_passes._scoped_pass import ScopedPass
from pyir._region_passes._scopes import Survey
from pyir._region_passes.merge_blocks import MergeIdenticalBlocks
from pyir._region_passes.redundant_arguments import DropRedundantArguments
from pyir._region_passes.region_dce import RegionDCE
from pyir._region_passes.unreachable_blocks import EraseUnreachableBlocks
from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Region

__all__ = ["SimplifyRegions", "simplify_regions"]

_ERASE_UNREACHABLE, _DCE = EraseUnreachableBlocks(), RegionDCE()
_MERGE, _DROP_REDUNDANT = MergeIdenticalBlocks(), DropRedundantArguments()


class SimplifyRegions(ScopedPass):
    """Erase unreachable blocks and dead code; then merge blocks and drop redundant arguments.

    With `merge_blocks` false, only the first two run.
    """

    name = "simplify-regions"

    def __init__(self, merge_blocks: bool = True) -> None:
        if not isinstance(merge_blocks, bool):
            raise TypeError(f"merge_blocks must be true or false, not {merge_blocks!r}")
        self.merge_blocks = merge_blocks

    def _run_on_scope(self, rewriter: Rewriter, survey: Survey) -> bool:
        changed = _ERASE_UNREACHABLE._run_on_scope(rewriter, survey)
        changed |= _DCE._run_on_scope(rewriter, survey)
        if self.merge_blocks and survey.cfgs:
            rewriter.checkpoint()
            changed |= _MERGE._run_on_scope(rewriter, survey)
            changed |= _DROP_REDUNDANT._run_on_scope(rewriter, survey)
        return changed


def simplify_regions(
    rewriter: Rewriter, regions: Sequence[Region], merge_blocks: bool = True
) -> bool:
    """Run `SimplifyRegions` on `regions`, and return whether anything changed."""
    return SimplifyRegions(merge_blocks).run_on_regions(rewriter, regions)
