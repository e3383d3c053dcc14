"""Finalizers, small stacks and the end of memory do not kill the process."""

import sys

import pytest
from support import run_python

pytestmark = pytest.mark.unsanitized

FINALIZERS = """
import gc, pyir
from pyir.dialects import arith

class Temporary:
    def __init__(self):
        self.cycle, self.op = self, pyir.Operation.create("x.placeholder")

    def __del__(self):
        self.op.erase()
        with pyir.InsertionPoint(pyir.Block()):
            arith.Constant(0)

for threshold in range(1, 200):
    gc.set_threshold(threshold)
    for number in range(40):
        gc.collect(0) if number == 0 else Temporary()
        with pyir.Rewriter(pyir.Listener()).at(pyir.Block()):
            gc.collect(0) if number == 0 else arith.Constant(number)
            Temporary()
        pyir.Operation.create("x.y").erase()
"""

# Reading a deep value copies the context, once the spare contexts have been used up.
COPYING = """
import contextvars, gc, pyir

class Temporary:
    def __del__(self):
        with pyir.InsertionPoint(pyir.Block()), pyir.InsertionPoint(pyir.Block()):
            kept.append(contextvars.copy_context())  # so that freed memory gets other contents

def litter(phase, _):
    if phase == "stop":
        cycle = Temporary()
        cycle.itself = cycle

class Leaf(pyir.ir.ParametrizedAttr, name="x.leaf"):
    number: int

    def verify(self):
        assert pyir.InsertionPoint.current() is point

kept = []
gc.callbacks.append(litter)
for number in range(60):
    kept += [contextvars.Context() for _ in range(300)]
    gc.set_threshold(number % 5 + 1, 1000, 1000)
    with pyir.InsertionPoint(pyir.Block()) as point:
        pyir.parse_attribute("[" * 200 + f"#x.leaf<{number}>" + "]" * 200)
    gc.set_threshold(0)
gc.callbacks.clear()
"""

SMALL_STACK = """
import threading, pyir
from pyir import ir, passes

def work():
    nest = ir.UnitAttr()
    for _ in range(980):
        nest = ir.ArrayAttr([nest])
    assert len(str(nest)) > 1900 and pyir.parse_attribute(str(nest)) is nest
    module = pyir.parse('"x.a"() ({' * 990 + '"x.end"() : () -> ()' + "}) : () -> ()" * 990)
    passes.Optimize().run(module)
    assert module.clone().is_equivalent(module) and str(module)
    print("done")

threading.stack_size(512 * 1024)
threading.Thread(target=work).start()
"""

NO_MEMORY = """
import os, resource, pyir
from pyir.ir import i32

module = pyir.parse('"x.graph"() ({ %x = "x.first"() : () -> i32 }) : () -> ()')
graph = module.body.operations[0]
block = graph.regions[0].entry_block
x = block.operations[0].result
many = [x] * 500_000
with open("/proc/self/statm") as sizes:
    used = int(sizes.read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
resource.setrlimit(resource.RLIMIT_AS, (used + (60 << 20), -1))
try:
    with pyir.InsertionPoint(block):
        while True:
            EDIT
except MemoryError:
    resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
module.verify()
pyir.Rewriter().erase_op(graph)
print("done")
"""


def output_of(script):
    done = run_python("-X", "dev", "-c", script)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_finalizers_may_use_pyir_while_it_sets_a_context_variable():
    assert output_of(FINALIZERS) == ""


def test_finalizers_may_use_pyir_while_it_copies_the_context():
    assert output_of(COPYING) == ""


def test_deep_ir_needs_no_deep_stack():
    assert output_of(SMALL_STACK) == "done\n"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    "edit",
    [
        'pyir.Operation.create("x.small", [x] * 20, [i32])',
        'pyir.Operation.create("x.large", many)',
        "block.append(graph.clone())",
        'pyir.Operation.create("x.grown").operands = many[:5000]',
    ],
)
def test_an_edit_that_finds_no_memory_raises_and_leaves_the_ir_whole(edit):
    assert output_of(NO_MEMORY.replace("EDIT", edit)) == "done\n"
