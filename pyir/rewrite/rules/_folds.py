"""The rules that count as folding: they give an operand or a constant, or shorten one op.

The driver applies them to every op that states what it computes, whatever patterns it is given.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from pyir._storage._opinfo import OpInfo, op_info
from pyir.ir import Attribute, Operation, Value
from pyir.rewrite import _matching
from pyir.rewrite.guards import defined_by
from pyir.rewrite.rules._engine import ConstantFolder
from pyir.rewrite.rules._rule import Rule, RuleSet, stated_scalar
from pyir.rewrite.rules._terms import (
    Predicates,
    compare,
    div_s,
    div_u,
    fadd,
    fdiv,
    fmul,
    fneg,
    fsub,
    is_constant,
    max_s,
    max_u,
    min_s,
    min_u,
    rem_s,
    rem_u,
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
from pyir.rewrite.rules._vocabulary import NSW, NUW, b, c, relation, smallest, x, y
from pyir.scalars import Computes, FloatPredicate, Scalar, ScalarFlag, build_scalar, computation_of
from pyir.scalars._constants import element_of
from pyir.scalars._folding import fold_constants
from pyir.scalars._numbers import numbers_of


def _arithmetic() -> Iterator[Rule]:
    for same in (x + 0, x - 0, x * 1, (x - y) + y, (x + y) - y, y - (y - x)):
        yield Rule(same, x)
    for zero in (x - x, x * 0, rem_s(x, 1), rem_u(x, 1)):
        yield Rule(zero, 0)
    for quotient in (Scalar.DIV_S, Scalar.CEIL_DIV_S, Scalar.FLOOR_DIV_S, Scalar.CEIL_DIV_U):
        yield Rule(term(quotient, x, 1), x)
    for quotient in (Scalar.CEIL_DIV_S, Scalar.FLOOR_DIV_S):
        yield Rule(term(quotient, (x * y).having(NSW), y), x)
    yield Rule(div_u(x, 1), x)
    yield Rule(div_s((x * y).having(NSW), y), x)
    yield Rule(div_u((x * y).having(NUW), y), x)
    yield Rule(term(Scalar.CEIL_DIV_U, (x * y).having(NUW), y), x)
    for extremum, neutral, deciding in (
        (min_u, -1, 0),
        (max_u, 0, -1),
        (min_s, ~smallest(x), smallest(x)),
        (max_s, smallest(x), ~smallest(x)),
    ):
        yield Rule(extremum(x, x), x)
        yield Rule(extremum(x, neutral), x)
        yield Rule(extremum(x, c), c, c == deciding)


def _bitwise() -> Iterator[Rule]:
    for same in (x & x, x | x, x & -1, x | 0, x ^ 0, (x ^ y) ^ y, x << 0, x >> 0, shr_u(x, 0)):
        yield Rule(same, x)
    for zero in (x & 0, x & ~x, x ^ x):
        yield Rule(zero, 0)
    for ones in (x | -1, x | ~x):
        yield Rule(ones, -1)
    yield Rule((both := x & y) & x, both)
    yield Rule((either := x | y) | x, either)


def _casts() -> Iterator[Rule]:
    for extend in (zero_extend, sign_extend):
        yield Rule(extend(extend(x)), extend(x))
        yield Rule(truncate(extend(x)), x)
        yield Rule(truncate(extend(x)), truncate(x))
    yield Rule(truncate(truncate(x)), truncate(x))
    for there in (resize_s(x), resize_u(x)):
        yield Rule(resize_s(there), x, width(there) >= width(x))
        yield Rule(resize_u(there), x, width(there) >= width(x))
    yield Rule(term(Scalar.BITCAST, x), x)
    yield Rule(term(Scalar.FREEZE, frozen := term(Scalar.FREEZE, x)), frozen)


def _choices() -> Iterator[Rule]:
    yield Rule(compare(relation, x, x), compare(relation, 0, 0))
    yield Rule(
        compare(relation, x, y).in_order(),
        compare(relation.mirrored, y, x),
        is_constant(x) & ~is_constant(y),
    )
    for truth in (b != 0, b == 1, zero_extend(b) != 0, sign_extend(b) != 0):
        yield Rule(truth, b)
    yield Rule(select(1, x, y), x)
    yield Rule(select(0, x, y), y)
    yield Rule(select(b, x, x), x)
    yield Rule(select(b, 1, 0), b)
    # Only numbers: two pointers may be equal, and yet give access to different objects.
    yield Rule(select(x == y, x, y), y, width(x) > 0)
    yield Rule(select(x != y, x, y), x, width(x) > 0)


def _floats() -> Iterator[Rule]:
    for same in (fneg(fneg(x)), fadd(x, -0.0), fsub(x, 0.0), fmul(x, 1.0), fdiv(x, 1.0)):
        yield Rule(same, x)
    is_zero = compare(FloatPredicate.OEQ, c, 0.0)
    yield Rule(fmul(x, c).having(ScalarFlag.NNAN | ScalarFlag.NSZ), c, is_zero)
    yield Rule(term(Scalar.MINIMUM, x, math.inf), x)
    yield Rule(term(Scalar.MAXIMUM, x, -math.inf), x)
    for extremum in (Scalar.MINIMUM, Scalar.MAXIMUM, Scalar.MIN_NUMBER, Scalar.MAX_NUMBER):
        yield Rule(term(extremum, x, x), x)
    for extremum in (Scalar.MIN_NUMBER, Scalar.MAX_NUMBER):
        yield Rule(term(extremum, x, c), x, term(Scalar.IS_NAN, c))
    order = Predicates(*FloatPredicate)
    yield Rule(compare(order, x, c), compare(order, c, c), term(Scalar.IS_NAN, c))


@RuleSet
def identities() -> Iterator[Rule]:
    """All the rules that count as folding."""
    for topic in (_arithmetic, _bitwise, _casts, _choices, _floats):
        yield from topic()


def _skip_exact_extension(op: Operation) -> Value | Operation | None:
    """Whether an extension is exact depends on more than widths, so this is no rule."""
    middle, target = op.operands[0], op.result.type
    outer, inner = computation_of(op), middle.defining_op and computation_of(middle.defining_op)
    if outer is None or not inner or inner.scalar is not Scalar.FLOAT_EXTEND:
        return None
    source = middle.defining_op.operands[0]  # type: ignore[union-attr]
    first, second, last = (
        numbers_of(element_of(each.type)) for each in (source, middle, op.result)
    )
    if not second.includes(first):
        return None
    if source.type is target:
        return source
    dialect = op.name.partition(".")[0]
    return build_scalar(dialect, outer, [source], [target]) if first.width > last.width else None


def scalar_folders(info: OpInfo) -> list[_matching.Rule | None]:
    description = f"the folder of '{info.name}'"
    found: list[_matching.Rule | None] = [
        ConstantFolder(description),
        identities._rule(info, description),
    ]
    if stated_scalar(info) == Scalar.FLOAT_TRUNCATE.value:
        guard = defined_by(None, Computes)
        found.append(_matching.FunctionRule(description, guard, _skip_exact_extension, False, True))
    return found


def folded(op: Operation) -> Attribute | list[Attribute] | Value | None:
    if computation_of(op) is None:
        return None
    if (constants := fold_constants(op)) is not None:
        return constants[0] if len(constants) == 1 else constants
    group = identities._rule(op_info(op.name))
    return None if group is None else group.answer(op)
