"""The rules that `Canonicalize` applies. They lead to the forms that MLIR's arith prefers."""

from __future__ import annotations

from collections.abc import Iterator

from pyir.rewrite.rules._rule import Rule, RuleSet
from pyir.rewrite.rules._terms import (
    add,
    compare,
    fdiv,
    fmul,
    fneg,
    resize_s,
    resize_u,
    select,
    shr_u,
    sign_extend,
    term,
    truncate,
    width,
    zero_extend,
)
from pyir.rewrite.rules._vocabulary import NSW, NUW, b, c, d, equality, fits, relation, x, y, z
from pyir.scalars import Scalar, ScalarFlag


@RuleSet
def merge_offsets() -> Iterator[Rule]:
    """`(x + 1) + 2` is `x + 3`, `5 - (x - 1)` is `6 - x`, and so on."""
    yield Rule((x + c) + d, (x + (c + d)).keeping(NUW).keeping(NSW, when=fits(c + d, NSW)))
    yield Rule((x - c) + d, x + (d - c))
    yield Rule((c - x) + d, (c + d) - x)
    yield Rule((x + c) - d, x + (c - d))
    yield Rule((x - c) - d, x - (c + d))
    yield Rule((c - x) - d, (c - d) - x)
    yield Rule(d - (x + c), (d - c) - x)
    yield Rule(d - (x - c), (d + c) - x)
    yield Rule(d - (c - x), x + (d - c))


@RuleSet
def merge_factors() -> Iterator[Rule]:
    """`(x * 2) * 3` is `x * 6`."""
    yield Rule((x * c) * d, x * (c * d))


@RuleSet
def add_negated_rhs() -> Iterator[Rule]:
    """`x + y * -1` is `x - y`."""
    yield Rule(add(x, y * -1).in_order(), x - y)


@RuleSet
def add_negated_lhs() -> Iterator[Rule]:
    """`y * -1 + x` is `x - y`."""
    yield Rule(add(y * -1, x).in_order(), x - y)


@RuleSet
def cancel_minuend() -> Iterator[Rule]:
    """`(x - y) - x` is `0 - y`."""
    yield Rule((x - y) - x, -y)


@RuleSet
def negate_comparison() -> Iterator[Rule]:
    """`not (x < y)` is `x >= y`."""
    yield Rule(~compare(relation, x, y), compare(relation.negated, x, y))


@RuleSet
def extend_after_bitwise() -> Iterator[Rule]:
    """`ext(x) & ext(y)` is `ext(x & y)`."""
    for extend in (zero_extend, sign_extend):
        for bitwise in (Scalar.AND, Scalar.OR, Scalar.XOR):
            yield Rule(term(bitwise, extend(x), extend(y)), extend(term(bitwise, x, y)))


@RuleSet
def compare_unextended() -> Iterator[Rule]:
    """`ext(x) == ext(y)` is `x == y`."""
    for extend in (zero_extend, sign_extend):
        yield Rule(compare(equality, extend(x), extend(y)), compare(equality, x, y))


@RuleSet
def extend_unsigned_once() -> Iterator[Rule]:
    """The sign bit of a number that was widened with zeros is zero."""
    yield Rule(sign_extend(zero_extend(x)), zero_extend(x))


@RuleSet
def cast_signed_to_index_once() -> Iterator[Rule]:
    """The cast to `index` extends by itself."""
    yield Rule(resize_s(sign_extend(x)), resize_s(x))


@RuleSet
def cast_unsigned_to_index_once() -> Iterator[Rule]:
    """The cast to `index` extends by itself."""
    yield Rule(resize_u(zero_extend(x)), resize_u(x))


@RuleSet
def extend_less() -> Iterator[Rule]:
    """Dropping some of the bits that an extension added is a shorter extension."""
    for extend in (zero_extend, sign_extend):
        yield Rule(truncate(extend(x)), extend(x))


@RuleSet
def take_high_bits_unsigned() -> Iterator[Rule]:
    """If a truncation drops just the bits that a shift brought in, zeros will do for those."""
    yield Rule(high := truncate(x >> c), truncate(shr_u(x, c)), c == width(x) - width(high))


@RuleSet
def bitcast_once() -> Iterator[Rule]:
    """Two bitcasts are one."""
    yield Rule(term(Scalar.BITCAST, term(Scalar.BITCAST, x)), term(Scalar.BITCAST, x))


@RuleSet
def cancel_signs() -> Iterator[Rule]:
    """`-x * -y` is `x * y`."""
    for operation in (fmul, fdiv):
        negated = operation(fneg(x), fneg(y))
        yield Rule(negated, operation(x, y).keeping(ScalarFlag.FAST, of=negated))


@RuleSet
def select_without_not() -> Iterator[Rule]:
    """Swapping the choices undoes a negated condition."""
    yield Rule(select(~b, x, y), select(b, y, x))


@RuleSet
def select_once() -> Iterator[Rule]:
    """A choice within a choice on the same condition is already made."""
    yield Rule(select(b, select(b, x, y), z), select(b, x, z))
    yield Rule(select(b, x, select(b, y, z)), select(b, x, z))


@RuleSet
def select_as_extension() -> Iterator[Rule]:
    """A choice between 1 and 0 is the condition, or its negation, as a number."""
    yield Rule(select(b, 0, 1), ~b)
    yield Rule(select(b, 1, 0), zero_extend(b))
    yield Rule(select(b, 0, 1), zero_extend(~b))


CANONICAL = tuple(each for each in list(globals().values()) if isinstance(each, RuleSet))
