"""A pass of your own: move pure computations out of `scf.for` loops.

pyir-opt --load examples/hoist_invariants.py --hoist-invariants program.mlir
"""

from collections.abc import Sequence

from pyir import Region, Rewriter
from pyir.analysis import DominanceInfo, is_pure
from pyir.dialects import scf
from pyir.passes import Pass
from pyir.rewrite import get_used_values_defined_above


class HoistInvariants(Pass):
    """Move what a loop computes anew on each trip, to the same effect, in front of it."""

    name = "hoist-invariants"

    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        dominance, changed = DominanceInfo(), False
        loops = [loop for region in regions for loop in region.walk(scf.For)]
        for loop in reversed(loops):  # inner first, so that an op can leave several loops
            for op in loop.regions[0].entry_block.operations[:-1]:
                needs = [*op.operands, *get_used_values_defined_above(op.regions)]
                is_invariant = all(dominance.properly_dominates(value, loop) for value in needs)
                if is_invariant and is_pure(op):
                    rewriter.move_before(op, loop)
                    changed = True
        return changed
