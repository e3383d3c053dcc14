"""Single types and attributes, to text and back."""

from __future__ import annotations

from typing import Any

from pyir._storage._interned import Attribute, Type, installed_hooks
from pyir.errors import IRError
from pyir.text import _attribute_syntax
from pyir.text._attribute_syntax._attribute_printer import text_of

_PICKLE_VERSION = 1


def _parse(text: str, is_type: bool) -> Any:
    if not isinstance(text, str):
        raise TypeError(f"expected the text as a str, not {type(text).__name__}")
    parser = _attribute_syntax.AttributeParser(text.encode("utf-8", "surrogateescape"), "-")
    return parser.parse_alone(is_type)


def parse_type(text: str) -> Type:
    """The type that `text` spells, such as `memref<?xf32>`. Alias definitions may come first."""
    result: Type = _parse(text, True)
    return result


def parse_attribute(text: str) -> Attribute:
    """The attribute or location that `text` spells. Alias definitions may come first."""
    result: Attribute = _parse(text, False)
    return result


def _unpickle(version: int, is_type: bool, text: str) -> Any:
    """Pickles name this function, so it keeps its module, name and parameters."""
    if version > _PICKLE_VERSION:
        raise IRError("this pickle was written by a later release of pyir")
    return _parse(text, is_type)


def _reduce(value: Type | Attribute) -> tuple[Any, ...]:
    return _unpickle, (_PICKLE_VERSION, isinstance(value, Type), text_of(value, True))


installed_hooks().attribute_text = text_of
installed_hooks().reduce_attribute = _reduce
