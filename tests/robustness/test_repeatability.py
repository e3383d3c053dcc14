"""A process that compiles many modules does not grow, and every process gives the same output."""

import pytest
from support import ROOT, run_python

TESTS = f"import sys; sys.path.insert(0, {str(ROOT / 'tests')!r})\n"

COMPILE_MANY = """
import gc, sys, pyir
from pyir._core import live_node_count
from pyir._storage._interned import interned_count
from pyir.passes import PassManager

TEXT = '''
#scope = #d<N>.scope<"s<N>", distinct[0]<>>
func.func @f<N>(%x<N>: i<W>, %m: memref<<N>xf32, affine_map<(d0) -> (d0 + <N>)>>) -> i<W> {
  %c = arith.constant <N> : i<W> loc(fused<#scope>["file<N>.c":<N>:2])
  %a = arith.muli %c, %c : i<W> loc("name<N>"("other<N>.c":1:2))
  %b = arith.addi %a, %x<N> : i<W>
  %t = "d<N>.op<N>"(%b) {key<N> = dense<[<N>, 1]> : tensor<2xi32>} : (i<W>) -> !d<N>.type<<N>>
  cf.br ^next<N>(%b : i<W>)
^next<N>(%r: i<W>):
  return %r : i<W>
}
'''
pipeline = PassManager.parse("simplify-regions,canonicalize,cse")

def compile_all(numbers):
    for n in numbers:
        text = TEXT.replace("<N>", str(n)).replace("<W>", str(n + 40))
        module = pyir.parse(text, filename=f"input{n}.mlir", keep_names=True)
        assert pipeline.run(module) and f"@f{n}" in module.to_text(locations=True)
        try:
            pyir.parse(text + f"misspelt{n}.op")
        except pyir.ParseError:
            pass
    del module
    gc.collect()
    resident = int(open("/proc/self/statm").read().split()[1]) * 4096
    print(live_node_count(), interned_count(), sys.getallocatedblocks(), resident)

for start in range(1, 10_000, 200):
    compile_all(range(start, start + 200))
"""

TRANSFORM_MANY = """
import pickle, sys, pyir
from pyir import ir
from pyir.passes import PassManager
from support.random_cfg import random_cfg_module
from support.random_programs import random_module

# Each process gets other addresses for its nodes, types and names.
count = int(sys.argv[1])
litter = [pyir.Operation.create(f"t.n{n}", [], [ir.IntegerType(n)] * (n % 9)) for n in range(count)]
del litter[::2]

class Printing(pyir.Listener):
    def notify_operation_erased(self, op):
        print(op.name, op.location)

texts = [random_module(range(8)), random_module(range(8), False)]
texts += map(random_cfg_module, range(25))
for text in texts:
    for pipeline in "simplify-regions,cse", "canonicalize{region-simplify=aggressive}":
        module = pyir.parse(text)
        PassManager.parse(pipeline).run(module, Printing())
        print(module.to_text(locations=True), pickle.dumps(module))
"""


@pytest.mark.unsanitized  # the sanitizer holds on to freed memory
def test_ten_thousand_different_modules_do_not_grow_the_process():
    done = run_python("-c", COMPILE_MANY)
    assert done.stderr == ""
    samples = [[*map(int, line.split())] for line in done.stdout.splitlines()]
    # Bounded tables fill and are swept, so compare the peaks of the two halves.
    growth = (max(column[25:]) - max(column[:25]) for column in zip(*samples, strict=True))
    nodes, interned, objects, resident = growth
    # One object, or 150 bytes, for each module would be more.
    assert nodes == 0
    assert interned < 1000
    assert objects < 4000
    assert resident < 700_000


@pytest.mark.unsanitized
def test_output_depends_on_neither_hash_seeds_nor_addresses():
    runs = [
        run_python("-c", TESTS + TRANSFORM_MANY, litter, env={"PYTHONHASHSEED": seed})
        for seed, litter in [("0", 0), ("1", 777), ("2", 3001)]
    ]
    assert [run.stderr for run in runs] == [""] * 3
    assert runs[0].stdout.count("func.func") > 50
    assert len({run.stdout for run in runs}) == 1
