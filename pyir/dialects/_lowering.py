"""The base of the passes that replace each op of some classes, whatever is around it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias

from pyir.ir import InsertionPoint, Operation, Region, Value
from pyir.passes import Pass, whole_rewrites
from pyir.rewrite import RewritePattern, Rewriter, pattern

# It builds at the insertion point, and returns what replaces the results, or None to leave the op.
Lowering: TypeAlias = Callable[[Any, Rewriter], Iterable[Value] | None]


class LoweringPass(Pass):
    """Ops that are nested in others are lowered first."""

    _lowerings: ClassVar[Mapping[type[Operation], Lowering]]

    @classmethod
    def patterns(cls) -> list[RewritePattern]:
        """The same rewrites, for a conversion."""
        return [pattern(root=kind)(lower) for kind, lower in cls._lowerings.items()]

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Lower the ops in `regions`, and return whether there were any."""
        kinds = tuple(self._lowerings)
        found = [op for region in regions for op in region.walk(kinds)]
        changed = False
        for op in reversed(found):
            lower = next(self._lowerings[kind] for kind in type(op).__mro__ if kind in kinds)
            rewriter.checkpoint()
            with InsertionPoint.before(op, location=op.location):
                if (values := lower(op, rewriter)) is not None:
                    self.counters[f"{op.name} lowered"] += 1
                    rewriter.replace_op(op, values)
                    changed = True
        return changed
