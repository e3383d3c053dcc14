"""The variables and shorthands that the shipped rules share."""

from __future__ import annotations

from pyir.rewrite.rules._terms import (
    Predicates,
    Term,
    compare,
    constants,
    count_ones,
    is_defined,
    known_ones,
    known_zeros,
    variables,
    width,
)
from pyir.scalars import Predicate, ScalarFlag

x, y, z, b = variables("x y z b")
c, d, e = constants("c d e")

NSW, NUW, EXACT, NNEG = ScalarFlag.NSW, ScalarFlag.NUW, ScalarFlag.EXACT, ScalarFlag.NNEG

relation = Predicates(*Predicate)
equality = Predicates("eq ne")
signed_order, unsigned_order = Predicates("slt sle sgt sge"), Predicates("ult ule ugt uge")

# One term for each, so that a rule which mentions one twice asks once.
x_zeros, x_ones, y_zeros, y_ones = known_zeros(x), known_ones(x), known_zeros(y), known_ones(y)


def below(a: Term | int, limit: Term | int) -> Term:
    return compare(Predicate.ULT, a, limit)


def smallest(like: Term) -> Term:
    """The least signed number, which is the sign bit alone."""
    return (1 << width(like) - 1).like(like)


def is_power_of_two(a: Term) -> Term:
    return count_ones(a) == 1


def fits(operation: Term, flag: ScalarFlag) -> Term:
    """The condition that an operation on constants does not wrap."""
    return is_defined(operation.having(flag))


def covers(mask: Term, bits: Term) -> Term:
    return bits & ~mask == 0
