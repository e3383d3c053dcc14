"""The pages of the site that are drawn from the source: the API, and each dialect's ops."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import pyir

MODULES = """pyir ir scalars analysis text rewrite rewrite.guards rewrite.rules passes interpreter
    native frontend pictures errors"""


def _text(documented: object) -> str:
    """A docstring as Markdown: a list needs a blank line before it, and `<` is no tag."""
    text = inspect.cleandoc(getattr(documented, "__doc__", None) or "")
    pieces = re.split(r"(`[^`]*`|^    .*$)", text, flags=re.MULTILINE)
    pieces[::2] = [piece.replace("<", "&lt;").replace("[", r"\[") for piece in pieces[::2]]
    return re.sub(r"(?m)^([^-\s].*)\n- ", r"\1\n\n- ", "".join(pieces))


def _signature(name: str, function: Any) -> str:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return name
    shown = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name not in ("self", "cls")
    ]
    text = str(signature.replace(parameters=shown, return_annotation=signature.empty))
    return name + re.sub(r"<[^<>]* at 0x\w+>", "...", text)


def _heading_code(name: str, function: Any) -> str:
    wrapped = textwrap.fill(_signature(name, function), 72, subsequent_indent="    ")
    return f"```python\n{wrapped}\n```"


def _members(cls: type, public: set[type]) -> Iterator[str]:
    """Its own, and those of bases that have no entry of their own."""
    hidden = [base for base in cls.__mro__[1:] if base not in public]
    inherited = {name for base in cls.__mro__[1:] if base in public for name in dir(base)}
    seen = set()
    for owner in [cls, *(base for base in hidden if base.__module__.startswith("pyir"))]:
        for name, member in vars(owner).items():
            if name[0] == "_" or name in seen or (owner is not cls and name in inherited):
                continue
            seen.add(name)
            if type(member) is cls:
                yield f"- `{name}`"
            elif inspect.isroutine(member) and callable(found := getattr(cls, name)):
                yield f"- `{_signature(name, found)}`: {_indented(_text(found))}"
            elif hasattr(member, "__get__") and member.__doc__ and not issubclass(cls, tuple):
                yield f"- `{name}`: {_indented(_text(member))}"


def _indented(text: str) -> str:
    return text.replace("\n", "\n    ")


def _entry(name: str, value: object, public: set[type]) -> str:
    lines = [f"## {name}", ""]
    if inspect.isclass(value) or inspect.isroutine(value):
        lines += [_heading_code(name, value), ""]
    if inspect.isclass(value):
        if bases := [f"`{base.__name__}`" for base in value.__bases__ if base in public]:
            lines += [f"A kind of {' and '.join(bases)}.", ""]
        return "\n".join([*lines, _text(value), "", *_members(value, public), ""])
    is_own = inspect.isroutine(value) or value.__doc__ is not type(value).__doc__
    return "\n".join([*lines, _text(value) if is_own else f"A `{type(value).__name__}`.", ""])


def _exports(module: Any) -> dict[str, object]:
    found = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    return {name: value for name, value in found.items() if not inspect.ismodule(value)}


def api_pages() -> dict[str, str]:
    names = ["pyir" if name == "pyir" else f"pyir.{name}" for name in MODULES.split()]
    modules = {name: import_module(name) for name in names}
    values = [value for module in modules.values() for value in _exports(module).values()]
    public = set(filter(inspect.isclass, values))
    pages = {}
    for name, module in modules.items():
        entries = [_entry(*export, public) for export in _exports(module).items()]
        pages[name] = "\n".join([f"# {name}", "", _text(module), "", *entries])
    return pages


def _op_entry(name: str, cls: type, module: Any) -> str:
    is_exported = getattr(module, cls.__name__, None) is cls
    constructor = _heading_code(cls.__name__, cls) if is_exported else ""
    syntax = getattr(cls, "syntax", None)
    lines = [f"## {name}", "", _text(cls), ""]
    lines += [constructor, ""] if constructor else []
    return "\n".join([*lines, f"Syntax: ``` {' '.join(syntax.split())} ```\n" if syntax else ""])


def op_pages() -> dict[str, str]:
    pages = {}
    for name in pyir.dialects._SHIPPED:
        module, dialect = getattr(pyir.dialects, name), pyir.ir.Dialect.find(name)
        ops = {} if dialect is None else dialect.ops
        others = {
            key: value for key, value in _exports(module).items() if value not in ops.values()
        }
        entries = [_op_entry(*op, module) for op in ops.items()]
        entries += [_entry(*export, set()) for export in others.items()]
        pages[name] = "\n".join([f"# {name}", "", _text(module), "", *entries])
    return pages
