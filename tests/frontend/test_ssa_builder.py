"""The SSA builder: variables in, the fewest block arguments out."""

import random
from collections.abc import Sequence

import pytest

import pyir
from pyir.dialects import arith, builtin, cf, func, scf
from pyir.frontend import FunctionBuilder
from pyir.interpreter import Interpreter
from pyir.ir import (
    Block,
    Edge,
    FileLocation,
    Op,
    Operation,
    Terminator,
    Value,
    at_location,
    i1,
    i64,
)
from pyir.passes import DropRedundantArguments


@pytest.fixture
def module():
    return builtin.Module()


def constant(number):
    return arith.Constant(number, i64)


def argument_counts(builder):
    return [len(block.arguments) for block in builder.function.body.blocks[1:]]


def test_a_loop_carries_only_what_changes(module):
    with FunctionBuilder(module, "f", [i64, i64], [i64]) as f:
        n, step = f.variable(f.arguments[0], "n"), f.variable(f.arguments[1])
        total = f.variable(constant(0), "total")
        head, body, done = f.block(), f.block(), f.block()
        cf.Branch(head())
        with f.at(head):
            cf.CondBranch(arith.CmpI("sgt", n.value, constant(0)), body(), done())
        with f.at(body):
            held_step, held_n = step.value, n.value
            total.value = arith.AddI(total.value, held_n)
            n.value = arith.SubI(held_n, held_step)
            cf.Branch(head())
        with f.at(done):
            func.Return([total.value])
    module.verify()
    assert [argument.name for argument in head.arguments] == ["n", "total"]
    assert argument_counts(f) == [2, 0, 0]
    assert Interpreter(module).call("f", 10, 3) == 10 + 7 + 4 + 1

    with pyir.InsertionPoint(done.terminator):
        late = arith.AddI(held_step, held_n)
    assert late.operands == [f.arguments[1], head.arguments[0]]


def test_irreducible_flow_needs_no_argument_for_what_it_does_not_assign(module):
    with FunctionBuilder(module, "f", [i1, i64], [i64]) as f:
        x = f.variable(f.arguments[1])
        left, right, done = f.block(), f.block(), f.block()
        cf.CondBranch(f.arguments[0], left(), right())
        for block, other in [(left, right), (right, left)]:
            with f.at(block):
                cf.CondBranch(f.arguments[0], other(), done())
        f.switch_to(done)
        func.Return([x.value])
    assert argument_counts(f) == [0, 0, 0]
    assert done.terminator.operands == [f.arguments[1]]


def test_a_variable_that_may_be_unset_is_named(module):
    message = r"'x' may be unset where 'func.return' .*\"a.py\":3"
    with pytest.raises(pyir.IRError, match=message), FunctionBuilder(module, "f", [i1], [i64]) as f:
        x, then, done = f.variable(i64, "x"), f.block(), f.block()
        cf.CondBranch(f.arguments[0], then(), done())
        with f.at(then):
            x.value = constant(1)
            cf.Branch(done())
        with f.at(done), at_location(FileLocation("a.py", 3, 1)):
            func.Return([x.value])
    assert not module.body.operations


def test_mistakes_are_reported_at_once(module):
    with FunctionBuilder(module, "f", [i1]) as f:
        x = f.variable(i64, "x")
        with pytest.raises(pyir.IRError, match="'x' is read before"):
            _ = x.value
        with pytest.raises(TypeError, match="'x' has type i64, not i1"):
            x.value = f.arguments[0]
        x.value = one = constant(1).result
        with f.at(scf.ExecuteRegion([]).regions[0].entry_block):
            assert x.value is one
            with pytest.raises(pyir.IRError, match="nested region"):
                x.value = one
    with pytest.raises(pyir.IRError, match="only inside"):
        _ = x.value
    with pytest.raises(pyir.IRError, match="'f' already"):
        FunctionBuilder(module, "f")


def test_unreachable_blocks_go_and_do_not_count(module):
    with FunctionBuilder(module, "f", [i64], [i64]) as f:
        x, after_jump, done = f.variable(f.arguments[0]), f.block(), f.block()
        cf.Branch(done())
        with f.at(after_jump):
            x.value = arith.AddI(x.value, f.variable(i64).value)
            cf.Branch(done())
        with f.at(done):
            func.Return([x.value])
    module.verify()
    assert after_jump.is_erased
    assert not done.arguments


def test_variables_follow_the_given_operands_of_any_terminator(module):
    class Pick(Op, name="ssa_test.pick", traits=[Terminator]):
        x: Value
        choices: Sequence[Edge]

    with FunctionBuilder(module, "f", [i64], [i64, i64]) as f:
        (given,), x = f.arguments, f.variable(constant(0))
        other, done = f.block(), f.block([i64])
        pick = Pick(given, [done(given), other(), done(given)])
        with f.at(other):
            x.value = constant(1)
            cf.Branch(done(given))
        with f.at(done):
            func.Return([done.arguments[0], x.value])
    module.verify()
    assert [[v.constant for v in edge.operands] for edge in pick.choices] == [
        [None, 0],
        [],
        [None, 0],
    ]


def test_an_unknown_terminator_is_fine_until_it_would_have_to_pass_a_value(module):
    def build(name, assigns):
        with FunctionBuilder(module, name, [i64], [i64]) as f:
            x, other, done = f.variable(f.arguments[0], "x"), f.block(), f.block()
            Operation.create("ext.jump", successors=[other, done])
            with f.at(other):
                x.value = constant(1) if assigns else x.value
                cf.Branch(done())
            with f.at(done):
                func.Return([x.value])

    build("fine", assigns=False)
    with pytest.raises(pyir.IRError, match=r"'x' has to be passed along an edge of 'ext\.jump'"):
        build("refused", assigns=True)
    module.verify()


def test_a_long_chain_needs_no_recursion(module):
    with FunctionBuilder(module, "f", [i1, i64], [i64]) as f:
        x = f.variable(f.arguments[1])
        for _ in range(5000):
            following = f.block()
            cf.CondBranch(f.arguments[0], following(), following())
            f.switch_to(following)
        func.Return([x.value])
    assert not any(block.arguments for block in module.walk(Block) if not block.is_entry)


@pytest.mark.parametrize("seed", range(60))
def test_random_flow_computes_what_the_variables_would(module, seed):
    rng, size = random.Random(seed), 3 + seed % 8
    steps = [[rng.choices(range(4), k=3) for _ in range(rng.randrange(3))] for _ in range(size)]
    jumps = [(rng.randrange(4), rng.randrange(size), rng.randrange(size)) for _ in range(size)]

    expected, at = [3, 5, 7, 11], 0
    for _ in range(25):
        for target, left, right in steps[at]:
            expected[target] = (expected[left] + expected[right]) % 1009
        tested, odd, even = jumps[at]
        at = odd if expected[tested] % 2 else even

    with FunctionBuilder(module, "f", [i64] * 4, [i64] * 4) as f:
        variables, fuel = [f.variable(value) for value in f.arguments], f.variable(constant(25))
        blocks, done = [f.block() for _ in range(size)], f.block()
        cf.Branch(blocks[0]())
        for block, assignments, (tested, odd, even) in zip(blocks, steps, jumps, strict=True):
            f.switch_to(block)
            for target, left, right in assignments:
                total = arith.AddI(variables[left].value, variables[right].value)
                variables[target].value = arith.RemSI(total, constant(1009))
            fuel.value, onward = arith.SubI(fuel.value, constant(1)), f.block()
            cf.CondBranch(arith.CmpI("eq", fuel.value, constant(0)), done(), onward())
            f.switch_to(onward)
            cf.CondBranch(arith.TruncI(variables[tested].value, i1), blocks[odd](), blocks[even]())
        f.switch_to(done)
        func.Return([variable.value for variable in variables])
    module.verify()
    assert list(Interpreter(module).call("f", 3, 5, 7, 11)) == expected
    assert not DropRedundantArguments().run(module)


def test_a_variable_may_be_allowed_to_be_unset():
    module = builtin.Module()
    with FunctionBuilder(
        module, "f", [i1, i64], [i64], visibility="private", allow_unset=True
    ) as f:
        maybe, (then, done) = f.variable(i64), (f.block(), f.block())
        cf.CondBranch(f.arguments[0], then(), done())
        with f.at(then):
            maybe.value = f.arguments[1]
            cf.Branch(done())
        with f.at(done):
            func.Return([maybe.value])
    module.verify()
    unset, assigned = (edge.operands[0] for edge in done.incoming_edges)
    assert (unset.defining_op.name, assigned) == ("ub.poison", f.arguments[1])
    assert f.function.sym_visibility == "private"
