"""The dataflow framework, and the soundness of integer ranges."""

import itertools
import random
import runpy

import pytest
from support import ROOT

import pyir
from pyir.analysis import BackwardAnalysis, DominanceInfo, ForwardAnalysis, integer_ranges
from pyir.dialects import arith, func
from pyir.errors import IRError, UndefinedResultError
from pyir.ir import ReturnLike
from pyir.passes import SCCP
from pyir.scalars import Poison, evaluate

Parity = runpy.run_path(str(ROOT / "examples" / "parity.py"))["Parity"]
PROGRAM = """
func.func private @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func @main(%n: i32) -> (i32, i32, i32, i32) {
  %one = arith.constant 1 : i32
  %no = arith.constant false
  %two = call @twice(%one) : (i32) -> i32
  %odd, %any = scf.for %i = %one to %n step %one
      iter_args(%a = %one, %b = %one) -> (i32, i32) : i32 {
    %a2 = arith.addi %a, %two : i32
    %b2 = arith.addi %b, %one : i32
    scf.yield %a2, %b2 : i32, i32
  }
  cf.cond_br %no, ^never, ^join(%two : i32)
^never:
  cf.br ^join(%n : i32)
^join(%even: i32):
  return %two, %odd, %any, %even : i32, i32, i32, i32
}
"""


def returned(module, name="main"):
    return list(module.lookup_symbol(name).walk(func.Return))[-1].operands


def test_facts_pass_through_calls_regions_and_the_edges_that_can_be_taken():
    module = pyir.parse(PROGRAM)
    facts = Parity().run(module)
    assert [facts[value] for value in returned(module)] == ["even", "odd", "either", "even"]
    blocks = module.lookup_symbol("main").body.blocks
    assert list(map(facts.is_reachable, blocks)) == [True, False, True]


@pytest.mark.parametrize("change", ["func.func @twice", "func.func nested @twice"])
def test_a_function_that_escapes_gets_unknown_arguments(change):
    module = pyir.parse(PROGRAM.replace("func.func private @twice", change))
    assert Parity().run(module)[returned(module)[0]] == "either"


def test_an_analysis_may_run_other_kernels_but_not_edit():
    class Curious(Parity):
        def transfer(self, op, operands):
            integer_ranges(op.parent_op)
            DominanceInfo().dominates(op, op)
            with pytest.raises(IRError, match="cannot be edited now"):
                op.attributes["seen"] = True
            return super().transfer(op, operands)

    module = pyir.parse(PROGRAM)
    assert dict(Curious().run(module)) == dict(Parity().run(module))
    assert SCCP().run(module)


class Largest(ForwardAnalysis):
    unknown = float("inf")
    join = staticmethod(max)

    def transfer(self, op, operands):
        return [op.result.constant if isinstance(op, arith.Constant) else sum(operands)]


def test_a_lattice_with_endless_chains_is_widened_or_given_up():
    class Widening(Largest):
        def widen(self, old, new):
            return 1e100

    module = pyir.parse(PROGRAM)
    assert [Largest().run(module)[value] for value in returned(module)[:2]] == [2, float("inf")]
    assert Widening().run(module)[returned(module)[1]] == 1e100


def test_an_analysis_may_decide_branches():
    class NeverTrue(Parity):
        def choice(self, op, condition):
            return 1

    module = pyir.parse(PROGRAM.replace("arith.constant false", "arith.trunci %n : i32 to i1"))
    assert Parity().run(module)[returned(module)[3]] == "either"
    assert NeverTrue().run(module)[returned(module)[3]] == "even"


def test_mistakes_in_an_analysis_are_named():
    class Bare(Parity):
        def transfer(self, op, operands):
            return "odd"

    with pytest.raises(TypeError, match="must set `unknown`"):
        ForwardAnalysis().run(pyir.parse(PROGRAM))
    with pytest.raises(TypeError, match=r"a list of 1 fact\(s\) for 'arith.constant'"):
        Bare().run(pyir.parse(PROGRAM))


class DemandedBits(BackwardAnalysis):
    unknown = -1

    def join(self, first, second):
        return first | second

    def transfer(self, op, results):
        if isinstance(op, arith.AndI):
            return [results[0] and results[0] & op.rhs.constant, None]
        return None


def test_demands_go_backward_through_calls_regions_and_live_edges():
    module = pyir.parse("""
        func.func private @low(%x: i32) -> i32 {
          %mask = arith.constant 15 : i32
          %y = arith.andi %x, %mask : i32
          return %y : i32
        }
        func.func @main(%c: i1, %a: i32, %b: i32, %unused: i32) -> i32 {
          %six = arith.constant 6 : i32
          %yes = arith.constant true
          %r = scf.if %c -> i32 {
            %low = func.call @low(%a) : (i32) -> i32
            scf.yield %low : i32
          } else {
            scf.yield %b : i32
          }
          %s = arith.andi %r, %six : i32
          cf.cond_br %yes, ^end(%s : i32), ^end(%unused : i32)
        ^end(%t: i32):
          return %t : i32
        }
    """)
    facts = DemandedBits().run(module)
    assert list(map(facts.get, module.lookup_symbol("main").arguments)) == [-1, 6, 6, None]


ORDERS = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
BINARY = "addi subi muli andi ori xori shli shrsi shrui minsi minui maxsi maxui divsi divui remsi"
FORMS = [
    *(f"arith.{name} %a, %b : T" for name in [*BINARY.split(), "remui", "ceildivsi"]),
    *(
        f"arith.{name} %a, %b overflow<{flag}> : T"
        for name in ("addi", "subi", "muli", "shli")
        for flag in ("nsw", "nuw")
    ),
    *(f"arith.cmpi {order}, %a, %b : T" for order in ORDERS),
    *(f"arith.{name} %a : T to i64" for name in ("extsi", "extui")),
    *(f"arith.trunci %a : T to i{width}" for width in (1, 3)),
    "math.ctpop %a : T",
]


def guarded_program(chance, width, numbers):
    """Ops on two arguments that random branches have narrowed, and what those let through."""
    guards = [(name, chance.choice(ORDERS), chance.choice(numbers)) for name in "aabb"]
    lines = ["func.func @f(%a: T, %b: T) {"]
    for at, (name, order, number) in enumerate(guards):
        lines.append(f"%k{at} = arith.constant {number} : T")
        operands = [f"%{name}", f"%k{at}"][:: chance.choice([1, -1])]
        lines.append(f"%c{at} = arith.cmpi {order}, {', '.join(operands)} : T")
        targets = [f"^b{at}", "^end"][:: chance.choice([1, -1])]
        lines += [f"cf.cond_br %c{at}, {', '.join(targets)}", f"^b{at}:"]
    lines += [form for form in FORMS if width < 64 or "to i64" not in form]
    text = "\n".join([*lines, "cf.br ^end", "^end:", "return }"]).replace("T", f"i{width}")
    return pyir.parse(text)


def values_met(function, arguments):
    known, block = dict(zip(function.arguments, arguments, strict=True)), function.entry_block
    while not block.terminator.has_trait(ReturnLike):
        for op in block.operations[:-1]:
            try:
                operands = [known[value] for value in op.operands]
                known[op.result] = evaluate(op, *operands) if operands else op.result.constant
            except UndefinedResultError:
                continue
        last = block.terminator
        block = last.successors[0 if not last.operands or known[last.operands[0]] else 1]
    return known


@pytest.mark.parametrize("width", [4, 64])
def test_every_value_lies_in_its_range(width):
    half, chance, narrowed = 1 << width - 1, random.Random(width), 0
    edges = [-half, -half + 1, -half // 2, -3, -1, 0, 1, 2, 3, 5, half // 2, half - 2, half - 1]
    for _ in range(60):
        module = guarded_program(chance, width, edges)
        ranges = integer_ranges(module)
        for arguments in itertools.product(edges, repeat=2):
            for value, number in values_met(module.lookup_symbol("f"), arguments).items():
                if not isinstance(number, Poison):
                    size, found = 1 << value.type.width, ranges[value]
                    signed = (number + size // 2) % size - size // 2
                    assert found.signed_min <= signed <= found.signed_max, value.defining_op
                    assert found.unsigned_min <= number % size <= found.unsigned_max
                    narrowed += 0 < found.unsigned_max - found.unsigned_min < size - 1
    assert narrowed > 1000


def test_the_ranges_of_counters():
    module = pyir.parse("""
        func.func @f(%n: i32) {
          %zero = arith.constant 0 : i32
          %one = arith.constant 1 : i32
          %ten = arith.constant 10 : i32
          scf.for %counted = %one to %ten step %one : i32 {}
          scf.for %may_wrap = %one to %n step %ten : i32 {}
          cf.br ^head(%zero : i32)
        ^head(%i: i32):
          %more = arith.cmpi slt, %i, %n : i32
          cf.cond_br %more, ^body, ^end
        ^body:
          %next = arith.addi %i, %one : i32
          cf.br ^head(%next : i32)
        ^end:
          return
        }
    """)
    function, ranges = module.lookup_symbol("f"), integer_ranges(module)
    counters = [block.arguments[0] for block in function.walk(pyir.Block) if block.arguments][1:]
    assert [ranges[value][:2] for value in counters] == [
        (1, 9),
        (-(2**31), 2**31 - 2),
        (0, 2**31 - 1),
    ]


@pytest.mark.parametrize(
    ("both", "targets", "is_narrowed"),
    [
        ("andi", "^in, ^end", True),
        ("andi", "^end, ^in", False),
        ("ori", "^in, ^end", False),
        ("ori", "^end, ^in", True),
    ],
)
def test_a_combined_condition_tells_of_its_parts_on_one_edge_only(both, targets, is_narrowed):
    module = pyir.parse(f"""func.func @f(%x: i8, %c: i1) {{
      %ten = arith.constant 10 : i8
      %small = arith.cmpi ult, %x, %ten : i8
      %both = arith.{both} %small, %c : i1
      cf.cond_br %both, {targets}
      ^in: %wide = arith.extui %x : i8 to i32 return
      ^end: return }}""")
    found = integer_ranges(module)[next(module.walk(arith.ExtUI)).result]
    assert ((found.unsigned_min, found.unsigned_max) != (0, 255)) == is_narrowed


def test_frozen_poison_may_be_any_number():
    module = pyir.parse("""func.func @f(%x: i8) {
      %small = llvm.lshr %x, %x : i8
      %zero = arith.constant 0 : i8
      %masked = llvm.and %small, %zero : i8
      %frozen = llvm.freeze %masked : i8
      return }""")
    ranges, freeze = integer_ranges(module), next(module.walk("llvm.freeze"))
    assert [ranges[each].unsigned_max for each in (*freeze.operands, freeze.result)] == [0, 255]


@pytest.mark.parametrize(
    ("name", "number", "constant"),
    [("andi", 0, 0), ("andi", -1, None), ("ori", -1, -1), ("ori", 0, None), ("muli", 1, None)],
)
def test_only_some_constants_decide_a_result_alone(name, number, constant):
    module = pyir.parse(f"""func.func @main(%x: i32) -> i32 {{
      %k = arith.constant {number} : i32
      %r = arith.{name} %x, %k : i32
      return %r : i32 }}""")
    SCCP().run(module)
    assert returned(module)[0].constant == constant


@pytest.mark.parametrize(("other", "constant"), [(1, 1), (2, None)])
def test_wide_constants_meet_only_if_they_are_equal(other, constant):
    module = pyir.parse(f"""func.func @main(%c: i1) -> i128 {{
      %a = arith.constant 1 : i128
      %b = arith.constant {other} : i128
      cf.cond_br %c, ^join(%a : i128), ^join(%b : i128)
      ^join(%r: i128): return %r : i128 }}""")
    SCCP().run(module)
    assert returned(module)[0].constant == constant
