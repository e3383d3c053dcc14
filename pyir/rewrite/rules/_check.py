"""Checking a rule against every case at small widths."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pyir.ir import IntegerType, Type, f32, f64, i1, i64
from pyir.rewrite.rules._compiler import Compiled, Node, Sort
from pyir.rewrite.rules._rule import Rule
from pyir.rewrite.rules._terms import Kind
from pyir.scalars import Scalar
from pyir.scalars._computation import computation_from
from pyir.scalars._numbers import numbers_of

_WIDENING = {Scalar.ZERO_EXTEND.value, Scalar.SIGN_EXTEND.value, Scalar.FLOAT_EXTEND.value}
_NARROWING = {Scalar.TRUNCATE.value, Scalar.FLOAT_TRUNCATE.value}


class Counterexample(NamedTuple):
    """A case in which a rule changes the result. A value is a number, or "poison".

    `values` and `types` go by the names of the variables and constants. `after` may also be
    "undefined behaviour". `matched` is the pattern with the flags and predicates of this case.
    """

    values: dict[str, Any]
    types: dict[str, Type]
    matched: str
    before: Any
    after: Any

    def __str__(self) -> str:
        given = ", ".join(f"{key} = {self.values[key]} : {self.types[key]}" for key in self.values)
        return f"with {given}, {self.matched} is {self.before}, but the rule gives {self.after}"


def check_rule(
    rule: Rule, widths: Sequence[int] = (1, 2, 3, 4), *, max_cases: int = 1 << 22
) -> Counterexample | None:
    """Try a rule on all integers of these widths, with poison, flags and predicates.

    It is right if it keeps each result that is not poison, and adds no undefined behaviour. Floats
    are tried on sixteen special values. A choice of widths with more than `max_cases` is left out.
    Raises ValueError if the rule applied to no case, or has an op whose meaning is not stated.
    """
    if not isinstance(rule, Rule):
        raise TypeError(f"expected a rule, not {rule!r}")
    if not all(1 <= width <= 64 for width in widths):
        raise ValueError("the widths must be from 1 to 64")
    compiled, program = rule._compiled
    for node in compiled.nodes:
        if node.kind is Kind.USER_OP and node.scalar < 0:
            raise ValueError(f"{node.extra.__name__} does not say what it computes")
    applied = 0
    for types in _typings(compiled, widths):
        count, found = program.search(types, max_cases)
        if found is not None:
            return _counterexample(compiled, types, *found)
        applied += max(count, 0)
    if not applied:
        raise ValueError(f"rule '{rule.name}' applies to no case that was tried")
    return None


def _typings(rule: Compiled, widths: Sequence[int]) -> Iterator[list[Type]]:
    integers = [IntegerType(width) for width in widths]
    bound = {node.slot.find() for node in rule.nodes[: rule.matched]}
    choices: list[Sequence[Type]] = []
    for slot in rule.slots:
        if slot.sort is Sort.BOOLEANS or slot.fixed is i1:
            choices.append([i1])
        elif slot.sort is Sort.FLOATS:
            choices.append([f32, f64] if slot in bound else [f64])
        else:
            choices.append(integers if slot in bound or slot.fixed else [i64])
    casts = [node for node in rule.nodes if node.scalar >= 0 and not node.is_fixed]
    for types in itertools.product(*choices):
        if all(_is_valid(node, rule, types) for node in casts):
            yield list(types)


def _is_valid(node: Node, rule: Compiled, types: Sequence[Any]) -> bool:
    source = types[rule.nodes[node.operands[0]].slot.find().number].width
    target = types[node.slot.find().number].width
    if node.scalar == Scalar.BITCAST.value:
        return bool(source == target)
    if node.scalar in _WIDENING:
        return bool(source < target)
    return node.scalar not in _NARROWING or source > target


def _counterexample(
    rule: Compiled, types: list[Type], is_undefined: bool, rows: list[tuple[Any, int]]
) -> Counterexample:
    def type_of(node: Node) -> Type:
        return types[node.slot.find().number]

    def value_of(node: Node) -> Any:
        bits = rows[node.index][0]
        return "poison" if bits is None else numbers_of(type_of(node)).from_bits(bits)

    def text(node: Node) -> str:
        if node.scalar < 0:
            return repr(node.term)
        setting = rows[node.index][1]
        scalar, flags, predicate, _ = computation_from(node.scalar, setting & 0xFFFF, setting >> 16)
        words = [each.name.lower() for each in (scalar, predicate, *flags) if each and each.name]
        return f"{' '.join(words)}({', '.join(text(rule.nodes[each]) for each in node.operands)})"

    named = {
        repr(node.term): node
        for node in rule.nodes[: rule.matched]
        if node.term._kind in (Kind.VARIABLE, Kind.CONSTANT)
    }
    return Counterexample(
        {name: value_of(node) for name, node in named.items()},
        {name: type_of(node) for name, node in named.items()},
        text(rule.nodes[0]),
        value_of(rule.nodes[0]),
        "undefined behaviour" if is_undefined else value_of(rule.nodes[rule.result]),
    )
