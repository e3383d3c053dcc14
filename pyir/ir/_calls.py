"""Interfaces for functions, calls and the linkage of symbols.

Each names fields of the op's class. For an op with no class, give positions and property names.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from enum import Enum, IntFlag
from typing import Any, TypeVar

from pyir._storage._handles import Operation, Region, Value
from pyir._storage._interned import Type
from pyir._storage._opinfo import TableSlot
from pyir.errors import DefinitionError, VerificationError
from pyir.ir import _call_table
from pyir.ir._call_table import CallTable
from pyir.ir._control import ReturnLike
from pyir.ir._draft import Draft
from pyir.ir._schema import FieldKind
from pyir.ir.attributes import ArrayAttr, SymbolRefAttr, TypeAttr
from pyir.ir.traits import AllocationScope, Interface, IsolatedFromAbove, Symbol, Trait, _callable
from pyir.ir.types import FunctionType

_Item = TypeVar("_Item")
_ALL = slice(None)


def _table(draft: Draft) -> CallTable:
    return draft.table(TableSlot.CALL_TABLE, CallTable)


def _without(items: Sequence[_Item], positions: Collection[int]) -> list[_Item]:
    return [item for position, item in enumerate(items) if position not in positions]


def _check_types(what: str, values: Iterable[Value], wanted: Sequence[Type], whose: str) -> None:
    if (types := [value.type for value in values]) != list(wanted):
        found, stated = (", ".join(map(str, each)) for each in (types, wanted))
        raise VerificationError(f"{what} ({found}), but {whose} signature says ({stated})")


def _narrow_attribute_lists(
    op: Operation, arguments: Collection[int], results: Collection[int]
) -> None:
    for name, positions in (("arg_attrs", arguments), ("res_attrs", results)):
        if positions and isinstance(listed := op.properties.get(name), ArrayAttr):
            if kept := _without(list(listed), positions):
                op.properties[name] = ArrayAttr(kept)
            else:
                del op.properties[name]


class Linkage(IntFlag):
    """Who else can see a symbol, and how far its definition can be trusted.

    - `PUBLIC`: other modules may use it, so it stays as it is.
    - `DISCARDABLE`: other modules may use it, but have their own copy. If unused here, it can go.
    - `PRIVATE`: all its uses are in sight. That makes it discardable too.
    - `REPLACEABLE`: the linker may choose a different definition. It combines with `DISCARDABLE`.
    """

    PUBLIC = 0
    DISCARDABLE = 1
    PRIVATE = 3
    REPLACEABLE = 4

    @staticmethod
    def of(symbol: Operation) -> Linkage:
        """A symbol's linkage: what its `LinkageFrom` says, or else its `sym_visibility`."""
        return Linkage(_call_table.linkage_of(symbol))


class LinkageFrom(Trait):
    """A symbol's `Linkage` is a function of one attribute, which is None if the op lacks it.

    If the function returns None, `sym_visibility` decides. Symbols that have the same value for
    the attribute `group` are kept or erased together.
    """

    implied_traits = (Symbol,)

    def __init__(
        self, attribute: str, decide: Callable[[Any], Linkage | None], *, group: str | None = None
    ) -> None:
        self._attribute, self._group = attribute, group
        self._decide = _callable(decide, "LinkageFrom")

    def _compile(self, draft: Draft) -> None:
        group = None if self._group is None else draft.property(self._group)
        is_discardable = "." in self._attribute
        name = self._attribute if is_discardable else draft.property(self._attribute)
        _table(draft).set_linkage(name, self._decide, group)


class Inlining(Enum):
    """What a function, or one call, wishes of the inliner."""

    NEVER = 0
    RELUCTANT = 1
    DEFAULT = 2
    EAGER = 3
    ALWAYS = 4


def _wish(op: Operation) -> Inlining:
    is_marked = "no_inline" in op.properties or "no_inline" in op.attributes
    return Inlining.NEVER if is_marked else Inlining.DEFAULT


class FunctionLike(Interface):
    """The op defines a function, named by its `sym_name`. If `body` is empty, it declares one.

    A call's arguments become those of the body's first block, and the `ReturnLike` ops directly in
    the body give its results. `signature` names an attribute that holds a `FunctionType`. Without
    one, passes keep all arguments and results. Derive from this class to say more.
    """

    implied_traits: Sequence[Trait] = (Symbol, IsolatedFromAbove, AllocationScope)

    def __init__(self, body: str | int = 0, signature: str | None = None) -> None:
        self._body, self._signature = body, signature

    def body(self, op: Operation) -> Region:
        """The region that a call runs."""
        return op.regions[_call_table.body_position(op)]

    def signature(self, op: Operation) -> FunctionType | None:
        """The types of the arguments and results, or None if the op does not state them."""
        found = op.properties.get(_call_table.signature_name(op) or "")
        stated = found.value if isinstance(found, TypeAttr) else None
        return stated if isinstance(stated, FunctionType) else None

    def can_narrow(self, op: Operation) -> bool:
        """Whether `narrow` works. It must not for a function with variable arguments."""
        return self.signature(op) is not None

    def narrow(self, op: Operation, arguments: Collection[int], results: Collection[int]) -> None:
        """Take these positions out of the op's attributes. The caller sees to the body."""
        old, name = self.signature(op), _call_table.signature_name(op)
        if old is None or name is None:
            raise DefinitionError(f"'{op.name}' does not state its signature")
        new = FunctionType(_without(old.inputs, arguments), _without(old.results, results))
        op.properties[name] = TypeAttr(new)
        _narrow_attribute_lists(op, arguments, results)

    def opaque_arguments(self, op: Operation) -> Collection[int]:
        """The arguments that the value passed cannot stand for, as when the body gets a copy."""
        return ()

    def inlining(self, op: Operation) -> Inlining:
        """Whether the function wishes to be inlined. By default, not if it has `no_inline`."""
        return _wish(op)

    def returns_twice(self, op: Operation) -> bool:
        """Whether a call may return again later, as `setjmp` does. No caller is then inlined."""
        return False

    def verify(self, op: Operation) -> None:
        """Check that the body takes and gives what the signature says."""
        signature, body = self.signature(op), self.body(op)
        if signature is None or not body.blocks:
            return
        _check_types("has a body that takes", body.entry_block.arguments, signature.inputs, "its")
        for last in (block.terminator for block in body.blocks):
            if last is not None and (returns := ReturnLike.of(last)) is not None:
                what = f"has a '{last.name}' that gives"
                _check_types(what, returns.values(last), signature.results, "its")

    def _compile(self, draft: Draft) -> None:
        signature = None if self._signature is None else draft.property(self._signature)
        _table(draft).set_function(draft.region(self._body), signature)


class CallLike(Interface):
    """The op calls a function with the operands `arguments`, and has its results.

    `callee` names an attribute that refers to a symbol, or else an operand. If the op lacks that
    attribute, the first of `arguments` is the callee. A call that is a terminator takes its first
    edge when the callee returns. Derive from this class to take part in inlining.
    """

    restores_stack = False
    """Whether `adapt_body` releases the stack memory that the body allocates as it goes. If not,
    only callees that allocate all of it at their start, in constant sizes, are inlined."""

    def __init__(self, callee: str | int = "callee", arguments: str | slice = _ALL) -> None:
        self._callee, self._arguments = callee, arguments

    def callee(self, op: Operation) -> SymbolRefAttr | Value | None:
        """The symbol or the value that is called. None if the op is malformed."""
        return _call_table.callee_of(op)

    def resolve(self, op: Operation) -> Operation | None:
        """The op that defines the symbol that is called, if the call is direct."""
        callee = self.callee(op)
        return op.lookup_symbol(callee) if isinstance(callee, SymbolRefAttr) else None

    def arguments(self, op: Operation) -> tuple[Value, ...]:
        """The operands that the callee gets."""
        return tuple(op.operands)[_call_table.argument_span(op)]

    def narrow(self, op: Operation, arguments: Collection[int], results: Collection[int]) -> None:
        """Take these positions out of the op's attributes. The caller sees to the values."""
        _narrow_attribute_lists(op, arguments, results)

    def inlining(self, op: Operation, callee: Operation) -> Inlining:
        """Whether this call wishes to be inlined. By default, not if it has `no_inline`.

        A call that is a terminator is inlined only by a subclass, which must see to its other
        edges in `adapt_body`.
        """
        return Inlining.NEVER if op.successors else _wish(op)

    def adapt_body(self, op: Operation, callee: Operation, body: Region) -> None:
        """Edit `body`, a copy of the callee's that is about to take the place of this call.

        The copy has its call-site locations, and still has its arguments and its returns. It may
        be given uses of the values that the call can use, and edges to the call's successors.
        """

    def verify(self, op: Operation) -> None:
        """Check the call against the callee's signature, if the callee is there and has one."""
        callee = self.resolve(op)
        function = None if callee is None else FunctionLike.of(callee)
        if callee is not None and function and (signature := function.signature(callee)):
            _check_types("passes", self.arguments(op), signature.inputs, "the callee's")
            _check_types("has the results", op.results, signature.results, "the callee's")

    def _compile(self, draft: Draft) -> None:
        callee, arguments = self._callee, self._arguments
        field = draft.schema and isinstance(callee, str) and draft.schema.by_name.get(callee)
        if isinstance(callee, str) and not (field and field.kind == FieldKind.OPERAND):
            _table(draft).set_call(draft.property(callee), None, draft.operands(arguments))
        elif arguments == _ALL:
            raise DefinitionError("CallLike needs its `arguments` when the callee is an operand")
        else:
            value = draft.operands(callee, single=True)
            _table(draft).set_call(None, value, draft.operands(arguments))


class NotInlinable(Trait):
    """A function that holds this op is never inlined.

    With `when`, that holds only if that function of the op's properties says so. On a call,
    such as a forced tail call, it also keeps the signatures of the caller and the callee.
    """

    def __init__(self, when: Callable[[Any], bool] | None = None) -> None:
        self._when = None if when is None else _callable(when, "NotInlinable")

    def _compile(self, draft: Draft) -> None:
        _table(draft).set_not_inlinable(self._when)


class InlinedOnlyAtTopLevel(Trait):
    """A function that holds this op is inlined only at calls directly in a function's body.

    If the op has `FixedOperands` too, what they are computed from is not sunk into regions.
    """


class CodeSize(Trait):
    """About how many machine instructions the op becomes, for the inliner. Most count as one."""

    def __init__(self, instructions: int) -> None:
        if not isinstance(instructions, int) or not 0 <= instructions < 1 << 16:
            raise DefinitionError(f"CodeSize takes a number up to 65535, not {instructions!r}")
        self._instructions = instructions

    def _compile(self, draft: Draft) -> None:
        _table(draft).set_size(self._instructions)
