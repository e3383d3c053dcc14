"""The tensor dialect: making, reshaping and slicing tensors, which are values and never change."""

from pyir.dialects.tensor._creation import Concat, Empty, FromElements, Generate, Pad, Splat, Yield
from pyir.dialects.tensor._elements import Dim, Extract, Gather, Insert, Rank, Scatter
from pyir.dialects.tensor._reshapes import Bitcast, Cast, CollapseShape, ExpandShape, Reshape
from pyir.dialects.tensor._slices import ExtractSlice, InsertSlice, ParallelInsertSlice
from pyir.ir import Dialect

__all__ = [
    "Bitcast",
    "Cast",
    "CollapseShape",
    "Concat",
    "Dim",
    "Empty",
    "ExpandShape",
    "Extract",
    "ExtractSlice",
    "FromElements",
    "Gather",
    "Generate",
    "Insert",
    "InsertSlice",
    "Pad",
    "ParallelInsertSlice",
    "Rank",
    "Reshape",
    "Scatter",
    "Splat",
    "Yield",
]

Dialect("tensor")
