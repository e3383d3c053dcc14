"""Find the pass, and within the greedy driver the rewrite, that changes what a program computes.

Algorithm:  run the samples after each pass. When an outcome differs, replay that pass on copies of
            the IR from before it, stopping after a chosen rewrite, and bisect on the rewrites.
Invariant:  the bisection ends on a rewrite with right results before it and wrong ones after.
Complexity: one run of the samples a pass; after a fault, O(log rewrites) replays.
"""

from __future__ import annotations

from typing import NamedTuple, Protocol

from pyir._handles import Operation
from pyir.errors import IRError
from pyir.passes.base import Pass
from pyir.passes.composite import _display_name
from pyir.rewrite.greedy import _rewrite_observer
from pyir.text._op_printer import line_texts


class MiscompileError(IRError):
    """A pass changed the result of a sample. The message has the inputs and the IR diff.

    `pass_name` names the pass. `rewrite` names the pattern or folder at fault and `op` is the text
    of the op that it was applied to; both are None if the fault was not in one rewrite.
    """

    pass_name: str = ""
    rewrite: str | None = None
    op: str | None = None


class _Samples(Protocol):
    def _outcomes(self, module: Operation, *, must_succeed: bool) -> list[tuple[str, str]]:
        """For each sample, the call and what came of it, both as text."""


def _diff(before: str, after: str) -> str:
    import difflib

    lines = difflib.unified_diff(
        before.splitlines(), after.splitlines(), "before", "after", lineterm=""
    )
    return "\n".join(lines)


class _Rewrite(NamedTuple):
    event_before: int
    event_after: int
    what: str


class _Stop(BaseException):
    """Ends a replay. No `except Exception` in a user's pass can catch it."""


class _Observer:
    """Numbers what the greedy driver reports, and keeps a copy of the IR at one of the events."""

    def __init__(self, root: Operation, stop_at: int | None) -> None:
        self.root = root
        self.stop_at = stop_at
        self.events = 0
        self.rewrites: list[_Rewrite] = []
        self.snapshot: Operation | None = None
        self.op_text: str | None = None

    def before(self, op: Operation) -> None:
        if self.events == self.stop_at:
            region = op.parent_region
            self.op_text = f"{line_texts(region)[op] if region else op.name} at {op.location}"
        self._count()

    def after(self, what: str) -> None:
        self.rewrites.append(_Rewrite(self.events - 1, self.events, what))
        self._count()

    def _count(self) -> None:
        if self.events == self.stop_at:
            self.snapshot = self.root.clone()
            raise _Stop
        self.events += 1


class _MiscompileFinder:
    """Holds what the samples gave before the first pass, and the last IR that still gave it."""

    def __init__(self, samples: _Samples, root: Operation) -> None:
        self.samples = samples
        self.root = root
        self.expected = samples._outcomes(root, must_succeed=True)
        self.last_good = root.clone()
        self.position = 0

    def before_pass(self, target: Operation) -> None:
        self.position = next(i for i, op in enumerate(self.root.walk()) if op is target)

    def after_pass(self, finished: Pass) -> None:
        if self.root.is_equivalent(self.last_good):
            return
        if self._difference(self.root):
            raise self._report(finished)
        self.last_good = self.root.clone()

    def _difference(self, module: Operation) -> str | None:
        outcomes = self.samples._outcomes(module, must_succeed=False)
        for (call, expected), (_, actual) in zip(self.expected, outcomes, strict=True):
            if actual != expected:
                return f"the result of {call}\n  before: {expected}\n  after:  {actual}"
        return None

    def _replay(self, replayed: Pass, stop_at: int | None) -> _Observer:
        root = self.last_good.clone()
        observer = _Observer(root, stop_at)
        token = _rewrite_observer.set(observer)
        try:
            replayed.run(list(root.walk())[self.position])
        except _Stop:
            pass
        finally:
            _rewrite_observer.reset(token)
        return observer

    def _narrow(self, replayed: Pass) -> tuple[str, str | None, Operation, Operation] | None:
        """The rewrite at fault, the text of its op, and the IR before and after it."""
        import bisect

        def is_wrong_after(rewrite: _Rewrite) -> bool:
            snapshot = self._replay(replayed, rewrite.event_after).snapshot
            return snapshot is not None and self._difference(snapshot) is not None

        rewrites = self._replay(replayed, None).rewrites
        index = bisect.bisect_left(rewrites, True, key=is_wrong_after)
        if index == len(rewrites):
            return None
        before = self._replay(replayed, rewrites[index].event_before)
        after = self._replay(replayed, rewrites[index].event_after)
        if before.snapshot is None or after.snapshot is None:
            return None  # the pass does not do the same each time
        if self._difference(before.snapshot) or not self._difference(after.snapshot):
            return None
        return rewrites[index].what, before.op_text, before.snapshot, after.snapshot

    def _report(self, guilty: Pass) -> MiscompileError:
        name = _display_name(guilty)
        rewrite, op, before, after = self._narrow(guilty) or (None, None, self.last_good, self.root)
        lines = [f"pass '{name}' changed {self._difference(after)}"]
        if rewrite:
            lines += [f"The fault is one application of {rewrite}, to", f"  {op}"]
        error = MiscompileError("\n".join([*lines, _diff(str(before), str(after))]))
        error.pass_name, error.rewrite, error.op = name, rewrite, op
        return error
