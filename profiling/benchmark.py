"""Benchmark .mlir or .mlir.xz files stage by stage, beside MLIR 22 and xDSL if they are installed.

Each figure is the least CPU time of several runs on one thread. Each run is a new process, and
each pass starts from the freshly parsed input. The systems take turns, so they see the same noise.
"""

import argparse
import importlib.util
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measuring import (
    HERE,
    LLVM_PREFIX,
    MISSING,
    MeasurementError,
    geometric_mean,
    number,
    prepare_inputs,
    print_machine,
    print_table,
    ratio,
    run_json,
    times,
)

PYIR, MLIR, XDSL = "pyir", "MLIR 22", "xDSL"
PASSES = {
    "erase-unreachable-blocks": (PYIR, MLIR),
    "region-dce": (PYIR, MLIR, XDSL),
    "merge-identical-blocks": (PYIR,),
    "drop-redundant-arguments": (PYIR,),
    "simplify-regions": (PYIR, MLIR),
    "cse": (PYIR, MLIR, XDSL),
    "canonicalize": (PYIR, MLIR, XDSL),
}
# The stages that are read off a run with no pass, and their keys in its JSON.
PLAIN_STAGES = {
    "parse": "parse_s",
    "verify": "verify_s",
    "print generic": "print_s",
    "print custom": "print_custom_s",
    "floor": "sweep_s",
    "memory": "heap_bytes",
}
COMMANDS: dict[str, list[object]] = {
    PYIR: [sys.executable, HERE / "stages.py", "pyir"],
    XDSL: [sys.executable, HERE / "stages.py", "xdsl"],
    MLIR: [HERE / "mlir-ref", "time"],
}


class Results:
    """The figures for one input, by (system, stage)."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.best: dict[tuple[str, str], float] = {}
        self.ops_left: dict[tuple[str, str], int] = {}

    def record(self, system: str, pass_name: str, figures: dict[str, Any]) -> None:
        stages = PLAIN_STAGES if pass_name == "none" else {pass_name: "pass_s"}
        for stage, key in stages.items():
            if key in figures:
                known = self.best.get((system, stage), figures[key])
                self.best[system, stage] = min(known, figures[key])
        if "ops" in figures:
            self.ops_left[system, pass_name] = figures["ops"][1]

    def advantage(self, peer: str, stage: str) -> float | None:
        return ratio(self.best.get((peer, stage)), self.best.get((PYIR, stage)))

    def show(self, system: str, stage: str) -> str:
        """Milliseconds, or megabytes."""
        value = self.best.get((system, stage))
        return number(value and value * (1e-6 if stage == "memory" else 1e3))


def measure(name: str, path: Path, peers: list[str], options: argparse.Namespace) -> Results:
    results = Results(name)
    too_large = path.stat().st_size > options.xdsl_limit * 1e6
    systems = [PYIR, *(peer for peer in peers if not (peer == XDSL and too_large))]
    for pass_name in ["none", *options.passes]:
        running = [system for system in systems if system in PASSES.get(pass_name, systems)]
        for system in running * options.repeat:
            if system not in running:
                continue
            try:
                figures = run_json([*COMMANDS[system], pass_name, path], options.timeout)
                results.record(system, pass_name, figures)
            except MeasurementError as error:
                if system == PYIR:
                    sys.exit(f"{name}, {pass_name}: pyir {error}")
                print(f"{name}, {pass_name}: {system} {error}", file=sys.stderr)
                running.remove(system)
                if pass_name == "none":
                    systems.remove(system)
    # The free-threaded build cannot put its objects where malloc would count them.
    if sys.platform == "linux" and not sysconfig.get_config_var("Py_GIL_DISABLED"):
        command = [sys.executable, HERE / "stages.py", "heap", path]
        results.record(PYIR, "none", run_json(command, options.timeout, PYTHONMALLOC="malloc"))
    return results


def stage_rows(results: Results, peers: list[str], stages: list[str]) -> Iterator[list[str]]:
    for stage in stages:
        row = [stage, results.show(PYIR, stage)]
        floors = ratio(results.best.get((PYIR, stage)), results.best[PYIR, "floor"])
        row.append(number(floors) if stage in PASSES else "")
        for peer in peers:
            row += [results.show(peer, stage), times(results.advantage(peer, stage))]
        left = [results.ops_left.get((system, stage)) for system in (PYIR, MLIR)]
        counts = " / ".join(MISSING if count is None else f"{count:,}" for count in left)
        yield [*row, counts if stage in PASSES else ""]


def print_input(results: Results, peers: list[str], stages: list[str]) -> None:
    header = ["ms (memory: MB)", PYIR, "floors"]
    header += [cell for peer in peers for cell in (peer, "ratio")]
    print_table(
        f"{results.name}: {results.ops_left[PYIR, 'none']:,} ops",
        [*header, "ops left, pyir / MLIR"],
        stage_rows(results, peers, ["floor", *stages]),
    )


def print_summary(inputs: list[Results], peer: str, stages: list[str]) -> None:
    rows = []
    for stage in stages:
        ratios = [results.advantage(peer, stage) for results in inputs]
        if any(ratios):
            rows.append([stage, *map(times, ratios), times(geometric_mean(ratios))])
    if rows:
        header = ["stage", *(results.name for results in inputs), "geometric mean"]
        print_table(f"{peer} divided by pyir: above 1, pyir is ahead", header, rows)


def print_toy(options: argparse.Namespace) -> None:
    """The same program in arith and in a dialect that is defined as a user's would be."""
    stages = ["parse", "verify", "cse", "canonicalize", "print generic", "print custom"]
    results = Results("toy")
    for pass_name in ["none", "cse", "canonicalize"] * options.repeat:
        for dialect in ("arith", "toy"):
            command = [sys.executable, HERE / "toy_dialect.py", dialect, pass_name, options.size]
            results.record(dialect, pass_name, run_json(command, options.timeout))
    left = [results.ops_left[dialect, "canonicalize"] for dialect in ("arith", "toy")]
    print_table(
        f"A user's dialect beside arith: {results.ops_left['toy', 'none']:,} ops, "
        f"of which canonicalize leaves {left[0]:,} and {left[1]:,}",
        ["ms", "arith", "toy", "toy / arith"],
        [
            [
                stage,
                results.show("arith", stage),
                results.show("toy", stage),
                times(ratio(results.best["toy", stage], results.best["arith", stage])),
            ]
            for stage in stages
        ],
    )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("files", nargs="*", type=Path, help="default: generated modules")
    add("--pass", dest="passes", action="append", choices=PASSES, help="default: all")
    add("--repeat", type=int, default=3, help="runs of each (default: 3)")
    add("--size", type=int, default=1000, help="N of the generated modules (default: 1000)")
    add("--timeout", type=float, default=300, help="seconds for one run (default: 300)")
    add("--xdsl-limit", type=float, default=1, help="largest input for xDSL, in MB (default: 1)")
    add("--toy", action="store_true", help="compare a toy dialect with arith (default: if no FILE)")
    options = parser.parse_args()
    options.passes = options.passes or list(PASSES)
    return options


def main() -> None:
    options = parse_options()
    installed = {
        MLIR: (LLVM_PREFIX / "include" / "mlir").is_dir(),
        XDSL: importlib.util.find_spec("xdsl") is not None and options.xdsl_limit > 0,
    }
    peers = [peer for peer, present in installed.items() if present]
    stages = ["parse", "verify", *options.passes, "print generic", "print custom", "memory"]
    print_machine()
    print(f"Compared with: {', '.join(peers) or 'nothing; see docs/profiling.md'}.")
    print("The floor is one bare sweep over the ops; `floors` is a pass's time in that unit.")
    inputs = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, path in prepare_inputs(options.files, options.size, Path(scratch)):
            inputs.append(measure(name, path, peers, options))
            print_input(inputs[-1], peers, stages)
    for peer in peers:
        print_summary(inputs, peer, stages)
    if options.toy or not options.files:
        print_toy(options)


if __name__ == "__main__":
    main()
