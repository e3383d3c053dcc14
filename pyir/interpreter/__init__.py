"""Run IR. An op gets its meaning from its facts, or from an `interpret` method."""

from pyir.interpreter._buffers import Buffer
from pyir.interpreter._by_facts import interpret_by_facts
from pyir.interpreter._errors import InterpreterError, StepLimitError, UndefinedResultError
from pyir.interpreter._machine import Interpreter, Steps
from pyir.interpreter._samples import Samples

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
