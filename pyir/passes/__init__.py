"""Passes, their function forms, and the pass manager."""

from pyir.passes.base import Pass

__all__ = [
    "Pass",
]
