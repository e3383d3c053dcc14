"""A compiler for a subset of Python: `cd examples && python -m minipy minipy/samples.py`.

`minipy.jit(function)` compiles one to native code, with NumPy arrays among its arguments.
"""

from minipy.dialect import LOWERINGS, OPTIMISATIONS
from minipy.native import jit
from minipy.program import translate
from pyir import Operation
from pyir.passes import CSE, Canonicalize, PassManager, SimplifyRegions

__all__ = ["jit", "lower", "optimise", "translate"]


def optimise(module: Operation) -> None:
    PassManager([Canonicalize(OPTIMISATIONS), CSE(), SimplifyRegions()]).run(module)


def lower(module: Operation) -> None:
    """Leave only func, arith and cf, which MLIR can take from here."""
    PassManager([Canonicalize(LOWERINGS), CSE()]).run(module)
