"""Builds ops for passes. It goes by their names, as a user may have replaced their classes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from pyir.dialects.llvm._attributes import NoWrap
from pyir.dialects.llvm._memory import DYNAMIC_INDEX, LARGEST_INDEX
from pyir.dialects.llvm._types import PointerType, is_llvm_type, is_value_type
from pyir.ir import (
    Attribute,
    DenseArrayAttr,
    DenseElementsAttr,
    DictionaryAttr,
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

_NUMBERS = (IntegerAttr, FloatAttr, DenseElementsAttr)


def build(name: str, operands: Sequence[Value], type: Type, **properties: object) -> Value:
    return Operation.create(f"llvm.{name}", operands, [type], properties=properties).result


def constant(attribute: Attribute, type: Type) -> Value | None:
    if not isinstance(attribute, _NUMBERS) or attribute.type is not type or not is_value_type(type):
        return None
    return Operation.create(
        "llvm.mlir.constant", (), [type], properties={"value": attribute}
    ).result


def integer(number: int, type: Type = i64) -> Value:
    return build("mlir.constant", (), type, value=IntegerAttr.wrapping(number, type))


def undefined(type: Type) -> Value | None:
    return build("mlir.undef", (), type) if is_llvm_type(type) else None


def branch(edge: Edge) -> Operation:
    return Operation.create("llvm.br", edge.operands, successors=[edge.target])


@lru_cache(maxsize=1024)
def _byte_step(index: int, no_wrap: NoWrap) -> DictionaryAttr:
    return DictionaryAttr.of(
        {
            "elem_type": TypeAttr(i8),
            "noWrapFlags": IntegerAttr(no_wrap.value, i32),
            "rawConstantIndices": DenseArrayAttr(i32, [index]),
        }
    )


def byte_address(base: Value, offset: int, no_wrap: NoWrap = NoWrap.NONE) -> Value:
    if not offset:
        return base
    is_small = abs(offset) <= LARGEST_INDEX
    operands = [base] if is_small else [base, integer(offset)]
    step = _byte_step(offset if is_small else DYNAMIC_INDEX, no_wrap)
    return Operation.create("llvm.getelementptr", operands, [base.type], properties=step).result


def reinterpreted(value: Value, type: Type, width: int) -> Value:
    """The `width` bits of `value`, as a value of `type`."""
    bits = IntegerType(width)
    if isinstance(value.type, PointerType) and value.type is not type:
        value = build("ptrtoint", [value], bits)
    if isinstance(type, PointerType) and value.type is not type:
        return build("inttoptr", [reinterpreted(value, bits, width)], type)
    return value if value.type is type else build("bitcast", [value], type)
