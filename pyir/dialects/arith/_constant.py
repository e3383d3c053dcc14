"""`arith.constant`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyir.ir import (
    Attribute,
    ConstantLike,
    DenseElementsAttr,
    DenseResourceElementsAttr,
    FloatAttr,
    FloatType,
    IntegerAttr,
    IntegerType,
    Op,
    ShapedType,
    SparseElementsAttr,
    Type,
    VectorType,
    attribute,
    i1,
    index,
    result,
    to_attribute,
)

_KINDS = (IntegerAttr, FloatAttr, DenseElementsAttr, SparseElementsAttr, DenseResourceElementsAttr)
_LONGEST_NAMED = 1 << 16  # bits: every use repeats the name


def _is_constant_value(value: Attribute) -> bool:
    """A signless integer, a float or elements, which for a scalable vector are a splat."""
    if not isinstance(value, _KINDS):
        return False
    type = value.type
    if isinstance(type, VectorType) and any(type.scalable_dims):
        return isinstance(value, DenseElementsAttr) and value.is_splat
    return not isinstance(type, IntegerType) or type.is_signless


class Constant(Op, name="arith.constant", traits=[ConstantLike]):
    """A constant: `Constant(0, i32)`, `Constant([1, 2], vector_type)`, `Constant(attribute)`.

    Without a type, a bool is an `i1`, an int an `i64` and a float an `f64`.
    """

    value: Attribute = attribute(check=_is_constant_value)
    result = result(like="value")

    syntax = "attr-dict $value"

    def __init__(self, value: Attribute | float | Sequence[Any], type: Type | None = None) -> None:
        super().__init__(to_attribute(value) if type is None else _typed_attribute(value, type))

    def result_names(self) -> str:
        """`c42_i32`, `c0` for an index, `true`, or `cst` for all but integers."""
        value = self.value
        if not isinstance(value, IntegerAttr) or value.value.bit_length() > _LONGEST_NAMED:
            return "cst"
        if value.type is i1:
            return "true" if value.value else "false"
        # Python refuses to format a very long int, but the attribute's own text has no limit.
        number = value.value if value.value.bit_length() <= 64 else str(value).partition(" ")[0]
        return f"c{number}" if value.type is index else f"c{number}_{value.type}"


def _typed_attribute(value: Any, type: Type) -> Attribute:
    if isinstance(value, Attribute) and getattr(value, "type", None) is type:
        return value
    if isinstance(type, ShapedType):
        return DenseElementsAttr(type, value)
    if isinstance(value, Attribute):
        raise TypeError(f"the constant {value} does not have the type {type}")
    return FloatAttr(value, type) if isinstance(type, FloatType) else IntegerAttr(value, type)
