"""A pass with a Cython kernel builds outside the package, runs, and can be profiled by line."""

import re
import shutil
import subprocess
import sys

import pytest
from support import ROOT, python_environment, unavailable

pytestmark = pytest.mark.unsanitized

PROGRAM = """
func.func @f(%x: i32) -> i32 {
  %twice = arith.addi %x, %x : i32
  %ratio = arith.divsi %x, %x : i32
  %shared = arith.subi %x, %x : i32
  "ext.print"(%shared) : (i32) -> ()
  %all = "ext.mix"(%twice, %ratio, %shared) : (i32, i32, i32) -> i32
  return %all : i32
}
"""
# Each accessor that the example leaves out, against the Python API.
CHECKER = """
from pyir.kernel cimport *
from pyir.analysis import DominanceInfo, is_trivially_dead as is_dead

def check(handle):
    cdef Op* op = op_of(handle)
    cdef Block* block = op_block(op)
    assert op_name(op) == handle.name and handle.properties == op_properties(op)
    assert handle.attributes == op_attributes(op) and is_trivially_dead(op) == is_dead(handle)
    assert op_object(previous_op(op)) is handle.previous_op
    assert [value_object(operand(op, i)) for i in range(operand_count(op))] == handle.operands
    assert [block_object(successor(op, i)) for i in range(successor_count(op))] == handle.successors
    assert [region_object(region(op, i)) for i in range(region_count(op))] == handle.regions
    assert operand(op, 99) == NULL and result(NULL, 0) == NULL and value_type(NULL) is None
    if block == NULL:
        return
    parent, blocks = handle.parent_block, [*handle.parent_region.blocks, None]
    assert block_of(parent) == block and region_of(handle.parent_region) == block_region(block)
    assert op_object(region_op(block_region(block))) is handle.parent_op
    assert block_object(first_block(block_region(block))) is blocks[0]
    assert block_object(next_block(block)) is blocks[blocks.index(parent) + 1]
    assert op_object(first_op(block)) is parent.operations[0]
    assert op_object(last_op(block)) is parent.operations[-1]
    arguments = [value_object(argument(block, i)) for i in range(argument_count(block))]
    assert arguments == parent.arguments
    for value in [*handle.operands, *handle.results]:
        assert value_type(value_of(value)) is value.type
        assert op_object(defining_op(value_of(value))) is value.defining_op
        assert block_object(value_block(value_of(value))) is value.parent_block
        assert use_position(first_use(value_of(value))) == [0, *(u.index for u in value.uses)][-1]
        dominates = DominanceInfo().properly_dominates(value, handle)
        assert properly_dominates(value_of(value), op) == dominates
"""


def run(folder, *arguments):
    environment = {**python_environment(), "TRACE": "1", "CFLAGS": "-O0", "PYTHONSAFEPATH": ""}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    for needed in "Cython", "setuptools", "line_profiler":
        try:
            __import__(needed)
        except ImportError:
            unavailable(f"needs {needed}")
    folder = tmp_path_factory.mktemp("cython") / "cython_pass"
    shutil.copytree(ROOT / "examples" / "cython_pass", folder)
    with open(folder / "sink_kernel.pyx", "a", encoding="utf-8") as kernel:
        kernel.write(CHECKER)
    (folder / "program.mlir").write_text(PROGRAM)
    run(folder, "setup.py", "build_ext", "--inplace")
    return folder


def test_the_pass_moves_only_what_is_pure_and_has_one_user(built):
    text = run(built, "-m", "pyir", "--load=sink_to_user.py", "--sink-to-user", "program.mlir")
    assert re.findall(r"(?:arith|ext)\.(\w+)", text) == ["divsi", "subi", "print", "addi", "mix"]


def test_the_profile_has_lines_of_both_languages(built):
    report = run(built, "profile_pass.py", "program.mlir")
    assert re.search(r"^ +\d+ +1 .*rewriter\.move_before", report, re.MULTILINE)
    if sys.version_info[:2] != (3, 12):
        assert re.search(r"^ +\d+ +\d+ .*user = only_user\(op\)", report, re.MULTILINE)


def test_the_accessors_agree_with_the_python_api(built):
    script = "import sys, pyir, sink_kernel\nfor op in pyir.parse_file(sys.argv[1]).walk():"
    run(built, "-c", f"{script} sink_kernel.check(op)", ROOT / "examples" / "demo.mlir")
