"""Arithmetic on the shapes and strides of memref types. None stands for a dynamic number.

Functions that can refuse their input raise `VerificationError`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

from pyir.errors import VerificationError
from pyir.ir import AffineExpr, AffineMapAttr, MemRefType, StridedLayoutAttr

Size: TypeAlias = int | None
Sizes: TypeAlias = tuple[Size, ...]
Groups: TypeAlias = Sequence[Sequence[int]]

_LIMIT = 1 << 63


def add(left: Size, right: Size) -> Size:
    if left is None or right is None:
        return None
    return left + right if -_LIMIT < left + right < _LIMIT else None


def multiply(left: Size, right: Size) -> Size:
    if left is None or right is None:
        return 0 if 0 in (left, right) else None
    return left * right if -_LIMIT < left * right < _LIMIT else None


def product(sizes: Sequence[Size]) -> Size:
    total: Size = 1
    for size in sizes:
        total = multiply(total, size)
    return total


def may_be_equal(left: Size, right: Size) -> bool:
    return left is None or right is None or left == right


def shapes_may_be_equal(left: Sizes | None, right: Sizes | None) -> bool:
    if left is None or right is None:
        return True
    return len(left) == len(right) and all(map(may_be_equal, left, right))


def has_identity_layout(type: MemRefType) -> bool:
    layout = type.layout
    # `strided<[1]>` is a type of its own, but stands for the same map.
    return layout is None or layout is StridedLayoutAttr([1])


@lru_cache(maxsize=256)
def find_strides(type: MemRefType) -> tuple[Sizes, Size] | None:
    """The strides and the offset, or None if the layout is not of that kind."""
    layout = type.layout
    if isinstance(layout, StridedLayoutAttr):
        return layout.strides, layout.offset
    if isinstance(layout, AffineMapAttr):
        return _linear_terms(layout.results[0], type.rank) if len(layout.results) == 1 else None
    if layout is not None:
        return (None,) * type.rank, None
    strides: list[Size] = []
    stride: Size = 1
    for size in reversed(type.shape):
        strides.append(stride)
        stride = multiply(stride, size or None)
    return tuple(reversed(strides)), 0


def strides_of(type: MemRefType) -> tuple[Sizes, Size]:
    if (found := find_strides(type)) is None:
        raise VerificationError(f"expects a strided layout, but got '{type}'")
    return found


def _linear_terms(expression: AffineExpr, rank: int) -> tuple[Sizes, Size] | None:
    """The factor of each dimension in a sum of products, and the rest."""
    strides: list[Size] = [0] * rank
    offset: Size = 0
    pending: list[tuple[AffineExpr, Size]] = [(expression, 1)]
    while pending:
        term, factor = pending.pop()
        if term.kind == "+":
            pending += (term.left, factor), (term.right, factor)
        elif term.kind == "*":
            # The factor that holds no dimension is always on the right.
            scale = term.right.value if term.right.kind == "constant" else None
            pending.append((term.left, multiply(factor, scale)))
        elif term.value is None:
            return None
        elif term.kind == "dim":
            strides[term.value] = add(strides[term.value], factor)
        else:
            offset = add(offset, multiply(factor, term.value if term.kind == "constant" else None))
    return tuple(strides), offset


def symbol_count(type: MemRefType) -> int:
    """How many numbers the layout leaves open."""
    layout = type.layout
    if isinstance(layout, StridedLayoutAttr):
        return layout.strides.count(None) + (layout.offset is None)
    return layout.num_symbols if isinstance(layout, AffineMapAttr) else 0


_strided_layout = lru_cache(maxsize=256)(StridedLayoutAttr)


def strided_like(
    type: MemRefType, shape: Sequence[Size], strides: Sequence[Size], offset: Size
) -> MemRefType:
    layout = _strided_layout(tuple(strides), offset)
    return MemRefType(shape, type.element_type, layout, type.memory_space)


def slice_type(source: MemRefType, offsets: Sizes, sizes: Sizes, steps: Sizes) -> MemRefType:
    """The type of a slice that keeps every dimension."""
    strides, offset = strides_of(source)
    for start, stride in zip(offsets, strides, strict=True):
        offset = add(offset, multiply(start, stride))
    return strided_like(source, sizes, list(map(multiply, strides, steps)), offset)


def slice_overflows(source: MemRefType, offsets: Sizes, steps: Sizes) -> bool:
    """Whether a number of the slice's layout would need more than 64 bits. MLIR wraps those."""
    strides, offset = strides_of(source)
    reach = abs(offset or 0)
    for stride, start, step in zip(strides, offsets, steps, strict=True):
        reach += abs((stride or 0) * (start or 0))
        if abs((stride or 0) * (step or 0)) >= _LIMIT:
            return True
    return reach >= _LIMIT


def kept_dimensions(full: MemRefType, reduced: MemRefType) -> list[int] | None:
    """The dimensions of `full` that give `reduced` once ones are dropped, or None if none do.

    Where the shapes leave a choice, the strides decide.
    """
    whole, wanted = (
        list(zip(type.shape, strides_of(type)[0], strict=True)) for type in (full, reduced)
    )
    for compared in slice(2), slice(1):
        kept: list[int] = []
        for position, dimension in enumerate(whole):
            if len(kept) < len(wanted) and dimension[compared] == wanted[len(kept)][compared]:
                kept.append(position)
            elif dimension[0] != 1:
                break
        else:
            if len(kept) == len(wanted):
                return kept
    return None


def is_rank_reduction(full: MemRefType, reduced: MemRefType) -> bool:
    """Whether `reduced` has the layout of `full`, less some dimensions of size one."""
    found = find_strides(reduced)
    strides, offset = strides_of(full)
    if found is None or found[1] != offset:
        return False
    surplus = Counter(strides)
    surplus.subtract(found[0])
    kept = []
    for size, stride in zip(full.shape, strides, strict=True):
        if size == 1 and surplus[stride] > 0:
            surplus[stride] -= 1
        else:
            kept.append(stride)
    return tuple(kept) == found[0]


def transposed_type(source: MemRefType, order: Sequence[int]) -> MemRefType:
    strides, offset = strides_of(source)
    shape = [source.shape[position] for position in order]
    return strided_like(source, shape, [strides[position] for position in order], offset)


def merged_size(shape: Sizes, group: Sequence[int]) -> Size:
    sizes = [shape[position] for position in group]
    return None if None in sizes else product(sizes)


def expanded_type(source: MemRefType, shape: Sizes, groups: Groups) -> MemRefType:
    """The type that results from splitting each dimension into a group of those in `shape`."""
    if has_identity_layout(source):
        return MemRefType(shape, source.element_type, None, source.memory_space)
    outer, offset = strides_of(source)
    strides: list[Size] = [1] * len(shape)
    for stride, group in zip(outer, groups, strict=True):
        for position in reversed(group):
            strides[position] = stride
            stride = multiply(stride, shape[position])
    return strided_like(source, shape, strides, offset)


def collapsed_type(source: MemRefType, groups: Groups) -> MemRefType:
    """The type that results from merging each group of dimensions."""
    shape = [merged_size(source.shape, group) for group in groups]
    if has_identity_layout(source):
        return MemRefType(shape, source.element_type, None, source.memory_space)
    strides, offset = strides_of(source)
    merged = [_merged_stride(source.shape, strides, group) for group in groups]
    return strided_like(source, shape, merged, offset)


def _merged_stride(shape: Sizes, strides: Sizes, group: Sequence[int]) -> Size:
    if not group:
        raise VerificationError("cannot collapse an empty group of a strided memref")
    # The stride of a dimension of size one means nothing, and a dynamic size might be one.
    inner = next((position for position in reversed(group) if shape[position] != 1), group[0])
    merged = None if shape[inner] is None and inner != group[0] else strides[inner]
    expected = merged
    for position in reversed(group[1:]):
        expected = multiply(expected, shape[position])
        if shape[position - 1] != 1 and not may_be_equal(expected, strides[position - 1]):
            raise VerificationError("cannot collapse dimensions that are not contiguous")
    return merged
