"""The inliner: what it does, what it must leave, and how far it goes."""

import pytest

import pyir
from pyir import Listener, Rewriter
from pyir.dialects import func, memref
from pyir.errors import IRError
from pyir.interpreter import Interpreter
from pyir.ir import CallLike, CallSiteLocation
from pyir.passes import CSE, Canonicalize, Inline, PassManager, inline_call
from pyir.passes._pipeline import pipeline_text

ABS = """
func.func private @callee(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %negative = arith.cmpi slt, %x, %zero : i32
  cf.cond_br %negative, ^flip, ^keep
^flip:
  %y = arith.subi %zero, %x : i32
  return %y : i32
^keep:
  return %x : i32
}
"""
CALL = "%r = func.call @callee(%x) : (i32) -> i32"
MAIN = f"func.func @main(%x: i32) -> i32 {{ {CALL} return %r : i32 }}"
IN_FOR = f"""func.func @main(%x: i32) {{
  scf.for %i = %x to %x step %x : i32 {{ {CALL} }}
  return
}}"""
IN_CYCLE = f"""func.func @main(%x: i32, %c: i1) {{
  cf.cond_br %c, ^a, ^b
^a:
  {CALL}
  cf.br ^b
^b:
  cf.cond_br %c, ^a, ^end
^end:
  return
}}"""


def callee(*lines):
    return f"func.func private @callee(%x: i32) -> i32 {{ {' '.join(lines)} return %x : i32 }}\n"


def inlined(text, **options):
    module = pyir.parse(text)
    PassManager([Inline("", **options)]).run(module)
    return module


def calls_left(module):
    return sum(1 for _ in module.walk(CallLike))


def test_a_callee_with_several_returns_is_spliced_in_and_erased():
    module = inlined(ABS + MAIN)
    assert (calls_left(module), module.lookup_symbol("callee")) == (0, None)
    assert [Interpreter(module).call("main", number) for number in (-4, 5)] == [4, 5]
    location = next(module.walk("arith.subi")).location
    assert isinstance(location, CallSiteLocation)
    assert (location.callee.line, location.caller.line) == (7, 12)
    assert pyir.parse(module.to_text(locations=True)).is_equivalent(module, locations=True)


@pytest.mark.parametrize(
    "text",
    [
        ABS.replace("private ", "") + MAIN,
        ABS + MAIN + '"t.table"() {entry = @callee} : () -> ()',
    ],
)
def test_a_callee_that_is_still_needed_stays(text):
    module = inlined(text)
    assert calls_left(module) == 0
    assert module.lookup_symbol("callee") is not None


DYNAMIC = "%n = arith.index_cast %x : i32 to index %m = memref.alloca(%n) : memref<?xi8>"
LATE_SLOT = "cf.br ^next ^next: %m = memref.alloca() : memref<i8>"
LLVM_MAIN = "llvm.func @main() { llvm.call @callee() : () -> () llvm.return }"
REFUSED = {
    "marked callee": ABS.replace("-> i32 {", "-> i32 attributes {no_inline} {") + MAIN,
    "marked call": ABS + MAIN.replace("(%x) :", "(%x) {no_inline} :"),
    "declaration": "func.func private @callee(i32) -> i32\n" + MAIN,
    "several blocks in a loop's one": ABS + IN_FOR,
    "unknown op in the callee": callee('"t.unknown"() : () -> ()') + MAIN,
    "unknown op around the call": callee()
    + f'func.func @main(%x: i32) {{ "t.region"() ({{ {CALL} }}) : () -> () return }}',
    "dynamic slot": callee(DYNAMIC) + MAIN,
    "late slot in an irreducible cycle": callee(LATE_SLOT) + IN_CYCLE,
    "weak": "llvm.func weak @callee() { llvm.return }" + LLVM_MAIN,
    "returns twice": """
        llvm.func @again() attributes {passthrough = ["returns_twice"]}
        llvm.func internal @callee() { llvm.call @again() : () -> () llvm.return }"""
    + LLVM_MAIN,
    "calls itself": callee(CALL) + MAIN,
}


@pytest.mark.parametrize("name", REFUSED)
def test_calls_that_must_stay(name):
    assert not Inline("", threshold=-1).run(pyir.parse(REFUSED[name]))


@pytest.mark.parametrize("text", [callee(LATE_SLOT) + MAIN, callee() + IN_FOR, ABS + IN_CYCLE])
def test_their_near_twins_go(text):
    assert calls_left(inlined(text)) == 0


def test_slots_move_to_the_start_of_the_caller_but_not_out_of_a_parallel_loop():
    text = callee("%m = memref.alloca() : memref<i8>")
    assert next(inlined(text + IN_FOR).walk(memref.Alloca)).parent_op.name == "func.func"
    parallel = f"""func.func @main(%x: i32, %n: index) {{
      scf.parallel (%i) = (%n) to (%n) step (%n) {{ {CALL} }}
      return
    }}"""
    assert next(inlined(text + parallel).walk(memref.Alloca)).parent_op.name == "scf.parallel"


def test_a_caller_gains_only_so_much_stack():
    def left(size, *more):
        body = " ".join([*(5 * [CALL[4:]]), *more])
        main = f"func.func @main(%x: i32) {{ {body} return }}"
        return calls_left(inlined(callee(f"%m = memref.alloca() : memref<{size}xi8>") + main))

    again = "call @main(%x) : (i32) -> ()"
    assert [left(1000), left(30_000), left(100_000)] == [0, 3, 5]
    assert [left(100, again), left(1000, again)] == [1, 4]


def test_the_cost_model_sees_the_simplified_callee_and_can_be_replaced():
    padding = " ".join(f"%dead{n} = arith.muli %x, %x : i32" for n in range(99))
    module, seen = pyir.parse(callee(padding) + IN_FOR.replace(CALL, CALL + CALL[4:])), []
    Inline("cse", cost_model=seen.append).run(module)
    expected = 0, 5, pyir.ir.Inlining.DEFAULT, True, False, False, True
    assert [site[3:] for site in seen] == 2 * [expected]
    assert calls_left(module) == 2


@pytest.mark.parametrize(("own_call", "left"), [("", 0), ("call @outside() : () -> ()", 3)])
def test_a_callee_that_makes_calls_gets_half_the_threshold(own_call, left):
    stores = 25 * "memref.store %x, %m[] : memref<i32> "
    calls = 2 * "call @callee(%x, %m) : (i32, memref<i32>) -> () "
    text = f"""func.func private @outside()
    func.func private @callee(%x: i32, %m: memref<i32>) {{ {stores} {own_call} return }}
    func.func @main(%x: i32, %m: memref<i32>) {{ {calls} return }}"""
    assert str(inlined(text)).count("call @") == left


def test_a_large_callee_goes_only_where_it_is_used_once_or_a_constant_removes_most_of_it():
    large = " ".join("memref.store %x, %m[] : memref<i32>" for _ in range(200))
    text = f"""func.func private @callee(%c: i1, %x: i32, %m: memref<i32>) {{
      cf.cond_br %c, ^slow, ^end ^slow: {large} cf.br ^end ^end: return
    }}
    func.func @main(%c: i1, %x: i32, %m: memref<i32>) {{
      %no = arith.constant false %yes = arith.constant true CALLS return
    }}"""

    def left(*conditions):
        calls = [f"call @callee({c}, %x, %m) : (i1, i32, memref<i32>) -> ()" for c in conditions]
        return calls_left(inlined(text.replace("CALLS", " ".join(calls))))

    assert (left("%c"), left("%c", "%c")) == (0, 2)
    assert (left("%c", "%c", "%no"), left("%c", "%c", "%yes")) == (2, 3)


def test_growth_is_bounded_when_each_level_would_double_the_code():
    levels = [
        f"func.func @f{n}() {{ call @f{n + 1}() : () -> () call @f{n + 1}() : () -> () return }}"
        for n in range(60)
    ]
    text = "\n".join([*levels, "func.func private @f60()"])
    before = len(list(pyir.parse(text).walk()))
    after = len(list(inlined(text, threshold=-1).walk()))
    assert before + 1000 < after <= 2 * before + 2000


def test_a_printed_pipeline_keeps_the_passes_that_simplify_callees():
    inner = [Canonicalize(top_down=False, max_iterations=2), CSE()]
    for passes in (inner, []):
        (read,) = PassManager.parse(pipeline_text([Inline(passes)])).passes
        assert read.default_pipeline == pipeline_text(passes)


def test_a_listener_hears_of_every_op():
    class Mirror(Listener):
        def notify_operation_inserted(self, op, previous):
            assert (previous is not None) == (op in ops)
            ops.add(op)

        def notify_operation_erased(self, op):
            ops.remove(op)

    module = pyir.parse(ABS + MAIN)
    ops = set(module.walk())
    assert Inline().run(module, Mirror())
    assert ops == set(module.walk())


def test_one_call_can_be_inlined_by_hand():
    module = pyir.parse(ABS + MAIN)
    inline_call(Rewriter(), next(module.walk(func.Call)))
    module.verify()
    assert (calls_left(module), Interpreter(module).call("main", -3)) == (0, 3)
    module = pyir.parse(ABS + IN_FOR)
    before = str(module)
    with pytest.raises(IRError, match="cannot inline @callee: the region of the call allows only"):
        inline_call(Rewriter(), next(module.walk(func.Call)))
    assert str(module) == before


@pytest.mark.parametrize(
    "options", [{"threshold": -2}, {"max_growth": -1}, {"cost_model": 3}, {"max_iterations": 0}]
)
def test_bad_options_are_refused(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        Inline(**options)


def llvm_pair(ours="", theirs="", body="", kind="internal"):
    return f"""llvm.func @one(...) -> i32
    llvm.func @other(...) -> i32
    llvm.comdat @groups {{ llvm.comdat_selector @group any }}
    llvm.func {kind} @callee() {theirs} {{ {body} llvm.return }}
    llvm.func @main() {ours} {{ llvm.call @callee() : () -> () llvm.return }}"""


@pytest.mark.parametrize(
    ("attribute", "fitting", "clashing"),
    [
        ("target_features = #llvm.target_features<[{}]>", '"+sse2"', '"+avx2"'),
        ("personality = {}", "@one", "@other"),
    ],
)
def test_a_callee_must_not_need_what_its_caller_lacks(attribute, fitting, clashing):
    fits, clashes = (f"attributes {{{attribute.format(each)}}}" for each in (fitting, clashing))
    assert [calls_left(inlined(llvm_pair(fits, theirs))) for theirs in (fits, clashes)] == [0, 1]


@pytest.mark.parametrize("group", ["", "comdat(@groups::@group)"])
def test_a_callee_is_not_erased_from_its_group(group):
    module = inlined(llvm_pair(theirs=group, kind="linkonce_odr"))
    assert (calls_left(module), module.lookup_symbol("callee") is not None) == (0, bool(group))


@pytest.mark.parametrize("mark", ["", "tail "])
def test_a_tail_call_stays_one_only_in_the_place_of_another(mark):
    text = llvm_pair(body="llvm.call tail @main() : () -> ()").replace("@main() :", "@last() :")
    text = text.replace("llvm.call @callee", f"llvm.call {mark}@callee") + "llvm.func @last()"
    assert f"llvm.call {mark}@last" in str(inlined(text))
