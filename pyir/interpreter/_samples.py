"""Calls of one function whose outcomes no pass may change."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from numbers import Number
from types import GeneratorType
from typing import Any

from pyir.analysis import effects
from pyir.interpreter._errors import InterpreterError
from pyir.interpreter._machine import Interpreter
from pyir.interpreter._meanings import Method
from pyir.interpreter._program import signature_of
from pyir.interpreter._values import converted
from pyir.ir import Effect, Operation, Terminator


def described(value: Any) -> str:
    """A value as text that tells -0.0 from 0.0 and shows all of a buffer."""
    return repr(value.tolist() if hasattr(value, "tolist") else value)


def _listed(values: Iterable[Any]) -> str:
    return ", ".join(map(described, values))


class _Transcript(io.StringIO):
    """Stands in for standard output, and passes all on to it."""

    def __init__(self) -> None:
        super().__init__()
        self.shown = sys.stdout

    def write(self, text: str) -> int:
        self.shown.write(text)
        return super().write(text)


def _is_plain(value: object) -> bool:
    return (
        all(map(_is_plain, value)) if isinstance(value, tuple) else isinstance(value, Number | str)
    )


class _Witness(Interpreter):
    """Notes what ops with their own `interpret` do to the world.

    What one prints is its effect. One that prints nothing, but writes or has no other purpose,
    is taken to pass on its operands. Two kinds may rightly be optimised away, and are left out: an
    op that is given a reference, such as a variable, and one that is given only `True`.
    """

    events: list[str]

    def _watched(self, op: Operation, method: Method) -> Method:
        found = Effect.NONE if op.regions or op.has_trait(Terminator) else effects(op)
        if not found & (Effect.WRITE | Effect.UNKNOWN):
            return method
        is_output = bool(found & Effect.WRITE) or not op.results

        def watched(interpreter: Interpreter, *operands: Any) -> Any:
            with redirect_stdout(_Transcript()) as transcript:
                outcome = method(interpreter, *operands)
            is_assertion = len(operands) == 1 and operands[0] is True
            if printed := transcript.getvalue():
                self.events.append(f"prints {printed!r}")
            elif (
                is_output
                and _is_plain(operands)
                and not is_assertion
                and type(outcome) is not GeneratorType
            ):
                self.events.append(f"has an effect with ({_listed(operands)})")
            return outcome

        return watched


class Samples:
    """Inputs on which a `PassManager` runs `function` after each pass, to find a miscompile.

    Each input is a tuple of arguments, and is copied for each run. The outcome of a run is what it
    returns, what it leaves in its memref arguments, the calls that it makes to `externals`, and
    the effects of ops that have their own `interpret`.
    `externals` and `step_limit` are those of `Interpreter`.
    """

    def __init__(
        self,
        function: str,
        inputs: Iterable[Sequence[Any]],
        *,
        externals: Mapping[str, Callable[..., Any]] | None = None,
        step_limit: int | None = 10_000_000,
    ) -> None:
        if not isinstance(function, str):
            raise TypeError(f"expected the name of a function, not {type(function).__name__}")
        self._function = function
        self._inputs = list(inputs)
        self._externals = dict(externals or {})
        self._step_limit = step_limit
        if not self._inputs:
            raise ValueError("there must be at least one input; [()] is one with no arguments")
        for arguments in self._inputs:
            if not isinstance(arguments, tuple | list):
                raise TypeError(f"each input is a tuple of arguments, such as ({arguments!r},)")

    def _outcomes(self, module: Operation, *, must_succeed: bool) -> list[tuple[str, str]]:
        outcomes = []
        for arguments in self._inputs:
            call = f"@{self._function}({_listed(arguments)})"
            try:
                outcomes.append((call, self._outcome(module, arguments)))
            except InterpreterError as error:
                if must_succeed:
                    error.add_note(f"the sample {call} fails before any pass has run")
                    raise
                outcomes.append((call, str(error).partition("\n")[0]))
        return outcomes

    def _outcome(self, module: Operation, given: Sequence[Any]) -> str:
        from copy import deepcopy

        events: list[str] = []

        def logged(name: str, external: Callable[..., Any]) -> Callable[..., Any]:
            def call(*arguments: Any) -> Any:
                events.append(f"calls @{name}({_listed(arguments)})")
                return external(*arguments)

            return call

        externals = {name: logged(name, external) for name, external in self._externals.items()}
        interpreter = _Witness(module, externals=externals, step_limit=self._step_limit)
        interpreter.events = events
        types = signature_of(interpreter._find(self._function)).inputs
        arguments = converted(deepcopy(given), types, f"arguments for @{self._function}")
        before = _listed(arguments)
        parts = [_listed(interpreter.run(self._function, arguments)) or "nothing"]
        if (after := _listed(arguments)) != before:
            parts.append(f"the arguments become {after}")
        if events:
            parts.append(f"it {', '.join(events)}".replace(", calls @", ", @"))
        return "; ".join(parts)
