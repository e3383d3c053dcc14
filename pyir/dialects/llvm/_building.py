"""Builds ops for passes. It goes by their names, as a user may have replaced their classes."""

from __future__ import annotations

from collections.abc import Sequence

from pyir.dialects.llvm._attributes import NoWrap
from pyir.dialects.llvm._memory import DYNAMIC_INDEX, LARGEST_INDEX
from pyir.dialects.llvm._types import PointerType, is_llvm_type, is_value_type
from pyir.ir import (
    Attribute,
    DenseArrayAttr,
    DenseElementsAttr,
    Edge,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    Operation,
    Type,
    TypeAttr,
    Value,
    i8,
    i32,
    i64,
)


def build(name: str, operands: Sequence[Value], type: Type, **properties: object) -> Value:
    return Operation.create(f"llvm.{name}", operands, [type], properties=properties).result


def constant(attribute: Attribute, type: Type) -> Value | None:
    is_number = isinstance(attribute, IntegerAttr | FloatAttr | DenseElementsAttr)
    if not is_number or not is_value_type(type) or getattr(attribute, "type", None) is not type:
        return None
    return build("mlir.constant", (), type, value=attribute)


def integer(number: int, type: Type = i64) -> Value:
    return build("mlir.constant", (), type, value=IntegerAttr.wrapping(number, type))


def undefined(type: Type) -> Value | None:
    return build("mlir.undef", (), type) if is_llvm_type(type) else None


def branch(edge: Edge) -> Operation:
    return Operation.create("llvm.br", edge.operands, successors=[edge.target])


def element_address(
    base: Value, element: Type, indices: Sequence[Value | int], no_wrap: NoWrap = NoWrap.NONE
) -> Value:
    listed = [
        integer(each) if isinstance(each, int) and abs(each) > LARGEST_INDEX else each
        for each in indices
    ]
    numbers = [each if isinstance(each, int) else DYNAMIC_INDEX for each in listed]
    return build(
        "getelementptr",
        [base, *(each for each in listed if not isinstance(each, int))],
        base.type,
        elem_type=TypeAttr(element),
        noWrapFlags=IntegerAttr(no_wrap.value, i32),
        rawConstantIndices=DenseArrayAttr(i32, numbers),
    )


def byte_address(base: Value, offset: int, no_wrap: NoWrap = NoWrap.NONE) -> Value:
    return element_address(base, i8, [offset], no_wrap) if offset else base


def reinterpreted(value: Value, type: Type, width: int) -> Value:
    """The `width` bits of `value`, as a value of `type`."""
    bits = IntegerType(width)
    if isinstance(value.type, PointerType) and value.type is not type:
        value = build("ptrtoint", [value], bits)
    if isinstance(type, PointerType) and value.type is not type:
        return build("inttoptr", [reinterpreted(value, bits, width)], type)
    return value if value.type is type else build("bitcast", [value], type)
