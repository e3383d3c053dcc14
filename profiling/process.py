"""Compare whole processes: `pyir-opt --canonicalize --cse` and mlir-opt with its threads on.

Each reads a file and writes one. The figures are the least wall-clock time and the least peak of
resident memory of several runs, taken in turns.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import (
    LLVM_PREFIX,
    child_environment,
    geometric_mean,
    number,
    prepare_inputs,
    print_machine,
    print_table,
    times,
)

# Linux counts the parent's peak of memory as the child's, so a small process starts each tool.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def run_once(command: list[str]) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *command],
        stdout=subprocess.PIPE,
        env=child_environment(),
    )
    if done.returncode:
        sys.exit(f"failed: {' '.join(command)}")
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak * RSS_UNIT / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("files", nargs="*", type=Path, help="default: generated modules")
    add("--flags", default="--canonicalize --cse", help="for both tools: --flags='--cse'")
    add("--repeat", type=int, default=5, help="runs of each (default: 5)")
    add("--size", type=int, default=1000, help="N of the generated modules (default: 1000)")
    options = parser.parse_args()
    mlir_opt = LLVM_PREFIX / "bin" / "mlir-opt"
    if not mlir_opt.exists():
        sys.exit(f"there is no {mlir_opt}: install MLIR 22, or set PYIR_LLVM")
    tools = [[sys.executable, "-m", "pyir"], [str(mlir_opt), "--allow-unregistered-dialect"]]

    rows, speeds, savings = [], [], []
    with tempfile.TemporaryDirectory() as scratch:
        for name, path in prepare_inputs(options.files, options.size, Path(scratch)):
            arguments = [str(path), *options.flags.split(), "-o", f"{scratch}/output"]
            runs = [run_once([*tool, *arguments]) for tool in tools * options.repeat]
            our_time, our_peak = map(min, zip(*runs[0::2], strict=True))
            their_time, their_peak = map(min, zip(*runs[1::2], strict=True))
            speeds.append(their_time / our_time)
            savings.append(their_peak / our_peak)
            speed = [number(our_time * 1e3), number(their_time * 1e3), times(speeds[-1])]
            rows.append([name, *speed, number(our_peak), number(their_peak), times(savings[-1])])
    means = times(geometric_mean(speeds)), times(geometric_mean(savings))
    rows.append(["geometric mean", "", "", means[0], "", "", means[1]])
    header = ["input", "pyir-opt, ms", "mlir-opt, ms", "ratio"]
    print_machine()
    print_table(options.flags, [*header, "pyir-opt, MB", "mlir-opt, MB", "ratio"], rows)


if __name__ == "__main__":
    main()
