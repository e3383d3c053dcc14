"""A compiler for a subset of Python: `cd examples && python -m minipy minipy/samples.py`.

`minipy.jit(function)` compiles one to native code, with NumPy arrays among its arguments.
"""

import pyir
from minipy.dialect import LOWERINGS, OPTIMISATIONS
from minipy.native import jit
from minipy.program import translate
from pyir import Operation

__all__ = ["jit", "lower", "optimise", "translate"]


def optimise(module: Operation) -> None:
    passes = pyir.passes
    steps = [passes.Canonicalize(OPTIMISATIONS), passes.CSE(), passes.SimplifyRegions()]
    passes.PassManager(steps).run(module)


def lower(module: Operation) -> None:
    """Leave only func, arith and cf, which MLIR can take from here."""
    passes = pyir.passes
    passes.PassManager([passes.Canonicalize(LOWERINGS), passes.CSE()]).run(module)
