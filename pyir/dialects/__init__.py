"""The dialects that come with pyir, each a module of op classes: `arith.AddI`, `cf.Branch`."""

import pyir.text  # noqa: F401  (it compiles the syntax of each op class as that is defined)
from pyir.dialects import (
    arith,
    builtin,
    cf,
    func,
    llvm,
    memref,
    scf,
)

__all__ = ["arith", "builtin", "cf", "func", "llvm", "memref", "scf"]
