"""pyir-opt. What does not need a process of its own calls `main` in this one."""

import os
import signal
import stat
import subprocess
import sys
import threading

import pytest
from support import ROOT, python_environment, run_pyir_opt

import pyir
from pyir.opt import main
from pyir.passes import SimplifyRegions
from pyir.text._modules import _op_text

DEMO = ROOT / "examples" / "demo.mlir"
SQUARE = """func.func @square(%x: i64) -> i64 {
  %dead = arith.addi %x, %x : i64
  %y = arith.muli %x, %x : i64
  return %y : i64
}
"""
INVALID = "func.func @f() -> i64 {\n  return %nothing : i64\n}\n"


@pytest.fixture
def opt(capfd, tmp_path, monkeypatch):
    """Runs pyir-opt on `in.mlir` in an empty folder; returns the status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*flags, text=SQUARE):
        (tmp_path / "in.mlir").write_bytes(text if isinstance(text, bytes) else text.encode())
        return main(["in.mlir", *flags]), *capfd.readouterr()

    return run


def printed(text, **options):
    return pyir.parse(text).to_text(**options).rstrip("\n") + "\n"


def test_a_file_and_standard_input_give_what_the_api_gives():
    module = pyir.parse_file(DEMO)
    SimplifyRegions().run(module)
    for arguments in ([DEMO], [], ["-"]):
        done = run_pyir_opt(*arguments, "--simplify-regions", input=DEMO.read_text())
        assert (done.returncode, done.stdout, done.stderr) == (0, printed(str(module)), "")


def test_passes_run_in_the_order_given(opt):
    _, _, errors = opt("--cse", "-pass-pipeline", "region-dce", "-cse", "--mlir-timing")
    names = [line.split()[-1] for line in errors.splitlines()[1:]]
    assert names == ["Parser", "cse", "region-dce", "cse", "Output", "Total"]


def test_pass_options(opt):
    demo = DEMO.read_text()
    assert opt("--simplify-regions", text=demo)[1].count("arith.subi") == 1
    assert opt("--simplify-regions=merge-blocks=false", text=demo)[1].count("arith.subi") == 2
    assert opt("--simplify-regions=merge-blocks=0", text=demo)[1].count("arith.subi") == 2


def test_output_forms(opt):
    assert opt("-allow-unregistered-dialect") == (0, printed(SQUARE), "")
    assert opt("-mlir-print-op-generic")[1] == printed(SQUARE, generic=True)
    assert opt("--mlir-print-op-generic=false")[1] == printed(SQUARE)
    assert 'loc("in.mlir":3:8)' in opt("--mlir-print-debuginfo")[1]
    assert "%y = arith.muli %x, %x" in opt("--keep-names")[1]


def test_printing_after_passes(opt):
    passes = ["--region-dce", "--cse"]
    assert opt(*passes, "--mlir-print-ir-after-all")[2].count("IR Dump After") == 2
    assert opt(*passes, "--mlir-print-ir-after-change")[2].count("IR Dump After") == 1
    assert "\n-    %0 = arith.addi" in opt(*passes, "--print-ir-diff")[2]


def test_help_lists_passes_and_their_options(opt):
    status, output, _ = opt("--help")
    assert status == 0
    for word in ("--region-dce", "merge-blocks=true", "--pass-pipeline", "-o FILE"):
        assert word in output


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--simplify-region"], "did you mean --simplify-regions?"),
        (["--emit-bytecode"], "--emit-bytecode; see --help"),
        (["--pass-pipeline=func.fun(cse)"], "did you mean 'func.func'?"),
        (["--dot-cfg", "square"], "comes after ="),
        (["--run", "square", "1.5"], "expected an integer, not float"),
        (["--dce"], "did you mean --region-dce?"),
        (["--cse=fast"], "no option 'fast'"),
        (["--simplify-regions=merge-blocks='"], "quotation"),
        (["--pass-pipeline=func.func(cse"], "expected ',' or ')'"),
        (["-o"], "a value is missing"),
        (["-o", "missing/out.mlir"], "cannot write 'missing/out.mlir': No such file"),
        (["-o", "."], "cannot write '.'"),
        (["-o", ""], "cannot write ''"),
        (["-o", "/dev/full"], "No space left"),
        (["other.mlir"], "more than one input"),
        (["--load", "missing.py"], "cannot load 'missing.py'"),
        (["--keep-names=perhaps"], "takes true or false"),
    ],
)
def test_a_wrong_command_line_is_explained(opt, flags, message):
    status, output, errors = opt(*flags)
    assert (status, output) == (1, "")
    assert errors.startswith("pyir-opt: error: ")
    assert message in errors


def test_a_missing_input_is_explained(capfd, tmp_path):
    assert main([str(tmp_path / "none.mlir")]) == 1
    assert "none.mlir': No such file or directory" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (INVALID, "in.mlir:2:10: error: "),
        ("func.func @f() -> i64 {\n  return\n}", "in.mlir:2:3: error: "),
        (b"ML\xefR\x0dMLIR22\0", "bytecode"),
    ],
)
def test_bad_input_leaves_the_output_file_alone(opt, tmp_path, text, message):
    (tmp_path / "out.mlir").write_text("precious")
    status, output, errors = opt("-o", "out.mlir", text=text)
    assert (status, output) == (1, "")
    assert message in errors
    assert (tmp_path / "out.mlir").read_text() == "precious"
    assert sorted(os.listdir(tmp_path)) == ["in.mlir", "out.mlir"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_split_input_goes_on_after_a_bad_part(opt, newline):
    text = "// -----\n".join([SQUARE, INVALID, SQUARE]).replace("\n", newline)
    status, output, errors = opt("--split-input-file", text=text)
    assert status == 1
    assert [part.count("@square") for part in output.split("// -----\n")] == [1, 0, 1]
    assert errors.startswith("in.mlir:8:10: error: ")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_markers_are_found_with_any_line_end_and_after_a_byte_order_mark(opt, newline):
    text = "\ufeff" + f"// -----\n{SQUARE}".replace("\n", newline) * 2
    assert opt("--split-input-file", text=text) == (
        0,
        "\n// -----\n".join([printed(""), printed(SQUARE), printed(SQUARE)]),
        "",
    )


def test_output_may_replace_the_input_through_a_link_and_keeps_its_mode(opt, tmp_path):
    (tmp_path / "in.mlir").touch(0o640)
    (tmp_path / "link").symlink_to("in.mlir")
    assert opt("-o", "link") == (0, "", "")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "in.mlir").read_text() == printed(SQUARE)
    assert stat.S_IMODE((tmp_path / "in.mlir").stat().st_mode) == 0o640


def test_a_loop_of_links_is_not_replaced(opt, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    status, _, errors = opt("-o", "loop")
    assert status == 1 and "symbolic links" in errors
    assert (tmp_path / "loop").is_symlink()


def test_a_write_that_is_cut_short_leaves_the_old_file(opt, tmp_path, monkeypatch):
    def interrupted(file, pieces):
        file.write(b"half")
        file.flush()
        assert (tmp_path / "in.mlir").read_text() == SQUARE  # as a kill would leave it
        raise KeyboardInterrupt

    monkeypatch.setattr("pyir.opt._files._write", interrupted)
    assert opt("-o", "in.mlir") == (130, "", "")
    assert (tmp_path / "in.mlir").read_text() == SQUARE
    assert os.listdir(tmp_path) == ["in.mlir"]


def test_a_pipe_or_a_device_is_written_and_not_replaced(opt, tmp_path):
    pipe, received = tmp_path / "pipe", []
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)
    reader.start()
    assert opt("-o", "pipe") == (0, "", "")
    reader.join(30)
    assert received == [printed(SQUARE)]
    assert pipe.is_fifo()
    assert opt("-o", "/dev/null") == (0, "", "")
    assert opt("-o=/dev/stdout") == (0, printed(SQUARE), "")


def start_pyir_opt(*arguments, **streams):
    command = [sys.executable, "-m", "pyir", *arguments]
    return subprocess.Popen(command, stderr=subprocess.PIPE, env=python_environment(), **streams)


def test_a_closed_pipe_ends_quietly():
    read_end, write_end = os.pipe()
    os.close(read_end)
    with start_pyir_opt(DEMO, stdout=write_end) as process:
        os.close(write_end)
        assert (process.communicate()[1], process.returncode) == (b"", 141)


def test_ctrl_c_ends_quietly(tmp_path):
    (tmp_path / "stall.py").write_text(
        "import signal, time, pyir\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored in background jobs\n"
        "class Stall(pyir.passes.Pass):\n"
        "    name = 'stall'\n"
        "    def run_on_regions(self, rewriter, regions):\n"
        "        print('started', flush=True)\n"
        "        time.sleep(60)\n"
    )
    flags = ["--stall", "--load", tmp_path / "stall.py"]
    with start_pyir_opt(DEMO, *flags, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"started\n"
        process.send_signal(signal.SIGINT)
        assert (*process.communicate(), process.returncode) == (b"", b"", 130)


def test_text_that_is_not_ascii_works_in_any_locale(tmp_path):
    path = tmp_path / "größe.mlir"
    path.write_text('// π\n"ext.op"() {a = #ext.text<"π">} : () -> ()\n', encoding="utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    plain, restricted = (
        run_pyir_opt(path, "--mlir-print-debuginfo", input=b"", env=env) for env in ({}, ascii_only)
    )
    assert "π".encode() in plain.stdout
    assert (restricted.stdout, restricted.stderr) == (plain.stdout, b"")
    failed = run_pyir_opt(input="π".encode(), env=ascii_only)
    assert failed.returncode == 1
    assert failed.stderr.startswith(b"<stdin>:1:1: error: ")
    assert "π".encode() in failed.stderr


def test_reports_stay_out_of_the_output_if_standard_error_is_closed():
    command = ["sh", "-c", '"$0" -m pyir --mlir-timing 2>&-', sys.executable]
    done = subprocess.run(
        command, input=SQUARE, capture_output=True, text=True, env=python_environment()
    )
    assert (done.returncode, done.stdout) == (0, printed(SQUARE))


def test_load_gives_patterns_to_canonicalize(tmp_path):
    (tmp_path / "sibling.py").write_text("NAME = 'mine.identity'\n")
    (tmp_path / "mine.py").write_text(
        "import sibling\n"
        "from pyir.rewrite import pattern\n"
        "@pattern(root=sibling.NAME)\n"
        "def drop_identity(op):\n"
        "    return op.operands[0]\n"
    )
    text = SQUARE.replace("arith.muli %x, %x : i64", '"mine.identity"(%x) : (i64) -> i64')
    done = run_pyir_opt("--canonicalize", "--load", tmp_path / "mine.py", input=text)
    assert (done.returncode, done.stderr) == (0, "")
    assert "return %arg0 : i64" in done.stdout


def test_a_loaded_lowering_is_applied_only_on_the_way_to_native_code(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from pyir.native import lowering\n"
        "from pyir.rewrite import pattern\n"
        "@lowering\n"
        "@pattern(root='mine.identity')\n"
        "def lower_identity(op):\n"
        "    return op.operands[0]\n"
    )
    text = SQUARE.replace("arith.muli %x, %x : i64", '"mine.identity"(%x) : (i64) -> i64')
    flags = "-O2", "--load", tmp_path / "mine.py"
    assert "mine.identity" in run_pyir_opt(*flags, input=text).stdout
    assert "ret i64 %0" in run_pyir_opt(*flags, "--emit-llvm", input=text).stdout


def test_a_fault_in_loaded_code_keeps_its_traceback(tmp_path):
    (tmp_path / "faulty.py").write_text(
        "import pyir\n"
        "class Faulty(pyir.passes.Pass):\n"
        "    name = 'faulty'\n"
        "    def run_on_regions(self, rewriter, regions):\n"
        "        next(regions[0].walk('arith.muli')).erase()\n"
    )
    done = run_pyir_opt("--load", tmp_path / "faulty.py", "--faulty", input=SQUARE)
    assert done.returncode == 1
    assert 'faulty.py", line 5' in done.stderr
    assert "while running pass 'faulty'" in done.stderr


@pytest.mark.parametrize(
    ("code", "last_line"),
    [("1 / 0", "ZeroDivisionError: division by zero"), ("1 /", "SyntaxError: invalid syntax")],
)
def test_a_file_that_fails_to_load_is_traced_from_its_own_lines(tmp_path, code, last_line):
    (tmp_path / "broken.py").write_text(code)
    done = run_pyir_opt("--load", tmp_path / "broken.py", input=SQUARE)
    (place,) = [line for line in done.stderr.splitlines() if line.startswith("  File ")]
    assert 'broken.py", line 1' in place
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, last_line)


def test_a_rewrite_that_does_not_converge_is_a_warning(tmp_path):
    (tmp_path / "flipping.py").write_text(
        "from pyir.dialects import arith\n"
        "from pyir.rewrite import pattern\n"
        "@pattern\n"
        "def flip(op: arith.MulI):\n"
        "    return arith.MulI(op.rhs, op.lhs)\n"
    )
    done = run_pyir_opt("--load", tmp_path / "flipping.py", "--canonicalize", input=SQUARE)
    assert done.returncode == 0
    (line,) = done.stderr.splitlines()
    assert line.startswith("pyir-opt: warning: ")
    assert "pattern 'flip'" in line


@pytest.mark.parametrize("generic", [False, True])
@pytest.mark.parametrize("locations", [False, True])
def test_a_long_text_written_in_parts_is_the_same(opt, monkeypatch, generic, locations):
    body = "".join(
        f'  %{n} = arith.addi %x, %x {{m = affine_map<(i) -> ({n % 900})>}} : i64 loc("é":{n}:1)\n'
        for n in range(5000)
    )
    text = f"func.func @f(%x: i64) {{\n{body}  return\n}}\n"
    options = {"generic": generic, "locations": locations}
    assert len(list(_op_text(pyir.parse(text), **options, part_size=1))) == 5
    monkeypatch.setattr("pyir.opt._main.MOST_OPS_PRINTED_WHOLE", 0)
    monkeypatch.setattr("pyir.opt._main.PART_SIZE", 1)
    flags = ["--mlir-print-op-generic"] * generic + ["--mlir-print-debuginfo"] * locations
    expected = pyir.parse(text, filename="in.mlir").to_text(**options)
    assert opt(*flags, text=text) == (0, expected, "")
