import io

import pytest
from support import ROOT

import pyir
from pyir.dialects import func
from pyir.passes import (
    CSE,
    Nested,
    Pass,
    PassManager,
    RegionDCE,
    SimplifyRegions,
    UntilStable,
)

TWO_FUNCTIONS = """
func.func @a(%x: i64) -> i64 {
  %dead = arith.muli %x, %x : i64
  %r = call @b(%x) : (i64) -> i64
  return %r : i64
}
func.func @b(%x: i64) -> i64 {
  return %x : i64
}
"ext.box"() ({ "ext.end"() : () -> () }) : () -> ()
module @inner {
  func.func @c() { return }
}
"""


class Scripted(Pass):
    """Notes each op it is run on, and claims a change the first `changes` times."""

    def __init__(self, label="", log=None, changes=0):
        self.label, self.log, self.changes = label, [] if log is None else log, changes

    def run_on_regions(self, rewriter, regions):
        name = regions[0].parent_op.properties.get("sym_name")
        self.log.append(self.label + (name.value if name else "top"))
        self.changes -= 1
        return self.changes >= 0


class Configured(Pass):
    name = "test-configured"

    def __init__(self, count=0, fast=False, mode="", ratio=0.0):
        self.settings = (count, fast, mode, ratio)


class DropReturns(Pass):
    def run_on_regions(self, rewriter, regions):
        for op in regions[0].walk(func.Return):
            rewriter.erase_op(op)
        return False  # untrue, which must not spare it the verifier


@pytest.fixture
def module():
    return pyir.parse(TWO_FUNCTIONS)


def test_it_reports_a_change_by_any_pass(module):
    manager = PassManager([RegionDCE(), CSE()])
    assert [manager.run(module), manager.run(module)] == [True, False]
    assert "muli" not in str(module)


class Delegating(Pass):
    def run_on_regions(self, rewriter, regions):
        return RegionDCE().run(regions[0].parent_op, rewriter.listener)


@pytest.mark.parametrize("inner", [UntilStable([RegionDCE()]), Delegating()])
def test_the_listener_hears_of_nested_edits_once(module, inner):
    erased = []

    class Recorder(pyir.Listener):
        def notify_operation_erased(self, op):
            erased.append(op.name)

    PassManager([Nested(func.Func, [inner])]).run(module, Recorder())
    assert erased == ["arith.muli"]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("func.func", ["1a", "2a", "1b", "2b"]),
        (func.Func, ["1a", "2a", "1b", "2b"]),
        ("any", ["1a", "2a", "1b", "2b", "1inner", "2inner"]),
        ("llvm.func", []),
    ],
)
def test_nesting_takes_the_direct_children_one_at_a_time(module, kind, expected):
    log = []
    Nested(kind, [Scripted("1", log), Scripted("2", log)]).run(module)
    assert log == expected


def test_until_stable_stops_after_the_first_quiet_round(module):
    scripted = Scripted(changes=3)
    assert UntilStable([scripted]).run(module)
    assert len(scripted.log) == 4
    assert not UntilStable([scripted]).run(module)


def test_until_stable_names_what_never_settles(module):
    with pytest.raises(pyir.IRError, match=r"after 5 rounds.* by Scripted$"):
        PassManager([UntilStable([CSE(), Scripted(changes=99)], max_rounds=5)]).run(module)


@pytest.mark.parametrize("broken", [DropReturns(), Nested("func.func", [DropReturns()])])
def test_the_pass_that_breaks_the_ir_is_named(module, broken):
    with pytest.raises(pyir.VerificationError, match="pass 'DropReturns' left invalid IR"):
        PassManager([CSE(), broken, RegionDCE()]).run(module)


def test_invalid_input_is_not_blamed_on_a_pass(module):
    PassManager([DropReturns()], verify=False).run(module)
    with pytest.raises(pyir.VerificationError) as caught:
        PassManager([CSE()]).run(module)
    assert "cse" not in str(caught.value)


def test_a_nested_pass_that_breaks_a_caller_is_named(module):
    class RenameB(Pass):
        def run_on_regions(self, rewriter, regions):
            properties = regions[0].parent_op.properties
            if properties["sym_name"].value == "b":
                properties["sym_name"] = "renamed"
            return True

    with pytest.raises(pyir.VerificationError, match="RenameB"):
        PassManager([Nested("func.func", [RenameB()])]).run(module)


def test_an_exception_gains_the_name_of_the_pass(module):
    with pytest.raises(NotImplementedError) as caught:
        PassManager([Configured()]).run(module)
    assert caught.value.__notes__ == ["while running pass 'test-configured'"]


def test_timings_count_runs_and_ops(module):
    manager = PassManager([Nested("func.func", [RegionDCE()]), CSE()], timing=True)
    manager.run(module)
    figures = [(t.name, t.runs, t.ops_before, t.ops_after) for t in manager.timings]
    assert figures == [("region-dce", 2, 6, 5), ("cse", 1, 11, 11)]
    assert manager.timing_report().splitlines()[1].split()[2:] == ["2", "6", "5", "region-dce"]


@pytest.mark.parametrize(
    ("mode", "titles"),
    [
        ("all", ["Dump After RegionDCE (region-dce)", "Dump After CSE (cse)"]),
        ("change", ["Dump After RegionDCE (region-dce)"]),
        ("diff", ["Diff After RegionDCE (region-dce)"]),
    ],
)
def test_printing_after_passes(module, mode, titles):
    output = io.StringIO()
    PassManager([RegionDCE(), CSE()], print_after=mode, output=output).run(module)
    lines = output.getvalue().splitlines()
    assert [line for line in lines if line.startswith("//")] == [
        f"// -----// IR {title} //----- //" for title in titles
    ]
    assert ("-    %0 = arith.muli %arg0, %arg0 : i64" in lines) == (mode == "diff")


def test_a_pipeline_as_text():
    first, nested = PassManager.parse(
        """builtin.module(simplify-regions{merge-blocks=false},
           func.func(until-stable{max-rounds=3}(cse , region-dce)))"""
    ).passes
    assert (type(first), first.merge_blocks, nested.kind) == (SimplifyRegions, False, "func.func")
    (repeated,) = nested.passes
    assert (repeated.max_rounds, [p.name for p in repeated.passes]) == (3, ["cse", "region-dce"])


def test_options_become_python_values():
    (made,) = PassManager.parse("test-configured{count=-3 fast mode='a, {b}' ratio=0.5}").passes
    assert made.settings == (-3, True, "a, {b}", 0.5)


def test_a_pipeline_does_what_its_passes_do():
    text = (ROOT / "examples" / "demo.mlir").read_text()
    ours, direct = pyir.parse(text), pyir.parse(text)
    assert PassManager.parse("builtin.module(any(simplify-regions))").run(ours)
    SimplifyRegions().run(direct)
    assert str(ours) == str(direct)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("csee", "did you mean 'cse'"),
        ("cse{a=1}", "no option 'a': it has none"),
        ("simplify-regions{merge=1}", "its options are merge-blocks"),
        ("simplify-regions{merge-blocks=no}", "true or false"),
        ("func.func(cse", r"expected ',' or '\)'"),
        ("cse)", "expected ',' or the end"),
        ("cse,,cse", "expected the name"),
        ("cse{", "expected '}'"),
        ("cse(cse)", "not an op's name"),
        ("func.func{a=1}(cse)", "no such option"),
        ("until-stable{max-rounds=0}(cse)", "positive integer"),
        ("any(" * 5000, "levels of nesting"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_pipeline_is_explained(text, message):
    with pytest.raises(ValueError, match=message):
        PassManager.parse(text)


@pytest.mark.parametrize(
    ("passes", "message"),
    [([CSE], r"write CSE\(\)"), ("cse", "PassManager.parse"), ([None], "got None")],
)
def test_what_is_not_a_pass_is_refused(passes, message):
    with pytest.raises(TypeError, match=message):
        PassManager(passes)
