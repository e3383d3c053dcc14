"""Report how much longer each stage takes when a shape's input is ten times as large.

Linear growth is 10. A cell is marked ** above 20, unless the time is too short to tell.
"""

import argparse
import json
import resource
import sys
from typing import Any

from api_loops import LOOPS
from measuring import (
    MeasurementError,
    cpu_seconds,
    number,
    print_machine,
    print_table,
    run_json,
)
from shapes import SHAPES

LIMIT = 20
LOOP_SIZE = 2000
RESOLUTION = 1e-3  # seconds; a stage this quick on the larger input is not judged
SHORT_NAMES = {
    "erase-unreachable-blocks": "unreachable",
    "region-dce": "dce",
    "merge-identical-blocks": "merge",
    "drop-redundant-arguments": "arguments",
    "simplify-regions": "simplify",
    "int-range-optimizations": "ranges",
    "remove-dead-values": "dead-values",
    "eliminate-tail-recursion": "tail",
    "eliminate-redundant-loads": "loads",
    "eliminate-dead-stores": "stores",
    "loop-invariant-code-motion": "licm",
    "control-flow-sink": "sink",
    "optimize": "O2",
}


def shipped_passes() -> dict[str, Any]:
    from pyir import passes

    exported = [getattr(passes, name) for name in passes.__all__]
    kinds = [each for each in exported if isinstance(each, type) and issubclass(each, passes.Pass)]
    return {kind.name: kind for kind in kinds if kind.name}


def query_dominance(module: Any) -> None:
    """Build both trees of every function, by asking about its first and last block."""
    from pyir.analysis import DominanceInfo, PostDominanceInfo

    forward, backward = DominanceInfo(), PostDominanceInfo()
    for op in module.regions[0].blocks[0].operations:
        for region in op.regions:
            if region.blocks:
                first, last = region.blocks[0], region.blocks[-1]
                forward.dominates(first, last)
                backward.post_dominates(last, first)


def time_stages(text: str, chosen: list[str]) -> dict[str, float]:
    import pyir

    held: list[Any] = []
    seconds = {"parse": cpu_seconds(lambda: held.append(pyir.parse(text, verify=False)))}
    seconds["verify"] = cpu_seconds(held[0].verify)
    seconds["dominance"] = cpu_seconds(lambda: query_dominance(held[0]))
    seconds["generic"] = cpu_seconds(lambda: held[0].to_text(generic=True, locations=True))
    seconds["custom"] = cpu_seconds(held[0].to_text)
    seconds["free"] = cpu_seconds(held.clear)
    for name, cls in shipped_passes().items():
        if chosen and name not in chosen:
            continue
        held[:] = [cls(), pyir.parse(text, verify=False)]
        seconds[SHORT_NAMES.get(name, name)] = cpu_seconds(lambda: held[0].run(held[1]))
        held.clear()
    return seconds


def print_figures(name: str, size: int, chosen: list[str]) -> None:
    """The child process's part: the time of each stage, and the peak of memory."""
    if name in LOOPS:
        LOOPS[name](2)()
        print(json.dumps({"loop": cpu_seconds(LOOPS[name](size))}))
        return
    time_stages(SHAPES[name].text(2), chosen)  # first uses would flatter the smaller size
    figures = time_stages(SHAPES[name].text(size), chosen)
    figures["memory"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps(figures))


def best_figures(name: str, size: int, options: argparse.Namespace) -> list[dict[str, float]]:
    """The best at N and at 10 N. The sizes take turns, so a slow spell of the machine hits both."""
    command = [
        sys.executable,
        __file__,
        name,
        *(f"--pass={each}" for each in options.passes),
        "--child",
    ]
    turns = [
        [run_json([*command, n], options.timeout) for n in (size, size * 10)]
        for _ in range(options.repeat)
    ]
    return [
        {stage: min(run[stage] for run in runs) for stage in runs[0]}
        for runs in zip(*turns, strict=True)
    ]


def growth_cell(small: float, large: float) -> str:
    growth = large / max(small, 1e-6)
    return f"**{growth:.0f}**" if growth > LIMIT and large > RESOLUTION else f"{growth:.0f}"


def report(names: list[str], options: argparse.Namespace) -> None:
    growth_rows, time_rows, loop_rows, stages, failures = [], [], [], [], []
    for name in names:
        size = max(1, round((LOOP_SIZE if name in LOOPS else SHAPES[name].size) * options.scale))
        try:
            small, large = best_figures(name, size, options)
        except MeasurementError as error:
            failures.append(f"{name}: {error}")
            continue
        if name in LOOPS:
            growth = growth_cell(small["loop"], large["loop"])
            loop_rows.append([name, f"{size:,}", growth, number(large["loop"] * 1e3)])
            continue
        stages = list(large)
        growth_rows.append([name, f"{size:,}", *(growth_cell(small[s], large[s]) for s in stages)])
        time_rows.append([name, f"{size * 10:,}", *(number(large[s] * 1e3) for s in stages[:-1])])
    print_machine()
    print_table("Time at 10 N divided by time at N", ["shape", "N", *stages], growth_rows)
    print_table("Milliseconds at 10 N", ["shape", "10 N", *stages[:-1]], time_rows)
    if loop_rows:
        print_table("Loops over the API", ["loop", "N", "growth", "ms at 10 N"], loop_rows)
    if failures:
        sys.exit("\n".join(["", *failures]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "shapes",
        nargs="*",
        help="default: all; `shapes.py --list` describes them, and api_loops.py has more",
    )
    add("--pass", dest="passes", action="append", default=[], choices=shipped_passes())
    add("--scale", type=float, default=1, help="multiplies each shape's N (default: 1)")
    add("--repeat", type=int, default=3, help="runs of each (default: 3)")
    add("--timeout", type=float, default=300, help="seconds for one run (default: 300)")
    add("--child", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    names = [*SHAPES, *LOOPS]
    if unknown := [name for name in options.shapes if name not in names]:
        parser.error(f"no shape is called {unknown[0]}; there are {', '.join(names)}")
    if options.child:
        print_figures(options.shapes[0], options.child, options.passes)
    else:
        report(options.shapes or names, options)


if __name__ == "__main__":
    main()
