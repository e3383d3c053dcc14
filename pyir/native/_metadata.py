"""The metadata of LLVM IR: alias information, hints for loops and branches, and line tables."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from pyir.dialects.llvm._text import split_list
from pyir.ir import (
    CallSiteLocation,
    FileLocation,
    FileRangeLocation,
    FusedLocation,
    Location,
    NameLocation,
    OpaqueAttr,
    Operation,
    ParametrizedAttr,
)
from pyir.native._spelling import quoted
from pyir.text import parse_attribute

_MENTION = re.compile(r"\0(\d+)\0")
_FIELD = re.compile(r"(\w+)\s*=\s*(.*)", re.DOTALL)
_LOOP_HINTS = {
    ("", "mustProgress"): "mustprogress",
    ("", "disableNonforced"): "disable_nonforced",
    ("unroll", "disable"): "unroll.disable",
    ("unroll", "runtimeDisable"): "unroll.runtime.disable",
    ("unroll", "full"): "unroll.full",
}
_LOOP_COUNTS = {
    ("unroll", "count"): "unroll.count",
    ("vectorize", "width"): "vectorize.width",
    ("interleave", "count"): "interleave.count",
    ("peeled", "count"): "peeled.count",
}


def string_in(literal: str) -> str:
    """The text that a string literal of MLIR stands for."""
    return str(parse_attribute(literal).to_python())


class Metadata:
    """Numbers the nodes of one module."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.units: list[str] = []
        self._nodes: dict[str, str] = {}
        self._made: dict[object, str] = {}
        self._mentioned: list[Any] = []
        self._numbers: dict[object, int] = {}

    def node(self, text: str) -> str:
        if text not in self._nodes:
            self._nodes[text] = f"!{len(self.lines)}"
            self.lines.append(f"{self._nodes[text]} = {text}")
        return self._nodes[text]

    def listed(self, members: Iterable[str]) -> str:
        return self.node(f"!{{{', '.join(members)}}}")

    def _distinct(self, text: str) -> str:
        self.lines.append(f"!{len(self.lines)} = distinct {text}")
        return f"!{len(self.lines) - 1}"

    def _own_root(self, key: object, members: Iterable[str] = ()) -> str:
        """A node that starts with itself, and so equals no other."""
        if key not in self._made:
            listed = [*members]
            self._made[key] = self._distinct(f"!{{{', '.join([f'!{len(self.lines)}', *listed])}}}")
        return self._made[key]

    # Attributes are kept as text that mentions others. Writing those out could take exponential
    # room and would lose the identity of distinct ones, so a number stands for each.

    def _text(self, attribute: Any) -> str:
        if isinstance(attribute, str):
            found = _MENTION.fullmatch(attribute)
            return attribute if found is None else self._text(self._mentioned[int(found[1])])
        if isinstance(attribute, ParametrizedAttr) or not isinstance(attribute, OpaqueAttr):
            return str(attribute)
        for piece in attribute._parameters[1:]:
            if not isinstance(piece, str) and piece not in self._numbers:
                self._numbers[piece] = len(self._mentioned)
                self._mentioned.append(piece)
        pieces = attribute._parameters[1:]
        return "".join(p if isinstance(p, str) else f"\0{self._numbers[p]}\0" for p in pieces)

    def items(self, attribute: Any) -> list[str]:
        """What lies between the commas of an attribute, or of a part of one."""
        return split_list(self._text(attribute).partition("<")[2][:-1])

    def fields(self, attribute: Any) -> dict[str, str]:
        found = map(_FIELD.fullmatch, self.items(attribute))
        return {each[1]: each[2] for each in found if each}

    def tbaa(self, tag: Any) -> str:
        """The node of a tag, a type or a root."""
        if tag not in self._made:
            fields = self.fields(tag)
            if "base_type" in fields:
                parts = [self.tbaa(fields["base_type"]), self.tbaa(fields["access_type"])]
                parts.append(f"i64 {int(fields['offset'])}")
                parts += ["i64 1"] * (fields.get("constant") == "true")
            else:
                parts = ["!" + quoted(string_in(fields["id"]))] if "id" in fields else []
                for member in split_list(fields.get("members", "")[1:-1]):
                    type, offset = self.items(member)
                    parts += self.tbaa(type), f"i64 {int(offset)}"
            self._made[tag] = self.listed(parts)
        return self._made[tag]

    def scopes(self, scopes: Iterable[Any]) -> str:
        nodes = []
        for fields in map(self.fields, scopes):
            domain = self._own_root(("domain", self.fields(fields["domain"])["id"]))
            nodes.append(self._own_root(("scope", fields["id"], domain), [domain]))
        return self.listed(nodes)

    def loop(self, annotation: OpaqueAttr) -> str:
        if annotation in self._made:
            return self._made[annotation]
        outer = self.fields(annotation)

        def said(group: str, key: str) -> str | None:
            return (self.fields(outer.get(group, "")) if group else outer).get(key)

        hints = [[name] for key, name in _LOOP_HINTS.items() if said(*key) == "true"]
        for key, name in _LOOP_COUNTS.items():
            if (count := said(*key)) is not None:
                hints.append([name, f"i32 {int(count.partition(':')[0])}"])
        if said("", "isVectorized") == "true":
            hints.append(["isvectorized", "i32 1"])
        if (disabled := said("vectorize", "disable")) is not None:
            hints.append(["vectorize.enable", f"i1 {int(disabled == 'false')}"])
        nodes = [self.listed([f'!"llvm.loop.{name}"', *rest]) for name, *rest in hints]
        return self._own_root(annotation, nodes)

    def subprogram(self, function: Operation, name: str, always: bool) -> str | None:
        """The scope of a function that has debug information, or with `always` of any."""
        stated = getattr(function.location, "metadata", None)
        is_stated = isinstance(stated, OpaqueAttr) and stated.name == "llvm.di_subprogram"
        position = _position(function.location)
        if position is None or not (is_stated or always):
            return None
        file = self._file(position.filename)
        if not self.units:
            unit = f"language: DW_LANG_C, file: {file}, emissionKind: LineTablesOnly"
            self.units.append(self._distinct(f'!DICompileUnit({unit}, producer: "pyir")'))
        if is_stated and "name" in (fields := self.fields(stated)):
            name = string_in(fields["name"])
        return self._distinct(
            f"!DISubprogram(name: {quoted(name)}, scope: {file}, file: {file}, "
            f"line: {position.line}, scopeLine: {position.line}, "
            f"type: {self.node('!DISubroutineType(types: !{})')}, spFlags: DISPFlagDefinition, "
            f"unit: {self.units[0]})"
        )

    def place(self, location: Location, subprogram: str) -> str:
        """Where an op is. Code that was inlined counts as being at the call."""
        if (position := _position(location)) is None:
            return self.node(f"!DILocation(line: 0, scope: {subprogram})")
        file = self._file(position.filename)
        scope = self.node(
            f"!DILexicalBlockFile(scope: {subprogram}, file: {file}, discriminator: 0)"
        )
        column = position.column if position.column < 1 << 16 else 0
        return self.node(f"!DILocation(line: {position.line}, column: {column}, scope: {scope})")

    def _file(self, name: str) -> str:
        if ("file", name) not in self._made:
            self._made["file", name] = self.node(
                f'!DIFile(filename: {quoted(name)}, directory: "")'
            )
        return self._made["file", name]


def _position(location: Location) -> FileLocation | FileRangeLocation | None:
    while not isinstance(location, FileLocation | FileRangeLocation):
        if isinstance(location, NameLocation):
            location = location.child
        elif isinstance(location, CallSiteLocation):
            location = location.caller
        elif isinstance(location, FusedLocation) and location.locations:
            location = location.locations[0]
        else:
            return None
    return location
