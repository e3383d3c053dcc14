"""From attributes and from Python objects to the values that the interpreter computes with."""

from __future__ import annotations

from typing import Any

from pyir.interpreter._buffers import MOST_ELEMENTS, Buffer
from pyir.interpreter._errors import InterpreterError
from pyir.ir import (
    Attribute,
    DenseElementsAttr,
    DenseResourceElementsAttr,
    FloatType,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    SparseElementsAttr,
    StridedLayoutAttr,
    Type,
    UnrankedMemRefType,
)
from pyir.ir.dense import _flatten
from pyir.scalars._constants import CONTAINERS, scalar_value, stored_values
from pyir.scalars._numbers import numbers_of


def constant_value(constant: Attribute) -> Any:
    if (number := scalar_value(constant)) is not None:
        return number
    if isinstance(constant, SparseElementsAttr | DenseResourceElementsAttr):
        raise InterpreterError("sparse elements and resources are not supported")
    if not isinstance(constant, DenseElementsAttr):
        return constant.to_python()
    count = constant.type.num_elements
    if count > MOST_ELEMENTS:
        raise InterpreterError(f"{count} elements are more than the limit of {MOST_ELEMENTS}")
    return stored_values(constant) * (count if constant.is_splat else 1)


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
    if type.has_static_shape and len(elements) != type.num_elements:
        raise ValueError(f"{type} has {type.num_elements} elements, not {len(elements)}")
    return elements


def _convert_memref(value: Any, type: MemRefType | UnrankedMemRefType) -> Buffer:
    """A buffer as it is, or a new one with the elements of nested lists."""
    buffer = value if isinstance(value, Buffer) else _buffer_of(value, type)
    if type.shape is not None and (
        len(buffer.shape) != len(type.shape)
        or any(size not in (None, n) for size, n in zip(type.shape, buffer.shape, strict=True))
    ):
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
    buffer = Buffer._allocate("heap", shape, strides, offset)
    buffer._write_all([None if item is None else convert(item, type.element_type) for item in rows])
    return buffer
