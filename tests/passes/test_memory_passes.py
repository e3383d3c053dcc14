"""Each rewrite of the memory, loop and branch passes: where it fires, and where it must not."""

import pytest

import pyir
from pyir.analysis import AliasAnalysis, LoopInfo
from pyir.interpreter import Interpreter
from pyir.ir import Loads, TakesBlockAddress, Writes, declare_ops
from pyir.passes import JumpThreading, Mem2Reg, PassManager, SimplifyCFG

declare_ops("addressed.label", [Writes, TakesBlockAddress])

PRELUDE = """
#root = #llvm.tbaa_root<id = "C">
#char = #llvm.tbaa_type_desc<id = "char", members = {<#root, 0>}>
#int = #llvm.tbaa_type_desc<id = "int", members = {<#char, 0>}>
#long = #llvm.tbaa_type_desc<id = "long", members = {<#char, 0>}>
#a_char = #llvm.tbaa_tag<base_type = #char, access_type = #char, offset = 0>
#an_int = #llvm.tbaa_tag<base_type = #int, access_type = #int, offset = 0>
#a_long = #llvm.tbaa_tag<base_type = #long, access_type = #long, offset = 0>
#other_root = #llvm.tbaa_root<id = "Fortran">
#real = #llvm.tbaa_type_desc<id = "real", members = {<#other_root, 0>}>
#a_real = #llvm.tbaa_tag<base_type = #real, access_type = #real, offset = 0>
llvm.mlir.global @g(1 : i32) : i32
llvm.mlir.global @h(2 : i32) : i32
llvm.mlir.global constant @k(3 : i32) : i32
llvm.mlir.global weak constant @w(4 : i32) : i32
llvm.func @unknown()
llvm.func @lend(!llvm.ptr)
llvm.func @use(i32)
llvm.func @set(%p: !llvm.ptr, %x: i32) {
  llvm.store %x, %p : i32, !llvm.ptr
  llvm.return
}
llvm.func @set_second(%p: !llvm.ptr, %q: !llvm.ptr, %x: i32) {
  llvm.br ^set(%q : !llvm.ptr)
^set(%a: !llvm.ptr):
  llvm.store %x, %a : i32, !llvm.ptr
  llvm.return
}
llvm.func weak @weak_nothing() { llvm.return }
llvm.func @nothing() { llvm.return }
llvm.func @calls_nothing() {
  llvm.call @nothing() : () -> ()
  llvm.return
}
"""
HEAD = """
llvm.func @f(%p: !llvm.ptr, %q: !llvm.ptr, %r: !llvm.ptr {llvm.noalias}, %x: i32, %y: i32,
             %c: i1, %d: i1) {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %ten = llvm.mlir.constant(10 : i32) : i32
  %eight = llvm.mlir.constant(8 : i64) : i64
  %g = llvm.mlir.addressof @g : !llvm.ptr
  %h = llvm.mlir.addressof @h : !llvm.ptr
  %k = llvm.mlir.addressof @k : !llvm.ptr
  %s = llvm.alloca %one x i64 : (i32) -> !llvm.ptr
  %p2 = llvm.getelementptr %p[2] : (!llvm.ptr) -> !llvm.ptr, i8
  %p4 = llvm.getelementptr %p[4] : (!llvm.ptr) -> !llvm.ptr, i8
  %px = llvm.getelementptr %p[%x] : (!llvm.ptr, i32) -> !llvm.ptr, i8
  %s2 = llvm.getelementptr %s[2] : (!llvm.ptr) -> !llvm.ptr, i8
  %s4 = llvm.getelementptr %s[4] : (!llvm.ptr) -> !llvm.ptr, i8
  %s8 = llvm.getelementptr %s[8] : (!llvm.ptr) -> !llvm.ptr, i8
"""
UNKNOWN = "llvm.call @unknown() : () -> ();"
FLOAT_STORE = "%f = llvm.bitcast %y : i32 to f32; llvm.store %f, %p : f32, !llvm.ptr;"
SET_SECOND = "llvm.call @set_second(%h, %g, %y) : (!llvm.ptr, !llvm.ptr, i32) -> ();"
LEND = "llvm.call @lend(%s) : (!llvm.ptr) -> ();"


def load(address, name="%v", how="", tag=""):
    return f"{name} = llvm.load {how} {address} {tag and f'{{tbaa = [{tag}]}}'} : !llvm.ptr -> i32;"


def store(address, value="%x", how="", tag=""):
    return f"llvm.store {how} {value}, {address} {tag and f'{{tbaa = [{tag}]}}'} : i32, !llvm.ptr;"


def use(value="%v"):
    return f"llvm.call @use({value}) : (i32) -> ();"


def copy(target, source):
    types = "(!llvm.ptr, !llvm.ptr, i64) -> ()"
    return f'"llvm.intr.memcpy"({target}, {source}, %eight) <{{isVolatile = false}}> : {types};'


def moved(address, bytes, name="%a"):
    return f"{name} = llvm.getelementptr {address}[{bytes}] : (!llvm.ptr) -> !llvm.ptr, i8;"


def indexed_loop(body):
    """`%a` is another element of `%p` in each round."""
    return f"""llvm.br ^a(%x : i32); ^a(%i: i32):
        %a = llvm.getelementptr %p[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32; {body}
        %n = llvm.add %i, %one : i32; llvm.cond_br %c, ^a(%n : i32), ^b; ^b:"""


def diamond(left, right):
    return f"llvm.cond_br %c, ^l, ^r; ^l: {left} llvm.br ^j; ^r: {right} llvm.br ^j; ^j:"


def after(pipeline, body):
    module = pyir.parse(PRELUDE + HEAD + body.replace(";", "\n") + "\nllvm.return }")
    PassManager.parse(pipeline).run(module)
    return module.lookup_symbol("f")


def count(function, name):
    return len(list(function.walk(f"llvm.{name}")))


@pytest.mark.parametrize(
    ("before", "address", "is_known"),
    [
        (store("%p"), "%p", True),
        (load("%p", "%u"), "%p", True),
        (store("%p") + store("%q"), "%p", False),
        (store("%p") + store("%p4", "%y"), "%p", True),
        (store("%p") + store("%p2"), "%p", False),
        (store("%p") + store("%px"), "%p", False),
        (store("%p") + store("%r"), "%p", True),
        (store("%p") + store("%s") + LEND, "%p", False),
        (LEND + store("%p") + store("%s"), "%p", True),
        (store("%g") + store("%h"), "%g", True),
        (store("%g") + store("%p"), "%g", False),
        (store("%s") + UNKNOWN, "%s", True),
        (LEND + store("%s") + UNKNOWN, "%s", False),
        (store("%p", how="volatile"), "%p", False),
        (store("%p") + load("%h", "%u", "volatile"), "%p", False),
        (store("%p") + "llvm.call @calls_nothing() : () -> ();", "%p", True),
        (store("%p") + "llvm.call @weak_nothing() : () -> ();", "%p", False),
        (store("%g") + "llvm.call @set(%h, %y) : (!llvm.ptr, i32) -> ();", "%g", True),
        (store("%g") + "llvm.call @set(%p, %y) : (!llvm.ptr, i32) -> ();", "%g", False),
        (store("%p4") + copy("%p", "%r"), "%p4", False),
        (store("%p4") + copy("%r", "%p"), "%p4", True),
        ("llvm.store %eight, %p : i64, !llvm.ptr;", "%p", False),
        (diamond(store("%p"), store("%p", "%y")), "%p", True),
        (
            store("%p") + "llvm.br ^a; ^a:" + store("%r") + "llvm.cond_br %c, ^a, ^b; ^b:",
            "%p",
            True,
        ),
        (store("%p") + "llvm.br ^a; ^a:" + UNKNOWN + "llvm.cond_br %c, ^a, ^b; ^b:", "%p", False),
        (diamond(store("%p"), FLOAT_STORE), "%p", False),
        (store("%g") + SET_SECOND, "%g", False),
        ("%w = llvm.mlir.addressof @w : !llvm.ptr;", "%w", False),
        ("", "%k", True),
        ("", "%g", False),
    ],
)
def test_a_load_is_replaced_only_if_its_value_is_known(before, address, is_known):
    function = after("eliminate-redundant-loads", before + load(address) + use())
    assert count(function, "load") == before.count("llvm.load") + (not is_known)


@pytest.mark.parametrize(
    ("tag", "loads"), [("#a_long", 0), ("#an_int", 1), ("#a_char", 1), ("#a_real", 1), ("", 1)]
)
def test_alias_classes_keep_accesses_apart(tag, loads):
    body = store("%p") + store("%q", tag=tag) + load("%p", tag="#an_int") + use()
    assert count(after("eliminate-redundant-loads", body), "load") == loads


def test_an_address_is_followed_through_a_block_argument():
    body = f"""llvm.cond_br %c, ^l, ^r; ^l: {store("%p")} llvm.br ^j(%p : !llvm.ptr)
        ^r: {store("%q", "%y")} llvm.br ^j(%q : !llvm.ptr); ^j(%a: !llvm.ptr):
        {load("%a")} {use()}"""
    assert count(after("eliminate-redundant-loads", body), "load") == 0


def test_two_edges_from_one_block_may_pass_different_addresses():
    body = f"""{store("%p")} {store("%r", "%y")}
        llvm.cond_br %c, ^j(%p : !llvm.ptr), ^j(%r : !llvm.ptr); ^j(%a: !llvm.ptr):
        {load("%a")} {use()}"""
    function = after("eliminate-redundant-loads", body)
    assert next(function.walk("llvm.call")).operands[0] not in function.arguments


@pytest.mark.parametrize(
    "body",
    [
        indexed_loop(load("%a") + store("%r", "%v") + store("%a", "%y")),
        f"""{store("%p")} llvm.br ^a(%p : !llvm.ptr); ^a(%a: !llvm.ptr): {load("%a")}
        {store("%r", "%v")} llvm.cond_br %c, ^a(%q : !llvm.ptr), ^b; ^b:""",
    ],
)
def test_a_load_of_another_address_in_each_round_stays_in_its_loop(body):
    function = after("eliminate-redundant-loads", body)
    assert [op.parent_block for op in function.walk("llvm.load")] == [function.body.blocks[1]]


@pytest.mark.parametrize(("between", "block"), [("", 2), ("llvm.call @nothing() : () -> ();", 3)])
def test_a_load_moves_to_the_edge_that_lacks_it_unless_it_might_not_run(between, block):
    function = after(
        "eliminate-redundant-loads", diamond(store("%p"), "") + between + load("%p") + use()
    )
    assert [op.parent_block for op in function.walk("llvm.load")] == [function.body.blocks[block]]


@pytest.mark.parametrize(
    ("body", "stores"),
    [
        (store("%p") + store("%p", "%y"), 1),
        (store("%p") + store("%p2", "%y"), 2),
        (store("%p") + load("%q") + store("%p", "%v"), 2),
        (store("%p") + load("%r") + store("%p", "%v"), 1),
        (store("%p") + "llvm.call @nothing() : () -> ();" + store("%p", "%y"), 2),
        (store("%r") + UNKNOWN + store("%r", "%y"), 2),
        (store("%p", how="volatile") + store("%p", "%y"), 2),
        (store("%p4") + copy("%p", "%r"), 0),
        (store("%p4") + copy("%p", "%q"), 1),
        (store("%p") + diamond(store("%p", "%y"), store("%p", "%one")), 2),
        (store("%p") + diamond(store("%p", "%y"), ""), 2),
        (indexed_loop(store("%a")) + store("%a", "%y"), 2),
        (store("%p4") + copy("%p", "%r").replace("false", "true"), 1),
        (LEND + store("%s"), 0),
        (store("%s") + LEND, 1),
        (load("%p") + store("%p", "%v"), 0),
        (load("%p") + store("%q") + store("%p", "%v"), 2),
        (
            """llvm.br ^a(%p : !llvm.ptr); ^a(%a: !llvm.ptr):"""
            + store("%a")
            + """%n = llvm.getelementptr %a[4] : (!llvm.ptr) -> !llvm.ptr, i8
            llvm.cond_br %c, ^a(%n : !llvm.ptr), ^b; ^b:"""
            + store("%a", "%y"),
            2,
        ),
    ],
)
def test_a_store_goes_only_if_nothing_can_tell(body, stores):
    assert count(after("eliminate-dead-stores", body), "store") == stores


@pytest.mark.parametrize(
    ("body", "is_promoted"),
    [
        (store("%s") + store("%s4", "%y") + load("%s4") + use(), True),
        (store("%s") + store("%s2", "%y") + load("%s") + use(), True),
        ("llvm.store %p, %s : !llvm.ptr, !llvm.ptr;" + load("%s4") + use(), False),
        (store("%s") + store("%s8", "%y") + load("%s8") + use(), False),
        (store("%s") + store("%s4", "%y") + LEND, False),
        (copy("%s", "%p") + load("%s4") + use(), True),
        (copy("%s", "%p").replace("false", "true") + load("%s4") + use(), False),
        (store("%s4") + copy("%p", "%s"), True),
        (copy("%s", "%p") + "%v = llvm.load %s : !llvm.ptr -> i1;" + copy("%q", "%s"), False),
        (copy("%s4", "%p") + load("%s4") + use(), False),
        (store("%s") + "%v = llvm.load %s : !llvm.ptr -> f32;", True),
        ("llvm.store %s, %p : !llvm.ptr, !llvm.ptr;" + store("%s") + load("%s") + use(), False),
    ],
)
def test_a_slot_is_split_only_into_whole_parts(body, is_promoted):
    assert count(after("sroa,mem2reg", body), "alloca") == (not is_promoted)


@pytest.mark.parametrize(("order", "byte"), [("little", 4), ("big", 1)])
def test_a_cut_number_follows_the_byte_order(order, byte):
    module = pyir.parse(f"""
    module attributes {{dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "{order}">}} {{
      llvm.func @f() -> i8 {{
        %one = llvm.mlir.constant(1 : i32) : i32
        %number = llvm.mlir.constant(0x01020304 : i32) : i32
        %s = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
        llvm.store %number, %s : i32, !llvm.ptr
        %first = llvm.load %s : !llvm.ptr -> i8
        llvm.return %first : i8
      }} }}""")
    PassManager.parse("sroa,mem2reg,canonicalize").run(module)
    assert next(module.walk("llvm.return")).operands[0].constant == byte


def loop(header, body=""):
    return f"llvm.br ^h; ^h: {header} llvm.cond_br %c, ^b, ^e; ^b: {body} llvm.br ^h; ^e:"


DIVIDE = "%v = llvm.udiv %x, %y : i32;"
KEEP = store("%r", "%v")


@pytest.mark.parametrize(
    ("body", "name", "is_hoisted"),
    [
        (loop("", "%v = llvm.mul %x, %y : i32;" + use()), "mul", True),
        (loop(DIVIDE + KEEP), "udiv", True),
        (loop(UNKNOWN + DIVIDE + KEEP), "udiv", False),
        (loop("", DIVIDE + KEEP), "udiv", False),
        (loop(load("%p") + KEEP), "load", True),
        (loop(load("%p") + KEEP, store("%q")), "load", False),
        (loop(load("%p", how="volatile") + KEEP), "load", False),
        (loop("", load("%p") + KEEP), "load", False),
        (loop("", load("%g") + KEEP), "load", True),
        (loop("", load("%g") + use()), "load", False),
        (loop("", load("%s4") + use()), "load", True),
        (loop("", load("%s8") + use()), "load", False),
        (moved("%s", -4) + loop("", load("%a") + use()), "load", False),
        (moved("%g", 2) + loop("", load("%a") + KEEP), "load", False),
        (loop(f"llvm.br ^m; ^m: {DIVIDE} {KEEP}"), "udiv", True),
        (loop(f"{UNKNOWN} llvm.br ^m; ^m: {DIVIDE} {KEEP}"), "udiv", False),
    ],
)
def test_what_may_trap_is_hoisted_only_if_it_would_run(body, name, is_hoisted):
    function = after("loop-invariant-code-motion", body)
    (op,) = function.walk(f"llvm.{name}")
    assert (op.parent_block is function.body.entry_block) == is_hoisted


def test_rotation_lets_a_division_leave_a_loop_that_may_not_run():
    function = after("rotate-loops,loop-invariant-code-motion", loop("", DIVIDE + KEEP))
    (only,), (division,) = LoopInfo(function.body), function.walk("llvm.udiv")
    assert division.parent_block is only.preheader is not function.body.entry_block
    assert only.exiting_blocks == only.latches


@pytest.mark.parametrize(
    ("before", "guard", "parent"),
    [
        ("", "true", "scf.if"),
        ("", "false", "scf.for"),
        ('"ext.may_exit"() : () -> ()', "true", "scf.for"),
    ],
)
def test_a_loop_op_is_guarded_so_that_a_division_can_leave_it(before, guard, parent):
    module = pyir.parse(f"""func.func @f(%from: i32, %to: i32, %x: i32) -> i32 {{
      %one = arith.constant 1 : i32
      %sum = scf.for %i = %from to %to step %one iter_args(%total = %x) -> i32 : i32 {{
        {before}
        %part = arith.divui %x, %to : i32
        %next = arith.addi %total, %part : i32
        scf.yield %next : i32
      }}
      return %sum : i32 }}""")
    PassManager.parse(f"loop-invariant-code-motion{{guard={guard}}}").run(module)
    assert next(module.walk("arith.divui")).parent_op.name == parent
    if not before:
        assert [Interpreter(module).call("f", 0, to, 8) for to in (0, 2)] == [8, 16]


def in_loop_op(nest, inside="%v = arith.divui %x, %x : i32", guard="false"):
    """What is around the op that makes `%v` once it has been hoisted as far as it may be."""
    body = f"step %one : i32 {{ {inside} memref.store %v, %out[] : memref<i32> }}"
    module = pyir.parse(f"""func.func @f(%from: i32, %to: i32, %x: i32, %out: memref<i32>) {{
      %one = arith.constant 1 : i32
      %minus = arith.constant -1 : i32
      %less = arith.cmpi slt, %from, %to : i32
      %at_most = arith.cmpi sle, %from, %to : i32
      {nest.replace("BODY", body)}
      return }}""")
    PassManager.parse(f"loop-invariant-code-motion{{guard={guard}}}").run(module)
    return next(module.walk("memref.store")).operands[0].defining_op.parent_op


@pytest.mark.parametrize(
    ("nest", "runs"),
    [
        ("scf.for %i = %minus to %one BODY", True),
        ("scf.for %i = %one to %one BODY", False),
        ("scf.for unsigned %i = %minus to %one BODY", False),
        ("scf.if %less { scf.for %i = %from to %to BODY }", True),
        ("scf.if %less {} else { scf.for %i = %from to %to BODY }", False),
        ("scf.if %less { scf.for %i = %to to %from BODY }", False),
        ("scf.if %less { scf.for unsigned %i = %from to %to BODY }", False),
        ("scf.if %at_most { scf.for %i = %from to %to BODY }", False),
    ],
)
def test_a_division_leaves_a_loop_op_only_if_that_certainly_runs(nest, runs):
    assert (in_loop_op(nest).name != "scf.for") == runs


@pytest.mark.parametrize(("keyword", "predicate"), [("", "slt"), ("unsigned", "ult")])
def test_a_guard_has_the_signedness_of_its_loop(keyword, predicate):
    guard = in_loop_op(f"scf.for {keyword} %i = %from to %to BODY", guard="true")
    assert f"cmpi {predicate}," in str(guard.condition.defining_op)


@pytest.mark.parametrize(("allocation", "parent"), [("alloca", "func.func"), ("alloc", "scf.for")])
def test_heap_memory_may_have_been_freed_and_is_not_read_early(allocation, parent):
    nest = f"""%m = memref.{allocation}() : memref<i32> "ext.may_free"(%m) : (memref<i32>) -> ()
        scf.for %i = %from to %to BODY"""
    assert in_loop_op(nest, "%v = memref.load %m[] : memref<i32>").name == parent


@pytest.mark.parametrize(
    ("header", "body", "copies"),
    [
        ("%n = llvm.mlir.constant(3 : i32) : i32;", use("%n"), 2),
        (
            "%n = llvm.mlir.constant(3 : i32) : i32;",
            'llvm.call_intrinsic "llvm.x"(%n) : (i32) -> ();',
            1,
        ),
        (UNKNOWN, store("%p"), 1),
        ('"ext.unknown"() : () -> ();', store("%p"), 1),
        ('"addressed.label"() : () -> ();', store("%p"), 1),
    ],
)
def test_a_header_is_copied_only_if_all_its_ops_can_be(header, body, copies):
    assert count(after("rotate-loops", loop(header, body)), "cond_br") == copies


def test_a_cycle_with_two_ways_in_is_left_alone():
    body = f"""llvm.cond_br %c, ^a, ^b; ^a: %v = llvm.mul %x, %y : i32; {use()} llvm.br ^b
        ^b: llvm.cond_br %d, ^a, ^e; ^e:"""
    function = after("rotate-loops,loop-invariant-code-motion", body)
    assert next(function.walk("llvm.mul")).parent_block is function.body.blocks[1]


@pytest.mark.parametrize(
    ("rest", "block"),
    [
        (diamond(use(), ""), 1),
        (diamond(use(), use()), 0),
        (diamond("", "") + use(), 0),
        (loop("", use()), 0),
    ],
)
def test_an_op_sinks_only_to_where_it_runs_less_often(rest, block):
    function = after("control-flow-sink", "%v = llvm.mul %x, %y : i32;" + rest)
    assert next(function.walk("llvm.mul")).parent_block is function.body.blocks[block]


def test_nothing_sinks_to_a_landing_pad_that_uses_it():
    module = pyir.parse("""
    llvm.func @g()
    llvm.func @f() attributes {personality = @g} {
      %any = llvm.mlir.zero : !llvm.ptr
      llvm.invoke @g() to ^done unwind ^pad : () -> ()
    ^pad:
      %0 = llvm.landingpad (catch %any : !llvm.ptr) : !llvm.struct<(ptr, i32)>
      llvm.br ^done
    ^done:
      llvm.return
    }""")
    assert not PassManager.parse("control-flow-sink").run(module)


@pytest.mark.parametrize(
    ("arm", "blocks"),
    [
        ("%v = llvm.add %x, %y : i32;", 1),
        (DIVIDE, 3),
        (load("%p"), 3),
        ("%t = llvm.add %x, %y : i32; %u = llvm.mul %t, %t : i32; %v = llvm.mul %u, %u : i32;", 3),
    ],
)
def test_only_a_small_harmless_branch_becomes_a_select(arm, blocks):
    body = f"llvm.cond_br %c, ^a, ^j(%x : i32); ^a: {arm} llvm.br ^j(%v : i32); ^j(%w: i32):"
    assert len(after("simplify-cfg", body + use("%w")).body.blocks) == blocks


def test_clean_up_ends_on_a_ring_and_keeps_a_block_whose_address_is_taken():
    assert (
        len(after("simplify-cfg", "llvm.br ^a; ^a: llvm.br ^b; ^b: llvm.br ^a; ^c:").body.blocks)
        == 2
    )
    assert len(after("simplify-cfg", "llvm.br ^a; ^a: llvm.blocktag <id = 0>;").body.blocks) == 2


def test_a_forwarding_block_whose_argument_is_used_later_is_not_skipped():
    body = f"""llvm.cond_br %c, ^l, ^r; ^l: {UNKNOWN} llvm.br ^m(%x : i32); ^r: {UNKNOWN}
        llvm.br ^m(%y : i32); ^m(%v: i32): llvm.br ^h; ^h: {use()} llvm.cond_br %d, ^h, ^e; ^e:"""
    assert len(after("simplify-cfg", body).body.blocks) == 6


@pytest.mark.parametrize(
    ("known", "asked", "calls"),
    [
        ('"slt" %x, %one', '"slt" %x, %ten', ["use"]),
        ('"sgt" %x, %ten', '"eq" %x, %one', ["unknown"]),
        ('"slt" %x, %ten', '"slt" %x, %one', ["use", "unknown"]),
        ('"slt" %x, %one', '"ult" %x, %ten', ["use", "unknown"]),
        ('"slt" %x, %y', '"sge" %y, %x', ["use"]),
        ('"slt" %x, %y', '"ult" %x, %y', ["use", "unknown"]),
        ('"sle" %x, %y', '"ne" %x, %y', ["use", "unknown"]),
    ],
)
def test_a_dominating_branch_decides_only_what_follows_from_it(known, asked, calls):
    body = f"""%a = llvm.icmp {known} : i32; llvm.cond_br %a, ^t, ^e
        ^t: %b = llvm.icmp {asked} : i32; llvm.cond_br %b, ^yes, ^no
        ^yes: {use("%x")} llvm.br ^e; ^no: {UNKNOWN} llvm.br ^e; ^e:"""
    left = after("jump-threading", body).walk("llvm.call")
    assert [str(op.properties["callee"])[1:] for op in left] == calls


@pytest.mark.parametrize(("middle", "pipeline", "branches"), [
    (store("%p", "%v"), "jump-threading", 1),
    (store("%p", "%v"), "jump-threading{max-size=1}", 2),
    (UNKNOWN, "jump-threading", 2),
])  # fmt: skip
def test_an_edge_that_decides_a_small_block_goes_past_it(middle, pipeline, branches):
    body = f"""llvm.cond_br %c, ^l, ^m(%zero : i32); ^l: {UNKNOWN} llvm.br ^m(%one : i32)
        ^m(%v: i32): {middle} %b = llvm.icmp "eq" %v, %one : i32; llvm.cond_br %b, ^t, ^e
        ^t: {use()} llvm.br ^e; ^e:"""
    assert count(after(pipeline, body), "cond_br") == branches


@pytest.mark.parametrize("flags", ["overflow<nsw>", "overflow<nuw>"])
def test_cse_keeps_apart_ops_that_promise_different_things(flags):
    body = f"%u = llvm.add %x, %y {flags} : i32; %v = llvm.add %x, %y : i32;" + use("%u") + use()
    last = list(after("cse", body).walk("llvm.call"))[-1]
    assert "overflow" not in last.operands[0].defining_op.to_text()


def test_only_the_block_arguments_that_a_load_needs_are_made():
    stores = diamond(store("%s"), store("%s", "%y"))
    for rest, arguments in [(load("%s"), 1), (store("%s", "%one") + load("%s"), 0)]:
        assert len(after("mem2reg", stores + rest + use()).body.blocks[3].arguments) == arguments


def test_a_slot_stays_if_an_unknown_op_might_see_it():
    for inner in ('"ext.later"() ({{ {} }}) : () -> ()', '"ext.jump"()[^a] : () -> ()\n^a: {}'):
        access = "%v = memref.load %s[] : memref<i32>"
        module = pyir.parse(f"""func.func @f(%x: i32, %c: i1) {{
          %s = memref.alloca() : memref<i32>
          cf.cond_br %c, ^first, {"^a" if "jump" in inner else "^first"}
        ^first:
          memref.store %x, %s[] : memref<i32>
          {inner.format(access)}
          return }}""")
        assert not Mem2Reg().run(module)


def test_globals_of_one_name_in_two_modules_are_not_confused():
    modules = (
        f"""module {{
          llvm.mlir.global {kind} @g({number} : i32) : i32
          llvm.func @f() -> i32 {{
            %g = llvm.mlir.addressof @g : !llvm.ptr
            %v = llvm.load %g : !llvm.ptr -> i32
            llvm.return %v : i32
          }} }}"""
        for kind, number in [("constant", 1), ("constant", 2), ("", 3)]
    )
    module = pyir.parse("\n".join(modules))
    PassManager.parse("eliminate-redundant-loads").run(module)
    assert [op.operands[0].constant for op in module.walk("llvm.return")] == [1, 2, None]


def test_a_hook_cannot_edit_the_function_that_is_being_promoted():
    class Meddling(Loads):
        def extent(self, op):
            op.parent_op.erase()

    declare_ops("meddling.load", [Meddling(0)])
    module = pyir.parse("""func.func @f() {
      %s = memref.alloca() : memref<i32>
      %v = "meddling.load"(%s) : (memref<i32>) -> i32
      return }""")
    with pytest.raises(pyir.IRError, match="cannot be edited now"):
        Mem2Reg().run(module)
    module.verify()


def test_alias_analysis():
    function = after("cse", store("%p") + store("%p4") + store("%q") + load("%p") + use())
    module, aliases = function.parent_op, AliasAnalysis()
    (same, beside, other), (read,) = function.walk("llvm.store"), function.walk("llvm.load")
    assert [aliases.may_write(op, read) for op in (same, beside, other)] == [True, False, True]
    assert [aliases.must_alias(op, read) for op in (same, beside, other)] == [True, False, False]
    assert aliases.may_read(read, same)
    assert not aliases.may_read(same, read)
    assert aliases.effects_of(module.lookup_symbol("set")) == (set(), {0})
    assert aliases.effects_of(function) == (None, None)
    with pytest.raises(ValueError, match="not a plain load or store"):
        aliases.may_write(same, next(function.walk("llvm.call")))


def test_sizes_are_checked():
    with pytest.raises(ValueError, match="speculate must be from 0"):
        SimplifyCFG(speculate=-1)
    with pytest.raises(TypeError, match="max_size must be an integer"):
        JumpThreading(max_size="6")


@pytest.mark.parametrize("cases", [3, 40])
def test_threading_follows_each_constant_through_a_switch(cases):
    sources = "".join(f", {n}: ^from{n}" for n in range(cases + 1))
    targets = "".join(f", {-n}: ^to{n}" for n in range(cases))
    lines = ["func.func @f(%s: i8) -> i8 {", f"cf.switch %s : i8, [default: ^on(%s : i8){sources}]"]
    for n in range(cases + 1):  # the last matches no case
        lines += [f"^from{n}:", f"%k{n} = arith.constant {-n} : i8", f"cf.br ^on(%k{n} : i8)"]
    lines += ["^on(%state: i8):", f"cf.switch %state : i8, [default: ^to{cases}{targets}]"]
    for n in range(cases + 1):
        lines += [f"^to{n}:", f"%r{n} = arith.constant {2 * n} : i8", f"return %r{n} : i8"]
    module = pyir.parse("\n".join([*lines, "}"]))
    before = [Interpreter(module).call("f", s) for s in range(-50, 50)]
    assert JumpThreading().run(module)
    assert not [op for op in module.walk("cf.switch") if op.parent_block.incoming_edges[1:]]
    assert [Interpreter(module).call("f", s) for s in range(-50, 50)] == before


def test_threading_adds_arguments_in_proportion_to_the_function():
    count = 1500
    lines = ["func.func @f(%x: i64, %c: i1) -> i64 {", "%true = arith.constant true"]
    lines.append("cf.br ^test0(%c, %x : i1, i64)")
    for n in range(count):
        lines += [f"^test{n}(%p{n}: i1, %a{n}: i64):", f"%v{n} = arith.muli %a{n}, %x : i64"]
        lines.append(f"cf.cond_br %p{n}, ^then{n}, ^test{n + 1}(%c, %v{n} : i1, i64)")
        lines += [f"^then{n}:", f"%w{n} = arith.addi %v{n}, %x : i64"]
        lines.append(f"cf.br ^test{n + 1}(%true, %w{n} : i1, i64)")
    lines.append(f"^test{count}(%last: i1, %s0: i64):")
    lines += [f"%s{n + 1} = arith.xori %s{n}, %v{n} : i64" for n in range(count)]
    module = pyir.parse("\n".join([*lines, f"return %s{count} : i64 }}"]))
    before = [Interpreter(module).call("f", 3, c) for c in (False, True)]
    assert JumpThreading().run(module)
    assert [Interpreter(module).call("f", 3, c) for c in (False, True)] == before
    # To thread every test would take an argument for each pair of them.
    assert sum(len(block.arguments) for block in module.walk(pyir.Block)) < 100 * count
