"""The interpreter as users see it, and what the compiled loop asks of Python."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from pyir._storage._edits import edit_count
from pyir._storage._opinfo import definition_count
from pyir.analysis._diagnostics import first_position
from pyir.errors import InterpreterError
from pyir.interpreter._buffers import Buffer
from pyir.interpreter._errors import StepLimitError, blame
from pyir.interpreter._executor import Machine
from pyir.interpreter._meanings import Method
from pyir.interpreter._poison import refuse_poison
from pyir.interpreter._program import OUTSIDE, Program, body_of, listed, name_of, signature_of
from pyir.interpreter._values import constant_value, convert, converted, plain
from pyir.ir import Attribute, BranchOn, MemRefType, Operation, Region, Value, i1

Steps: TypeAlias = Generator[object, tuple[Any, ...], Any]
"""The return type of an `interpret` method that yields `interpreter.enter(...)`."""

_STEPS_BETWEEN_PAUSES = 1 << 14
_NO_LIMIT = 1 << 63
_MOST_CALLS_SHOWN = 10
_NOTE = "while running "


class _Request(NamedTuple):
    target: Region | Operation
    arguments: tuple[Any, ...]


class _Machine(Machine):
    """One of these serves a run, and the runs that its externals start."""

    interpreter: Interpreter

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.call_limit = min(max(interpreter.call_limit, 0), _NO_LIMIT)

    listed = staticmethod(listed)

    def function_of(self, op: object) -> Program:
        refuse_poison([op], "a call")
        if not isinstance(op, Operation):
            raise InterpreterError(f"the callee is a {type(op).__name__}, not a function")
        programs = self.interpreter._programs
        if op not in programs:
            programs[op] = Program(self.interpreter, op)
        return programs[op]

    def resolve(self, request: object) -> tuple[Program | None, int, tuple[Any, ...]]:
        """The callee if there is one, the block to run or else OUTSIDE, and the arguments."""
        if not isinstance(request, _Request):
            raise InterpreterError("`interpret` may only yield `interpreter.enter(...)`")
        target, arguments = request
        if isinstance(target, Region):
            return None, self.running().entry_of(target), arguments
        callee = self.function_of(target)
        return callee, 0 if callee.blocks else OUTSIDE, arguments

    def choose(self, op: Operation, condition: Any) -> int:
        refuse_poison([condition], op)
        facts = BranchOn.of(op)
        condition = plain(condition)
        if facts and facts._cases is None and facts.condition(op).type is i1:  # type: ignore[union-attr]
            condition = bool(condition)
        choice = facts.choice(op, condition) if facts and isinstance(condition, int) else None
        if choice is None:
            raise InterpreterError(f"it cannot choose by {condition!r}")
        return choice

    def bits_of(self, bound: Any, width: int) -> int:
        refuse_poison([bound], "a loop's counter")
        return int(bound) % (1 << width)

    def refuse_call(self) -> None:
        raise StepLimitError(f"more than {self.call_limit} calls are nested")

    def pause(self, op: Operation | None) -> None:
        """Running this much Python now and then lets signals and other threads through."""
        interpreter = self.interpreter
        limit = _NO_LIMIT if interpreter.step_limit is None else interpreter.step_limit
        if self.steps > limit:
            raise StepLimitError(f"the limit of {limit} steps is reached")
        if not interpreter.count_ops and interpreter.tracer is None:
            self.next_pause = min(limit, self.steps + _STEPS_BETWEEN_PAUSES)
        elif op is not None:
            interpreter.counts[op.name] += interpreter.count_ops
            if interpreter.tracer is not None:
                interpreter.tracer(op, tuple(map(interpreter.value_of, op.operands)))

    def blame(self, error: Exception, op: Operation | None, calls: list[Operation]) -> None:
        if op is None:
            return
        if not isinstance(error, InterpreterError):
            if not any(note.startswith(_NOTE) for note in getattr(error, "__notes__", ())):
                error.add_note("\n".join([f"{_NOTE}{op!r}", *_call_stack(calls)]))
            return
        blame(error, op)
        if calls:
            error.args = ("\n".join([str(error), *_call_stack(calls)]),)


def _call_stack(calls: list[Operation]) -> list[str]:
    lines = []
    for call in calls[:_MOST_CALLS_SHOWN]:
        caller: Operation | None = call.parent_op
        while caller is not None and name_of(caller) == caller.name:
            caller = caller.parent_op
        place = first_position(call.location)
        note = f"note: called from @{name_of(caller)}" if caller else "note: called from here"
        lines.append(f"{place}: {note}" if place else note)
    if len(calls) > _MOST_CALLS_SHOWN:
        lines.append(f"note: and from {len(calls) - _MOST_CALLS_SHOWN} more calls")
    return lines


class Interpreter:
    """Runs the functions of a module, which should verify.

    `externals` gives a Python function for each declaration that is called. One run may execute
    `step_limit` ops, or any number if that is None, and nest `call_limit` calls. With `count_ops`,
    a run fills `counts`. `tracer(op, operands)` is called just before each op runs.
    """

    # Interpreters that were pickled without these get them from the class.
    count_ops = False
    tracer: Callable[[Operation, tuple[Any, ...]], object] | None = None
    _machine: _Machine | None = None
    _version: object = None

    def __init__(
        self,
        module: Operation,
        *,
        externals: Mapping[str, Callable[..., Any]] | None = None,
        step_limit: int | None = 10_000_000,
        call_limit: int = 200_000,
        count_ops: bool = False,
        tracer: Callable[[Operation, tuple[Any, ...]], object] | None = None,
    ) -> None:
        if not isinstance(module, Operation):
            raise TypeError(f"expected a module, not {type(module).__name__}")
        if not isinstance(step_limit, int | None) or not isinstance(call_limit, int):
            raise TypeError(f"a limit is an integer, unlike {step_limit!r} or {call_limit!r}")
        if tracer is not None and not callable(tracer):
            raise TypeError(f"a tracer is a function, unlike {tracer!r}")
        self.module, self.externals = module, dict(externals or {})
        self.step_limit, self.call_limit = step_limit, call_limit
        self.count_ops, self.tracer = bool(count_ops), tracer
        self.counts: Counter[str] = Counter()
        """With `count_ops`, how often the latest run has executed ops of each name."""
        self.state: dict[Any, Any] = {}
        """What ops keep from one run to the next, such as the contents of globals."""
        self._programs: dict[Operation, Program] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_programs": {}, "_machine": None, "steps": self.steps}

    @property
    def steps(self) -> int:
        """How many ops the latest run has executed."""
        return vars(self).get("steps", 0) if self._machine is None else self._machine.steps

    @steps.setter
    def steps(self, count: int) -> None:
        vars(self)["steps"] = count
        if self._machine is not None:
            self._machine.steps, self._machine.next_pause = count, 0

    def call(self, function: str | Operation, /, *arguments: Any) -> Any:
        """Run a function as if it were Python's: it returns None, one value or a tuple."""
        results = self.run(function, arguments)
        return results[0] if len(results) == 1 else results or None

    def run(self, function: str | Operation, arguments: Iterable[Any] = ()) -> tuple[Any, ...]:
        """Run a function, given as an op or by name, and return the tuple of its results."""
        if not isinstance(arguments, Iterable):
            raise TypeError("`run` takes a list of arguments; `call` takes them one by one")
        callee = self._find(function)
        role = f"arguments for @{name_of(callee)}"
        values = converted([*arguments], signature_of(callee).inputs, role)
        outer = self._machine
        if outer is None:
            self.counts = Counter()
            if self._version != (version := (edit_count(), definition_count())):
                self._version, self._programs = version, {}
        machine = self._machine = outer or _Machine(self)
        try:
            if machine.calls >= machine.call_limit:
                machine.refuse_call()
            results = machine.execute(machine.function_of(callee), values)
        except Exception:
            self._version = None  # the remedy may be to give a class an `interpret` method
            raise
        finally:
            self._machine = outer
            vars(self)["steps"] = machine.steps
        refuse_poison(results, f"the result of @{name_of(callee)}")
        return results

    def enter(self, target: Region | Operation, arguments: Iterable[Any] = ()) -> object:
        """Yield this from `interpret` to run a region, or call a function op.

        The `yield` gives the tuple of values that the last terminator passed out.
        """
        if not isinstance(target, Region | Operation):
            raise TypeError(f"expected a region or a function op, not {type(target).__name__}")
        if isinstance(target, Operation):
            body_of(target)
        return _Request(target, tuple(arguments))

    def value_of(self, value: Value) -> Any:
        """What an SSA value holds at present, for use in `interpret`."""
        program = None if self._machine is None else self._machine.running()
        if self._machine is None or program is None or value not in program.slots:
            raise InterpreterError("it uses a value that has not been computed")
        return self._machine.read(program.slots[value])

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

    def _watched(self, op: Operation, method: Method) -> Method:
        """What to call in place of an op's own method. `Samples` notes effects here."""
        return method
