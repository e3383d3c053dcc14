"""Effect queries, dominance, walkers and the verifier."""

from pyir.analysis import _equivalence, _verifier  # noqa: F401  (they install their hooks)
from pyir.analysis._dominance import DominanceInfo, PostDominanceInfo
from pyir.analysis._effects import effects, is_pure, is_speculatable, is_trivially_dead
from pyir.analysis._slices import backward_slice, topological_sort
from pyir.analysis._walk import Walk, walk

__all__ = [
    "DominanceInfo",
    "PostDominanceInfo",
    "Walk",
    "backward_slice",
    "effects",
    "is_pure",
    "is_speculatable",
    "is_trivially_dead",
    "topological_sort",
    "walk",
]
