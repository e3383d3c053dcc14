"""Lowering beside MLIR 22, the cost of a JIT call, and three kernels beside Numba.

    python profiling/native.py $PYIR_CORPUS/programs/linalg_{cf,scf}.mlir.xz

Without files it measures only calls and kernels.
"""

import argparse
import importlib
import json
import re
import resource
import statistics
import subprocess
import sys
import time
import timeit
from pathlib import Path
from typing import Any

from measuring import (
    HERE,
    LLVM_PREFIX,
    MeasurementError,
    cpu_seconds,
    number,
    print_machine,
    print_table,
    ratio,
    read_input,
    run_json,
    times,
)

KERNELS = "norm", "multiply", "mandelbrot"
MLIR_PASSES = (
    "--convert-scf-to-cf --expand-strided-metadata --lower-affine --convert-to-llvm "
    "--reconcile-unrealized-casts"
)


def pyir_lowering(text: bytes, repeats: int) -> float:
    import pyir
    from pyir.native import ConvertToLLVM

    modules = [pyir.parse(text.decode()) for _ in range(repeats)]
    return min(cpu_seconds(lambda m=m: ConvertToLLVM(full=True).run(m)) for m in modules)  # type: ignore[misc]


def mlir_lowering(text: bytes, repeats: int) -> float | None:
    """The CPU time of MLIR's passes alone: their share, by its own report, of the process's."""
    flags = "--mlir-timing --mlir-disable-threading --verify-each=false -o /dev/null"
    command = [str(LLVM_PREFIX / "bin" / "mlir-opt"), *flags.split()]
    if not Path(command[0]).exists():
        return None

    def run(passes: list[str], input: bytes) -> tuple[float, str]:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = subprocess.run([*command, *passes], input=input, capture_output=True, check=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.stderr.decode()

    start_up, totals = min(run([], b"")[0] for _ in range(repeats)), []
    for _ in range(repeats):
        seconds, report = run(MLIR_PASSES.split(), text)
        rows = re.findall(r"(?m)^ +[\d.]+ \( *([\d.]+)%\)  (\S+)", report)
        others = "Parser", "Output", "Rest", "Total"
        totals.append(
            (seconds - start_up) * sum(float(n) for n, name in rows if name not in others) / 100
        )
    return statistics.median(totals)


def call_cost() -> float:
    import pyir
    from pyir.native import JIT

    text = """func.func @f(%a: i64, %b: f64) -> f64 {
      %c = arith.sitofp %a : i64 to f64
      %d = arith.addf %b, %c : f64
      return %d : f64
    }"""
    names = {"jit": JIT(pyir.parse(text))}
    timer = timeit.Timer("jit.call('f', 3, 0.5)", timer=time.process_time, globals=names)
    return min(timer.repeat(5, 50_000)) / 50_000


def kernel_times(compiler: str, name: str, repeats: int) -> dict[str, Any]:
    """In a new process: the time to import, to the first result after that, and of one run."""
    import numpy

    def arguments(size: int) -> tuple[Any, ...]:
        random = numpy.random.default_rng(0)
        if name == "multiply":
            return (
                random.random((size, size)),
                random.random((size, size)),
                numpy.zeros((size, size)),
            )
        return (
            (random.random(40 * size**2),)
            if name == "norm"
            else (numpy.zeros((size, size), "q"), 200)
        )

    small, large = arguments(2), arguments(300)
    kernels: dict[str, Any] = {"__name__": "kernels"}
    path = HERE.parent / "examples" / "minipy" / "kernels.py"
    exec(compile(path.read_text(), path, "exec"), kernels)
    sys.path.insert(0, str(path.parents[1]))
    start = time.process_time()
    module = importlib.import_module(compiler)
    imported = time.process_time()
    if compiler == "numba":
        kernels["escape_time"] = module.njit(kernels["escape_time"])
        compiled = module.njit(kernels[name])
    else:
        compiled = module.jit(kernels[name], checks=False)  # Numba does not check indices either
    compiled(*small)
    first = time.process_time()
    run = min(cpu_seconds(lambda: compiled(*large)) for _ in range(repeats))
    return {"import": imported - start, "first": first - imported, "run": run}


def kernel_row(name: str, repeats: int) -> list[str]:
    command = [sys.executable, __file__, "--repeats", repeats, "--child"]
    ours = run_json([*command, "minipy", name], 120)
    try:
        theirs = run_json([*command, "numba", name], 120)
    except MeasurementError:
        theirs = dict.fromkeys(ours, 0)
    cells = [name]
    for keys in ["import", "first"], ["first"]:
        pair = [sum(side[key] for key in keys) for side in (ours, theirs)]
        cells += [*(number(1e3 * each or None) for each in pair), times(ratio(pair[1], pair[0]))]
    runs = ours["run"], theirs["run"]
    return [*cells, *(number(1e3 * each or None) for each in runs), times(ratio(*runs))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, help="modules to lower")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--no-kernels", action="store_true")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        print(json.dumps(kernel_times(options.child[0], options.child[1], options.repeats)))
        return
    print_machine()
    rows = []
    for path in options.files:
        text = read_input(path)
        ours, theirs = pyir_lowering(text, options.repeats), mlir_lowering(text, options.repeats)
        rows.append(
            [
                path.name,
                number(1e3 * ours),
                number(theirs and 1e3 * theirs),
                times(ratio(theirs, ours)),
            ]
        )
    if rows:
        print_table(
            "Lowering to the llvm dialect, ms", ["Input", "pyir", "MLIR 22", "Faster"], rows
        )
    print(f"\nA JIT call with two scalar arguments takes {number(1e6 * call_cost())} microseconds.")
    if not options.no_kernels:
        header = ["Kernel", "Import to result", "Numba", "Sooner", "First call", "Numba", "Sooner"]
        rows = [kernel_row(name, options.repeats) for name in KERNELS]
        print_table("minipy beside Numba, ms", [*header, "Run", "Numba", "Time taken"], rows)


if __name__ == "__main__":
    main()
