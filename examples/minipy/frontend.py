"""From a subset of Python to IR: functions of 64-bit ints, with if, while, break and calls."""

import ast
from collections.abc import Callable

from minipy.dialect import Modulo, Square
from pyir import Block, Operation, Value
from pyir.dialects import arith, builtin, cf, func
from pyir.frontend import FunctionBuilder, Variable
from pyir.ir import FileLocation, at_location, i64

BINARY: dict[type, Callable[[Value, Value], Operation]] = {
    ast.Add: arith.AddI, ast.Sub: arith.SubI, ast.Mult: arith.MulI, ast.FloorDiv: arith.FloorDivSI,
    ast.Mod: Modulo, ast.BitAnd: arith.AndI, ast.BitOr: arith.OrI, ast.BitXor: arith.XOrI,
}  # fmt: skip
P = arith.CmpIPredicate
COMPARISONS: dict[type, P] = {
    ast.Eq: P.EQ, ast.NotEq: P.NE, ast.Lt: P.SLT, ast.LtE: P.SLE, ast.Gt: P.SGT, ast.GtE: P.SGE,
}  # fmt: skip


def translate(source: str, filename: str = "<input>") -> builtin.Module:
    module = builtin.Module()
    for node in ast.parse(source, filename).body:
        if not isinstance(node, ast.FunctionDef):
            raise unsupported(node, filename)
        names = [argument.arg for argument in node.args.args]
        with FunctionBuilder(module, node.name, [i64] * len(names), [i64]) as builder:
            Translator(builder, names, filename).statements(node.body)
            if not builder.is_terminated:
                func.Return([arith.Constant(0, i64)])
    module.verify()
    return module


def unsupported(node: ast.stmt | ast.expr, filename: str) -> SyntaxError:
    place = (filename, node.lineno, node.col_offset + 1, None)
    return SyntaxError(f"this {type(node).__name__} is not in the subset", place)


class Translator:
    def __init__(self, builder: FunctionBuilder, parameters: list[str], filename: str) -> None:
        self.f, self.filename = builder, filename
        self.loops: list[tuple[Block, Block]] = []
        self.variables: dict[str, Variable] = {}
        for name, argument in zip(parameters, builder.arguments, strict=True):
            self.variable(name).value = argument

    def variable(self, name: str) -> Variable:
        if name not in self.variables:
            self.variables[name] = self.f.variable(i64, name)
        return self.variables[name]

    def statements(self, nodes: list[ast.stmt], then: Block | None = None) -> None:
        for node in nodes:
            if not self.f.is_terminated:
                with at_location(FileLocation(self.filename, node.lineno, node.col_offset + 1)):
                    self.statement(node)
        if then is not None and not self.f.is_terminated:
            cf.Branch(then())

    def statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign([ast.Name(name)], value):
                self.variable(name).value = self.expression(value)
            case ast.AugAssign(ast.Name(name), operator, value) if type(operator) in BINARY:
                target = self.variable(name)
                target.value = BINARY[type(operator)](target.value, self.expression(value))
            case ast.Return(ast.expr() as value):
                func.Return([self.expression(value)])
            case ast.If(test, body, orelse):
                yes, no, join = self.f.block(), self.f.block(), self.f.block()
                self.branch(test, yes, no)
                for block, arm in (yes, body), (no, orelse):
                    self.f.switch_to(block)
                    self.statements(arm, then=join)
                self.f.switch_to(join)
            case ast.While(test, body, []):
                head, inside, after = self.f.block(), self.f.block(), self.f.block()
                cf.Branch(head())
                self.f.switch_to(head)
                self.branch(test, inside, after)
                self.f.switch_to(inside)
                self.loops.append((head, after))
                self.statements(body, then=head)
                self.loops.pop()
                self.f.switch_to(after)
            case ast.Break() | ast.Continue() if self.loops:
                cf.Branch(self.loops[-1][isinstance(node, ast.Break)]())
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case _:
                raise unsupported(node, self.filename)

    def branch(self, test: ast.expr, yes: Block, no: Block) -> None:
        match test:
            case ast.Constant(True):
                cf.Branch(yes())
            case ast.UnaryOp(ast.Not(), inner):
                self.branch(inner, no, yes)
            case ast.BoolOp(operator, [*leading, last]):
                for part in leading:
                    rest = self.f.block()
                    self.branch(part, *((rest, no) if type(operator) is ast.And else (yes, rest)))
                    self.f.switch_to(rest)
                self.branch(last, yes, no)
            case ast.Compare(left, [relation], [right]) if type(relation) in COMPARISONS:
                operands = self.expression(left), self.expression(right)
                cf.CondBranch(arith.CmpI(COMPARISONS[type(relation)], *operands), yes(), no())
            case _:
                self.branch(ast.Compare(test, [ast.NotEq()], [ast.Constant(0)]), yes, no)

    def expression(self, node: ast.expr) -> Value:
        match node:
            case ast.Name(name):
                return self.variable(name).value
            case ast.Constant(int(number)):
                return arith.Constant(int(number), i64).result
            case ast.UnaryOp(ast.USub(), inner):
                return arith.SubI(arith.Constant(0, i64), self.expression(inner)).result
            case ast.BinOp(base, ast.Pow(), ast.Constant(2)):
                return Square(self.expression(base)).result
            case ast.BinOp(left, operator, right) if type(operator) in BINARY:
                return BINARY[type(operator)](self.expression(left), self.expression(right)).result
            case ast.Call(ast.Name(callee), arguments, []):
                return func.Call(callee, list(map(self.expression, arguments)), [i64]).result
        raise unsupported(node, self.filename)
