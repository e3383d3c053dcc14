"""A dialect with functions, calls, branches, loops and variables of its own, and no pass code."""

from pyir import Edge, Op, Value
from pyir.ir import (
    AllocatesSlot,
    BranchOn,
    CallLike,
    ConstantLike,
    Dialect,
    FunctionLike,
    FunctionType,
    IntegerAttr,
    Loads,
    LoopLike,
    ParametrizedType,
    Pure,
    RecursiveEffects,
    RegionFlow,
    Result,
    Results,
    ReturnLike,
    SingleBlock,
    Stores,
    SymbolRefAttr,
    Terminator,
    Values,
    attribute,
    i1,
    operand,
    region,
    result,
)
from pyir.scalars import Computes, Predicate, Scalar


class Place(ParametrizedType, name="little.place"):
    pass


class Define(Op, name="little.define", traits=[FunctionLike("body", signature="type")]):
    sym_name: str
    type: FunctionType
    sym_visibility: str | None = None
    body = region()


class Apply(Op, name="little.apply", traits=[CallLike("function", "arguments")]):
    function: str = attribute(SymbolRefAttr)
    arguments: Values
    results: Results


class Give(Op, name="little.give", traits=[Pure, ReturnLike]):
    values: Values


class Jump(Op, name="little.jump", traits=[Pure, Terminator]):
    to: Edge


class Choose(Op, name="little.choose", traits=[Pure, Terminator, BranchOn("condition")]):
    condition: Value = operand(i1)
    yes: Edge
    no: Edge


class Repeat(
    Op,
    name="little.repeat",
    traits=[
        RecursiveEffects,
        SingleBlock,
        RegionFlow.loop("body", carried="initial"),
        LoopLike("body", bounds=("start", "stop", "step")),
    ],
):
    start: Value
    stop: Value
    step: Value
    initial: Values
    results: Results
    body = region()


class Variable(Op, name="little.variable", traits=[AllocatesSlot()]):
    result: Result = result(Place)


class Get(Op, name="little.get", traits=[Loads("place")]):
    place: Value = operand(Place)
    result: Result


class Set(Op, name="little.set", traits=[Stores("value", "place")]):
    value: Value
    place: Value = operand(Place)


class Number(Op, name="little.number", traits=[ConstantLike]):
    value: IntegerAttr
    result: Result


class Binary(Op):
    left: Value
    right: Value
    result: Result


class Plus(Binary, name="little.plus", traits=[Computes(Scalar.ADD)]):
    pass


class Times(Binary, name="little.times", traits=[Computes(Scalar.MUL)]):
    pass


class Less(Binary, name="little.less", traits=[Computes(Scalar.COMPARE, predicate=Predicate.SLT)]):
    pass


Dialect("little", branch=Jump)
