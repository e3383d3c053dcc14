"""The ops that load and store whole vectors or chosen lanes, and the one that prints."""

from __future__ import annotations

from typing import Any

from pyir.dialects._checked import CheckedOp
from pyir.dialects._shapes import (
    check_index_count,
    check_same_elements,
    element_of,
    require,
    shape_of,
)
from pyir.dialects.vector._attributes import Punctuation, PunctuationAttr
from pyir.dialects.vector._masks import masked_effects
from pyir.dialects.vector._types import Dimension, check_type, dimensions_of, has_rank, is_mask
from pyir.ir import (
    Effect,
    EffectsFrom,
    FloatType,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    Pure,
    RankedTensorType,
    Reads,
    Result,
    Type,
    Value,
    Values,
    VectorType,
    ViewOf,
    Writes,
    attribute,
    index,
    operand,
    result,
    self_contained,
)

MEMREF_OR_TENSOR = (MemRefType, RankedTensorType)


def accessing(effect: Effect) -> EffectsFrom:
    """An op has this effect if its `base` is a memref, and none if that is a tensor."""
    return EffectsFrom(
        lambda op: effect if isinstance(op.base.type, MemRefType) else masked_effects(op)
    )


def _is_alignment(alignment: IntegerAttr) -> bool:
    """A positive power of two."""
    return alignment.value > 0 and alignment.value.bit_count() == 1


def _check_whole(base: Value, indices: tuple[Value, ...], vector: Value) -> None:
    """The memref holds such vectors, or else their elements."""
    check_index_count(base, indices)
    if isinstance(element := element_of(base.type), VectorType):
        check_type(vector, element, "a vector")
    else:
        check_same_elements(base, vector)


class Load(CheckedOp, name="vector.load", traits=[Reads]):
    """Reads the vector that starts at an element: `Load(memref, [i, j], type)`."""

    base: Value = operand(MemRefType)
    indices: Values = operand(index)
    result: Result = result(VectorType)
    nontemporal: bool = attribute(default=False, omit_default=True, kw_only=True)
    alignment: int | None = attribute(default=None, check=_is_alignment, kw_only=True)

    syntax = "$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)"

    @self_contained
    def verify_op(self) -> None:
        """Check the indices and the element type."""
        _check_whole(self.base, self.indices, self.result)


class Store(CheckedOp, name="vector.store", traits=[Writes]):
    """Writes a vector, starting at an element: `Store(vector, memref, [i, j])`."""

    value: Value = operand(VectorType)
    base: Value = operand(MemRefType)
    indices: Values = operand(index)
    nontemporal: bool = attribute(default=False, omit_default=True, kw_only=True)
    alignment: int | None = attribute(default=None, check=_is_alignment, kw_only=True)

    syntax = "$value `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($value)"

    @self_contained
    def verify_op(self) -> None:
        """Check the indices and the element type."""
        _check_whole(self.base, self.indices, self.value)


def _check_lanes(base: Value, indices: tuple[Value, ...], vector: Value, *others: Value) -> None:
    check_index_count(base, indices)
    check_same_elements(base, vector)
    for other in others:
        require(shape_of(other) == shape_of(vector), f"expects '{other.type}' to match in shape")


class _Masked(CheckedOp):
    base: Value = operand(MemRefType)
    indices: Values = operand(index)
    mask: Value = operand(is_mask)
    alignment: int | None = attribute(default=None, check=_is_alignment, kw_only=True)

    @self_contained
    def verify_op(self) -> None:
        """Check the indices, the element type and the mask."""
        _check_lanes(self.base, self.indices, self.operands[-1], self.mask)


class _MaskedRead(_Masked, traits=[Reads]):
    pass_thru: Value = operand(has_rank)
    result = result(like="pass_thru")

    syntax = (
        "$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:` "
        "type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)"
    )


class _MaskedWrite(_Masked, traits=[Writes]):
    value: Value = operand(has_rank)

    syntax = (
        "$base `[` $indices `]` `,` $mask `,` $value attr-dict `:` "
        "type($base) `,` type($mask) `,` type($value)"
    )


class MaskedLoad(_MaskedRead, name="vector.maskedload"):
    """Reads the lanes where the mask is true, and takes the others from `pass_thru`."""


class ExpandLoad(_MaskedRead, name="vector.expandload"):
    """Reads adjacent elements into the lanes where the mask is true."""


class MaskedStore(_MaskedWrite, name="vector.maskedstore"):
    """Writes the lanes where the mask is true."""


class CompressStore(_MaskedWrite, name="vector.compressstore"):
    """Writes the lanes where the mask is true to adjacent elements."""


def _holds_indices(type: Type) -> bool:
    """A vector of integers or indices."""
    return has_rank(type) and isinstance(element_of(type), IntegerType | IndexType)


class _Indexed(CheckedOp):
    base: Value = operand(MEMREF_OR_TENSOR)
    offsets: Values = operand(index)
    indices: Value = operand(_holds_indices)
    mask: Value = operand(is_mask)
    alignment: int | None = attribute(default=None, check=_is_alignment, kw_only=True)

    @self_contained
    def verify_op(self) -> None:
        """Check the offsets, the element type, and the shapes of the indices and the mask."""
        _check_lanes(self.base, self.offsets, self.operands[-1], self.indices, self.mask)


class Gather(_Indexed, name="vector.gather", traits=[accessing(Effect.READ)]):
    """Reads each lane from its own distance past the element at `offsets`, under a mask."""

    pass_thru: Value = operand(has_rank)
    result = result(like="pass_thru")

    syntax = (
        "$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:` type($base)"
        " `,` type($indices) `,` type($mask) `,` type($pass_thru) `into` type($result)"
    )

    def _mask_dimensions(self) -> list[Dimension]:
        return dimensions_of(self.result.type)


class Scatter(_Indexed, name="vector.scatter", traits=[accessing(Effect.WRITE)]):
    """Writes each lane where `Gather` would read it. A tensor gives a result of its type."""

    value: Value = operand(has_rank)
    result: Result | None = result(RankedTensorType)  # type: ignore[assignment]

    syntax = (
        "$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $value attr-dict `:` type($base)"
        " `,` type($indices) `,` type($mask) `,` type($value) (`->` type($result)^)?"
    )


def _flat_shape(value: Value) -> tuple[Any, Type]:
    """The shape and the element type, when vectors count as more dimensions."""
    element = element_of(value.type)
    inner = element.shape if isinstance(element, VectorType) else ()
    return shape_of(value) + inner, element_of(element)


class TypeCast(CheckedOp, name="vector.type_cast", traits=[Pure, ViewOf("memref")]):
    """A view of a memref in which its last dimensions make up vectors."""

    memref: Value = operand(MemRefType)
    result: Result = result(MemRefType)

    syntax = "$memref attr-dict `:` type($memref) `to` type($result)"

    @self_contained
    def verify_op(self) -> None:
        """Check that both types have the same scalars, in one static shape."""
        require(None not in shape_of(self.memref), "expects a static shape")
        require(_flat_shape(self.memref) == _flat_shape(self.result), "changes the whole shape")


def _is_printable(type: Type) -> bool:
    """An integer, a float or a vector."""
    return isinstance(type, VectorType | IntegerType | IndexType | FloatType)


class Print(CheckedOp, name="vector.print", traits=[Writes]):
    """Writes a value and then its punctuation, or else a text, to the standard output."""

    source: Value | None = operand(_is_printable, default=None)
    punctuation: Punctuation = attribute(PunctuationAttr, default=Punctuation.NEWLINE)
    text: str | None = attribute(name="stringLiteral", default=None)

    syntax = (
        "($source^ `:` type($source))? oilist(`str` $text | `punctuation` $punctuation) attr-dict"
    )

    @self_contained
    def verify_op(self) -> None:
        """Check that a text comes alone."""
        is_alone = self.source is None and self.punctuation is Punctuation.NEWLINE
        require(self.text is None or is_alone, "takes no value or punctuation with a text")
