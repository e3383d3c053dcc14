"""StableHLO and CHLO, with jaxlib as the judge of their syntax."""

import importlib
import json
import lzma
import os
import runpy
from pathlib import Path

import pytest
from support import ROOT, unavailable

import pyir
from pyir.dialects import func, stablehlo
from pyir.ir import Dialect, InsertionPoint, RankedTensorType, f32, i1
from pyir.passes import Canonicalize, Optimize

SAMPLES = (ROOT / "tests" / "data" / "stablehlo.mlir").read_text()


@pytest.fixture(scope="module")
def reread():
    """A function that gives jaxlib's form of a text."""
    if not importlib.util.find_spec("jax"):
        unavailable("needs JAX")
    context = importlib.import_module("jax._src.interpreters.mlir").make_ir_context()
    module_class = importlib.import_module("jaxlib.mlir.ir").Module

    def reread(text, generic=True):
        return module_class.parse(text, context).operation.get_asm(print_generic_op_form=generic)

    return reread


def same_ir(first, second):
    return pyir.parse(first).to_text(generic=True) == pyir.parse(second).to_text(generic=True)


def every_op():
    """The samples, and a use of each elementwise op that they leave out."""
    module = pyir.parse(SAMPLES)
    used, lines = {op.name for op in module.walk()}, []
    integers = ["and", "or", "xor", "not", "popcnt", "count_leading_zeros", "shift", "mulhi"]
    for name, kind in {**Dialect.find("stablehlo").ops, **Dialect.find("chlo").ops}.items():
        word = name.partition(".")[2].removeprefix("broadcast_")
        if name in used or "quantize" in name:
            continue
        value = "%i" if word.startswith(tuple(integers)) else "%z" if "kernel" in word else "%f"
        type = {"%i": "tensor<i8>", "%f": "tensor<f32>", "%z": "tensor<complex<f32>>"}[value]
        returned = {"is_": "tensor<i1>", "com": "tensor<complex<f32>>"}.get(word[:3], type)
        count = 2 if "lhs" in kind.__match_args__ else 1
        operands, types = ", ".join([value] * count), ", ".join([type] * count)
        lines.append(f'%r{len(lines)} = "{name}"({operands}) : ({types}) -> {returned}')
    signature = "%i: tensor<i8>, %f: tensor<f32>, %z: tensor<complex<f32>>"
    return SAMPLES + "\n".join([f"func.func @rest({signature}) {{", *lines, "return }"])


@pytest.mark.parametrize("dialect", ["stablehlo", "chlo"])
def test_the_ops_are_those_of_jaxlib(reread, dialect):
    module = importlib.import_module(f"jaxlib.mlir.dialects.{dialect}")
    names = {getattr(each, "OPERATION_NAME", None) for each in vars(module).values()} - {None}
    assert sorted(Dialect.find(dialect).ops) == sorted(names)


def test_each_op_is_read_and_written_as_jaxlib_does(reread):
    text = every_op()
    generic, printed = reread(text), str(pyir.parse(text))
    assert pyir.parse(text).to_text(generic=True) == pyir.parse(generic).to_text(generic=True)
    assert same_ir(printed, generic) and same_ir(reread(text, False), generic)
    assert reread(printed) == generic
    assert printed.count('"stablehlo.') == reread(text, False).count('"stablehlo.')


def test_a_quantized_constant_reads_back():
    quantized = "tensor<!quant.uniform<i8:f32, 1.0>>"
    text = f"""%c = stablehlo.constant() <{{value = dense<1> : tensor<i8>}}> : () -> {quantized}
        %0 = stablehlo.uniform_dequantize %c : ({quantized}) -> tensor<f32>"""
    printed = str(pyir.parse(text))
    assert '"' not in printed and same_ir(printed, text)


def test_a_loop_whose_regions_name_their_arguments_differently_reads_back():
    text = """!b = tensor<i1>
        %x = stablehlo.constant dense<true> : !b
        %r = "stablehlo.while"(%x) ({ ^a(%first: !b): stablehlo.return %first : !b },
          { ^a(%second: !b): stablehlo.return %second : !b })
          : (!b) -> !b"""
    assert same_ir(str(pyir.parse(text, keep_names=True)), text)


def test_stablehlos_own_tests_are_read_as_written(corpus, reread):
    path = Path(os.environ["PYIR_CORPUS"], "suites", "stablehlo.jsonl.xz")
    chunks = [json.loads(line) for line in lzma.decompress(path.read_bytes()).splitlines()]
    wrong = []
    for chunk in chunks:
        module = pyir.parse(chunk["written"])
        texts = chunk["written"], str(module), reread(str(module))
        Optimize().run(module)
        reread(str(module))
        if not all(same_ir(text, chunk["generic"]) for text in texts):
            wrong.append(chunk["file"])
    assert len(chunks) > 100 and wrong == []


def test_the_jax_program_is_read_as_written_and_optimised(corpus, reread):
    module = pyir.parse(corpus.program("jax_transformer.custom"))
    assert same_ir(str(module), corpus.program("jax_transformer.reread"))
    before = len(list(module.walk()))
    Optimize().run(module)
    assert same_ir(reread(str(module)), str(module))
    assert len(list(module.walk())) < before


def test_jax_gets_the_same_numbers_from_the_example(reread, capsys):
    runpy.run_path(str(ROOT / "examples" / "jax_round_trip.py"), run_name="__main__")
    assert capsys.readouterr().out.endswith("the same\nrsqrt is used: True\n")


def test_constructors_infer_the_result():
    module = pyir.parse("func.func private @f()")
    with InsertionPoint(module.body):
        function = func.Func("g", [RankedTensorType([2, 3], f32)])
    with InsertionPoint(function.entry_block):
        (x,) = function.arguments
        turned = stablehlo.Transpose(x, [1, 0])
        product = stablehlo.Dot(x, turned)
        test = stablehlo.Compare(product, product, stablehlo.ComparisonDirection.LT)
        with pytest.raises(TypeError, match=r"Add\(\) expects a second operand"):
            stablehlo.Add(x, turned)
        with pytest.raises(TypeError, match="needs the result's type"):
            stablehlo.Reshape(x)
        func.Return()
    assert test.result.type is RankedTensorType([2, 2], i1)
    assert len(function.entry_block.operations) == 4
    module.verify()


def function(body, returned):
    return pyir.parse(f"""!m = tensor<2x2xf32>
        func.func @f(%m: !m, %d: tensor<?x?xf32>, %s: tensor<f32>) -> {returned} {{
          %two = stablehlo.constant dense<2.0> : !m
          %yes = stablehlo.constant dense<true> : tensor<i1>
          %r = {body}
          return %r : {returned} }}""")


@pytest.mark.parametrize(
    ("body", "returned", "message"),
    [
        ("stablehlo.add %m, %s : (!m, tensor<f32>) -> !m", "!m", "second operand"),
        ("stablehlo.tanh %m : (!m) -> tensor<2x2xi8>", "tensor<2x2xi8>", "should have a result"),
        ("stablehlo.transpose %m, dims = [0, 0] : (!m) -> !m", "!m", "distinct dimensions"),
        ("stablehlo.reshape %s : (tensor<f32>) -> !m", "!m", "cannot make"),
        ("stablehlo.slice %m [0:3, 0:2] : (!m) -> !m", "!m", "cannot take 0:3:1"),
        ("stablehlo.concatenate %m, %m, dim = 0 : (!m, !m) -> !m", "!m", "tensor<4x2xf32>"),
        ("stablehlo.broadcast_in_dim %m, dims = [0] : (!m) -> !m", "!m", "expects 2 dimensions"),
        ('"stablehlo.case"(%yes) : (tensor<i1>) -> !m', "!m", "tensor<i32>"),
    ],
)
def test_a_wrong_op_does_not_verify(body, returned, message):
    with pytest.raises(pyir.VerificationError, match=message):
        function(body, returned)


PAD = """stablehlo.pad %m, %s, low = [{}, 0], high = [{}, 0], interior = [0, 0]
    : (!m, tensor<f32>) -> !m"""
IF = '"stablehlo.if"({}) ({{ stablehlo.return %m : !m }}, {{ stablehlo.return %two : !m }})'


@pytest.mark.parametrize(
    ("body", "left"),
    [
        ("stablehlo.convert %m : !m", ""),
        ("stablehlo.reshape %m : (!m) -> !m", ""),
        ("stablehlo.transpose %m, dims = [0, 1] : (!m) -> !m", ""),
        ("stablehlo.transpose %m, dims = [1, 0] : (!m) -> !m", "transpose"),
        ("stablehlo.transpose %two, dims = [1, 0] : (!m) -> !m", "constant"),
        ("stablehlo.broadcast_in_dim %m, dims = [0, 1] : (!m) -> !m", ""),
        ("stablehlo.broadcast_in_dim %m, dims = [1, 0] : (!m) -> !m", "broadcast_in_dim"),
        ("stablehlo.reverse %m, dims = [] : !m", ""),
        ("stablehlo.reverse %m, dims = [0] : !m", "reverse"),
        ("stablehlo.slice %m [0:2, 0:2] : (!m) -> !m", ""),
        ("stablehlo.slice %d [0:2, 0:2] : (tensor<?x?xf32>) -> !m", "slice"),
        (PAD.format(0, 0), ""),
        (PAD.format(1, -1), "pad"),
        ("stablehlo.concatenate %m, dim = 0 : (!m) -> !m", ""),
        ("stablehlo.concatenate %d, dim = 0 : (tensor<?x?xf32>) -> !m", "concatenate"),
        ("stablehlo.select %yes, %m, %two : tensor<i1>, !m", ""),
        (
            "stablehlo.select %yes, %d, %m : (tensor<i1>, tensor<?x?xf32>, !m) -> !m",
            "constant select",
        ),
        ("stablehlo.multiply %two, %two : !m", "constant"),
        ("stablehlo.multiply %two, %m : !m", "constant multiply"),
        (IF.format("%yes") + " : (tensor<i1>) -> !m", ""),
    ],
)
def test_an_op_folds_only_if_it_changes_nothing(body, left):
    module = function(body, "!m")
    Canonicalize().run(module)
    names = [op.name.partition(".")[2] for op in module.walk() if "stablehlo" in op.name]
    assert names == left.split()
    assert ("return %arg0" in str(module)) == (not left)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            """%a = stablehlo.transpose %x, dims = [1, 2, 0] : (!x) -> tensor<3x4x2xi8>
            %r = stablehlo.transpose %a, dims = [0, 2, 1] : (tensor<3x4x2xi8>) -> !r""",
            "stablehlo.transpose %arg0, dims = [1, 0, 2]",
        ),
        (
            """%a = stablehlo.reshape %x : (!x) -> tensor<24xi8>
            %r = stablehlo.reshape %a : (tensor<24xi8>) -> !r""",
            "stablehlo.reshape %arg0",
        ),
        (
            """%a = stablehlo.constant dense<100> : !r
            %r = stablehlo.add %a, %a : !r""",
            "stablehlo.constant dense<-56>",
        ),
        (
            """%a = stablehlo.reshape %x : (!x) -> !r
            %t = stablehlo.tuple %x, %a : tuple<!x, !r>
            %r = stablehlo.get_tuple_element %t[1] : (tuple<!x, !r>) -> !r""",
            "stablehlo.reshape %arg0",
        ),
    ],
)
def test_two_ops_become_one(body, expected):
    module = pyir.parse(f"""!x = tensor<2x3x4xi8>\n!r = tensor<3x2x4xi8>
        func.func @f(%x: !x) -> !r {{ {body}\n return %r : !r }}""")
    Canonicalize().run(module)
    assert expected in str(module) and str(module).count("stablehlo.") == 1


COMBINING = "({ ^a(%p: !f, %q: OTHER): stablehlo.return %p : !f })"
DISAGREEING = {
    "chlo.broadcast_add %f, %i : (!f, !i) -> !f": "one element type",
    "stablehlo.clamp %i, %f, %f : (!i, !f, !f) -> !f": "one element type",
    "stablehlo.pad %f, %i, low = [], high = [], interior = [] : (!f, !i) -> !f": "one element type",
    '"stablehlo.collective_broadcast"(%f) <{replica_groups = dense<0> : tensor<1x1xi64>}>'
    " : (!f) -> !i": "one element type",
    '"stablehlo.reduce"(%f, %f) <{dimensions = array<i64>}>'
    f" {COMBINING.replace('OTHER', '!i')} : (!f, !f) -> !f": "arguments of its region",
    '"stablehlo.reduce"(%f, %f) <{dimensions = array<i64>}>'
    f" {COMBINING.replace('OTHER', '!f')} : (!f, !f) -> !i": "one element type",
    f'%r = "stablehlo.sort"(%v) {COMBINING.replace("OTHER", "!f")} : (!v) -> !v': "tensor<i1>",
}


def in_function(body):
    return f"""!f = tensor<f32>
        !i = tensor<i32>
        !v = tensor<2xf32>
        func.func @f(%f: !f, %i: !i, %v: !v) {{ {body}
          return }}"""


@pytest.mark.parametrize(("body", "message"), DISAGREEING.items(), ids=range(len(DISAGREEING)))
def test_types_that_disagree_are_refused_as_by_jaxlib(reread, body, message):
    with pytest.raises(pyir.VerificationError, match=message):
        pyir.parse(in_function(body))
    with pytest.raises(Exception, match=r"'(stablehlo|chlo)\.\w+' op|region|must return"):
        reread(in_function(body))


def test_a_barrier_that_refines_a_type_reads_back():
    text = in_function('"stablehlo.optimization_barrier"(%v) : (!v) -> tensor<?xf32>')
    assert same_ir(str(pyir.parse(text)), text)
