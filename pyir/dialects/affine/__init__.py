"""The affine dialect: loops, conditions and subscripts that are linear in the loop counters."""

from importlib import import_module
from typing import TYPE_CHECKING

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

_LOWERING = f"{__name__}._lowering"

Dialect("affine", lowerings=lambda: import_module(_LOWERING).LowerAffine.patterns())

if TYPE_CHECKING:
    from pyir.dialects.affine._lowering import LowerAffine
else:

    def __getattr__(name):
        """Reading IR needs no passes, so the lowering is imported at its first use."""
        if name != "LowerAffine":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(_LOWERING).LowerAffine
