"""Loop-invariant code motion, for `LoopLike` ops and for the natural loops of a CFG.

Algorithm:  inner loops first, and definitions before uses, move each op that uses nothing from its
            loop to just before the loop, and then try the next loop out. A loop in a CFG is given
            a preheader when it first needs one.
Invariant:  an op that might trap or branch on poison, and a load from an address that is not known
            to be readable, move only if they would have run anyway. A load also needs a loop that
            cannot write to its place.
Complexity: O(ops): an op leaves at most 64 loops in one run.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir._rewriter._arguments import _switch
from pyir.ir import GuardableLoop, Region
from pyir.passes._kernel_pass import KernelPass, sees_callees
from pyir.passes._memory import Hoister
from pyir.rewrite import Rewriter

__all__ = ["LoopInvariantCodeMotion"]


class LoopInvariantCodeMotion(KernelPass):
    """Move what is the same in every round of a loop to before the loop.

    With `guard`, a loop op that may not run is first put under a test of its bounds, if that lets a
    load or a division leave it.
    """

    name = "loop-invariant-code-motion"
    _tallies = ("ops hoisted", "loads hoisted")

    def __init__(self, guard: bool = False) -> None:
        self.guard = _switch("guard", guard)

    def _run_on_scope(self, rewriter: Rewriter, kernel: Hoister, scope: Region) -> list[Region]:
        inner = kernel.run(scope)
        if self.guard and kernel.held_back:
            with rewriter.modify():
                for loop in dict.fromkeys(kernel.held_back):
                    if (guardable := GuardableLoop.of(loop)) is not None:
                        guardable.put_under_test(loop)
                        self.counters["loops guarded"] += 1
            kernel.run(scope)
        kernel.held_back.clear()
        return inner

    def _kernel(self, rewriter: Rewriter, regions: Sequence[Region]) -> Hoister:
        return Hoister(rewriter, sees_callees(regions))
