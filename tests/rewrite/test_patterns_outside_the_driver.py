"""Patterns applied to one op or in one walk, guards asked directly, and roots that are traits."""

import pytest

import pyir
from pyir import Edge, Op, Value, ir
from pyir.dialects import arith, cf, scf
from pyir.passes import Canonicalize
from pyir.rewrite import (
    RewritePattern,
    apply_patterns_once,
    canonicalization_patterns,
    folder,
    guards,
    pattern,
    walk_and_apply_patterns,
)


def function(body):
    return pyir.parse(f"func.func @f(%x: i32, %c: i1) {{\n{body}\nreturn\n}}")


def names(module):
    return [op.name.partition(".")[2] for op in module.lookup_symbol("f").body.walk()][:-1]


SUMS = """
%one = arith.constant 1 : i32
%a = arith.addi %x, %one : i32
%b = arith.addi %a, %x : i32
"""


@pattern
def add_to_sub(op: arith.AddI):
    return arith.SubI(op.lhs, op.rhs)


@pattern
def sub_to_mul(op: arith.SubI):
    return arith.MulI(op.lhs, op.rhs)


@pattern(benefit=2, when=guards.is_constant("rhs"))
def add_to_or(op: arith.AddI):
    return arith.OrI(op.lhs, op.rhs)


def test_the_best_pattern_is_applied_to_one_op_and_nothing_else_happens():
    module = function(SUMS)
    first, second = module.walk(arith.AddI)
    assert not apply_patterns_once(second, [add_to_or, sub_to_mul])
    assert apply_patterns_once(first, [add_to_sub, add_to_or])
    assert names(module) == ["constant", "ori", "addi"]


def test_a_pattern_can_be_applied_to_an_op_with_no_parent():
    mark = pattern(root="builtin.module")(lambda op: op.attributes.update(seen=1))
    module = function("")
    assert apply_patterns_once(module, [mark]) and not apply_patterns_once(module, [mark])


def test_a_walk_visits_each_reachable_op_once_and_no_new_one():
    module = function(f"{SUMS}return\n^dead:\n%d = arith.addi %d, %x : i32")
    assert walk_and_apply_patterns(module, [add_to_sub, sub_to_mul])
    assert names(module) == ["constant", "subi", "subi", "return", "addi"]


def test_a_guard_holds_however_a_pattern_or_a_folder_is_called():
    class Marks(RewritePattern):
        when = guards.is_constant("rhs")

        def match_and_rewrite(self, op: arith.AddI, rewriter):
            return "ran"

    class Wrap(Op, name="outside.wrap"):
        x: Value

        @folder(when=guards.is_constant("x"))
        def fold(self):
            return "ran"

    first, second = function(SUMS).walk(arith.AddI)
    assert [Marks().match_and_rewrite(op, None) for op in (first, second)] == ["ran", None]
    assert add_to_or(second) is add_to_or.match_and_rewrite(second, pyir.Rewriter()) is None
    with pyir.InsertionPoint(first):
        assert [Wrap(value).fold() for value in first.operands] == [None, "ran"]


def test_a_compiled_pattern_can_be_called_directly():
    (join,) = [each for each in canonicalization_patterns() if each.name == "join_blocks"]
    module = function("cf.br ^a\n^a:")
    join.match_and_rewrite(next(module.walk(cf.Branch)), pyir.Rewriter())
    assert names(module) == []


@pytest.mark.parametrize(
    ("root", "expected"),
    [(ir.Commutative, ["addi"] * 2), (ir.ReturnLike, ["return"]), (ir.ConstantLike, ["constant"])],
)
def test_a_root_may_be_a_trait_or_an_interface(root, expected):
    seen = []
    note = pattern(root=root)(lambda op: seen.append(op.name.partition(".")[2]))
    walk_and_apply_patterns(function(SUMS), [note])
    assert seen == expected


def test_guards_about_an_ops_surroundings():
    module = function("""
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        %two = arith.constant 2 : index
        scf.for %i = %zero to %two step %one { }
        scf.for %i = %zero to %two step %two { }
        scf.if %c { scf.if %c { } }""")
    zero, _, _, twice, once, outer, _ = module.lookup_symbol("f").entry_block.operations
    inner = outer.then_block.operations[0]
    for guard, yes, no in [
        (guards.repeats(), twice, once),
        (guards.follows(scf.For), once, twice),
        (guards.is_used_inside(0), outer, inner),
        (guards.is_used_around(0), inner, outer),
        (guards.defined_by(0, ir.ConstantLike), once, outer),
    ]:
        assert (guard.holds(yes), guard.holds(no)) == (True, False)
    assert guards.only_used_by("result", ir.LoopLike).holds(zero)
    assert not guards.only_used_by("result", scf.If).holds(zero)


class Fork(Op, name="forked.fork", traits=[ir.Terminator, ir.BranchOn("test")]):
    test: Value
    yes: Edge
    no: Edge


class LoudFork(Op, name="forked.loud", traits=[ir.Terminator, ir.Writes, ir.BranchOn("test")]):
    test: Value
    yes: Edge
    no: Edge


class Done(Op, name="forked.done", traits=[ir.ReturnLike]):
    pass


class When(Op, name="forked.when", traits=[ir.BranchOn("test"), ir.RegionFlow(["body", None])]):
    test: Value
    body = ir.region()


class Until(Op, name="forked.until", traits=[ir.BranchOn("test"), ir.RegionFlow.loop("body")]):
    test: Value
    body = ir.region()


@pytest.mark.parametrize(
    ("op", "truth", "left"),
    [("fork", "true", ["a"]), ("fork", "false", ["b"]), ("loud", "true", None)],
)
def test_any_dialects_branch_on_a_constant_is_folded(op, truth, left):
    module = function(f"""
        %t = arith.constant {truth}
        "forked.{op}"(%t)[^a, ^b] <{{operandSegmentSizes = array<i32: 1, 0, 0>}}> : (i1) -> ()
        ^a: "x.a"() : () -> ()
        return
        ^b: "x.b"() : () -> ()""")
    assert Canonicalize().run(module) is (left is not None)
    assert left is None or names(module) == left


@pytest.mark.parametrize(
    ("op", "truth", "left"),
    [("when", "true", ["a"]), ("when", "false", []), ("until", "true", None)],
)
def test_any_dialects_choice_of_a_region_is_folded(op, truth, left):
    module = function(f"""
        %t = arith.constant {truth}
        "forked.{op}"(%t) ({{ "x.a"() : () -> () "forked.done"() : () -> () }}) : (i1) -> ()""")
    assert Canonicalize().run(module) is (left is not None)
    assert left is None or names(module) == left
