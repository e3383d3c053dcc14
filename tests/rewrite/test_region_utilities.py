"""Captured values, isolating a region, moving producers, slices and topological order."""

import random
from collections import Counter

import pytest
from support.random_cfg import random_cfg_module
from support.random_nests import random_nest

import pyir
from pyir import Listener, Region, Rewriter
from pyir.analysis import DominanceInfo, backward_slice, topological_sort
from pyir.ir import (
    FirstInBlock,
    GraphRegion,
    IsolatedFromAbove,
    NoTerminator,
    Pure,
    declare_ops,
)
from pyir.rewrite import (
    MoveError,
    are_values_defined_above,
    get_used_values_defined_above,
    make_region_isolated_from_above,
    move_operation_dependencies,
    move_value_definitions,
    replace_all_uses_in_region_with,
    visit_used_values_defined_above,
)

declare_ops("u.a u.b u.c u.d", [Pure])
declare_ops("u.scope u.inner", [Pure, NoTerminator])
declare_ops("u.graph", [Pure, NoTerminator, GraphRegion])
declare_ops("u.sealed", [NoTerminator, IsolatedFromAbove])
declare_ops("u.pad", [FirstInBlock])


def op(name, *operands, body=None):
    """The text of an op whose result is named after it."""
    regions = "" if body is None else f"({{\n{body}\n}})"
    values, types = ", ".join(f"%{x}" for x in operands), ", ".join(["i32"] * len(operands))
    return f'%{name} = "u.{name}"({values}) {regions} : ({types}) -> i32\n'


def parse(*lines):
    module = pyir.parse(f"func.func @f(%x: i32, %y: i32) {{\n{''.join(lines)}return\n}}")
    return module, {found.name.split(".")[1]: found for found in module.walk()}


def names(ops):
    return " ".join(found.name.split(".")[1] for found in ops)


def test_values_defined_above():
    _, ops = parse(
        op("a"), op("scope", body=op("b", "y") + op("inner", "x", body=op("c", "b", "a", "y", "a")))
    )
    outer, inner = ops["scope"].regions[0], ops["inner"].regions[0]
    x, y = ops["a"].parent_block.arguments
    a, b, c = (ops[name].result for name in "abc")
    assert get_used_values_defined_above(outer) == [y, x, a]
    assert get_used_values_defined_above(inner) == [b, a, y]
    assert get_used_values_defined_above(inner, outer) == [a, y]
    assert get_used_values_defined_above([inner, outer]) == [b, a, y, x]
    uses = []
    visit_used_values_defined_above(inner, uses.append, outer)
    assert [(use.owner, use.index) for use in uses] == [(ops["c"], index) for index in (1, 2, 3)]
    assert are_values_defined_above([a, x], outer)
    assert are_values_defined_above([b], inner)
    assert not are_values_defined_above([a, b], outer)
    assert not are_values_defined_above([c], outer)
    with pytest.raises(ValueError, match="limit"):
        get_used_values_defined_above(outer, inner)
    replace_all_uses_in_region_with(y, x, inner)
    assert (ops["b"].operands[0], ops["c"].operands[2]) == (y, x)


def test_captures_match_the_twin():
    for seed in range(30):
        for region in pyir.parse(random_nest(seed)).walk(Region):
            used = dict.fromkeys(value for user in region.walk() for value in user.operands)
            outside = [value for value in used if not region.is_ancestor(value.parent_region)]
            assert get_used_values_defined_above(region) == outside


def test_isolation_clones_in_order_and_captures_what_clones_need():
    module, ops = parse(
        op("a", "x"),
        op("inner", "a", body=op("b", "y")),
        op("c"),
        op("scope", body="^entry(%old: i32):" + op("graph", body=op("d", "inner", "c", "a"))),
    )
    region, asked = ops["scope"].regions[0], []

    def clone(producer):
        asked.append(producer)
        return producer is not ops["c"]

    x, y = ops["a"].parent_block.arguments
    assert make_region_isolated_from_above(Rewriter(), region, clone) == [ops["c"].result, y, x]
    assert names(asked) == "inner c a"
    assert names(region.walk()) == "a inner b graph d"
    a, inner, _ = region.entry_block.operations
    assert list(ops["d"].operands) == [inner.result, region.entry_block.arguments[1], a.result]
    module.verify()


def test_isolation_does_not_clone_a_cycle_into_an_ssa_region():
    module, ops = parse(
        op("graph", body=op("a", "b") + op("b", "a") + op("scope", body=op("c", "a")))
    )
    before = str(module)
    with pytest.raises(pyir.IRError, match="depends on itself"):
        make_region_isolated_from_above(Rewriter(), ops["scope"].regions[0], lambda _: True)
    assert str(module) == before


class Counting(Listener):
    def __init__(self):
        self.arguments, self.inserted = 0, []

    def notify_argument_inserted(self, argument):
        self.arguments += 1

    def notify_operation_inserted(self, op, previous):
        self.inserted.append(op)


@pytest.mark.parametrize("generate", [random_cfg_module, random_nest])
def test_isolation_leaves_valid_ir_with_no_captures(generate):
    captured = 0
    for seed in range(60):
        rng = random.Random(seed)
        module = pyir.parse(generate(seed))
        region = rng.choice(list(module.walk(Region, order="forward_dominance"))[-3:])
        # An unknown op accepts any entry arguments, so the region is moved to one.
        holder = pyir.Operation.create("u.holder", regions=1)
        if region.parent_op.name in ("builtin.module", "func.func"):
            continue
        holder.move_before(region.parent_op)
        twin = region.parent_op.clone()
        Rewriter().inline_region(twin.regions[region.index], holder.regions[0])
        twin.erase()
        body, listener = holder.regions[0], Counting()
        for last in list(body.walk("scf.yield")):
            if last.parent_region is body:
                pyir.Operation.create("u.exit", last.operands).move_before(last)
                last.erase()
        old = len(body.entry_block.arguments)
        values = make_region_isolated_from_above(
            Rewriter(listener), body, lambda _, rng=rng: rng.random() < 0.5
        )
        module.verify()
        assert get_used_values_defined_above(body) == []
        assert listener.arguments == len(values) == len(body.entry_block.arguments) - old
        assert all(DominanceInfo().properly_dominates(value, holder) for value in values)
        captured += len(values)
    assert captured > 30


@pytest.mark.parametrize(
    ("mode", "clone"),
    [
        ("simple", None),
        ("clone-ops-with-no-operands", lambda producer: not producer.operands),
        ("clone-ops-with-operands", lambda producer: True),
    ],
)
def test_isolation_captures_what_mlir_does(mlir, mode, clone):
    text = """func.func @f(%x: i32, %y: i32) {
      %0 = arith.constant 1 : i32
      %1 = arith.subi %0, %y : i32
      "test.one_region_with_operands_op"() ({
        "t.end"(%1, %x, %0, %1) : (i32, i32, i32, i32) -> ()
      }) : () -> ()
      return
    }"""
    theirs = pyir.parse(mlir.generic(text, f"--test-make-isolated-from-above={mode}"))
    expected = next(theirs.walk("test.isolated_one_region_op"))
    ours = next(pyir.parse(text).walk("test.one_region_with_operands_op"))
    captures = make_region_isolated_from_above(Rewriter(), ours.regions[0], clone)
    assert list(map(describe, captures)) == list(map(describe, expected.operands))
    ours.detach()
    holder = pyir.Operation.create(ours.name, regions=1)
    Rewriter().inline_region(expected.regions[0], holder.regions[0])
    assert ours.is_equivalent(holder)


def describe(value):
    return value.index if value.defining_op is None else value.defining_op.name


def test_dependencies_move_in_order_and_the_op_stays():
    module, ops = parse(
        op("a"),
        op("point"),
        op("b", "a"),
        op("other"),
        op("scope", body=op("c", "x") + op("inner", body=op("d", "b")) + op("user", "inner", "c")),
    )
    listener = Counting()
    moved = move_operation_dependencies(Rewriter(listener), ops["user"], ops["point"])
    assert names(moved) == names(listener.inserted) == "b c inner"
    assert names(module.walk()) == "module func a b c inner d point other scope user return"
    assert move_operation_dependencies(Rewriter(), ops["user"], ops["point"], DominanceInfo()) == []
    module.verify()


def test_an_op_that_leaves_another_moving_op_goes_first():
    module, ops = parse(op("point"), op("scope", body=op("a", "x") + op("b", "a")))
    values = [ops["scope"].result, ops["a"].result, ops["a"].operands[0]]
    assert names(move_value_definitions(Rewriter(), values, ops["point"])) == "a scope"
    module.verify()


POINT, USER = op("point"), op("user", "a")
ARGUMENT = "^entry(%i: i32):"
REFUSALS = {
    "point comes later": ("dominance", op("scope", body=op("a") + USER), POINT),
    "point is deeper": ("dominance", op("scope", body=POINT), op("a"), USER),
    "isolated op between": ("isolation", POINT, op("sealed", body=op("a") + USER)),
    "unknown op between": ("isolation", POINT, op("unknown", body=op("a") + USER)),
    "uses an argument": (
        "block_argument",
        POINT,
        op("scope", body=ARGUMENT + op("b") + op("a", "b", "i") + USER),
    ),
    "captures an argument": (
        "block_argument",
        POINT,
        op("scope", body=ARGUMENT + op("inner", body=op("b", "i")) + op("a", "inner") + USER),
    ),
    "needs the point": ("cycle", POINT, op("b"), op("a", "b", "point"), USER),
    "ring": ("cycle", POINT, op("graph", body=op("b", "a") + op("a", "b") + USER)),
    "unknown effects": (
        "side_effect",
        POINT,
        op("b"),
        op("unknown"),
        op("a", "b", "unknown"),
        USER,
    ),
    "division": ("side_effect", POINT, "%q = arith.divsi %x, %y : i32\n", op("a", "q"), USER),
    "landing pad": ("position", op("pad"), op("a"), USER),
}


@pytest.mark.parametrize("case", REFUSALS)
@pytest.mark.parametrize("of_values", [False, True])
def test_a_refusal_names_its_condition_and_changes_nothing(case, of_values):
    reason, *lines = REFUSALS[case]
    module, ops = parse(*lines)
    before, point = str(module), ops.get("point") or ops["pad"]
    with pytest.raises(MoveError) as caught:
        if of_values:
            move_value_definitions(Rewriter(), ops["user"].operands, point)
        else:
            move_operation_dependencies(Rewriter(), ops["user"], point)
    assert caught.value.reason == reason
    assert str(module) == before


def test_direct_dependence_on_the_point_or_on_an_argument():
    module, ops = parse(POINT, op("scope", body=ARGUMENT + op("a") + op("user", "a", "point")))
    before, argument = str(module), ops["a"].parent_block.arguments[0]
    with pytest.raises(MoveError, match="depends on the insertion point"):
        move_operation_dependencies(Rewriter(), ops["user"], ops["point"])
    with pytest.raises(MoveError, match="block argument does not dominate"):
        move_value_definitions(Rewriter(), [ops["a"].result, argument], ops["point"])
    assert str(module) == before


@pytest.mark.parametrize("generate", [random_cfg_module, random_nest])
def test_random_moves_leave_valid_ir_or_change_nothing(generate):
    outcomes, dominance = Counter(), DominanceInfo()
    for seed in range(50):
        rng = random.Random(seed)
        module = pyir.parse(generate(seed))
        ops = list(module.walk())[2:]
        for attempt in range(20):
            point, target = (ops[index] for index in sorted(rng.choices(range(len(ops)), k=2)))
            before = str(module)
            try:
                if attempt % 2:
                    values = [*target.operands, *target.results]
                    moved = move_value_definitions(Rewriter(), values, point)
                else:
                    values = [value for value in target.operands if value.defining_op]
                    moved = move_operation_dependencies(Rewriter(), target, point)
            except MoveError as error:
                outcomes[error.reason] += 1
                assert str(module) == before
                continue
            module.verify()
            assert all(dominance.properly_dominates(value, point) for value in values)
            assert bool(moved) == (str(module) != before)
            outcomes["moved"] += bool(moved)
    assert min(outcomes[key] for key in ("moved", "dominance", "cycle", "block_argument")) > 5


def test_slices_and_topological_order():
    _, ops = parse(
        op("a", "x"),
        op("b", "a"),
        op("c"),
        op("scope", "c", body=op("d", "b")),
        op("user", "scope"),
    )
    assert names(backward_slice(ops["user"])) == "c a b scope"
    assert names(backward_slice(ops["b"].result)) == "a b"
    assert names(backward_slice(ops["user"], lambda found: found is not ops["b"])) == "c scope"
    assert backward_slice(ops["a"].operands[0]) == []
    in_order = [ops[name] for name in ("a", "b", "c", "scope", "user")]
    assert topological_sort(in_order) == in_order
    assert names(topological_sort(reversed(in_order))) == "c a b scope user"


def test_slices_of_cycles_and_long_chains():
    _, ops = parse(op("graph", body=op("a", "b") + op("b", "a")))
    assert names(backward_slice(ops["a"])) == "b"
    with pytest.raises(pyir.IRError, match="depends on itself"):
        topological_sort([ops["a"], ops["b"]])
    chain = [f"%v{i + 1} = arith.addi %v{i}, %x : i32\n" for i in range(5000)]
    module, ops = parse(POINT, "%v0 = arith.constant 0 : i32\n", *chain, op("user", "v5000"))
    assert len(backward_slice(ops["user"])) == 5001
    assert len(move_operation_dependencies(Rewriter(), ops["user"], ops["point"])) == 5001
    module.verify()
