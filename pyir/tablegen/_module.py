"""The module that is being written.

Each statement is tried as it is added, under another dialect's name. So whatever pyir would refuse
is found here, and the module that comes out always loads.
"""

from __future__ import annotations

import builtins
import re
from collections.abc import Sequence
from itertools import count
from typing import Any

from pyir import dialects, ir, text
from pyir.errors import DefinitionError
from pyir.tablegen._records import Record, Records
from pyir.tablegen._source import INDENT, call, docstring, quoted, unused_name

_trials = count()


def _export_order(name: str) -> tuple[bool, list[Any]]:
    """Linters want capitals first, and numbers by their values."""
    parts = re.split(r"(\d+)", name)
    return not (name.isupper() and len(name) > 1), [
        ("0", int(part)) if part.isdigit() else (letter, 0)
        for part in parts
        for letter in ([part] if part.isdigit() else part)
    ]


class Module:
    def __init__(self, records: Records, dialect: str, source: str) -> None:
        if not re.fullmatch(r"\w+", dialect, re.ASCII):
            raise ValueError(f"{dialect!r} cannot be the name of a dialect")
        self.records, self.dialect, self._origin = records, dialect, source
        self.omissions: dict[str, list[str]] = {}
        self.defined: dict[object, str | None] = {}
        """The name that each record, predicate or constant has been given, if it could have one."""
        self._statements: list[str] = []
        self._exported: list[str] = []
        self._trial = f"trial{next(_trials)}"
        self._scope: dict[str, Any] = {"__name__": self._trial}
        self._scope.update(Sequence=Sequence, ir=ir, parse_type=text.parse_type, text=text)

    def omit(self, subject: str, omissions: Sequence[str]) -> None:
        if omissions:
            self.omissions[subject] = list(dict.fromkeys(omissions))

    def new_name(self, *choices: str) -> str:
        """The first of these that is free."""
        taken = self._scope, vars(builtins), dialects._SHIPPED
        free = (each for each in choices if unused_name(each, *taken) == each)
        return next(free, None) or unused_name(choices[-1], *taken)

    def add(self, name: str, lines: Sequence[str]) -> str | None:
        """Add the statement that defines `name`. If pyir refuses it, return why instead."""
        statement = "\n".join(lines)
        trial = re.sub(rf'\bname="{self.dialect}\.', f'name="{self._trial}.', statement, count=1)
        try:
            exec(compile(trial, self._trial, "exec", dont_inherit=True), self._scope)
        except (DefinitionError, TypeError, ValueError) as error:
            return str(error).removeprefix(f"{name}: ").replace(self._trial, self.dialect)
        self._statements.append(statement)
        self._exported += [] if name.startswith("_") else [name]
        return None

    def shipped_class(self, definition: Record) -> str | None:
        """How to refer to pyir's own class for a type or attribute of another dialect."""
        dialect, is_type = definition["dialect"]["name"], definition.is_a("TypeDef")
        found = ir.Dialect.find(dialect) if dialect in dialects._SHIPPED else None
        known: dict[str, Any] = (
            {} if found is None else found.types if is_type else found.attributes
        )
        cls: Any = known.get(f"{dialect}.{definition['mnemonic']}")
        name = getattr(cls, "__name__", "")
        if cls is None or getattr(getattr(dialects, dialect), name, None) is not cls:
            return None
        self._scope[dialect] = getattr(dialects, dialect)
        return f"{dialect}.{name}"

    def value_of(self, expression: str) -> Any:
        return eval(expression, self._scope)

    def source(self) -> str:
        body = "\n\n\n".join(self._statements)
        code = re.sub(r'(?s)""".*?"""|"(?:\\.|[^"\\])*"|#[^\n]*', "", body)
        used = [name for name in dialects._SHIPPED if re.search(rf"(?<![.\w]){name}\.", code)]
        lines = [*docstring(f"The {self.dialect} dialect, imported from {self._origin}", ""), ""]
        if "Sequence[" in code:
            lines += "from collections.abc import Sequence", ""
        optional = {"parse_type": "parse_type(", "text": "text.Op"}
        imported = ["ir", *(name for name, use in optional.items() if use in code)]
        lines.append(f"from pyir import {', '.join(imported)}")
        if used:
            lines += call("from pyir.dialects import (", used, indent="")
            lines[-1] = re.sub(r"\((.*)\)", r"\1", lines[-1])
        names = map(quoted, sorted(self._exported, key=_export_order))
        lines += "", "__all__ = [", *(f"{INDENT}{name}," for name in names), "]", ""
        return (
            "\n".join([*lines, f"ir.Dialect({quoted(self.dialect)})", "", "", body]).rstrip() + "\n"
        )
