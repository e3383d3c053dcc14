"""The operations on bits agree with those on Python numbers, and both with known answers."""

import itertools
import math
import random
import re

import pytest
from support import ROOT

from pyir.errors import InterpreterError, UndefinedResultError
from pyir.ir import FloatType, IntegerType, VectorType, f16, f32, f64, i1, i8, i32, i64
from pyir.scalars import (
    Computation,
    FloatPredicate,
    Poison,
    Predicate,
    RoundingMode,
    Scalar,
    ScalarFlag,
)
from pyir.scalars._computation import numbers_from
from pyir.scalars._compute import evaluate_bits
from pyir.scalars._numbers import numbers_of
from pyir.scalars._operations import REASONS

INTEGERS = [IntegerType(width) for width in (1, 3, 8, 32, 33, 63, 64)]
FIRST_UNDEFINED = list(REASONS).index("DIVISION_BY_ZERO")


def test_the_c_enums_mirror_the_python_ones():
    text = (ROOT / "pyir/scalars/_compute.pxd").read_text("utf-8")

    def members(name):
        return re.search(rf"cdef enum {name}:\n(.*?)\n\n", text, re.DOTALL)[1]

    for enum in (Scalar, Predicate, RoundingMode):
        names = re.findall(r"\w+", members(enum.__name__).replace("SCALAR_COUNT", ""))
        assert list(enumerate(names)) == [(each.value, each.name) for each in enum]
    assert re.findall(r"\w+", members("Outcome"))[:-2] == list(REASONS)
    flags = re.findall(r"(\w+) = (\d+)", members("ScalarFlag"))
    assert flags == [(each.name, str(each.value)) for each in ScalarFlag]


def type_pairs(scalar):
    name, floats = scalar.name, [f32, f64]
    if scalar in (Scalar.ZERO_EXTEND, Scalar.SIGN_EXTEND):
        return itertools.combinations(INTEGERS, 2)
    if scalar is Scalar.TRUNCATE:
        return itertools.combinations(INTEGERS[::-1], 2)
    if name.startswith("RESIZE"):
        return itertools.permutations(INTEGERS, 2)
    if name.endswith("TO_FLOAT"):
        return itertools.product(INTEGERS, floats)
    if name.startswith("FLOAT_TO"):
        return itertools.product(floats, INTEGERS)
    if name.startswith("IS_") or scalar is Scalar.FCOMPARE:
        return itertools.product(floats, [i1])
    special = {
        Scalar.BITCAST: [(i32, f32), (f64, i64)],
        Scalar.FLOAT_EXTEND: [(f32, f64)],
        Scalar.FLOAT_TRUNCATE: [(f64, f32)],
        Scalar.COMPARE: [(each, i1) for each in INTEGERS],
        Scalar.SELECT: [(i1, i1)],
        Scalar.SWAP_BYTES: [(i32, i32), (i64, i64)],
    }
    same = INTEGERS if scalar.value < Scalar.BITCAST.value else floats
    return special.get(scalar, [(each, each) for each in same])


def some_bits(type, rng):
    width = type.width
    if isinstance(type, FloatType) and rng.random() < 0.8:
        edges = [
            0.0,
            1.0,
            0.5,
            2.5,
            0.1,
            128.0,
            2.0**63,
            1e-46,
            1e39,
            1 + 2**-24,
            math.inf,
            math.nan,
        ]
        return numbers_of(type).to_bits(rng.choice(edges) * rng.choice([1, -1]))
    edges = [0, 1, 2, -1, -2, width - 1, width, 1 << width - 1, (1 << width - 1) - 1]
    if rng.random() < 0.5:
        return rng.choice(edges) % (1 << width)
    return rng.getrandbits(width) >> rng.choice([0, width // 2])


@pytest.mark.parametrize("scalar", [each for each in Scalar if each is not Scalar.FPOWER_INTEGER])
def test_bits_and_python_numbers_agree(scalar):
    rng, pairs = random.Random(scalar.value), list(type_pairs(scalar))
    for _ in range(400):
        source, target = rng.choice(pairs)
        flags = ScalarFlag(rng.getrandbits(13) & rng.getrandbits(13)) & scalar.possible_flags
        predicates = {Scalar.COMPARE: Predicate, Scalar.FCOMPARE: FloatPredicate}.get(
            scalar, [None]
        )
        rounding = rng.choice(list(RoundingMode)) if scalar is Scalar.FLOAT_TRUNCATE else None
        computation = Computation(scalar, flags, rng.choice(list(predicates)), rounding)
        bits = [some_bits(source, rng) for _ in range(scalar.operand_count)]
        outcome, *results = evaluate_bits(*numbers_from(computation), source, target, *bits)
        case = computation, source, target, bits
        try:
            values = computation.evaluate(
                [*map(numbers_of(source).from_bits, bits)], source, target
            )
        except UndefinedResultError:
            assert outcome >= FIRST_UNDEFINED, case
            continue
        values = values if isinstance(values, tuple) else (values,)
        if isinstance(values[0], Poison):
            assert 0 < outcome < FIRST_UNDEFINED, case
        else:
            expected = [numbers_of(target).to_bits(value) for value in values]
            assert (outcome, results[: len(values)]) == (0, expected), case


@pytest.mark.parametrize(
    ("scalar", "type", "operands", "expected"),
    [
        (Scalar.DIV_S, i8, (-7, 2), -3),
        (Scalar.FLOOR_DIV_S, i8, (-7, 2), -4),
        (Scalar.CEIL_DIV_S, i8, (7, 2), 4),
        (Scalar.REM_S, i8, (-7, 2), -1),
        (Scalar.DIV_U, i8, (-2, 2), 127),
        (Scalar.ADD_SATURATING_S, i8, (100, 100), 127),
        (Scalar.SUB_SATURATING_U, i8, (1, 2), 0),
        (Scalar.FUNNEL_SHL, i8, (0x12, 0x34, 12), 0x23),
        (Scalar.FUNNEL_SHR, i8, (0x12, 0x34, 0), 0x34),
        (Scalar.SWAP_BYTES, i32, (0x01020304,), 0x04030201),
        (Scalar.REVERSE_BITS, i8, (6,), 0x60),
        (Scalar.LEADING_ZEROS, IntegerType(128), (1,), 127),
        (Scalar.POWER, i32, (-1, -3), -1),
        (Scalar.MUL_EXTENDED_S, i8, (-128, 2), (0, -1)),
        (Scalar.ADD_OVERFLOW_U, i8, (-1, 1), (0, True)),
        (Scalar.ADD, IntegerType(8, False), (200, 1), 201),
        (Scalar.ROUND, f16, (-2.5,), -3.0),
        (Scalar.ROUND_EVEN, f64, (2.5,), 2.0),
        (Scalar.SQRT, f16, (9.0,), 3.0),
        (Scalar.FPOWER_INTEGER, f64, (-2.0, -3), -0.125),
        (Scalar.FMA, f64, (1 + 2**-30, 1 - 2**-30, -1.0), -(2.0**-60)),
        (Scalar.ADD, VectorType([2], i8), ((1, 127), (1, 1)), (2, -128)),
    ],
)
def test_known_answers(scalar, type, operands, expected):
    assert Computation(scalar).evaluate(operands, type) == expected


def test_poison_spreads_until_something_depends_on_it():
    poison = Computation(Scalar.SHL).evaluate((1, 8), i8)
    assert poison.reason == "a shift by 8 is too large for 8 bits"
    assert Computation(Scalar.AND).evaluate((poison, 0), i8) is poison
    assert Computation(Scalar.SELECT).evaluate((True, 3, poison), i1, i8) == 3
    assert Computation(Scalar.SELECT).evaluate((poison, 3, 3), i1, i8) is poison
    assert Computation(Scalar.FREEZE).evaluate((poison,), i8) == 0
    pair = VectorType([2], i8)
    assert Computation(Scalar.ADD).evaluate(((1, poison), (1, 1)), pair) == (2, poison)
    with pytest.raises(UndefinedResultError, match="division by poison"):
        Computation(Scalar.DIV_U).evaluate((1, poison), i8)
    assert issubclass(UndefinedResultError, InterpreterError)
