"""The passes across functions on IR that is edited at random, and invalid: they may only refuse."""

import contextlib
import os
import random

from support.random_calls import calling_program

import pyir
from pyir import Block, passes
from pyir.analysis import BackwardAnalysis, CallGraph, ForwardAnalysis, integer_ranges
from pyir.ir import CallLike, ReturnLike, i8

COUNT = int(os.environ.get("PYIR_RANDOM_PROGRAMS", "40"))
ACTIONS = [
    passes.Inline("", threshold=-1).run,
    passes.SymbolDCE().run,
    passes.SCCP().run,
    passes.IntRangeOptimizations(fold=False).run,
    passes.RemoveDeadValues(canonicalize=False).run,
    passes.EliminateTailRecursion().run,
    lambda root: CallGraph(root).components,
    integer_ranges,
    type("Forward", (ForwardAnalysis,), {"unknown": 0})().run,
    type("Backward", (BackwardAnalysis,), {"unknown": 0})().run,
]


def damage(module, chance, detached):
    ops, blocks = list(module.walk())[1:], list(module.walk(Block))
    control = [op for op in ops if op.regions or op.successors or ReturnLike.of(op)]
    op = chance.choice(chance.choice([ops, control, list(module.walk(CallLike)) or ops]))
    value = chance.choice([value for each in ops for value in each.results])
    edits = [
        lambda: op.operands.__setitem__(-1, value),
        lambda: op.operands.__setitem__(0, op.results[0]),
        lambda: setattr(op, "operands", op.operands[1:]),
        lambda: setattr(op, "operands", [*op.operands, value]),
        lambda: setattr(value, "type", i8),
        lambda: op.successors.__setitem__(0, chance.choice(blocks)),
        lambda: op.move_before(chance.choice(ops)),
        lambda: detached.append(op.clone()),
        op.detach,
        op.properties.clear,
        lambda: chance.choice(blocks).add_argument(i8),
        lambda: chance.choice(blocks).split(),
        lambda: chance.choice(blocks).parent_region.insert(chance.choice(blocks)),
    ]
    with contextlib.suppress(pyir.IRError, IndexError):
        chance.choice(edits)()


def test_nothing_crashes():
    finished = 0
    for seed in range(COUNT):
        chance, module, detached = random.Random(seed), pyir.parse(calling_program(seed)), []
        for _ in range(6):
            damage(module, chance, detached)
        for action in chance.sample(ACTIONS, len(ACTIONS)):
            with contextlib.suppress(pyir.IRError):
                action(module)
                finished += 1
    assert finished > 8 * COUNT
