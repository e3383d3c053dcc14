"""What was written for release 633a7bb, or stored by it, still works. Its files never change."""

import pickle
import pkgutil
import re

import pytest
from support import ROOT, python_environment, run_pyir_opt, run_python
from support.pages import check_page

import pyir
from pyir.dialects import arith, cf, func, memref, scf
from pyir.interpreter import InterpreterError, UndefinedResultError
from pyir.ir import FloatAttr, IntegerAttr, OpaqueAttr, OpaqueType, f32, i8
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


def ops_of(body):
    text = f"func.func @f(%x: i8, %h: f16, %m: memref<2xi8>) {{ {body}\n return }}"
    return list(pyir.parse(text).lookup_symbol("f").entry_block.operations)[:-1]


def test_every_op_that_had_fold_or_interpret_has_it():
    classes = [each for each in vars(arith).values() if hasattr(each, "op_name")]
    classes.remove(arith.Constant)
    assert len(classes) > 45 and all(callable(each.fold) for each in classes)
    classes += [cf.Branch, cf.CondBranch, cf.Switch, func.Call, func.CallIndirect]
    classes += [memref.AllocaScope, memref.Load, memref.Store, memref.Dealloc]
    classes += [scf.ExecuteRegion, scf.While, scf.If, scf.For, scf.IndexSwitch]
    assert all(callable(each.interpret) for each in classes)


def test_fold_can_be_called_and_edits_nothing():
    ops = ops_of("""%0 = arith.constant 0 : i8
      %1 = arith.constant 100 : i8
      %2 = arith.constant 1.5 : f16
      %3 = arith.constant 4.0 : f8E8M0FNU
      %a = arith.addi %1, %1 : i8
      %b = arith.addi %x, %0 : i8
      %c = arith.subi %x, %x : i8
      %d = arith.addi %x, %1 : i8
      %e = arith.divsi %1, %0 : i8
      %f:2 = arith.mului_extended %1, %1 : i8
      %g = arith.extf %2 : f16 to f32
      %i = arith.scaling_extf %2, %3 : f16, f8E8M0FNU to f32""")[4:]
    before = str(ops[0].parent_op)
    assert [op.fold() for op in ops] == [
        IntegerAttr(-56, i8),
        ops[1].lhs,
        IntegerAttr(0, i8),
        None,
        None,
        [IntegerAttr(16, i8), IntegerAttr(39, i8)],
        FloatAttr(1.5, f32),
        6.0,
    ]
    assert str(ops[0].parent_op) == before


def test_interpret_can_be_called_with_any_operands():
    difference, shift = ops_of("%a = arith.subi %x, %x : i8\n%b = arith.shli %x, %x : i8")
    assert difference.interpret(None, -100, 100) == 56
    with pytest.raises(UndefinedResultError):
        shift.interpret(None, 1, 8)


def test_subclasses_build_on_interpret():
    run_script("""import pyir
from pyir.dialects import arith, cf, func, memref, scf
from pyir.interpreter import Interpreter

seen = set()
bases = [arith.AddI, arith.CmpI, cf.Branch, cf.CondBranch, cf.Switch, func.Call, func.CallIndirect,
    memref.AllocaScope, memref.Load, memref.Store, memref.Dealloc, scf.ExecuteRegion, scf.While,
    scf.If, scf.For, scf.IndexSwitch]
text = '''
func.func @twice(%x: index) -> index {
  %y = arith.addi %x, %x : index
  return %y : index }
func.func @f(%n: index, %k: i32) -> index {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %m = memref.alloc() : memref<2xindex>
  %sum = scf.for %i = %0 to %n step %1 iter_args(%s = %1) -> index {
    %t = arith.addi %s, %i : index
    scf.yield %t : index }
  %big = scf.while (%w = %sum) : (index) -> index {
    %limit = arith.constant 50 : index
    %low = arith.cmpi slt, %w, %limit : index
    scf.condition(%low) %w : index
  } do { ^bb0(%v: index):
    %d = func.call @twice(%v) : (index) -> index
    scf.yield %d : index }
  memref.alloca_scope { memref.store %big, %m[%1] : memref<2xindex> }
  %odd = arith.cmpi eq, %n, %1 : index
  scf.if %odd { memref.store %1, %m[%1] : memref<2xindex> }
  %r = scf.index_switch %n -> index
  case 4 {
    %e = scf.execute_region -> index {
      %l = memref.load %m[%1] : memref<2xindex>
      scf.yield %l : index }
    scf.yield %e : index }
  default { scf.yield %n : index }
  memref.dealloc %m : memref<2xindex>
  cf.cond_br %odd, ^end(%0 : index), ^choose
^choose:
  cf.switch %k : i32, [default: ^end(%r : index), 7: ^again]
^again:
  %p = func.constant @twice : (index) -> index
  %q = func.call_indirect %p(%r) : (index) -> index
  cf.br ^end(%q : index)
^end(%z: index):
  return %z : index }'''

def outcomes():
    run = Interpreter(pyir.parse(text))
    return [run.call("f", *given) for given in [(4, 7), (4, 0), (1, 0), (3, 7)]]

assert outcomes() == [112, 56, 0, 6]
for base in bases:
    class Traced(base, name=base.op_name):
        def interpret(self, interpreter, *operands):
            seen.add(self.name)
            return super().interpret(interpreter, *operands)
assert outcomes() == [112, 56, 0, 6]
assert seen == {base.op_name for base in bases}
""")


def test_a_subclass_that_overrides_fold_decides_what_folds():
    run_script("""import pyir
from pyir.dialects import arith
from pyir.passes import Canonicalize

class Choosy(arith.MaxSI, name="arith.maxsi"):
    def fold(self):
        return None if "keep" in self.attributes else super().fold()

module = pyir.parse('''func.func @f(%x: i8) -> (i8, i8) {
  %a = arith.maxsi %x, %x {keep} : i8
  %b = arith.maxsi %x, %x : i8
  return %a, %b : i8, i8 }''')
Canonicalize().run(module)
assert "return %0, %arg0" in str(module), str(module)
""")


def test_importing_every_dialect_hides_none_of_pythons_names():
    names = {}
    exec("import math\nfrom pyir.ir import index\nfrom pyir.dialects import *", names)
    assert names["math"].pi > 3 and names["index"] is pyir.ir.index
    assert "complex" not in names and names["arith"] is pyir.dialects.arith
