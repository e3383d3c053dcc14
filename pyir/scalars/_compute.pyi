from typing import final

from pyir._storage._handles import Operation
from pyir._storage._interned import Type

@final
class ScalarTable:
    def __new__(
        cls,
        scalar: int,
        operand_count: int,
        result_count: int,
        is_portable: bool,
        fixed_flags: int,
        flag_properties: tuple[tuple[str, int], ...],
        fixed_mode: int,
        mode_property: str | None,
        mode_words: tuple[str, ...],
        mode_numbers: dict[int, int],
        known_properties: tuple[str, ...] | None,
    ) -> ScalarTable: ...
    @property
    def scalar(self) -> int: ...
    @property
    def operand_count(self) -> int: ...
    @property
    def result_count(self) -> int: ...
    @property
    def is_portable(self) -> bool: ...
    @property
    def fixed_flags(self) -> int: ...
    @property
    def stored_flags(self) -> int: ...
    @property
    def fixed_mode(self) -> int: ...
    @property
    def mode_property(self) -> str | None: ...

def decode(op: Operation) -> tuple[int, int, int] | None: ...
def evaluate_bits(
    scalar: int, flags: int, mode: int, source: Type, target: Type, a: int, b: int = 0, c: int = 0
) -> tuple[int, int, int]: ...
