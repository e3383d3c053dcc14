"""The dialects and passes that installed packages offer through entry points.

Listing the installed packages takes longer than most runs, so it waits until a name is unknown.
"""

from __future__ import annotations

from functools import cache

from pyir._rewriter._pass import offered_passes
from pyir.ir import Dialect


@cache
def offer_plugins() -> None:
    from importlib.metadata import entry_points

    for entry in entry_points(group="pyir.dialects"):
        Dialect.offer(entry.name, entry.load)
    for entry in entry_points(group="pyir.passes"):
        offered_passes.setdefault(entry.name, entry.load)
