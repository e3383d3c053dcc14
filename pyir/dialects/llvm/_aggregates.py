"""The ops that take vectors, arrays and structs apart and put them together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyir.dialects.llvm._fields import as_value
from pyir.dialects.llvm._syntax import TypedMember
from pyir.dialects.llvm._types import (
    element_of,
    has_only_llvm_types,
    is_aggregate,
    is_integer,
    is_vector,
    member_type,
)
from pyir.errors import VerificationError
from pyir.ir import (
    CodeSize,
    Op,
    Operation,
    Pure,
    Result,
    Type,
    Value,
    VectorType,
    attribute,
    i32,
    operand,
    result,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter


_MEMBER = "$container `` $position attr-dict `:` type($container) "


def _check_member(container: Value, position: Sequence[int], member: Value) -> None:
    if not has_only_llvm_types(container.type):
        raise VerificationError(f"has types that LLVM lacks in '{container.type}'")
    if (expected := member_type(container.type, position)) is not member.type:
        raise VerificationError(f"has a member of type '{expected}', not '{member.type}'")


class ExtractValue(TypedMember, Op, name="llvm.extractvalue", traits=[Pure, CodeSize(0)]):
    """A member of a struct or an array, at any depth: `ExtractValue(pair, [0])`."""

    container: Value = operand(is_aggregate)
    position: Sequence[int]
    result: Result

    syntax = _MEMBER + "custom<MemberType>(type($result))"

    def __init__(self, container: Value | Operation, position: Sequence[int]) -> None:
        type = member_type(as_value(container).type, position)
        super().__init__(container=container, position=position, result=type)

    @self_contained
    def verify_op(self) -> None:
        """Check the result against the member's type."""
        _check_member(self.container, self.position, self.result)


class InsertValue(TypedMember, Op, name="llvm.insertvalue", traits=[Pure, CodeSize(0)]):
    """A struct or an array with one member replaced: `InsertValue(pair, value, [0])`."""

    container: Value = operand(is_aggregate)
    value: Value
    position: Sequence[int]
    result = result(like="container")

    syntax = f"$value `,` {_MEMBER} custom<MemberType>(type($value))"

    @self_contained
    def verify_op(self) -> None:
        """Check the value against the member's type."""
        _check_member(self.container, self.position, self.value)


class ExtractElement(Op, name="llvm.extractelement", traits=[Pure]):
    """One element of a vector."""

    vector: Value = operand(is_vector)
    position: Value = operand(is_integer)
    result = result(like="vector", transform=element_of)

    syntax = "$vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)"


class InsertElement(Op, name="llvm.insertelement", traits=[Pure]):
    """A vector with one element replaced."""

    vector: Value = operand(is_vector)
    value: Value = operand(like="vector", transform=element_of)
    position: Value = operand(is_integer)
    result = result(like="vector")

    syntax = "$value `,` $vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)"


def _shuffled_type(type: Type, mask: Sequence[int]) -> Type:
    if not isinstance(type, VectorType) or not is_vector(type) or not mask:
        raise VerificationError("needs a vector of one dimension, and a mask that is not empty")
    return VectorType([len(mask)], type.element_type, type.scalable_dims)


class ShuffleVector(Op, name="llvm.shufflevector", traits=[Pure]):
    """The elements that `mask` picks from two vectors laid end to end. -1 picks poison."""

    first: Value = operand(is_vector)
    second: Value = operand(like="first")
    mask: Sequence[int] = attribute(i32)
    result: Result = result(is_vector)

    syntax = "$first `,` $second $mask attr-dict `:` type($first) custom<Shuffled>(type($result))"

    def __init__(
        self, first: Value | Operation, second: Value | Operation, mask: Sequence[int]
    ) -> None:
        type = _shuffled_type(as_value(first).type, mask)
        super().__init__(first=first, second=second, mask=mask, result=type)

    @self_contained
    def verify_op(self) -> None:
        """Check the result against the mask."""
        if self.result.type is not (type := _shuffled_type(self.first.type, self.mask)):
            raise VerificationError(f"must have a result of type '{type}'")
        if any(getattr(type, "scalable_dims", ())) and any(self.mask):
            raise VerificationError("can only repeat the first element of a scalable vector")

    @classmethod
    def parse_shuffled(cls, parser: OpParser) -> None:
        """Work the result's type out from the mask."""
        try:
            parser.set("result", _shuffled_type(parser.get_types("first")[0], parser.get("mask")))
        except VerificationError as error:
            raise parser.error(str(error)) from None

    @self_contained
    def print_shuffled(self, printer: OpPrinter) -> None:
        """The result's type is not written."""
