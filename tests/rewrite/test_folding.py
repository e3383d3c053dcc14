"""Folders, the constant pool, guards, and the definition of patterns."""

from collections.abc import Sequence

import pytest

import pyir
from pyir import DefinitionError, IRError, Listener, Op, Operation, Value
from pyir.dialects import arith, cf, func
from pyir.ir import (
    Commutative,
    ConstantLike,
    IntegerAttr,
    Pure,
    Results,
    VectorType,
    i1,
    i64,
    result,
)
from pyir.passes import Canonicalize
from pyir.rewrite import (
    apply_patterns_greedily,
    canonicalization,
    canonicalization_patterns,
    constant_materializer,
    folder,
    guards,
    pattern,
)
from pyir.rewrite._patterns import _canonicalizations

ANSWERS = []


class Oracle(Op, name="fld.oracle", traits=[Pure]):
    inputs: Sequence[Value]
    results: Results

    def fold(self):
        return ANSWERS[-1](self)


class Mix(Op, name="fld.mix", traits=[Pure, Commutative]):
    inputs: Sequence[Value]
    result = result(i64)


def function(body, arguments="%x: i64, %y: i64"):
    return pyir.parse(f"func.func @f({arguments}) {{\n{body}\nreturn\n}}")


def named(module, name):
    return [op for op in module.walk() if op.name == name]


def folded(answer, *types):
    """The operands of the user of an op with these result types, whose folder gives `answer`."""
    listed, values = ", ".join(types), ", ".join(f"%r#{n}" for n in range(len(types)))
    module = function(
        f'%r:{len(types)} = "fld.oracle"(%x, %y) : (i64, i64) -> ({listed})\n'
        f'"t.use"({values}) : ({listed}) -> ()'
    )
    ANSWERS.append(answer)
    try:
        assert apply_patterns_greedily(module).converged
    finally:
        ANSWERS.pop()
    module.verify()
    return list(named(module, "t.use")[0].operands)


@pytest.mark.parametrize(
    ("answer", "type", "text"),
    [
        (300, "i8", "44 : i8"),
        (0, "index", "0 : index"),
        (False, "i1", "false"),
        (2, "f32", "2.000000e+00 : f32"),
        (-0.0, "f64", "-0.000000e+00 : f64"),
        (257, "vector<2xi8>", "dense<1> : vector<2xi8>"),
        (IntegerAttr(7), "i64", "7 : i64"),
    ],
)
def test_a_number_becomes_a_constant_of_the_results_type(answer, type, text):
    (value,) = folded(lambda op: answer, type)
    assert isinstance(value.defining_op, arith.Constant)
    assert str(value.constant_attribute) == text


@pytest.mark.parametrize("type", ["tensor<?xi8>", "tensor<*xi8>"])
def test_a_number_of_unknown_shape_is_not_folded(type):
    assert folded(lambda op: 0, type)[0].defining_op.name == "fld.oracle"


def test_several_results_fold_wholly_or_in_part():
    first, second = folded(lambda op: [op.inputs[1], 5], "i64", "i64")
    assert (first.index, second.constant) == (1, 5)
    first, second = folded(lambda op: [None, 5], "i64", "i64")
    assert (first.defining_op.name, second.constant) == ("fld.oracle", 5)


def test_own_result_is_no_change_and_an_edit_in_place_is():
    def drop_one(op):
        op.inputs = op.inputs[1:]
        return op.results[0]

    assert len(folded(lambda op: op.results[0], "i64")[0].defining_op.operands) == 2
    assert len(folded(drop_one, "i64")[0].defining_op.operands) == 0


@pytest.mark.parametrize(
    ("answer", "type", "message"),
    [
        (lambda op: op.inputs[0], "i8", "of type i8 folded to"),
        (lambda op: 1.5, "i8", "cannot be 1.5"),
        (lambda op: 1, "!t.number", "no ConstantLike op of 'fld' or 'arith'"),
    ],
)
def test_a_wrong_answer_names_the_folder(answer, type, message):
    with pytest.raises((IRError, TypeError), match=message) as caught:
        folded(answer, type)
    assert "the folder of 'fld.oracle'" in caught.value.__notes__[0]


def test_a_dialects_own_constant_and_then_its_materializer_are_preferred():
    class Literal(Op, name="own.literal", traits=[ConstantLike]):
        value: int
        result = result(i64)

        def fold(self):
            raise AssertionError("a constant is never folded")

    class Seven(Op, name="own.seven", traits=[Pure]):
        result = result(i64)

        def fold(self):
            return 7

    def user_after_folding():
        module = function('%s = "own.seven"() : () -> i64\n"t.use"(%s) : (i64) -> ()')
        Canonicalize().run(module)
        return named(module, "t.use")[0].operands[0].defining_op

    assert user_after_folding().value == 7
    assert isinstance(user_after_folding(), Literal)
    constant_materializer("own")(lambda value, type: arith.Constant(value))
    assert isinstance(user_after_folding(), arith.Constant)
    constant_materializer("own")(lambda value, type: None)
    assert isinstance(user_after_folding(), Seven)


def test_constants_go_to_the_right_in_order():
    module = function("""
        %a = arith.constant 1 : i64
        %b = arith.constant 2 : i64
        %m = "fld.mix"(%b, %y, %a, %x) : (i64, i64, i64, i64) -> i64
        "t.use"(%m) : (i64) -> ()""")
    assert not apply_patterns_greedily(module, fold=False)
    assert apply_patterns_greedily(module)
    y, x, b, a = named(module, "fld.mix")[0].operands
    assert (y.index, x.index, b.constant, a.constant) == (1, 0, 2, 1)


SCATTERED = """
    %a = arith.constant 1 : i64 loc("a":1:1)
    %b = arith.constant 2 : i64 loc("b":1:1)
    "t.use"(%a, %b) : (i64, i64) -> ()
    %c = arith.constant 3 : i64 loc("c":1:1)
    "t.branch"(%c) [^next] : (i64) -> ()
  ^next:
    %d = arith.constant 4 : i64 loc("d":1:1)
    %e = arith.constant 2 : i64 loc("e":1:1)
    "t.use"(%d, %e) : (i64, i64) -> ()"""


def test_pooling_order_and_locations_are_mlirs():
    module = function(SCATTERED)
    assert not apply_patterns_greedily(module, cse_constants=False)
    assert apply_patterns_greedily(module)
    pooled = [(op.result.constant, str(op.location)) for op in module.walk(arith.Constant)]
    assert pooled == [
        (4, "loc(unknown)"),
        (3, 'loc("c":1:1)'),
        (1, 'loc("a":1:1)'),
        (2, "loc(unknown)"),
    ]


class Erasures(Listener):
    def __init__(self):
        self.blocks = 0

    def notify_block_erased(self, block):
        self.blocks += 1


def test_the_pool_outlasts_a_round_that_erased_blocks_and_forgets_what_went():
    module = function("""
        %kept = arith.constant 1 : i64
        %gone = arith.constant 2 : i64
        "t.use"(%kept) : (i64) -> ()
        cf.br ^loop(%gone : i64)
      ^loop(%dead: i64):
        "t.late"() : () -> ()
        "t.branch"() [^again, ^out] : () -> ()
      ^again:
        cf.br ^loop(%dead : i64)
      ^unreachable:
        cf.br ^out
      ^out:""")
    kept, gone = module.walk(arith.Constant)
    erasures = Erasures()

    @pattern(root="t.late")
    def in_second_round(op):
        if gone.is_erased:  # which region DCE does, at the end of the first round
            return Operation.create("t.user", [arith.Constant(1, i64), arith.Constant(2, i64)])

    outcome = apply_patterns_greedily(
        module, [in_second_round], max_iterations=2, listener=erasures
    )
    one, two = named(module, "t.user")[0].operands
    assert (outcome.iterations, erasures.blocks) == (2, 1)
    assert one is kept.result
    assert (two.constant, two.parent_block.is_entry) == (2, True)
    module.verify()


def test_a_pooled_constant_moves_up_for_a_user_put_before_it():
    @pattern(root="t.late")
    def use_at_start(op, rewriter):
        with rewriter.at(pyir.InsertionPoint.at_start(op.parent_block)):
            Operation.create("t.early", [arith.Constant(1, i64)])
        op.erase()

    module = function(
        '%a = arith.constant 1 : i64\n"t.use"(%a) : (i64) -> ()\n"t.late"() : () -> ()'
    )
    apply_patterns_greedily(module, [use_at_start])
    module.verify()
    assert len(list(module.walk(arith.Constant))) == 1


def test_a_constant_that_is_edited_is_not_mistaken_for_what_it_was():
    @pattern(root="t.late")
    def edit(op):
        op.operands[0].defining_op.value = IntegerAttr(5)
        return Operation.create("t.use", [op.operands[0], arith.Constant(1, i64)])

    module = function('%a = arith.constant 1 : i64\n"t.late"(%a) : (i64) -> ()')
    apply_patterns_greedily(module, [edit])
    assert [value.constant for value in named(module, "t.use")[0].operands] == [5, 1]


GUARDED = """
func.func @f(%x: i8, %c: i1, %v: vector<2xi8>, %f: f32, %unused: i8) {
  %ones = arith.constant -1 : i8
  %splat = arith.constant dense<1> : vector<2xi8>
  %minus_zero = arith.constant -0.0 : f32
  %a = arith.subi %x, %ones {a} : i8
  %b = arith.subi %ones, %ones {b} : i8
  %s = arith.subi %v, %splat {s} : vector<2xi8>
  %d = arith.subi %a, %x {d} : i8
  %e = arith.subf %f, %minus_zero {e} : f32
  %low, %high = arith.mulsi_extended %x, %x {m} : i8
  "t.nest"() ({
    "t.use"(%low, %b, %s, %d, %e) {u} : (i8, i8, vector<2xi8>, i8, f32) -> ()
  }) : () -> ()
  cf.cond_br %c, ^lone, ^twice {p}
^lone:
  cf.cond_br %c, ^twice, ^twice {q}
^twice:
  cf.cond_br %c, ^end, ^end {r}
^end:
  "t.other"() : () -> ()
  return
}"""


@pytest.mark.parametrize(
    ("guard", "expected"),
    [
        (guards.is_constant(), "abes"),
        (guards.is_constant("lhs"), "b"),
        (guards.is_constant(1, 255), "ab"),
        (guards.is_constant("rhs", -1, 7), "ab"),
        (guards.is_constant("rhs", 1), "s"),
        (guards.is_constant("rhs", -0.0), "e"),
        (guards.is_constant("rhs", 0.0, 0), ""),
        (guards.is_constant("rhs") & ~guards.is_constant("rhs", -1), "es"),
        (guards.all_constant(), "b"),
        (guards.same("lhs", "rhs"), "bm"),
        (guards.same("true_dest", "false_dest"), "qr"),
        (guards.same_type(0, 1), "abdemsu"),
        (guards.has_type(0, i1, VectorType), "pqrs"),
        (guards.defined_by("lhs", arith.SubI, where=guards.is_constant("rhs")), "d"),
        (guards.defined_by(None, "arith.subf") | guards.defined_by(9), "u"),
        (guards.defined_outside(), "u"),
        (guards.is_unused(), "m"),
        (guards.sole_edge(), "p"),
        (guards.sole_predecessor("false_dest"), "r"),
        (guards.is_used_in("condition", 0), "pq"),
        (guards.is_used_on_entry("condition"), "q"),
        (guards.target_is("true_dest", cf.CondBranch, where=guards.sole_predecessor()), "q"),
    ],
)
def test_guards(guard, expected):
    passed = set()
    spy = pattern(root=Operation, when=guard)(lambda op: passed.update(op.attributes))
    apply_patterns_greedily(pyir.parse(GUARDED), [spy], fold=False, region_simplify="disabled")
    assert "".join(sorted(passed)) == expected


def test_guards_on_regions():
    module = pyir.parse("""
        func.func @empty() { return }
        func.func @ignores(%x: i8) -> i8 { %c = arith.constant 1 : i8
          return %c : i8 }
        func.func @uses(%x: i8) -> i8 { %y = arith.muli %x, %x : i8
          return %y : i8 }""")

    def passing(guard):
        passed = []
        spy = pattern(root=func.Func, when=guard)(lambda op: passed.append(op.sym_name))
        apply_patterns_greedily(module, [spy])
        return passed

    assert passing(guards.is_empty("body")) == ["empty"]
    assert passing(guards.is_unused("body")) == ["ignores"]
    assert passing(guards.terminator_of("body", where=guards.defined_by(0, arith.MulI))) == ["uses"]


def test_mistakes_are_reported_at_definition():
    with pytest.raises(DefinitionError, match="annotate its op"):
        pattern(lambda op: None)
    with pytest.raises(DefinitionError, match=r"'left', which is no field of 'arith\.addi'"):
        pattern(root=arith.AddI, when=guards.is_constant("left"))(lambda op: None)
    with pytest.raises(DefinitionError, match="a root is given as root="):
        pattern(arith.AddI)
    with pytest.raises(TypeError, match="combine guards with"):
        guards.all_constant() or guards.is_unused()
    with pytest.raises(DefinitionError, match=r"'y', which is no field of 'fld\.bad'"):

        class Bad(Op, name="fld.bad"):
            x: Value

            @folder(when=guards.is_constant("y"))
            def fold(self):
                return None


def test_a_registered_pattern_joins_canonicalize_once(monkeypatch):
    monkeypatch.setattr("pyir.rewrite._patterns._canonicalizations", dict(_canonicalizations))
    text = '%m = "fld.mix"(%x) : (i64) -> i64\n"t.use"(%m) : (i64) -> ()'
    canonicalize, count = Canonicalize(), len(canonicalization_patterns())
    assert not canonicalize.run(function(text))
    for _ in range(2):

        @canonicalization
        def lone_mix(op: Mix):
            return op.inputs[0]

    assert len(canonicalization_patterns()) == count + 1
    assert canonicalize.run(function(text))
    assert not Canonicalize(disable_patterns="lone_mix").run(function(text))
    assert not Canonicalize(enable_patterns="none").run(function(text))
