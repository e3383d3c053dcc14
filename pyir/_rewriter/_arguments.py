"""Checks of the arguments and options that passes and drivers take."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any, get_args

from pyir._storage._handles import Operation, Region


def _regions_of(target: Operation | Region | Iterable[Region]) -> tuple[Region, ...]:
    if isinstance(target, Operation):
        return tuple(target.regions)
    regions = [target] if isinstance(target, Region) else target
    return tuple(dict.fromkeys(_all_of(regions, Region, "an op, a region or a list of regions")))


def _all_of(items: Any, kind: type, expected: str) -> tuple[Any, ...]:
    if not isinstance(items, Iterable):
        raise TypeError(f"expected {expected}, not {items!r}")
    listed = tuple(items)
    for item in listed:
        if not isinstance(item, kind):
            hint = ""
            if kind.__name__ == "RewritePattern" and callable(item):
                hint = ": make an instance" if isinstance(item, type) else ": it needs @pattern"
            raise TypeError(f"expected {expected}, but found {item!r}{hint}")
    return listed


def _switch(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{name} must be true or false, not {value!r}")
    return value


def _limit(name: str, value: object, least: int) -> int:
    if not isinstance(value, int) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if value < least and value != -1:
        raise ValueError(f"{name} must be at least {least}, or -1 for no limit, not {value}")
    return sys.maxsize if value == -1 else min(value, sys.maxsize)


def _choice(name: str, value: str, choices: object) -> str:
    if value not in get_args(choices):
        raise ValueError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}")
    return value
