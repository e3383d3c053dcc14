from typing import final

from typing_extensions import disjoint_base

from pyir._storage._handles import Operation
from pyir.passes._editing import Editor

_Access = tuple[Operation, int, int, bool]

@final
class Promoter(Editor): ...

@final
class SlotFinder(Editor):
    @property
    def found(
        self,
    ) -> list[tuple[Operation, int, bool, list[_Access], list[Operation], list[Operation]]]: ...

@disjoint_base
class AccessWalker(Editor): ...

@final
class LoadEliminator(AccessWalker): ...

@final
class StoreEliminator(AccessWalker): ...

@final
class Hoister(AccessWalker):
    @property
    def held_back(self) -> list[Operation]: ...

@final
class Sinker(Editor): ...
