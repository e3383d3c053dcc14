"""The linalg dialect: whole loop nests over tensors or memrefs, each as one op.

Most named ops, such as `linalg.Matvec` and `linalg.Conv2DNhwcHwcf`, are rows of a table, and get
their classes when they are first mentioned.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from pyir.dialects.linalg._attributes import (
    ElementwiseKind,
    ElementwiseKindAttr,
    IteratorType,
    IteratorTypeAttr,
    TypeFn,
    TypeFnAttr,
    WinogradSize,
)
from pyir.dialects.linalg._layouts import (
    Pack,
    Softmax,
    Unpack,
    WinogradFilterTransform,
    WinogradInputTransform,
    WinogradOutputTransform,
)
from pyir.dialects.linalg._named import (
    BatchMatmul,
    BatchReduceMatmul,
    Contract,
    Elementwise,
    Matmul,
    NamedOp,
)
from pyir.dialects.linalg._simple import Broadcast, Map, Reduce, Transpose
from pyir.dialects.linalg._structured import Generic, Index, StructuredOp, Yield
from pyir.dialects.linalg._table import OP_NAMES, TabledOp, class_for
from pyir.ir import Dialect

__all__ = [
    "BatchMatmul",
    "BatchReduceMatmul",
    "Broadcast",
    "Contract",
    "ConvertLinalgToLoops",
    "Elementwise",
    "ElementwiseKind",
    "ElementwiseKindAttr",
    "Generic",
    "Index",
    "IteratorType",
    "IteratorTypeAttr",
    "Map",
    "Matmul",
    "NamedOp",
    "Pack",
    "Reduce",
    "Softmax",
    "StructuredOp",
    "Transpose",
    "TypeFn",
    "TypeFnAttr",
    "Unpack",
    "WinogradFilterTransform",
    "WinogradInputTransform",
    "WinogradOutputTransform",
    "WinogradSize",
    "Yield",
]
__all__ += OP_NAMES  # type: ignore[misc, unused-ignore]

_LOWERING = f"{__name__}._lowering"

Dialect(
    "linalg", lowerings=lambda: import_module(_LOWERING).ConvertLinalgToLoops.patterns()
).define_later(OP_NAMES.values(), class_for)

if TYPE_CHECKING:
    from pyir.dialects.linalg._lowering import ConvertLinalgToLoops


def __getattr__(name: str) -> type[TabledOp]:
    if name == "ConvertLinalgToLoops":  # reading IR needs no passes
        return import_module(_LOWERING).ConvertLinalgToLoops  # type: ignore[no-any-return]
    if name not in OP_NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return class_for(OP_NAMES[name])
