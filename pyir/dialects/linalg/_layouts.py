"""The linalg ops that are not loop nests with a body: tilings, softmax and Winograd's steps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyir.dialects._checked import CheckedOp
from pyir.dialects._shapes import (
    Shape,
    check_dimensions,
    check_permutation,
    check_same_elements,
    earlier_op,
    element_of,
    may_match,
    require,
    shape_of,
)
from pyir.dialects._structure import (
    Indices,
    check_indices,
    join_indices,
    known_numbers,
    split_indices,
)
from pyir.dialects.linalg._attributes import WinogradSize
from pyir.dialects.linalg._structured import ARRAY, TOUCHES_MEMREFS, check_results, tensor_types
from pyir.ir import (
    NoEffects,
    Operation,
    RankedTensorType,
    Results,
    SpeculatableIf,
    Value,
    Values,
    attribute,
    i32,
    index,
    operand,
    result,
    results,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by

_TILES = (
    "(`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos "
    "`inner_tiles` `=` custom<DynamicIndexList>($dynamic_inner_tiles, $static_inner_tiles) "
    "`into` $dest attr-dict `:` type($source) `->` type($dest)"
)


class _Ends(CheckedOp):
    source: Value = operand(RankedTensorType)
    dest: Value = operand(RankedTensorType)


class _Padding(_Ends):
    padding_value: Value | None = operand(like="source", transform=element_of, kw_only=True)


def _has_static_shapes(op: Any) -> bool:
    return None not in shape_of(op.source) + shape_of(op.dest)


class _Tiling(CheckedOp, traits=[NoEffects, SpeculatableIf(_has_static_shapes)]):
    """The operands of a class's last base come first, so this one is listed first."""

    dynamic_inner_tiles: Values = operand(index)
    static_inner_tiles: Sequence[int]
    inner_dims_pos: Sequence[int]
    outer_dims_perm: Sequence[int] | None = attribute(default=None, kw_only=True)

    @property
    def inner_tiles(self) -> tuple[int | Value, ...]:
        """The size of a tile, along each of the dimensions that `inner_dims_pos` lists."""
        return join_indices(self.dynamic_inner_tiles, self.static_inner_tiles)

    def _build(self, inner_tiles: Indices, **fields: Any) -> None:
        values, numbers = split_indices(inner_tiles)
        CheckedOp.__init__(self, dynamic_inner_tiles=values, static_inner_tiles=numbers, **fields)

    def _check_tiling(self, plain: Value, tiled: Value) -> None:
        outer, positions = list(shape_of(plain)), self.inner_dims_pos
        check_same_elements(plain, tiled)
        check_dimensions("the tiled dimensions", positions, len(outer))
        check_indices("tiles", len(positions), self.dynamic_inner_tiles, self.static_inner_tiles)
        order = self.outer_dims_perm or range(len(outer))
        check_permutation(order, len(outer))
        tiles = known_numbers(self.static_inner_tiles)
        for position, tile in zip(positions, tiles, strict=True):
            require(tile is None or tile > 0, "expects tiles of positive size")
            size = outer[position]
            outer[position] = None if size is None or tile is None else -(-size // tile)
        expected = [*(outer[position] for position in order), *tiles]
        fits = may_match(expected, shape_of(tiled)) and [*shape_of(tiled)[len(outer) :]] == [*tiles]
        require(fits, f"cannot tile '{plain.type}' as '{tiled.type}'")


class Pack(_Tiling, _Padding, name="linalg.pack"):
    """Cuts a tensor into tiles, which become the innermost dimensions of the result.

    `outer_dims_perm` reorders the others. `padding_value` fills the tiles that stick out.
    """

    result = result(like="dest")

    syntax = f"$source (`padding_value` `(` $padding_value^ `:` type($padding_value) `)`)? {_TILES}"
    result_names = "pack"

    def __init__(
        self,
        source: Value | Operation,
        dest: Value | Operation,
        inner_dims_pos: Sequence[int],
        inner_tiles: Indices,
        *,
        outer_dims_perm: Sequence[int] | None = None,
        padding_value: Value | Operation | None = None,
    ) -> None:
        self._build(
            inner_tiles,
            source=source,
            dest=dest,
            inner_dims_pos=inner_dims_pos,
            outer_dims_perm=outer_dims_perm,
            padding_value=padding_value,
        )

    @self_contained
    def verify_op(self) -> None:
        """Check the shapes, and that there is a padding value if a tile sticks out."""
        self._check_tiling(self.source, self.dest)
        shape, tiles = shape_of(self.source), known_numbers(self.static_inner_tiles)
        for position, tile in zip(self.inner_dims_pos, tiles, strict=True):
            is_whole = (shape[position] or 0) % (tile or 1) == 0
            require(is_whole or self.padding_value is not None, "expects a padding value")


class Unpack(_Tiling, _Ends, name="linalg.unpack"):
    """Undoes a `Pack`, and drops any padding."""

    result = result(like="dest")

    syntax = f"$source {_TILES}"
    result_names = "unpack"

    def __init__(
        self,
        source: Value | Operation,
        dest: Value | Operation,
        inner_dims_pos: Sequence[int],
        inner_tiles: Indices,
        *,
        outer_dims_perm: Sequence[int] | None = None,
    ) -> None:
        self._build(
            inner_tiles,
            source=source,
            dest=dest,
            inner_dims_pos=inner_dims_pos,
            outer_dims_perm=outer_dims_perm,
        )

    @self_contained
    def verify_op(self) -> None:
        """Check the shapes."""
        self._check_tiling(self.dest, self.source)

    @folder(when=defined_by("source", Pack))
    def fold(self) -> Value | None:
        """Unpacking what was packed in the same way gives the tensor back."""
        op = earlier_op(self.source, self)
        if not isinstance(op, Pack) or op.source.type is not self.dest.type:
            return None
        names = "inner_tiles", "inner_dims_pos", "outer_dims_perm"
        is_same = all(getattr(op, name) == getattr(self, name) for name in names)
        return op.source if is_same and None not in shape_of(self.dest) else None


_OPERANDS = "`ins` `(` $input `:` type($input) `)` `outs` `(` $output `:` type($output) `)`"


class Softmax(CheckedOp, name="linalg.softmax", traits=[TOUCHES_MEMREFS]):
    """`exp(x) / sum(exp(x))`, where the sum is along one dimension."""

    input: Value = operand(ARRAY)
    output: Value = operand(ARRAY)
    dimension: int
    results: Results = results(RankedTensorType)

    syntax = f"attr-dict `dimension` `(` $dimension `)` {_OPERANDS} (`->` type($results)^)?"

    def __init__(self, input: Value | Operation, output: Value | Operation, dimension: int) -> None:
        super().__init__(input, output, dimension, tensor_types([output]))

    @self_contained
    def verify_op(self) -> None:
        """Check the shapes and the dimension."""
        check_same_elements(self.input, self.output)
        check_results(self, [self.output])
        require(may_match(shape_of(self.input), shape_of(self.output)), "expects equal shapes")
        check_dimensions("its dimension", [self.dimension], len(shape_of(self.input)))


class _Winograd(CheckedOp, traits=[NoEffects]):
    input: Value = operand(RankedTensorType)
    output: Value = operand(RankedTensorType)
    fmr: WinogradSize = attribute(i32)
    result = result(like="output")

    syntax = f"attr-dict `fmr` `(` $fmr `)` {_OPERANDS} `->` type($result)"

    _ranks = (4, 4)
    # The dimensions of the input that stay as they are, each with its place in the output.
    _kept = ((0, 3), (3, 2))

    def _fits(self, old: Shape, new: Shape, tile: int, window: int) -> bool:
        """Whether the heights and widths suit tiles of output and a filter of these sizes."""
        raise NotImplementedError

    @self_contained
    def verify_op(self) -> None:
        """Check the element types and the shapes."""
        check_same_elements(self.input, self.output)
        ranks = len(shape_of(self.input)), len(shape_of(self.output))
        require(ranks == self._ranks, f"expects tensors of ranks {self._ranks}")
        old, new = shape_of(self.input), shape_of(self.output)
        for source, target in self._kept:
            require(may_match([old[source]], [new[target]]), f"must keep the size of {source}")
        tile, window = map(int, self.fmr.name.split("_")[1:])
        require(self._fits(old, new, tile, window), f"has shapes that do not suit {self.fmr.name}")


class WinogradFilterTransform(_Winograd, name="linalg.winograd_filter_transform"):
    """Prepares the filter for Winograd's way of computing a convolution."""

    def _fits(self, old: Shape, new: Shape, tile: int, window: int) -> bool:
        sizes = [1 if size == 1 else tile + window - 1 for size in old[1:3]]
        return window in old[1:3] and {*old[1:3]} <= {1, window} and may_match(sizes, new[:2])


class WinogradInputTransform(_Winograd, name="linalg.winograd_input_transform"):
    """Prepares each tile of the image for Winograd's way of computing a convolution."""

    _ranks = (4, 6)
    _kept = ((0, 4), (3, 5))

    def _fits(self, old: Shape, new: Shape, tile: int, window: int) -> bool:
        sizes = [1 if size == 1 else tile + window - 1 for size in new[:2]]
        counts = [
            size if size is None or part == 1 else (size - window + 1) // tile
            for size, part in zip(old[1:3], sizes, strict=True)
        ]
        return may_match(sizes + counts, new[:4])


class WinogradOutputTransform(_Winograd, name="linalg.winograd_output_transform"):
    """Turns the products of the prepared filter and tiles into the convolution."""

    _ranks = (6, 4)
    _kept = ((4, 0), (5, 3))

    def _fits(self, old: Shape, new: Shape, tile: int, window: int) -> bool:
        sizes = [
            None if None in (part, count) else (count or 0) * (1 if part == 1 else tile)
            for part, count in zip(old[:2], old[2:4], strict=True)
        ]
        return {*old[:2]} <= {None, 1, tile + window - 1} and may_match(sizes, new[1:3])
