"""The folders and patterns of arith, func and builtin: exact, sound, and as strong as MLIR's."""

import contextlib
import itertools
import random

import pytest
from support.arith_cases import CASTS, FLOAT_OPS, FLOATS, INTEGER_OPS, INTEGERS, boundary_cases

import pyir
from pyir.dialects import arith, builtin, func
from pyir.interpreter import Interpreter, InterpreterError
from pyir.ir import FloatType, InsertionPoint, IntegerType, VectorType, f16, f32, i1, i8, index
from pyir.passes import CSE, Canonicalize


def used_constants(module):
    return [[value.constant_attribute for value in use.operands] for use in module.walk("case.use")]


@pytest.mark.parametrize("type", [*INTEGERS, *FLOATS], ids=str)
def test_constants_fold_as_in_mlir(mlir, type):
    module, cases = boundary_cases(type)
    described = [
        (op.name, [value.constant_attribute for value in op.operands], op.results[0].type)
        for op in cases
    ]
    expected = used_constants(pyir.parse(mlir.opt(str(module), "--canonicalize")))
    Canonicalize().run(module)
    module.verify()
    differences = [
        (name, operands, ours, theirs)
        for (name, operands, target), ours, theirs in zip(
            described, used_constants(module), expected, strict=True
        )
        if ours != theirs and not is_known_difference(name, operands, target, theirs)
    ]
    assert differences == []
    assert sum(None not in results for results in expected) > len(cases) / 2


def is_known_difference(name, operands, target, theirs):
    if name == "arith.ceildivsi":  # MLIR gives up on the smallest number, though it is defined.
        smallest = min(each.signed_value for each in operands)
        return theirs == [None] and smallest in (-(2**7), -(2**31), -(2**63), -(2**127))
    # Which NaN stands for that of a type that has only one or two is not specified.
    value = operands[0].value
    is_conversion = name in ("arith.extf", "arith.truncf")
    return is_conversion and value != value and 8 in (operands[0].type.width, target.width)


def canonical(signature, body):
    """The body of a function after canonicalization, on one line and without types."""
    module = pyir.parse(f"func.func private @g(i8) -> i8\nfunc.func @f{signature} {{\n{body}\n}}")
    Canonicalize(test_convergence=True).run(module)
    module.verify()
    lines = str(module).splitlines()[3:-2]
    return "; ".join(line.strip().split(" : ")[0].replace("arith.", "") for line in lines)


@pytest.mark.parametrize(
    ("op", "lhs", "rhs"),
    [
        *[(op, 1, 0) for op in ("divsi", "divui", "remsi", "remui", "ceildivui", "floordivsi")],
        *[(op, -128, -1) for op in ("divsi", "ceildivsi", "floordivsi")],
        *[(op, 1, amount) for op in ("shli", "shrsi", "shrui") for amount in (8, -1)],
    ],
)
def test_what_is_undefined_is_left_alone(op, lhs, rhs):
    for type, wrap in (("i8", "{}"), ("vector<2xi8>", "dense<[1, {}]>")):
        body = f"""%a = arith.constant {wrap.format(lhs)} : {type}
            %b = arith.constant {wrap.format(rhs)} : {type}
            %r = arith.{op} %a, %b : {type}
            return %r : {type}"""
        assert f"= {op} " in canonical(f"() -> {type}", body)


@pytest.mark.parametrize(
    ("signature", "body", "expected"),
    [
        (
            "() -> vector<2xi8>",
            """%a = arith.constant dense<[1, 127]> : vector<2xi8>
            %b = arith.constant dense<1> : vector<2xi8>
            %r = arith.addi %a, %b : vector<2xi8>
            return %r : vector<2xi8>""",
            "%cst = constant dense<[2, -128]>; return %cst",
        ),
        (
            "() -> tensor<1000000000000xf32>",
            """%a = arith.constant dense<3> : tensor<1000000000000xi8>
            %r = arith.sitofp %a : tensor<1000000000000xi8> to tensor<1000000000000xf32>
            return %r : tensor<1000000000000xf32>""",
            "%cst = constant dense<3.000000e+00>; return %cst",
        ),
        (
            "() -> vector<2xf32>",
            """%c = arith.constant dense<[true, false]> : vector<2xi1>
            %a = arith.constant dense<1.0> : vector<2xf32>
            %b = arith.negf %a : vector<2xf32>
            %r = arith.select %c, %a, %b : vector<2xi1>, vector<2xf32>
            return %r : vector<2xf32>""",
            "%cst = constant dense<[1.000000e+00, -1.000000e+00]>; return %cst",
        ),
        (
            "() -> (tensor<0xi8>, tensor<0xi1>)",
            """%a = arith.constant dense<> : tensor<0xi8>
            %r:2 = arith.addui_extended %a, %a : tensor<0xi8>, tensor<0xi1>
            return %r#0, %r#1 : tensor<0xi8>, tensor<0xi1>""",
            "%cst = constant dense<>; %cst_0 = constant dense<>; return %cst, %cst_0",
        ),
        (
            "(%a: tensor<?xi8>) -> tensor<?xi8>",
            "%r = arith.subi %a, %a : tensor<?xi8>\nreturn %r : tensor<?xi8>",
            "%0 = subi %arg0, %arg0; return %0",
        ),
        (
            "(%a: i8) -> i8",
            """%c = arith.constant 100 : i8
            %0 = arith.addi %a, %c overflow<nsw> : i8
            %1 = arith.addi %0, %c overflow<nsw> : i8
            return %1 : i8""",
            "%c-56_i8 = constant -56; %0 = addi %arg0, %c-56_i8; return %0",
        ),
        (
            "(%a: i8, %b: i8) -> (i8, i8)",
            """%p = arith.muli %a, %b overflow<nsw> : i8
            %0 = arith.divsi %p, %b : i8
            %1 = arith.divui %p, %b : i8
            return %0, %1 : i8, i8""",
            "%0 = muli %arg0, %arg1 overflow<nsw>; %1 = divui %0, %arg1; return %arg0, %1",
        ),
        (
            "(%a: index) -> index",
            """%0 = arith.index_cast %a : index to i8
            %1 = arith.index_cast %0 : i8 to index
            return %1 : index""",
            "%0 = index_cast %arg0; %1 = index_cast %0; return %1",
        ),
        (
            "(%a: f32) -> (f32, f32)",
            """%zero = arith.constant 0.0 : f32
            %0 = arith.mulf %a, %zero fastmath<nnan,nsz> : f32
            %1 = arith.addf %a, %zero : f32
            return %0, %1 : f32, f32""",
            "%cst = constant 0.000000e+00; %0 = addf %arg0, %cst; return %cst, %0",
        ),
        (
            "(%a: i8) -> i8",
            """%f = constant @g : (i8) -> i8
            %r = call_indirect %f(%a) : (i8) -> i8
            return %r : i8""",
            "%0 = call @g(%arg0); return %0",
        ),
        (
            "(%a: i8, %b: f32) -> (i8, f32, i8)",
            """%0 = builtin.unrealized_conversion_cast %a, %b : i8, f32 to i64
            %1:2 = builtin.unrealized_conversion_cast %0 : i64 to i8, f32
            %2 = builtin.unrealized_conversion_cast %a : i8 to i8
            return %1#0, %1#1, %2 : i8, f32, i8""",
            "return %arg0, %arg1, %arg0",
        ),
    ],
)
def test_canonical_form(signature, body, expected):
    assert canonical(signature, body) == expected


@pytest.mark.parametrize("top_down", [True, False])
@pytest.mark.parametrize("length", [1, 2, 3])
@pytest.mark.parametrize(
    ("step", "type"),
    [
        ("arith.addi {}, %three : i8", "i8"),
        ("arith.subi %three, {} : i8", "i8"),
        ("arith.muli {}, %three : i8", "i8"),
        ("arith.xori {}, %true : i1", "i1"),
        ("arith.select %c, {}, %three : i8", "i8"),
        ("arith.negf {} : f32", "f32"),
    ],
)
def test_cycles_in_a_graph_region_converge(step, type, length, top_down):
    ring = [f"%v{n} = {step.format(f'%v{(n + 1) % length}')}" for n in range(length)]
    module = pyir.parse(
        '%three = arith.constant 3 : i8\n%true = arith.constant true\n%c = "demo.c"() : () -> i1\n'
        + "\n".join([*ring, f"%outside = {step.format('%v0')}"])
        + f'\n"demo.use"(%outside) : ({type}) -> ()'
    )
    Canonicalize(top_down=top_down, test_convergence=True).run(module)
    module.verify()


i3, i5 = IntegerType(3), IntegerType(5)
INPUT_TYPES = [i3, i3, i1, f16]
CAST_TARGETS = [i1, i3, i5, i8, IntegerType(16), index, f16, FloatType("bf16"), f32]
FAVOURITES = [arith.AddI, arith.SubI, arith.SubI, arith.MulI, arith.XOrI, arith.AndI, arith.OrI]


def grow(rng, values, shape):
    """Build a random op on recent values, so that ops often meet as patterns expect."""

    def shaped(type):
        return VectorType(shape, type) if shape else type

    def partner(type):
        element = type.element_type if shape else type
        if rng.random() < 0.6:
            return rng.choice([value for value in values if value.type is type][-3:])
        if isinstance(element, FloatType):
            return arith.Constant(rng.choice([0.0, -0.0, 1.0, float("-inf"), float("nan")]), type)
        return arith.Constant(rng.choice([0, 1] if element is i1 else [0, 1, -1, 2, 3, -4]), type)

    first = rng.choice(values[-2:] if rng.random() < 0.8 else values)
    is_float = isinstance(first.type.element_type if shape else first.type, FloatType)
    pair = rng.sample([first, partner(first.type)], 2)
    kind = rng.random()
    if kind < 0.2:
        for _ in range(20):
            with contextlib.suppress(TypeError):
                return rng.choice(CASTS)(first, shaped(rng.choice(CAST_TARGETS)))
    if kind < 0.33:
        compare = (
            (arith.CmpF, arith.CmpFPredicate) if is_float else (arith.CmpI, arith.CmpIPredicate)
        )
        return compare[0](rng.choice([*compare[1], *list(compare[1])[:2] * 3]), *pair)
    if kind < 0.45:
        return arith.Select(partner(shaped(i1)), partner(first.type), partner(first.type))
    if is_float:
        return arith.NegF(first) if kind < 0.6 else rng.choice(FLOAT_OPS)(*pair)
    return rng.choice(FAVOURITES if kind < 0.85 else INTEGER_OPS)(*pair)


def random_expressions(seed, count, shape=()):
    rng, module = random.Random(seed), builtin.Module()
    inputs = [VectorType(shape, type) if shape else type for type in INPUT_TYPES]
    for number in range(count):
        with InsertionPoint(module.body):
            function = func.Func(f"f{number}", inputs)
        values = rng.sample(list(function.arguments), len(inputs))
        with InsertionPoint(function.entry_block):
            for _ in range(rng.randint(2, 5)):
                values.append(rng.choice(grow(rng, values, shape).results))
            func.Return(values[-1:])
        function.function_type = pyir.ir.FunctionType(inputs, [values[-1].type])
    return module


def outcomes(module, inputs):
    interpreter = Interpreter(module)
    for function, arguments in itertools.product(module.body.operations, inputs):
        try:
            yield function.sym_name, arguments, repr(interpreter.run(function, arguments))
        except InterpreterError:
            yield function.sym_name, arguments, None


@pytest.mark.parametrize(("count", "shape"), [(1000, ()), (200, (1,))])
def test_random_expressions_keep_their_values(count, shape, seed=0):
    rng, floats = random.Random(seed), [0.0, -0.0, 1.5, -3.0, float("inf"), float("nan")]
    inputs = [(rng.randrange(8), rng.randrange(8), n % 2, x) for n, x in enumerate(floats)]
    inputs = [tuple([each] if shape else each for each in row) for row in inputs]
    module = random_expressions(seed, count, shape)
    before = list(outcomes(module, inputs))
    assert Canonicalize(test_convergence=True).run(module)
    module.verify()
    pairs = [pair for pair in zip(before, outcomes(module, inputs), strict=True) if pair[0][2]]
    assert len(pairs) > len(before) / 2
    assert [pair for pair in pairs if pair[0] != pair[1]] == []


def test_random_expressions_end_as_small_as_in_mlir(mlir):
    module = random_expressions(1, 1000)
    theirs = pyir.parse(mlir.opt(str(module), "--canonicalize", "--cse"))
    Canonicalize().run(module)
    CSE().run(module)
    assert len(list(module.walk())) == pytest.approx(len(list(theirs.walk())), rel=0.005)
