"""Loops that edit the IR: what they skip, and that their shortcuts change no outcome."""

import warnings
from random import Random

import pytest

import pyir
from pyir import Block, InsertionPoint, Operation, ir
from pyir.dialects import arith, cf, func
from pyir.ir import i32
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


def assert_indexes_as_a_list(view, random):
    items = [*view]
    assert len(view) == len(items)
    for _ in range(3 * bool(items)):
        at = random.randrange(-len(items), len(items))
        assert view[at] is items[at]
        other = random.choice(items)
        assert other in view and view.index(other) == items.index(other)
        part = slice(at, random.randrange(-9, 60), random.choice([1, 2, -1]))
        assert view[part] == tuple(items[part])


def assert_ends_as_a_list(ask):
    items = [*ask()]
    assert (len(ask()), bool(ask())) == (len(items), bool(items))
    assert not items or (ask()[0], ask()[-1]) == (items[0], items[-1])


@pytest.mark.parametrize("seed", range(4))
def test_lengths_and_positions_follow_edits(seed):
    random, (region,) = Random(seed), Operation.create("x.top", regions=1).regions
    busy = [region.add_block([i32]) for _ in range(2)]
    others = [region.add_block() for _ in range(50)]
    values, ops = [block.arguments[0] for block in busy], []
    for _ in range(1200):
        ops = [op for op in ops if not op.is_erased]
        placed = [op for op in ops if op.parent_block is not None]
        op, block, choice = random.choice(ops or [None]), random.choice(busy), random.random()
        if choice < 0.3 or not placed:
            used, targets = random.choices(values, k=2), random.choices(busy, k=random.randrange(3))
            ops.append(block.append(Operation.create("x.op", used, successors=targets)))
        elif choice < 0.4:
            op.erase()
        elif choice < 0.45:
            random.choice(placed).detach()
        elif choice < 0.7:
            op.move_before(random.choice(placed))
        elif choice < 0.8:
            op.operands = random.choices(values, k=random.randrange(4))
        elif choice < 0.9 and op.successors:
            op.successors[0] = block
        elif choice < 0.91 and len(block.operations) > 40:
            others.append(block.split(block.operations[random.choice([2, -2])]))
        elif choice < 0.95:
            region.insert(random.choice(others), before=random.choice(others))
        else:
            others.append(region.add_block())
        assert_indexes_as_a_list(block.operations, random)
        assert_indexes_as_a_list(region.blocks, random)
        assert (op in block.operations) == (op in [*block.operations])
        assert_ends_as_a_list(lambda block=block: block.arguments[0].uses)
        assert_ends_as_a_list(lambda block=block: block.incoming_edges)
        assert_ends_as_a_list(lambda block=block: block.predecessors)
    assert min(len(block.predecessors) for block in busy) > 20


def test_a_long_list_of_edges_stays_as_it_was_asked_for():
    target, other = Block(), Block()
    jumps = [Operation.create("x.jump", successors=[target]) for _ in range(40)]
    edges = target.incoming_edges
    jumps[0].successors[0] = other
    assert (len(edges), len(target.incoming_edges)) == (40, 39)
    assert edges[0].terminator is jumps[0] and target.incoming_edges[0].terminator is jumps[1]
    assert not target.predecessors


def test_what_is_elsewhere_is_in_no_view():
    block, other = Block([i32, i32]), Block([i32, i32])
    op = other.append(Operation.create("x.op", [], [i32]))
    assert block.arguments.index(block.arguments[1]) == 1 and op.result in op.results
    for view, item in (block.arguments, other.arguments[1]), (block.operations, op):
        assert item not in view and None not in view
        with pytest.raises(ValueError, match="not in"):
            view.index(item)


def test_many_attributes_are_read_and_removed_between_stores():
    attributes, expected, random = Operation.create("x.op").attributes, {}, Random(0)
    for step in range(2000):
        name = f"key{random.randrange(200)}"
        assert (name in attributes, attributes.get(name)) == (name in expected, expected.get(name))
        if random.random() < 0.6:
            attributes[name] = expected[name] = pyir.ir.to_attribute(step)
        else:
            assert attributes.pop(name, None) is expected.pop(name, None)
    assert len(expected) > 64 and attributes == expected
