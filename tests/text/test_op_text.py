"""Ops, blocks and regions in text: what is read, how it is printed, and what is refused."""

import _thread
import gc
import operator
import random
import signal
from functools import partial

import pytest

import pyir
from pyir._core import live_node_count
from pyir.dialects import arith, func
from pyir.ir import Block, FileLocation, InsertionPoint, i32
from pyir.text._op_syntax._op_parser import parse_source
from pyir.text._op_syntax._op_printer import line_texts, print_op

FUNCTION = """\
module {
  func.func @f(%arg0: i1, %arg1: i32) -> i32 {
    %c1_i32 = arith.constant 1 : i32
    %0:2 = "t.pair"(%arg1) ({
    ^bb0(%arg2: i32):
      %3 = arith.addi %arg2, %c1_i32 : i32
      "t.end"(%3) : (i32) -> ()
    }, {
    }) {note = "é"} : (i32) -> (i32, i32)
    cf.cond_br %arg0, ^bb1(%0#0 : i32), ^bb1(%0#1 : i32)
  ^bb1(%1: i32):  // 3 preds: ^bb0, ^bb0, ^bb2
    %2 = call @f(%arg0, %1) : (i1, i32) -> i32
    return %2 : i32
  ^bb2:  // no predecessors
    cf.br ^bb1(%c1_i32 : i32)
  }
}
"""
PRINTED = FUNCTION.replace("é", r"\C3\A9")


def ops(module, name):
    return [op for op in module.walk() if op.name == name]


def test_text_as_mlir_prints_it_is_printed_again():
    assert str(pyir.parse(FUNCTION)) == PRINTED


@pytest.mark.parametrize("flags", [(), ("--mlir-print-op-generic",)])
@pytest.mark.parametrize("locations", [False, True])
def test_layout_and_numbering_are_those_of_mlir(mlir, flags, locations):
    text = FUNCTION.replace(
        "}\n}", "}\n  func.func @g(%a: i1) { %b = arith.constant 2.0 : f32 return }}"
    )
    expected = mlir.opt(text, *flags, *["--mlir-print-debuginfo"] * locations)
    module = pyir.parse(text, filename="<stdin>")
    assert module.to_text(generic=bool(flags), locations=locations) + "\n" == expected


@pytest.mark.parametrize(
    "variant",
    [
        FUNCTION.replace("\n", "\r\n"),
        FUNCTION.replace("\n", "\r"),
        "\ufeff" + FUNCTION,
        FUNCTION.replace("  ", "\t"),
        FUNCTION.rstrip(),
        "// ünïcödé\n" + FUNCTION + "// no newline",
        FUNCTION.removeprefix("module {\n").removesuffix("}\n"),
        FUNCTION.replace("    return", "\0 return"),
    ],
    ids=["crlf", "cr", "bom", "tabs", "no final newline", "comments", "no module", "null byte"],
)
def test_input_as_it_comes(variant, tmp_path):
    path = tmp_path / "fïle.mlir"
    path.write_bytes(variant.encode())
    assert str(pyir.parse(variant)) == str(pyir.parse_file(path)) == PRINTED


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_line_end_ends_an_op_and_counts_in_its_location(newline):
    text = 'func.func @f() {\n  return\n^b:\n  return\n  %0 = "x.y"() : () -> i1\n}'
    module = pyir.parse(text.replace("\n", newline), verify=False)
    assert module.to_text(locations=True) == pyir.parse(text, verify=False).to_text(locations=True)
    with pytest.raises(pyir.ParseError, match=r"-:2:3: .*0xFF"):
        pyir.parse(b"//" + newline.encode() + b"//\xff")


@pytest.mark.parametrize("text", ["", "\n", "// nothing", "module {}"])
def test_an_empty_file_is_an_empty_module(text):
    assert str(pyir.parse(text)) == "module {\n}\n"


@pytest.mark.parametrize(
    "data",
    [FUNCTION.encode(codec) for codec in ("utf-16", "utf-16-le", "utf-16-be", "latin-1")]
    + [b"ML\xefR\x0dMLIR22", "// \ud800"],
)
def test_what_is_not_utf8_is_named_so(data):
    with pytest.raises(pyir.ParseError, match="UTF-8") as caught:
        pyir.parse(data)
    assert "MLIR bytecode" in caught.value.message


def test_uses_may_come_before_definitions():
    module = pyir.parse(
        '%a = "t.a"(%b#1) : (i1) -> i32\n%b:2 = "t.b"(%a, %b) : (i32, i8) -> (i8, i1)'
    )
    first, second = module.regions[0].entry_block.operations
    assert first.operands[0] is second.results[1]
    assert list(second.operands) == [first.results[0], second.results[0]]


def test_names_that_look_alike_are_distinct():
    names = [
        "1",
        "01",
        "arg1",
        "arg01",
        "bb1",
        "arg1x",
        "arg",
        "123456789",
        "1234567890123456789012",
    ]
    text = "".join(f'%{name} = "t.a"() : () -> i{bits + 1}\n' for bits, name in enumerate(names))
    text += "".join(f'"t.b"(%{name}) : (i{bits + 1}) -> ()\n' for bits, name in enumerate(names))
    module = pyir.parse(text)
    assert [op.operands[0].defining_op for op in ops(module, "t.b")] == ops(module, "t.a")


def test_locations_come_from_the_text_or_from_positions():
    text = (
        '"t.a"() ({\n^bb0(%x: i1, %y: i1 loc(#later)):\n  %0 = "t.b"() : () -> i1 loc(#later)\n'
        f'}}) : () -> ()\n{" " * 70000}"t.c"() : () -> ()\n#later = loc("x.c":3:4)'
    )
    module = pyir.parse(text, filename="f.mlir", first_line=11)
    _, outer, inner, far = module.walk()
    x, y = inner.parent_block.arguments
    assert outer.location is FileLocation("f.mlir", 11, 1)
    assert x.location is FileLocation("f.mlir", 12, 6)
    assert inner.location is y.location is FileLocation("x.c", 3, 4)
    assert far.location is FileLocation("f.mlir", 15, 70001)


def test_a_block_argument_far_along_its_line_keeps_its_position():
    text = f'"t.a"() ({{\n^bb0({" " * 70000}%x: i1):\n  "t.b"() : () -> ()\n}}) : () -> ()'
    module = pyir.parse(text, filename="f.mlir")
    (argument,) = ops(module, "t.b")[0].parent_block.arguments
    assert argument.location is FileLocation("f.mlir", 2, 70006)
    for copy in (module.clone(), pyir.parse(module.to_text(locations=True))):
        assert copy.is_equivalent(module, locations=True)


def test_declared_attributes_become_properties():
    text = '%0 = "arith.constant"() {value = 1 : i32, mine} : () -> i32'
    (constant,) = ops(pyir.parse(text), "arith.constant")
    assert (list(constant.properties), list(constant.attributes)) == (["value"], ["mine"])


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ('"t.a"(%x) : (i1) -> ()', "1:7", "undeclared value '%x'"),
        ('%x = "t.a"() : () -> i1\n%x = "t.a"() : () -> i1', "2:1", "redefinition of '%x'"),
        ('%x = "t.a"() : () -> i1\n"t.a"(%x) : (i8) -> ()', "2:7", "'i1', but is used as 'i8'"),
        ('"t.a"(%x) : (i8) -> ()\n%x = "t.a"() : () -> i1', "1:7", "'i1', but is used as 'i8'"),
        ('%x = "t.a"(%x#4000000000) : (i1) -> i1', "1:12", "no result #4000000000"),
        ('%x:4000000000 = "t.a"() : () -> i1', "1:1", "names for 4000000000"),
        ('%x:0 = "t.a"() : () -> ()', "1:1", "one result at least"),
        ('"t.a"() : (i1) -> ()', "1:11", "expected 0 operand types"),
        ('"t.a"() ({ "t.b"()[^x] : () -> () }) : () -> ()', "1:20", "no block '^x'"),
        ('"t.a"() ({ ^x: ^x: }) : () -> ()', "1:16", "redefinition of '^x'"),
        ('"t.a"() ({ %x = "t.b"() : () -> i1 }) : () -> ()\n"t.c"(%x) : (i1) -> ()', "2:7", "%x"),
        ('"t.a"() ({', "1:11", "the text ends here"),
        ('""() : () -> ()', "1:1", "cannot be empty"),
        ('"t.a"() : () -> () loc(#nowhere)', "1:24", "#nowhere"),
        ("}", "1:1", "expected an operation"),
        ("func.func @f(%a: i1) { ^bb0: return }", "1:24", "named this block's arguments"),
        ("%0 = arith.adi %a, %a : i1", "1:6", "did you mean 'arith.addi' or 'arith.andi'"),
        ('"func.retrun"() : () -> ()', "1:1", "did you mean 'func.return'"),
        ("func.func @f() { retrun }", "1:18", "did you mean 'return'"),
        ("%0 = constant 1 : i32", "1:6", "did you mean 'arith.constant' or 'func.constant'"),
        ("%0 = quux.empty() : tensor<1xf32>", "1:6", "mlir-opt --mlir-print-op-generic"),
        ("gpu.return", "1:1", "mlir-opt --mlir-print-op-generic"),
    ],
)
def test_bad_text_gets_a_located_error_and_leaks_nothing(text, place, message):
    gc.collect()
    nodes = live_node_count()
    with pytest.raises(pyir.ParseError, match=f"^f:{place}: .*{message}".replace("'^", r"'\^")):
        pyir.parse(text, filename="f")
    assert live_node_count() == nodes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\x1b[32mmodule {}", "a terminal's escape code"),
        ("module\u00a0{}", "U.00A0 NO-BREAK SPACE"),
        ("module attributes {a.b = \u201cx\u201d} {}", "U.201C LEFT DOUBLE QUOTATION MARK"),
        ("module {}\n\x1a", "U.001A"),
    ],
)
def test_a_stray_character_is_named(text, cause):
    with pytest.raises(pyir.ParseError, match=f"but found {cause}"):
        pyir.parse(text)


def test_unknown_ops_of_partly_known_dialects_are_accepted():
    assert ops(pyir.parse('"llvm.intr.novel"() : () -> ()'), "llvm.intr.novel")


def test_a_file_that_does_not_verify_names_the_place():
    text = "func.func @f() -> i32 {\n  return\n}"
    with pytest.raises(pyir.VerificationError, match=r"f\.mlir:2:3"):
        pyir.parse(text, filename="f.mlir")
    assert ops(pyir.parse(text, verify=False), "func.return")


@pytest.fixture
def ctrl_c_raises():
    """A shell starts its background jobs with the signal ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def test_ctrl_c_stops_parsing_and_printing(ctrl_c_raises):
    text = b'"t.a"() : () -> ()\n' * 5000
    module = pyir.parse(text)
    for work in partial(parse_source, text, "-", 1, False), partial(print_op, module, True, False):
        # No bytecode runs between the two calls, so only the compiled loop can notice the signal.
        with pytest.raises(KeyboardInterrupt) as caught:
            list(map(operator.call, [_thread.interrupt_main, work]))
        # Cython may name the wrong function of a module: it remembers them by line number alone.
        assert any(work.func.__module__ in entry.name for entry in caught.traceback)
    module.body.operations[0].erase()


def test_names_are_kept_on_request():
    text = PRINTED.replace("%arg1", "%x").replace("%2", "%17").replace("^bb1", "^exit")
    assert str(pyir.parse(text, keep_names=True)) == text
    assert str(pyir.parse(text)) == PRINTED


def test_new_values_avoid_kept_names():
    module = pyir.parse(PRINTED, keep_names=True)
    (call,) = ops(module, "func.call")
    with InsertionPoint.before(call):
        arith.AddI(arith.Constant(1, i32), call.operands[1])
    assert "%4 = arith.addi %c1_i32_0, %1 : i32\n    %2 = call" in str(module)


@pytest.mark.parametrize("generic", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_any_names_give_text_that_reads_back(seed, generic):
    generator = random.Random(seed)
    names = [
        None,
        "x",
        "x_0",
        "0",
        "1",
        "01",
        "arg0",
        "bb0",
        "bb1",
        "1x",
        "a b",
        "é",
        "c1_i32",
        "#",
    ]
    module = pyir.parse(FUNCTION)
    for op in module.walk():
        blocks = [block for region in op.regions for block in region.blocks]
        for item in [*op.results, *blocks, *(each for block in blocks for each in block.arguments)]:
            item.name = generator.choice(names)
    assert str(pyir.parse(module.to_text(generic=generic))) == PRINTED


def test_given_names_are_sanitized_and_made_unique():
    module = pyir.parse('%0:4 = "t.a"() : () -> (i1, i1, i1, i1)')
    for value, name in zip(ops(module, "t.a")[0].results, ["a b", "a_b", "2é", None], strict=True):
        value.name = name
    assert '%a_b, %a_b_0, %_2C3A9:2 = "t.a"()' in str(module)


def test_parts_are_named_as_in_their_function():
    module = pyir.parse(FUNCTION)
    (add,), (call,) = ops(module, "arith.addi"), ops(module, "func.call")
    assert str(add) == "%3 = arith.addi %arg2, %c1_i32 : i32"
    assert str(call.parent_block) == (
        "^bb1(%1: i32):  // 3 preds: ^bb0, ^bb0, ^bb2\n"
        "  %2 = call @f(%arg0, %1) : (i1, i32) -> i32\n  return %2 : i32"
    )
    assert str(add.parent_block.parent_region) == (
        f'{{\n^bb0(%arg2: i32):\n  {add}\n  "t.end"(%3) : (i32) -> ()\n}}'
    )
    texts = line_texts(call.parent_block.parent_region)
    assert (texts[call], texts[call.results[0]], texts[call.parent_block]) == (
        str(call),
        "%2",
        "^bb1",
    )
    assert texts[add.parent_op].startswith('%0:2 = "t.pair"(%arg1) ({...}, {...}) {note')


def test_broken_ir_prints():
    function = func.Func("g", [i32], [i32])
    elsewhere = Block([i32])
    with InsertionPoint(function.entry_block):
        add = arith.AddI(function.arguments[0], elsewhere.arguments[0])
    assert "%0 = arith.addi %arg0, <<UNKNOWN SSA VALUE>> : i32" in str(function)
    assert str(elsewhere) == "^bb0(%arg0: i32):  // block is not in a region!"
    del elsewhere
    assert str(add).startswith('%0 = "arith.addi"(%arg0, <<NULL VALUE>>)')


@pytest.mark.parametrize(
    "text",
    [
        '%0 = "arith.addi"(%a, %b) : (i32, i64) -> i32',
        '%0 = "arith.addi"(%a) : (i32) -> i32',
        '%0 = "arith.addi"(%a, %a) <{strange}> : (i32, i32) -> i32',
        '%0 = "arith.constant"() : () -> i32',
        '"scf.for"(%a, %a, %a) ({}) : (i32, i32, i32) -> ()',
        '"scf.for"(%a, %a, %a) ({^bb0(%i: i32):}) : (i32, i32, i32) -> ()',
        '"func.func"() <{sym_name = "g", function_type = (i1) -> ()}> ({^bb0:}) : () -> ()',
    ],
)
def test_an_op_that_does_not_fit_its_syntax_is_printed_in_generic_form(text):
    module = pyir.parse(f"func.func @f(%a: i32, %b: i64) {{\n{text}\nreturn }}", verify=False)
    assert "func.func @f" in str(module)
    assert '"' + text.split('"')[1] + '"(' in str(module)
    assert pyir.parse(str(module), verify=False).is_equivalent(module)
