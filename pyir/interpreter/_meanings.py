"""What ops do in the cases that the compiled loop leaves to Python.

Each function here returns a method: a function of the interpreter and of the op's operands.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import GeneratorType
from typing import Any, TypeAlias

from pyir.analysis import is_pure
from pyir.errors import InterpreterError, UndefinedResultError
from pyir.interpreter._buffers import Buffer
from pyir.interpreter._poison import poisons_in, refuse_poison, stamped
from pyir.interpreter._values import plain, shape_of, shaped
from pyir.ir import MemRefType, Operation, Region, RegionFlow, ReturnLike, Type, Value
from pyir.scalars import Computation, Poison, Scalar
from pyir.scalars._numbers import numbers_of

Method: TypeAlias = Callable[..., Any]


def refusing(reason: str) -> Method:
    def method(*_: object) -> None:
        raise InterpreterError(reason)

    return method


def own_method(op: Any, is_single: bool) -> Method:
    """`interpret` never sees poison, except in operands that the op only passes on."""
    passed: list[Value] = [value for edge in op.edges for value in edge.operands]
    if flow := RegionFlow.of(op):
        passed += flow.passed_values(op)
    if returns := ReturnLike.of(op):
        passed += returns.values(op)
    needed = list(enumerate(op.operands))
    for value in passed:  # the last of its uses, since conditions and bounds come first
        needed.remove(next(pair for pair in reversed(needed) if pair[1] is value))
    positions = [position for position, _ in needed]
    spreads = bool(op.results) and not op.regions and is_pure(op)

    def each_result(poison: Poison) -> Any:
        return poison if is_single else (poison,) * len(op.results)

    def method(interpreter: Any, *operands: Any) -> Any:
        for poison in poisons_in(map(operands.__getitem__, positions)):
            if spreads:
                return each_result(poison)
            refuse_poison([poison], op)
        try:
            outcome = op.interpret(interpreter, *operands)
        except UndefinedResultError as error:
            if not spreads or error.location is not None:
                raise
            outcome = each_result(Poison(str(error)))
        return outcome if type(outcome) is GeneratorType else stamped(outcome, op)

    return method


def computing(op: Operation, computation: Computation) -> Method:
    types = [operand.type for operand in op.operands]
    result_types = [result.type for result in op.results]

    only_passes_on = computation.scalar in (Scalar.SELECT, Scalar.FREEZE)

    def method(_: object, *operands: Any) -> Any:
        operands = operands if only_passes_on else tuple(map(plain, operands))
        shapes = dict.fromkeys(filter(None, map(shape_of, operands, types)))
        if len(shapes) > 1:
            listed = " and ".join(str(list(shape)) for shape in shapes)
            raise UndefinedResultError(f"the operands have the shapes {listed}")
        outcome = computation.evaluate(operands, types[0], result_types[0])
        results = outcome if len(result_types) > 1 else (outcome,)
        if shapes:
            results = tuple(
                shaped(*pair, *shapes) for pair in zip(results, result_types, strict=True)
            )
        return stamped(results, op)

    return method


def as_buffer(address: object) -> Buffer:
    if not isinstance(address, Buffer):
        raise InterpreterError(
            f"its address is a {type(address).__name__}, not a Buffer: "
            "make one with `Buffer.allocate(shape)`, and fill it with `assign`"
        )
    return address


def accessing(op: Operation, place: Sequence[Value], stored: Value | None) -> Method:
    """A load, or a store, at an address and its indices."""

    def method(interpreter: Any, *_: Any) -> Any:
        buffer, *indices = values = list(map(interpreter.value_of, place))
        refuse_poison(values, op)
        buffer = as_buffer(buffer)
        if stored is None:
            return stamped((buffer._load(indices),), op)
        buffer[indices] = interpreter.value_of(stored)
        return ()

    return method


def allocating(op: Operation, initial: Value | None, counts: Sequence[Value], heap: bool) -> Method:
    """A slot has the shape of its memref type, or else one dimension for each count."""
    type = op.result.type

    def method(interpreter: Any, *_: Any) -> Any:
        shape = list(map(interpreter.value_of, counts))
        refuse_poison(shape, op)
        if isinstance(type, MemRefType):
            sizes = iter(shape)
            shape = [next(sizes, 0) if size is None else size for size in type.shape]
        fill = None if initial is None else interpreter.value_of(initial)
        return (Buffer.allocate(shape, origin="heap" if heap else "stack", fill=fill),)

    return method


def freeing(op: Operation, address: Value) -> Method:
    def method(interpreter: Any, *_: Any) -> None:
        refuse_poison([buffer := interpreter.value_of(address)], op)
        as_buffer(buffer).free()

    return method


def counting(type: Type, body: Region, is_unsigned: bool) -> Method:
    """A counted loop, as a function of the interpreter, the three bounds and what is carried."""
    numbers = numbers_of(type)
    span = 1 << numbers.width

    def count(interpreter: Any, bounds: list[int], carried: Sequence[Any]) -> Any:
        lower, upper, step = [n % span if is_unsigned else numbers.signed(n) for n in bounds]
        if step <= 0 and lower < upper:
            raise InterpreterError(f"the step is {step}, but must be positive")
        for counter in range(lower, upper, max(step, 1)):
            carried = yield interpreter.enter(body, (numbers.wrap(counter), *carried))
        return tuple(carried)

    return count


def looping(op: Operation, bounds: list[Value], passed: Sequence[Value], count: Method) -> Method:
    """A counted loop whose counter is too wide for the compiled one."""

    def method(interpreter: Any, *_: Any) -> Any:
        refuse_poison(numbers := list(map(interpreter.value_of, bounds)), op)
        return count(interpreter, numbers, tuple(map(interpreter.value_of, passed)))

    return method
