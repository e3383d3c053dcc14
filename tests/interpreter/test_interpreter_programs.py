"""On random programs the interpreter agrees with compiled code, and no pass changes a result."""

import pytest
from support.random_programs import INPUTS, run_natively
from support.random_structured import mixed_module
from support.random_views import random_views

import pyir
from pyir.interpreter import Interpreter
from pyir.passes import PassManager

SEEDS = range(1000, 1036)
PIPELINES = [
    "erase-unreachable-blocks",
    "region-dce",
    "merge-identical-blocks",
    "drop-redundant-arguments",
    "simplify-regions",
    "cse",
    "canonicalize",
    "canonicalize{top-down=false region-simplify=disabled}",
    "canonicalize{region-simplify=aggressive},cse",
    "func.func(cse,simplify-regions,canonicalize,cse,canonicalize{region-simplify=aggressive})",
]

# Random blocks are hardly ever identical, so this function gives block merging something to do.
TWINS = """
func.func @twins(%a: i64, %b: i64) -> i64 {
  %less = arith.cmpi slt, %a, %b : i64
  cf.cond_br %less, ^left, ^right
^left:
  %x = arith.subi %b, %a : i64
  return %x : i64
^right:
  %y = arith.subi %a, %b : i64
  return %y : i64
}
"""


def results_of(module):
    interpreter = Interpreter(module)
    return {
        function.sym_name: [interpreter.call(function, *inputs) for inputs in INPUTS]
        for function in module.body.operations
    }


@pytest.fixture(scope="module")
def programs():
    """A module, and what each of its functions returns."""
    module = pyir.parse(mixed_module(SEEDS))
    module.body.append(pyir.parse(TWINS).lookup_symbol("twins").detach())
    return module, results_of(module)


def test_the_interpreter_agrees_with_mlir_runner(mlir, programs):
    module, results = programs
    assert {seed: results[f"f{seed}"] for seed in SEEDS} == run_natively(mlir, str(module), SEEDS)


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_a_pipeline_preserves_results(programs, pipeline):
    original, results = programs
    module = pyir.parse(str(original))
    assert PassManager.parse(f"builtin.module({pipeline})").run(module)
    assert results_of(module) == results


@pytest.mark.parametrize("top_down", ["true", "false"])
def test_views_reach_the_same_elements_after_canonicalizing(top_down):
    module, answers = random_views(range(300))
    pipeline = f"canonicalize{{top-down={top_down} test-convergence=true}},cse"

    def results():
        interpreter = Interpreter(module)
        return {name: interpreter.call(name, 0) for name in answers}

    assert results() == answers
    assert PassManager.parse(f"builtin.module({pipeline})").run(module)
    assert results() == answers


def test_mlir_accepts_the_types_inferred_for_views(mlir):
    module, _ = random_views(range(300))
    assert mlir.accepts(str(module))
    PassManager.parse("builtin.module(canonicalize)").run(module)
    assert mlir.accepts(str(module))
