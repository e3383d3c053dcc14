"""Effect queries, dominance, walkers and the verifier."""

from typing import TYPE_CHECKING

from pyir._storage._exports import export_later
from pyir.analysis import _equivalence, _verifier  # noqa: F401  (they install their hooks)
from pyir.analysis._dominance import DominanceInfo, PostDominanceInfo
from pyir.analysis._effects import effects, is_pure, is_speculatable, is_trivially_dead
from pyir.analysis._walk import Walk, walk

if TYPE_CHECKING:
    from pyir.analysis._alias_analysis import AliasAnalysis, FunctionEffects
    from pyir.analysis._call_graph import CallGraph
    from pyir.analysis._dataflow import (
        BackwardAnalysis,
        Facts,
        ForwardAnalysis,
        IntegerRange,
        integer_ranges,
    )
    from pyir.analysis._frontiers import DominanceFrontiers
    from pyir.analysis._liveness import Liveness
    from pyir.analysis._loops import Loop, LoopInfo
    from pyir.analysis._slices import backward_slice, topological_sort
    from pyir.analysis._symbols import SymbolUses

export_later(
    __name__,
    _alias_analysis="AliasAnalysis FunctionEffects",
    _call_graph="CallGraph",
    _dataflow="BackwardAnalysis Facts ForwardAnalysis IntegerRange integer_ranges",
    _frontiers="DominanceFrontiers",
    _liveness="Liveness",
    _loops="Loop LoopInfo",
    _slices="backward_slice topological_sort",
    _symbols="SymbolUses",
)

__all__ = [
    "AliasAnalysis",
    "BackwardAnalysis",
    "CallGraph",
    "DominanceFrontiers",
    "DominanceInfo",
    "Facts",
    "ForwardAnalysis",
    "FunctionEffects",
    "IntegerRange",
    "Liveness",
    "Loop",
    "LoopInfo",
    "PostDominanceInfo",
    "SymbolUses",
    "Walk",
    "backward_slice",
    "effects",
    "integer_ranges",
    "is_pure",
    "is_speculatable",
    "is_trivially_dead",
    "topological_sort",
    "walk",
]
