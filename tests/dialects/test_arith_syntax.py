"""builtin, func, arith and cf accept, refuse and print what MLIR does."""

import itertools
import re
import subprocess

import pytest

import pyir
from pyir.dialects import arith, builtin, cf, func
from pyir.ir import InsertionPoint, VectorType, f32, i1, i8, i32, i64, index

EVERY_OP = """\
module @outer attributes {test.flag} {
  func.func private @external(i32 {test.a}) -> (i32 {test.b}, f32)
  func.func nested @"odd name"() attributes {no_inline, note = 1 : i64} {
    return
  }
  func.func @calls(%arg0: i32 {test.a}) -> ((i32) -> (i32, f32)) {
    %0:2 = call @external(%arg0) {no_inline} : (i32) -> (i32, f32)
    %f = constant @external : (i32) -> (i32, f32)
    %1:2 = call_indirect %f(%0#0) : (i32) -> (i32, f32)
    %2 = builtin.unrealized_conversion_cast %1#0, %1#1 : i32, f32 to !demo.pair
    %3:2 = builtin.unrealized_conversion_cast to i1, i8 {note}
    return {note} %f : (i32) -> (i32, f32)
  }
  func.func @constants() {
    %true = arith.constant true
    %c-1_i8 = arith.constant -1 : i8
    %c7 = arith.constant {note} 7 : index
    %cst = arith.constant 1.500000e+00 : bf16
    %cst_0 = arith.constant dense<1> : vector<[2]xi32>
    return
  }
  func.func @integers(%arg0: i32, %arg1: vector<2xindex>, %arg2: i1, %arg3: tensor<?xi8>) {
    %0 = arith.addi %arg0, %arg0 overflow<nsw, nuw> : i32
    %1 = arith.shli %arg1, %arg1 overflow<nuw> {note} : vector<2xindex>
    %2 = arith.divsi %arg0, %arg0 exact : i32
    %3 = arith.shrui %arg3, %arg3 : tensor<?xi8>
    %sum, %overflow = arith.addui_extended %arg1, %arg1 : vector<2xindex>, vector<2xi1>
    %low, %high = arith.mulsi_extended %arg0, %arg0 : i32
    %4 = arith.cmpi uge, %arg1, %arg1 : vector<2xindex>
    %5 = arith.select %4, %arg1, %sum : vector<2xi1>, vector<2xindex>
    %6 = arith.select %arg2, %arg1, %sum {note} : vector<2xindex>
    %7 = arith.trunci %arg0 overflow<nsw> : i32 to i1
    %8 = arith.index_castui %arg1 : vector<2xindex> to vector<2xi8>
    return
  }
  func.func @floats(%arg0: f32, %arg1: f8E8M0FNU) {
    %0 = arith.negf %arg0 fastmath<fast> : f32
    %1 = arith.maxnumf %arg0, %0 fastmath<nnan,ninf> : f32
    %2 = arith.cmpf true, %arg0, %0 fastmath<nsz> : f32
    %3 = arith.extf %arg0 fastmath<none> : f32 to f64
    %4 = arith.truncf %arg0 to_nearest_even fastmath<contract> : f32 to f16
    %5 = arith.truncf %arg0 fastmath<contract> : f32 to f16
    %6 = arith.scaling_truncf %arg0, %arg1 toward_zero : f32, f8E8M0FNU to f4E2M1FN
    %7 = arith.scaling_extf %6, %arg1 : f4E2M1FN, f8E8M0FNU to f32
    return
  }
  func.func @branches(%arg0: i1, %arg1: i32) {
    cf.assert %arg0, "it\\0Aholds" {note}
    cf.cond_br %arg0 weights([1, 9]), ^bb1(%arg1 : i32), ^bb2 {note}
  ^bb1(%0: i32):  // 3 preds: ^bb0, ^bb1, ^bb2
    cf.switch %0 : i32, [
      default: ^bb2,
      4294967295: ^bb1(%arg1 : i32),
      3: ^bb3
    ] {note}
  ^bb2:  // 2 preds: ^bb0, ^bb1
    cf.switch %arg0 : i1, [
      default: ^bb1(%arg1 : i32)]
  ^bb3:  // 2 preds: ^bb1, ^bb3
    cf.br ^bb3 {note}
  }
  module {
  }
}
"""


def in_function(body, arguments="%a: i32, %c: i1"):
    return f"func.func @f({arguments}) {{\n{body}\n}}"


def switch(properties):
    return in_function(
        f'"cf.switch"(%a)[^b, ^b] <{{case_operand_segments = array<i32: 0>, {properties}'
        "operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()\n^b: return"
    )


CALLEE = "func.func private @g(i32) -> i32\n"
INVALID = {
    "func.func @f() -> i32 { return }": "but @f returns",
    "func.func @f(%a: i8) -> i32 { return %a : i8 }": "but @f returns",
    '"test.op"() ({ func.return }) : () -> ()': "expects parent op",
    "func.func @f()": "cannot have public visibility",
    "func.func private @f(i32 {plain})": "only have dialect attributes",
    "func.func private @f() -> (i32 {plain})": "only have dialect attributes",
    "func.func private @f(i32) attributes {arg_attrs = [{}, {}]}": "attributes for 2",
    'func.func @f() attributes {sym_name = "g"} { return }': "sym_name",
    "func.func private @f() attributes {function_type = () -> ()}": "function_type",
    '"func.func"() <{sym_name = "f", function_type = (i8) -> ()}> ({ func.return }) : () -> ()': (
        "its signature has"
    ),
    "module attributes {plain} {}": "dialect-prefixed",
    '"builtin.module"() ({}) : () -> ()': "empty",
    '"builtin.unrealized_conversion_cast"() : () -> ()': "at least one result",
    in_function("call @missing() : () -> ()\nreturn"): "does not reference a valid function",
    CALLEE + in_function("%0 = call @g(%c) : (i1) -> i32\nreturn"): "but @g takes",
    CALLEE + in_function("call @g(%a) : (i32) -> ()\nreturn"): "but @g returns",
    CALLEE + in_function("%0 = constant @g : () -> ()\nreturn"): "mismatched type",
    in_function('"func.call_indirect"(%f) : ((i8) -> ()) -> ()\nreturn', "%f: (i8) -> ()"): "takes",
    in_function("call_indirect %a() : i32\nreturn"): "function type",
    '%0 = "arith.constant"() <{value = 1 : i8}> : () -> i32': "must have type 'i8'",
    "%0 = arith.constant 1 : ui8": "signless",
    '%0 = arith.constant "text" : i8': "signless integer, a float or elements",
    "%0 = arith.constant dense<[1, 2]> : vector<[2]xi8>": "splat",
    in_function("%0 = arith.cmpi olt, %a, %a : i32\nreturn"): "slt",
    in_function("%0 = arith.addi %a, %a overflow<fast> : i32\nreturn"): "nsw",
    in_function("cf.cond_br %a, ^b, ^b\n^b: return"): "i1",
    in_function("cf.cond_br %c weights([1]), ^b, ^b\n^b: return"): "two weights",
    in_function("cf.cond_br %c weights([0, 0]), ^b, ^b\n^b: return"): "not both zero",
    in_function("cf.br ^b(%a : i32)\n^b(%x: i8): return"): "type",
    switch("case_values = dense<1> : vector<2xi32>, "): "2 case values",
    switch("case_values = dense<1> : vector<1xi8>, "): "the case values have type",
}


def test_every_op_prints_as_it_was_written():
    module = pyir.parse(EVERY_OP)
    assert str(module) == EVERY_OP
    assert str(pyir.parse(module.to_text(generic=True))) == EVERY_OP


def test_mlir_prints_the_same(mlir):
    assert mlir.opt(EVERY_OP).rstrip() == EVERY_OP.rstrip()
    assert mlir.generic(EVERY_OP).rstrip() == pyir.parse(EVERY_OP).to_text(generic=True).rstrip()


def test_a_constant_of_any_length_is_printed():
    digits = "1" * 5000
    text = str(pyir.parse(f"%0 = arith.constant {digits} : i20000"))
    assert f"%c{digits}_i20000 = arith.constant {digits} : i20000" in text


@pytest.mark.parametrize(("text", "message"), INVALID.items())
def test_invalid_use_is_refused(text, message):
    with pytest.raises(pyir.IRError, match=re.escape(message)):
        pyir.parse(text)


def accepted_by_mlir(mlir, chunks):
    """The indices of the chunks that mlir-opt accepts, from one run."""
    marked = [f'"test.chunk{number}"() : () -> ()\n{text}' for number, text in enumerate(chunks)]
    done = subprocess.run(
        [mlir.bin / "mlir-opt", "--allow-unregistered-dialect", "--split-input-file"],
        input="\n// -----\n".join(marked),
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 1), done.stderr[-2000:]
    return set(map(int, re.findall(r"test\.chunk(\d+)", done.stdout)))


def test_mlir_refuses_the_same_uses(mlir):
    assert accepted_by_mlir(mlir, ["", *INVALID]) == {0}


SCALARS = ["i1", "i32", "si32", "index", "f16", "bf16", "f32"]
SHAPED_PAIRS = [
    ("i1", "vector<2xi32>"),
    ("vector<2xi32>", "vector<2xi1>"),
    ("vector<2xi1>", "vector<2xi32>"),
    ("vector<2xi1>", "vector<3xi32>"),
    ("vector<2xi1>", "vector<[2]xi32>"),
    ("vector<2xi1>", "tensor<2xi32>"),
    ("tensor<?xi1>", "tensor<?xi32>"),
    ("tensor<?xi32>", "tensor<2xf32>"),
    ("memref<2xi32>", "memref<?xindex>"),
    ("memref<2xi32>", "memref<3xindex>"),
    ("memref<2xi32>", "memref<2xf32>"),
    ("memref<2xi32>", "tensor<2xf32>"),
]
CASTS = ["extui", "trunci", "extf", "truncf", "sitofp", "fptoui", "index_cast", "bitcast"]


def generic_use(name, operands, result, properties=""):
    arguments = ", ".join(f"%{number}: {type}" for number, type in enumerate(operands))
    values = ", ".join(f"%{number}" for number in range(len(operands)))
    signature = f"({', '.join(operands)}) -> {result}"
    return in_function(
        f'%r = "arith.{name}"({values}) {properties}: {signature}\nreturn', arguments
    )


def is_valid(text):
    try:
        pyir.parse(text)
    except pyir.IRError:
        return False
    return True


def test_the_same_types_are_accepted_as_by_mlir(mlir):
    pairs = [*itertools.product(SCALARS, SCALARS), *SHAPED_PAIRS]
    uses = [generic_use(name, [a], b) for name in CASTS for a, b in pairs]
    uses += [generic_use(name, [a, a], a) for name in ("addi", "divf") for a in dict(pairs)]
    uses += [generic_use("cmpi", [a, a], b, "<{predicate = 0}>") for a, b in pairs]
    uses += [generic_use("select", [a, b, b], b) for a, b in pairs if "<" in b]
    accepted = accepted_by_mlir(mlir, uses)
    assert 30 < len(accepted) < len(uses) / 2
    assert [use for number, use in enumerate(uses) if is_valid(use) != (number in accepted)] == []


@pytest.mark.parametrize(
    ("op", "divisor", "is_pure"),
    [("divsi", 2, True), ("divsi", -1, False), ("divui", -1, True), ("remui", 0, False)],
)
def test_a_division_is_speculatable_only_by_a_safe_constant(op, divisor, is_pure):
    body = f"%k = arith.constant {divisor} : i32\n%0 = arith.{op} %a, %k : i32\n"
    module = pyir.parse(in_function(f"{body}%1 = arith.{op} %k, %a : i32\nreturn"))
    assert [pyir.analysis.is_pure(each) for each in module.walk(f"arith.{op}")] == [is_pure, False]


def test_constructors_build_what_the_text_says():
    module = builtin.Module()
    with InsertionPoint(module.body):
        func.Func.declaration("next", [i64], [i64])
        function = func.Func("f", [i32], [i64])
    loop, done = function.body.add_block([i64]), function.body.add_block([i64])
    with InsertionPoint(function.entry_block):
        arith.Constant([1, 2], VectorType([2], i8))
        arith.Constant(1, f32)
        cf.Branch(loop(arith.ExtSI(function.arguments[0], i64)))
    with InsertionPoint(loop):
        step = func.CallIndirect(func.Constant("next"), [func.Call("next", loop.arguments)])
        total = arith.AddI(step, arith.Constant(1), overflow=arith.Overflow("nsw"))
        cf.Switch(arith.CmpI("slt", step, total), loop(total), {True: done(step)})
    with InsertionPoint(done):
        func.Return(done.arguments)
    module.verify()
    assert module.is_equivalent(
        pyir.parse("""
        func.func private @next(i64) -> i64
        func.func @f(%x: i32) -> i64 {
          %v = arith.constant dense<[1, 2]> : vector<2xi8>
          %w = arith.constant 1.0 : f32
          %wide = arith.extsi %x : i32 to i64
          cf.br ^loop(%wide : i64)
        ^loop(%i: i64):
          %f = constant @next : (i64) -> i64
          %once = call @next(%i) : (i64) -> i64
          %step = call_indirect %f(%once) : (i64) -> i64
          %one = arith.constant 1 : i64
          %total = arith.addi %step, %one overflow<nsw> : i64
          %less = arith.cmpi slt, %step, %total : i64
          cf.switch %less : i1, [default: ^loop(%total : i64), 1: ^done(%step : i64)]
        ^done(%r: i64):
          return %r : i64
        }""")
    )


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda x: arith.Constant(256, i8), ValueError, "out of range"),
        (lambda x: arith.Constant(1.5, i8), TypeError, "integer"),
        (lambda x: arith.Constant("one"), TypeError, "signless integer, a float"),
        (lambda x: arith.AddI(x, arith.Constant(0, index)), TypeError, "to go with 'lhs'"),
        (lambda x: arith.AddF(x, x), TypeError, "floating-point-like"),
        (lambda x: arith.CmpI("less", x, x), ValueError, "one of eq, ne"),
        (lambda x: arith.ExtSI(x, i1), TypeError, "must be wider"),
        (lambda x: arith.IndexCast(x, i64), TypeError, "index"),
        (lambda x: func.Call("missing"), pyir.IRError, "pass the result types"),
        (lambda x: func.Call("f", [x, x]), TypeError, "@f takes"),
        (lambda x: func.Func("g", visibility="secret"), ValueError, "private"),
    ],
)
def test_a_wrong_call_of_a_constructor_is_reported_at_once(build, error, message):
    module = pyir.parse("func.func @f(%a: i32) { return }")
    block = module.lookup_symbol("f").entry_block
    with InsertionPoint.at_start(block), pytest.raises(error, match=message):
        build(block.arguments[0])
    module.verify()
