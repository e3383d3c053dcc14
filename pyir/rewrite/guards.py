"""Guards: conditions on an op that the driver tests in compiled code, before it calls Python.

A `field` is the name of a field of the op's class, or the position of an operand (of a successor,
for the guards on edges). Where it stands for several items, the guard holds if it does for any of
them. Combine guards with `&`, `|` and `~`. `ops` are op classes, names, traits or interfaces.
"""

from __future__ import annotations

from enum import IntEnum
from types import UnionType
from typing import Any, NoReturn

from pyir._storage._handles import Operation
from pyir._storage._interned import Type
from pyir.errors import DefinitionError
from pyir.ir._kinds import is_kind, kernel_form, members
from pyir.ir.traits import Trait
from pyir.rewrite._constants import readings
from pyir.rewrite._matching import Tester

__all__ = [
    "Guard",
    "all_constant",
    "defined_by",
    "defined_outside",
    "follows",
    "has_type",
    "is_constant",
    "is_empty",
    "is_unused",
    "is_used_around",
    "is_used_in",
    "is_used_inside",
    "is_used_on_entry",
    "only_used_by",
    "repeats",
    "same",
    "same_type",
    "sole_edge",
    "sole_predecessor",
    "target_is",
    "terminator_of",
]

_Field = str | int
_OpKind = type[Operation] | str | Trait | type[Trait] | UnionType
_DEEPEST = 200


class _Kind(IntEnum):
    """The same, in order, as `GuardKind` in `_matching_guards.pxi`."""

    BOTH = 0
    EITHER = 1
    NOT = 2
    IS_CONSTANT = 3
    ALL_CONSTANT = 4
    SAME = 5
    SAME_TYPE = 6
    HAS_TYPE = 7
    DEFINED_BY = 8
    DEFINED_OUTSIDE = 9
    IS_UNUSED = 10
    IS_EMPTY = 11
    TERMINATOR_OF = 12
    IS_USED_IN = 13
    IS_USED_ON_ENTRY = 14
    SOLE_EDGE = 15
    SOLE_PREDECESSOR = 16
    TARGET_IS = 17
    IS_DECIDED = 18
    IS_USED_INSIDE = 19
    FOLLOWS = 20
    ONLY_USED_BY = 21
    IS_INSIDE_USER = 22
    REPEATS = 23


class Guard:
    """A condition on an op, made by one of the functions of this module."""

    __slots__ = ("_choices", "_compiled", "_depth", "_fields", "_kind", "_parts")

    def __init__(
        self,
        kind: _Kind,
        fields: tuple[_Field | None, ...] = (),
        choices: tuple[Any, ...] = (),
        parts: tuple[Guard | None, ...] = (),
    ) -> None:
        if not isinstance(kind, _Kind):
            raise TypeError("guards are made by the functions of pyir.rewrite.guards")
        for field in fields:
            if not (field is None or isinstance(field, str) or (type(field) is int and field >= 0)):
                raise DefinitionError(f"a guard needs a field's name or a position, not {field!r}")
        self._kind, self._fields, self._choices = kind, fields, choices
        self._parts = tuple(_checked_guard(part) for part in parts if part is not None)
        self._depth: int = 1 + max((part._depth for part in self._parts), default=0)
        self._compiled: object = None
        if self._depth > _DEEPEST:
            raise DefinitionError(f"guards can be nested {_DEEPEST} deep at most")

    def __and__(self, other: Guard) -> Guard:
        return Guard(_Kind.BOTH, parts=(self, _checked_guard(other)))

    def __or__(self, other: Guard) -> Guard:
        return Guard(_Kind.EITHER, parts=(self, _checked_guard(other)))

    def __invert__(self) -> Guard:
        return Guard(_Kind.NOT, parts=(self,))

    def __bool__(self) -> NoReturn:
        raise TypeError("combine guards with &, | and ~, not with 'and', 'or' and 'not'")

    def holds(self, op: Operation) -> bool:
        """Whether the condition is true of `op` now."""
        return Tester(readings).ask(self, op)

    def _check_fields(self, op_name: str, names: Any) -> None:
        """Refuse a field that is not among `names`."""
        for field in self._fields:
            if isinstance(field, str) and field not in names:
                raise DefinitionError(f"a guard names '{field}', which is no field of '{op_name}'")
        for part in self._parts if self._kind <= _Kind.NOT else ():
            part._check_fields(op_name, names)


def _checked_guard(guard: object) -> Guard:
    if not isinstance(guard, Guard):
        raise DefinitionError(f"expected a guard from pyir.rewrite.guards, not {guard!r}")
    return guard


def _checked_kinds(kinds: object) -> tuple[_OpKind, ...]:
    for kind in members(kinds):
        if not is_kind(kind):
            raise DefinitionError(f"expected an op class, an op's name or a trait, not {kind!r}")
    return members(kinds)


def _tested_kinds(kinds: object) -> tuple[object, ...]:
    return tuple(map(kernel_form, _checked_kinds(kinds)))


def _is_decided(*, by_cases: bool, has_edges: bool) -> Guard:
    """The op has `BranchOn`, and either a constant condition or just one region to choose."""
    return Guard(_Kind.IS_DECIDED, choices=(by_cases, has_edges))


def is_constant(field: _Field | None = None, *values: float) -> Guard:
    """An operand (any, with no field) is a constant; with `values`, one of those or a splat of it.

    An int matches an integer with the same bits, so -1 is all ones. A float matches a float with
    the same value and sign.
    """
    if not all(isinstance(value, int | float) for value in values):
        raise DefinitionError(f"is_constant compares with numbers, not with {values!r}")
    return Guard(_Kind.IS_CONSTANT, (field,), values)


def all_constant(field: _Field | None = None) -> Guard:
    """Every operand of the field (of the op, with no field) is a constant."""
    return Guard(_Kind.ALL_CONSTANT, (field,))


def same(first: _Field, second: _Field) -> Guard:
    """Two fields have one value at some position; two fields of edges, one target.

    A single item is compared with each item of the other field.
    """
    return Guard(_Kind.SAME, (first, second))


def same_type(first: _Field, second: _Field) -> Guard:
    """Two fields of operands or results have one type at some position."""
    return Guard(_Kind.SAME_TYPE, (first, second))


def has_type(field: _Field, *types: Type | type[Type]) -> Guard:
    """An operand or result has one of these types, or a type of one of these classes."""
    for kind in types:
        if not (isinstance(kind, Type) or (isinstance(kind, type) and issubclass(kind, Type))):
            raise DefinitionError(f"expected a type or a class of types, not {kind!r}")
    return Guard(_Kind.HAS_TYPE, (field,), types)


def defined_by(field: _Field | None, *ops: _OpKind, where: Guard | None = None) -> Guard:
    """An operand is a result of one of `ops` (of any op, with none), for which `where` holds."""
    return Guard(_Kind.DEFINED_BY, (field,), _tested_kinds(ops), (where,))


def defined_outside(field: _Field | None = None) -> Guard:
    """An operand is defined outside the region that holds the op."""
    return Guard(_Kind.DEFINED_OUTSIDE, (field,))


def is_unused(field: str | None = None) -> Guard:
    """A result (any, with no field), or an entry argument of a region, has no uses."""
    return Guard(_Kind.IS_UNUSED, (field,))


def is_empty(field: str) -> Guard:
    """A field has no items, or is a region with no op but a terminator."""
    return Guard(_Kind.IS_EMPTY, (field,))


def terminator_of(field: _Field, *, where: Guard) -> Guard:
    """`where` holds for the last op of the entry block of a region."""
    return Guard(_Kind.TERMINATOR_OF, (field,), parts=(_checked_guard(where),))


def sole_edge(field: _Field | None = None) -> Guard:
    """An edge (any, with no field) is the only way into its target."""
    return Guard(_Kind.SOLE_EDGE, (field,))


def sole_predecessor(field: _Field | None = None) -> Guard:
    """All the edges into an edge's target are the op's own."""
    return Guard(_Kind.SOLE_PREDECESSOR, (field,))


def is_used_in(field: _Field, edge: _Field | None) -> Guard:
    """An operand is used by an op that lies directly in the target of an edge."""
    return Guard(_Kind.IS_USED_IN, (field, edge))


def is_used_on_entry(field: _Field) -> Guard:
    """An operand is the first operand of the branch whose edge is the only way into this block."""
    return Guard(_Kind.IS_USED_ON_ENTRY, (field,))


def target_is(field: _Field | None, *ops: _OpKind, where: Guard | None = None) -> Guard:
    """An edge leads to a block whose only op is one of `ops`, for which `where` holds."""
    return Guard(_Kind.TARGET_IS, (field,), _tested_kinds(ops), (where,))


def is_used_inside(field: _Field) -> Guard:
    """An operand is also used by one of the first 128 ops in one of the op's regions."""
    return Guard(_Kind.IS_USED_INSIDE, (field,))


def is_used_around(field: _Field) -> Guard:
    """An operand is also the first operand of one of the 8 nearest ops around this one."""
    return Guard(_Kind.IS_INSIDE_USER, (field,))


def only_used_by(field: str, *ops: _OpKind) -> Guard:
    """Every user of a result is one of `ops`."""
    return Guard(_Kind.ONLY_USED_BY, (field,), _tested_kinds(ops))


def follows(*ops: _OpKind, where: Guard | None = None) -> Guard:
    """The op just before this one is one of `ops`, for which `where` holds."""
    return Guard(_Kind.FOLLOWS, (), _tested_kinds(ops), (where,))


def repeats() -> Guard:
    """The op is a `LoopLike` whose bounds are signed constants that give two trips or more."""
    return Guard(_Kind.REPEATS)
