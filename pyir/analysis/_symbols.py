"""Finding, replacing and renaming the uses of symbols."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from pyir._storage._handles import Operation
from pyir._storage._interned import Attribute, DictionaryAttr, Type
from pyir.analysis._reference_text import with_references_replaced
from pyir.analysis._references import ReferenceFinder, SymbolScan
from pyir.errors import IRError
from pyir.ir.attributes import StringAttr, SymbolRefAttr
from pyir.ir.opaque import _Opaque
from pyir.ir.traits import SymbolTable

_Replace = Callable[[SymbolRefAttr], SymbolRefAttr]


class SymbolUses:
    """Which ops refer to which symbols, in `root` and all that is nested in it.

    A reference counts wherever it is: deep in an attribute, in a type, or in the text of an
    unknown dialect's attribute. Only edits made through this object keep it up to date.
    """

    def __init__(self, root: Operation) -> None:
        self._finder = ReferenceFinder()
        self._users = SymbolScan(root, self._finder, users=True, calls=False).users

    def users(self, symbol: Operation) -> list[Operation]:
        """The ops that refer to the symbol that this op defines."""
        _name_of(symbol)
        return [op for op in dict.fromkeys(self._users.get(symbol, ())) if not op.is_erased]

    def references(self, op: Operation) -> list[SymbolRefAttr]:
        """The distinct references that an op makes itself, without those of the ops in it."""
        return list(dict.fromkeys(self._finder.references_of(op)))

    def replace(self, old: Operation, new: Operation) -> None:
        """Make every reference to `old` refer to `new`, which is in the same symbol table."""
        name = _name_of(new)
        if old.parent_block is not new.parent_block:
            raise IRError("a symbol can be replaced only by another of the same symbol table")
        if old is not new:
            self._redirect(old, name)
            self._users.setdefault(new, []).extend(self._users.pop(old, ()))

    def rename(self, symbol: Operation, name: str) -> None:
        """Give a symbol a name that its table does not have yet, and update its references."""
        attribute, table = StringAttr(name), symbol.parent_op
        if name == _name_of(symbol):
            return
        if table is not None and table.lookup_symbol(name) is not None:
            raise IRError(f"there is already a symbol called '{name}'")
        self._redirect(symbol, name)
        entries = symbol.properties if "sym_name" in symbol.properties else symbol.attributes
        entries["sym_name"] = attribute

    def _redirect(self, symbol: Operation, name: str) -> None:
        # All is looked up before anything is edited, since an edit may change a look-up.
        edits = [
            (op, {each: _redirected(op, each, symbol, name) for each in self.references(op)})
            for op in self.users(symbol)
        ]
        for op, replacements in edits:
            _replace_references(op, _Substitution(self._finder, replacements.__getitem__))


def _name_of(symbol: Operation) -> str:
    if not isinstance(symbol, Operation):
        raise TypeError(f"expected the op that defines a symbol, not {type(symbol).__name__}")
    name = symbol.properties.get("sym_name") or symbol.attributes.get("sym_name")
    if not isinstance(name, StringAttr):
        raise IRError(f"'{symbol.name}' defines no symbol")
    return name.value


def _redirected(op: Operation, old: SymbolRefAttr, symbol: Operation, name: str) -> SymbolRefAttr:
    path, parent = old.path, op.parent_op
    for scope in [parent, op] if parent is not None and op.has_trait(SymbolTable) else [op]:
        for length in range(1, len(path) + 1):
            if scope.lookup_symbol(SymbolRefAttr(*path[:length])) is symbol:
                return SymbolRefAttr(*path[: length - 1], name, *path[length:])
    return old


def _replace_references(op: Operation, substitute: _Substitution) -> None:
    for entries in (op.properties, op.attributes):
        entries.update({name: substitute(value) for name, value in entries.items()})
    blocks = [block for region in op.regions for block in region.blocks]
    for value in (*op.results, *(each for block in blocks for each in block.arguments)):
        value.type = substitute(value.type)


def _parts(parameters: tuple[Any, ...]) -> Iterator[Any]:
    for item in parameters:
        if isinstance(item, tuple):
            yield from _parts(item)
        elif isinstance(item, Type | Attribute):
            yield item


class _Substitution:
    """Rebuilds types and attributes with other references in them, inner parts first."""

    def __init__(self, finder: ReferenceFinder, replace: _Replace) -> None:
        self._holds, self._replace = finder.holds_reference, replace
        self._done: dict[Any, Any] = {}

    def __call__(self, value: Any) -> Any:
        pending = [value] if self._holds(value) else []
        while pending:
            parts = filter(self._holds, _parts(pending[-1]._parameters))
            if waiting := [part for part in parts if part not in self._done]:
                pending += waiting
            elif (current := pending.pop()) not in self._done:
                self._done[current] = self._rebuilt(current)
        return self._done.get(value, value)

    def _rebuilt(self, value: Any) -> Any:
        if isinstance(value, SymbolRefAttr):
            return self._replace(value)
        parameters = self._mapped(value._parameters, isinstance(value, _Opaque))
        if isinstance(value, DictionaryAttr):
            return DictionaryAttr.of(dict(zip(parameters[::2], parameters[1::2], strict=True)))
        return type(value)._intern(*parameters)

    def _mapped(self, item: Any, is_text: bool) -> Any:
        if isinstance(item, tuple):
            return tuple([self._mapped(each, is_text) for each in item])
        if is_text and isinstance(item, str):
            return with_references_replaced(item, self._replace)
        return self._done.get(item, item) if isinstance(item, Type | Attribute) else item
