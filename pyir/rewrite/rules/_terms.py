"""Terms: the expressions in which a rule's pattern, replacement and condition are written."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import Any, NoReturn, TypeAlias

from pyir.errors import DefinitionError
from pyir.ir import Op
from pyir.scalars import FloatPredicate, Predicate, Scalar, ScalarFlag

_Operand: TypeAlias = "Term | int | float"
_AnyPredicate: TypeAlias = Predicate | FloatPredicate


class Kind(IntEnum):
    """Mirrors `NodeKind` in `_engine.pyx`."""

    VARIABLE, CONSTANT, SAME, ATTRIBUTE, OPERATION, USER_OP, INTEGER, FLOAT, WIDTH = range(9)
    KNOWN_ZEROS, KNOWN_ONES, SIGN_BITS, ONE_USE, IS_CONSTANT, HAS_FLAGS, IS_DEFINED = range(9, 16)


_VARYING = (Kind.VARIABLE, Kind.USER_OP)


def _operator(scalar: Scalar, *, reflected: bool = False) -> Callable[[Term, _Operand], Term]:
    def method(self: Term, other: _Operand) -> Term:
        return Term(Kind.OPERATION, scalar, (other, self) if reflected else (self, other))

    return method


def _comparison(predicate: Predicate) -> Callable[[Term, Any], Term]:
    return lambda self, other: compare(predicate, self, other)


class Term:
    """A value in a rule. Python's operators make integer operations, and read numbers as signed.

    A term in which nothing is a variable is computed when the rule is tried, and builds no op. If
    it comes out as poison, the rule does not apply.
    """

    __slots__ = ("_clauses", "_detail", "_is_fixed", "_kind", "_operands", "_options")

    def __init__(
        self,
        kind: Kind,
        detail: Any,
        operands: tuple[_Operand, ...] = (),
        options: Mapping[str, Any] | None = None,
        clauses: tuple[Any, ...] = (),
    ) -> None:
        if type(kind) is not Kind:
            raise TypeError("terms are made by `variables`, `constants`, `term` and the operators")
        self._kind, self._detail, self._clauses = kind, detail, clauses
        self._operands, self._options = tuple(map(as_term, operands)), options or {}
        self._is_fixed: bool = kind not in _VARYING  # whether it is a constant term
        if kind is Kind.OPERATION:
            self._is_fixed = False not in [each._is_fixed for each in self._operands]

    def having(self, flags: ScalarFlag, *, when: Term | None = None) -> Term:
        """In a pattern, the op must have these flags. In a replacement, it gets them."""
        return self._with_clause(flags, when, None)

    def keeping(
        self, flags: ScalarFlag, *, of: Term | None = None, when: Term | None = None
    ) -> Term:
        """The new op gets each of these flags that `of` has, or else all matched ops that could."""
        return self._with_clause(flags, when, ... if of is None else of)

    def _with_clause(self, flags: ScalarFlag, when: Term | None, source: object) -> Term:
        if self._kind is not Kind.OPERATION or flags not in self._detail.possible_flags:
            raise DefinitionError(f"{self} cannot have the flags {flags!r}")
        clauses = (*self._clauses, (flags, when, source))
        return Term(self._kind, self._detail, self._operands, self._options, clauses)

    def has(self, flags: ScalarFlag) -> Term:
        """The condition that the op which this term matched has these flags."""
        return Term(Kind.HAS_FLAGS, flags, (self,))

    def in_order(self) -> Term:
        """The same term, matched only with its operands as written, even if they commute."""
        options = {**self._options, "_in_order": True}
        return Term(self._kind, self._detail, self._operands, options, self._clauses)

    def like(self, other: Term) -> Term:
        """The same term, with the type of another. It is needed where nothing else gives one."""
        options = {**self._options, "_like": as_term(other)}
        if self._kind in (Kind.VARIABLE, Kind.CONSTANT):
            raise DefinitionError(f"the type of {self} comes from where it is matched")
        return Term(self._kind, self._detail, self._operands, options, self._clauses)

    __add__, __radd__ = _operator(Scalar.ADD), _operator(Scalar.ADD, reflected=True)
    __sub__, __rsub__ = _operator(Scalar.SUB), _operator(Scalar.SUB, reflected=True)
    __mul__, __rmul__ = _operator(Scalar.MUL), _operator(Scalar.MUL, reflected=True)
    __and__, __rand__ = _operator(Scalar.AND), _operator(Scalar.AND, reflected=True)
    __or__, __ror__ = _operator(Scalar.OR), _operator(Scalar.OR, reflected=True)
    __xor__, __rxor__ = _operator(Scalar.XOR), _operator(Scalar.XOR, reflected=True)
    __lshift__, __rlshift__ = _operator(Scalar.SHL), _operator(Scalar.SHL, reflected=True)
    __rshift__, __rrshift__ = _operator(Scalar.SHR_S), _operator(Scalar.SHR_S, reflected=True)
    __lt__, __le__ = _comparison(Predicate.SLT), _comparison(Predicate.SLE)
    __gt__, __ge__ = _comparison(Predicate.SGT), _comparison(Predicate.SGE)

    def __eq__(self, other: object) -> Term:  # type: ignore[override]
        return compare(Predicate.EQ, self, as_term(other))

    def __ne__(self, other: object) -> Term:  # type: ignore[override]
        return compare(Predicate.NE, self, as_term(other))

    __hash__ = object.__hash__

    def __neg__(self) -> Term:
        return 0 - self

    def __invert__(self) -> Term:
        return self ^ -1

    def __bool__(self) -> NoReturn:
        raise TypeError("a term has no truth value: join conditions with &, | and ~")

    def __repr__(self) -> str:
        kind, detail = self._kind, self._detail
        if not self._operands and kind is not Kind.USER_OP:
            return str(detail)
        name = detail.__name__ if kind is Kind.USER_OP else kind.name.lower()
        name = detail.name.lower() if kind is Kind.OPERATION else name
        parts = [str(self._options["_predicate"])] if "_predicate" in self._options else []
        parts += map(repr, self._operands)
        parts += [f"{key}={value}" for key, value in self._options.items() if key[0] != "_"]
        flags = "".join(f" {str(flags.name).lower()}" for flags, _, _ in self._clauses)
        return f"{name}{flags}({', '.join(parts)})"


def as_term(operand: object) -> Term:
    if isinstance(operand, Term):
        return operand
    if isinstance(operand, float):
        return Term(Kind.FLOAT, operand)
    if isinstance(operand, int) and -(1 << 63) <= operand < 1 << 63:
        return Term(Kind.INTEGER, int(operand))
    raise DefinitionError(f"expected a term, a float or an int of 64 bits, not {operand!r}")


def variables(names: str) -> tuple[Term, ...]:
    """A term for each name. It matches any value, and the same one wherever it appears."""
    return tuple(Term(Kind.VARIABLE, name) for name in str.split(names))


def constants(names: str) -> tuple[Term, ...]:
    """A term for each name. It matches a constant number, or a vector or tensor full of one."""
    return tuple(Term(Kind.CONSTANT, name) for name in str.split(names))


def term(kind: Scalar | type[Op], /, *operands: _Operand, **attributes: object) -> Term:
    """Any scalar operation, or an op of your own class, with one result.

    Keywords name a class's attribute fields. Each is a value, or for a number a constant term.
    """
    if isinstance(kind, Scalar):
        if attributes or len(operands) != kind.operand_count or kind.result_count != 1:
            raise DefinitionError(
                f"{kind.name} takes {kind.operand_count} operand(s), and a term has one result"
            )
        if kind in (Scalar.COMPARE, Scalar.FCOMPARE):
            raise DefinitionError("a comparison needs a predicate: use compare")
        return Term(Kind.OPERATION, kind, operands)
    if not isinstance(kind, type) or getattr(kind, "_definition", None) is None:
        raise DefinitionError(f"expected a Scalar or an op class with a name, not {kind!r}")
    return Term(Kind.USER_OP, kind, operands, attributes)


_MIRRORED = {"LT": "GT", "LE": "GE", "GT": "LT", "GE": "LE"}
_NEGATED = {"EQ": "NE", "NE": "EQ", "LT": "GE", "GE": "LT", "LE": "GT", "GT": "LE"}
_OPPOSITES = {"ORD": "UNO", "UNO": "ORD", "TRUE": "FALSE", "FALSE": "TRUE"}


def _respelt(predicate: Any, relations: Mapping[str, str]) -> Any:
    name = predicate.name
    return type(predicate)[name[:-2] + relations.get(name[-2:], name[-2:])]


def mirrored(predicate: _AnyPredicate) -> Any:
    return _respelt(predicate, _MIRRORED)


def _negated(predicate: _AnyPredicate) -> Any:
    if isinstance(predicate, Predicate):
        return _respelt(predicate, _NEGATED)
    name = predicate.name
    return FloatPredicate[_OPPOSITES.get(name) or "OU"[name[0] == "O"] + _NEGATED[name[1:]]]


class Predicates:
    """Matches any of these predicates in a `compare`, and stands for that one elsewhere.

    They are all for integers or all for floats; a str holds the names of some for integers.
    """

    def __init__(self, *choices: _AnyPredicate | str) -> None:
        listed: list[Any] = []
        for each in choices:
            words = each.upper().split() if isinstance(each, str) else None
            listed += [each] if words is None else map(Predicate.__members__.get, words)
        if {type(each) for each in listed} not in ({Predicate}, {FloatPredicate}):
            raise DefinitionError(f"expected predicates of one kind, not {choices!r}")
        self._origin, self._table = self, {each: each for each in listed}

    def __str__(self) -> str:
        return "|".join(each.name.lower() for each in self._table.values())

    def _mapped(self, function: Callable[[Any], Any]) -> Predicates:
        derived = Predicates(*self._table)
        derived._origin = self._origin
        derived._table = {matched: function(each) for matched, each in self._table.items()}
        return derived

    @property
    def negated(self) -> Predicates:
        """The predicate that holds exactly when this one does not."""
        return self._mapped(_negated)

    @property
    def mirrored(self) -> Predicates:
        """The predicate that gives the same answer for the operands in the other order."""
        return self._mapped(mirrored)

    @property
    def unsigned(self) -> Predicates:
        """The same relation, between unsigned numbers."""
        return self._mapped(lambda each: type(each)[each.name.replace("S", "U")])


def compare(predicate: Predicates | _AnyPredicate | str, a: _Operand, b: _Operand) -> Term:
    """A comparison: `compare("ult", x, y)`, `compare(FloatPredicate.OLT, x, y)`."""
    choices = predicate if isinstance(predicate, Predicates) else Predicates(predicate)
    is_integer = isinstance(next(iter(choices._table)), Predicate)
    scalar = Scalar.COMPARE if is_integer else Scalar.FCOMPARE
    return Term(Kind.OPERATION, scalar, (a, b), {"_predicate": choices})


def equal(a: _Operand, b: _Operand) -> Term:
    """Whether two integers are equal."""
    return compare(Predicate.EQ, a, b)


def not_equal(a: _Operand, b: _Operand) -> Term:
    """Whether two integers differ."""
    return compare(Predicate.NE, a, b)


def select(condition: _Operand, true: _Operand, false: _Operand) -> Term:
    """One of two values."""
    return Term(Kind.OPERATION, Scalar.SELECT, (condition, true, false))


def _unary(kind: Kind, scalar: Scalar | None, doc: str = "") -> Callable[[_Operand], Term]:
    def function(a: _Operand) -> Term:
        return Term(kind, scalar, (a,))

    function.__name__ = function.__qualname__ = (scalar or kind).name.lower()
    function.__doc__ = doc or f"A term for `{scalar}`."
    return function


def _binary(scalar: Scalar) -> Callable[[_Operand, _Operand], Term]:
    def function(a: _Operand, b: _Operand) -> Term:
        return Term(Kind.OPERATION, scalar, (a, b))

    function.__name__ = function.__qualname__ = scalar.name.lower()
    function.__doc__ = f"A term for `{scalar}`."
    return function


add, sub, mul = map(_binary, (Scalar.ADD, Scalar.SUB, Scalar.MUL))
div_s, div_u, rem_s, rem_u = map(_binary, (Scalar.DIV_S, Scalar.DIV_U, Scalar.REM_S, Scalar.REM_U))
shl, shr_s, shr_u = map(_binary, (Scalar.SHL, Scalar.SHR_S, Scalar.SHR_U))
min_s, min_u, max_s, max_u = map(_binary, (Scalar.MIN_S, Scalar.MIN_U, Scalar.MAX_S, Scalar.MAX_U))
fadd, fsub, fmul, fdiv = map(_binary, (Scalar.FADD, Scalar.FSUB, Scalar.FMUL, Scalar.FDIV))
fneg, zero_extend, sign_extend, truncate, count_ones, trailing_zeros = (
    _unary(Kind.OPERATION, Scalar[name])
    for name in ["FNEG", "ZERO_EXTEND", "SIGN_EXTEND", "TRUNCATE", "COUNT_ONES", "TRAILING_ZEROS"]
)
resize_s, resize_u = (
    _unary(Kind.OPERATION, scalar, "A cast of an index. A new one extends, truncates or is none.")
    for scalar in (Scalar.RESIZE_S, Scalar.RESIZE_U)
)

width = _unary(Kind.WIDTH, None, "The number of bits in the type of a term, or in its elements.")
known_zeros = _unary(Kind.KNOWN_ZEROS, None, "A mask of bits that are always 0 in a matched value.")
known_ones = _unary(Kind.KNOWN_ONES, None, "A mask of bits that are always 1 in a matched value.")
sign_bits = _unary(Kind.SIGN_BITS, None, "How many high bits of a matched value are always equal.")
one_use = _unary(Kind.ONE_USE, None, "The condition that a matched value has no other use.")
is_constant = _unary(Kind.IS_CONSTANT, None, "The condition that a matched value is any constant.")
is_defined = _unary(Kind.IS_DEFINED, None, "The condition that a constant term is not poison.")
