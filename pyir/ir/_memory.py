"""Interfaces that say what an op does to which value's memory.

An *address* is a value that stands for memory: a variable, a memref, a pointer. Memory is counted
in *units*, which are whole elements unless an op's `Extent` says that they are bytes. Each trait
names fields of the op's class, or positions if it has none. An op has one of these roles.
"""

# Annotations are not postponed here, because a NamedTuple would compile each of its own.

from collections.abc import Collection, Hashable, Sequence
from math import prod
from typing import Literal, NamedTuple, TypeAlias

from pyir._storage._handles import Operation, Value
from pyir._storage._interned import Type
from pyir._storage._opinfo import TableSlot
from pyir.ir._draft import Draft
from pyir.ir._memory_table import MemoryTable, Role, span_of
from pyir.ir.traits import Allocates, Frees, Interface, NoEffects, Pure, Reads, Trait, Writes
from pyir.ir.types import MemRefType

_Place: TypeAlias = str | int
_Operands: TypeAlias = str | int | slice
_ADDRESS, _VALUE, _INDICES, _SIZE = range(4)


class Extent(NamedTuple):
    """The memory that an op covers, counted from its address. None is a number that is not known.

    It starts at `offset`, plus each index operand times its entry in `strides`, and is `size`
    units long. An index is a signed number; if it has an entry in `bounds`, it is valid only from
    0 up to that. Two accesses never overlap if their `alias_class` paths start alike and neither
    is a prefix of the other, as with `("C", "int")` and `("C", "float")`.

    A slot or a global starts at a multiple of its `alignment`. A load runs where it would not have
    only if its own `alignment` is sure to be met, so never if that is None.
    """

    size: int | None = 1
    offset: int | None = 0
    strides: Sequence[int | None] = ()
    bounds: Sequence[int | None] = ()
    alias_class: Sequence[Hashable] = ()
    in_bytes: bool = False
    alignment: int | None = 1


def _cell_count(type: Type) -> int | None:
    """How many elements lie side by side at an address of this type."""
    if isinstance(type, MemRefType) and type.layout is None and type.has_static_shape:
        return prod(size or 0 for size in type.shape)
    return None


class _MemoryRole(Interface):
    _role: Role
    _parts: tuple[_Operands | None, ...] = (None, None, None, None)
    _on_heap = _forgets = False

    def address(self, op: Operation) -> Value | None:
        """The operand whose memory the op is about."""
        return self._one(op, _ADDRESS)

    def extent(self, op: Operation) -> Extent | None:
        """What the op covers, or None if it does not play the role after all, as when volatile.

        The answer is remembered, so it may depend only on the op's properties, attributes and
        types, and on the attributes of the module around it, such as a data layout.
        """
        return Extent(size=None)

    def _all(self, op: Operation, part: int) -> tuple[Value, ...]:
        return tuple(op.operands)[span_of(op, part)]

    def _one(self, op: Operation, part: int) -> Value | None:
        return next(iter(self._all(op, part)), None)

    def _compile(self, draft: Draft) -> None:
        keys = tuple(
            draft.operands(which, single=part != _INDICES) for part, which in enumerate(self._parts)
        )
        table = MemoryTable(self._role, self, keys, self._on_heap, self._forgets)
        draft.tables[TableSlot.MEMORY_TABLE] = table


class _CellAccess(_MemoryRole):
    def indices(self, op: Operation) -> tuple[Value, ...]:
        """The operands that choose the cell."""
        return self._all(op, _INDICES)

    def extent(self, op: Operation) -> Extent | None:
        """One cell, of those that lie in rows at the address. None for a volatile access.

        The answer is remembered, so it may depend only on the op's properties, attributes and
        types, and on the attributes of the module around it, such as a data layout.
        """
        rank, address = len(self.indices(op)), self.address(op)
        type = None if address is None else address.type
        shape: Sequence[int | None] = (None,) * rank
        if isinstance(type, MemRefType):
            if type.layout is not None or type.rank != rank:
                return Extent(strides=shape, bounds=shape)
            shape = type.shape
        strides: list[int | None] = []
        stride: int | None = 1
        for size in reversed(shape):
            strides.append(stride)
            stride = None if stride is None or size is None else stride * size
        return Extent(strides=strides[::-1], bounds=shape)


class Loads(_CellAccess):
    """The op's one result is what is stored at `address`, in the cell that any `indices` choose."""

    implied_traits: Sequence[Trait] = (Reads,)
    _role = Role.LOAD

    def __init__(self, address: _Place, indices: _Operands | None = None) -> None:
        self._parts = address, None, indices, None


class Stores(_CellAccess):
    """The op writes `value` to `address`, in the cell that any `indices` choose."""

    implied_traits: Sequence[Trait] = (Writes,)
    _role = Role.STORE

    def __init__(self, value: _Place, address: _Place, indices: _Operands | None = None) -> None:
        self._parts = address, value, indices, None

    def value(self, op: Operation) -> Value | None:
        """The operand that is stored."""
        return self._one(op, _VALUE)


class AllocatesSlot(_MemoryRole):
    """The op's one result is the address of new memory, a *slot*, that overlaps no other.

    The slot holds the operand `initial`, if there is one, and otherwise nothing defined. Its size
    is that of its `extent`, times each of the operands `counts`. It lasts until its function ends,
    or, with `heap`, until it is freed.

    That is enough for `Mem2Reg`. The methods that build ops let `SROA` split a slot, and let a
    value be stored as one type and loaded as another. They build at the insertion point.
    """

    implied_traits: Sequence[Trait] = (Allocates,)
    _role = Role.SLOT

    def __init__(
        self, *, initial: _Place | None = None, counts: _Operands | None = None, heap: bool = False
    ) -> None:
        self._parts, self._on_heap = (None, initial, counts, None), heap

    def extent(self, op: Operation) -> Extent | None:
        """The size of the slot. The answer is remembered, as that of `Loads.extent` is."""
        return Extent(size=_cell_count(op.result.type))

    def _operands(self, op: Operation) -> tuple[Value | None, tuple[Value, ...]]:
        return self._one(op, _VALUE), self._all(op, _INDICES)

    def part_type(self, op: Operation, offset: int, size: int) -> tuple[Type, int] | None:
        """A type that can carry the first of `size` units at `offset`, and how many it carries.

        It is asked for the parts of a slot that are only copied or filled.
        """
        return None

    def build_part(self, op: Operation, type: Type) -> Value | None:
        """Build a slot like that of `op` for one value of `type`. None if it cannot be split."""
        return None

    def build_load(self, op: Operation, address: Value, offset: int, type: Type) -> Value:
        """Build a load from `offset` units past any address. Needed if `part_type` answers.

        With `build_store`, it also lets a slot be split whose loads and stores hold an offset of
        their own, or are of another dialect.
        """
        raise NotImplementedError(f"'{op.name}' has a part_type, so it needs build_load")

    def build_store(self, op: Operation, value: Value, address: Value, offset: int) -> None:
        """Build a store to `offset` units past any address. Needed if `part_type` answers."""
        raise NotImplementedError(f"'{op.name}' has a part_type, so it needs build_store")

    def byte_order(self, op: Operation) -> Literal["little", "big"] | None:
        """How integers lie in bytes. If it is known, accesses that partly overlap are cut up."""
        return None

    def can_reinterpret(self, op: Operation, stored: Type, loaded: Type) -> bool:
        """Whether `build_reinterpreted` can turn one type into another of the same size."""
        return False

    def build_reinterpreted(self, op: Operation, value: Value, type: Type) -> Value:
        """Build what a load of `type` would give after a store of `value`."""
        raise NotImplementedError(f"'{op.name}' can_reinterpret, so it needs build_reinterpreted")


class ViewOf(_MemoryRole):
    """The op's first result is an address in the same memory as `base`.

    Where in it is not known, unless `extent` gives an offset and the strides of the `indices`.
    """

    implied_traits: Sequence[Trait] = (NoEffects,)
    _role = Role.VIEW

    def __init__(self, base: _Place, indices: _Operands | None = None) -> None:
        self._parts = base, None, indices, None

    def extent(self, op: Operation) -> Extent | None:
        """Where the view starts. The answer is remembered, as that of `Loads.extent` is."""
        return Extent(size=None, offset=None)


class FreesSlot(_MemoryRole):
    """The op ends the life of the slot at `address`."""

    implied_traits: Sequence[Trait] = (Frees,)
    _role = Role.FREE

    def __init__(self, address: _Place) -> None:
        self._parts = address, None, None, None


class Copies(_MemoryRole):
    """The op copies from the address `source` to the address `target`, which may overlap.

    The number of units is the operand `size`, or else the size of its `extent`.
    """

    implied_traits: Sequence[Trait] = (Reads, Writes)
    _role = Role.COPY

    def __init__(self, source: _Place, target: _Place, size: _Place | None = None) -> None:
        self._parts = target, source, None, size

    def extent(self, op: Operation) -> Extent | None:
        """How much is copied. The answer is remembered, as that of `Loads.extent` is."""
        counts = {
            _cell_count(each.type) for each in self._all(op, _ADDRESS) + self._all(op, _VALUE)
        }
        return Extent(size=counts.pop() if len(counts) == 1 else None)


class Fills(_MemoryRole):
    """The op writes `value` to each unit at the address `target`.

    The number of units is the operand `size`, or else the size of its `extent`.
    """

    implied_traits: Sequence[Trait] = (Writes,)
    _role = Role.FILL

    def __init__(self, value: _Place, target: _Place, size: _Place | None = None) -> None:
        self._parts = target, value, None, size

    def extent(self, op: Operation) -> Extent | None:
        """How much is filled. The answer is remembered, as that of `Loads.extent` is."""
        target = self.address(op)
        return Extent(size=None if target is None else _cell_count(target.type))


class Marks(_MemoryRole):
    """The op is a note, as for a debugger. It touches no memory that the program can see.

    A note about the slot at `address` is erased when that slot is. With `forgets`, the slot holds
    nothing defined afterwards, as at either end of a variable's lifetime.
    """

    _role = Role.MARK

    def __init__(self, address: _Place | None = None, *, forgets: bool = False) -> None:
        self._parts, self._forgets = (address, None, None, None), forgets

    def build_value_note(self, op: Operation, value: Value) -> None:
        """Build, at the insertion point, a note that the promoted slot now holds `value`."""


class AddressOf(_MemoryRole):
    """The op's one result is the address of a global variable, which overlaps no other.

    Ops of one name with the same properties give the same variable. The methods are asked once in
    each run of a pass, so they may look the variable up.
    """

    implied_traits: Sequence[Trait] = (Pure,)
    _role = Role.GLOBAL

    def extent(self, op: Operation) -> Extent | None:
        """How much can safely be read there. None if it may be another name for other memory."""
        return Extent(size=_cell_count(op.result.type))

    def is_constant(self, op: Operation) -> bool:
        """Whether nothing ever writes to the variable."""
        return False

    def build_contents(self, op: Operation, offset: int, type: Type) -> Value | None:
        """Build what a load of `type` finds at `offset` in a constant variable, if known."""
        return None


class DistinctArguments(Interface):
    """Some arguments of the op's first region are addresses that overlap nothing else it uses."""

    def positions(self, op: Operation) -> Collection[int]:
        """Those of the arguments whose memory is reached only through them, as with `restrict`.

        The answer is remembered, so it may depend only on the op's properties.
        """
        return ()
