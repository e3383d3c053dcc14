"""Interfaces, dialect objects and the facts about control flow."""

import pytest
from support import run_python

import pyir
from pyir import DefinitionError, Op, Operation, Value
from pyir.analysis import effects
from pyir.dialects import arith, cf, scf
from pyir.ir import (
    BranchOn,
    Commutative,
    Dialect,
    Effect,
    Interface,
    LoopLike,
    Pure,
    Reads,
    RegionFlow,
    ReturnLike,
    Terminator,
    Trait,
    attach_traits,
    declare_ops,
    region,
)
from pyir.passes import CSE, Canonicalize, Pass, PassManager
from pyir.rewrite import pattern


class Cost(Interface):
    def cycles(self, op):
        raise NotImplementedError


class PerOperand(Cost):
    def cycles(self, op):
        return len(op.operands)


class Costly(Op, name="facts.costly", traits=[PerOperand]):
    x: Value


def first(text, kind):
    return next(pyir.parse(text, verify=False).walk(kind))


def test_an_interface_is_implemented_on_a_class_or_attached_from_outside():
    declare_ops("facts.declared", [Pure])
    module = pyir.parse("""%a = "facts.declared"() : () -> i8
        "facts.costly"(%a) : (i8) -> ()
        %b = arith.ceildivui %a, %a : i8""")
    ops = list(module.body.operations)
    assert [Cost.of(op) is None for op in ops] == [True, False, True]
    attach_traits([arith.CeilDivUI, "facts.declared"], [PerOperand])
    assert [Cost.of(op).cycles(op) for op in ops] == [0, 1, 2]
    assert ops[0].has_trait(Pure) and isinstance(ops[2], arith.CeilDivUI)
    assert "arith.ceildivui %0, %0" in str(module)


def test_attaching_needs_a_known_op_and_may_not_contradict_it():
    with pytest.raises(DefinitionError, match="start with declare_ops"):
        attach_traits("facts.unheard_of", [PerOperand])
    with pytest.raises(DefinitionError, match="contradicts"):
        attach_traits(arith.AddI, [Reads])


def test_a_trait_brings_those_that_it_implies():
    class Tidy(Trait):
        implied_traits = (Pure, Commutative)

    declare_ops("facts.tidy", [Tidy])
    op = Operation.create("facts.tidy")
    assert op.has_trait(Tidy) and op.has_trait(Commutative) and effects(op) is Effect.NONE


def test_declaring_an_op_again_warns_only_if_it_loses_a_trait(recwarn):
    declare_ops("facts.twice", [Pure])
    declare_ops("facts.twice", [Pure, Commutative])
    assert not recwarn
    with pytest.warns(UserWarning, match="'facts.twice', which loses Pure"):
        declare_ops("facts.twice", [Commutative])


@pytest.mark.parametrize(
    ("trait", "message"),
    [
        (BranchOn("y"), "'y', which is no operand"),
        (BranchOn("x", "cases"), "'cases', which is no attribute"),
        (LoopLike("x"), "'x', which is no region"),
        (RegionFlow(["body"], passes="body"), "'body', which is no operand"),
    ],
)
def test_a_trait_that_names_a_missing_field_is_refused(trait, message):
    with pytest.raises(DefinitionError, match=message):

        class Wrong(Op, name="facts.wrong", traits=[trait]):
            x: Value
            body = region()


def test_a_branch_says_which_edge_it_takes():
    switch = first(
        """func.func @f(%x: i8) { cf.switch %x : i8, [default: ^a, -1: ^a, 5: ^a, 5: ^a]
        ^a: return }""",
        cf.Switch,
    )
    facts = BranchOn.of(switch)
    assert facts.condition(switch) is switch.flag
    assert [facts.choice(switch, n) for n in (-1, 255, 5, 0)] == [1, 1, 2, 0]


def test_a_structured_op_says_where_control_and_values_go():
    module = pyir.parse("""func.func @f(%c: i1, %i: index) {
        scf.if %c { }
        scf.index_switch %i case 7 { scf.yield } case -2 { scf.yield } default { }
        scf.while (%a = %i) : (index) -> index { scf.condition(%c) %a : index }
        do { ^b(%b: index): scf.yield %b : index }
        return }""")
    choice, switch, loop, _ = next(module.walk("func.func")).entry_block.operations
    assert RegionFlow.of(choice).targets(choice) == [choice.then_region, None]
    assert [BranchOn.of(choice).choice(choice, c) for c in (True, False)] == [0, 1]
    assert RegionFlow.of(switch).targets(switch) == list(switch.regions)
    assert RegionFlow.of(switch).targets(switch, switch.regions[2]) == [None]
    assert [BranchOn.of(switch).choice(switch, n) for n in (7, -2, 3)] == [1, 2, 0]
    flow, (before, after) = RegionFlow.of(loop), loop.regions
    assert (flow.targets(loop, before), flow.targets(loop, after)) == ([after, None], [before])
    assert flow.passed_values(loop) == loop.init_args
    assert LoopLike.of(loop).regions(loop) == [before, after] and LoopLike.of(choice) is None
    condition = next(loop.walk(scf.Condition))
    assert ReturnLike.of(condition).values(condition) == condition.values
    assert condition.has_trait(Terminator)


def test_a_dialect_lists_its_parts_and_gives_canonicalize_its_patterns():
    class Gone(Op, name="tiny.gone"):
        pass

    @pattern
    def erase(op: Gone):
        op.erase()

    made = []
    tiny = Dialect("tiny", patterns=[erase])
    tiny.define_later(["tiny.late"], lambda name: made.append(name) or declare_ops(name, [Pure]))
    module = pyir.parse('"tiny.gone"() : () -> ()')
    assert Canonicalize().run(module) and not module.body.operations and not made
    assert Operation.create("tiny.late").has_trait(Pure) and made == ["tiny.late"]
    assert Dialect.find("tiny").ops == {"tiny.gone": Gone} and Dialect.find("none") is None
    assert "arith.overflow" in Dialect.find("arith").attributes


def test_a_shipped_dialect_loads_at_its_first_mention():
    script = """import sys, pyir
loaded = lambda: [name for name in pyir.dialects._SHIPPED if f"pyir.dialects.{name}" in sys.modules]
assert loaded() == [], loaded()
pyir.parse_attribute("#arith.overflow<nsw>")
assert "arith" in loaded() and "func" not in loaded()
pyir.parse('"func.func"() <{sym_name = "f", function_type = () -> ()}> ({ return }) : () -> ()')
assert "func" in loaded() and "llvm" not in loaded()
"""
    assert run_python("-c", script).stderr == ""


def test_an_analysis_is_shared_until_the_ir_is_edited():
    asked = []

    def census(region):
        asked.append(region)
        return len(list(region.walk()))

    class Look(Pass):
        def run_on_regions(self, rewriter, regions):
            self.counters[f"{self.analysis(census, regions[0])} ops"] += 1
            return False

    look, events = Look(), []
    module = pyir.parse("%a = arith.constant 1 : i8")
    PassManager(
        [look, look, CSE(), look],
        before_pass=lambda current, op: events.append(op is module),
        after_pass=lambda current, op, changed: events.append(changed),
    ).run(module)
    assert (look.counters, len(asked), repr(look)) == ({"1 ops": 2, "0 ops": 1}, 2, "Look()")
    assert events == [True, False, True, False, True, True, True, False]
