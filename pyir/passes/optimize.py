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
from pyir.passes.remove_dead_values import RemoveDeadValues
from pyir.passes.sccp import SCCP
from pyir.passes.symbol_dce import SymbolDCE
from pyir.rewrite import RewritePattern

__all__ = ["Optimize"]

_Patterns = tuple[RewritePattern, ...]


def _level_1(patterns: _Patterns) -> list[Pass]:
    return [Canonicalize(patterns), CSE()]


def _level_2(patterns: _Patterns) -> list[Pass]:
    return [
        SymbolDCE(),
        DialectPasses("early"),
        Inline(_level_1(patterns)),
        SymbolDCE(),
        DialectPasses("middle"),
        SCCP(),
        IntRangeOptimizations(fold=False),
        RemoveDeadValues(),
        *_level_1(patterns),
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
