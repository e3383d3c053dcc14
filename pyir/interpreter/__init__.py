"""Run IR. An op gets its meaning from its facts, or from an `interpret` method."""

from typing import TYPE_CHECKING

from pyir._storage._exports import export_later

if TYPE_CHECKING:
    from pyir.interpreter._buffers import Buffer
    from pyir.interpreter._by_facts import interpret_by_facts
    from pyir.interpreter._errors import InterpreterError, StepLimitError, UndefinedResultError
    from pyir.interpreter._machine import Interpreter, Steps
    from pyir.interpreter._samples import Samples

export_later(
    __name__,
    _buffers="Buffer",
    _by_facts="interpret_by_facts",
    _errors="InterpreterError StepLimitError UndefinedResultError",
    _machine="Interpreter Steps",
    _samples="Samples",
)

__all__ = [
    "Buffer",
    "Interpreter",
    "InterpreterError",
    "Samples",
    "StepLimitError",
    "Steps",
    "UndefinedResultError",
    "interpret_by_facts",
]
