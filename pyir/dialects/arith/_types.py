"""The types that arith ops take: scalars, and vectors and tensors of them.

The docstring of a predicate is what the verifier says that a type must be.
"""

from pyir.ir import (
    FloatType,
    IntegerType,
    MemRefType,
    RankedTensorType,
    ShapedType,
    Type,
    UnrankedTensorType,
    VectorType,
    i1,
)
from pyir.scalars import is_integer_like, shapes_agree

_CONTAINERS = (VectorType, RankedTensorType, UnrankedTensorType)


def scalar_of(type: Type) -> Type:
    return type.element_type if isinstance(type, _CONTAINERS) else type


def element_of(type: Type) -> Type:
    """As `scalar_of`, but also for a memref, which two of the casts take."""
    return type.element_type if isinstance(type, ShapedType) else type


def is_boolean_like(type: Type) -> bool:
    """Bool-like."""
    return scalar_of(type) is i1


def is_fixed_width_like(type: Type) -> bool:
    """Signless-fixed-width-integer-like."""
    scalar = scalar_of(type)
    return isinstance(scalar, IntegerType) and scalar.is_signless


def is_index_castable(type: Type) -> bool:
    """Signless-integer-like or memref of signless-integer."""
    if isinstance(type, MemRefType):
        return not isinstance(type.element_type, ShapedType) and is_integer_like(type.element_type)
    return is_integer_like(type)


def is_bitcastable(type: Type) -> bool:
    """Signless-integer-or-float-like or memref of signless-integer or float."""
    scalar = type.element_type if isinstance(type, MemRefType) else scalar_of(type)
    return isinstance(scalar, FloatType) or (isinstance(scalar, IntegerType) and scalar.is_signless)


def have_same_shape(first: Type, second: Type) -> bool:
    """Whether two types differ at most in their elements, as the two sides of a cast may."""
    if not isinstance(first, RankedTensorType) or not isinstance(second, RankedTensorType):
        return shapes_agree(first, second)
    return (first.shape, first.encoding) == (second.shape, second.encoding)
