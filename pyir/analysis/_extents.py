"""The answers of ops' memory hooks, checked and put as the alias kernel wants them."""

from __future__ import annotations

from collections.abc import Collection
from operator import index
from typing import Any

from pyir.ir import AddressOf, DistinctArguments, Extent, Operation

_LARGEST = 1 << 40
_NOT_KNOWN = -1


def _amount(number: int | None) -> int:
    return _NOT_KNOWN if number is None or not 0 <= index(number) < _LARGEST else index(number)


def checked_extent(interface: Any, op: Operation) -> tuple[object, ...] | None:
    extent = interface.extent(op)
    if extent is None:
        return None
    if not isinstance(extent, Extent):
        raise TypeError(f"the extent of '{op.name}' must be an Extent or None, not {extent!r}")
    strides = list(map(_amount, extent.strides))
    # Two strides that are not known count as equal, so one that is known may not pass for such.
    has_offset = (
        extent.offset is not None
        and abs(index(extent.offset)) < _LARGEST
        and strides.count(_NOT_KNOWN) == list(extent.strides).count(None)
    )
    return (
        _amount(extent.size),
        has_offset,
        extent.offset if has_offset else 0,
        strides,
        list(map(_amount, extent.bounds)),
        extent.alias_class,
        extent.in_bytes,
        _amount(extent.alignment),
        isinstance(interface, AddressOf) and interface.is_constant(op),
    )


def distinct_arguments(function: Operation) -> Collection[int]:
    interface = DistinctArguments.of(function)
    return () if interface is None else interface.positions(function)
