"""The interpreter's loop.

Each running region is a generator on an explicit stack. An op that runs a region or calls a
function yields a request, so Python's own stack stays flat however deep the program goes. A block
is read once per run into a list of instructions; each call has a dict from SSA values to Python
values, which the regions nested in it share.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from functools import cache, partial
from types import GeneratorType
from typing import Any, TypeAlias

from pyir._storage._opinfo import GroupKind
from pyir.analysis._diagnostics import symbol_name
from pyir.errors import UndefinedResultError
from pyir.interpreter._buffers import Buffer
from pyir.interpreter._errors import InterpreterError, StepLimitError, blame
from pyir.interpreter._values import constant_value, convert
from pyir.ir import (
    Attribute,
    Block,
    ConstantLike,
    Edge,
    FunctionType,
    MemRefType,
    Operation,
    Pure,
    Region,
    Terminator,
    Type,
    TypeAttr,
    Value,
)
from pyir.scalars import Poison, computation_of, evaluate

Steps: TypeAlias = Generator[object, tuple[Any, ...], Any]
"""The return type of an `interpret` method that yields `interpreter.enter(...)`."""

_Frame: TypeAlias = dict[Value, Any]
_Activation: TypeAlias = Generator["_Request", tuple[Any, ...], tuple[Any, ...]]


class _Request:
    __slots__ = ("arguments", "is_call", "region")

    def __init__(self, region: Region, arguments: tuple[Any, ...], is_call: bool) -> None:
        self.region, self.arguments, self.is_call = region, arguments, is_call


class _Instruction:
    """An op, with all that the loop would otherwise ask it at each visit."""

    __slots__ = ("is_terminator", "method", "op", "operands", "result", "results")

    def __init__(self, op: Operation) -> None:
        self.op, self.method = op, _meaning(op)
        self.operands, self.results = tuple(op.operands), tuple(op.results)
        self.is_terminator = op.has_trait(Terminator)
        self.result = op.result if _declares_one_result(op) and not self.is_terminator else None


def _declares_one_result(op: Operation) -> bool:
    definition = getattr(op, "_definition", None)
    if definition is None:
        return len(op.results) == 1
    return list(definition[1].result_groups.kinds) == [GroupKind.SINGLE]


def _meaning(op: Operation) -> Callable[..., Any]:
    method: Callable[..., Any] | None = getattr(op, "interpret", None)
    if method is not None:
        return method
    if computation_of(op) is not None:
        return lambda _, *operands: _defined(evaluate(op, *operands))
    if op.has_trait(ConstantLike) and (attribute := op.result.constant_attribute) is not None:
        value = cache(partial(constant_value, attribute))  # it may fail, so only if it runs
        return lambda _: value()
    if op.has_trait(Terminator) and op.has_trait(Pure) and not (op.successors or op.regions):
        return lambda _, *operands: operands
    return _refuse


def _defined(value: Any) -> Any:
    if isinstance(value, Poison):
        raise UndefinedResultError(value.reason)
    return tuple(map(_defined, value)) if isinstance(value, tuple) else value


def _refuse(*_: object) -> None:
    raise InterpreterError("it has no semantics: give it a class with an `interpret` method")


def _signature(function: Operation) -> FunctionType:
    attribute = function.properties.get("function_type", function.attributes.get("function_type"))
    signature = attribute.value if isinstance(attribute, TypeAttr) else None
    if not isinstance(signature, FunctionType) or not function.regions:
        raise InterpreterError(f"'{function.name}' is not a function")
    return signature


def _name_of(function: Operation) -> str:
    return symbol_name(function) or function.name


def _converted(values: Sequence[Any], types: Sequence[Type], role: str) -> tuple[Any, ...]:
    if len(values) != len(types):
        raise InterpreterError(f"expected {len(types)} {role}, but got {len(values)}")
    try:
        return tuple(map(convert, values, types))
    except (TypeError, ValueError) as error:
        raise InterpreterError(f"wrong {role}: {error}") from None


class Interpreter:
    """Runs the functions of a module, which should verify.

    `externals` gives a Python function for each declaration that is called. One run may execute
    `step_limit` ops, or any number if that is None, and nest `call_limit` calls.
    """

    def __init__(
        self,
        module: Operation,
        *,
        externals: Mapping[str, Callable[..., Any]] | None = None,
        step_limit: int | None = 10_000_000,
        call_limit: int = 200_000,
    ) -> None:
        if not isinstance(module, Operation):
            raise TypeError(f"expected a module, not {type(module).__name__}")
        if not isinstance(step_limit, int | None) or not isinstance(call_limit, int):
            raise TypeError(f"a limit is an integer, unlike {step_limit!r} or {call_limit!r}")
        self.module, self.externals = module, dict(externals or {})
        self.step_limit, self.call_limit = step_limit, call_limit
        self.steps = 0
        """How many ops the latest run has executed."""
        self.state: dict[Any, Any] = {}
        """What ops keep from one run to the next, such as the contents of globals."""
        self._frame: _Frame = {}
        self._programs: dict[Block, tuple[tuple[Value, ...], list[_Instruction]]] = {}
        self._calls = 0

    def call(self, function: str | Operation, /, *arguments: Any) -> Any:
        """Run a function as if it were Python's: it returns None, one value or a tuple."""
        results = self.run(function, arguments)
        return results[0] if len(results) == 1 else results or None

    def run(self, function: str | Operation, arguments: Iterable[Any] = ()) -> tuple[Any, ...]:
        """Run a function, given as an op or by name, and return the tuple of its results."""
        if not isinstance(arguments, Iterable):
            raise TypeError("`run` takes a list of arguments; `call` takes them one by one")
        callee = self._find(function)
        role = f"arguments for @{_name_of(callee)}"
        request = self._request(callee, _converted([*arguments], _signature(callee).inputs, role))
        frame, calls = self._frame, self._calls
        if not calls:
            self.steps = 0
        try:
            return self._execute(request)
        finally:
            self._frame, self._calls = frame, calls
            if not calls:
                self._programs.clear()

    def enter(self, target: Region | Operation, arguments: Iterable[Any] = ()) -> object:
        """Yield this from `interpret` to run a region, or call a function op.

        The `yield` gives the tuple of values that the last terminator passed out.
        """
        if not isinstance(target, Region | Operation):
            raise TypeError(f"expected a region or a function op, not {type(target).__name__}")
        return self._request(target, tuple(arguments))

    def value_of(self, value: Value) -> Any:
        """What an SSA value holds at present, for use in `interpret`."""
        try:
            return self._frame[value]
        except KeyError:
            raise InterpreterError("it uses a value that has not been computed") from None

    def constant(self, attribute: Attribute) -> Any:
        """The value that an attribute stands for: a number, or a flat tuple for elements."""
        return constant_value(attribute)

    def buffer(self, elements: Any, type: MemRefType) -> Buffer:
        """A new memref value with the elements of nested lists, to pass in and read afterwards."""
        if not isinstance(type, MemRefType):
            raise TypeError(f"expected a memref type, not {type!r}")
        made: Buffer = convert(elements, type)
        return made

    def _find(self, function: str | Operation) -> Operation:
        if isinstance(function, Operation):
            return function
        if not isinstance(function, str):
            raise TypeError(f"expected a function or its name, not {type(function).__name__}")
        if (found := self.module.lookup_symbol(function)) is None:
            hint = ": leave out the @" if function.startswith("@") else ""
            raise InterpreterError(f"there is no function @{function.removeprefix('@')}{hint}")
        return found

    def _request(self, target: Region | Operation, arguments: tuple[Any, ...]) -> _Request:
        if isinstance(target, Region):
            return _Request(target, arguments, False)
        if self._calls >= self.call_limit:
            raise StepLimitError(f"more than {self.call_limit} calls are nested")
        if not target.regions:
            raise InterpreterError(f"'{target.name}' is not a function")
        return _Request(target.regions[0], arguments, True)

    def _call_external(self, function: Operation, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        name, types = _name_of(function), _signature(function).results
        if name not in self.externals:
            raise InterpreterError(f"@{name} has no body, and is not among the externals")
        returned = self.externals[name](*arguments)
        if not types:
            return ()
        several = len(types) > 1 and isinstance(returned, Iterable)
        return _converted([*returned] if several else [returned], types, f"results from @{name}")

    def _execute(self, request: _Request) -> tuple[Any, ...]:
        suspended: list[tuple[_Activation, _Frame, int]] = []
        while True:
            if request.is_call:
                self._frame = {}
                self._calls += 1
            activation = self._run_region(request, self._frame)
            resume: Any = activation.send
            answer: Any = None
            while True:
                try:
                    request = resume(answer)
                    break
                except StopIteration as stop:
                    if not suspended:
                        return tuple(stop.value)
                    activation, self._frame, self._calls = suspended.pop()
                    resume, answer = activation.send, stop.value
                except Exception as error:
                    if not suspended or _is_placed(error):
                        raise
                    # No op of the callee is at fault, so the calling op is.
                    activation, self._frame, self._calls = suspended.pop()
                    resume, answer = activation.throw, error
            suspended.append((activation, self._frame, self._calls))

    def _program(self, block: Block) -> tuple[tuple[Value, ...], list[_Instruction]]:
        program = tuple(block.arguments), [_Instruction(op) for op in block.operations]
        self._programs[block] = program
        return program

    def _run_region(self, request: _Request, frame: _Frame) -> _Activation:
        region, arguments = request.region, request.arguments
        if not region.blocks:
            return self._call_external(region.parent_op, arguments) if request.is_call else ()
        block: Block | None = region.entry_block
        read, limit = frame.__getitem__, self.step_limit
        while block is not None:
            parameters, instructions = self._programs.get(block) or self._program(block)
            _bind(frame, parameters, arguments, "block arguments")
            block, arguments = None, ()
            if not instructions:
                self._count_empty_block()
            for instruction in instructions:
                try:
                    self.steps += 1
                    if limit is not None and self.steps > limit:
                        raise StepLimitError(f"the limit of {limit} steps is reached")
                    try:
                        operands = [*map(read, instruction.operands)]
                    except KeyError:
                        operands = [*map(self.value_of, instruction.operands)]
                    outcome = instruction.method(self, *operands)
                    if type(outcome) is GeneratorType:
                        outcome = yield from _checked_requests(outcome)
                    if instruction.result is not None and outcome is not None:
                        frame[instruction.result] = outcome
                    elif instruction.is_terminator:
                        block, arguments = self._follow(instruction.op, outcome)
                    elif instruction.results:
                        _bind(frame, instruction.results, _sequence(outcome), "results")
                except Exception as error:
                    _place(error, instruction.op)
                    raise
        return arguments

    def _count_empty_block(self) -> None:
        """A loop around nothing must reach the limit too."""
        self.steps += 1
        if self.step_limit is not None and self.steps > self.step_limit:
            raise StepLimitError(f"the limit of {self.step_limit} steps is reached")

    def _follow(self, terminator: Operation, outcome: Any) -> tuple[Block | None, tuple[Any, ...]]:
        """The next block and its arguments; or None, and the values that leave the region."""
        edge, values = outcome, ()
        if not isinstance(edge, Edge):
            values = _sequence(outcome)
            if not values or not isinstance(values[0], Edge):
                if terminator.successors:
                    raise InterpreterError("`interpret` must return one of the op's edges")
                return None, values
            edge, values = values[0], values[1:]
        values += tuple(map(self.value_of, edge.operands))
        if len(values) != len(edge.target.arguments):
            raise InterpreterError("`interpret` must return an edge, then the values it produces")
        return edge.target, values


def _checked_requests(steps: Steps) -> Generator[_Request, tuple[Any, ...], Any]:
    answer: Any = None
    while True:
        try:
            request = steps.send(answer)
        except StopIteration as stop:
            return stop.value
        if not isinstance(request, _Request):
            raise InterpreterError("`interpret` may only yield `interpreter.enter(...)`")
        answer = yield request


def _sequence(outcome: Any) -> tuple[Any, ...]:
    if outcome is not None and not isinstance(outcome, tuple | list):
        raise InterpreterError(f"`interpret` must return a tuple, not {type(outcome).__name__}")
    return tuple(outcome or ())


def _bind(frame: _Frame, names: tuple[Value, ...], values: tuple[Any, ...], noun: str) -> None:
    if len(names) != len(values):
        raise InterpreterError(f"expected values for {len(names)} {noun}, but got {len(values)}")
    frame.update(zip(names, values, strict=False))


_NOTE = "while running "


def _is_placed(error: Exception) -> bool:
    if isinstance(error, InterpreterError):
        return error.location is not None
    return any(note.startswith(_NOTE) for note in getattr(error, "__notes__", ()))


def _place(error: Exception, op: Operation) -> None:
    if isinstance(error, InterpreterError):
        blame(error, op)
    elif not _is_placed(error):
        error.add_note(f"{_NOTE}{op!r}")
