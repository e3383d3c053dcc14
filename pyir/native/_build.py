"""Building ops of the llvm dialect. They are made by name, since a user may replace a class."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from functools import lru_cache
from typing import Any, TypeAlias

from pyir.dialects import llvm
from pyir.ir import (
    Attribute,
    BoolAttr,
    DenseArrayAttr,
    DenseElementsAttr,
    DictionaryAttr,
    Edge,
    FloatAttr,
    FloatType,
    InsertionPoint,
    IntegerAttr,
    Operation,
    SymbolRefAttr,
    Type,
    Value,
    VectorType,
    i1,
    i32,
    i64,
)
from pyir.scalars import FloatPredicate, Predicate

Number: TypeAlias = int | Value
"""An i64 that is known now, or only when the program runs."""

create = Operation.create
TRUE = BoolAttr(True)
_DYNAMIC_INDEX = -(1 << 31)
_NO_SIGNED_WRAP = DictionaryAttr.of({"overflowFlags": IntegerAttr(1, i32)})


def make(name: str, operands: Sequence[Value], type: Type, **properties: object) -> Value:
    return create("llvm." + name, operands, (type,), properties=properties).result


def same(name: str, *operands: Value, **properties: object) -> Value:
    """An op whose result has the type of its last operand."""
    return make(name, operands, operands[-1].type, **properties)


def do(name: str, *operands: Value, **properties: object) -> Operation:
    return create("llvm." + name, operands, properties=properties)


def sizes(*counts: int) -> DenseArrayAttr:
    return DenseArrayAttr(i32, counts)


def shaped_like(type: Type, element: Type) -> Type:
    return type.with_element_type(element) if isinstance(type, VectorType) else element


def element_of(type: Type) -> Any:
    return type.element_type if isinstance(type, VectorType) else type


@lru_cache(maxsize=512, typed=True)
def _constant_properties(number: Any, type: Type) -> DictionaryAttr:
    element = element_of(type)
    is_float = isinstance(element, FloatType)
    value: Attribute = (FloatAttr if is_float else IntegerAttr.wrapping)(number, element)
    if isinstance(type, VectorType):
        value = DenseElementsAttr(type, value.to_python())
    return DictionaryAttr.of({"value": value})


def constant(number: int, type: Type = i64) -> Value:
    properties = _constant_properties(number, type)
    return create("llvm.mlir.constant", (), (type,), properties=properties).result


def value_of(number: Number) -> Value:
    return constant(number) if isinstance(number, int) else number


def _arithmetic(name: str, left: Number, right: Number) -> Value:
    operands = value_of(left), value_of(right)
    return create(name, operands, (i64,), properties=_NO_SIGNED_WRAP).result


def plus(left: Number, right: Number) -> Number:
    if isinstance(left, int) and isinstance(right, int):
        return left + right
    return right if left == 0 else left if right == 0 else _arithmetic("llvm.add", left, right)


def times(left: Number, right: Number) -> Number:
    if isinstance(left, int) and isinstance(right, int):
        return left * right
    if left == 0 or right == 0:
        return 0
    return right if left == 1 else left if right == 1 else _arithmetic("llvm.mul", left, right)


def compare(predicate: str, left: Value, right: Value | int, **properties: object) -> Value:
    """Compare integers or floats, as the predicate's name says: `slt`, `olt`."""
    other = constant(right, left.type) if isinstance(right, int) else right
    is_float = isinstance(element_of(left.type), FloatType)
    number = (FloatPredicate if is_float else Predicate)[predicate.upper()].value
    name, type = "fcmp" if is_float else "icmp", shaped_like(left.type, i1)
    return make(name, (left, other), type, predicate=number, **properties)


def select(condition: Value, true: Value, false: Value) -> Value:
    return same("select", condition, true, false)


def resize(value: Value, type: Type, extension: str = "sext") -> Value:
    """Extend or truncate an integer, or with `fpext` a float."""
    old, new = element_of(value.type).width, element_of(type).width
    shrink = "fptrunc" if extension == "fpext" else "trunc"
    return value if old == new else make(extension if old < new else shrink, (value,), type)


@lru_cache(maxsize=256)
def _offset_properties(element: Type) -> DictionaryAttr:
    return DictionaryAttr.of(
        {
            "elem_type": element,
            "rawConstantIndices": sizes(_DYNAMIC_INDEX),
            "noWrapFlags": IntegerAttr(3, i32),
        }
    )


def offset(base: Value, element: Type, count: Number) -> Value:
    """The address that is `count` elements past `base`."""
    if count == 0:
        return base
    operands, properties = (base, value_of(count)), _offset_properties(element)
    return create("llvm.getelementptr", operands, (base.type,), properties=properties).result


def load(address: Value, type: Type) -> Value:
    return make("load", (address,), type)


def alloca(type: Type, count: Number = 1, result: Type = llvm.ptr, **properties: object) -> Value:
    return make("alloca", (value_of(count),), result, elem_type=type, **properties)


def once_for(op: Operation) -> InsertionPoint:
    """Where a slot for `op` takes no more room when a loop comes back to it."""
    region = op.parent_region
    if region is None or region.parent_op.name != "llvm.func":
        return InsertionPoint(op)
    entry = region.entry_block
    return InsertionPoint(op) if op.parent_block is entry else InsertionPoint.at_start(entry)


def spill(value: Value, place: InsertionPoint | None = None) -> Value:
    """The address of a copy of `value` on the stack, in a slot that is made here or at `place`."""
    with place or nullcontext():
        slot = alloca(value.type)
    do("store", value, slot)
    return slot


def move_bytes(target: Value, source: Value, count: Number) -> None:
    do("intr.memmove", target, source, value_of(count), isVolatile=False)


def extract(container: Value, position: Sequence[int], type: Type) -> Value:
    return make("extractvalue", (container,), type, position=DenseArrayAttr(i64, position))


def insert(container: Value, value: Value, position: Sequence[int]) -> Value:
    place = DenseArrayAttr(i64, position)
    return make("insertvalue", (container, value), container.type, position=place)


def poison(type: Type) -> Value:
    return make("mlir.poison", (), type)


def address_of(name: str, type: Type = llvm.ptr) -> Value:
    return make("mlir.addressof", (), type, global_name=SymbolRefAttr(name))


def call(
    callee: str | Value, arguments: Sequence[Value], result: Type = llvm.void, **properties: object
) -> Operation:
    if isinstance(callee, str):
        properties["callee"] = SymbolRefAttr(callee)
    else:
        arguments = [callee, *arguments]
    properties |= {"operandSegmentSizes": sizes(len(arguments), 0), "op_bundle_sizes": sizes()}
    types = () if result is llvm.void else (result,)
    return create("llvm.call", arguments, types, properties=properties)


def function(name: str, type: llvm.FunctionType, **properties: object) -> Operation:
    """A function with no blocks yet."""
    properties |= {"sym_name": name, "function_type": type}
    return create("llvm.func", properties=properties, regions=1)


def variable(name: str, type: Type, linkage: str, **properties: object) -> Operation:
    properties |= {"sym_name": name, "global_type": type, "linkage": llvm.Linkage(linkage)}
    return create("llvm.mlir.global", properties=properties, regions=1)


def branch(edge: Edge, **properties: object) -> Operation:
    return create("llvm.br", edge.operands, successors=(edge.target,), properties=properties)


def branch_if(condition: Value, true: Edge, false: Edge, **properties: object) -> Operation:
    properties["operandSegmentSizes"] = sizes(1, len(true.operands), len(false.operands))
    operands, targets = (condition, *true.operands, *false.operands), (true.target, false.target)
    return create("llvm.cond_br", operands, successors=targets, properties=properties)


def switch(flag: Value, numbers: Sequence[int], edges: Sequence[Edge]) -> Operation:
    """The first edge is the default."""
    first, *counts = (len(edge.operands) for edge in edges)
    properties: dict[str, object] = {
        "operandSegmentSizes": sizes(1, first, sum(counts)),
        "case_operand_segments": sizes(*counts),
    }
    if numbers:
        cases = [IntegerAttr.wrapping(number, flag.type).value for number in numbers]
        properties["case_values"] = DenseElementsAttr(VectorType([len(cases)], flag.type), cases)
    operands = [flag, *(value for edge in edges for value in edge.operands)]
    targets = [edge.target for edge in edges]
    return create("llvm.switch", operands, successors=targets, properties=properties)
