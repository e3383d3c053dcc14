"""What the benchmarks share: clocks, child processes, inputs and Markdown tables."""

import gc
import json
import lzma
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from shapes import SHAPES

HERE = Path(__file__).resolve().parent
LLVM_PREFIX = Path(os.environ.get("PYIR_LLVM", "/usr/lib/llvm-22"))
DEFAULT_SHAPES = ("many-functions", "chain", "distinct-arms", "folding-chain")
MISSING = "-"


class MeasurementError(Exception):
    """A child process failed or ran out of time."""


def cpu_seconds(work: Callable[[], object]) -> float:
    """The CPU time of one call. Its result is freed after the clock has stopped."""
    gc.collect()
    start = time.process_time()
    result = work()
    elapsed = time.process_time() - start
    del result
    return elapsed


def child_environment(**variables: str) -> dict[str, str]:
    """Children may cache bytecode, as an installed package does."""
    environment = {**os.environ, **variables}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return environment


def run_json(command: Sequence[object], timeout: float, **variables: str) -> Any:
    """Run a program that prints JSON, and return what it printed."""
    try:
        done = subprocess.run(
            [str(word) for word in command],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=child_environment(**variables),
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise MeasurementError(f"took more than {timeout:g} s") from None
    if done.returncode:
        last_words = " ".join(done.stderr.strip().splitlines()[-3:])[:300]
        raise MeasurementError(f"exited with {done.returncode}: {last_words}")
    return json.loads(done.stdout)


def read_input(path: Path) -> bytes:
    """The contents of a .mlir or .mlir.xz file."""
    try:
        return lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    except (OSError, lzma.LZMAError) as error:
        sys.exit(f"cannot read {path}: {error}")


def prepare_inputs(paths: Sequence[Path], size: int, scratch: Path) -> list[tuple[str, Path]]:
    """(name, plain file) for each path; with none, for generated modules of the given size."""
    named = [(p.name.removesuffix(".xz").removesuffix(".mlir"), read_input(p)) for p in paths]
    named = named or [(name, SHAPES[name].text(size).encode()) for name in DEFAULT_SHAPES]
    files = []
    for index, (name, text) in enumerate(named):
        files.append((name, scratch / f"{index}.mlir"))
        files[-1][1].write_bytes(text)
    return files


def number(value: float | None) -> str:
    """Three significant digits, without an exponent."""
    if value is None:
        return MISSING
    return f"{value:,.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def ratio(theirs: float | None, ours: float | None) -> float | None:
    return theirs / ours if theirs and ours else None


def times(value: float | None) -> str:
    return MISSING if value is None else f"{number(value)}x"


def geometric_mean(values: Iterable[float | None]) -> float | None:
    """None unless every value is known: a mean over a part would pass for that of the whole."""
    values = list(values)
    known = [value for value in values if value]
    return statistics.geometric_mean(known) if known and len(known) == len(values) else None


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table that also reads well in a terminal."""
    lines = [header, *rows]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    print(f"\n### {title}\n")
    for first, *rest in lines:
        cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        print(f"| {' | '.join(cells)} |", flush=True)


def print_machine() -> None:
    model = platform.machine()
    if (cpuinfo := Path("/proc/cpuinfo")).exists():
        names = [line for line in cpuinfo.read_text().splitlines() if line.startswith("model name")]
        model = names[0].partition(":")[2].strip() if names else model
    print(f"{model}, {os.cpu_count()} cores, Python {platform.python_version()}.", flush=True)
