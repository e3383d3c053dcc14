"""Sparse dataflow analyses whose lattice and transfer functions are written in Python."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from pyir._storage._handles import Block, Operation, Value
from pyir.analysis._value_facts import ranges_in, solve_in_python

_Fact = TypeVar("_Fact")
_CHANGES_BEFORE_WIDENING = 3


class Facts(Mapping[Value, _Fact]):
    """What an analysis found: a mapping from each value that it reached to that value's fact."""

    def __init__(self, facts: Mapping[Value, _Fact], blocks: set[Block]) -> None:
        self._facts, self._blocks = dict(facts), set(blocks)

    def __getitem__(self, value: Value) -> _Fact:
        return self._facts[value]

    def __iter__(self) -> Iterator[Value]:
        return iter(self._facts)

    def __len__(self) -> int:
        return len(self._facts)

    def is_reachable(self, block: Block) -> bool:
        """Whether the block may run."""
        return block in self._blocks


class _Analysis(Generic[_Fact]):
    unknown: _Fact
    """The fact that is true of any value. A subclass must set it."""

    max_changes = 64
    """A value whose fact has changed this often gets `unknown`, so every analysis ends."""

    _is_forward: bool

    def join(self, first: _Fact, second: _Fact) -> _Fact:
        """The most precise fact that covers both. By default `unknown`, unless they are equal."""
        return first if first == second else self.unknown

    def widen(self, old: _Fact, new: _Fact) -> _Fact:
        """A fact that covers `new`, for a value that keeps changing where paths meet.

        A lattice with long chains, such as intervals, should jump ahead here.
        """
        return new

    def run(self, root: Operation) -> Facts[_Fact]:
        """Analyse all that is nested in `root`. The IR cannot be edited meanwhile."""
        if getattr(self, "unknown", None) is None:
            raise TypeError(f"{type(self).__name__} must set `unknown` to a fact other than None")
        return Facts(*solve_in_python(self, root, self._is_forward))

    def _joined(self, old: _Fact, fact: _Fact, changes: int) -> _Fact:
        new = self.join(old, fact)
        if changes >= _CHANGES_BEFORE_WIDENING and new != old:
            new = self.widen(old, new)
        if new is None:
            raise TypeError(f"{type(self).__name__}.join and widen must return a fact, not None")
        return new

    def _transferred(
        self, op: Operation, facts: list[_Fact], cells: list[int], count: int
    ) -> Sequence[_Fact | None]:
        found = self.transfer(op, [facts[cell] for cell in cells])  # type: ignore[attr-defined]
        if found is None:
            return [self.unknown] * count
        if not isinstance(found, list | tuple) or len(found) != count:
            raise TypeError(
                f"{type(self).__name__}.transfer must return None or a list of {count} fact(s) "
                f"for '{op.name}', not {found!r}"
            )
        if self._is_forward:
            return [self.unknown if fact is None else fact for fact in found]
        return found


class ForwardAnalysis(_Analysis[_Fact]):
    """Finds a fact about each value from the facts about the values that it is made from.

    Set `unknown`, and override `transfer` and perhaps `join`. A fact is any object but None that
    can be compared with `==`. The solver carries facts along the edges that can be taken, through
    regions, and into and out of functions.
    """

    _is_forward = True

    def transfer(self, op: Operation, operands: Sequence[_Fact]) -> Sequence[_Fact] | None:
        """The facts of an op's results, given those of its operands. None if nothing is known."""
        return None

    def choice(self, op: Operation, condition: _Fact) -> int | None:
        """Which choice a `BranchOn` op takes, given the fact of its condition. None if any may be.

        Choices that constants rule out are never followed, whatever this says.
        """
        return None


class BackwardAnalysis(_Analysis[_Fact]):
    """Finds a fact about each value from the ways in which it is used.

    Set `unknown`, and override `transfer` and perhaps `join`. A value that decides a branch, or
    that leaves the analysed code, gets `unknown`. One that nothing asks for gets no fact.
    """

    _is_forward = False

    def transfer(
        self, op: Operation, results: Sequence[_Fact | None]
    ) -> Sequence[_Fact | None] | None:
        """What an op asks of each operand, given what is asked of its results.

        In both lists, None means nothing. Returning None gives every operand `unknown`.
        """
        return None


class IntegerRange(NamedTuple):
    """The bounds of an integer, inclusive, with its bits read as signed and as unsigned."""

    signed_min: int
    signed_max: int
    unsigned_min: int
    unsigned_max: int


def integer_ranges(root: Operation) -> dict[Value, IntegerRange]:
    """The range of each integer of up to 64 bits in `root`, unless it is never computed.

    A value that is poison may lie outside its range.
    """
    return {value: IntegerRange(*bounds) for value, bounds in ranges_in(root).items()}
