"""Every pass, and each ready pipeline, keeps the answers of random programs and leaves valid IR.

`PYIR_RANDOM_PROGRAMS=10000` runs that many, from `PYIR_FIRST_SEED` on.
"""

import functools
import os
import random

import pytest
from support.random_calls import calling_program
from support.random_programs import INPUTS, run_natively
from support.random_structured import mixed_program

import pyir
import pyir.passes
from pyir.interpreter import Interpreter
from pyir.passes import Inline, Optimize, Pass, PassManager

FIRST = int(os.environ.get("PYIR_FIRST_SEED", "0"))
COUNT = int(os.environ.get("PYIR_RANDOM_PROGRAMS", "40"))
BATCHES = [
    range(start, min(start + 40, FIRST + COUNT)) for start in range(FIRST, FIRST + COUNT, 40)
]
SHIPPED = {
    kind.name: kind
    for kind in (getattr(pyir.passes, name) for name in pyir.passes.__all__)
    if isinstance(kind, type) and issubclass(kind, Pass) and kind.name and kind is not Optimize
}


def shuffled(seed):
    """Each pass on what others have left, which is more varied than the generator's output."""
    kinds = 2 * list(SHIPPED.values())
    return [kind() for kind in random.Random(seed).sample(kinds, len(kinds))]


PIPELINES = {
    **{name: lambda seed, kind=kind: [kind()] for name, kind in SHIPPED.items()},
    "O1": lambda seed: Optimize(level=1).passes,
    "O2": lambda seed: Optimize(level=2).passes,
    "inline-all": lambda seed: [Inline("", threshold=-1, max_growth=4)],
    "shuffled": shuffled,
}


def answers_of(module, seeds):
    interpreter = Interpreter(module)
    return {seed: [interpreter.call(f"f{seed}", *inputs) for inputs in INPUTS] for seed in seeds}


@functools.lru_cache(maxsize=1)
def original(seeds):
    programs = (calling_program(seed) if seed % 4 else mixed_program(seed) for seed in seeds)
    module = pyir.parse("".join(programs))
    return module, answers_of(module, seeds)


def optimised(seeds, name):
    module = original(seeds)[0].clone()
    PassManager(PIPELINES[name](seeds.start)).run(module)
    return module


@pytest.mark.parametrize("name", PIPELINES)
@pytest.mark.parametrize("seeds", BATCHES, ids=lambda seeds: str(seeds.start))
def test_the_interpreter_gives_the_same_answers(seeds, name):
    assert answers_of(optimised(seeds, name), seeds) == original(seeds)[1]


@pytest.mark.parametrize("name", PIPELINES)
@pytest.mark.parametrize("seeds", BATCHES, ids=lambda seeds: str(seeds.start))
def test_mlir_runner_gives_the_same_answers(mlir, seeds, name):
    module = optimised(seeds, name)
    assert run_natively(mlir, module.to_text(generic=True), seeds) == original(seeds)[1]
