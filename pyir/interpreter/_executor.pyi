from collections.abc import Callable
from enum import IntFlag
from typing import Any, Self, final

from typing_extensions import disjoint_base

from pyir._storage._handles import Operation

class Kind(IntFlag):
    OBJECT = 0
    F32 = 65
    F64 = 66

class Opcode(IntFlag):
    PYTHON = 0
    COMPUTE = 1
    CONSTANT = 2
    LOAD = 3
    STORE = 4
    JUMP = 5
    LEAVE = 6
    ENTER = 7
    CALL = 8

def install_nan_maker(function: Callable[[int, bool], float]) -> None: ...

@final
class Slots:
    def __new__(cls, places: list[tuple[int, int]]) -> Slots: ...

@disjoint_base
class Pages:
    fill: Any
    is_freed: bool
    is_constant: bool
    @property
    def size(self) -> int: ...
    def reset(self, size: int) -> None: ...
    def get(self, address: int) -> Any: ...
    def put(self, address: int, value: object) -> None: ...
    def page_ranges(self) -> list[range]: ...

@disjoint_base
class View:
    _allocation: Any
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def offset(self) -> int: ...
    def _aim(
        self, allocation: Pages, shape: tuple[int, ...], strides: tuple[int, ...], offset: int
    ) -> None: ...

@final
class Exit:
    def __new__(cls, block: int, forwarded: Slots) -> Exit: ...

@final
class Instruction:
    opcode: Opcode
    inputs: Slots
    passed: Slots
    method: Callable[..., Any] | None
    follow: Callable[[Any], tuple[int, tuple[Any, ...]]] | None
    is_single: bool
    is_unsigned: bool
    targets: tuple[int | Exit, ...]
    exits: tuple[tuple[int, ...], ...]
    entries: tuple[int, ...]
    callee: object
    def __new__(cls, op: Operation | None, operands: Slots, results: Slots) -> Instruction: ...
    @property
    def op(self) -> Operation | None: ...
    def set_constant(self, value: object) -> None: ...
    def try_computing(self) -> None: ...

@final
class Code:
    instructions: tuple[Instruction, ...] | None
    def __new__(cls, parameters: Slots) -> Code: ...

@disjoint_base
class Function:
    size: int
    def __new__(cls, *arguments: Any) -> Self: ...
    @property
    def blocks(self) -> list[Code]: ...

@disjoint_base
class Machine:
    interpreter: Any
    steps: int
    next_pause: int
    calls: int
    call_limit: int
    def execute(self, function: Function, arguments: tuple[Any, ...]) -> tuple[Any, ...]: ...
    def running(self) -> Any: ...
    def read(self, slot: int) -> Any: ...
