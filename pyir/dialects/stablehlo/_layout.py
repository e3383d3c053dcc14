"""The ops that move elements about, and compute none."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING

from pyir.dialects.stablehlo._attributes import GatherDimensions, list_text, read_list
from pyir.dialects.stablehlo._base import (
    SIGNATURE,
    TENSOR,
    Shape,
    Shaped,
    UnrankedError,
    are_compatible,
    check_count,
    check_dimensions,
    check_elements,
    element_of,
    shape_of,
    splat_of,
)
from pyir.errors import VerificationError
from pyir.ir import (
    Attribute,
    DenseElementsAttr,
    Op,
    Pure,
    RankedTensorType,
    Result,
    Type,
    Value,
    Values,
    attribute,
    i32,
    operand,
    result,
    self_contained,
)
from pyir.rewrite import folder, pattern
from pyir.rewrite.guards import defined_by, is_constant, same_type

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter


def _is_static(value: Value) -> bool:
    return isinstance(value.type, RankedTensorType) and value.type.has_static_shape


class _Rearranging(Shaped):
    """Each element of the result is one of `input`."""

    input: Value = operand(TENSOR)

    def _keeps_order(self) -> bool:
        """Whether it changes nothing, given that the static shape stays."""
        return True

    @folder(when=same_type("input", "result") | is_constant("input"))
    def fold(self) -> Value | Attribute | None:
        """The operand if nothing moves, or a constant if that is one number throughout."""
        type = self.result.type
        if not _is_static(self.result) or element_of(self.result) is not element_of(self.input):
            return None
        if self.input.type is type and self._keeps_order():
            return self.input
        splat = splat_of(self.input)
        if splat is None or 0 in shape_of(self.result) or 0 in shape_of(self.input):
            return None
        return DenseElementsAttr.from_bytes(type, splat.to_bytes())


class Reshape(_Rearranging, name="stablehlo.reshape"):
    """The same elements, in the same order, in another shape: `Reshape(x, type)`."""

    result: Result = result(TENSOR)

    syntax = "$input" + SIGNATURE

    def _shape(self) -> Shape:
        old, new = shape_of(self.input), shape_of(self.result)
        if None not in (*old, *new) and prod(old) != prod(new):  # type: ignore[arg-type]
            raise VerificationError(f"cannot make {list(new)} of the elements of {list(old)}")
        return new


@pattern(when=defined_by("input", Reshape))
def reshape_once(op: Reshape) -> None:
    """Only the last of several reshapes counts."""
    op.input = op.input.defining_op.operands[0]  # type: ignore[union-attr]


class Transpose(_Rearranging, name="stablehlo.transpose"):
    """Dimension `i` of the result is dimension `permutation[i]` of the operand."""

    permutation: Sequence[int]
    result: Result = result(TENSOR)

    syntax = "$input `,` `dims` `=` $permutation" + SIGNATURE

    def _shape(self) -> Shape:
        shape = shape_of(self.input)
        check_count("dimensions", self.permutation, len(shape))
        check_dimensions("dimensions", self.permutation, len(shape))
        return [shape[position] for position in self.permutation]

    def _keeps_order(self) -> bool:
        return list(self.permutation) == sorted(self.permutation)


@pattern(when=defined_by("input", Transpose))
def transpose_once(op: Transpose) -> None:
    """Two permutations make one."""
    inner = op.input.defining_op
    assert isinstance(inner, Transpose)
    op.permutation = [inner.permutation[position] for position in op.permutation]
    op.input = inner.input


class Broadcast(_Rearranging, name="stablehlo.broadcast"):
    """Repeats the operand along new leading dimensions."""

    broadcast_sizes: Sequence[int]
    result: Result = result(TENSOR)

    syntax = "$input `,` `sizes` `=` $broadcast_sizes" + SIGNATURE

    def _shape(self) -> Shape:
        return [*_sizes(self.broadcast_sizes), *shape_of(self.input)]


def _sizes(sizes: Sequence[int]) -> Sequence[int]:
    if any(size < 0 for size in sizes):
        raise VerificationError(f"would have the negative sizes {list(sizes)}")
    return sizes


class BroadcastInDim(_Rearranging, name="stablehlo.broadcast_in_dim"):
    """Dimension `i` becomes `broadcast_dimensions[i]`, and the operand repeats along the rest."""

    broadcast_dimensions: Sequence[int]
    result: Result = result(TENSOR)

    syntax = "$input `,` `dims` `=` $broadcast_dimensions" + SIGNATURE

    def _shape(self) -> Shape:
        old, new = shape_of(self.input), shape_of(self.result)
        check_count("dimensions", self.broadcast_dimensions, len(old))
        check_dimensions("dimensions", self.broadcast_dimensions, len(new))
        for size, position in zip(old, self.broadcast_dimensions, strict=True):
            if size != 1 and not are_compatible([size], [new[position]]):
                raise VerificationError(f"cannot broadcast a size of {size} to {new[position]}")
        return new

    def _keeps_order(self) -> bool:
        return list(self.broadcast_dimensions) == sorted(self.broadcast_dimensions)


class Reverse(_Rearranging, name="stablehlo.reverse"):
    """Turns these dimensions back to front."""

    dimensions: Sequence[int]
    result: Result = result(TENSOR)

    syntax = """$input `,` `dims` `=` $dimensions attr-dict `:`
        custom<SameOperandsAndResultType>(type($input), type($result))"""

    def _shape(self) -> Shape:
        check_dimensions("dimensions", self.dimensions, len(shape := shape_of(self.input)))
        return shape

    def _keeps_order(self) -> bool:
        return all(shape_of(self.input)[position] == 1 for position in self.dimensions)


class Slice(_Rearranging, name="stablehlo.slice"):
    """`input[start:limit:stride, ...]`."""

    start_indices: Sequence[int]
    limit_indices: Sequence[int]
    strides: Sequence[int]
    result: Result = result(TENSOR)

    syntax = "$input custom<Ranges>($start_indices, $limit_indices, $strides)" + SIGNATURE

    def _ranges(self) -> list[tuple[int, int, int]]:
        return list(zip(self.start_indices, self.limit_indices, self.strides, strict=True))

    def _shape(self) -> Shape:
        shape = shape_of(self.input)
        for numbers in (self.start_indices, self.limit_indices, self.strides):
            check_count("ranges", numbers, len(shape))
        for (start, limit, stride), size in zip(self._ranges(), shape, strict=True):
            if stride <= 0 or not 0 <= start <= limit <= (limit if size is None else size):
                raise VerificationError(f"cannot take {start}:{limit}:{stride} of a size of {size}")
        return [len(range(*each)) for each in self._ranges()]

    @classmethod
    def parse_ranges(cls, parser: OpParser) -> None:
        """Read `[0:4, 1:8:2]`."""

        def read_range() -> tuple[int, int, int]:
            start = parser.integer()
            parser.expect(":")
            return start, parser.integer(), parser.integer() if parser.accept(":") else 1

        ranges = read_list(parser, read_range)
        for position, field in enumerate(("start_indices", "limit_indices", "strides")):
            parser.set(field, [each[position] for each in ranges])

    @self_contained
    def print_ranges(self, printer: OpPrinter) -> None:
        """Write what `parse_ranges` reads."""
        texts = (f"{a}:{b}" + (f":{step}" if step != 1 else "") for a, b, step in self._ranges())
        printer.write(list_text(texts))


class _Listing(Shaped):
    @classmethod
    def parse_listed(cls, parser: OpParser, field: str) -> None:
        """Read `%a, %b,`."""
        values = []
        while parser.peek("%"):
            values.append(parser.value())
            parser.expect(",")
        if not values:
            parser.accept(",")  # as jaxlib writes an empty list
        parser.set(field, values)

    def print_listed(self, printer: OpPrinter, field: str) -> None:
        """Write what `parse_listed` reads."""
        if values := getattr(self, field):
            printer.write(values, ",")


class DynamicSlice(_Listing, name="stablehlo.dynamic_slice"):
    """A slice of these sizes, from a start that is moved as needed to keep it inside."""

    input: Value = operand(TENSOR)
    start_indices: Values = operand(TENSOR)
    slice_sizes: Sequence[int]
    result: Result = result(TENSOR)

    syntax = "$input `,` custom<Listed>($start_indices) `sizes` `=` $slice_sizes" + SIGNATURE

    def _shape(self) -> Shape:
        _check_window(self.input, self.start_indices, _sizes(self.slice_sizes))
        return self.slice_sizes


def _check_window(whole: Value, starts: Sequence[Value], sizes: Shape) -> None:
    shape = shape_of(whole)
    check_count("start indices", starts, len(shape))
    check_count("sizes", sizes, len(shape))
    if any(
        size is not None and size < (part or 0) for size, part in zip(shape, sizes, strict=True)
    ):
        raise VerificationError(f"has a slice of {list(sizes)}, which exceeds {list(shape)}")


class DynamicUpdateSlice(Shaped, name="stablehlo.dynamic_update_slice"):
    """The operand, with `update` in place of the slice that `DynamicSlice` would take."""

    input: Value = operand(TENSOR)
    update: Value = operand(TENSOR)
    start_indices: Values = operand(TENSOR)
    result: Result = result(TENSOR)

    syntax = "operands" + SIGNATURE

    def _shape(self) -> Shape:
        _check_window(self.input, self.start_indices, shape_of(self.update))
        return shape_of(self.input)


class Concatenate(_Listing, name="stablehlo.concatenate"):
    """The operands side by side along one dimension."""

    inputs: Values = operand(TENSOR)
    dimension: int
    result: Result = result(TENSOR)

    syntax = "custom<Listed>($inputs) `dim` `=` $dimension" + SIGNATURE

    def _shape(self) -> Shape:
        if not (shapes := [list(shape_of(each)) for each in self.inputs]):
            raise VerificationError("expects at least one operand")
        check_dimensions("dimensions", [axis := self.dimension], min(map(len, shapes)))
        sizes = [shape.pop(axis) for shape in shapes]
        if not all(are_compatible(shapes[0], shape) for shape in shapes):
            raise VerificationError(f"has operands that differ beyond dimension {axis}")
        total = None if None in sizes else sum(filter(None, sizes))
        return [*shapes[0][:axis], total, *shapes[0][axis:]]

    def fold(self) -> Value | None:
        """The only operand."""
        is_alone = len(self.inputs) == 1 and self.inputs[0].type is self.result.type
        return self.inputs[0] if is_alone else None


class Pad(Shaped, name="stablehlo.pad"):
    """Puts `padding_value` before, after and between the elements of each dimension."""

    input: Value = operand(TENSOR)
    padding_value: Value = operand(TENSOR)
    edge_padding_low: Sequence[int]
    edge_padding_high: Sequence[int]
    interior_padding: Sequence[int]
    result: Result = result(TENSOR)

    syntax = (
        """$input `,` $padding_value `,` `low` `=` $edge_padding_low `,`
        `high` `=` $edge_padding_high `,` `interior` `=` $interior_padding"""
        + SIGNATURE
    )

    def _shape(self) -> Shape:
        check_elements(self.input, self.padding_value)
        shape = shape_of(self.input)
        amounts = self.edge_padding_low, self.edge_padding_high, _sizes(self.interior_padding)
        for numbers in amounts:
            check_count("amounts of padding", numbers, len(shape))
        padded = [
            None if size is None else low + size + max(size - 1, 0) * between + high
            for size, low, high, between in zip(shape, *amounts, strict=True)
        ]
        _sizes([size or 0 for size in padded])
        return padded

    @folder(when=same_type("input", "result"))
    def fold(self) -> Value | None:
        """The operand, if nothing is added."""
        amounts = *self.edge_padding_low, *self.edge_padding_high, *self.interior_padding
        return None if any(amounts) else self.input


class Gather(Shaped, name="stablehlo.gather"):
    """Slices of these sizes, one from each of the `start_indices`."""

    input: Value = operand(TENSOR)
    start_indices: Value = operand(TENSOR)
    dimension_numbers: GatherDimensions
    slice_sizes: Sequence[int]
    indices_are_sorted: bool | None = attribute(default=None, kw_only=True)
    result: Result = result(TENSOR)

    def _shape(self) -> Shape:
        numbers, sizes = self.dimension_numbers, _sizes(self.slice_sizes)
        check_count("slice sizes", sizes, len(shape_of(self.input)))
        dropped = numbers.collapsed_slice_dims + numbers.operand_batching_dims
        check_dimensions("collapsed and batching dimensions", dropped, len(sizes))
        window = [size for at, size in enumerate(sizes) if at not in dropped]
        indices = enumerate(shape_of(self.start_indices))
        batch = [size for at, size in indices if at != numbers.index_vector_dim]
        check_count("offset dimensions", numbers.offset_dims, len(window))
        check_dimensions("offset dimensions", numbers.offset_dims, rank := len(window) + len(batch))
        return [(window if at in numbers.offset_dims else batch).pop(0) for at in range(rank)]


class BitcastConvert(Op, name="stablehlo.bitcast_convert", traits=[Pure]):
    """The same bits as another element type. If the widths differ, so does the last dimension."""

    input: Value = operand(TENSOR)
    result: Result = result(TENSOR)

    syntax = "$input" + SIGNATURE

    @folder(when=same_type("input", "result"))
    def fold(self) -> Value:
        """The operand, which has the type already."""
        return self.input


class Iota(Op, name="stablehlo.iota", traits=[Pure]):
    """Each element is its own index along one dimension: `Iota(0, type)`."""

    iota_dimension: int
    result: Result = result(RankedTensorType)

    syntax = "`dim` `=` $iota_dimension attr-dict `:` type($result)"

    @self_contained
    def verify_op(self) -> None:
        """Check that the dimension exists."""
        check_dimensions("dimensions", [self.iota_dimension], len(shape_of(self.result)))


class GetDimensionSize(Shaped, name="stablehlo.get_dimension_size"):
    """The size of one dimension, as a `tensor<i32>`."""

    input: Value = operand(TENSOR)
    dimension: int
    result: Result = result(TENSOR)

    syntax = "$input `,` `dim` `=` $dimension" + SIGNATURE

    def _shape(self) -> Shape:
        check_dimensions("dimensions", [self.dimension], len(shape_of(self.input)))
        return []

    def _element(self) -> Type:
        return i32

    def fold(self) -> int | None:
        """The size, if the type gives it."""
        try:
            size = shape_of(self.input)[self.dimension]
        except UnrankedError:
            return None
        return size if size is not None and size < 1 << 31 else None
