"""What was written for release 633a7bb, or stored by it, still works. Its files never change."""

import pickle
import pkgutil
import re

import pytest
from support import ROOT, python_environment, run_pyir_opt, run_python
from support.pages import check_page

import pyir
from pyir.dialects import arith, memref
from pyir.interpreter import InterpreterError
from pyir.ir import OpaqueAttr, OpaqueType
from pyir.passes import PassManager

RELEASE = ROOT / "tests" / "data" / "release-633a7bb"
PICKLES = pickle.loads((RELEASE / "objects.pickle").read_bytes())


def stored(name):
    return pickle.loads(PICKLES["objects"][name])


def run_script(script):
    done = run_python("-W", "error", "-c", script)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("page", sorted(RELEASE.glob("docs/*.md")), ids=lambda page: page.stem)
def test_the_code_of_its_manual_runs(page, tmp_path):
    check_page(page, RELEASE / "examples", tmp_path)


def test_its_examples_run():
    examples = RELEASE / "examples"
    path = {"PYTHONPATH": f"{python_environment()['PYTHONPATH']}:{examples}"}
    script = f"""import minipy
from pyir.interpreter import Interpreter
module = minipy.translate(open({str(examples / "minipy" / "samples.py")!r}).read())
for stage in (minipy.optimise, minipy.lower):
    stage(module)
    print(Interpreter(module).call("gcd", 84, 36))
"""
    assert run_python("-c", script, env=path).stdout == "12\n12\n"
    text = """func.func @f(%x: tensor<f32>) -> tensor<f32> {
      %a = "stablehlo.add"(%x, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      %b = "stablehlo.add"(%x, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      return %b : tensor<f32> }"""
    loads = ["--load", examples / "stablehlo.py", "--load", examples / "hoist_invariants.py"]
    done = run_pyir_opt(*loads, "--hoist-invariants", "--cse", input=text)
    assert (done.stdout.count("stablehlo.add"), done.stderr) == (1, "")


def test_all_its_public_names_are_still_there():
    listing = (RELEASE / "public-names.txt").read_text("utf-8")
    missing = [
        f"{owner}.{name}"
        for owner, names in re.findall(r"^(\S+):(.*(?:\n .*)*)", listing, re.MULTILINE)
        for name in names.split()
        if not hasattr(pkgutil.resolve_name(owner), name)
    ]
    assert missing == []


def test_each_class_and_function_that_it_pickled_is_found():
    def is_found(name):
        try:
            return pickle.loads(PICKLES["names"][name]) is pkgutil.resolve_name(name)
        except (ImportError, AttributeError):
            return False

    assert len(PICKLES["names"]) > 300
    assert [name for name in PICKLES["names"] if not is_found(name)] == []


def test_the_ir_that_it_pickled_opens_whole():
    module = stored("module")
    assert module.to_text(generic=True) == stored("generic")
    module.verify()
    assert [str(value) for value in stored("values")] == stored("texts")
    for value, text in zip(stored("values"), stored("texts"), strict=True):
        parse = pyir.parse_type if isinstance(value, pyir.Type) else pyir.parse_attribute
        assert value is parse(text)
    assert stored("predicate") is arith.CmpIPredicate.SLT
    assert stored("kind") is memref.AtomicRMWKind.ADDI


def test_the_other_objects_that_it_pickled_work():
    for optimiser in (stored("manager"), stored("patterns")):
        module = stored("module")
        assert optimiser.run(module) and "cmpi" not in str(module)
    function = pyir.parse(re.sub(".*math.sqrt.*", "", stored("generic")))
    assert PassManager(stored("manager").passes, samples=stored("samples")).run(function)
    assert stored("buffer").tolist() == [[1, -1], [3, None]]
    assert stored("result").converged
    unparsed, undefined = stored("errors")
    assert unparsed.line == 1
    assert isinstance(undefined, InterpreterError) and "division by zero" in str(undefined)


def test_a_users_class_replaces_a_shipped_one_for_good():
    run_script("""import pyir
from pyir import Op, Value
from pyir.analysis import is_pure
from pyir.ir import Pure, Result, declare_ops
from pyir.passes import Optimize

class Sqrt(Op, name="math.sqrt"):
    x: Value
    result: Result

class Poison(Op, name="ub.poison", traits=[Pure]):
    result: Result

import pyir.dialects.math, pyir.dialects.ub
declare_ops("math.exp llvm.call stablehlo.custom_call", [Pure])
module = pyir.parse('''func.func @f(%x: i8, %y: f32) -> i8 {
  %a = "math.sqrt"(%x) : (i8) -> i8
  %b = math.exp %y : f32
  %slot = memref.alloca() : memref<i8>
  %unset = memref.load %slot[] : memref<i8>
  return %unset : i8 }''')
sqrt, exp, *_ = module.lookup_symbol("f").entry_block.operations
assert type(sqrt) is Sqrt and is_pure(exp)
Optimize().run(module)
module.verify()
assert any(module.walk(Poison))
""")


@pytest.mark.parametrize("dialect", ["math", "llvm", "tensor", "linalg", "stablehlo", "ub"])
def test_what_a_new_dialect_does_not_define_is_carried(dialect):
    line = f'"{dialect}.novel"() {{a = #{dialect}.novel<1>}} : () -> !{dialect}.novel<2>'
    module = pyir.parse(f"%0 = {line}")
    pyir.passes.Optimize().run(module)
    assert line in str(module)


def test_an_op_with_a_property_that_its_class_lacks_is_left_as_it_is():
    line = '"math.absi"(%c-3_i8) <{novel = 1 : i32}> : (i8) -> i8'
    module = pyir.parse(
        f"func.func @f() -> i8 {{ %c-3_i8 = arith.constant -3 : i8\n%0 = {line}\nreturn %0 : i8 }}"
    )
    pyir.passes.Optimize().run(module)
    assert line in str(module)


def test_llvms_types_and_attributes_are_still_opaque():
    pointer, linkage = pyir.parse_type("!llvm.ptr<1>"), pyir.parse_attribute("#llvm.linkage<weak>")
    assert isinstance(pointer, OpaqueType) and isinstance(linkage, OpaqueAttr)
    assert (pointer.name, pointer.dialect, pointer.body) == ("llvm.ptr", "llvm", "1")
    assert (linkage.name, linkage.dialect, linkage.body) == ("llvm.linkage", "llvm", "weak")


def test_an_op_that_states_no_facts_might_be_an_allocation_scope():
    run_script("""import pyir
from pyir.ir import NoTerminator, region

class Kernel(pyir.Op, name="old.kernel", traits=[NoTerminator]):
    body = region()

pyir.parse('"old.kernel"() ({ %m = memref.alloca() : memref<i8> }) : () -> ()')
""")
