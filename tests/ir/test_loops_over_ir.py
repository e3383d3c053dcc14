"""Loops that edit the IR: what they skip, and that their shortcuts change no outcome."""

import warnings

import pytest

import pyir
from pyir import Block, InsertionPoint, Operation, ir
from pyir.dialects import arith, cf, func
from pyir.passes import PassManager


def function(body):
    module = pyir.parse(f"func.func @f(%x: i64, %y: i64) {{\n{body}\nreturn\n}}")
    return module.lookup_symbol("f")


def squares(count):
    return function("\n".join(f"%a{n} = arith.muli %x, %x : i64" for n in range(count)))


@pytest.mark.parametrize("count", [2, 40])
def test_a_loop_over_uses_skips_erased_owners(count):
    x = squares(count).arguments[0]
    for use in x.uses:
        use.owner.erase()
    assert not x.uses and x.users == []


@pytest.mark.parametrize("count", [2, 40])
def test_uses_are_a_list_of_how_things_were(count):
    f = squares(count)
    (x, y), ops = f.arguments, list(f.walk(arith.MulI))
    assert (x.uses[0].owner, x.uses[-1].owner, x.users[0]) == (ops[0], ops[-1], ops[0])
    assert isinstance(x.uses, list) and x.users == ops and ops == x.users
    assert [] + x.users == x.users + [] == x.users[:] == sorted(x.users, key=ops.index)  # noqa: RUF005
    uses, users = x.uses, x.users
    with InsertionPoint(ops[0]):
        arith.AddI(x, x)
    later = x.users
    x.replace_all_uses_with(y)
    assert (len(uses), users, len(later)) == (2 * count, ops, count + 1)


def test_taking_the_first_use_empties_the_list_oldest_first():
    f = squares(40)
    (x, y), seen = f.arguments, []
    while x.uses:
        use = x.uses[0]
        seen.append(use.owner)
        use.value = y
    assert seen[::2] == list(f.walk(arith.MulI))
    f.verify()


def test_setting_each_edge_of_a_wide_switch_is_the_same_with_or_without_a_listener():
    def edited(listener):
        cases = "".join(f", {n}: ^a" for n in range(50))
        f = function(f"cf.switch %x : i64, [default: ^a{cases}]\n^a: return\n^b(%v: i64):")
        (switch,), target = f.walk(cf.Switch), f.body.blocks[2]
        passed = list(f.arguments) * 30
        with pyir.Rewriter(listener).modify():
            for edge in switch.edges:
                edge.set(target, [passed[0]])
                edge.set(target, [passed[edge.index]])
                if edge.index == 20:
                    assert edge.operands == (passed[20],)
        assert len(passed[1].uses) == 25
        f.verify()
        return str(f)

    assert edited(None) == edited(pyir.Listener())


def test_many_attributes_are_all_set():
    f = squares(1)
    for number in range(100):
        f.entry_block.operations[0].attributes[f"k{number}"] = number
    op = f.entry_block.operations[0]
    for number in range(100, 200):
        op.attributes[f"k{number % 150}"] = number
    assert "k49 = 199" in str(f)
    assert op.attributes.to_python() == {f"k{n % 150}": n for n in range(200)}


@pytest.mark.parametrize("listener", [None, pyir.Listener()])
def test_a_split_near_the_front_keeps_the_blocks_identity(listener):
    products = "\n".join(f"%a{n} = arith.muli %v, %y : i64" for n in range(100))
    f = function(f"cf.br ^b(%x : i64)\n^b(%v: i64):\n{products}")
    entry, block = f.body.blocks
    block.name, ops, (argument,) = "head", list(block.operations), block.arguments
    tail = pyir.Rewriter(listener).split_block(block, ops[2])
    assert (block.operations, tail.operations) == (ops[:2], ops[2:])
    assert (f.body.blocks, entry.successors) == ([entry, block, tail], [block])
    assert (argument.parent_block, tail.arguments) == (block, [])
    assert (block.name, tail.name, ops[0].parent_block) == ("head", None, block)
    with InsertionPoint(block):
        cf.Branch(tail())
    f.verify()


def test_a_walk_over_blocks_still_meets_a_block_that_was_split():
    f = function("cf.br ^b\n^b:\n" + '"x.a"() : () -> ()\n' * 100)
    walk, block = f.walk(Block), f.body.blocks[1]
    next(walk)
    block.split(block.operations[1])
    assert list(walk) == [block]


def test_a_detached_op_is_reported_and_can_be_put_back():
    events = []

    class Log(pyir.Listener):
        def notify_operation_detached(self, op):
            events.append(("detached", op))

        def notify_operation_inserted(self, op, previous):
            events.append(("inserted", op, previous))

    f, rewriter = squares(2), pyir.Rewriter(Log())
    first, second, last = f.entry_block.operations
    with rewriter.modify():
        rewriter.insert(first.detach(), last)
    assert f.entry_block.operations == [second, first, last]
    assert events == [("detached", first), ("inserted", first, None)]


def test_walks_by_union_trait_and_interface():
    f = function('%a = arith.addi %x, %y : i64\n%b = arith.subi %a, %y : i64\n"x.a"() : () -> ()')
    add, subtract, _, leave = f.entry_block.operations
    assert list(f.walk(arith.SubI | func.Return)) == [subtract, leave]
    assert list(f.walk(ir.Pure)) == [op for op in f.walk() if op.has_trait(ir.Pure)]
    assert list(f.walk((ir.Commutative, ir.ReturnLike))) == [add, leave]


def test_a_misspelt_name_gets_a_warning_with_the_nearest():
    class Kernel(pyir.Op, name="spelt.kernel"):
        pass

    f = function('"spelt.kernels"() : () -> ()')
    with pytest.warns(UserWarning, match="did you mean 'arith.addi'"):
        f.walk("arith.adi")
    with pytest.warns(UserWarning, match="did you mean 'spelt.kernel'"):
        PassManager.parse("spelt.kernl(cse)").run(f.parent_op)
    with warnings.catch_warnings(action="error"):
        for name in "arith.addi", "other.absent", "spelt.kernels", "spelt.unlike":
            f.walk(name)


def test_a_region_is_cloned_into_another_or_alone():
    f = function("cf.br ^b(%x : i64)\n^b(%v: i64):\n%a = arith.muli %v, %y : i64")
    mapping, holder = {}, Operation.create("x.holder", regions=1)
    last = holder.regions[0].add_block()
    assert f.body.clone(holder.regions[0], mapping, before=last) is holder.regions[0]
    assert holder.regions[0].blocks == [*(mapping[block] for block in f.body.blocks), last]
    (product,), (copy,) = f.walk(arith.MulI), holder.walk(arith.MulI)
    assert copy.result is mapping[product.result] and copy.rhs is mapping[product.rhs]
    assert [op.name for op in f.body.clone().walk()] == [op.name for op in f.body.walk()]


def test_a_cloned_region_takes_stand_ins_for_values_from_outside():
    f = function('"x.a"() ({ "x.use"(%x) : (i64) -> () }, { "x.b"() : () -> () }) : () -> ()')
    x, y = f.arguments
    copy = f.entry_block.operations[0].regions[0].clone(mapping={x: y})
    assert [tuple(op.operands) for op in copy.walk()] == [(y,)]
