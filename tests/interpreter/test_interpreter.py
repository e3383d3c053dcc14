"""The interpreter: calls, limits, errors, and the meaning of a user's ops."""

import math
import re
import struct
from fractions import Fraction

import pytest

import pyir
from pyir import Edge, Op, Value
from pyir.dialects import builtin, func
from pyir.interpreter import Interpreter, InterpreterError, StepLimitError
from pyir.ir import (
    FileLocation,
    InsertionPoint,
    NoTerminator,
    Pure,
    Results,
    Terminator,
    Values,
    edge,
    i64,
    region,
    result,
)

PROGRAM = """
func.func private @ask(i8) -> (i8, f32)
func.func @relay(%x: i8) -> (i8, f32) {
  %f = constant @ask : (i8) -> (i8, f32)
  %r:2 = call_indirect %f(%x) : (i8) -> (i8, f32)
  return %r#0, %r#1 : i8, f32
}
func.func @sum(%n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  cf.switch %n : i64, [default: ^more, 0: ^done(%zero : i64)]
^more:
  %one = arith.constant 1 : i64
  %less = arith.subi %n, %one : i64
  %rest = call @sum(%less) : (i64) -> i64
  %total = arith.addi %rest, %n : i64
  cf.br ^done(%total : i64)
^done(%r: i64):
  return %r : i64
}
func.func @swap(%a: i8, %b: i8, %again: i1) -> (i8, i8) {
  cf.br ^loop(%a, %b, %again : i8, i8, i1)
^loop(%x: i8, %y: i8, %go: i1):
  %false = arith.constant false
  cf.cond_br %go, ^loop(%y, %x, %false : i8, i8, i1), ^done
^done:
  return %x, %y : i8, i8
}
func.func @spin() {
  cf.br ^loop
^loop:
  cf.br ^loop
}
func.func @check(%holds: i1) {
  cf.assert %holds, "it must"
  return
}
"""


@pytest.fixture
def module():
    return pyir.parse(PROGRAM, filename="program.mlir")


def evaluate(text, *arguments):
    """Run one op, whose operands are %a, %b and %c. Each argument is a value and its type."""
    *values, returned = arguments
    inputs = ", ".join(f"%{name}: {type}" for name, (_, type) in zip("abc", values, strict=False))
    source = f"func.func @f({inputs}) -> {returned} {{\n%r = {text}\nreturn %r : {returned} }}"
    module = pyir.parse(source, filename="one.mlir")
    return Interpreter(module).call("f", *[value for value, _ in values])


def test_block_arguments_are_assigned_all_at_once(module):
    assert Interpreter(module).call("swap", 1, 255, True) == (-1, 1)


def test_call_returns_as_python_does_and_run_gives_a_tuple(module):
    interpreter = Interpreter(module)
    assert (interpreter.call("check", True), interpreter.call("sum", 3)) == (None, 6)
    assert interpreter.run("check", [True]) == ()
    assert interpreter.run(module.lookup_symbol("sum"), [3]) == (6,)


def test_calls_nest_deeper_than_pythons_stack(module):
    assert Interpreter(module).call("sum", 5000) == 5000 * 5001 // 2


def test_limits_stop_a_run_and_leave_the_interpreter_usable(module):
    interpreter = Interpreter(module, step_limit=1000, call_limit=20)
    with pytest.raises(StepLimitError, match=r"'cf\.br'.*1000 steps"):
        interpreter.call("spin")
    with pytest.raises(StepLimitError, match=r"'func\.call'.*20 calls"):
        interpreter.call("sum", 20)
    assert interpreter.call("sum", 19) == 190
    assert interpreter.call("check", True) is None
    assert interpreter.steps == 2


def test_externals_give_results_of_the_declared_types_and_may_call_back(module):
    interpreter = Interpreter(
        module, externals={"ask": lambda x: (interpreter.call("sum", x), 0.1)}
    )
    assert interpreter.call("relay", 20) == (
        210 - 256,
        struct.unpack("f", struct.pack("f", 0.1))[0],
    )


@pytest.mark.parametrize(
    ("externals", "call", "message"),
    [
        ({}, ("missing",), "there is no function @missing"),
        ({}, ("sum",), "expected 1 arguments for @sum, but got 0"),
        ({}, ("sum", "text"), "wrong arguments for @sum"),
        ({}, ("relay", 256), "256 is out of range for i8"),
        ({}, ("relay", 0), "program.mlir:5:10: error: 'func.call_indirect' op cannot run: @ask"),
        ({"ask": lambda x: x}, ("relay", 0), "expected 2 results from @ask, but got 1"),
        ({"ask": lambda x: (1, None)}, ("relay", 0), "f32 needs a number"),
        ({}, ("check", False), "assertion failed: it must"),
    ],
)
def test_a_bad_call_is_explained(module, externals, call, message):
    with pytest.raises(InterpreterError, match=re.escape(message)):
        Interpreter(module, externals=externals).call(*call)


def test_an_exception_of_an_external_keeps_its_kind_and_names_the_call(module):
    with pytest.raises(ZeroDivisionError) as caught:
        Interpreter(module, externals={"ask": lambda x: 1 // x}).call("relay", 0)
    (note,) = caught.value.__notes__
    assert "func.call_indirect" in note


def test_a_run_sees_edits_made_since_the_last(module):
    interpreter = Interpreter(module)
    assert interpreter.call("swap", 1, 2, False) == (1, 2)
    (leave,) = module.lookup_symbol("swap").walk(func.Return)
    leave.values = leave.values[::-1]
    assert interpreter.call("swap", 1, 2, False) == (2, 1)


@pytest.mark.parametrize(
    ("text", "a", "b", "message"),
    [
        ("arith.divui %a, %b : i8", 1, 0, "division by zero"),
        ("arith.remsi %a, %b : i8", 1, 0, "division by zero"),
        ("arith.floordivsi %a, %b : i8", -128, -1, "overflows"),
        ("arith.shli %a, %b : i8", 1, 8, "shift by 8"),
        ("arith.shrsi %a, %b : i8", 1, -1, "shift by 255"),
        ("arith.addi %a, %b overflow<nsw> : i8", 127, 1, "'nsw'"),
        ("arith.subi %a, %b overflow<nuw> : i8", 1, 2, "'nuw'"),
        ("arith.shrui %a, %b exact : i8", 6, 2, "'exact'"),
        ('"unknown.op"(%a, %b) : (i8, i8) -> i8', 0, 0, "no semantics"),
    ],
)
def test_what_is_undefined_is_reported_with_its_place(text, a, b, message):
    with pytest.raises(InterpreterError, match=f"^one.mlir:2:6: error: .*{message}") as caught:
        evaluate(text, (a, "i8"), (b, "i8"), "i8")
    assert caught.value.location is FileLocation("one.mlir", 2, 6)


def test_kept_promises_are_no_error():
    operands = (-2, "i8"), (1, "i8"), "i8"
    assert evaluate("arith.addi %a, %b overflow<nsw, nuw> : i8", *operands) == -1
    assert evaluate("arith.shrsi %a, %b exact : i8", *operands) == -1


def test_vectors_are_flat_tuples():
    grid, flags = "vector<2x2xi8>", "vector<2x2xi1>"
    a, b = ([[1, 2], [3, 127]], grid), ((1, 1, 1, 1), grid)
    assert evaluate(f"arith.addi %a, %b : {grid}", a, b, grid) == (2, 3, 4, -128)
    chosen = evaluate(
        f"arith.select %c, %a, %b : {flags}, {grid}", a, b, ([0, 1, 0, 1], flags), grid
    )
    assert chosen == (1, 2, 1, 127)
    assert evaluate(f"arith.select %c, %a, %b : {grid}", a, b, (False, "i1"), grid) == (1, 1, 1, 1)
    assert evaluate(f"arith.constant dense<7> : {grid}", grid) == (7, 7, 7, 7)


def test_wide_floats_are_exact():
    third = evaluate("arith.divf %a, %b : f80", (1, "f80"), (3.0, "f80"), "f80")
    assert third == Fraction(0xAAAAAAAAAAAAAAAB, 1 << 65)


def test_a_nan_keeps_its_payload():
    nan = evaluate("arith.bitcast %a : i32 to f32", (0x7F800123, "i32"), "f32")
    assert math.isnan(nan)
    assert evaluate("arith.bitcast %a : f32 to i32", (nan, "f32"), "i32") == 0x7F800123


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("to_nearest_even", [2048, -2048, math.inf, 0.0]),
        ("to_nearest_away", [2050, -2050, math.inf, 2**-24]),
        ("upward", [2050, -2048, math.inf, 2**-24]),
        ("downward", [2048, -2050, 65504, 0.0]),
        ("toward_zero", [2048, -2048, 65504, 0.0]),
    ],
)
def test_truncf_rounds_as_it_is_told(mode, expected):
    text = f"arith.truncf %a {mode} : f64 to f16"
    assert [evaluate(text, (x, "f64"), "f16") for x in (2049, -2049, 1e9, 2**-25)] == expected


def test_scaling_uses_only_the_exponent_of_the_scale():
    widen = "arith.scaling_extf %a, %b : f4E2M1FN, f32 to f32"
    assert evaluate(widen, (1.5, "f4E2M1FN"), (7.0, "f32"), "f32") == 6.0
    narrow = "arith.scaling_truncf %a, %b : f32, f8E8M0FNU to f4E2M1FN"
    assert evaluate(narrow, (-13.0, "f32"), (4.0, "f8E8M0FNU"), "f4E2M1FN") == -3.0


class Scope(Op, name="meaning.scope"):
    outputs: Results
    body = region([])

    def interpret(self, interpreter):
        return (yield interpreter.enter(self.body))


class Leave(Op, name="meaning.leave", traits=[Pure, Terminator]):
    values: Values


class Successor(Op, name="meaning.successor", traits=[Terminator]):
    x: Value
    dest: Edge = edge(produced=1)

    def interpret(self, interpreter, x, *forwarded):
        return self.dest, x + 1


class Forever(Op, name="meaning.forever", traits=[NoTerminator]):
    body = region([])

    def interpret(self, interpreter):
        while True:
            yield interpreter.enter(self.body)


class Forgetful(Op, name="meaning.forgetful"):
    result = result(i64)

    def interpret(self, interpreter):
        pass


def new_function(results):
    module = builtin.Module()
    with InsertionPoint(module.body):
        return module, func.Func("f", [i64], results)


def test_regions_nest_deeper_than_pythons_stack():
    module, function = new_function([i64])
    block, leave = function.entry_block, func.Return
    for _ in range(3000):
        with InsertionPoint(block):
            scope = Scope([i64])
            leave(scope.outputs)
        block, leave = scope.body.entry_block, Leave
    with InsertionPoint(block):
        Leave(function.arguments)
    assert Interpreter(module).call("f", 7) == 7


def test_a_terminator_may_produce_arguments():
    module, function = new_function([i64, i64])
    target = function.body.add_block([i64, i64])
    with InsertionPoint(function.entry_block):
        Successor(function.arguments[0], target(function.arguments[0]))
    with InsertionPoint(target):
        func.Return(target.arguments)
    assert Interpreter(module).call("f", 7) == (8, 7)


@pytest.mark.parametrize(
    ("kind", "message"), [(Forever, "limit of 50 steps"), (Forgetful, "values for 1 results")]
)
def test_an_op_that_misbehaves_is_named(kind, message):
    module, function = new_function([])
    with InsertionPoint(function.entry_block):
        kind()
        func.Return()
    with pytest.raises(InterpreterError, match=f"'{kind.op_name}'.*{message}"):
        Interpreter(module, step_limit=50).call("f", 0)


def test_a_buffer_that_is_passed_in_shows_what_was_stored():
    interpreter = Interpreter(
        pyir.parse("""
        func.func @set(%m: memref<2x?xi8>, %i: index, %x: i8) {
          memref.store %x, %m[%i, %i] : memref<2x?xi8>
          return
        }""")
    )
    buffer = interpreter.buffer([[1, 255], [3, 4]], pyir.parse_type("memref<2x?xi8>"))
    interpreter.call("set", buffer, 1, 9)
    assert buffer.tolist() == [[1, -1], [3, 9]]
