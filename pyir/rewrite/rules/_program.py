"""What the engine leaves to Python: unusual types, splats, and ops of users' own classes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyir.errors import InterpreterError
from pyir.ir import (
    Attribute,
    DenseElementsAttr,
    FloatType,
    Operation,
    ShapedType,
    Type,
    Value,
    f64,
    i1,
    i64,
)
from pyir.ir._schema import FieldKind
from pyir.ir.dense import WIDEST_LISTED_ELEMENT
from pyir.rewrite.rules._compiler import NONE, Compiled, Node, Sort
from pyir.rewrite.rules._terms import Kind
from pyir.scalars import Poison, Scalar
from pyir.scalars._computation import computation_from
from pyir.scalars._constants import NUMBER_TYPES, element_of, scalar_attribute, uniform_value
from pyir.scalars._numbers import numbers_of
from pyir.scalars._trait import find_kind

_POISON = Poison()
_DEFAULT_TYPES = {Sort.BOOLEANS: i1, Sort.FLOATS: f64}


def slot_rows(rule: Compiled) -> list[tuple[Any, ...]]:
    """For each slot: its sort, its type if no match gives one, and the slot whose shape it has."""
    return [
        (
            slot.sort,
            slot.fixed or _DEFAULT_TYPES.get(slot.sort, i64),
            NONE if slot.shape is None else slot.shape.find().number,
        )
        for slot in rule.slots
    ]


def node_rows(rule: Compiled) -> list[tuple[Any, ...]]:
    """For each node: its numbers, in the order in which the engine reads them, and its objects."""
    rows, bound = [], set()
    for node in rule.nodes:
        slot = node.slot.find().number
        binds = node.index < rule.matched and slot not in bound and node.kind is not Kind.ATTRIBUTE
        if binds:
            bound.add(slot)
        modes = [node.modes.get(mode, NONE) for mode in range(16)] if node.modes else [0] * 16
        if node.index >= rule.matched and node.modes and node.mode_source == NONE:
            modes = [*node.modes.values()] * 16
        keywords = node.keywords and [
            each.index for each in node.keywords.values() if isinstance(each, Node)
        ]
        numbers = [node.kind, node.scalar, slot, node.parent, node.position, node.mode_source]
        numbers += node.flags, node.possible, node.commutes, node.is_fixed, binds
        numbers += *modes, len(node.clauses), *sum(node.clauses, ())
        numbers += len(node.operands), len(keywords), *node.operands, *keywords
        rows.append((numbers, node.extra, node.field))
    return rows


def kind_for(
    name: str, scalar: int, flags: int, mode: int, operands: tuple[Type, ...], result: Type
) -> object:
    return find_kind(
        name.partition(".")[0], computation_from(scalar, flags, mode), operands, (result,)
    )


def splat(element: Attribute, type: ShapedType) -> Attribute | None:
    return DenseElementsAttr(type, element) if type.has_static_shape else None


def construct(node: Node, parts: Sequence[Any], type: Type) -> Operation:
    """Build an op of a user's class from its operands, followed by its computed attributes."""
    cls, count = node.extra, len(node.operands)
    operands, computed = list(parts[:count]), iter(parts[count:])
    fields, arguments = cls._definition[1].by_name, {}
    for name, value in node.keywords.items():
        if isinstance(value, Node):
            value = next(computed)
            value = value if fields[name].codec.decode is None else value.to_python()
        arguments[name] = value
    for field in fields.values():
        if field.kind == FieldKind.OPERAND and not field.arity:
            arguments[field.name] = operands.pop(0)
        elif field.kind == FieldKind.OPERAND:
            later = sum(
                each.kind == field.kind for each in [*fields.values()][field.position + 1 :]
            )
            taken, operands = operands[: len(operands) - later], operands[len(operands) - later :]
            arguments[field.name] = taken if field.arity > 1 else next(iter(taken), None)
        elif field.kind == FieldKind.RESULT and field.is_positional:
            arguments[field.name] = type
    return cls(**arguments)  # type: ignore[no-any-return]


class WideMatch:
    """Computes a rule's constant terms for wide integers and unusual floats. No bits are known.

    `matched` has the value or attribute of each node of the pattern, and `settings` its flags and
    predicate.
    """

    def __init__(
        self, rule: Compiled, matched: list[Any], settings: list[int], types: list[Type]
    ) -> None:
        self._rule, self._matched, self._settings = rule, matched, settings
        self._types = [element_of(type) for type in types]

    def holds(self) -> bool:
        computed = [self._type(node.index) for node in self._rule.nodes if node.is_fixed]
        if any(getattr(type, "width", 0) > WIDEST_LISTED_ELEMENT for type in computed):
            return False  # such numbers could take megabytes
        for node in self._rule.nodes[: self._rule.matched]:
            if node.kind is Kind.CONSTANT:
                found, *expected = map(self.attribute, (node.index, *node.operands))
                if found is None or any(each is not found for each in expected):
                    return False
        return self._rule.condition == NONE or self.is_true(self._rule.condition)

    def is_true(self, index: int) -> bool:
        return self._value(index) is True

    def attribute(self, index: int) -> Attribute | None:
        value = self._value(index)
        return None if isinstance(value, Poison) else scalar_attribute(value, self._type(index))

    def _type(self, index: int) -> Type:
        return self._types[self._rule.nodes[index].slot.find().number]

    def _value(self, index: int) -> Any:
        node, type = self._rule.nodes[index], self._type(index)
        kind, first = node.kind, next(iter(node.operands), NONE)
        if not isinstance(type, NUMBER_TYPES):
            return _POISON
        if kind is Kind.OPERATION:
            return self._operation(node)
        if kind is Kind.CONSTANT:
            found = self._matched[index]
            number = uniform_value(getattr(found, "constant_attribute", found), type)
            return _POISON if number is None else number
        if kind in (Kind.INTEGER, Kind.FLOAT):
            return _exactly(node.extra, type)
        if kind is Kind.WIDTH:
            measured = self._type(first)
            is_number = isinstance(measured, NUMBER_TYPES)
            return _exactly(numbers_of(measured).width, type) if is_number else _POISON
        if kind is Kind.IS_DEFINED:
            return not isinstance(self._value(first), Poison)
        if kind is Kind.HAS_FLAGS:
            return self._settings[first] & node.flags == node.flags
        value = self._matched[first]
        if kind is Kind.ONE_USE:
            return isinstance(value, Value) and value.has_one_use
        if kind is Kind.IS_CONSTANT:
            return getattr(value, "constant_attribute", value) is not None
        return _exactly(int(kind is Kind.SIGN_BITS), type)

    def _operation(self, node: Node) -> Any:
        operands, scalar = list(map(self._value, node.operands)), node.term._detail
        if scalar in (Scalar.AND, Scalar.OR) and operands[0] is (scalar is Scalar.OR):
            return operands[0]
        mode = next(iter(node.modes.values()), 0)
        if node.mode_source != NONE:
            mode = node.modes[self._settings[node.mode_source] >> 16]
        flags = sum({flags for flags, _, _ in node.clauses})
        try:
            computation = computation_from(node.scalar, flags, mode)
            return computation.evaluate(operands, *map(self._type, (node.operands[0], node.index)))
        except InterpreterError:
            return _POISON


def _exactly(number: Any, type: Type) -> Any:
    numbers = numbers_of(type)
    if not isinstance(type, FloatType):
        fits = numbers.fits_signed(number) or numbers.fits_unsigned(number)
        return numbers.wrap(number) if fits else _POISON
    try:
        rounded = numbers.round(float(number))
    except InterpreterError:
        return _POISON
    return rounded if repr(float(rounded)) == repr(float(number)) else _POISON
