"""What a class says about the shape of its ops: how their lists divide, and what hooks look at."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from pyir.errors import DefinitionError
from pyir.ir.traits import Trait, _Fact

_Method = TypeVar("_Method", bound=Callable[..., Any])

SameVariadicOperandSize: Trait = _Fact(
    "SameVariadicOperandSize",
    "Its lists of operands are equally long, so no property holds their sizes.",
)
SameVariadicResultSize: Trait = _Fact(
    "SameVariadicResultSize",
    "Its lists of results are equally long, so no property holds their sizes.",
)
AttrSizedOperandSegments: Trait = _Fact(
    "AttrSizedOperandSegments",
    "It has `operandSegmentSizes`, even if only one field of operands varies in number.",
)
AttrSizedResultSegments: Trait = _Fact(
    "AttrSizedResultSegments",
    "It has `resultSegmentSizes`, even if only one field of results varies in number.",
)


def self_contained(method: _Method) -> _Method:
    """Promise that a method looks only at the op's shape: its types, properties and attributes.

    It goes on `verify_op`, on a trait's `verify`, or on a print hook, for which it also covers the
    parse hook. The method is then called once for each shape instead of once for each op. It may
    look up symbols, and see whether a region has a block, the types of its entry arguments, and
    the name and operand types of the op that ends its only block. It must look at no other op, and
    not at where the operands come from.
    """
    if not callable(method):
        raise DefinitionError(f"self_contained decorates a method, not {method!r}")
    method._is_self_contained = True  # type: ignore[attr-defined]
    return method


def is_self_contained(method: object) -> bool:
    return getattr(method, "_is_self_contained", False) is True
