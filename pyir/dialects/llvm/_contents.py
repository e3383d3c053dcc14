"""What lies at an offset in a value of some type, or in a global's first value."""

from __future__ import annotations

from bisect import bisect_right
from functools import lru_cache

from pyir.dialects.llvm import _building
from pyir.dialects.llvm._layout import DataLayout
from pyir.dialects.llvm._symbols import Global
from pyir.dialects.llvm._types import ArrayType, StructType, is_aggregate
from pyir.ir import (
    Attribute,
    ConstantLike,
    DenseElementsAttr,
    FloatAttr,
    FloatType,
    InsertionPoint,
    IntegerType,
    OpaqueAttr,
    StringAttr,
    Type,
    Value,
)

# Each search of a chain of `insertvalue` ends here, or many would take quadratic time.
MOST_INSERTIONS_SEARCHED = 128


def step_into(layout: DataLayout, type: Type, offset: int) -> tuple[int, Type, int] | None:
    """The position and type of the member that holds a byte, and the byte's offset in it."""
    if isinstance(type, ArrayType) and 0 <= offset < layout.size(type):
        position, rest = divmod(offset, layout.size(type.element_type))
        return position, type.element_type, rest
    if isinstance(type, StructType) and 0 <= offset < layout.size(type):
        starts = layout.offsets(type)
        position = bisect_right(starts, offset) - 1
        return position, type.fields[position], offset - starts[position]
    return None


def scalar_at(layout: DataLayout, type: Type, offset: int) -> Type | None:
    """The type of the number, pointer or vector that starts at `offset`, if one does."""
    while step := step_into(layout, type, offset):
        _, type, offset = step
    return None if offset or is_aggregate(type) else type


def build_first_value(variable: Global, offset: int, type: Type) -> Value | None:
    """Build what a load of `type` at `offset` finds before anything is stored."""
    layout = DataLayout.of(variable)
    end = offset + layout.store_size(type)
    if is_aggregate(type) or offset < 0 or end > layout.size(variable.global_type):
        return None
    if variable.value is not None:
        return _from_attribute(layout, variable.value, variable.global_type, offset, type)
    blocks = variable.initializer.blocks
    last = blocks[0].terminator if blocks else None
    return _from_ops(layout, last.operands[0], offset, type) if last and last.operands else None


def _from_ops(layout: DataLayout, value: Value, offset: int, type: Type) -> Value | None:
    size = layout.store_size(type)
    for _ in range(MOST_INSERTIONS_SEARCHED):
        if (op := value.defining_op) is None or op.name != "llvm.insertvalue":
            break
        start, member = 0, value.type
        for position in getattr(op.properties["position"], "values", ()):
            if isinstance(member, StructType):
                start, member = start + layout.offsets(member)[position], member.fields[position]
            elif isinstance(member, ArrayType):
                member = member.element_type
                start += position * layout.size(member)
        end = start + layout.store_size(member)
        if start <= offset and offset + size <= end:
            value, offset = op.operands[1], offset - start
        elif end <= offset or offset + size <= start:
            value = op.operands[0]
        else:
            return None
    if op is None or not op.has_trait(ConstantLike):
        return None
    if op.name == "llvm.mlir.zero":
        return _zero(type)
    if (stated := op.properties.get("value")) is not None:
        return _from_attribute(layout, stated, value.type, offset, type)
    point = InsertionPoint.current()
    return point.insert(op.clone()).result if point and value.type is type and not offset else None


def _zero(type: Type) -> Value | None:
    if isinstance(type, IntegerType):
        return _building.integer(0, type)
    if isinstance(type, FloatType):
        return _building.constant(FloatAttr(0.0, type), type)
    return _building.build("mlir.zero", (), type)


@lru_cache(maxsize=4)
def _bytes_of(text: StringAttr) -> bytes:
    return text.value.encode("utf-8", "surrogateescape")


def _from_attribute(
    layout: DataLayout, stated: Attribute, whole: Type, offset: int, type: Type
) -> Value | None:
    if isinstance(stated, OpaqueAttr):
        return _zero(type) if stated.name == "llvm.zero" else None
    if isinstance(stated, StringAttr):
        if not isinstance(type, IntegerType) or type.width % 8:
            return None
        data = _bytes_of(stated)[offset : offset + type.width // 8]
        number = int.from_bytes(data, "big" if layout.is_big_endian else "little")
        return _building.integer(number, type)
    if scalar_at(layout, whole, offset) is not type:
        return None
    if isinstance(stated, DenseElementsAttr) and stated.type.element_type is type:
        if isinstance(type, FloatType) and type.width > 64:
            return None
        position = offset // layout.size(type)
        found = stated._element(position)
        if isinstance(found, int):
            return _building.integer(found, type)
        # A NaN may have lost its payload on the way to a Python float.
        is_exact = isinstance(found, float) and found == found
        return _building.constant(FloatAttr(found, type), type) if is_exact else None
    return _building.constant(stated, type) if whole is type else None
