"""The memory, loop and branch passes, in any order, keep what random programs do.

`PYIR_MEMORY_PROGRAMS=10000` runs that many, from `PYIR_FIRST_SEED` on.
"""

import os
import random
from collections import Counter
from contextlib import suppress
from importlib.util import find_spec

import pytest
from support.environment import unavailable
from support.random_cfg import random_cfg_module
from support.random_jumps import jumping_program
from support.random_memory import byte_program, memory_program

import pyir
from pyir import passes
from pyir.errors import InterpreterError
from pyir.interpreter import Buffer, Interpreter
from pyir.native import JIT
from pyir.rewrite import Listener

FIRST = int(os.environ.get("PYIR_FIRST_SEED", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("PYIR_MEMORY_PROGRAMS", "90")))
KINDS = [
    passes.SROA,
    passes.Mem2Reg,
    passes.EliminateRedundantLoads,
    passes.EliminateDeadStores,
    passes.LoopInvariantCodeMotion,
    passes.ControlFlowSink,
    passes.SimplifyCFG,
    passes.JumpThreading,
    passes.RotateLoops,
]
INPUTS = [(0, 0, False), (1, 2, True), (2, 1, False), (-1, 3, True), (3, 3, False)]


def buffer_of(numbers):
    buffer = Buffer.allocate([len(numbers)])
    buffer.assign(numbers)
    return buffer


def outcomes(module):
    found = []
    interpreter = Interpreter(module, externals={"note": found.append})
    for x, y, is_shared in INPUTS:
        a = buffer_of([3, 1, 0, 2])
        b = a if is_shared else buffer_of([0, 2, 2, -1])
        found += [interpreter.call("f", x, y, a, b), a.tolist(), b.tolist()]
    return found


def run_and_verify(step, module):
    before = module.to_text(generic=True)
    changed = step.run(module)
    module.verify()
    assert changed == (module.to_text(generic=True) != before), step


def test_any_order_keeps_results_memory_and_calls():
    steps = [*(kind() for kind in KINDS), passes.LoopInvariantCodeMotion(guard=True)]
    for seed in SEEDS:
        rng, module = random.Random(seed), pyir.parse(memory_program(seed))
        expected = outcomes(module)
        first = [steps[1], passes.CSE()] if seed % 3 else []
        order = [*first, *rng.sample(steps, len(steps)), passes.CSE(), *rng.sample(steps, 5)]
        for step in order:
            run_and_verify(step, module)
        assert outcomes(module) == expected, (seed, order)
    done = sum((step.counters for step in steps), Counter())
    for what in (
        "slots split",
        "loads merged",
        "loads moved to an edge",
        "unread stores erased",
        "loads hoisted",
        "ops sunk into blocks",
        "ops sunk into regions",
        "branches made selects",
        "blocks copied",
        "conditions decided",
        "loops rotated",
        "loops guarded",
    ):
        assert done[what], what


def test_the_ready_pipeline_keeps_results_memory_and_calls():
    pipeline = passes.Optimize(level=2)
    for seed in SEEDS[: len(SEEDS) // 3]:
        module = pyir.parse(memory_program(seed))
        expected = outcomes(module)
        pipeline.run(module)
        module.verify()
        assert outcomes(module) == expected, seed


def trace(module, x, y, step_limit):
    """The calls that are made, and then the results, if the program ends in time."""
    found, a = [], Buffer.allocate([], fill=1)
    b = a if x % 2 else Buffer.allocate([], fill=2)
    interpreter = Interpreter(module, externals={"note": found.append}, step_limit=step_limit)
    with suppress(InterpreterError):
        found.append((interpreter.call("f", x, y, a, b), a.tolist(), b.tolist()))
    return found


def test_cycles_with_several_ways_in_keep_what_they_do():
    inputs = [(0, 0), (1, 2), (2, 1), (0, 1), (1, 0), (5, 2)]
    # In the first, a block is copied before its edge into another copied block is redirected.
    for seed in (743, *SEEDS):
        module = pyir.parse(jumping_program(seed))
        expected = [trace(module, x, y, 200) for x, y in inputs]
        for kind in (passes.JumpThreading, *random.Random(seed).sample(KINDS, len(KINDS))):
            run_and_verify(kind(), module)
        for (x, y), start in zip(inputs, expected, strict=True):
            assert trace(module, x, y, 600)[: len(start)] == start, seed


def test_cfgs_with_unknown_terminators_and_dead_blocks_stay_valid():
    for seed in SEEDS[: len(SEEDS) // 3]:
        module = pyir.parse(random_cfg_module(seed))
        for kind in random.Random(seed).sample(KINDS, len(KINDS)):
            run_and_verify(kind(), module)


@pytest.mark.parametrize(
    "pipeline", ["sroa,mem2reg", "eliminate-redundant-loads,eliminate-dead-stores"]
)
def test_punned_copied_and_filled_bytes_keep_their_values(pipeline):
    if find_spec("llvmlite") is None:
        unavailable("llvmlite is not installed")

    def answers(module):
        jit = JIT(module, level=0)
        return [jit.call(f"f{seed}", 0x1122334455667788) for seed in seeds]

    seeds = SEEDS[: len(SEEDS) // 3]
    module = pyir.parse("".join(map(byte_program, seeds)))
    expected, loads = answers(module), len(list(module.walk("llvm.load")))
    passes.PassManager.parse(pipeline).run(module)
    assert answers(module) == expected
    assert len(list(module.walk("llvm.load"))) < loads


def test_ir_that_does_not_verify_crashes_nothing():
    """Operands and successors are changed at random, so dominance, types and counts are broken."""
    refused = 0
    for seed in SEEDS:
        rng, module = random.Random(seed), pyir.parse(memory_program(seed))
        if seed % 2:
            passes.Mem2Reg().run(module)
        ops, blocks = list(module.lookup_symbol("f").walk())[1:], list(module.walk(pyir.Block))
        values = [value for op in ops for value in op.results]
        values += [value for block in blocks[-8:] for value in block.arguments]
        for op in rng.choices([op for op in ops if op.operands], k=12):
            position = rng.randrange(len(op.operands))
            alike = [each for each in values if each.type is op.operands[position].type]
            op.operands[position] = rng.choice(alike if alike and seed % 5 else values)
        for op in rng.choices([op for op in ops if op.successors], k=seed % 3):
            op.successors[0] = rng.choice(op.parent_region.blocks)
        for kind in rng.sample(KINDS, len(KINDS)):
            try:
                kind().run(module)
            except (pyir.IRError, pyir.VerificationError):
                refused += 1
        assert module.to_text(generic=True)
    assert refused < len(SEEDS)


def test_a_listener_hears_of_every_op_that_comes_and_goes():
    class Census(Listener):
        def notify_operation_inserted(self, op, previous):
            present.add(op)

        def notify_operation_erased(self, op):
            present.remove(op)

    for seed in SEEDS[: len(SEEDS) // 6]:
        module = pyir.parse(memory_program(seed))
        present = set(module.walk())
        for kind in KINDS:
            kind().run(module, Census())
            assert present == set(module.walk()), (seed, kind)
