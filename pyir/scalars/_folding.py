"""Folding in Python, for the types that `fold_bits` does not take."""

from __future__ import annotations

import math
from typing import Any

from pyir.errors import InterpreterError
from pyir.ir import Attribute, DenseElementsAttr, IntegerType, Operation, Type, Value, i32, index
from pyir.ir.dense import WIDEST_LISTED_ELEMENT
from pyir.scalars._computation import Computation, Poison, computation_of
from pyir.scalars._constants import (
    CONTAINERS,
    NUMBER_TYPES,
    dense_attribute,
    element_of,
    scalar_attribute,
    scalar_value,
    stored_values,
)
from pyir.scalars._operations import Scalar, ScalarFlag
from pyir.scalars._trait import Computes

# Folding more elements than this in Python would take longer than the folded op could save.
_MOST_FOLDED_ELEMENTS = 1 << 14


def _is_foldable(type: Type) -> bool:
    """Very wide numbers could take megabytes, or minutes of long division."""
    element = element_of(type)
    if isinstance(type, CONTAINERS) and not type.has_static_shape:
        return False
    is_too_wide = isinstance(element, IntegerType) and element.width > WIDEST_LISTED_ELEMENT
    return isinstance(element, NUMBER_TYPES) and not is_too_wide


def _elements(value: Value) -> tuple[Any, ...] | None:
    """Those of a constant: just one for a scalar or a splat."""
    constant, type = value.constant_attribute, value.type
    if not isinstance(type, CONTAINERS):
        return None if (number := scalar_value(constant, type)) is None else (number,)
    if not isinstance(constant, DenseElementsAttr):
        return None
    if (constant.type.element_type, constant.type.shape) != (type.element_type, type.shape):
        return None
    is_small = constant.is_splat or type.num_elements <= _MOST_FOLDED_ELEMENTS
    return stored_values(constant) if is_small else None


def fold_constants(op: Operation) -> list[Attribute] | None:
    """The results of an op whose operands are constants, if they are all defined."""
    if None in [value.constant_attribute for value in op.operands]:
        return None
    computation, trait = computation_of(op), Computes.of(op)
    types = [value.type for value in (*op.operands, *op.results)]
    if computation is None or trait is None or not all(map(_is_foldable, types)):
        return None
    shapes = {getattr(type, "shape", None) for type in types[computation.scalar is Scalar.SELECT :]}
    columns: list[Any] = list(map(_elements, op.operands))
    if None in columns or len(shapes) > 1 or len({len(each) for each in columns} - {1}) > 1:
        return None
    count = next((len(each) for each in columns if len(each) != 1), 1)
    source, target = element_of(types[0]), element_of(op.results[0].type)
    plain = computation._replace(flags=computation.flags & ~ScalarFlag.FAST)
    try:
        rows = [
            _fold_row(plain, row, source, target, trait._portable)
            for row in zip(
                *[each * count if len(each) == 1 else each for each in columns], strict=True
            )
        ]
    except InterpreterError:
        return None
    if None in rows:
        return None
    return [
        dense_attribute([row[position] for row in rows], result.type)
        if isinstance(result.type, CONTAINERS)
        else scalar_attribute(rows[0][position], result.type)
        for position, result in enumerate(op.results)
    ]


def _fold_row(
    computation: Computation, row: tuple[Any, ...], source: Type, target: Type, is_portable: bool
) -> Any:
    result = computation.evaluate(row, source, target)
    results = result if isinstance(result, tuple) else (result,)
    first, scalar = results[0], computation.scalar
    if isinstance(first, Poison) or (first != first and scalar.value >= Scalar.SQRT.value):
        return None
    if is_portable and scalar in (Scalar.FLOAT_EXTEND, Scalar.FLOAT_TRUNCATE) and row[0] == row[0]:
        loses_sign = row[0] == 0 and math.copysign(1.0, row[0]) != math.copysign(1.0, first)
        return None if first != row[0] or loses_sign else results
    if is_portable and index in (source, target):
        short = [i32 if type is index else type for type in (source, target)]
        given = [scalar_attribute(each, short[0]).to_python() for each in row]
        expected = scalar_attribute(first, short[1]).to_python()
        return results if computation.evaluate(given, *short) == expected else None
    return results
