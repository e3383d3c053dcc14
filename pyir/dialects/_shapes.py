"""Constraints and checks on shapes, which the dialects of tensors and vectors share."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias, cast

from pyir.errors import VerificationError
from pyir.ir import (
    ArrayAttr,
    DenseElementsAttr,
    IntegerAttr,
    IntegerType,
    MemRefType,
    Operation,
    RankedTensorType,
    ShapedType,
    Type,
    UnrankedMemRefType,
    UnrankedTensorType,
    Value,
    i64,
    index,
)

Shape: TypeAlias = Sequence[int | None]

ANY_TENSOR = (RankedTensorType, UnrankedTensorType)
ANY_MEMREF = (MemRefType, UnrankedMemRefType)


def element_of(type: Type) -> Type:
    """The element type of a shaped type. Any other type is its own element."""
    return type.element_type if isinstance(type, ShapedType) else type


def shaped(value: Value) -> ShapedType:
    """The type of a field whose constraint makes it shaped."""
    return cast("ShapedType", value.type)


def shape_of(value: Value) -> tuple[int | None, ...]:
    """The shape of a ranked value, which for a scalar is empty."""
    return (value.type.shape or ()) if isinstance(value.type, ShapedType) else ()


def is_counting(type: Type) -> bool:
    """A signless integer or index."""
    return type is index or (isinstance(type, IntegerType) and type.is_signless)


def holds_i64(array: ArrayAttr) -> bool:
    """An array of i64."""
    return all(isinstance(item, IntegerAttr) and item.type is i64 for item in array)


def holds_groups(array: ArrayAttr) -> bool:
    """An array of arrays of i64."""
    return all(isinstance(group, ArrayAttr) and holds_i64(group) for group in array)


def may_match(left: Shape | None, right: Shape | None) -> bool:
    """Whether two shapes could be equal at run time. None stands for an unknown rank."""
    if left is None or right is None:
        return True
    return len(left) == len(right) and all(
        a is None or b is None or a == b for a, b in zip(left, right, strict=True)
    )


def require(condition: object, complaint: str) -> None:
    """Raise a `VerificationError` unless the condition holds."""
    if not condition:
        raise VerificationError(complaint)


def check_same_elements(*values: Value) -> None:
    first = element_of(values[0].type)
    for value in values[1:]:
        if (other := element_of(value.type)) is not first:
            raise VerificationError(f"expects one element type, but has '{first}' and '{other}'")


def check_shape(value: Value, expected: Shape, noun: str = "a result") -> None:
    if shape_of(value) != tuple(expected):
        sizes = ", ".join("?" if size is None else str(size) for size in expected)
        raise VerificationError(f"expects {noun} of shape [{sizes}], but has '{value.type}'")


def check_index_count(source: Value, indices: Sequence[Value]) -> None:
    if len(indices) != len(shape_of(source)):
        raise VerificationError(f"has {len(indices)} indices, which do not fit '{source.type}'")


def check_dynamic_sizes(result: Value, sizes: Sequence[Value]) -> None:
    if len(sizes) != shape_of(result).count(None):
        raise VerificationError(f"expects a size operand for each '?' of '{result.type}'")


def check_dimensions(noun: str, dimensions: Sequence[int], rank: int) -> None:
    """Require distinct numbers below `rank`."""
    if len(set(dimensions)) != len(dimensions) or not all(0 <= at < rank for at in dimensions):
        raise VerificationError(
            f"expects {noun} to be distinct and below {rank}, but has {list(dimensions)}"
        )


def check_permutation(permutation: Sequence[int], rank: int) -> None:
    if sorted(permutation) != list(range(rank)):
        raise VerificationError(
            f"expects a permutation of {rank} dimensions, but has {list(permutation)}"
        )


def check_groups(collapsed: Shape, expanded: Shape, groups: Sequence[Sequence[int]]) -> None:
    """Require that merging each group of dimensions of `expanded` gives `collapsed`."""
    if len(groups) != len(collapsed):
        raise VerificationError(
            f"expects {len(collapsed)} reassociation groups, but has {len(groups)}"
        )
    if not groups:
        if any(size != 1 for size in expanded):
            raise VerificationError("can go to or from rank 0 only if every size is 1")
        return
    if [position for group in groups for position in group] != list(range(len(expanded))):
        raise VerificationError(
            f"expects reassociation groups that list all {len(expanded)} dimensions in order"
        )
    for position, (size, group) in enumerate(zip(collapsed, groups, strict=True)):
        if size != merged_size(expanded, group):
            raise VerificationError(
                f"expects collapsed dimension {position} to be the product of its group, "
                "and dynamic exactly if one of the group is"
            )


def merged_size(shape: Shape, group: Iterable[int]) -> int | None:
    sizes: list[Any] = [shape[position] for position in group]
    return None if None in sizes else math.prod(sizes)


def constant_position(shape: Shape, indices: Iterable[int | Value]) -> int | None:
    """Where constant indices lie in row-major order. None unless they are surely in bounds."""
    position = 0
    for size, item in zip(shape, indices, strict=False):
        number = item if isinstance(item, int) else item.constant
        if size is None or not isinstance(number, int) or not 0 <= number < size:
            return None
        position = position * size + number
    return position


def reshaped_constant(source: Value, type: Type) -> DenseElementsAttr | None:
    """A splat constant in another static shape. Other constants would have to be copied."""
    constant = source.constant_attribute
    if not isinstance(constant, DenseElementsAttr) or not constant.is_splat:
        return None
    if not isinstance(type, ShapedType) or not type.has_static_shape:
        return None
    return splat_of(constant.splat_value, type)


def splat_of(number: object, type: ShapedType) -> DenseElementsAttr | None:
    """A constant that holds one Python number everywhere, if that loses nothing."""
    is_exact = number == number and getattr(type.element_type, "width", 64) <= 64
    if not isinstance(number, int | float) or not is_exact or not type.has_static_shape:
        return None
    return DenseElementsAttr(type, number)


def element_at(source: Value, position: int | None) -> int | float | None:
    """One number of a constant: any of a splat, and otherwise that at a row-major position."""
    constant = source.constant_attribute
    if not isinstance(constant, DenseElementsAttr) or not constant.type.num_elements:
        return None
    element = constant.type.element_type
    if getattr(element, "width", 64) > 64 or getattr(element, "signed", None) is not None:
        return None
    if position is None and not constant.is_splat:
        return None
    number = constant._element(position or 0)
    # A NaN's payload would not survive the trip through a Python float.
    return number if isinstance(number, int | float) and number == number else None


def earlier_op(value: Value, user: Operation) -> Operation | None:
    """The op that defines an operand, unless it comes after its user, as a graph region allows.

    Folds that look through it then cannot go round a ring for ever.
    """
    op = value.defining_op
    if op is not None and op.parent_block is user.parent_block and not op.is_before_in_block(user):
        return None
    return op


def constant_elements(elements: Sequence[Value], type: ShapedType) -> DenseElementsAttr | None:
    """The constant that holds these constants, if Python's numbers can carry them exactly."""
    numbers = [element.constant for element in elements]
    if not numbers or getattr(type.element_type, "width", 64) > 64:
        return None
    if not all(isinstance(number, int | float) and number == number for number in numbers):
        return None
    return DenseElementsAttr(type, numbers)
