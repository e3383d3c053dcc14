"""The dialects that come with pyir, each a module of op classes: `arith.AddI`, `cf.Branch`.

Each loads at the first mention of its name, in text or in an import.
"""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import pyir.text  # noqa: F401  (it compiles the syntax of each op class as that is defined)
from pyir.ir import Dialect

# `import *` must not hide Python's `math` and `complex`, nor the type `index`.
__all__ = [
    "affine",
    "arith",
    "bufferization",
    "builtin",
    "cf",
    "chlo",
    "func",
    "linalg",
    "llvm",
    "memref",
    "scf",
    "stablehlo",
    "tensor",
    "ub",
    "vector",
]
_SHIPPED = sorted([*__all__, "complex", "index", "math"])

for _name in _SHIPPED:
    Dialect.offer(_name, partial(import_module, f"{__name__}.{_name}"))
# A data layout is an attribute of `dlti`, and its class comes with llvm.
Dialect.offer("dlti", partial(import_module, f"{__name__}.llvm"))

if TYPE_CHECKING:
    from pyir.dialects import (
        affine,
        arith,
        bufferization,
        builtin,
        cf,
        chlo,
        func,
        linalg,
        llvm,
        memref,
        scf,
        stablehlo,
        tensor,
        ub,
        vector,
    )
    from pyir.dialects import complex as complex
    from pyir.dialects import index as index
    from pyir.dialects import math as math
else:

    def __getattr__(name):
        if name not in _SHIPPED:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.{name}")
