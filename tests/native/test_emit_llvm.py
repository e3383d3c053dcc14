"""LLVM IR text, judged by LLVM's verifier and by running real programs."""

import os

import pytest

import pyir
from pyir.errors import IRError
from pyir.native import JIT, ConvertToLLVM, emit_llvm
from pyir.passes import Optimize


def checked(llvmlite, text, **options):
    """The IR as LLVM prints it back."""
    module = llvmlite.binding.parse_assembly(emit_llvm(pyir.parse(text), **options))
    module.verify()
    return str(module)


def test_names_and_strings_stay_text(llvmlite):
    name = r'"a\22 b\0A\\é"'
    printed = checked(
        llvmlite,
        f"""llvm.mlir.global constant @{name}({name}) {{section = {name}}}
        llvm.mlir.global @"0"() : !llvm.struct<{name}, (i8)>
        llvm.func @f() attributes {{passthrough = [{name}, [{name}, "x"], "cold"]}}
            {{ llvm.return }}""",
    )
    assert printed.count(r"a\22 b\0A\\\C3\A9") == 5
    assert '@"0" = external global' in printed


def test_an_edge_that_repeats_a_block_keeps_its_own_values(llvmlite):
    jit = JIT(
        pyir.parse("""func.func @f(%k: i8, %a: i32, %b: i32) -> i32 {
      cf.switch %k : i8, [default: ^end(%a : i32), 1: ^end(%b : i32), 2: ^end(%a
          : i32), -1: ^end(%b : i32)]
    ^dead(%x: i32):
      cf.br ^end(%x : i32)
    ^end(%r: i32):
      return %r : i32
    }""")
    )
    assert [jit.call("f", key, 10, 20) for key in (0, 1, 2, 255)] == [10, 20, 10, 20]


def test_constants_keep_their_bits(llvmlite):
    printed = checked(
        llvmlite,
        """
    llvm.mlir.global @a(0x7FA00001 : f32) : f32
    llvm.mlir.global available_externally @unset() : i8
    llvm.mlir.global @few(sparse<[[1], [2]], [5, 6]> : tensor<3xi16>) : !llvm.array<3 x i16>
    llvm.mlir.global @b(1.5 : f80) : f80
    llvm.mlir.global @c(1.5 : f128) : f128
    llvm.mlir.global @d(dense<[[1, 2], [3, -1]]> : tensor<2x2xi16>)
        : !llvm.array<2 x array<2 x i16>>
    llvm.mlir.global @e(dense<0.0> : tensor<1000000000xf32>) : !llvm.array<1000000000 x f32>
    llvm.mlir.global @f() : !llvm.array<2 x struct<(i8, ptr)>> {
      %z = llvm.mlir.zero : !llvm.struct<(i8, ptr)>
      %n = llvm.mlir.constant(7 : i8) : i8
      %p = llvm.mlir.addressof @d : !llvm.ptr
      %q = llvm.getelementptr %p[2] : (!llvm.ptr) -> !llvm.ptr, i8
      %one = llvm.insertvalue %n, %z[0] : !llvm.struct<(i8, ptr)>
      %two = llvm.insertvalue %q, %one[1] : !llvm.struct<(i8, ptr)>
      %0 = llvm.mlir.undef : !llvm.array<2 x struct<(i8, ptr)>>
      %1 = llvm.insertvalue %one, %0[0] : !llvm.array<2 x struct<(i8, ptr)>>
      %2 = llvm.insertvalue %two, %1[1] : !llvm.array<2 x struct<(i8, ptr)>>
      llvm.return %2 : !llvm.array<2 x struct<(i8, ptr)>>
    }""",
    )
    for expected in [
        "[i16 0, i16 5, i16 6]",
        "0x7FF4000020000000",
        "0xK3FFFC000000000000000",
        "0xL00000000000000003FFF800000000000",
        "[2 x i16] [i16 3, i16 -1]]",
        "x float] zeroinitializer",
        "{ i8 7, ptr null }, { i8, ptr } { i8 7, ptr getelementptr (i8, ptr @d, i32 2) }",
    ]:
        assert expected in printed


def test_alias_scopes_stay_distinct(llvmlite):
    printed = checked(
        llvmlite,
        """
    #domain = #llvm.alias_scope_domain<id = distinct[0]<>>
    #a = #llvm.alias_scope<id = distinct[1]<>, domain = #domain>
    #b = #llvm.alias_scope<id = distinct[2]<>, domain = #domain>
    llvm.func @f(%p: !llvm.ptr, %q: !llvm.ptr) -> i8 {
      llvm.intr.experimental.noalias.scope.decl #a
      %x = llvm.load %p {alias_scopes = [#a], noalias_scopes = [#b]} : !llvm.ptr -> i8
      llvm.store %x, %q {alias_scopes = [#b], noalias_scopes = [#a]} : i8, !llvm.ptr
      llvm.return %x : i8
    }""",
    )
    assert "!alias.scope !0, !noalias !3" in printed and "!alias.scope !3, !noalias !0" in printed
    assert printed.count("= distinct") == 3


def test_line_tables_come_from_locations_when_asked_for(llvmlite):
    module = pyir.parse(
        "func.func @f(%a: i8) -> i8 {\n%b = arith.addi %a, %a : i8\nreturn %b : i8 }",
        filename='a".py',
    )
    ConvertToLLVM().run(module)
    assert "!dbg" not in emit_llvm(module)
    printed = checked(llvmlite, module.to_text(locations=True), line_tables=True)
    assert "line: 2, column: 6" in printed and r'filename: "a\22.py"' in printed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func.func @f() { return }", "'func.func' op .* lower it first"),
        ('llvm.func @f() { "llvm.novel"() : () -> ()\nllvm.return }', "'llvm.novel' op"),
        ('llvm.func @f() { "llvm.intr.novel"() : () -> ()\nllvm.return }', "'llvm.intr.novel' op"),
        ('llvm.func @f() { "x.jump"()[^a] : () -> ()\n^a: llvm.return }', "'x.jump' op"),
        ('llvm.func @"a\\00b"()', "'llvm.func' op .* zero byte"),
        ('llvm.func @f(!llvm.target<"x">)', "'llvm.func' op .* no type like"),
        ("module {}\nmodule {}", "'builtin.module' op"),
    ],
)
def test_what_cannot_be_expressed_names_its_op(text, message):
    with pytest.raises(IRError, match=message):
        emit_llvm(pyir.parse(text))


@pytest.mark.parametrize("name", ["jsoncpp", "zlib_O2"])
def test_llvm_accepts_the_libraries(name, corpus, llvmlite):
    printed = checked(llvmlite, corpus.program(name))
    expected = (
        ["comdat any", " alias ", "landingpad"] if name == "jsoncpp" else ["!tbaa", "!llvm.loop"]
    )
    assert all(word in printed for word in expected)


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", os.environ.get("PYIR_EMITTED_PROGRAMS", "lua_cxx").split())
def test_real_programs_run_right(name, corpus, mlir):
    """The others are lua, lua_g.loc, lua.raw, sqlite and sqlite.raw."""

    class Ours(type(mlir)):
        def translate(self, text):
            return text

    Optimize(level=2).run(module := pyir.parse(corpus.program(name)))
    corpus.check_runs(Ours(), name.removesuffix(".raw"), emit_llvm(module))
