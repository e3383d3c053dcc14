"""What the clean-up passes make of affine, linalg, tensor, vector, complex and bufferization."""

import re

import pytest
from support.tensor_samples import in_function

import pyir
from pyir.passes import CSE, Canonicalize, Inline, LoopInvariantCodeMotion, Optimize

CONSTANTS = {
    "c0": "0 : index",
    "c1": "1 : index",
    "c7": "7 : index",
    "m7": "-7 : index",
    "two": "2.0 : f32",
    "twos": "dense<2.0> : $t",
    "list": "dense<[1.0, 2.0, 3.0, 4.0]> : $row",
    "lanes": "dense<[1.0, 2.0, 3.0, 4.0]> : $v",
}
FLAT = "tensor<32xf32>"
PADDING = "{ ^bb0(%p: index, %q: index): tensor.yield %x : f32 } : $t to $t"
CUBE = "vector<4x4x4xf32>"
TILING = "inner_dims_pos = [0, 1] inner_tiles = [2, 4]"


def undone(first, second):
    return f"%0 = {first}\n%r = {second}"


# Each gives what `%r` becomes, as a constant or an argument's name. None means that it stays.
FOLDS = {
    "%r = affine.apply affine_map<(d)[s] -> (d floordiv 2 + s)>(%m7)[%c1]": -3,
    "%r = affine.apply affine_map<(d) -> (d mod 4)>(%m7)": 1,
    "%r = affine.apply affine_map<(d)[s] -> (d * s)>(%i)[%c1]": "i",
    "%r = affine.apply affine_map<(d)[s] -> (d floordiv s)>(%c7)[%c0]": None,
    "%r = affine.min affine_map<(d) -> (d, 3)>(%c7)": 3,
    "%r = affine.max affine_map<(d) -> (d, 3)>(%c7)": 7,
    "%r = affine.min affine_map<(d, e) -> (d, e)>(%i, %c7)": None,
    "%r, %s = affine.delinearize_index %m7 into (4) : index, index": -2,
    "%r, %s = affine.delinearize_index %c7 into (%c0) : index, index": None,
    "%r = affine.linearize_index [%c7, %c1] by (9, 4) : index": 29,
    "%r = affine.linearize_index [%c7, %c1] by (%i) : index": None,
    "%r = tensor.dim %open, %c1 : $open": 8,
    "%r = tensor.dim %open, %c0 : $open": None,
    "%r = tensor.dim %open, %c7 : $open": None,
    undone("tensor.empty(%i, %j) : tensor<?x?xf32>", "tensor.dim %0, %c1 : tensor<?x?xf32>"): "j",
    undone("tensor.cast %t : $t to $open", "tensor.dim %0, %c0 : $open"): 4,
    undone(
        "tensor.extract_slice %t[0, 0] [1, %j] [1, 1] : $t to tensor<?xf32>",
        "tensor.dim %0, %c0 : tensor<?xf32>",
    ): "j",
    "%r = tensor.rank %t : $t": 2,
    "%r = tensor.rank %any : $any": None,
    "%r = tensor.extract %list[%c1] : $row": 2.0,
    "%r = tensor.extract %list[%c7] : $row": None,
    "%r = tensor.extract %twos[%i, %j] : $t": 2.0,
    undone("tensor.insert %x into %row[%i] : $row", "tensor.extract %0[%i] : $row"): "x",
    undone("tensor.insert %x into %row[%i] : $row", "tensor.extract %0[%j] : $row"): None,
    undone("tensor.splat %x : $row", "tensor.extract %0[%j] : $row"): "x",
    "%r = tensor.from_elements %two, %two : tensor<2xf32>": [2.0, 2.0],
    "%r = tensor.from_elements %two, %x : tensor<2xf32>": None,
    "%r = tensor.splat %two : tensor<2xf32>": [2.0, 2.0],
    "%r = tensor.splat %two[%i] : $open": None,
    "%r = tensor.concat dim(0) %t : ($t) -> $t": "t",
    "%r = tensor.concat dim(0) %open, %open : ($open, $open) -> $open": None,
    f"%r = tensor.pad %t low[0, 0] high[0, 0] {PADDING}": "t",
    f"%r = tensor.pad %t nofold low[0, 0] high[0, 0] {PADDING}": None,
    f"%r = tensor.pad %t low[-1, 0] high[1, 0] {PADDING}": None,
    "%r = tensor.cast %t : $t to $t": "t",
    undone("tensor.cast %t : $t to $any", "tensor.cast %0 : $any to $t"): "t",
    undone("tensor.cast %t : $t to $any", "tensor.cast %0 : $any to $open"): None,
    f"%r = tensor.collapse_shape %twos [[0, 1]] : $t into {FLAT}": [2.0] * 32,
    undone(
        f"tensor.collapse_shape %t [[0, 1]] : $t into {FLAT}",
        f"tensor.expand_shape %0 [[0, 1]] output_shape [4, 8] : {FLAT} into $t",
    ): "t",
    "%e = tensor.empty(%i, %j) : tensor<?x?xf32>\n"
    + undone(
        "tensor.collapse_shape %e [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>",
        "tensor.expand_shape %0 [[0, 1]] output_shape [%j, %i]"
        " : tensor<?xf32> into tensor<?x?xf32>",
    ): None,
    "%r = tensor.reshape %row(%shape) : ($row, $shape) -> $row": "row",
    "%e = tensor.empty(%i, %j) : tensor<?x?xf32>\n%s = tensor.empty() : tensor<2xindex>\n"
    "%r = tensor.reshape %e(%s) : (tensor<?x?xf32>, tensor<2xindex>) -> tensor<?x?xf32>": None,
    "%r = tensor.extract_slice %t[0, 0] [4, 8] [1, 1] : $t to $t": "t",
    "%r = tensor.extract_slice %open[0, 0] [%i, 8] [1, 1] : $open to $open": None,
    "%r = tensor.extract_slice %row[3] [4] [-1] : $row to $row": None,
    undone(
        "tensor.insert_slice %row into %t[%i, 0] [1, 4] [1, 1] : $row into $t",
        "tensor.extract_slice %0[%i, 0] [1, 4] [1, 1] : $t to $row",
    ): "row",
    undone(
        "tensor.insert_slice %row into %t[%i, 0] [1, 4] [1, 1] : $row into $t",
        "tensor.extract_slice %0[%j, 0] [1, 4] [1, 1] : $t to $row",
    ): None,
    undone(
        "tensor.extract_slice %t[%i, 0] [1, 4] [1, 1] : $t to $row",
        "tensor.insert_slice %0 into %t[%i, 0] [1, 4] [1, 1] : $row into $t",
    ): "t",
    undone(
        "tensor.extract_slice %t[%i, 0] [1, 4] [1, 1] : $t to $row",
        "tensor.insert_slice %0 into %t[%i, 1] [1, 4] [1, 1] : $row into $t",
    ): None,
    "%r = linalg.transpose ins(%t : $t) outs(%twos : $t) permutation = [0, 1]": "t",
    "%r = linalg.transpose ins(%sq : $sq) outs(%sq : $sq) permutation = [1, 0]": None,
    undone(
        "linalg.transpose ins(%t : $t) outs(%tt : $tt) permutation = [1, 0]",
        "linalg.transpose ins(%0 : $tt) outs(%twos : $t) permutation = [1, 0]",
    ): "t",
    "%r = linalg.broadcast ins(%t : $t) outs(%twos : $t) dimensions = []": "t",
    "%r = linalg.broadcast ins(%row : $row) outs(%t : $t) dimensions = [1]": None,
    undone(
        f"linalg.pack %t {TILING} into %tiles : $t -> $tiles",
        f"linalg.unpack %0 {TILING} into %twos : $tiles -> $t",
    ): "t",
    undone(
        f"linalg.pack %t outer_dims_perm = [1, 0] {TILING} into %tiles : $t -> $tiles",
        f"linalg.unpack %0 {TILING} into %twos : $tiles -> $t",
    ): None,
    "%r = vector.extract %lanes[2] : f32 from $v": 3.0,
    "%r = vector.extract %lanes[%i] : f32 from $v": None,
    undone("vector.insert %x, %v [1] : f32 into $v", "vector.extract %0[1] : f32 from $v"): "x",
    undone("vector.insert %x, %v [1] : f32 into $v", "vector.extract %0[2] : f32 from $v"): None,
    undone("vector.broadcast %v : $v to $vq", "vector.extract %0[%i] : $v from $vq"): "v",
    undone("vector.broadcast %v : $v to $vq", "vector.extract %0[1, 1] : f32 from $vq"): None,
    "%r = vector.broadcast %two : f32 to $v": [2.0] * 4,
    "%r = vector.broadcast %lanes : $v to $vq": None,
    "%0:4 = vector.to_elements %v : $v\n%r = vector.from_elements %0#0, %0#1, %0#2, %0#3 : $v": "v",
    "%0:4 = vector.to_elements %v : $v\n"
    "%r = vector.from_elements %0#1, %0#0, %0#2, %0#3 : $v": None,
    undone("vector.bitcast %v : $v to $vi", "vector.bitcast %0 : $vi to $v"): "v",
    undone(
        "vector.shape_cast %vv : $vv to vector<32xf32>",
        "vector.shape_cast %0 : vector<32xf32> to $vv",
    ): "vv",
    "%r = vector.shape_cast %lanes : $v to vector<2x2xf32>": None,
    undone(
        "vector.transpose %vq, [1, 0] : $vq to $vq", "vector.transpose %0, [1, 0] : $vq to $vq"
    ): "vq",
    f"%e = vector.broadcast %vq : $vq to {CUBE}\n"
    + undone(
        f"vector.transpose %e, [1, 2, 0] : {CUBE} to {CUBE}",
        f"vector.transpose %0, [1, 2, 0] : {CUBE} to {CUBE}",
    ): None,
    "%r = vector.shuffle %lanes, %v [4, 5, 6, 7] : $v, $v": "v",
    "%r = vector.shuffle %lanes, %v [3, 4, 5, 6] : $v, $v": None,
    "%r = vector.extract_strided_slice %v {offsets = [0], sizes = [4], strides = [1]}"
    " : $v to $v": "v",
    "%r = vector.insert_strided_slice %v, %lanes {offsets = [0], strides = [1]} : $v into $v": "v",
    "%r = vector.insert_strided_slice %v, %vq {offsets = [0, 0], strides = [1]}"
    " : $v into $vq": None,
    undone("complex.create %two, %x : $z", "complex.im %0 : $z"): "x",
    undone("complex.constant [1.0 : f32, 3.0 : f32] : $z", "complex.im %0 : $z"): 3.0,
    "%r = complex.create %two, %two : $z": [2.0, 2.0],
    "%0 = complex.re %z : $z\n%1 = complex.im %z : $z\n%r = complex.create %0, %1 : $z": "z",
    "%0 = complex.re %z : $z\n%1 = complex.im %z : $z\n%r = complex.create %1, %0 : $z": None,
    undone("complex.neg %z : $z", "complex.neg %0 : $z"): "z",
    undone("complex.neg %z : $z", "complex.conj %0 : $z"): None,
    undone("bufferization.to_tensor %m : $m to $t", "bufferization.to_buffer %0 : $t to $m"): "m",
    undone("bufferization.to_buffer %t : $t to $m", "bufferization.to_tensor %0 : $m to $t"): "t",
    "%0 = bufferization.to_buffer %t : $t to $m\naffine.store %x, %0[0, 0] : $m\n"
    "%r = bufferization.to_tensor %0 : $m to $t": None,
}


def parsed(body):
    """With a use of each value whose name starts with `r`."""
    used = [name for name in CONSTANTS if re.search(rf"%{name}\b", body)]
    constants = "".join(f"%{name} = arith.constant {CONSTANTS[name]}\n" for name in used)
    module = pyir.parse(in_function(constants + body), keep_names=True)
    for value in [value for op in module.walk() for value in op.results]:
        if re.fullmatch(r"r\d?", value.name or ""):
            with pyir.InsertionPoint.after(value.defining_op):
                pyir.Operation.create("some.use", [value])
    return module


def after(passes, body):
    module = parsed(body)
    for each in passes:
        each.run(module)
    module.verify()
    return module


def count(module, name):
    return len(list(module.walk(name)))


@pytest.mark.parametrize(("body", "expected"), FOLDS.items(), ids=range(len(FOLDS)))
def test_fold(body, expected):
    (use,) = after([Canonicalize(test_convergence=True)], body).walk("some.use")
    value = use.operands[0]
    if expected is None or isinstance(expected, str):
        assert (value.name, value.constant_attribute) == (expected or "r", None)
    else:
        assert value.constant_attribute.to_python() == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%r = affine.load %m[%c1 + 2, %i] : $m", "affine.load %m[3, %i]"),
        ("affine.store %x, %m[%j, %i + symbol(%c7)] : $m", "affine.store %x, %m[%j, %i + 7]"),
        ('affine.for %p = %c1 to %i { "some.op"() : () -> () }', "affine.for %p = 1 to %i"),
        (
            'affine.if affine_set<(d, e) : (e - d >= 0)>(%c7, %i) { "some.op"() : () -> () }',
            "affine_set<(d0) : (d0 - 7 >= 0)>",
        ),
    ],
)
def test_constants_go_into_maps(body, expected):
    assert expected in str(after([Canonicalize(test_convergence=True)], body))


ON_TENSORS = "linalg.matmul ins(%sq, %sq : $sq, $sq) outs(%sq : $sq) -> $sq"
ON_MEMREFS = "linalg.matmul ins(%mm, %mm : $mm, $mm) outs(%mm : $mm)"
SUM = "vector.reduction <add>, %v : $v into f32"
ROWS = 'linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]}'


@pytest.mark.parametrize(
    ("body", "name", "left"),
    [
        (f"%0 = {ON_TENSORS}", "linalg.matmul", 0),
        (ON_MEMREFS, "linalg.matmul", 1),
        ("affine.for %p = 0 to 4 { affine.load %mr[%p] : $mr }", "affine.for", 0),
        ("affine.for %p = 0 to 4 { affine.store %x, %mr[%p] : $mr }", "affine.for", 1),
        ("vector.transfer_write %v, %row[%i] : $v, $row", "vector.transfer_write", 0),
        ("vector.transfer_write %v, %mr[%i] : $v, $mr", "vector.transfer_write", 1),
        (f"%r = {ON_TENSORS}\n%r1 = {ON_TENSORS}", "linalg.matmul", 1),
        (f"{ON_MEMREFS}\n{ON_MEMREFS}", "linalg.matmul", 2),
        (f"%r = {SUM}\n%r1 = {SUM}", "vector.reduction", 1),
        (f"%r = {SUM}\n%r1 = vector.mask %k {{ {SUM} }} : $k -> f32", "vector.reduction", 2),
        (
            f"""%r = {ROWS} outs(%t : $t) {{ ^bb0(%p: f32): %r1 = linalg.index 0 : index
              %r2 = {ROWS} outs(%t : $t) {{ ^bb0(%q: f32): %r3 = linalg.index 0 : index
                linalg.yield %q : f32 }} -> $t
              linalg.yield %p : f32 }} -> $t""",
            "linalg.index",
            2,
        ),
    ],
)
@pytest.mark.parametrize(
    "passes", [[CSE(), Canonicalize()], [Optimize(level=2)]], ids=["cse", "O2"]
)
def test_what_is_dead_or_repeated_goes(passes, body, name, left):
    assert count(after(passes, body), name) == left


@pytest.mark.parametrize(
    ("between", "is_forwarded"),
    [
        ("", True),
        ("affine.store %two, %m[%i, 2] : $m", True),
        ("affine.store %two, %m[%j, 1] : $m", False),
        ("affine.store %two, %m[%i floordiv 2, 1] : $m", False),
        ("linalg.fill ins(%two : f32) outs(%m : $m)", False),
        ("vector.store %v, %m[%i, %c0] : $m, $v", False),
    ],
)
def test_a_store_reaches_a_load_unless_it_may_be_overwritten(between, is_forwarded):
    body = f"affine.store %x, %m[%i, 1] : $m\n{between}\n%r = affine.load %m[%i, 1] : $m"
    assert count(after([Optimize(level=2)], body), "affine.load") == (0 if is_forwarded else 1)


def test_subscripts_that_are_not_linear_are_told_apart():
    body = "affine.store %x, %mr[%i mod 2] : $mr\n%r = affine.load %mr[%i mod 3] : $mr"
    assert count(after([Optimize(level=2)], body), "affine.load") == 1


@pytest.mark.parametrize(
    ("op", "is_hoisted"),
    [
        (ON_TENSORS, True),
        ("affine.apply affine_map<(d) -> (d floordiv 2)>(%i)", True),
        ("affine.apply affine_map<(d)[s] -> (d floordiv s)>(%i)[%j]", False),
        ("affine.apply affine_map<(d) -> (d + 1)>(%p)", False),
        ("tensor.extract %row[%c1] : $row", True),
        ("tensor.extract %row[%j] : $row", False),
        ("vector.broadcast %x : f32 to $v", True),
    ],
)
@pytest.mark.parametrize("loop", ["affine.for %p = 0 to %i", "affine.parallel (%p) = (0) to (%i)"])
def test_only_what_is_safe_leaves_a_loop_that_may_not_run(loop, op, is_hoisted):
    (use,) = after([LoopInvariantCodeMotion()], f"{loop} {{ %r = {op} }}").walk("some.use")
    assert (use.operands[0].defining_op.parent_op.name == "func.func") == is_hoisted


def test_affine_ops_are_inlined_only_where_their_operands_stay_valid():
    module = pyir.parse("""
    func.func private @get(%m: memref<4xf32>, %i: index) -> f32 {
      %0 = affine.load %m[symbol(%i)] : memref<4xf32>
      affine.store %0, %m[0] : memref<4xf32>
      return %0 : f32
    }
    func.func @f(%m: memref<4xf32>, %n: index, %k: index) -> f32 {
      scf.for %i = %n to %k step %n { func.call @get(%m, %i) : (memref<4xf32>, index) -> f32 }
      %0 = call @get(%m, %n) : (memref<4xf32>, index) -> f32
      return %0 : f32
    }""")
    Inline().run(module)
    module.verify()
    assert [call.parent_op.name for call in module.walk("func.call")] == ["scf.for"]


def test_an_element_is_taken_from_a_large_constant():
    module = pyir.parse(f"""func.func @f() -> i16 {{
        %t = arith.constant dense<{list(range(0, -9000, -1))}> : tensor<9000xi16>
        %i = arith.constant 8765 : index
        %e = tensor.extract %t[%i] : tensor<9000xi16>
        return %e : i16 }}""")
    Canonicalize().run(module)
    assert next(module.walk("func.return")).operands[0].constant == -8765


def test_a_complex_constant_is_interpreted_as_a_number():
    module = pyir.parse("""func.func @f() -> complex<f64> {
        %z = complex.constant [1.0, -2.0] : complex<f64>
        return %z : complex<f64> }""")
    assert pyir.interpreter.Interpreter(module).call("f") == 1 - 2j
