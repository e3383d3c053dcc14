"""A valid op that its custom syntax cannot express is printed in generic form, and only then."""

import pytest
from support import op_samples, tensor_samples

import pyir
from pyir.passes import Optimize

PAIR = '%g:2 = "x.pair"() : () -> (index, index)\n'
ADDING = """"linalg.add"(%mr, %mr, %mr) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%p: f32, %q: f32, %r: f32):
      BODY
      linalg.yield %s : f32
    }) : ($mr, $mr, $mr) -> ()"""
SWITCH = """%g:2 = "x.pair"() : () -> (i32, i32)
    "llvm.switch"(%n, PASSED)[^end] <{case_operand_segments = array<i32>,
      operandSegmentSizes = array<i32: 1, 1, 0>}> : (i32, i32) -> ()
    ^end(%e: i32):"""
PARALLEL = """"scf.parallel"(%i, %i, %i, %i, %j) <{operandSegmentSizes = array<i32: 2, 2, 1, 0>}> ({
    ^bb0(%p: index): scf.reduce }) : (index, index, index, index, index) -> ()"""
TRANSPOSE = """"linalg.transpose"(%mm, %mm) <{permutation = array<i64: 1, 0>}> ({
    ^bb0(%p: f32, %q: f32): linalg.yield YIELDED : f32 }) : ($mm, $mm) -> ()"""

# A body, its op, and whether that op's syntax can express it.
CASES = [
    (PAIR + "affine.load %m[%g#1, %i] : $m", "affine.load", True),
    (PAIR + "affine.load %m[%g#0, %g#1] : $m", "affine.load", False),
    (PAIR + "affine.load %m[%g#1, %g#1] : $m", "affine.load", False),
    (PAIR + "affine.parallel (%p) = (%g#0) to (%g#1) {}", "affine.parallel", True),
    (PAIR + "affine.parallel (%p) = (0) to (%g#0 + %g#1) {}", "affine.parallel", False),
    (ADDING.replace("BODY", "%s = arith.addf %p, %q : f32"), "linalg.add", True),
    (ADDING.replace("BODY", "%s = arith.mulf %p, %q : f32"), "linalg.add", False),
    (ADDING.replace("BODY", "%s = arith.addf %p, %r : f32"), "linalg.add", False),
    (ADDING.replace("BODY", "%s = arith.addf %p, %q fastmath<fast> : f32"), "linalg.add", False),
    (
        ADDING.replace("BODY", "%s = arith.addf %p, %q : f32\nvector.print %s : f32"),
        "linalg.add",
        False,
    ),
    (TRANSPOSE.replace("YIELDED", "%p"), "linalg.transpose", True),
    (TRANSPOSE.replace("YIELDED", "%q"), "linalg.transpose", False),
    (SWITCH.replace("PASSED", "%n"), "llvm.switch", True),
    (SWITCH.replace("PASSED", "%g#1"), "llvm.switch", False),
    (PARALLEL, "scf.parallel", False),
    (
        '"affine.dma_wait"(%tag, %n) {tag_map = affine_map<() -> (0)>} : ($tag, i32) -> ()',
        "affine.dma_wait",
        False,
    ),
]
LANDING = """
llvm.func @g()
llvm.func @f() attributes {personality = @g} {
  llvm.invoke @g() to ^end unwind ^pad : () -> ()
^pad:
  llvm.landingpad cleanup : i32
  llvm.br ^end
^end:
  llvm.return
}"""
ALIEN_SIGNATURE = """"llvm.func"() <{sym_name = "f",
    function_type = !llvm.func<struct<(index)> ()>}> ({}) : () -> ()"""


def tagged(text):
    module = pyir.parse(text)
    for op in module.walk():
        op.attributes["x.tag"] = 1
    return module


@pytest.fixture(scope="module")
def modules():
    """The cases, and a use of each op with an attribute that its syntax does not know."""
    cases = [tensor_samples.in_function(body) for body, *_ in CASES]
    samples = [*op_samples.SAMPLES, *tensor_samples.SAMPLES, LANDING]
    return [*map(pyir.parse, [*cases, ALIEN_SIGNATURE]), *map(tagged, samples)]


@pytest.mark.parametrize(("body", "name", "is_custom"), CASES, ids=range(len(CASES)))
def test_the_form(body, name, is_custom):
    module = pyir.parse(tensor_samples.in_function(body))
    assert (f'"{name}"(' not in str(module)) == is_custom
    assert pyir.parse(str(module)).is_equivalent(module)


def test_mlir_reads_both_forms_alike(mlir, modules):
    custom = mlir.each_or_none([str(module) for module in modules])
    assert None not in custom
    assert custom == mlir.each_or_none([module.to_text(generic=True) for module in modules])


def test_a_named_op_keeps_its_syntax_when_its_constant_is_hoisted():
    body = "linalg.reciprocal ins(%mr : $mr) outs(%mr : $mr)"
    module = pyir.parse(tensor_samples.in_function(body))
    Optimize().run(module)
    assert "arith.constant" in str(module) and "linalg.reciprocal ins(" in str(module)
