"""A dialect with no fold, pattern or interpret method. It must pass `mypy --strict`."""

from pyir import Edge, Op, Value
from pyir.ir import BranchOn, ConstantLike, Pure, Terminator, attribute, i1, i64, operand, result
from pyir.scalars import Computes, Predicate, Scalar


class Number(Op, name="count.number", traits=[ConstantLike]):
    value: int = attribute(i64)
    result = result(i64)
    syntax = "$value attr-dict"


class Binary(Op):
    lhs: Value = operand(i64)
    rhs: Value = operand(i64)
    syntax = "$lhs `,` $rhs attr-dict"


class Plus(Binary, name="count.plus", traits=[Computes(Scalar.ADD)]):
    result = result(i64)


class Times(Binary, name="count.times", traits=[Computes(Scalar.MUL)]):
    result = result(i64)


class Less(Binary, name="count.less", traits=[Computes(Scalar.COMPARE, predicate=Predicate.SLT)]):
    result = result(i1)


class Fork(Op, name="count.fork", traits=[Terminator, Pure, BranchOn("condition")]):
    condition: Value = operand(i1)
    if_true: Edge
    if_false: Edge
    syntax = "$condition `,` $if_true `,` $if_false attr-dict"
