"""Who owns a node, when it is freed, and what a stale handle does."""

import gc

import pytest

import pyir
from pyir._core import live_node_count
from pyir._storage._interned import interned_count
from pyir._storage._opinfo import defined_ops
from pyir.dialects import arith, builtin, func
from pyir.ir import Block, InsertionPoint, IntegerType, Op, Operation, i32
from pyir.passes import SimplifyRegions

TEXT = """
"func.func"() <{function_type = (i32) -> i32, sym_name = "f"}> ({
^bb0(%x: i32):
  %a = "arith.addi"(%x, %x) : (i32, i32) -> i32
  %unused = "arith.muli"(%a, %x) : (i32, i32) -> i32
  "func.return"(%a) : (i32) -> ()
}) : () -> ()
"""


@pytest.fixture(autouse=True)
def everything_is_freed_without_the_collector():
    gc.collect()
    gc.disable()
    before = live_node_count()
    yield
    gc.enable()
    assert live_node_count() == before


def first(root, kind):
    return next(iter(root.walk(kind)))


def test_a_handle_is_one_object_while_it_is_held():
    module = pyir.parse(TEXT)
    add = first(module, arith.AddI)
    assert add is first(module, arith.AddI) is first(module, func.Return).operands[0].defining_op
    assert add.result is add.results[0]
    assert add.parent_block is add.lhs.parent_block
    assert add.parent_region is add.parent_op.regions[0]


@pytest.mark.parametrize(
    "reach",
    [
        lambda add: add,
        lambda add: add.result,
        lambda add: add.lhs,
        lambda add: add.parent_block,
        lambda add: add.parent_region,
        lambda add: add.operands,
    ],
)
def test_any_inner_handle_keeps_the_module(reach):
    before = live_node_count()
    module = pyir.parse(TEXT)
    whole = live_node_count()
    held = reach(first(module, arith.AddI))
    del module
    assert live_node_count() == whole
    del held
    assert live_node_count() == before


def test_stale_handles_raise_but_still_hash_and_show():
    module = pyir.parse(TEXT)
    function = first(module, func.Func)
    add = first(module, arith.AddI)
    stale = [add, add.result, add.lhs, add.parent_block, add.parent_region, function]
    operands, properties, keyed = add.operands, add.properties, dict.fromkeys(stale)
    function.erase()
    assert all(
        handle.is_erased and "erased" in repr(handle) and handle in keyed for handle in stale
    )
    for use in [
        lambda: add.name,
        lambda: add.lhs,
        lambda: str(add),
        add.erase,
        add.clone,
        lambda: stale[1].type,
        lambda: stale[2].uses,
        lambda: stale[3].operations,
        lambda: stale[4].blocks,
        lambda: operands[0],
        lambda: properties["overflowFlags"],
        lambda: module.body.append(add),
    ]:
        with pytest.raises(pyir.ErasedError):
            use()


def test_erasing_what_is_used_changes_nothing():
    module = pyir.parse(TEXT)
    before, add = str(module), first(module, arith.AddI)
    with pytest.raises(pyir.IRError, match="still uses its result"):
        add.erase()
    with pytest.raises(pyir.IRError, match="still uses it"):
        add.lhs.erase()
    assert str(module) == before


def test_an_operand_whose_definition_was_freed_raises_when_read():
    user = Operation.create("t.use", [Operation.create("t.def", result_types=[i32])])
    with pytest.raises(pyir.ErasedError, match=r"operand 0 of 't\.use' is gone"):
        user.operands[0]
    assert "t.use" in str(user)
    with pytest.raises(pyir.VerificationError):
        user.verify()


def test_detaching_the_only_held_op_frees_the_rest():
    unused = first(pyir.parse(TEXT), arith.MulI).detach()
    assert unused.parent_block is None
    with pytest.raises(pyir.ErasedError):
        _ = unused.lhs


def test_nothing_moves_into_itself():
    module = pyir.parse(TEXT)
    function = first(module, func.Func)
    for move in [
        lambda: function.entry_block.append(function),
        lambda: function.entry_block.append(module),
        lambda: function.body.insert(module.body),
        lambda: pyir.Rewriter().inline_region(module.regions[0], function.body),
        lambda: pyir.Rewriter().inline_block(module.body, function.entry_block),
    ]:
        with pytest.raises(pyir.IRError, match="cannot move"):
            move()
    module.verify()


def test_a_moved_op_keeps_its_new_module_and_lets_go_of_the_old():
    module, function = builtin.Module(), first(pyir.parse(TEXT), func.Func)
    count = live_node_count()
    module.body.append(function)
    del module
    assert live_node_count() == count - 2
    assert function.parent_op.name == "builtin.module"


def test_any_depth_can_be_built_cloned_simplified_and_freed():
    root = innermost = Operation.create("t.nest", regions=1)
    for _ in range(50_000):
        with InsertionPoint(innermost.regions[0].add_block()):
            innermost = Operation.create("t.nest", regions=1)
    del innermost
    copy = root.clone()
    assert not SimplifyRegions().run(copy)
    assert sum(1 for _ in copy.walk()) == 50_001
    pyir.Rewriter(pyir.Listener()).erase_op(copy)


def test_types_and_names_go_with_their_last_user():
    before, defined = interned_count(), len(defined_ops())
    for number in range(2000):
        Operation.create(f"t.op{number}", [], [IntegerType(number + 99)], attributes={"n": number})
    assert interned_count() == before
    assert len(defined_ops()) == defined


def test_handles_hold_no_state():
    with pytest.raises(AttributeError):
        builtin.Module().note = 1
    with pytest.raises(pyir.DefinitionError, match="no Python state"):

        class Finalized(Op, name="t.finalized"):
            def __del__(self):
                pass


@pytest.mark.parametrize(
    "read",
    [
        lambda op: list(op.operands),
        lambda op: op.lhs.uses,
        lambda op: op.location,
        lambda op: op.clone({}),
        lambda op: list(op.parent_block.operations),
        lambda op: op.properties.update(x=[1, 2]),
        lambda op: SimplifyRegions().run(op.parent_op),
        str,
    ],
)
def test_a_finalizer_may_erase_what_is_being_read(read):
    class Eraser:
        def __del__(self):
            if not self.victim.is_erased:
                outcomes.append(attempt(self.victim.erase))

    def attempt(action, *arguments):
        try:
            action(*arguments)
        except pyir.IRError:
            return "refused"
        return "done"

    outcomes, thresholds = [], gc.get_threshold()
    for delay in range(1, 30):
        op = first(pyir.parse(TEXT), arith.MulI)
        gc.collect(0)
        eraser = Eraser()
        eraser.victim, eraser.cycle = op.parent_op, eraser
        del eraser
        gc.set_threshold(delay)
        gc.enable()
        attempt(read, op)
        gc.disable()
        gc.set_threshold(*thresholds)
        gc.collect(1)
    assert "done" in outcomes


def test_a_handle_whose_deallocation_is_put_off_is_not_handed_out_again():
    module, seen = pyir.parse(TEXT), []

    class Reader:
        def __del__(self):
            seen.append(first(module, arith.AddI))

    for depth in range(40, 60):  # CPython defers deallocation from about 50 levels on
        nest = [Reader(), first(module, arith.AddI)]
        for _ in range(depth):
            nest = [Reader(), nest]
        del nest
        assert {op.name for op in seen} == {"arith.addi"}
        seen.clear()
    module = None


def test_a_detached_block_belongs_to_its_handle():
    block = Block([i32])
    with InsertionPoint(block):
        add = arith.AddI(block.arguments[0], block.arguments[0])
    del block
    assert add.parent_block.arguments == [add.lhs]
