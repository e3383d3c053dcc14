"""Time what a user does from Python, beside xDSL if it is installed.

Each figure is the least CPU time of several new processes. Both systems do the same work: a
function with a chain of N additions is built, walked, and rewritten into subtractions.
"""

import argparse
import importlib.util
import json
import os
import sys
from typing import Any

from measuring import (
    MeasurementError,
    cpu_seconds,
    number,
    print_machine,
    print_table,
    ratio,
    run_json,
    times,
)

# Run with -c, so that nothing else has been imported. Both load the same six dialects.
IMPORT = """
import time
start = time.process_time()
from {}.dialects import arith, builtin, cf, func, memref, scf
print(time.process_time() - start)
"""
TASKS = {
    "create": "create and insert an op, ns",
    "walk": "walk, ns per op",
    "walk_names": "walk and read each name, ns per op",
    "pattern": "one pattern, ns per op",
}


def time_walks(module: Any) -> dict[str, float]:
    def walk() -> None:
        for _ in module.walk():
            pass

    return {
        "walk": cpu_seconds(walk),
        "walk_names": cpu_seconds(lambda: [op.name for op in module.walk()]),
    }


def check_rewritten(module: Any, count: int) -> None:
    if sum(op.name == "arith.subi" for op in module.walk()) != count:
        sys.exit("the pattern was not applied to every op")


def time_pyir(count: int) -> dict[str, float]:
    from pyir import InsertionPoint
    from pyir.dialects import arith, builtin, func
    from pyir.ir import i64
    from pyir.rewrite import apply_patterns_greedily, pattern

    module = builtin.Module()
    with InsertionPoint(module.body):
        body = func.Func("f", [i64, i64], [i64]).body.entry_block

    def create() -> None:
        total: Any
        total, step = body.arguments
        with InsertionPoint(body):
            for _ in range(count):
                total = arith.AddI(total, step)
            func.Return([total])

    @pattern
    def subtract(op: arith.AddI) -> arith.SubI:
        return arith.SubI(op.lhs, op.rhs)

    seconds = {"create": cpu_seconds(create), **time_walks(module)}
    # xDSL's walker does not fold, so this does not either.
    seconds["pattern"] = cpu_seconds(
        lambda: apply_patterns_greedily(module, [subtract], fold=False)
    )
    check_rewritten(module, count)
    return seconds


def time_xdsl(count: int) -> dict[str, float]:
    from xdsl.dialects import arith, builtin, func
    from xdsl.pattern_rewriter import (
        PatternRewriter,
        PatternRewriteWalker,
        RewritePattern,
        op_type_rewrite_pattern,
    )

    function = func.FuncOp("f", ([builtin.i64] * 2, [builtin.i64]))
    module, body = builtin.ModuleOp([function]), function.body.block

    def create() -> None:
        total: Any
        total, step = body.args
        for _ in range(count):
            total = arith.AddiOp(total, step)
            body.add_op(total)
        body.add_op(func.ReturnOp(total))

    class Subtract(RewritePattern):
        @op_type_rewrite_pattern
        def match_and_rewrite(self, op: arith.AddiOp, rewriter: PatternRewriter) -> None:
            rewriter.replace(op, arith.SubiOp(op.lhs, op.rhs))

    seconds = {"create": cpu_seconds(create), **time_walks(module)}
    seconds["pattern"] = cpu_seconds(
        lambda: PatternRewriteWalker(Subtract()).rewrite_module(module)
    )
    check_rewritten(module, count)
    return seconds


def report(systems: list[str], count: int, repeat: int) -> None:
    best: dict[tuple[str, str], float] = {}
    for system in systems * repeat:
        seconds = run_json([sys.executable, __file__, f"--ops={count}", f"--child={system}"], 600)
        figures = {TASKS[task]: value * 1e9 / count for task, value in seconds.items()}
        figures["import, ms"] = run_json([sys.executable, "-c", IMPORT.format(system)], 600) * 1e3
        for task, value in figures.items():
            best[system, task] = min(value, best.get((system, task), value))
    rows = []
    for task in ["import, ms", *TASKS.values()]:
        ours, theirs = best["pyir", task], best.get(("xdsl", task))
        rows.append([task, number(ours), number(theirs), times(ratio(theirs, ours))])
    print_machine()
    print_table(f"From Python, {count:,} ops", ["task", "pyir", "xDSL", "ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ops", type=int, default=50_000, help="N (default: 50000)")
    add("--repeat", type=int, default=3, help="runs of each (default: 3)")
    add("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        timer = time_pyir if options.child == "pyir" else time_xdsl
        print(json.dumps(timer(options.ops)), flush=True)
        os._exit(0)  # freeing the module is no part of any figure
    try:
        systems = ["pyir", "xdsl"] if importlib.util.find_spec("xdsl") else ["pyir"]
        report(systems, options.ops, options.repeat)
    except MeasurementError as error:
        sys.exit(f"a measurement {error}")


if __name__ == "__main__":
    main()
