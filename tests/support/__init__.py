"""What the tests share: the MLIR 22 tools, the corpus, and ways to run pyir as a process."""

from support.corpus import C_PROGRAMS, GENERIC_PROGRAMS, RUNNABLE_PROGRAMS, Chunk, Corpus
from support.environment import ROOT, python_environment, run_pyir_opt, run_python, unavailable
from support.mlir import Mlir, ToolError

__all__ = [
    "C_PROGRAMS",
    "GENERIC_PROGRAMS",
    "ROOT",
    "RUNNABLE_PROGRAMS",
    "Chunk",
    "Corpus",
    "Mlir",
    "ToolError",
    "python_environment",
    "run_pyir_opt",
    "run_python",
    "unavailable",
]
