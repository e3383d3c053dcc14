"""Bring IR into canonical form, with the greedy driver and every registered pattern."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyir._rewriter._arguments import _all_of, _switch
from pyir._rewriter._pass import Pass, _checked_regions
from pyir._storage._handles import Region
from pyir.errors import IRError
from pyir.rewrite import RewritePattern, Rewriter
from pyir.rewrite._driver import (
    _Policy,
    _rule_table,
    _Simplification,
)
from pyir.rewrite._matching import RuleTable
from pyir.rewrite._patterns import _patterns_in_use

__all__ = ["Canonicalize"]


class Canonicalize(Pass):
    """Fold, pool constants, apply the canonicalization patterns and erase dead code.

    `patterns` are applied as well. `enable_patterns` and `disable_patterns` choose among the
    registered ones by name. With `test_convergence`, reaching a limit is an error. With
    `peepholes`, arithmetic is made cheaper by further rules, which go beyond MLIR's forms.
    """

    name = "canonicalize"
    peepholes = False

    def __init__(
        self,
        patterns: Iterable[RewritePattern] = (),
        *,
        top_down: bool = True,
        region_simplify: _Simplification = "normal",
        max_iterations: int = 10,
        max_num_rewrites: int | None = None,
        test_convergence: bool = False,
        disable_patterns: str | Iterable[str] = (),
        enable_patterns: str | Iterable[str] = (),
        requeue_producers: bool = True,
        peepholes: bool = False,
    ) -> None:
        self.patterns = _all_of(patterns, RewritePattern, "a list of patterns")
        self.top_down, self.region_simplify = top_down, region_simplify
        self.max_iterations, self.max_num_rewrites = max_iterations, max_num_rewrites
        self.test_convergence = _switch("test_convergence", test_convergence)
        self.disable_patterns = _names(disable_patterns)
        self.enable_patterns = _names(enable_patterns)
        self.requeue_producers = requeue_producers
        self.peepholes = _switch("peepholes", peepholes)
        self._rules: tuple[list[RewritePattern], RuleTable] | None = None
        self._policy()  # checks the options

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_rules": None}

    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Canonicalize `regions`, at any depth, and return whether anything changed."""
        patterns = [*_patterns_in_use(), *self.patterns]
        if self.peepholes:
            from pyir.rewrite.rules._peepholes import PEEPHOLES

            patterns += PEEPHOLES
        if self._rules is None or self._rules[0] != patterns:
            self._rules = patterns, _rule_table(filter(self._is_enabled, patterns), True)
        roots = tuple(_checked_regions(rewriter, regions))
        policy = self._policy()
        policy.is_local = all(each.__module__.startswith("pyir.") for each in patterns)
        result = policy.run_on_regions(roots, None, self._rules[1], rewriter)
        if self.test_convergence and not result.converged:
            raise IRError(result.report)
        return result.changed

    def _is_enabled(self, pattern: RewritePattern) -> bool:
        if pattern.name in self.disable_patterns:
            return False
        is_chosen = not self.enable_patterns or pattern.name in self.enable_patterns
        return is_chosen or pattern in self.patterns

    def _policy(self) -> _Policy:
        policy = _Policy(
            self.top_down, self.max_iterations, self.max_num_rewrites, "any", self.requeue_producers
        )
        policy.own_regions(self.region_simplify, True)
        return policy


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    listed = names.replace(",", " ").split() if isinstance(names, str) else names
    return _all_of(listed, str, "names of patterns")
