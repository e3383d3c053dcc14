"""What the memory, loop and branch passes share: they take the IR a function at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from pyir._rewriter._pass import Pass, _checked_regions, whole_rewrites
from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Region
from pyir.ir import SymbolTable
from pyir.passes._editing import Editor

BRANCH_TALLIES = (
    "branches folded",
    "blocks joined",
    "blocks skipped",
    "blocks erased",
    "arguments erased",
    "branches made selects",
)
_LARGEST_SIZE = 1 << 16


def checked_size(name: str, value: object) -> int:
    if type(value) is not int:
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if not 0 <= value <= _LARGEST_SIZE:
        raise ValueError(f"{name} must be from 0 to {_LARGEST_SIZE}, not {value}")
    return value


def sees_callees(regions: Sequence[Region]) -> bool:
    """A pass that is run on some of a module's functions knows nothing of the others."""
    return all(region.is_erased or region.parent_op.has_trait(SymbolTable) for region in regions)


class KernelPass(Pass):
    _tallies: ClassVar[tuple[str, ...]]  # the names of what the kernel counts

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Transform `regions` and all that is nested in them; return whether anything changed."""
        scopes = _checked_regions(rewriter, regions)
        kernel, before = self._kernel(rewriter, scopes), self.counters.total()
        for scope in scopes:
            if not scope.is_erased:
                scopes += self._run_on_scope(rewriter, kernel, scope)
        tallies = zip(self._tallies, kernel.tallies, strict=False)
        self.counters.update({name: count for name, count in tallies if count})
        return self.counters.total() != before

    def _run_on_scope(self, rewriter: Rewriter, kernel: Any, scope: Region) -> list[Region]:
        inner: list[Region] = kernel.run(scope)
        return inner

    def _kernel(self, rewriter: Rewriter, regions: Sequence[Region]) -> Editor:
        raise NotImplementedError
