"""What a newcomer gets wrong in a call is named at once, or simply works."""

import re

import pytest
from support import ROOT

import pyir
from pyir import DefinitionError, Listener, Rewriter, passes, rewrite
from pyir.dialects import arith, builtin
from pyir.frontend import FunctionBuilder
from pyir.interpreter import Interpreter, InterpreterError
from pyir.ir import i64
from pyir.passes import CSE, Nested, PassManager, SimplifyRegions, UntilStable


@pytest.fixture
def module():
    return pyir.parse_file(ROOT / "examples" / "demo.mlir")


class Forgetful(passes.Pass):
    def run_on_regions(self, rewriter, regions):
        pass


def builder():
    return FunctionBuilder(builtin.Module(), "f")


MISTAKES = [
    (lambda m: setattr(builder().variable(i64), "val", 1), AttributeError, "'val'"),
    (lambda m: builder().variable("n", i64), TypeError, "name, a str, comes second"),
    (lambda m: type("L", (Listener,), {"notify_op_erased": print}), DefinitionError, "never"),
    (lambda m: PassManager([], output="log.txt"), TypeError, "an open text file"),
    (lambda m: pyir.parse("demo.mlir"), pyir.ParseError, "looks like the name of a file"),
    (lambda m: Forgetful().run(m), TypeError, "must return whether it changed the IR"),
    (lambda m: type("P", (passes.Pass,), {"name": 3}), DefinitionError, "name is a str"),
    (lambda m: PassManager(CSE()), TypeError, "write [CSE()]"),
    (lambda m: Nested("func", []), ValueError, "form 'dialect.op'"),
    (lambda m: Nested("func.fun", []), ValueError, "did you mean 'func.func'?"),
    (lambda m: passes.simplify_regions(None, m.regions), TypeError, "a rewriter first"),
    (lambda m: passes.run_region_dce(Rewriter(), [m]), TypeError, "a list of regions"),
    (lambda m: CSE().run_on_regions(m.regions, Rewriter()), TypeError, "a rewriter first"),
    (lambda m: rewrite.pattern(print, root="cf.swich"), DefinitionError, "mean 'cf.switch'?"),
    (lambda m: rewrite.pattern(lambda a, b, c: 0, root="a.b"), DefinitionError, "(op, rewriter)"),
    (lambda m: rewrite.get_used_values_defined_above(m), TypeError, "a region, not Module"),
    (lambda m: rewrite.are_values_defined_above([], m), TypeError, "a region, not Module"),
    (lambda m: FunctionBuilder("f", [], []), TypeError, "expected the module"),
    (lambda m: FunctionBuilder(m.body.operations[0], "g"), TypeError, "expected the module"),
    (lambda m: Interpreter(m, step_limit="3"), TypeError, "a limit is an integer"),
    (lambda m: Interpreter(m).run("sum_of_distances", 1), TypeError, "a list of arguments"),
    (lambda m: Interpreter(m).call("@sum_of_distances"), InterpreterError, "leave out the @"),
]


@pytest.mark.parametrize(("call", "kind", "message"), MISTAKES)
def test_a_mistake_is_named_and_changes_nothing(module, call, kind, message):
    before = str(module)
    with pytest.raises(kind, match=re.escape(message)):
        call(module)
    assert str(module) == before


def test_an_op_stands_for_its_result_in_the_region_utilities(module):
    zero, one = module.walk(arith.Constant)
    rewrite.replace_all_uses_in_region_with(one, zero, zero.parent_region)
    assert (len(one.result.uses), len(zero.result.uses)) == (0, 4)


class Obituaries(Listener):
    def __init__(self):
        self.names = []

    def notify_operation_erased(self, op):
        self.names.append(op.name)


@pytest.mark.parametrize("make", [PassManager, UntilStable, lambda p: Nested("func.func", p)])
def test_a_list_of_passes_can_be_run_from_inside_a_pass(module, make):
    class Wrapper(passes.Pass):
        def run_on_regions(self, rewriter, regions):
            return make([SimplifyRegions()]).run_on_regions(rewriter, regions)

    copy, direct, wrapped = module.clone(), Obituaries(), Obituaries()
    assert make([SimplifyRegions()]).run(copy, direct) and Wrapper().run(module, wrapped)
    assert (str(module), wrapped.names) == (str(copy), direct.names)


def test_a_list_of_passes_refuses_some_of_the_regions_of_an_op():
    module = pyir.parse('"some.op"() ({}, {}) : () -> ()')
    with pytest.raises(ValueError, match="all the regions of an op"):
        PassManager([]).run_on_regions(Rewriter(), module.body.operations[0].regions[:1])
