from collections.abc import Callable
from enum import IntFlag
from typing import Any, final

class TraitBit(IntFlag):
    REGISTERED = 1
    TERMINATOR = 2
    NO_TERMINATOR = 4
    SINGLE_BLOCK = 8
    COMMUTATIVE = 16
    CONSTANT_LIKE = 32
    ISOLATED = 64
    GRAPH_REGION = 128
    SYMBOL = 256
    SYMBOL_TABLE = 512
    SPECULATABLE = 1024
    RECURSIVELY_SPECULATABLE = 2048
    TAKES_BLOCK_ADDRESS = 4096
    FIRST_IN_BLOCK = 8192
    FIXED_OPERANDS = 16384
    FORWARDS_ONLY = 32768
    EFFECTS_FROM_PROPERTIES = 65536
    ALLOCATION_SCOPE = 131072

class EffectBit(IntFlag):
    READS = 1
    WRITES = 2
    ALLOCATES = 4
    FREES = 8
    UNKNOWN_EFFECTS = 16
    RECURSIVE_EFFECTS = 32

class TableSlot(IntFlag):
    SCALAR_TABLE = 0
    CONTROL_TABLE = 1
    CALL_TABLE = 2
    MEMORY_TABLE = 3
    TABLE_COUNT = 4

class GroupKind(IntFlag):
    SINGLE = 0
    OPTIONAL = 1
    VARIADIC = 2

@final
class Groups:
    def __new__(
        cls, kinds: bytes, sizes_name: str | None, inner_names: tuple[str | None, ...]
    ) -> Groups: ...
    @property
    def kinds(self) -> bytes: ...
    @property
    def sizes_name(self) -> str | None: ...
    @property
    def inner_names(self) -> tuple[str | None, ...]: ...

@final
class EdgeLayout:
    def __new__(cls, group: int, produced: int) -> EdgeLayout: ...
    @property
    def group(self) -> int: ...
    @property
    def produced(self) -> int: ...

@final
class OpInfo:
    text_cache: Any
    verifier_cache: Any
    rewrite_cache: Any
    def __new__(cls, name: str) -> OpInfo: ...
    @property
    def name(self) -> str: ...
    @property
    def encoded_name(self) -> bytes: ...
    @property
    def traits(self) -> int: ...
    @property
    def effects(self) -> int: ...
    @property
    def serial(self) -> int: ...
    @property
    def effects_hook(self) -> Callable[[Any], int] | None: ...
    @property
    def speculation_hook(self) -> Callable[[Any], bool] | None: ...
    @property
    def trait_objects(self) -> tuple[Any, ...]: ...
    @property
    def tables(self) -> tuple[Any, ...]: ...
    @property
    def op_class(self) -> Any: ...
    @property
    def schema(self) -> Any: ...
    def define(
        self,
        traits: int,
        effects: int,
        trait_objects: tuple[Any, ...],
        effects_hook: Any,
        speculation_hook: Any,
        op_class: Any = None,
        schema: Any = None,
        operand_groups: Groups | None = None,
        successor_groups: Groups | None = None,
        edge_layouts: tuple[EdgeLayout, ...] = (),
        tables: tuple[Any, ...] | None = None,
        lists: bool = True,
    ) -> None: ...

def op_info(name: str) -> OpInfo: ...
def unloaded_op_info(name: str) -> OpInfo: ...
def dialect_loaders() -> dict[str, Callable[[str], object]]: ...
def definition_count() -> int: ...
def defined_ops() -> dict[str, OpInfo]: ...
