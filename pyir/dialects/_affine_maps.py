"""Evaluating affine expressions: over other expressions, over numbers, and as arith ops."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from pyir.dialects import arith
from pyir.errors import InterpreterError
from pyir.ir import AffineExpr, AffineMapAttr, ArrayAttr, Value, index

_T = TypeVar("_T")

_OPERATORS: dict[str, Callable[[AffineExpr, AffineExpr], AffineExpr]] = {
    "+": operator.add,
    "*": operator.mul,
    "floordiv": operator.floordiv,
    "ceildiv": AffineExpr.ceil_div,
    "mod": operator.mod,
}


def holds_maps(array: ArrayAttr) -> bool:
    """An array of affine maps."""
    return all(isinstance(item, AffineMapAttr) for item in array)


def parts_of(expressions: Iterable[AffineExpr]) -> list[AffineExpr]:
    """Each distinct part of the expressions, after its own parts."""
    done: dict[AffineExpr, None] = {}
    pending = list(expressions)[::-1]
    while pending:
        top = pending[-1]
        sides = () if top.value is not None else (top.right, top.left)
        if missing := [side for side in sides if side not in done]:
            pending += missing
        else:
            done[pending.pop()] = None
    return list(done)


def evaluate(
    expressions: Sequence[AffineExpr],
    leaf: Callable[[AffineExpr], _T],
    combine: Callable[[str, _T, _T], _T],
) -> list[_T]:
    """The expressions, with `leaf` for each input or constant and `combine` for each operator."""
    known: dict[AffineExpr, _T] = {}
    for part in parts_of(expressions):
        if part.value is None:
            known[part] = combine(part.kind, known[part.left], known[part.right])
        else:
            known[part] = leaf(part)
    return [known[expression] for expression in expressions]


def input_position(leaf: AffineExpr, num_dims: int) -> int:
    """Where a dimension or symbol is in a list of all the dimensions and then all the symbols."""
    return (leaf.value or 0) + (num_dims if leaf.kind == "symbol" else 0)


def substitute(
    expressions: Sequence[AffineExpr], num_dims: int, inputs: Sequence[AffineExpr]
) -> list[AffineExpr]:
    """The expressions with other `inputs` in place of their dimensions and symbols."""
    return evaluate(
        expressions,
        lambda leaf: leaf if leaf.kind == "constant" else inputs[input_position(leaf, num_dims)],
        lambda kind, left, right: _OPERATORS[kind](left, right),
    )


def _compute(kind: str, left: int, right: int) -> int:
    if kind in ("+", "*"):
        number = left + right if kind == "+" else left * right
        return (number + (1 << 63)) % (1 << 64) - (1 << 63)
    if right <= 0:
        raise InterpreterError(f"the right side of {kind} is {right}, but must be positive")
    return (
        left % right
        if kind == "mod"
        else left // right
        if kind == "floordiv"
        else -(-left // right)
    )


def numbers_for(
    expressions: Sequence[AffineExpr], num_dims: int, inputs: Sequence[int]
) -> list[int]:
    """What the expressions come to for these inputs, in 64 bits."""

    def leaf(part: AffineExpr) -> int:
        return (
            part.value or 0 if part.kind == "constant" else inputs[input_position(part, num_dims)]
        )

    return evaluate(expressions, leaf, _compute)


def may_trap(expressions: Iterable[AffineExpr]) -> bool:
    """Whether something is divided by anything but a positive constant."""
    return any(
        part.right.kind != "constant" or (part.right.value or 0) <= 0
        for part in parts_of(expressions)
        if part.kind in ("floordiv", "ceildiv", "mod")
    )


def is_projection(map: AffineMapAttr, *, zeros: bool = False) -> bool:
    """Whether the results are distinct dimensions, or with `zeros` also the constant 0."""
    dims = [each for each in map.results if not (zeros and each is AffineExpr.constant(0))]
    is_plain = all(each.kind == "dim" for each in dims) and not map.num_symbols
    return is_plain and len(set(dims)) == len(dims)


def projection(num_dims: int, positions: Iterable[int]) -> AffineMapAttr:
    return AffineMapAttr(num_dims, 0, map(AffineExpr.dim, positions))


def build_constant(number: int) -> Value:
    return arith.Constant(number, index).result


def _build_rounded(kind: str, dividend: Value, divisor: Value) -> Value:
    """The divisor is positive. arith's division rounds towards zero, so its answer is adjusted."""
    remainder, zero = arith.RemSI(dividend, divisor), build_constant(0)
    overshoots = arith.CmpIPredicate.SGT if kind == "ceildiv" else arith.CmpIPredicate.SLT
    is_off = arith.CmpI(overshoots, remainder, zero)
    if kind == "mod":
        return arith.Select(is_off, arith.AddI(remainder, divisor), remainder).result
    quotient = arith.DivSI(dividend, divisor)
    adjusted = arith.AddI(quotient, build_constant(1 if kind == "ceildiv" else -1))
    return arith.Select(is_off, adjusted, quotient).result


def build_operator(kind: str, left: Value, right: Value) -> Value:
    """Build one operator of an affine expression from arith ops."""
    if kind == "+":
        return arith.AddI(left, right).result
    return arith.MulI(left, right).result if kind == "*" else _build_rounded(kind, left, right)


def build_expressions(
    expressions: Sequence[AffineExpr], num_dims: int, inputs: Sequence[Value]
) -> list[Value]:
    """Build arith ops that compute the expressions, at the insertion point."""

    def leaf(part: AffineExpr) -> Value:
        if part.kind == "constant":
            return build_constant(part.value or 0)
        return inputs[input_position(part, num_dims)]

    return evaluate(expressions, leaf, build_operator)
