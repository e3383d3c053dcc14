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


def _syntax(op: Record, fields: Fields) -> tuple[str, str | None]:
    """The format with the fields' Python names, and any reason why it cannot be used."""
    syntax = " ".join((op["assemblyFormat"] or "").split())
    if not syntax:
        return "", "it is written in C++" if op["hasCustomAssemblyFormat"] else None
    hooks = [each for each in re.findall(r"custom<(\w+)>", syntax) if each not in _BUILT_IN_DIRECTIVES]
    objections = [f"custom<{hook}> is written in C++" for hook in hooks]

    def respelt(match: re.Match[str]) -> str:
        piece = match[0]
        given = re.search(r"\$(\w+)", piece)
        if piece[0] in '`"' or given is None or (field := fields.by_name.get(given[1])) is None:
            return piece
        if not field.is_spelt_alike and piece[0] == "$":
            objections.append(f"only C++ can write '{field.given}'")
        piece = piece.replace(given[0], f"${field.name}")
        return f"stripped({piece})" if field.is_stripped and piece.startswith("type") else piece

    return _PIECE.sub(respelt, syntax), next(iter(objections), None)


def _header(name: str, full_name: str, traits: list[str]) -> list[str]:
    arguments = ["ir.Op", f"name={quoted(full_name)}"]
    arguments += [f"traits=[{', '.join(traits)}]"] * bool(traits)
    lines = call(f"class {name}(", arguments, "):", "")
    if len(lines) > 1 and len(lines[-2]) > WIDTH:
        lines[-2:-1] = call("traits=[", traits, "],")
    return lines


def add_op(module: Module, op: Record) -> None:
    """Add the op's class, without its syntax if that cannot be had."""
    full_name, cpp_name = f"{module.dialect}.{op['opName']}", op_class_name(op)
    omissions = [what for flag, what in _IN_CPP.items() if op[flag]]
    fields = Fields(module, op, omissions)
    traits = Traits(module, op, fields, omissions)
    cpp_name = cpp_name[0].upper() + cpp_name[1:]
    name = module.new_name(cpp_name.removesuffix("Op"), cpp_name)
    syntax, objection = _syntax(op, fields)

    def attempt(syntax: str) -> str | None:
        settings = text_assignment("syntax", syntax) if syntax else []
        if syntax and traits.terminator:
            settings.append(f"{INDENT}implicit_terminator = {quoted(traits.terminator)}")
        notes = "; ".join(dict.fromkeys(omissions))
        lines = _header(name, full_name, traits.listed())
        lines += docstring(op["summary"] or f"`{full_name}`")
        for part in comment(f"Not carried over: {notes}.") if notes else [], fields.lines(), settings:
            lines += ["", *part] if part else []
        return module.add(name, lines)

    if objection is None and (objection := attempt(syntax)) is None:
        module.omit(full_name, omissions)
        return
    omissions.insert(0, f"the custom syntax ({objection})")
    if refusal := attempt(""):
        omissions = [f"its class, so it is an unknown op ({refusal})"]
    module.omit(full_name, omissions)
