"""The dictionary of indexing maps and iterator types that starts `linalg.generic` and its like."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from pyir.ir import ArrayAttr, Attribute, DictionaryAttr, Operation, StringAttr

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter

_ITERATORS = "iterator_types"


def read_dictionary(parser: OpParser, *, required: bool = False) -> dict[str, Attribute]:
    """Read `{name = value}`. One that is `required` may also be given by an alias."""
    if not required and not parser.peek("{"):
        return {}
    start, dictionary = parser.position, parser.attribute()
    if not isinstance(dictionary, DictionaryAttr):
        raise parser.error("expected a dictionary", start)
    return dict(dictionary.items())


def read_indexing(parser: OpParser, iterator: Callable[[str], Attribute]) -> dict[str, Attribute]:
    """Read the dictionary, in which the iterator types may be strings."""
    entries = read_dictionary(parser, required=True)
    if isinstance(listed := entries.get(_ITERATORS), ArrayAttr):
        entries[_ITERATORS] = ArrayAttr(
            iterator(each.value) if isinstance(each, StringAttr) else each for each in listed
        )
    return entries


def write_indexing(printer: OpPrinter, op: Operation) -> None:
    """Write the op's properties, with the iterator types as strings."""
    entries: dict[str, Any] = dict(op.properties.items())
    entries.pop("operandSegmentSizes", None)
    entries[_ITERATORS] = ArrayAttr(each.value.name.lower() for each in entries[_ITERATORS])
    printer.dictionary(entries)


def write_dictionary(printer: OpPrinter, op: Operation, hidden: Collection[str] = ()) -> None:
    """Write all the op's properties and attributes, but for segment sizes and those `hidden`."""
    entries = dict(op.properties.items() + op.attributes.items())
    for name in ("operandSegmentSizes", *hidden):
        entries.pop(name, None)
    printer.dictionary(entries)
