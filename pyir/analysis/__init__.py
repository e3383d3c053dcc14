"""Effect queries, dominance, walkers and the verifier."""

from pyir.analysis._effects import effects, is_pure, is_speculatable, is_trivially_dead

__all__ = [
    "effects",
    "is_pure",
    "is_speculatable",
    "is_trivially_dead",
]
