"""Symbol uses, the call graph and symbol DCE."""

import random

import pytest

import pyir
from pyir.analysis import CallGraph, SymbolUses
from pyir.dialects import func
from pyir.errors import IRError
from pyir.passes import SymbolDCE

USES = """
func.func private @old()
func.func private @other()
module @inner {
  func.func private @old()
  func.func @user() { call @old() : () -> () return }
}
func.func @user() attributes {t.note = #t.hook<"@old", @old, @older, @"old">} {
  call @old() : () -> ()
  %t = "t.make"() {deep = [{at = @old}], path = @inner::@old} : () -> tensor<4xf32, @old>
  "t.region"() ({ "t.use"() {to = @old} : () -> () }) : () -> ()
  return
}
"""


def names(ops):
    return [op.properties["sym_name"].value for op in ops]


def test_users_are_found_wherever_the_reference_is():
    module = pyir.parse(USES)
    uses, old = SymbolUses(module), module.lookup_symbol("old")
    assert [op.name for op in uses.users(old)] == ["func.func", "func.call", "t.make", "t.use"]
    inner = module.lookup_symbol("inner").lookup_symbol("old")
    assert [op.name for op in uses.users(inner)] == ["func.call", "t.make"]
    assert uses.users(module.lookup_symbol("other")) == []
    assert list(map(str, uses.references(uses.users(old)[0]))) == ["@old", "@older"]


def test_renaming_changes_just_the_references_to_that_symbol():
    module = pyir.parse(USES)
    uses = SymbolUses(module)
    uses.rename(module.lookup_symbol("old"), "a b")
    uses.rename(module.lookup_symbol("inner"), "within")
    expected = USES.replace("@inner", "@within").replace('@"old"', '@"a b"')
    for context in (
        "\nfunc.func private %s()",
        ", %s,",
        "  call %s() : () -> ()\n",
        "= %s}",
        "%s>",
    ):
        expected = expected.replace(context % "@old", context % '@"a b"')
    assert str(module) == str(pyir.parse(expected))
    with pytest.raises(IRError, match="already a symbol called 'user'"):
        uses.rename(module.lookup_symbol("other"), "user")


def test_replacing_moves_the_users():
    module = pyir.parse(USES)
    uses, old, other = SymbolUses(module), *map(module.lookup_symbol, ("old", "other"))
    users = uses.users(old)
    uses.replace(old, other)
    assert (uses.users(old), uses.users(other)) == ([], users)
    assert (SymbolUses(module).users(old), SymbolUses(module).users(other)) == ([], users)
    with pytest.raises(IRError, match="same symbol table"):
        uses.replace(other, module.lookup_symbol("inner").lookup_symbol("old"))
    with pytest.raises(IRError, match="defines no symbol"):
        uses.users(users[1])


def module_of(callees):
    calls = [" ".join(f"call @f{each}() : () -> ()" for each in listed) for listed in callees]
    return pyir.parse("\n".join(f"func.func @f{n}() {{ {c} return }}" for n, c in enumerate(calls)))


@pytest.mark.parametrize("seed", range(30))
def test_components_are_the_sets_that_reach_each_other_and_come_bottom_up(seed):
    chance = random.Random(seed)
    callees = [chance.sample(range(9), chance.randint(0, 2)) for _ in range(9)]
    reached = [set(listed) for listed in callees]
    for _ in callees:
        reached = [found.union(*(reached[each] for each in found)) for found in reached]
    graph = CallGraph(module_of(callees))
    place = {op: at for at, group in enumerate(graph.components) for op in group}
    for a, first in enumerate(graph.functions):
        assert graph.is_recursive(first) == (a in reached[a])
        assert graph.callers(first) == [f for f in graph.functions if first in graph.callees(f)]
        for b, second in enumerate(graph.functions):
            together = a == b or (b in reached[a] and a in reached[b])
            assert (place[first] == place[second]) == together
            assert b not in reached[a] or place[second] <= place[first]


def test_a_deep_chain_of_calls_needs_no_recursion():
    graph = CallGraph(module_of([[n + 1] for n in range(3000)] + [[]]))
    assert [group[0] for group in graph.components] == graph.functions[::-1]


def test_which_functions_escape():
    module = pyir.parse("""
        func.func private @called()
        func.func private @pointed_at()
        func.func private @named_by_its_call()
        func.func private @under_unknown_op()
        func.func @main() {
          call @called() : () -> ()
          %f = constant @pointed_at : () -> ()
          call_indirect %f() : () -> ()
          call @named_by_its_call() {t.also = @named_by_its_call} : () -> ()
          "t.region"() ({ func.call @under_unknown_op() : () -> () }) : () -> ()
          return
        }
    """)
    graph = CallGraph(module)
    assert names(op for op in graph.functions if not graph.escapes(op)) == ["called"]
    direct, indirect, *_ = graph.calls_in(graph.functions[-1])
    assert (graph.callee(direct), graph.callee(indirect)) == (graph.functions[0], None)
    assert graph.calls_to(graph.functions[0]) == [direct]


def test_symbol_dce_takes_cycles_and_nested_tables():
    module = pyir.parse("""
        func.func private @ping() { call @pong() : () -> () return }
        func.func private @pong() { call @ping() : () -> () return }
        func.func private @kept()
        module @unused attributes {sym_visibility = "private"} { func.func @gone() { return } }
        module @used attributes {sym_visibility = "private"} {
          func.func private @kept()
          func.func private @named()
          func.func @stays() { return }
        }
        "t.root"() {a = @kept, b = @used::@named} : () -> ()
    """)
    assert not SymbolDCE().run(module.lookup_symbol("ping"))
    assert SymbolDCE().run(module)
    assert names(module.walk(func.Func)) == ["kept", "named", "stays"]
    assert not SymbolDCE().run(module)


def test_symbol_dce_follows_linkage_and_groups():
    module = pyir.parse("""
        llvm.comdat @all { llvm.comdat_selector @a any llvm.comdat_selector @b any }
        llvm.func weak @weak() { llvm.return }
        llvm.func linkonce_odr @called() comdat(@all::@a) { llvm.return }
        llvm.func linkonce_odr @companion() comdat(@all::@a) { llvm.return }
        llvm.func linkonce_odr @alone() comdat(@all::@b) { llvm.return }
        llvm.func internal @internal() { llvm.return }
        llvm.func @main() { llvm.call @called() : () -> () llvm.return }
    """)
    SymbolDCE().run(module)
    assert names(module.walk("llvm.func")) == ["weak", "called", "companion", "main"]
