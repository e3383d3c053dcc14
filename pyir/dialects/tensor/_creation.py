"""The ops that make new tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyir.dialects._checked import CheckedOp
from pyir.dialects._shapes import (
    check_dynamic_sizes,
    check_same_elements,
    constant_elements,
    element_of,
    require,
    shape_of,
    shaped,
    splat_of,
)
from pyir.dialects._structure import (
    Indices,
    as_value,
    check_indices,
    checked_terminator,
    join_indices,
    known_numbers,
    split_indices,
    types_of,
)
from pyir.ir import (
    Attribute,
    Block,
    HasParent,
    Op,
    Operation,
    Pure,
    RankedTensorType,
    RecursiveEffects,
    RecursivelySpeculatable,
    Region,
    Result,
    ReturnLike,
    SingleBlock,
    Type,
    UnitAttr,
    Value,
    Values,
    attribute,
    index,
    operand,
    region,
    result,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import all_constant, is_constant, same_type


class Empty(CheckedOp, name="tensor.empty", traits=[Pure]):
    """A tensor of which only the shape matters: `Empty(type, [n])`, with a value for each `?`."""

    result: Result = result(RankedTensorType)
    dynamic_sizes: Values = operand(index, default=())

    syntax = "`(` $dynamic_sizes `)` attr-dict `:` type($result)"

    @self_contained
    def verify_op(self) -> None:
        """Check the number of sizes."""
        check_dynamic_sizes(self.result, self.dynamic_sizes)


def _is_static(type: Type) -> bool:
    """A tensor of static shape."""
    return isinstance(type, RankedTensorType) and type.has_static_shape


class FromElements(CheckedOp, name="tensor.from_elements", traits=[Pure]):
    """A tensor of these elements, in row-major order."""

    elements: Values = operand(like="result", transform=element_of)
    result: Result = result(_is_static)

    syntax = "$elements attr-dict `:` type($result)"
    result_names = "from_elements"

    @self_contained
    def verify_op(self) -> None:
        """Check the number of elements."""
        count = shaped(self.result).num_elements
        require(len(self.elements) == count, f"expects {count} elements")

    @folder(when=all_constant())
    def fold(self) -> Attribute | None:
        """Constants make a constant."""
        return constant_elements(self.elements, shaped(self.result))


class Splat(CheckedOp, name="tensor.splat", traits=[Pure]):
    """A tensor that holds one value everywhere: `Splat(x, type, [n])`."""

    input: Value = operand(like="result", transform=element_of)
    result: Result = result(RankedTensorType)
    dynamic_sizes: Values = operand(index, default=())

    syntax = "$input (`[` $dynamic_sizes^ `]`)? attr-dict `:` type($result)"
    result_names = "splat"

    @self_contained
    def verify_op(self) -> None:
        """Check the number of sizes."""
        check_dynamic_sizes(self.result, self.dynamic_sizes)

    @folder(when=is_constant("input"))
    def fold(self) -> Attribute | None:
        """A constant makes a constant."""
        return splat_of(self.input.constant, shaped(self.result))


class Concat(CheckedOp, name="tensor.concat", traits=[Pure]):
    """Joins tensors along one dimension."""

    dim: int
    inputs: Values = operand(RankedTensorType)
    result: Result = result(RankedTensorType)

    syntax = "`dim` `(` $dim `)` $inputs attr-dict `:` functional-type(operands, results)"
    result_names = "concat"

    @self_contained
    def verify_op(self) -> None:
        """Check that the sizes add up along `dim`, and agree along the others."""
        shapes, target = list(map(shape_of, self.inputs)), shape_of(self.result)
        require(shapes, "expects at least one input")
        require(all(len(shape) == len(target) for shape in shapes), "expects tensors of one rank")
        require(0 <= self.dim < len(target), f"expects a dimension below {len(target)}")
        check_same_elements(self.result, *self.inputs)
        for position, size in enumerate(target):
            sizes: list[Any] = [shape[position] for shape in shapes]
            if position == self.dim:
                sizes = [] if None in sizes else [sum(sizes)]
            require(len({size, *sizes} - {None}) <= 1, f"has sizes that differ along {position}")

    @folder(when=same_type("inputs", "result"))
    def fold(self) -> Value | None:
        """One tensor needs no joining."""
        return self.inputs[0] if len(self.inputs) == 1 else None


class Yield(
    Op, name="tensor.yield", traits=[Pure, ReturnLike, HasParent("tensor.generate", "tensor.pad")]
):
    """Gives the element at the indices that the block was passed."""

    value: Value

    syntax = "$value attr-dict `:` type($value)"


def _check_element_body(body: Region, tensor: Value) -> None:
    yielded, rank = checked_terminator(body, Yield).operands, len(shape_of(tensor))
    arguments = types_of(body.entry_block.arguments)
    require(arguments == [index] * rank, f"expects its body to have {rank} index arguments")
    require(types_of(yielded) == [element_of(tensor.type)], "expects its body to yield an element")


class Generate(Op, name="tensor.generate", traits=[RecursiveEffects, SingleBlock]):
    """A tensor whose `body` computes each element from its indices, and ends with a `Yield`."""

    result: Result = result(RankedTensorType)
    dynamic_sizes: Values = operand(index, default=())
    region = region()

    syntax = "$dynamic_sizes $region attr-dict `:` type($result)"
    result_names = "generated"

    def __init__(self, type: Type, dynamic_sizes: Sequence[Value | Operation] = ()) -> None:
        super().__init__(type, dynamic_sizes)
        self.region.add_block([index] * len(shape_of(self.result)))

    @property
    def body(self) -> Block:
        """The block that computes an element."""
        return self.region.entry_block

    @self_contained
    def verify_op(self) -> None:
        """Check the number of sizes, and the body."""
        check_dynamic_sizes(self.result, self.dynamic_sizes)
        _check_element_body(self.region, self.result)


def _padded_shape(source: Value, low: Sequence[int], high: Sequence[int]) -> list[int | None]:
    parts: Any = zip(shape_of(source), known_numbers(low), known_numbers(high), strict=True)
    return [None if None in sizes else sum(sizes) for sizes in parts]


class Pad(Op, name="tensor.pad", traits=[RecursiveEffects, RecursivelySpeculatable, SingleBlock]):
    """Adds elements before and after each dimension: `Pad(source, [0, 1], [n, 1])`.

    The `body` computes each new element from its indices, and ends with a `Yield`.
    """

    source: Value = operand(RankedTensorType)
    dynamic_low: Values = operand(index)
    dynamic_high: Values = operand(index)
    static_low: Sequence[int]
    static_high: Sequence[int]
    nofold: bool = attribute(UnitAttr, default=False)
    result: Result = result(RankedTensorType)
    region = region()

    syntax = (
        "$source (`nofold` $nofold^)? "
        "`low` `` custom<DynamicIndexList>($dynamic_low, $static_low) "
        "`high` `` custom<DynamicIndexList>($dynamic_high, $static_high) "
        "$region attr-dict `:` type($source) `to` type($result)"
    )
    result_names = "padded"

    def __init__(
        self,
        source: Value | Operation,
        low: Indices,
        high: Indices,
        type: Type | None = None,
        *,
        nofold: bool = False,
    ) -> None:
        source = as_value(source)
        (low_values, low_numbers), (high_values, high_numbers) = map(split_indices, (low, high))
        shape = _padded_shape(source, low_numbers, high_numbers)
        type = type or RankedTensorType(shape, element_of(source.type))
        super().__init__(source, low_values, high_values, low_numbers, high_numbers, nofold, type)
        self.region.add_block([index] * len(shape))

    @property
    def low(self) -> tuple[int | Value, ...]:
        """How many elements go before each dimension."""
        return join_indices(self.dynamic_low, self.static_low)

    @property
    def high(self) -> tuple[int | Value, ...]:
        """How many elements go after each dimension."""
        return join_indices(self.dynamic_high, self.static_high)

    @property
    def body(self) -> Block:
        """The block that computes a new element."""
        return self.region.entry_block

    @self_contained
    def verify_op(self) -> None:
        """Check the result's shape against the padding, and the body."""
        rank = len(shape_of(self.source))
        check_indices("low paddings", rank, self.dynamic_low, self.static_low)
        check_indices("high paddings", rank, self.dynamic_high, self.static_high)
        shape = _padded_shape(self.source, self.static_low, self.static_high)
        stated = shape_of(self.result)
        is_as_exact = all(size in (None, each) for size, each in zip(shape, stated, strict=False))
        require(len(stated) == rank and is_as_exact, "has a result that is not of padded shape")
        _check_element_body(self.region, self.result)

    @folder(when=same_type("source", "result"))
    def fold(self) -> Value | None:
        """Drop a padding of nothing, unless it is marked `nofold`."""
        is_needed = self.nofold or any(self.static_low) or any(self.static_high)
        return None if is_needed else self.source
