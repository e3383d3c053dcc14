"""The cache of analyses. Any edit empties it, so nothing in it is ever stale."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from pyir._storage._edits import edit_count

_Analysis = TypeVar("_Analysis")


class _AnalysisCache:
    """It keeps analyses only while it is entered, since they keep their IR alive."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[int, Any]] = {}
        self._users: list[None] = []
        self._edits = -1

    def __enter__(self) -> None:
        self._users.append(None)

    def __exit__(self, *exception: object) -> None:
        self._users.pop()
        if not self._users:
            self._entries.clear()

    def get(self, kind: Callable[..., _Analysis], subjects: tuple[Hashable, ...]) -> _Analysis:
        edits = edit_count()
        if edits != self._edits:
            self._edits, self._entries = edits, {}
        made_at, analysis = self._entries.get((kind, subjects), (-1, None))
        if made_at != edits:
            analysis = kind(*subjects)
            if self._users:
                self._entries[kind, subjects] = edits, analysis
        return analysis  # type: ignore[no-any-return]


analyses = _AnalysisCache()
