"""Pickles name a pattern by its module, so one that has left a dialect is still found there."""

from __future__ import annotations

from pyir.rewrite import RewritePattern, canonicalization_patterns


def moved_pattern(name: str) -> RewritePattern:
    """To be a module's `__getattr__`."""
    for pattern in () if name.startswith("_") else canonicalization_patterns():
        if pattern.name == name:
            return pattern
    raise AttributeError(f"there is no pattern '{name}'")
