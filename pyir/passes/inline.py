"""Replace calls with the bodies of their callees.

Algorithm:  bottom-up over the call graph's components. A function is simplified after its calls
            are inlined, and only then judged as a callee. Functions that do not depend on each
            other are simplified together. A second round takes the calls that closed a cycle, or
            that simplifying has made direct or worth while.
Invariant:  a callee that is no longer used, and may be discarded, is erased. Stack slots move to
            the start of the caller, and never end up in a loop. Copies get call-site locations.
Complexity: the number of ops never exceeds `1 + max_growth` times what it was, plus 2,000. Large
            bodies are copied through at most 12 levels of calls, so the time is linear in the ops,
            besides that of the pipeline.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from pyir._rewriter._arguments import _limit, _switch
from pyir._rewriter._pass import Pass, whole_rewrites
from pyir._storage._handles import Operation, Region, count_ops
from pyir.analysis import CallGraph
from pyir.analysis._references import SymbolScan
from pyir.ir import CallLike, FunctionLike, Inlining, Linkage
from pyir.ir._call_table import group_of
from pyir.passes._composite import _checked_passes
from pyir.passes._inline_call import Callee, splice
from pyir.passes._inlining import Cycles, is_cold
from pyir.passes._pipeline import parse_pipeline, pipeline_text
from pyir.passes._whole_ops import owners_of
from pyir.rewrite import Rewriter

__all__ = ["CallSite", "Inline"]

_SPARE_OPS = 2000
_DEEPEST = 12
_SMALL = 100  # ops; such a body may be copied through any number of levels
_BATCH = 3000  # ops that go through the pipeline together, while they are in the cache
_LARGEST_LAST_USE = 3000
# Slots that followed one another on the stack lie side by side once they are inlined.
_MOST_STACK = 1 << 16
_MOST_STACK_IN_RECURSION = 1 << 11


class CallSite(NamedTuple):
    """A call that could be inlined, as a cost model sees it. Sizes are about instructions.

    - `size`: that of the callee, after it was simplified.
    - `savings`: that of the call, and of what its constant arguments and slots would remove.
    - `wish`: that of the call, or of the callee if the call has none.
    - `in_loop`, `is_cold`: whether the call repeats, or leads to neither a branch nor a return.
    - `is_last_use`: whether the callee would then be erased.
    - `is_leaf`: whether the callee calls nothing itself.
    """

    call: Operation
    caller: Operation
    callee: Operation
    size: int
    savings: int
    wish: Inlining
    in_loop: bool
    is_cold: bool
    is_last_use: bool
    is_leaf: bool = True


class Inline(Pass):
    """Inline the calls that are worth it, simplifying each function before it is judged.

    - `default_pipeline`: the passes that simplify, as a list or as text. With `only_changed`, they
      run only on functions into which something was inlined.
    - `threshold`: by how much one call may make the code grow. In a loop it counts double, and for
      a callee that makes calls of its own, half.
    - `cost_model`: a function of a `CallSite` that decides in place of `is_worth_inlining`.
    - `max_growth`: the most ops that may be added, as a share of those there were.
    - `max_iterations`: the most rounds over the call graph.
    """

    name = "inline"

    def __init__(
        self,
        default_pipeline: str | Iterable[Pass] = "canonicalize",
        *,
        threshold: int = 30,
        cost_model: Callable[[CallSite], bool] | None = None,
        max_growth: float = 1.0,
        max_iterations: int = 2,
        only_changed: bool = False,
    ) -> None:
        if cost_model is not None and not callable(cost_model):
            raise TypeError(f"cost_model must be a function of a CallSite, not {cost_model!r}")
        if type(max_growth) not in (int, float) or not 0 <= max_growth <= 1000:
            raise ValueError(f"max_growth must be a number from 0 to 1000, not {max_growth!r}")
        if type(max_iterations) is not int or not 1 <= max_iterations <= 100:
            raise ValueError(f"max_iterations must be from 1 to 100, not {max_iterations!r}")
        if isinstance(default_pipeline, str):
            self._passes = tuple(parse_pipeline(default_pipeline))
        else:
            self._passes = _checked_passes(default_pipeline)
        self.cost_model = cost_model
        self.threshold, self._threshold = threshold, _limit("threshold", threshold, 0)
        self.max_growth, self.max_iterations = max_growth, max_iterations
        self.only_changed = _switch("only_changed", only_changed)

    @property
    def default_pipeline(self) -> str:
        """The passes that simplify each function, as text."""
        return pipeline_text(self._passes)

    def is_worth_inlining(self, site: CallSite) -> bool:
        """The cost model. It is not asked if the wish is `ALWAYS` or `NEVER`."""
        if site.is_last_use:
            return site.size <= max(_LARGEST_LAST_USE, self._threshold)
        allowed = self._threshold if site.is_leaf else self._threshold // 2
        if site.is_cold or site.wish is Inlining.RELUCTANT:
            allowed = 0
        elif site.in_loop or site.wish is Inlining.EAGER:
            allowed *= 2
        return site.size - site.savings <= allowed

    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Inline among the functions nested in the ops that own `regions`."""
        with rewriter.modify():
            owners = owners_of(rewriter, regions)
            return any([_Inliner(self, rewriter, root).run() for root in owners])


class _Function:
    """What is known of a function between its edits."""

    def __init__(self, op: Operation, graph: CallGraph) -> None:
        interface = FunctionLike.of(op)
        assert interface is not None
        self.op, self.interface, self.linkage = op, interface, Linkage.of(op)
        self.calls = graph.calls_in(op)
        self.mentions = graph._scan.mentions.get(op, [])
        self.inlined: list[Operation] = []  # what `mentions` lists, but it no longer calls
        self.returns_twice = interface.returns_twice(op)
        self.can_go = Linkage.DISCARDABLE in self.linkage and group_of(op) is None
        self.gained_stack = 0
        self.depth = 0  # of the calls that have been inlined into it
        self.callee: Callee | None = None  # set once it may be inlined
        self.wish = Inlining.NEVER


class _Inliner:
    def __init__(self, settings: Inline, rewriter: Rewriter, root: Operation) -> None:
        self.settings, self.rewriter, self.counters = settings, rewriter, settings.counters
        self.is_worth = settings.cost_model or settings.is_worth_inlining
        self.graph = graph = CallGraph(root)
        self.functions = {op: _Function(op, graph) for op in graph.functions}
        self.callees = dict(graph._scan.callees)
        self.uses = Counter(chain.from_iterable(graph._scan.mentions.values()))
        self.room = int(count_ops(root) * settings.max_growth) + _SPARE_OPS
        self.changed = False

    def run(self) -> bool:
        levels = self.levels()
        for finished_rounds in range(self.settings.max_iterations):
            before = self.counters["calls inlined"]
            for level in levels:
                self.run_level(level, is_first=not finished_rounds)
            if self.counters["calls inlined"] == before:
                break
        return self.changed

    def levels(self) -> list[list[_Function]]:
        """The functions with bodies, each after those callees that do not close a cycle."""
        heights: dict[Operation, int] = {}
        levels: list[list[_Function]] = []
        for component in self.graph.components:
            for op in component:
                if not self.functions[op].interface.body(op).blocks:
                    continue
                below = [heights.get(callee, -1) for callee in self.graph.callees(op)]
                heights[op] = height = max(below, default=-1) + 1
                if height == len(levels):
                    levels.append([])
                levels[height].append(self.functions[op])
        return levels

    def run_level(self, level: list[_Function], is_first: bool) -> None:
        batch: list[_Function] = []
        size = 0
        for function in level:
            if function.op.is_erased:
                continue
            has_changed = bool(function.calls) and self.inline_into(function)
            if has_changed or (is_first and not self.settings.only_changed):
                batch.append(function)
                size += count_ops(function.op)
            elif is_first:
                self.measure(function)
            if size >= _BATCH:
                self.simplify(batch)
                batch, size = [], 0
        if batch:
            self.simplify(batch)

    @whole_rewrites
    def inline_into(self, caller: _Function) -> bool:
        cycles, changed = Cycles(), False
        sites = [
            (call, callee, cycles.surround(call), is_cold(call))
            for call in caller.calls
            if (callee := self.called_by(call)) and callee.callee
        ]
        # Last to first, so that splitting a block at each of its calls moves each op once.
        for call, callee, in_loop, cold in reversed(sites):
            if self.accepts(caller, call, callee, in_loop, cold):
                self.inline(caller, call, callee)
                changed = True
        return changed

    def called_by(self, call: Operation) -> _Function | None:
        return self.functions.get(self.callees[call]) if call in self.callees else None

    def accepts(
        self, caller: _Function, call: Operation, callee: _Function, in_loop: bool, cold: bool
    ) -> bool:
        measured, interface = callee.callee, CallLike.of(call)
        if measured is None or interface is None or caller.op.parent_op is not callee.op.parent_op:
            return False
        body, is_last = measured.body, callee.can_go and self.uses[callee.op] == 1
        if not is_last and body.op_count > self.room:
            return False
        wish = interface.inlining(call, callee.op)
        wish = callee.wish if wish is Inlining.DEFAULT else wish
        if wish is Inlining.NEVER or (callee.depth >= _DEEPEST and body.op_count > _SMALL):
            return False
        if wish is not Inlining.ALWAYS:
            facts = body.size, body.savings(call), wish, in_loop, cold, is_last, not callee.calls
            if not self.is_worth(CallSite(call, caller.op, callee.op, *facts)):
                return False
            if body.slots and not self.has_room_on_stack(caller, measured.stack_size):
                return False
        return measured.objection(call, interface, in_loop) is None

    def has_room_on_stack(self, caller: _Function, size: int) -> bool:
        total = caller.gained_stack + size
        if total <= _MOST_STACK_IN_RECURSION:
            return True
        return total <= _MOST_STACK and not self.graph.is_recursive(caller.op)

    def inline(self, caller: _Function, call: Operation, callee: _Function) -> None:
        assert callee.callee is not None
        cost = callee.callee.body.op_count
        if callee.callee.body.slots:
            caller.gained_stack += callee.callee.stack_size
        splice(self.rewriter, call, callee.op)
        self.changed, caller.callee = True, None
        self.counters["calls inlined"] += 1
        caller.depth = max(caller.depth, callee.depth + 1)
        del self.callees[call]
        self.uses[callee.op] -= 1
        if callee.can_go and not self.uses[callee.op]:
            self.rewriter.erase_op(callee.op)
            self.counters["functions erased"] += 1
            callee.callee = None
        else:
            self.count_uses(callee.mentions, 1)
            self.room -= cost
        caller.inlined.append(callee.op)
        caller.mentions += callee.mentions
        self.rewriter.checkpoint()

    def count_uses(self, symbols: list[Operation], change: int) -> None:
        uses = self.uses
        for symbol in symbols:
            uses[symbol] += change

    def simplify(self, batch: list[_Function]) -> None:
        regions = [region for function in batch for region in function.op.regions]
        for inner in self.settings._passes:
            self.changed |= bool(inner.run_on_regions(self.rewriter, regions))
        for function in batch:
            scan = SymbolScan(function.op, self.graph._finder)
            mentions = list(chain.from_iterable(scan.mentions.values()))
            if function.inlined or mentions != function.mentions:
                self.count_uses(function.mentions, -1)
                self.count_uses(mentions + function.inlined, 1)
                function.mentions, function.inlined = mentions, []
            function.calls = scan.calls_in.get(None, [])
            self.callees.update(scan.callees)
            self.measure(function)

    def measure(self, function: _Function) -> None:
        """Make a function available as a callee, if it may be inlined at all."""
        function.callee, function.wish = None, function.interface.inlining(function.op)
        if function.wish is Inlining.NEVER or Linkage.REPLACEABLE in function.linkage:
            return
        for call in function.calls:
            callee = self.called_by(call)
            if callee is function or (callee is not None and callee.returns_twice):
                return
        function.callee = Callee(function.op)
