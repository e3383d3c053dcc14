"""Format strings, and parse and print hooks, as a user's dialect has them."""

import enum
import re
from collections.abc import Sequence

import pytest

import pyir
from pyir.ir import (
    Block,
    Edge,
    FlagsAttr,
    Op,
    Result,
    Results,
    SymbolRefAttr,
    Terminator,
    Type,
    UnitAttr,
    Value,
    Values,
    attribute,
    i1,
    i32,
    index,
    operand,
    region,
    regions,
    result,
)


class Mode(enum.Enum):
    FAST = 0
    SAFE = 1


class Hints(FlagsAttr, name="syn.hints", flags=("hot", "cold")):
    pass


class Attributes(Op, name="syn.attributes"):
    sym_name: str
    mode: Mode
    sizes: Sequence[int]
    kind: Type
    target: str = attribute(SymbolRefAttr)
    hints: Hints = Hints()
    note: str | None = None
    scale: float = 1.0
    weight: int = 0
    exact: bool = attribute(UnitAttr, default=False)

    syntax = """
        $sym_name $mode $sizes `of` $kind `->` $target (`hints` `` $hints^)? ($note^)?
        oilist(`scale` $scale | `exact` $exact) attr-dict-with-keyword
    """


class Inferred(Op, name="syn.inferred"):
    lhs: Value
    rhs: Value | None = operand(like="lhs")
    indices: Values = operand(index)
    same = result(like="lhs")
    flag = result(like="lhs", transform=lambda _: i1)

    syntax = "$lhs (`,` $rhs^) : (`alone`)? `[` $indices `]` attr-dict `:` type($same)"
    result_names = (None, "flag")


class Call(Op, name="syn.call"):
    first: Value
    rest: Values
    outputs: Results
    level: int = 0

    syntax = "`(` operands `)` prop-dict attr-dict `:` functional-type(operands, results)"


class Slice(Op, name="syn.slice"):
    offsets: Values = operand(index)
    static_offsets: Sequence[int]

    syntax = 'custom<DynamicIndexList>($offsets, $static_offsets, "()") attr-dict'


class Tail(Op, name="syn.tail"):
    values: Values = operand(i32)
    note: str | None = None

    syntax = "attr-dict ($values^)? ($note^)?"


class Jump(Op, name="syn.jump", traits=[Terminator]):
    other: Block
    ways: Sequence[Edge]

    syntax = "attr-dict $other `or` $ways"


class Done(Op, name="syn.done", traits=[Terminator]):
    syntax = "attr-dict"


class Scope(Op, name="syn.scope"):
    body = region()
    cleanup = region()
    cases = regions()

    syntax = r"(`finally` $cleanup^)? $body `\n` `` `cases` `[` $cases `]` attr-dict"
    implicit_terminator = Done
    default_dialect = "syn"

    def argument_names(self, region):
        return ["it"]


class Cast(Op, name="syn.cast"):
    x: Value
    output: Result

    syntax = "$x attr-dict `:` custom<TwoTypes>(type($x), type($output))"

    @classmethod
    def parse_two_types(cls, parser):
        parser.set("x", None, source := parser.type())
        parser.set("output", parser.type() if parser.accept("to") else source)

    def print_two_types(self, printer):
        printer.write(self.x.type)
        if self.output.type is not self.x.type:
            printer.write(" to ", self.output.type)


def in_function(body):
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    return f"module {{\n  func.func @f(%arg0: i32, %arg1: index) {{\n{lines}    return\n  }}\n}}\n"


@pytest.mark.parametrize(
    "body",
    [
        "syn.attributes @a fast [] of i32 -> @b",
        'syn.attributes @"a b" safe [1, -2] of f32 -> @b hints<hot, cold> "n" scale 2.500000e+00',
        "syn.attributes @a fast [1] of i32 -> @b exact attributes {mine, weight = 3 : i64}",
        "%0, %flag = syn.inferred %arg0, %arg0[%arg1, %arg1] : i32",
        "%0, %flag = syn.inferred %arg0 alone[] {mine} : i32",
        "%0:2 = syn.call(%arg0, %arg1) <{level = 2 : i64}> {mine} : (i32, index) -> (i1, i1)",
        "syn.slice (1, %arg1, -3)",
        'syn.tail\n%0 = "t.a"() : () -> i32\nsyn.tail %0, %0\n"t.b"() : () -> ()',
        "%0 = syn.cast %arg0 : i32\n%1 = syn.cast %0 : i32 to i8",
        "syn.scope {\n  tail\n}\ncases[]",
        "syn.scope finally {\n  done {mine}\n} {\n^bb0(%it: i1):\n}\ncases[{\n}, {\n}]",
    ],
)
def test_a_format_reads_what_it_prints(body):
    text = in_function(body)
    module = pyir.parse(text)
    assert str(module) == text
    assert str(pyir.parse(module.to_text(generic=True))) == text


def test_edges_do_not_swallow_the_next_label():
    text = """func.func @f(%a: i32) {
        syn.jump ^one or ^two(%a : i32), ^one
      ^one:
        syn.jump ^one or
      ^two(%b: i32):
        syn.jump ^one or
      ^three:
        return
    }"""
    jumps = list(pyir.parse(text).walk(Jump))
    assert [[len(edge.operands) for edge in jump.ways] for jump in jumps] == [[1, 0], [], []]
    assert str(jumps[0]) == "syn.jump ^bb1 or ^bb2(%arg0 : i32), ^bb1"


def test_fields_get_what_was_read():
    text = in_function("syn.attributes @a safe [4] of i1 -> @b exact scale 0.5")
    (op,) = pyir.parse(text).walk(Attributes)
    assert (op.sym_name, op.mode, op.sizes, op.kind, op.target) == ("a", Mode.SAFE, (4,), i1, "b")
    assert (op.hints, op.note, op.scale, op.weight, op.exact) == (Hints(), None, 0.5, 0, True)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("syn.attributes @a slow [] of i1 -> @b", "one of fast, safe"),
        ("syn.attributes @a fast [] i1 -> @b", "expected 'of'"),
        ("syn.attributes @a fast [] of i1 -> @b::@c", "flat symbol"),
        ("syn.attributes @a fast [99999999999999999999] of i1 -> @b", "'sizes'"),
        ("syn.attributes @a fast [] of i1 -> @b exact exact", "only once"),
        ("syn.attributes @a fast [] of i1 -> @b attributes {mode = 1}", "given twice"),
        ("syn.inferred %arg0 alone[%arg0] : i32", "used as 'index'"),
        ("syn.call() : () -> ()", "0 items do not fit first, rest"),
        ("syn.call(%arg0) : (i32, i32) -> ()", "0 values, but 1 types"),
        ("syn.slice (9223372036854775808)", "64 bits"),
        ("syn.jump ^a(%arg0 : i32) or", "takes no operands"),
    ],
)
def test_text_that_does_not_fit_a_format_is_refused(body, message):
    with pytest.raises(pyir.ParseError, match=message) as caught:
        pyir.parse(in_function(body))
    assert caught.value.line == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("$x `:` type($x)", "attr-dict"),
        ("attr-dict", "$x is missing"),
        ("$x attr-dict", "nothing gives the type of $x"),
        ("$y attr-dict", "$y is no field"),
        ("x attr-dict", "write $x"),
        ("$x $x attr-dict", "$x appears twice"),
        ("$x $out attr-dict", "write type($out)"),
        ("$x type($n)", "no operand or result"),
        ("$x `a b`", "not one keyword"),
        ("$x `a", "not closed"),
        ("$x (`n` $n)?", "needs an anchor"),
        ("$x (`n` $n^)", "expected '?'"),
        ("$x (`n` $n^", "the end is unexpected"),
        ("(`x` $x^)?", "always there"),
        ("$x oilist($n)", "starts with a keyword"),
        ("$x custom<Foo>($n)", "parse_foo"),
        ("custom<DynamicIndexList>($x, $n)", "takes a `Values`"),
        (3, "is a str"),
    ],
)
def test_a_mistake_in_a_format_is_reported_at_once(text, message):
    with pytest.raises(pyir.DefinitionError, match=f"^Wrong: .*{re.escape(message)}"):

        class Wrong(Op, name="syn.wrong"):
            x: Value
            n: int = 0
            out = result(like="x")
            syntax = text


def hooked(parse=lambda parser: None, write=lambda op, printer: None):
    class Hooked(Op, name="syn.hooked"):
        values: Values = operand(i32)
        body = region()

        @classmethod
        def parse_syntax(cls, parser):
            return parse(parser)

        def print_syntax(self, printer):
            return write(self, printer)


def test_a_parser_or_printer_that_is_kept_is_useless():
    kept = []
    hooked(lambda parser: kept.extend([parser, parser.value()]), lambda _, out: kept.append(out))
    str(pyir.parse(in_function("syn.hooked %arg0")))
    parser, name, printer = kept
    with pytest.raises(pyir.IRError, match="only while its hook runs"):
        parser.set("values", name)
    with pytest.raises(pyir.IRError, match="only while its hook runs"):
        printer.write("x")
    hooked(lambda parser: parser.set("values", name))
    with pytest.raises(pyir.ParseError, match="not read from this text"):
        pyir.parse("syn.hooked")


def test_a_region_must_be_yielded():
    hooked(parse=lambda parser: parser.region("body") and None)
    with pytest.raises(pyir.DefinitionError, match="must yield"):
        pyir.parse("syn.hooked {}")
    hooked(write=lambda op, printer: printer.region(op.body) and None)
    with pytest.raises(pyir.DefinitionError, match="must yield"):
        str(pyir.parse("syn.hooked"))


def test_a_hooks_exception_is_not_hidden():
    def parse(parser):
        yield parser.region("body")
        raise KeyError("mine")

    hooked(parse)
    with pytest.raises(KeyError, match="mine"):
        pyir.parse("syn.hooked { syn.done }")
    hooked(write=lambda op, printer: {}["mine"])
    with pytest.raises(KeyError, match="mine"):
        str(pyir.parse("syn.hooked"))


def test_a_hook_that_fails_on_invalid_ir_gives_way_to_the_generic_form():
    hooked(write=lambda op, printer: op.body.entry_block.operations[1])
    unfinished = '"syn.hooked"() ({ %c = arith.constant 1 : i8 }) : () -> ()'
    module = pyir.parse(unfinished, verify=False)
    assert str(module) == module.to_text(generic=True)


def test_a_function_whose_body_is_still_empty_reads_back():
    function = '"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({^a(%x: i8):})'
    module = pyir.parse(function + " : () -> ()", verify=False)
    assert pyir.parse(str(module), verify=False).is_equivalent(module)


def test_a_print_hook_cannot_edit_or_print_foreign_regions():
    hooked(write=lambda op, printer: op.erase())
    module = pyir.parse("syn.hooked")
    with pytest.raises(pyir.IRError):
        str(module)
    hooked(write=lambda op, printer: iter([printer.region(op.parent_op.regions[0])]))
    with pytest.raises(ValueError, match="its own op"):
        str(module)
    module.regions[0].entry_block.operations[0].erase()


def test_a_hook_may_print_and_parse_and_define_its_op_again():
    def write(op, printer):
        op.to_text(generic=True)
        pyir.parse("module {}")
        printer.write(" ", op.values)
        hooked()

    hooked(lambda parser: parser.set("values", parser.values()), write)
    text = in_function('%0 = "t.a"() : () -> i32\nsyn.hooked %0, %arg0\nsyn.tail %arg0, %0')
    assert str(pyir.parse(text)) == text


def test_each_op_gets_its_custom_form_only_if_it_suits_it_itself():
    good, bad = (f'"arith.addi"(%a, %a) : (i8, i8) -> {type}' for type in ("i8", "i16"))
    text = "\n".join(['%a = "t.a"() : () -> i8', good, bad, good, bad])
    printed = str(pyir.parse(text, verify=False))
    assert (printed.count(" = arith.addi "), printed.count('"arith.addi"')) == (2, 2)
