"""The parts of the syntax of types and attributes that are too rare to be worth compiling."""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Any

from pyir._storage._interned import Attribute, Type
from pyir.ir import types
from pyir.ir.attributes import DialectAttr, StridedLayoutAttr
from pyir.ir.dense import DenseElementsAttr, SparseElementsAttr, is_numeric
from pyir.ir.parametrized import AttributeReader, ParameterKind
from pyir.text._attribute_syntax._resources import hex_bytes

# Yields `Type` or `Attribute` to have one read, and is sent it.
_Steps = Generator[type, Any, Any]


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


def read_strided(reader: AttributeReader) -> StridedLayoutAttr:
    """What is between the angle brackets of `strided<...>`."""

    def read_number() -> int | None:
        return None if reader.accept("?") else reader.integer()

    reader.expect("[")
    strides = read_list(reader, "]", read_number)
    if not reader.accept(","):
        return StridedLayoutAttr(strides)
    reader.expect("offset")
    reader.expect(":")
    return StridedLayoutAttr(strides, read_number())


def hex_elements(type: types.ShapedType, text: str) -> DenseElementsAttr:
    """The elements of `dense<"0x...">`, where booleans are packed eight to a byte."""
    data = hex_bytes(text)
    element = type.element_type
    if (
        isinstance(element, types.IntegerType)
        and element.width == 1
        and data not in (b"\0", b"\xff")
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


def read_parametrized(reader: AttributeReader, cls: Any, has_body: bool) -> _Steps:
    """What follows the name of a type or attribute that is defined in Python."""
    if not has_body:
        return cls()
    reader.expect("<")
    value = cls.parse_parameters(reader)
    if value is None:
        arguments: list[Any] = []
        for kind in cls._kinds.values():
            if reader.peek(">"):
                break
            if arguments:
                reader.expect(",")
            arguments.append((yield from _read_parameter(reader, kind)))
        value = cls(*arguments)
    elif not isinstance(value, cls):
        raise TypeError(f"{cls.__name__}.parse_parameters must return a {cls.__name__}")
    reader.expect(">")
    return value


def _read_parameter(reader: AttributeReader, kind: ParameterKind) -> _Steps:
    if kind.is_optional and reader.accept("?"):
        return None
    if kind.item is not None:
        reader.expect("[")
        items: list[Any] = []
        while not reader.accept("]"):
            if items:
                reader.expect(",")
            items.append((yield from _read_parameter(reader, kind.item)))
        return items
    if kind.cls is bool:
        if reader.accept("true"):
            return True
        if reader.accept("false"):
            return False
        raise reader.error("expected true or false")
    if kind.cls is float:
        number = reader.attribute(types.f64)
        return number.to_python()
    if kind.cls in (int, str):
        return reader.integer() if kind.cls is int else reader.string()
    return (yield Type if issubclass(kind.cls, Type) else Attribute)
