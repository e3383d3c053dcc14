"""What the classes of types, attributes and locations share: argument checks and accessors."""

from __future__ import annotations

from collections.abc import Iterable
from operator import index
from typing import Any, TypeVar

from pyir._storage._interned import ParameterGetter

_T = TypeVar("_T")

INT64_MIN = -(1 << 63)
INT64_MAX = (1 << 63) - 1


def checked(value: object, kind: type[_T], role: str) -> _T:
    """`value`, if it is a `kind`."""
    if not isinstance(value, kind):
        raise TypeError(f"{role} must be of class {kind.__name__}, not {type(value).__name__}")
    return value


def all_checked(values: Iterable[_T], kind: type[Any], role: str) -> tuple[_T, ...]:
    """`values` as a tuple, if each is a `kind`."""
    items = tuple(values)
    for item in items:
        if not isinstance(item, kind):
            checked(item, kind, f"each of {role}")
    return items


def bounded(value: int, low: int, high: int, role: str) -> int:
    """`value` as a plain int, if it lies between `low` and `high`, inclusive."""
    number = int(index(value))
    if not low <= number <= high:
        raise ValueError(f"{role} must be between {low} and {high}")
    return number


def sizes(values: Iterable[int | None], low: int, role: str) -> tuple[int | None, ...]:
    """`values` as a tuple, if each is None or a 64-bit number from `low` on."""
    items = tuple(values)
    for item in items:
        if item is not None and (type(item) is not int or not low <= item <= INT64_MAX):
            return tuple([n if n is None else bounded(n, low, INT64_MAX, role) for n in items])
    return items


def text(value: str, role: str) -> str:
    """`value` as the plain str that reading its bytes back would give."""
    if not isinstance(value, str):
        raise TypeError(f"{role} must be a str, not {type(value).__name__}")
    if type(value) is str and value.isascii():
        return value
    return value.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")


def parameter(position: int | slice, doc: str) -> Any:
    """A read-only property for one of the parameters."""
    return property(ParameterGetter(position), doc=doc)
