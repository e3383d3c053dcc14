"""The scripts in profiling/ run and fill in their tables. No test looks at how fast anything is."""

import importlib.util
import lzma
import re
import sys
import sysconfig

import pytest
from support import ROOT, run_python, unavailable

pytestmark = pytest.mark.unsanitized

DEMO = ROOT / "examples" / "demo.mlir"
NUMBER = re.compile(r"[\d,.*]+x?")


def run_script(name, *arguments, **options):
    script = ROOT / "profiling" / name
    done = run_python(script, *arguments, env={"PYTHONSAFEPATH": ""}, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def tables(output):
    """Each table as {first cell: {column: cell}}."""
    found = []
    for text in re.findall(r"(?:^\|.*\n)+", output, re.MULTILINE):
        header, _, *rows = (
            [c.strip() for c in line.split("|")[1:-1]] for line in text.splitlines()
        )
        found.append({row[0]: dict(zip(header[1:], row[1:], strict=True)) for row in rows})
    return found


def test_the_benchmark_compares_each_stage_with_mlir(mlir, tmp_path):
    packed = tmp_path / "demo.mlir.xz"
    packed.write_bytes(lzma.compress(DEMO.read_bytes()))
    flags = ["--repeat=1", "--xdsl-limit=0", "--pass=region-dce"]
    stages, summary = tables(run_script("benchmark.py", packed, *flags))
    assert stages["region-dce"]["ops left, pyir / MLIR"] == "18 / 18"
    assert list(summary) == [
        "parse",
        "verify",
        "region-dce",
        "print generic",
        "print custom",
        *["memory"] * (not sysconfig.get_config_var("Py_GIL_DISABLED")),
    ]
    assert all(NUMBER.fullmatch(row["geometric mean"]) for row in summary.values())


def test_whole_processes_are_compared(mlir):
    (table,) = tables(run_script("process.py", DEMO, "--repeat=1"))
    assert all(NUMBER.fullmatch(cell) for cell in table["demo"].values())


def test_lowering_and_calls_are_timed(mlir, llvmlite, tmp_path):
    (tmp_path / "small.mlir").write_text("func.func @f() { return }")
    output = run_script("native.py", tmp_path / "small.mlir", "--repeats=1", "--no-kernels")
    assert NUMBER.fullmatch(tables(output)[0]["small.mlir"]["pyir"]) and "microseconds" in output


def test_the_python_api_is_timed():
    (table,) = tables(run_script("python_api.py", "--ops=200", "--repeat=1"))
    assert len(table) == 5
    assert all(NUMBER.fullmatch(row["pyir"]) for row in table.values())


def test_the_interpreter_is_timed_beside_python():
    (table,) = tables(run_script("interpreting.py", "--trips=20000", "--repeat=1"))
    assert [bool(NUMBER.fullmatch(row["ratio"])) for row in table.values()] == [True, True]


def test_tensors_are_timed_beside_jaxlib():
    if not importlib.util.find_spec("jax"):
        unavailable("needs JAX")
    samples = ROOT / "tests" / "data" / "stablehlo.mlir"
    tasks, loads = tables(run_script("tensors.py", samples, "--megabytes=1", "--repeat=1"))
    assert len(tasks) == 4 and all(NUMBER.fullmatch(row["ratio"]) for row in tasks.values())
    assert NUMBER.fullmatch(loads["llvm"]["ms"])


def test_growth_is_reported_for_each_stage():
    growth, _ = tables(run_script("growth.py", "chain", "--scale=0.001", "--repeat=1"))
    assert {"parse", "dominance", "cse", "free", "memory"} < set(growth["chain"])
    assert all(NUMBER.fullmatch(cell) for cell in growth["chain"].values())


def test_every_loop_over_the_api_runs(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "profiling")
    from api_loops import LOOPS

    for prepare in LOOPS.values():
        prepare(40)()
    *_, loops = tables(run_script("growth.py", "set-each-edge", "--scale=0.02", "--repeat=1"))
    assert NUMBER.fullmatch(loops["set-each-edge"]["growth"])


def test_both_ways_of_requeueing_are_reported():
    normal, disabled = tables(run_script("requeue.py", DEMO, "--repeat=1"))
    assert normal["demo"]["ops, on"] == normal["demo"]["ops, off"]
    assert all(NUMBER.fullmatch(cell) for cell in disabled["demo"].values())


def test_every_shape_is_valid_before_and_after_the_passes(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "profiling")
    from shapes import SHAPES
    from stages import pyir_passes

    import pyir

    for shape in SHAPES.values():
        for cls in pyir_passes().values():
            pyir.passes.PassManager([cls()]).run(pyir.parse(shape.text(12)))
        assert len(shape.text(400)) < 15 * len(shape.text(40))


def test_the_line_profile_has_python_and_cython_lines():
    if not (ROOT / "build" / "traced" / "lib").is_dir():
        unavailable("needs the traced build: make traced")
    report = run_script("lines.py", "region-dce", DEMO, "--top=500", timeout=280)
    assert "region_dce.py" in report
    if sys.version_info[:2] == (3, 12):
        assert "cannot trace Cython" in report
    else:
        assert "_liveness.pyx" in report
        assert re.search(r"^ +\d+ +cdef .*\(", report, re.MULTILINE)
