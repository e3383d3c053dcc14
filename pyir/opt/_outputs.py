"""What pyir-opt can print in place of the IR. Imported only when asked for, as start-up counts."""

from __future__ import annotations

from pyir._storage._handles import Operation
from pyir.interpreter import Interpreter
from pyir.interpreter._samples import described
from pyir.opt._options import Call, Options, UsageError
from pyir.pictures import cfg_graph, dominator_graph


def _results(module: Operation, call: Call, engine: str | None) -> list[str]:
    if engine == "jit":
        from pyir.native import JIT

        results = JIT(module).run(call.function, call.arguments)
    else:
        results = Interpreter(module).run(call.function, call.arguments)
    return [f"{described(result)}\n" for result in results]


def special_output(module: Operation, options: Options) -> str:
    try:
        return _output(module, options)
    except ImportError as error:  # of an optional extra
        raise UsageError(str(error)) from None


def _output(module: Operation, options: Options) -> str:
    if calls := options.calls.get("run"):
        engine = options.last("engine")
        return "".join(line for call in calls for line in _results(module, call, engine))
    if "emit-llvm" in options.switches:
        from pyir.native import ConvertToLLVM, emit_llvm

        ConvertToLLVM(full=True).run(module)
        return emit_llvm(module)
    flag = "dot-cfg" if "dot-cfg" in options.values else "dot-dominators"
    name = (options.last(flag) or "").removeprefix("@")
    subject = module.lookup_symbol(name) if name else module
    if subject is None:
        raise UsageError(f"--{flag}: there is no function @{name}")
    draw = cfg_graph if flag == "dot-cfg" else dominator_graph
    return str(draw(subject, mark_removable="dot-mark-removable" in options.switches).source)
