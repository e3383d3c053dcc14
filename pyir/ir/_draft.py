"""An op's definition while its traits are compiled into data for the kernels."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from pyir._storage._opinfo import GroupKind, TableSlot
from pyir.errors import DefinitionError
from pyir.ir._schema import Field, FieldKind, Schema

_Table = TypeVar("_Table")

# What `Operands` of `_facts.pxd` holds: a group, or -1 for positions; a start; a count.
OperandsKey = tuple[int, int, int]
REST = (1 << 32) - 1
NO_OPERANDS: OperandsKey = (-1, 0, 0)


class Draft:
    """A trait names fields of a class, or positions if the op has none. This resolves them."""

    def __init__(self, name: str, schema: Schema | None) -> None:
        self.name, self.schema = name, schema
        self.tables: list[Any] = [None] * TableSlot.TABLE_COUNT

    def table(self, slot: TableSlot, make: Callable[[], _Table]) -> _Table:
        if self.tables[slot] is None:
            self.tables[slot] = make()
        return self.tables[slot]  # type: ignore[no-any-return]

    def operands(self, which: str | int | slice | None, *, single: bool = False) -> OperandsKey:
        """A field, one position or a range such as `slice(1, None)`. None is no operand."""
        if which is None:
            return NO_OPERANDS
        if isinstance(which, int) and 0 <= which < REST:
            return -1, which, 1
        if isinstance(which, slice) and not single and which.step is None:
            start, stop = which.start or 0, which.stop
            if 0 <= start <= (REST if stop is None else stop) <= REST:
                return -1, start, REST if stop is None else stop - start
        field = self._field(which, FieldKind.OPERAND, "operand")
        if single and field.arity == GroupKind.VARIADIC:
            raise DefinitionError(f"a trait needs '{which}' to be one operand, not a list")
        return field.group, 0, REST

    def property(self, name: str) -> str:
        """The name in the IR of an attribute field. Any other name stands for itself."""
        field = None if self.schema is None else self.schema.by_name.get(name)
        if field is not None:
            return self._field(name, FieldKind.ATTRIBUTE, "attribute").property_name or name
        if self.schema is not None and name not in self.schema.property_names:
            raise DefinitionError(f"a trait names {name!r}, which is no attribute of '{self.name}'")
        return name

    def region(self, which: str | int) -> int:
        """The position of a field among those of regions."""
        if isinstance(which, int) and 0 <= which < 1 << 16:
            return which
        return self._field(which, FieldKind.REGION, "region").group

    def _field(self, name: Any, kind: FieldKind, noun: str) -> Field:
        is_known = self.schema is not None and isinstance(name, str)
        field = self.schema.by_name.get(name) if self.schema and is_known else None
        if field is None or field.kind != kind:
            advice = "" if self.schema else ": it has no class, so give a position"
            raise DefinitionError(
                f"a trait names {name!r}, which is no {noun} of '{self.name}'{advice}"
            )
        return field
