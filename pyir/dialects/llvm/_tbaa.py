"""Reads the tags with which a front end says what types of memory an access may touch.

A type has a parent, and `char` is the ancestor of all; a struct lists its members by offset. A tag
becomes a path: the ancestors of the type accessed, root first, and then the innermost struct that
holds it, with the offset there. Types count by name, which can only make more paths meet.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from pyir.dialects.llvm._text import Record, split_list
from pyir.ir import ArrayAttr, Attribute

_DEEPEST = 200


@lru_cache(maxsize=4096)
def _describe(type: Attribute | None) -> tuple[str, list[tuple[Attribute | None, int]]]:
    record, members = Record(type), []
    for member in split_list(record.entries.get("members", "{}")[1:-1]):
        text, _, offset = member.partition("<")[2][:-1].rpartition(",")
        members.append((record.attribute(text.strip()), int(offset)))
    return record.entries.get("id", ""), members


@lru_cache(maxsize=4096)
def _ancestors(type: Attribute | None) -> list[Hashable]:
    path: list[Hashable] = []
    while type is not None and len(path) < _DEEPEST:
        name, members = _describe(type)
        path.append(name)
        if not members:
            return path[::-1]
        type = members[0][0] if len(members) == 1 and members[0][1] == 0 else None
    return []


def _path(tag: Attribute) -> list[Hashable]:
    record = Record(tag)
    type, accessed = (record.attribute(record.entries[key]) for key in ("base_type", "access_type"))
    path, offset = _ancestors(accessed), int(record.entries["offset"])
    holder: list[Hashable] = []
    for _ in range(_DEEPEST):
        name, members = _describe(type)
        if not path or (name == path[-1] and offset == 0):
            return path and path + holder
        holder = [(name, offset)]
        type, start = [member for member in members if member[1] <= offset][-1]
        offset -= start
    return []


def alias_class(tags: Attribute | None) -> Sequence[Hashable]:
    """The path of an access that has one well-formed tag. Others may touch anything."""
    return _LazyPath(tags)


class _LazyPath(Sequence[Hashable]):
    """Most accesses are told apart without their tags, which are slow to read."""

    def __init__(self, tags: Attribute | None) -> None:
        self._tags = tags

    def __len__(self) -> int:
        return len(_read_path(self._tags))

    def __getitem__(self, index: Any) -> Any:
        return _read_path(self._tags)[index]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(_read_path(self._tags))


@lru_cache(maxsize=4096)
def _read_path(tags: Attribute | None) -> tuple[Hashable, ...]:
    if not isinstance(tags, ArrayAttr) or len(tags) != 1:
        return ()
    try:
        return tuple(_path(tags[0]))
    except (LookupError, ValueError):
        return ()
