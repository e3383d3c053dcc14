"""Python's expressions, on 64-bit ints, floats and arrays."""

import ast
from collections.abc import Callable
from typing import Any

from minipy.dialect import Modulo, Square
from pyir import Operation, Value
from pyir.dialects import arith, cf, math, memref
from pyir.ir import FloatType, MemRefType, Type, f64, i64, index

Binary = Callable[[Value, Value], Operation]
ON_INTS: dict[type, Binary] = {
    ast.Add: arith.AddI, ast.Sub: arith.SubI, ast.Mult: arith.MulI, ast.FloorDiv: arith.FloorDivSI,
    ast.Mod: Modulo, ast.BitAnd: arith.AndI, ast.BitOr: arith.OrI, ast.BitXor: arith.XOrI,
}  # fmt: skip
ON_FLOATS: dict[type, Binary] = {
    ast.Add: arith.AddF, ast.Sub: arith.SubF, ast.Mult: arith.MulF, ast.Div: arith.DivF,
}  # fmt: skip
COMPARISONS = {
    ast.Eq: ("EQ", "OEQ"), ast.NotEq: ("NE", "UNE"), ast.Lt: ("SLT", "OLT"),
    ast.LtE: ("SLE", "OLE"), ast.Gt: ("SGT", "OGT"), ast.GtE: ("SGE", "OGE"),
}  # fmt: skip
MATH: dict[str, Callable[[Value], Operation]] = {
    "sqrt": math.Sqrt, "exp": math.Exp, "log": math.Log, "sin": math.Sin, "cos": math.Cos,
}  # fmt: skip


def number(value: int) -> Value:
    return arith.Constant(value, i64).result


def converted(value: Value, type: Any) -> Value:
    """A number in another type, as when it is stored in an array or read from one."""
    old: Any = value.type
    if old is type:
        return value
    if isinstance(old, FloatType) != isinstance(type, FloatType):
        return (arith.FPToSI if isinstance(old, FloatType) else arith.SIToFP)(value, type).result
    if isinstance(type, FloatType):
        return (arith.ExtF if old.width < type.width else arith.TruncF)(value, type).result
    return (arith.ExtSI if old.width < type.width else arith.TruncI)(value, type).result


def compare(relation: Any, left: Value, right: Value) -> Value:
    on_ints, on_floats = COMPARISONS[relation]
    if left.type is right.type is i64:
        return arith.CmpI(arith.CmpIPredicate[on_ints], left, right).result
    floats = converted(left, f64), converted(right, f64)
    return arith.CmpF(arith.CmpFPredicate[on_floats], *floats).result


def size(array: Value, dimension: int) -> Value:
    return arith.IndexCast(memref.Dim(array, dimension), i64).result


class Expressions:
    """With `checks`, what raises an exception in Python fails an assertion."""

    def __init__(self, filename: str, checks: bool) -> None:
        self.filename, self.checks = filename, checks

    def read(self, name: str) -> Value:
        raise NotImplementedError

    def call(self, node: ast.Call, name: str, arguments: list[Value]) -> Value | None:
        raise NotImplementedError

    def unsupported(self, node: Any) -> SyntaxError:
        place = (self.filename, node.lineno, node.col_offset + 1, None)
        return SyntaxError(f"this {type(node).__name__} is not in the subset", place)

    def number(self, node: ast.expr, *types: Type) -> Value:
        value = self.expression(node)
        if value.type not in (types or (i64, f64)):
            raise self.unsupported(node)
        return value

    def array(self, node: ast.expr, rank: int = 1) -> Value:
        value = self.expression(node)
        if not isinstance(value.type, MemRefType) or value.type.rank < rank:
            raise self.unsupported(node)
        return value

    def expression(self, node: ast.expr) -> Value:
        match node:
            case ast.Name(name):
                return self.read(name)
            case ast.Constant(int(value)):
                return number(int(value))
            case ast.Constant(float(value)):
                return arith.Constant(value, f64).result
            case ast.UnaryOp(ast.USub(), inner):
                x = self.number(inner)
                return (arith.SubI(number(0), x) if x.type is i64 else arith.NegF(x)).result
            case ast.BinOp(base, ast.Pow(), ast.Constant(2)):
                x = self.number(base)
                return (Square(x) if x.type is i64 else arith.MulF(x, x)).result
            case ast.BinOp(left, operator, right):
                return self.binary(node, operator, self.number(left), self.number(right))
            case ast.Subscript(ast.Attribute(array, "shape"), ast.Constant(int(dimension))):
                return size(self.array(array, dimension + 1), dimension)
            case ast.Subscript():
                element = memref.Load(*self.place(node)).result
                return converted(element, f64 if isinstance(element.type, FloatType) else i64)
            case ast.Call(ast.Name("len"), [array], []):
                return size(self.array(array), 0)
            case ast.Call(ast.Name("int" | "float" as name), [inner], []):
                return converted(self.number(inner), i64 if name == "int" else f64)
            case ast.Call(ast.Name("abs"), [inner], []):
                x = self.number(inner)
                return (math.AbsI if x.type is i64 else math.AbsF)(x).result
            case ast.Call(ast.Attribute(ast.Name("math"), name), [inner], []) if name in MATH:
                return MATH[name](converted(self.number(inner), f64)).result
            case ast.Call(ast.Name(name), arguments, []):
                if result := self.call(node, name, list(map(self.expression, arguments))):
                    return result
        raise self.unsupported(node)

    def binary(self, node: Any, operator: ast.operator, left: Value, right: Value) -> Value:
        kind = type(operator)
        on_ints = left.type is right.type is i64 and kind is not ast.Div
        if kind not in (ON_INTS if on_ints else ON_FLOATS):
            raise self.unsupported(node)
        if self.checks and kind in (ast.Div, ast.FloorDiv) and not right.constant:
            cf.Assert(compare(ast.NotEq, right, number(0)), "division by zero")
        if self.checks and kind is ast.FloorDiv and right.constant is None:
            sides = (
                compare(ast.NotEq, left, number(-(2**63))),
                compare(ast.NotEq, right, number(-1)),
            )
            cf.Assert(arith.OrI(*sides), "the quotient needs more than 64 bits")
        if on_ints:
            return ON_INTS[kind](left, right).result
        return ON_FLOATS[kind](converted(left, f64), converted(right, f64)).result

    def place(self, node: ast.Subscript) -> tuple[Value, list[Value]]:
        """An array, and the indices of one element. A negative one counts from the end."""
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        array, indices = self.array(node.value), []
        if getattr(array.type, "rank", 0) != len(parts):
            raise self.unsupported(node)
        for dimension, part in enumerate(parts):
            at, length = self.number(part, i64), size(array, dimension)
            at = arith.Select(compare(ast.Lt, at, number(0)), arith.AddI(at, length), at).result
            if self.checks:
                cf.Assert(arith.CmpI(arith.CmpIPredicate.ULT, at, length), "index out of range")
            indices.append(arith.IndexCast(at, index).result)
        return array, indices
