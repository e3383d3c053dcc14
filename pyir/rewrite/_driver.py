"""The greedy driver: apply folders and patterns until nothing changes.

Algorithm:  a round pools constants and queues the ops, erases unreachable blocks, drains the queue
            (erase if dead, else fold, else patterns by benefit) and simplifies regions. Each edit
            queues the ops it concerns. A round without change ends the run.
Invariant:  no rule sees an erased op, or an op in a block that control cannot reach.
Complexity: a round is linear in the IR and the edits made, apart from the rules' own work.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal

from pyir._region_passes.simplify import simplify_regions
from pyir._region_passes.unreachable_blocks import erase_unreachable_blocks
from pyir._rewriter._arguments import _all_of, _choice, _limit, _regions_of, _switch
from pyir._rewriter._listener import Listener
from pyir._rewriter._pass import whole_rewrites
from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Operation, Region
from pyir._storage._opinfo import OpInfo, TableSlot, TraitBit
from pyir.errors import ErasedError, IRError
from pyir.ir._kinds import caller_depth, has_trait
from pyir.ir.ops import hides_facts, restates_facts
from pyir.rewrite import _constants
from pyir.rewrite._greedy import Driver
from pyir.rewrite._matching import FunctionRule, Rule, RuleTable
from pyir.rewrite._patterns import RewritePattern, _without_guard

_Strictness = Literal["any", "existing_and_new", "existing"]
_Simplification = Literal["disabled", "normal", "aggressive"]

# An object with `before(op)`, called ahead of each attempt, and `after(what)`, if that succeeded.
_rewrite_observer: ContextVar[Any] = ContextVar("pyir.rewrite_observer", default=None)

_CONSTANT_LIKE = int(TraitBit.CONSTANT_LIKE)
_FREE_REWRITES = 100_000
_REWRITES_PER_OP = 20


class GreedyResult:
    """What a run of the greedy driver did. It is true if the IR changed."""

    __slots__ = ("changed", "converged", "iterations", "report", "rewrites")

    def __init__(self, changed: bool, iterations: int, rewrites: int, report: str | None) -> None:
        self.changed = changed
        self.converged = report is None
        self.iterations = iterations
        self.rewrites = rewrites
        self.report = report

    def __bool__(self) -> bool:
        return self.changed

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__slots__)
        return f"GreedyResult({fields})"


def apply_patterns_greedily(
    target: Operation | Region | Iterable[Region],
    patterns: Iterable[RewritePattern] = (),
    *,
    top_down: bool = False,
    max_iterations: int = 10,
    max_num_rewrites: int | None = None,
    scope: Region | None = None,
    strictness: _Strictness = "any",
    region_simplify: _Simplification = "aggressive",
    requeue_producers: bool = True,
    fold: bool = True,
    cse_constants: bool = True,
    listener: Listener | None = None,
) -> GreedyResult:
    """Apply patterns and folders to all that is nested in an op or in regions, to a fixed point.

    Only ops in `scope` are visited. A limit of -1 is no limit. By default the number of rewrites
    is limited according to the size of the IR, and reaching that limit gives a warning.
    """
    policy = _Policy(top_down, max_iterations, max_num_rewrites, strictness, requeue_producers)
    policy.own_regions(region_simplify, cse_constants)
    table = _rule_table(patterns, fold)
    return policy.run_on_regions(_regions_of(target), scope, table, Rewriter(listener))


def apply_op_patterns_greedily(
    ops: Iterable[Operation],
    patterns: Iterable[RewritePattern] = (),
    *,
    top_down: bool = False,
    max_iterations: int = 10,
    max_num_rewrites: int | None = None,
    scope: Region | None = None,
    strictness: _Strictness = "any",
    requeue_producers: bool = True,
    fold: bool = True,
    listener: Listener | None = None,
) -> GreedyResult:
    """Like `apply_patterns_greedily`, starting from these ops alone.

    Constants are not pooled and no region is simplified. The default scope is the innermost
    region that holds all the ops.
    """
    policy = _Policy(top_down, max_iterations, max_num_rewrites, strictness, requeue_producers)
    listed = _all_of(ops, Operation, "a list of ops")
    regions = _common_region(listed) if scope is None else _all_of([scope], Region, "a region")
    return policy.run(listed, regions, _rule_table(patterns, fold), Rewriter(listener))


@whole_rewrites
def apply_patterns_once(
    op: Operation, patterns: Iterable[RewritePattern], *, listener: Listener | None = None
) -> bool:
    """Try patterns on one op, by benefit, until one changes the IR. Return whether one did.

    Nothing else happens: no other op is visited, folded or erased.
    """
    with _single_pass((), patterns, listener) as driver:
        driver.try_on(op)
    return driver.edit_count > 0


@whole_rewrites
def walk_and_apply_patterns(
    target: Operation | Region | Iterable[Region],
    patterns: Iterable[RewritePattern],
    *,
    listener: Listener | None = None,
) -> bool:
    """Like `apply_patterns_once`, on each op nested in an op or in regions, in post-order.

    Ops that the patterns build are not visited, and neither are unreachable blocks.
    """
    regions = _regions_of(target)
    with _single_pass(regions, patterns, listener) as driver:
        driver.fill(regions)
        driver.drain(_limit("rewrites", -1, 0))
    return driver.edit_count > 0


@contextmanager
def _single_pass(
    scope: tuple[Region, ...], patterns: Iterable[RewritePattern], listener: Listener | None
) -> Iterator[Driver]:
    policy = _Policy(False, 1, None, "any", True)
    policy.visits_once = True
    table, observer = _rule_table(patterns, False), _rewrite_observer.get()
    with (
        Rewriter(listener).modify(),
        Driver(table, scope, False, policy, listener, observer) as driver,
    ):
        yield driver


class _Policy:
    """The options of a run, its rounds, and what the compiled driver leaves to Python."""

    visits_once = False
    is_local = False  # whether no rule can come to apply in one function through an edit of another
    read_constant = staticmethod(_constants.readings)

    def __init__(
        self,
        top_down: bool,
        max_iterations: int,
        max_num_rewrites: int | None,
        strictness: str,
        requeue_producers: bool,
    ) -> None:
        self.top_down = _switch("top_down", top_down)
        self.max_iterations = _limit("max_iterations", max_iterations, 1)
        self.max_rewrites = (
            None if max_num_rewrites is None else _limit("max_num_rewrites", max_num_rewrites, 0)
        )
        self.strictness = _choice("strictness", strictness, _Strictness)
        self.requeue_producers = _switch("requeue_producers", requeue_producers)
        self.owns_regions = self.cse_constants = False
        self.region_simplify = "disabled"
        self.materialize = _constants.Materializer()

    def own_regions(self, region_simplify: str, cse_constants: bool) -> None:
        self.owns_regions = True
        self.region_simplify = _choice("region_simplify", region_simplify, _Simplification)
        self.cse_constants = _switch("cse_constants", cse_constants)

    def run_on_regions(
        self,
        regions: tuple[Region, ...],
        scope: Region | None,
        table: RuleTable,
        rewriter: Rewriter,
    ) -> GreedyResult:
        if scope is None:
            return self.run(regions, regions, table, rewriter)
        _all_of([scope], Region, "a region")
        if any(region.is_ancestor(scope) for region in regions):
            return self.run((scope,), (scope,), table, rewriter)
        return self.run(tuple(filter(scope.is_ancestor, regions)), (scope,), table, rewriter)

    @whole_rewrites
    def run(
        self,
        roots: tuple[Any, ...],
        scope: tuple[Region, ...],
        table: RuleTable,
        rewriter: Rewriter,
    ) -> GreedyResult:
        is_whole_scope = roots == scope
        driver = Driver(
            table, scope, is_whole_scope, self, rewriter.listener, _rewrite_observer.get()
        )
        with rewriter.modify(), driver:
            rounds, report = self._run_rounds(driver, roots, is_whole_scope)
        return GreedyResult(driver.edit_count > 0, rounds, driver.rewrite_count, report)

    def _run_rounds(
        self, driver: Driver, roots: tuple[Any, ...], is_whole_scope: bool
    ) -> tuple[int, str | None]:
        """How many rounds ran, and why they did not converge, if they did not."""

        def changed_regions() -> list[Region]:
            regions = driver.changed_regions()
            if regions is None or (regions and not is_whole_scope):
                return [root for root in roots if not root.is_erased]
            return regions

        limit = self.max_rewrites
        for round_number in range(1, self.max_iterations + 1):
            edits = driver.edit_count
            driver.recent.clear()
            restless = driver.take_restless_regions()
            if self.is_local and is_whole_scope and round_number > 1 and restless is not None:
                driver.fill(tuple(restless))
            else:
                driver.fill(roots)
            if limit is None:
                limit = _FREE_REWRITES + _REWRITES_PER_OP * driver.swept_count
            if self.owns_regions:
                erase_unreachable_blocks(driver.rewriter, changed_regions())
            if not driver.drain(limit):
                report = _report(driver, f"{driver.rewrite_count} rewrites")
                if self.max_rewrites is None:
                    warnings.warn(report, RuntimeWarning, stacklevel=caller_depth())
                return round_number, report
            if self.region_simplify != "disabled":
                self._simplify(driver, changed_regions())
            if driver.edit_count == edits:
                return round_number, None
        return self.max_iterations, _report(driver, f"{self.max_iterations} iterations")

    def _simplify(self, driver: Driver, regions: list[Region]) -> None:
        merges = self.region_simplify == "aggressive"
        driver.forget_changes()
        simplify_regions(driver.rewriter, regions, merge_blocks=merges)
        if not merges:
            driver.forget_changes()  # erasing what is dead leaves nothing more to erase

    @staticmethod
    def annotate(error: Exception, rule: str, op: Operation) -> None:
        try:
            text = f"'{op.name}'" if op.regions else str(op).strip()[:200]
            where = f"{text} at {op.location}"
        except Exception:  # the rule may have left the op in any state
            where = repr(op)
        error.add_note(f"while applying {rule} to {where}")


def _report(driver: Driver, spent: str) -> str:
    rules = ", ".join(sorted(set(driver.recent)))
    return f"the rewrite did not converge in {spent}" + (rules and f"; still applying: {rules}")


def _rule_table(patterns: Iterable[RewritePattern], fold: bool) -> RuleTable:
    listed = dict.fromkeys(_all_of(patterns, RewritePattern, "a list of patterns"))
    by_root: dict[object, list[tuple[int, int, RewritePattern]]] = {}
    for position, pattern in enumerate(listed):
        for root in pattern._roots():
            by_root.setdefault(root, []).append((-pattern.benefit, position, pattern))
    traits = [root for root in by_root if hasattr(root, "_holds_for")]

    def find(info: OpInfo) -> list[Rule]:
        kinds = [info.name, *(info.op_class or Operation).__mro__]
        kinds += [trait for trait in traits if has_trait(info, trait)]
        ranked = {entry[:2]: entry[2] for kind in kinds for entry in by_root.get(kind, ())}
        rules = _folders_of(info) if fold else []
        rules += [ranked[rank]._rule(info) for rank in sorted(ranked)]
        return [rule for rule in rules if rule is not None]

    return RuleTable(find, _switch("fold", fold))


def _folders_of(info: OpInfo) -> list[Rule | None]:
    if info.traits & _CONSTANT_LIKE:
        return []
    rules: list[Rule | None] = []
    if info.tables[TableSlot.SCALAR_TABLE] is not None and not hides_facts(info.op_class, "fold"):
        from pyir.rewrite.rules._folds import scalar_folders  # not needed to import pyir

        rules = scalar_folders(info)
    fold = getattr(info.op_class, "fold", None)
    if fold is not None and not restates_facts(fold):
        description, guard = f"the folder of '{info.name}'", getattr(fold, "_guard", None)
        rules.append(FunctionRule(description, guard, _without_guard(fold), False, True))
    return rules


def fold_by_facts(op: Operation) -> Any:
    """What a `fold` method would return if it knew only what `op` computes. It edits nothing.

    That is an attribute, a list of them if there are several results, an earlier value, or None.
    """
    from pyir.rewrite.rules._folds import folded  # not needed to import pyir

    if not isinstance(op, Operation):
        raise TypeError(f"expected an op, not {type(op).__name__}")
    return folded(op)


def _common_region(ops: tuple[Operation, ...]) -> tuple[Region, ...]:
    """The innermost region around all the ops, or nothing if there are none."""
    if any(op.is_erased for op in ops):
        raise ErasedError("one of the ops has been erased")
    regions = dict.fromkeys(op.parent_region for op in ops)
    common = next(iter(regions), None)
    for region in regions:
        while common is not None and region is not None and not common.is_ancestor(region):
            common = common.parent_op.parent_region
        if common is None or region is None:
            raise IRError("the ops must all lie within one region")
    return () if common is None else (common,)
