"""The views that are given by offsets, sizes and strides, each an int or a value."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyir.dialects._checked import CheckedOp
from pyir.dialects._slices import LISTS, LISTS_SYNTAX, Sliced, out_of_bounds, slice_fields
from pyir.dialects._structure import DYNAMIC, Indices, known_numbers
from pyir.dialects.memref._constraints import (
    ANY_MEMREF,
    check_same_memory,
    is_strided,
    may_hide_layout,
    memref_type,
    ranked_type,
    strided_argument,
)
from pyir.dialects.memref._layouts import (
    Sizes,
    is_rank_reduction,
    kept_dimensions,
    slice_type,
    strides_of,
)
from pyir.errors import InterpreterError, VerificationError
from pyir.ir import (
    MemRefType,
    Operation,
    Pure,
    Result,
    Type,
    Value,
    ViewOf,
    operand,
    result,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.interpreter import Buffer, Interpreter


def evaluate(interpreter: Interpreter, indices: Sequence[int | Value]) -> list[int]:
    return [item if isinstance(item, int) else interpreter.value_of(item) for item in indices]


def _checked_lists(properties: dict[str, Any], lengths: Sequence[int]) -> list[Sizes]:
    """The static offsets, sizes and strides, which must have these lengths."""
    lists = []
    counts = properties["operandSegmentSizes"].values[1:]
    for name, length, count in zip(LISTS, lengths, counts, strict=True):
        numbers = properties[f"static_{name}"].values
        if len(numbers) != length:
            raise VerificationError(f"expects {length} {name}, but has {len(numbers)}")
        if (expected := numbers.count(DYNAMIC)) != count:
            raise VerificationError(f"expects {expected} dynamic {name}, but has {count}")
        if name != "strides" and any(DYNAMIC < number < 0 for number in numbers):
            raise VerificationError(f"expects {name} to be non-negative, but got {list(numbers)}")
        lists.append(known_numbers(numbers))
    return lists


class _Source(CheckedOp):
    source: Value


class Slice(Sliced, _Source, traits=[Pure, ViewOf("source")]):
    """The fields of `SubView` and `ReinterpretCast`."""

    result: Result = result(is_strided)


def _check_subview(source: MemRefType, target: MemRefType, properties: Any) -> None:
    offsets, sizes, strides = _checked_lists(dict(properties), [source.rank] * 3)
    check_same_memory(source, target)
    if may_hide_layout(source) or may_hide_layout(target):
        return
    full = slice_type(source, offsets, sizes, strides)
    if full is not target and (
        kept_dimensions(full, target) is None or not is_rank_reduction(full, target)
    ):
        raise VerificationError(f"expects the result type '{full}', or a rank-reduced version")
    if (position := out_of_bounds(source.shape, offsets, sizes, strides)) is not None:
        raise VerificationError(f"slice along dimension {position} runs out of bounds")


class SubView(Slice, name="memref.subview"):
    """A part of a memref: `SubView(source, [i, 0], [4, n], [1, 1])`.

    The result's type is inferred. Give one to drop dimensions of size 1.
    """

    source: Value = operand(is_strided)

    syntax = f"$source {LISTS_SYNTAX} attr-dict `:` type($source) `to` type($result)"
    result_names = "subview"

    def __init__(
        self,
        source: Value | Operation,
        offsets: Indices,
        sizes: Indices,
        strides: Indices,
        type: Type | None = None,
    ) -> None:
        fields = slice_fields(offsets, sizes, strides)
        if type is None:
            whole = strided_argument(source)
            lists = [known_numbers(fields[f"static_{name}"]) for name in LISTS]
            if any(len(numbers) != whole.rank for numbers in lists):
                raise ValueError(f"'{whole}' needs {whole.rank} offsets, sizes and strides")
            type = slice_type(whole, *lists)
        super().__init__(source=source, result=type, **fields)

    def _kept_dimensions(self) -> list[int]:
        """The dimension of the source that each of the result's comes from."""
        source, target = ranked_type(self.source), ranked_type(self.result)
        if len(source.shape) == len(target.shape):
            return list(range(len(target.shape)))
        lists = self.static_offsets, self.static_sizes, self.static_strides
        return kept_dimensions(slice_type(source, *map(known_numbers, lists)), target) or []

    @self_contained
    def verify_op(self) -> None:
        """Check the result's type against the slice, and the slice against the source."""
        _check_subview(ranked_type(self.source), ranked_type(self.result), self.properties.items())

    def interpret(self, interpreter: Interpreter, source: Buffer, *numbers: int) -> Buffer:
        """Make the view. It is an error to reach beyond the source through it."""
        offsets, sizes, steps = (
            evaluate(interpreter, indices) for indices in (self.offsets, self.sizes, self.strides)
        )
        for limit, first, size, step in zip(source.shape, offsets, sizes, steps, strict=True):
            if 0 not in sizes and not (
                0 <= first < limit and 0 <= first + (size - 1) * step < limit
            ):
                raise InterpreterError(
                    f"the slice {offsets} {sizes} {steps} is out of bounds for the shape "
                    f"{list(source.shape)}"
                )
        kept, strides = self._kept_dimensions(), source.strides
        return source.view(
            [sizes[position] for position in kept],
            [strides[position] * steps[position] for position in kept],
            source.offset + sum(map(int.__mul__, offsets, strides)),
        )


class ReinterpretCast(Slice, name="memref.reinterpret_cast"):
    """A view of the same allocation, with an offset, sizes and strides that ignore the source's."""

    source: Value = operand(ANY_MEMREF)

    syntax = (
        "$source `to` `offset` `` `:` custom<DynamicIndexList>($dynamic_offsets, $static_offsets) "
        "`` `,` `sizes` `` `:` custom<DynamicIndexList>($dynamic_sizes, $static_sizes) "
        "`` `,` `strides` `` `:` custom<DynamicIndexList>($dynamic_strides, $static_strides) "
        "attr-dict `:` type($source) `to` type($result)"
    )
    result_names = "reinterpret_cast"

    def __init__(
        self,
        source: Value | Operation,
        offset: int | Value | Operation,
        sizes: Indices,
        strides: Indices,
        type: Type,
    ) -> None:
        super().__init__(source=source, result=type, **slice_fields([offset], sizes, strides))

    @self_contained
    def verify_op(self) -> None:
        """Check what the result's type says against the lists."""
        target = ranked_type(self.result)
        check_same_memory(memref_type(self.source), target)
        given = _checked_lists(dict(self.properties.items()), [1, target.rank, target.rank])
        strides, offset = strides_of(target)
        for name, numbers, typed in zip(
            LISTS, given, ([offset], target.shape, strides), strict=True
        ):
            if any(
                known not in (None, number) for known, number in zip(typed, numbers, strict=True)
            ):
                raise VerificationError(f"has {name} that differ from those of '{target}'")

    def interpret(self, interpreter: Interpreter, source: Buffer, *numbers: int) -> Buffer:
        """Make the view."""
        (offset,), sizes, strides = (
            evaluate(interpreter, indices) for indices in (self.offsets, self.sizes, self.strides)
        )
        return source.view(sizes, strides, offset)
