"""Ctrl-C stops long work, wherever it strikes, and leaves IR that can be used and freed."""

import _thread
import gc
import signal
from functools import partial

import pytest
from support.api.invariants import check_links
from support.random_cfg import random_cfg_module

import pyir
from pyir import passes
from pyir._core import live_node_count

PIPELINE = [passes.Canonicalize(region_simplify="aggressive"), passes.CSE()]
OPERATIONS = {
    "parse": lambda module, text: pyir.parse(text, verify=False),
    "verify": lambda module, text: module.verify(),
    "print": lambda module, text: str(module),
    "print generic": lambda module, text: module.to_text(generic=True),
    "walk": lambda module, text: list(module.walk()),
    **{
        kind.name: lambda module, text, kind=kind: kind().run(module)
        for kind in [
            passes.EraseUnreachableBlocks,
            passes.RegionDCE,
            passes.MergeIdenticalBlocks,
            passes.DropRedundantArguments,
            passes.SimplifyRegions,
            passes.CSE,
            passes.Canonicalize,
        ]
    },
    "listener": lambda module, text: passes.SimplifyRegions().run(module, pyir.Listener()),
    "pipeline": lambda module, text: passes.PassManager(PIPELINE).run(module),
}


class Rearm:
    """Raises the signal again once the handler that returns it is over, and with no bytecode."""

    __del__ = staticmethod(partial(_thread.interrupt_main, signal.SIGUSR1))


def count_chances(work, interrupt_at=None):
    """How often `work` looks for a signal. At the given time, it finds Ctrl-C."""
    count, is_on = 0, True

    def handle(*_):
        nonlocal count
        count += is_on
        if is_on and count == interrupt_at:
            raise KeyboardInterrupt
        return Rearm() if is_on else None

    gc.disable()  # Python drops an interrupt that strikes in a finalizer
    previous = signal.signal(signal.SIGUSR1, handle)
    try:
        Rearm()
        work()
    finally:
        is_on = False
        signal.signal(signal.SIGUSR1, previous)
        gc.enable()
    return count


def one_function(size):
    return "func.func @f() {\n" + '"t.a"() : () -> ()\n' * size + "return\n}"


def many_functions(size):
    return "".join(
        f"func.func @f{n}() {{ cf.br ^end ^end: return }}\n" for n in range(size // 1000)
    )


@pytest.mark.parametrize("name", OPERATIONS)
def test_more_work_gives_more_chances_to_stop(name):
    """The region passes look between functions, and the rest every few thousand ops."""
    is_by_function = name.startswith(("erase", "merge", "drop", "region", "simplify", "listener"))
    counts = []
    for size in 1000, 1000, 80_000:  # the first fills caches
        text = (many_functions if is_by_function else one_function)(size)
        counts.append(count_chances(partial(OPERATIONS[name], pyir.parse(text), text)))
    assert counts[2] >= counts[1] + 10


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_interrupt_anywhere_leaves_sound_ir(name):
    text = random_cfg_module(5, blocks=5, depth=1)
    gc.collect()
    before = live_node_count()
    for _ in range(20):  # Python looks less often once it has specialised the bytecode
        OPERATIONS[name](pyir.parse(text), text)
    chances = count_chances(partial(OPERATIONS[name], pyir.parse(text), text))
    for chance in range(2, chances, chances // 40 + 1):
        module = pyir.parse(text)
        with pytest.raises(KeyboardInterrupt):
            count_chances(partial(OPERATIONS[name], module, text), chance)
        check_links(module)
        assert "func.func" in str(module)
        module.body.operations[0].detach().erase()  # neither frozen, nor still in a rewrite
        del module
    gc.collect()
    assert live_node_count() == before
