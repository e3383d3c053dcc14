"""Time each of the optimiser's passes that MLIR has beside MLIR's, and count the ops they leave.

Each figure is the least CPU time of several runs on one thread, for the pass alone. Each run is a
new process and starts from the parsed input. MLIR's time is what `--mlir-timing` reports, scaled
by the share of its process's time for which it had a processor.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import (
    HERE,
    LLVM_PREFIX,
    MISSING,
    MeasurementError,
    cpu_seconds,
    geometric_mean,
    number,
    prepare_inputs,
    print_machine,
    print_table,
    ratio,
    run_json,
    times,
)

import pyir
from pyir.passes import PassManager

PASSES = (
    "symbol-dce",
    "inline",
    "sccp",
    "int-range-optimizations",
    "remove-dead-values",
    "sroa",
    "mem2reg",
    "loop-invariant-code-motion",
    "control-flow-sink",
)
MLIR_OPT = LLVM_PREFIX / "bin" / "mlir-opt"
Figures = tuple[float, int]  # seconds, ops left


def count_ops(module: pyir.Operation) -> int:
    return sum(1 for _ in module.walk())


def print_own_figures(name: str, path: Path) -> None:
    """The child process's part."""
    module = pyir.parse(path.read_text(encoding="utf-8"))
    manager = PassManager.parse(name, verify=False)
    # Like MLIR's figure, this leaves out what is done once in a process, such as loading patterns.
    manager.run(pyir.parse_file(HERE.parent / "examples" / "demo.mlir"))
    seconds = cpu_seconds(lambda: manager.run(module))
    module.verify()
    print(json.dumps([seconds, count_ops(module)]))


def own_figures(name: str, path: Path, timeout: float) -> Figures:
    seconds, ops = run_json([sys.executable, __file__, path, "--child", name], timeout)
    return seconds, ops


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def mlir_figures(name: str, path: Path, timeout: float) -> Figures:
    command = [str(MLIR_OPT), str(path), f"--{name}", "--allow-unregistered-dialect"]
    command += ["--mlir-disable-threading", "--verify-each=false", "--mlir-print-op-generic"]
    busy, start = children_seconds(), time.perf_counter()
    try:
        done = subprocess.run(
            [*command, "--mlir-timing"], capture_output=True, encoding="utf-8", timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise MeasurementError(f"took more than {timeout:g} s") from None
    share = min(1, (children_seconds() - busy) / (time.perf_counter() - start))
    if done.returncode:
        raise MeasurementError(f"exited with {done.returncode}")
    outermost = re.findall(r"(?m)^ *([\d.]+) \( *[\d.]+%\)  (\S+)", done.stderr)
    others = ("Parser", "Output", "Rest", "Total")
    seconds = sum(float(figure) for figure, stage in outermost if stage not in others)
    return seconds * share, count_ops(pyir.parse(done.stdout, verify=False))


def measure(name: str, path: Path, options: argparse.Namespace) -> tuple[Figures, Figures | None]:
    ours: list[Figures] = []
    theirs: list[Figures] = []
    for turn in range(options.repeat):
        ours.append(own_figures(name, path, options.timeout))
        try:
            if MLIR_OPT.exists() and len(theirs) == turn:
                theirs.append(mlir_figures(name, path, options.timeout))
        except MeasurementError as error:
            print(f"--{name}: MLIR {error}", file=sys.stderr)
    return min(ours), min(theirs, default=None)


def report(inputs: list[tuple[str, Path]], options: argparse.Namespace) -> None:
    ratios: dict[str, list[float | None]] = {name: [] for name in options.passes or PASSES}
    for title, path in inputs:
        rows = []
        for name, found in ratios.items():
            (seconds, ops), theirs = measure(name, path, options)
            found.append(ratio(theirs and theirs[0], seconds))
            peer = (number(theirs[0] * 1e3), f"{theirs[1]:,}") if theirs else (MISSING, MISSING)
            rows.append([name, number(seconds * 1e3), peer[0], times(found[-1])])
            rows[-1].append(f"{ops:,} / {peer[1]}")
        print_table(title, ["ms", "pyir", "MLIR 22", "ratio", "ops left, pyir / MLIR"], rows)
    print_table(
        "MLIR 22 divided by pyir. The mean is over the inputs that MLIR finishes",
        ["pass", *(title for title, _ in inputs), "geometric mean"],
        [
            [name, *map(times, found), times(geometric_mean(filter(None, found)))]
            for name, found in ratios.items()
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("files", nargs="*", type=Path, help="default: generated modules")
    add("--pass", dest="passes", action="append", choices=PASSES, help="default: all")
    add("--repeat", type=int, default=3, help="runs of each (default: 3)")
    add("--size", type=int, default=1000, help="N of the generated modules (default: 1000)")
    add("--timeout", type=float, default=120, help="seconds for one run (default: 120)")
    add("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        print_own_figures(options.child, options.files[0])
        return
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        report(prepare_inputs(options.files, options.size, Path(scratch)), options)


if __name__ == "__main__":
    main()
