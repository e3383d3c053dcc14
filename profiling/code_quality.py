"""How good is the code that `pyir-opt -O2` leaves, and what does it cost, beside LLVM's `opt -O2`?

Each optimiser gets clang's unoptimised output for a whole C program, from the corpus that
PYIR_CORPUS points to. Its result goes through `llc -O2` and runs under cachegrind, and the output
must be right. The time and the memory are those of the optimiser's whole process.

    python profiling/code_quality.py                        # lua, sqlite and minigzip
    python profiling/code_quality.py lua --then instcombine # what one of LLVM's passes still gains
"""

import argparse
import gzip
import json
import lzma
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from measuring import (
    LLVM_PREFIX,
    child_environment,
    geometric_mean,
    number,
    print_machine,
    print_table,
    read_input,
)

PROGRAMS = ("lua", "sqlite", "minigzip")
FIGURES = {
    "instructions": "Instructions executed, in millions",
    "code": "Machine code, in KB",
    "seconds": "CPU time of the optimiser, in seconds",
    "memory": "Peak memory of the optimiser, in MB",
}
Figures = dict[str, float]


def run(command: Sequence[object], folder: Path, stdin: bytes = b"") -> bytes:
    words = [str(word) for word in command]
    return subprocess.run(words, cwd=folder, input=stdin, check=True, stdout=subprocess.PIPE).stdout


def llvm(tool: str, *arguments: object) -> list[object]:
    return [LLVM_PREFIX / "bin" / tool, *arguments]


def cost(command: Sequence[object], folder: Path, repeats: int) -> Figures:
    """The least CPU time of several runs, and the peak memory."""
    usages = []
    for _ in range(repeats):
        child = subprocess.Popen(list(map(str, command)), cwd=folder, env=child_environment())
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            sys.exit(f"{command[0]} exited with {child.returncode}")
        usages.append(usage)
    seconds = min(usage.ru_utime + usage.ru_stime for usage in usages)
    return {"seconds": seconds, "memory": usages[0].ru_maxrss / 1024}


def workload(name: str, programs: Path) -> tuple[list[object], bytes, Callable[[bytes], bool]]:
    """The program's arguments, its input, and the judge of its output."""
    if name == "minigzip":
        text = read_input(programs / "lua.raw.mlir.xz")[:2_000_000]
        return [], text, lambda output: gzip.decompress(output) == text
    is_right = (programs / f"{name}_test.expected").read_bytes().__eq__
    if name == "lua":
        return [programs / "lua_test.lua"], b"", is_right
    return [":memory:"], (programs / "sqlite_test.sql").read_bytes(), is_right


def quality(name: str, programs: Path, folder: Path) -> Figures:
    """Compile and run out.ll."""
    arguments, stdin, is_right = workload(name, programs)
    run(
        llvm("llc", "-O2", "--relocation-model=pic", "-filetype=obj", "out.ll", "-o", "out.o"),
        folder,
    )
    run(llvm("clang", "out.o", "-lm", "-o", "program"), folder)
    counter = ["valgrind", "-q", "--tool=cachegrind", "--cache-sim=no", "--log-file=log"]
    if not is_right(
        run([*counter, "--cachegrind-out-file=counts", "./program", *arguments], folder, stdin)
    ):
        sys.exit(f"the output of {name} is wrong")
    executed = re.findall(r"^summary: (\d+)", (folder / "counts").read_text(), re.MULTILINE)
    sections = run(llvm("llvm-size", "-A", "out.o"), folder).decode()
    code = sum(map(int, re.findall(r"^\.text\S* +(\d+)", sections, re.MULTILINE)))
    return {"instructions": int(executed[0]) / 1e6, "code": code / 1024}


def measure_llvm(name: str, programs: Path, folder: Path, options: argparse.Namespace) -> Figures:
    kept = options.keep and options.keep / f"{name}.llvm.json"
    if kept and kept.exists():
        return dict(json.loads(kept.read_text()))
    run(llvm("mlir-translate", "--mlir-to-llvmir", "in.mlir", "-o", "in.ll"), folder)
    figures = cost(llvm("opt", "-O2", "in.ll", "-S", "-o", "out.ll"), folder, options.repeats)
    figures |= quality(name, programs, folder)
    if kept:
        kept.write_text(json.dumps(figures))
    return figures


def measure_pyir(name: str, programs: Path, folder: Path, options: argparse.Namespace) -> Figures:
    command = [
        sys.executable,
        "-m",
        "pyir",
        *shlex.split(options.flags),
        "in.mlir",
        "-o",
        "out.mlir",
    ]
    figures = cost(command, folder, options.repeats)
    run(llvm("mlir-translate", "--mlir-to-llvmir", "out.mlir", "-o", "out.ll"), folder)
    if options.then:
        run(llvm("opt", f"-passes={options.then}", "out.ll", "-S", "-o", "then.ll"), folder)
        (folder / "then.ll").replace(folder / "out.ll")
    return figures | quality(name, programs, folder)


def report(results: dict[str, tuple[Figures, Figures]]) -> None:
    for key, title in FIGURES.items():
        pairs = {name: (ours[key], theirs[key]) for name, (ours, theirs) in results.items()}
        rows = [
            [name, *map(number, pair), f"{pair[0] / pair[1]:.3f}"] for name, pair in pairs.items()
        ]
        mean = geometric_mean(ours / theirs for ours, theirs in pairs.values())
        rows.append(["geometric mean", "", "", f"{mean:.3f}"])
        print_table(title, ["Program", "pyir", "opt -O2", "Ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("programs", nargs="*", help=f"any of {', '.join(PROGRAMS)}")
    parser.add_argument("--flags", default="-O2", help="what pyir-opt is given, as --flags=-O1")
    parser.add_argument("--then", help="passes of LLVM's opt to run on pyir's output")
    parser.add_argument("--repeats", type=int, default=3, help="how often each optimiser is timed")
    parser.add_argument(
        "--keep", type=Path, help="a folder for the files; LLVM's figures are reused"
    )
    options = parser.parse_args()
    programs = Path(os.environ.get("PYIR_CORPUS", ""), "programs").resolve()
    if not programs.is_dir() or not set(options.programs) <= set(PROGRAMS):
        parser.error(f"set PYIR_CORPUS to the corpus, and choose from {', '.join(PROGRAMS)}")
    print_machine()
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.programs or PROGRAMS:
            folder = (options.keep or Path(scratch)) / name
            folder.mkdir(parents=True, exist_ok=True)
            # In parts, since a child's peak memory counts from this process's.
            source = programs / f"{name}.raw.mlir.xz"
            with lzma.open(source) as packed, (folder / "in.mlir").open("wb") as text:
                shutil.copyfileobj(packed, text)
            theirs = measure_llvm(name, programs, folder, options)
            results[name] = measure_pyir(name, programs, folder, options), theirs
    report(results)


if __name__ == "__main__":
    main()
