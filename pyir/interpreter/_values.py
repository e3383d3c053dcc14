"""From attributes and from Python objects to the values that the interpreter computes with."""

from __future__ import annotations

from typing import Any

from pyir.interpreter._errors import InterpreterError
from pyir.interpreter._numbers import numbers_of
from pyir.ir import (
    Attribute,
    DenseElementsAttr,
    DenseResourceElementsAttr,
    FloatAttr,
    FloatType,
    IndexType,
    IntegerAttr,
    IntegerType,
    RankedTensorType,
    SparseElementsAttr,
    Type,
    UnrankedTensorType,
    VectorType,
)
from pyir.ir.dense import _flatten, unpack_bits

CONTAINERS = (VectorType, RankedTensorType, UnrankedTensorType)
_MOST_ELEMENTS = 1 << 24


def scalar_value(constant: Attribute | None) -> Any:
    """The exact number in an integer or float attribute; None for any other."""
    if isinstance(constant, IntegerAttr):
        return constant.value
    if isinstance(constant, FloatAttr):
        return numbers_of(constant.type).from_bits(constant.bits)
    return None


def stored_values(constant: DenseElementsAttr) -> tuple[Any, ...]:
    """The exact elements of a dense attribute: just one for a splat."""
    type = constant.type.element_type
    if not isinstance(type, FloatType):
        return tuple(constant._stored())
    return tuple(map(numbers_of(type).from_bits, unpack_bits(constant._parameters[1], type)))


def constant_value(constant: Attribute) -> Any:
    if (number := scalar_value(constant)) is not None:
        return number
    if isinstance(constant, SparseElementsAttr | DenseResourceElementsAttr):
        raise InterpreterError("sparse elements and resources are not supported")
    if not isinstance(constant, DenseElementsAttr):
        return constant.to_python()
    count = constant.type.num_elements
    if count > _MOST_ELEMENTS:
        raise InterpreterError(f"{count} elements are more than the limit of {_MOST_ELEMENTS}")
    return stored_values(constant) * (count if constant.is_splat else 1)


def convert(value: Any, type: Type) -> Any:
    """A Python object as a value of `type`. Raises TypeError or ValueError if it is none."""
    if isinstance(type, IntegerType | IndexType):
        return IntegerAttr(value, type).value
    if isinstance(type, FloatType):
        if not hasattr(value, "__float__"):
            raise TypeError(f"{type} needs a number, not {value.__class__.__name__}")
        return numbers_of(type).adopt(value)
    if not isinstance(type, CONTAINERS):
        return value
    elements = tuple([convert(element, type.element_type) for element in _flatten(value, False)])
    if type.has_static_shape and len(elements) != type.num_elements:
        raise ValueError(f"{type} has {type.num_elements} elements, not {len(elements)}")
    return elements
