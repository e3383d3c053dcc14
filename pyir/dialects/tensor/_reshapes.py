"""The ops that give the same elements another type."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyir.dialects._checked import CheckedOp
from pyir.dialects._shapes import (
    ANY_TENSOR,
    check_groups,
    check_same_elements,
    earlier_op,
    element_of,
    holds_groups,
    is_counting,
    may_match,
    merged_size,
    require,
    reshaped_constant,
    shape_of,
    shaped,
)
from pyir.dialects._structure import (
    Indices,
    as_value,
    check_indices,
    join_indices,
    known_numbers,
    split_indices,
)
from pyir.ir import (
    ArrayAttr,
    Attribute,
    FloatType,
    IntegerType,
    Operation,
    Pure,
    RankedTensorType,
    Result,
    Type,
    Value,
    Values,
    attribute,
    index,
    operand,
    result,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by, is_constant, same_type


class _Conversion(CheckedOp, traits=[Pure]):
    source: Value = operand(ANY_TENSOR)
    result: Result = result(ANY_TENSOR)

    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    def _check_shapes(self) -> None:
        shapes = shaped(self.source).shape, shaped(self.result).shape
        require(may_match(*shapes), "expects shapes that agree where both are known")

    @folder(
        when=same_type("source", "result") | defined_by("source", "tensor.cast", "tensor.bitcast")
    )
    def fold(self) -> Value | None:
        """Drop a cast that changes nothing, or that undoes another."""
        op = earlier_op(self.source, self)
        if self.source.type is self.result.type:
            return self.source
        is_undoing = op is not None and op.name == self.name
        return (
            op.operands[0]
            if op and is_undoing and op.operands[0].type is self.result.type
            else None
        )


class Cast(_Conversion, name="tensor.cast"):
    """The same tensor, in a type that says more or less about its shape."""

    result_names = "cast"

    @self_contained
    def verify_op(self) -> None:
        """Check the shapes and the element types."""
        check_same_elements(self.source, self.result)
        self._check_shapes()


class Bitcast(_Conversion, name="tensor.bitcast"):
    """Reads the bits of each element as another type of the same width."""

    @self_contained
    def verify_op(self) -> None:
        """Check the shapes and the widths."""
        old, new = element_of(self.source.type), element_of(self.result.type)
        require(
            isinstance(old, IntegerType | FloatType)
            and isinstance(new, IntegerType | FloatType)
            and old.width == new.width,
            "expects integers or floats of one width",
        )
        self._check_shapes()


def _check_reshape(collapsed: Value, expanded: Value, groups: ArrayAttr) -> None:
    check_same_elements(collapsed, expanded)
    # What has rank 0 has one element, so any dynamic size of the other side is 1.
    sizes = [1 if size is None and not len(groups) else size for size in shape_of(expanded)]
    check_groups(shape_of(collapsed), sizes, groups.to_python())


class CollapseShape(CheckedOp, name="tensor.collapse_shape", traits=[Pure]):
    """Merges groups of adjacent dimensions: `CollapseShape(source, [[0, 1], [2]])`."""

    source: Value = operand(RankedTensorType)
    reassociation: ArrayAttr = attribute(check=holds_groups)
    result: Result = result(RankedTensorType)

    syntax = "$source $reassociation attr-dict `:` type($source) `into` type($result)"
    result_names = "collapsed"

    def __init__(self, source: Value | Operation, groups: Iterable[Iterable[int]]) -> None:
        source, listed = as_value(source), [list(group) for group in groups]
        shape = shape_of(source)
        if not all(0 <= position < len(shape) for group in listed for position in group):
            raise ValueError(f"'{source.type}' does not have the dimensions {listed}")
        merged = [merged_size(shape, group) for group in listed]
        super().__init__(source, listed, RankedTensorType(merged, element_of(source.type)))

    @self_contained
    def verify_op(self) -> None:
        """Check the groups, and the result's type against them."""
        _check_reshape(self.result, self.source, self.reassociation)

    @folder(
        when=same_type("source", "result")
        | is_constant("source")
        | defined_by("source", "tensor.expand_shape")
    )
    def fold(self) -> Value | Attribute | None:
        """Reshape a splat, or drop a collapse that changes nothing or undoes an expansion."""
        inner = earlier_op(self.source, self)
        is_undoing = isinstance(inner, ExpandShape) and inner.reassociation is self.reassociation
        source = inner.operands[0] if inner is not None and is_undoing else self.source
        if source.type is self.result.type:
            return source
        return reshaped_constant(source, self.result.type)


class ExpandShape(CheckedOp, name="tensor.expand_shape", traits=[Pure]):
    """Splits each dimension into a group: `ExpandShape(source, [[0, 1]], [n, 4])`."""

    source: Value = operand(RankedTensorType)
    reassociation: ArrayAttr = attribute(check=holds_groups)
    dynamic_output_shape: Values = operand(index)
    static_output_shape: Sequence[int]
    result: Result = result(RankedTensorType)

    syntax = (
        "$source $reassociation `output_shape` "
        "custom<DynamicIndexList>($dynamic_output_shape, $static_output_shape) "
        "attr-dict `:` type($source) `into` type($result)"
    )
    result_names = "expanded"

    def __init__(
        self, source: Value | Operation, groups: Iterable[Iterable[int]], output_shape: Indices
    ) -> None:
        values, numbers = split_indices(output_shape)
        type = RankedTensorType(known_numbers(numbers), element_of(as_value(source).type))
        super().__init__(source, [list(group) for group in groups], values, numbers, type)

    @property
    def output_shape(self) -> tuple[int | Value, ...]:
        """The size of each dimension of the result."""
        return join_indices(self.dynamic_output_shape, self.static_output_shape)

    @self_contained
    def verify_op(self) -> None:
        """Check the groups and the output shape, and the result's type against them."""
        shape = shape_of(self.result)
        check_indices(
            "output sizes", len(shape), self.dynamic_output_shape, self.static_output_shape
        )
        _check_reshape(self.source, self.result, self.reassociation)

    @folder(
        when=same_type("source", "result")
        | is_constant("source")
        | defined_by("source", CollapseShape)
    )
    def fold(self) -> Value | Attribute | None:
        """Reshape a splat, or drop an expansion that changes nothing or undoes a collapse."""
        inner, shape = earlier_op(self.source, self), shape_of(self.result)
        if self.source.type is self.result.type:
            return self.source
        if not isinstance(inner, CollapseShape) or inner.reassociation is not self.reassociation:
            return reshaped_constant(self.source, self.result.type)
        # Two dynamic sizes in a group might be split differently.
        groups = self.reassociation.to_python()
        is_certain = all([shape[at] for at in group].count(None) < 2 for group in groups)
        return inner.source if is_certain and inner.source.type is self.result.type else None


def _is_shape(type: Type) -> bool:
    """A tensor of one dimension, of signless integers or indices."""
    return isinstance(type, RankedTensorType) and type.rank == 1 and is_counting(type.element_type)


class Reshape(CheckedOp, name="tensor.reshape", traits=[Pure]):
    """The same elements, in the shape that another tensor lists."""

    source: Value = operand(ANY_TENSOR)
    shape: Value = operand(_is_shape)
    result: Result = result(ANY_TENSOR)

    syntax = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"
    result_names = "reshape"

    @self_contained
    def verify_op(self) -> None:
        """Check the result's rank, and the number of elements."""
        source, target = shaped(self.source), shaped(self.result)
        check_same_elements(self.source, self.result)
        if source.has_static_shape and target.has_static_shape:
            require(source.num_elements == target.num_elements, "changes the number of elements")
        require(
            target.rank is None or shape_of(self.shape) == (target.rank,),
            "expects a shape operand as long as the result's rank",
        )

    @folder(when=same_type("source", "result") | is_constant("source"))
    def fold(self) -> Value | Attribute | None:
        """Reshape a splat, or drop a reshape that can change nothing."""
        target = shaped(self.result)
        if self.source.type is target and (target.has_static_shape or target.rank == 1):
            return self.source
        return reshaped_constant(self.source, target)
