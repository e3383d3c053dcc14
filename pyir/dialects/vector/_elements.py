"""The ops that make vectors from parts, and take them apart."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyir.dialects._checked import CheckedOp
from pyir.dialects._shapes import (
    check_same_elements,
    constant_elements,
    constant_position,
    earlier_op,
    element_at,
    element_of,
    holds_i64,
    require,
    reshaped_constant,
    shape_of,
    shaped,
)
from pyir.dialects._structure import (
    DYNAMIC,
    Indices,
    as_value,
    check_indices,
    join_indices,
    split_indices,
)
from pyir.dialects.vector._reshapes import Broadcast
from pyir.dialects.vector._types import (
    check_type,
    dimensions_of,
    has_rank,
    is_fixed,
    is_row,
    vector_of,
    vector_or_scalar,
)
from pyir.ir import (
    ArrayAttr,
    Attribute,
    Op,
    Operation,
    Pure,
    Result,
    Results,
    Type,
    Value,
    Values,
    VectorType,
    attribute,
    index,
    operand,
    result,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import all_constant, defined_by, is_constant, same_type

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter

_POISON_INDEX = -1
_MOST_ELEMENTS = 1 << 20
_POSITION = "custom<DynamicIndexList>($dynamic_position, $static_position)"


class VScale(Op, name="vector.vscale", traits=[Pure]):
    """The number by which this machine multiplies each scalable size."""

    result = result(index)

    syntax = "attr-dict"
    result_names = "vscale"


def _is_index_row(type: Type) -> bool:
    """A vector of one dimension, of indices."""
    return is_row(type) and element_of(type) is index


class Step(Op, name="vector.step", traits=[Pure]):
    """The row 0, 1, 2 and so on."""

    result: Result = result(_is_index_row)

    syntax = "attr-dict `:` type($result)"


class FromElements(CheckedOp, name="vector.from_elements", traits=[Pure]):
    """A vector of these elements, in row-major order."""

    elements: Values = operand(like="result", transform=element_of)
    result: Result = result(is_fixed)

    syntax = "$elements attr-dict `:` type($result)"

    @self_contained
    def verify_op(self) -> None:
        """Check the number of elements."""
        count = shaped(self.result).num_elements
        require(len(self.elements) == count, f"expects {count} elements")

    @folder(when=all_constant() | defined_by("elements", "vector.to_elements"))
    def fold(self) -> Value | Attribute | None:
        """Constants make a constant, and all the elements of a vector make that vector."""
        op = earlier_op(self.elements[0], self)
        if isinstance(op, ToElements) and op.source.type is self.result.type:
            return op.source if op.results == self.elements else None
        return constant_elements(self.elements, shaped(self.result))


def _element_types(type: Type) -> list[Type]:
    if not isinstance(type, VectorType) or type.num_elements > _MOST_ELEMENTS:
        raise ValueError(f"expected a vector of at most {_MOST_ELEMENTS:,} elements, not '{type}'")
    return [type.element_type] * type.num_elements


class ToElements(CheckedOp, name="vector.to_elements", traits=[Pure]):
    """All the elements of a vector, in row-major order."""

    source: Value = operand(VectorType)
    results: Results

    syntax = "$source attr-dict `:` custom<SourceType>(type($source), type($results))"

    def __init__(self, source: Value | Operation) -> None:
        super().__init__(source, _element_types(as_value(source).type))

    @self_contained
    def verify_op(self) -> None:
        """Check the results against the source."""
        source = shaped(self.source)
        require(
            len(self.results) == source.num_elements
            and all(each.type is source.element_type for each in self.results),
            "expects a result for each element",
        )

    @classmethod
    def parse_source_type(cls, parser: OpParser) -> None:
        """Read the source's type, which gives those of the results."""
        type = parser.type()
        parser.set("source", None, type)
        parser.set("results", _element_types(type))

    @self_contained
    def print_source_type(self, printer: OpPrinter) -> None:
        """Write the source's type."""
        printer.write(self.source.type)

    @folder(when=defined_by("source", FromElements))
    def fold(self) -> list[Value] | None:
        """Take the elements from where the vector was made."""
        op = earlier_op(self.source, self)
        return list(op.elements) if isinstance(op, FromElements) else None


def _part_type(whole: Type, depth: int) -> Type:
    return vector_or_scalar(dimensions_of(whole)[depth:], element_of(whole))


def _check_position(whole: Value, values: Sequence[Value], numbers: Sequence[int]) -> None:
    sizes = dimensions_of(whole.type)
    require(len(numbers) <= len(sizes), f"has more indices than '{whole.type}' has dimensions")
    check_indices("indices", len(numbers), values, numbers)
    for number, (size, _) in zip(numbers, sizes, strict=False):
        is_valid = number in (DYNAMIC, _POISON_INDEX) or 0 <= number < size
        require(is_valid, f"has the index {number}, which is out of bounds")


class Extract(CheckedOp, name="vector.extract", traits=[Pure]):
    """The element, or the smaller vector, at a position: `Extract(vector, [1, i])`."""

    source: Value = operand(VectorType)
    dynamic_position: Values = operand(index)
    static_position: Sequence[int]
    result: Result

    syntax = f"$source `` {_POSITION} attr-dict `:` type($result) `from` type($source)"

    def __init__(self, source: Value | Operation, position: Indices) -> None:
        values, numbers = split_indices(position)
        super().__init__(source, values, numbers, _part_type(as_value(source).type, len(numbers)))

    @property
    def position(self) -> tuple[int | Value, ...]:
        """An index for each of the leading dimensions."""
        return join_indices(self.dynamic_position, self.static_position)

    @self_contained
    def verify_op(self) -> None:
        """Check the position, and the result's type against it."""
        _check_position(self.source, self.dynamic_position, self.static_position)
        part = _part_type(self.source.type, len(self.static_position))
        # An element may also be taken as a row of one.
        if isinstance(part, VectorType) or self.result.type is not VectorType([1], part):
            check_type(self.result, part)

    @folder(
        when=same_type("source", "result")
        | is_constant("source")
        | defined_by("source", FromElements, Broadcast, "vector.insert")
    )
    def fold(self) -> float | Value | Attribute | None:
        """Take the part from a constant, or from the op that put it there."""
        op, type = earlier_op(self.source, self), self.result.type
        if not self.static_position and self.source.type is type:
            return self.source
        if isinstance(op, Insert) and op.position == self.position:
            return op.value if op.value.type is type else None
        if isinstance(op, Broadcast):
            return op.source if op.source.type is type else None
        if isinstance(type, VectorType):
            return reshaped_constant(self.source, type)
        position = constant_position(shape_of(self.source), self.position)
        if isinstance(op, FromElements):
            return None if position is None else op.elements[position]
        return element_at(self.source, position)


class Insert(CheckedOp, name="vector.insert", traits=[Pure]):
    """`dest` with an element, or a smaller vector, replaced: `Insert(x, vector, [1, i])`."""

    value: Value
    dest: Value = operand(VectorType)
    dynamic_position: Values = operand(index)
    static_position: Sequence[int]
    result = result(like="dest")

    syntax = f"$value `,` $dest {_POSITION} attr-dict `:` type($value) `into` type($dest)"

    def __init__(
        self, value: Value | Operation, dest: Value | Operation, position: Indices
    ) -> None:
        super().__init__(value, dest, *split_indices(position))

    @property
    def position(self) -> tuple[int | Value, ...]:
        """An index for each of the leading dimensions."""
        return join_indices(self.dynamic_position, self.static_position)

    @self_contained
    def verify_op(self) -> None:
        """Check the position, and the value's shape against it."""
        _check_position(self.dest, self.dynamic_position, self.static_position)
        check_same_elements(self.value, self.dest)
        rest = dimensions_of(self.dest.type)[len(self.static_position) :]
        require(dimensions_of(self.value.type) == rest, "expects a value of the other dimensions")

    @folder(when=same_type("value", "dest"))
    def fold(self) -> Value:
        """The value replaces the whole."""
        return self.value


def _check_window(
    whole: Value, offsets: Sequence[int], sizes: Sequence[int], strides: Sequence[int]
) -> None:
    dimensions = dimensions_of(whole.type)
    require(len(offsets) == len(sizes) <= len(dimensions), "has too many or too few offsets")
    require(set(strides) <= {1}, "expects strides of 1")
    for offset, size, (limit, is_scalable) in zip(offsets, sizes, dimensions, strict=False):
        require(offset >= 0 and 0 < size <= limit - offset, "has a slice that is out of bounds")
        require(not is_scalable or size == limit, "cannot cut a scalable dimension")


def _sliced_type(whole: Type, sizes: Sequence[int]) -> VectorType:
    dimensions = dimensions_of(whole)
    cut = [(size, flag) for size, (_, flag) in zip(sizes, dimensions, strict=False)]
    return vector_of(cut + dimensions[len(cut) :], element_of(whole))


class ExtractStridedSlice(CheckedOp, name="vector.extract_strided_slice", traits=[Pure]):
    """A box of elements. The lists are for the leading dimensions, and the strides are all 1."""

    source: Value = operand(has_rank)
    offsets: ArrayAttr = attribute(check=holds_i64)
    sizes: ArrayAttr = attribute(check=holds_i64)
    strides: ArrayAttr = attribute(check=holds_i64)
    result: Result = result(has_rank)

    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    def __init__(
        self, source: Value | Operation, offsets: Sequence[int], sizes: Sequence[int]
    ) -> None:
        type = _sliced_type(as_value(source).type, sizes)
        super().__init__(source, list(offsets), list(sizes), [1] * len(sizes), type)

    @self_contained
    def verify_op(self) -> None:
        """Check the slice against the source, and the result's type against the slice."""
        sizes = self.sizes.to_python()
        require(len(self.strides) == len(sizes), "expects a stride for each size")
        _check_window(self.source, self.offsets.to_python(), sizes, self.strides.to_python())
        check_type(self.result, _sliced_type(self.source.type, sizes))

    @folder(when=same_type("source", "result") | is_constant("source"))
    def fold(self) -> Value | Attribute | None:
        """The slice may be the whole, or a part of a splat."""
        type = self.result.type
        return self.source if self.source.type is type else reshaped_constant(self.source, type)


class InsertStridedSlice(CheckedOp, name="vector.insert_strided_slice", traits=[Pure]):
    """`dest` with a box of elements replaced. It has an offset for each dimension of `dest`."""

    value: Value = operand(has_rank)
    dest: Value = operand(has_rank)
    offsets: ArrayAttr = attribute(check=holds_i64)
    strides: ArrayAttr = attribute(check=holds_i64)
    result = result(like="dest")

    syntax = "$value `,` $dest attr-dict `:` type($value) `into` type($dest)"

    def __init__(
        self, value: Value | Operation, dest: Value | Operation, offsets: Sequence[int]
    ) -> None:
        super().__init__(value, dest, list(offsets), [1] * len(shape_of(as_value(value))))

    @self_contained
    def verify_op(self) -> None:
        """Check the slice against the destination."""
        sizes = [size for size, _ in dimensions_of(self.value.type)]
        require(len(self.strides) == len(sizes), "expects a stride for each dimension of the value")
        check_same_elements(self.value, self.dest)
        pairs = zip(*(dimensions_of(each.type)[::-1] for each in self.operands), strict=False)
        require(
            all(part == whole for part, whole in pairs if part[1] or whole[1]),
            "can only replace the whole of a scalable dimension",
        )
        leading = dimensions_of(self.dest.type)[: -len(sizes)]
        sizes[:0] = [size if is_scalable else 1 for size, is_scalable in leading]
        offsets = self.offsets.to_python()
        for position, (size, is_scalable) in enumerate(leading[: len(offsets)]):
            if is_scalable and 0 <= offsets[position] < size:
                offsets[position] = 0  # one row of a scalable dimension may be replaced
        _check_window(self.dest, offsets, sizes, self.strides.to_python())

    @folder(when=same_type("value", "dest"))
    def fold(self) -> Value:
        """The value replaces the whole."""
        return self.value


def _check_scalable_part(whole: Value, part: Value, position: int) -> None:
    check_same_elements(whole, part)
    require(not is_fixed(whole.type), "expects a scalable vector")
    size = shaped(part).num_elements
    require(position % size == 0, f"expects a position that is a multiple of {size}")


class ScalableExtract(CheckedOp, name="vector.scalable.extract", traits=[Pure]):
    """The part of a scalable row that starts at `pos`."""

    source: Value = operand(is_row)
    pos: int
    result: Result = result(is_row)

    syntax = "$source `[` $pos `]` attr-dict `:` type($result) `from` type($source)"

    @self_contained
    def verify_op(self) -> None:
        """Check the types and the position."""
        _check_scalable_part(self.source, self.result, self.pos)


class ScalableInsert(CheckedOp, name="vector.scalable.insert", traits=[Pure]):
    """A scalable row with the part that starts at `pos` replaced."""

    value: Value = operand(is_row)
    dest: Value = operand(is_row)
    pos: int
    result = result(like="dest")

    syntax = "$value `,` $dest `[` $pos `]` attr-dict `:` type($value) `into` type($dest)"

    @self_contained
    def verify_op(self) -> None:
        """Check the types and the position."""
        _check_scalable_part(self.dest, self.value, self.pos)
