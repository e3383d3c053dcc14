"""From constant attributes to the exact numbers that `evaluate` takes, and back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pyir.ir import (
    Attribute,
    DenseElementsAttr,
    FloatAttr,
    FloatType,
    IndexType,
    IntegerAttr,
    IntegerType,
    RankedTensorType,
    Type,
    UnrankedTensorType,
    VectorType,
)
from pyir.ir.dense import element_size, unpack_bits
from pyir.scalars._numbers import numbers_of

CONTAINERS = (VectorType, RankedTensorType, UnrankedTensorType)
NUMBER_TYPES = (IntegerType, IndexType, FloatType)


def element_of(type: Type) -> Type:
    return type.element_type if isinstance(type, CONTAINERS) else type


def scalar_value(constant: Attribute | None, type: Type | None = None) -> Any:
    """The exact number in an integer or float attribute, read as a `type`. Otherwise None."""
    if not isinstance(constant, IntegerAttr | FloatAttr):
        return None
    type = type or constant.type
    if isinstance(constant, IntegerAttr):
        if type is constant.type:
            return constant.value
        is_integer = isinstance(type, IntegerType | IndexType)
        return IntegerAttr.wrapping(constant.value, type).value if is_integer else None
    if not isinstance(type, NUMBER_TYPES) or numbers_of(type).width != constant.type.width:
        return None
    return numbers_of(type).from_bits(constant.bits)


def stored_values(constant: DenseElementsAttr) -> tuple[Any, ...]:
    """The exact elements of a dense attribute: just one for a splat."""
    type = constant.type.element_type
    if not isinstance(type, FloatType):
        return tuple(constant._stored())
    return tuple(map(numbers_of(type).from_bits, unpack_bits(constant._parameters[1], type)))


def scalar_attribute(number: Any, type: Type) -> Attribute:
    if isinstance(type, FloatType):
        return FloatAttr.from_bits(numbers_of(type).to_bits(number), type)
    return IntegerAttr.wrapping(number, type)


def dense_attribute(elements: Iterable[Any], type: Type) -> Attribute:
    to_bits, size = numbers_of(element_of(type)).to_bits, element_size(element_of(type))
    data = b"".join([to_bits(element).to_bytes(size, "little") for element in elements])
    return DenseElementsAttr.from_bytes(type, data)


def uniform_value(constant: Attribute | None, element: Type) -> Any:
    """The number that a constant is, or that fills a splat, as an `element`. Otherwise None."""
    if not isinstance(constant, DenseElementsAttr):
        return scalar_value(constant, element)
    is_uniform = constant.is_splat and constant.type.element_type is element
    return stored_values(constant)[0] if is_uniform else None
