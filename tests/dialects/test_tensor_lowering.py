"""--lower-affine and --convert-linalg-to-loops, run beside what MLIR lowers the same kernels to."""

import random
import re

import pytest
from support import unavailable

import pyir
from pyir import ir
from pyir.dialects import affine, func, linalg
from pyir.dialects.linalg._table import _ROWS, _maps_of
from pyir.interpreter import Interpreter
from pyir.passes import Optimize

MARKER = "// -----\n"
GRID, ROW = "memref<6x6xi32>", "memref<6xi32>"
PRELUDE = f"func.func @f(%a: {GRID}, %b: {GRID}, %r: {ROW}, %n: index) {{\n"
STORE = f"""%v = arith.index_cast %x : index to i32
  affine.store %v, %a[%i + 3, %j] : {GRID}"""
NEST = "affine.for %i = -3 to 3 {{ affine.for %j = 0 to 6 {{ {}\n{} }} }}"
KERNELS = [
    *(
        NEST.format(computed, STORE)
        for computed in [
            "%x = affine.apply affine_map<(i, j) -> ((i * 5 + j) floordiv 4)>(%i, %j)",
            "%x = affine.apply affine_map<(i, j) -> ((i * 5 + j) ceildiv 4)>(%i, %j)",
            "%x = affine.apply affine_map<(i, j) -> ((i * 5 - j) mod 4)>(%i, %j)",
            "%x = affine.apply affine_map<(i, j)[n] -> (i mod n + (i - j) ceildiv n)>(%i, %j)[%n]",
            "%x = affine.min affine_map<(i, j) -> (i, 2 - j, 1)>(%i, %j)",
            "%x = affine.max affine_map<(i, j) -> (i, 2 - j, -1)>(%i, %j)",
            "%x = affine.linearize_index [%i, %j, %j] by (%n, 7) : index",
            *(
                "%p = affine.apply affine_map<(i, j) -> (i * 11 + j)>(%i, %j)\n"
                f"{names} = affine.delinearize_index %p into (%n, 2) : index, index, index"
                for names in ("%x, %y, %z", "%y, %x, %z", "%z, %y, %x")
            ),
        ]
    ),
    NEST.format(
        """%x = affine.if affine_set<(i, j)[n] : (j - i - n >= 0, j mod 2 == 0)>(%i, %j)[%n]
        -> index { affine.yield %i : index } else { affine.yield %j : index }""",
        STORE,
    ),
    f"""affine.for %i = 0 to 6 {{
      %zero = arith.constant 0 : i32
      %sum = affine.for %j = max affine_map<(i) -> (i - 2, 0)>(%i)
          to min affine_map<(i)[n] -> (i + n, 6)>(%i)[%n] step 2 iter_args(%s = %zero) -> i32 {{
        %e = affine.load %b[%j, 5 - %i] : {GRID}
        %t = arith.addi %s, %e : i32
        affine.yield %t : i32 }}
      affine.store %sum, %r[%i] : {ROW} }}""",
    *(
        f"""%s = affine.parallel (%i, %j) = (1, max(0, %n - 2)) to (min(9, 6), 6) step (2, 1)
            reduce ("{kind}") -> i32 {{
          %e = affine.load %b[%i, %j] : {GRID}
          affine.yield %e : i32 }}
        affine.store %s, %r[0] : {ROW}"""
        for kind in ("addi", "muli", "andi", "ori")
    ),
    f"linalg.matmul ins(%b, %b : {GRID}, {GRID}) outs(%a : {GRID})",
    f"linalg.transpose ins(%b : {GRID}) outs(%a : {GRID}) permutation = [1, 0]",
    f"linalg.broadcast ins(%r : {ROW}) outs(%a : {GRID}) dimensions = [0]",
    f"linalg.reduce {{ arith.subi }} ins(%a : {GRID}) outs(%r : {ROW}) dimensions = [0]",
    f"linalg.map {{ arith.subi }} ins(%b, %a : {GRID}, {GRID}) outs(%a : {GRID})",
    f"""%open = memref.cast %r : {ROW} to memref<?xi32>
    linalg.generic {{iterator_types = ["parallel", "reduction"], indexing_maps = [
        affine_map<(i, j) -> (j, 5 - i)>, affine_map<(i, j) -> ()>, affine_map<(i, j) -> (i)>]}}
        ins(%a, %n : {GRID}, index) outs(%open : memref<?xi32>) {{
      ^bb0(%e: i32, %k: index, %s: i32):
        %j = linalg.index 1 : index
        %p = arith.muli %j, %k : index
        %w = arith.index_cast %p : index to i32
        %t = arith.muli %e, %w : i32
        %u = arith.addi %s, %t : i32
        linalg.yield %u : i32 }}""",
]
KERNELS = [f"{PRELUDE}{body}\nreturn }}" for body in KERNELS]


def named_kernel(name, source="f32", target="f64"):
    """A function of one op of the table, in which each loop and each step differs from the next."""
    row = _ROWS[name]
    steps, count = ((2, 1, 3), (1, 3, 2)), sum(map(str.isupper, row.loops))
    has_steps = count and "n" in row.loops
    maps = _maps_of(row, *(steps if has_steps else [(1, 1, 1)] * 2))
    lasts = {f"d{loop}": 1 + (loop % 4 == 1) for loop in range(len(row.loops))}
    shapes = [[eval(str(each), dict(lasts)) + 1 for each in map.results] for map in maps]
    elements = [source] * (len(maps) - 1) + [target]
    if not row.loops:
        shapes = [[2, 3]] * len(maps)
        elements = elements if name == "copy" else ["i32" if "unsigned" in name else source] * 4
    types = [
        f"memref<{'x'.join([*map(str, shape), element])}>" if shape else element
        for shape, element in zip(shapes, elements, strict=False)
    ]
    types[-1] = f"memref<{target}>" if name == "dot" else types[-1]
    special = {"fill": [source], "select": ["memref<2x3xi1>"], "fill_rng_2d": ["f64", "f64", "i32"]}
    types[: len(special.get(name, []))] = special.get(name, [])
    names = [f"%a{position}" for position in range(len(types))]
    attributes = ", ".join(
        f"{key} = dense<{list(numbers[:count])}> : tensor<{count}xi64>"
        for key, numbers in zip(("strides", "dilations"), steps, strict=True)
        if has_steps
    )
    return f"""func.func @f({", ".join(map("{}: {}".format, names, types))}) {{
      linalg.{name} {{{attributes}}} ins({", ".join(names[:-1])} : {", ".join(types[:-1])})
        outs({names[-1]} : {types[-1]})
      return }}"""


def has_integers(name):
    return "unsigned" in name or name.endswith("_q") or "quantized" in name


NAMED = [named_kernel(name, *(("i8", "i32") if has_integers(name) else ())) for name in _ROWS]


def sample(type, draw, depth=0):
    if isinstance(type, ir.MemRefType):
        if depth == type.rank:
            return sample(type.element_type, draw)
        return [sample(type, draw, depth + 1) for _ in range(type.shape[depth])]
    if isinstance(type, ir.FloatType):
        return draw.randint(1, 40) / 4
    return (
        3
        if type is ir.index
        else draw.random() < 0.5
        if type is ir.i1
        else draw.randint(-50, 50) | 1
    )


def outcome(module):
    """What is in each memref after a call on seeded arguments."""
    interpreter, draw = Interpreter(module), random.Random(0)
    (function,) = module.walk(func.Func)
    types = [argument.type for argument in function.entry_block.arguments]
    arguments = [
        interpreter.buffer(sample(type, draw), type)
        if isinstance(type, ir.MemRefType)
        else sample(type, draw)
        for type in types
    ]
    interpreter.call("f", *arguments)
    return [each.tolist() for each in arguments if hasattr(each, "tolist")]


def lowered(text, *, optimise=False):
    module = pyir.parse(text)
    if optimise:
        Optimize(level=2).run(module)
    linalg.ConvertLinalgToLoops().run(module)
    affine.LowerAffine().run(module)
    module.verify()
    assert not re.search(r"\b(affine|linalg)\.", str(module))
    return module


def through_mlir(mlir, texts, *flags):
    return mlir.generic(f"\n{MARKER}".join(texts), "--split-input-file", *flags).split(MARKER)


@pytest.mark.parametrize("texts", [KERNELS, NAMED], ids=["kernels", "named ops"])
def test_the_loops_compute_what_mlirs_do(mlir, texts):
    flags = "--convert-linalg-to-loops", "--affine-expand-index-ops", "--lower-affine"
    for text, theirs in zip(texts, through_mlir(mlir, texts, *flags), strict=True):
        expected = outcome(pyir.parse(theirs))
        assert outcome(lowered(text)) == expected, text
        assert outcome(lowered(text, optimise=True)) == expected, text


def test_the_table_gives_the_maps_and_bodies_that_mlir_does(mlir):
    pairs = [("i8", "f32"), ("f32", "i8"), ("i64", "i32"), ("f64", "f16"), ("i1", "i1")]
    others = [named_kernel("matvec", *pair) for pair in [*pairs, ("complex<f32>",) * 2]]
    pairs += ("index", "i32"), ("f32", "complex<f64>"), ("complex<f32>", "complex<f64>")
    others += [named_kernel("copy", *pair) for pair in pairs]
    texts = NAMED + others
    expected = [text.strip() for text in through_mlir(mlir, texts)]
    assert [pyir.parse(text).to_text(generic=True).strip() for text in texts] == expected
    assert [str(pyir.parse(text)) for text in texts] == mlir.each_or_none(texts)


def test_the_interpreter_runs_loops_conditions_and_accesses_as_they_are():
    texts = [text for text in KERNELS if not re.search("linearize|parallel|linalg", text)]
    assert len(texts) == 8
    for text in texts:
        assert outcome(pyir.parse(text)) == outcome(lowered(text)), text


def test_known_answers():
    floors = outcome(lowered(KERNELS[0]))[0]
    assert floors == [[(i * 5 + j) // 4 for j in range(6)] for i in range(-3, 3)]
    reduced = KERNELS[12].replace('"addi"', '"maxs"')
    _, grid, row = outcome(lowered(reduced))
    assert row[0] == max(grid[i][j] for i in (1, 3, 5) for j in range(1, 6))


def test_ops_on_tensors_are_left():
    module = pyir.parse("""func.func @f(%x: f32, %t: tensor<4xf32>) {
      %0 = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
      return }""")
    before = str(module)
    assert not linalg.ConvertLinalgToLoops().run(module)
    assert str(module) == before


def test_the_other_accesses_become_those_of_memref_and_vector():
    module = lowered(f"""{PRELUDE}
      %v = affine.vector_load %a[%n + 1, 0] : {GRID}, vector<2xi32>
      affine.vector_store %v, %a[0, %n] : {GRID}, vector<2xi32>
      affine.prefetch %r[%n], read, locality<1>, data : {ROW}
      affine.dma_start %a[0, %n], %b[1, 2], %r[0], %n, %n, %n : {GRID}, {GRID}, {ROW}
      affine.dma_wait %r[0], %n : {ROW}
      return }}""")
    names = [op.name for op in module.walk() if op.name.startswith(("vector.", "memref."))]
    assert names == [
        *("vector.load", "vector.store"),
        *("memref.prefetch", "memref.dma_start", "memref.dma_wait"),
    ]


@pytest.mark.unsanitized
@pytest.mark.parametrize("position", [3, 11, 16, 21])
def test_a_kernel_runs_as_native_code(position):
    try:
        import llvmlite  # noqa: F401
        import numpy
    except ImportError:
        unavailable("needs llvmlite and NumPy")
    from pyir.native import JIT

    draw = random.Random(0)
    types = [pyir.parse_type(text) for text in (GRID, GRID, ROW)]
    arrays = [numpy.array(sample(type, draw), numpy.int32) for type in types]
    JIT(pyir.parse(KERNELS[position])).call("f", *arrays, 3)
    assert [array.tolist() for array in arrays] == outcome(lowered(KERNELS[position]))
