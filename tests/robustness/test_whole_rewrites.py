"""Wherever an interrupt or a listener's exception stops a shipped pass, the module is whole.

Every pass that `pyir-opt` offers takes part. `PYIR_INTERRUPTS=10000` makes a long run.
"""

import os
import signal
import threading
import time
from functools import cache
from itertools import count
from random import Random

import pytest
from support.random_calls import calling_program
from support.random_programs import INPUTS
from support.random_structured import mixed_program
from support.signals import count_chances

import pyir
from pyir._rewriter._pass import _registered, offered_passes
from pyir.dialects import arith
from pyir.interpreter import Interpreter
from pyir.native import JIT
from pyir.passes import Canonicalize, Pass, PassManager, whole_rewrites
from pyir.rewrite import apply_patterns_greedily, pattern

for load in list(offered_passes.values()):
    load()
PASSES = sorted(name for name, kind in _registered.items() if kind.__module__.startswith("pyir."))
TRIES = -(-int(os.environ.get("PYIR_INTERRUPTS", 4 * len(PASSES))) // (2 * len(PASSES)))


class StopError(Exception):
    pass


class Failing(pyir.Listener):
    def __init__(self, at=None):
        self.events, self.at = 0, at

    def hear(self, *_):
        self.events += 1
        if self.events == self.at:
            raise StopError

    vars().update(dict.fromkeys([n for n in vars(pyir.Listener) if n.startswith("notify_")], hear))


def answers_of(module, seed):
    if any(op.name.startswith("llvm.") for op in module.walk()):
        pytest.importorskip("llvmlite")
        return [JIT(module).call(f"f{seed}", *inputs) for inputs in INPUTS[:1]]
    return [Interpreter(module).call(f"f{seed}", *inputs) for inputs in INPUTS]


@cache
def program(seed):
    module = pyir.parse(calling_program(seed) if seed % 2 else mixed_program(seed))
    return module, answers_of(module, seed)


def check_whole(module, seed):
    module.verify()
    answers = answers_of(module, seed)
    assert answers == program(seed)[1][: len(answers)]


def prepared(name, attempt):
    """The pass, and a program on which it has work to do if one is soon found."""
    (chosen,) = PassManager.parse(name).passes
    for seed in range(attempt // 8 * 4, attempt // 8 * 4 + 4):
        listener = Failing()
        chosen.run(program(seed)[0].clone(), listener)
        if listener.events:
            break
    return chosen, seed, listener.events


@pytest.mark.parametrize("name", PASSES)
def test_a_listener_that_raises_leaves_the_module_whole(name):
    for attempt in range(TRIES):
        chosen, seed, events = prepared(name, attempt)
        if events:
            module = program(seed)[0].clone()
            with pytest.raises(StopError):
                chosen.run(module, Failing(Random(attempt).randint(1, events)))
            check_whole(module, seed)


@pytest.mark.parametrize("name", PASSES)
def test_a_signal_leaves_the_module_whole(name):
    for attempt in range(TRIES):
        chosen, seed, _ = prepared(name, attempt)
        trial, module = program(seed)[0].clone(), program(seed)[0].clone()
        chances = count_chances(lambda: chosen.run(trial))  # noqa: B023
        moment = Random(attempt).randint(2, max(2, chances * 9 // 10))
        try:
            count_chances(lambda: chosen.run(module), moment)  # noqa: B023
        except KeyboardInterrupt:
            check_whole(module, seed)


SMALL = """
func.func private @above_five(%x: i32) -> i32 {
  %five = arith.constant 5 : i32
  %is_above = arith.cmpi slt, %five, %x : i32
  cf.cond_br %is_above, ^above, ^below
^above:
  return %x : i32
^below:
  return %five : i32
}
func.func @f(%x: i32) -> i32 {
  %true = arith.constant true
  cf.cond_br %true, ^call, ^never
^call:
  %r = call @above_five(%x) : (i32) -> i32
  return %r : i32
^never:
  return %x : i32
}"""


@pytest.mark.parametrize("name", ["canonicalize", "inline", "sccp", "simplify-cfg"])
def test_a_small_module_is_whole_after_every_event(name):
    (chosen,), listener = PassManager.parse(name).passes, Failing()
    chosen.run(pyir.parse(SMALL), listener)
    for event in range(1, listener.events + 1):
        module = pyir.parse(SMALL)
        with pytest.raises(StopError):
            chosen.run(module, Failing(event))
        module.verify()
        assert [Interpreter(module).call("f", x) for x in (1, 9)] == [5, 9]


SUM = "func.func @f(%x: i32) -> i32 {\n%a = arith.addi %x, %x : i32\nreturn %a : i32\n}"


@pytest.fixture(autouse=True)
def usual_handler():
    """A process in the background starts with Ctrl-C ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


def test_a_users_pattern_is_finished_first():
    @pattern
    def double(op: arith.AddI):
        two = arith.Constant(2, op.result.type)
        press_ctrl_c()
        return arith.MulI(op.lhs, two)

    module = pyir.parse(SUM)
    with pytest.raises(KeyboardInterrupt):
        apply_patterns_greedily(module, [double])
    assert "muli" in str(module) and "addi" not in str(module)


def test_a_second_interrupt_stops_a_pattern_that_never_returns():
    presses = count(1)

    @pattern
    def spin(op: arith.AddI):
        while next(presses):
            press_ctrl_c()

    with pytest.raises(KeyboardInterrupt):
        Canonicalize([spin]).run(pyir.parse(SUM))
    assert next(presses) == 3


def test_a_time_limit_stops_a_pattern_that_never_returns():
    def time_out(*_):
        raise TimeoutError

    @pattern
    def spin(op: arith.AddI):
        signal.raise_signal(signal.SIGUSR2)
        while True:
            time.sleep(0.05)

    previous = signal.signal(signal.SIGUSR2, time_out)
    try:
        with pytest.raises(TimeoutError):
            Canonicalize([spin]).run(pyir.parse(SUM))
    finally:
        signal.signal(signal.SIGUSR2, previous)


def steps_taken(body, decorate=lambda function: function):
    steps = []

    class Mine(Pass):
        @decorate
        def run_on_regions(self, rewriter, regions):
            body(rewriter, steps.append)
            return False

    with pytest.raises(KeyboardInterrupt):
        Mine().run(pyir.parse(SUM))
    return steps


def test_what_waits_for_what():
    def body(rewriter, note):
        with rewriter.atomic():
            press_ctrl_c()
            rewriter.checkpoint()
            Canonicalize().run(pyir.parse(SUM))
            note("atomic")
        note("after")
        rewriter.checkpoint()
        note("never")

    assert steps_taken(body) == ["atomic"]
    assert steps_taken(body, whole_rewrites) == ["atomic", "after"]
    assert steps_taken(lambda rewriter, note: (press_ctrl_c(), note("never"))) == []


def test_other_threads_hold_their_own_exceptions():
    outcomes = []

    def work():
        module = pyir.parse(mixed_program(0))
        with pytest.raises(StopError):
            Canonicalize().run(module, Failing(5))
        outcomes.append(module.verify())

    with pyir.Rewriter().atomic():
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    assert outcomes == [None]
