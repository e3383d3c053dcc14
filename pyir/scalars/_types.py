"""Constraints for ops that take numbers, or vectors and tensors of them.

The docstring of a predicate is what the verifier says that a type must be.
"""

from pyir.ir import FloatType, IntegerType, ShapedType, Type, VectorType, i1, index
from pyir.scalars._constants import CONTAINERS, element_of


def boolean_like(type: Type) -> Type:
    """`i1`, in the shape of `type`."""
    return type.with_element_type(i1) if isinstance(type, CONTAINERS) else i1


def is_integer_like(type: Type) -> bool:
    """Signless-integer-like."""
    scalar = element_of(type)
    return scalar is index or (isinstance(scalar, IntegerType) and scalar.is_signless)


def is_float_like(type: Type) -> bool:
    """Floating-point-like."""
    return isinstance(element_of(type), FloatType)


def shapes_agree(first: Type, second: Type) -> bool:
    """Whether an op could pair up the elements of two types. A dynamic size agrees with any."""
    if not isinstance(first, ShapedType) or not isinstance(second, ShapedType):
        return isinstance(first, ShapedType) == isinstance(second, ShapedType)
    if isinstance(first, VectorType) and isinstance(second, VectorType):
        return (first.shape, first.scalable_dims) == (second.shape, second.scalable_dims)
    if type(first) is not type(second):
        return False
    if first.shape is None or second.shape is None:
        return True
    return first.rank == second.rank and all(
        one is None or other is None or one == other
        for one, other in zip(first.shape, second.shape, strict=True)
    )
