"""Find the pass, and within the greedy driver the rewrite, that changes what a program computes.

Algorithm:  run the samples after each pass. When an outcome differs, replay that pass on copies of
            the IR from before it, stopping after a chosen rewrite, and bisect on the rewrites.
Invariant:  the bisection ends on a rewrite with right results before it and wrong ones after.
Complexity: one run of the samples a pass, or a nest of passes over all functions; after a fault,
            O(log steps) more runs and O(log rewrites) replays.
"""

from __future__ import annotations

from typing import NamedTuple, Protocol

from pyir._rewriter._pass import Pass
from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Operation, Value
from pyir._storage._interrupts import reset_context_variable, set_context_variable
from pyir.errors import IRError
from pyir.ir.traits import ConstantLike, IsolatedFromAbove
from pyir.passes._composite import _display_name
from pyir.rewrite._driver import _rewrite_observer
from pyir.text._op_syntax._op_printer import line_texts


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
    attempt: int
    what: str


class _Stop(BaseException):
    """Ends a replay. No `except Exception` in a user's pass can catch it."""


def _pin_names(root: Operation) -> None:
    """Name the numbered values, or one new op would renumber the rest and swamp a diff."""
    values: list[Value] = []
    for op in root.walk():
        values += () if op.has_trait(ConstantLike) else op.results
        for region in op.regions:
            values += (argument for block in region.blocks[1:] for argument in block.arguments)
    for number, value in enumerate(values):
        value.name = value.name or f"v{number}"


class _Observer:
    """Lists the rewrites of the greedy driver. Copies the IR around `watched`, and stops there."""

    def __init__(self, root: Operation, watched: _Rewrite | None) -> None:
        self.root = root
        self.watched = watched
        self.attempts = 0
        self.rewrites: list[_Rewrite] = []
        self.snapshots: list[Operation] = []
        self.op_text: str | None = None

    def before(self, op: Operation) -> None:
        self.attempts += 1
        if self.watched and self.attempts == self.watched.attempt:
            _pin_names(self.root)
            region = op.parent_region
            self.op_text = f"{line_texts(region)[op] if region else op.name} at {op.location}"
            self.snapshots.append(self.root.clone())

    def after(self, what: str) -> None:
        self.rewrites.append(_Rewrite(self.attempts, what))
        if self.rewrites[-1] == self.watched:
            self.snapshots.append(self.root.clone())
            raise _Stop


class _Step(NamedTuple):
    """A pass that changed one isolated op directly inside the root, such as a function."""

    finished: Pass
    part: Operation
    before: Operation
    position: int  # of the pass's target, in a walk of the part


def _position(root: Operation, target: Operation) -> int:
    return next(position for position, op in enumerate(root.walk()) if op is target)


def _parts(root: Operation) -> list[Operation]:
    return [op for region in root.regions for block in region.blocks for op in block.operations]


class _MiscompileFinder:
    """Holds what the samples gave before the first pass, and the last IR that still gave it."""

    def __init__(self, samples: _Samples, root: Operation) -> None:
        self.samples = samples
        self.root = root
        self.expected = samples._outcomes(root, must_succeed=True)
        self.last_good = root.clone()
        self.position = 0
        self.unchecked: list[_Step] = []
        self.pending: tuple[Operation, Operation, int] | None = None

    def before_pass(self, target: Operation) -> None:
        part: Operation | None = target
        while part is not None and part.parent_op is not self.root:
            part = part.parent_op
        if part is not None and part.has_trait(IsolatedFromAbove) and not part.operands:
            self.pending = part, part.clone(), _position(part, target)
        else:
            self.check_steps()
            self.pending, self.position = None, _position(self.root, target)

    def after_pass(self, finished: Pass) -> None:
        if self.pending is not None:
            if not self.pending[0].is_equivalent(self.pending[1]):
                self.unchecked.append(_Step(finished, *self.pending))
        elif not self.root.is_equivalent(self.last_good):
            if self._difference(self.root):
                raise self._report(finished, self.root)
            self.last_good = self.root.clone()

    def check_steps(self) -> None:
        """Run the samples once for all the steps on single functions, and bisect if that fails."""
        import bisect

        steps, self.unchecked = self.unchecked, []
        if not steps:
            return
        if not self._difference(self.root):
            self.last_good = self.root.clone()
            return

        def is_wrong_after(index: int) -> bool:
            return bool(self._difference(self._undone(steps[index + 1 :])[0]))

        index = bisect.bisect_left(range(len(steps) - 1), True, key=is_wrong_after)
        self.last_good, copies = self._undone(steps[index:])
        self.position = _position(self.last_good, copies[steps[index].part]) + steps[index].position
        raise self._report(steps[index].finished, self._undone(steps[index + 1 :])[0])

    def _undone(self, steps: list[_Step]) -> tuple[Operation, dict[Operation, Operation]]:
        """A copy of the root as it was before these last steps, and the copy of each part."""
        root = self.root.clone()
        copies = dict(zip(_parts(self.root), _parts(root), strict=True))
        for part, before in {step.part: step.before for step in reversed(steps)}.items():
            later, copies[part] = copies[part], before.clone()
            Rewriter().insert(copies[part], later)
            Rewriter().replace_op(later, copies[part])
        return root, copies

    def _difference(self, module: Operation) -> str | None:
        outcomes = self.samples._outcomes(module, must_succeed=False)
        for (call, expected), (_, actual) in zip(self.expected, outcomes, strict=True):
            if actual != expected:
                return f"the result of {call}\n  before: {expected}\n  after:  {actual}"
        return None

    def _replay(self, replayed: Pass, watched: _Rewrite | None) -> _Observer:
        root = self.last_good.clone()
        observer = _Observer(root, watched)
        token = set_context_variable(_rewrite_observer, observer)
        try:
            replayed.run(list(root.walk())[self.position])
        except _Stop:
            pass
        finally:
            reset_context_variable(_rewrite_observer, token)
        return observer

    def _narrow(self, replayed: Pass) -> tuple[str, str | None, Operation, Operation] | None:
        """The rewrite at fault, the text of its op, and the IR before and after it."""
        import bisect

        def is_wrong_after(rewrite: _Rewrite) -> bool:
            return any(map(self._difference, self._replay(replayed, rewrite).snapshots[1:]))

        rewrites = self._replay(replayed, None).rewrites
        index = bisect.bisect_left(rewrites, True, key=is_wrong_after)
        if index == len(rewrites):
            return None
        replay = self._replay(replayed, rewrites[index])
        match replay.snapshots:
            case [before, after] if self._difference(after) and not self._difference(before):
                return rewrites[index].what, replay.op_text, before, after
        return None  # the fault lies between two rewrites, or the pass does not repeat itself

    def _report(self, guilty: Pass, wrong: Operation) -> MiscompileError:
        name = _display_name(guilty)
        rewrite, op, before, after = self._narrow(guilty) or (None, None, self.last_good, wrong)
        lines = [f"pass '{name}' changed {self._difference(after)}"]
        if rewrite:
            lines += [f"The fault is one application of {rewrite}, to", f"  {op}"]
        error = MiscompileError("\n".join([*lines, _diff(str(before), str(after))]))
        error.pass_name, error.rewrite, error.op = name, rewrite, op
        return error
