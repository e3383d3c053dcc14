import os
import shlex
import subprocess
import sys

import pytest
from support import ROOT, python_environment


@pytest.mark.unsanitized
def test_the_c_program_gets_smaller_and_still_runs(mlir, tmp_path):
    command = tmp_path / "pyir-opt"
    command.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m pyir "$@"\n')
    command.chmod(0o755)
    done = subprocess.run(
        [ROOT / "examples" / "optimise_c" / "run.sh"],
        env=python_environment(PATH=f"{tmp_path}{os.pathsep}{os.environ['PATH']}"),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "6171 takes 261 steps\n"), done.stderr
    ops_after = {words[-1]: words[-2] for words in map(str.split, done.stderr.splitlines())}
    assert int(ops_after["Output"]) < int(ops_after["Parser"])
