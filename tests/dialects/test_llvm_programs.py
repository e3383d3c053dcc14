"""C programs do the same after `-O2`, and each pass leaves IR that LLVM accepts.

PYIR_CSMITH_SEEDS=2000 tries that many of Csmith's programs, from PYIR_CSMITH_START on.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT, unavailable
from support.mlir import run_tool

import pyir
from pyir.passes import Optimize

pytestmark = pytest.mark.unsanitized

SOURCES = sorted((ROOT / "tests" / "data" / "c").iterdir())
START = int(os.environ.get("PYIR_CSMITH_START", "1"))
SEEDS = range(START, START + int(os.environ.get("PYIR_CSMITH_SEEDS", "3")))
CSMITH_HEADERS = ("/usr/include/csmith", "/usr/local/include/csmith")


def unoptimised(mlir, source, *flags):
    """What clang hands to its own optimiser."""
    flags = ["-O2", "-Xclang", "-disable-llvm-passes", "-w", "-S", "-emit-llvm", *flags]
    return mlir.clang(*flags, source, "-o", "-")


def output_of(mlir, llvm_ir, folder, *flags, timeout=60):
    program, is_cxx = folder / "program", "__gxx_personality" in llvm_ir
    mlir.clang(*flags, "-w", "-x", "ir", "-", "-lm", "-o", program, input=llvm_ir, cxx=is_cxx)
    return run_tool(program, timeout=timeout)


def optimised(mlir, llvm_ir, *, locations=False):
    module = pyir.parse(mlir.translate(llvm_ir, "--import-llvm", "--mlir-print-debuginfo"))
    module.verify()
    assert Optimize(2).run(module)
    module.verify()
    return mlir.translate(module.to_text(locations=locations))


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_a_program_prints_the_same(mlir, source, tmp_path):
    before = unoptimised(mlir, source, "-g")
    expected = output_of(mlir, before, tmp_path)
    after = optimised(mlir, before, locations=True)
    assert expected and "DILocation(line" in after
    # LLVM's optimiser acts on the flags and the metadata, and so shows up any that are wrong.
    for level in ("-O0", "-O1"):
        assert output_of(mlir, after, tmp_path, level) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_prints_the_same_checksum(mlir, seed, tmp_path):
    headers = [f"-I{folder}" for folder in CSMITH_HEADERS if Path(folder).is_dir()]
    if not shutil.which("csmith") or not headers:
        unavailable("needs Csmith and its headers")
    source = tmp_path / "random.c"
    run_tool("csmith", "--seed", seed, "--max-funcs", 2 + seed % 5, "-o", source, cwd=tmp_path)
    before = unoptimised(mlir, source, *headers)
    try:
        expected = output_of(mlir, before, tmp_path, timeout=3)
    except subprocess.TimeoutExpired:
        pytest.skip("this program runs for too long")
    assert expected.startswith("checksum")
    after = optimised(mlir, before)
    assert output_of(mlir, after, tmp_path, "-O1" if seed % 2 else "-O0") == expected


@pytest.mark.parametrize("name", ["lua_cxx", "lua_g.loc"])
def test_lua_runs_with_exceptions_and_with_debug_information(mlir, corpus, name):
    module = pyir.parse(corpus.program(name))
    # These were compiled at -O0, which forbids inlining.
    for function in module.walk("llvm.func"):
        function.no_inline = False
    assert Optimize(2).run(module)
    corpus.check_runs(mlir, name, module.to_text(locations=name.endswith(".loc")))


# PYIR_LLVM_PROGRAMS="lua.raw sqlite.raw" tries others.
@pytest.mark.parametrize("name", os.environ.get("PYIR_LLVM_PROGRAMS", "minigzip.raw").split())
def test_llvm_accepts_what_each_pass_leaves(mlir, corpus, name):
    original = pyir.parse(corpus.program(name))
    kinds = {}
    for outer in Optimize(2).passes:
        for each in (*getattr(outer, "_passes", ()), outer):
            kinds[each.name, getattr(each, "stage", None)] = each
    assert len(kinds) > 5
    for each in kinds.values():
        module = original.clone()
        if each.run(module):
            module.verify()
            mlir.translate(module.to_text(locations=name.endswith(".loc")))
