"""Effect queries, dominance, walkers and the verifier."""

from pyir.analysis import _equivalence, _verifier  # noqa: F401  (they install their hooks)
from pyir.analysis._dominance import DominanceInfo, PostDominanceInfo
from pyir.analysis._effects import effects, is_pure, is_speculatable, is_trivially_dead
from pyir.analysis._walk import Walk, walk

__all__ = [
    "DominanceInfo",
    "PostDominanceInfo",
    "Walk",
    "effects",
    "is_pure",
    "is_speculatable",
    "is_trivially_dead",
    "walk",
]
