"""The syntax and the verifiers of func, cf, scf and memref, on samples and on edits of them."""

import random
import re

import pytest
from support.op_samples import SAMPLES, edits, in_function

import pyir
from pyir.dialects import builtin, cf, func, memref, scf
from pyir.ir import Op
from pyir.passes import Canonicalize

FOR = "scf.for %k = %i to %j step %i"
PARALLEL = "scf.parallel (%k) = (%i) to (%j) step"
INVALID = {
    "%0 = scf.if %c -> i32 { scf.yield %n : i32 }": "must have an else block",
    "scf.if %c { scf.yield %n : i32 }": "expects yielded values of types (), but got (i32)",
    f"%0 = {FOR} iter_args(%p = %n) -> i32 {{ scf.yield %x : f32 }}": "(i32), but got (f32)",
    "scf.for %k = %x to %x step %x : f32 {}": "signless integer or index",
    "scf.while : () -> () { scf.yield } do { scf.yield }": "to end with 'scf.condition'",
    "scf.while : () -> () { scf.condition(%c) %n : i32 } do { scf.yield }": "to pass values",
    "scf.index_switch %i case 1 { scf.yield } case 1 { scf.yield } default {}": "duplicate case",
    "%0 = scf.execute_region -> i32 { scf.yield }": "of types (i32), but got ()",
    f"%z = arith.constant 0 : index {PARALLEL} (%z) {{}}": "must be positive",
    f"%0 = {PARALLEL} (%i) init (%x) -> f32 {{}}": "expects reductions of types (f32)",
    "scf.forall (%k, %m) in (2, 2) {} {mapping = [#gpu.thread<x>]}": "must match op rank",
    "memref.alloc() : $open": "a size operand for each '?'",
    "memref.alloc() : $mapped": "expects 1 symbol operands",
    "memref.alloca() {alignment = 3} : $row": "power of two",
    "memref.load %grid[%i] : $grid": "has 1 indices",
    "memref.copy %row, %grid : $row to $grid": "same shape",
    "memref.atomic_rmw addi %x, %row[%i] : (f32, $row) -> f32": "'addi' does not apply to 'f32'",
    "memref.cast %row : $row to $far": "different memory spaces",
    "memref.cast %any : $any to $any": "cast incompatible",
    "%0 = memref.alloc() : memref<1xf32>\n"
    "memref.cast %0 : memref<1xf32> to memref<1xf32, strided<[2]>>": "cast incompatible",
    "memref.get_global @table : $row": "but @table is 'memref<2xi32>'",
    "memref.get_global @g : $row": "does not reference a valid global",
    "memref.subview %row[6] [4] [1] : $row to memref<4xf32, strided<[1], offset: 6>>": "of bounds",
    "memref.subview %row[2] [4] [1] : $row to memref<4xf32>": "strided<[1], offset: 2>",
    "memref.collapse_shape %spaced [[0, 1]] : $spaced into memref<24xf32>": "not contiguous",
    "memref.expand_shape %row [[0, 1]] output_shape [3, 3] : $row into memref<3x3xf32>": "product",
    f"memref.expand_shape %open [[0, 1], [2]] output_shape [{2**62}, 4, 6]"
    f" : $open into memref<{2**62}x4x6xf32>": "dynamic exactly if",
    "memref.view %bytes[%i][] : $bytes to $open": "number of size operands",
}


def printed(text):
    """The custom form, or None if the text is refused with a message that says where."""
    try:
        return str(pyir.parse(text, filename="sample"))
    except (pyir.ParseError, pyir.VerificationError) as error:
        assert re.match(r"sample:\d+:\d+: error: ", str(error))
        return None


@pytest.fixture(scope="module")
def edited():
    generic = [pyir.parse(text).to_text(generic=True) for text in SAMPLES]
    texts = dict.fromkeys(edit for text in SAMPLES + generic for edit in edits(text))
    crashes_mlir = re.compile(r"array<index|initial_value = [^=]* : memref")
    return random.Random(0).sample([text for text in texts if not crashes_mlir.search(text)], 2500)


def test_every_op_has_a_sample():
    found = {type(op) for text in SAMPLES for op in pyir.parse(text).walk()}
    exported = [
        getattr(dialect, name)
        for dialect in (builtin, cf, func, memref, scf)
        for name in dialect.__all__
    ]
    assert {cls for cls in exported if issubclass(cls, Op)} <= found


@pytest.mark.parametrize("generic", [False, True])
def test_each_sample_survives_printing(generic):
    for text in SAMPLES:
        module = pyir.parse(text)
        assert str(pyir.parse(module.to_text(generic=generic))) == str(module)


def test_mlir_prints_each_sample_the_same(mlir):
    assert [str(pyir.parse(text)) for text in SAMPLES] == mlir.each_or_none(SAMPLES)


def test_an_implicit_terminator_with_attributes_is_printed():
    assert "scf.yield {tag}" in printed(in_function("scf.if %c { scf.yield {tag} }"))


@pytest.mark.parametrize(("body", "message"), INVALID.items(), ids=INVALID.values())
def test_invalid_use_is_refused(body, message):
    with pytest.raises(pyir.IRError, match=re.escape(message)):
        pyir.parse(in_function(body))


def test_mlir_refuses_the_same_uses(mlir):
    assert mlir.each_or_none(map(in_function, INVALID)) == [None] * len(INVALID)


def test_the_same_edits_are_accepted_as_by_mlir(mlir, edited):
    expected = dict(zip(edited, mlir.each_or_none(edited), strict=True))
    assert 200 < sum(map(bool, expected.values())) < len(edited) / 2
    assert [text for text in edited if printed(text) != expected[text]] == []


def test_each_valid_edit_canonicalizes_to_valid_ir(edited):
    for text in filter(printed, edited):
        module = pyir.parse(text)
        for function in module.walk(func.Func):
            for op in [] if function.is_declaration else list(function.entry_block.operations):
                if op.results:
                    with pyir.InsertionPoint.after(op):
                        pyir.ir.Operation.create("some.use", op.results)
        Canonicalize(test_convergence=True).run(module)
        module.verify()
