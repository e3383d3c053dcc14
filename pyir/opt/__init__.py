"""pyir-opt: read MLIR, run passes on it, and print the result."""

from pyir.opt._main import main

__all__ = ["main"]
