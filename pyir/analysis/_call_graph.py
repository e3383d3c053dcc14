"""The call graph, and its strongly connected components by Tarjan's algorithm."""

from __future__ import annotations

from functools import cached_property

from pyir._storage._handles import Operation
from pyir.analysis._references import ReferenceFinder, SymbolScan
from pyir.ir._calls import FunctionLike, Linkage


class CallGraph:
    """Which functions call which, among those nested in `root`. It does not follow later edits.

    `functions` lists them in order, declarations too. A function is an op with `FunctionLike`,
    and a call is one with `CallLike`.
    """

    def __init__(self, root: Operation) -> None:
        self._finder = ReferenceFinder()
        self._scan = SymbolScan(root, self._finder)
        self.functions = [op for op in self._scan.symbols if op.has_trait(FunctionLike)]
        self._known = set(self.functions)

    def calls_in(self, function: Operation) -> list[Operation]:
        """The calls that a function makes, indirect ones too, in order."""
        return list(self._scan.calls_in.get(function, ()))

    def calls_to(self, function: Operation) -> list[Operation]:
        """The direct calls of a function, in order."""
        return list(self._calls_to.get(function, ()))

    def callee(self, call: Operation) -> Operation | None:
        """The function that a call runs. None if the call is indirect, or leaves `root`."""
        found = self._scan.callees.get(call)
        return found if found in self._known else None

    def callees(self, function: Operation) -> list[Operation]:
        """The distinct functions that a function calls directly."""
        found = dict.fromkeys(map(self._scan.callees.get, self._scan.calls_in.get(function, ())))
        return [callee for callee in found if callee in self._known]

    def callers(self, function: Operation) -> list[Operation]:
        """The distinct functions that call a function directly."""
        return list(self._callers.get(function, ()))

    def escapes(self, function: Operation) -> bool:
        """Whether a function may be called from out of sight: it is not private, or is referred
        to other than by a call that passes just its arguments."""
        return function in self._scan.escaping or Linkage.of(function) != Linkage.PRIVATE

    def is_recursive(self, function: Operation) -> bool:
        """Whether a chain of direct calls leads from a function back to it."""
        return function in self._in_cycles

    @cached_property
    def components(self) -> list[list[Operation]]:
        """The functions in groups that call each other, with callees before their callers.

        Within a group, too, a callee comes first wherever no cycle prevents that.
        """
        components: list[list[Operation]] = []
        number: dict[Operation, int] = {}
        low: dict[Operation, int] = {}  # of those that are in no component yet
        finished: list[Operation] = []
        for start in self.functions:
            if start in number:
                continue
            number[start] = low[start] = len(number)
            path = [(start, iter(self.callees(start)), len(finished))]
            while path:
                function, callees, first = path[-1]
                for callee in callees:
                    if callee not in number:
                        number[callee] = low[callee] = len(number)
                        path.append((callee, iter(self.callees(callee)), len(finished)))
                        break
                    if callee in low:
                        low[function] = min(low[function], number[callee])
                else:
                    path.pop()
                    finished.append(function)
                    if low[function] < number[function]:
                        low[path[-1][0]] = min(low[path[-1][0]], low[function])
                        continue
                    components.append(finished[first:])
                    del finished[first:]
                    for member in components[-1]:
                        del low[member]
        return components

    @cached_property
    def _in_cycles(self) -> set[Operation]:
        return {
            function
            for group in self.components
            for function in group
            if len(group) > 1 or function in self.callees(function)
        }

    @cached_property
    def _calls_to(self) -> dict[Operation, list[Operation]]:
        calls: dict[Operation, list[Operation]] = {}
        for call, callee in self._scan.callees.items():
            calls.setdefault(callee, []).append(call)
        return calls

    @cached_property
    def _callers(self) -> dict[Operation, list[Operation]]:
        callers: dict[Operation, list[Operation]] = {}
        for function in self.functions:
            for callee in self.callees(function):
                callers.setdefault(callee, []).append(function)
        return callers
