"""Whether ops touch the same memory."""

from __future__ import annotations

from typing import Any, NamedTuple

from pyir._storage._edits import edit_count
from pyir._storage._handles import Operation
from pyir.analysis._aliases import conflict, summarize

_ANY_MEMORY = 63


class FunctionEffects(NamedTuple):
    """What a call may read and write: the memory of the arguments at these positions, or, where
    it says None, anything."""

    reads: frozenset[int] | None
    writes: frozenset[int] | None


def _positions(mask: int) -> frozenset[int] | None:
    if mask >> _ANY_MEMORY:
        return None
    return frozenset(position for position in range(_ANY_MEMORY) if mask >> position & 1)


class AliasAnalysis:
    """Answers from the memory traits of ops, and from the bodies of the functions that they call.

    An `access` is an op that `Loads` or `Stores`, and is not volatile. The answers compare ops as
    they run with the same SSA values, so not in different rounds of a loop that defines those.
    Each question takes time in proportion to the size of the function that holds the access.
    """

    def __init__(self) -> None:
        self._summaries: dict[Any, Any] = {}
        self._edits = -1

    def may_write(self, op: Operation, access: Operation) -> bool:
        """Whether `op`, or an op in it, may change what is at the place of `access`."""
        return conflict(self._current(), op, access, True)[0]

    def may_read(self, op: Operation, access: Operation) -> bool:
        """Whether `op`, or an op in it, may read what is at the place of `access`."""
        return conflict(self._current(), op, access, False)[0]

    def must_alias(self, first: Operation, second: Operation) -> bool:
        """Whether two accesses are known to cover exactly the same memory."""
        return any(conflict(self._current(), first, second, writes)[1] for writes in (False, True))

    def effects_of(self, function: Operation) -> FunctionEffects:
        """What a function, with all that it calls, may do to memory that its caller can see."""
        return FunctionEffects(*map(_positions, summarize(self._current(), function)))

    def _current(self) -> dict[Any, Any]:
        if self._edits != edit_count():
            self._summaries, self._edits = {}, edit_count()
        return self._summaries
