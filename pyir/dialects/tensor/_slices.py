"""The ops on parts of tensors, given by offsets, sizes and strides that are ints or values."""

from __future__ import annotations

from pyir.dialects._checked import CheckedOp
from pyir.dialects._shapes import (
    Shape,
    check_same_elements,
    earlier_op,
    element_of,
    require,
    reshaped_constant,
    shape_of,
)
from pyir.dialects._slices import LISTS, LISTS_SYNTAX, Sliced, out_of_bounds, slice_fields
from pyir.dialects._structure import (
    Indices,
    as_value,
    check_indices,
    known_numbers,
)
from pyir.errors import VerificationError
from pyir.ir import (
    Attribute,
    HasParent,
    NoEffects,
    Operation,
    Pure,
    RankedTensorType,
    Result,
    SpeculatableIf,
    Type,
    Value,
    operand,
    result,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by, is_constant, same_type


def _drops_only_ones(full: Shape, reduced: Shape) -> bool:
    kept = 0
    for size in full:
        if kept < len(reduced) and reduced[kept] == size:
            kept += 1
        elif size != 1:
            return False
    return kept == len(reduced)


class _Source(CheckedOp):
    source: Value = operand(RankedTensorType)


class _SourceAndDest(_Source):
    dest: Value = operand(RankedTensorType)


class _Slice(Sliced):
    def _check_slice(self, whole: Value, part: Value) -> None:
        shape = shape_of(whole)
        check_indices("offsets", len(shape), self.dynamic_offsets, self.static_offsets)
        check_indices("sizes", len(shape), self.dynamic_sizes, self.static_sizes)
        check_indices("strides", len(shape), self.dynamic_strides, self.static_strides)
        check_same_elements(whole, part)
        offsets, sizes, strides = map(
            known_numbers, (self.static_offsets, self.static_sizes, self.static_strides)
        )
        require(all((n or 0) >= 0 for n in offsets + sizes), "has a negative offset or size")
        if not _drops_only_ones(sizes, shape_of(part)):
            raise VerificationError(f"has sizes that do not fit '{part.type}'")
        if out_of_bounds(shape, offsets, sizes, strides) is not None:
            raise VerificationError("has a slice that runs out of bounds")

    def _is_all_of(self, whole: Value) -> bool:
        is_dense = not any(self.static_offsets) and set(self.static_strides) <= {1}
        return is_dense and tuple(self.static_sizes) == shape_of(whole)

    def _is_same_slice(self, other: _Slice) -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in LISTS)


class ExtractSlice(_Slice, _Source, name="tensor.extract_slice", traits=[Pure]):
    """A part of a tensor: `ExtractSlice(source, [i, 0], [4, n], [1, 1])`.

    The result's type is inferred. Give one to drop dimensions of size 1.
    """

    result: Result = result(RankedTensorType)

    syntax = f"$source {LISTS_SYNTAX} attr-dict `:` type($source) `to` type($result)"
    result_names = "extracted_slice"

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
            shape = known_numbers(fields["static_sizes"])
            type = RankedTensorType(shape, element_of(as_value(source).type))
        CheckedOp.__init__(self, source=source, result=type, **fields)

    @self_contained
    def verify_op(self) -> None:
        """Check the result's type against the slice, and the slice against the source."""
        self._check_slice(self.source, self.result)

    @folder(
        when=same_type("source", "result")
        | is_constant("source")
        | defined_by("source", "tensor.insert_slice")
    )
    def fold(self) -> Value | Attribute | None:
        """The slice may be the whole, a part of a splat, or what was just inserted."""
        op, type = earlier_op(self.source, self), self.result.type
        if self.source.type is type and self._is_all_of(self.source):
            return self.source
        if isinstance(op, InsertSlice) and op.source.type is type and self._is_same_slice(op):
            return as_value(op.source)
        return reshaped_constant(self.source, type)


class _Insertion(_Slice, _SourceAndDest):
    syntax = f"$source `into` $dest {LISTS_SYNTAX} attr-dict `:` type($source) `into` type($dest)"

    def __init__(
        self,
        source: Value | Operation,
        dest: Value | Operation,
        offsets: Indices,
        sizes: Indices,
        strides: Indices,
    ) -> None:
        CheckedOp.__init__(self, source=source, dest=dest, **slice_fields(offsets, sizes, strides))

    @self_contained
    def verify_op(self) -> None:
        """Check the source's type against the slice, and the slice against the destination."""
        self._check_slice(self.dest, self.source)


def _surely_fits(op: InsertSlice) -> bool:
    return len(op.operands) == 2 and None not in shape_of(op.dest)


class InsertSlice(
    _Insertion, name="tensor.insert_slice", traits=[NoEffects, SpeculatableIf(_surely_fits)]
):
    """`dest` with a part replaced: `InsertSlice(source, dest, [i, 0], [4, n], [1, 1])`."""

    result = result(like="dest")

    result_names = "inserted_slice"
    __init__ = _Insertion.__init__

    @folder(when=same_type("source", "dest") | defined_by("source", ExtractSlice))
    def fold(self) -> Value | None:
        """The slice may be the whole, or go back where it was taken from."""
        op = earlier_op(self.source, self)
        if self.source.type is self.dest.type and self._is_all_of(self.dest):
            return self.source
        if isinstance(op, ExtractSlice) and op.source is self.dest and self._is_same_slice(op):
            return self.dest
        return None


class ParallelInsertSlice(
    _Insertion, name="tensor.parallel_insert_slice", traits=[HasParent("scf.forall.in_parallel")]
):
    """Puts one thread's part into a shared output of an `scf.forall`."""

    __init__ = _Insertion.__init__
