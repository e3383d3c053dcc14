"""Compare the greedy driver's rounds and time with and without requeueing producers."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from measuring import cpu_seconds, number, prepare_inputs, print_machine, print_table

import pyir
from pyir._storage._handles import count_ops
from pyir.rewrite import GreedyResult, apply_patterns_greedily, canonicalization_patterns


def measure(text: str, requeue: bool, region_simplify: str, repeats: int) -> list[str]:
    """The rounds, the best time in milliseconds, and the ops left."""
    results: list[GreedyResult] = []
    modules: list[pyir.Operation] = []

    def run() -> None:
        options: dict[str, Any] = {"requeue_producers": requeue, "region_simplify": region_simplify}
        patterns = canonicalization_patterns()
        results.append(apply_patterns_greedily(modules[0], patterns, top_down=True, **options))

    seconds = []
    for _ in range(repeats):
        modules[:] = [pyir.parse(text, verify=False)]
        seconds.append(cpu_seconds(run))
    rounds = f"{results[0].iterations}{'' if results[0].converged else '*'}"
    return [rounds, number(min(seconds) * 1e3), f"{count_ops(modules[0]):,}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help=".mlir or .mlir.xz; else generated")
    parser.add_argument("--size", type=int, default=10_000, help="N of the generated modules")
    parser.add_argument("--repeat", type=int, default=3, help="the best time is reported")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        files = prepare_inputs(options.files, options.size, Path(scratch))
        texts = [(name, path.read_text(encoding="utf-8")) for name, path in files]
    print_machine()
    columns = [f"{what}, {way}" for way in ("on", "off") for what in ("rounds", "ms", "ops")]
    for level in ("normal", "disabled"):
        rows = [
            [
                name,
                *(
                    cell
                    for on in (True, False)
                    for cell in measure(text, on, level, options.repeat)
                ),
            ]
            for name, text in texts
        ]
        title = f"requeue_producers, with region_simplify={level} (* did not converge)"
        print_table(title, ["input", *columns], rows)


if __name__ == "__main__":
    main()
