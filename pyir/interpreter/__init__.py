"""Run IR in Python. An op class gets its meaning from one method, `interpret`."""

from pyir.interpreter._buffers import Buffer
from pyir.interpreter._errors import InterpreterError, StepLimitError
from pyir.interpreter._machine import Interpreter, Steps
from pyir.interpreter._samples import Samples

__all__ = ["Buffer", "Interpreter", "InterpreterError", "Samples", "StepLimitError", "Steps"]
