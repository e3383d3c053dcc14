from collections.abc import Callable, Iterable
from typing import Self, final

from typing_extensions import disjoint_base

from pyir._storage._handles import Operation
from pyir._storage._interned import Attribute, Type
from pyir._storage._opinfo import OpInfo
from pyir.rewrite.guards import Guard

def constant_op(
    info: OpInfo, value: Attribute, type: Type, checks: bool = True
) -> Operation | None: ...

@final
class FieldKey: ...

@final
class Test: ...

@final
class Site: ...

@final
class Tester:
    def __new__(cls, read: Callable[[Attribute], Iterable[int | str]]) -> Self: ...
    def ask(self, guard: Guard, op: Operation) -> bool: ...

@disjoint_base
class Rule:
    def __init__(self, description: str, guard: Guard | None = None) -> None: ...
    @property
    def description(self) -> str: ...

@final
class FunctionRule(Rule):
    def __init__(
        self,
        description: str,
        guard: Guard | None,
        function: Callable[..., object],
        takes_rewriter: bool,
        is_folder: bool,
    ) -> None: ...

@final
class RuleTable:
    def __new__(cls, find: Callable[[OpInfo], Iterable[Rule]], folds: bool) -> Self: ...

@final
class JoinRule(Rule): ...

@final
class ShortcutRule(Rule):
    def __init__(self, description: str, jump: OpInfo, by_cases: bool, start: int) -> None: ...
