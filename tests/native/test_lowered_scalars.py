"""Each scalar operation gives in native code what it gives when it is evaluated."""

import itertools
import math

import pytest
from support.arith_cases import boundary_values

from pyir import Op, Value
from pyir.dialects import builtin, func
from pyir.errors import UndefinedResultError
from pyir.ir import (
    InsertionPoint,
    IntegerType,
    Operation,
    Result,
    VectorType,
    bf16,
    f16,
    f32,
    f64,
    i1,
    i8,
    i32,
    i64,
    index,
)
from pyir.native import JIT
from pyir.scalars import (
    Computation,
    Computes,
    FloatPredicate,
    Poison,
    Predicate,
    RoundingMode,
    Scalar,
    build_scalar,
)

S = Scalar
INTEGER_CASTS = {
    S.ZERO_EXTEND: i64,
    S.SIGN_EXTEND: i64,
    S.TRUNCATE: i1,
    S.RESIZE_S: i32,
    S.RESIZE_U: i32,
}
INTEGER_CASTS |= {S.SIGNED_TO_FLOAT: f32, S.UNSIGNED_TO_FLOAT: f64}
FLOAT_CASTS = {
    S.FLOAT_TO_SIGNED: i32,
    S.FLOAT_TO_UNSIGNED: i64,
    S.FLOAT_EXTEND: f64,
    S.FLOAT_TRUNCATE: f16,
}
MODES = {S.COMPARE: Predicate, S.FCOMPARE: FloatPredicate}


def op_name(computation):
    """The name of an op of a user's that says no more than what it computes."""
    scalar = computation.scalar
    name = f"stated.{scalar.name}.{getattr(computation.predicate, 'name', 'x')}".lower()
    fields = dict.fromkeys("abc"[: scalar.operand_count], Value)
    fields |= dict.fromkeys("xy"[: scalar.result_count], Result)
    trait = Computes(scalar, predicate=computation.predicate or "predicate")
    type(Op)("Stated", (Op,), {"__annotations__": fields}, name=name, traits=[trait])
    return name


def signature(scalar, type):
    """The types of the operands and the results, or None if `type` does not suit."""
    is_float, width = (
        not isinstance(type, IntegerType) and type is not index,
        getattr(type, "width", 64),
    )
    casts = FLOAT_CASTS if is_float else INTEGER_CASTS
    if scalar in casts:
        grows = casts[scalar].width > width
        wrong = {S.ZERO_EXTEND: not grows, S.SIGN_EXTEND: not grows, S.FLOAT_EXTEND: not grows}
        wrong |= dict.fromkeys([S.TRUNCATE, S.FLOAT_TRUNCATE], casts[scalar].width >= width)
        return None if wrong.get(scalar) else ([type], [casts[scalar]])
    if scalar is S.BITCAST:
        return ([type], [IntegerType(width)]) if is_float else None
    if scalar is S.SELECT:
        return [i1, type, type], [type]
    if scalar in FLOAT_CASTS | INTEGER_CASTS or (scalar is S.SWAP_BYTES and width % 16):
        return None
    if is_float != (scalar.value >= S.FCOMPARE.value) and scalar is not S.FREEZE:
        return None
    inputs = [type, i32] if scalar is S.FPOWER_INTEGER else [type] * scalar.operand_count
    if scalar in MODES or scalar.name.startswith("IS_"):
        return inputs, [i1]
    return inputs, [type, i1] if "OVERFLOW" in scalar.name else [type] * scalar.result_count


def values(type):
    return [each.value for each in boundary_values(type)]


def agree(scalar, type, ours, theirs):
    if isinstance(theirs, Poison):
        return True
    if not isinstance(ours, float):
        return ours == theirs
    if math.isnan(ours) or math.isnan(theirs):
        return math.isnan(ours) and math.isnan(theirs)
    if scalar.value > S.SQRT.value:  # C's library need not round correctly
        return math.isclose(ours, theirs, rel_tol={64: 1e-14, 32: 1e-6, 16: 1e-2}[type.width])
    may_differ_in_sign = scalar in (S.MIN_NUMBER, S.MAX_NUMBER)
    return ours == theirs and (
        may_differ_in_sign or math.copysign(1, ours) == math.copysign(1, theirs)
    )


def add_function(module, name, inputs, results, build):
    with InsertionPoint(module.body):
        function = func.Func(name, inputs, results)
    with InsertionPoint(function.entry_block):
        func.Return(build(function.arguments).results)


@pytest.mark.parametrize("type", [i1, i8, index, IntegerType(128), f16, f32, f64], ids=str)
def test_every_operation_on_boundary_values(type, llvmlite):
    module, cases = builtin.Module(), []
    for scalar in Scalar:
        for predicate in MODES.get(scalar, [None]) if (types := signature(scalar, type)) else ():
            name = op_name(computation := Computation(scalar, predicate=predicate))
            add_function(
                module, name, *types, lambda v, n=name, t=types: Operation.create(n, v, t[1])
            )
            cases.append((name, computation, *types))
    jit, wrong = JIT(module, level=0), []
    for name, computation, inputs, results in cases:
        for operands in itertools.product(*map(values, inputs)):
            try:
                expected = computation.evaluate(operands, inputs[0], results[0])
            except UndefinedResultError:
                continue
            expected = expected if len(results) > 1 else (expected,)
            got = jit.run(name, operands)
            if not all(map(agree, [computation.scalar] * 2, results, got, expected)):
                wrong.append((name, operands, got, expected))
    assert wrong[:10] == []


@pytest.mark.parametrize("target", [f32, f16, bf16], ids=str)
def test_truncation_rounds_as_its_mode_says(target, llvmlite):
    module = builtin.Module()
    computations = {
        mode.name: Computation(S.FLOAT_TRUNCATE, rounding=mode if mode.value else None)
        for mode in RoundingMode
    }
    for name, each in computations.items():
        add_function(
            module, name, [f64], [target], lambda v, c=each: build_scalar("arith", c, v, [target])
        )
    jit = JIT(module)
    numbers = [
        *values(f64),
        65520.0,
        *(1 + 2.0**-n + rest for n in (8, 11, 24) for rest in (0, 2**-40)),
    ]
    for (name, each), number in itertools.product(
        computations.items(), numbers + [-n for n in numbers]
    ):
        expected = each.evaluate([number], f64, target)
        assert agree(S.FLOAT_TRUNCATE, target, jit.call(name, number), expected), (name, number)


@pytest.mark.parametrize(
    "scalar", [S.FLOOR_DIV_S, S.POWER, S.MUL_EXTENDED_S, S.ERF, S.RSQRT], ids=str
)
def test_vectors_are_computed_row_by_row(scalar, llvmlite):
    element = f64 if scalar.value > S.FCOMPARE.value else i32
    type, module, computation = VectorType([2, 3], element), builtin.Module(), Computation(scalar)
    name, inputs, results = (
        op_name(computation),
        [type] * scalar.operand_count,
        [type] * scalar.result_count,
    )
    add_function(
        module, "f", inputs, results, lambda values: Operation.create(name, values, results)
    )
    operands = [(7, 1, 9, 4, 2, 3), (2, -3, -4, 1, 5, 3)][: len(inputs)]
    assert JIT(module).call("f", *operands) == computation.evaluate(operands, type)
