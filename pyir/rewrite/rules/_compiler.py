"""From a rule's terms to the flat list of nodes that the engine runs.

The pattern comes first, in pre-order. Terms that must have one type share a *type slot*, so
whatever the replacement needs of types is a condition of the match.
"""

from __future__ import annotations

from enum import IntEnum
from functools import cache
from typing import Any

from pyir.errors import DefinitionError
from pyir.ir import Commutative, Type
from pyir.ir._schema import FieldKind
from pyir.rewrite.rules._terms import Kind, Term, as_term
from pyir.scalars import Computes, Scalar
from pyir.scalars._operations import CASTS, between

MOST_NODES = 64
MOST_CLAUSES = 4
NONE, ALL_MATCHED = -1, -2

_TESTS = between(Scalar.FCOMPARE, Scalar.IS_NORMAL) | {Scalar.COMPARE}
_FROM_FLOAT = between(Scalar.FLOAT_TO_SIGNED, Scalar.FPOWER_INTEGER)
_UNTYPED = (Scalar.SELECT, Scalar.FREEZE, Scalar.BITCAST)
_TO_FLOAT = CASTS - between(Scalar.ZERO_EXTEND, Scalar.BITCAST)
_TO_FLOAT -= {Scalar.FLOAT_TO_SIGNED, Scalar.FLOAT_TO_UNSIGNED}


@cache
def _possible_flags(scalar: int) -> int:
    return Scalar(scalar).possible_flags.value


class Sort(IntEnum):
    """What the types in a slot must be. Mirrors `Sort` in `_engine.pyx`."""

    ANYTHING, INTEGERS, BOOLEANS, FLOATS = range(4)


class Slot:
    def __init__(self) -> None:
        self.parent, self.sort, self.number = self, Sort.ANYTHING, NONE
        self.fixed: Type | None = None
        self.shape: Slot | None = None  # for the result of a test, the slot of its operands

    def find(self) -> Slot:
        slot = self
        while slot.parent is not slot:
            slot = slot.parent
        return slot

    def restrict(self, sort: Sort) -> None:
        slot = self.find()
        if sort and sort is not slot.sort:
            if slot.sort and Sort.FLOATS in (sort, slot.sort):
                raise DefinitionError("a term is used both as an integer and as a float")
            slot.sort = max(slot.sort, sort)

    def join(self, other: Slot) -> None:
        slot, other = self.find(), other.find()
        slot.restrict(other.sort)
        slot.fixed, slot.shape = slot.fixed or other.fixed, slot.shape or other.shape
        other.parent = slot


class Node:
    """The members are described at `Node` in `_engine.pyx`."""

    scalar = parent = mode_source = NONE
    position = flags = possible = 0
    commutes = is_fixed = False
    extra: Any = None

    def __init__(self, kind: Kind, term: Term, index: int) -> None:
        self.kind, self.term, self.index, self.slot = kind, term, index, Slot()
        self.operands: list[int] = []
        self.clauses: list[tuple[int, int, int]] = []
        self.modes: dict[int, int] = {}
        self.keywords: dict[str, Any] = {}  # of a user's op; an int in a list is a node
        self.field: str | None = None  # the property that it is matched with


class Compiled:
    """A rule's nodes. Those before `matched` are the pattern."""

    def __init__(self, pattern: Term, replacement: Term, condition: Term | None) -> None:
        self.nodes: list[Node] = []
        self._known: dict[int, Node] = {}
        self._expected: list[tuple[Node, Term]] = []
        if pattern._kind not in (Kind.OPERATION, Kind.USER_OP) or pattern._is_fixed:
            raise DefinitionError("a pattern is an operation, with a variable somewhere in it")
        self._match(pattern, NONE, 0)
        self.matched = len(self.nodes)
        for node, expected in self._expected:
            node.operands = [self._compute(expected).index]
            node.slot.join(self.nodes[node.operands[0]].slot)
        for node in self.nodes[: self.matched]:
            self._tie(node)
        self.condition = self._condition(condition)
        self.result = self._compute(replacement).index
        self.nodes[0].slot.join(self.nodes[self.result].slot)
        self.slots = list(dict.fromkeys(node.slot.find() for node in self.nodes))
        for number, slot in enumerate(self.slots):
            slot.number = number
        self._check_types()

    def _add(self, kind: Kind, term: Term) -> Node:
        if len(self.nodes) == MOST_NODES:
            raise DefinitionError(f"a rule has at most {MOST_NODES} terms")
        node = Node(kind, term, len(self.nodes))
        self.nodes.append(node)
        if kind is Kind.OPERATION:
            node.scalar = term._detail._value_
            node.possible = _possible_flags(node.scalar)
        elif kind is Kind.HAS_FLAGS:
            node.flags = term._detail.value
        elif kind in (Kind.INTEGER, Kind.FLOAT, Kind.USER_OP):
            node.extra = term._detail
        return node

    # The pattern

    def _match(self, term: Term, parent: int, position: int) -> Node:
        earlier, is_fixed = self._known.get(id(term)), term._is_fixed
        kind = Kind.CONSTANT if is_fixed else term._kind if earlier is None else Kind.SAME
        node = self._add(kind, term)
        node.parent, node.position, node.is_fixed = parent, position, is_fixed
        if is_fixed and (earlier is not None or term._kind is not Kind.CONSTANT):
            self._expected.append((node, term))
        elif earlier is not None:
            node.operands = [earlier.index]
            node.slot.join(earlier.slot)
        else:
            self._known[id(term)] = node
            self._match_parts(node, term)
        return node

    def _match_parts(self, node: Node, term: Term) -> None:
        for flags, when, source in term._clauses:
            if when is not None or source is not None:
                raise DefinitionError(f"{term} is in the pattern, so its flags are plainly needed")
            node.flags |= flags.value
        if (choices := term._options.get("_predicate")) is not None:
            self._set_modes(node, choices, self._known.get(id(choices._origin)))
            self._known.setdefault(id(choices._origin), node)
        if node.kind is Kind.USER_OP:
            node.commutes = Commutative in term._detail._traits and len(term._operands) == 2
        elif node.kind is Kind.OPERATION:
            node.commutes = term._detail.is_commutative or choices is not None
        node.commutes &= "_in_order" not in term._options
        for position, operand in enumerate(term._operands):
            node.operands.append(self._match(operand, node.index, position).index)
        for field, value in self._attribute_fields(term):
            if isinstance(value, Term) and value._is_fixed:
                part = self._match(value, node.index, 0)
            else:
                part = self._add(Kind.ATTRIBUTE, term)
                part.parent, part.extra = node.index, _encoded(field, value)
            part.field = field.property_name

    def _attribute_fields(self, term: Term) -> list[tuple[Any, Any]]:
        found = []
        for name, value in term._options.items():
            if not name.startswith("_"):
                field = term._detail._definition[1].by_name.get(name)
                if field is None or field.kind != FieldKind.ATTRIBUTE:
                    raise DefinitionError(f"{term._detail.__name__} has no attribute '{name}'")
                found.append((field, value))
        return found

    def _set_modes(self, node: Node, choices: Any, source: Node | None) -> None:
        if source is None and node.index < getattr(self, "matched", MOST_NODES):
            if choices._origin is not choices:
                raise DefinitionError("predicates must be matched before any made from them")
        elif source is None and len(choices._table) > 1:
            raise DefinitionError(f"the predicate {choices} is not in the pattern")
        node.mode_source = NONE if source is None else source.index
        node.modes = {matched.value: each.value for matched, each in choices._table.items()}

    # The condition and the replacement

    def _condition(self, condition: Term | None) -> int:
        if condition is None:
            return NONE
        node = self._compute(as_term(condition))
        if not node.is_fixed:
            raise DefinitionError(f"the condition {condition} depends on a value that may vary")
        node.slot.restrict(Sort.BOOLEANS)
        return node.index

    def _compute(self, term: Term) -> Node:
        if (node := self._known.get(id(term))) is not None:
            return node
        if term._kind in (Kind.VARIABLE, Kind.CONSTANT):
            raise DefinitionError(f"{term} is not in the pattern")
        operands = [self._compute(each) for each in term._operands]
        node = self._known[id(term)] = self._add(term._kind, term)
        node.operands, node.is_fixed = [each.index for each in operands], term._is_fixed
        if Kind.KNOWN_ZEROS <= node.kind <= Kind.HAS_FLAGS and operands[0].index >= self.matched:
            raise DefinitionError(f"{term} needs the very term that is in the pattern: name it")
        if node.kind is Kind.IS_DEFINED and not operands[0].is_fixed:
            raise DefinitionError(f"{term} needs a constant term")
        if (choices := term._options.get("_predicate")) is not None:
            self._set_modes(node, choices, self._known.get(id(choices._origin)))
        if len(term._clauses) > MOST_CLAUSES:
            raise DefinitionError(f"a term has at most {MOST_CLAUSES} settings of flags")
        for flags, when, source in term._clauses:
            node.clauses.append((flags.value, self._condition(when), self._flag_source(source)))
        for field, value in self._attribute_fields(term):
            if isinstance(value, Term):
                value = self._compute(value)
                value.slot.find().fixed = value.slot.find().fixed or field.codec.storage_type
                if not value.is_fixed:
                    raise DefinitionError(f"the attribute '{field.name}' needs a constant term")
            node.keywords[field.name] = value
        self._tie(node)
        return node

    def _flag_source(self, source: object) -> int:
        if not isinstance(source, Term):
            return NONE if source is None else ALL_MATCHED
        if (index := self._compute(source).index) >= self.matched:
            raise DefinitionError(f"{source} is not in the pattern")
        return index

    # Types

    def _tie(self, node: Node) -> None:
        kind, slot = node.kind, node.slot
        operands = [self.nodes[each].slot for each in node.operands]
        if kind is Kind.OPERATION:
            _tie_operation(node.term._detail, slot, operands)
        elif kind is Kind.USER_OP:
            _tie_fields(node, operands)
        elif kind is Kind.FLOAT:
            slot.restrict(Sort.FLOATS)
        elif kind >= Kind.WIDTH:
            slot.restrict(Sort.BOOLEANS if kind >= Kind.ONE_USE else Sort.INTEGERS)
            if kind in (Kind.KNOWN_ZEROS, Kind.KNOWN_ONES):
                slot.join(operands[0])
        if "_like" in node.term._options and kind is node.term._kind:
            slot.join(self._compute(node.term._options["_like"]).slot)

    def _check_types(self) -> None:
        """Whatever is built must get its type from the match."""
        bound = {node.slot.find() for node in self.nodes[: self.matched]}
        pending = [(self.nodes[self.result], False)]
        while pending:
            node, needs_type = pending.pop()
            slot = node.slot.find()
            is_known = slot in bound or slot.fixed is not None or slot.sort is Sort.BOOLEANS
            if not is_known and (needs_type or node.kind is not Kind.USER_OP):
                raise DefinitionError(f"nothing gives the type of {node.term}: use `like`")
            if node.index >= self.matched and not node.is_fixed:
                is_scalar = node.kind is Kind.OPERATION
                pending += [(self.nodes[each], is_scalar) for each in node.operands]


def _encoded(field: Any, value: object) -> object:
    """The attribute that an op has when its field has this value; None if it then has none."""
    try:
        attribute = None if value is None else field.codec.encode(value)
    except (TypeError, ValueError) as error:
        raise DefinitionError(f"the attribute '{field.name}': {error}") from None
    return None if field.omit_default and attribute is field.default else attribute


def _tie_operation(scalar: Scalar, slot: Slot, operands: list[Slot]) -> None:
    if scalar is Scalar.SELECT:
        operands.pop(0).restrict(Sort.BOOLEANS)
    elif scalar is Scalar.FPOWER_INTEGER:
        operands.pop().restrict(Sort.INTEGERS)
    for other in operands[1:]:
        operands[0].join(other)
    if scalar not in _UNTYPED:
        takes_floats = scalar in _FROM_FLOAT
        operands[0].restrict(Sort.FLOATS if takes_floats else Sort.INTEGERS)
    if scalar in _TESTS:
        slot.restrict(Sort.BOOLEANS)
        slot.find().shape = slot.find().shape or operands[0]
    elif scalar not in CASTS:
        slot.join(operands[0])
    elif scalar is not Scalar.BITCAST:
        slot.restrict(Sort.FLOATS if scalar in _TO_FLOAT else Sort.INTEGERS)


def _tie_fields(node: Node, operands: list[Slot]) -> None:
    cls = node.term._detail
    fields = cls._definition[1].fields
    inputs = [field for field in fields if field.kind == FieldKind.OPERAND]
    outputs = [field for field in fields if field.kind == FieldKind.RESULT]
    if len(outputs) != 1 or any(field.kind > FieldKind.ATTRIBUTE for field in fields):
        raise DefinitionError(f"{cls.__name__} must have one result, and no region or successor")
    if any(field.arity for field in inputs):
        inputs = []
    elif len(inputs) != len(operands):
        raise DefinitionError(f"{cls.__name__} takes {len(inputs)} operand(s)")
    slots = {**dict(zip(inputs, operands, strict=False)), outputs[0]: node.slot}
    for field, slot in slots.items():
        if field.like in slots and field.transform is None:
            slot.join(slots[field.like])
        elif isinstance(field.constraint, Type):
            slot.find().fixed = field.constraint
    stated = [trait.scalar for trait in cls._traits if isinstance(trait, Computes)]
    if stated and stated[-1] not in (Scalar.COMPARE, Scalar.FCOMPARE):
        node.scalar = stated[-1].value
        _tie_operation(stated[-1], node.slot, operands)
