"""Constraints on vector types, and their dimensions as things that can be moved about."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from pyir.errors import VerificationError
from pyir.ir import Type, Value, VectorType, i1

# A size, and whether it is multiplied by the machine's `vscale`.
Dimension: TypeAlias = tuple[int, bool]


def dimensions_of(type: Type) -> list[Dimension]:
    """A scalar has none."""
    if not isinstance(type, VectorType):
        return []
    return [(size or 0, flag) for size, flag in zip(type.shape, type.scalable_dims, strict=True)]


def vector_of(dimensions: Iterable[Dimension], element: Type) -> VectorType:
    listed = list(dimensions)
    return VectorType([size for size, _ in listed], element, [flag for _, flag in listed])


def vector_or_scalar(dimensions: Iterable[Dimension], element: Type) -> Type:
    return vector_of(listed, element) if (listed := list(dimensions)) else element


def check_type(value: Value, expected: Type, noun: str = "a result") -> None:
    if value.type is not expected:
        raise VerificationError(f"expects {noun} of type '{expected}', but has '{value.type}'")


def has_rank(type: Type) -> bool:
    """A vector with at least one dimension."""
    return isinstance(type, VectorType) and bool(type.shape)


def is_row(type: Type) -> bool:
    """A vector of one dimension."""
    return isinstance(type, VectorType) and type.rank == 1


def is_fixed(type: Type) -> bool:
    """A vector that is not scalable."""
    return isinstance(type, VectorType) and not any(type.scalable_dims)


def is_mask(type: Type) -> bool:
    """A vector of i1."""
    return isinstance(type, VectorType) and type.element_type is i1
