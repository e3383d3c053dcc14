"""The ops whose shapes come from operands. Wrong ones fail as they run, so none is speculatable."""

from __future__ import annotations

from collections.abc import Sequence

from pyir.dialects.stablehlo._attributes import GatherDimensions
from pyir.dialects.stablehlo._base import SIGNATURE, TENSOR, same_elements
from pyir.ir import NoEffects, Op, Result, Value, attribute, operand, result


class _Dynamic(Op, traits=[NoEffects]):
    input: Value = operand(TENSOR)

    verify_op = same_elements("input", "result")


class DynamicReshape(_Dynamic, name="stablehlo.dynamic_reshape"):
    """A `Reshape` to the shape in a tensor."""

    output_shape: Value = operand(TENSOR)
    result: Result = result(TENSOR)

    syntax = "operands" + SIGNATURE


class DynamicBroadcastInDim(_Dynamic, name="stablehlo.dynamic_broadcast_in_dim"):
    """A `BroadcastInDim` to the shape in a tensor."""

    output_dimensions: Value = operand(TENSOR)
    broadcast_dimensions: Sequence[int]
    known_expanding_dimensions: Sequence[int] | None = attribute(default=None, kw_only=True)
    known_nonexpanding_dimensions: Sequence[int] | None = attribute(default=None, kw_only=True)
    result: Result = result(TENSOR)

    syntax = "$input `,` $output_dimensions `,` `dims` `=` $broadcast_dimensions" + SIGNATURE


class DynamicPad(_Dynamic, name="stablehlo.dynamic_pad"):
    """A `Pad` by the amounts in tensors."""

    padding_value: Value = operand(TENSOR)
    edge_padding_low: Value = operand(TENSOR)
    edge_padding_high: Value = operand(TENSOR)
    interior_padding: Value = operand(TENSOR)
    result: Result = result(TENSOR)

    syntax = "operands" + SIGNATURE

    verify_op = same_elements("input", "padding_value", "result")


class RealDynamicSlice(_Dynamic, name="stablehlo.real_dynamic_slice"):
    """A `Slice` by the ranges in tensors."""

    start_indices: Value = operand(TENSOR)
    limit_indices: Value = operand(TENSOR)
    strides: Value = operand(TENSOR)
    result: Result = result(TENSOR)

    syntax = "operands" + SIGNATURE


class DynamicGather(_Dynamic, name="stablehlo.dynamic_gather"):
    """A `Gather` of the sizes in a tensor."""

    start_indices: Value = operand(TENSOR)
    slice_sizes: Value = operand(TENSOR)
    dimension_numbers: GatherDimensions
    indices_are_sorted: bool | None = attribute(default=None, kw_only=True)
    result: Result = result(TENSOR)


class SetDimensionSize(_Dynamic, name="stablehlo.set_dimension_size"):
    """The operand, with one dimension cut to `size`."""

    size: Value = operand(TENSOR)
    dimension: int
    result: Result = result(TENSOR)

    syntax = "$input `,` $size `,` `dim` `=` $dimension" + SIGNATURE


class TorchIndexSelect(_Dynamic, name="stablehlo.torch_index_select"):
    """The slices along `dim` that `index` lists."""

    index: Value = operand(TENSOR)
    dim: int
    batch_dims: int
    result: Result = result(TENSOR)


class DynamicIota(Op, name="stablehlo.dynamic_iota", traits=[NoEffects]):
    """An `Iota` of the shape in a tensor."""

    output_shape: Value = operand(TENSOR)
    iota_dimension: int
    result: Result = result(TENSOR)

    syntax = "$output_shape `,` `dim` `=` $iota_dimension" + SIGNATURE
