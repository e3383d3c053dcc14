"""A compiler for a subset of Python: `cd examples && python -m minipy minipy/samples.py`."""

from minipy.dialect import LOWERINGS, OPTIMISATIONS
from minipy.frontend import translate
from pyir import Operation
from pyir.passes import CSE, Canonicalize, PassManager, SimplifyRegions

__all__ = ["lower", "optimise", "translate"]


def optimise(module: Operation) -> None:
    PassManager([Canonicalize(OPTIMISATIONS), CSE(), SimplifyRegions()]).run(module)


def lower(module: Operation) -> None:
    """Leave only func, arith and cf, which MLIR can take from here."""
    PassManager([Canonicalize(LOWERINGS), CSE()]).run(module)
