"""What one op computes, and its results for given operands."""

# Annotations are not postponed here, because a NamedTuple would compile each of its own.

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pyir.errors import InterpreterError, UndefinedResultError
from pyir.ir import IntegerType, Operation, ShapedType, Type
from pyir.scalars._compute import decode
from pyir.scalars._constants import CONTAINERS, NUMBER_TYPES, element_of
from pyir.scalars._numbers import RoundingMode, numbers_of
from pyir.scalars._operations import (
    DIVISIONS,
    REASONS,
    SCALARS,
    FloatPredicate,
    Predicate,
    Scalar,
    ScalarFlag,
)

MODES: dict[Scalar, Any] = {
    Scalar.COMPARE: Predicate,
    Scalar.FCOMPARE: FloatPredicate,
    Scalar.FLOAT_TRUNCATE: RoundingMode,
}


class Poison:
    """The result of an op that has none, such as too long a shift. `reason` says why.

    It spreads to whatever is computed from it, and does harm only when something depends on it.
    """

    __slots__ = ("reason",)

    def __init__(self, reason: str = "it was given as poison") -> None:
        self.reason = reason

    def __repr__(self) -> str:
        return f"Poison({self.reason!r})"


class Computation(NamedTuple):
    """A scalar operation with its flags, and a comparison's predicate or a rounding mode."""

    scalar: Scalar
    flags: ScalarFlag = ScalarFlag.NONE
    predicate: Predicate | FloatPredicate | None = None
    rounding: RoundingMode | None = None

    def evaluate(self, operands: Sequence[Any], source: Type, target: Type | None = None) -> Any:
        """The result, or a tuple of two, for operands of type `source`. It touches no IR.

        `target` is the type of the first result, if that is another. For `SELECT`, `source` is the
        type of the condition. Values are as in the interpreter: a vector or a tensor is a flat
        tuple. Any value may be a `Poison`; undefined behaviour raises `UndefinedResultError`.
        """
        if len(operands) != self.scalar.operand_count:
            raise TypeError(f"{self.scalar.name} takes {self.scalar.operand_count} operands")
        target = target or source
        function = _scalar_function(self, element_of(source), element_of(target))
        if self.scalar is Scalar.BITCAST and _shape(source) != _shape(target):
            raise InterpreterError("a bitcast that changes the shape is not supported")
        if not isinstance(source, CONTAINERS):
            return function(*operands)
        counts = {len(each) for each in operands if not isinstance(each, Poison)}
        if len(counts) > 1:
            raise UndefinedResultError("the operands differ in their number of elements")
        if not counts and not source.has_static_shape:
            return function(*operands)
        count = counts.pop() if counts else source.num_elements
        columns = [(each,) * count if isinstance(each, Poison) else each for each in operands]
        rows = tuple(map(function, *columns))
        if self.scalar.result_count == 1:
            return rows
        return tuple(row[0] for row in rows), tuple(row[1] for row in rows)


def _shape(type: Type) -> object:
    return type.shape if isinstance(type, CONTAINERS) and type.has_static_shape else None


def _select(condition: Any, true: Any, false: Any) -> Any:
    return condition if isinstance(condition, Poison) else true if condition else false


@lru_cache(maxsize=1024)
def _scalar_function(computation: Computation, source: Type, target: Type) -> Callable[..., Any]:
    from pyir.scalars._arithmetic import Context, PoisonError, compute  # building IR needs none

    scalar, flags, predicate, rounding = computation
    if scalar is Scalar.SELECT:
        return _select
    if scalar is Scalar.FREEZE:
        zero = numbers_of(source).from_bits(0) if isinstance(source, NUMBER_TYPES) else 0
        return lambda value: zero if isinstance(value, Poison) else value
    for each in (source, target):
        if not isinstance(each, NUMBER_TYPES):
            what = "a cast of a memref" if isinstance(each, ShapedType) else f"arithmetic on {each}"
            raise InterpreterError(f"{what} is not supported")
    if predicate is None and scalar in (Scalar.COMPARE, Scalar.FCOMPARE):
        raise ValueError(f"{scalar.name} needs a predicate")
    mode, numbers = predicate or rounding, numbers_of(source)
    context = Context(scalar, flags, mode, numbers, numbers_of(target), source, target)
    from_unsigned, to_unsigned = (
        isinstance(type, IntegerType) and type.signed is False for type in (source, target)
    )

    def function(*operands: Any) -> Any:
        if Poison in map(type, operands):
            return _spread(scalar, operands)
        try:
            result = compute(context, *(map(numbers.wrap, operands) if from_unsigned else operands))
        except PoisonError as error:
            return _each_result(scalar, Poison(*error.args))
        if to_unsigned and isinstance(result, tuple):
            return tuple(each if each is True else context.target.unsigned(each) for each in result)
        return context.target.unsigned(result) if to_unsigned else result

    return function


def _each_result(scalar: Scalar, poison: Poison) -> Any:
    return poison if scalar.result_count == 1 else (poison, poison)


def _spread(scalar: Scalar, operands: Sequence[Any]) -> Any:
    if scalar in DIVISIONS and isinstance(operands[1], Poison):
        raise UndefinedResultError(f"{REASONS['DIVISION_BY_POISON']}: {operands[1].reason}")
    if scalar in DIVISIONS and not operands[1]:
        raise UndefinedResultError(REASONS["DIVISION_BY_ZERO"])
    return _each_result(scalar, next(each for each in operands if isinstance(each, Poison)))


@lru_cache(maxsize=1024)
def computation_from(scalar: int, flags: int, mode: int) -> Computation:
    """The inverse of `numbers_from`."""
    operation, kind = SCALARS[scalar], MODES.get(SCALARS[scalar])
    if kind is RoundingMode:
        return Computation(operation, ScalarFlag(flags), None, kind(mode) if mode else None)
    return Computation(operation, ScalarFlag(flags), kind and kind(mode))


def numbers_from(computation: Computation) -> tuple[int, int, int]:
    """The scalar, flags and mode, as the kernels have them."""
    mode = computation.predicate or computation.rounding
    return computation.scalar.value, computation.flags.value, 0 if mode is None else mode.value


def computation_of(op: Operation) -> Computation | None:
    """What an op with the `Computes` trait computes. None for any other op."""
    decoded = decode(op)
    return None if decoded is None else computation_from(*decoded)


def evaluate(op: Operation, *operands: Any) -> Any:
    """What `op` would give if its operands had these values. See `Computation.evaluate`."""
    computation = computation_of(op)
    if computation is None:
        raise InterpreterError(f"'{op.name}' does not say what it computes")
    return computation.evaluate(operands, op.operands[0].type, op.results[0].type)
