"""The records in what `llvm-tblgen --dump-json` writes."""

from __future__ import annotations

from functools import cached_property
from typing import Any


class Record:
    """One `def`. A field that it lacks reads as None, and one that names a record as that."""

    def __init__(self, records: Records, fields: dict[str, Any]) -> None:
        self._records, self._fields = records, fields
        self.name: str = fields["!name"]

    def __getitem__(self, field: str) -> Any:
        return self._resolved(self._fields.get(field))

    def is_a(self, *classes: str) -> bool:
        return any(each in self._fields["!superclasses"] for each in classes)

    @property
    def is_anonymous(self) -> bool:
        return bool(self._fields["!anonymous"])

    @property
    def title(self) -> str:
        """Its name, or if it has none that of its class."""
        return str(self._fields["!superclasses"][-1]) if self.is_anonymous else self.name

    def _resolved(self, value: Any) -> Any:
        """A dag becomes a list of its arguments, each with its name."""
        if isinstance(value, list):
            return [self._resolved(item) for item in value]
        if not isinstance(value, dict):
            return value
        if value["kind"] == "dag":
            return [(self._resolved(item), name) for item, name in value["args"]]
        return self._records[value["def"]] if value["kind"] == "def" else None


def unqualified(cpp_name: str) -> str:
    """`::mlir::gpu::YieldOp` gives `YieldOp`."""
    return cpp_name.strip().rpartition("::")[2]


def op_class_name(op: Record) -> str:
    return op.name.partition("_")[2] or op.name


class Records:
    def __init__(self, dump: object) -> None:
        if not isinstance(dump, dict) or not isinstance(dump.get("!instanceof"), dict):
            raise ValueError("this is not what `llvm-tblgen --dump-json` writes")
        self._dump: dict[str, Any] = dump
        self._made: dict[str, Record] = {}

    def __getitem__(self, name: str) -> Record:
        if name not in self._made:
            if name not in self._dump:
                raise ValueError(f"the record {name!r} is mentioned, but missing")
            self._made[name] = Record(self, self._dump[name])
        return self._made[name]

    def instances(self, class_name: str) -> list[Record]:
        return [self[name] for name in self._dump["!instanceof"].get(class_name, ())]

    def by_cpp_name(self, cpp_name: str, dialect: str) -> Record | None:
        """The op, type, attribute or enum that a dialect means by the name of a C++ class."""
        qualifier = cpp_name.strip().rpartition("::")[0].rpartition("::")[2]
        for record in self._by_class.get(unqualified(cpp_name), ()):
            owner = record["opDialect"] or record["dialect"]
            namespace = record["cppNamespace"] or (owner and owner["cppNamespace"]) or ""
            is_own = owner is None or owner["name"] == dialect
            if unqualified(namespace) == qualifier if qualifier else is_own:
                return record
        return None

    @cached_property
    def _by_class(self) -> dict[str, list[Record]]:
        found: dict[str, list[Record]] = {}
        for kind in "Op", "AttrOrTypeDef", "EnumInfo":
            for record in self.instances(kind):
                name = record["cppClassName"] or record["className"] or op_class_name(record)
                found.setdefault(name, []).append(record)
        return found
