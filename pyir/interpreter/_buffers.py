"""What a memref or a variable is while a program runs: a strided view of an allocation."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

from pyir.errors import InterpreterError
from pyir.interpreter._executor import Pages, View
from pyir.interpreter._poison import refuse_poison
from pyir.scalars import Poison

MOST_ELEMENTS = 1 << 24
NEVER_WRITTEN = "the element has never been written"
_FLAGS = ("fill", "is_constant", "is_freed", "origin")


class Allocation(Pages):
    """Memory that holds only what was written to it, so that its size costs nothing."""

    __slots__ = ("origin",)

    def __init__(self, size: int = 0, origin: str = "heap") -> None:
        self.reset(size)
        self.origin = origin

    def check_live(self) -> None:
        if self.is_freed:
            raise InterpreterError("the memory has been freed")

    def check_writable(self) -> None:
        self.check_live()
        if self.is_constant:
            raise InterpreterError("the memory is a constant global")

    def written(self) -> dict[int, Any]:
        addresses = sorted(itertools.chain.from_iterable(self.page_ranges()))
        return {at: value for at in addresses if (value := self.get(at)) is not self.fill}

    def __reduce__(self) -> tuple[Any, ...]:
        state = {name: getattr(self, name) for name in (*_FLAGS, "size")}
        return Allocation, (), (None, {**state, "cells": self.written()})

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        self.reset(state[1]["size"])
        for name in _FLAGS:
            setattr(self, name, state[1][name])
        for address, value in state[1]["cells"].items():
            self.put(address, value)


def _row_major_strides(shape: Sequence[int]) -> tuple[int, ...]:
    strides = itertools.accumulate(reversed(shape), int.__mul__, initial=1)
    return tuple(strides)[-2::-1]


class Buffer(View):
    """The value of a memref. It takes `[i, j]`, and converts with `tolist()`.

    It has a `shape`, and `strides` and an `offset` that say where its elements lie in its memory.
    `Interpreter.buffer` and `Buffer.allocate` make one.
    """

    __slots__ = ()
    _allocation: Allocation

    def __init__(
        self, allocation: Allocation, shape: Iterable[int], strides: Iterable[int], offset: int
    ) -> None:
        if not isinstance(allocation, Allocation):
            raise TypeError("a Buffer is made by `Buffer.allocate` or `Interpreter.buffer`")
        sizes = tuple(shape)
        if any(size < 0 for size in sizes):
            raise InterpreterError(f"the shape {list(sizes)} has a negative size")
        try:
            self._aim(allocation, sizes, tuple(strides), offset)
        except OverflowError:
            raise InterpreterError("the sizes or strides of a memref overflow") from None

    @staticmethod
    def allocate(
        shape: Sequence[int] = (),
        strides: Sequence[int] | None = None,
        offset: int = 0,
        *,
        origin: Literal["heap", "stack", "global"] = "heap",
        fill: object = None,
    ) -> Buffer:
        """New memory, in rows unless `strides` are given. Only that of the heap can be freed.

        No element is written, unless there is a value to `fill` them all with.
        """
        strides = _row_major_strides(shape) if strides is None else strides
        reach = sum(max(step, 0) * (size - 1) for size, step in zip(shape, strides, strict=True))
        size = 0 if 0 in shape else max(0, min(offset + reach + 1, 1 << 62))
        allocation = Allocation(size, origin)
        allocation.fill = fill
        return Buffer(allocation, shape, strides, offset)

    def view(
        self, shape: Sequence[int], strides: Sequence[int] | None = None, offset: int | None = None
    ) -> Buffer:
        """Another buffer on the same memory. By default it is in rows, from this one's start."""
        strides = _row_major_strides(shape) if strides is None else strides
        return Buffer(self._allocation, shape, strides, self.offset if offset is None else offset)

    def free(self) -> None:
        """Make every later access to the memory an error."""
        allocation = self._allocation
        allocation.check_live()
        if allocation.origin != "heap":
            raise InterpreterError(f"{allocation.origin} memory cannot be freed")
        allocation.is_freed = True
        allocation.reset(allocation.size)

    def freeze(self) -> None:
        """Make every later write to the memory an error."""
        self._allocation.is_constant = True

    def assign(self, source: Buffer | Iterable[Any]) -> None:
        """Set all elements, in row-major order, to those of a buffer of this shape or of a list."""
        if isinstance(source, Buffer):
            if source.shape != self.shape:
                shapes = f"{list(source.shape)} and {list(self.shape)}"
                raise InterpreterError(f"the shapes {shapes} differ")
            source = source._read_all()
        self._allocation.check_writable()
        for address, value in zip(self._addresses(), source, strict=True):
            self._allocation.put(address, _unwritten_as_poison(value))

    def __repr__(self) -> str:
        return f"<buffer of shape {list(self.shape)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Buffer, (self._allocation, self.shape, self.strides, self.offset)

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:  # for earlier pickles
        self._aim(*(state[1][name] for name in ("_allocation", "shape", "_strides", "_offset")))

    def _address(self, indices: int | Sequence[int]) -> int:
        indices = (indices,) if isinstance(indices, int) else indices
        if len(indices) != len(self.shape):
            raise InterpreterError(f"{len(indices)} indices do not fit the rank {len(self.shape)}")
        address = self.offset
        for position, size, stride in zip(indices, self.shape, self.strides, strict=True):
            if not 0 <= position < size:
                raise InterpreterError(
                    f"the index {list(indices)} is out of bounds for the shape {list(self.shape)}"
                )
            address += position * stride
        if not 0 <= address < self._allocation.size:
            raise InterpreterError(f"the index {list(indices)} is out of bounds of the allocation")
        return address

    def _load(self, indices: int | Sequence[int]) -> Any:
        self._allocation.check_live()
        return _unwritten_as_poison(self._allocation.get(self._address(indices)))

    def __getitem__(self, indices: int | Sequence[int]) -> Any:
        value = self._load(indices)
        refuse_poison([value], "a read from Python")
        return value

    def __setitem__(self, indices: int | Sequence[int], value: object) -> None:
        self._allocation.check_writable()
        self._allocation.put(self._address(indices), _unwritten_as_poison(value))

    def _addresses(self) -> Iterator[int]:
        """The address of each element, in row-major order."""
        if 0 in self.shape:
            return iter(())
        if math.prod(self.shape) > MOST_ELEMENTS:
            raise InterpreterError(
                f"the memref has more than the limit of {MOST_ELEMENTS} elements"
            )
        return map(self._address, itertools.product(*map(range, self.shape)))

    def _read_all(self) -> list[Any]:
        self._allocation.check_live()
        return list(map(self._allocation.get, self._addresses()))

    def tolist(self) -> Any:
        """The elements in nested lists, with None for any that is poison or was never written."""
        shape = self.shape
        rows = [None if type(value) is Poison else value for value in self._read_all()]
        if 0 in shape:
            shape = shape[: shape.index(0)]
            if math.prod(shape) > MOST_ELEMENTS:
                raise InterpreterError(
                    f"the memref has more than the limit of {MOST_ELEMENTS} rows"
                )
            rows = [[] for _ in range(math.prod(shape))]
        for size in reversed(shape):
            rows = [rows[start : start + size] for start in range(0, len(rows), size)]
        return rows[0]


def _unwritten_as_poison(value: Any) -> Any:
    return Poison(NEVER_WRITTEN) if value is None else value
