"""Calls of one function whose outcomes no pass may change."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from pyir.interpreter._errors import InterpreterError
from pyir.interpreter._machine import Interpreter, _converted, _signature
from pyir.ir import Operation


def described(value: Any) -> str:
    """A value as text that tells -0.0 from 0.0 and shows all of a buffer."""
    return repr(value.tolist() if hasattr(value, "tolist") else value)


def _listed(values: Iterable[Any]) -> str:
    return ", ".join(map(described, values))


class Samples:
    """Inputs on which a `PassManager` runs `function` after each pass, to find a miscompile.

    Each input is a tuple of arguments, and is copied for each run. The outcome of a run is what it
    returns, what it leaves in its memref arguments, and the calls that it makes to `externals`.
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

        calls: list[str] = []

        def logged(name: str, external: Callable[..., Any]) -> Callable[..., Any]:
            def call(*arguments: Any) -> Any:
                calls.append(f"@{name}({_listed(arguments)})")
                return external(*arguments)

            return call

        externals = {name: logged(name, external) for name, external in self._externals.items()}
        interpreter = Interpreter(module, externals=externals, step_limit=self._step_limit)
        types = _signature(interpreter._find(self._function)).inputs
        arguments = _converted(deepcopy(given), types, f"arguments for @{self._function}")
        before = _listed(arguments)
        parts = [_listed(interpreter.run(self._function, arguments)) or "nothing"]
        if (after := _listed(arguments)) != before:
            parts.append(f"the arguments become {after}")
        if calls:
            parts.append(f"it calls {', '.join(calls)}")
        return "; ".join(parts)
