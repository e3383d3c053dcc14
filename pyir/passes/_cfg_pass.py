"""What the passes that work on one control-flow graph at a time share."""

from __future__ import annotations

from collections.abc import Sequence

from pyir._handles import Region
from pyir.passes._reachability import multi_block_regions
from pyir.passes.base import Pass
from pyir.rewrite import Rewriter


class CFGPass(Pass):
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Transform each CFG in `regions`, at any depth, and return whether anything changed."""
        return self._run_on_each(rewriter, multi_block_regions(regions))

    def _run_on_each(self, rewriter: Rewriter, cfgs: list[Region]) -> bool:
        changed = False
        for region in cfgs:
            if not region.is_erased:
                changed |= self._run_on_cfg(rewriter, region)
        return changed

    def _run_on_cfg(self, rewriter: Rewriter, region: Region) -> bool:
        raise NotImplementedError
