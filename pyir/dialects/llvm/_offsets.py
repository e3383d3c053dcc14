"""Merge the constant steps of chains of `getelementptr`.

Algorithm:  an address at a constant offset from its base is the base itself if the offset is zero.
            If the base is such an address too, it is one step of bytes from that one's base.
Invariant:  the merged step promises only what both did.
Complexity: O(ops).
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from pyir.dialects.llvm import _building
from pyir.dialects.llvm._attributes import NoWrap
from pyir.dialects.llvm._layout import DataLayout
from pyir.dialects.llvm._memory import LARGEST_INDEX, GetElementPtr
from pyir.dialects.llvm._memory_facts import element_offsets
from pyir.dialects.llvm._types import ptr
from pyir.errors import IRError, VerificationError
from pyir.ir import IntegerAttr, IntegerType, Region, Value
from pyir.passes import Pass, whole_rewrites
from pyir.rewrite import Rewriter


@lru_cache(maxsize=4096)
def _offsets(layout: DataLayout, type: Any, numbers: Any) -> tuple[int, list[int]] | None:
    try:
        return element_offsets(layout, type.value, numbers.values)
    except (IRError, VerificationError):
        return None


def offsets_of(layout: DataLayout, op: GetElementPtr) -> tuple[int, list[int]] | None:
    """The constant that `op` adds, and how much it adds for each of its dynamic indices."""
    stated = op.properties
    return _offsets(layout, stated.get("elem_type"), stated.get("rawConstantIndices"))


def signed_constant(value: Value) -> int | None:
    """A constant has the type of its result, to which its attribute is extended or cut."""
    return _signed(value.constant_attribute, value.type)


@lru_cache(maxsize=1024)
def _signed(stated: object, type: object) -> int | None:
    if not isinstance(stated, IntegerAttr) or not isinstance(type, IntegerType):
        return None
    return (
        stated if stated.type is type else IntegerAttr.wrapping(stated.value, type)
    ).signed_value


@lru_cache(maxsize=4096)
def _total(layout: DataLayout, type: Any, numbers: Any, *indices: int | None) -> int | None:
    if (found := _offsets(layout, type, numbers)) is None:
        return None
    offset, strides = found
    for stride, index in zip(strides, indices, strict=False):
        if index is None:
            return None
        offset += stride * index
    return offset if abs(offset) <= LARGEST_INDEX else None


def constant_offset(layout: DataLayout, op: GetElementPtr) -> int | None:
    if op.result.type is not ptr:
        return None
    stated, indices = op.properties, map(signed_constant, op.dynamic_indices)
    return _total(layout, stated["elem_type"], stated["rawConstantIndices"], *indices)


@cache
def _shared_promise(outer: Any, inner: Any) -> NoWrap:
    shared = NoWrap(outer.value & inner.value) if outer and inner else NoWrap.NONE
    return shared if NoWrap.INBOUNDS in shared else shared & NoWrap.NUW


class MergeOffsets(Pass):
    """Reach each address that lies at a constant offset from another in one step."""

    name = "llvm-merge-offsets"

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Look at all the addresses in `regions`."""
        merged = 0
        for region in regions:
            for op in (op for block in region.blocks for op in block.operations):
                if op.name == "llvm.func":
                    merged += _merge(rewriter, op.regions[0], DataLayout.of(op))
                    rewriter.checkpoint()
        self.counters["offsets merged"] += merged
        return merged > 0


def _merge(rewriter: Rewriter, body: Region, layout: DataLayout) -> int:
    known: dict[Value, tuple[GetElementPtr, int]] = {}
    merged = 0
    for op in body.walk(GetElementPtr):
        if (offset := constant_offset(layout, op)) is None:
            continue
        base = op.base
        if offset and base not in known:
            known[op.result] = op, offset
            continue
        if offset:
            inner, start = known[base]
            if abs(offset := offset + start) > LARGEST_INDEX:
                continue
            kept = _shared_promise(*[each.properties.get("noWrapFlags") for each in (op, inner)])
            with rewriter.at(op):
                base = _building.byte_address(inner.base, offset, kept)
            if offset and isinstance(built := base.defining_op, GetElementPtr):
                known[base] = built, offset
        if base is not op.result:
            rewriter.replace_op(op, base)
            merged += 1
    return merged
