"""Real programs and public test files, with MLIR 22 as the reference."""

import itertools

import pytest
from support import C_PROGRAMS, GENERIC_PROGRAMS, RUNNABLE_PROGRAMS, run_pyir_opt

import pyir
from pyir.passes import CSE, PassManager, SimplifyRegions

SEPARATOR = "\n// -----\n"
AGGRESSIVE = "--canonicalize=region-simplify=aggressive"


def unsanitized(names):
    """Under sanitizers, the programs with something of their own stand for the rest."""
    kept = ("lua_g.loc", "lua_cxx", "zlib_O2", "minpack_hlfir.loc", "jax_transformer.loc")
    return [pytest.param(n, marks=() if n in kept else pytest.mark.unsanitized) for n in names]


def first_difference(ours, theirs):
    """None, or the first pair of lines that differ: pytest would take minutes to diff megabytes."""
    pairs = itertools.zip_longest(ours.splitlines(), theirs.splitlines())
    return next(((a, b) for a, b in pairs if a != b), None)


def op_count(module):
    return sum(1 for _ in module.walk())


@pytest.mark.parametrize("name", unsanitized(GENERIC_PROGRAMS))
def test_a_program_survives_the_generic_form(name, corpus, mlir):
    original = corpus.program(name)
    locations = name.endswith(".loc")
    printed = pyir.parse(original, filename="<stdin>").to_text(generic=True, locations=locations)
    if printed.strip() != original.strip():  # else mlir-opt could only print the same for both
        flags = ["--mlir-print-debuginfo"] if locations else []
        ours, theirs = mlir.generic(printed, *flags), mlir.generic(original, *flags)
        assert first_difference(ours, theirs) is None


@pytest.mark.parametrize("flags", [(), ("--mlir-print-debuginfo",)], ids=["plain", "locations"])
def test_each_accepted_chunk_survives_the_generic_form(flags, corpus, mlir):
    def through_mlir(texts):
        printed = mlir.generic(SEPARATOR.join(texts), "--split-input-file", *flags)
        return printed.split(SEPARATOR)

    chunks = corpus.chunks()
    generic = through_mlir(
        [chunk.text.replace("// -----", "//") for chunk in chunks]
    )  # in comments
    ours = [pyir.parse(text).to_text(generic=True, locations=bool(flags)) for text in generic]
    differences = {
        chunk.name: first_difference(mine, reference)
        for chunk, mine, reference in zip(
            chunks, through_mlir(ours), through_mlir(generic), strict=True
        )
        if mine != reference
    }
    assert differences == {}


@pytest.mark.parametrize("name", unsanitized(C_PROGRAMS))
@pytest.mark.parametrize("cls", [SimplifyRegions, CSE])
def test_a_pass_removes_as_much_as_in_mlir(cls, name, corpus, mlir):
    text = corpus.program(name)
    module = pyir.parse(text)
    PassManager([cls()]).run(module)
    theirs = pyir.parse(mlir.ref(text, cls.name), verify=False)
    assert op_count(module) == pytest.approx(op_count(theirs), rel=0.005)


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", RUNNABLE_PROGRAMS)
@pytest.mark.parametrize("flags", ["--simplify-regions", "--cse", f"{AGGRESSIVE} --cse"])
def test_a_program_still_runs_right(flags, name, corpus, mlir):
    locations = ["--mlir-print-debuginfo"] if name.endswith(".loc") else []
    done = run_pyir_opt(*flags.split(), *locations, input=corpus.program(name))
    assert (done.returncode, done.stderr) == (0, "")
    corpus.check_runs(mlir, name, done.stdout)


def test_output_does_not_depend_on_the_hash_seed(corpus):
    text = corpus.program("zlib_O2")
    flags = ["--simplify-regions", AGGRESSIVE, "--cse", "--mlir-print-debuginfo"]
    runs = [run_pyir_opt(*flags, input=text, env={"PYTHONHASHSEED": seed}) for seed in "12"]
    assert [run.returncode for run in runs] == [0, 0]
    assert first_difference(runs[0].stdout, runs[1].stdout) is None
