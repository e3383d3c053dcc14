"""Moving the producers of values up to an insertion point, all of them or none.

The slice is every transitive producer, through operands and what regions capture, whose result
does not dominate the point yet. All of it is checked before any of it moves.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cmp_to_key
from typing import Literal

from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Operation, Value
from pyir.analysis import DominanceInfo, is_pure
from pyir.analysis._slices import as_value, defining_ops, dependency_order, needed_values
from pyir.errors import IRError
from pyir.ir import FirstInBlock, IsolatedFromAbove

_Reason = Literal["dominance", "isolation", "block_argument", "cycle", "side_effect", "position"]


class MoveError(IRError):
    """A move was refused, and nothing has changed. `reason` names the condition that failed."""

    def __init__(self, reason: _Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[1])


class _Move:
    def __init__(self, point: Operation, dominance: DominanceInfo | None) -> None:
        if not isinstance(point, Operation):
            raise TypeError(f"the insertion point is an op, not {type(point).__name__}")
        self.point = point
        self.dominance = DominanceInfo() if dominance is None else dominance
        self.missing: dict[Operation, list[Value]] = {}

    def not_yet_there(self, values: Iterable[Value]) -> list[Value]:
        dominates = self.dominance.properly_dominates
        return [value for value in values if not dominates(value, self.point)]

    def producers(self, op: Operation) -> list[Operation]:
        if op is self.point:
            raise MoveError("cycle", f"what would move depends on the insertion point, '{op.name}'")
        self.missing[op] = self.not_yet_there(needed_values(op))
        return defining_ops(self.missing[op])

    def enclosing_ops(self, op: Operation) -> list[Operation]:
        """The ops that lie between `op` and the region of the point."""
        between = []
        while op.parent_region is not self.point.parent_region and (outer := op.parent_op):
            between.append(op := outer)
        return between

    def check_way_up(self, op: Operation) -> None:
        if not self.dominance.properly_dominates(self.point, op):
            raise MoveError("dominance", f"the insertion point does not dominate '{op.name}'")
        for outer in self.enclosing_ops(op):
            if not outer.is_registered or outer.has_trait(IsolatedFromAbove):
                raise MoveError(
                    "isolation",
                    f"'{outer.name}', which may be isolated from above, lies between "
                    f"'{op.name}' and the insertion point",
                )

    def check_movable(self, op: Operation) -> None:
        if not is_pure(op) or op.successors:
            raise MoveError("side_effect", f"'{op.name}' would move, but may have a side effect")
        if any(value.defining_op is None for value in self.missing[op]):
            raise MoveError(
                "block_argument",
                f"'{op.name}' uses a block argument that would not dominate it after the move",
            )

    def in_order(self, ops: list[Operation]) -> list[Operation]:
        """Ops keep their order where they can. One that leaves another must precede that one."""
        needs = {op: defining_ops(self.missing[op]) for op in ops}
        for op in ops:
            for outer in self.enclosing_ops(op):
                if outer in needs:
                    needs[outer].append(op)

        def compare(first: Operation, second: Operation) -> int:
            return -1 if self.dominance.properly_dominates(first, second) else 1

        order, in_cycle = dependency_order(sorted(ops, key=cmp_to_key(compare)), needs.__getitem__)
        if in_cycle is not None:
            raise MoveError("cycle", f"'{in_cycle.name}' would move, but depends on itself")
        return order

    def run(
        self, rewriter: Rewriter, roots: list[Operation], staying: Operation | None = None
    ) -> list[Operation]:
        ops, _ = dependency_order(roots, self.producers)
        if staying in self.missing:
            raise MoveError("cycle", f"'{staying.name}' depends on itself")
        for op in ops:
            self.check_way_up(op)
        for op in ops:
            self.check_movable(op)
        ops = self.in_order(ops)
        if ops and self.point.has_trait(FirstInBlock):
            raise MoveError("position", f"nothing may be put before '{self.point.name}'")
        for op in ops:
            rewriter.move_before(op, self.point)
        return ops


def move_operation_dependencies(
    rewriter: Rewriter,
    op: Operation,
    insertion_point: Operation,
    dominance: DominanceInfo | None = None,
) -> list[Operation]:
    """Move the ops that `op` depends on to before `insertion_point`, and return them.

    They may leave nested regions. `op` itself stays. Raises `MoveError`, having moved nothing,
    unless all of them are pure and would be valid there.
    """
    move = _Move(insertion_point, dominance)
    move.check_way_up(op)
    return move.run(rewriter, defining_ops(move.not_yet_there(needed_values(op))), op)


def move_value_definitions(
    rewriter: Rewriter,
    values: Iterable[Value | Operation],
    insertion_point: Operation,
    dominance: DominanceInfo | None = None,
) -> list[Operation]:
    """Move ops up so that `insertion_point` could use `values`, and return those ops.

    They may leave nested regions. Raises `MoveError`, having moved nothing, unless all of them
    are pure and would be valid there.
    """
    move = _Move(insertion_point, dominance)
    missing = move.not_yet_there(map(as_value, values))
    if any(value.defining_op is None for value in missing):
        raise MoveError(
            "block_argument", "a block argument does not dominate the point, and cannot move"
        )
    return move.run(rewriter, defining_ops(missing))
