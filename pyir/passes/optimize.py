"""The ready pipelines, `-O1` and `-O2`. Each is a plain list of other passes."""

from __future__ import annotations

from collections.abc import Iterable

from pyir._rewriter._arguments import _all_of
from pyir._rewriter._pass import Pass
from pyir.passes._composite import _Bundle
from pyir.passes.canonicalize import Canonicalize
from pyir.passes.cse import CSE
from pyir.passes.dialect_passes import DialectPasses
from pyir.passes.inline import Inline
from pyir.passes.int_range_optimizations import IntRangeOptimizations
from pyir.passes.jump_threading import JumpThreading
from pyir.passes.licm import LoopInvariantCodeMotion
from pyir.passes.loads import EliminateRedundantLoads
from pyir.passes.loop_rotation import RotateLoops
from pyir.passes.mem2reg import Mem2Reg
from pyir.passes.redundant_arguments import DropRedundantArguments
from pyir.passes.remove_dead_values import RemoveDeadValues
from pyir.passes.sccp import SCCP
from pyir.passes.simplify_cfg import SimplifyCFG
from pyir.passes.sink import ControlFlowSink
from pyir.passes.sroa import SROA
from pyir.passes.stores import EliminateDeadStores
from pyir.passes.symbol_dce import SymbolDCE
from pyir.passes.tail_recursion import EliminateTailRecursion
from pyir.rewrite import RewritePattern

__all__ = ["Optimize"]

_Patterns = tuple[RewritePattern, ...]


def _level_1(patterns: _Patterns) -> list[Pass]:
    return [SROA(), Mem2Reg(), SimplifyCFG(), Canonicalize(patterns, peepholes=True), CSE()]


def _level_2(patterns: _Patterns) -> list[Pass]:
    # Second rounds of these two find little that the later passes do not.
    once = Canonicalize(patterns, peepholes=True, max_iterations=1)
    simplify = [SROA(), Mem2Reg(), SimplifyCFG(), once, CSE(), EliminateTailRecursion()]
    return [
        SymbolDCE(),
        DialectPasses("early"),
        Inline(simplify, max_iterations=1),
        DialectPasses("middle"),
        SCCP(),
        SROA(),
        Mem2Reg(),
        EliminateRedundantLoads(),
        JumpThreading(),
        IntRangeOptimizations(fold=False),
        RemoveDeadValues(canonicalize=False),
        RotateLoops(),
        LoopInvariantCodeMotion(guard=True),
        EliminateDeadStores(),
        DropRedundantArguments(),
        Canonicalize(patterns, peepholes=True),
        SimplifyCFG(),
        CSE(),
        ControlFlowSink(),
        SymbolDCE(),
        DialectPasses("late"),
    ]


class Optimize(_Bundle):
    """Make a program faster and smaller. Level 1 keeps its functions apart; level 2 does all.

    `patterns` are applied along with the shipped ones. `passes` is the list that it runs.
    """

    name = "optimize"

    def __init__(self, level: int = 2, patterns: Iterable[RewritePattern] = ()) -> None:
        if type(level) is not int or level not in (0, 1, 2):
            raise ValueError(f"the level is 0, 1 or 2, not {level!r}")
        listed = _all_of(patterns, RewritePattern, "a list of patterns")
        self.level = level
        self.passes = tuple((_level_1, _level_2)[level - 1](listed)) if level else ()

    def __repr__(self) -> str:
        return f"Optimize(level={self.level})"
