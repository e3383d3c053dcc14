"""Taking apart the text in which the dialect's types and attributes are kept."""

from __future__ import annotations

import re
from functools import lru_cache

from pyir.errors import ParseError
from pyir.ir import Attribute, OpaqueAttr
from pyir.text import parse_attribute

STRING = r'"(?:[^"\\]|\\.)*"'
_STRUCTURE = re.compile(STRING + r"|->|[<>()\[\]{},]")
_NESTING = re.compile(r'["<(\[{]')
parsed = lru_cache(maxsize=1024)(parse_attribute)
_STRINGS = re.compile(f"({STRING})")


def split_list(text: str) -> list[str]:
    """The items between the commas that no bracket or string holds."""
    if not _NESTING.search(text):
        return [item.strip() for item in text.split(",")] if text.strip() else []
    items, start, depth = [], 0, 0
    for found in _STRUCTURE.finditer(text):
        token = found[0]
        if token == ",":
            if depth == 0:
                items.append(text[start : found.start()].strip())
                start = found.end()
        elif len(token) == 1:
            depth += 1 if token in "<([{" else -1
    last = text[start:].strip()
    return [*items, last] if items or last else []


def last_group(text: str) -> int:
    """Where the last outermost bracket of the text opens, or -1."""
    start, depth = -1, 0
    for found in _STRUCTURE.finditer(text):
        token = found[0]
        if len(token) == 1 and token != ",":
            if depth == 0:
                start = found.start()
            depth += 1 if token in "<([{" else -1
    return start


def around_strings(text: str) -> list[str]:
    """Pieces of the text, of which every second one is a string literal."""
    return _STRINGS.split(text)


class Record:
    """The `name = value` entries of an attribute, such as `#llvm.tbaa_tag<offset = 0, ...>`."""

    def __init__(self, attribute: Attribute | None) -> None:
        self._pieces = attribute.pieces if isinstance(attribute, OpaqueAttr) else ("",)
        marked = [
            each if type(each) is str else f"\0{at}\0" for at, each in enumerate(self._pieces)
        ]
        self.head, _, body = "".join(marked).partition("<")
        pairs = (entry.partition("=") for entry in split_list(body[:-1]))
        self.entries = {name.strip(): text.strip() for name, _, text in pairs}

    def attribute(self, text: str) -> Attribute | None:
        """What the text of an entry, or of a part of one, stands for."""
        parts = text.split("\0")
        if len(parts) == 3 and not parts[0] and not parts[2]:
            found = self._pieces[int(parts[1])]
            return found if isinstance(found, Attribute) else None
        parts[1::2] = [str(self._pieces[int(mark)]) for mark in parts[1::2]]
        try:
            return parsed("".join(parts))
        except ParseError:
            return None
