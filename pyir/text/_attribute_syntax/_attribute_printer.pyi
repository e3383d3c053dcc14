from typing_extensions import disjoint_base

from pyir._storage._interned import Attribute, Type

@disjoint_base
class Buffer: ...

@disjoint_base
class AttributePrinter(Buffer):
    def __init__(self, local_scope: bool = False) -> None: ...

def text_of(value: Type | Attribute, complete: bool = False) -> str: ...
