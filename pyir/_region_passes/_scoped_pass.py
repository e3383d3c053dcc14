"""What the region passes share: they take the IR a function at a time, while it is in the cache."""

from __future__ import annotations

from collections.abc import Sequence

from pyir._region_passes._scopes import survey_scope
from pyir._rewriter._pass import Pass, _checked_regions, whole_rewrites
from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Region


class ScopedPass(Pass):
    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Transform `regions` and all that is nested in them; return whether anything changed."""
        changed = False
        scopes = _checked_regions(rewriter, regions)
        for scope in scopes:
            rewriter.checkpoint()
            if changed and scope.is_erased:
                continue
            cfgs, nested_scopes = survey_scope(scope)
            changed |= self._run_on_scope(rewriter, scope, cfgs)
            scopes += nested_scopes
        return changed

    def _run_on_scope(self, rewriter: Rewriter, scope: Region, cfgs: list[Region]) -> bool:
        """`cfgs` are the scope's regions of several blocks, outer first. Some may be erased."""
        raise NotImplementedError
