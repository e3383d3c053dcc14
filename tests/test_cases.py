"""Each file in tests/cases is a test: its `// RUN:` lines are shell commands that must succeed.

They may use `%s` (the file), `pyir-opt`, `FileCheck` (the filecheck package) and `not COMMAND`,
which succeeds if the command fails cleanly.
"""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import sys

import pytest
from support import ROOT, Mlir, python_environment, unavailable

CASES = sorted((ROOT / "tests" / "cases").rglob("*.mlir"))
TIME_LIMIT = 30
PYTHON = shlex.quote(sys.executable)
PRELUDE = f"""
set -o pipefail
PATH={shlex.quote(str(Mlir.bin))}:$PATH
mlir-translate() {{ LD_PRELOAD= command mlir-translate "$@"; }}
llc() {{ LD_PRELOAD= command llc "$@"; }}
pyir-opt() {{ {PYTHON} -m pyir "$@"; }}
FileCheck() {{ LD_PRELOAD= {PYTHON} -m filecheck "$@"; }}
not() {{ "$@"; test $? = 1; }}
"""


def run_case(path):
    commands = re.findall(r"^// RUN:(.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    assert commands, "the file has no RUN line"
    for command in commands:
        if "mlir-translate" in command and Mlir().missing_tools():
            unavailable("the rest of this case needs MLIR 22")
        with subprocess.Popen(
            ["bash", "-c", PRELUDE + command.replace("%s", shlex.quote(str(path)))],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=python_environment(),
            start_new_session=True,
        ) as shell:
            try:
                output, _ = shell.communicate(timeout=TIME_LIMIT)
            except BaseException:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(shell.pid, signal.SIGKILL)
                raise
        assert shell.returncode == 0, f"{command}\n{output.decode(errors='replace')}"


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path):
    run_case(path)


def test_a_check_that_does_not_match_fails(tmp_path):
    case = tmp_path / "wrong.mlir"
    case.write_text("// RUN: pyir-opt %s | FileCheck %s\n// CHECK: func.func\n")
    with pytest.raises(AssertionError, match="FileCheck"):
        run_case(case)
