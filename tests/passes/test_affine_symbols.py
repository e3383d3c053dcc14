"""No pass moves or merges a value so that an affine op may no longer take it."""

import pytest
from support.random_affine import random_affine

import pyir
from pyir import passes
from pyir.interpreter import Interpreter

SAMPLES = [(3, 5, 2, True, False), (-4, 7, 9, False, True), (6, 2, 1, True, True)]


def results(module):
    return [Interpreter(module).call("main", *sample) for sample in SAMPLES]


@pytest.mark.parametrize(
    "kind", [passes.Optimize, passes.ControlFlowSink, passes.JumpThreading, passes.SimplifyRegions]
)
def test_random_programs_stay_valid_for_mlir(mlir, kind):
    printed = []
    for seed in range(40):
        module = pyir.parse(random_affine(seed))
        expected = results(module)
        kind().run(module)
        module.verify()
        assert results(module) == expected, seed
        printed.append(str(module))
    assert None not in mlir.each_or_none(printed)
