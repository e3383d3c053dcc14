"""The vector dialect: values of `VectorType`, of any rank, and moving them to and from memory."""

from pyir.dialects.vector._arithmetic import (
    FMA,
    Contract,
    MultiReduction,
    OuterProduct,
    Reduction,
    Scan,
)
from pyir.dialects.vector._attributes import (
    CombiningKind,
    CombiningKindAttr,
    IteratorType,
    IteratorTypeAttr,
    Punctuation,
    PunctuationAttr,
)
from pyir.dialects.vector._elements import (
    Extract,
    ExtractStridedSlice,
    FromElements,
    Insert,
    InsertStridedSlice,
    ScalableExtract,
    ScalableInsert,
    Step,
    ToElements,
    VScale,
)
from pyir.dialects.vector._masks import ConstantMask, CreateMask, Mask, Yield
from pyir.dialects.vector._memory import (
    CompressStore,
    ExpandLoad,
    Gather,
    Load,
    MaskedLoad,
    MaskedStore,
    Print,
    Scatter,
    Store,
    TypeCast,
)
from pyir.dialects.vector._reshapes import (
    Bitcast,
    Broadcast,
    Deinterleave,
    Interleave,
    ShapeCast,
    Shuffle,
    Transpose,
)
from pyir.dialects.vector._transfers import TransferRead, TransferWrite
from pyir.ir import Dialect

__all__ = [
    "FMA",
    "Bitcast",
    "Broadcast",
    "CombiningKind",
    "CombiningKindAttr",
    "CompressStore",
    "ConstantMask",
    "Contract",
    "CreateMask",
    "Deinterleave",
    "ExpandLoad",
    "Extract",
    "ExtractStridedSlice",
    "FromElements",
    "Gather",
    "Insert",
    "InsertStridedSlice",
    "Interleave",
    "IteratorType",
    "IteratorTypeAttr",
    "Load",
    "Mask",
    "MaskedLoad",
    "MaskedStore",
    "MultiReduction",
    "OuterProduct",
    "Print",
    "Punctuation",
    "PunctuationAttr",
    "Reduction",
    "ScalableExtract",
    "ScalableInsert",
    "Scan",
    "Scatter",
    "ShapeCast",
    "Shuffle",
    "Step",
    "Store",
    "ToElements",
    "TransferRead",
    "TransferWrite",
    "Transpose",
    "TypeCast",
    "VScale",
    "Yield",
]

Dialect("vector")
