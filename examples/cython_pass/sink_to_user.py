"""A pass of your own in pyir's shape: a Python class that decides, over a Cython loop that finds.

pyir-opt --load sink_to_user.py --sink-to-user program.mlir
"""

from collections.abc import Sequence

from sink_kernel import find_distant_ops

from pyir import Region, Rewriter
from pyir.passes import Pass, whole_rewrites


class SinkToUser(Pass):
    """Move each pure op down to just before its only user, so that its value lives briefly."""

    name = "sink-to-user"

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        moves = []
        for owner in dict.fromkeys(region.parent_op for region in regions):
            moves += find_distant_ops(owner)
        for op, user in reversed(moves):  # users first, so that an op stays next to its own
            rewriter.move_before(op, user)
            rewriter.checkpoint()
        self.counters["ops moved"] += len(moves)
        return bool(moves)
