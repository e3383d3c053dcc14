"""Every way of running a program gives one answer.

PYIR_RANDOM_PROGRAMS says how many programs of each kind to try.
"""

import os

import pytest
from support.mlir import run_tool
from support.random_calls import calling_module
from support.random_programs import INPUTS, run_natively
from support.random_structured import mixed_module
from support.random_views import random_views

import pyir
from pyir.interpreter import Interpreter
from pyir.native import JIT, ConvertSCFToCF, ConvertToLLVM, emit_llvm
from pyir.passes import Optimize

COUNT = int(os.environ.get("PYIR_RANDOM_PROGRAMS", "12"))
BATCHES = [range(start, min(start + 50, COUNT)) for start in range(0, COUNT, 50)]


def answers(engine, seeds):
    return {seed: [engine.call(f"f{seed}", *each) for each in INPUTS] for seed in seeds}


@pytest.fixture(
    scope="module", params=[(m, s) for m in (mixed_module, calling_module) for s in BATCHES]
)
def programs(request):
    make, seeds = request.param
    text = make(seeds)
    return text, seeds, answers(Interpreter(pyir.parse(text)), seeds)


def lowered(text):
    module = pyir.parse(text)
    assert ConvertToLLVM(full=True).run(module)
    return module


def test_branches_do_what_structured_ops_did(programs):
    text, seeds, expected = programs
    ConvertSCFToCF().run(module := pyir.parse(text))
    module.verify()
    assert answers(Interpreter(module), seeds) == expected


@pytest.mark.parametrize("level", [0, 2])
def test_the_jit(programs, level, llvmlite):
    text, seeds, expected = programs
    assert answers(JIT(pyir.parse(text), level=level), seeds) == expected


def test_the_optimiser_after_lowering(programs, llvmlite):
    text, seeds, expected = programs
    Optimize(level=2).run(module := lowered(text))
    assert answers(JIT(module, level=0), seeds) == expected


def test_clang(programs, mlir, tmp_path):
    text, seeds, expected = programs
    (tmp_path / "a.ll").write_text(emit_llvm(lowered(text)))
    calls = [f'printf("%ld\\n", f{seed}({a}ul, {b}ul));' for seed in seeds for a, b in INPUTS]
    declarations = "".join(f"long f{seed}(long, long);" for seed in seeds)
    (tmp_path / "a.c").write_text(
        f"#include <stdio.h>\n{declarations}int main() {{{''.join(calls)}}}"
    )
    mlir.clang("-w", tmp_path / "a.ll", tmp_path / "a.c", "-lm", "-o", tmp_path / "a")
    printed = iter(run_tool(tmp_path / "a").split())
    assert {seed: [int(next(printed)) for _ in INPUTS] for seed in seeds} == expected


def test_mlirs_runner_after_either_lowering(programs, mlir):
    class Ours(type(mlir)):
        def lower(self, text):
            return lowered(text).to_text(generic=True)

    text, seeds, expected = programs
    assert run_natively(Ours(), text, seeds) == expected
    assert run_natively(mlir, text, seeds) == expected


def test_chains_of_views(llvmlite):
    module, expected = random_views(range(10 * COUNT))
    jit = JIT(module, level=0)
    assert {name: jit.run(name, [0]) for name in expected} == expected
