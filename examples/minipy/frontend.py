"""Python's statements: assignments, if, while, for over a range, break, continue and return."""

import ast
from typing import TYPE_CHECKING, Any

from minipy.expressions import COMPARISONS, Expressions, compare, converted, number
from pyir import Block, Value
from pyir.dialects import arith, cf, func, memref
from pyir.frontend import FunctionBuilder, Variable
from pyir.ir import FileLocation, at_location, f64, i64

if TYPE_CHECKING:
    from minipy.program import Program, Version


class Translator(Expressions):
    def __init__(self, program: "Program", version: "Version", builder: FunctionBuilder) -> None:
        super().__init__(program.filename, program.checks)
        self.program, self.version, self.f = program, version, builder
        self.loops: list[tuple[Block, Block]] = []
        self.variables: dict[str, Variable] = {}

    def variable(self, name: str) -> Variable:
        if name not in self.variables:
            self.variables[name] = self.f.variable(self.version.types.get(name, i64), name)
        return self.variables[name]

    def read(self, name: str) -> Value:
        return self.variable(name).value

    def write(self, node: Any, name: str, value: Value) -> None:
        value = self.version.fitted(name, value, self.unsupported(node))
        self.variable(name).value = value

    def call(self, node: ast.Call, name: str, arguments: list[Value]) -> Value | None:
        callee = self.program.version(
            name, [each.type for each in arguments], self.unsupported(node)
        )
        call = func.Call(callee.symbol, arguments, callee.results())
        return call.result if call.results else None

    def statements(self, nodes: list[ast.stmt], then: Block | None = None) -> None:
        for node in nodes:
            if not self.f.is_terminated:
                with at_location(FileLocation(self.filename, node.lineno, node.col_offset + 1)):
                    self.statement(node)
        if then is not None and not self.f.is_terminated:
            cf.Branch(then())

    def assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.write(target, target.id, value)
        elif isinstance(target, ast.Subscript) and value.type in (i64, f64):
            array: Any
            array, indices = self.place(target)
            memref.Store(converted(value, array.type.element_type), array, indices)
        else:
            raise self.unsupported(target)

    def statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                for target, each in zip(targets, [*map(self.expression, values)], strict=True):
                    self.assign(target, each)
            case ast.Assign([target], value):
                self.assign(target, self.expression(value))
            case ast.AugAssign(target, operator, value):
                self.assign(
                    target, self.binary(node, operator, self.number(target), self.number(value))
                )
            case ast.Return(ast.expr() as value):
                func.Return(
                    [self.version.fitted("return", self.number(value), self.unsupported(node))]
                )
            case ast.If(test, body, orelse):
                yes, no, join = self.f.block(), self.f.block(), self.f.block()
                self.branch(test, yes, no)
                for block, arm in (yes, body), (no, orelse):
                    self.f.switch_to(block)
                    self.statements(arm, then=join)
                self.f.switch_to(join)
            case ast.While(test, body, []):
                head, inside, after = self.start_loop()
                self.branch(test, inside, after)
                self.f.switch_to(inside)
                self.finish_loop(body, head, after)
            case ast.For(target, ast.Call(ast.Name("range"), [_, *_] as limits, []), body, []):
                self.count(target, [self.number(each, i64) for each in limits], body)
            case ast.Break() | ast.Continue() if self.loops:
                cf.Branch(self.loops[-1][isinstance(node, ast.Break)]())
            case ast.Expr(ast.Call(ast.Name(name), arguments, []) as call):
                self.call(call, name, [*map(self.expression, arguments)])
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case _:
                raise self.unsupported(node)

    def start_loop(self) -> tuple[Block, Block, Block]:
        head, inside, after = self.f.block(), self.f.block(), self.f.block()
        cf.Branch(head())
        self.f.switch_to(head)
        return head, inside, after

    def finish_loop(self, body: list[ast.stmt], head: Block, after: Block) -> None:
        self.loops.append((head, after))
        self.statements(body, then=head)
        self.loops.pop()
        self.f.switch_to(after)

    def count(self, target: ast.expr, limits: list[Value], body: list[ast.stmt]) -> None:
        start, stop, step = (*([number(0)] if len(limits) == 1 else []), *limits, number(1))[:3]
        if self.checks and not step.constant:
            cf.Assert(compare(ast.NotEq, step, number(0)), "the step of a range is zero")
        counter = self.f.variable(i64)
        counter.value = start
        head, inside, after = self.start_loop()
        below, above = (compare(each, counter.value, stop) for each in (ast.Lt, ast.Gt))
        cf.CondBranch(
            arith.Select(compare(ast.Gt, step, number(0)), below, above), inside(), after()
        )
        self.f.switch_to(inside)
        self.assign(target, counter.value)
        counter.value = arith.AddI(counter.value, step, overflow=arith.Overflow("nsw"))
        self.finish_loop(body, head, after)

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
                cf.CondBranch(
                    compare(type(relation), self.number(left), self.number(right)), yes(), no()
                )
            case _:
                cf.CondBranch(compare(ast.NotEq, self.number(test), number(0)), yes(), no())
