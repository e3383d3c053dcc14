"""A dialect's own `while` is simplified, and common mistakes in a dialect are reported."""

import warnings

import pytest
from support import little_language  # noqa: F401

import pyir
from pyir import Op, Value
from pyir.interpreter import Interpreter
from pyir.ir import (
    BranchOn,
    LoopLike,
    Pure,
    RecursiveEffects,
    RegionFlow,
    Results,
    ReturnLike,
    Values,
    Writes,
    f64,
    i1,
    i64,
    operand,
    region,
    result,
)
from pyir.passes import Canonicalize
from pyir.scalars import Computes, Scalar


def looping():
    flow = RegionFlow(["test"], {"test": ["body", None], "body": ["test"]}, passes="initial")
    return [flow, LoopLike("test", "body")]


class Loop(Op):
    initial: Values
    results: Results
    test = region()
    body = region()


class While(Loop, name="own.while", traits=[RecursiveEffects, *looping()]):
    pass


class LoggedWhile(Loop, name="own.logged_while", traits=[Writes, *looping()]):
    pass


class Decide(Op, name="own.decide", traits=[Pure, ReturnLike("values"), BranchOn("condition")]):
    condition: Value = operand(i1)
    values: Values


def loop(condition, name="while"):
    return pyir.parse(f"""
        func.func private @log(i64)
        func.func @f(%x: i64, %c: i1) -> (i64, i64) {{
          %true = arith.constant true
          %false = arith.constant false
          %seven = arith.constant 7 : i64
          %r:2 = "own.{name}"(%x, %x) ({{
          ^test(%a: i64, %b: i64):
            func.call @log(%a) : (i64) -> ()
            "own.decide"({condition}, %seven, %b) : (i1, i64, i64) -> ()
          }}, {{
          ^body(%a: i64, %b: i64):
            "little.give"(%b, %a) : (i64, i64) -> ()
          }}) : (i64, i64) -> (i64, i64)
          return %r#0, %r#1 : i64, i64
        }}""")


def test_a_loop_whose_test_always_fails_is_just_its_test():
    module, logged = loop("%false"), []
    Canonicalize().run(module)
    module.verify()
    assert not any(module.walk(While))
    assert Interpreter(module, externals={"log": logged.append}).call("f", 3, True) == (7, 3)
    assert logged == [3]


@pytest.mark.parametrize(
    ("condition", "name"), [("%true", "while"), ("%c", "while"), ("%false", "logged_while")]
)
def test_a_loop_that_may_repeat_or_has_effects_stays(condition, name):
    module = loop(condition, name)
    Canonicalize().run(module)
    assert any(module.walk(f"own.{name}"))


CALLS = """
"little.define"() <{sym_name = "f", type = (i64) -> i64}> ({
^entry(%x: i64):
  %y = "little.apply"(%x) <{function = @f}> : (i64) -> i64
  "little.give"(%x) : (i64) -> ()
}) : () -> ()
"""


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("type = (i64)", "type = (f64)", r"says \(f64\)"),
        ("(%x: i64)", "(%x: i64, %z: i1)", r"body that takes \(i64, i1\)"),
        ('give"(%x) : (i64)', 'give"() : ()', r"'little.give' that gives \(\)"),
        ("(%x) <{function = @f}> : (i64)", "() <{function = @f}> : ()", r"passes \(\)"),
        ("@f}> : (i64) -> i64", "@f}> : (i64) -> i1", r"has the results \(i1\)"),
    ],
)
def test_bodies_and_calls_must_fit_the_signature(right, wrong, message):
    pyir.parse(CALLS)
    with pytest.raises(pyir.VerificationError, match=message):
        pyir.parse(CALLS.replace(right, wrong))


@pytest.mark.parametrize(
    ("scalar", "right", "wrong"), [(Scalar.ABS, i64, f64), (Scalar.FABS, f64, i64)]
)
def test_an_operation_must_suit_its_operands(scalar, right, wrong):
    class Magnitude(Op, name="own.magnitude", traits=[Computes(scalar)]):
        x: Value
        result = result(like="x")

    text = 'func.func @f(%x: {0}) {{ %y = "own.magnitude"(%x) : ({0}) -> {0} return }}'
    pyir.parse(text.format(right))
    with pytest.raises(pyir.VerificationError, match=f"computes {scalar.name}, .* on {wrong}"):
        pyir.parse(text.format(wrong))


@pytest.mark.parametrize(
    ("format", "count"),
    [
        ("$x attr-dict $body", 1),
        ("attr-dict $x $body", 1),
        ("attr-dict (`(` $x^ `)`)? $body", 1),
        ("attr-dict (`(` $x^ `)`) : (`none`)? $body", 0),
        ("attr-dict `(` $x `)` $body", 0),
        ("$x attr-dict-with-keyword $body", 0),
        ("$x $body attr-dict", 0),
    ],
)
def test_a_format_in_which_a_region_looks_like_attributes_gets_a_warning(format, count):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")

        class Scope(Op, name="own.scope"):
            x: Values = operand(i64)
            body = region()
            syntax = format

    assert sum("attr-dict-with-keyword" in str(each.message) for each in caught) == count
