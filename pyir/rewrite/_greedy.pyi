from collections.abc import Callable, Iterable
from typing import Self, final

from pyir._rewriter._listener import Listener
from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Operation, Region
from pyir._storage._interned import Attribute, Type
from pyir._storage._opinfo import OpInfo
from pyir.rewrite.guards import Guard

def constant_op(info: OpInfo, value: Attribute, type: Type) -> Operation | None: ...

@final
class Rule:
    def __new__(
        cls,
        description: str,
        function: Callable[..., object],
        guard: Guard | None,
        takes_rewriter: bool,
        is_folder: bool,
    ) -> Self: ...
    @property
    def description(self) -> str: ...

@final
class RuleTable:
    def __new__(cls, find: Callable[[OpInfo], Iterable[Rule]], folds: bool) -> Self: ...

@final
class Driver:
    def __new__(
        cls,
        table: RuleTable,
        scope: Iterable[Region],
        sweeps_scope: bool,
        policy: object,
        listener: Listener | None,
        observer: object,
    ) -> Self: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
    @property
    def rewriter(self) -> Rewriter: ...
    @property
    def edit_count(self) -> int: ...
    @property
    def rewrite_count(self) -> int: ...
    @property
    def swept_count(self) -> int: ...
    @property
    def recent(self) -> list[str]: ...
    def changed_regions(self) -> list[Region] | None: ...
    def forget_changes(self) -> None: ...
    def fill(self, roots: tuple[Region | Operation, ...]) -> None: ...
    def drain(self, rewrite_limit: int) -> bool: ...
