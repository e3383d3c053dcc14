"""What the region passes share: they take the IR a function at a time, while it is in the cache."""

from __future__ import annotations

from collections.abc import Sequence

from pyir._region_passes._scopes import Survey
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
            survey = Survey(scope)
            changed |= self._run_on_scope(rewriter, survey)
            scopes += survey.nested_scopes
        return changed

    def _run_on_scope(self, rewriter: Rewriter, survey: Survey) -> bool:
        """Some of the survey's `cfgs` may have been erased since it was made."""
        raise NotImplementedError
