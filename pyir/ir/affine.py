"""Affine expressions, maps and integer sets.

The operators simplify as MLIR's do, rule for rule, so that the same text gives the same map.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, Self

from pyir._storage._interned import Attribute, Interned
from pyir.ir._parameters import INT64_MAX, INT64_MIN, bounded, parameter
from pyir.ir.types import MemRefLayout

__all__ = ["AffineExpr", "AffineMapAttr", "IntegerSetAttr"]

_MAX_SIZE = 1_000_000
_MAX_INPUTS = 1_000_000
_MAX_NESTING = 1000
# The rules that recurse into a sum leave a larger one as it is.
_LARGEST_SPLIT_SUM = 256


class AffineExpr(Interned):
    """An expression over dimensions and symbols, built with `+ - * // %` and `ceil_div`.

    `kind` is "dim", "symbol" or "constant", with a `value`; or "+", "*", "floordiv", "ceildiv" or
    "mod", with a `left` and a `right`.
    """

    __slots__ = ()
    __match_args__ = ("kind",)
    kind: str = parameter(0, "What the expression is.")
    value: int | None = parameter(1, "The constant, or the position of the dimension or symbol.")
    left: AffineExpr = parameter(2, "The left operand, or None.")
    right: AffineExpr = parameter(3, "The right operand, or None.")
    _dims: int = parameter(4, "How many dimensions a map needs to hold the expression.")
    _symbols: int = parameter(5, "How many symbols it needs.")
    _divisor: int = parameter(6, "The largest number that is known to divide it.")
    _size: int = parameter(7, "How many terms and operators its text has.")
    _nesting: int = parameter(8, "How deep the parentheses of its text may nest.")

    def __new__(cls, *arguments: object) -> Self:
        raise TypeError("use AffineExpr.dim, AffineExpr.symbol or AffineExpr.constant")

    @staticmethod
    def dim(position: int) -> AffineExpr:
        """`d0`, `d1` and so on."""
        position = bounded(position, 0, _MAX_INPUTS - 1, "a dimension's position")
        return AffineExpr._intern("dim", position, None, None, position + 1, 0, 1, 1, 0)

    @staticmethod
    def symbol(position: int) -> AffineExpr:
        """`s0`, `s1` and so on."""
        position = bounded(position, 0, _MAX_INPUTS - 1, "a symbol's position")
        return AffineExpr._intern("symbol", position, None, None, 0, position + 1, 1, 1, 0)

    @staticmethod
    def constant(value: int) -> AffineExpr:
        """A 64-bit integer."""
        value = bounded(value, INT64_MIN, INT64_MAX, "an affine constant")
        return AffineExpr._intern("constant", value, None, None, 0, 0, abs(value), 1, 0)

    def __add__(self, other: AffineExpr | int) -> AffineExpr:
        return _add(self, _expression(other))

    def __radd__(self, other: int) -> AffineExpr:
        return self + other

    def __neg__(self) -> AffineExpr:
        return self * -1

    def __sub__(self, other: AffineExpr | int) -> AffineExpr:
        return self + -_expression(other)

    def __rsub__(self, other: int) -> AffineExpr:
        return -self + other

    def __mul__(self, other: AffineExpr | int) -> AffineExpr:
        return _multiply(self, _expression(other))

    def __rmul__(self, other: int) -> AffineExpr:
        return self * other

    def __floordiv__(self, other: AffineExpr | int) -> AffineExpr:
        return _divide("floordiv", self, _expression(other))

    def ceil_div(self, other: AffineExpr | int) -> AffineExpr:
        """The quotient, rounded up."""
        return _divide("ceildiv", self, _expression(other))

    def __mod__(self, other: AffineExpr | int) -> AffineExpr:
        return _remainder(self, _expression(other))

    def __str__(self) -> str:
        parts: list[str] = []
        pending: list[Any] = [self]
        while pending:
            if isinstance(item := pending.pop(), str):
                parts.append(item)
            else:
                pending += reversed(_spell(item))
        return "".join(parts)

    def __reduce__(self) -> tuple[Any, ...]:
        return _only_result, (AffineMapAttr(self._dims, self._symbols, [self]),)


def _only_result(map: AffineMapAttr) -> AffineExpr:
    """Pickles name this function."""
    return map.results[0]


def _expression(value: AffineExpr | int) -> AffineExpr:
    return value if isinstance(value, AffineExpr) else AffineExpr.constant(value)


def _constant(expression: AffineExpr) -> int | None:
    return expression.value if expression.kind == "constant" else None


def _constant_right(expression: AffineExpr, kind: str) -> int | None:
    """The c of `x <kind> c`."""
    return _constant(expression.right) if expression.kind == kind else None


def _fits(number: int) -> bool:
    return INT64_MIN <= number <= INT64_MAX


def _node(kind: str, left: AffineExpr, right: AffineExpr) -> AffineExpr:
    if kind in ("+", "*") and left.kind == right.kind and left.kind in ("dim", "symbol"):
        left, right = sorted((left, right), key=lambda leaf: leaf.value or 0)
    if kind == "*":
        divisor = left._divisor * right._divisor
    elif kind in ("+", "mod"):
        divisor = math.gcd(left._divisor, right._divisor)
    else:
        by = _constant(right)
        divisor = abs(left._divisor // by) if by and left._divisor % by == 0 else 1
    if (size := left._size + right._size + 1) > _MAX_SIZE:
        raise ValueError(f"an affine expression may have at most {_MAX_SIZE:,} parts")
    nesting = max(side._nesting + (kind != "+" and side.value is None) for side in (left, right))
    if nesting > _MAX_NESTING:
        raise ValueError("an affine expression may be nested 1,000 levels deep")
    inputs = max(left._dims, right._dims), max(left._symbols, right._symbols)
    return AffineExpr._intern(
        kind, None, left, right, *inputs, divisor if _fits(divisor) else 1, size, nesting
    )


def _add(left: AffineExpr, right: AffineExpr) -> AffineExpr:
    return _simpler_sum(left, right) or _node("+", left, right)


def _simpler_sum(left: AffineExpr, right: AffineExpr) -> AffineExpr | None:
    first, second = _constant(left), _constant(right)
    if first is not None and second is not None:
        return _expression(first + second) if _fits(first + second) else None
    if first is not None or (right._dims and not left._dims):
        return right + left
    if second == 0:
        return left
    offset = _constant_right(left, "+")
    if offset is not None and second is not None:
        return left.left + (offset + second) if _fits(offset + second) else None
    (term, factor), (other_term, other_factor) = _scaled(left), _scaled(right)
    if term is other_term and _fits(factor + other_factor):
        return term * (factor + other_factor)
    if offset is not None:
        return left.left + right + offset
    if (modulus := _modulus(left, right)) is not None:
        return left % modulus
    # The last term alone may be the dividend.
    if left.kind == "+" and right.kind == "*" and right.left.kind == "floordiv":
        is_large = left.right.kind == "+" and left.right._size > _LARGEST_SPLIT_SUM
        tail = None if is_large else _simpler_sum(left.right, right)
        return None if tail is None else left.left + tail
    return None


def _scaled(expression: AffineExpr) -> tuple[AffineExpr, int]:
    factor = _constant_right(expression, "*")
    return (expression, 1) if factor is None else (expression.left, factor)


def _modulus(dividend: AffineExpr, product: AffineExpr) -> AffineExpr | None:
    """The q, if `product` is `-(dividend floordiv q) * q`."""
    inner, factor = _scaled(product)
    if factor == -1 and inner.kind == "*":
        quotient, modulus = inner.left, inner.right
    elif INT64_MIN < factor < 0:
        quotient, modulus = inner, _expression(-factor)
    else:
        return None
    matches = quotient.kind == "floordiv" and (quotient.left, quotient.right) == (dividend, modulus)
    return modulus if matches else None


def _multiply(left: AffineExpr, right: AffineExpr) -> AffineExpr:
    first, second = _constant(left), _constant(right)
    if first is not None and second is not None:
        return _expression(first * second) if _fits(first * second) else _node("*", left, right)
    if left._dims and right._dims:
        raise ValueError("not affine: one side of a product must be constant or symbolic")
    if right._dims or first is not None:
        return _multiply(right, left)
    if second in (0, 1):
        return left if second else right
    factor = _constant_right(left, "*")
    if factor is not None and second is None:
        return left.left * right * factor
    if factor is not None and second is not None and _fits(factor * second):
        return left.left * (factor * second)
    return _node("*", left, right)


def _divide(kind: str, left: AffineExpr, right: AffineExpr) -> AffineExpr:
    if right._dims:
        raise ValueError(f"not affine: the right side of {kind} must be constant or symbolic")
    dividend, divisor = _constant(left), _constant(right)
    if not divisor:
        return _node(kind, left, right)
    if dividend is not None:
        quotient = dividend // divisor if kind == "floordiv" else -(-dividend // divisor)
        return _expression(quotient) if _fits(quotient) else _node(kind, left, right)
    if divisor == 1:
        return left
    factor = _constant_right(left, "*")
    if factor is not None and factor % divisor == 0 and _fits(factor // divisor):
        return left.left * (factor // divisor)
    is_sum = kind == "floordiv" and left.kind == "+" and left._size <= _LARGEST_SPLIT_SUM
    if is_sum and 0 in (left.left._divisor % divisor, left.right._divisor % divisor):
        return left.left // right + left.right // right
    return _node(kind, left, right)


def _remainder(left: AffineExpr, right: AffineExpr) -> AffineExpr:
    if right._dims:
        raise ValueError("not affine: the right side of mod must be constant or symbolic")
    modulus = _constant(right)
    while modulus is not None and modulus >= 1:
        if (dividend := _constant(left)) is not None:
            return _expression(dividend % modulus)
        if left._divisor % modulus == 0:
            return _expression(0)
        inner_modulus = _constant_right(left, "mod") or 0
        if left.kind == "+" and left.left._divisor % modulus == 0:
            left = left.right
        elif (left.kind == "+" and left.right._divisor % modulus == 0) or (
            inner_modulus >= 1 and inner_modulus % modulus == 0
        ):
            left = left.left
        else:
            break
    return _node("mod", left, right)


def _enclosed(expression: AffineExpr) -> list[Any]:
    return [expression] if expression.value is not None else ["(", expression, ")"]


def _spell(expression: AffineExpr) -> list[Any]:
    """One level of the text, with the operands left as they are."""
    kind, value, left, right = expression._parameters[:4]
    if value is not None:
        return [str(value) if kind == "constant" else f"{kind[0]}{value}"]
    if _constant_right(expression, "*") == -1:
        return ["-", *_enclosed(left)]
    if kind != "+":
        return [*_enclosed(left), f" {kind} ", *_enclosed(right)]
    term, factor = _scaled(right)
    if factor == -1:
        return [left, " - ", *(_enclosed(term) if term.kind == "+" else [term])]
    if factor < -1:
        return [left, " - ", *_enclosed(term), f" * {-factor}"]
    number = _constant(right)
    return [left, f" - {-number}"] if number is not None and number < 0 else [left, " + ", right]


class _OverInputs(Attribute):
    __slots__ = ()
    num_dims: int = parameter(0, "The number of dimensions.")
    num_symbols: int = parameter(1, "The number of symbols.")

    @classmethod
    def _over(
        cls, num_dims: int, num_symbols: int, expressions: tuple[AffineExpr, ...], *rest: object
    ) -> Self:
        dims = bounded(num_dims, 0, _MAX_INPUTS, "the number of dimensions")
        symbols = bounded(num_symbols, 0, _MAX_INPUTS, "the number of symbols")
        for expression in expressions:
            if expression._dims > dims or expression._symbols > symbols:
                raise ValueError(
                    f"{expression} uses more than {dims} dimensions or {symbols} symbols"
                )
        return cls._intern(dims, symbols, expressions, *rest)

    def _inputs(self) -> str:
        dims = ", ".join(f"d{position}" for position in range(self.num_dims))
        symbols = ", ".join(f"s{position}" for position in range(self.num_symbols))
        return f"({dims})[{symbols}]" if symbols else f"({dims})"


class AffineMapAttr(_OverInputs, MemRefLayout):
    """`affine_map<(d0)[s0] -> (d0 + s0)>`."""

    __slots__ = ()
    __match_args__ = ("num_dims", "num_symbols", "results")
    results: tuple[AffineExpr, ...] = parameter(2, "The expression for each result.")

    def __new__(
        cls, num_dims: int, num_symbols: int, results: Iterable[AffineExpr | int]
    ) -> AffineMapAttr:
        return AffineMapAttr._over(num_dims, num_symbols, tuple(map(_expression, results)))

    @classmethod
    def identity(cls, rank: int) -> Self:
        """`(d0, d1, ...) -> (d0, d1, ...)`."""
        rank = bounded(rank, 0, _MAX_INPUTS, "the number of dimensions")
        return cls(rank, 0, map(AffineExpr.dim, range(rank)))

    @property
    def is_identity(self) -> bool:
        """Whether the results are the dimensions, in order."""
        return len(self.results) == self.num_dims and all(
            result is AffineExpr.dim(position) for position, result in enumerate(self.results)
        )

    def _for_rank(self, rank: int) -> Self | None:
        if self.num_dims != rank:
            raise ValueError(f"the layout has {self.num_dims} dimensions, but the rank is {rank}")
        return None if self.is_identity else self

    def _body(self) -> str:
        return f"{self._inputs()} -> ({', '.join(map(str, self.results))})"


class IntegerSetAttr(_OverInputs):
    """`affine_set<(d0) : (d0 - 1 >= 0)>`.

    Each constraint is at least zero or, where `is_equality` has a true flag, equal to zero.
    """

    __slots__ = ()
    __match_args__ = ("num_dims", "num_symbols", "constraints", "is_equality")
    constraints: tuple[AffineExpr, ...] = parameter(2, "The expressions that are compared with 0.")
    is_equality: tuple[bool, ...] = parameter(3, "For each constraint, whether it is `== 0`.")

    def __new__(
        cls,
        num_dims: int,
        num_symbols: int,
        constraints: Iterable[AffineExpr | int],
        is_equality: Iterable[bool] | None = None,
    ) -> IntegerSetAttr:
        expressions = tuple(map(_expression, constraints))
        flags = (
            (False,) * len(expressions) if is_equality is None else tuple(map(bool, is_equality))
        )
        if len(flags) != len(expressions):
            raise ValueError("is_equality needs one flag for each constraint")
        return IntegerSetAttr._over(
            num_dims, num_symbols, expressions or (_expression(0),), flags or (True,)
        )

    def _body(self) -> str:
        pairs = zip(self.constraints, self.is_equality, strict=True)
        listed = ", ".join(f"{side} {'==' if equal else '>='} 0" for side, equal in pairs)
        return f"{self._inputs()} : ({listed})"
