"""pyir: an MLIR-style compiler middle-end for compiler prototypes written in Python.

This module has the names that nearly every program needs. The rest are in `pyir.ir`,
`pyir.analysis`, `pyir.text`, `pyir.rewrite`, `pyir.passes`, `pyir.interpreter`, `pyir.dialects`,
`pyir.frontend` and `pyir.pictures`.
"""

from functools import partial as _partial
from importlib import import_module as _import_module
from os.path import dirname as _dirname
from typing import TYPE_CHECKING

from pyir import (
    _moved,  # noqa: F401  (it installs itself)
    analysis,
    dialects,
    interpreter,
    ir,
    rewrite,
    scalars,
    text,
)
from pyir._rewriter._pass import offered_passes as _offered_passes
from pyir.errors import DefinitionError, ErasedError, IRError, ParseError, VerificationError
from pyir.ir import (
    Attribute,
    Block,
    Edge,
    InsertionPoint,
    Location,
    Op,
    Operation,
    Region,
    Type,
    Value,
)
from pyir.rewrite import Listener, Rewriter
from pyir.text import parse, parse_attribute, parse_file, parse_type

# Shipped passes that lie above `pyir.passes`, each with the module that defines it.
_LATE_PASSES: dict[str, str] = {
    "convert-linalg-to-loops": "pyir.dialects.linalg._lowering",
    "convert-scf-to-cf": "pyir.native._control_flow",
    "convert-to-llvm": "pyir.native._to_llvm",
    "llvm-library-calls": "pyir.dialects.llvm._library",
    "llvm-mark-tail-calls": "pyir.dialects.llvm._tail_calls",
    "llvm-merge-offsets": "pyir.dialects.llvm._offsets",
    "llvm-simplify-globals": "pyir.dialects.llvm._globals",
    "llvm-vectorize-loops": "pyir.dialects.llvm._vectors",
    "lower-affine": "pyir.dialects.affine._lowering",
    "reconcile-unrealized-casts": "pyir.native._reconcile",
}
for _name, _module in _LATE_PASSES.items():
    _offered_passes[_name] = _partial(_import_module, _module)

if TYPE_CHECKING:
    from pyir import frontend, passes, pictures
    from pyir import native as native
else:

    def __getattr__(name):
        """Building IR needs none of these modules, so each is imported at its first use."""
        if name not in ("frontend", "native", "passes", "pictures"):
            raise AttributeError(f"module 'pyir' has no attribute {name!r}")
        return _import_module(f"pyir.{name}")


def get_include() -> str:
    """The folder to put on Cython's include path, so that `cimport pyir.kernel` works."""
    return _dirname(_dirname(__file__))


__all__ = [
    "Attribute",
    "Block",
    "DefinitionError",
    "Edge",
    "ErasedError",
    "IRError",
    "InsertionPoint",
    "Listener",
    "Location",
    "Op",
    "Operation",
    "ParseError",
    "Region",
    "Rewriter",
    "Type",
    "Value",
    "VerificationError",
    "analysis",
    "dialects",
    "frontend",
    "get_include",
    "interpreter",
    "ir",
    "parse",
    "parse_attribute",
    "parse_file",
    "parse_type",
    "passes",
    "pictures",
    "rewrite",
    "scalars",
    "text",
]
