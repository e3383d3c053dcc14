"""Every way to use the public API: each function, constructor, method, getter and setter."""

import ast
import functools
import gc
import inspect
import sys
import threading
from pathlib import Path
from typing import NamedTuple, Protocol

import pyir
import pyir.pictures
from pyir._storage._handles import AttributeMap, View
from pyir.ir._schema import Field

PROTOCOLS = """
    call enter exit next iter reversed len bool contains getitem setitem delitem eq bytes
    add radd sub rsub mul rmul floordiv mod neg or and
"""
_PARSING = threading.Lock()
SPECIAL_METHODS = {f"__{name}__" for name in PROTOCOLS.split()}


class Entry(NamedTuple):
    """`action` is "call" with no owner; with one it is "method", "get" or "set"."""

    action: str
    owner: type | None
    name: str
    target: object

    def __repr__(self):
        where = self.target.__module__ if self.owner is None else self.owner.__name__
        return f"{self.action} {where}.{self.name}"

    @property
    def module(self):
        return (self.owner or self.target).__module__


def public_objects(module=pyir):
    """Each (name, object) that `__all__` lists, through the submodules that it lists."""
    own = (name for name, member in vars(module).items() if _is_defined_in(module, name, member))
    for name in getattr(module, "_SHIPPED", None) or getattr(module, "__all__", None) or own:
        member = getattr(module, name)
        yield from public_objects(member) if inspect.ismodule(member) else [(name, member)]
    if module is pyir:
        yield from public_objects(pyir.pictures)


def _is_defined_in(module, name, member):
    return name[0] != "_" and getattr(member, "__module__", "").startswith(module.__name__)


def _is_ours(member):
    return str(getattr(member, "__module__", "")).startswith("pyir")


def _members(cls):
    for base in filter(_is_ours, cls.__mro__):
        if Protocol in base.__bases__:  # the classes that implement it have the entries
            continue
        for name, member in vars(base).items():
            if name[0] == "_" and name not in SPECIAL_METHODS:
                continue
            if getattr(member, "__module__", None) == "enum":  # it copies `&` and `|` into a flag
                continue
            if inspect.isroutine(member) and not inspect.isdatadescriptor(member):
                yield Entry("method", base, name, member)
            elif inspect.isdatadescriptor(member):
                yield Entry("get", base, name, member)
                if isinstance(member, Field) or signatures(base.__module__, base, name, "setter"):
                    yield Entry("set", base, name, member)


def parse(source):
    """The statements. Python 3.11 fails if a finalizer enters its parser a second time."""
    with _PARSING:
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return ast.parse(source).body
        finally:
            if was_collecting:
                gc.enable()


@functools.cache
def _definitions(module):
    """The statements of a module's source, or of its stub if it is compiled."""
    path = Path(sys.modules[module].__file__)
    path = path if path.suffix == ".py" else path.with_name(path.name.split(".")[0] + ".pyi")
    return parse(path.read_text(encoding="utf-8"))


@functools.cache
def signatures(module, owner, name, decorator=None):
    """The `ast.FunctionDef` of each overload of a function or a method."""
    body = _definitions(module)
    if owner is not None:
        classes = (node for node in body if isinstance(node, ast.ClassDef))
        body = next((node.body for node in classes if node.name == owner.__name__), [])
    found = [node for node in body if isinstance(node, ast.FunctionDef) and node.name == name]
    if decorator is None:
        return found
    return [node for node in found if decorator in "".join(map(ast.unparse, node.decorator_list))]


def constructor_signatures(cls):
    """The module and the overloads of the nearest `__new__` or `__init__`."""
    for base in filter(_is_ours, cls.__mro__):
        for name in ("__init__", "__new__"):
            if found := signatures(base.__module__, base, name):
                return base.__module__, found
    return "pyir", []


@functools.cache
def alias(module, name):
    """What a type alias, or the bound of a type variable, stands for; or None."""
    for node in _definitions(module):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("pyir."):
            if name[0] == "_" and name in [imported.name for imported in node.names]:
                return alias(node.module, name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            if getattr(target, "id", None) == name:
                if not isinstance(node.value, ast.Call):
                    return node.value
                return next((word.value for word in node.value.keywords), None)
    return None


PUBLIC = [*dict.fromkeys(public_objects()), ("View", View), ("AttributeMap", AttributeMap)]
CLASSES = {
    name: member
    for name, member in reversed(PUBLIC)
    if isinstance(member, type) and not member.__module__.startswith("pyir.dialects")
}
ENTRIES = list(
    dict.fromkeys(
        entry
        for name, member in PUBLIC
        if (isinstance(member, type) or inspect.isroutine(member)) and _is_ours(member)
        for entry in [
            Entry("call", None, name, member),
            *(_members(member) if isinstance(member, type) else ()),
        ]
    )
)


@functools.lru_cache(maxsize=256)
def entries_of(cls):
    """The methods, getters and setters that an instance of a class has."""
    return [entry for entry in ENTRIES if entry.owner in cls.__mro__]
