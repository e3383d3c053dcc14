"""The llvm dialect's types, layout, constructors, verifiers and syntax."""

import json
import lzma
import pickle

import pytest
from support.definitions import definitions
from support.mlir import run_tool

import pyir
from pyir import InsertionPoint, parse_attribute, parse_type
from pyir.dialects import builtin, llvm
from pyir.errors import IRError, VerificationError
from pyir.ir import Dialect, Loads, OpaqueType, f64, i1, i8, i32, i64
from pyir.passes import Inline, Optimize


@pytest.mark.parametrize(
    ("written", "usual"),
    [
        ("!llvm.ptr<0>", "!llvm.ptr"),
        ("!llvm<ptr< 3 >>", "!llvm.ptr<3>"),
        ("!llvm.array<4xarray<2 x !llvm.ptr>>", "!llvm.array<4 x array<2 x ptr>>"),
        (
            '!llvm.struct<"a, (b",packed(i8,\n !llvm.ptr)>',
            '!llvm.struct<"a, (b", packed (i8, ptr)>',
        ),
        (
            "!llvm.func<!llvm.void(vector<2x!llvm.ptr>,...)>",
            "!llvm.func<void (vector<2x!llvm.ptr>, ...)>",
        ),
        ("!p = !llvm.ptr\n!llvm.struct<(!p)>", "!llvm.struct<(ptr)>"),
    ],
)
def test_a_type_has_one_spelling(written, usual):
    assert parse_type(written) is parse_type(usual)
    assert str(parse_type(written)) == usual


def test_an_attribute_has_one_spelling():
    written = (
        "#llvm.loop_annotation< mustProgress=true,\n unroll = <count = 2 : i32, disable = false>>"
    )
    inner = "#llvm.loop_unroll<disable = false, count = 2 : i32>"
    assert parse_attribute(written).body == f"unroll = {inner}, mustProgress = true"
    assert parse_attribute("#llvm.fastmath<nsz,nnan>") is llvm.FastMath("nnan", "nsz")
    assert parse_attribute('#llvm.linkage<"weak">') is llvm.Linkage("weak")


def test_types_are_built_and_taken_apart():
    record = llvm.StructType([i8, llvm.ArrayType(llvm.PointerType(1), 3)], identifier='a"b')
    assert isinstance(record, OpaqueType) and record.name == "llvm.struct"
    assert (record.identifier, record.is_packed, record.fields[0]) == ('a"b', False, i8)
    assert (record.fields[1].count, record.fields[1].element_type.address_space) == (3, 1)
    function = llvm.FunctionType([record], record, variadic=True)
    assert (function.inputs, function.results, function.is_variadic) == ((record,), (record,), True)
    assert llvm.FunctionType().results == ()
    assert pickle.loads(pickle.dumps(function)) is function
    assert parse_type('!llvm.struct<"a", opaque>').is_opaque
    with pytest.raises(VerificationError, match="well-formed"):
        _ = parse_type("!llvm.array<many x i8>").count


LAID_OUT = {
    "i1": "i1",
    "i24": "i24",
    "i200": "i200",
    "f80": "x86_fp80",
    "vector<3xf32>": "<3 x float>",
    "!llvm.array<3 x i64>": "[3 x i64]",
    "!llvm.struct<(i8, i64, i8)>": "{i8, i64, i8}",
    "!llvm.struct<(i8, struct<packed (i8, ptr)>, f64, i128)>": "{i8, <{i8, ptr}>, double, i128}",
    "!llvm.struct<()>": "{}",
}


@pytest.mark.parametrize("layout", ["e-i64:64-i128:128-f80:128", "E-p:32:32-f64:32:64-f80:32"])
def test_sizes_are_those_that_llvm_computes(mlir, layout):
    text = f'target datalayout = "{layout}"\n' + "".join(
        f"define i32 @f{at}() {{\n %p = getelementptr {type}, ptr null, i32 1\n"
        " %n = ptrtoint ptr %p to i32\n ret i32 %n\n}\n"
        for at, type in enumerate(LAID_OUT.values())
    )
    folded = run_tool(mlir.bin / "opt", "-passes=instcombine", "-S", input=text)
    sizes = [int(line.split()[-1]) for line in folded.splitlines() if "ret i32" in line]
    imported = llvm.DataLayout.of(pyir.parse(mlir.translate(text, "--import-llvm")))
    for found in (llvm.DataLayout(layout), imported):
        assert [found.size(parse_type(type)) for type in LAID_OUT] == sizes
        assert found.is_big_endian == layout.startswith("E")


def test_a_struct_is_padded_to_the_least_alignment_of_aggregates():
    assert llvm.DataLayout("e-a:64").size(llvm.StructType([i8])) == 8


def test_the_layout_gives_offsets_and_refuses_what_has_no_size():
    layout, type = llvm.DataLayout(), llvm.StructType([i8, f64, i1])
    assert (layout.offsets(type), layout.size(type), layout.alignment(type)) == ((0, 8, 16), 24, 8)
    assert layout.size(parse_type("!llvm." + "array<1 x " * 1200 + "i16" + ">" * 1200)) == 2
    for unsized in ("!llvm.void", "vector<[4]xi32>", '!llvm.struct<"a", opaque>'):
        with pytest.raises(IRError, match="no fixed size"):
            layout.size(parse_type(unsized))


def test_a_function_is_built_with_the_constructors():
    module = builtin.Module()
    with InsertionPoint(module.body):
        table = llvm.Global("table", llvm.ArrayType(i8, 2), b"a\xff", linkage="internal")
        log = llvm.Func.declaration("log", llvm.FunctionType([i32], variadic=True))
        function = llvm.Func("f", llvm.FunctionType([i64], i32))
    with InsertionPoint(function.entry_block):
        address = llvm.GetElementPtr(
            llvm.AddressOf(table), table.global_type, [0, *function.arguments],
            no_wrap=llvm.NoWrap.INBOUNDS,
        )  # fmt: skip
        wide = llvm.ZExt(llvm.Load(address, i8), i32)
        total = llvm.Add(wide, llvm.Constant(1, i32), overflow=llvm.Overflow.NSW)
        llvm.Call(log, [total, llvm.ICmp("slt", total, wide)])
        llvm.Return(llvm.intrinsic("smax")(total, wide))
    module.verify()
    assert address.indices == [0, function.arguments[0]]
    assert [line.strip() for line in str(function).splitlines()[2:-1]] == [
        "%1 = llvm.getelementptr inbounds %0[0, %arg0] : (!llvm.ptr, i64) -> !llvm.ptr, "
        "!llvm.array<2 x i8>",
        "%2 = llvm.load %1 : !llvm.ptr -> i8",
        "%3 = llvm.zext %2 : i8 to i32",
        "%4 = llvm.mlir.constant(1 : i32) : i32",
        "%5 = llvm.add %3, %4 overflow<nsw> : i32",
        '%6 = llvm.icmp "slt" %5, %3 : i32',
        "llvm.call @log(%5, %6) vararg(!llvm.func<void (i32, ...)>) : (i32, i1) -> ()",
        "%7 = llvm.intr.smax(%5, %3) : (i32, i32) -> i32",
        "llvm.return %7 : i32",
    ]


def in_function(body):
    return f"""llvm.func @g(i32)
    llvm.func @f(%p: !llvm.ptr, %n: i32, %x: f32, %s: !llvm.struct<(i32)>, %v: vector<2xi32>) {{
      {body}
      llvm.return
    }}"""


INVALID = [
    *map(
        in_function,
        [
            "llvm.mlir.constant(1 : i32) : f32",
            'llvm.mlir.constant("ab") : !llvm.array<3 x i8>',
            "llvm.mlir.constant(dense<1> : vector<2xi32>) : vector<3xi32>",
            "llvm.mlir.addressof @missing : !llvm.ptr",
            "llvm.add %x, %x : f32",
            "llvm.zext %n : i32 to i8",
            "llvm.bitcast %p : !llvm.ptr to i64",
            "llvm.load %p atomic release {alignment = 4 : i64} : !llvm.ptr -> i32",
            "llvm.store %n, %p atomic seq_cst : i32, !llvm.ptr",
            "llvm.atomicrmw fadd %p, %n monotonic : !llvm.ptr, i32",
            "llvm.cmpxchg %p, %n, %n acquire release : !llvm.ptr, i32",
            "llvm.fence monotonic",
            "llvm.getelementptr %p[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32)>",
            "llvm.getelementptr %p[0, %n] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i32)>",
            "llvm.extractvalue %s[1] : !llvm.struct<(i32)>",
            "llvm.call @g(%x) : (f32) -> ()",
            "llvm.call @missing() : () -> ()",
            'llvm.call_intrinsic "sqrt"(%x) : (f32) -> f32',
            'llvm.call_intrinsic "llvm.sqrt.f32"(%x) : (f32) -> index',
            "llvm.mlir.constant(dense<1.0> : tensor<2xf32>) : !llvm.array<2 x i8>",
            "llvm.mlir.constant(dense<[1, 2]> : vector<2xi32>) : vector<[2]xi32>",
            "%0 = llvm.mlir.poison : !llvm.struct<(i32, index)>\n"
            "llvm.extractvalue %0[0] : !llvm.struct<(i32, index)>",
            '%0 = "x.y"() : () -> vector<2xindex>\n'
            "llvm.extractelement %0[%n : i32] : vector<2xindex>",
            '%0 = "x.y"() : () -> vector<2x2xi1>\nllvm.select %0, %n, %n : vector<2x2xi1>, i32',
            "llvm.intr.sincos(%x) : (f32) -> f32",
            '"llvm.intr.vector.reduce.add"(%n) : (i32) -> i32',
            '"llvm.intr.vector.reduce.add"(%v) : (vector<2xi32>) -> i8',
            '"llvm.intr.vector.interleave2"(%v, %v)'
            " : (vector<2xi32>, vector<2xi32>) -> vector<2xi32>",
            "%0 = llvm.trunc %n : i32 to i8\n"
            '"llvm.intr.sadd.with.overflow"(%n, %0) : (i32, i8) -> !llvm.struct<(i32, i1)>',
            "llvm.intr.stepvector : vector<2xf32>",
            'llvm.linker_options ["-lm"]',
            "llvm.landingpad cleanup : i32",
            "llvm.return %n : i32\n^next:",
            "llvm.invoke @g(%n) to ^a unwind ^a : (i32) -> ()\n^a:",
        ],
    ),
    "llvm.func internal @f()",
    "llvm.func @f(i32 {llvm.noalias})",
    "llvm.mlir.global @a(1 : i32) {addr_space = -1 : i32} : i32",
    "llvm.func @r() -> !llvm.ptr { %0 = llvm.mlir.zero : !llvm.ptr\nllvm.return %0 : !llvm.ptr }\n"
    "llvm.mlir.ifunc external @i : !llvm.func<void ()>, !llvm.ptr<1> @r",
    "llvm.func @f() attributes {no_inline, always_inline} { llvm.return }",
    "llvm.mlir.global appending @a(1 : i32) : i32",
    "llvm.mlir.global @a(1 : i32) comdat(@missing::@a) : i32",
    "llvm.mlir.global @a() : i32 { %0 = llvm.mlir.zero : i64\n llvm.return %0 : i64 }",
    "llvm.mlir.global_ctors ctors = [@f], priorities = [], data = []",
]


@pytest.mark.parametrize("text", INVALID, ids=range(len(INVALID)))
def test_invalid_ir_is_refused(text):
    with pytest.raises((VerificationError, pyir.ParseError)):
        pyir.parse(text).verify()


def test_a_cast_keeps_the_shape():
    pyir.parse(in_function("llvm.trunc %v : vector<2xi32> to vector<2xi8>"))
    with pytest.raises(VerificationError, match="cannot change the shape"):
        pyir.parse(in_function("llvm.trunc %n : i32 to vector<2xi8>"))


def test_a_bitcast_keeps_the_number_of_bits():
    pyir.parse(in_function("llvm.bitcast %v : vector<2xi32> to f64"))
    with pytest.raises(VerificationError, match="number of bits"):
        pyir.parse(in_function("llvm.bitcast %v : vector<2xi32> to f32"))


@pytest.mark.parametrize(
    ("type", "calls"), [("i32", 0), ('!llvm.struct<"body", opaque>', 1), ("1", 1)]
)
def test_a_byval_argument_is_copied_only_if_its_size_is_known(type, calls):
    module = pyir.parse(f"""
        llvm.func @g(%p: !llvm.ptr {{llvm.byval = {type}}}) {{ llvm.return }}
        llvm.func @f(%p: !llvm.ptr) {{ llvm.call @g(%p) : (!llvm.ptr) -> ()\n llvm.return }}""")
    Inline().run(module)
    assert len(list(module.walk("llvm.call"))) == calls


RARE_SYNTAX = in_function("""
    %0 = llvm.load %p atomic syncscope("one") acquire invariant {alignment = 4 : i64}
      : !llvm.ptr -> i32
    %1 = llvm.load volatile %p dereferenceable<bytes = 4, mayBeNull = true> : !llvm.ptr -> !llvm.ptr
    %2 = llvm.getelementptr inbounds|nuw %p[-1] : (!llvm.ptr) -> !llvm.ptr, i8
    %3 = llvm.atomicrmw volatile _xor %p, %n acq_rel : !llvm.ptr, i32
    %4 = llvm.fcmp "_true" %x, %x {fastmathFlags = #llvm.fastmath<fast>} : f32
    %5 = llvm.shufflevector %v, %v [3, -1, 0] : vector<2xi32>
    %6 = llvm.trunc %n overflow<nsw, nuw> : i32 to i8
    %7 = llvm.inline_asm has_side_effects tail_call_kind = <tail> asm_dialect = intel
      "nop", "=r,r" %n : (i32) -> i32
    llvm.call fastcc tail %p(%n) ["a"(%n, %x : i32, f32), "b"()]
      : !llvm.ptr, (i32 {llvm.noundef}) -> ()
    llvm.intr.assume %4 ["align"(%p, %n : !llvm.ptr, i32)] : i1
    llvm.switch %4 : i1, ^a [1: ^a]
  ^a:
    llvm.switch %n : i32, ^b(%n : i32) [-3: ^b(%0 : i32), 4: ^b(%3 : i32)]
  ^b(%m: i32):
    llvm.switch %m : i32, ^c []
  ^c:""")


def test_mlir_agrees_on_invalid_ir_and_on_rare_syntax(mlir):
    assert mlir.each_or_none(INVALID) == [None] * len(INVALID)
    module = pyir.parse(RARE_SYNTAX)
    assert module.is_equivalent(pyir.parse(mlir.generic(RARE_SYNTAX)))
    assert str(module).strip() == mlir.opt(RARE_SYNTAX).strip()


@pytest.mark.parametrize("name", ["jsoncpp", "zlib_O2", "minigzip.raw"])
def test_a_program_is_read_and_printed_as_mlir_does(mlir, corpus, name):
    custom = mlir.opt(corpus.program(name))
    module = pyir.parse(custom)
    assert module.is_equivalent(pyir.parse(mlir.generic(custom)))
    assert str(module).strip() == custom.strip()


def test_mlirs_own_inputs_are_read_as_written(corpus):
    with lzma.open(corpus.folder / "suites" / "upstream.jsonl.xz") as lines:
        chunks = [row for row in map(json.loads, lines) if row["file"].startswith("LLVMIR/")]
    same = [pyir.parse(row["written"]).is_equivalent(pyir.parse(row["generic"])) for row in chunks]
    assert len(same) > 100 and sum(same) >= 0.98 * len(same)


def test_fields_agree_with_mlirs_definitions():
    ours = {
        name: set(cls._definition[1].property_names) - {"operandSegmentSizes"}
        for name, cls in Dialect.find("llvm").ops.items()
    }
    assert ours == {name: each.attributes for name, each in definitions("llvm").items()}


def test_type_tags_say_which_accesses_may_overlap():
    def member(name, *members):
        listed = ", ".join(f"<#{type}, {offset}>" for type, offset in members)
        return f'#{name} = #llvm.tbaa_type_desc<id = "{name}", members = {{{listed}}}>\n'

    tags = [("int", "int", 0), ("float", "float", 0), ("char", "char", 0)]
    tags += [("pair", "int", 0), ("pair", "int", 4), ("outer", "int", 12)]
    loads = "\n".join(
        f"llvm.load %p {{tbaa = [#llvm.tbaa_tag<base_type = #{base}, access_type = #{type}, "
        f"offset = {offset}>]}} : !llvm.ptr -> i32"
        for base, type, offset in tags
    )
    module = pyir.parse(
        '#root = #llvm.tbaa_root<id = "C">\n'
        + member("char", ("root", 0))
        + member("int", ("char", 0))
        + member("float", ("char", 0))
        + member("pair", ("int", 0), ("int", 4))
        + member("outer", ("float", 0), ("pair", 8))
        + in_function(loads)
    )
    paths = [tuple(Loads.of(op).extent(op).alias_class) for op in module.walk(llvm.Load)]
    meeting = {
        (first, second)
        for second in range(6)
        for first in range(second)
        if all(a == b for a, b in zip(paths[first], paths[second], strict=False))
    }
    assert meeting == {(0, 2), (1, 2), (2, 3), (2, 4), (2, 5), (0, 3), (0, 4), (0, 5), (4, 5)}


def test_each_inlined_copy_gets_alias_scopes_of_its_own():
    module = pyir.parse("""
        #domain = #llvm.alias_scope_domain<id = distinct[0]<>>
        #scope = #llvm.alias_scope<id = distinct[1]<>, domain = #domain>
        llvm.func internal @copy(%to: !llvm.ptr, %from: !llvm.ptr) {
          %0 = llvm.load %from {alias_scopes = [#scope]} : !llvm.ptr -> i32
          llvm.store %0, %to {noalias_scopes = [#scope]} : i32, !llvm.ptr
          llvm.return
        }
        llvm.func @f(%a: !llvm.ptr, %b: !llvm.ptr, %c: !llvm.ptr, %d: !llvm.ptr) {
          llvm.call @copy(%a, %b) : (!llvm.ptr, !llvm.ptr) -> ()
          llvm.call @copy(%c, %d) : (!llvm.ptr, !llvm.ptr) -> ()
          llvm.return
        }""")
    Optimize(2).run(module)
    read = [op.alias_scopes for op in module.walk(llvm.Load)]
    assert read == [op.noalias_scopes for op in module.walk(llvm.Store)]
    assert len(set(read)) == 2


@pytest.mark.parametrize(("count", "left"), [(100, 0), (200, 1)])
def test_a_member_is_looked_for_among_the_latest_insertions(count, left):
    type = f"!llvm.array<{count} x i32>"
    lines = [f"%a0 = llvm.mlir.undef : {type}"]
    lines += [f"%a{n + 1} = llvm.insertvalue %n, %a{n}[{n}] : {type}" for n in range(count)]
    lines += [f"%0 = llvm.extractvalue %a{count}[0] : {type}", "llvm.call @g(%0) : (i32) -> ()"]
    module = pyir.parse(in_function("\n".join(lines)))
    Optimize().run(module)
    assert len(list(module.walk("llvm.extractvalue"))) == left
