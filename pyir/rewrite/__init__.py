"""The rewriter, listeners, patterns, the greedy driver and region utilities."""

from pyir.rewrite import guards
from pyir.rewrite._rewriter import Rewriter
from pyir.rewrite.listener import Listener
from pyir.rewrite.patterns import (
    RewritePattern,
    canonicalization,
    canonicalization_patterns,
    constant_materializer,
    folder,
    pattern,
)

__all__ = [
    "Listener",
    "RewritePattern",
    "Rewriter",
    "canonicalization",
    "canonicalization_patterns",
    "constant_materializer",
    "folder",
    "guards",
    "pattern",
]
