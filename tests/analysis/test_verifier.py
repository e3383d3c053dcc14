"""The verifier: each rule, agreement with MLIR, messages, and checks written in Python."""

import random

import pytest
from support.random_cfg import random_cfg_module

import pyir
from pyir import Block, InsertionPoint, Op, Operation, Value, VerificationError
from pyir.dialects import builtin
from pyir.ir import NoTerminator, Trait, declare_ops, i32, operand, region

DEFINE, USE = '%v = "t.define"() : () -> i32', '"t.use"(%v) : (i32) -> ()'


def function(*lines):
    return "\n".join(["func.func @f(%a: i32, %c: i1) {", *lines, "}"])


def nest(*lines):
    return "\n".join(["scf.execute_region {", *lines, "scf.yield", "}"])


INVALID = {
    "use first": (function(USE, DEFINE, "return"), "operand #0 does not dominate this use"),
    "own result": (function("%v = arith.addi %a, %v : i32", "return"), "#1 does not dominate"),
    "nested use first": (function(nest(nest(USE)), DEFINE, "return"), "does not dominate"),
    "own result inside": (
        function("%v = scf.execute_region -> i32 { scf.yield %v : i32 }", "return"),
        "does not dominate",
    ),
    "inner value": (function(USE, nest(DEFINE), "return"), "does not dominate"),
    "one arm": (
        function("cf.cond_br %c, ^a, ^b", "^a:", DEFINE, "cf.br ^b", "^b:", nest(USE), "return"),
        "does not dominate",
    ),
    "from unreachable": (
        function("cf.br ^b", "^a:", DEFINE, "cf.br ^b", "^b:", USE, "return"),
        "does not dominate",
    ),
    "nested in unreachable": (
        function("return", "^a:", nest(USE), DEFINE, "return"),
        "does not dominate",
    ),
    "isolation": (
        f'{DEFINE}\n"builtin.module"() ({{ "t.op"() ({{ {USE} }}) : () -> () }}) : () -> ()',
        "isolated from above",
    ),
    "no terminator": (function("%0 = arith.addi %a, %a : i32"), "block with no terminator"),
    "empty block": (function("return", "^a:"), "empty block"),
    "empty block of an unknown op": ('"t.op"() ({^a: ^b:}) : () -> ()', "empty block"),
    "early terminator": (function("return", "return"), "must be the last operation"),
    "early branch": (function('"t.br"()[^a] : () -> ()', "return", "^a: return"), "must terminate"),
    "entry as target": (
        '"t.op"() ({^a: "t.br"()[^a] : () -> ()}) : () -> ()',
        "entry block, which may not have predecessors",
    ),
    "edge count": (
        function("cf.br ^a(%a : i32)", "^a: return"),
        "1 operands for successor #0, but target block has 0",
    ),
    "edge type": (
        function("cf.cond_br %c, ^a(%c : i1), ^a(%a : i32)", "^a(%b: i1): return"),
        "type mismatch for bb argument #0 of successor #1",
    ),
    "two blocks": ('"builtin.module"() ({^a: ^b:}) : () -> ()', "0 or 1 blocks"),
    "same symbol": (function("return") * 2, "redefinition of symbol named 'f'"),
    "visibility": (
        '"builtin.module"() <{sym_name = "m", sym_visibility = "all"}> ({^a:}) : () -> ()',
        "visibility expected",
    ),
    "symbol outside a table": (function("func.func private @g()", "return"), "SymbolTable trait"),
    "fields": (function('%0 = "arith.addi"(%a) : (i32) -> i32', "return"), "expects 2 operands"),
}
VALID = {
    "graph region": f"{USE}\n{DEFINE}",
    "unknown op's region": function(f'"t.op"() ({{ {USE} {DEFINE} }}) : () -> ()', "return"),
    "unknown terminator": function('"t.stop"() : () -> ()'),
    "later block dominates": function(
        "cf.br ^b", "^a:", nest(USE), "return", "^b:", DEFINE, "cf.br ^a"
    ),
    "unreachable": function("return", "^a:", USE, "%v = arith.addi %v, %v : i32", "return"),
    "unreachable use of an inner value": function("return", "^a:", USE, nest(DEFINE), "return"),
    "empty regions": '"t.op"() ({}, {^a:}, {}) : () -> ()',
}


@pytest.mark.parametrize("case", INVALID)
def test_invalid(case):
    text, message = INVALID[case]
    module = pyir.parse(text, verify=False)
    with pytest.raises(VerificationError, match=message):
        module.verify()


@pytest.mark.parametrize("case", VALID)
def test_valid(case):
    assert pyir.parse(VALID[case], verify=False).verify() is None


def test_mlir_agrees_on_the_cases(mlir):
    assert [case for case, (text, _) in INVALID.items() if mlir.accepts(text)] == []
    assert mlir.accepts("\n".join(f"module {{\n{text}\n}}" for text in VALID.values()))


def test_mlir_agrees_on_rewired_operands(mlir):
    verdicts = []
    for seed in range(40):
        rng = random.Random(seed)
        module = pyir.parse(random_cfg_module(seed, blocks=5))
        user = rng.choice([op for op in module.walk() if op.operands])
        values = [value for op in module.walk() for value in op.results]
        visible = [v for v in values if v.parent_region.is_ancestor(user.parent_region)]
        if not visible or user.operands[-1].type is not i32:
            continue
        user.operands[-1] = rng.choice(visible)
        try:
            module.verify()
        except VerificationError:
            verdicts.append(False)
        else:
            verdicts.append(True)
        assert verdicts[-1] == mlir.accepts(module.to_text(generic=True)), seed
    assert min(verdicts.count(True), verdicts.count(False)) > 5


def error_of(op):
    with pytest.raises(VerificationError) as caught:
        op.verify()
    return str(caught.value)


def test_the_message_names_the_op_and_both_places():
    module = pyir.parse(function(USE, DEFINE, "return"), filename="in.mlir", verify=False)
    assert error_of(module) == (
        "in.mlir:2:1: error: 't.use' op operand #0 does not dominate this use\n"
        "in.mlir:3:6: note: operand defined here"
    )


@pytest.mark.parametrize(
    ("location", "start"),
    [
        ('callsite("x"("a.py":1:2) at "b.py":3:4)', "a.py:1:2: error: "),
        ('fused["x", "b.py":3:4 to 5:6]', "b.py:3:4: error: "),
        ('"x"', 'loc("x"): error: '),
        ("unknown", "error: "),
    ],
)
def test_the_place_is_found_in_any_location(location, start):
    module = pyir.parse(function(f"{USE} loc({location})", DEFINE, "return"), verify=False)
    assert error_of(module).startswith(start)
    if ".py" not in start:
        assert "op 0 of block 0 in region 0 of 'func.func', within \"f\"" in error_of(module)


def test_links_that_only_the_api_can_make():
    module = builtin.Module()
    loose = Operation.create("t.define", [], [i32])
    user = module.body.append(Operation.create("t.use", [loose]))
    assert "in no block" in error_of(module)
    other = builtin.Module()
    other.body.append(loose)
    assert "defined outside the region" in error_of(module)
    del loose, other
    assert "operand #0 is null" in error_of(module)
    user.erase()
    target = Block()
    module.body.append(Operation.create("t.br", successors=[target]))
    assert "block of a different region" in error_of(module)
    del target
    assert "successor #0 is null" in error_of(module)


def test_an_inner_op_is_checked_in_its_surroundings():
    module = pyir.parse(function(DEFINE, nest(USE), "return"))
    define, scope, _ = module.body.operations[0].regions[0].entry_block.operations
    scope.verify()
    define.move_after(scope)
    assert "does not dominate" in error_of(scope)


def make_checked(action):
    class Watched(Trait):
        def verify(self, op):
            return action(op, "trait")

    class Checked(Op, name="verifier.checked", traits=[Watched(), NoTerminator]):
        x: Value = operand(i32)
        body = region()

        def verify_op(self):
            action(self, "op")

    text = """%v = "t.define"() : () -> i32
        "verifier.checked"(%v) ({
          "verifier.checked"(%v) ({^a:}) {t.id = "inner"} : (i32) -> ()
        }) {t.id = "outer"} : (i32) -> ()"""
    return pyir.parse(text, filename="in.mlir", verify=False)


def test_python_checks_run_inner_first_and_only_on_sound_structure():
    calls = []
    module = make_checked(lambda op, who: calls.append((op.attributes["t.id"].value, who)))
    module.verify()
    assert calls == [("inner", "trait"), ("inner", "op"), ("outer", "trait"), ("outer", "op")]
    module.body.append(Operation.create("verifier.checked"))
    assert "expects 1 operands" in error_of(module)
    assert len(calls) == 4


def test_a_check_that_returns_false_does_not_pass():
    with pytest.raises(TypeError, match="must raise VerificationError"):
        make_checked(lambda op, who: False).verify()


def raising(error):
    def action(op, who):
        raise error

    return make_checked(action)


def test_errors_of_python_checks_name_the_op():
    start = "in.mlir:3:11: error: 'verifier.checked' op"
    assert error_of(raising(VerificationError("is odd"))) == f"{start} is odd"
    assert error_of(raising(IndexError("no such"))) == f"{start} is malformed: no such"
    with pytest.raises(ZeroDivisionError) as caught:
        raising(ZeroDivisionError()).verify()
    assert "verifier.checked" in caught.value.__notes__[0]


def test_a_check_cannot_edit():
    module = make_checked(lambda op, who: op.erase())
    assert "cannot be edited now" in error_of(module)
    module.body.operations[1].erase()
    module.verify()


def test_any_depth():
    declare_ops("verifier.nest", [NoTerminator])
    module = builtin.Module()
    block = module.body
    value = block.append(Operation.create("t.define", [], [i32])).result
    for _ in range(50_000):
        with InsertionPoint(block):
            op = Operation.create("verifier.nest", [value], [i32], regions=1)
        block = op.regions[0].add_block()
    module.verify()
    block.append(Operation.create("t.use", [op]))
    assert "does not dominate" in error_of(module)
