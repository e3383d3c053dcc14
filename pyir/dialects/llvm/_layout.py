"""How a target lays values out in memory."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Self

from pyir.dialects.llvm._text import split_list
from pyir.dialects.llvm._types import ArrayType, PointerType, StructType
from pyir.errors import IRError
from pyir.ir import (
    Attribute,
    FloatType,
    IntegerType,
    OpaqueAttr,
    Operation,
    StringAttr,
    Type,
    VectorType,
)

# What LLVM assumes of whatever a layout leaves out, in its own notation.
_DEFAULTS = "e-p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32-f16:16-f32:32-f64:64-f128:128"
_COMMON_64_BIT = "i64:64-i128:128-f80:128"
_ITEM = re.compile(r"([ifvpa])(\d{0,8})((?::\d{1,8})+)")
_DLTI_ENTRY = re.compile(
    r"(?:#dlti\.dl_entry<)?\s*(?:([if]\d+)|!llvm\.ptr(?:<(\d+)>)?)\s*[=,]\s*dense<\[?([\d, ]+)"
)


class DataLayout:
    """Sizes, alignments and offsets, in bytes, for a layout in LLVM's notation: `"e-p:32:32"`.

    With no text it is that of the common 64-bit targets, where each number is aligned to its size.
    A type that has no size, such as `void` or a scalable vector, raises `IRError`.
    """

    def __init__(self, text: str = "") -> None:
        self.is_big_endian = False
        self._alignments: dict[str, dict[int, int]] = {kind: {} for kind in "ifva"}
        self._pointers: dict[int, tuple[int, int, int]] = {}
        self._measures: dict[Type, tuple[int, int, tuple[int, ...]]] = {}
        for item in f"{_DEFAULTS}-{text or _COMMON_64_BIT}".split("-"):
            if item in ("e", "E"):
                self.is_big_endian = item == "E"
            elif found := _ITEM.fullmatch(item):
                bits = [int(each) for each in found[3][1:].split(":")]
                if found[1] != "p":
                    self._alignments[found[1]][int(found[2] or 0)] = max(bits[0] // 8, 1)
                elif len(bits) > 1:
                    index_bits = bits[3] if len(bits) > 3 else bits[0]
                    self._pointers[int(found[2] or 0)] = bits[0], max(bits[1] // 8, 1), index_bits

    @classmethod
    def of(cls, op: Operation) -> Self:
        """The layout that the nearest module around `op` states."""
        around: Operation | None = op
        while around is not None:
            entries = around.attributes
            if (stated := entries.get("llvm.data_layout", entries.get("dlti.dl_spec"))) is not None:
                return _layout_from(cls, stated)  # type: ignore[arg-type, return-value]
            around = around.parent_op
        return _layout_from(cls, None)  # type: ignore[arg-type, return-value]

    def size(self, type: Type) -> int:
        """The distance between two elements of an array of this type."""
        return self._measure(type)[0]

    def store_size(self, type: Type) -> int:
        """How many bytes a load or a store of this type touches."""
        if isinstance(type, ArrayType | StructType):
            return self.size(type)
        return (self.bit_width(type) + 7) // 8

    def alignment(self, type: Type) -> int:
        """The number of which an address of this type must be a multiple."""
        return self._measure(type)[1]

    def offsets(self, type: StructType) -> tuple[int, ...]:
        """Where each field starts."""
        return self._measure(type)[2]

    def bit_width(self, type: Type) -> int:
        """The number of bits in a number, a pointer or a vector."""
        if isinstance(type, IntegerType | FloatType):
            return type.width
        if isinstance(type, PointerType):
            return self._pointer(type)[0]
        if isinstance(type, VectorType) and not any(type.scalable_dims):
            return type.num_elements * self.bit_width(type.element_type)
        raise IRError(f"'{type}' has no fixed size")

    def index_width(self, type: PointerType) -> int:
        """The number of bits with which offsets from such a pointer are computed."""
        return self._pointer(type)[2]

    def _pointer(self, type: PointerType) -> tuple[int, int, int]:
        return self._pointers.get(type.address_space, self._pointers[0])

    def _measure(self, type: Type) -> tuple[int, int, tuple[int, ...]]:
        known, pending = self._measures, [type]
        while type not in known:
            top = pending[-1]
            members: tuple[Type, ...] = ()
            if isinstance(top, ArrayType):
                members = (top.element_type,)
            elif isinstance(top, StructType):
                members = top.fields
            if missing := [member for member in members if member not in known]:
                pending += dict.fromkeys(missing)
            else:
                known[top] = self._measure_from_members(pending.pop())
        return known[type]

    def _measure_from_members(self, type: Type) -> tuple[int, int, tuple[int, ...]]:
        if isinstance(type, ArrayType):
            size, alignment, _ = self._measures[type.element_type]
            return size * type.count, alignment, ()
        if not isinstance(type, StructType) or type.is_opaque:
            size, alignment = (self.bit_width(type) + 7) // 8, self._scalar_alignment(type)
            return _round_up(size, alignment), alignment, ()
        end, largest, offsets = 0, 1, []
        for field in type.fields:
            size, alignment, _ = self._measures[field]
            alignment = 1 if type.is_packed else alignment
            offsets.append(_round_up(end, alignment))
            end, largest = offsets[-1] + size, max(largest, alignment)
        largest = max(largest, 1 if type.is_packed else self._alignments["a"].get(0, 1))
        return _round_up(end, largest), largest, tuple(offsets)

    def _scalar_alignment(self, type: Type) -> int:
        if isinstance(type, PointerType):
            return self._pointer(type)[1]
        bits = self.bit_width(type)
        if isinstance(type, IntegerType):
            listed = self._alignments["i"]
            return listed[min((each for each in listed if each >= bits), default=max(listed))]
        natural = 1 << max((bits + 7) // 8 - 1, 0).bit_length()
        return self._alignments["f" if isinstance(type, FloatType) else "v"].get(bits, natural)


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


@lru_cache(maxsize=8)
def _layout_from(cls: type[DataLayout], stated: Attribute | None) -> DataLayout:
    if isinstance(stated, StringAttr):
        return cls(stated.value)
    items = []
    for entry in split_list(stated.body) if isinstance(stated, OpaqueAttr) else ():
        if found := _DLTI_ENTRY.match(entry):
            numbers = found[3].replace(",", " ").split()
            numbers *= 4 if len(numbers) == 1 else 1
            items.append(":".join([found[1] or f"p{found[2] or 0}", *numbers]))
        elif '"dlti.endianness"' in entry and '"big"' in entry:
            items.append("E")
    return cls("-".join(items))
