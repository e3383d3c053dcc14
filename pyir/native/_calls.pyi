from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias, final, type_check_only

from typing_extensions import disjoint_base

_Blame: TypeAlias = Callable[[str, int | None], Exception]

@disjoint_base
class Codec:
    count: int
    type: Any
    def __init__(self, type: Any, count: int) -> None: ...
    @staticmethod
    def number(type: Any, width: int, is_signed: bool | None, is_float: bool) -> Codec: ...
    def encode(self, value: Any, held: list[Any]) -> Sequence[int]: ...
    def decode(self, words: Sequence[int], held: list[Any] | Loan) -> Any: ...

@final
class Function:
    def __new__(
        cls,
        entry: int,
        address: int,
        inputs: tuple[Codec, ...],
        results: tuple[Codec, ...],
        owner: object,
        blame: _Blame,
    ) -> Self: ...
    def run(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]: ...

@final
class Loan:
    def __new__(cls, held: list[Any]) -> Self: ...
    @property
    def held(self) -> list[Any]: ...

@final
class Callback:
    def __new__(
        cls,
        function: Callable[..., Any],
        inputs: tuple[Codec, ...],
        results: tuple[Codec, ...],
        blame: _Blame,
    ) -> Self: ...

def callback_address() -> int: ...
def address_of(view: memoryview) -> int: ...

@final
class Memory:
    def __new__(
        cls,
        address: int,
        format: bytes,
        size: int,
        shape: list[int],
        strides: list[int],
        is_read_only: bool,
        owner: object,
    ) -> Self: ...
    @type_check_only
    def __buffer__(self, flags: int, /) -> memoryview: ...
