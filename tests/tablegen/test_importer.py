"""`pyir-tblgen`, on a small dialect of our own and on gpu, tosa and nvvm."""

import importlib.util
import json
import re
import runpy
import sys

import pytest
from support import ROOT, run_python, unavailable
from support.mlir import LLVM_PREFIX, run_tool

import pyir
from pyir import analysis, ir, tablegen
from pyir.passes import CSE, Canonicalize

INCLUDE = LLVM_PREFIX / "include"
TBLGEN = LLVM_PREFIX / "bin" / "llvm-tblgen"
REAL = {
    "gpu": ("GPU/IR/GPUOps.td", 66, 20),
    "tosa": ("Tosa/IR/TosaOps.td", 94, 76),
    "nvvm": ("LLVMIR/NVVMOps.td", 185, 181),
}
SMALL = r"""
include "mlir/IR/OpBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
def Tiny : Dialect { let name = "tiny"; let cppNamespace = "::tiny"; }
def Mode : I32EnumAttr<"Mode", "", [I32EnumAttrCase<"Up", 0, "up">, I32EnumAttrCase<"RZ", 1>]> {
  let cppNamespace = "::tiny";
}
def Wraps : I32BitEnumAttr<"Wraps", "", [I32BitEnumAttrCaseNone<"none">,
    I32BitEnumAttrCaseBit<"nsw", 0>, I32BitEnumAttrCaseBit<"nuw", 1>]>;
def Cell : TypeDef<Tiny, "Cell"> {
  let mnemonic = "cell";
  let parameters = (ins "::mlir::Type":$elementType, DefaultValuedParameter<"int", "1">:$count);
  let assemblyFormat = "`<` $elementType (`x` $count^)? `>`";
}
def Tiny_AddOp : Op<Tiny, "add", [Pure, Commutative, SameOperandsAndResultType]> {
  let summary = "adds \"\"\" two \\ numbers\nimport os";
  let arguments = (ins AnyTypeOf<[I32, VectorOfAnyRankOf<[F32]>]>:$lhs, AnyType:$rhs,
      DefaultValuedAttr<Mode, "Mode::Up">:$roundingMode);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$lhs `,` $rhs (`round` $roundingMode^)? attr-dict `:` type($result)";
}
def Tiny_GetOp : Op<Tiny, "get"> {
  let arguments = (ins Arg<Cell, "", [MemRead]>:$from,
      ConfinedAttr<I64Attr, [IntMinValue<1>]>:$name,
      Wraps:$wraps);
  let results = (outs I32);
  let assemblyFormat = "$from `[` $name `]` $wraps attr-dict `:` type($from)";
}
def Tiny_MakeOp : Op<Tiny, "make", [MemoryEffects<[MemAlloc]>]> { let results = (outs Cell); }
def Tiny_OddOp : Op<Tiny, "odd", [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let arguments = (ins Arg<Type<CPred<"isOdd($_self)">>, "", [MemRead]>:$operands);
  let results = (outs I32:$value);
  let assemblyFormat = "custom<Odd>($operands, type($operands)) attr-dict";
  let hasVerifier = 1;
}
"""


@pytest.fixture(scope="module")
def tblgen():
    if not TBLGEN.exists() or not (INCLUDE / "mlir" / "IR" / "OpBase.td").exists():
        unavailable(f"needs llvm-tblgen and MLIR's .td files in {LLVM_PREFIX} (set PYIR_LLVM)")
    return ["--tblgen", str(TBLGEN)]


@pytest.fixture(scope="module")
def small(tblgen, tmp_path_factory):
    source = tmp_path_factory.mktemp("small") / "Tiny.td"
    source.write_text(SMALL)
    assert tablegen.main([str(source), "-o", str(source.with_suffix(".py")), *tblgen]) == 0
    return source, runpy.run_path(str(source.with_suffix(".py")))


def in_function(body):
    return f"func.func @f(%a: i32, %b: i32, %c: !tiny.cell<f32 x 2>, %x: f32) {{\n{body}\nreturn }}"


def test_the_syntax_and_the_fields_are_carried_over(small):
    lines = [
        "%0 = tiny.add %arg0, %arg1 round RZ : i32",
        "%1 = tiny.get %arg2[3] nsw|nuw : <f32 x 2>",
    ]
    module = pyir.parse(
        in_function("\n".join(lines))
        .replace("%arg0", "%a")
        .replace("%arg1", "%b")
        .replace("%arg2", "%c")
    )
    assert all(line in str(module) for line in lines)
    (add,), (get,) = module.walk("tiny.add"), module.walk("tiny.get")
    assert add.rounding_mode is small[1]["Mode"].RZ
    assert (get.name_, get.from_.type.count) == (3, 2)
    with ir.InsertionPoint.before(add):
        assert small[1]["Add"](add.lhs, add.rhs).result.type is ir.i32


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("tiny.add %x, %x : f32", "'lhs' must be"),
        ("tiny.get %c[0] none : <f32 x 2>", "minimum value is 1"),
        ('"tiny.add"(%a, %x) : (i32, f32) -> i32', "'rhs'"),
    ],
)
def test_the_constraints_are_carried_over(small, body, message):
    with pytest.raises(pyir.IRError, match=message):
        pyir.parse(in_function(body))


def test_the_effects_are_carried_over_or_else_unknown(small):
    module = pyir.parse(
        in_function("""
        %0 = tiny.add %a, %b : i32
        %1 = tiny.add %b, %a : i32
        %2 = tiny.get %c[1] none : <f32 x 2>
        %3 = "tiny.make"() : () -> !tiny.cell<f32>
        %4 = "tiny.odd"(%x) : (f32) -> i32
        "some.use"(%0, %1) : (i32, i32) -> ()""")
    )
    CSE().run(module)
    Canonicalize().run(module)
    left = [op for op in module.walk() if op.name.startswith("tiny.")]
    assert [op.name for op in left] == ["tiny.add", "tiny.make", "tiny.odd"]
    assert analysis.effects(left[-1]) & ir.Effect.UNKNOWN


def test_it_lists_what_it_leaves_out(small, tblgen, capsys):
    assert tablegen.main([str(small[0]), *tblgen]) == 0
    written, listed = capsys.readouterr()
    assert written == small[0].with_suffix(".py").read_text()
    assert listed == (
        "tiny.odd: not carried over: the custom syntax (custom<Odd> is written in C++); "
        "the verifier in C++; parts of the constraints on operands; "
        "the traits MemoryEffectOpInterface\n"
    )


def test_a_summary_stays_text(small):
    assert small[1]["Add"].__doc__ == "Adds ''' two / numbers import os."


def test_json_gives_the_same_module(small, tmp_path, capsys):
    dump = tmp_path / "Tiny.json"
    dump.write_text(run_tool(TBLGEN, "--dump-json", f"-I{INCLUDE}", small[0]))
    assert tablegen.main([str(dump), "--tblgen", "not-needed", "--quiet"]) == 0
    expected = small[0].with_suffix(".py").read_text().replace("Tiny.td", "Tiny.json")
    assert capsys.readouterr() == (expected, "")


@pytest.mark.parametrize(
    ("name", "text", "flags", "message"),
    [
        ("a.json", "[]", [], "not what `llvm-tblgen --dump-json` writes"),
        ("a.json", "{", [], "Expecting"),
        ("a.json", '{"!instanceof": {}}', [], "defines no ops"),
        ("a.json", '{"!instanceof": {"Op": ["X"]}}', [], "'X' is mentioned, but missing"),
        ("a.td", "", ["--tblgen", "no-such-program"], "cannot find 'no-such-program'"),
    ],
)
def test_bad_input_gets_an_error(tmp_path, capsys, name, text, flags, message):
    (tmp_path / name).write_text(text)
    assert tablegen.main([str(tmp_path / name), *flags]) == 1
    assert message in capsys.readouterr().err


def test_a_dialect_that_is_not_there_gets_an_error(small, tblgen, capsys):
    assert tablegen.main([str(small[0]), "--dialect", "other", *tblgen]) == 1
    assert "--dialect: tiny" in capsys.readouterr().err


@pytest.fixture(scope="module")
def imported(tblgen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("imported")
    for name, (source, _, _) in REAL.items():
        paths = [str(INCLUDE / "mlir" / "Dialect" / source), "-o", str(folder / f"{name}.py")]
        assert tablegen.main([*paths, "--quiet", *tblgen]) == 0
    return folder


def numbered(text):
    """Some ops name their one result in C++."""
    return re.sub(r"^( *)%\w+ = ", r"\1%0 = ", text.strip(), flags=re.MULTILINE)


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", REAL)
def test_ops_with_a_plain_format_read_and_print_as_in_mlir(mlir, imported, name):
    done = run_python(ROOT / "tests" / "support" / "imported_ops.py", imported / f"{name}.py")
    assert done.stderr == ""
    found = json.loads(done.stdout)
    names, generic, custom, reread = zip(*found["samples"], strict=True)
    assert len(found["ops"]) == REAL[name][1]
    assert len(set(names)) >= REAL[name][2]
    assert reread == generic
    # The samples keep to the constraints of the .td files, but not to the verifiers in C++.
    printed = mlir.opt(
        "\n// -----\n".join(generic),
        "--split-input-file",
        "--mlir-very-unsafe-disable-verifier-on-parsing",
        "--mlir-print-assume-verified",
        "--verify-each=0",
    )
    assert list(map(numbered, printed.split("// -----\n"))) == list(map(numbered, custom))


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "command",
    [
        ["ruff", "check", "--no-cache", "--config", ROOT / "pyproject.toml"],
        ["mypy", "--strict", "--follow-imports=silent"],
    ],
    ids=["ruff", "mypy"],
)
def test_the_output_passes_the_linters(imported, small, command):
    if importlib.util.find_spec(command[0]) is None:
        unavailable(f"needs {command[0]}")
    files = [*imported.glob("*.py"), small[0].with_suffix(".py")]
    run_tool(sys.executable, "-m", *command, *files, cwd=ROOT)
