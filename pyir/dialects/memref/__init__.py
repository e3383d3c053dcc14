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
