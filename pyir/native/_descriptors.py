"""MLIR's description of a memref, while the ops that compute it are being built."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyir.dialects.memref._layouts import find_strides
from pyir.ir import MemRefType, Type, Value, i64
from pyir.native import _build as build
from pyir.native._build import Number, plus, times
from pyir.native._types import LLVMTypes, pointer_type
from pyir.rewrite import CannotConvert


def row_major(sizes: Sequence[Number], innermost: Number = 1) -> list[Number]:
    strides = [innermost] if sizes else []
    for size in reversed(sizes[1:]):
        strides.append(times(strides[-1], size))
    return strides[::-1]


def product(numbers: Sequence[Number]) -> Number:
    total: Number = 1
    for number in numbers:
        total = times(total, number)
    return total


def static_numbers(type: MemRefType) -> tuple[int | None, ...]:
    """What the type says of the offset, the sizes and the strides."""
    if (found := find_strides(type)) is None:
        raise CannotConvert(f"the layout of {type} is not strided")
    strides, offset = found
    return offset, *type.shape, *strides


class Descriptor:
    """The fields of a ranked memref. Those that its type fixes are plain numbers."""

    def __init__(self, type: Any, values: Sequence[Value]) -> None:
        self.allocated, self.aligned, *fields = values
        self.type, known = type, static_numbers(type)
        pairs = list(zip(known, fields, strict=True))
        numbers: list[Number] = [value if number is None else number for number, value in pairs]
        self.offset, self.sizes = numbers[0], numbers[1 : type.rank + 1]
        self.strides = numbers[type.rank + 1 :]
        self._constants = {number: value for number, value in pairs if number is not None}

    def position(self, indices: Sequence[Number]) -> Number:
        total = self.offset
        for index, stride in zip(indices, self.strides, strict=True):
            total = plus(total, times(index, stride))
        return total

    def address(self, indices: Sequence[Number], types: LLVMTypes) -> Value:
        element = types.storage(self.type.element_type)
        return build.offset(self.aligned, element, self.position(indices))

    def start(self, types: LLVMTypes) -> Value:
        return self.address([0] * len(self.sizes), types)

    def view(
        self, type: Any, offset: Number, sizes: Sequence[Number], strides: Sequence[Number]
    ) -> list[Value]:
        """The fields of another memref in the same memory."""
        pointers = self.allocated, self.aligned
        return fields_of(type, pointers, offset, sizes, strides, self._constants)


def fields_of(
    type: Any,
    pointers: Sequence[Value],
    offset: Number,
    sizes: Sequence[Number],
    strides: Sequence[Number],
    constants: dict[int, Value] | None = None,
) -> list[Value]:
    fields, constants = list(pointers), dict(constants or {})
    for known, given in zip(static_numbers(type), (offset, *sizes, *strides), strict=True):
        number = given if known is None else known
        if isinstance(number, int) and number not in constants:
            constants[number] = build.constant(number)
        fields.append(constants[number] if isinstance(number, int) else number)
    return fields


class Unranked:
    """A rank, and the address of a descriptor, each of whose fields takes eight bytes."""

    def __init__(self, type: Any, values: Sequence[Value]) -> None:
        self.rank, self.fields = values
        self._pointer = pointer_type(type)

    def read(self, position: Number, type: Type = i64) -> Value:
        return build.load(build.offset(self.fields, i64, position), type)

    def write(self, position: Number, value: Number) -> None:
        build.do("store", build.value_of(value), build.offset(self.fields, i64, position))

    def pointers(self) -> list[Value]:
        return [self.read(0, self._pointer), self.read(1, self._pointer)]

    def size_position(self, dimension: Number) -> Number:
        return plus(dimension, 3)

    def stride_position(self, dimension: Number) -> Number:
        return plus(self.size_position(dimension), self.rank)


def pointers_of(type: Type, values: Sequence[Value]) -> Sequence[Value]:
    """The allocated and the aligned pointer of any memref."""
    return values[:2] if isinstance(type, MemRefType) else Unranked(type, values).pointers()
