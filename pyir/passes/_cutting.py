"""For SROA: cuts the loads and stores that span other accesses into integers that do not."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from itertools import pairwise

from pyir.errors import IRError
from pyir.ir import (
    AllocatesSlot,
    FloatType,
    IntegerType,
    Loads,
    Operation,
    Stores,
    Type,
    Value,
    VectorType,
)
from pyir.rewrite import Rewriter
from pyir.rewrite._constants import Materializer
from pyir.scalars import Scalar, build_scalar

Access = tuple[Operation, int, int, bool]  # the op, its offset, its size, and whether it writes
_LARGEST_CUT = 16  # bytes


def build_integer(near: Operation, number: int, type: Type) -> Value:
    built = Materializer()(near, number, type)
    if built is None:
        raise IRError(f"the dialect of '{near.name}' cannot build an integer constant")
    return built.result if isinstance(built, Operation) else built


def _value_of(op: Operation) -> Value | None:
    """What a load or a store moves. None for a copy or a fill."""
    if (store := Stores.of(op)) is not None:
        return store.value(op)
    return op.result if Loads.of(op) is not None else None


class Cutter:
    def __init__(self, slot: Operation, interface: AllocatesSlot) -> None:
        self._slot, self._interface = slot, interface
        self._order = interface.byte_order(slot)

    def cut(self, rewriter: Rewriter, accesses: list[Access]) -> bool:
        """Cut all that need it, or none. An address is never cut."""
        if self._order is None:
            return False
        cuts = sorted(
            {bound for _, offset, size, _ in accesses for bound in (offset, offset + size)}
        )
        plans = []
        for op, offset, size, _ in accesses:
            first, last = bisect_left(cuts, offset), bisect_right(cuts, offset + size)
            if last - first > 2 and (value := _value_of(op)) is not None:
                if size > _LARGEST_CUT or not self._is_a_number(value.type, size):
                    return False
                plans.append((op, value, cuts[first:last]))
        # Stores go first, since what one stores may be a load that is about to be replaced.
        for op, value, bounds in sorted(plans, key=lambda plan: bool(plan[0].results)):
            with rewriter.at(op):
                if op.results:
                    rewriter.replace_op(op, self._load(value.type, bounds))
                else:
                    self._store(value, bounds)
                    rewriter.erase_op(op)
        return bool(plans)

    def _is_a_number(self, type: Type, size: int) -> bool:
        bits = IntegerType(8 * size)
        is_number = isinstance(type, IntegerType | FloatType | VectorType)
        return type is bits or (
            is_number and self._interface.can_reinterpret(self._slot, type, bits)
        )

    def _build(self, scalar: Scalar, type: Type, *operands: Value) -> Value:
        built = build_scalar(self._slot, scalar, operands, [type])
        if built is None:
            raise IRError(f"'{self._slot.name}' has a byte_order, so its dialect needs {scalar}")
        return built.result

    def _shifted(
        self, scalar: Scalar, value: Value, bounds: list[int], start: int, end: int
    ) -> Value:
        below = start - bounds[0] if self._order == "little" else bounds[-1] - end
        if not below:
            return value
        return self._build(
            scalar, value.type, value, build_integer(self._slot, 8 * below, value.type)
        )

    def _as(self, value: Value, type: Type) -> Value:
        if value.type is type:
            return value
        return self._interface.build_reinterpreted(self._slot, value, type)

    def _load(self, type: Type, bounds: list[int]) -> Value:
        slot, whole, joined = self._slot, IntegerType(8 * (bounds[-1] - bounds[0])), None
        for start, end in pairwise(bounds):
            piece = self._interface.build_load(
                slot, slot.result, start, IntegerType(8 * (end - start))
            )
            wide = self._build(Scalar.ZERO_EXTEND, whole, piece)
            wide = self._shifted(Scalar.SHL, wide, bounds, start, end)
            joined = wide if joined is None else self._build(Scalar.OR, whole, joined, wide)
        assert joined is not None
        return self._as(joined, type)

    def _store(self, value: Value, bounds: list[int]) -> None:
        whole = self._as(value, IntegerType(8 * (bounds[-1] - bounds[0])))
        for start, end in pairwise(bounds):
            low = self._shifted(Scalar.SHR_U, whole, bounds, start, end)
            piece = self._build(Scalar.TRUNCATE, IntegerType(8 * (end - start)), low)
            self._interface.build_store(self._slot, piece, self._slot.result, start)
