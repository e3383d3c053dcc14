"""The types that arith ops take: scalars, and vectors and tensors of them.

The docstring of a predicate is what the verifier says that a type must be.
"""

from pyir.ir import (
    FloatType,
    IntegerType,
    MemRefType,
    ShapedType,
    Type,
    VectorType,
    i1,
    index,
)
from pyir.scalars._constants import CONTAINERS


def scalar_of(type: Type) -> Type:
    return type.element_type if isinstance(type, CONTAINERS) else type


def element_of(type: Type) -> Type:
    """As `scalar_of`, but also for a memref, which two of the casts take."""
    return type.element_type if isinstance(type, ShapedType) else type


def boolean_like(type: Type) -> Type:
    """`i1`, in the shape of `type`."""
    return type.with_element_type(i1) if isinstance(type, CONTAINERS) else i1


def is_boolean_like(type: Type) -> bool:
    """Bool-like."""
    return scalar_of(type) is i1


def is_fixed_width_like(type: Type) -> bool:
    """Signless-fixed-width-integer-like."""
    scalar = scalar_of(type)
    return isinstance(scalar, IntegerType) and scalar.is_signless


def is_integer_like(type: Type) -> bool:
    """Signless-integer-like."""
    return scalar_of(type) is index or is_fixed_width_like(type)


def is_float_like(type: Type) -> bool:
    """Floating-point-like."""
    return isinstance(scalar_of(type), FloatType)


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
    if not isinstance(first, ShapedType) or not isinstance(second, ShapedType):
        return isinstance(first, ShapedType) == isinstance(second, ShapedType)
    if isinstance(first, MemRefType) and isinstance(second, MemRefType):
        return first.rank == second.rank and all(
            one is None or other is None or one == other
            for one, other in zip(first.shape, second.shape, strict=True)
        )
    if isinstance(first, VectorType) and isinstance(second, VectorType):
        return (first.shape, first.scalable_dims) == (second.shape, second.scalable_dims)
    return type(first) is type(second) and first.shape == second.shape
