"""Editing through handles and through the rewriter, and what a listener hears of it."""

import copy
import random

import pytest

import pyir
from pyir.dialects import arith, builtin, cf, func
from pyir.ir import (
    Block,
    FileLocation,
    InsertionPoint,
    NameLocation,
    Operation,
    SymbolRefAttr,
    UnknownLocation,
    at_location,
    i1,
    i32,
    i64,
)
from pyir.passes import SimplifyRegions

TEXT = """
func.func @f(%x: i32, %c: i1) -> i32 {
  %a = arith.addi %x, %x : i32
  %b = arith.muli %a, %a : i32
  cf.cond_br %c, ^exit(%a, %b : i32, i32), ^exit(%x, %x : i32, i32)
^exit(%unused: i32, %r: i32):
  return %r : i32
}
"""


class Log(pyir.Listener):
    def __init__(self):
        self.events = []

    def notify_operation_inserted(self, op, previous):
        self.events.append(("moved" if previous else "inserted", op.name))

    def notify_operation_modified(self, op):
        self.events.append(("modified", op.name))

    def notify_operation_replaced(self, op, values):
        self.events.append(("replaced", op.name))

    def notify_operation_erased(self, op):
        self.events.append(("erased", op.name))

    def notify_block_inserted(self, block, previous):
        self.events.append(("block moved" if previous else "block inserted", block.name))

    def notify_block_erased(self, block):
        self.events.append(("block erased", block.name))

    def notify_argument_erased(self, argument):
        self.events.append(("argument erased", argument.index))


@pytest.fixture
def function():
    return pyir.parse(TEXT, keep_names=True).body.operations[0]


def names(block):
    return [op.name for op in block.operations]


def test_sequences_index_slice_and_compare(function):
    ops = function.entry_block.operations
    add, multiply, branch = ops
    assert (len(ops), ops[-1], ops[1:], ops.index(multiply)) == (3, branch, (multiply, branch), 1)
    assert list(reversed(ops)) == [branch, multiply, add]
    assert multiply.operands == [add.result] * 2
    assert add.result.users == [multiply, branch]
    assert [(use.owner, use.index) for use in multiply.result.uses] == [(branch, 2)]
    assert branch.successors[0].predecessors == [function.entry_block] * 2
    with pytest.raises(IndexError):
        ops[3]


def test_a_loop_may_erase_ops_ahead_of_it():
    block = Block()
    with InsertionPoint(block):
        ops = [Operation.create(f"t.op{number}") for number in range(6)]
    visited = []
    for op in block.operations:
        visited.append(op)
        op.next_op.erase()
    assert visited == ops[::2]


def test_order_queries_stay_right_through_random_moves():
    rng, block = random.Random(0), Block()
    with InsertionPoint(block):
        ops = [Operation.create("t.op") for _ in range(300)]
    for step in range(5000):
        moved = ops.pop(rng.randrange(len(ops)))
        position = rng.choice([0, 7, rng.randrange(len(ops))])
        moved.move_before(ops[position])
        ops.insert(position, moved)
        left, right = (position, position + 1) if step % 2 else rng.choices(range(300), k=2)
        assert ops[left].is_before_in_block(ops[right]) == (left < right)
    assert block.operations == ops


def test_setting_an_edge_updates_the_segment_sizes(function):
    branch = function.entry_block.terminator
    exit_block, x = branch.successors[0], function.arguments[0]
    other = function.body.add_block([i32] * 3)
    branch.edges[0].set(other, [x] * 3)
    assert branch.properties["operandSegmentSizes"].values == (1, 3, 2)
    assert (branch.false_dest.target, branch.false_dest.operands) == (exit_block, (x, x))


def test_erasing_an_argument_prunes_every_edge_into_its_block(function):
    log, branch = Log(), function.entry_block.terminator
    pyir.Rewriter(log).erase_all([branch.successors[0].arguments[0]])
    assert [[value.name for value in edge.operands] for edge in branch.edges] == [["b"], ["x"]]
    assert log.events == [("modified", "cf.cond_br"), ("argument erased", 0)]
    function.verify()


def test_replacing_reports_each_user_once(function):
    log = Log()
    pyir.Rewriter(log).replace_op(function.entry_block.operations[0], function.arguments[0])
    assert log.events[0] == ("replaced", "arith.addi")
    assert sorted(log.events[1:3]) == [("modified", "arith.muli"), ("modified", "cf.cond_br")]
    assert log.events[3:] == [("erased", "arith.addi")]


def test_erasure_is_reported_from_the_inside_out(function):
    log = Log()
    pyir.Rewriter(log).erase_op(function)
    assert [what for _, what in log.events] == [
        *("func.return", "exit", "cf.cond_br", "arith.muli", "arith.addi", None, "func.func")
    ]


def test_ops_are_erased_in_the_order_that_mlir_has(mlir):
    text = """func.func @f() { "test.erase_op"() ({
        "t.a"()[^two, ^one] : () -> ()
      ^one: "t.b"() ({ "t.c"() : () -> () }, { "t.d"() : () -> () }) : () -> ()
        "t.e"()[^two] : () -> ()
      ^two: "t.f"()[^one] : () -> ()
      ^lost: "t.g"()[^one] : () -> ()
      }) : () -> () return }"""
    printed = mlir.opt(text, "--test-strict-pattern-driver=strictness=AnyOp").splitlines()
    log = Log()
    pyir.Rewriter(log).erase_op(next(iter(pyir.parse(text).walk("test.erase_op"))))
    ops = [line.partition(": ")[2] for line in printed if "OperationErased" in line]
    assert [what for event, what in log.events if event == "erased"] == ops
    assert log.events.count(("block erased", None)) == printed.count("notifyBlockErased")


def test_splitting_and_merging_undo_each_other(function):
    log, before, entry = Log(), str(function), function.entry_block
    rewriter = pyir.Rewriter(log)
    tail = rewriter.split_block(entry, entry.operations[1])
    assert (names(entry), names(tail)) == (["arith.addi"], ["arith.muli", "cf.cond_br"])
    rewriter.merge_blocks(tail, entry)
    assert str(function) == before
    moves = [("moved", "arith.muli"), ("moved", "cf.cond_br")]
    assert log.events == [("block inserted", None), *moves, *moves, ("block erased", None)]


def test_direct_edits_are_reported_inside_modify(function):
    log, (add, multiply, _) = Log(), function.entry_block.operations
    rewriter = pyir.Rewriter(log)
    add.attributes["unheard"] = 1
    with rewriter.at(multiply), rewriter.modify():
        multiply.lhs = arith.Constant(2, i32)
        add.attributes["unheard"] = 1
    assert log.events == [("inserted", "arith.constant"), ("modified", "arith.muli")]


def test_refused_edits_change_nothing(function):
    rewriter, before = pyir.Rewriter(Log()), str(function)
    add, exit_block = function.entry_block.operations[0], function.body.blocks[1]
    for edit, reason in [
        (lambda: rewriter.replace_op(add, []), "1 results, but 0 values"),
        (lambda: rewriter.replace_op(add, add), "goes with it"),
        (lambda: rewriter.erase_block(exit_block), "still branches to it"),
        (lambda: rewriter.erase_all([add, add.next_op]), "still uses its result"),
        (lambda: rewriter.merge_blocks(exit_block, function.entry_block), "still the target"),
        (lambda: exit_block.split(add), "not in this block"),
    ]:
        with pytest.raises(pyir.IRError, match=reason):
            edit()
    assert (str(function), rewriter.listener.events) == (before, [])


def test_a_listener_cannot_edit_but_can_read_and_copy(function):
    class Meddler(pyir.Listener):
        def notify_operation_erased(self, op):
            snapshots.append(function.clone())
            for edit in [
                op.erase,
                function.erase,
                function.attributes.clear,
                op.parent_block.split,
            ]:
                with pytest.raises(pyir.IRError, match="cannot be edited now"):
                    edit()

    snapshots = []
    with InsertionPoint.at_start(function.entry_block):
        arith.Constant(1, i32)
    assert SimplifyRegions().run(function, Meddler())
    assert len(snapshots) == 1
    function.verify()


def test_an_edit_is_completed_before_a_listeners_error_is_raised(function):
    class Failing(pyir.Listener):
        def notify_operation_modified(self, op):
            raise KeyError("from the listener")

    add = function.entry_block.operations[0]
    with pytest.raises(KeyError, match="from the listener"):
        pyir.Rewriter(Failing()).replace_op(add, function.arguments[0])
    assert add.is_erased
    function.verify()


def test_a_clone_maps_inside_values_and_takes_stand_ins(function):
    add, multiply, _ = function.entry_block.operations
    mapping = {}
    twin = function.clone(mapping)
    assert twin.is_equivalent(function) and twin.parent_block is None
    assert twin.entry_block.operations[1].operands == [mapping[add.result]] * 2
    assert mapping[function.body.blocks[1]] is twin.body.blocks[1]
    assert multiply.clone({add.result: function.arguments[0]}).lhs is function.arguments[0]
    assert str(copy.deepcopy(function.parent_op)) == str(function.parent_op)


def test_a_use_by_a_detached_clone_keeps_a_value_alive(function):
    with InsertionPoint.at_start(function.entry_block):
        one = arith.Constant(1, i32)
        user = arith.AddI(one, one)
    held = user.clone()
    SimplifyRegions().run(function)
    assert user.is_erased and held.lhs is one.result


def test_locations_flow_to_what_is_built():
    outer, inner = FileLocation("a.py", 1, 70_000), NameLocation("inner")
    block = Block()
    with InsertionPoint(block, location=outer):
        with at_location(inner):
            Operation.create("t.first")
        with InsertionPoint(block):
            arith.Constant(True, i1)
        assert block.add_argument(i64).location is outer
    with InsertionPoint(block):
        Operation.create("t.last")
    assert [op.location for op in block.operations] == [inner, outer, UnknownLocation()]
    assert InsertionPoint.current() is None


def test_attributes_convert_from_python_and_back():
    given = {"flag": True, "items": [1, 2.5, "x"], "nested": {"type": i32}}
    op = Operation.create("t.op", attributes=given, properties={"n": 1})
    assert (op.attributes.to_python(), op.properties.to_python()) == (given, {"n": 1})
    del op.attributes["flag"]
    assert op.attributes.pop("nested")["type"].value is i32
    assert list(op.attributes) == ["items"]
    with pytest.raises(TypeError, match="cannot convert set"):
        op.attributes["bad"] = set()


def test_symbol_lookup_follows_edits():
    module = builtin.Module()
    with InsertionPoint(module.body):
        first = func.Func("first")
        assert module.lookup_symbol("second") is None
        second, inner = func.Func("second"), builtin.Module("inner")
    with InsertionPoint(second.entry_block):
        branch = cf.Branch(second.body.add_block())
    assert branch.lookup_symbol("first") is first
    first.sym_name = "renamed"
    inner.body.append(second)
    assert [module.lookup_symbol(name) for name in ["first", "renamed", "second"]] == [
        None,
        first,
        None,
    ]
    assert module.lookup_symbol(SymbolRefAttr("inner", "second")) is second
