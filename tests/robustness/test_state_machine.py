"""No use of the public API, however wrong, crashes, breaks a link or leaks a node.

With `PYIR_MACHINE_RUNS=2000` in the environment, it makes a long run, with new seeds.
"""

import os
import sys
from contextlib import closing
from random import Random

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule
from support.api import catalogue
from support.api.world import EDITS, World
from support.stacks import on_small_stack

RUNS = os.environ.get("PYIR_MACHINE_RUNS")
CORE = ("pyir._storage", "pyir._rewriter")


def entries_in(*modules):
    return [entry for entry in catalogue.ENTRIES if entry.module.startswith(modules)]


def one_of(group):
    return st.integers(0, len(group) - 1).map(lambda index: group[index])  # a short repr


GROUPS = {
    "edits": EDITS,
    "handles": entries_in("pyir._storage._handles", "pyir.analysis"),
    "rewrites": [
        entry
        for entry in entries_in(
            "pyir.rewrite", "pyir.passes", "pyir._rewriter", "pyir._region_passes"
        )
        if entry.name.startswith("run") or getattr(entry.target, "__code__", None)
    ],
    "definitions": entries_in("pyir.ir", "pyir._storage._interned"),
    "dialects": entries_in("pyir.dialects"),
    "tools": entries_in("pyir.text", "pyir.interpreter", "pyir.frontend", "pyir.pictures"),
    "all": catalogue.ENTRIES,
}
entries = st.one_of([one_of(group) for group in GROUPS.values()])
seeds = st.integers(0, 1 << 32)
meddles = st.sampled_from([0, 2, 8])


class Machine(RuleBasedStateMachine):
    """Each step takes its arguments from a seed. `World.step` checks the IR after it."""

    def __init__(self):
        super().__init__()
        self.world = World()

    def teardown(self):
        self.world.close()

    @rule(seed=seeds, entry=entries, meddles=meddles)
    def use(self, seed, entry, meddles):
        self.world.step(seed, World.use, entry, 0, meddles=meddles)

    @rule(seed=seeds, entry=entries, meddles=meddles)
    def misuse(self, seed, entry, meddles):
        self.world.step(seed, World.use, entry, 0.3, meddles=meddles)

    @rule(seed=seeds, entry=one_of(EDITS), meddles=meddles)
    def edit(self, seed, entry, meddles):
        self.world.step(seed, World.use, entry, 0, meddles=meddles)

    @rule(seed=seeds, meddles=meddles)
    def transform(self, seed, meddles):
        self.world.step(seed, World.transform, meddles=meddles)

    @rule(seed=seeds, entry=entries)
    def use_among_finalizers(self, seed, entry):
        self.world.step(seed, World.among_finalizers, World.use, entry, 0, meddles=8)

    @rule(seed=seeds)
    def transform_among_finalizers(self, seed):
        self.world.step(seed, World.among_finalizers, World.transform, meddles=8)

    @rule(seed=seeds, entries=st.lists(entries, min_size=2, max_size=3))
    def use_in_threads(self, seed, entries):
        self.world.step(seed, World.use_in_threads, entries, meddles=4)

    @rule(seed=seeds, name=st.sampled_from(sorted(catalogue.CLASSES)))
    def bypass_constructor(self, seed, name):
        self.world.step(seed, World.bypass_constructor, catalogue.CLASSES[name])

    @rule(
        seed=seeds,
        action=st.sampled_from(
            ["add_module", "drop", "indulge_habit", "leave_contexts", "redefine_ops"]
        ),
    )
    def live_on(self, seed, action):
        self.world.step(seed, getattr(World, action), meddles=2)


TestMachine = pytest.mark.timeout(0 if RUNS else 300)(Machine.TestCase)
TestMachine.settings = settings(
    max_examples=int(RUNS or 8),
    stateful_step_count=50,
    derandomize=not RUNS,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def seed_or(usual):
    """A long run takes a new seed, and shows it in case it crashes."""
    if not RUNS:
        return usual
    print("seed", seed := os.urandom(4).hex(), file=sys.__stderr__, flush=True)
    return seed


def take_random_steps(world, seed, around=lambda world, action, *details: action(world, *details)):
    random, groups = Random(seed), list(GROUPS.values())
    for _ in range(int(RUNS or 3) * 50):
        entry = random.choice(random.choice(groups))
        step = random.choice([(World.use, entry, 0), (World.use, entry, 0.3), (World.transform,)])
        world.step(random.getrandbits(32), around, *step, meddles=8)


@pytest.mark.timeout(0 if RUNS else 300)
def test_steps_among_finalizers_that_call_pyir():
    """The collector's threshold is 1 meanwhile."""
    with closing(World()) as world:
        take_random_steps(world, seed_or(1), World.among_finalizers)


@pytest.mark.unsanitized  # its frames are several times as large
@pytest.mark.timeout(0 if RUNS else 300)
def test_steps_on_a_small_stack():
    with closing(World()) as world:
        on_small_stack(take_random_steps, world, seed_or(2))


def is_compiled(entry):
    return not sys.modules[entry.module].__file__.endswith(".py")


@pytest.mark.timeout(0 if RUNS else 300)
def test_every_public_name_takes_any_wrong_argument():
    """Compiled methods are also reached with good arguments, or the machine would show little.

    A short run leaves out most of the dialects' names, which share their implementation, and
    spoils each argument in turn only where compiled code is the first to see it.
    """
    of_dialects = set(GROUPS["dialects"])
    skipped = set() if RUNS else of_dialects - set(Random(0).sample(GROUPS["dialects"], 200))
    wanted = {entry for entry in catalogue.ENTRIES if entry.owner and is_compiled(entry)}
    with closing(World()) as world:
        for number, entry in enumerate(catalogue.ENTRIES):
            spoils = RUNS or is_compiled(entry)
            for attempt in range(0 if entry in skipped else 100 if entry in wanted else 1):
                world.held.clear()
                world.leave_contexts()
                wrongness = 0 if attempt else None if spoils else 0.3
                world.step(100 * number + attempt, World.use, entry, wrongness)
                if entry in world.reached:
                    break
    missed = wanted - world.reached
    assert [entry for entry in missed if entry.module.startswith(CORE)] == []
    assert len(missed) <= len(wanted) // 20, sorted(map(repr, missed))
