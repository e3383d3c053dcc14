"""Programs that look as if a memory, loop or branch pass could rewrite them, and what it may do."""

import pytest

import pyir
from pyir import Op, Value
from pyir.interpreter import Interpreter
from pyir.ir import (
    AllocatesSlot,
    Convergent,
    Extent,
    Loads,
    Pure,
    RecursiveEffects,
    RegionFlow,
    Result,
    Results,
    ReturnLike,
    Stores,
    Values,
    Writes,
    i32,
    operand,
    region,
    result,
)
from pyir.passes import LoopInvariantCodeMotion, PassManager


class Vote(Op, name="wary.vote", traits=[Pure, Convergent()]):
    value: Value
    result: Result


class Count(Op, name="wary.count", traits=[Pure]):
    value: Value
    result: Result


class Take(Op, name="wary.take", traits=[Loads("place"), Writes]):
    place: Value
    result: Result


class Splittable(AllocatesSlot):
    def extent(self, op):
        return Extent(size=2)

    def build_part(self, op, type):
        return Record(op.result.type).result


class Record(Op, name="wary.record", traits=[Splittable()]):
    result: Result


class LoadsField(Loads):
    def extent(self, op):
        return Extent(offset=op.position)


class StoresField(Stores):
    def extent(self, op):
        return Extent(offset=op.position)


class GetField(Op, name="wary.get", traits=[LoadsField("record")]):
    record: Value
    position: int
    result: Result


class SetField(Op, name="wary.set", traits=[StoresField("value", "record")]):
    value: Value
    record: Value
    position: int


class Once(Op, name="wary.once", traits=[RecursiveEffects, RegionFlow(["body"])]):
    results: Results
    body = region()


class OnceForIntegers(Op, name="wary.once_i32", traits=[RecursiveEffects, RegionFlow(["body"])]):
    results: Results = result(i32)
    body = region()


class Give(Op, name="wary.give", traits=[Pure, ReturnLike]):
    values: Values


class GiveIntegers(Op, name="wary.give_i32", traits=[Pure, ReturnLike]):
    values: Values = operand(i32)


def after(pipeline, text):
    module = pyir.parse(text.replace(";", "\n"))
    PassManager.parse(pipeline).run(module)
    module.verify()
    return module


def count(module, name):
    return len(list(module.walk(name)))


@pytest.mark.parametrize(
    ("first", "second", "loads"), [(1, 1, 1), (1, 2, 2), (-1, -2, 2), (1 << 41, 1 << 42, 2)]
)
def test_different_strides_are_different_places(first, second, loads):
    text = f"""func.func @f(%m: memref<16xi32>, %i: index) -> (i32, i32) {{
      %a = affine.load %m[symbol(%i) * {first} + 10] : memref<16xi32>
      %b = affine.load %m[symbol(%i) * {second} + 10] : memref<16xi32>
      return %a, %b : i32, i32 }}"""
    assert count(after("eliminate-redundant-loads", text), "affine.load") == loads


def test_a_slot_with_affine_accesses_is_split():
    text = """func.func @f(%x: i32, %y: i32) -> (i32, i32) {
      %one = arith.constant 1 : index
      %m = memref.alloca() : memref<2xi32>
      affine.store %x, %m[0] : memref<2xi32>
      affine.store %y, %m[%one] : memref<2xi32>
      %a = affine.load %m[1] : memref<2xi32>
      %b = affine.load %m[%one - 1] : memref<2xi32>
      return %a, %b : i32, i32 }"""
    module = after("sroa", text)
    assert count(module, "memref.alloca") == 2
    assert Interpreter(module).call("f", 3, 4) == (4, 3)


def test_an_access_with_its_own_offset_is_not_pointed_at_a_part():
    text = """func.func @f(%x: i32) -> i32 {
      %r = "wary.record"() : () -> !wary.place
      "wary.set"(%x, %r) <{position = 0}> : (i32, !wary.place) -> ()
      %v = "wary.get"(%r) <{position = 1}> : (!wary.place) -> i32
      return %v : i32 }"""
    assert count(after("sroa", text), Record) == 1


@pytest.mark.parametrize("pipeline", ["mem2reg", "eliminate-redundant-loads"])
def test_a_load_that_also_writes_stays(pipeline):
    text = """func.func @f(%x: i32) -> (i32, i32) {
      %m = memref.alloca() : memref<i32>
      memref.store %x, %m[] : memref<i32>
      %a = "wary.take"(%m) : (memref<i32>) -> i32
      %b = "wary.take"(%m) : (memref<i32>) -> i32
      return %a, %b : i32, i32 }"""
    assert count(after(pipeline, text), Take) == 2


@pytest.mark.parametrize(
    ("nest", "exit", "type", "slots"),
    [
        ("once", "give", "f32", 0),
        ("once_i32", "give_i32", "i32", 0),
        ("once_i32", "give", "f32", 1),
        ("once", "give_i32", "f32", 1),
    ],
)
def test_a_variable_is_carried_only_by_ops_that_take_its_type(nest, exit, type, slots):
    text = f"""func.func @f(%x: {type}) -> {type} {{
      %m = memref.alloca() : memref<{type}>
      "wary.{nest}"() ({{
        memref.store %x, %m[] : memref<{type}>
        "wary.{exit}"() : () -> ()
      }}) : () -> ()
      %v = memref.load %m[] : memref<{type}>
      return %v : {type} }}"""
    assert count(after("mem2reg", text), "memref.alloca") == slots


@pytest.mark.parametrize(("name", "changes"), [("count", True), ("vote", False)])
@pytest.mark.parametrize(
    ("pipeline", "body"),
    [
        ("loop-invariant-code-motion", "cf.br ^h; ^h: OP cf.cond_br %c, ^h, ^e"),
        ("control-flow-sink", "OP cf.cond_br %c, ^e, ^o; ^o: return %x : i32"),
        ("rotate-loops", "cf.br ^h; ^h: OP cf.cond_br %c, ^b, ^e; ^b: cf.br ^h"),
        (
            "jump-threading",
            """%t = arith.constant true; cf.cond_br %c, ^j(%t : i1), ^j(%d : i1)
            ^j(%e: i1): OP cf.cond_br %e, ^e, ^o; ^o: return %x : i32""",
        ),
    ],
)
def test_a_convergent_op_is_neither_moved_nor_copied(pipeline, body, name, changes):
    body = body.replace("OP", f'%v = "wary.{name}"(%x) : (i32) -> i32;').replace(";", "\n")
    head = "func.func @f(%x: i32, %c: i1, %d: i1) -> i32"
    module = pyir.parse(f"{head} {{ {body} \n ^e: return %v : i32 }}")
    assert PassManager.parse(pipeline).run(module) == changes


@pytest.mark.parametrize(
    ("offset", "options", "is_hoisted"),
    [
        (8, "", True),
        (4, "{alignment = 4}", True),
        (4, "", False),
        (0, "{alignment = 16}", False),
        (0, "invariant", False),
        (0, "dereferenceable<bytes = 8>", False),
    ],
)
def test_a_load_runs_early_only_if_its_promises_hold_there(offset, options, is_hoisted):
    text = f"""llvm.func @f(%c: i1) {{
      %two = llvm.mlir.constant(2 : i32) : i32
      %s = llvm.alloca %two x i64 {{alignment = 8}} : (i32) -> !llvm.ptr
      %p = llvm.getelementptr %s[{offset}] : (!llvm.ptr) -> !llvm.ptr, i8
      llvm.br ^h
      ^h: llvm.cond_br %c, ^b, ^e
      ^b: %v = llvm.load %p {options} : !llvm.ptr -> !llvm.ptr; llvm.br ^h
      ^e: llvm.return }}"""
    (load,) = after("loop-invariant-code-motion", text).walk("llvm.load")
    assert (load.parent_block is load.parent_region.entry_block) == is_hoisted


SET_ONLY_IF_NEEDED = """func.func @f(%n: index, %a: i32, %b: i32) -> i32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %x = memref.alloca() : memref<i32>
  %runs = arith.cmpi sgt, %n, %zero : index
  scf.if %runs { memref.store %b, %x[] : memref<i32> }
  %r = scf.for %i = %zero to %n step %one iter_args(%s = %a) -> i32 {
    %v = memref.load %x[] : memref<i32>
    %c = arith.cmpi slt, %v, %a : i32
    %low = scf.if %c -> i32 { scf.yield %v : i32 } else { scf.yield %a : i32 }
    %high = scf.if %c -> i32 { scf.yield %a : i32 } else { scf.yield %v : i32 }
    %gap = arith.subi %high, %low : i32
    %next = arith.addi %s, %gap : i32
    scf.yield %next : i32
  }
  return %r : i32 }"""


@pytest.mark.parametrize(("guard", "left"), [("false", 2), ("true", 0)])
def test_a_branch_on_an_unset_variable_does_not_leave_a_loop_that_may_not_run(guard, left):
    module = after(f"mem2reg,loop-invariant-code-motion{{guard={guard}}}", SET_ONLY_IF_NEEDED)
    assert [Interpreter(module).call("f", n, 1, 5) for n in (0, 2)] == [1, 9]
    assert count(next(module.walk("scf.for")), "scf.if") == left


def test_nested_modules_keep_the_data_layout_around_them():
    def loads_left(bits):
        text = f"""module attributes {{llvm.data_layout = "p:{bits}:{bits}"}} {{ module {{
          llvm.func @f(%p: !llvm.ptr, %x: i8) -> i8 {{
            %q = llvm.getelementptr %p[4] : (!llvm.ptr) -> !llvm.ptr, i8
            llvm.store %x, %q : i8, !llvm.ptr
            llvm.store %p, %p : !llvm.ptr, !llvm.ptr
            %v = llvm.load %q : !llvm.ptr -> i8
            llvm.return %v : i8 }} }} }}"""
        return count(after("eliminate-redundant-loads", text), "llvm.load")

    assert [loads_left(32), loads_left(64)] == [0, 1]


def test_a_value_of_a_detached_op_in_a_nested_scope_stops_only_its_own_op():
    module = pyir.parse("""func.func @f(%n: index) {
      scf.for %i = %n to %n step %n {
        %square = arith.muli %n, %n : index
        "other.nest"() ({
          %v = arith.addi %n, %n : index
          "other.use"(%v) : (index) -> ()
        }) : () -> ()
        scf.execute_region {
          "other.nest"() ({
            %w = arith.subi %n, %n : index
            "other.use"(%w) : (index) -> ()
          }) : () -> ()
          scf.yield
        }
      }
      return }""")
    detached = list(module.walk(("arith.addi", "arith.subi")))
    for op in detached:
        op.detach()
    assert LoopInvariantCodeMotion().run(module)
    assert next(module.walk("arith.muli")).parent_op.name == "func.func"


def test_a_store_of_a_load_that_is_cut_is_cut_too():
    text = """llvm.func @f() -> i8 {
      %two = llvm.mlir.constant(2 : i32) : i32
      %s = llvm.alloca %two x i32 : (i32) -> !llvm.ptr
      %p = llvm.getelementptr %s[4] : (!llvm.ptr) -> !llvm.ptr, i8
      llvm.store %two, %s : i32, !llvm.ptr
      %v = llvm.load %s : !llvm.ptr -> i32
      llvm.store %v, %p : i32, !llvm.ptr
      %a = llvm.load %s : !llvm.ptr -> i8
      %b = llvm.load %p : !llvm.ptr -> i8
      %r = llvm.add %a, %b : i8
      llvm.return %r : i8 }"""
    (exit,) = after("sroa,mem2reg,canonicalize", text).walk("llvm.return")
    assert exit.operands[0].constant == 4
