"""Read programs in Bril, a teaching language, and build their IR as a simple front end would.

This covers Bril's core, memory and float parts. A pointer is two values: a `memref<?xT>` and an
index into it. Pointers to pointers are refused.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pyir import InsertionPoint, Type
from pyir.dialects import arith, builtin, cf, func, memref
from pyir.frontend import FunctionBuilder
from pyir.ir import MemRefType, f64, i1, i64, index

NAME = r"[\w%.]+"
TYPE = r"[\w<>\s]+?"
FUNCTION = re.compile(rf"\s*@({NAME})\s*(?:\(([^)]*)\))?\s*(?::\s*({TYPE}))?\s*\{{([^}}]*)\}}")
STATEMENT = re.compile(rf"\s*(?:\.({NAME})\s*:|(?:({NAME})\s*(?::\s*({TYPE}))?\s*=)?([^;]*);)")
PRINT = "bril.print"

SCALARS = {"int": i64, "bool": i1, "float": f64}
BINARY = {
    **{"add": arith.AddI, "sub": arith.SubI, "mul": arith.MulI, "div": arith.DivSI},
    **{"fadd": arith.AddF, "fsub": arith.SubF, "fmul": arith.MulF, "fdiv": arith.DivF},
    **{"and": arith.AndI, "or": arith.OrI},
}
COMPARE_INTS: dict[str, Any] = {"eq": "eq", "lt": "slt", "le": "sle", "gt": "sgt", "ge": "sge"}
COMPARE_FLOATS: dict[str, Any] = {f"f{name}": f"o{name}" for name in COMPARE_INTS}


class Instruction(NamedTuple):
    target: str
    type: str
    op: str
    arguments: list[str]
    functions: list[str]
    labels: list[str]


class Function(NamedTuple):
    name: str
    parameters: list[list[str]]  # a name and a type each
    result: str
    body: list[Instruction | str]  # a str is a label


def scan(regex: re.Pattern[str], text: str) -> Iterator[tuple[str, ...]]:
    """The groups of each match, where the matches must cover the text."""
    text, position = text.rstrip(), 0
    while position < len(text):
        if not (match := regex.match(text, position)):
            raise ValueError(f"cannot read {text[position:].strip()[:40]!r}")
        position = match.end()
        yield match.groups("")


def squeeze(text: str) -> str:
    return "".join(text.split())


def parse_instruction(target: str, type: str, rest: str) -> Instruction:
    op, *words = rest.replace("@", " @").split()
    if op == "const":
        return Instruction(target, squeeze(type), op, words, [], [])
    functions, labels = ([word[1:] for word in words if word[0] == sigil] for sigil in "@.")
    arguments = [word for word in words if word[0] not in "@."]
    return Instruction(target, squeeze(type), op, arguments, functions, labels)


def parse(text: str) -> list[Function]:
    return [
        Function(
            name,
            [each.split(":") for each in squeeze(parameters).split(",") if each],
            squeeze(result),
            [label or parse_instruction(*rest) for label, *rest in scan(STATEMENT, source)],
        )
        for name, parameters, result, source in scan(FUNCTION, re.sub(r"#.*", "", text))
    ]


def literal(text: str, type: str) -> int | float:
    return text == "true" if type == "bool" else float(text) if type == "float" else int(text)


def parts_of(type: str) -> list[Type]:
    """The types of the values that stand for one Bril value."""
    if type.startswith("ptr<") and type[4:-1] in SCALARS:
        return [MemRefType([None], SCALARS[type[4:-1]]), index]
    if type and type not in SCALARS:
        raise ValueError(f"unsupported type {type}")
    return [SCALARS[type]] if type else []


class Translator:
    def __init__(self, functions: list[Function]) -> None:
        self.results = {function.name: parts_of(function.result) for function in functions}
        self.printers: dict[str, list[Type]] = {}

    def function(self, module: builtin.Module, function: Function) -> None:
        inputs = [part for _, type in function.parameters for part in parts_of(type)]
        with FunctionBuilder(module, function.name, inputs, self.results[function.name]) as builder:
            self.declare(builder, function)
            self.blocks = {each: builder.block() for each in function.body if isinstance(each, str)}
            for each in function.body:
                if isinstance(each, str):
                    if not builder.is_terminated:
                        cf.Branch(self.blocks[each]())
                    builder.switch_to(self.blocks[each])
                    continue
                if builder.is_terminated:
                    builder.switch_to(builder.block())  # unreachable: the builder erases it
                values = self.instruction(each)
                if each.target:
                    self.assign(each.target, each.type, values)
            if not builder.is_terminated:
                self.fall_off(builder, function)

    def declare(self, builder: FunctionBuilder, function: Function) -> None:
        """A name that is given another type is another variable."""
        targets = [each[:2] for each in function.body if not isinstance(each, str)]
        self.variables: dict[tuple[str, str], list[Any]] = {}
        self.types: dict[str, str] = {}
        for name, type in [*function.parameters, *targets]:
            if type and (name, type) not in self.variables:
                self.types.setdefault(name, type)
                self.variables[name, type] = [builder.variable(t, name) for t in parts_of(type)]
        # Bril lets a variable be unset on paths that are never taken.
        for (_, type), parts in self.variables.items():
            if type in SCALARS:
                parts[0].value = arith.Constant(literal("0", type), SCALARS[type])
        arguments = iter(builder.arguments)
        for name, type in function.parameters:
            self.assign(name, type, [next(arguments) for _ in parts_of(type)])

    def assign(self, name: str, type: str, values: list[Any]) -> None:
        self.types[name] = type or self.types[name]
        for variable, value in zip(self.variables[name, self.types[name]], values, strict=True):
            variable.value = value

    def fall_off(self, builder: FunctionBuilder, function: Function) -> None:
        if not function.result:
            func.Return([])
            return
        cf.Assert(arith.Constant(False), f"@{function.name} returned nothing")
        stuck = builder.block()
        cf.Branch(stuck())
        builder.switch_to(stuck)
        cf.Branch(stuck())

    def instruction(self, each: Instruction) -> list[Any]:
        if each.op == "const":
            type = each.type or self.types[each.target]
            return [arith.Constant(literal(each.arguments[0], type), SCALARS[type])]
        types = [self.types[name] for name in each.arguments]
        keys = zip(each.arguments, types, strict=True)
        x = [variable.value for key in keys for variable in self.variables[key]]
        match each.op:
            case op if op in BINARY:
                return [BINARY[op](*x)]
            case op if op in COMPARE_INTS:
                return [arith.CmpI(COMPARE_INTS[op], *x)]
            case op if op in COMPARE_FLOATS:
                return [arith.CmpF(COMPARE_FLOATS[op], *x)]
            case "not":
                return [arith.XOrI(x[0], arith.Constant(True))]
            case "id" | "nop":
                return x
            case "call":
                callee = each.functions[0]
                return list(func.Call(callee, x, self.results[callee]).results)
            case "alloc":
                size = arith.IndexCast(x[0], index)
                memory = memref.Alloc(parts_of(each.type)[0], [size])
                return [memory, arith.Constant(0, index)]
            case "ptradd":
                return [x[0], arith.AddI(x[1], arith.IndexCast(x[2], index))]
            case "load":
                return [memref.Load(x[0], [x[1]])]
        self.effect(each, types, x)
        return []

    def effect(self, each: Instruction, types: list[str], x: list[Any]) -> None:
        edges = [self.blocks[label]() for label in each.labels]
        match each.op:
            case "print":
                name = ".".join([PRINT, *types])
                self.printers[name] = [SCALARS[type] for type in types]
                func.Call(name, x, [])
            case "jmp":
                cf.Branch(*edges)
            case "br":
                cf.CondBranch(x[0], *edges)
            case "ret":
                func.Return(x)
            case "free":
                memref.Dealloc(x[0])
            case "store":
                memref.Store(x[2], x[0], [x[1]])
            case _:
                raise ValueError(f"unsupported op {each.op}")


def build(functions: list[Function], name: str | None = None) -> builtin.Module:
    module, translator = builtin.Module(name), Translator(functions)
    for function in functions:
        translator.function(module, function)
    for built in module.walk(func.Func):
        built.sym_visibility = None if built.sym_name == "main" else "private"
    with InsertionPoint.at_start(module.body):
        for printer, types in translator.printers.items():
            func.Func.declaration(printer, types, [])
    module.verify()
    return module
