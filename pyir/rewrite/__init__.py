"""The rewriter, listeners, patterns, the greedy driver and region utilities."""

from pyir.rewrite._rewriter import Rewriter
from pyir.rewrite.listener import Listener

__all__ = [
    "Listener",
    "Rewriter",
]
