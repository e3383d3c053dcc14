from types import UnionType
from typing import (
    Any,
    Generic,
    Literal,
    Self,
    TypeAlias,
    TypedDict,
    TypeVar,
    Unpack,
    final,
    overload,
)

from pyir._storage._handles import Block, Operation, Region
from pyir.ir.traits import Trait

_Item = TypeVar("_Item", bound=Operation | Block | Region, covariant=True)
_Op = TypeVar("_Op", bound=Operation)
_Kind = TypeVar("_Kind", bound=Operation | Block | Region)
_Root: TypeAlias = Operation | Block | Region
_Member: TypeAlias = str | type[Operation] | Trait | type[Trait] | UnionType
_Names: TypeAlias = _Member | tuple[_Member, ...] | None

class _Options(TypedDict, total=False):
    post_order: bool
    order: Literal["forward", "reverse", "forward_dominance", "reverse_dominance"]
    graph_regions: Literal["visit", "skip", "refuse"]

@final
class Walk(Generic[_Item]):
    def __class_getitem__(cls, item: Any) -> Any: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> _Item: ...
    def skip(self) -> None: ...

@overload
def walk(root: _Root, kind: type[_Kind], **options: Unpack[_Options]) -> Walk[_Kind]: ...  # type: ignore[overload-overlap]
@overload
def walk(root: _Root, kind: tuple[type[_Op], ...], **options: Unpack[_Options]) -> Walk[_Op]: ...
@overload
def walk(root: _Root, kind: _Names = None, **options: Unpack[_Options]) -> Walk[Operation]: ...
def capturing_operands(region: Region, limit: Region) -> tuple[list[Operation], list[int]]: ...
