"""Scalar replacement of aggregates: split a slot into one for each part that is used.

Algorithm:  the kernel lists the slots that are accessed only at constant offsets. The ranges of
            their loads and stores become parts, and so does whatever else is copied out. A copy
            or a fill becomes loads and stores of the parts. A part that is accessed as several
            types gets one, and conversions. A number that spans other accesses is first cut into
            pieces. Such a slot, and one copied to or from a slot just split, waits a round.
Invariant:  every access is within the slot, and any two parts are the same or do not overlap.
            Otherwise the slot stays whole.
Complexity: O(ops + accesses log accesses) a round, and at most 6 rounds. The elements that no op
            names are never listed, and a copy becomes at most 32 loads and stores.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from enum import Enum
from itertools import pairwise

from pyir._rewriter._pass import Pass, _checked_regions, whole_rewrites
from pyir.ir import (
    AllocatesSlot,
    Copies,
    IntegerType,
    Loads,
    Marks,
    Operation,
    Region,
    Stores,
    Type,
    Value,
)
from pyir.ir._memory import _ADDRESS, _INDICES, _VALUE, _MemoryRole
from pyir.ir._memory_table import span_of
from pyir.passes._cutting import Access, Cutter, build_integer
from pyir.passes._memory import SlotFinder
from pyir.rewrite import Rewriter

__all__ = ["SROA"]

_MOST_ROUNDS = 6
_MOST_PARTS_COPIED = 32
_LARGEST_PART = 64  # in bytes, of those that are copied or filled


class SROA(Pass):
    """Split arrays and structures on the stack into variables that `Mem2Reg` can promote."""

    name = "sroa"

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Split the slots in `regions`, at any depth; return whether anything changed."""
        scopes, finder = _checked_regions(rewriter, regions), SlotFinder(rewriter)
        changed = False
        for scope in scopes:
            if scope.is_erased:
                continue
            scopes += finder.run(scope)
            for _ in range(_MOST_ROUNDS):
                if not finder.found:
                    break
                with rewriter.modify():
                    outcomes = {self._split(rewriter, *found) for found in finder.found}
                finder.found.clear()
                changed |= bool(outcomes - {_Outcome.KEPT})
                if _Outcome.MORE_TO_DO not in outcomes:
                    break
                finder.run(scope)
            finder.found.clear()
        return changed

    def _split(
        self,
        rewriter: Rewriter,
        slot: Operation,
        size: int,
        in_bytes: bool,
        accesses: list[Access],
        others: list[Operation],
        shifted: list[Operation],
    ) -> _Outcome:
        rewriter.checkpoint()
        interface = AllocatesSlot.of(slot)
        if interface is None or any(op.is_erased for op, *_ in accesses):
            return _Outcome.KEPT
        split = _Split(slot, interface, size, in_bytes)
        if split.plan(accesses, shifted) and split.apply(rewriter, others):
            self.counters["slots split"] += 1
            return _Outcome.MORE_TO_DO if split.bulk else _Outcome.SPLIT
        if in_bytes and Cutter(slot, interface).cut(rewriter, accesses):
            self.counters["slots whose accesses were cut"] += 1
            return _Outcome.MORE_TO_DO
        return _Outcome.KEPT


_Outcome = Enum("_Outcome", "KEPT SPLIT MORE_TO_DO")


class _Part:
    address: Value

    def __init__(self, offset: int, size: int, type: Type) -> None:
        self.offset, self.size, self.type = offset, size, type
        self.accesses: list[tuple[Operation, Type]] = []

    @property
    def end(self) -> int:
        return self.offset + self.size


def _operand(op: Operation, part: int) -> Value:
    return op.operands[span_of(op, part)][0]


def _index_field(op: Operation) -> str | None:
    """The field that must be emptied for the op to access a slot of one cell."""
    role = _MemoryRole.of(op)
    name = None if role is None else role._parts[_INDICES]
    return name if isinstance(name, str) and not isinstance(getattr(op, name), Value) else None


class _Split:
    def __init__(self, slot: Operation, interface: AllocatesSlot, size: int, in_bytes: bool):
        self.slot, self.interface, self.size, self.in_bytes = slot, interface, size, in_bytes
        self.parts: list[_Part] = []
        self.rebuilt: set[Operation] = set()  # those that cannot just be given a part's address
        self.bulk: list[tuple[Operation, int, int, bool]] = []

    def plan(self, accesses: list[Access], shifted: list[Operation]) -> bool:
        parts: dict[tuple[int, int], _Part] = {}
        dialect = self.slot.name.partition(".")[0] + "."
        self.rebuilt.update(shifted)
        # Loads come first, so that a part takes a type that it is read as.
        for op, offset, size, writes in sorted(accesses[::-1], key=lambda access: access[3]):
            cell = Stores.of(op) if writes else Loads.of(op)
            if cell is None:
                self.bulk.append((op, offset, offset + size, writes))
                continue
            if not op.name.startswith(dialect) or (cell.indices(op) and _index_field(op) is None):
                self.rebuilt.add(op)
            type = (_operand(op, _VALUE) if writes else op.result).type
            part = parts.setdefault((offset, size), _Part(offset, size, type))
            part.accesses.append((op, type))
            if not self._converts(*((type, part.type) if writes else (part.type, type))):
                return False
        if self.rebuilt and self.interface.__class__.build_load is AllocatesSlot.build_load:
            return False
        self.parts = [parts[key] for key in sorted(parts)]
        if any(first.end > second.offset for first, second in pairwise(self.parts)):
            return False
        return not self.bulk or self._plan_bulk()

    def _converts(self, stored: Type, loaded: Type) -> bool:
        return stored is loaded or self.interface.can_reinterpret(self.slot, stored, loaded)

    def _plan_bulk(self) -> bool:
        if self.interface.part_type(self.slot, 0, self.size) is None:
            return False
        cuts = sorted({bound for _, start, end, _ in self.bulk for bound in (start, end)})
        for start, end in sorted(
            {(start, end) for _, start, end, writes in self.bulk if not writes}
        ):
            if not self._cover(start, end, cuts):
                return False
        for op, start, end, _ in self.bulk:
            parts = self._parts_in(start, end)
            if len(parts) > _MOST_PARTS_COPIED:
                return False
            if parts and (parts[0].offset < start or parts[-1].end > end):
                return False
            if self.in_bytes and not all(map(self._keeps_every_bit, parts)):
                return False
            if Copies.of(op) is None and not all(self._can_fill(op, part) for part in parts):
                return False
        return True

    def _keeps_every_bit(self, part: _Part) -> bool:
        """A type with padding would lose some of the bytes that are copied through it."""
        return self._converts(part.type, IntegerType(8 * min(part.size, _LARGEST_PART)))

    def _parts_in(self, start: int, end: int) -> list[_Part]:
        """Those that overlap the range, or enough of them to show that they are too many."""
        first = bisect_left(self.parts, start + 1, key=lambda part: part.end)
        following = self.parts[first : first + _MOST_PARTS_COPIED + 1]
        return [part for part in following if part.offset < end]

    def _cover(self, at: int, end: int, cuts: list[int]) -> bool:
        """Add parts for what is copied out of the slot but never named."""
        for _ in range(_MOST_PARTS_COPIED + 1):
            if at >= end:
                return True
            index = bisect_left(self.parts, at + 1, key=lambda part: part.end)
            limit = self.parts[index].offset if index < len(self.parts) else end
            if limit > at:
                room = min(limit, cuts[bisect_left(cuts, at + 1)]) - at
                found = self.interface.part_type(self.slot, at, room)
                if found is None or not 0 < found[1] <= room:
                    return False
                self.parts.insert(index, _Part(at, found[1], found[0]))
            at = self.parts[index].end
        return False

    def _can_fill(self, fill: Operation, part: _Part) -> bool:
        unit = _operand(fill, _VALUE)
        if part.size == 1:
            return self._converts(unit.type, part.type)
        is_byte = self.in_bytes and isinstance(unit.constant, int) and part.size <= _LARGEST_PART
        return is_byte and self._converts(IntegerType(8 * part.size), part.type)

    def apply(self, rewriter: Rewriter, others: list[Operation]) -> bool:
        with rewriter.at(self.slot):
            addresses = [self.interface.build_part(self.slot, part.type) for part in self.parts]
        built = [address for address in addresses if address is not None]
        if len(built) < len(addresses):
            rewriter.erase_all([op for address in built if (op := address.defining_op)])
            return False
        for part, address in zip(self.parts, built, strict=True):
            part.address = address
            for op, type in part.accesses:
                self._retarget(rewriter, op, type, part)
        for op, start, end, writes in self.bulk:
            with rewriter.at(op):
                self._expand(op, start, self._parts_in(start, end), writes)
            rewriter.erase_op(op)
        if len(self.parts) == 1 and self.parts[0].size == self.size:
            notes = [op for op in others if (mark := Marks.of(op)) and not mark._forgets]
            for note in notes:
                note.operands[span_of(note, _ADDRESS).start] = self.parts[0].address
            others = [op for op in others if op not in notes]
        rewriter.erase_all([*reversed(others), self.slot])
        return True

    def _as(self, value: Value, type: Type) -> Value:
        if value.type is type:
            return value
        return self.interface.build_reinterpreted(self.slot, value, type)

    def _retarget(self, rewriter: Rewriter, op: Operation, type: Type, part: _Part) -> None:
        if is_kept := op not in self.rebuilt:
            op.operands[span_of(op, _ADDRESS).start] = part.address
            if (name := _index_field(op)) is not None:
                setattr(op, name, None if getattr(op, name) is None else ())
            if type is part.type:
                return
        with rewriter.at(op):
            if op.results:
                loaded = self.interface.build_load(self.slot, part.address, 0, part.type)
                rewriter.replace_op(op, self._as(loaded, type))
                return
            stored = self._as(_operand(op, _VALUE), part.type)
            if is_kept:
                op.operands[span_of(op, _VALUE).start] = stored
            else:
                self.interface.build_store(self.slot, stored, part.address, 0)
                rewriter.erase_op(op)

    def _expand(self, op: Operation, start: int, parts: list[_Part], writes: bool) -> None:
        slot, load, store = self.slot, self.interface.build_load, self.interface.build_store
        other = _operand(op, _VALUE if writes else _ADDRESS)
        for part in parts:
            if not writes:
                store(slot, load(slot, part.address, 0, part.type), other, part.offset - start)
            elif Copies.of(op) is not None:
                store(slot, load(slot, other, part.offset - start, part.type), part.address, 0)
            else:
                store(slot, self._as(self._repeated(other, part), part.type), part.address, 0)

    def _repeated(self, unit: Value, part: _Part) -> Value:
        if part.size == 1:
            return unit
        number = int.from_bytes(bytes([unit.constant % 256]) * part.size, "little")
        return build_integer(self.slot, number, IntegerType(8 * part.size))
