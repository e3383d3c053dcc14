"""An op's facts, read as an `interpret` method."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from pyir.errors import InterpreterError, UndefinedResultError
from pyir.interpreter import _meanings
from pyir.interpreter._machine import Interpreter, Steps
from pyir.interpreter._poison import poisons_in
from pyir.ir import (
    BranchOn,
    CallLike,
    FreesSlot,
    Loads,
    LoopLike,
    Operation,
    Region,
    RegionFlow,
    ReturnLike,
    Stores,
    Value,
)
from pyir.ir._control_table import bounds_of
from pyir.scalars import computation_of

_Take = Callable[[Iterable[Value | None]], list[Any]]


def interpret_by_facts(op: Operation, interpreter: Interpreter, /, *operands: Any) -> Any:
    """What an `interpret` method would return if it did just what the facts of `op` say.

    A method of your own can fall back on it, with the operands that it was given or with others.
    """
    if not isinstance(op, Operation):
        raise TypeError(f"expected an op, not {type(op).__name__}")
    if len(operands) != len(op.operands):
        raise TypeError(f"'{op.name}' has {len(op.operands)} operands, not {len(operands)}")
    unread: dict[Value, list[Any]] = {}
    for value, given in zip(op.operands, operands, strict=True):
        unread.setdefault(value, []).append(given)

    def take(values: Iterable[Value | None]) -> list[Any]:
        """One value may be several operands, so they are to be asked for in order."""
        lists = [unread[value] for value in values if value is not None]
        return [each.pop(0) if len(each) > 1 else each[0] for each in lists]

    if (computation := computation_of(op)) is not None:
        results = _meanings.computing(op, computation)(interpreter, *operands)
        for poison in poisons_in(results):
            raise UndefinedResultError(str(poison.reason))
        return results[0] if len(results) == 1 else results
    if call := CallLike.of(op):
        callee = call.callee(op)
        function = take([callee])[0] if isinstance(callee, Value) else call.resolve(op)
        if function is None:
            raise InterpreterError(f"there is no function {callee}")
        return _call(interpreter, function, take(call.arguments(op)))
    if flow := RegionFlow.of(op):
        return _run_regions(op, interpreter, flow, take)
    if op.edges:
        return op.edges[_choice(op, take)]
    return _access_memory(op, take)


def _choice(op: Operation, take: _Take) -> int:
    facts = BranchOn.of(op)
    if facts is None or (condition := facts.condition(op)) is None:
        return 0
    if (choice := facts.choice(op, number := take([condition])[0])) is None:
        raise InterpreterError(f"it cannot choose by {number!r}")
    return choice


def _look_up(given: dict[Any, Any], values: Iterable[Value | None]) -> list[Any]:
    return [given[value] for value in values]


def _call(interpreter: Interpreter, function: Operation, arguments: list[Any]) -> Steps:
    return (yield interpreter.enter(function, arguments))


def _run_regions(op: Operation, interpreter: Interpreter, flow: RegionFlow, take: _Take) -> Steps:
    if (loop := LoopLike.of(op)) and (counter := bounds_of(op)):
        *bounds, is_unsigned = counter
        count = _meanings.counting(bounds[0].type, loop.regions(op)[0], is_unsigned)
        return (yield from count(interpreter, take(bounds), take(flow.passed_values(op))))
    region: Region | None = flow.targets(op)[_choice(op, take)]
    values = take(flow.passed_values(op))
    while region is not None and region.blocks:
        values, choice = list((yield interpreter.enter(region, values))), 0
        if len(targets := flow.targets(op, region)) > 1:
            last = region.entry_block.terminator if len(region.blocks) == 1 else None
            if last is None or (returns := ReturnLike.of(last)) is None:
                raise InterpreterError("nothing says where control goes after its region")
            given = dict(zip(last.operands, values, strict=True))
            choice = _choice(last, partial(_look_up, given))
            values = [given[value] for value in returns.values(last)]
        region = targets[choice]
    return tuple(values)


def _access_memory(op: Operation, take: _Take) -> Any:
    if store := Stores.of(op):
        value, buffer, *indices = take([store.value(op), store.address(op), *store.indices(op)])
        _meanings.as_buffer(buffer)[indices] = value
    elif load := Loads.of(op):
        buffer, *indices = take([load.address(op), *load.indices(op)])
        return _meanings.as_buffer(buffer)[indices]
    elif frees := FreesSlot.of(op):
        _meanings.as_buffer(*take([frees.address(op)])).free()
    else:
        raise InterpreterError(f"the facts of '{op.name}' do not say what it does")
    return None
