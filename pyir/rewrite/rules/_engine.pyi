from typing import Any, final

from pyir._storage._handles import Value
from pyir._storage._interned import Type
from pyir.rewrite._matching import Rule
from pyir.rewrite.rules._compiler import Compiled

@final
class Program:
    def __new__(cls, rule: Compiled) -> Program: ...
    def search(self, types: list[Type], limit: int) -> tuple[int, Any]: ...

@final
class RuleGroup(Rule):
    def __init__(self, description: str, rules: tuple[Any, ...], waits: bool) -> None: ...
    def answer(self, op: Any) -> Any: ...

@final
class Builder:
    def __new__(cls, site: Any, root: Any) -> Builder: ...

@final
class ConstantFolder(Rule): ...

def known_bits(value: Value) -> tuple[int, int, int]: ...
