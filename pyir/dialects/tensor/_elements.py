"""The ops that ask for a tensor's sizes, and that read or replace its elements."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from pyir.dialects._checked import CheckedOp
from pyir.dialects._shapes import (
    ANY_TENSOR,
    check_index_count,
    check_same_elements,
    constant_position,
    earlier_op,
    element_at,
    element_of,
    is_counting,
    require,
    shape_of,
    shaped,
)
from pyir.dialects._structure import Index, Indices, with_constants
from pyir.dialects.tensor._creation import Empty, FromElements, Generate, Splat
from pyir.dialects.tensor._reshapes import Cast
from pyir.dialects.tensor._slices import ExtractSlice
from pyir.ir import (
    NoEffects,
    Op,
    Operation,
    Pure,
    RankedTensorType,
    Result,
    SpeculatableIf,
    Type,
    UnitAttr,
    Value,
    Values,
    attribute,
    index,
    operand,
    result,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by, has_type, is_constant
from pyir.scalars import ResultRange


def _has_dimensions(type: Type) -> bool:
    """A tensor that is unranked, or has at least one dimension."""
    return isinstance(type, ANY_TENSOR) and type.shape != ()


def _known_dimension(op: Dim) -> int | None:
    """The dimension that is asked for, if it is a constant and the tensor surely has it."""
    position = op.dimension.constant
    is_there = isinstance(position, int) and 0 <= position < len(shape_of(op.source))
    return position if is_there else None


class Dim(
    Op,
    name="tensor.dim",
    traits=[NoEffects, ResultRange(0), SpeculatableIf(lambda op: _known_dimension(op) is not None)],
):
    """The size of one dimension: `Dim(tensor, 0)`."""

    source: Value = operand(_has_dimensions)
    dimension: Value = operand(index)
    result = result(index)

    syntax = "attr-dict $source `,` $dimension `:` type($source)"
    result_names = "dim"

    def __init__(self, source: Value | Operation, dimension: Index) -> None:
        build = super().__init__
        with_constants(lambda values: build(source, *values), [dimension])

    @folder(when=is_constant("dimension"))
    def fold(self) -> int | Value | None:
        """Find the size in the type or in the op that made the tensor, or look through a cast."""
        if (position := _known_dimension(self)) is None:
            return None
        shape, op = shape_of(self.source), earlier_op(self.source, self)
        if shape[position] is not None:
            return shape[position]
        if isinstance(op, Empty | Generate | Splat):
            return op.dynamic_sizes[shape[:position].count(None)]
        if isinstance(op, ExtractSlice):
            return [size for size in op.sizes if isinstance(size, Value)][
                shape[:position].count(None)
            ]
        if isinstance(op, Cast) and shape_of(op.source):
            self.source = op.source
        return None


class Rank(Op, name="tensor.rank", traits=[Pure]):
    """The number of dimensions."""

    tensor: Value = operand(ANY_TENSOR)
    result = result(index)

    syntax = "$tensor attr-dict `:` type($tensor)"
    result_names = "rank"

    @folder(when=has_type("tensor", RankedTensorType))
    def fold(self) -> int | None:
        """A ranked type tells."""
        return shaped(self.tensor).rank


# Tensors end up in memory, where an access out of bounds is a fault.
_IN_BOUNDS = SpeculatableIf(
    lambda op: constant_position(shape_of(op.tensor), op.indices) is not None
)


class Extract(CheckedOp, name="tensor.extract", traits=[NoEffects, _IN_BOUNDS]):
    """One element: `Extract(tensor, [i, 0])`."""

    tensor: Value = operand(RankedTensorType)
    indices: Values = operand(index, default=())
    result = result(like="tensor", transform=element_of)

    syntax = "$tensor `[` $indices `]` attr-dict `:` type($tensor)"
    result_names = "extracted"

    def __init__(self, tensor: Value | Operation, indices: Indices = ()) -> None:
        with_constants(partial(super().__init__, tensor), indices)

    @self_contained
    def verify_op(self) -> None:
        """Check the number of indices."""
        check_index_count(self.tensor, self.indices)

    @folder(when=is_constant("tensor") | defined_by("tensor", FromElements, Splat, "tensor.insert"))
    def fold(self) -> float | Value | None:
        """Take the element from a constant, or from the op that put it there."""
        op = earlier_op(self.tensor, self)
        position = constant_position(shape_of(self.tensor), self.indices)
        if isinstance(op, FromElements):
            return None if position is None else op.operands[position]
        if isinstance(op, Insert):
            return op.scalar if op.indices == self.indices else None
        return op.input if isinstance(op, Splat) else element_at(self.tensor, position)


class Insert(CheckedOp, name="tensor.insert", traits=[NoEffects, _IN_BOUNDS]):
    """The tensor with one element replaced: `Insert(x, tensor, [i, 0])`."""

    scalar: Value = operand(like="tensor", transform=element_of)
    tensor: Value = operand(RankedTensorType)
    indices: Values = operand(index, default=())
    result = result(like="tensor")

    syntax = "$scalar `into` $tensor `[` $indices `]` attr-dict `:` type($tensor)"
    result_names = "inserted"

    def __init__(
        self, scalar: Value | Operation, tensor: Value | Operation, indices: Indices = ()
    ) -> None:
        with_constants(partial(super().__init__, scalar, tensor), indices)

    @self_contained
    def verify_op(self) -> None:
        """Check the number of indices."""
        check_index_count(self.tensor, self.indices)


def _holds_indices(type: Type) -> bool:
    """A ranked tensor of signless integers or indices."""
    return isinstance(type, RankedTensorType) and is_counting(type.element_type)


def _check_gathered(whole: Value, indices: Value, dims: Sequence[int], picked: Value) -> None:
    """`picked` has a slice of `whole` for each row of `indices`, which fixes the `dims`."""
    shape, rows = shape_of(whole), shape_of(indices)
    require(
        dims and list(dims) == sorted(set(dims)) and dims[0] >= 0 and dims[-1] < len(shape),
        f"expects increasing dimensions below {len(shape)}, and at least one",
    )
    require(rows[-1:] == (len(dims),), "expects the last size of its indices to count the dims")
    check_same_elements(whole, picked)
    kept: list[Any] = [1 if at in dims else size for at, size in enumerate(shape)]
    dropped = [size for at, size in enumerate(shape) if at not in dims]
    require(
        shape_of(picked) in ((*rows[:-1], *kept), (*rows[:-1], *dropped)),
        f"has slices of type '{picked.type}', which do not fit its indices and dimensions",
    )


class Gather(CheckedOp, name="tensor.gather", traits=[NoEffects]):
    """The slices of `source` whose positions along `gather_dims` are the rows of `indices`."""

    source: Value = operand(RankedTensorType)
    indices: Value = operand(_holds_indices)
    gather_dims: Sequence[int]
    result: Result = result(RankedTensorType)
    unique: bool = attribute(UnitAttr, default=False, kw_only=True)

    syntax = (
        "$source `[` $indices `]` `gather_dims` `(` $gather_dims `)` (`unique` $unique^)? "
        "attr-dict `:` functional-type(operands, results)"
    )
    result_names = "gather"

    @self_contained
    def verify_op(self) -> None:
        """Check the result's shape."""
        _check_gathered(self.source, self.indices, self.gather_dims, self.result)


class Scatter(CheckedOp, name="tensor.scatter", traits=[NoEffects]):
    """`dest` with the slices of `source` put where `Gather` would take them from."""

    source: Value = operand(RankedTensorType)
    dest: Value = operand(RankedTensorType)
    indices: Value = operand(_holds_indices)
    scatter_dims: Sequence[int]
    result: Result = result(RankedTensorType)
    unique: bool = attribute(UnitAttr, default=False, kw_only=True)

    syntax = (
        "$source `into` $dest `[` $indices `]` `scatter_dims` `(` $scatter_dims `)` "
        "(`unique` $unique^)? attr-dict `:` functional-type(operands, results)"
    )
    result_names = "scatter"

    @self_contained
    def verify_op(self) -> None:
        """Check the source's shape, and that the positions are promised to differ."""
        require(self.unique, "must be 'unique'")
        _check_gathered(self.dest, self.indices, self.scatter_dims, self.source)
