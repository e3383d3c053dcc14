"""Print an MLIR module of a given shape whose text grows linearly with N.

    python profiling/shapes.py SHAPE N > module.mlir
    python profiling/shapes.py --list

Each shape leans on one part of a middle-end, so time that grows faster than N shows a fault.
"""

import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

Lines = Callable[[int], Iterator[str]]
HEAD = "func.func @f(%x: i64, %y: i64, %c: i1, %s: i32, %m: memref<i64>) -> i64 {"


class Shape(NamedTuple):
    lines: Lines
    size: int  # the smaller N of the growth report
    wrapped: bool  # whether the lines are only the body of a function

    def text(self, n: int) -> str:
        lines = [HEAD, *self.lines(n), "}"] if self.wrapped else self.lines(n)
        return "\n".join(lines) + "\n"


SHAPES: dict[str, Shape] = {}


def shape(size: int = 10_000, wrapped: bool = False) -> Callable[[Lines], Lines]:
    def register(lines: Lines) -> Lines:
        SHAPES[lines.__name__.replace("_", "-")] = Shape(lines, size, wrapped)
        return lines

    return register


def body_shape(size: int = 10_000) -> Callable[[Lines], Lines]:
    return shape(size, wrapped=True)


def typed(names: list[str]) -> str:
    return f"{', '.join(names)} : {', '.join(['i64'] * len(names))}"


def switch(n: int, target: Callable[[int], str]) -> Iterator[str]:
    yield f"cf.switch %s : i32, [default: {target(0)}"
    yield from (f", {i}: {target(i)}" for i in range(1, n))
    yield "]"


@body_shape()
def chain(n: int) -> Iterator[str]:
    """N blocks in a row, each with a live and a dead argument."""
    yield "cf.br ^b0(%x, %y : i64, i64)"
    for i in range(n):
        yield f"^b{i}(%l{i}: i64, %d{i}: i64):"
        yield f"%p{i} = arith.muli %l{i}, %y : i64"
        yield f"%q{i} = arith.muli %d{i}, %x : i64"
        yield f"cf.br ^b{i + 1}(%p{i}, %q{i} : i64, i64)"
    yield f"^b{n}(%r: i64, %unused: i64):"
    yield "return %r : i64"


@body_shape()
def unreachable_ring(n: int) -> Iterator[str]:
    """N unreachable blocks that branch to each other and to a live block."""
    yield "cf.br ^exit(%x : i64)"
    for i in range(n):
        yield f"^b{i}(%a{i}: i64):"
        yield f"%p{i} = arith.muli %a{i}, %y : i64"
        yield f"cf.cond_br %c, ^b{(i + 1) % n}(%p{i} : i64), ^exit(%p{i} : i64)"
    yield "^exit(%r: i64):"
    yield "return %r : i64"


@body_shape()
def rotating_args(n: int) -> Iterator[str]:
    """A loop that rotates N arguments: liveness crosses the back edge N times."""
    names = [f"%a{i}" for i in range(n)]
    yield f"cf.br ^loop({typed(['%x'] * (n - 1) + ['%y'])})"
    yield f"^loop({', '.join(f'{name}: i64' for name in names)}):"
    yield f"cf.cond_br %c, ^loop({typed(names[-1:] + names[:-1])}), ^exit"
    yield "^exit:"
    yield f"return {names[-1]} : i64"


@body_shape()
def dead_args(n: int) -> Iterator[str]:
    """A switch of N edges to one block, each edge passing a dead and a live operand."""
    yield from switch(n, lambda i: f"^exit(%x, {'%x' if i % 2 else '%y'} : i64, i64)")
    yield "^exit(%unused: i64, %r: i64):"
    yield "return %r : i64"


@body_shape()
def equal_arms(n: int) -> Iterator[str]:
    """A switch of N arms that differ in one outside operand, and merge into one."""
    yield from switch(n, lambda i: f"^b{i}")
    for i in range(n):
        yield f"^b{i}:"
        yield f"%p{i} = arith.subi {'%x' if i % 2 else '%y'}, %y : i64"
        yield f"return %p{i} : i64"


@body_shape()
def distinct_arms(n: int) -> Iterator[str]:
    """A switch of N returning arms, no two of which merge."""
    yield from switch(n, lambda i: f"^b{i}")
    for i in range(n):
        yield f"^b{i}:"
        yield f"%p{i} = arith.constant {i} : i64"
        yield f"return %p{i} : i64"


@body_shape()
def twin_chains(n: int) -> Iterator[str]:
    """Two equal chains of N blocks: each merge makes the next one possible."""
    yield "cf.cond_br %c, ^l0, ^r0"
    for side in "lr":
        for i in range(n):
            yield f"^{side}{i}:"
            yield "memref.store %x, %m[] : memref<i64>"
            yield f"cf.br ^{side}{i + 1}"
        yield f"^{side}{n}:"
        yield "return %x : i64"


@body_shape()
def twin_diamonds(n: int) -> Iterator[str]:
    """Two equal chains of N diamonds whose tails differ: merging needs two arguments, not 2^N."""
    yield "%z = arith.muli %x, %y : i64"
    yield "cf.cond_br %c, ^l0, ^r0"
    for side, (first, second) in {"l": ("%x", "%x"), "r": ("%y", "%z")}.items():
        for i in range(n):
            yield f"^{side}{i}:"
            yield f"cf.cond_br %c, ^{side}up{i}, ^{side}down{i}"
            for arm in ("up", "down"):
                yield f"^{side}{arm}{i}:"
                yield f'"ext.{arm}"() : () -> ()'
                yield f"cf.br ^{side}{i + 1}"
        yield f"^{side}{n}:"
        yield f"%{side} = arith.subi {first}, {second} : i64"
        yield f"return %{side} : i64"


@body_shape()
def similar_ifs(n: int) -> Iterator[str]:
    """N pure ifs on one condition that differ only inside their regions."""
    yield "%p0 = arith.muli %x, %y : i64"
    for i in range(n):
        yield f"%p{i + 1} = scf.if %c -> i64 {{"
        yield f"scf.yield %p{i} : i64 }} else {{ scf.yield %y : i64 }}"
    yield f"return %p{n} : i64"


@body_shape()
def repeated_loads(n: int) -> Iterator[str]:
    """N loads of one cell with no store between them."""
    yield "%p0 = memref.load %m[] : memref<i64>"
    for i in range(n):
        yield f"%v{i} = memref.load %m[] : memref<i64>"
        yield f"%p{i + 1} = arith.muli %p{i}, %v{i} : i64"
    yield f"return %p{n} : i64"


@body_shape()
def folding_chain(n: int) -> Iterator[str]:
    """N additions of constants, each of which folds only after the one before it."""
    yield "%p0 = arith.constant 1 : i64"
    for i in range(n):
        yield f"%k{i} = arith.constant {i % 1000} : i64"
        yield f"%p{i + 1} = arith.addi %p{i}, %k{i} : i64"
    yield f"return %p{n} : i64"


@body_shape(size=99)
def nested(n: int) -> Iterator[str]:
    """Regions nested N deep, with a dead op at each level and one store at the bottom."""
    for i in range(n):
        yield "scf.if %c {"
        yield f"%p{i} = arith.muli %x, %y : i64"
    yield "memref.store %x, %m[] : memref<i64>"
    yield from ["}"] * n
    yield "return %x : i64"


@body_shape(size=100_000)
def many_uses(n: int) -> Iterator[str]:
    """One value with N uses, which CSE and folding hand to another value."""
    yield "%zero = arith.constant 0 : i64"
    yield "%first = arith.addi %x, %zero : i64"
    yield "%second = arith.addi %x, %zero : i64"
    yield from ["memref.store %second, %m[] : memref<i64>"] * n
    yield "return %first : i64"


@body_shape()
def dead_users(n: int) -> Iterator[str]:
    """N dead ops that all use one op's result: each erasure looks at that producer."""
    yield "%p = arith.muli %x, %y : i64"
    yield from (f"%d{i} = arith.muli %p, %p : i64" for i in range(n))
    yield "return %x : i64"


@body_shape()
def distinct_constants(n: int) -> Iterator[str]:
    """N different constants, each in its own block, to be pooled in the entry block."""
    for i in range(n):
        yield f"%k{i} = arith.constant {i} : i64"
        yield f"memref.store %k{i}, %m[] : memref<i64>"
        yield f"cf.cond_br %c, ^b{i}, ^exit"
        yield f"^b{i}:"
    yield "return %x : i64"
    yield "^exit:"
    yield "return %y : i64"


@body_shape()
def forwarding_blocks(n: int) -> Iterator[str]:
    """N empty blocks in a row, each also the target of one switch."""
    yield from switch(n, lambda i: f"^b{i}")
    for i in range(n):
        yield f"^b{i}:"
        yield f"cf.br ^b{i + 1}"
    yield f"^b{n}:"
    yield "return %x : i64"


@body_shape()
def backward_layout(n: int) -> Iterator[str]:
    """A chain of N blocks written last to first, so that every use precedes its definition."""
    yield "cf.br ^b0(%x : i64)"
    yield f"^b{n}(%a{n}: i64):"
    yield f"return %p{n - 1} : i64"
    for i in reversed(range(n)):
        yield f"^b{i}(%a{i}: i64):"
        yield f"%p{i} = arith.muli %a{i}, {f'%p{i - 1}' if i else '%y'} : i64"
        yield f"cf.br ^b{i + 1}(%a{i} : i64)"


@body_shape()
def nested_loops(n: int) -> Iterator[str]:
    """N loops in one CFG, each inside the last, all carrying one invariant argument."""
    yield "cf.br ^head0(%x : i64)"
    for i in range(n):
        yield f"^head{i}(%a{i}: i64):"
        yield f"cf.br ^head{i + 1}(%a{i} : i64)"
    yield f"^head{n}(%a{n}: i64):"
    yield f"memref.store %a{n}, %m[] : memref<i64>"
    for i in reversed(range(n)):
        yield f"cf.cond_br %c, ^head{i}(%a{n} : i64), ^latch{i}"
        yield f"^latch{i}:"
    yield f"return %a{n} : i64"


@body_shape()
def irreducible_ladder(n: int) -> Iterator[str]:
    """N blocks that branch to both neighbours, entered at both ends: hard on dominance."""
    yield f"cf.cond_br %c, ^b0, ^b{n}"
    for i in range(n + 1):
        yield f"^b{i}:"
        yield f"%p{i} = arith.constant {i} : i64"
        yield f"memref.store %p{i}, %m[] : memref<i64>"
        yield f"cf.cond_br %c, ^b{i + 1}, ^b{max(i - 1, 0)}"
    yield f"^b{n + 1}:"
    yield "return %x : i64"


@body_shape()
def loop_carried(n: int) -> Iterator[str]:
    """One scf.for that carries N values, of which one is used."""
    types = ", ".join(["i64"] * n)
    carried = ", ".join(f"%a{i} = %x" for i in range(n))
    yield f"%r:{n} = scf.for %i = %x to %y step %y iter_args({carried}) -> ({types}) : i64 {{"
    yield from (f"%p{i} = arith.muli %a{i}, %i : i64" for i in range(n))
    yield f"scf.yield {typed([f'%p{i}' for i in range(n)])} }}"
    yield "return %r#0 : i64"


@body_shape()
def wide_op(n: int) -> Iterator[str]:
    """Ops with N results, N operands, N regions and N attributes."""
    types = ", ".join(["i64"] * n)
    operands = ", ".join(f"%r#{i}" for i in range(n))
    regions = ", ".join(['{ "ext.end"() : () -> () }'] * n)
    attributes = ", ".join(f"key{i} = {i}" for i in reversed(range(n)))
    yield f'%r:{n} = "ext.make"() : () -> ({types})'
    yield f'"ext.take"({operands}) ({regions}) {{{attributes}}} : ({types}) -> ()'
    yield "return %x : i64"


@shape()
def many_functions(n: int) -> Iterator[str]:
    """N small functions, each with a loop, something to clean up, and a call to the next."""
    for i in range(n):
        yield f"""func.func @f{i}(%n: i64, %m: memref<i64>) -> i64 {{
  %zero = arith.constant 0 : i64
  %step = arith.constant {i % 100 + 1} : i64
  cf.br ^head(%zero, %zero, %n : i64, i64, i64)
^head(%i: i64, %unused: i64, %limit: i64):
  %more = arith.cmpi slt, %i, %limit : i64
  cf.cond_br %more, ^body, ^exit
^body:
  %next = arith.addi %i, %step : i64
  %again = arith.addi %i, %step : i64
  %dead = arith.muli %unused, %i : i64
  memref.store %again, %m[] : memref<i64>
  cf.br ^head(%next, %dead, %limit : i64, i64, i64)
^exit:
  %r = call @f{(i + 1) % n}(%i, %m) : (i64, memref<i64>) -> i64
  return %r : i64
}}"""


@shape()
def graph_ring(n: int) -> Iterator[str]:
    """A cycle of N pure ops in a graph region, each using the next."""
    yield from (f"%p{i} = arith.muli %p{(i + 1) % n}, %p{(i + 2) % n} : i64" for i in range(n))


@shape(size=100_000)
def dense_constant(n: int) -> Iterator[str]:
    """Constants of N elements: integers, floats and hexadecimal."""
    integers = ", ".join(str(i) for i in range(n))
    floats = ", ".join(f"{i}.5" for i in range(n))
    digits = "".join(f"{i:08X}" for i in range(n))
    for value, element in (
        (f"[{integers}]", "i32"),
        (f"[{floats}]", "f32"),
        (f'"0x{digits}"', "i32"),
    ):
        yield f'"ext.data"() {{value = dense<{value}> : tensor<{n}x{element}>}} : () -> ()'


@shape()
def shared_constant(n: int) -> Iterator[str]:
    """N ops that all name one alias, an attribute of another dialect with N elements."""
    yield f"#data = #ext.table<{', '.join(str(i) for i in range(n))}>"
    yield from ['"ext.use"() {table = #data} : () -> ()'] * n


@shape()
def alias_chain(n: int) -> Iterator[str]:
    """N aliases of attributes and of types, each a new name for the one before."""
    yield "#a0 = 1 : i64"
    yield "!t0 = i64"
    for i in range(n):
        yield f"#a{i + 1} = #a{i}"
        yield f"!t{i + 1} = !t{i}"
    yield f'"ext.use"() {{a = #a{n}, t = !t{n}}} : () -> ()'


@shape()
def alias_tree(n: int) -> Iterator[str]:
    """N aliases of another dialect, each naming an earlier one twice: written out, they explode."""
    yield "#a0 = #ext.leaf"
    for i in range(1, n + 1):
        earlier = f"#a{max(i - 1 - n // 500, 0)}"  # at most 500 deep
        yield f"#a{i} = #ext.pair<{i}, {earlier}, {earlier}>"
        yield f'"ext.use"() {{a = #a{i}}} : () -> ()'


@shape()
def distinct_types(n: int) -> Iterator[str]:
    """N ops, each with a name, a type, an attribute and a location of its own."""
    for i in range(n):
        yield f'"ext.op{i}"() {{key{i} = "text{i}"}} : () -> tensor<{i}xf32> loc("file{i}":{i}:1)'


def _variable(i: int) -> str:
    return f"%slot{i}[] : memref<i64>"


@body_shape(2_000)
def slots_across_blocks(n: int) -> Iterator[str]:
    """N slots, each written at the start and in one of N branches, and read at the end."""
    for i in range(n):
        yield f"%slot{i} = memref.alloca() : memref<i64>\nmemref.store %x, {_variable(i)}"
    for i in range(n):
        yield f"cf.cond_br %c, ^then{i}, ^join{i}"
        yield f"^then{i}:\nmemref.store %y, {_variable(i)}\ncf.br ^join{i}\n^join{i}:"
    for i in range(n):
        yield f'%v{i} = memref.load {_variable(i)}\n"ext.use"(%v{i}) : (i64) -> ()'
    yield "return %x : i64"


@body_shape(2_000)
def slots_in_one_loop(n: int) -> Iterator[str]:
    """N slots that one `scf.for` updates, so that it has to carry them all."""
    yield "%one = arith.constant 1 : i64"
    for i in range(n):
        yield f"%slot{i} = memref.alloca() : memref<i64>\nmemref.store %x, {_variable(i)}"
    yield "scf.for %i = %x to %y step %one : i64 {"
    for i in range(n):
        yield f"%v{i} = memref.load {_variable(i)}\n%w{i} = arith.addi %v{i}, %i : i64"
        yield f"memref.store %w{i}, {_variable((i + 1) % n)}"
    yield f"}}\n%last = memref.load {_variable(0)}\nreturn %last : i64"


@body_shape(1_000)
def nested_cfg_loops(n: int) -> Iterator[str]:
    """N loops of blocks, one inside the other, each with a counter in a slot and an invariant."""
    for i in range(n):
        yield f"%slot{i} = memref.alloca() : memref<i64>"
    for i in range(n):
        yield f"memref.store %x, {_variable(i)}\ncf.br ^head{i}\n^head{i}:"
        yield f"%i{i} = memref.load {_variable(i)}\n%more{i} = arith.cmpi slt, %i{i}, %y : i64"
        yield f"cf.cond_br %more{i}, ^body{i}, ^exit{i}\n^body{i}:"
        yield f"%step{i} = arith.muli %x, %y : i64\n%read{i} = memref.load %m[] : memref<i64>"
    for i in reversed(range(n)):
        yield f"%sum{i} = arith.addi %step{i}, %read{i} : i64"
        yield f"%next{i} = arith.addi %i{i}, %sum{i} : i64\nmemref.store %next{i}, {_variable(i)}"
        yield f"cf.br ^head{i}\n^exit{i}:"
    yield "return %x : i64"


@body_shape(99)
def nested_scf_loops(n: int) -> Iterator[str]:
    """N `scf.for` ops, one inside the other, that all update one slot with an invariant."""
    yield f"%slot0 = memref.alloca() : memref<i64>\nmemref.store %x, {_variable(0)}"
    for i in range(n):
        yield f"scf.for %i{i} = %x to %y step %x : i64 {{"
        yield f"%step{i} = arith.muli %x, %y : i64\n%v{i} = memref.load {_variable(0)}"
        yield f"%w{i} = arith.addi %v{i}, %step{i} : i64\nmemref.store %w{i}, {_variable(0)}"
    yield from "}" * n
    yield f"%last = memref.load {_variable(0)}\nreturn %last : i64"


@body_shape(2_000)
def one_wide_array(n: int) -> Iterator[str]:
    """An array of N cells, all written and then all read."""
    yield f"%array = memref.alloca() : memref<{n}xi64>"
    for i in range(n):
        yield f"%i{i} = arith.constant {i} : index"
        yield f"memref.store %x, %array[%i{i}] : memref<{n}xi64>"
    for i in range(n):
        yield f'%v{i} = memref.load %array[%i{i}] : memref<{n}xi64>\n"ext.use"(%v{i}) : (i64) -> ()'
    yield "return %x : i64"


@body_shape(2_000)
def repeated_test(n: int) -> Iterator[str]:
    """N branches in a row on one condition, each of which could be threaded through the next."""
    yield "cf.br ^test0(%x : i64)"
    for i in range(n):
        yield f"^test{i}(%v{i}: i64):\ncf.cond_br %c, ^then{i}, ^test{i + 1}(%v{i} : i64)"
        yield f'^then{i}:\n%w{i} = "ext.next"(%v{i}) : (i64) -> i64'
        yield f"cf.br ^test{i + 1}(%w{i} : i64)"
    yield f"^test{n}(%last: i64):\nreturn %last : i64"


@body_shape()
def constant_dispatch(n: int) -> Iterator[str]:
    """N blocks that each pass another constant to one switch with N cases."""
    yield from switch(n, lambda i: f"^from{i}")
    for i in range(n):
        yield f"^from{i}:\nmemref.store %x, %m[] : memref<i64>"
        yield f"%k{i} = arith.constant {i} : i32\ncf.br ^dispatch(%k{i} : i32)"
    yield "^dispatch(%state: i32):"
    yield from (line.replace("%s ", "%state ") for line in switch(n, lambda i: f"^to{i}"))
    for i in range(n):
        yield f"^to{i}:\n%r{i} = arith.constant {i} : i64\nreturn %r{i} : i64"


@body_shape(1_000)
def live_across_tests(n: int) -> Iterator[str]:
    """N tests that an edge decides, each beside a value that is used after all of them."""
    yield "%true = arith.constant true\ncf.br ^test0(%c : i1)"
    for i in range(n):
        yield f"^test{i}(%p{i}: i1):\n%v{i} = memref.load %m[] : memref<i64>"
        yield f"cf.cond_br %p{i}, ^then{i}, ^test{i + 1}(%c : i1)"
        yield f'^then{i}:\n"x.use"(%v{i}) : (i64) -> ()\ncf.br ^test{i + 1}(%true : i1)'
    yield f"^test{n}(%last: i1):"
    yield from (f'"x.use"(%v{i}) : (i64) -> ()' for i in range(n))
    yield "return %x : i64"


@shape(1_000)
def members_read_back(n: int) -> Iterator[str]:
    """N members put into an array one by one and taken out again, and N loads from a table."""
    yield f"!t = !llvm.array<{n} x i64>"
    yield f"llvm.mlir.global internal constant @t(dense<{list(range(n))}> : tensor<{n}xi64>) : !t"
    yield "llvm.func @f(%x: i64) {\n%a0 = llvm.mlir.undef : !t"
    yield "%t = llvm.mlir.addressof @t : !llvm.ptr"
    yield from (f"%a{i + 1} = llvm.insertvalue %x, %a{i}[{i}] : !t" for i in range(n))
    for i in range(n):
        yield f"%p{i} = llvm.getelementptr %t[0, {i}] : (!llvm.ptr) -> !llvm.ptr, !t"
        yield f"%l{i} = llvm.load %p{i} : !llvm.ptr -> i64"
        yield f"%e{i} = llvm.extractvalue %a{n}[{i}] : !t"
        yield f'"x.use"(%l{i}, %e{i}) : (i64, i64) -> ()'
    yield "llvm.return }"


def step_function(name: str, *callees: str) -> Iterator[str]:
    """A private function that passes its argument through its callees, and does one thing more."""
    yield f"func.func private @{name}(%v0: i64, %y: i64, %unused: i64) -> i64 {{"
    for i, callee in enumerate(callees):
        yield f"%v{i + 1} = call @{callee}(%v{i}, %y, %unused) : (i64, i64, i64) -> i64"
    yield f"%r = arith.divui %y, %v{len(callees)} : i64"
    yield "return %r : i64 }"


def entry_calling(callee: str) -> Iterator[str]:
    yield HEAD
    yield "%seven = arith.constant 7 : i64"
    yield f"%r = call @{callee}(%x, %seven, %y) : (i64, i64, i64) -> i64"
    yield "return %r : i64 }"


@shape(size=2000)
def call_chain(n: int) -> Iterator[str]:
    """N private functions, each called by the one before, with a constant and a dead value."""
    yield from entry_calling("g0")
    for i in range(n):
        yield from step_function(f"g{i}", f"g{i + 1}")
    yield from step_function(f"g{n}")


@shape(size=2000)
def call_ring(n: int) -> Iterator[str]:
    """N functions in one cycle of calls. Each calls the next twice, so inlining explodes."""
    yield from entry_calling("g0")
    for i in range(n):
        yield from step_function(f"g{i}", *2 * [f"g{(i + 1) % n}"])


@shape()
def many_callers(n: int) -> Iterator[str]:
    """One callee, and N public functions that call it."""
    yield from step_function("callee")
    for i in range(n):
        yield from (line.replace("@f(", f"@f{i}(") for line in entry_calling("callee"))


@shape()
def many_calls(n: int) -> Iterator[str]:
    """N calls in one block, of a callee that has a stack slot and two returns."""
    yield "func.func private @sink(memref<i64>)"
    yield "func.func private @callee(%x: i64, %c: i1) -> i64 {"
    yield "%slot = memref.alloca() : memref<i64>"
    yield "cf.cond_br %c, ^rare, ^usual"
    yield "^rare: call @sink(%slot) : (memref<i64>) -> ()"
    yield "%held = memref.load %slot[] : memref<i64>"
    yield "return %held : i64"
    yield "^usual: return %x : i64 }"
    yield HEAD.replace("%x", "%v0")
    yield from (f"%v{i + 1} = call @callee(%v{i}, %c) : (i64, i1) -> i64" for i in range(n))
    yield f"return %v{n} : i64 }}"


@body_shape(size=2000)
def counted_loop_nest(n: int) -> Iterator[str]:
    """N loops of branches, each inside the one before and bounded by its counter."""
    yield "%zero = arith.constant 0 : i64"
    yield "%one = arith.constant 1 : i64"
    yield "%i0 = arith.addi %x, %y : i64"
    yield "cf.br ^head1(%zero : i64)"
    for i in range(1, n + 1):
        yield f"^head{i}(%i{i}: i64):"
        yield f"%more{i} = arith.cmpi slt, %i{i}, %i{i - 1} : i64"
        inner = f"^head{i + 1}(%zero : i64)" if i < n else f"^latch{i}"
        yield f"cf.cond_br %more{i}, {inner}, ^latch{i - 1}"
        yield f"^latch{i}:"
        yield f"%k{i} = arith.muli %x, %y : i64"
        yield f"memref.store %k{i}, %m[] : memref<i64>"
        yield f"%next{i} = arith.addi %i{i}, %one : i64"
        yield f"cf.br ^head{i}(%next{i} : i64)"
    yield "^latch0: return %x : i64"


def listed(n: int, item: Callable[[int], str]) -> str:
    return ", ".join(map(item, range(n)))


@body_shape(1000)
def many_results(n: int) -> Iterator[str]:
    """An op with N results, which lose their users one by one."""
    yield f"%r:{n} = builtin.unrealized_conversion_cast %x : i64 to {listed(n, lambda _: 'i64')}"
    yield from (f"%a{i} = arith.muli %r#{i}, %x : i64" for i in range(n - 1))
    yield f"return %r#{n - 1} : i64"


@body_shape(1000)
def if_chain(n: int) -> Iterator[str]:
    """N ifs in a row on one condition, each using the result of the last."""
    yield "%r0 = arith.muli %x, %x : i64"
    for i in range(n):
        yield f"%r{i + 1} = scf.if %c -> i64 {{"
        yield f"memref.store %r{i}, %m[] : memref<i64>"
        yield f"%a = arith.muli %r{i}, %y : i64"
        yield f"scf.yield %a : i64 }} else {{ scf.yield %r{i} : i64 }}"
    yield f"return %r{n} : i64"


@body_shape(1000)
def for_results(n: int) -> Iterator[str]:
    """A loop with N results, whose users are dead but for one."""
    types, carried = listed(n, lambda _: "i64"), listed(n, lambda i: f"%a{i} = %x")
    yield f"%r:{n} = scf.for %j = %x to %y step %y iter_args({carried}) -> ({types}) : i64 {{"
    yield from (f"%b{i} = arith.muli %a{i}, %y : i64" for i in range(n))
    yield f"scf.yield {listed(n, lambda i: f'%b{i}')} : {types} }}"
    yield from (f"%d{i} = arith.muli %r#{i}, %y : i64" for i in range(n - 1))
    yield f"return %r#{n - 1} : i64"


@body_shape(1000)
def while_shift(n: int) -> Iterator[str]:
    """A while loop that shifts N values down by one."""
    types = listed(n, lambda _: "i64")
    yield f"%r:{n} = scf.while ({listed(n, lambda i: f'%a{i} = %x')}) : ({types}) -> ({types}) {{"
    yield f"scf.condition(%c) {listed(n, lambda i: f'%a{i}')} : {types}"
    yield f"}} do {{ ^body({listed(n, lambda i: f'%b{i}: i64')}):"
    yield f"scf.yield {listed(n, lambda i: f'%b{min(i + 1, n - 1)}')} : {types} }}"
    yield f"return %r#{n - 1} : i64"


@shape()
def wide_integers(n: int) -> Iterator[str]:
    """N constants that Python's own hash cannot tell apart."""
    yield from (f"%k{i} = arith.constant {i * (2**61 - 1)} : i128" for i in range(n))


def main() -> None:
    match sys.argv[1:]:
        case ["--list"]:
            print("\n".join(f"{name:20}{shape.lines.__doc__}" for name, shape in SHAPES.items()))
        case [name, size] if name in SHAPES and size.isdigit() and int(size) > 0:
            sys.stdout.write(SHAPES[name].text(int(size)))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
