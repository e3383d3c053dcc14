"""The views that arrange the same memory in another shape."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from pyir.dialects._checked import CheckedOp
from pyir.dialects._shapes import check_groups, holds_groups
from pyir.dialects._structure import (
    Indices,
    check_indices,
    join_indices,
    known_numbers,
    split_indices,
)
from pyir.dialects.memref._casts import SameCells
from pyir.dialects.memref._constraints import (
    ANY_MEMREF,
    check_default_layouts,
    check_same_memory,
    check_same_space,
    conforming,
    is_strided,
    memref_type,
    ranked_type,
    strided_argument,
)
from pyir.dialects.memref._layouts import (
    collapsed_type,
    expanded_type,
    strides_of,
    transposed_type,
)
from pyir.dialects.memref._slices import evaluate
from pyir.errors import InterpreterError, VerificationError
from pyir.ir import (
    AffineExpr,
    AffineMapAttr,
    ArrayAttr,
    IntegerType,
    MemRefType,
    Op,
    Operation,
    Pure,
    Reads,
    Result,
    Speculatable,
    Type,
    Value,
    Values,
    ViewOf,
    attribute,
    i8,
    index,
    operand,
    result,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by, same_type

if TYPE_CHECKING:
    from pyir.interpreter import Buffer, Interpreter
    from pyir.text import OpParser, OpPrinter


def _listed_groups(groups: Iterable[Iterable[int]], rank: int) -> list[list[int]]:
    listed = [list(group) for group in groups]
    if listed and [position for group in listed for position in group] != list(range(rank)):
        raise ValueError(f"the groups must list all {rank} dimensions in order, unlike {listed}")
    return listed


def _check_result(actual: Type, expected: Type) -> None:
    if actual is not expected:
        raise VerificationError(f"expects the result type '{expected}', but got '{actual}'")


def _check_same_count(source: Sequence[int], target: Sequence[int]) -> None:
    if math.prod(source) != math.prod(target):
        raise InterpreterError(f"the shapes {list(source)} and {list(target)} differ in size")


class CollapseShape(CheckedOp, name="memref.collapse_shape", traits=[Pure, SameCells("source")]):
    """Merges groups of adjacent dimensions: `CollapseShape(source, [[0, 1], [2]])`."""

    source: Value = operand(is_strided)
    reassociation: ArrayAttr = attribute(check=holds_groups)
    result: Result = result(is_strided)

    syntax = "$source $reassociation attr-dict `:` type($source) `into` type($result)"
    result_names = "collapse_shape"

    def __init__(self, source: Value | Operation, groups: Iterable[Iterable[int]]) -> None:
        whole = strided_argument(source)
        listed = _listed_groups(groups, whole.rank)
        super().__init__(source, listed, collapsed_type(whole, listed))

    @self_contained
    def verify_op(self) -> None:
        """Check the groups, and the result's type against them."""
        source, target = ranked_type(self.source), ranked_type(self.result)
        groups = self.reassociation.to_python()
        if target.rank > source.rank:
            raise VerificationError("cannot raise the rank")
        check_groups(target.shape, source.shape, groups)
        _check_result(target, collapsed_type(source, groups))

    @folder(when=same_type("source", "result") | defined_by("source", "memref.expand_shape"))
    def fold(self) -> Value | None:
        """Drop a collapse that changes nothing, or that undoes an expansion."""
        inner = self.source.defining_op
        is_undoing = isinstance(inner, ExpandShape) and inner.reassociation is self.reassociation
        source = inner.operands[0] if inner is not None and is_undoing else self.source
        return source if source.type is self.result.type else None

    def interpret(self, interpreter: Interpreter, source: Buffer) -> Buffer:
        """Make the view, if each group is contiguous."""
        shape, strides = [], []
        for group in self.reassociation.to_python():
            size, stride = 1, source.strides[group[-1]] if group else 1
            for position in reversed(group):
                if size == 1:
                    stride = source.strides[position]
                elif source.shape[position] > 1 and source.strides[position] != size * stride:
                    raise InterpreterError(f"the dimensions {group} are not contiguous")
                size *= source.shape[position]
            shape.append(size)
            strides.append(stride)
        return source.view(shape, strides)


class ExpandShape(CheckedOp, name="memref.expand_shape", traits=[Pure, SameCells("source")]):
    """Splits each dimension into a group: `ExpandShape(source, [[0, 1]], [n, 4])`."""

    source: Value = operand(is_strided)
    reassociation: ArrayAttr = attribute(check=holds_groups)
    dynamic_output_shape: Values = operand(index)
    static_output_shape: Sequence[int]
    result: Result = result(is_strided)

    syntax = (
        "$source $reassociation `output_shape` "
        "custom<DynamicIndexList>($dynamic_output_shape, $static_output_shape) "
        "attr-dict `:` type($source) `into` type($result)"
    )
    result_names = "expand_shape"

    def __init__(
        self, source: Value | Operation, groups: Iterable[Iterable[int]], output_shape: Indices
    ) -> None:
        values, numbers = split_indices(output_shape)
        whole, listed = strided_argument(source), _listed_groups(groups, len(numbers))
        if len(listed) != whole.rank:
            raise ValueError(f"'{whole}' needs {whole.rank} groups")
        type = expanded_type(whole, known_numbers(numbers), listed)
        super().__init__(source, listed, values, numbers, type)

    @property
    def output_shape(self) -> tuple[int | Value, ...]:
        """The size of each dimension of the result."""
        return join_indices(self.dynamic_output_shape, self.static_output_shape)

    @self_contained
    def verify_op(self) -> None:
        """Check the groups and the output shape, and the result's type against them."""
        source, target = ranked_type(self.source), ranked_type(self.result)
        groups, numbers = self.reassociation.to_python(), self.static_output_shape
        if source.rank > target.rank:
            raise VerificationError("cannot lower the rank")
        check_groups(source.shape, target.shape, groups)
        _check_result(target, expanded_type(source, target.shape, groups))
        check_indices("output sizes", target.rank, self.dynamic_output_shape, numbers)
        if any(size not in (None, n) for size, n in zip(target.shape, numbers, strict=True)):
            raise VerificationError(f"has an output shape that differs from that of '{target}'")

    @folder(when=same_type("source", "result") | defined_by("source", CollapseShape))
    def fold(self) -> Value | None:
        """Drop an expansion that changes nothing, or that surely undoes a collapse."""
        inner, target = self.source.defining_op, ranked_type(self.result)
        if self.source.type is target:
            return self.source
        if not isinstance(inner, CollapseShape) or inner.reassociation is not self.reassociation:
            return None
        # Two dynamic sizes in a group might be split differently.
        groups = self.reassociation.to_python()
        is_certain = all([target.shape[at] for at in group].count(None) < 2 for group in groups)
        return inner.source if is_certain and inner.source.type is target else None

    def interpret(self, interpreter: Interpreter, source: Buffer, *numbers: int) -> Buffer:
        """Make the view."""
        shape = evaluate(interpreter, self.output_shape)
        strides: list[int] = []
        groups = self.reassociation.to_python()
        for size, stride, group in zip(source.shape, source.strides, groups, strict=True):
            sizes = [shape[position] for position in group]
            _check_same_count([size], sizes)
            strides += [stride * step for step in source.view(sizes).strides]
        return source.view(shape, strides or [1] * len(shape))


def _holds_sizes(type: Type) -> bool:
    """A memref of rank 1 that holds signless integers or indices."""
    if not isinstance(type, MemRefType) or type.rank != 1:
        return False
    element = type.element_type
    return element is index or (isinstance(element, IntegerType) and element.is_signless)


class Reshape(CheckedOp, name="memref.reshape", traits=[Reads, Speculatable]):
    """The same elements in row-major order, in a shape that is read from another memref."""

    source: Value = operand(ANY_MEMREF)
    shape: Value = operand(_holds_sizes)
    result: Result = result(ANY_MEMREF)

    syntax = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"
    result_names = "reshape"

    @self_contained
    def verify_op(self) -> None:
        """Check the layouts, and the length of the shape against the result's rank."""
        source, target = memref_type(self.source), memref_type(self.result)
        if source.element_type is not target.element_type:
            raise VerificationError("element types of source and result should be the same")
        check_default_layouts(source, target)
        if target.rank is not None and ranked_type(self.shape).shape != (target.rank,):
            raise VerificationError("length of shape operand differs from the result's rank")

    def interpret(self, interpreter: Interpreter, source: Buffer, shape: Buffer) -> Buffer:
        """Make the view."""
        sizes = [shape[position] for position in range(shape.shape[0])]
        _check_same_count(source.shape, sizes)
        view = source.view(sizes)
        return conforming(view, self.result.type)


def _is_permutation(map: AffineMapAttr) -> bool:
    """A permutation map."""
    dimensions = {result.value for result in map.results if result.kind == "dim"}
    return len(dimensions) == len(map.results) == map.num_dims


class Transpose(Op, name="memref.transpose", traits=[Pure, ViewOf("source")]):
    """Reorders the dimensions: `Transpose(source, [2, 0, 1])` puts the last one first."""

    source: Value = operand(is_strided)
    permutation: AffineMapAttr = attribute(check=_is_permutation)
    result: Result = result(is_strided)

    syntax = (
        "$source custom<Permutation>($permutation) attr-dict `:` type($source) `to` type($result)"
    )
    result_names = "transpose"

    def __init__(self, source: Value | Operation, order: Iterable[int]) -> None:
        whole, listed = strided_argument(source), list(order)
        if sorted(listed) != list(range(whole.rank)):
            raise ValueError(f"{listed} is not an order of the dimensions of '{whole}'")
        permutation = AffineMapAttr(whole.rank, 0, map(AffineExpr.dim, listed))
        super().__init__(source, permutation, transposed_type(whole, listed))

    def _order(self) -> list[Any]:
        return [dimension.value for dimension in self.permutation.results]

    @self_contained
    def verify_op(self) -> None:
        """Check the result's type against the permutation."""
        source, target = ranked_type(self.source), ranked_type(self.result)
        if self.permutation.num_dims != source.rank:
            raise VerificationError("expected a permutation map of same rank as the input")
        check_same_memory(source, target)
        expected = transposed_type(source, self._order())
        if (target.shape, strides_of(target)) != (expected.shape, strides_of(expected)):
            _check_result(target, expected)

    @classmethod
    def parse_permutation(cls, parser: OpParser) -> None:
        """Read `(i, j) -> (j, i)`."""
        names = _parse_names(parser)
        positions = {name: position for position, name in enumerate(names)}
        parser.expect("->")
        order = _parse_names(parser)
        if len(positions) != len(names) or sorted(order) != sorted(names):
            raise parser.error("expected a permutation map")
        dimensions = [AffineExpr.dim(positions[name]) for name in order]
        parser.set("permutation", AffineMapAttr(len(names), 0, dimensions))

    @self_contained
    def print_permutation(self, printer: OpPrinter) -> None:
        """Write the map without `affine_map<>`."""
        order = self._order()
        before, after = ([f"d{at}" for at in listed] for listed in (sorted(order), order))
        printer.write("(", before, ") -> (", after, ")")

    @folder(when=same_type("source", "result"))
    def fold(self) -> Value | None:
        """Drop a transposition that changes nothing."""
        return self.source if self.permutation.is_identity else None

    def interpret(self, interpreter: Interpreter, source: Buffer) -> Buffer:
        """Make the view."""
        shape, strides = (
            [old[at] for at in self._order()] for old in (source.shape, source.strides)
        )
        return source.view(shape, strides)


def _parse_names(parser: OpParser) -> list[str]:
    parser.expect("(")
    names: list[str] = []
    while not parser.accept(")"):
        if names:
            parser.expect(",")
        names.append(parser.keyword())
    return names


def _holds_bytes(type: Type) -> bool:
    """A memref of rank 1 that holds i8."""
    return isinstance(type, MemRefType) and type.rank == 1 and type.element_type is i8


class View(CheckedOp, name="memref.view", traits=[Pure, ViewOf("source")]):
    """A memref of any shape and element type, laid over bytes from `byte_shift` on."""

    source: Value = operand(_holds_bytes)
    byte_shift: Value = operand(index)
    result: Result = result(MemRefType)
    dynamic_sizes: Values = operand(index, default=())

    syntax = (
        "$source `[` $byte_shift `]` `` `[` $dynamic_sizes `]` attr-dict "
        "`:` type($source) `to` type($result)"
    )
    result_names = "view"

    @self_contained
    def verify_op(self) -> None:
        """Check the layouts, the memory spaces and the number of sizes."""
        source, target = ranked_type(self.source), ranked_type(self.result)
        check_default_layouts(source, target)
        check_same_space(source, target)
        if len(self.dynamic_sizes) != target.shape.count(None):
            raise VerificationError(f"incorrect number of size operands for type '{target}'")
