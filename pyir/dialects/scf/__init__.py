"""The scf dialect: structured control flow.

A constructor makes the op's blocks, with their arguments and no ops. End each with a terminator.
"""

from pyir.dialects.scf._branches import ExecuteRegion, If, IndexSwitch
from pyir.dialects.scf._loops import For, While
from pyir.dialects.scf._parallel import Forall, InParallel, Parallel, Reduce, ReduceReturn
from pyir.dialects.scf._terminators import Condition, Yield

__all__ = [
    "Condition",
    "ExecuteRegion",
    "For",
    "Forall",
    "If",
    "InParallel",
    "IndexSwitch",
    "Parallel",
    "Reduce",
    "ReduceReturn",
    "While",
    "Yield",
]
