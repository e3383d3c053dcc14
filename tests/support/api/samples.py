"""The IR, types, attributes and plain values that calls start from."""

from support.environment import ROOT
from support.random_cfg import random_cfg_module
from support.random_nests import random_nest

HOOKED = """
func.func @f(%x: i32) -> i32 {
  %c = arith.constant 2 : i32
  %a = fuzz.hooked %x { "fuzz.end"() {type = !fuzz.wrapper<i32>} : () -> () }
  %b = fuzz.hooked %x { "fuzz.end"() {type = !fuzz.wrapper<i32>} : () -> () }
  %s = arith.addi %c, %a : i32
  "fuzz.branch"(%s, %b)[^left, ^right] <{operandSegmentSizes = array<i32: 1, 1>}> : (i32, i32) -> ()
^left(%l: i32):
  %m = arith.muli %l, %c : i32
  return %m : i32
^right(%r: i32):
  %n = arith.muli %r, %x : i32
  return %n : i32
}
"""

STRUCTURED = """
memref.global "private" @g : memref<2xi32> = dense<[1, 2]>
func.func @f(%x: i32) -> i32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %buffer = memref.alloca() : memref<2xi32>
  %sum = scf.for %i = %zero to %one step %one iter_args(%total = %x) -> i32 {
    memref.store %total, %buffer[%i] : memref<2xi32>
    %less = arith.cmpi slt, %total, %x : i32
    %next = scf.if %less -> i32 {
      %called = func.call @h(%total) : (i32) -> i32
      scf.yield %called : i32
    } else {
      %loaded = memref.load %buffer[%zero] : memref<2xi32>
      scf.yield %loaded : i32
    }
    scf.yield %next : i32
  }
  cf.switch %sum : i32, [default: ^end(%x : i32), 1: ^end(%sum : i32)]
^end(%result: i32):
  return %result : i32
}
func.func private @h(i32) -> i32
"""

ALLOCATING = """
func.func @f() -> memref<2xi32> {
  %buffer = memref.alloc() : memref<2xi32>
  return %buffer : memref<2xi32>
}
"""

# Large enough for the shortcuts of long use lists, wide switches, many attributes and long blocks.
WIDE = f"""
func.func @f(%x: i32) {{
  "fuzz.end"() {{{", ".join(f"a{n}" for n in range(33))}}} : () -> ()
  {" ".join(f"%s{n} = arith.muli %x, %x : i32" for n in range(38))}
  cf.switch %x : i32, [default: ^end{"".join(f", {n}: ^end" for n in range(33))}]
^end:
  return
}}
"""

CASES = [path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("tests/cases/*.mlir"))]
SHORT_CASES = [text for text in CASES if text.count("\n") < 40]


def module_text(random):
    return random.choice(
        [
            lambda: HOOKED,
            lambda: HOOKED,
            lambda: STRUCTURED,
            lambda: WIDE,
            lambda: random.choice(SHORT_CASES),
            lambda: random_cfg_module(random.getrandbits(30), blocks=4, depth=1),
            lambda: random_nest(random.getrandbits(30), size=4, depth=2),
        ]
    )()


TYPES = [
    *["i32"] * 6,
    *("i1", "i64", "ui8", "index", "f32", "f80", "none", "complex<f32>", "tuple<i32, f32>"),
    *("(i32) -> i32", "vector<2xi32>", "tensor<2xi32>", "tensor<?x0xf32>", "tensor<*xi1>"),
    *("memref<2xi32>", "memref<?xf32, strided<[2]>, 1>", "memref<*xi32>", "!other.type<1>"),
]

ATTRIBUTES = [
    *("1 : i32", "true", "1.5 : f32", '"f"', "unit", "i32", "[1, [2]]", "{a = 1}", "@f", "@f::@g"),
    *("array<i32: 1, 1>", "array<i32: -1, 3, 0>", "array<i64: 1>", "dense<[1, 2]> : tensor<2xi32>"),
    *("dense<0> : tensor<2x1xi64>", "sparse<[[0]], [5]> : tensor<2xi32>", "distinct[0]<unit>"),
    *("dense_resource<blob> : tensor<2xi32>", "affine_map<(d0)[s0] -> (d0 * 2 + s0)>"),
    *("affine_set<(d0) : (d0 >= 0)>", "strided<[1]>", "#other.attr<1>", "#arith.overflow<nsw>"),
    *("loc(unknown)", 'loc("a":1:2)', 'loc("a":1:2 to 3:4)', 'loc("name"("a":1:2))'),
    *('loc(callsite("a":1:2 at "b":3:4))', 'loc(fused<"scope">["a":1:2])', "loc(#other.attr<1>)"),
]

FRAGMENTS = [
    *("%x", "(%x, %y)", "i32, i64", "-> (i32)", "(%a = %x)", "(%a: i32 {a}) -> i32", "[%x, 4]"),
    *("^b(%x : i32)", "{a = 1}", "{}", "f", '"f"', "1", "1.5", "@f", "nsw", ""),
]

OP_NAMES = [
    *("fuzz.hooked", "fuzz.branch", "fuzz.declared", "fuzz.end", "arith.addi", "arith.constant"),
    *("cf.br", "cf.cond_br", "cf.switch", "func.func", "func.return", "builtin.module", "scf.if"),
]

WORDS = [
    *("f", "f", "g", "x", "a", "body", "value", "sym_name", "operandSegmentSizes", "function_type"),
    *("f32", "nsw", "cse", "fuzz.declared", "(", "%", "1", "é", "a b"),
]


def junk():
    """New each time: a call may fill a dict or a list with handles."""
    numbers = [True, 0, -1, 1 << 31, 1 << 32, -(1 << 63), 1 << 64, 10**30, 0.5, float("nan")]
    texts = ["", "\0", "\ud800", "\udc80", b"", b"\xff"]
    containers = [(), (None,), [[]], {1: 2}, {"": None}]
    return [None, None, *numbers, *texts, *containers, object(), int, len, ...]
