"""The flags that users of mlir-opt type, and what installed packages add."""

import pytest
from support import python_environment, run_pyir_opt

from pyir.opt import main
from pyir.passes import CSE, Canonicalize, Nested, Optimize, PassManager, UntilStable

TWICE = """func.func @twice(%x: i32) -> (i32, i32) {
  %a = arith.addi %x, %x : i32
  %b = arith.addi %x, %x : i32
  return %a, %b : i32, i32
}
"""
BROKEN = "func.func @f(%x: f32) {{\n{}\n  %r = arith.addi %x, %x : f32 {}\n{}\n  return\n}}\n"


@pytest.fixture
def run(tmp_path, capfd):
    def run(text, *flags):
        (tmp_path / "in.mlir").write_text(text)
        status = main([str(tmp_path / "in.mlir"), *map(str, flags)])
        return status, *capfd.readouterr()

    return run


@pytest.mark.parametrize(
    "comments",
    [
        ("// expected-error @below {{'arith.addi' op}}", "", ""),
        ("", "// expected-error {{arith.addi}}", ""),
        ("", "", "// expected-error@-1 {{arith.addi}}"),
        ("", "", "// expected-error-re @above {{'arith.{{[a-z]+}}' op}}"),
    ],
)
def test_an_announced_error_is_a_success(run, comments):
    assert run(BROKEN.format(*comments), "--verify-diagnostics") == (0, "", "")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (BROKEN.format("", "", ""), "in.mlir:3:8: error: unexpected error: 'arith.addi' op"),
        (BROKEN.format("// expected-error {{addi}}", "", ""), ':2:1: error: expected error "addi"'),
        (BROKEN.format("", "// expected-error {{other}}", ""), '"other" was not produced'),
        (BROKEN.format("", "// expected-error-re {{{{(}}}}", ""), "expression is wrong"),
        ("// expected-error @+1 {{x}}\n" + TWICE, '"x" was not produced'),
    ],
)
def test_any_other_outcome_is_a_failure(run, text, complaint):
    status, _, errors = run(text, "--verify-diagnostics")
    assert status == 1
    assert complaint in errors


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_each_chunk_announces_its_own_errors(run, newline):
    text = f"{TWICE}// -----\n{BROKEN.format('// expected-error @+1 {{addi}}', '', '')}"
    text = text.replace("\n", newline)
    status, output, errors = run(text, "--split-input-file", "--verify-diagnostics")
    assert (status, errors) == (0, "")
    assert "@twice" in output


def test_the_ir_is_printed_around_the_named_passes_alone(run):
    flags = "--mlir-print-ir-before=cse", "--mlir-print-ir-after", "canonicalize"
    _, _, errors = run(TWICE, "--cse", "--canonicalize", "--region-dce", *flags)
    assert [line for line in errors.splitlines() if "Dump" in line] == [
        "// -----// IR Dump Before CSE (cse) //----- //",
        "// -----// IR Dump After Canonicalize (canonicalize) //----- //",
    ]
    assert "did you mean --cse?" in run(TWICE, "--mlir-print-ir-after=csee")[2]


def test_files_of_arguments_nest_but_not_for_ever(run, tmp_path):
    inner, outer = tmp_path / "inner", tmp_path / "outer"
    inner.write_bytes(b"\xef\xbb\xbf'--pass-pipeline=cse, region-dce'\r\n")
    outer.write_text(f"@{inner}")
    assert run(TWICE, f"@{outer}")[1].count("addi") == 1
    inner.write_text(f"@{outer}")
    assert "more than 100 files" in run(TWICE, f"@{outer}")[2]
    assert "cannot read arguments from" in run(TWICE, f"@{tmp_path / 'none'}")[2]


@pytest.mark.parametrize("level", ["-O1", "-O2"])
def test_a_level_does_what_its_printed_pipeline_does(run, level):
    _, output, pipeline = run(TWICE, level, "--dump-pass-pipeline")
    assert output.count("arith.") < 3 and output != run(TWICE, "-O0")[1]
    assert "optimize" not in pipeline
    assert run(TWICE, f"--pass-pipeline={pipeline}", "--dump-pass-pipeline") == (
        0,
        output,
        pipeline,
    )


def test_a_pipeline_reads_back_with_its_options():
    inner = Canonicalize(top_down=False, disable_patterns=["a", "b"])
    text = PassManager([Nested("func.func", [UntilStable([inner, CSE()], 3)])]).pipeline
    assert text == (
        "builtin.module(func.func(until-stable{max-rounds=3}("
        "canonicalize{top-down=false disable-patterns={a,b}},cse)))"
    )
    assert PassManager.parse(text).pipeline == text
    with pytest.raises(ValueError, match="0, 1 or 2"):
        Optimize(3)


def test_the_llvm_dialect_comes_out_in_the_form_that_it_came_in(run):
    generic = """func.func @f() attributes {llvm.note = #llvm.linkage<weak>} {
      %0 = "llvm.mlir.zero"() : () -> !llvm.ptr
      return }"""
    kept, custom = run(generic)[1], run(generic, "--mlir-print-op-generic=false")[1]
    assert '"llvm.mlir.zero"()' in kept and "func.func @f()" in kept
    assert "llvm.mlir.zero : !llvm.ptr" in custom and run(custom)[1] == custom


PLUGIN = """
from pyir import Op
from pyir.ir import Pure
from pyir.passes import Pass

class Hello(Op, name="greet.hello", traits=[Pure]):
    syntax = "attr-dict"

class Count(Pass):
    name = "count-ops"

    def run_on_regions(self, rewriter, regions):
        self.counters["ops seen"] += sum(1 for region in regions for _ in region.walk())
        return False
"""


def test_an_installed_package_offers_dialects_and_passes(tmp_path):
    (tmp_path / "greet.py").write_text(PLUGIN)
    (record := tmp_path / "greet-1.0.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(
        "[pyir.dialects]\ngreet = greet\n[pyir.passes]\ncount-ops = greet\n"
    )
    env = {"PYTHONPATH": f"{python_environment()['PYTHONPATH']}:{tmp_path}"}
    assert "greet.hello" in run_pyir_opt(input="greet.hello", env=env).stdout
    counted = run_pyir_opt("--count-ops", "--mlir-pass-statistics", input=TWICE, env=env)
    assert "4  ops seen" in counted.stderr


def test_only_the_announced_errors_may_be_asked_for(run):
    unannounced, unmet = BROKEN.format("", "", ""), "// expected-error @+1 {{x}}\n" + TWICE
    assert run(unannounced, "--verify-diagnostics=only-expected") == (0, "", "")
    assert run(unannounced, "--verify-diagnostics=all")[0] == 1
    assert run(unmet, "--verify-diagnostics=only-expected")[0] == 1
    assert "all or only-expected" in run(TWICE, "--verify-diagnostics=some")[2]


def test_the_parts_of_the_output_may_have_their_own_marker(run):
    flags = "--split-input-file=", "--output-split-marker=// next"
    status, output, _ = run(f"{TWICE}// -----\n{TWICE}", *flags)
    assert (status, [part.count("@twice") for part in output.split("\n// next\n")]) == (0, [1, 1])


@pytest.mark.parametrize("flag", ["--mlir-print-ir-before=cse", "--mlir-print-ir-after-all"])
def test_a_nested_pass_may_show_the_whole_module(run, flag):
    flags = "--pass-pipeline=builtin.module(func.func(cse))", flag
    assert "module {" not in run(TWICE, *flags)[2]
    assert "module {" in run(TWICE, *flags, "--mlir-print-ir-module-scope")[2]
