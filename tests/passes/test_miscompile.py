"""Running samples after each pass, and `pyir-opt --run`."""

import pytest
from support import ROOT, run_pyir_opt

import pyir
from pyir.dialects import arith, func, memref
from pyir.interpreter import InterpreterError, Samples
from pyir.opt import main
from pyir.passes import CSE, Canonicalize, MiscompileError, Nested, Pass, PassManager
from pyir.rewrite import pattern

PROGRAM = """
func.func private @log(i64)
func.func @helper(%a: i64) -> i64 {
  %two = arith.constant 2 : i64
  %three = arith.constant 3 : i64
  %six = arith.muli %two, %three : i64
  %double = arith.muli %a, %two : i64
  %sum = arith.addi %double, %six : i64
  %half = arith.divsi %sum, %two : i64 loc("front.py":7:1)
  %again = arith.muli %half, %two : i64
  %r = arith.subi %again, %a : i64
  %odd = arith.divsi %r, %two : i64 loc("front.py":9:1)
  %last = arith.muli %odd, %two : i64
  return %last : i64
}
func.func @f(%a: i64) -> i64 {
  %r = call @helper(%a) : (i64) -> i64
  call @log(%a) : (i64) -> ()
  return %r : i64
}
"""


@pattern
def double_by_adding(op: arith.MulI):
    return arith.AddI(op.lhs, op.lhs) if op.rhs.constant == 2 else None


@pattern
def halve_by_shifting(op: arith.DivSI):
    """Wrong for odd negative numbers."""
    return arith.ShRSI(op.lhs, arith.Constant(1)) if op.rhs.constant == 2 else None


class DropLogging(Pass):
    def run_on_regions(self, rewriter, regions):
        for call in regions[0].walk(func.Call):
            if not call.results:
                rewriter.erase_op(call)
        return False  # untrue, which must not hide the fault


def run(passes, inputs=((4,), (-9,))):
    samples = Samples("f", inputs, externals={"log": lambda value: None})
    return PassManager(passes, samples=samples).run(pyir.parse(PROGRAM))


def test_right_passes_raise_nothing():
    assert run([CSE(), Canonicalize([double_by_adding])])


@pytest.mark.parametrize("top_down", [True, False])
@pytest.mark.parametrize("nested", [False, True])
def test_the_wrong_application_among_right_ones_is_named(nested, top_down):
    faulty = Canonicalize([double_by_adding, halve_by_shifting], top_down=top_down)
    with pytest.raises(MiscompileError) as caught:
        run([CSE(), Nested("func.func", [faulty]) if nested else faulty])
    error, message = caught.value, str(caught.value)
    assert (error.pass_name, error.rewrite) == ("canonicalize", "pattern 'halve_by_shifting'")
    assert "arith.divsi" in error.op
    assert '"front.py":9:1' in error.op  # the division at line 7 is exact, so it comes out right
    assert "@f(-9)\n  before: -2; it calls @log(-9)\n  after:  -4;" in message
    added = [line for line in message.splitlines() if line.startswith("+ ")]
    assert [line.split()[3] for line in added[:2]] == ["arith.constant", "arith.shrsi"]
    assert len(added) == 3  # and the one user


def test_a_fault_outside_the_driver_names_the_pass():
    with pytest.raises(MiscompileError, match=r"before: 10; it calls @log\(4\)") as caught:
        run([CSE(), DropLogging()])
    assert (caught.value.pass_name, caught.value.rewrite) == ("DropLogging", None)
    assert "\n-    call @log" in str(caught.value)


def test_a_rewrite_is_not_blamed_for_what_came_before_it():
    class DropThenRewrite(DropLogging):
        def run_on_regions(self, rewriter, regions):
            super().run_on_regions(rewriter, regions)
            return Canonicalize([double_by_adding]).run_on_regions(rewriter, regions)

    with pytest.raises(MiscompileError) as caught:
        run([DropThenRewrite()])
    assert caught.value.rewrite is None


def test_a_new_error_is_a_changed_result():
    @pattern
    def divide_by_zero(op: arith.SubI):
        return arith.DivUI(op.lhs, arith.Constant(0))

    with pytest.raises(MiscompileError, match=r"after: .*zero") as caught:
        run([Canonicalize([divide_by_zero])])
    assert "divide_by_zero" in caught.value.rewrite


def test_the_sign_of_zero_counts_and_nan_equals_nan():
    @pattern
    def drop_adding_zero(op: arith.AddF):
        return op.lhs

    text = """func.func @f(%x: f64) -> f64 {
      %zero = arith.constant 0.0 : f64
      %y = arith.addf %x, %zero : f64
      return %y : f64
    }"""
    samples = Samples("f", [(float("nan"),), (-0.0,)])
    with pytest.raises(MiscompileError, match=r"@f\(-0.0\)"):
        PassManager([Canonicalize([drop_adding_zero])], samples=samples).run(pyir.parse(text))


def test_a_lost_store_to_an_argument_is_found():
    @pattern
    def drop_store(op: memref.Store, rewriter):
        rewriter.erase_op(op)

    text = """func.func @f(%m: memref<?xi32>, %i: index, %v: i32) {
      memref.store %v, %m[%i] : memref<?xi32>
      return
    }"""
    cells = [1, 2]
    samples = Samples("f", [(cells, 1, 9)])
    with pytest.raises(MiscompileError, match=r"before: nothing; the arguments become \[1, 9\]"):
        PassManager([Canonicalize([drop_store])], samples=samples).run(pyir.parse(text))
    assert cells == [1, 2]


def test_a_sample_that_proves_nothing_is_refused():
    with pytest.raises(InterpreterError, match="expected 1 arguments"):
        run([CSE()], [(1, 2)])
    with pytest.raises(ValueError, match="at least one"):
        Samples("f", [])
    with pytest.raises(TypeError, match=r"such as \(4,\)"):
        Samples("f", [4])


def test_run_prints_the_results(capfd):
    demo = str(ROOT / "examples" / "demo.mlir")
    assert main(["--run", "sum_of_distances", "4", "-0x2", demo, "--simplify-regions"]) == 0
    assert capfd.readouterr() == ("14\n", "")
    for words, message in [
        (["sum_of_distances", "4"], "expected 2 arguments"),
        (["sum_of_distances", "4", "1.5"], "wrong arguments"),
        (["other"], "there is no function @other"),
    ]:
        assert main([demo, "--run", *words]) == 1
        assert message in capfd.readouterr().err


def test_the_command_line_finds_a_miscompile(tmp_path):
    (tmp_path / "wrong.py").write_text(
        "from pyir.dialects import arith\n"
        "from pyir.rewrite import pattern\n"
        "@pattern\n"
        "def forget(op: arith.SubI):\n"
        "    return op.lhs\n"
    )
    samples = ["--sample", "helper", "0", "--sample", "helper", "-9"]
    done = run_pyir_opt("--load", tmp_path / "wrong.py", "--canonicalize", *samples, input=PROGRAM)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("pyir-opt: error: pass 'canonicalize' changed")
    assert "@helper(-9)" in done.stderr
    assert "pattern 'forget'" in done.stderr
