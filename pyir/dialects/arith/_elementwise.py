"""What arith ops share: each defines its arithmetic once, on scalars, in `_compute`.

Both `fold` and `interpret` call that, for every element if the operands are vectors or tensors.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyir.dialects.arith._types import scalar_of
from pyir.errors import UndefinedResultError
from pyir.ir import (
    Attribute,
    DenseElementsAttr,
    FloatAttr,
    FloatType,
    IndexType,
    IntegerAttr,
    IntegerType,
    Op,
    Type,
    Value,
)
from pyir.ir.dense import WIDEST_LISTED_ELEMENT, element_size
from pyir.rewrite import folder
from pyir.rewrite.guards import all_constant
from pyir.scalars._constants import CONTAINERS, scalar_value, stored_values
from pyir.scalars._numbers import numbers_of

if TYPE_CHECKING:
    pass

# Folding more elements than this in Python would take longer than the folded op could save.
_MOST_FOLDED_ELEMENTS = 1 << 14


class Elementwise(Op):
    def _compute(self, numbers: Any, /, *operands: Any) -> Any:
        """The result, or a tuple of several. `numbers` are those of the first operand's type."""
        raise NotImplementedError

    def _compute_constant(self, numbers: Any, /, *operands: Any) -> Any:
        """As `_compute`, which an op may decline here to keep itself from being folded."""
        return self._compute(numbers, *operands)

    def _each(self, compute: Any, numbers: Any, operands: Any) -> list[tuple[Any, ...]]:
        """The elements of each result."""
        rows = [compute(numbers, *row) for row in zip(*operands, strict=True)]
        if len(self.results) == 1:
            return [tuple(rows)]
        return [tuple(row[index] for row in rows) for index in range(len(self.results))]

    @folder(when=all_constant())
    def fold(self) -> Any:
        """The constant results, if the operands are constants and the results are defined."""
        constants = [operand.constant_attribute for operand in self.operands]
        type = self.operands[0].type
        if is_too_wide(type) or is_too_wide(self.results[0].type):
            return None
        try:
            if isinstance(type, CONTAINERS):
                return self._fold_elements(constants)
            scalars = [scalar_value(constant) for constant in constants]
            if None in scalars:
                return None
            computed = self._compute_constant(numbers_of(type), *scalars)
        except UndefinedResultError:
            return None
        if isinstance(computed, tuple):
            return list(map(_scalar_attribute, computed, self.results))
        return _scalar_attribute(computed, self.result)

    def _fold_elements(self, constants: list[Any]) -> Any:
        if not all(map(_holds_scalars, constants)):
            return None
        count = max(1 if each.is_splat else each.type.num_elements for each in constants)
        if count > _MOST_FOLDED_ELEMENTS:
            return None
        operands = [stored_values(each) * (count if each.is_splat else 1) for each in constants]
        numbers = numbers_of(constants[0].type.element_type)
        columns = self._each(self._compute_constant, numbers, operands)
        return list(map(_dense_attribute, columns, self.results))


def is_too_wide(type: Type) -> bool:
    """Whether folding numbers of this type could take megabytes, or minutes of long division."""
    scalar = scalar_of(type)
    return isinstance(scalar, IntegerType) and scalar.width > WIDEST_LISTED_ELEMENT


def _holds_scalars(constant: Attribute | None) -> bool:
    return isinstance(constant, DenseElementsAttr) and isinstance(
        constant.type.element_type, IntegerType | IndexType | FloatType
    )


def uniform_value(value: Value) -> Any:
    """The number that a constant scalar is, or that fills a constant splat; otherwise None."""
    constant = value.constant_attribute
    if constant is None or is_too_wide(value.type):
        return None
    if isinstance(constant, DenseElementsAttr):
        return stored_values(constant)[0] if constant.is_splat else None
    return scalar_value(constant)


def _scalar_attribute(number: Any, result: Value) -> Attribute:
    type = result.type
    if isinstance(type, FloatType):
        return FloatAttr.from_bits(numbers_of(type).to_bits(number), type)
    return IntegerAttr(number, type)


def _dense_attribute(elements: tuple[Any, ...], result: Value) -> Attribute:
    type = scalar_of(result.type)
    to_bits, size = numbers_of(type).to_bits, element_size(type)
    data = b"".join([to_bits(element).to_bytes(size, "little") for element in elements])
    return DenseElementsAttr.from_bytes(result.type, data)
