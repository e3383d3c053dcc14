from enum import IntEnum
from typing import Any, final

from pyir._storage._handles import Operation

class Role(IntEnum):
    NO_ROLE = 0
    LOAD = 1
    STORE = 2
    SLOT = 3
    VIEW = 4
    FREE = 5
    COPY = 6
    FILL = 7
    MARK = 8
    GLOBAL = 9

@final
class MemoryTable:
    def __new__(
        cls,
        role: Role,
        interface: object,
        keys: tuple[tuple[int, int, int], ...],
        on_heap: bool,
        forgets: bool,
    ) -> MemoryTable: ...
    @property
    def role(self) -> Role: ...
    @property
    def interface(self) -> Any: ...
    @property
    def on_heap(self) -> bool: ...
    @property
    def forgets(self) -> bool: ...

def span_of(op: Operation, part: int) -> slice: ...
