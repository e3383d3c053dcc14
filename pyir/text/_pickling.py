"""An op's pickle: its generic text with locations, and the names of its values and blocks."""

from __future__ import annotations

from typing import Any

from pyir._storage._handles import Operation
from pyir._storage._interned import installed_hooks
from pyir.errors import IRError
from pyir.text import _op_syntax
from pyir.text._op_syntax._op_printer import given_names, print_op, restore_names

_VERSION = 1


def _unpickle(version: int, text: str, names: dict[int, str]) -> Operation:
    """Pickles name this function, so it keeps its module, name and parameters."""
    if version > _VERSION:
        raise IRError("this pickle was written by a later release of pyir")
    source = text.encode("utf-8", "surrogateescape")
    op = _op_syntax.parse_source(source, "<pickle>", 1, False, True)
    restore_names(op, names)
    return op


def _reduce(op: Operation) -> tuple[Any, ...]:
    return _unpickle, (_VERSION, print_op(op, True, True, True), given_names(op))


installed_hooks().reduce_op = _reduce
