"""From any dialect to native code: the lowerings, LLVM IR text, and the JIT."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "JIT",
    "ConvertSCFToCF",
    "ConvertToLLVM",
    "ReconcileUnrealizedCasts",
    "emit_llvm",
    "emit_object",
    "lowering",
    "type_lowering",
]

_HOMES = {
    "JIT": "_jit",
    "ConvertSCFToCF": "_control_flow",
    "ConvertToLLVM": "_to_llvm",
    "ReconcileUnrealizedCasts": "_reconcile",
    "emit_llvm": "_emit",
    "emit_object": "_jit",
    "lowering": "_to_llvm",
    "type_lowering": "_to_llvm",
}

if TYPE_CHECKING:
    from pyir.native._control_flow import ConvertSCFToCF
    from pyir.native._emit import emit_llvm
    from pyir.native._jit import JIT, emit_object
    from pyir.native._reconcile import ReconcileUnrealizedCasts
    from pyir.native._to_llvm import ConvertToLLVM, lowering, type_lowering
else:

    def __getattr__(name):
        """Each part needs other dialects, so each is imported at its first use."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})
