"""Interfaces that say where control goes: along edges, into and out of regions, around loops.

Each names fields of the op's class. For an op with no class, give positions instead.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Self, TypeAlias

from pyir._storage._handles import Operation, Region, Value
from pyir._storage._opinfo import GroupKind, TableSlot, op_info
from pyir.errors import DefinitionError
from pyir.ir import _control_table
from pyir.ir._control_table import ControlTable
from pyir.ir._draft import Draft
from pyir.ir.traits import Interface, Terminator, Trait

_Place: TypeAlias = str | int
_Operands: TypeAlias = str | int | slice
_OUTSIDE = -1
_ALL = slice(None)


def _table(draft: Draft) -> ControlTable:
    kinds = b"" if draft.schema is None else draft.schema.region_groups.kinds
    varying = kinds.find(GroupKind.VARIADIC)
    return draft.table(TableSlot.CONTROL_TABLE, lambda: ControlTable(varying, len(kinds)))


class BranchOn(Interface):
    """The op chooses where to go by one integer operand.

    It takes its first choice if `condition` is true, and its second if not. With `cases`, an
    attribute that lists integers, the first choice is the default and each case has one of the
    others. The choices are the op's edges, or the targets that a `RegionFlow` lists.
    """

    def __init__(self, condition: _Place, cases: str | None = None) -> None:
        self._condition, self._cases = condition, cases

    def condition(self, op: Operation) -> Value | None:
        """The operand that decides."""
        return _control_table.condition_of(op)

    def choice(self, op: Operation, constant: int) -> int | None:
        """Which choice the op takes if its condition is this number. None if it cannot tell."""
        condition = self.condition(op)
        width = getattr(condition and condition.type, "width", 64)
        bits = constant % (1 << width)
        if width <= 64:
            found = _control_table.choice_of(op, bits)
            return None if found < 0 else found
        if self._cases is None:
            return int(not bits)
        listed = op.properties.get(Draft(op.name, op_info(op.name).schema).property(self._cases))
        cases = [case % (1 << width) for case in (() if listed is None else listed.to_python())]
        return cases.index(bits) + 1 if bits in cases else 0

    def _compile(self, draft: Draft) -> None:
        cases = None if self._cases is None else draft.property(self._cases)
        _table(draft).set_choice(draft.operands(self._condition, single=True), cases)


class ReturnLike(Interface):
    """The op is a terminator that leaves its region, and hands `values` to the op around it.

    By default those are all its operands. A function's return and a loop's yield are such ops.
    """

    implied_traits = (Terminator,)

    def __init__(self, values: _Operands = _ALL) -> None:
        self._values = values

    def values(self, op: Operation) -> tuple[Value, ...]:
        """The operands that are handed over."""
        return tuple(op.operands)[_control_table.given_span(op, True)]

    def _compile(self, draft: Draft) -> None:
        _table(draft).set_returned(draft.operands(self._values))


class RegionFlow(Interface):
    """How control and values pass through the op's regions, one region at a time.

    The op starts at one of the `entry` targets, and passes it the operands named by `passes`. A
    target is a region, or None for the op's results; an empty region counts as None. `exits`
    lists the targets that may follow each region, by default the results. They get what the
    region's `ReturnLike` op hands over. Values become the last arguments of a region's first
    block; the op supplies any others itself, as a loop does its counter.

    An `if` is `RegionFlow(["then", "otherwise"])`. For loops, see `RegionFlow.loop`.
    """

    def __init__(
        self,
        entry: Sequence[_Place | None],
        exits: Mapping[_Place, Sequence[_Place | None]] | None = None,
        *,
        passes: _Operands | None = None,
    ) -> None:
        exits = exits or {}
        if any(isinstance(targets, str | int | None) for targets in (entry, *exits.values())):
            raise DefinitionError("RegionFlow takes lists of targets, such as ['body', None]")
        self._entry, self._passes = tuple(entry), passes
        self._exits = {source: tuple(targets) for source, targets in exits.items()}

    @classmethod
    def loop(cls, body: _Place, *, carried: _Operands | None = None) -> Self:
        """The flow of a loop that runs `body` any number of times. It implies `LoopLike(body)`.

        The `carried` operands go to the first round, what each round yields goes to the next, and
        what the last one yields becomes the results.
        """
        flow = cls([body, None], {body: [body, None]}, passes=carried)
        flow.implied_traits = (LoopLike(body),)
        return flow

    def passed_values(self, op: Operation) -> tuple[Value, ...]:
        """The operands that the op passes to its first target."""
        return tuple(op.operands)[_control_table.given_span(op, False)]

    def targets(self, op: Operation, source: Region | None = None) -> list[Region | None]:
        """Where control may go when the op starts, or when it leaves the region `source`."""
        found = _control_table.targets_of(op, _OUTSIDE if source is None else source.index)
        return [None if index == _OUTSIDE else op.regions[index] for index in found]

    def _compile(self, draft: Draft) -> None:
        def resolved(targets: Iterable[_Place | None]) -> tuple[int, ...]:
            return tuple(_OUTSIDE if each is None else draft.region(each) for each in targets)

        exits = {draft.region(source): resolved(each) for source, each in self._exits.items()}
        listed = [exits.get(field, (_OUTSIDE,)) for field in range(max(exits, default=-1) + 1)]
        _table(draft).set_flow(resolved(self._entry), tuple(listed), draft.operands(self._passes))


class LoopLike(Interface):
    """These regions of the op may run many times, or not at all.

    With `bounds`, the operands (lower, upper, step), the first argument of the first region counts
    from lower up to but not including upper. The bounds are compared as signed numbers, unless
    the op has the unit attribute that `unsigned` names.
    """

    implied_traits: Sequence[Trait] = ()

    def __init__(
        self,
        *regions: _Place,
        bounds: tuple[_Place, _Place, _Place] | None = None,
        unsigned: str | None = None,
    ) -> None:
        if not regions or (bounds is not None and len(bounds) != 3):
            raise DefinitionError("LoopLike needs a region, and any bounds as (lower, upper, step)")
        self._regions, self._bounds, self._unsigned = regions, bounds, unsigned

    def regions(self, op: Operation) -> list[Region]:
        """The regions that repeat."""
        return [each for each in op.regions if _control_table.repeats(op, each.index)]

    def _compile(self, draft: Draft) -> None:
        bounds = self._bounds and tuple(draft.operands(each, single=True) for each in self._bounds)
        unsigned = None if self._unsigned is None else draft.property(self._unsigned)
        _table(draft).set_loop(tuple(map(draft.region, self._regions)), bounds, unsigned)
