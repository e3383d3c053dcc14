"""The ops that rearrange or repeat the elements of vectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyir.dialects._checked import CheckedOp
from pyir.dialects._shapes import (
    check_permutation,
    check_same_elements,
    earlier_op,
    element_of,
    require,
    reshaped_constant,
    shape_of,
    shaped,
    splat_of,
)
from pyir.dialects._structure import as_value
from pyir.dialects.vector._types import check_type, dimensions_of, has_rank, is_fixed, vector_of
from pyir.ir import (
    Attribute,
    Op,
    Operation,
    Pure,
    Result,
    Type,
    Value,
    VectorType,
    operand,
    result,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by, is_constant, same_type

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter

_CONVERTS = "$source attr-dict `:` type($source) `to` type($result)"


class Broadcast(CheckedOp, name="vector.broadcast", traits=[Pure]):
    """Repeats a scalar or a vector, along new leading dimensions and along those of size 1."""

    source: Value
    result: Result = result(VectorType)

    syntax = _CONVERTS

    @self_contained
    def verify_op(self) -> None:
        """Check that the source's shape stretches to the result's."""
        old, new = dimensions_of(self.source.type), dimensions_of(self.result.type)
        check_same_elements(self.source, self.result)
        is_element = self.source.type is shaped(self.result).element_type
        require(is_element or isinstance(self.source.type, VectorType), "cannot repeat a tensor")
        pairs = zip(reversed(old), reversed(new), strict=False)
        require(
            len(old) <= len(new) and all(each in ((1, False), goal) for each, goal in pairs),
            f"cannot stretch '{self.source.type}' to '{self.result.type}'",
        )

    @folder(when=same_type("source", "result") | is_constant("source"))
    def fold(self) -> Value | Attribute | None:
        """Drop a broadcast that changes nothing. A scalar or splat constant makes a splat."""
        source, type = self.source, shaped(self.result)
        if source.type is type:
            return source
        if isinstance(source.type, VectorType):
            return reshaped_constant(source, type)
        return splat_of(source.constant, type)


class _Cast(CheckedOp, traits=[Pure]):
    source: Value = operand(VectorType)
    result: Result = result(VectorType)

    syntax = _CONVERTS

    def _unchanged(self) -> Value | None:
        """The source, or that of the cast that this one undoes, if it has the result's type."""
        op = earlier_op(self.source, self)
        sources = [self.source, *(op.operands if op is not None and op.name == self.name else ())]
        return next((each for each in sources if each.type is self.result.type), None)


class ShapeCast(_Cast, name="vector.shape_cast"):
    """The same elements in row-major order, in another shape."""

    @self_contained
    def verify_op(self) -> None:
        """Check that the elements stay the same."""
        check_same_elements(self.source, self.result)
        old, new = (
            (shaped(each).num_elements, sum(flag for _, flag in dimensions_of(each.type)))
            for each in (self.source, self.result)
        )
        require(old == new, "changes the number of elements")

    @folder(
        when=same_type("source", "result")
        | is_constant("source")
        | defined_by("source", "vector.shape_cast")
    )
    def fold(self) -> Value | Attribute | None:
        """Reshape a splat, or drop a cast that changes nothing or undoes another."""
        return self._unchanged() or reshaped_constant(self.source, self.result.type)


class Bitcast(_Cast, name="vector.bitcast"):
    """Reads the bits of each innermost row as elements of another type."""

    @self_contained
    def verify_op(self) -> None:
        """Check that only the last dimension changes, and keeps its number of bits."""
        old, new = shape_of(self.source), shape_of(self.result)
        require(len(old) == len(new) and old[:-1] == new[:-1], "can change only the last size")
        bits = {
            getattr(element_of(each.type), "width", 64) * shaped(each).num_elements
            for each in (self.source, self.result)
        }
        require(len(bits) == 1, "changes the number of bits")

    @folder(when=same_type("source", "result") | defined_by("source", "vector.bitcast"))
    def fold(self) -> Value | None:
        """Drop a cast that changes nothing, or that undoes another."""
        return self._unchanged()


def _transposed(type: Type, permutation: Sequence[int]) -> VectorType:
    dimensions = dimensions_of(type)
    return vector_of([dimensions[position] for position in permutation], element_of(type))


class Transpose(CheckedOp, name="vector.transpose", traits=[Pure]):
    """Reorders dimensions: dimension `i` of the result is `permutation[i]` of the source."""

    source: Value = operand(VectorType)
    permutation: Sequence[int]
    result: Result = result(VectorType)

    syntax = "$source `,` $permutation attr-dict `:` type($source) `to` type($result)"

    def __init__(self, source: Value | Operation, permutation: Sequence[int]) -> None:
        source = as_value(source)
        if sorted(permutation) != list(range(len(shape_of(source)))):
            raise ValueError(f"{list(permutation)} does not reorder '{source.type}'")
        super().__init__(source, permutation, _transposed(source.type, permutation))

    @self_contained
    def verify_op(self) -> None:
        """Check the permutation, and the result's type against it."""
        check_permutation(self.permutation, len(shape_of(self.source)))
        check_type(self.result, _transposed(self.source.type, self.permutation))

    @folder(
        when=same_type("source", "result")
        | is_constant("source")
        | defined_by("source", "vector.transpose")
    )
    def fold(self) -> Value | Attribute | None:
        """Transpose a splat, or drop a transpose that changes nothing or undoes another."""
        source, order = self.source, list(self.permutation)
        if order != sorted(order) and isinstance(inner := earlier_op(source, self), Transpose):
            source, order = inner.source, [inner.permutation[position] for position in order]
        return (
            source if order == sorted(order) else reshaped_constant(self.source, self.result.type)
        )


def _shuffled(type: Type, count: int) -> VectorType:
    return vector_of([(count, False), *dimensions_of(type)[1:]], element_of(type))


class Shuffle(CheckedOp, name="vector.shuffle", traits=[Pure]):
    """The rows that `mask` picks, of `v1` followed by `v2`. An entry of -1 gives poison."""

    v1: Value = operand(is_fixed)
    v2: Value = operand(is_fixed)
    mask: Sequence[int]
    result: Result = result(has_rank)

    syntax = "$v1 `,` $v2 $mask attr-dict `:` custom<Types>(type($v1), type($v2), type($result))"

    def __init__(self, v1: Value | Operation, v2: Value | Operation, mask: Sequence[int]) -> None:
        super().__init__(v1, v2, mask, _shuffled(as_value(v1).type, len(mask)))

    @self_contained
    def verify_op(self) -> None:
        """Check the mask, and that the three types differ only in their first size."""
        first, second = shape_of(self.v1), shape_of(self.v2)
        require(self.mask and len(first) == len(second), "expects a mask, and equal ranks")
        for source in self.v1, self.v2:
            check_type(self.result, _shuffled(source.type, len(self.mask)))
        count = sum(size or 0 for size in first[:1] + second[:1]) or 2
        require(all(-1 <= row < count for row in self.mask), "has a mask that is out of bounds")

    @classmethod
    def parse_types(cls, parser: OpParser) -> None:
        """Read the types of the operands, which with the mask give that of the result."""
        first = parser.type()
        parser.expect(",")
        parser.set("v1", None, first)
        parser.set("v2", None, parser.type())
        parser.set("result", _shuffled(first, len(parser.get("mask"))))

    @self_contained
    def print_types(self, printer: OpPrinter) -> None:
        """Write the types of the operands."""
        printer.types(self.operands)

    @folder(when=same_type("v1", "result") | same_type("v2", "result"))
    def fold(self) -> Value | None:
        """The mask may pick all of one operand, in order."""
        mask, start = list(self.mask), 0
        for source in self.operands:
            count = (shape_of(source) or (1,))[0] or 0
            if source.type is self.result.type and mask == list(range(start, start + count)):
                return source
            start += count
        return None


def _doubled(type: VectorType) -> VectorType:
    *outer, (size, flag) = dimensions_of(type) or [(1, False)]
    return vector_of([*outer, (size * 2, flag)], type.element_type)


def _halved(type: VectorType) -> VectorType:
    *outer, (size, flag) = dimensions_of(type)
    return vector_of([*outer, (size // 2, flag)], type.element_type)


def _has_even_rows(type: Type) -> bool:
    """A vector whose last size is even."""
    return has_rank(type) and dimensions_of(type)[-1][0] % 2 == 0


class Interleave(Op, name="vector.interleave", traits=[Pure]):
    """The elements of two vectors in turn, along the last dimension."""

    lhs: Value = operand(VectorType)
    rhs: Value = operand(like="lhs")
    result = result(like="lhs", transform=_doubled)

    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)"


class Deinterleave(Op, name="vector.deinterleave", traits=[Pure]):
    """The elements at even positions along the last dimension, and those at odd ones."""

    source: Value = operand(_has_even_rows)
    even = result(like="source", transform=_halved)
    odd = result(like="even")

    syntax = "$source attr-dict `:` type($source) `->` type($even)"
    result_names = ("res1", "res2")
