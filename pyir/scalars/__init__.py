"""Scalar operations: an op that states which one it computes folds, simplifies, runs and lowers."""

from pyir.scalars._bounds import ResultRange
from pyir.scalars._computation import Computation, Poison, computation_of, evaluate
from pyir.scalars._numbers import RoundingMode
from pyir.scalars._operations import FloatPredicate, Predicate, Scalar, ScalarFlag
from pyir.scalars._trait import Computes, build_scalar
from pyir.scalars._types import boolean_like, is_float_like, is_integer_like, shapes_agree

__all__ = [
    "Computation",
    "Computes",
    "FloatPredicate",
    "Poison",
    "Predicate",
    "ResultRange",
    "RoundingMode",
    "Scalar",
    "ScalarFlag",
    "boolean_like",
    "build_scalar",
    "computation_of",
    "evaluate",
    "is_float_like",
    "is_integer_like",
    "shapes_agree",
]
