"""Running ops from their facts alone; poison; shapes; counts, traces and call stacks."""

import pickle

import pytest

import pyir
from pyir import Edge, Op, Value
from pyir.dialects import arith
from pyir.interpreter import Buffer, Interpreter, InterpreterError, Samples, UndefinedResultError
from pyir.ir import (
    AllocatesSlot,
    BranchOn,
    CallLike,
    FunctionLike,
    Loads,
    LoopLike,
    Pure,
    RecursiveEffects,
    RegionFlow,
    Result,
    Results,
    ReturnLike,
    Stores,
    SymbolRefAttr,
    Terminator,
    Values,
    Writes,
    attribute,
    i64,
    region,
    result,
)
from pyir.passes import CSE, MiscompileError, Nested, Pass, PassManager

COUNTED = LoopLike("body", bounds=("lower", "upper", "step"))


class Def(Op, name="told.def", traits=[FunctionLike]):
    sym_name: str
    body = region()


class Call(Op, name="told.call", traits=[CallLike]):
    callee: str = attribute(SymbolRefAttr)
    arguments: Values
    results: Results


class Give(Op, name="told.give", traits=[Pure, ReturnLike]):
    values: Values


class Fork(Op, name="told.fork", traits=[Pure, Terminator, BranchOn("condition")]):
    condition: Value
    yes: Edge
    no: Edge


class Loop(Op, name="told.loop", traits=[RecursiveEffects, RegionFlow.loop("body"), COUNTED]):
    lower: Value
    upper: Value
    step: Value
    body = region()


class Var(Op, name="told.var", traits=[AllocatesSlot(initial="start")]):
    start: Value
    result: Result


class Get(Op, name="told.get", traits=[Loads("variable")]):
    variable: Value
    result = result(i64)


class Set(Op, name="told.set", traits=[Stores("value", "variable")]):
    variable: Value
    value: Value


class Double(Op, name="told.double", traits=[Pure]):
    x: Value
    result = result(i64)

    def interpret(self, interpreter, x):
        return 2 * x


class Log(Op, name="told.log", traits=[Writes]):
    x: Value

    def interpret(self, interpreter, x):
        interpreter.state.setdefault("log", []).append(x)


def test_a_dialect_with_no_interpret_method_runs():
    module = pyir.parse("""
    "told.def"() <{sym_name = "sum"}> ({ ^entry(%n: i64):
      %zero = arith.constant 0 : i64
      %one = arith.constant 1 : i64
      %total = "told.var"(%zero) : (i64) -> !told.ref
      "told.loop"(%zero, %n, %one) ({ ^body(%i: i64):
        %old = "told.get"(%total) : (!told.ref) -> i64
        %new = arith.addi %old, %i : i64
        "told.set"(%total, %new) : (!told.ref, i64) -> ()
        "told.give"() : () -> ()
      }) : (i64, i64, i64) -> ()
      %sum = "told.get"(%total) : (!told.ref) -> i64
      "told.give"(%sum) : (i64) -> ()
    }) : () -> ()
    "told.def"() <{sym_name = "main"}> ({ ^entry(%go: i1, %n: i64):
      "told.fork"(%go, %n)[^call, ^end] <{operandSegmentSizes = array<i32: 1, 0, 1>}>
        : (i1, i64) -> ()
    ^call:
      %sum = "told.call"(%n) <{callee = @sum}> : (i64) -> i64
      "told.give"(%sum) : (i64) -> ()
    ^end(%same: i64):
      "told.give"(%same) : (i64) -> ()
    }) : () -> ()""")
    assert [Interpreter(module).call("main", go, 5) for go in (True, False)] == [10, 5]


@pytest.mark.parametrize("width", [8, 128])
@pytest.mark.parametrize(
    ("keyword", "bounds", "counters"),
    [
        ("", (-2, 2, 1), [-2, -1, 0, 1]),
        ("", (100, 127, 20), [100, 120]),
        ("", (2, -2, 0), []),
        ("unsigned", (-3, -1, 1), [-3, -2]),
        ("unsigned", (-1, 5, 1), []),
    ],
)
def test_a_counter_follows_its_bounds_at_any_width(width, keyword, bounds, counters):
    type, seen = f"i{width}", []
    module = pyir.parse(f"""func.func private @see({type})
        func.func @f(%a: {type}, %b: {type}, %c: {type}) {{
          scf.for {keyword} %i = %a to %b step %c : {type} {{ func.call @see(%i) : ({type}) -> () }}
          return }}""")
    interpreter = Interpreter(module, externals={"see": seen.append})
    interpreter.call("f", *bounds)
    assert seen == counters
    with pytest.raises(InterpreterError, match="the step is 0"):
        interpreter.call("f", 0, 1, 0)


def with_poison(body, returned="%one"):
    text = f"""func.func private @out(i64)
    func.func @f(%s: i64) -> i64 {{
      %one = arith.constant 1 : i64
      %p = arith.shli %one, %s : i64
      %c = arith.cmpi eq, %p, %one : i64
      %m = memref.alloca() : memref<2xi64>
      %i = arith.index_cast %p : i64 to index
      {body}
      return {returned} : i64 }}"""
    return Interpreter(pyir.parse(text, filename="p.mlir"), externals={"out": id})


@pytest.mark.parametrize(
    "body",
    [
        "%q = arith.divui %p, %one : i64",
        '%q = "told.double"(%p) : (i64) -> i64',
        "cf.br ^next(%p : i64) ^next(%q: i64):",
        "%z = arith.constant 0 : index\n memref.store %p, %m[%z] : memref<2xi64>",
        "%z = arith.constant 0 : index\n %unset = memref.load %m[%z] : memref<2xi64>",
        "%u = ub.poison : i64\n %q = arith.addi %u, %u : i64",
    ],
)
def test_poison_that_nothing_depends_on_is_harmless(body):
    assert with_poison(body).call("f", 70) == 1


@pytest.mark.parametrize(
    ("body", "returned"),
    [
        ("", "%p"),
        ('%q = "told.double"(%p) : (i64) -> i64', "%q"),
        ("%q = arith.select %c, %one, %one : i64", "%q"),
        ("%q = arith.divui %one, %p : i64", "%one"),
        ("scf.if %c {}", "%one"),
        ("cf.cond_br %c, ^next, ^next ^next:", "%one"),
        ("scf.for %k = %one to %p step %one : i64 {}", "%one"),
        ("memref.store %one, %m[%i] : memref<2xi64>", "%one"),
        ("func.call @out(%p) : (i64) -> ()", "%one"),
        ('"told.log"(%p) : (i64) -> ()', "%one"),
    ],
)
def test_depending_on_poison_is_an_error_that_names_its_cause(body, returned):
    interpreter = with_poison(body, returned)
    interpreter.call("f", 0)
    with pytest.raises(UndefinedResultError, match="shift by 70"):
        interpreter.call("f", 70)


def test_poison_in_one_lane_does_not_reach_the_caller():
    module = pyir.parse("""func.func @f(%v: vector<2xi8>) -> vector<2xi8> {
      %r = arith.shli %v, %v : vector<2xi8>
      return %r : vector<2xi8> }""")
    assert list(Interpreter(module).call("f", [1, 2])) == [2, 8]
    with pytest.raises(UndefinedResultError, match="shift by 70"):
        Interpreter(module).call("f", [1, 70])


def test_poison_is_blamed_on_the_op_that_made_it():
    with pytest.raises(InterpreterError, match=r"(?s)^p.mlir:4:12: .*'scf.if' at p.mlir:8:7 dep"):
        with_poison("scf.if %c {}").call("f", 70)


def test_tensors_keep_their_shapes():
    interpreter = Interpreter(
        pyir.parse("""
        func.func @add(%a: tensor<?x?xi8>, %b: tensor<?x?xi8>) -> tensor<?x?xi8> {
          %c = arith.addi %a, %a : tensor<?x?xi8>
          %r = arith.addi %c, %b : tensor<?x?xi8>
          return %r : tensor<?x?xi8> }
        func.func @rows(%a: tensor<?x3xi8>) -> tensor<?x3xi8> { return %a : tensor<?x3xi8> }""")
    )
    wide, tall = [[1, 2, 3], [4, 5, 6]], [[1, 2], [3, 4], [5, 6]]
    total = interpreter.call("add", wide, wide)
    assert (total, total.shape) == ((3, 6, 9, 12, 15, 18), (2, 3))
    assert interpreter.call("rows", total).shape == interpreter.call("rows", [0] * 6).shape
    for call in [("add", wide, tall), ("rows", tall), ("rows", [0] * 4), ("rows", [wide[0], [1]])]:
        with pytest.raises(InterpreterError, match="shape"):
            interpreter.call(*call)


CALLS = """func.func @inner(%x: i8) -> i8 {
  %r = arith.divui %x, %x : i8
  return %r : i8
}
func.func @outer(%x: i8) -> i8 {
  %a = call @inner(%x) : (i8) -> i8
  %b = call @inner(%a) : (i8) -> i8
  return %b : i8
}
"""


def test_a_run_can_be_counted_and_traced():
    trace = []
    interpreter = Interpreter(
        pyir.parse(CALLS), count_ops=True, tracer=lambda op, values: trace.append((op.name, values))
    )
    for _ in range(2):
        interpreter.call("outer", 9)
        assert interpreter.counts == {"func.call": 2, "arith.divui": 2, "func.return": 3}
    assert trace[:3] == [("func.call", (9,)), ("arith.divui", (9, 9)), ("func.return", (1,))]
    assert interpreter.steps == 7 == len(trace) // 2


def test_an_error_shows_the_calls_that_led_to_it():
    with pytest.raises(InterpreterError) as caught:
        Interpreter(pyir.parse(CALLS, filename="c.mlir")).call("outer", 0)
    assert str(caught.value).splitlines() == [
        "c.mlir:2:8: error: 'arith.divui' op cannot run: division by zero",
        "c.mlir:6:8: note: called from @outer",
    ]


def test_an_index_past_its_row_is_refused_though_it_lies_in_the_buffer():
    module = pyir.parse("""func.func @f(%i: index, %j: index, %x: i32) -> memref<2x2xi32> {
      %m = memref.alloc() : memref<2x2xi32>
      memref.store %x, %m[%i, %j] : memref<2x2xi32>
      return %m : memref<2x2xi32> }""")
    buffer = Interpreter(module).call("f", 1, 0, 7)
    assert buffer[1, 0] == 7
    for access in lambda: buffer[0, 2], lambda: Interpreter(module).call("f", 0, 2, 7):
        with pytest.raises(InterpreterError, match="out of bounds"):
            access()


def test_a_vast_buffer_costs_only_what_is_written():
    buffer = Buffer.allocate([1 << 30, 1 << 30])
    buffer[5, 7], buffer[(1 << 30) - 1, 0] = 1, 2
    copy = pickle.loads(pickle.dumps(buffer))
    assert (copy[5, 7], copy[(1 << 30) - 1, 0]) == (1, 2)
    assert copy.view([2], offset=(5 << 30) + 7).tolist() == [1, None]
    with pytest.raises(InterpreterError, match="never been written"):
        copy[0, 0]


class Erase(Pass):
    def __init__(self, kind, function):
        self.kind, self.function = kind, function

    def run_on_regions(self, rewriter, regions):
        found = list(regions[0].walk(self.kind))
        if getattr(regions[0].parent_op, "sym_name", None) == self.function:
            rewriter.erase_all(found)
        return bool(found)


def logging_module(count):
    body = """%t = arith.constant true\n cf.assert %t, ""\n "told.log"(%x) : (i64) -> ()"""
    return pyir.parse(
        "".join(f"func.func @f{n}(%x: i64) {{ {body}\n return }}" for n in range(count))
        + "func.func @main(%x: i64) {"
        + "".join(f"call @f{n}(%x) : (i64) -> ()\n" for n in range(count))
        + "return }"
    )


def test_a_lost_effect_is_a_miscompile_but_a_true_assertion_is_none():
    samples = Samples("main", [(5,)])
    assert PassManager([Erase("cf.assert", None)], samples=samples).run(logging_module(1))
    with pytest.raises(MiscompileError, match=r"before: nothing; it has an effect with \(5\)"):
        PassManager([Erase(Log, None)], samples=samples).run(logging_module(1))


def test_hoisting_a_shift_that_gives_unused_poison_is_no_miscompile():
    module = pyir.parse("""func.func @f(%trips: i64, %s: i64) -> i64 {
      %zero = arith.constant 0 : i64
      %one = arith.constant 1 : i64
      %r = scf.for %i = %zero to %trips step %one iter_args(%last = %zero) -> i64 : i64 {
        %bit = arith.shli %one, %s : i64
        scf.yield %bit : i64
      }
      return %r : i64 }""")
    samples = Samples("f", [(2, 3), (0, 70)])
    assert PassManager([pyir.passes.LoopInvariantCodeMotion()], samples=samples).run(module)


def test_nested_passes_run_the_samples_once_and_the_guilty_one_is_still_found():
    runs = []
    module = logging_module(40)
    with pyir.InsertionPoint.at_start(module.lookup_symbol("main").entry_block):
        pyir.dialects.func.Call("count", [], [])
        arith.Constant(0, i64)
    with pyir.InsertionPoint(module.body):
        pyir.dialects.func.Func.declaration("count")
    samples = Samples("main", [(5,)], externals={"count": lambda: runs.append(1)})
    harmless = [Erase("cf.assert", f"f{n}") for n in range(0, 40, 3)]
    PassManager([Nested("func.func", harmless)], samples=samples).run(module)
    assert len(runs) == 2
    guilty = Erase(Log, "f17")
    guilty.name = "guilty"
    with pytest.raises(MiscompileError, match=r'(?s)@f17.*\n-    "told.log"') as caught:
        PassManager([Nested("func.func", [CSE(), guilty, CSE()])], samples=samples).run(module)
    assert caught.value.pass_name == "guilty"


GIVEN = """func.func @f() -> (i32, i32) {
  %c, %n = "late.give"() : () -> (i1, i32)
  %wide = arith.extui %c : i1 to i32
  %r = scf.if %c -> i32 { scf.yield %wide : i32 } else { scf.yield %n : i32 }
  %low = arith.andi %n, %wide : i32
  cf.switch %n : i32, [default: ^end(%n : i32), -3: ^end(%low : i32)]
^end(%s: i32):
  return %r, %s : i32, i32
}"""


def define_give(*values):
    class Give(Op, name="late.give"):
        given: Results

        def interpret(self, _):
            return values

    return Give


def test_interpret_may_return_the_numbers_of_numpy(numpy):
    define_give(numpy.float64(1) < 2, numpy.int32(-3))
    assert Interpreter(pyir.parse(GIVEN)).call("f") == (1, 1)
    define_give(numpy.float64(3) < 2, numpy.int32(4))
    assert Interpreter(pyir.parse(GIVEN)).call("f") == (4, 4)


def test_each_run_goes_by_the_classes_as_they_then_are():
    give = define_give(False, 1)
    del give.interpret
    interpreter = Interpreter(pyir.parse(GIVEN))
    with pytest.raises(InterpreterError, match="no semantics"):
        interpreter.call("f")
    for number in (2, 3):
        give.interpret = lambda *_, number=number: (False, number)
        assert interpreter.call("f") == (number, number)
    define_give(False, 4)
    assert interpreter.call("f") == (4, 4)
