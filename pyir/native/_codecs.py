"""Python's view of the values that compiled functions take and give."""

from __future__ import annotations

import ctypes
import struct
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

from pyir.dialects import llvm
from pyir.ir import (
    ComplexType,
    FloatType,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    TupleType,
    Type,
    UnrankedMemRefType,
    VectorType,
)
from pyir.ir.dense import _flatten
from pyir.native._calls import Codec, Loan, Memory, address_of
from pyir.native._descriptors import row_major, static_numbers
from pyir.native._lower_memory import GLOBAL_MARK
from pyir.native._types import LLVMTypes

_NATIVE_ORDER = "@=" + ("<" if sys.byteorder == "little" else ">!")
_FLOAT_FORMATS = {"f16": "e", "f32": "f", "f64": "d"}
_MOST_NUMBERS = 1024  # in one value; LLVM takes quadratic time over the code that moves them
_Kept = dict[object, memoryview]
_INTEGER_FORMATS = {8: "b", 16: "h", 32: "i", 64: "q"}


@cache
def c_library() -> ctypes.CDLL:
    library = ctypes.CDLL(None)
    library.malloc.argtypes, library.malloc.restype = [ctypes.c_size_t], ctypes.c_size_t
    library.free.argtypes, library.free.restype = [ctypes.c_size_t], None
    return library


class Codecs:
    """Makes the codecs of one module.

    If it may keep memrefs from one call to the next, nothing that passes in or out is ever freed.
    """

    def __init__(self, types: LLVMTypes, keeps_memrefs: bool) -> None:
        self._types = types
        self.kept: _Kept | None = {} if keeps_memrefs else None

    def of(self, type: Type, *, is_written: bool = True, is_external: bool = False) -> Codec:
        """Raises TypeError if Python has no such values."""
        if (pieces := self._types.own.convert(type)) != (type,) or isinstance(type, TupleType):
            pieces = type.types if pieces == (type,) else pieces  # type: ignore[attr-defined]
            parts = [
                self.of(each, is_written=is_written, is_external=is_external) for each in pieces
            ]
            return (
                parts[0]
                if len(parts) == 1 and not isinstance(type, TupleType)
                else _Tuple(type, parts)
            )
        if isinstance(type, IndexType):
            return Codec.number(type, 64, None, False)
        if isinstance(type, IntegerType):
            return (
                _Wide(type)
                if type.width > 64
                else Codec.number(type, type.width, type.signed, False)
            )
        if isinstance(type, FloatType) and self._types.convert(type) == (type,):
            return Codec.number(type, 64, None, True)
        if isinstance(type, ComplexType):
            kind = _Complex if isinstance(type.element_type, FloatType) else _Tuple
            return kind(type, [self.of(type.element_type)] * 2)
        if isinstance(type, VectorType) and not any(type.scalable_dims):
            return _Vector(type, [self.of(type.element_type)] * _few(type.num_elements, type))
        if isinstance(type, llvm.ArrayType):
            return _Tuple(type, [self.of(type.element_type)] * _few(type.count, type))
        if isinstance(type, llvm.StructType):
            return _Tuple(type, [self.of(each) for each in type.fields])
        if isinstance(type, MemRefType | UnrankedMemRefType):
            return _MemRef(type, is_written, is_external, self.kept)
        if self._types.convert(type) == (llvm.ptr,) or isinstance(type, llvm.PointerType):
            return _Pointer(type, is_written)
        raise TypeError(f"Python has no value for the type {type}")


def _few(count: int, type: Type) -> int:
    if count > _MOST_NUMBERS:
        raise TypeError(f"{type} holds more than {_MOST_NUMBERS} numbers, so pass it in memory")
    return count


class _Wide(Codec):
    def __init__(self, type: IntegerType) -> None:
        super().__init__(type, -(-type.width // 64))

    def encode(self, value: Any, held: list[Any]) -> Sequence[int]:
        bits = IntegerAttr(value, self.type).unsigned_value
        return memoryview(bits.to_bytes(8 * self.count, sys.byteorder)).cast("Q")

    def decode(self, words: Sequence[int], held: list[Any] | Loan) -> int:
        bits = int.from_bytes(struct.pack(f"{self.count}q", *words), sys.byteorder)
        return IntegerAttr.wrapping(bits, self.type).value


class _Tuple(Codec):
    def __init__(self, type: Type, parts: Sequence[Codec]) -> None:
        super().__init__(type, _few(sum(part.count for part in parts), type))
        self._parts = parts

    def encode(self, value: Any, held: list[Any]) -> Sequence[int]:
        values = () if value is None and not self._parts else tuple(value)
        if len(values) != len(self._parts):
            raise ValueError(f"{self.type} needs {len(self._parts)} values, not {len(values)}")
        pairs = zip(self._parts, values, strict=True)
        return [word for part, each in pairs for word in part.encode(each, held)]

    def decode(self, words: Sequence[int], held: list[Any] | Loan) -> Any:
        values, start = [], 0
        for part in self._parts:
            values.append(part.decode(words[start : start + part.count], held))
            start += part.count
        return tuple(values)


class _Vector(_Tuple):
    def encode(self, value: Any, held: list[Any]) -> Sequence[int]:
        return super().encode(_flatten(value, False), held)


class _Complex(_Tuple):
    def encode(self, value: Any, held: list[Any]) -> Sequence[int]:
        if not hasattr(value, "imag"):
            raise TypeError(f"{self.type} needs a number, not {type(value).__name__}")
        return super().encode((value.real, value.imag), held)

    def decode(self, words: Sequence[int], held: list[Any] | Loan) -> complex:
        return complex(*super().decode(words, held))


class _Pointer(Codec):
    """An address as a number, None for null, or a contiguous buffer."""

    def __init__(self, type: Type, is_written: bool) -> None:
        super().__init__(type, 1)
        self._is_written = is_written

    def encode(self, value: Any, held: list[Any]) -> Sequence[int]:
        if value is None or isinstance(value, int):
            return [IntegerAttr(value or 0).value]
        view = memoryview(value)
        if not view.contiguous or (view.readonly and self._is_written):
            raise ValueError("a pointer needs a buffer that is contiguous and can be written to")
        held.append(view)
        return [address_of(view)]

    def decode(self, words: Sequence[int], held: list[Any] | Loan) -> int:
        return words[0] % (1 << 64)


class _Allocation:
    """Memory from `malloc`, which is freed when the last view of it goes."""

    def __init__(self, address: int) -> None:
        self.address, self._free = address, c_library().free

    def __del__(self) -> None:
        self._free(self.address)


def _formats(element: Type) -> tuple[list[str], int]:
    """The struct codes that suit a type, the usual one first, and their size."""
    if isinstance(element, ComplexType) and isinstance(element.element_type, FloatType):
        (code, *_), size = _formats(element.element_type)
        return ["Z" + code], 2 * size
    width, signed = getattr(element, "width", 64), getattr(element, "signed", None)
    if isinstance(element, FloatType) and element.name in _FLOAT_FORMATS:
        return [_FLOAT_FORMATS[element.name]], width // 8
    if isinstance(element, IntegerType) and width == 1:
        return ["?"], 1
    if isinstance(element, IntegerType | IndexType | FloatType) and width in _INTEGER_FORMATS:
        # A float that buffers have no code for is passed as its bits.
        signed = False if isinstance(element, FloatType) else signed
        codes = _INTEGER_FORMATS[width] + "bhilqn"
        return [*(codes * (signed is not False) + codes.upper() * (not signed) + "c")], width // 8
    raise TypeError(f"no buffer has elements of type {element}")


class _MemRef(Codec):
    """Any buffer on the way in, and a memoryview on the way out. Neither is copied.

    What Python lends has a null allocated pointer, so that to free it does no harm.
    """

    def __init__(self, type: Any, is_written: bool, is_external: bool, kept: _Kept | None) -> None:
        super().__init__(type, 2 if type.shape is None else 3 + 2 * type.rank)
        self._codes, self._size = _formats(type.element_type)
        self._is_written, self._is_external, self._kept = is_written, is_external, kept
        self._static = None if type.shape is None else static_numbers(type)

    def encode(self, value: Any, held: list[Any]) -> Sequence[int]:
        view = self._view_of(value)
        held.append(view)
        shape, size = view.shape or (), self._size
        address, offset = address_of(view), 0
        if 0 not in shape and address % min(size, 8 if self._codes[0][0] != "Z" else size // 2):
            raise ValueError("the elements are not aligned")
        if any(step % size for step, n in zip(view.strides or (), shape, strict=True) if n > 1):
            raise ValueError("the strides are not whole numbers of elements")
        strides: list[Any] = [step // size for step in view.strides or ()]
        if self._static is not None:
            offset, strides = self._static[0] or 0, self._checked_strides(shape, strides)
        fields = [0, address - offset * size, offset, *shape, *strides]
        if self._kept is not None:
            self._kept.setdefault((address, shape, view.strides), view)
        if self._static is not None:
            return fields
        descriptor = (ctypes.c_int64 * len(fields))(*fields)
        if not self._is_external:
            held.append(descriptor)
            return [len(shape), ctypes.addressof(descriptor)]
        copy = c_library().malloc(ctypes.sizeof(descriptor))  # the caller frees it
        return [len(shape), ctypes.memmove(copy, descriptor, ctypes.sizeof(descriptor))]

    def _view_of(self, value: Any) -> memoryview:
        if isinstance(value, list | tuple):
            value = self._from_lists(value)
        try:
            view = memoryview(value)
        except TypeError:
            kind = type(value).__name__
            raise TypeError(f"{self.type} needs an array or another buffer, not {kind}") from None
        code = view.format.lstrip(_NATIVE_ORDER)
        if code not in self._codes or view.itemsize != self._size or view.suboffsets:
            given = f"format '{view.format}' and {view.itemsize} bytes"
            raise TypeError(f"{self.type} cannot hold elements of {given}")
        if view.readonly and self._is_written:
            raise ValueError("the buffer is read-only, and the function may write to it")
        return view

    def _from_lists(self, rows: Any) -> Memory:
        """A copy, as the interpreter makes one."""
        shape, elements = list[int](), [rows]
        while elements and isinstance(elements[0], list | tuple) and len(shape) <= 64:
            shape.append(len(elements[0]))
            if not all(isinstance(row, list | tuple) and len(row) == shape[-1] for row in elements):
                raise ValueError(f"{self.type} needs lists of equal length at depth {len(shape)}")
            elements = [each for row in elements for each in row]
        try:
            data = bytearray(struct.pack(f"{len(elements)}{self._codes[0]}", *elements))
        except struct.error as error:
            raise ValueError(f"the list does not suit {self.type}: {error}") from None
        strides: Any = row_major(shape)
        address, code = address_of(memoryview(data)), self._codes[0].encode()
        return Memory(address, code, self._size, shape, strides, False, data)

    def _checked_strides(self, shape: tuple[int, ...], strides: list[int]) -> list[Any]:
        type = self.type
        if len(shape) != type.rank or any(
            known not in (None, size) for known, size in zip(type.shape, shape, strict=True)
        ):
            raise ValueError(f"the shape {list(shape)} does not fit {type}")
        wanted = row_major(shape) if type.layout is None else static_numbers(type)[1 + type.rank :]
        for size, given, known in zip(shape, strides, wanted, strict=True):
            if size > 1 and known not in (None, given) and 0 not in shape:
                advice = "it needs a contiguous array" if type.layout is None else "they are fixed"
                raise ValueError(f"the strides {strides} do not fit {type}: {advice}")
        return [
            given if known is None else known for given, known in zip(strides, wanted, strict=True)
        ]

    def decode(self, words: Sequence[int], held: list[Any] | Loan) -> memoryview:
        if self._static is None:
            rank, address = words
            words = list((ctypes.c_int64 * (3 + 2 * rank)).from_address(address))
            if not isinstance(held, Loan):
                c_library().free(address)
        allocated, aligned, offset, *numbers = words
        shape, strides = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
        if any(size < 0 for size in shape):
            raise ValueError(f"compiled code gave a memref the shape {shape}")
        address = (aligned + offset * self._size) % (1 << 64)
        is_read_only = allocated == GLOBAL_MARK
        owner = self._owner(allocated, held)
        if not allocated and not isinstance(held, Loan):
            lent = (view for view in held if isinstance(view, memoryview) and view.readonly)
            is_read_only = any(_covers(view, address) for view in lent)
        code = self._codes[0].encode()
        return memoryview(Memory(address, code, self._size, shape, strides, is_read_only, owner))

    def _owner(self, allocated: int, held: list[Any] | Loan) -> object:
        if isinstance(held, Loan):
            return held.held if allocated in (0, GLOBAL_MARK) else held
        if allocated in (0, GLOBAL_MARK) or self._kept is not None:
            return tuple(held)
        for each in held:
            if isinstance(each, _Allocation) and each.address == allocated:
                return each
        held.append(_Allocation(allocated))
        return held[-1]


def _covers(view: memoryview, address: int) -> bool:
    reaches = [(n - 1) * step for n, step in zip(view.shape or (), view.strides or (), strict=True)]
    start = address_of(view) + sum(min(reach, 0) for reach in reaches)
    return start <= address < start + sum(map(abs, reaches)) + view.itemsize
