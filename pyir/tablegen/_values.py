"""Enumerations, and the classes of a dialect's types and attributes."""

from __future__ import annotations

import re
from enum import Enum

from pyir import ir
from pyir.tablegen._module import Module
from pyir.tablegen._records import Record, unqualified
from pyir.tablegen._source import (
    INDENT,
    call,
    docstring,
    quoted,
    snake_case,
    text_assignment,
    unused_name,
)

# The names that the annotations and defaults in a class's body need.
BODY_NAMES = frozenset(
    ["ir", "int", "str", "bool", "float", "tuple", "syntax", "llvm", "arith", "parse_type"]
)

_INTEGER = re.compile(r"(std::)?(u?int\d*(_t)?|unsigned|size_t)")
_PLAIN = {
    "bool": "bool",
    **dict.fromkeys(("float", "double", "APFloat"), "float"),
    **dict.fromkeys(("StringRef", "string"), "str"),
    **{name: f"ir.{name}" for name in ("Type", "Attribute", "IntegerType", "FloatType")},
    **{
        f"{name}Attr": f"ir.{name}Attr"
        for name in ["String", "Array", "Dictionary", "Integer", "Type"]
    },
    **dict.fromkeys(("SymbolRefAttr", "FlatSymbolRefAttr"), "ir.SymbolRefAttr"),
}


def _member_name(symbol: str) -> str:
    return unused_name(snake_case(symbol)).upper()


def add_enum(module: Module, enum: Record) -> str | None:
    """The name of the class for an `EnumInfo`, which is added at the first call."""
    key = "enum", enum["cppNamespace"], enum["className"]
    if key not in module.defined:
        name = module.new_name(enum["className"], f"{enum['className']}Enum")
        bases = ["ir.KeywordEnum"]
        if enum.is_a("BitEnumBase", "BitEnumAttr"):
            bases = ["ir.KeywordFlag", f"separator={quoted(enum['separator'] or '|')}"]
        lines = call(f"class {name}(", bases, "):", "")
        lines += *docstring(enum["summary"] or f"The choices of {name}"), ""
        members: list[str] = []
        for case in enum["enumerants"]:
            members.append(member := unused_name(_member_name(case["symbol"]), members))
            spelling = "" if case["str"] == member.lower() else f", {quoted(case['str'])}"
            lines.append(f"{INDENT}{member} = {int(case['value'])}{spelling}")
        module.defined[key] = None if module.add(name, lines) else name
    return module.defined[key]


def default_value(module: Module, annotation: str, cpp: str) -> str | None:
    """A C++ default as a Python expression, if it is a literal or a member of an enum."""
    cpp = cpp.strip()
    if annotation == "bool":
        return {"true": "True", "1": "True", "false": "False", "0": "False"}.get(cpp)
    if annotation == "int":
        return str(int(cpp)) if re.fullmatch(r"-?\d+", cpp) else None
    if annotation == "float":
        return (
            str(float(cpp.rstrip("f"))) if re.fullmatch(r"-?\d+\.?\d*(e-?\d\d?)?f?", cpp) else None
        )
    if annotation == "str":
        return quoted(cpp[1:-1]) if re.fullmatch(r'"[^"\\]*"', cpp) else None
    if annotation.startswith(("tuple[", "Sequence[")):
        return "()" if cpp.endswith(("{}", "()")) else None
    cls = module.value_of(annotation)
    if issubclass(cls, ir.FlagsAttr):
        return f"{annotation}()" if unqualified(cpp) == "none" else None
    member = _member_name(unqualified(cpp))
    return f"{annotation}.{member}" if issubclass(cls, Enum) and member in cls.__members__ else None


def _annotation(module: Module, cpp: str) -> str | None:
    if found := re.fullmatch(r"[\w:]*(?:ArrayRef|SmallVector)<(.*)>", cpp.strip()):
        item = _annotation(module, found[1])
        return item and f"tuple[{item}, ...]"
    if _INTEGER.fullmatch(cpp.strip()):
        return "int"
    if unqualified(cpp) in _PLAIN:
        return _PLAIN[unqualified(cpp)]
    record = module.records.by_cpp_name(cpp, module.dialect)
    if record is None or record.is_a("Op"):
        return None
    return add_enum(module, record) if record.is_a("EnumInfo") else add_definition(module, record)


def holds_one_number(definition: Record) -> bool:
    kinds = [
        each if isinstance(each, str) else each["cppType"] for each, _ in definition["parameters"]
    ]
    return len(kinds) == 1 and bool(_INTEGER.fullmatch(kinds[0].strip()))


def _parameter(module: Module, parameter: Record | str, name: str) -> str | None:
    """The line that declares it."""
    if isinstance(parameter, str):
        annotation = _annotation(module, parameter)
        return annotation and f"{INDENT}{name}: {annotation}"
    annotation = _annotation(module, parameter["cppType"])
    if annotation is None or (parameter["parser"] and not parameter.is_a("EnumParameter")):
        return None
    if not (cpp := parameter["defaultValue"]):
        return f"{INDENT}{name}: {annotation}"
    if default := default_value(module, annotation, cpp):
        return f"{INDENT}{name}: {annotation} = {default}"
    return f"{INDENT}{name}: {annotation} | None = None" if cpp.endswith("()") else None


def _class_lines(module: Module, definition: Record, name: str) -> list[str] | str:
    """The class, or else why there can be none."""
    syntax = " ".join((definition["assemblyFormat"] or "").split())
    if not definition["mnemonic"] or definition["hasCustomAssemblyFormat"] or "custom<" in syntax:
        return "its syntax is written in C++"
    fields: dict[str, str] = {}
    for parameter, given in definition["parameters"]:
        field = unused_name(snake_case(given), BODY_NAMES, dir(ir.ParametrizedAttr), fields)
        if definition.is_a("EnumAttr"):
            line = f"{INDENT}{field}: {add_enum(module, definition['enum'])}"
        elif (line := _parameter(module, parameter, field) or "") == "":
            return f"its parameter '{given}' has a C++ type or default"
        fields[field] = line
    # The keys of a struct keep their spelling.
    listed = ", ".join(f"${given}" for _, given in definition["parameters"])
    syntax = syntax.replace("struct(params)", f"struct({listed})")
    base = "ir.ParametrizedType" if definition.is_a("TypeDef") else "ir.ParametrizedAttr"
    full_name = f"{module.dialect}.{definition['mnemonic']}"
    has_defaults = [" = " in line for line in fields.values()]
    options = ["kw_only=True"] * (has_defaults != sorted(has_defaults))
    lines = call(f"class {name}(", [base, f"name={quoted(full_name)}", *options], "):", "")
    lines += docstring(definition["summary"] or f"`{full_name}`")
    lines += ["", *fields.values()] if fields else []
    return [*lines, "", *text_assignment("syntax", syntax)] if syntax else lines


def add_definition(module: Module, definition: Record) -> str | None:
    """The name of the class for an `AttrDef` or `TypeDef`. None if its values stay opaque."""
    if not definition.is_a("AttrOrTypeDef"):
        return None
    if definition["dialect"]["name"] != module.dialect:
        return module.shipped_class(definition)
    key = "definition", definition["cppClassName"]
    if key not in module.defined:
        module.defined[key] = None  # one that holds itself stays opaque
        cpp_name = definition["cppClassName"]
        name = module.new_name(cpp_name[0].upper() + cpp_name[1:])
        lines = _class_lines(module, definition, name)
        sigil = "!" if definition.is_a("TypeDef") else "#"
        subject = f"{sigil}{module.dialect}.{definition['mnemonic'] or cpp_name}"
        if refusal := lines if isinstance(lines, str) else module.add(name, lines):
            module.omit(subject, [f"its class, so it is kept as text ({refusal})"])
        else:
            module.defined[key] = name
            module.omit(subject, ["the verifier in C++"] * bool(definition["genVerifyDecl"]))
    return module.defined[key]
