"""Op classes: what follows from their fields, and the mistakes that are reported."""

import enum
import inspect
import re
from collections.abc import Sequence

import pytest

import pyir
from pyir._storage._opinfo import defined_ops
from pyir.analysis import effects, is_pure
from pyir.ir import (
    Block,
    Edge,
    Effect,
    EffectsFrom,
    FixedOperands,
    InsertionPoint,
    IntegerType,
    Op,
    Operation,
    Pure,
    Reads,
    Result,
    Terminator,
    UnitAttr,
    Value,
    Values,
    attribute,
    declare_ops,
    edge,
    f32,
    i1,
    i32,
    i64,
    operand,
    region,
    result,
    results,
)
from pyir.ir.ops import _definition_checks
from pyir.passes import MergeIdenticalBlocks, RegionDCE, SimplifyRegions


class Rounding(enum.Enum):
    DOWN = 0
    UP = 1


class Mix(Op, name="cls.mix", traits=[Pure]):
    x: Value = operand(IntegerType)
    y: Value = operand(like="x")
    extra: Value | None = operand(i1, default=None)
    rest: Values = operand(default=())
    rounding: Rounding = attribute(default=Rounding.DOWN)
    scale: float | None = None
    steps: Sequence[int] = attribute(i32, default=(1,), name="stepSizes")
    exact: bool = attribute(UnitAttr, default=False, kw_only=True)
    result = result(like="x")


class Cast(Op, name="cls.cast", traits=[Pure]):
    x: Value
    result: Result


class Loop(Op, name="cls.loop"):
    initial: Values
    results = results(like="initial")
    body = region(lambda op: [value.type for value in op.initial])


class Call(Op, name="cls.call", traits=[Terminator]):
    callee: str
    normal: Edge = edge(produced=1)


@pytest.fixture
def values():
    block = Block([i32, i32, i1, f32])
    with InsertionPoint(block):
        yield block.arguments[:]


def test_fields_give_the_constructor_and_accessors(values):
    x, y, flag, _ = values
    op = Mix(x, y, rest=[y, x], rounding="up", scale=0.5, exact=True)
    assert (op.x, op.y, op.extra, op.rest, op.result.type) == (x, y, None, (y, x), i32)
    assert (op.rounding, op.scale, op.steps, op.exact) == (Rounding.UP, 0.5, (1,), True)
    assert op.properties["operandSegmentSizes"].values == (1, 1, 0, 2)
    op.extra, op.rest, op.scale, op.steps, op.exact = flag, [], None, [2, 3], False
    assert op.operands == [x, y, flag]
    assert op.properties.to_python() == {
        "operandSegmentSizes": [1, 1, 1, 0],
        "rounding": 1,
        "stepSizes": [2, 3],
    }
    op.verify()


def test_ops_match_by_position_and_serve_as_their_result(values):
    match Cast(Mix(values[0], values[1]), i64):
        case Cast(Value(defining_op=Mix(x, y, None, (), Rounding.DOWN))):
            assert (x, y) == values[:2]
        case _:
            pytest.fail("no match")


def test_results_and_entry_blocks_follow_the_operands(values):
    loop = Loop(values[2:])
    assert [value.type for value in loop.results] == [i1, f32]
    assert [value.type for value in loop.body.entry_block.arguments] == [i1, f32]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, y, c, f: Mix(x), "Mix(), argument 'y': a value is needed"),
        (lambda x, y, c, f: Mix(x, 1), "argument 'y': expected a value"),
        (lambda x, y, c, f: Mix(f, f), "'x' must be an IntegerType, but got 'f32'"),
        (lambda x, y, c, f: Mix(x, c), "'y' must have type 'i32' to go with 'x', but got 'i1'"),
        (lambda x, y, c, f: Mix(x, y, x), "'extra' must be 'i1'"),
        (lambda x, y, c, f: Mix(x, y, rest=x), "'rest': expected a list"),
        (lambda x, y, c, f: Mix(x, y, rounding="near"), "expected one of down, up"),
        (lambda x, y, c, f: Mix(x, y, z=1), "no field 'z'"),
        (lambda x, y, c, f: Mix(x, y, x=x), "two values for 'x'"),
        (lambda x, y, c, f: Cast(x), "'result': the result's type is needed"),
        (lambda x, y, c, f: Cast(x, i1, i1), "Cast(x, result) got 3 arguments"),
        (lambda x, y, c, f: Call("f", x), "expected an edge"),
    ],
)
def test_a_wrong_call_says_why_and_builds_nothing(values, call, message):
    with pytest.raises((TypeError, ValueError), match=re.escape(message)):
        call(*values)
    assert not any(value.has_uses for value in values)
    assert not values[0].parent_block.operations


def test_a_constructor_needs_an_insertion_point():
    with pytest.raises(pyir.IRError, match="nowhere to put"):
        Loop([])


@pytest.mark.parametrize(
    ("header", "body", "message"),
    [
        ('name="nodot"', "pass", "form 'dialect.op'"),
        ('name="t.a, t.b"', "pass", "form 'dialect.op'"),
        ('name="t.t", trait=[Pure]', "pass", "takes name and traits, not trait"),
        ('name="t.t", traits=None', "pass", "write traits=[]"),
        ("", "name = 't.t'", 'write name="..." in the class statement'),
        ('name="t.t"', "traits = [Pure]", "write traits=[...] in the class statement"),
        ('name="t.t"', "def verify(self): pass", "go in `verify_op`"),
        ('name="t.t"', "assembly_format = 'attr-dict'", "is called `syntax`"),
        ('name="t.t"', "def __post_init__(self): pass", "define `__init__`"),
        ('name="t.t"', "body = region", "as in body = region(...)"),
        ('name="t.t"', "body = region(i64)", "write [i64]"),
        ('name="t.t"', "result = i64", "write result = result(i64)"),
        ('name="t.t"', "x = Value", "with a colon"),
        ('name="t.t"', "x: __import__('enum').Enum('E', {'A': 'a'})", "of E must be integers"),
        ('name="t.t"', "x: Value = i64", "write operand(i64)"),
        ('name="t.t"', "x: list[str]", "use ArrayAttr"),
        ('name="t.t", traits=Pure', "pass", "come in a list"),
        ('name="t.t", traits=[HasParent]', "pass", "not a trait: call it"),
        ('name="t.t", traits=[Pure, Reads]', "pass", "contradicts"),
        ('name="t.t", traits=[FixedOperands("y")]', "x: Value", "'y', which is no operand"),
        ('name="t.t", traits=[ConstantLike]', "x: Value", "no operands and one result"),
        ('name="t.t"', "to: Edge", "needs the Terminator trait"),
        ('name="t.t"', "x: set", "field 'x': annotate it as"),
        ('name="t.t"', "x: 'Missing'", "cannot be evaluated"),
        ('name="t.t"', "name: str", "every op has an attribute of that name"),
        ('name="t.t"', "x = operand()", "needs an annotation"),
        ('name="t.t"', "x: int = operand()", "does not go with operand()"),
        ('name="t.t"', "x: Value = operand(3)", "3 is not a type"),
        ('name="t.t"', "x: Value = operand(like='y')", "'y' is no operand"),
        ('name="t.t"', "x: Value = operand(like='x')", "depends on itself"),
        ('name="t.t"', "n: int = attribute(i1, default=5)", "out of range"),
        ('name="t.t"', "body: Region", "write `body = region()`"),
    ],
)
def test_a_wrong_definition_says_why(header, body, message):
    with pytest.raises(pyir.DefinitionError, match=f"^Bad: .*{re.escape(message)}"):
        exec(f"class Bad(Op, {header}):\n    {body}", {**vars(pyir.ir), "__name__": __name__})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Pure(), "leave out the parentheses"),
        (lambda: pyir.ir.HasParent(["a.b"]), "form 'dialect.op'"),
        (lambda: pyir.ir.HasParent(), "at least one"),
        (lambda: pyir.ir.FixedOperands([0]), "positions or names"),
        (lambda: pyir.ir.declare_ops("a.b, a.c", [Pure]), "unlike 'a.b,'"),
    ],
)
def test_a_wrong_trait_says_why(make, message):
    with pytest.raises(pyir.DefinitionError, match=message):
        make()


def test_a_parent_can_be_given_by_its_class(values):
    class Inner(Op, name="cls.inner", traits=[pyir.ir.HasParent(Loop)]):
        pass

    with InsertionPoint(Loop([]).body.entry_block):
        Inner().verify()
    with pytest.raises(pyir.VerificationError, match=r"expects parent op 'cls\.loop'"):
        Inner().verify()


def test_a_constraint_can_be_a_union_of_classes(values):
    class Either(Op, name="cls.either"):
        x: Value = operand(pyir.ir.IndexType | pyir.ir.FloatType)

    assert Either(values[3]).x.type is f32
    with pytest.raises(TypeError, match="must be an IndexType or a FloatType, but got 'i32'"):
        Either(values[0])


def test_a_constructor_shows_its_signature():
    class Late(Op, name="cls.late_required"):
        extra: Value | None
        x: Value
        n: int = 1

    class Own(Op, name="cls.own"):
        def __init__(self, size):
            super().__init__()

    shown = [str(inspect.signature(cls)) for cls in (Cast, Loop, Late, Own)]
    assert shown == ["(x, result)", "(initial=..., *, results=...)", "(extra, x, n=...)", "(size)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"cls.cast"() : () -> i1', "expects 1 operands, but has 0"),
        ('"cls.mix"(%x, %x) : (i32, i32) -> i32', "do not fit the sizes in 'operandSegmentSizes'"),
        ('"cls.loop"(%x) ({}) : (i32) -> ()', "'results' has 0 values, but 'initial' has 1"),
        ('"cls.loop"(%x) ({"t.end"() : () -> ()}) : (i32) -> i32', "must have arguments (i32)"),
        (
            '"cls.mix"(%x, %x) {operand_segment_sizes = array<i32: 1, 1, 0, 0>, rounding = 7} '
            ": (i32, i32) -> i32",
            "'rounding' must be one of down, up",
        ),
    ],
)
def test_the_verifier_checks_the_fields(text, message):
    with pytest.raises(pyir.VerificationError, match=re.escape(message)):
        pyir.parse(f'%x = "t.def"() : () -> i32\n{text}')


def test_defining_a_name_again_replaces_the_class(values):
    class Old(Op, name="cls.again"):
        x: Value

    block = Old(values[0]).parent_block

    class New(Op, name="cls.again", traits=[Pure]):
        y: Value

    assert block.operations[0].y is values[0]
    assert isinstance(block.operations[0], New) and is_pure(block.operations[0])
    with pytest.raises(pyir.IRError, match="defined again"):
        Old(values[0])


def test_produced_arguments_stay_and_forwarded_ones_go():
    module = pyir.parse("""func.func @f(%x: i32) -> i32 {
          "cls.call"(%x, %x)[^next] <{callee = "g"}> : (i32, i32) -> ()
        ^next(%produced: i64, %dead: i32, %same: i32):
          return %same : i32 }""")
    assert SimplifyRegions().run(module)
    module.verify()
    (call,) = module.walk(Call)
    assert [argument.type for argument in call.normal.target.arguments] == [i64]
    assert not call.operands


def test_effects_can_be_decided_for_each_op():
    def by_flag(op):
        return Effect.WRITE if "loud" in op.attributes else Effect.READ

    declare_ops("cls.peek cls.look", [EffectsFrom(by_flag)])
    module = pyir.parse('"cls.peek"() {loud} : () -> ()\n"cls.look"() : () -> ()')
    assert [effects(op) for op in module.body.operations] == [Effect.WRITE, Effect.READ]
    RegionDCE().run(module)
    assert [op.name for op in module.body.operations] == ["cls.peek"]


def test_traits_declared_by_name_apply_to_ops_that_exist():
    op = Operation.create("cls.late")
    assert not op.is_registered and effects(op) == Effect.UNKNOWN
    declare_ops(["cls.late"], [Reads])
    assert op.has_trait(Reads) and not op.has_trait(Pure) and not op.has_trait(EffectsFrom)
    with pytest.raises(pyir.DefinitionError, match="has a class"):
        declare_ops("cls.cast", [Reads])


@pytest.mark.parametrize(("fixed", "blocks_left"), [("size", 3), (0, 2), (1, 3)])
def test_blocks_that_differ_in_a_fixed_operand_stay_apart(fixed, blocks_left):
    class Fill(Op, name="cls.fill", traits=[FixedOperands(fixed)]):
        byte: Value
        size: Value

    module = pyir.parse("""func.func @f(%x: i32, %y: i32, %c: i1) {
          cf.cond_br %c, ^a, ^b
        ^a: "cls.fill"(%x, %x) : (i32, i32) -> ()
          return
        ^b: "cls.fill"(%x, %y) : (i32, i32) -> ()
          return }""")
    MergeIdenticalBlocks().run(module)
    assert len(module.body.operations[0].body.blocks) == blocks_left


def test_a_trait_is_not_asked_for_by_name():
    with pytest.raises(TypeError, match="expected a trait"):
        Operation.create("t.op").has_trait("Pure")


def test_the_shipped_ops_pass_the_checks_that_their_import_skips():
    for name in pyir.dialects._SHIPPED:
        assert pyir.ir.Dialect.find(name).ops
    shipped = [info for info in defined_ops().values() if "pyir.dialects." in repr(info.op_class)]
    assert len(shipped) > 100
    for info in shipped:
        for check in _definition_checks:
            check(info.op_class, info.schema)
