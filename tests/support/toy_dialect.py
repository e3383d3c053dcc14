"""A whole dialect, as a user would write it. It must pass `mypy --strict`."""

from pyir import Edge, Op, Type, Value, ir
from pyir.ir import ParametrizedType, i64, operand, region, result


class Box(ParametrizedType, name="toy.box"):
    content: Type


class Square(Op, name="toy.square", traits=[ir.Pure]):
    x: Value = operand(i64)
    result = result(i64)
    syntax = "$x attr-dict"


class Print(Op, name="toy.print", traits=[ir.Writes]):
    x: Value
    label: str = ""


class BranchNonZero(Op, name="toy.brnz", traits=[ir.Terminator]):
    x: Value = operand(i64)
    nonzero: Edge
    zero: Edge


class Lazy(Op, name="toy.lazy", traits=[ir.RecursiveEffects, ir.NoTerminator]):
    result: ir.Result = result(Box)
    body = region([])
