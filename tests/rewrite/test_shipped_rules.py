"""Every shipped rule is right at small widths, with poison, flags and all that may be known."""

import os
import random

import pytest

from pyir.dialects import arith, builtin, func
from pyir.interpreter import Interpreter, InterpreterError
from pyir.ir import FunctionType, InsertionPoint, i1, i8, i32, i64
from pyir.passes import Canonicalize
from pyir.rewrite.rules import check_rule
from pyir.rewrite.rules._canonical import CANONICAL
from pyir.rewrite.rules._folds import identities
from pyir.rewrite.rules._peepholes import PEEPHOLES
from pyir.scalars import Computation, Predicate, Scalar, ScalarFlag, build_scalar

WIDEST = int(os.environ.get("PYIR_RULE_WIDTH", "4"))
MOST_CASES = int(os.environ.get("PYIR_RULE_CASES", "65536"))
EXPRESSIONS = int(os.environ.get("PYIR_RULE_EXPRESSIONS", "400"))


@pytest.mark.parametrize("group", [identities, *CANONICAL, *PEEPHOLES], ids=lambda each: each.name)
def test_no_counterexample(group):
    rules = group.rules
    found = [(each, check_rule(each, range(1, WIDEST + 1), max_cases=MOST_CASES)) for each in rules]
    assert rules and [f"{each.name}: {case}" for each, case in found if case] == []


TYPES = [i1, i8, i32, i64]
BINARY = [*list(Scalar)[: Scalar.REM_U.value + 1], *list(Scalar)[: Scalar.SHR_U.value + 1] * 3]


def number(rng, type):
    power = 1 << rng.choice([rng.randrange(type.width), type.width - 1, 8, 32])
    chosen = rng.choice([0, 1, 1, -1, 2, 3, 7, -4, power, power - 1, -power, type.width - 1])
    return chosen % (1 << type.width)


def grow(rng, values):
    """Build a random op on recent values, so that ops often meet as rules expect."""

    def partner(type):
        if rng.random() < 0.5:
            return arith.Constant(number(rng, type), type).result
        return rng.choice([value for value in values if value.type is type][-3:])

    first, kind = rng.choice(values[-2:]), rng.random()
    target, operands, predicate = first.type, rng.sample([first, partner(first.type)], 2), None
    if kind < 0.25:
        target, operands = rng.choice([type for type in TYPES if type is not target]), [first]
        scalar = rng.choice([Scalar.ZERO_EXTEND, Scalar.SIGN_EXTEND])
        scalar = Scalar.TRUNCATE if target.width < first.type.width else scalar
    elif kind < 0.4:
        scalar, target, predicate = Scalar.COMPARE, i1, rng.choice(list(Predicate))
    elif kind < 0.5:
        scalar, operands = Scalar.SELECT, [partner(i1), partner(target), partner(target)]
    else:
        scalar = rng.choice(BINARY)
    flags = scalar.possible_flags & ScalarFlag(rng.getrandbits(5) & rng.getrandbits(5))
    wanted = Computation(scalar, flags, predicate)
    built = build_scalar(rng.choice(["llvm", "arith"]), wanted, operands, [target])
    return (built or build_scalar("arith", wanted, operands, [target])).result


def outcomes(module, inputs):
    interpreter = Interpreter(module)
    for function in module.body.operations:
        for arguments in inputs:
            try:
                yield interpreter.run(function, arguments)
            except InterpreterError:
                yield None


def test_together_they_stop_and_keep_the_values_of_random_expressions():
    rng, module = random.Random(EXPRESSIONS), builtin.Module()
    for count in range(EXPRESSIONS):
        with InsertionPoint(module.body):
            function = func.Func(f"f{count}", TYPES * 2)
        values = rng.sample(list(function.arguments), 8)
        with InsertionPoint(function.entry_block):
            for _ in range(rng.randint(2, 7)):
                values.append(grow(rng, values))
            func.Return(values[-1:])
        function.function_type = FunctionType(TYPES * 2, [values[-1].type])
    inputs = [[number(rng, type) for type in TYPES * 2] for _ in range(8)]
    before = list(outcomes(module, inputs))
    Canonicalize().run(module)
    size = len(list(module.walk()))
    Canonicalize(peepholes=True, test_convergence=True).run(module)
    module.verify()
    assert len(list(module.walk())) < size and before.count(None) < len(before) / 2
    pairs = enumerate(zip(before, outcomes(module, inputs), strict=True))
    assert [f"f{at // 8}" for at, (old, new) in pairs if old not in (None, new)] == []
