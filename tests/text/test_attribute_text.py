"""Types, attributes and locations are read and written as MLIR does it."""

import pickle
import random
import re
import struct

import pytest

from pyir import ir
from pyir.errors import ParseError
from pyir.ir._floats import FORMATS
from pyir.text import parse_attribute, parse_type
from pyir.text._attribute_syntax._attribute_printer import text_of

SAMPLES = [
    *("i0", "i1", "si8", "ui16777215", "i007", "index", "none", *FORMATS),
    *("complex<f32>", "tuple<>", "tuple<i1, tuple<f32>>", "() -> ()", "(i1) -> (i1)"),
    *("(() -> i1) -> (() -> ())", "(i1, i2) -> (i3, i4)", "vector<f32>", "vector<2x[4]xi8>"),
    *("tensor<*xf32>", "tensor<0x0xf32>", "tensor< 4 x ? x index >", 'tensor<2xf32, "enc">'),
    *("tensor<2xf32, 1>", "tensor<2x!a.b<c>>", "memref<f32>", "memref<*xf32, 2>"),
    *("memref<2xf32, 0>", "memref<2xf32, 1 : i32>", "memref<2xf32, {a}>", "memref<2xmemref<i1>>"),
    "memref<?x2xf32, strided<[?, -1], offset: ?>, 3>",
    "memref<2xf32, strided<[1], offset: 0>>",
    "memref<2xf32, affine_map<(a) -> (a)>>",
    "memref<2xf32, affine_map<(a)[b] -> (a + b)>>",
    *("true", "false", "1 : i1", "-1 : i1", "1 : ui1", "-1 : si1", "0 : i0", "unit", "7", "0x1F"),
    *("255 : i8", "255 : ui8", "-128 : si8", "18446744073709551615", "-5 : index"),
    f"{3**5000} : i8000",
    f"-{7**300} : si1000",
    *("1.", "-0.0", "1.0e400", "0x7FC00001 : f32", "0.1 : f80", "0.1 : f128", "1.5E+3 : bf16"),
    '[1, 1.0, 0x7FF0000000000000 : f64, 1 : i32, "a" : i32, [], {}, unit]',
    *('""', r'"\"\\\n\t\00\ff"', '"é€😀"', '"a" : none', '{z, "a b" = 1, _c.$ = unit, "é" = i1}'),
    *("@a", '@"a b"::@c.d::@"0"', "array<i32>", "array<i1: true, false>", "array<i8: 255, -1>"),
    *("array<i64: -9223372036854775808>", "array<ui16: 65535>", "array<bf16: 1.0, 0x7F80>"),
    *("dense<> : tensor<0xi32>", "dense<[[], []]> : tensor<2x0xi32>", "dense<1> : tensor<0xi1>"),
    *("dense<[[1, 2], [3, 4]]> : vector<2x2xi3>", "dense<[2, 2]> : tensor<2xindex>"),
    *("dense<[[[1], [2]]]> : tensor<1x2x1xui8>", "dense<[0, 1]> : tensor<2xi1>"),
    *("dense<[0.0, -0.0]> : tensor<2xf16>", "dense<[(1, 2), (3, 4)]> : tensor<2xcomplex<i8>>"),
    *('dense<["a", "b"]> : tensor<2x!a.b>', 'dense<"a"> : tensor<2x!a.b>'),
    *('dense<"0x05"> : tensor<3xi1>', 'dense<"0xFF"> : tensor<30xi1>'),
    *('dense<"0x0000803F"> : tensor<9xf32>', "dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>"),
    "dense<7> : tensor<1000000000x1000000000xi64>",
    *(f"dense<{[1, 0, 0] * 34}> : tensor<102x{type}>" for type in ("i3", "i100", "index")),
    *(f"dense<{[1.0, -2.0] * 51}> : tensor<102x{type}>" for type in ("tf32", "f80", "f4E2M1FN")),
    f"dense<{list(range(100))}> : tensor<100xi8>",
    *("sparse<> : tensor<2xi32>", "sparse<1, 2> : tensor<2x2xi32>"),
    *("sparse<[0, 1], [1, 2]> : tensor<2xi32>", 'sparse<[[0, 1]], ["a"]> : tensor<2x2x!a.b>'),
    *("affine_map<() -> ()>", "affine_map<(i, j)[n] -> (j + i, n + i, 2 * (i - 1), -i mod 4)>"),
    *("affine_set<(i) : ()>", "affine_set<(i)[n] : (i <= n, i == 2, i - 1 >= 0)>"),
    *("loc(unknown)", 'loc("a":1)', 'loc("a":9:2 to :2)', 'loc("a":1:2 to 1:5)'),
    *('loc("a":1:2 to 3:2)', 'loc("n"("a":1:2))', 'loc("n"(unknown))', "loc(fused[])"),
    *('loc(callsite("a" at callsite("b" at "c":1:1)))', 'loc(fused<"x">[])'),
    'loc(fused["a", unknown, fused["b", "a"], fused<1>["c"]])',
    *("distinct[7]<>", "distinct[8]<[distinct[9]<1>, distinct[7]<>]>"),
    *("#a.b", "#a<b>", "!a<b<c>>", '#a<"x>">', "#a<b<c>d>", "#a.b<(x) -> [y]> : i32", "#a< b >"),
    "tuple<" + ", ".join(["i1"] * 17) + ">",
]


def assert_printed_as_by_mlir(mlir, texts):
    entries = ", ".join(f"a{number:06} = {text}" for number, text in enumerate(texts))
    expected = mlir.opt(f'"a.b"() {{{entries}}} : () -> ()')
    expected = expected.replace('module {\n  "a.b"() ', "").removesuffix(" : () -> ()\n}\n\n")
    dictionary = parse_attribute(f"{{{entries}}}")
    assert re.split(r"\n|, a0", text_of(dictionary, True)) == re.split(r"\n|, a0", expected)


def test_samples_print_as_in_mlir(mlir):
    assert_printed_as_by_mlir(mlir, SAMPLES)


@pytest.mark.parametrize("text", SAMPLES, ids=lambda text: text[:40])
def test_samples_read_back_and_pickle(text):
    value = parse_attribute(text)
    for copy in (parse_attribute(str(value)), pickle.loads(pickle.dumps(value))):
        assert str(copy) == str(value)
        assert (copy is value) == ("distinct" not in text)


def test_every_float_prints_as_in_mlir(mlir):
    generator = random.Random(1)
    texts = []
    for name, format in FORMATS.items():
        if format.width <= 8:
            texts += [f"0x{bits:X} : {name}" for bits in range(1 << format.width)]
        elif format.width <= 64:
            texts += [f"0x{generator.getrandbits(format.width):X} : {name}" for _ in range(300)]
        for _ in range(200):
            scale = generator.choice([1, 3, 10, 50, 300])
            number = generator.uniform(-2, 2) * 10.0 ** generator.randint(-scale, scale)
            number = generator.choice([number, generator.randrange(1, 4096) / 64])
            number = abs(number) if name == "f8E8M0FNU" else number
            texts.append(f"{number:.{generator.randint(1, 17)}e} : {name}")
    assert_printed_as_by_mlir(mlir, texts)


def test_a_wide_float_that_no_double_holds_keeps_its_bits():
    third = ir.FloatAttr.from_bits(FORMATS["f128"].from_ratio(1, 3), ir.FloatType("f128"))
    assert str(third) == "0x3FFD5555555555555555555555555555 : f128"


@pytest.mark.parametrize(("name", "code"), [("f16", "e"), ("f32", "f"), ("f64", "d")])
def test_rounding_agrees_with_the_hardware(name, code):
    generator, format = random.Random(2), FORMATS[name]
    for _ in range(2000):
        exponent = generator.randint(-format.bias - format.precision - 2, format.bias)
        number = generator.randrange(1, 1 << format.precision + 2) / (1 << format.precision + 2)
        number *= 2.0**exponent
        bits = format.from_ratio(*number.as_integer_ratio())
        assert bits == int.from_bytes(struct.pack("<" + code, number), "little")
        numerator, denominator = format.to_ratio(bits)
        assert numerator / denominator == format.decode(bits)


def random_affine(generator, depth, symbolic=False):
    if depth == 0 or generator.random() < 0.15:
        names = ["s0", "s1"] if symbolic else ["d0", "d1", "d0", "d1", "s0", "s1"]
        return generator.choice([*names, "0", "1", "2", "3", "4", "8", "-1", "-2"])
    left = random_affine(generator, depth - 1, symbolic)
    operator = generator.choice(["+", "+", "-", "*", "*", "floordiv", "ceildiv", "mod", "-x", "%"])
    if operator == "-x":
        return f"-({left})"
    if operator == "%":
        by = generator.choice(["2", "4", "s0", "(s0 + 1)"])
        head = generator.choice(["", "", "s1 + "])
        return f"({head}({left}) - (({left}) floordiv {by}) * {by})"
    if operator in "+-":
        return f"({left} {operator} {random_affine(generator, depth - 1, symbolic)})"
    right = random_affine(generator, generator.choice([0, 0, depth - 1]), True)
    if operator == "*" and generator.random() < 0.3:
        left, right = right, left
    return f"({left} {operator} {right})"


def test_affine_maps_simplify_as_in_mlir(mlir):
    generator = random.Random(3)
    results = [random_affine(generator, generator.randint(1, 4)) for _ in range(3000)]
    texts = [f"affine_map<(d0, d1)[s0, s1] -> ({result})>" for result in results]
    source = "\n".join(f'"a.b"() {{a = {text}}} : () -> ()' for text in texts)
    lines = mlir.opt(source, "--mlir-print-local-scope").splitlines()[1:-1]
    for text, line in zip(texts, lines, strict=False):
        assert f'  "a.b"() {{a = {parse_attribute(text)}}} : () -> ()' == line, text
    assert len(lines) >= len(texts)


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("", 1, "expected an attribute"),
        ("[1, 2", 6, "expected ',' or ']'"),
        ("256 : i8", 1, "out of range for i8"),
        ("-1 : ui8", 1, "out of range for ui8"),
        ("128 : si8", 1, "out of range for si8"),
        ("1 : f32", 1, "trailing dot"),
        ("1.0 : i32", 1, "expected an integer"),
        ("0x10000 : f16", 1, "too many bits"),
        ("1 : none", 1, "needs an integer, index or float type"),
        ("i16777216", 1, "width"),
        ("i" + "9" * 5000, 1, "width"),
        ("9" * 100_001, 1, "100,000 digits"),
        ("{a, b, a}", 8, "duplicate key 'a'"),
        ('{"" = 1}', 2, "cannot be empty"),
        ('"a\\q"', 3, "unknown escape"),
        ('"a\n"', 1, "no closing"),
        ("#nope", 1, "#nope is undefined"),
        ("#a = 1 #a = 2 3", 8, "redefinition"),
        ("#a.b<(>", 7, "unbalanced"),
        ("!a.b<<>", 5, "never closed"),
        ("vector<0xi8>", 1, "vector's size"),
        ("vector<?xi8>", 8, "expected a type"),
        ("tensor<99999999999999999999xi8>", 8, "expected an integer from 0"),
        ("tensor<2xnone>", 1, "invalid tensor element type"),
        ("memref<2xi8, strided<[1, 1]>>", 1, "number of strides"),
        ("memref<*xi8, strided<[]>>", 1, "cannot have a layout"),
        ("dense<[1, 2]> : tensor<3xi8>", 1, "shape"),
        ("dense<[[1], [1, 2]]> : tensor<2x1xi8>", 18, "not as long"),
        ("dense<[[1], 2]> : tensor<2x1xi8>", 13, "not nested like"),
        ("dense<[1, 300]> : tensor<2xi8>", 11, "out of range"),
        ("dense<1> : tensor<?xi8>", 1, "static shape"),
        ("dense<true> : tensor<i8>", 7, "need the type i1"),
        ("dense<-1> : tensor<i16777215>", 7, "at most 4096 bits"),
        ('dense<"0x0102"> : tensor<99999999999xi8>', 1, "99999999999 elements"),
        ('dense<"0x01"> : tensor<99999999999xi1>', 1, "not the size"),
        ('dense<"0x0 1"> : tensor<1xi8>', 1, "hexadecimal digits"),
        ("dense<> : tensor<2xi8>", 1, "2 elements"),
        ("sparse<[[2]], [1]> : tensor<2xi8>", 1, "outside the shape"),
        ("array<i3: 1>", 7, "multiple of 8"),
        ("affine_map<(a, a) -> ()>", 16, "redefinition"),
        ("affine_map<(a) -> (b)>", 20, "not a dimension"),
        ("affine_map<(a) -> (a * a)>", 1, "not affine"),
        ("affine_set<(a) : (a > 0)>", 23, "expected '>='"),
        ("[distinct[0]<1>, distinct[0]<2>]", 18, "another attribute"),
        ("#a = 1 loc(#a)", 12, "expected a location"),
        ('loc("a":4294967296:1)', 9, "expected an integer from 0"),
        ('1 {-# dialect_resources: {builtin: {a: "0x03000000"}} #-}', 40, "alignment"),
        ("1 2", 3, "the end of the text"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_text_gets_a_located_error(text, column, message):
    with pytest.raises(ParseError) as caught:
        parse_attribute(text)
    assert message in caught.value.message
    assert (caught.value.line, caught.value.column) == (1, column)


def test_an_error_shows_the_clipped_line_and_a_caret():
    with pytest.raises(ParseError) as caught:
        parse_attribute('\ufeff// é\r\n[\t"' + "é" * 100 + '", ?' + " " * 100 + "]\r\n")
    headline, line, caret = str(caught.value).splitlines()
    assert headline == "-:2:207: error: expected an attribute"
    assert line.startswith("...é")
    assert line.endswith("...")
    assert line[caret.index("^")] == "?"


def test_mutated_samples_parse_or_get_a_parse_error():
    generator = random.Random(4)
    samples = [text for text in SAMPLES if len(text) < 200]
    accepted = 0
    for _ in range(20_000):
        text, donor = generator.choice(samples), generator.choice(samples)
        cut, start = generator.randrange(len(text) + 1), generator.randrange(len(donor))
        graft = donor[start : start + generator.choice([0, 1, 2, 8, 50])]
        try:
            value = parse_attribute(text[:cut] + graft + text[cut + generator.randrange(4) :])
        except ParseError:
            continue
        accepted += 1
        assert str(parse_attribute(str(value))) == str(value)
    assert accepted > 1000


def test_a_repeated_span_is_read_in_its_context():
    array = parse_attribute('[#a.b<c>, #a.b<c> : i8, !a.b, !a.b<c>, {a = "}"}, {a = "}", b}]')
    assert len(set(array)) == 6


def test_a_nul_byte_is_white_space():
    assert parse_attribute("[\0 1\0]\0") is ir.ArrayAttr([1])


def test_a_dialect_attribute_can_be_a_location():
    location = parse_attribute("#a = #a.place<1>  loc(callsite(#a at #a.place<2>))")
    assert location.callee is ir.DialectLocation(parse_attribute("#a.place<1>"))
    assert str(location) == "loc(callsite(#a.place<1> at #a.place<2>))"


def test_line_endings_do_not_change_opaque_text():
    assert parse_type("!a.b<\r\n c>") is parse_type("!a.b<\n c>")


@pytest.mark.parametrize("tail", ["", "é"])
@pytest.mark.parametrize("length", range(5000, 5008))
def test_long_text_is_a_sound_str(length, tail):
    text = "!a.b<" + "x" * length + tail + ">"
    printed = str(parse_type(text))
    assert printed == text
    assert printed.isascii() == (not tail)
