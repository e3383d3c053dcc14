"""Passes keep the answers of random programs, and `Canonicalize` does as much as MLIR's."""

import subprocess

import pytest
from support import ToolError
from support.mlir import run_tool
from support.random_programs import run_natively
from support.random_structured import mixed_module, mixed_program

import pyir
from pyir._storage._handles import count_ops
from pyir.dialects import arith
from pyir.passes import (
    CSE,
    Canonicalize,
    DropRedundantArguments,
    EraseUnreachableBlocks,
    MergeIdenticalBlocks,
    RegionDCE,
    SimplifyRegions,
)
from pyir.rewrite import apply_patterns_greedily, canonicalization_patterns

SEEDS = range(60)
PIPELINES = {
    "unreachable": [EraseUnreachableBlocks()],
    "dce": [RegionDCE()],
    "merge": [MergeIdenticalBlocks()],
    "arguments": [DropRedundantArguments()],
    "simplify": [SimplifyRegions()],
    "cse": [CSE()],
    "canonicalize": [Canonicalize()],
    "bottom-up": [Canonicalize(top_down=False, region_simplify="disabled")],
    "all": [CSE(), Canonicalize(region_simplify="aggressive"), CSE(), Canonicalize()],
}


@pytest.fixture(scope="module")
def text():
    return mixed_module(SEEDS)


@pytest.fixture(scope="module")
def answers(mlir, text):
    return run_natively(mlir, text, SEEDS)


@pytest.mark.parametrize("name", PIPELINES)
def test_answers_are_kept(mlir, text, answers, name):
    module = pyir.parse(text)
    for each in PIPELINES[name]:
        each.run(module)
        module.verify()
    # MLIR 22 cannot read its own custom form of a switch whose default passes `%result#0`.
    assert run_natively(mlir, module.to_text(generic=True), SEEDS) == answers


@pytest.mark.parametrize("top_down", [True, False])
def test_canonical_form_is_a_fixed_point(text, top_down):
    module = pyir.parse(text)
    assert Canonicalize(top_down=top_down, test_convergence=True).run(module)
    canonical = str(module)
    assert not Canonicalize(top_down=not top_down).run(module)
    assert str(module) == canonical


def with_sorted_constants(module):
    """The order of pooled constants tells only when each was made."""
    for op in sorted(module.walk(arith.Constant), key=lambda op: str(op.value)):
        if (first := op.parent_block.operations[0]) is not op:
            op.move_before(first)
    return str(module)


@pytest.mark.parametrize("top_down", [True, False])
@pytest.mark.parametrize("region_simplify", ["disabled", "normal"])
def test_requeueing_does_not_change_where_folding_ends(text, top_down, region_simplify):
    def outcome(requeue):
        module = pyir.parse(text)
        options = {"top_down": top_down, "region_simplify": region_simplify}
        result = apply_patterns_greedily(
            module, max_iterations=-1, requeue_producers=requeue, **options
        )
        return with_sorted_constants(module), result.iterations

    (with_it, rounds), (without, more_rounds) = outcome(True), outcome(False)
    assert with_it == without
    assert rounds <= more_rounds


def test_without_requeueing_patterns_reach_a_fixed_point_too(text):
    module = pyir.parse(text)
    patterns = canonicalization_patterns()
    assert apply_patterns_greedily(module, patterns, requeue_producers=False).converged
    assert not apply_patterns_greedily(module, patterns, requeue_producers=True)


def ops_left_by_pyir(text):
    module = pyir.parse(text)
    Canonicalize().run(module)
    CSE().run(module)
    return count_ops(module)


def ops_left_by_mlir(mlir, text):
    command = (mlir.bin / "mlir-opt", "--canonicalize", "--cse")
    return count_ops(pyir.parse(run_tool(*command, input=text, timeout=20)))


def test_about_as_many_ops_are_left_as_by_mlir(mlir):
    ours, theirs = [], []
    for program in map(mixed_program, SEEDS):
        try:
            theirs.append(ops_left_by_mlir(mlir, program))
        except (ToolError, subprocess.TimeoutExpired):
            continue  # MLIR 22 crashes or hangs on some loops that folding cuts off
        ours.append(ops_left_by_pyir(program))
    assert len(ours) >= 0.9 * len(SEEDS)
    assert sum(ours) == pytest.approx(sum(theirs), rel=0.05)


@pytest.mark.parametrize("name", ["linalg_cf", "linalg_scf"])
def test_about_as_many_ops_are_left_of_linalg_programs(mlir, corpus, name):
    text = corpus.program(name)
    assert ops_left_by_pyir(text) == pytest.approx(ops_left_by_mlir(mlir, text), rel=0.05)
