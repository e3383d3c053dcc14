from collections.abc import Iterator

from typing_extensions import disjoint_base

from pyir._storage._interned import Attribute, Type

@disjoint_base
class Buffer: ...

@disjoint_base
class AttributePrinter(Buffer):
    def __init__(self, local_scope: bool = False) -> None: ...

def parts_of(
    printer: AttributePrinter, definitions: list[object], metadata: Attribute | None
) -> Iterator[str]: ...
def text_of(value: Type | Attribute, complete: bool = False) -> str: ...
