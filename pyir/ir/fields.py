"""The functions and annotations with which an op class declares its fields."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from types import UnionType
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from pyir._storage._handles import Operation, Region, Value
from pyir._storage._interned import Attribute, Type

__all__ = [
    "Result",
    "Results",
    "Values",
    "attribute",
    "edge",
    "operand",
    "region",
    "regions",
    "result",
    "results",
]

_Constraint: TypeAlias = (
    Type | type[Type] | UnionType | tuple[Type | type[Type], ...] | Callable[[Type], bool]
)

if TYPE_CHECKING:
    # To a type checker these are descriptors, so that a field is read as one type, while the
    # constructor takes another.
    class Values(tuple[Value, ...]):
        def __get__(self, op: object, owner: object) -> tuple[Value, ...]: ...
        def __set__(self, op: object, values: Iterable[Value | Operation]) -> None: ...

    class Result(Value):
        def __get__(self, op: object, owner: object) -> Value: ...  # type: ignore[override]
        def __set__(self, op: object, type: Type) -> None: ...  # type: ignore[override]

    class Results(tuple[Value, ...]):
        def __get__(self, op: object, owner: object) -> tuple[Value, ...]: ...
        def __set__(self, op: object, types: Iterable[Type]) -> None: ...

else:

    class Values:
        """Annotates any number of operands. The field reads as a tuple of values."""

    class Result:
        """Annotates a result whose type the constructor takes. The field reads as a value."""

    class Results:
        """Annotates any number of results whose types the constructor takes."""


class _Declaration:
    """What one of the functions below was told."""

    def __init__(self, maker: str, **options: Any) -> None:
        self.maker, self.options = maker, options


def operand(
    constraint: _Constraint | None = None,
    *,
    like: str | None = None,
    transform: Callable[[Any], Type] | None = None,
    compatible: bool = False,
    segments: str | None = None,
    default: tuple[()] | None = None,
    kw_only: bool = False,
) -> Any:
    """Declare operands: annotate the field as `Value`, `Value | None` or `Values`.

    The constraint is a type, a class or union of types, a tuple of those, or a predicate. With
    `like`, the type is that of another field, passed through `transform` if there is one. `default`
    tells type checkers that an optional or variadic operand may be left out. A list of lists reads
    as one flat list: `segments` names the `Sequence[int]` field, stored as `i32`, with their sizes.
    With `compatible`, a tensor may differ from the type that `like` gives where a size is unknown.
    """
    return _Declaration(
        "operand",
        constraint=constraint,
        like=like,
        transform=transform,
        compatible=compatible,
        segments=segments,
        kw_only=kw_only,
    )


def result(
    constraint: _Constraint | None = None,
    *,
    like: str | None = None,
    transform: Callable[[Any], Type] | None = None,
    compatible: bool = False,
) -> Result:
    """Declare a result. Its type is inferred if the constraint is one type, or `like` is given.

    Otherwise annotate the field as `Result`, and the constructor takes the type.
    """
    return cast(
        Result,
        _Declaration(
            "result", constraint=constraint, like=like, transform=transform, compatible=compatible
        ),
    )


def results(
    constraint: _Constraint | None = None,
    *,
    like: str | None = None,
    transform: Callable[[Any], Type] | None = None,
    compatible: bool = False,
) -> Results:
    """Declare any number of results, as `result` does. With `like`, there is one for each value."""
    return cast(
        Results,
        _Declaration(
            "results", constraint=constraint, like=like, transform=transform, compatible=compatible
        ),
    )


def attribute(
    storage: Type | type[Attribute] | None = None,
    *,
    name: str | None = None,
    default: object = None,
    omit_default: bool = False,
    check: Callable[[Any], bool] | None = None,
    kw_only: bool = False,
) -> Any:
    """Declare an attribute, which is kept among the op's properties under `name`.

    The annotation says how the field reads: as an `Attribute` class, or as an int, float, bool,
    str, `Enum`, `Type` or `Sequence[int]`; `| None` makes it optional. `storage` is the type of a
    number or of an array's elements, `UnitAttr` for a bool that is true by being present, or
    `SymbolRefAttr` for a str, or the class of attributes that wraps an `Enum`.
    `check` is a further test of the attribute. With `omit_default`,
    an attribute equal to the default is not stored.
    """
    return _Declaration(
        "attribute",
        storage=storage,
        name=name,
        default=default,
        omit_default=omit_default,
        check=check,
        kw_only=kw_only,
    )


_EntryTypes: TypeAlias = Sequence[Type] | Callable[[Any], Iterable[Type]]


def region(arguments: _EntryTypes | None = None) -> Region:
    """Declare a region. It starts empty, unless `arguments` gives the types of its entry block.

    Those may come from a function of the op. The verifier then requires such a block.
    """
    return cast(Region, _Declaration("region", arguments=arguments))


def regions(arguments: _EntryTypes | None = None) -> Sequence[Region]:
    """Declare any number of regions, as `region` does. The constructor takes their number."""
    return cast("Sequence[Region]", _Declaration("regions", arguments=arguments))


def edge(*, produced: int = 0, segments: str | None = None, default: tuple[()] = ()) -> Any:
    """Declare successors with their operands: annotate the field as `Edge` or `Sequence[Edge]`.

    The op supplies the first `produced` arguments of the target itself. A sequence keeps the
    operand count of each edge in the property named by `segments`.
    """
    return _Declaration("edge", produced=produced, segments=segments)
