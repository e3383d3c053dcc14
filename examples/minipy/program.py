"""Python's functions. Each is translated once for each list of types that it is called with."""

import ast
from collections.abc import Callable, Sequence

from minipy.expressions import converted, number
from minipy.frontend import Translator
from pyir import Value
from pyir.dialects import builtin, func
from pyir.frontend import FunctionBuilder
from pyir.ir import FunctionType, Type, f64, i64


class Widened(Exception):
    """A variable that was taken for an int has been given a float, so start again."""


class Version:
    """One translation of a function. `types` has those of its variables, and of "return"."""

    def __init__(self, symbol: str, node: ast.FunctionDef) -> None:
        self.symbol = symbol
        self.has_result = any(isinstance(each, ast.Return) for each in ast.walk(node))
        self.types: dict[str, Type] = {}

    def results(self) -> list[Type]:
        return [self.types.setdefault("return", i64)] if self.has_result else []

    def fitted(self, name: str, value: Value, error: SyntaxError) -> Value:
        type = self.types.setdefault(name, value.type)
        if type is i64 and value.type is f64:
            self.types[name] = f64
            raise Widened
        if type is not value.type and (type, value.type) != (f64, i64):
            raise error
        return converted(value, type)


class Program:
    def __init__(
        self, find: Callable[[str], ast.FunctionDef | None], filename: str, checks: bool = True
    ) -> None:
        self.find, self.filename, self.checks = find, filename, checks
        self.known: dict[tuple[object, ...], Version] = {}

    def translate(self, entries: Sequence[tuple[str, Sequence[Type]]]) -> builtin.Module:
        while True:
            self.module = builtin.Module()
            self.started: set[Version] = set()
            try:
                for name, types in entries:
                    self.version(name, types, TypeError(f"wrong number of arguments for {name}"))
            except Widened:
                continue
            self.module.verify()
            return self.module

    def version(self, name: str, types: Sequence[Type], error: Exception) -> Version:
        node = self.find(name)
        if node is None or len(node.args.args) != len(types):
            raise error
        if (name, *types) not in self.known:
            count = sum(key[0] == name for key in self.known)
            self.known[name, *types] = Version(f"{name}.{count}" if count else name, node)
        version = self.known[name, *types]
        if version not in self.started:
            self.started.add(version)
            self.build(version, node, types)
        return version

    def build(self, version: Version, node: ast.FunctionDef, types: Sequence[Type]) -> None:
        with FunctionBuilder(self.module, version.symbol, types, []) as builder:
            translator = Translator(self, version, builder)
            for parameter, argument in zip(node.args.args, builder.arguments, strict=True):
                translator.write(parameter, parameter.arg, argument)
            translator.statements(node.body)
            if not builder.is_terminated:
                func.Return([converted(number(0), type) for type in version.results()])
            builder.function.function_type = FunctionType(types, version.results())


def translate(source: str, filename: str = "<input>") -> builtin.Module:
    """Translate each function of a file. An argument is an int unless it is annotated `float`."""
    nodes = {}
    for node in ast.parse(source, filename).body:
        if not isinstance(node, ast.FunctionDef):
            place = (filename, node.lineno, node.col_offset + 1, None)
            raise SyntaxError(f"this {type(node).__name__} is not in the subset", place)
        nodes[node.name] = node
    entries = [
        (
            name,
            [
                f64 if getattr(each.annotation, "id", "") == "float" else i64
                for each in node.args.args
            ],
        )
        for name, node in nodes.items()
    ]
    return Program(nodes.get, filename).translate(entries)
