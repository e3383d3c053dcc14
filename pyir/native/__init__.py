"""From any dialect to native code: the lowerings, LLVM IR text, and the JIT."""

from pyir.native._control_flow import ConvertSCFToCF

__all__ = ["ConvertSCFToCF"]
