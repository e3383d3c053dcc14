"""As docs/limits.md says: text works up to a limit, is refused past it, and never blows up."""

import pickle
import resource
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import pyir
from pyir.passes import CSE, Canonicalize, SimplifyRegions

pytestmark = pytest.mark.timeout(120)

WIDE = "i16777215"
HUGE = "tensor<999999999x999999999xi8>"


@pytest.fixture(autouse=True)
def memory_cap(request):
    """Lets the process grow by 1 GB at most."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    if (usage := Path("/proc/self/statm")).exists() and before[0] == resource.RLIM_INFINITY:
        size = int(usage.read_text().split()[0]) * resource.getpagesize()
        if "thread" in request.node.name:  # glibc sets 72 MB of addresses aside for each
            size += 17 * (72 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (size + (1 << 30), before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


def function(body, arguments="%c: i1, %n: index"):
    return f"func.func @f({arguments}) {{\n{body}\nreturn\n}}"


def holding(attribute):
    return f'"t.op"() {{a = {attribute}}} : () -> ()\n'


def doubling(sigil, first, link):
    """Aliases up to `a80`, which stands for 2**80 of the first."""
    lines = [f"{sigil}a{n + 1} = {link.format(f'{sigil}a{n}')}\n" for n in range(80)]
    return "".join([f"{sigil}a0 = {first}\n", *lines])


def longest_text(text):
    """Take valid text through every stage, and return the length of the longest print."""
    module = pyir.parse(text)
    printed = module.to_text(locations=True)
    assert pyir.parse(printed).to_text(locations=True) == printed
    assert pickle.loads(pickle.dumps(module)).is_equivalent(module, locations=True)
    for each in CSE(), Canonicalize(), SimplifyRegions():
        each.run(module)
    pyir.parse(result := str(module))
    return max(len(printed), len(result))


REGIONS = {
    "generic": ('"t.a"() ({{\n', "}) : () -> ()\n"),
    "module and function": ("builtin.module {{ func.func @f() {{\n", "return } }\n"),
    "if": ("scf.if %c {{\n", "}\n"),
    "for": ("scf.for %i{} = %n to %n step %n {{\n", "}\n"),
    "while": ("scf.while : () -> () {{\n", "scf.condition(%c) } do { scf.yield }\n"),
    "forall": ("scf.forall (%i{}) in (4) {{\n", "}\n"),
    "index_switch": ("scf.index_switch %n default {{\n", "scf.yield }\n"),
    "alloca_scope": ("memref.alloca_scope {{\n", "}\n"),
}


def nested_regions(kind, levels):
    opening, closing = REGIONS[kind]
    count = levels // opening.count("{{")
    return function("".join(map(opening.format, range(count))) + holding(1) + closing * count)


@pytest.mark.parametrize("kind", REGIONS)
def test_a_thousand_levels_of_regions_need_no_stack(kind):
    limit, stack = sys.getrecursionlimit(), threading.stack_size(256 * 1024)
    sys.setrecursionlimit(120)
    try:
        with ThreadPoolExecutor(1) as pool:
            length = pool.submit(longest_text, nested_regions(kind, 1000)).result()
    finally:
        sys.setrecursionlimit(limit)
        threading.stack_size(stack)
    assert length > 1000 * 1000  # the indentation


@pytest.mark.parametrize("kind", REGIONS)
def test_deeper_regions_are_refused(kind):
    with pytest.raises(pyir.ParseError, match="1,000 levels") as caught:
        pyir.parse(nested_regions(kind, 20_000))
    assert 500 < caught.value.line < 1020


ATTRIBUTES = [
    ("", "[", "1 : i8", "]", ""),
    ("", "{a = ", "i8", "}", ""),
    ("", "tuple<", "i8", ">", ""),
    ("", "memref<", "i8", ">", ""),
    ("", "tensor<1xi8, ", "unit", ">", ""),
    ("", "(", "i8", ") -> ()", ""),
    ("loc(", '"n"(', '"a":1:1', ")", ")"),
    ("loc(", 'callsite("a" at ', '"b"', ")", ")"),
    ("", "loc(fused<", "1", '>["a"])', ""),
    ("dense<", "[", "1", "]", "> : tensor<" + "1x" * 1000 + "i8>"),
    ("affine_map<(a) -> (", "(", "a", " mod 3 + a)", ")>"),
    ("affine_map<(a) -> (", "(", "a * 2", " + (a mod 3) * 2)", " floordiv 2)>"),
]


@pytest.mark.parametrize("parts", ATTRIBUTES, ids=lambda parts: parts[0] + parts[1] + parts[2])
def test_a_thousand_levels_of_attributes_work_in_a_thread_and_more_are_refused(parts):
    head, opener, core, closer, tail = parts
    levels = 999 if "affine" in head else 1000  # the innermost term has parentheses of its own
    text = holding(head + opener * levels + core + closer * levels + tail)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(longest_text, text).result() > 2 * levels
    with pytest.raises(pyir.ParseError, match="1,000 levels"):
        pyir.parse_attribute(head + opener * 100_000)


def test_a_sum_that_leans_right_is_simplified_without_recursion():
    terms = "".join(f"(a mod {n} + " for n in range(2, 1001)) + "a" + ")" * 999
    map = pyir.parse_attribute(f"affine_map<(a) -> ({terms} + (a floordiv 2) * 3)>")
    assert str(map).endswith("d0 mod 1000 + d0 + (d0 floordiv 2) * 3)>")


def folding(op, type, lhs, rhs):
    return function(
        f"%a = arith.constant {lhs} : {type}\n%b = arith.constant {rhs} : {type}\n"
        f'%r = arith.{op} %a, %b : {type}\n"t.use"(%r) : ({type}) -> ()'
    )


TYPE_TREE = doubling("!", "i1", "tuple<{0}, {0}>")
ATTRIBUTE_TREE = doubling("#", "1", "[{0}, {0}]")
LOCATION_TREE = doubling("#", 'loc("a")', "loc(callsite({0} at {0}))")
LONG_STRING = '"' + "a" * 200_000 + '"'

# Each is made only when it is wanted, which also keeps it out of the fuzzer's samples.
SMALL = {
    "large names": lambda: function(
        'cf.br ^bb4000000000\n^bb4000000000: %4000000000 = "t.a"() : () -> i1'
    ),
    "splats": lambda: folding("addi", HUGE, "dense<1>", "dense<2>"),
    "sparse": lambda: folding("addi", HUGE, "sparse<[[1, 2]], [3]>", "sparse<1, 3>"),
    "no elements": lambda: folding("addi", "tensor<999999999999x0xi8>", "dense<>", "dense<>"),
    "wide shift": lambda: folding("shrui", WIDE, -1, 1),
    "wide division": lambda: folding("divui", WIDE, -1, 3),
    "wide extension": lambda: function(
        "%a = arith.constant dense<[1, 2]> : tensor<2xi8>\n"
        f"%r = arith.extsi %a : tensor<2xi8> to tensor<2x{WIDE}>\n"
        f'"t.use"(%r) : (tensor<2x{WIDE}>) -> ()'
    ),
    "wide zeros": lambda: (
        f"!t = tensor<2x{WIDE}>\n"
        + function(
            "%x = arith.subi %a, %a : !t\n%y = arith.subi %a, %b : !t\n"
            '%z = arith.subi %y, %a : !t\n"t.use"(%x, %z) : (!t, !t) -> ()',
            "%a: !t, %b: !t",
        )
    ),
    "uses of a long literal": lambda: function(
        f"%a = arith.constant 0x{'F' * 200_000} : {WIDE}\n" + f'"t.use"(%a) : ({WIDE}) -> ()' * 1000
    ),
    "long float": lambda: holding("9" * 1_000_000 + ".0e99999999999 : f128"),
    "high rank": lambda: holding(f"dense<1> : tensor<{'1x' * 20_000}i8>"),
    "tree of types": lambda: TYPE_TREE + function('"t.use"(%a) : (!a80) -> ()' * 1000, "%a: !a80"),
    "tree of attributes": lambda: (
        ATTRIBUTE_TREE + "".join(holding(f"[#a80, #a.b<#a80, {n}>]") for n in range(1000))
    ),
    "tree of locations": lambda: LOCATION_TREE + function("", "%a: i1 loc(#a80)") + " loc(#a80)",
    "tree as metadata": lambda: (
        ATTRIBUTE_TREE + "module attributes {pyir.file_metadata = [#a80]} {}"
    ),
    "splat as metadata": lambda: (
        f"module attributes {{pyir.file_metadata = [dense<1> : {HUGE}]}} {{}}"
    ),
    "repeated message": lambda: f"#s = {LONG_STRING}\n" + function("cf.assert %c, #s\n" * 1000),
    "repeated location": lambda: (
        f"#s = loc({LONG_STRING})\n" + '"t.a"() ({^a(%a: i1 loc(#s)):}) : () -> ()\n' * 1000
    ),
    "many repeated strings": lambda: (
        "".join(f'#s{n} = "{"a" * 50_000}{n}"\n' for n in range(8))
        + holding("#s0, b = #s1, c = #s2, d = #s3, e = #s4, f = #s5, g = #s6, h = #s7") * 1000
    ),
    "long string": lambda: holding('"' + "a\\n" * 1_000_000 + '"'),
    "long list": lambda: holding(f"dense<{list(range(200_000))}> : tensor<200000xi32>"),
    "long hexadecimal": lambda: holding(f'dense<"0x{"01AB" * 10**6}FF"> : tensor<2000001xi8>'),
    "long sum": lambda: holding(
        f"affine_map<(a) -> (({'+'.join(f'(a mod {n}) * 2' for n in range(2, 2000))}) floordiv 2)>"
    ),
}


@pytest.mark.parametrize("name", SMALL)
def test_the_output_stays_in_proportion(name):
    text = SMALL[name]()
    assert longest_text(text) < 5 * len(text) + 10_000


REFUSED = {
    "names for 4000000000": lambda: '%0:4000000000 = "t.a"() : () -> i1',
    "too many elements": lambda: holding("dense<1> : tensor<9999999999x9999999999xi8>"),
    "not the size": lambda: holding('dense<"0x01"> : tensor<999999999x999999999xi1>'),
    "element may have at most 4096": lambda: holding(f"dense<-1> : tensor<2x{WIDE}>"),
    "flag may have at most 4096": lambda: function(
        f"cf.switch %a : {WIDE}, [default: ^b, -1: ^b]\n^b:", f"%a: {WIDE}"
    ),
    "type's width": lambda: holding("i16777216"),
    "100,000 digits": lambda: holding("9" * 1_000_000),
    "too many bits": lambda: holding(f"0x{'F' * 100_000} : f32"),
    "affine expression may be nested": lambda: holding(
        f"affine_map<(a)[s] -> (a{' floordiv s' * 5000})>"
    ),
    "too many results": lambda: f"!f = () -> ({'i1, ' * 20_000}i1)\n" + '"t.a"() : !f\n' * 20_000,
    "unknown key": lambda: f"{{-# {LONG_STRING}: {{}} #-}}",
    "is used as 'i1'": lambda: TYPE_TREE + function('"t.use"(%a) : (i1) -> ()', "%a: !a80"),
    "'lhs' must be": lambda: TYPE_TREE + function("%b = arith.addi %a, %a : !a80", "%a: !a80"),
    "'value' must be": lambda: ATTRIBUTE_TREE + '"arith.constant"() <{value = #a80}> : () -> i1',
    "a valid function": lambda: function(f"func.call @{LONG_STRING}() : () -> ()"),
    "do not fit": lambda: function(
        '"cf.cond_br"(%c)[^b, ^b] <{operandSegmentSizes = array<i32: 1, 2000000000, 2000000000>}>'
        " : (i1) -> ()\n^b:"
    ),
    "4000000000 case values": lambda: function(
        '"cf.switch"(%c)[^b, ^b] <{case_values = dense<true> : vector<4000000000xi1>, '
        "case_operand_segments = array<i32: 0>, operandSegmentSizes = array<i32: 1, 0, 0>}>"
        " : (i1) -> ()\n^b:"
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_is_located_and_short(message):
    with pytest.raises((pyir.ParseError, pyir.VerificationError), match=r"^-:\d+:\d+: ") as caught:
        pyir.parse(REFUSED[message]())
    assert message in str(caught.value)
    assert len(str(caught.value)) < 1500
