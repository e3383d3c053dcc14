"""CSE, against a naive twin and MLIR."""

import pytest
from support.naive_analysis import naive_cse
from support.random_cfg import random_cfg_module
from support.random_nests import random_nest

import pyir
from pyir import InsertionPoint, Listener, Operation
from pyir.ir import (
    Commutative,
    Effect,
    EffectsFrom,
    FileLocation,
    Frees,
    IsolatedFromAbove,
    NoTerminator,
    Pure,
    RecursiveEffects,
    declare_ops,
    i32,
)
from pyir.passes import CSE

declare_ops("cse.sum", [Pure, Commutative])
declare_ops("cse.free", [Frees])
declare_ops("cse.scope", [RecursiveEffects, NoTerminator])
declare_ops("cse.sealed", [RecursiveEffects, NoTerminator, IsolatedFromAbove])


class Recorder(Listener):
    def __init__(self):
        self.events, self.erased = [], []

    def notify_operation_replaced(self, op, values):
        self.events.append(f"replaced {op.name}")

    def notify_operation_modified(self, op):
        self.events.append(f"modified {op.name}")

    def notify_operation_erased(self, op):
        self.events.append(f"erased {op.name}")
        self.erased.append(op)


def function(body):
    arguments = "%a: i32, %b: i32, %c: i1, %m: memref<i32>"
    return pyir.parse(f"func.func @f({arguments}) {{\n{body}\nreturn\n}}")


def left_after_cse(body, name):
    module = function(body)
    CSE().run(module)
    module.verify()
    return len(list(module.walk(name)))


@pytest.mark.parametrize("generate", [random_cfg_module, random_nest])
def test_matches_the_twin_and_reports_what_goes(generate):
    for seed in range(80):
        module, twin = pyir.parse(generate(seed)), pyir.parse(generate(seed))
        before, ops, recorder = str(module), list(module.walk()), Recorder()
        changed = CSE().run(module, recorder if seed % 2 else None)
        naive_cse(twin)
        module.verify()
        assert str(module) == str(twin), seed
        assert changed == (str(module) != before)
        if seed % 2:
            assert len(recorder.erased) == len(set(recorder.erased))
            assert set(recorder.erased) == {op for op in ops if op.is_erased}


def test_matches_mlir(mlir):
    # MLIR does not merge regions that read, or that differ in the order of commutative operands.
    text = "\n".join(
        random_nest(seed, memory=False, swaps=False).replace("@f", f"@f{seed}")
        + random_nest(seed, depth=0, size=25).replace("@f", f"@g{seed}")
        + random_cfg_module(seed).replace('"f"', f'"h{seed}"')
        for seed in range(60)
    )
    module = pyir.parse(text)
    assert CSE().run(module)
    assert str(module) == str(pyir.parse(mlir.generic(text, "--cse")))


@pytest.mark.parametrize(
    ("operands", "left"), [("%a, %b, %a", 1), ("%b, %a, %a", 1), ("%a, %b, %b", 2)]
)
def test_commutative_operands_are_a_multiset(operands, left):
    body = f"""%0 = "cse.sum"(%a, %a, %b) : (i32, i32, i32) -> i32
        %1 = "cse.sum"({operands}) : (i32, i32, i32) -> i32
        "t.use"(%0, %1) : (i32, i32) -> ()"""
    assert left_after_cse(body, "cse.sum") == left


def test_discardable_attributes_count():
    body = """%0 = arith.addi %a, %b {t.tag} : i32
        %1 = arith.addi %a, %b : i32
        "t.use"(%0, %1) : (i32, i32) -> ()"""
    assert left_after_cse(body, "arith.addi") == 2


@pytest.mark.parametrize(
    ("between", "left"),
    [
        ("%new = memref.alloc() : memref<i32>", 1),
        ('"cse.free"() : () -> ()', 1),
        ("cf.br ^next\n^next:", 2),
        ('"cse.scope"() ({"cse.sealed"() ({"t.any"() : () -> ()}) : () -> ()}) : () -> ()', 2),
        (
            """scf.execute_region { scf.yield
            ^unreachable: memref.store %a, %m[] : memref<i32>
            scf.yield }""",
            2,
        ),
    ],
)
def test_what_separates_two_reads(between, left):
    body = f"""%0 = memref.load %m[] : memref<i32>
        {between}
        %1 = memref.load %m[] : memref<i32>
        "t.use"(%0, %1) : (i32, i32) -> ()"""
    assert left_after_cse(body, "memref.load") == left


def test_equal_regions_merge_at_different_depths():
    def branch(name):
        return f"""%{name} = scf.if %c -> i32 {{
            %{name}1 = arith.addi %a, %b : i32
            scf.yield %{name}1 : i32 }} else {{ scf.yield %a : i32 }}
            "t.use"(%{name}) : (i32) -> ()"""

    body = f'{branch("p")}\n"cse.scope"() ({{{branch("q")}}}) : () -> ()'
    assert left_after_cse(body, "scf.if") == 1


@pytest.mark.parametrize(("owner", "left"), [("cse.scope", 1), ("cse.sealed", 2), ("t.other", 2)])
def test_the_table_starts_afresh_where_an_op_might_be_isolated(owner, left):
    twice = """%{0}1 = arith.constant 1 : i32
        %{0}2 = arith.constant 1 : i32
        "t.use"(%{0}1, %{0}2) : (i32, i32) -> ()"""
    body = f'{twice.format("p")}\n"{owner}"() ({{{twice.format("q")}}}) : () -> ()'
    assert left_after_cse(body, "arith.constant") == left


PAIR = """%0 = arith.addi %a, %b : i32 loc(unknown)
    %1 = arith.addi %b, %a : i32 loc("front.py":3:4)
    %dead = arith.muli %a, %b : i32
    "t.use"(%0, %1) : (i32, i32) -> ()"""


def test_events_and_the_location_that_survives():
    module, recorder = function(PAIR), Recorder()
    CSE().run(module, recorder)
    assert recorder.events == [
        "modified arith.addi",
        "replaced arith.addi",
        "modified t.use",
        "erased arith.addi",
        "erased arith.muli",
    ]
    assert [op.location for op in module.walk("arith.addi")] == [FileLocation("front.py", 3, 4)]


def test_an_error_in_a_listener_leaves_valid_ir():
    class Failing(Listener):
        def notify_operation_replaced(self, op, values):
            raise KeyError("from the listener")

    module = function(PAIR)
    with pytest.raises(KeyError, match="from the listener"):
        CSE().run(module, Failing())
    module.verify()


def test_effects_hooks_decide_but_may_not_edit():
    def ask(op):
        if "edit" in op.attributes:
            op.parent_op.erase()
        str(op.parent_op)
        return Effect.WRITE if "write" in op.attributes else Effect.NONE

    declare_ops("cse.ask", [EffectsFrom(ask)])
    body = """%0 = "cse.ask"() {{{0}}} : () -> i32
        %1 = "cse.ask"() {{{0}}} : () -> i32
        "t.use"(%0, %1) : (i32, i32) -> ()"""
    assert left_after_cse(body.format("quiet"), "cse.ask") == 1
    assert left_after_cse(body.format("write"), "cse.ask") == 2
    with pytest.raises(pyir.IRError, match="cannot be edited now"):
        left_after_cse(body.format("edit"), "cse.ask")


def test_effects_that_follow_from_properties_are_asked_for_once_for_each_kind_of_op():
    asked = []

    def declare(name, effect):
        trait = EffectsFrom(lambda op: asked.append(op.name) or effect, properties_only=True)
        declare_ops(name, [trait])

    declare("cse.load", Effect.READ)
    declare("cse.store", Effect.WRITE)
    ops = [Operation.create(name, properties={"a": 1}) for name in ["cse.load", "cse.store"] * 3]
    assert [*map(pyir.analysis.effects, ops)] == [Effect.READ, Effect.WRITE] * 3
    assert asked == ["cse.load", "cse.store"]
    declare("cse.load", Effect.NONE)
    assert pyir.analysis.effects(ops[0]) == Effect.NONE


def test_any_depth():
    root = Operation.create("t.root", regions=1)
    block = root.regions[0].add_block()
    for _ in range(2):
        inner, made = block, []
        for _ in range(20_000):
            with InsertionPoint(inner):
                made.append(Operation.create("cse.scope", [], [i32], regions=1))
                user = "cse.scope" if inner is not block else "t.use"
                Operation.create(user, [made[-1]], [i32] * (inner is not block))
            inner = made[-1].regions[0].add_block()
    root.verify()
    assert CSE().run(root)
    assert [op.name for op in block.operations] == ["cse.scope", "t.use", "t.use"]
