"""The cf dialect: branches between blocks, and assertions."""

from pyir.dialects.cf._ops import Assert, Branch, CondBranch, Switch
from pyir.ir import Dialect

__all__ = ["Assert", "Branch", "CondBranch", "Switch"]


def _patterns_module() -> list[object]:
    from pyir.dialects.cf import _patterns

    return [_patterns]


Dialect("cf", branch=Branch, patterns=_patterns_module, closed=True)
