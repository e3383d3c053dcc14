"""The directives that dialects defined in TableGen need."""

from collections.abc import Sequence

import pytest

import pyir
from pyir.dialects import arith
from pyir.errors import DefinitionError, ParseError, VerificationError
from pyir.ir import (
    Attribute,
    AttrSizedOperandSegments,
    Dialect,
    InsertionPoint,
    IntegerType,
    KeywordEnum,
    KeywordFlag,
    NoTerminator,
    Op,
    OpaqueAttr,
    OpaqueType,
    ParametrizedAttr,
    ParametrizedType,
    Result,
    Results,
    SameVariadicOperandSize,
    Type,
    Value,
    Values,
    attribute,
    f32,
    i32,
    index,
    operand,
    region,
)


class Rounding(KeywordEnum):
    NEAREST = 0, "RN"
    DOWN = 1
    ODD = 2, "to-odd"


class Wraps(KeywordFlag, separator=", "):
    NONE = 0
    NSW = 1
    NUW = 2
    EXACT = 4, "Exact"
    ALL = 7


class RoundingAttr(ParametrizedAttr, name="lang.rounding"):
    value: Rounding
    syntax = "`<` $value `>`"


class BareAttr(ParametrizedAttr, name="lang.bare"):
    value: Rounding
    syntax = "$value"


class Options(ParametrizedAttr, name="lang.options", kw_only=True):
    level: int = 2
    sizes: tuple[int, ...] = ()
    name_: str
    mode: RoundingAttr | None = None
    wraps: Wraps = Wraps.NONE
    syntax = "`<` struct(params) `>`"


class Dims(ParametrizedAttr, name="lang.dims"):
    lhs_dims: tuple[int, ...] = ()
    rhs_dims: tuple[int, ...] = ()
    syntax = "`<` struct(bracketed($lhsDims), bracketed($rhs_dims)) `>`"


class Number(ParametrizedAttr, name="lang.number"):
    real: float
    type: Type
    syntax = "`<` $real `>`"


class Pointer(ParametrizedType, name="lang.ptr"):
    space: int = 0
    syntax = "(`<` $space^ `>`)?"


class Array(ParametrizedType, name="lang.array"):
    count: int
    element: Type
    syntax = "`<` $count `x` custom<ElementType>(ref($count), $element) `>`"

    @classmethod
    def parse_element_type(cls, reader, count):
        return {"element": Pointer(count) if reader.accept("ptr") else reader.type()}

    def print_element_type(self):
        return "ptr" if self.element is Pointer(self.count) else [self.element]


class Pair(ParametrizedType, name="lang.pair"):
    first: Type
    second: Attribute | None = None
    syntax = "`<` params `>`"


class Enums(Op, name="lang.enums"):
    rounding: Rounding = attribute(i32)
    overflow_flags: Wraps = attribute(i32, default=Wraps.NONE)
    kind: Rounding | None = attribute(RoundingAttr, default=None)
    bare: Rounding | None = attribute(BareAttr, default=None)
    syntax = "$rounding (`overflow` `` `<` $overflowFlags^ `>`)? ($kind^)? ($bare^)? attr-dict"


class Bundles(Op, name="lang.bundles"):
    operands_: Values = operand(segments="sizes")
    sizes: Sequence[int] = attribute(i32)
    syntax = "$operands `:` type($operands) attr-dict"


class Scatter(Op, name="lang.scatter", traits=[SameVariadicOperandSize]):
    inputs: Values
    indices: Value
    updates: Values
    outputs: Results
    syntax = "operands attr-dict `:` functional-type(operands, results)"


class Lists(Op, name="lang.lists"):
    left: Values
    right: Values
    outputs: Results
    syntax = "`[` $left `]` `[` $right `]` attr-dict `:` functional-type(operands, results)"


class Sized(Op, name="lang.sized", traits=[AttrSizedOperandSegments]):
    sizes: Values = operand(index)
    static: Sequence[int]
    syntax = """custom<DynamicIndexList>($sizes, $static, "{}",
        "::mlir::AsmParser::Delimiter::Paren") attr-dict"""


class Add(Op, name="lang.add"):
    lhs: Value
    rhs: Value
    result: Result
    syntax = """$lhs `,` $rhs attr-dict `:`
        custom<SameOperandsAndResultType>(type($lhs), type($rhs), type($result))"""


class Null(Op, name="lang.null"):
    result: Result = pyir.ir.result(Pointer)
    syntax = "attr-dict `:` stripped(type($result))"


class Widen(Op, name="lang.widen"):
    in_: Value = operand(IntegerType)
    factor: int
    hint: int | None
    result: Result
    syntax = """$in `by` $factor (custom<Tagged>("near", $hint)^)? custom<Rest>(attr-dict)
        `:` type($in) `` custom<WideType>(ref(type($in)), ref($factor), type($result))"""

    @classmethod
    def parse_tagged(cls, parser, word, field):
        if parser.accept(word):
            parser.set(field, parser.integer())

    def print_tagged(self, printer, word, field):
        printer.write(word, " ", getattr(self, field))

    @classmethod
    def parse_rest(cls, parser):
        parser.expect("with")
        parser.add_attributes(parser.attribute() if parser.peek("{") else {})

    def print_rest(self, printer):
        printer.write("with")
        printer.attr_dict()

    @classmethod
    def parse_wide_type(cls, parser, source, factor, result):
        (narrow,) = parser.get_types(source)
        parser.set(result, IntegerType(narrow.width * parser.get(factor)))

    def print_wide_type(self, printer):
        pass


class Implied(Op, name="lang.implied", traits=[NoTerminator]):
    x: Value
    body = region()
    syntax = "$x ($body^)? attr-dict `:` type($x)"

    def finish_parsing(self):
        if self.x.type is not i32:
            raise ValueError("it has no body for this type")
        if not self.body.blocks:
            self.body.add_block()
            with InsertionPoint(self.body.entry_block):
                arith.AddI(self.x, self.x)


def read(line):
    module = pyir.parse(f'%a, %b, %n = "t.x"() : () -> (i32, f32, index)\n{line}', keep_names=True)
    return module.body.operations[-1]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("#lang.rounding<RN>", RoundingAttr(Rounding.NEAREST)),
        ('#lang.rounding<"to-odd">', RoundingAttr("to-odd")),
        ("#lang<bare down>", BareAttr(Rounding.DOWN)),
        ('#lang.options<name = "x">', Options(name_="x")),
        (
            '#lang.options<level = 3, sizes = 1, 2, name = "x", mode = <RN>, wraps = nsw, Exact>',
            Options(
                level=3,
                sizes=[1, 2],
                name_="x",
                mode=RoundingAttr("RN"),
                wraps=Wraps.NSW | Wraps.EXACT,
            ),
        ),
        ("#lang.dims<lhsDims = [1, 2], rhs_dims = [0]>", Dims([1, 2], [0])),
        ("#lang.dims<>", Dims()),
        ("#lang.number<1.500000e+00> : f32", Number(1.5, f32)),
        ("!lang.ptr", Pointer()),
        ("!lang.ptr<3>", Pointer(3)),
        ("!lang.array<4 x ptr>", Array(4, Pointer(4))),
        ("!lang.array<4 x i32>", Array(4, i32)),
        ("!lang.pair<i32>", Pair(i32)),
        ("!lang.pair<i32, 1 : i64>", Pair(i32, 1)),
    ],
)
def test_a_type_or_attribute_follows_its_format(text, value):
    assert str(value) == text
    assert (pyir.parse_type if text[0] == "!" else pyir.parse_attribute)(text) is value


def test_a_struct_is_read_in_any_order_but_each_key_once():
    value = pyir.parse_attribute('#lang.options<wraps = all, name = "x", level = 2>')
    assert (value.wraps, value.level, value.mode) == (Wraps.ALL, 2, None)
    with pytest.raises(ParseError, match="expected one of level"):
        pyir.parse_attribute('#lang.options<name = "x", name = "y">')
    with pytest.raises(ParseError, match="needs name_"):
        pyir.parse_attribute("#lang.options<level = 1>")


@pytest.mark.parametrize(
    "line",
    [
        "lang.enums RN",
        'lang.enums "to-odd" overflow<nsw, nuw> <down>  RN',
        "lang.enums down overflow<all>",
        "lang.bundles (%a, %b), (), (%n) : (i32, f32), (), (index)",
        "%r = lang.scatter %a, %b, %n, %a, %b : (i32, f32, index, i32, f32) -> i32",
        "lang.lists[%a] [%b, %n] : (i32, f32, index) -> ()",
        "lang.sized (%n, 4)",
        "%r = lang.add %a, %a : i32",
        "%r = lang.add %a, %b : (i32, f32) -> i32",
        "%r = lang.null : <3>",
        "%r = lang.null : !lang.ptr",
        "%r = lang.widen %a by 2 with : i32",
        "%r = lang.widen %a by 2 near 5 with {note} : i32",
    ],
)
def test_an_op_prints_as_it_was_written(line):
    op = read(line)
    assert str(op) == line
    assert read(op.to_text(generic=True)).to_text() == line


def test_the_fields_get_what_was_written():
    op = read("lang.enums down overflow<nuw, nsw> <RN>")
    assert (op.overflow_flags, op.kind) == (Wraps.NSW | Wraps.NUW, Rounding.NEAREST)
    assert str(op.properties["overflow_flags"]) == "3 : i32"
    assert list(read("lang.bundles (%a, %b), (%n) : (i32, f32), (index)").sizes) == [2, 1]
    op = read("lang.scatter %a, %a, %n, %b, %b : (i32, i32, index, f32, f32) -> ()")
    assert (op.indices.type, len(op.updates), len(op.properties)) == (index, 2, 0)
    assert "operandSegmentSizes" in read("lang.sized (4)").properties
    assert read("%r = lang.widen %a by 2 with : i32").result.type is IntegerType(64)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('"lang.scatter"(%a, %a) : (i32, i32) -> ()', "lists of equal length"),
        ('"lang.bundles"(%a) <{sizes = array<i32: 2>}> : (i32) -> ()', "do not fit the sizes"),
        ('"lang.enums"() <{rounding = 0 : i32, overflow_flags = 8 : i32}> : () -> ()', "one of"),
    ],
)
def test_what_a_format_could_not_say_does_not_verify(line, message):
    with pytest.raises(VerificationError, match=message):
        read(line)


def test_a_constructor_refuses_lists_of_unequal_length():
    first = read("lang.enums RN").parent_block.operations[0]
    a, b, n = first.results
    with InsertionPoint(first.parent_block), pytest.raises(ValueError, match="as long as"):
        Scatter([a, b, a], n, [a], [])


def test_an_op_finishes_what_its_syntax_implies():
    op = read("lang.implied %a : i32")
    (inner,) = op.body.entry_block.operations
    assert (inner.name, inner.location) == ("arith.addi", op.location)
    with pytest.raises(ParseError, match=r"2:1.*no body for this type"):
        read("lang.implied %b : f32")


def test_what_an_open_dialect_cannot_read_stays_opaque():
    Dialect("openlang")

    class Known(ParametrizedType, name="openlang.known"):
        width: int

    assert pyir.parse_type("!openlang.known<4>") is Known(4)
    assert not isinstance(Known(4), OpaqueType | OpaqueAttr)
    later = pyir.parse_type("!openlang.known<4, signed>")
    assert (type(later), later.body) == (OpaqueType, "4, signed")


def test_a_newly_shipped_class_passes_for_the_opaque_value_that_it_replaces():
    namespace = {"__annotations__": {"space": int}, "__module__": "pyir.dialects.newlang"}
    shipped = type("Shipped", (ParametrizedType,), namespace, name="newlang.ptr")
    value = pyir.parse_type("!newlang.ptr<1>")
    assert isinstance(value, shipped)
    assert isinstance(value, OpaqueType)
    assert (value.name, value.dialect, value.body) == ("newlang.ptr", "newlang", "1")


@pytest.mark.parametrize(
    ("syntax", "message"),
    [
        ("`<` `>`", r"\$size is missing"),
        ("$size $size", "appears twice"),
        ("$other", "is no parameter"),
        ("($size^)?", "may be left out"),
        ("custom<Size>($size)", "parse_size"),
    ],
)
def test_a_mistake_in_a_format_is_found_at_once(syntax, message):
    with pytest.raises(DefinitionError, match=message):
        namespace = {"__annotations__": {"size": int}, "syntax": syntax}
        type("Bad", (ParametrizedType,), namespace, name="lang.bad")
