"""From attributes and from Python objects to the values that the interpreter computes with."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from pyir.interpreter._buffers import MOST_ELEMENTS, Buffer
from pyir.interpreter._errors import InterpreterError
from pyir.interpreter._executor import install_nan_maker
from pyir.ir import (
    Attribute,
    DenseElementsAttr,
    DenseResourceElementsAttr,
    FloatType,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    ShapedType,
    SparseElementsAttr,
    StridedLayoutAttr,
    Type,
    UnrankedMemRefType,
    f32,
    f64,
)
from pyir.ir.dense import _flatten
from pyir.scalars._constants import CONTAINERS, scalar_value, stored_values
from pyir.scalars._numbers import numbers_of


class _Tensor(tuple[Any, ...]):
    """The elements of a tensor whose type leaves its shape open."""

    shape: tuple[int, ...]


def shape_of(value: Any, type: Type) -> tuple[int, ...] | None:
    """That of a vector or tensor, if it is known."""
    if isinstance(type, CONTAINERS) and type.has_static_shape:
        return type.shape  # type: ignore[return-value]
    return value.shape if isinstance(value, _Tensor) else None


def _fits(shape: Sequence[int], type: ShapedType) -> bool:
    sizes = zip(type.shape or (), shape, strict=False)
    is_ranked_so = type.shape is None or len(type.shape) == len(shape)
    return is_ranked_so and all(size in (None, found) for size, found in sizes)


def shaped(elements: Any, type: Type, shape: tuple[int, ...]) -> Any:
    """These elements as a value of `type` that has this shape."""
    if not isinstance(type, CONTAINERS) or not isinstance(elements, tuple):
        return elements
    if not _fits(shape, type):
        raise InterpreterError(f"the shape {list(shape)} does not fit {type}")
    if not type.has_static_shape:
        elements = _Tensor(elements)
        elements.shape = shape
    return elements


install_nan_maker(lambda bits, is_narrow: numbers_of(f32 if is_narrow else f64).from_bits(bits))


def constant_value(constant: Attribute, type: Type | None = None) -> Any:
    if (number := scalar_value(constant, type)) is not None:
        return number
    if isinstance(constant, SparseElementsAttr | DenseResourceElementsAttr):
        raise InterpreterError("sparse elements and resources are not supported")
    if not isinstance(constant, DenseElementsAttr):
        return constant.to_python()
    count = constant.type.num_elements
    if count > MOST_ELEMENTS:
        raise InterpreterError(f"{count} elements are more than the limit of {MOST_ELEMENTS}")
    return stored_values(constant) * (count if constant.is_splat else 1)


def plain(value: Any) -> Any:
    """Python's numbers for NumPy's, which an `interpret` method may well return."""
    if type(value) is tuple and value and hasattr(value[0], "dtype"):
        return tuple(map(plain, value))
    return value.tolist() if hasattr(value, "dtype") else value


def convert(value: Any, type: Type) -> Any:
    """A Python object as a value of `type`. Raises TypeError or ValueError if it is none."""
    if isinstance(type, IntegerType | IndexType):
        return IntegerAttr(value, type).value
    if isinstance(type, FloatType):
        if not hasattr(value, "__float__"):
            raise TypeError(f"{type} needs a number, not {value.__class__.__name__}")
        return numbers_of(type).adopt(value)
    if isinstance(type, MemRefType | UnrankedMemRefType):
        return _convert_memref(value, type)
    if not isinstance(type, CONTAINERS):
        return value
    elements = tuple([convert(element, type.element_type) for element in _flatten(value, False)])
    if type.has_static_shape:
        if len(elements) != type.num_elements:
            raise ValueError(f"{type} has {type.num_elements} elements, not {len(elements)}")
        return elements
    shape = value.shape if isinstance(value, _Tensor) else _given_shape(value, len(elements), type)
    if shape is not None and (not _fits(shape, type) or prod(shape) != len(elements)):
        raise ValueError(f"the shape {list(shape)} does not fit {type}, or the lists are uneven")
    return elements if shape is None else shaped(elements, type, shape)


def _given_shape(value: Any, count: int, type: ShapedType) -> tuple[int, ...] | None:
    """What nested lists show. A flat list shows a shape only if one size is left open."""
    shape = []
    while isinstance(value, list | tuple):
        shape.append(len(value))
        value = value[0] if value else None
    if type.shape is None or len(shape) == len(type.shape) or (len(shape) > 1 and count):
        return tuple(shape)
    known = prod(size for size in type.shape if size is not None)
    if type.shape.count(None) > 1 or not known:
        return None
    return tuple(count // known if size is None else size for size in type.shape)


def converted(values: Sequence[Any], types: Sequence[Type], role: str) -> tuple[Any, ...]:
    if len(values) != len(types):
        raise InterpreterError(f"expected {len(types)} {role}, but got {len(values)}")
    try:
        return tuple(map(convert, values, types))
    except (TypeError, ValueError) as error:
        raise InterpreterError(f"wrong {role}: {error}") from None


def _convert_memref(value: Any, type: MemRefType | UnrankedMemRefType) -> Buffer:
    """A buffer as it is, or a new one with the elements of nested lists."""
    buffer = value if isinstance(value, Buffer) else _buffer_of(value, type)
    if not _fits(buffer.shape, type):
        raise ValueError(f"the shape {list(buffer.shape)} does not fit {type}")
    return buffer


def _buffer_of(value: Any, type: MemRefType | UnrankedMemRefType) -> Buffer:
    shape: list[int] = []
    rows = [value]
    # An unranked type takes its rank from the lists, which must not hold themselves.
    for size in (None,) * 64 if type.shape is None else type.shape:
        if type.shape is None and not (rows and isinstance(rows[0], list | tuple)):
            break
        if not all(isinstance(row, list | tuple) and len(row) == len(rows[0]) for row in rows):
            raise ValueError(f"{type} needs lists of equal length at depth {len(shape) + 1}")
        shape.append(len(rows[0]) if rows else size or 0)
        rows = [item for row in rows for item in row]
    layout = getattr(type, "layout", None)
    strides: Any = None
    offset = 0
    if isinstance(layout, StridedLayoutAttr):
        strides, offset = None if None in layout.strides else layout.strides, layout.offset or 0
    buffer = Buffer.allocate(shape, strides, offset)
    buffer.assign([None if item is None else convert(item, type.element_type) for item in rows])
    return buffer
