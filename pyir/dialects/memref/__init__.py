"""The memref dialect: memory, and strided views of it."""

from pyir.dialects.memref._access import (
    AtomicRMW,
    AtomicRMWKind,
    AtomicYield,
    Copy,
    GenericAtomicRMW,
    Load,
    Store,
)
from pyir.dialects.memref._allocation import (
    Alloc,
    Alloca,
    AllocaScope,
    AllocaScopeReturn,
    Dealloc,
    Realloc,
)
from pyir.dialects.memref._casts import AssumeAlignment, Cast, DistinctObjects, MemorySpaceCast
from pyir.dialects.memref._globals import GetGlobal, Global
from pyir.dialects.memref._queries import (
    Dim,
    ExtractAlignedPointerAsIndex,
    ExtractStridedMetadata,
    Rank,
)
from pyir.dialects.memref._reshapes import CollapseShape, ExpandShape, Reshape, Transpose, View
from pyir.dialects.memref._slices import ReinterpretCast, SubView
from pyir.dialects.memref._transfers import DmaStart, DmaWait, Prefetch
from pyir.ir import Dialect

__all__ = [
    "Alloc",
    "Alloca",
    "AllocaScope",
    "AllocaScopeReturn",
    "AssumeAlignment",
    "AtomicRMW",
    "AtomicRMWKind",
    "AtomicYield",
    "Cast",
    "CollapseShape",
    "Copy",
    "Dealloc",
    "Dim",
    "DistinctObjects",
    "DmaStart",
    "DmaWait",
    "ExpandShape",
    "ExtractAlignedPointerAsIndex",
    "ExtractStridedMetadata",
    "GenericAtomicRMW",
    "GetGlobal",
    "Global",
    "Load",
    "MemorySpaceCast",
    "Prefetch",
    "Rank",
    "Realloc",
    "ReinterpretCast",
    "Reshape",
    "Store",
    "SubView",
    "Transpose",
    "View",
]


def _patterns_module() -> list[object]:
    from pyir.dialects.memref import _patterns

    return [_patterns]


Dialect("memref", patterns=_patterns_module, closed=True)
