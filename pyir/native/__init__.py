"""From any dialect to native code: the lowerings, LLVM IR text, and the JIT."""

from pyir.native._control_flow import ConvertSCFToCF
from pyir.native._emit import emit_llvm
from pyir.native._jit import JIT, emit_object
from pyir.native._reconcile import ReconcileUnrealizedCasts
from pyir.native._to_llvm import ConvertToLLVM, lowering, type_lowering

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
