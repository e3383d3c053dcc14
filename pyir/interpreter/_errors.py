"""The ways in which running a program can fail."""

from __future__ import annotations

from pyir.analysis._diagnostics import failure
from pyir.errors import InterpreterError, UndefinedResultError
from pyir.ir import Operation

__all__ = ["InterpreterError", "StepLimitError", "UndefinedResultError", "blame"]


class StepLimitError(InterpreterError):
    """The program ran more ops, or nested more calls, than the interpreter allows."""


def blame(error: InterpreterError, op: Operation) -> None:
    if error.location is None:
        error.location = op.location
        error.args = failure(op, f"cannot run: {error}").args
