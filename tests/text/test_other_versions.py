"""Text that other versions of MLIR write, and IR that custom syntax cannot express."""

import pickle

import pytest
from support import run_python

import pyir
from pyir.errors import ParseError, VerificationError
from pyir.ir import InsertionPoint, Op, Operation
from pyir.passes import CSE, Canonicalize

FOUR = "%x = arith.constant 4.0 : f32\n"


@pytest.mark.parametrize("properties", ["later = 1 : i64", "fastmath = #later.flags<all>"])
def test_an_op_with_an_unknown_property_is_carried_and_not_rewritten(properties):
    line = f'"math.sqrt"(%x) <{{{properties}}}> : (f32) -> f32\n'
    module = pyir.parse(FOUR + f"%y = {line}%z = {line}")
    Canonicalize().run(module)
    CSE().run(module)
    for copy in module, pyir.parse(str(module)), pickle.loads(pickle.dumps(module)):
        ops = list(copy.walk("math.sqrt"))
        assert [isinstance(op, Op) for op in ops] == [False, False]
        assert properties in str(ops[0])
        assert copy.is_equivalent(module)


def test_an_op_is_created_as_it_would_be_read():
    module = pyir.parse(FOUR)
    x = module.body.operations[0].result
    with InsertionPoint(module.body):
        known = Operation.create("math.sqrt", [x], [x.type])
        later = Operation.create("math.sqrt", [x], [x.type], properties={"later": 1})
    assert (isinstance(known, Op), isinstance(later, Op)) == (True, False)


def test_calls_with_an_unknown_property_are_not_merged():
    call = (
        '"llvm.call"(%{}) <{{callee = @g, later, op_bundle_sizes = array<i32>, '
        "operandSegmentSizes = array<i32: 1, 0>}}> : (i32) -> ()"
    )
    module = pyir.parse(f"""llvm.func @g(i32)
      llvm.func @f(%c: i1, %x: i32, %y: i32) {{
        llvm.cond_br %c, ^a, ^b
      ^a: {call.format("x")}
        llvm.return
      ^b: {call.format("y")}
        llvm.return
      }}""")
    assert not pyir.passes.SimplifyRegions().run(module)


def test_a_keyword_of_a_later_llvm_is_printed_in_generic_form():
    text = pyir.parse("llvm.func fastcc @f()").to_text(generic=True).replace("fastcc", "latercc")
    module = pyir.parse(text)
    assert pyir.parse(str(module)).is_equivalent(module)


def test_an_op_of_a_closed_dialect_keeps_its_class():
    module = pyir.parse(FOUR + '%y = "arith.negf"(%x) <{later}> : (f32) -> f32')
    assert isinstance(module.body.operations[1], pyir.dialects.arith.NegF)


def test_the_error_for_unknown_syntax_says_what_to_do():
    with pytest.raises(ParseError, match=r"the quux dialect.*op-generic.*python -m pyir\.tablegen"):
        pyir.parse("quux.go now")


def test_a_global_whose_value_is_no_tensor_reads_back():
    module = pyir.parse(
        '"memref.global"() <{initial_value = dense<[1, 2]> : memref<2xi8>, sym_name = "v", '
        "type = memref<2xi8>}> : () -> ()"
    )
    assert pyir.parse(str(module)).is_equivalent(module)


def test_a_switch_with_too_few_segments_is_refused_but_prints():
    text = """func.func @f(%x: i32) {
      "cf.switch"(%x)[^b, ^b, ^b] <{case_operand_segments = array<i32: 0>,
        case_values = dense<[1, 2]> : vector<2xi32>,
        operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
    ^b: return }"""
    module = pyir.parse(text, verify=False)
    with pytest.raises(VerificationError, match="case_operand_segments"):
        module.verify()
    assert '"cf.switch"' in str(module)


def test_booleans_are_read_as_bits_or_bytes_and_written_as_a_list():
    listed = f"dense<[{', '.join(['true', 'false'] * 52)}]> : tensor<104xi1>"
    for digits in "55" * 13, "0100" * 52:
        assert str(pyir.parse_attribute(f'dense<"0x{digits}"> : tensor<104xi1>')) == listed


def test_only_the_chosen_dialects_are_printed_in_generic_form():
    text = pyir.parse(FOUR + "%y = math.sqrt %x : f32").to_text(generic={"math"})
    assert '"math.sqrt"(%cst)' in text
    assert "= arith.constant" in text


def test_deep_values_are_read_and_printed_on_a_small_stack():
    script = """
import threading, pyir
def run():
    for before, inner, after in [
        ("[", "", "]"), ("{a = ", "1 : i8", "}"), ("tuple<", "i1", ">"), ("() -> (", "", ")"),
        ("tensor<1xi8, ", "i1", ">"),
    ]:
        assert len(str(pyir.parse_attribute(before * 990 + inner + after * 990))) > 990
    text = "loc(" + '"a"(' * 990 + '"b"' + ")" * 991
    assert str(pyir.parse_attribute(text)) == text
    print("done")
threading.stack_size(512 * 1024)
thread = threading.Thread(target=run)
thread.start()
thread.join()
"""
    assert run_python("-c", script).stdout == "done\n"
