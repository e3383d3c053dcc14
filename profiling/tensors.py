"""Time StableHLO text and large weights beside jaxlib, and the loading of each dialect."""

import argparse
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from measuring import cpu_seconds, number, print_machine, print_table, read_input, run_json, times

import pyir

# The dialects that it builds on are loaded first, as they are when a real file mentions it.
LOAD = """
import time, pyir
from pyir.dialects import arith, builtin, cf, func, memref, scf
start = time.process_time()
import pyir.dialects.{}
print(time.process_time() - start)
"""


def compared(
    task: str, ours: Callable[[], object], theirs: Callable[[], object], repeat: int
) -> list[str]:
    runs = [(cpu_seconds(ours), cpu_seconds(theirs)) for _ in range(repeat)]
    own, peer = (min(column) * 1e3 for column in zip(*runs, strict=True))
    return [task, number(own), number(peer), times(peer / own)]


def rows_beside_jaxlib(path: Path, megabytes: float, repeat: int) -> list[list[str]]:
    numpy, ir = import_module("numpy"), import_module("jaxlib.mlir.ir")
    context = import_module("jax._src.interpreters.mlir").make_ir_context()
    context.enable_multithreading(False)
    text = read_input(path).decode()
    ours, theirs = pyir.parse(text), ir.Module.parse(text, context)
    weights = numpy.random.default_rng(0).random(int(megabytes * 250_000), "f4")
    written = f'dense<"0x{weights.tobytes().hex()}"> : tensor<{weights.size}xf32>'
    tasks: list[tuple[str, Callable[[], object], Callable[[], object]]] = [
        ("parse and verify", lambda: pyir.parse(text), lambda: ir.Module.parse(text, context)),
        ("print", lambda: str(ours), lambda: str(theirs)),
        (
            "weights, text to NumPy",
            lambda: numpy.asarray(pyir.parse_attribute(written)),
            lambda: numpy.asarray(ir.Attribute.parse(written, ir.Context())),
        ),
        ("weights to an attribute; one copy", lambda: pyir.ir.to_attribute(weights), weights.copy),
    ]
    return [compared(*task, repeat) for task in tasks]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="StableHLO as JAX prints it, .mlir or .mlir.xz")
    parser.add_argument("--megabytes", type=float, default=100, help="of weights (default: 100)")
    parser.add_argument("--repeat", type=int, default=5, help="runs of each (default: 5)")
    options = parser.parse_args()
    print_machine()
    rows = rows_beside_jaxlib(options.file, options.megabytes, options.repeat)
    print_table("Milliseconds", ["task", "pyir", "peer", "ratio"], rows)
    loads = []
    for name in pyir.dialects._SHIPPED:
        command = [sys.executable, "-c", LOAD.format(name)]
        loads.append(
            [name, number(min(run_json(command, 60) for _ in range(options.repeat)) * 1e3)]
        )
    print_table("Loading a dialect", ["dialect", "ms"], loads)


if __name__ == "__main__":
    main()
