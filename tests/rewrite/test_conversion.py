"""Dialect conversion: types to none, one or several, casts, signatures and failures."""

import copy
import pickle

import pytest

import pyir
from pyir import Op, Operation, Value
from pyir.dialects import arith
from pyir.errors import DefinitionError
from pyir.interpreter import Interpreter
from pyir.ir import IndexType, NoneType, Pure, TupleType, i32, i64, index, result
from pyir.native import ReconcileUnrealizedCasts
from pyir.rewrite import (
    CannotConvert,
    ConversionError,
    ConversionTarget,
    Listener,
    TypeConverter,
    apply_full_conversion,
    apply_partial_conversion,
    conversion,
    convert_signatures,
    pattern,
)
from pyir.rewrite.guards import is_constant

PAIR = TupleType([i32, i32])
CORE = ["func", "arith", "cf", "scf"]


class Pack(Op, name="conv.pack", traits=[Pure]):
    first: Value
    second: Value
    result = result(PAIR)


class Sum(Op, name="conv.sum", traits=[Pure]):
    pair: Value
    result = result(i32)


class Nothing(Op, name="conv.nothing", traits=[Pure]):
    result = result(NoneType())


@conversion(uniform=True)
def pack(op: Pack, operands):
    return operands.first, operands.second


@conversion(uniform=True)
def total(op: Sum, operands):
    return arith.AddI(*operands.pair)


@conversion
def nothing(op: Nothing, operands):
    return ()


PATTERNS = [pack, total, nothing, convert_signatures]


def types():
    return TypeConverter({PAIR: [i32, i32], NoneType(): []})


def parse(text):
    return pyir.parse(text.replace("PAIR", str(PAIR)))


def casts(module):
    return list(module.walk("builtin.unrealized_conversion_cast"))


PROGRAM = """
func.func @same(%u: none, %p: PAIR {a.b}, %c: i1 {a.c}) -> (PAIR, none) { return %p, %u
    : PAIR, none }
func.func @f(%x: i32, %c: i1) -> i32 {
  %one = arith.constant 1 : i32
  %u = "conv.nothing"() : () -> none
  %p = "conv.pack"(%x, %one) : (i32, i32) -> PAIR
  %q:2 = call @same(%u, %p, %c) : (none, PAIR, i1) -> (PAIR, none)
  cf.cond_br %c, ^loop(%q#1, %q#0 : none, PAIR), ^switch
^end(%e: PAIR):
  %s = "conv.sum"(%e) : (PAIR) -> i32
  return %s : i32
^loop(%v: none, %start: PAIR):
  %last = scf.for %i = %one to %x step %one iter_args(%r = %start) -> PAIR : i32 {
    %t = "conv.sum"(%r) : (PAIR) -> i32
    %n = "conv.pack"(%t, %i) : (i32, i32) -> PAIR
    scf.yield %n : PAIR
  }
  cf.br ^end(%last : PAIR)
^switch:
  %twice = "conv.pack"(%x, %x) : (i32, i32) -> PAIR
  cf.switch %x : i32, [default: ^end(%p : PAIR), 4: ^end(%twice : PAIR)]
}"""


def test_types_become_none_and_several_through_every_kind_of_signature():
    module = parse(PROGRAM)
    assert apply_full_conversion(module, ConversionTarget(CORE, types=types()), PATTERNS)
    module.verify()
    assert "tuple" not in str(module) and "none" not in str(module)
    assert "(%arg0: i32, %arg1: i32, %arg2: i1 {a.c}) -> (i32, i32)" in str(module)
    run = Interpreter(module).call
    assert [run("f", 4, True), run("f", 4, False), run("f", 7, False)] == [11, 8, 8]
    assert not apply_full_conversion(module, ConversionTarget(CORE, types=types()), PATTERNS)


def test_a_listener_hears_of_replayed_rewrites_too():
    class Recorder(Listener):
        def notify_operation_inserted(self, op, previous):
            names.append(op.name)

    names, target = [], ConversionTarget(CORE, types=types())
    apply_full_conversion(parse(PROGRAM), target, PATTERNS, listener=Recorder())
    assert names.count("arith.addi") == 2


def test_a_partial_conversion_leaves_casts_that_a_later_one_removes():
    module = parse(PROGRAM)
    apply_partial_conversion(module, ConversionTarget(illegal=Sum), [total], types())
    module.verify()
    assert len(casts(module)) == 2
    apply_partial_conversion(module, ConversionTarget(CORE, "conv", types=types()), PATTERNS)
    ReconcileUnrealizedCasts().run(module)
    assert not casts(module)
    assert Interpreter(module).call("f", 4, True) == 11


def test_a_uniform_pattern_runs_once_unless_its_operands_repeat():
    @conversion(root="arith.subi", uniform=True)
    def swap(op, operands):
        calls.append(op)
        return arith.DivSI(operands.rhs, operands.lhs)

    calls, module = (
        [],
        parse("""func.func @f(%a: i32, %b: i32) -> (i32, i32, i32) {
      %0 = arith.subi %a, %a : i32
      %1 = arith.subi %a, %b : i32
      %2 = arith.subi %b, %a : i32
      return %0, %1, %2 : i32, i32, i32
    }"""),
    )
    apply_partial_conversion(module, ConversionTarget(illegal="arith.subi"), [swap])
    assert Interpreter(module).call("f", 3, 12) == (1, 4, 0)
    assert len(calls) == 2
    assert [op.location.line for op in module.walk(arith.DivSI)] == [2, 3, 4]


def test_a_failure_lists_each_op_with_its_place_and_reason():
    @conversion(root="x.picky")
    def picky(op, operands):
        arith.Constant(1, i32)
        raise CannotConvert("it is odd")

    converter = TypeConverter()

    @converter.rule
    def refuse(type: IndexType):
        raise CannotConvert("no index here")

    text = """func.func @f(%i: index) {
      "x.picky"() : () -> ()
      "x.picky"(%i) : (index) -> ()
      "x.other"() : () -> ()
      "y.unknown"() : () -> ()
      return
    }"""
    module, target = pyir.parse(text, filename="a.mlir"), ConversionTarget("func", "x")
    before = str(module)
    with pytest.raises(ConversionError) as caught:
        apply_partial_conversion(module, target, [picky], converter)
    assert str(caught.value).splitlines() == [
        "a.mlir:2:7: error: 'x.picky' op is left: it is odd (picky)",
        "a.mlir:3:7: error: 'x.picky' op is left: no index here (picky)",
        "a.mlir:4:7: error: 'x.other' op is left: there is no pattern for it",
    ]
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert str(module) == before
    with pytest.raises(ConversionError) as caught:
        apply_full_conversion(module, target, [picky], converter)
    assert [op.name for op, _ in caught.value.failures][2:] == ["x.other", "y.unknown"]


def test_a_branch_that_cannot_be_edited_goes_through_a_block_of_the_old_types():
    module = parse("""func.func @f(%p: PAIR) -> i32 {
      "x.jump"(%p)[^next] : (PAIR) -> ()
    ^next(%q: PAIR):
      %s = "conv.sum"(%q) : (PAIR) -> i32
      return %s : i32
    }""")
    apply_partial_conversion(module, ConversionTarget(CORE), [total], types())
    target = ConversionTarget("x")
    target.add_legal("func.func", when=types().is_legal)
    apply_partial_conversion(module, target, PATTERNS, types())
    module.verify()
    blocks = module.lookup_symbol("f").body.blocks
    assert [[each.type for each in block.arguments] for block in blocks[1:]] == [[PAIR], [i32, i32]]


def test_a_branch_may_pass_a_block_its_own_arguments():
    module = parse("""func.func @f(%p: PAIR, %c: i1) {
      "x.jump"(%p, %c)[^loop] : (PAIR, i1) -> ()
    ^loop(%q: PAIR, %d: i1):
      cf.br ^loop(%q, %d : PAIR, i1)
    }""")
    target = ConversionTarget(["func", "x"])
    target.add_legal("cf", when=types().is_legal)
    apply_partial_conversion(module, target, [convert_signatures], types())
    module.verify()
    loop = module.lookup_symbol("f").body.blocks[-1]
    assert len(loop.arguments) == 3 and list(loop.terminator.operands) == list(loop.arguments)


def test_a_materializer_builds_real_ops_where_casts_would_stay():
    @conversion
    def widen(op: arith.MulI, operands):
        return arith.MulI(*operands.flat)

    text = "func.func @f(%a: index) -> index { %b = arith.muli %a, %a : index\nreturn %b : index }"
    converter, target = TypeConverter({index: i64}), ConversionTarget(CORE)
    target.add_legal(arith.MulI, when=converter.is_legal)
    with pytest.raises(ConversionError, match=r"nothing turns \(index\) into \(i64\)"):
        apply_full_conversion(parse(text), target, [widen], converter)
    converter.materializer(lambda values, types: arith.IndexCast(*values, *types))
    apply_full_conversion(module := parse(text), target, [widen], converter)
    assert Interpreter(module).call("f", 9) == 81


def test_ordinary_patterns_work_with_their_guards():
    @pattern(when=is_constant("rhs", 2))
    def double(op: arith.MulI):
        return arith.AddI(op.lhs, op.lhs)

    module = parse("""func.func @f(%a: i32) -> i32 {
      %two = arith.constant 2 : i32
      %b = arith.muli %a, %two : i32
      %c = arith.muli %b, %a : i32
      return %c : i32
    }""")
    assert apply_partial_conversion(module, ConversionTarget(), [double])
    assert [len(list(module.walk(kind))) for kind in (arith.AddI, arith.MulI)] == [1, 1]


def test_patterns_that_never_end_are_stopped():
    @conversion(root="x.again")
    def again(op, operands):
        Operation.create("x.again")
        return Operation.create("x.again")

    module = parse('"x.again"() : () -> ()')
    with pytest.raises(ConversionError, match="keep making"):
        apply_partial_conversion(module, ConversionTarget(), [again])


def test_an_exception_in_a_pattern_names_it_and_leaves_ir_that_prints():
    @conversion
    def broken(op: Sum, operands):
        return operands.misspelt

    module = parse(PROGRAM)
    with pytest.raises(AttributeError, match="no operand 'misspelt'") as caught:
        apply_full_conversion(module, ConversionTarget(CORE, types=types()), [broken, *PATTERNS])
    assert "broken" in caught.value.__notes__[0]
    assert "conv.sum" in str(module)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: conversion(lambda op, operands: None),
        lambda: conversion(root="x.y")(lambda op: None),
        lambda: ConversionTarget(legal=3),
        lambda: apply_full_conversion(parse(""), ConversionTarget(), [print]),
    ],
)
def test_mistaken_definitions_are_refused(mistake):
    with pytest.raises(DefinitionError):
        mistake()


def test_casts_are_matched_as_whole_lists_in_order():
    module = parse("""func.func @f(%p: PAIR) -> (PAIR, PAIR, PAIR) {
      %0:2 = builtin.unrealized_conversion_cast %p : PAIR to i32, i32
      %1 = builtin.unrealized_conversion_cast %0#0, %0#1 : i32, i32 to i64
      %2 = builtin.unrealized_conversion_cast %1 : i64 to PAIR
      %3 = builtin.unrealized_conversion_cast %0#1, %0#0 : i32, i32 to PAIR
      %4 = builtin.unrealized_conversion_cast %0#0 : i32 to PAIR
      return %2, %3, %4 : PAIR, PAIR, PAIR
    }""")
    assert ReconcileUnrealizedCasts().run(module)
    assert [cast.location.line for cast in casts(module)] == [2, 5, 6]
    assert not ReconcileUnrealizedCasts().run(module)


def test_converted_operands_can_be_copied():
    value = pyir.Operation.create("t.source", [], [pyir.ir.i32]).result
    operands = pyir.rewrite.Operands(pyir.Operation.create("t.sink", [value]), [(value,)])
    assert copy.copy(operands).flat == [value]


def test_a_type_may_be_nested_a_hundred_levels_deep():
    def nest(depth):
        return pyir.parse_type("(" * depth + "i32" + ") -> i32" * depth)

    assert TypeConverter().convert(nest(100)) == (nest(100),)
    with pytest.raises(CannotConvert, match="more than 100 levels"):
        TypeConverter().convert(nest(900))
