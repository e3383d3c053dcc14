"""Removing needless jumps, for each dialect whose `branch` is one of its op classes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyir._rewriter._rewriter import Rewriter
from pyir._storage._opinfo import OpInfo, op_info
from pyir.ir import BranchOn, Dialect, Terminator
from pyir.ir._kinds import has_trait
from pyir.rewrite._driver import apply_patterns_once
from pyir.rewrite._matching import JoinRule, Rule, ShortcutRule
from pyir.rewrite._patterns import RewritePattern


class _JumpPattern(RewritePattern):
    root = Terminator

    def __init__(
        self, name: str, benefit: int, make: Callable[[str, OpInfo, OpInfo], Rule | None]
    ) -> None:
        self._name, self.benefit, self._make = name, benefit, make

    @property
    def name(self) -> str:
        return self._name

    def __reduce__(self) -> str:
        return self._name

    def match_and_rewrite(self, op: Any, rewriter: Rewriter) -> None:
        with rewriter.modify():
            apply_patterns_once(op, [self])

    def _rule(self, info: OpInfo) -> Rule | None:
        branch = getattr(Dialect.find(info.name.partition(".")[0]), "branch", None)
        if branch is not None and not hasattr(branch, "op_name"):
            return None
        jump = op_info(getattr(branch, "op_name", "cf.br"))
        if jump is not info and not has_trait(info, BranchOn):
            return None
        return self._make(f"pattern '{self._name}'", info, jump)


def _join(description: str, info: OpInfo, jump: OpInfo) -> Rule | None:
    return JoinRule(description) if info is jump else None


def _shortcut(by_cases: bool, start: int) -> Callable[[str, OpInfo, OpInfo], Rule | None]:
    def make(description: str, info: OpInfo, jump: OpInfo) -> Rule | None:
        is_needless = info is jump and (by_cases or start)
        return None if is_needless else ShortcutRule(description, jump, by_cases, start)

    return make


join_blocks = _JumpPattern("join_blocks", 1, _join)
skip_forwarding_blocks = _JumpPattern("skip_forwarding_blocks", 0, _shortcut(False, 0))
skip_forwarding_blocks_if_false = _JumpPattern(
    "skip_forwarding_blocks_if_false", 0, _shortcut(False, 1)
)
skip_forwarding_cases = _JumpPattern("skip_forwarding_cases", 0, _shortcut(True, 0))

JUMPS = (
    join_blocks,
    skip_forwarding_blocks,
    skip_forwarding_blocks_if_false,
    skip_forwarding_cases,
)
