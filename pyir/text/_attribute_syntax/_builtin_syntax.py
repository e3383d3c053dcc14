"""The parts of the syntax of types and attributes that are too rare to be worth compiling."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyir._storage._interned import Attribute, Type
from pyir.ir import types
from pyir.ir.attributes import DialectAttr
from pyir.ir.dense import DenseElementsAttr, SparseElementsAttr, is_numeric
from pyir.ir.parametrized import AttributeReader


def read_list(reader: AttributeReader, closer: str, read_item: Callable[[], Any]) -> list[Any]:
    """Items between commas, and then `closer`."""
    if reader.accept(closer):
        return []
    items = [read_item()]
    while reader.accept(","):
        items.append(read_item())
    reader.expect(closer)
    return items


def container_type(name: str, shape: list[Any] | None, element: Type, *extras: Attribute) -> Type:
    """The type for `name<shape x element, extras...>`."""
    if name == "memref":
        return _memref(shape, element, extras)
    if name == "tensor" and shape is not None and len(extras) <= 1:
        return types.RankedTensorType(shape, element, *extras)
    if extras:
        raise ValueError(f"too many attributes after the element type of this {name}")
    if shape is None:
        return (types.ComplexType if name == "complex" else types.UnrankedTensorType)(element)
    sizes = [size[0] if isinstance(size, list) else size for size in shape]
    return types.VectorType(sizes, element, [isinstance(size, list) for size in shape])


def _memref(shape: list[Any] | None, element: Type, extras: tuple[Attribute, ...]) -> Type:
    layout: Attribute | None = None
    # A dialect's attribute that stands alone is taken for a memory space: it prints the same.
    kinds = (types.MemRefLayout, DialectAttr) if len(extras) == 2 else types.MemRefLayout
    if extras and isinstance(extras[0], kinds):
        layout, extras = extras[0], extras[1:]
    if len(extras) > 1:
        raise ValueError("a memref has at most a layout and then a memory space")
    if shape is not None:
        return types.MemRefType(shape, element, layout, *extras)
    if layout is not None:
        raise ValueError("a memref with no rank cannot have a layout")
    return types.UnrankedMemRefType(element, *extras)


def hex_elements(type: types.ShapedType, data: bytes) -> DenseElementsAttr:
    """The elements of `dense<"0x...">`, where booleans take a bit each, or after MLIR 22 a byte."""
    element = type.element_type
    if (
        isinstance(element, types.IntegerType)
        and element.width == 1
        and data not in (b"\0", b"\xff")
        and len(data) != type.num_elements
    ):
        count = type.num_elements
        if len(data) != (count + 7) // 8:
            raise ValueError(f"{len(data)} bytes are not the size of {type}")
        digits = f"{int.from_bytes(data, 'little'):0{count}b}"
        data = digits[::-1][:count].encode()
    return DenseElementsAttr.from_bytes(type, data)


def no_elements(type: types.ShapedType, is_sparse: bool) -> Attribute:
    """`dense<>` or `sparse<>`."""
    if not is_sparse:
        return DenseElementsAttr._of(type, b"" if is_numeric(type.element_type) else ())
    indices, values = sparse_types(type, (0, type.rank or 0), None)
    return SparseElementsAttr(type, DenseElementsAttr(indices, []), DenseElementsAttr(values, []))


def sparse_types(
    type: types.ShapedType, indices: tuple[int, ...] | None, values: tuple[int, ...] | None
) -> tuple[Type, Type]:
    """The types of a sparse attribute's two parts, from the shapes of their lists."""
    indices = indices or (values[0] if values else 1, type.rank or 0)
    return (
        types.RankedTensorType(indices, types.i64),
        types.RankedTensorType(values or indices[:1], type.element_type),
    )
