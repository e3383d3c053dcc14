"""Run the passes that dialects contribute to one stage of the ready pipelines.

Algorithm:  each loaded dialect, in the order of their names, is asked for its passes.
Invariant:  that of those passes, which must leave alone the ops of other dialects.
Complexity: that of those passes.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir._rewriter._pass import Pass, _checked_regions
from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Region
from pyir.ir._dialect import loaded_dialects

__all__ = ["DialectPasses"]


class DialectPasses(Pass):
    """Run what each `Dialect` lists in its `passes` for a stage.

    `-O2` runs "early" first, "middle" once calls are inlined, and "late" last.
    """

    name = "dialect-passes"

    def __init__(self, stage: str = "early") -> None:
        if stage not in ("early", "middle", "late"):
            raise ValueError(f"the stage is early, middle or late, not {stage!r}")
        self.stage = stage

    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Run the dialects' passes on `regions`."""
        listed, changed = _checked_regions(rewriter, regions), False
        for dialect in loaded_dialects():
            for inner in dialect.passes(self.stage) if dialect.passes else ():
                changed |= bool(inner.run_on_regions(rewriter, listed))
                self.counters.update(inner.counters)
        return changed
