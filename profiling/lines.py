"""Show where one pass spends its time on one file, Python lines and .pyx lines together.

It compiles the traced build in build/traced if that is out of date, and runs line_profiler on it.
Tracing can slow a kernel down hundreds of times: use a small file, and compare line with line.
"""

import argparse
import gc
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

from measuring import HERE, read_input

TRACED = HERE.parent / "build" / "traced" / "lib"


def build_traced() -> None:
    print("Bringing the traced build up to date", file=sys.stderr)
    command = [sys.executable, "setup.py", "--quiet", "build"]
    environment = {**os.environ, "PYIR_BUILD": "traced"}
    if subprocess.call(command, cwd=HERE.parent, env=environment, stdout=sys.stderr):
        sys.exit("the traced build failed")


def code_run_by(work: Callable[[], object]) -> set[CodeType]:
    """The code objects that a call runs. Those of `cdef` functions can be had in no other way."""
    seen: set[CodeType] = set()
    if sys.version_info >= (3, 13):
        monitoring, tool = sys.monitoring, sys.monitoring.PROFILER_ID
        monitoring.use_tool_id(tool, "lines")
        monitoring.register_callback(tool, monitoring.events.PY_START, lambda c, _: seen.add(c))
        monitoring.set_events(tool, monitoring.events.PY_START)
        try:
            work()
        finally:
            monitoring.set_events(tool, 0)
            monitoring.register_callback(tool, monitoring.events.PY_START, None)
            monitoring.free_tool_id(tool)
    else:
        sys.setprofile(lambda frame, event, argument: seen.add(frame.f_code))
        try:
            work()
        finally:
            sys.setprofile(None)
    return seen


def functions_of(codes: set[CodeType]) -> list[object]:
    """What line_profiler needs for the code of pyir: functions, or stand-ins for compiled ones."""
    functions: list[object] = [
        function
        for function in gc.get_objects()
        if type(function) is FunctionType
        and function.__code__ in codes
        and Path(function.__code__.co_filename).is_relative_to(TRACED)
    ]
    place = {"__file__": str(TRACED / "pyir")}  # the source is looked for from here upwards
    return functions + [
        SimpleNamespace(__code__=code, __globals__=place)
        for code in codes
        if code.co_filename.endswith((".pyx", ".pxd"))
    ]


def profile(chosen: Any, parse: Callable[[], Any], top: int) -> None:
    import line_profiler

    module = parse()
    codes = code_run_by(lambda: chosen.run(module))
    profiler = line_profiler.LineProfiler()
    for function in functions_of(codes):
        profiler.add_function(function)
    module = parse()
    with profiler:
        chosen.run(module)
    stats = profiler.get_stats()
    by_time = sorted(stats.timings.items(), key=lambda item: sum(line[2] for line in item[1]))
    line_profiler.show_text(
        dict(by_time[-top:]), stats.unit, 1e-6, stripzeros=True, summarize=True, sort=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("pipeline", metavar="PASS", help="such as region-dce or 'canonicalize{max-iterations=2}'")
    add("file", type=Path, help="a .mlir or .mlir.xz file")
    add("--top", type=int, default=15, help="how many functions to show (default: 15)")
    options = parser.parse_args()
    text = read_input(options.file)
    if sys.version_info[:2] == (3, 12):
        print("Python 3.12 cannot trace Cython: only Python lines follow. Use 3.11 or 3.13.\n")
    build_traced()
    sys.path.insert(0, str(TRACED))
    import pyir
    from pyir.passes import PassManager

    try:
        (chosen,) = PassManager.parse(options.pipeline).passes
        profile(chosen, lambda: pyir.parse(text, filename=str(options.file)), options.top)
    except (pyir.IRError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
