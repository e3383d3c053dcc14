"""The Python-subset compiler and the example pass."""

import importlib
import os
import runpy
from fractions import Fraction

import pytest
from support import ROOT, python_environment, run_pyir_opt, run_python

import pyir
from pyir.interpreter import Interpreter, InterpreterError
from pyir.passes import DropRedundantArguments

SAMPLES = ROOT / "examples/minipy/samples.py"
FUNCTIONS = ["gcd", "collatz_steps", "count_primes", "halve_and_third", "distance"]
INPUTS = [(27, 120), (84, 36), (-9, 14), (35, -6), (1, 1)]
CALLS = [(name, *arguments) for name in FUNCTIONS for arguments in INPUTS]


@pytest.fixture
def minipy(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    return importlib.import_module("minipy")


@pytest.fixture(scope="module")
def expected():
    functions = runpy.run_path(str(SAMPLES))
    return [functions[name](*arguments) for name, *arguments in CALLS]


def test_results_are_those_of_cpython_at_every_stage(minipy, expected):
    module = minipy.translate(SAMPLES.read_text())
    for stage in [lambda module: None, minipy.optimise, minipy.lower]:
        stage(module)
        assert [Interpreter(module).call(*call) for call in CALLS] == expected
    assert "py." not in str(module)


def test_the_front_end_is_short_and_leaves_no_redundant_argument(minipy):
    assert len((ROOT / "examples/minipy/frontend.py").read_text().splitlines()) < 150
    assert not DropRedundantArguments().run(minipy.translate(SAMPLES.read_text()))


def test_the_dialects_own_patterns_apply(minipy):
    module = minipy.translate("def f(x):\n return (-x) ** 2 % 8")
    minipy.optimise(module)
    assert [op.name for op in module.lookup_symbol("f").body.walk()] == [
        *("arith.constant", "py.square", "arith.andi", "func.return")
    ]


def test_functions_of_numbers_compile_to_native_code(minipy, expected, llvmlite):
    functions = runpy.run_path(str(SAMPLES))
    compiled = {name: minipy.jit(functions[name]) for name in FUNCTIONS}
    assert [compiled[name](*arguments) for name, *arguments in CALLS] == expected


@pytest.mark.parametrize("name", ["norm", "multiply", "mandelbrot", "insertion_sort"])
def test_functions_of_arrays_match_cpython(minipy, name, llvmlite, numpy):
    def arguments():
        random = numpy.random.default_rng(0)
        return {
            "norm": [random.random(40)[::-3]],
            "multiply": [random.random((3, 4)), random.random((5, 4)).T, numpy.zeros((3, 5))],
            "mandelbrot": [numpy.zeros((6, 9), numpy.int32), 30],
            "insertion_sort": [random.integers(-50, 50, 30)],
        }[name]

    function = getattr(importlib.import_module("minipy.kernels"), name)
    ours, theirs = arguments(), arguments()
    assert minipy.jit(function)(*ours) == function(*theirs)
    assert all(map(numpy.array_equal, ours, theirs))


def mean_from(x, start):
    total = 0
    for i in range(start, 0):
        total += x[i]
    return total / -start


def test_ints_widen_and_what_python_refuses_fails(minipy, llvmlite, numpy):
    compiled, x = minipy.jit(mean_from), numpy.array([0.5, 1.5, 4.0])
    assert compiled(x, -2) == mean_from(x, -2)
    with pytest.raises(InterpreterError, match=r"test_examples.py:\d+:9: .*index out of range"):
        compiled(x, -4)
    with pytest.raises(InterpreterError, match="division by zero"):
        compiled(x, 0)


def test_a_type_is_lowered_to_two_values(llvmlite):
    total = Fraction(-1, 2) + sum(Fraction(1, n) for n in range(1, 11))
    assert run_python(ROOT / "examples/rationals.py").stdout == f"{total}\n"


def test_errors_point_into_the_python_source(minipy):
    with pytest.raises(SyntaxError, match=r"For is not in the subset \(a.py, line 2\)"):
        minipy.translate("def f(x):\n for y in x: pass", "a.py")
    with pytest.raises(pyir.IRError, match=r"'y' may be unset .*a.py\":3"):
        minipy.translate("def f(x):\n if x: y = 1\n return y", "a.py")
    with pytest.raises(InterpreterError, match=r"a.py.*:2:.*modulo by zero"):
        Interpreter(minipy.translate("def f(x):\n return 1 % x", "a.py")).call("f", 0)


def test_mlir_lowers_and_runs_the_output(mlir, expected):
    path = os.pathsep.join([python_environment()["PYTHONPATH"], str(ROOT / "examples")])
    compiled = run_python("-m", "minipy", SAMPLES, env={"PYTHONPATH": path}).stdout
    calls = "".join(
        f"""%a{n} = arith.constant {a} : i64
            %b{n} = arith.constant {b} : i64
            %r{n} = call @{name}(%a{n}, %b{n}) : (i64, i64) -> i64
            call @printI64(%r{n}) : (i64) -> ()
            call @printNewline() : () -> ()\n"""
        for n, (name, a, b) in enumerate(CALLS)
    )
    main = f"""func.func private @printI64(i64)
        func.func private @printNewline()
        func.func @main() {{ {calls} return }}"""
    program = compiled.rstrip().removesuffix("}") + main + "}"
    printed = mlir.runner(mlir.lower(program), result="void")
    assert list(map(int, printed.split())) == expected


def test_invariants_leave_as_many_loops_as_they_can():
    text = """func.func @f(%n: i64, %x: i64) -> i64 {
      %zero = arith.constant 0 : i64
      %one = arith.constant 1 : i64
      %total = scf.for %i = %zero to %n step %one iter_args(%a = %zero) -> i64 : i64 {
        %row = scf.for %j = %zero to %n step %one iter_args(%b = %a) -> i64 : i64 {
          %square = arith.muli %x, %x : i64
          %shifted = arith.subi %square, %i : i64
          %may_trap = arith.divsi %square, %n : i64
          %term = arith.xori %shifted, %may_trap : i64
          %sum = arith.addi %b, %term : i64
          scf.yield %sum : i64
        }
        scf.yield %row : i64
      }
      return %total : i64
    }"""
    flags = ["--load", ROOT / "examples/hoist_invariants.py", "--hoist-invariants"]
    module = pyir.parse(run_pyir_opt(*flags, input=text).stdout)
    order = [op.name.partition(".")[2] for op in module.lookup_symbol("f").body.walk()]
    assert order[2:9] == ["muli", "for", "subi", "for", "divsi", "xori", "addi"]
    for arguments in [(0, 5), (4, 7)]:
        before = Interpreter(pyir.parse(text)).call("f", *arguments)
        assert Interpreter(module).call("f", *arguments) == before
