"""Ctrl-C stops long work, wherever it strikes, and leaves IR that can be used and freed."""

import gc
import sys
from functools import partial

import pytest
from support.api.invariants import check_links
from support.random_cfg import random_cfg_module
from support.signals import count_chances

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


def one_function(size):
    ops = "".join(f"%a{n} = arith.muli %x, %x : i32\n" for n in range(size))
    return f"func.func @f(%x: i32) {{\n{ops}return\n}}"


def many_functions(size):
    return "".join(
        f"func.func @f{n}() {{ cf.br ^end ^end: return }}\n" for n in range(size // 1000)
    )


@pytest.mark.parametrize("name", OPERATIONS)
def test_more_work_gives_more_chances_to_stop(name):
    """The passes that look only at blocks stop between functions, and the rest within one."""
    is_by_function = name.startswith(("erase", "merge", "drop"))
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


def test_an_interrupt_at_any_call_leaves_no_analysis_kept():
    class Asking(pyir.passes.Pass):
        def run_on_regions(self, rewriter, regions):
            self.analysis(lambda op: op, regions[0].parent_op)
            return False

    def interrupted_at(stop):
        calls = iter(range(1 << 30))

        def interrupt(frame, event, _):
            if event == "call" and next(calls) == stop:
                raise KeyboardInterrupt

        module = pyir.parse("")
        sys.setprofile(interrupt)
        try:
            Asking().run(module)
        except KeyboardInterrupt:
            return True
        finally:
            sys.setprofile(None)
        return False

    gc.collect()
    before, stop = live_node_count(), 0
    while interrupted_at(stop):
        stop += 1
    gc.collect()
    assert stop > 5 and live_node_count() == before
