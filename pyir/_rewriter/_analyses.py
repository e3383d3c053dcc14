"""The cache of analyses. Any edit empties it, so nothing in it is ever stale."""

from __future__ import annotations

from _weakref import ref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from pyir._storage._edits import edit_count

_Analysis = TypeVar("_Analysis")


class _Store:
    def __init__(self) -> None:
        self.entries: dict[Hashable, tuple[int, Any]] = {}
        self.edits = -1


class _Lease:
    """Only leases hold the store, so it goes even if an interrupt skips the exit."""

    def __init__(self, store: _Store) -> None:
        self._store: _Store | None = store

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        self._store = None


class _AnalysisCache:
    """It keeps analyses only within `with kept():`, since they keep their IR alive."""

    def __init__(self) -> None:
        self._store: Callable[[], _Store | None] = lambda: None

    def kept(self) -> _Lease:
        self._store = ref(store := self._store() or _Store())
        return _Lease(store)

    def get(self, kind: Callable[..., _Analysis], subjects: tuple[Hashable, ...]) -> _Analysis:
        store, edits = self._store() or _Store(), edit_count()
        if edits != store.edits:
            store.edits, store.entries = edits, {}
        made_at, analysis = store.entries.get((kind, subjects), (-1, None))
        if made_at != edits:
            analysis = kind(*subjects)
            store.entries[kind, subjects] = edits, analysis
        return analysis  # type: ignore[no-any-return]


analyses = _AnalysisCache()
