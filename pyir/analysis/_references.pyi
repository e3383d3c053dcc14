from typing import final

from pyir._storage._handles import Operation
from pyir._storage._interned import Attribute, Type
from pyir.ir.attributes import SymbolRefAttr

@final
class ReferenceFinder:
    def holds_reference(self, value: Type | Attribute) -> bool: ...
    def references_of(self, op: Operation) -> list[SymbolRefAttr]: ...

@final
class SymbolScan:
    def __new__(
        cls,
        root: Operation,
        finder: ReferenceFinder | None = None,
        users: bool = False,
        calls: bool = True,
    ) -> SymbolScan: ...
    @property
    def symbols(self) -> list[Operation]: ...
    @property
    def users(self) -> dict[Operation, list[Operation]]: ...
    @property
    def mentions(self) -> dict[Operation | None, list[Operation]]: ...
    @property
    def calls_in(self) -> dict[Operation | None, list[Operation]]: ...
    @property
    def callees(self) -> dict[Operation, Operation]: ...
    @property
    def escaping(self) -> set[Operation]: ...

def unused_symbols(root: Operation) -> list[Operation]: ...
