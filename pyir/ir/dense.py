"""Attributes that hold many numbers as packed bytes."""

from __future__ import annotations

import operator
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Literal, Self

from pyir._storage._interned import Attribute, Type, installed_hooks
from pyir.ir._parameters import checked, parameter, text
from pyir.ir.attributes import (
    FloatAttr,
    IntegerAttr,
    _array_converters,
    fit_integer,
    float_bits,
    integer_layout,
)
from pyir.ir.types import (
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    RankedTensorType,
    ShapedType,
    i1,
    i32,
    i64,
)

__all__ = ["DenseArrayAttr", "DenseElementsAttr", "DenseResourceElementsAttr", "SparseElementsAttr"]

_ByteOrder = Literal["little", "big"]

# In bits. Wider elements are neither read from literals nor folded, as a line of text must not
# become megabytes.
WIDEST_LISTED_ELEMENT = 4096


def is_numeric(type: Type) -> bool:
    """Whether elements of this type are stored as bytes, and not as strings."""
    return isinstance(type, IntegerType | IndexType | FloatType | ComplexType)


def element_size(type: Type) -> int:
    """How many bytes one number takes."""
    if isinstance(type, ComplexType):
        return 2 * element_size(type.element_type)
    width = type.width if isinstance(type, FloatType) else integer_layout(type)[0]
    return max((width + 7) // 8, 1)


def pack_element(value: Any, type: Type, order: _ByteOrder = "little") -> bytes:
    """The bytes of one Python number or scalar attribute."""
    if (type is i64 or type is i32) and value.__class__ is int and -(1 << 31) <= value < 1 << 31:
        return value.to_bytes(8 if type is i64 else 4, order, signed=True)
    if isinstance(type, ComplexType):
        real, imaginary = value if isinstance(value, tuple) else (value.real, value.imag)
        return pack_element(real, type.element_type) + pack_element(imaginary, type.element_type)
    if isinstance(value, IntegerAttr | FloatAttr):
        if value.type is not type:
            raise TypeError(f"expected an element of type {type}, not {value}")
        bits = value.bits if isinstance(value, FloatAttr) else value.unsigned_value
    elif isinstance(type, FloatType):
        bits = float_bits(value, type)
    else:
        bits = fit_integer(operator.index(value), type)
        if bits < 0:
            bits += 1 << integer_layout(type)[0]
    return bits.to_bytes(element_size(type), order)


def unpack_elements(data: bytes, type: Type, order: _ByteOrder = "little") -> list[Any]:
    """The Python numbers in `data`. A complex integer is a pair."""
    if isinstance(type, ComplexType):
        parts = unpack_elements(data, type.element_type)
        pairs = list(zip(parts[::2], parts[1::2], strict=True))
        is_float = isinstance(type.element_type, FloatType)
        return [complex(*pair) for pair in pairs] if is_float else pairs
    words = unpack_bits(data, type, order)
    if isinstance(type, FloatType):
        return list(map(type._format.decode, words))
    if type is i1:
        return list(map(bool, words))
    width, signed = integer_layout(type)
    if signed is False or not width:
        return words
    return [word - (1 << width) if word >> width - 1 else word for word in words]


def unpack_bits(data: bytes, type: Type, order: _ByteOrder = "little") -> list[int]:
    """The encoding of each scalar in `data`, as an unsigned number."""
    size = element_size(type)
    return [int.from_bytes(data[at : at + size], order) for at in range(0, len(data), size)]


class DenseArrayAttr(Attribute):
    """`array<i32: 1, 2>`: a flat sequence of integers or floats."""

    __slots__ = ()
    __match_args__ = ("element_type", "values")
    element_type: IntegerType | FloatType = parameter(0, "The type of each element.")

    def __new__(cls, element_type: Type, values: Iterable[float] = ()) -> DenseArrayAttr:
        if not isinstance(element_type, IntegerType | FloatType):
            raise TypeError(f"expected an integer or float type, not {element_type!r}")
        if element_type.width != 1 and element_type.width % 8:
            raise ValueError("a dense array's element width must be 1 or a multiple of 8")
        values = list(values)
        if (element_type is i64 or element_type is i32) and set(map(type, values)) <= {int}:
            # A number past the signed range is wrapped or refused below.
            with suppress(struct.error):
                data = struct.pack(f"={len(values)}{'q' if element_type is i64 else 'i'}", *values)
                return DenseArrayAttr._intern(element_type, data)
        parts = [pack_element(value, element_type, sys.byteorder) for value in values]
        return DenseArrayAttr._intern(element_type, b"".join(parts))

    @property
    def values(self) -> tuple[Any, ...]:
        """The elements, as Python numbers."""
        type, data = self._parameters
        if type is i64 or type is i32:
            return tuple(memoryview(data).cast("q" if type is i64 else "i"))
        return tuple(self.to_python())

    def __len__(self) -> int:
        return len(self._parameters[1]) // element_size(self.element_type)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.to_python())

    def __getitem__(self, position: int | slice) -> Any:
        if isinstance(position, slice):
            return self.values[position]
        size = element_size(self.element_type)
        start = range(len(self))[position] * size
        data = self._parameters[1][start : start + size]
        return unpack_elements(data, self.element_type, sys.byteorder)[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        from pyir.ir._numpy import array_over

        return array_over(self._parameters[1], self.element_type, (len(self),), "=", dtype, copy)

    def to_python(self) -> list[Any]:
        """The elements, as a list."""
        return unpack_elements(self._parameters[1], self.element_type, sys.byteorder)


def static_shaped(type: Type) -> ShapedType:
    """`type`, if elements can have it."""
    shaped: ShapedType = checked(type, ShapedType, "the type of elements")
    if not shaped.has_static_shape:
        raise ValueError("the type of elements must have a static shape")
    return shaped


def _flatten(values: Iterable[Any], is_complex: bool) -> Iterator[Any]:
    pending = [iter(values)]
    while pending:
        for value in pending[-1]:
            if isinstance(value, list) or (isinstance(value, tuple) and not is_complex):
                if len(pending) > 1000:
                    raise ValueError("the lists of elements are nested too deeply")
                pending.append(iter(value))
                break
            yield value
        else:
            pending.pop()


class DenseElementsAttr(Attribute):
    """`dense<[1, 2]> : tensor<2xi32>`.

    `values` is one value for every element, or all of them in row-major order, in a flat
    iterable or in nested lists. If the element type is not a number, they are strings.
    `numpy.asarray` gives a read-only view of the numbers.
    """

    __slots__ = ()
    __match_args__ = ("type",)
    # The second parameter is little-endian bytes or a tuple of strings; a splat has one element.
    type: ShapedType = parameter(0, "The vector, tensor or memref type.")

    def __new__(cls, type: Type, values: object) -> DenseElementsAttr:
        element = static_shaped(type).element_type
        if isinstance(values, str | bytes) or not isinstance(values, Iterable):
            items = [values]
        else:
            items = list(_flatten(values, isinstance(element, ComplexType)))
        if is_numeric(element):
            return DenseElementsAttr._of(
                type, b"".join([pack_element(item, element) for item in items])
            )
        return DenseElementsAttr._of(type, tuple(text(item, "an element") for item in items))  # type: ignore[arg-type]

    @classmethod
    def from_bytes(cls, type: Type, data: bytes) -> Self:
        """From row-major, little-endian elements, each padded to whole bytes; or from just one."""
        element = static_shaped(type).element_type
        data = data if data.__class__ is bytes else bytes(memoryview(data))
        scalar = element.element_type if isinstance(element, ComplexType) else element
        width = scalar.width if isinstance(scalar, FloatType) else integer_layout(scalar)[0]
        size = element_size(scalar)
        if spare := 8 * size - width:
            cleared = bytearray(data)
            table = bytes(byte & 0xFF >> spare for byte in range(256))
            cleared[size - 1 :: size] = data[size - 1 :: size].translate(table)
            data = bytes(cleared)
        return cls._of(type, data)

    @classmethod
    def _of(cls, type: Type, data: bytes | tuple[str, ...]) -> Self:
        shaped = static_shaped(type)
        size = element_size(shaped.element_type) if isinstance(data, bytes) else 1
        count = shaped.num_elements
        if len(data) not in (size, size * count):
            raise ValueError(f"{type} has {count} elements, but {len(data) / size:g} are given")
        # Data that equals itself shifted by one element is a splat.
        if (
            data.startswith(memoryview(data)[size:])
            if isinstance(data, bytes)
            else len({*data}) == 1
        ):
            data = data[:size]
        return cls._intern(type, data)

    @property
    def is_splat(self) -> bool:
        """Whether one value stands for every element."""
        data = self._parameters[1]
        return len(data) == (element_size(self.type.element_type) if type(data) is bytes else 1)

    @property
    def splat_value(self) -> Any:
        """The Python value of every element, or None if they differ."""
        return self._stored()[0] if self.is_splat else None

    def _element(self, position: int) -> Any:
        """One element of `values`, without unpacking the rest."""
        data, position = self._parameters[1], 0 if self.is_splat else position
        if type(data) is not bytes:
            return data[position]
        size = element_size(element := self.type.element_type)
        return unpack_elements(data[position * size : (position + 1) * size], element)[0]

    @property
    def values(self) -> tuple[Any, ...]:
        """Every element as a Python value, in row-major order. This expands a splat."""
        stored = tuple(self._stored())
        return stored * self.type.num_elements if self.is_splat else stored

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        from pyir.ir._numpy import array_over

        type, data = self._parameters
        return array_over(data, type.element_type, type.shape, "<", dtype, copy)

    def to_bytes(self) -> bytes:
        """What `from_bytes` takes: every number, or just one if this is a splat."""
        if not isinstance(data := self._parameters[1], bytes):
            raise TypeError("these elements are strings")
        return data

    def _stored(self) -> list[Any]:
        data = self._parameters[1]
        return unpack_elements(data, self.type.element_type) if type(data) is bytes else list(data)

    def to_python(self) -> Any:
        """Nested lists in the shape of the type. This expands a splat."""
        rows: list[Any] = list(self.values)
        shape = self.type._parameters[0]
        if not rows:
            return [] if not shape[0] else _empty_lists(shape[: shape.index(0)])
        for size in reversed(shape):
            rows = [rows[start : start + size] for start in range(0, len(rows), size)]
        return rows[0]


def _empty_lists(shape: tuple[int, ...]) -> list[Any]:
    return [_empty_lists(shape[1:]) for _ in range(shape[0])] if shape else []


class SparseElementsAttr(Attribute):
    """`sparse<[[0, 1]], [5]> : tensor<2x2xi32>`: zero, except at the indices."""

    __slots__ = ()
    __match_args__ = ("type", "indices", "values")
    type: ShapedType = parameter(0, "The vector, tensor or memref type.")
    indices: DenseElementsAttr = parameter(1, "A row of `i64` coordinates for each value.")
    values: DenseElementsAttr = parameter(2, "The values, in one dimension.")

    def __new__(
        cls, type: Type, indices: DenseElementsAttr, values: DenseElementsAttr
    ) -> SparseElementsAttr:
        shape = static_shaped(type)._parameters[0]
        rows = checked(indices, DenseElementsAttr, "the indices").type._parameters[0]
        count = checked(values, DenseElementsAttr, "the values").type._parameters[0]
        if len(count) != 1 or rows not in (
            (*count, len(shape)),
            count if len(shape) == 1 else None,
        ):
            raise ValueError(f"the shapes of the indices and the values do not fit {type}")
        elements = (indices.type.element_type, values.type.element_type)
        if elements != (i64, static_shaped(type).element_type):
            raise ValueError(f"the types of the indices and the values do not fit {type}")
        coordinates = indices._stored() * (len(shape) if indices.is_splat else 1)
        for position, coordinate in enumerate(coordinates if count[0] and shape else ()):
            if not 0 <= coordinate < shape[position % len(shape)]:
                raise ValueError(f"a sparse index is outside the shape of {type}")
        return SparseElementsAttr._intern(type, indices, values)


class DenseResourceElementsAttr(Attribute):
    """`dense_resource<name> : tensor<2xi32>`: elements that are printed at the end of the file."""

    __slots__ = ()
    __match_args__ = ("type", "name", "data")
    type: ShapedType = parameter(0, "The vector, tensor or memref type.")
    name: str = parameter(1, "The name of the resource.")
    data: bytes | None = parameter(2, "The raw elements, or None if the file had none.")
    alignment: int = parameter(3, "The alignment that the data needs, in bytes.")

    def __new__(
        cls, type: Type, name: str, data: bytes | None = None, alignment: int = 1
    ) -> DenseResourceElementsAttr:
        checked(type, ShapedType, "the type of elements")
        if not 0 <= alignment < 1 << 32 or alignment & alignment - 1:
            raise ValueError("a resource's alignment must be a power of two")
        if data is not None and not isinstance(data, bytes):
            data = bytes(memoryview(data))
        return DenseResourceElementsAttr._intern(
            type, text(name, "a resource's name"), data, alignment
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        from pyir.ir._numpy import array_over

        type, data = static_shaped(self.type), self.data
        if data is None:
            raise ValueError(f"the resource {self.name!r} has no data")
        if len(data) != element_size(type.element_type) * type.num_elements:
            raise ValueError(f"{len(data)} bytes are not {type.num_elements} elements of {type}")
        return array_over(data, type.element_type, type.shape, "<", dtype, copy)


def _from_array(source: Any) -> Attribute:
    from pyir.ir._numpy import packed

    shape, element, data = packed(source)
    elements = DenseElementsAttr.from_bytes(RankedTensorType(shape, element), data)
    if not isinstance(source, sys.modules["numpy"].generic) or isinstance(element, ComplexType):
        return elements
    bits = int.from_bytes(elements._parameters[1], "little")
    if isinstance(element, FloatType):
        return FloatAttr.from_bits(bits, element)
    return IntegerAttr.wrapping(bits, element)


_array_converters.append(_from_array)
installed_hooks().dense_array = DenseArrayAttr
