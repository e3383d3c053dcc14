"""What a memref is while a program runs: a strided view of an allocation."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pyir.interpreter._errors import InterpreterError

MOST_ELEMENTS = 1 << 24


class Allocation:
    """Memory that holds only what was written to it, so that its size costs nothing."""

    __slots__ = ("cells", "fill", "is_constant", "is_freed", "origin", "size")

    def __init__(self, size: int, origin: str) -> None:
        self.size, self.origin = size, origin
        self.cells: dict[int, Any] = {}
        self.fill: Any = None
        self.is_freed = self.is_constant = False

    def check_live(self) -> None:
        if self.is_freed:
            raise InterpreterError("the memory has been freed")

    def check_writable(self) -> None:
        self.check_live()
        if self.is_constant:
            raise InterpreterError("the memory is a constant global")


def row_major_strides(shape: Sequence[int]) -> tuple[int, ...]:
    strides = itertools.accumulate(reversed(shape), int.__mul__, initial=1)
    return tuple(strides)[-2::-1]


class Buffer:
    """The value of a memref. It has a `shape`, takes `[i, j]`, and converts with `tolist()`.

    `Interpreter.buffer` makes one.
    """

    __slots__ = ("_allocation", "_offset", "_strides", "shape")

    def __init__(
        self, allocation: Allocation, shape: Iterable[int], strides: Iterable[int], offset: int
    ) -> None:
        self._allocation, self._strides, self._offset = allocation, tuple(strides), offset
        self.shape = tuple(shape)
        if any(size < 0 for size in self.shape):
            raise InterpreterError(f"the shape {list(self.shape)} has a negative size")

    @classmethod
    def _allocate(
        cls,
        origin: str,
        shape: Sequence[int],
        strides: Sequence[int] | None = None,
        offset: int = 0,
    ) -> Buffer:
        strides = row_major_strides(shape) if strides is None else strides
        reach = sum(
            max(stride, 0) * (size - 1) for size, stride in zip(shape, strides, strict=True)
        )
        size = 0 if 0 in shape else offset + reach + 1
        return cls(Allocation(size, origin), shape, strides, offset)

    def __repr__(self) -> str:
        return f"<buffer of shape {list(self.shape)}>"

    def _address(self, indices: int | Sequence[int]) -> int:
        indices = (indices,) if isinstance(indices, int) else indices
        if len(indices) != len(self.shape):
            raise InterpreterError(f"{len(indices)} indices do not fit the rank {len(self.shape)}")
        address = self._offset
        for position, size, stride in zip(indices, self.shape, self._strides, strict=True):
            if not 0 <= position < size:
                raise InterpreterError(
                    f"the index {list(indices)} is out of bounds for the shape {list(self.shape)}"
                )
            address += position * stride
        if not 0 <= address < self._allocation.size:
            raise InterpreterError(f"the index {list(indices)} is out of bounds of the allocation")
        return address

    def __getitem__(self, indices: int | Sequence[int]) -> Any:
        allocation = self._allocation
        allocation.check_live()
        value = allocation.cells.get(self._address(indices), allocation.fill)
        if value is None:
            raise InterpreterError("the element has never been written")
        return value

    def __setitem__(self, indices: int | Sequence[int], value: object) -> None:
        self._allocation.check_writable()
        self._allocation.cells[self._address(indices)] = value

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
        allocation = self._allocation
        allocation.check_live()
        return [allocation.cells.get(address, allocation.fill) for address in self._addresses()]

    def _write_all(self, elements: Iterable[Any]) -> None:
        self._allocation.check_writable()
        self._allocation.cells.update(zip(self._addresses(), elements, strict=True))

    def tolist(self) -> Any:
        """The elements in nested lists, with None for those that were never written."""
        shape, rows = self.shape, self._read_all()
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
