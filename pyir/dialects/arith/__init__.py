"""The arith dialect: constants, integer and float arithmetic, comparisons and casts.

Every op also works on vectors and tensors, element by element.
"""

from pyir.dialects.arith._attributes import (
    CmpFPredicate,
    CmpIPredicate,
    FastMath,
    Overflow,
)
from pyir.dialects.arith._casts import (
    Bitcast,
    ExtF,
    ExtSI,
    ExtUI,
    FPToSI,
    FPToUI,
    IndexCast,
    IndexCastUI,
    ScalingExtF,
    ScalingTruncF,
    SIToFP,
    TruncF,
    TruncI,
    UIToFP,
)
from pyir.dialects.arith._comparisons import CmpF, CmpI, Select
from pyir.dialects.arith._constant import Constant
from pyir.dialects.arith._float_ops import (
    AddF,
    DivF,
    MaximumF,
    MaxNumF,
    MinimumF,
    MinNumF,
    MulF,
    NegF,
    RemF,
    SubF,
)
from pyir.dialects.arith._integer_ops import (
    AddI,
    AddUIExtended,
    AndI,
    CeilDivSI,
    CeilDivUI,
    DivSI,
    DivUI,
    FloorDivSI,
    MaxSI,
    MaxUI,
    MinSI,
    MinUI,
    MulI,
    MulSIExtended,
    MulUIExtended,
    OrI,
    RemSI,
    RemUI,
    ShLI,
    ShRSI,
    ShRUI,
    SubI,
    XOrI,
)
from pyir.ir import Dialect
from pyir.scalars import RoundingMode

__all__ = [
    "AddF",
    "AddI",
    "AddUIExtended",
    "AndI",
    "Bitcast",
    "CeilDivSI",
    "CeilDivUI",
    "CmpF",
    "CmpFPredicate",
    "CmpI",
    "CmpIPredicate",
    "Constant",
    "DivF",
    "DivSI",
    "DivUI",
    "ExtF",
    "ExtSI",
    "ExtUI",
    "FPToSI",
    "FPToUI",
    "FastMath",
    "FloorDivSI",
    "IndexCast",
    "IndexCastUI",
    "MaxNumF",
    "MaxSI",
    "MaxUI",
    "MaximumF",
    "MinNumF",
    "MinSI",
    "MinUI",
    "MinimumF",
    "MulF",
    "MulI",
    "MulSIExtended",
    "MulUIExtended",
    "NegF",
    "OrI",
    "Overflow",
    "RemF",
    "RemSI",
    "RemUI",
    "RoundingMode",
    "SIToFP",
    "ScalingExtF",
    "ScalingTruncF",
    "Select",
    "ShLI",
    "ShRSI",
    "ShRUI",
    "SubF",
    "SubI",
    "TruncF",
    "TruncI",
    "UIToFP",
    "XOrI",
]


def _patterns_module() -> list[object]:
    from pyir.dialects.arith import _patterns

    return [_patterns]


Dialect("arith", patterns=_patterns_module, closed=True)
