"""From any dialect to native code: the lowerings, LLVM IR text, and the JIT."""

from pyir.native._control_flow import ConvertSCFToCF
from pyir.native._emit import emit_llvm
from pyir.native._reconcile import ReconcileUnrealizedCasts

__all__ = ["ConvertSCFToCF", "ReconcileUnrealizedCasts", "emit_llvm"]
