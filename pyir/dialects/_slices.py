"""What slices of tensors and of memrefs share: offsets, sizes and strides, as ints or values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyir.dialects._checked import CheckedOp
from pyir.dialects._shapes import Shape
from pyir.dialects._structure import Indices, join_indices, split_indices
from pyir.ir import Value, Values, index, operand

LISTS = ("offsets", "sizes", "strides")
LISTS_SYNTAX = "`` " + " ".join(
    f"custom<DynamicIndexList>($dynamic_{name}, $static_{name})" for name in LISTS
)


def slice_fields(*lists: Indices) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, indices in zip(LISTS, lists, strict=True):
        fields[f"dynamic_{name}"], fields[f"static_{name}"] = split_indices(indices)
    return fields


class Sliced(CheckedOp):
    """The operands of a class's last base come first, so list this one first."""

    dynamic_offsets: Values = operand(index)
    dynamic_sizes: Values = operand(index)
    dynamic_strides: Values = operand(index)
    static_offsets: Sequence[int]
    static_sizes: Sequence[int]
    static_strides: Sequence[int]

    @property
    def offsets(self) -> tuple[int | Value, ...]:
        """Where the slice starts."""
        return join_indices(self.dynamic_offsets, self.static_offsets)

    @property
    def sizes(self) -> tuple[int | Value, ...]:
        """How many elements the slice has along each dimension."""
        return join_indices(self.dynamic_sizes, self.static_sizes)

    @property
    def strides(self) -> tuple[int | Value, ...]:
        """The step along each dimension."""
        return join_indices(self.dynamic_strides, self.static_strides)


def out_of_bounds(shape: Shape, offsets: Shape, sizes: Shape, strides: Shape) -> int | None:
    """The first dimension along which a slice is known to leave `shape`."""
    for position, (limit, offset, size, stride) in enumerate(
        zip(shape, offsets, sizes, strides, strict=True)
    ):
        if limit is None or offset is None:
            continue
        last = offset if size is None or stride is None else offset + (size - 1) * stride
        if max(offset, last) >= limit:
            return position
    return None
