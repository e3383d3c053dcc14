"""The trait `Computes`: what it implies, how it reads flags and predicates, and building ops."""

from enum import Enum

import pytest

import pyir
from pyir.analysis import is_pure, is_speculatable
from pyir.dialects import arith
from pyir.ir import (
    Block,
    Commutative,
    InsertionPoint,
    Op,
    Value,
    attribute,
    declare_ops,
    i1,
    i32,
    i64,
    operand,
    result,
)
from pyir.scalars import (
    Computation,
    Computes,
    FloatPredicate,
    Predicate,
    Scalar,
    ScalarFlag,
    build_scalar,
    computation_of,
    evaluate,
)


class Order(Enum):
    SGT, EQ = range(2)


class Pair(Op):
    lhs: Value = operand(i64)
    rhs: Value = operand(i64)


class Plus(Pair, name="facts.plus", traits=[Computes(Scalar.ADD, nsw="safe")]):
    safe: bool = False
    result = result(i64)


class Less(Pair, name="facts.less", traits=[Computes(Scalar.COMPARE, predicate=Predicate.SLT)]):
    result = result(i1)


class Ordered(Pair, name="facts.ordered", traits=[Computes(Scalar.COMPARE, predicate="order")]):
    order: Order = attribute()
    result = result(i1)


declare_ops("bare.add", [Computes(Scalar.ADD, flags="overflow")])
declare_ops("bare.or", [Computes(Scalar.OR, disjoint="isDisjoint")])
declare_ops("bare.fcmp", [Computes(Scalar.FCOMPARE, flags="math")])


@pytest.fixture
def pair():
    block = Block([i64, i64])
    with InsertionPoint.at_end(block):
        yield tuple(block.arguments)


@pytest.mark.parametrize(
    ("name", "properties", "expected"),
    [
        ("add", "overflow = 2 : i32", Computation(Scalar.ADD, ScalarFlag.NUW)),
        ("add", "overflow = #bare.flags<nsw>", Computation(Scalar.ADD, ScalarFlag.NSW)),
        ("add", "overflow = #bare.answer<none>", Computation(Scalar.ADD)),
        ("or", "isDisjoint", Computation(Scalar.OR, ScalarFlag.DISJOINT)),
        (
            "fcmp",
            "math = #bare.fastmath<fast>, predicate = 4",
            Computation(Scalar.FCOMPARE, ScalarFlag.FAST, FloatPredicate.OLT),
        ),
        (
            "fcmp",
            "math = #bare.fastmath<none>, predicate = #bare<test une>",
            Computation(Scalar.FCOMPARE, predicate=FloatPredicate.UNE),
        ),
        ("fcmp", "predicate = 16", None),
        ("fcmp", "", None),
    ],
)
def test_flags_and_predicates_are_read_in_each_form(name, properties, expected):
    t = "f32" if name == "fcmp" else "i32"
    module = pyir.parse(
        f'%a = "x.y"() : () -> {t}\n"bare.{name}"(%a, %a) <{{{properties}}}> : ({t}, {t}) -> i32'
    )
    assert computation_of(next(iter(module.walk(f"bare.{name}")))) == expected


def test_the_trait_makes_an_op_pure_and_gives_it_a_meaning(pair):
    total = Plus(*pair)
    assert is_pure(total) and total.has_trait(Commutative)
    assert not Less(*pair).has_trait(Commutative)
    assert evaluate(total, 2, 3) == 5
    assert evaluate(Ordered(*pair, Order.SGT), 1, -1) is True


@pytest.mark.parametrize(
    ("kind", "divisor", "expected"),
    [
        (arith.DivSI, 2, True),
        (arith.DivSI, -1, False),
        (arith.RemUI, -1, True),
        (arith.RemUI, 0, False),
    ],
)
def test_a_division_is_speculatable_only_by_a_harmless_constant(pair, kind, divisor, expected):
    assert is_speculatable(kind(pair[0], arith.Constant(divisor))) is expected
    assert not is_speculatable(kind(*pair))


def test_the_op_of_a_dialect_is_built_with_the_flags_that_it_can_hold(pair):
    wanted = Computation(Scalar.ADD, ScalarFlag.NSW | ScalarFlag.NUW)
    assert computation_of(build_scalar("arith", wanted, pair, [i64])) == wanted
    assert build_scalar("facts", wanted, pair, [i64]).safe
    assert not build_scalar("facts", Scalar.ADD, pair, [i64]).safe
    for predicate, kind in ((Predicate.SLT, Less), (Predicate.EQ, Ordered)):
        test = Computation(Scalar.COMPARE, predicate=predicate)
        assert isinstance(built := build_scalar("facts", test, pair, [i1]), kind)
        assert computation_of(built) == test


def test_nothing_is_built_that_the_dialect_lacks(pair):
    unsigned = Computation(Scalar.COMPARE, predicate=Predicate.ULT)
    assert build_scalar("facts", unsigned, pair, [i1]) is None
    assert build_scalar("facts", Scalar.ADD, pair, [i32]) is None
    assert build_scalar("facts", Scalar.SUB, pair, [i64]) is None
    assert isinstance(build_scalar(Plus(*pair), Scalar.SUB, pair, [i64]), arith.SubI)


def test_mistakes_in_the_trait_are_refused():
    with pytest.raises(pyir.DefinitionError, match="EXACT means nothing on ADD"):
        Computes(Scalar.ADD, exact="exact")
    with pytest.raises(pyir.DefinitionError, match="has 1 single operand"):

        class Wrong(Pair, name="facts.wrong", traits=[Computes(Scalar.ABS)]):
            result = result(i64)
