"""affine, linalg, tensor, vector, complex and bufferization: op lists, syntax and verifiers."""

import json
import lzma
import re

import pytest
from support import run_python
from support.definitions import definitions
from support.tensor_samples import SAMPLES, in_function

import pyir
from pyir import ir
from pyir.dialects import affine, arith, bufferization, func, linalg, tensor, vector
from pyir.dialects import complex as complex_
from pyir.passes import Optimize

MARKER = "// -----\n"
DIALECTS = ("affine", "bufferization", "complex", "linalg", "tensor", "vector")
LOOP = "scf.for %p = %i to %j step %i"
MAPS = 'indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]'
COPYING = "{ ^bb0(%p: f32, %q: f32): linalg.yield %p : f32 }"
INVALID = {
    f"{LOOP} {{ affine.load %mr[%p] : $mr }}": "cannot be an affine dimension",
    "affine.for %p = 0 to 4 { affine.for %q = 0 to %p {} }": "cannot be an affine symbol",
    "scf.if %b { %p = arith.index_cast %n : i32 to index"
    " affine.for %q = 0 to %p {} }": "cannot be an affine symbol",
    "scf.if %b { %p = arith.divsi %i, %j : index affine.for %q = 0 to %p {} }": "an affine symbol",
    "affine.load %m[%i] : $m": "has 1 subscripts",
    "affine.load %mr[%i * %j] : $mr": "not affine",
    "affine.for %p = affine_map<() -> (0, 1)>() to 4 {}": "needs 'max'",
    "affine.for %p = 0 to 4 iter_args(%q = %x) -> f32 {}": "yielded values",
    "affine.if affine_set<() : (0 == 0)>() -> f32 { affine.yield %x : f32 }": "needs an else block",
    "affine.apply affine_map<(d) -> (d, d)>(%i)": "one result",
    "affine.min affine_map<(d) -> (d)>(%i)[%i]": "expected 1 dimensions",
    "affine.delinearize_index %i into (0, 4) : index, index": "positive basis",
    'affine.parallel (%p) = (0) to (4) reduce ("addi") -> f32 { affine.yield %x : f32 }': "reduce",
    "tensor.empty() : $open": "a size operand for each",
    "tensor.cast %t : $t to $tt": "shapes that agree",
    "tensor.extract_slice %t[3, 0] [2, 8] [1, 1] : $t to tensor<2x8xf32>": "out of bounds",
    "tensor.insert_slice %row into %t[0, 0] [2, 4] [1, 1] : $row into $t": "do not fit",
    "tensor.collapse_shape %t [[0, 1]] : $t into $row": "product of its group",
    "tensor.concat dim(0) %t, %tt : ($t, $tt) -> tensor<12x8xf32>": "differ along 1",
    "tensor.gather %t[%ints] gather_dims([1]) : ($t, $ints) -> tensor<3x8xf32>": "do not fit",
    f"linalg.generic {{{MAPS}}} ins(%t : $t) outs(%tt : $tt) {COPYING} -> $tt": "do not fit",
    f"linalg.generic {{{MAPS}}} ins(%t : $t) outs(%m : $m) {COPYING}": "but not both",
    f"linalg.generic {{{MAPS}}} ins(%t : $t) outs(%t : $t) {COPYING}": "a result for each",
    "linalg.matmul ins(%m, %m : $m, $m) outs(%mm : $mm)": "do not fit",
    "linalg.matvec ins(%mm : $mm) outs(%mr : $mr)": "expects 2 inputs",
    "linalg.exp ins(%bytes : $bytes) outs(%bytes : $bytes)": "does not apply to 'i8'",
    "linalg.fill ins(%n : i32) outs(%m : $m)": "yield an element",
    "linalg.transpose ins(%t : $t) outs(%t : $t) permutation = [1, 1]": "permutation",
    "linalg.index 0 : index": "in a structured op",
    "linalg.pack %t inner_dims_pos = [0, 1] inner_tiles = [3, 4]"
    " into %tiles : $t -> $tiles": "tile",
    "linalg.copy ins(%v : $v) outs(%v : $v)": "tensors or memrefs",
    "linalg.pack %t inner_dims_pos = [0, 1] inner_tiles = [2, %i]"
    " into %tiles : $t -> $tiles": "cannot tile",
    "linalg.winograd_filter_transform fmr(F_2_3) ins(%t4 : $t4) outs(%w4 : $w4) -> $w4": "suit",
    "linalg.winograd_input_transform fmr(F_2_5) ins(%out4 : $out4) outs(%w6 : $w6) -> $w6": "suit",
    "linalg.winograd_output_transform fmr(F_2_5) ins(%w6 : $w6) outs(%t4 : $t4) -> $t4": "suit",
    "tensor.pad %row low[1] high[0] { ^bb0(%p: index): tensor.yield %x : f32 }"
    " : $row to tensor<?xf32>": "padded shape",
    "affine.vector_load %mr[%i] : $mr, $v0": "at least one dimension",
    "vector.broadcast %row : $row to $v": "cannot repeat a tensor",
    "vector.print %t : $t": "an integer, a float or a vector",
    "vector.mask %kk { vector.reduction <add>, %v : $v into f32 } : $kk -> f32": "expects a mask",
    "vector.transfer_write %k, %mr[%i] : $k, $mr": "whole elements",
    "vector.insert_strided_slice %vs, %vq {offsets = [0, 0], strides = [1]}"
    " : $vs into $vq": "scalable dimension",
    'vector.contract {indexing_maps = [#ij, #jk, #ij], iterator_types = ["parallel", "parallel",'
    ' "reduction"]} %vq, %vq, %vq : $vq, $vq into $vq': "to sum over",
    "vector.extract %v[4] : f32 from $v": "out of bounds",
    "vector.broadcast %v : $v to $vv": "cannot stretch",
    "vector.shape_cast %v : $v to $vs": "number of elements",
    "vector.reduction <xor>, %v : $v into f32": "cannot combine",
    "vector.shuffle %v, %v [8] : $v, $v": "out of bounds",
    "vector.transfer_read %mr[%i], %x : $mr, $vv": "needs a permutation_map",
    "vector.transfer_read %mr[%i], %x {in_bounds = []} : $mr, $v": "1 entries",
    "vector.load %m[%i] : $m, $v": "has 1 indices",
    "vector.constant_mask [0, 4] : $kk": "zero if one is",
    "complex.bitcast %z : $z to i32": "as many bits",
    "complex.constant [1.0, 2.0] : $z": "two numbers",
    "bufferization.to_buffer %t : $t to $mm": "equal shapes",
    "bufferization.materialize_in_destination %t in %m : ($t, $m) -> ()": "'writable'",
}


def generic_forms(mlir, texts):
    """What one run of mlir-opt makes of each text."""
    printed = mlir.generic(f"\n{MARKER}".join(texts), "--split-input-file")
    return [piece.strip() for piece in printed.split(MARKER)]


def generic(text):
    return pyir.parse(text).to_text(generic=True).strip()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_ops_are_those_of_the_td_files(dialect):
    expected = {"affine.dma_start", "affine.dma_wait"} if dialect == "affine" else set()
    expected.update(definitions(dialect))
    module = getattr(pyir.dialects, dialect)
    assert {getattr(getattr(module, name), "op_name", "") for name in module.__all__} - {
        ""
    } == expected


def test_every_op_has_a_sample_or_is_in_the_table():
    found = {op.name for text in SAMPLES for op in pyir.parse(text).walk()}
    for dialect in DIALECTS:
        assert set(ir.Dialect.find(dialect).ops) - found <= set(linalg.OP_NAMES.values())


def test_each_sample_survives_printing():
    for text in SAMPLES:
        module = pyir.parse(text)
        expected = module.to_text(generic=True).strip()
        assert generic(str(module)) == generic(expected) == expected


def test_mlir_reads_each_sample_and_its_print_as_pyir_does(mlir):
    expected = list(map(generic, SAMPLES))
    assert generic_forms(mlir, SAMPLES) == expected
    assert generic_forms(mlir, [str(pyir.parse(text)) for text in SAMPLES]) == expected


def test_mlir_prints_each_sample_the_same(mlir):
    """But for the layout of the regions of a few ops."""
    texts = [text for text in SAMPLES if "vector.mask " not in text]
    printed = [str(pyir.parse(text)).split() for text in texts]
    assert printed == [text.split() for text in mlir.each_or_none(texts)]


@pytest.mark.parametrize(("body", "message"), INVALID.items(), ids=INVALID.values())
def test_invalid_use_is_refused(body, message):
    with pytest.raises(pyir.IRError, match=re.escape(message)):
        pyir.parse(in_function(body))


def test_mlir_refuses_the_same_uses(mlir):
    assert mlir.each_or_none(map(in_function, INVALID)) == [None] * len(INVALID)


# MLIR accepts these, but can give them no meaning.
MEANINGLESS = {
    "vector.insert %v, %vv[0] : $v into $vv": "a value of the other dimensions",
    "vector.scan <add>, %vi, %v0 {inclusive = true, reduction_dim = 0} : $vi, $v0": "element type",
}


@pytest.mark.parametrize(("body", "message"), MEANINGLESS.items(), ids=MEANINGLESS.values())
def test_what_cannot_be_lowered_is_refused(body, message):
    test_invalid_use_is_refused(body, message)


def test_the_maps_that_mlir_would_trust_must_be_the_ops_own():
    module = pyir.parse(in_function("linalg.matvec ins(%mm, %mr : $mm, $mr) outs(%mr : $mr)"))
    (op,) = module.walk("linalg.matvec")
    op.attributes["linalg.memoized_indexing_maps"] = op.maps[::-1]
    with pytest.raises(pyir.VerificationError, match="that are not its own"):
        module.verify()


def test_a_loops_counter_may_have_a_location():
    (loop,) = pyir.parse('affine.for %i loc("here") = 0 to 8 {}').walk(affine.For)
    assert loop.induction_variable.location is ir.NameLocation("here", ir.UnknownLocation())


def build_everything(t, m, v, k, x, i, j):
    identity = ir.AffineMapAttr.identity(2)
    loop = affine.For(0, i, init_args=[x])
    with ir.InsertionPoint(loop.body):
        element = affine.Load(m, [loop.induction_variable, i])
        affine.Store(element, m, [i], ir.AffineMapAttr(1, 0, [ir.AffineExpr.dim(0) + 1, 0]))
        affine.Yield([element])
    with ir.InsertionPoint(affine.Parallel([0, 0], [4, 4]).body):
        affine.Yield()
    with ir.InsertionPoint(
        affine.If(ir.IntegerSetAttr(1, 0, [ir.AffineExpr.dim(0)]), [i]).then_block
    ):
        affine.Yield()
    affine.LinearizeIndex(affine.DelinearizeIndex(i, [4, i]).results, [4, i], disjoint=True)
    affine.VectorStore(affine.VectorLoad(v.type, m, [i, j]), m, [i, j])
    affine.DmaStart(m, [i, j], m, [i, j], i, m, [i, j])
    affine.DmaWait(m, [i, j], i)
    part = tensor.ExtractSlice(t, [0, i], [2, 2], [1, 1])
    tensor.InsertSlice(
        part, tensor.Insert(tensor.Extract(t, [0, i]), t, [1, 1]), [0, 0], [2, 2], [1, 1]
    )
    tensor.ExpandShape(tensor.CollapseShape(t, [[0, 1]]), [[0, 1]], [2, 8])
    with ir.InsertionPoint(tensor.Pad(t, [1, 0], [i, 0]).body):
        tensor.Yield(x)
    filled = linalg.Fill([x], [tensor.Empty(t.type)])
    linalg.Transpose(linalg.Matmul([t, t], [filled]), t, [1, 0])
    linalg.Elementwise(linalg.ElementwiseKind.ADD, [m, m], [m])
    image = tensor.Empty(pyir.parse_type("tensor<?x?x?xf32>"), [i, i, i])
    linalg.Conv1DNwcWcf([image, image], [image], strides=[2])
    for op in linalg.Generic([t], [t], [identity] * 2, ["parallel"] * 2), linalg.Map([t], t):
        with ir.InsertionPoint(op.body):
            linalg.Yield([arith.AddF(*op.body.arguments)])
    tiles = tensor.Empty(pyir.parse_type("tensor<2x4x2xf32>"))
    linalg.Unpack(linalg.Pack(t, tiles, [0], [2]), t, [0], [2])
    linalg.Softmax(t, t, 0)
    square = vector.Transpose(vector.OuterProduct(v, v), [1, 0])
    vector.Insert(vector.Extract(square, [i]), square, [0])
    vector.InsertStridedSlice(vector.ExtractStridedSlice(square, [1], [2]), square, [0, 0])
    vector.TransferWrite(vector.TransferRead(v.type, t, [i, j], x, k), m, [i, j], in_bounds=[True])
    vector.ToElements(vector.Shuffle(v, v, [0, 7]))
    with ir.InsertionPoint(vector.Mask(k, [ir.f32]).body):
        vector.Yield([vector.Reduction(vector.CombiningKind.ADD, v)])
    complex_.Abs(complex_.Create(x, x))
    bufferization.ToTensor(bufferization.Clone(m, m.type), t.type, restrict=True)


def built_module():
    types = "tensor<4x4xf32>, memref<4x4xf32>, vector<4xf32>, vector<4xi1>, f32, index, index"
    arguments = ", ".join(f"%a{n}: {type}" for n, type in enumerate(types.split(", ")))
    module = pyir.parse(f"func.func @f({arguments}) {{ return }}")
    (function,) = module.walk(func.Func)
    with ir.InsertionPoint.at_start(function.entry_block):
        build_everything(*function.entry_block.arguments)
    return module


def test_the_constructors_build_what_the_parser_would():
    module = built_module()
    module.verify()
    assert pyir.parse(str(module)).is_equivalent(module)


def test_mlir_accepts_what_the_constructors_build(mlir):
    mlir.opt(built_module().to_text(generic=True))


def test_a_constructor_that_fails_leaves_nothing():
    block = ir.Block([ir.MemRefType([4], ir.i32)])
    with ir.InsertionPoint(block), pytest.raises(TypeError, match="does not apply to 'i32'"):
        linalg.Exp(block.arguments, block.arguments)
    assert not block.operations


def test_a_users_class_replaces_an_op_of_the_table():
    script = """import pyir
from pyir.ir import Op
class Mine(Op, name="linalg.dot"):
    syntax = "`mine` attr-dict"
from pyir.dialects import linalg
assert linalg.Dot is not Mine and linalg.Matvec.op_name == "linalg.matvec"
assert type(pyir.parse("linalg.dot mine").body.operations[0]) is Mine
"""
    assert run_python("-c", script).stderr == ""


@pytest.fixture(scope="module")
def upstream(corpus):
    with lzma.open(corpus.folder / "suites" / "upstream.jsonl.xz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def test_mlirs_own_tests_are_read_and_printed(mlir, corpus, upstream):
    """Each must verify in generic form, and nearly all must come through every form unchanged."""
    modules = [pyir.parse(chunk["generic"]) for chunk in upstream]
    printed = list(map(str, modules))
    different = []
    for chunk, module, text, reread in zip(
        upstream, modules, printed, generic_forms(mlir, printed), strict=True
    ):
        try:
            forms = {generic(each) for each in (chunk["written"], text, reread)}
        except pyir.IRError:
            forms = set()
        if forms != {module.to_text(generic=True).strip()}:
            different.append(chunk["file"])
    assert len(different) <= 0.02 * len(upstream), different


def test_mlirs_own_tests_stay_valid_when_they_are_optimised(mlir, corpus, upstream):
    optimised = []
    for chunk in upstream:
        module = pyir.parse(chunk["generic"])
        Optimize(level=2).run(module)
        module.verify()
        optimised.append(module.to_text(generic=True))
    assert len(generic_forms(mlir, optimised)) == len(upstream)
