"""Ordinary loops over the Python API, for the growth report. Each returns the work to time."""

from collections.abc import Callable
from typing import Any

Loop = Callable[[int], Callable[[], object]]
LOOPS: dict[str, Loop] = {}


def loop(prepare: Loop) -> Loop:
    LOOPS[prepare.__name__.replace("_", "-")] = prepare
    return prepare


def function(body: str) -> Any:
    import pyir

    head = "func.func @f(%x: i64, %y: i64, %c: i1)"
    return pyir.parse(f"{head} {{\n{body}\nreturn\n}}").lookup_symbol("f")


def products(n: int) -> list[Any]:
    body = "\n".join(f"%a{i} = arith.muli %x, %y : i64" for i in range(n))
    return list(function(body).walk("arith.muli"))


@loop
def print_each_op(n: int) -> Callable[[], object]:
    ops = products(n)
    return lambda: [str(op) for op in ops]


@loop
def take_first_use(n: int) -> Callable[[], object]:
    x, y = products(n)[0].operands

    def work() -> None:
        while y.uses:
            y.uses[0].value = x

    return work


@loop
def step_by_index(n: int) -> Callable[[], object]:
    block = products(n)[0].parent_block

    def work() -> None:
        at = 0
        while at < len(block.operations) - 2:
            block.operations[at].erase()
            at = block.operations.index(block.operations[at : at + 1][0]) + 1

    return work


@loop
def count_uses_and_erase(n: int) -> Callable[[], object]:
    ops = products(n)
    x = ops[0].operands[0]
    return lambda: [
        op.erase() for op in ops if len(x.uses) > 1 and op in op.parent_block.operations
    ]


@loop
def take_first_edge(n: int) -> Callable[[], object]:
    branches = "\n".join(f"^from{i}: cf.br ^old" for i in range(n))
    blocks = function(f"return\n{branches}\n^old: return\n^new:").body.blocks
    old, new = blocks[-2:]

    def work() -> None:
        while len(old.predecessors) > 1:
            source = old.predecessors[0]
            assert blocks[blocks.index(source)] is source
            old.incoming_edges[0].set(new, [])

    return work


@loop
def set_each_edge(n: int) -> Callable[[], object]:
    cases = "".join(f", {i}: ^a" for i in range(n))
    f = function(f"cf.switch %x : i64, [default: ^a{cases}]\n^a: return\n^b(%v: i64):")
    switch, target, x = f.entry_block.terminator, f.body.blocks[2], f.arguments[0]
    return lambda: ([edge.set(target, [x]) for edge in switch.edges], len(switch.operands))


@loop
def set_attributes(n: int) -> Callable[[], object]:
    (op,) = products(1)

    def work() -> int:
        for i in range(n):
            if f"key{i}" not in op.attributes:
                op.attributes[f"key{i}"] = i
        for i in range(0, n, 2):
            del op.attributes[f"key{i}"]
        return len(op.attributes)

    return work


@loop
def split_at_each_op(n: int) -> Callable[[], object]:
    ops = products(n)
    return lambda: [op.parent_block.split(op) for op in ops]


@loop
def patterns_on_each_branch(n: int) -> Callable[[], object]:
    from pyir.rewrite import apply_op_patterns_greedily

    blocks = "".join(f"^b{i}: cf.cond_br %c, ^b{i + 1}, ^b{n}\n" for i in range(n))
    ops = list(function(f"cf.br ^b0\n{blocks}^b{n}:").walk("cf.cond_br"))
    return lambda: [apply_op_patterns_greedily([op]) for op in ops]


@loop
def variable_for_each_if(n: int) -> Callable[[], object]:
    from pyir.dialects import arith, builtin, cf, func
    from pyir.frontend import FunctionBuilder
    from pyir.ir import i1, i64

    def work() -> None:
        with FunctionBuilder(builtin.Module(), "f", [i64, i1]) as f:
            x, condition = f.arguments
            for variable in [f.variable(x) for _ in range(n)]:
                then, after = f.block(), f.block()
                cf.CondBranch(condition, then(), after())
                f.switch_to(then)
                variable.value = arith.AddI(variable.value, x)
                cf.Branch(after())
                f.switch_to(after)
            func.Return([])

    return work


@loop
def interpret_each_case(n: int) -> Callable[[], object]:
    from pyir.interpreter import Interpreter

    cases = "".join(f", {i}: ^head(%next : i64)" for i in range(n))
    module = function(
        "cf.br ^head(%x : i64)\n^head(%i: i64):\n%next = arith.addi %i, %y : i64\n"
        f"cf.switch %i : i64, [default: ^end{cases}]\n^end:"
    ).parent_op
    return lambda: Interpreter(module).call("f", 0, 1, True)


@loop
def samples_under_nested(n: int) -> Callable[[], object]:
    import pyir
    from pyir.interpreter import Samples
    from pyir.passes import CSE, Nested, PassManager

    names = [f"@f{i}" for i in range(max(1, n // 10))]
    body = "%unused = arith.muli %x, %x : i64\nreturn"
    functions = "\n".join(f"func.func {name}(%x: i64) {{ {body} }}" for name in names)
    calls = "\n".join(f"call {name}(%x) : (i64) -> ()" for name in names)
    module = pyir.parse(f"{functions}\nfunc.func @main(%x: i64) {{ {calls}\nreturn }}")
    manager = PassManager([Nested("func.func", [CSE()])], samples=Samples("main", [(5,)]))
    return lambda: manager.run(module)
