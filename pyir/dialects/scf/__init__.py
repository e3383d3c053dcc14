"""The scf dialect: structured control flow.

A constructor makes the op's blocks, with their arguments and no ops. End each with a terminator.
"""

from pyir.dialects.scf._branches import ExecuteRegion, If, IndexSwitch
from pyir.dialects.scf._guards import GuardedByIf
from pyir.dialects.scf._loops import For, While
from pyir.dialects.scf._parallel import Forall, InParallel, Parallel, Reduce, ReduceReturn
from pyir.dialects.scf._terminators import Condition, Yield
from pyir.ir import Dialect, attach_traits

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


def _patterns_modules() -> list[object]:
    from pyir.dialects.scf import _branch_patterns, _loop_patterns

    return [_branch_patterns, _loop_patterns]


attach_traits(For, [GuardedByIf()])
Dialect("scf", patterns=_patterns_modules, closed=True)
