"""The affine dialect: loops, conditions and subscripts that are linear in the loop counters."""

from pyir.dialects.affine._access import (
    DmaStart,
    DmaWait,
    Load,
    Prefetch,
    Store,
    VectorLoad,
    VectorStore,
)
from pyir.dialects.affine._control import For, If, Parallel, Yield
from pyir.dialects.affine._indices import Apply, DelinearizeIndex, LinearizeIndex, Max, Min
from pyir.dialects.affine._lowering import LowerAffine
from pyir.ir import Dialect

__all__ = [
    "Apply",
    "DelinearizeIndex",
    "DmaStart",
    "DmaWait",
    "For",
    "If",
    "LinearizeIndex",
    "Load",
    "LowerAffine",
    "Max",
    "Min",
    "Parallel",
    "Prefetch",
    "Store",
    "VectorLoad",
    "VectorStore",
    "Yield",
]

Dialect("affine")
