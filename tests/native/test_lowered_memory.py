"""The memref, vector, complex and linalg dialects, and users' ops, in native code."""

import cmath
import ctypes
from collections.abc import Sequence

import pytest
from support.op_samples import SAMPLES

import pyir
from pyir import Edge, Op, Value, ir
from pyir.dialects import llvm
from pyir.ir import Result, Results, Values, region
from pyir.native import JIT, ConvertToLLVM, emit_llvm, emit_object, type_lowering
from pyir.rewrite import ConversionError
from pyir.scalars import Computes, Predicate, Scalar

ANY = "strided<[?, ?], offset: ?>"


def compiled(text, **options):
    return JIT(pyir.parse(text.replace("ANY", ANY)), **options)


def test_every_sample_is_lowered_to_what_llvm_accepts_or_refused_with_a_reason(mlir, llvmlite):
    lowered, reasons = [], []
    for sample in SAMPLES:
        module = pyir.parse(sample)
        try:
            ConvertToLLVM(full=True).run(module)
        except ConversionError as error:
            reasons += [reason for op, reason in error.failures if op.name.startswith("memref.")]
            module.verify()
            continue
        module.verify()
        if not any(word in sample for word in ("dense_resource", "module")):
            llvmlite.binding.parse_assembly(emit_llvm(module)).verify()
            lowered.append(module.to_text(generic=True))
    assert len(lowered) > 0.7 * len(SAMPLES)
    assert not [reason for reason in reasons if "no pattern" in reason]
    assert None not in mlir.each_or_none(lowered)


def test_copies_between_layouts_and_ranks(llvmlite, numpy):
    jit = compiled("""
    func.func @ranked(%a: memref<?x?xi32, ANY>, %b: memref<?x?xi32, ANY>) {
      memref.copy %a, %b : memref<?x?xi32, ANY> to memref<?x?xi32, ANY>
      return
    }
    func.func @unranked(%a: memref<*xi32>, %b: memref<*xi32>) {
      memref.copy %a, %b : memref<*xi32> to memref<*xi32>
      return
    }""")
    source = numpy.arange(60, dtype="i").reshape(3, 4, 5)
    for name, part in [
        ("ranked", source[::-1, 2, 1::2]),
        ("unranked", source.T[1:]),
        ("unranked", source[0, 0, 3, ...]),
    ]:
        target = numpy.zeros(part.shape[::-1], "i").T
        jit.call(name, part, target)
        assert numpy.array_equal(target, part)


def test_unranked_memrefs_are_reshaped_returned_and_measured(llvmlite, numpy):
    jit = compiled("""
    func.func @reshape(%a: memref<?xf32>, %shape: memref<?xi32>) -> memref<*xf32> {
      %r = memref.reshape %a(%shape) : (memref<?xf32>, memref<?xi32>) -> memref<*xf32>
      return %r : memref<*xf32>
    }
    func.func @measure(%a: memref<?xf32>, %shape: memref<?xi32>, %d: index)
        -> (index, index, memref<?x?xf32>) {
      %u = call @reshape(%a, %shape) : (memref<?xf32>, memref<?xi32>) -> memref<*xf32>
      %rank = memref.rank %u : memref<*xf32>
      %size = memref.dim %u, %d : memref<*xf32>
      %r = memref.cast %u : memref<*xf32> to memref<?x?xf32>
      return %rank, %size, %r : index, index, memref<?x?xf32>
    }""")
    flat = numpy.arange(24, dtype="f")
    assert jit.call("reshape", flat, [2, 3, 4]).tolist() == flat.reshape(2, 3, 4).tolist()
    rank, size, view = jit.call("measure", flat, [4, 6], 1)
    assert (rank, size, view.tolist()) == (2, 6, flat.reshape(4, 6).tolist())


def test_a_collapsed_dimension_ignores_the_stride_of_a_size_of_one(llvmlite, numpy):
    jit = compiled("""func.func @f(%a: memref<?x?xi64, ANY>)
        -> memref<?xi64, strided<[?], offset: ?>> {
      %r = memref.collapse_shape %a [[0, 1]]
          : memref<?x?xi64, ANY> into memref<?xi64, strided<[?], offset: ?>>
      return %r : memref<?xi64, strided<[?], offset: ?>>
    }""")
    table = numpy.arange(12).reshape(3, 4)
    assert jit.call("f", table[:, 1:2]).tolist() == [1, 5, 9]
    assert jit.call("f", table[1:]).tolist() == list(range(4, 12))


def test_allocation_alignment_globals_and_atomics(llvmlite):
    jit = compiled("""
    memref.global "private" @count : memref<f32> = dense<2.0>
    memref.global "private" constant @table : memref<2xindex> = dense<[5, 6]>
    func.func @grow(%x: f32) -> (f32, f32, index, memref<?xindex>) {
      %three = arith.constant 3 : index
      %two = arith.constant 2 : index
      %g = memref.get_global @count : memref<f32>
      %a = memref.atomic_rmw addf %x, %g[] : (f32, memref<f32>) -> f32
      %b = memref.atomic_rmw mulf %x, %g[] : (f32, memref<f32>) -> f32
      %c = memref.generic_atomic_rmw %g[] : memref<f32> {
      ^bb0(%old: f32):
        %new = arith.subf %old, %x : f32
        memref.atomic_yield %new : f32
      }
      %t = memref.get_global @table : memref<2xindex>
      %m = memref.alloc() : memref<2xindex>
      memref.copy %t, %m : memref<2xindex> to memref<2xindex>
      %r = memref.realloc %m(%three) {alignment = 256} : memref<2xindex> to memref<?xindex>
      memref.store %two, %r[%two] : memref<?xindex>
      %p = memref.extract_aligned_pointer_as_index %r : memref<?xindex> -> index
      return %a, %b, %p, %r : f32, f32, index, memref<?xindex>
    }""")
    first, second, address, view = jit.call("grow", 3.0)
    assert (first, second, address % 256, view.tolist()) == (2.0, 5.0, 0, [5, 6, 2])
    assert jit.call("grow", 1.0)[0] == 12.0


@pytest.mark.parametrize("level", [0, 2])
def test_each_round_of_a_loop_gives_its_stack_back(level, llvmlite):
    jit = compiled(
        """func.func @f(%rounds: index, %n: index, %c: i1) -> index {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %r = scf.for %i = %c0 to %rounds step %c1 iter_args(%sum = %c0) -> index {
        %fixed = memref.alloca() : memref<512xindex>
        %sized = memref.alloca(%n) : memref<?xindex>
        memref.store %c1, %fixed[%n] : memref<512xindex>
        memref.store %sum, %sized[%c1] : memref<?xindex>
        %a = memref.load %fixed[%n] : memref<512xindex>
        %b = memref.alloca_scope -> index {
          %x = scf.if %c -> index {
            %v = memref.load %sized[%c1] : memref<?xindex>
            scf.yield %v : index
          } else { scf.yield %c0 : index }
          memref.alloca_scope.return %x : index
        }
        %s = arith.addi %a, %b : index
        scf.yield %s : index
      }
      return %r : index
    }""",
        level=level,
    )
    assert jit.call("f", 100_000, 500, True) == 100_000


def test_a_narrow_counter_does_not_wrap(llvmlite):
    jit = compiled("""func.func @f(%from: i8, %to: i8, %step: i8) -> (i8, i8) {
      %zero = arith.constant 0 : i8
      %a = scf.for %i = %from to %to step %step iter_args(%n = %zero) -> i8 : i8 { scf.yield %i
          : i8 }
      %b = scf.for unsigned %i = %from to %to step %step iter_args(%n = %zero) -> i8 : i8
          { scf.yield %i : i8 }
      return %a, %b : i8, i8
    }""")
    assert jit.call("f", 0, 127, 100) == (100, 100)
    assert jit.call("f", 0, 255, 100) == (0, 200 - 256)


def test_an_index_does_not_wrap_on_a_huge_step(llvmlite):
    jit = compiled("""func.func @f(%from: index, %to: index, %step: index) -> index {
      %last = scf.for %i = %from to %to step %step iter_args(%n = %to) -> index {
        scf.yield %i : index
      }
      return %last : index
    }""")
    assert jit.call("f", 1, 10, 2**63 - 1) == 1


def test_casts_to_unranked_in_a_loop_share_a_descriptor_only_if_none_outlives_its_round(llvmlite):
    jit = compiled("""
    func.func @size(%m: memref<*xi8>) -> index attributes {no_inline} {
      %zero = arith.constant 0 : index
      %size = memref.dim %m, %zero : memref<*xi8>
      return %size : index
    }
    func.func @sum(%m: memref<?xi8>, %n: index) -> index {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %sum = scf.for %i = %zero to %n step %one iter_args(%old = %zero) -> index {
        %u = memref.cast %m : memref<?xi8> to memref<*xi8>
        memref.copy %m, %u : memref<?xi8> to memref<*xi8>
        %size = func.call @size(%u) : (memref<*xi8>) -> index
        %new = arith.addi %old, %size : index
        scf.yield %new : index
      }
      return %sum : index
    }
    func.func @previous(%m: memref<?xi8>, %first: memref<*xi8>, %n: index) -> index {
      %one = arith.constant 1 : index
      %r:2 = scf.for %i = %one to %n step %one iter_args(%old = %first, %s = %n)
          -> (memref<*xi8>, index) {
        %part = memref.subview %m[0] [%i] [1] : memref<?xi8> to memref<?xi8, strided<[1]>>
        %new = memref.cast %part : memref<?xi8, strided<[1]>> to memref<*xi8>
        %size = func.call @size(%old) : (memref<*xi8>) -> index
        scf.yield %new, %size : memref<*xi8>, index
      }
      return %r#1 : index
    }""")
    assert jit.call("sum", bytearray(3), 10**6) == 3 * 10**6
    assert jit.call("previous", bytearray(5), bytearray(), 5) == 3


WRAPPED = """
func.func private @theirs(memref<?xi64>, i64) -> (i64, memref<?xi64>) attributes
    {llvm.emit_c_interface}
func.func private @direct(memref<*xi64>) -> (i64, memref<*xi64>)
func.func @ours(%m: memref<?xi64>) -> (i64, i64) attributes {llvm.emit_c_interface} {
  %c1 = arith.constant 1 : index
  %k = arith.constant 7 : i64
  %r:2 = call @theirs(%m, %k) : (memref<?xi64>, i64) -> (i64, memref<?xi64>)
  %u = memref.cast %r#1 : memref<?xi64> to memref<*xi64>
  %d:2 = call @direct(%u) : (memref<*xi64>) -> (i64, memref<*xi64>)
  %back = memref.cast %d#1 : memref<*xi64> to memref<?xi64>
  %x = memref.load %back[%c1] : memref<?xi64>
  %sum = arith.addi %r#0, %d#0 : i64
  return %sum, %x : i64, i64
}"""
OTHER_SIDE = """
func.func @theirs(%m: memref<?xi64>, %k: i64) -> (i64, memref<?xi64>) attributes
    {llvm.emit_c_interface} {
  return %k, %m : i64, memref<?xi64>
}
func.func @direct(%u: memref<*xi64>) -> (i64, memref<*xi64>) {
  %rank = memref.rank %u : memref<*xi64>
  %n = arith.index_cast %rank : index to i64
  return %n, %u : i64, memref<*xi64>
}"""


def test_an_object_file_links_with_what_mlir_compiled(mlir, llvmlite, tmp_path):
    (tmp_path / "ours.o").write_bytes(emit_object(pyir.parse(WRAPPED)))
    (tmp_path / "theirs.ll").write_text(mlir.translate(mlir.lower(OTHER_SIDE)))
    mlir.clang(
        "-w",
        "-shared",
        "-fPIC",
        tmp_path / "ours.o",
        tmp_path / "theirs.ll",
        "-o",
        tmp_path / "a.so",
    )
    data, results = (ctypes.c_int64 * 2)(10, 20), (ctypes.c_int64 * 2)()
    descriptor = (ctypes.c_int64 * 5)(0, ctypes.addressof(data), 0, 2, 1)
    ctypes.CDLL(tmp_path / "a.so")._mlir_ciface_ours(results, descriptor)
    assert list(results) == [8, 20]


@pytest.mark.parametrize("name", ["linalg_cf", "linalg_scf"])
def test_the_linalg_programs_lower_to_what_llvm_accepts(name, corpus, llvmlite):
    module = pyir.parse(corpus.program(name))
    ConvertToLLVM(full=True).run(module)
    llvmlite.binding.parse_assembly(emit_llvm(module)).verify()


def test_linalg_and_affine_are_lowered_on_the_way(llvmlite, numpy):
    jit = compiled("""func.func @f(%a: memref<2x3xf64>, %b: memref<3x2xf64>, %c: memref<2x2xf64>) {
      linalg.matmul ins(%a, %b : memref<2x3xf64>, memref<3x2xf64>) outs(%c : memref<2x2xf64>)
      affine.for %i = 0 to 2 {
        %x = affine.load %c[%i, 1 - %i] : memref<2x2xf64>
        %y = math.sqrt %x : f64
        affine.store %y, %c[%i, 1 - %i] : memref<2x2xf64>
      }
      return
    }""")
    a, b, c = numpy.arange(6.0).reshape(2, 3), numpy.ones((3, 2)), numpy.zeros((2, 2))
    jit.call("f", a, b, c)
    assert c.tolist() == [[3, 3**0.5], [12**0.5, 12]]


COMPLEX = {
    "add": lambda a, b: a + b, "sub": lambda a, b: a - b, "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b, "pow": lambda a, b: a**b, "neg": lambda a: -a,
    "atan2": lambda a, b: -1j * cmath.log((b + 1j * a) / cmath.sqrt(a * a + b * b)),
    "conj": lambda a: a.conjugate(), "sign": lambda a: a / abs(a), "exp": lambda a: cmath.exp(a),
    "expm1": lambda a: cmath.exp(a) - 1, "log1p": lambda a: cmath.log(1 + a),
    "rsqrt": lambda a: a**-0.5, "tanh": lambda a: cmath.tanh(a),
}  # fmt: skip


@pytest.mark.parametrize("type", ["complex<f32>", "complex<f64>"])
def test_complex_numbers(type, llvmlite):
    functions = (
        f"""func.func @{name}(%a: T, %b: T) -> T {{
          %r = complex.{name} {", ".join(["%a", "%b"][: f.__code__.co_argcount])} : T
          return %r : T }}""".replace("T", type)
        for name, f in COMPLEX.items()
    )
    jit = compiled("".join(functions), level=0)
    for name, function in COMPLEX.items():
        for pair in (1.5 - 2j, 0.25 + 3j), (0.125 + 0.0625j, -2 + 1j):
            expected = function(*pair[: function.__code__.co_argcount])
            assert jit.call(name, *pair) == pytest.approx(expected, rel=1e-5), name


V, M = "vector<2x3xi32>", "memref<?x?xi32>"
R, MASKED = "vector<3xi32>", "vector<3xi1>, vector<3xi32>"
VECTORS = {
    f"vector.interleave %row, %row : {R} -> vector<6xi32> -> vector<6xi32>":
        lambda v, m: v[1].repeat(2),
    f"vector.insert_strided_slice %row, %v {{offsets = [0, 0], strides = [1]}} : {R} into {V} "
    f"-> {V}": lambda v, m: v[[1, 1]],
    f"vector.gather %m[%one, %one] [%steps], %mask, %row : {M}, {R}, {MASKED} into {R} -> {R}":
        lambda v, m: [m[1, 3], *v[1, 1:]],
    f"vector.expandload %m[%one, %one], %mask, %row : {M}, {MASKED} into {R} -> {R}":
        lambda v, m: [m[1, 1], *v[1, 1:]],
    "vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, "
    'affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %v, %row, %pair '
    f": {V}, {R} into vector<2xi32> -> vector<2xi32>": lambda v, m: v @ v[1] + [7, 8],
    f"vector.transpose %v, [1, 0] : {V} to vector<3x2xi32> -> vector<3x2xi32>": lambda v, m: v.T,
    f"vector.shape_cast %v : {V} to vector<6xi32> -> vector<6xi32>": lambda v, m: v,
    f"vector.broadcast %row : vector<3xi32> to {V} -> {V}": lambda v, m: v[[1, 1]],
    f"vector.extract %v[%one, 2] : i32 from {V} -> i32": lambda v, m: v[1, 2],
    f"vector.extract %v[1, 0] : i32 from {V} -> i32": lambda v, m: v[1, 0],
    f"vector.insert %zero, %v[1, 2] : i32 into {V} -> {V}": lambda v, m: v * [[1] * 3, [1, 1, 0]],
    f"vector.insert %row, %v[0] : vector<3xi32> into {V} -> {V}": lambda v, m: v[[1, 1]],
    f"vector.shuffle %v, %v [3, 0] : {V}, {V} -> {V}": lambda v, m: v[::-1],
    "vector.reduction <maxsi>, %row : vector<3xi32> into i32 -> i32": lambda v, m: v[1].max(),
    f"vector.multi_reduction <add>, %v, %row [0] : {V} to vector<3xi32> -> vector<3xi32>":
        lambda v, m: v.sum(0) + v[1],
    "vector.outerproduct %row, %row : vector<3xi32>, vector<3xi32> -> vector<3x3xi32>":
        lambda v, m: v[1, :, None] * v[1],
    f"vector.extract_strided_slice %v {{offsets = [1, 1], sizes = [1, 2], strides = [1, "
    f"1]}} : {V} to vector<1x2xi32> -> vector<1x2xi32>":
        lambda v, m: v[1, 1:],
    f"vector.load %m[%one, %one] : {M}, {V} -> {V}": lambda v, m: m[1:3, 1:4],
    f"vector.transfer_read %m[%one, %one], %zero {{permutation_map = affine_map<(i, j) -> "
    f"(j, i)>}} : {M}, {V} -> {V}":
        lambda v, m: m[[1, 2, 0], 1:3].T * [1, 1, 0],
    f"vector.maskedload %m[%one, %one], %mask, %row : {M}, vector<3xi1>, vector<3xi32> into "
    "vector<3xi32> -> vector<3xi32>":
        lambda v, m: v[1] * [0, 1, 1] + m[1, 1:] * [1, 0, 0],
}  # fmt: skip


def test_vectors(llvmlite, numpy):
    functions = []
    for number, case in enumerate(VECTORS):
        text, _, type = case.rpartition(" -> ")
        functions.append(f"""func.func @f{number}(%v: {V}, %m: {M}, %one: index, %zero: i32) ->
            {type} {{
          %row = vector.extract %v[1] : vector<3xi32> from {V}
          %mask = vector.create_mask %one : vector<3xi1>
          %steps = arith.constant dense<[2, 0, 1]> : {R}
          %pair = arith.constant dense<[7, 8]> : vector<2xi32>
          %r = {text}
          return %r : {type} }}""")
    jit = compiled("".join(functions), level=0)
    v, m = numpy.array([[1, 2, 3], [4, 6, 5]], "i"), numpy.arange(10, 22, dtype="i").reshape(3, 4)
    for number, (case, expected) in enumerate(VECTORS.items()):
        got = jit.call(f"f{number}", v.tolist(), m, 1, 0)
        assert numpy.ravel(got).tolist() == numpy.ravel(expected(v, m)).tolist(), case


def test_vectors_are_stored_and_scanned(llvmlite, numpy):
    jit = compiled(f"""func.func @f(%v: {V}, %m: {M}, %i: index, %j: index) -> ({V}, {R}, {V}) {{
      %c0 = arith.constant 0 : index
      %row = vector.extract %v[0] : {R} from {V}
      %mask = arith.constant dense<[true, false, true]> : vector<3xi1>
      vector.transfer_write %v, %m[%i, %j] : {V}, {M}
      vector.compressstore %m[%c0, %c0], %mask, %row : {M}, {MASKED}
      vector.maskedstore %m[%i, %c0], %mask, %row : {M}, {MASKED}
      %a:2 = vector.scan <add>, %v, %row {{inclusive = true, reduction_dim = 0}} : {V}, {R}
      %b:2 = vector.scan <add>, %v, %row {{inclusive = false, reduction_dim = 0}} : {V}, {R}
      return %a#0, %a#1, %b#0 : {V}, {R}, {V}
    }}""")
    m = numpy.zeros((3, 5), "i")
    scans = jit.call("f", [[1, 2, 3], [4, 5, 6]], m[:2], 1, 3)
    assert m.tolist() == [[1, 3, 0, 0, 0], [1, 0, 3, 1, 2], [0] * 5]
    assert scans == ((1, 2, 3, 5, 7, 9), (5, 7, 9), (1, 2, 3, 2, 4, 6))


class Define(Op, name="plain.define", traits=[ir.FunctionLike("body")]):
    sym_name: str
    body = region()


class Give(Op, name="plain.give", traits=[ir.ReturnLike]):
    values: Values


class Apply(Op, name="plain.apply", traits=[ir.CallLike("callee", "arguments")]):
    callee: str = ir.attribute(ir.SymbolRefAttr)
    arguments: Values
    results: Results


class Number(Op, name="plain.number", traits=[ir.ConstantLike]):
    value: ir.Attribute
    result: Result


class Plus(Op, name="plain.plus", traits=[Computes(Scalar.ADD)]):
    lhs: Value
    rhs: Value
    result: Result


class Less(Op, name="plain.less", traits=[Computes(Scalar.COMPARE, predicate=Predicate.SLT)]):
    lhs: Value
    rhs: Value
    result: Result


class Variable(Op, name="plain.variable", traits=[ir.AllocatesSlot(initial="value")]):
    value: Value
    result: Result


class Get(Op, name="plain.get", traits=[ir.Loads("place")]):
    place: Value
    result: Result


class Set(Op, name="plain.set", traits=[ir.Stores("value", "place")]):
    value: Value
    place: Value


class Jump(Op, name="plain.jump", traits=[ir.Terminator]):
    to: Edge


class Pick(Op, name="plain.pick", traits=[ir.Terminator, ir.BranchOn("key", "keys")]):
    key: Value
    keys: Sequence[int]
    default: Edge
    case: Edge


class When(
    Op,
    name="plain.when",
    traits=[ir.RecursiveEffects, ir.RegionFlow(["then", None]), ir.BranchOn("test")],
):
    test: Value
    then = region()


class Repeat(
    Op,
    name="plain.repeat",
    traits=[ir.RecursiveEffects, ir.LoopLike("body", bounds=("low", "high", "step"))],
):
    low: Value
    high: Value
    step: Value
    body = region()


def test_a_dialect_that_only_states_facts_is_compiled(llvmlite):
    jit = compiled("""
    "plain.define"() <{sym_name = "twice"}> ({ ^entry(%x: i32):
      %y = "plain.plus"(%x, %x) : (i32, i32) -> i32
      "plain.give"(%y) : (i32) -> ()
    }) : () -> ()
    "plain.define"() <{sym_name = "f"}> ({ ^entry(%n: i32, %limit: i32):
      %one = "plain.number"() <{value = 1 : i32}> : () -> i32
      %v = "plain.variable"(%one) : (i32) -> !plain.place
      "plain.repeat"(%one, %n, %one) ({ ^body(%i: i32):
        %old = "plain.get"(%v) : (!plain.place) -> i32
        %small = "plain.less"(%old, %limit) : (i32, i32) -> i1
        "plain.when"(%small) ({
          %new = "plain.apply"(%old) <{callee = @twice}> : (i32) -> i32
          "plain.set"(%new, %v) : (i32, !plain.place) -> ()
          "plain.give"() : () -> ()
        }) : (i1) -> ()
        "plain.give"() : () -> ()
      }) : (i32, i32, i32) -> ()
      %r = "plain.get"(%v) : (!plain.place) -> i32
      "plain.pick"(%n, %r)[^end, ^seven] <{keys = array<i64: 7>,
          operandSegmentSizes = array<i32: 1, 1, 0>}> : (i32, i32) -> ()
    ^seven:
      "plain.jump"(%n)[^end] : (i32) -> ()
    ^end(%result: i32):
      "plain.give"(%result) : (i32) -> ()
    }) : () -> ()""")
    assert [jit.call("f", *each) for each in [(4, 100), (20, 100), (7, 100)]] == [8, 128, 7]


def test_a_slot_has_room_for_what_a_function_lowered_before_it_stores(monkeypatch):
    class Address(ir.ParametrizedType, name="plain.address"):
        pass

    monkeypatch.setattr("pyir.native._to_llvm._type_rules", {})
    type_lowering(lambda type: llvm.ptr if isinstance(type, Address) else None)
    module = pyir.parse("""
    func.func @set(%place: !plain.address, %wide: i64) {
      "plain.set"(%wide, %place) : (i64, !plain.address) -> ()
      return
    }
    func.func @f(%narrow: i8, %wide: i64) {
      %place = "plain.variable"(%narrow) : (i8) -> !plain.address
      call @set(%place, %wide) : (!plain.address, i64) -> ()
      return
    }""")
    ConvertToLLVM().run(module)
    assert "alloca i64" in emit_llvm(module)


def test_what_cannot_be_lowered_stays_between_casts_unless_all_must_go():
    text = """func.func @f(%i: index, %m: memref<4xf32>, %x: f8E5M2) -> index {
      %j = "other.op"(%i, %m) : (index, memref<4xf32>) -> index
      %y = arith.addf %x, %x : f8E5M2
      %k = arith.addi %j, %j : index
      return %k : index
    }
    func.func @g(%t: tensor<2xi32>, %a: i32) -> i32 { return %a : i32 }"""
    module = pyir.parse(text)
    assert ConvertToLLVM().run(module)
    module.verify()
    assert {op.name for op in module.body.walk() if not op.name.startswith("llvm.")} == {
        *(
            "other.op",
            "arith.addf",
            "func.func",
            "func.return",
            "builtin.unrealized_conversion_cast",
        )
    }
    with pytest.raises(
        ConversionError, match=r"(?s)other.op.*no arithmetic on f8E5M2.*type tensor<2xi32>"
    ):
        ConvertToLLVM(full=True).run(pyir.parse(text))
