"""The class of one op."""

from __future__ import annotations

import re

from pyir.tablegen._fields import Fields
from pyir.tablegen._module import Module
from pyir.tablegen._records import Record, op_class_name
from pyir.tablegen._source import INDENT, WIDTH, call, comment, docstring, quoted, text_assignment
from pyir.tablegen._traits import Traits

_IN_CPP = {
    "hasVerifier": "the verifier in C++",
    "hasRegionVerifier": "the verifier in C++",
    "hasFolder": "the folder",
    "hasCanonicalizer": "the canonicalizations",
    "hasCanonicalizeMethod": "the canonicalizations",
}
_BUILT_IN_DIRECTIVES = ("DynamicIndexList",)
_PIECE = re.compile(
    r'`[^`]*`|"[^"]*"|qualified\(\s*(?:type\(\s*)?\$\w+|(?<![-\w])type\(\s*\$\w+\s*\)|\$\w+'
)

_HOOKS = '''\
class _WithHooks(ir.Op):
    """Writes a string as `@name`, and another dialect's type as `<3>`, without its name."""

    @classmethod
    def parse_symbol(cls, parser: text.OpParser, field: str) -> None:
        parser.set(field, parser.symbol_name())

    def print_symbol(self, printer: text.OpPrinter, field: str) -> None:
        printer.symbol_name(getattr(self, field))

    @classmethod
    def parse_bare_type(
        cls, parser: text.OpParser, name: str, kind: str, field: str
    ) -> None:
        if parser.accept("<"):
            type = parse_type(f"!{name}<{parser.integer()}>")
            parser.expect(">")
        else:
            type = parser.type()
        if kind == "result":
            parser.set(field, type)
        else:
            parser.set(field, None, type)

    def print_bare_type(
        self, printer: text.OpPrinter, name: str, kind: str, field: str
    ) -> None:
        type = getattr(self, field).type
        is_bare = isinstance(type, ir.OpaqueType) and type.name == name and type.body
        printer.write(f"<{type.body}>" if is_bare else type)'''


def _syntax(op: Record, fields: Fields) -> tuple[str, str | None]:
    """The format with the fields' Python names, and any reason why it cannot be used."""
    syntax = " ".join((op["assemblyFormat"] or "").split())
    if not syntax:
        return "", "it is written in C++" if op["hasCustomAssemblyFormat"] else None
    hooks = [
        each for each in re.findall(r"custom<(\w+)>", syntax) if each not in _BUILT_IN_DIRECTIVES
    ]
    objections = [f"custom<{hook}> is written in C++" for hook in hooks]

    def respelt(match: re.Match[str]) -> str:
        piece = match[0]
        given = re.search(r"\$(\w+)", piece)
        if piece[0] in '`"' or given is None or (field := fields.by_name.get(given[1])) is None:
            return piece
        if not field.is_spelt_alike and piece[0] == "$":
            objections.append(f"only C++ can write '{field.given}'")
        piece = piece.replace(given[0], f"${field.name}")
        if field.is_symbol_name and field.given != "sym_name" and piece[0] == "$":
            return f"custom<Symbol>({piece})"
        if not field.is_stripped or not piece.startswith("type"):
            return piece
        if field.numbered_type:
            return f'custom<BareType>("{field.numbered_type}", "{field.kind}", {piece})'
        return f"stripped({piece})"

    return _PIECE.sub(respelt, syntax), next(iter(objections), None)


def _base(module: Module, syntax: str) -> str:
    if not re.search("custom<(Symbol|BareType)>", syntax):
        return "ir.Op"
    if _HOOKS not in module.defined:
        module.defined[_HOOKS] = module.add("_WithHooks", [_HOOKS])
    return "_WithHooks"


def _header(name: str, base: str, full_name: str, traits: list[str]) -> list[str]:
    arguments = [base, f"name={quoted(full_name)}"]
    arguments += [f"traits=[{', '.join(traits)}]"] * bool(traits)
    lines = call(f"class {name}(", arguments, "):", "")
    if len(lines) > 1 and len(lines[-2]) > WIDTH:
        listed = []
        for trait in traits:
            start, bracket, inner = trait.removesuffix(")").partition("(")
            listed += call(start + bracket, inner.split(", "), ")," if bracket else ",", INDENT * 2)
        lines[-2:-1] = f"{INDENT}traits=[", *listed, f"{INDENT}],"
    return lines


def add_op(module: Module, op: Record) -> None:
    """Add the op's class, without its syntax if that cannot be had."""
    full_name, cpp_name = f"{module.dialect}.{op['opName']}", op_class_name(op)
    omissions = [what for flag, what in _IN_CPP.items() if op[flag]]
    fields = Fields(module, op, omissions)
    traits = Traits(module, op, fields, omissions)
    cpp_name = cpp_name[0].upper() + cpp_name[1:]
    name = module.new_name(cpp_name.removesuffix("Op"), cpp_name)
    (syntax, objection), results = _syntax(op, fields), fields.of_kind("result")

    def attempt(syntax: str) -> str | None:
        settings = text_assignment("syntax", syntax) if syntax else []
        if syntax and traits.terminator:
            settings.append(f"{INDENT}implicit_terminator = {quoted(traits.terminator)}")
        if len(results) > 1 and all(each.is_single for each in results):
            settings += call("result_names = (", [quoted(each.given) for each in results])
        notes = "; ".join(dict.fromkeys(omissions))
        lines = _header(name, _base(module, syntax), full_name, traits.listed())
        lines += docstring(op["summary"] or f"`{full_name}`")
        for part in (
            comment(f"Not carried over: {notes}.") if notes else [],
            fields.lines(),
            settings,
        ):
            lines += ["", *part] if part else []
        return module.add(name, lines)

    if objection is None and (objection := attempt(syntax)) is None:
        module.omit(full_name, omissions)
        return
    omissions.insert(0, f"the custom syntax ({objection})")
    if refusal := attempt(""):
        omissions = [f"its class, so it is an unknown op ({refusal})"]
    module.omit(full_name, omissions)
