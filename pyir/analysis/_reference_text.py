"""Symbol references in the text of a type or an attribute of an unknown dialect."""

from __future__ import annotations

import re
from collections.abc import Callable

from pyir.ir.attributes import SymbolRefAttr

_STRING = r'"(?:[^"\\]|\\.)*+"'
_NAME = rf"@(?:[\w$.\-]+|{_STRING})"
_REFERENCE = rf"{_STRING}|({_NAME}(?:::{_NAME})*)"
_ESCAPED = {b"n": b"\n", b"t": b"\t"}


def _unescaped(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 16)]) if len(code) == 2 else _ESCAPED.get(code, code)


def _name(token: str) -> str:
    if token[1] != '"':
        return token[1:]
    quoted = token[2:-1].encode("utf-8", "surrogateescape")
    return re.sub(rb"\\([0-9a-fA-F]{2}|.)", _unescaped, quoted).decode("utf-8", "surrogateescape")


def _reference(text: str) -> SymbolRefAttr:
    return SymbolRefAttr(*map(_name, re.findall(_NAME, text)))


def references_in_text(text: str) -> list[SymbolRefAttr]:
    return [_reference(found) for found in re.findall(_REFERENCE, text) if found]


def with_references_replaced(text: str, replace: Callable[[SymbolRefAttr], SymbolRefAttr]) -> str:
    def replaced(match: re.Match[str]) -> str:
        old = _reference(match[1]) if match[1] else None
        return match[0] if old is None or (new := replace(old)) is old else str(new)

    return re.sub(_REFERENCE, replaced, text)
