"""`-O2` serves a dialect that states a few facts about its ops and has no pass code."""

import pytest
from support import little_language as little

import pyir
from pyir.interpreter import Interpreter
from pyir.passes import Inline, Optimize, PassManager

# scale(x, k, unused) = x * k if k < 10 else x
# main(x, n) = the sum over i < n of scale(x, 2 + 1) + i
PROGRAM = """
"little.define"() <{sym_name = "scale", type = (i64, i64, i64) -> i64,
                    sym_visibility = "private"}> ({
^entry(%x: i64, %k: i64, %unused: i64):
  %v = "little.variable"() : () -> !little.place
  "little.set"(%x, %v) : (i64, !little.place) -> ()
  %ten = "little.number"() <{value = 10}> : () -> i64
  %small = "little.less"(%k, %ten) : (i64, i64) -> i1
  "little.choose"(%small)[^scale, ^end] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
^scale:
  %product = "little.times"(%x, %k) : (i64, i64) -> i64
  "little.set"(%product, %v) : (i64, !little.place) -> ()
  "little.jump"()[^end] : () -> ()
^end:
  %r = "little.get"(%v) : (!little.place) -> i64
  "little.give"(%r) : (i64) -> ()
}) : () -> ()
"little.define"() <{sym_name = "main", type = (i64, i64) -> i64}> ({
^entry(%x: i64, %n: i64):
  %zero = "little.number"() <{value = 0}> : () -> i64
  %one = "little.number"() <{value = 1}> : () -> i64
  %two = "little.number"() <{value = 2}> : () -> i64
  %sum = "little.variable"() : () -> !little.place
  %factor = "little.variable"() : () -> !little.place
  "little.set"(%zero, %sum) : (i64, !little.place) -> ()
  "little.set"(%two, %factor) : (i64, !little.place) -> ()
  "little.repeat"(%zero, %n, %one) ({
  ^body(%i: i64):
    %f = "little.get"(%factor) : (!little.place) -> i64
    %k = "little.plus"(%f, %one) : (i64, i64) -> i64
    %s = "little.apply"(%x, %k, %i) <{function = @scale}> : (i64, i64, i64) -> i64
    %old = "little.get"(%sum) : (!little.place) -> i64
    %term = "little.plus"(%s, %i) : (i64, i64) -> i64
    %new = "little.plus"(%old, %term) : (i64, i64) -> i64
    "little.set"(%new, %sum) : (i64, !little.place) -> ()
    "little.give"() : () -> ()
  }) : (i64, i64, i64) -> ()
  %total = "little.get"(%sum) : (!little.place) -> i64
  "little.give"(%total) : (i64) -> ()
}) : () -> ()
"""
INPUTS = [(5, 0), (5, 4), (-7, 11)]


def answers(module):
    return [Interpreter(module).call("main", *inputs) for inputs in INPUTS]


def test_it_is_inlined_promoted_propagated_and_hoisted():
    module = pyir.parse(PROGRAM)
    PassManager(Optimize(level=2).passes).run(module)
    assert answers(module) == [sum(3 * x + i for i in range(n)) for x, n in INPUTS]
    (main,) = module.walk(little.Define)
    assert {op.name.partition(".")[0] for op in main.walk()} == {"little"}
    assert not any(main.walk((little.Apply, little.Variable, little.Get, little.Set, little.Less)))
    (product,) = main.walk(little.Times)
    assert (product.parent_op, product.right.constant) == (main, 3)
    (loop,) = main.walk(little.Repeat)
    assert [type(op) for op in loop.body.walk()] == [little.Plus, little.Plus, little.Give]


@pytest.mark.parametrize("level", [1, 2])
def test_it_keeps_its_answers_and_its_dialect_when_nothing_is_inlined(level):
    module = pyir.parse(PROGRAM)
    passes = [each for each in Optimize(level).passes if not isinstance(each, Inline)]
    PassManager(passes).run(module)
    assert answers(module) == answers(pyir.parse(PROGRAM))
    assert len(module.lookup_symbol("scale").type.inputs) == (3 if level == 1 else 1)
