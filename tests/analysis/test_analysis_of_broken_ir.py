"""Analyses and CSE on IR that is edited at random, and mostly invalid: they may only refuse."""

import contextlib
import gc
import random

from support.naive_analysis import naive_walk
from support.random_cfg import random_cfg_module

import pyir
from pyir import Block, Listener, Rewriter
from pyir._core import live_node_count
from pyir.analysis import DominanceInfo, PostDominanceInfo, backward_slice
from pyir.ir import i1
from pyir.passes import CSE
from pyir.rewrite import make_region_isolated_from_above, move_value_definitions


def edit_and_analyse(seed):
    """Returns how many of the actions were not refused."""
    rng = random.Random(seed)
    modules = [pyir.parse(random_cfg_module(seed + number, blocks=4)) for number in (0, 1000)]
    walker = modules[0].walk(order=rng.choice(["reverse", "forward_dominance"]))
    dominance = rng.choice([DominanceInfo(), PostDominanceInfo()])

    def op():
        return rng.choice([found for module in modules for found in module.walk()])

    def block():
        return rng.choice([found for module in modules for found in module.walk(Block)])

    def value():
        return rng.choice([*op().results, *block().arguments] or [modules[0].body.add_argument(i1)])

    class Meddler(Listener):
        def notify_operation_modified(self, _):
            act()

    actions = [
        lambda: op().operands.__setitem__(0, value()),
        lambda: op().operands.__setitem__(-1, value()),
        lambda: op().successors.__setitem__(0, block()),
        lambda: op().move_before(op()),
        lambda: op().clone().move_before(op()),
        lambda: op().detach(),
        lambda: op().erase(),
        lambda: block().split(),
        lambda: block().parent_region.insert(block()),
        lambda: next(walker, None),
        lambda: walker.skip(),
        lambda: op().verify(),
        lambda: op().is_equivalent(op()),
        lambda: CSE().run(rng.choice(modules), rng.choice([None, Meddler()])),
        lambda: DominanceInfo().dominates(rng.choice([op, value])(), op()),
        lambda: dominance.nearest_common_dominator(block(), block()),
        lambda: dominance.children(block()),
        lambda: backward_slice(op()),
        lambda: move_value_definitions(Rewriter(), [value()], op()),
        lambda: make_region_isolated_from_above(Rewriter(), block().parent_region),
    ]

    def act():
        with contextlib.suppress(pyir.IRError, IndexError):
            rng.choice(actions)()
            return True
        return False

    done = sum(act() for _ in range(80))
    for module in modules:
        assert module.is_erased or list(module.walk()) == naive_walk(module)
    return done


def test_nothing_crashes_or_leaks():
    gc.collect()
    before = live_node_count()
    assert sum(map(edit_and_analyse, range(60))) > 2000
    gc.collect()
    assert live_node_count() == before
