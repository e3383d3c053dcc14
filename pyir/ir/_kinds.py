"""Kinds of ops, as walks, patterns and guards name them: classes, names, traits and unions."""

from __future__ import annotations

import sys
import warnings
from functools import lru_cache
from types import UnionType
from typing import Any, Union, get_args, get_origin
from weakref import ref

from pyir._storage._handles import Operation
from pyir._storage._opinfo import OpInfo, defined_ops, op_info
from pyir.ir._dialect import Dialect
from pyir.ir.traits import Trait, _Fact

_UNIONS: tuple[object, ...] = (Union, UnionType)


def members(kind: object) -> tuple[Any, ...]:
    """The parts of a tuple or a union; anything else is its own only part."""
    listed = kind if isinstance(kind, tuple) else (kind,)
    return tuple(
        part
        for each in listed
        for part in (get_args(each) if get_origin(each) in _UNIONS else (each,))
    )


def is_kind(kind: object) -> bool:
    if isinstance(kind, type):
        return issubclass(kind, Operation | Trait)
    return isinstance(kind, str) or hasattr(kind, "_holds_for")


def has_trait(info: OpInfo, trait: Any) -> bool:
    if isinstance(trait, type):
        return any(isinstance(held, trait) for held in info.trait_objects)
    return bool(trait._holds_for(info))


def kernel_form(kind: object) -> object:
    """What `is_of_kind` in `_kind_test.pxd` takes for a kind."""
    if isinstance(kind, _Fact):
        return kind._bits, -1 if kind._effects is None else kind._effects
    return str.__str__(kind) if isinstance(kind, str) else kind


def walked_kinds(kind: object) -> tuple[object, ...]:
    listed = members(kind)
    for member in listed:
        if not is_kind(member):
            raise TypeError(
                "a walk is over an op class or name, a trait, a tuple or union of them, "
                f"Block or Region, not {member!r}"
            )
        if isinstance(member, str):
            warn_if_misspelt(member, "the walk")
    return tuple(map(kernel_form, listed))


def warn_if_misspelt(name: str, subject: str) -> None:
    """Warn of a name that no op has, if its dialect is closed or has one that is much like it."""
    # The record of a name that is not defined lasts only while an op has that name.
    if name and ref(op_info(name))() is None and (reason := _suspicion(name, len(defined_ops()))):
        warnings.warn(f"{subject} finds nothing: {reason}", stacklevel=caller_depth())


@lru_cache(maxsize=256)
def _suspicion(name: str, _defined_count: int) -> str | None:
    from difflib import SequenceMatcher, get_close_matches

    dialect, dot, rest = name[:100].partition(".")
    known = [each.partition(".") for each in defined_ops()]
    if not dot:
        is_certain = False
        guesses = ["".join(parts) for parts in known if parts[2] == name]
    else:
        is_certain = getattr(Dialect.find(dialect), "closed", False)
        siblings = [parts[2] for parts in known if parts[0] == dialect]
        close = get_close_matches(rest, siblings, 3, 0.5 if is_certain else 0.8)
        scores = {each: SequenceMatcher(None, each, rest).ratio() for each in close}
        guesses = [f"{dialect}.{each}" for each in close if scores[each] == scores[close[0]]]
    if guesses:
        choices = " or ".join(map(repr, sorted(guesses)[:3]))
        return f"there is no op {name[:100]!r}: did you mean {choices}?"
    return f"the {dialect} dialect has no op {name[:100]!r}" if is_certain else None


def caller_depth() -> int:
    """The `stacklevel` of the innermost frame outside this package."""
    depth, frame = 1, sys._getframe(1)
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("pyir."):
        depth, frame = depth + 1, frame.f_back
    return depth
