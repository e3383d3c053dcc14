"""Time the stages of one system on one file, in a process of its own, and print JSON.

python profiling/stages.py pyir|xdsl PASS FILE    the same keys as `mlir-ref time PASS FILE`
python profiling/stages.py heap FILE              needs PYTHONMALLOC=malloc and glibc
"""

import ctypes
import gc
import io
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measuring import cpu_seconds

# Every system loads these before its clock starts.
DIALECTS = ("builtin", "func", "arith", "cf", "scf", "memref", "llvm")


def pyir_passes() -> dict[str, Any]:
    from pyir import passes

    classes = [
        passes.EraseUnreachableBlocks,
        passes.RegionDCE,
        passes.MergeIdenticalBlocks,
        passes.DropRedundantArguments,
        passes.SimplifyRegions,
        passes.CSE,
        passes.Canonicalize,
    ]
    return {cls.name: cls for cls in classes}


def load_pyir() -> None:
    import pyir

    for dialect in DIALECTS:
        pyir.ir.Dialect.find(dialect)
    pyir.parse("")  # loads the parser
    gc.collect()  # or what the imports left would be charged to some stage


def time_pyir(name: str, text: str) -> dict[str, Any]:
    import pyir
    from pyir._storage._handles import count_ops

    load_pyir()
    modules = []
    times: dict[str, Any] = {}
    times["parse_s"] = cpu_seconds(lambda: modules.append(pyir.parse(text, verify=False)))
    (module,) = modules
    times["verify_s"] = cpu_seconds(module.verify)
    before = count_ops(module)
    times["sweep_s"] = cpu_seconds(lambda: count_ops(module))
    if name != "none":
        chosen = pyir_passes()[name]()
        chosen.run(pyir.parse(""))  # as for MLIR, the patterns are gathered before the clock starts
        times["pass_s"] = cpu_seconds(lambda: chosen.run(module))
    times["print_s"] = cpu_seconds(lambda: module.to_text(generic=True))
    times["print_custom_s"] = cpu_seconds(module.to_text)
    times["ops"] = [before, count_ops(module)]
    return times


def time_xdsl(name: str, text: str) -> dict[str, Any]:
    from xdsl.context import Context
    from xdsl.dialects import get_all_dialects
    from xdsl.parser import Parser
    from xdsl.printer import Printer
    from xdsl.transforms.canonicalize import CanonicalizePass
    from xdsl.transforms.common_subexpression_elimination import cse
    from xdsl.transforms.dead_code_elimination import region_dce

    context = Context(allow_unregistered=True)
    for dialect in DIALECTS:
        context.load_dialect(get_all_dialects()[dialect]())
    modules = []
    times: dict[str, Any] = {}
    times["parse_s"] = cpu_seconds(lambda: modules.append(Parser(context, text).parse_module()))
    (module,) = modules
    times["verify_s"] = cpu_seconds(module.verify)
    passes: dict[str, Callable[[], object]] = {
        "region-dce": lambda: region_dce(module.body),
        "cse": lambda: cse(module),
        "canonicalize": lambda: CanonicalizePass().apply(context, module),
    }

    def print_module(generic: bool) -> None:
        Printer(io.StringIO(), print_generic_format=generic).print_op(module)

    if name == "none":
        times["print_s"] = cpu_seconds(lambda: print_module(True))
        times["print_custom_s"] = cpu_seconds(lambda: print_module(False))
    else:
        times["pass_s"] = cpu_seconds(passes[name])
    return times


class MallocInfo(ctypes.Structure):
    _fields_ = (("counters", ctypes.c_size_t * 10),)


def heap_bytes() -> int:
    """The bytes that malloc has handed out, counted as mlir-ref counts them."""
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = MallocInfo
    gc.collect()
    counters = mallinfo2().counters
    mapped, in_use = counters[4], counters[7]
    return int(mapped + in_use)


def measure_heap(text: bytes) -> dict[str, Any]:
    import pyir

    load_pyir()
    before = heap_bytes()
    module = pyir.parse(text, verify=False)
    grown = heap_bytes() - before
    del module
    return {"heap_bytes": grown}


def main() -> None:
    match sys.argv[1:]:
        case ["heap", path]:
            figures = measure_heap(Path(path).read_bytes())
        case ["pyir" | "xdsl" as system, name, path]:
            timer = time_pyir if system == "pyir" else time_xdsl
            figures = timer(name, Path(path).read_text(encoding="utf-8"))
        case _:
            sys.exit(__doc__)
    print(json.dumps(figures), flush=True)
    os._exit(0)  # freeing the module is no part of any figure


if __name__ == "__main__":
    main()
