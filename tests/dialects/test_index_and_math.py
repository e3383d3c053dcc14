"""The index and math dialects: their op lists, syntax, constructors and meaning."""

import math as python_math
import re

import pytest
from support import unavailable
from support.mlir import LLVM_PREFIX

import pyir
from pyir.dialects import index, math
from pyir.interpreter import Interpreter
from pyir.ir import Block, Dialect, InsertionPoint, f32, i32
from pyir.scalars import Predicate, computation_of

DEFINITIONS = LLVM_PREFIX / "include/mlir/Dialect"
UNUSUAL = """
%c = index.constant -3
%t = index.bool.constant true
%s = index.sizeof
%0 = index.cmp slt(%i, %c) {tag}
%1 = index.casts %i : index to si32
%2 = index.castu %n : i32 to index
%3, %4 = math.sincos %x fastmath<fast> : f32
%5 = math.fpowi %x, %n : f32, i32
%6 = math.clampf %x to [%x, %x] : f32
%7 = math.fma %v, %v, %v fastmath<nnan,nsz> : vector<2xf32>
%8 = math.ipowi %n, %n : i32
%9 = math.isnan %v {fastmath = #arith.fastmath<nsz>} : vector<2xf32>
"""


def function(body):
    return f"func.func @f(%i: index, %n: i32, %x: f32, %v: vector<2xf32>) {{ {body}\n return }}"


def every_op():
    forms = {
        index.Add: "%i, %i",
        math.AbsI: "%n : i32",
        math.IsNaN: "%x : f32",
        math.Sqrt: "%v : vector<2xf32>",
        math.PowF: "%x, %x fastmath<afn> : f32",
    }
    ops = {**Dialect.find("index").ops, **Dialect.find("math").ops}
    lines = [
        f"{name} {form}"
        for name, cls in ops.items()
        for sample, form in forms.items()
        if cls.__base__ is sample.__base__
    ]
    assert {*re.findall(r"(?:index|math)\.[\w.]+", UNUSUAL + " ".join(lines))} == set(ops)
    return function(UNUSUAL + "\n".join(lines))


def test_both_forms_are_printed_as_mlir_prints_them(mlir):
    module = pyir.parse(every_op())
    assert [str(module)] * 2 == mlir.each_or_none([every_op(), module.to_text(generic=True)])


def test_every_op_reads_back():
    module = pyir.parse(every_op())
    assert str(pyir.parse(str(module))) == str(pyir.parse(module.to_text(generic=True)))


@pytest.mark.parametrize("name", ["Index", "Math"])
def test_the_op_lists_are_mlirs(name):
    path = DEFINITIONS / name / "IR" / f"{name}Ops.td"
    if not path.exists():
        unavailable("MLIR 22's op definitions are not installed")
    words = re.findall(r'^def \w+ : \w+<"([\w.]+)"', path.read_text("utf-8"), re.MULTILINE)
    assert set(Dialect.find(name.lower()).ops) == {f"{name.lower()}.{word}" for word in words}


@pytest.mark.parametrize(
    "body",
    [
        "index.casts %i : index to index",
        "index.cmp olt(%i, %i)",
        "math.sqrt %n : i32",
        "math.fpowi %v, %n : vector<2xf32>, i32",
    ],
)
def test_invalid_use_is_refused(body):
    with pytest.raises(pyir.IRError):
        pyir.parse(function(body))


def test_constructors():
    block = Block([f32])
    with InsertionPoint.at_end(block):
        one = index.Constant(1)
        test = index.Cmp("ult", index.Add(one, one), one)
        power = math.FPowI(block.arguments[0], index.CastS(one, i32))
    assert computation_of(test).predicate is Predicate.ULT
    assert power.result.type is f32


def test_they_run():
    module = pyir.parse("""func.func @f(%x: f64, %i: index) -> (f64, index, index) {
      %root = math.sqrt %x : f64
      %size = index.sizeof
      %quotient = index.floordivs %i, %size
      %ones = math.ctpop %i : index
      return %root, %quotient, %ones : f64, index, index }""")
    assert Interpreter(module).call("f", 2.0, -1) == (python_math.sqrt(2), -1, 64)
