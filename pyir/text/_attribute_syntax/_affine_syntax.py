"""Reads what is between the angle brackets of `affine_map<...>` and `affine_set<...>`."""

from __future__ import annotations

import operator
from collections.abc import Callable

from pyir.ir.affine import _MAX_NESTING, AffineExpr, AffineMapAttr, IntegerSetAttr
from pyir.ir.parametrized import AttributeReader
from pyir.text._attribute_syntax._builtin_syntax import read_list

_Operation = Callable[[AffineExpr, AffineExpr], AffineExpr]

# Each operator's precedence. An opening parenthesis waits on the stack with the lowest.
_OPERATORS: dict[str, tuple[int, _Operation]] = {
    "+": (1, operator.add),
    "-": (1, operator.sub),
    "*": (2, operator.mul),
    "floordiv": (2, operator.floordiv),
    "ceildiv": (2, AffineExpr.ceil_div),
    "mod": (2, operator.mod),
}
_PARENTHESIS, _NEGATION = 0, 3


def read_map(reader: AttributeReader) -> AffineMapAttr:
    """`(d0)[s0] -> (d0 + s0)`."""
    names, counts = _read_inputs(reader, "->")
    return AffineMapAttr(*counts, read_list(reader, ")", lambda: _read_expression(reader, names)))


def read_set(reader: AttributeReader) -> IntegerSetAttr:
    """`(d0)[s0] : (d0 >= s0)`."""
    names, counts = _read_inputs(reader, ":")

    def read_constraint() -> tuple[AffineExpr, bool]:
        left = _read_expression(reader, names)
        relation = next(filter(reader.accept, "><="), None)
        if relation is None or not reader.accept("="):
            raise reader.error("expected '>=', '<=' or '=='")
        right = _read_expression(reader, names)
        return right - left if relation == "<" else left - right, relation == "="

    pairs = read_list(reader, ")", read_constraint)
    return IntegerSetAttr(*counts, [pair[0] for pair in pairs], [pair[1] for pair in pairs])


def _read_inputs(
    reader: AttributeReader, separator: str
) -> tuple[dict[str, AffineExpr], tuple[int, int]]:
    names: dict[str, AffineExpr] = {}

    def declare(expression: AffineExpr) -> None:
        start = reader.position
        if (name := reader.keyword()) in names:
            raise reader.error(f"redefinition of {name[:80]!r}", start)
        names[name] = expression

    reader.expect("(")
    read_list(reader, ")", lambda: declare(AffineExpr.dim(len(names))))
    dims = len(names)
    if reader.accept("["):
        read_list(reader, "]", lambda: declare(AffineExpr.symbol(len(names) - dims)))
    reader.expect(separator)
    reader.expect("(")
    return names, (dims, len(names) - dims)


def _read_expression(reader: AttributeReader, names: dict[str, AffineExpr]) -> AffineExpr:
    def read_input() -> AffineExpr:
        start = reader.position
        if (name := reader.keyword()) not in names:
            raise reader.error(f"{name[:80]!r} is not a dimension or a symbol here", start)
        return names[name]

    return read_affine_expression(reader, read_input)


def read_affine_expression(
    reader: AttributeReader, read_input: Callable[[], AffineExpr]
) -> AffineExpr:
    """Read an affine expression in a hook. `read_input` reads each word or `%value` in it."""
    # Operator precedence, with a stack of (precedence, operation, left operand).
    waiting: list[tuple[int, _Operation, AffineExpr]] = []
    minus_one = AffineExpr.constant(-1)
    open_count = 0
    while True:
        while prefix := next(filter(reader.accept, "(-"), None):
            waiting.append((_PARENTHESIS if prefix == "(" else _NEGATION, operator.mul, minus_one))
            open_count += prefix == "("
            if open_count > _MAX_NESTING:
                raise reader.error("parentheses may be nested 1,000 levels deep")
        is_input = reader.at_keyword() or reader.peek("%")
        value = read_input() if is_input else AffineExpr.constant(reader.integer())
        while True:
            token = next(filter(reader.accept, _OPERATORS), None)
            precedence, operation = _OPERATORS[token or "+"]
            while waiting and waiting[-1][0] >= precedence:
                _, earlier, left = waiting.pop()
                value = earlier(left, value)
            if token is not None:
                waiting.append((precedence, operation, value))
                break
            if not waiting:
                return value
            reader.expect(")")
            waiting.pop()
            open_count -= 1
