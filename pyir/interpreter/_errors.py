"""The ways in which running a program can fail."""

from __future__ import annotations

from pyir.analysis._diagnostics import failure
from pyir.errors import IRError
from pyir.ir import Location, Operation


class InterpreterError(IRError):
    """The program did something undefined, or an op has no meaning.

    Raise it from `interpret` with what went wrong. The interpreter puts the op's name and place
    before that, and sets `location`.
    """

    location: Location | None = None

    def _blame(self, op: Operation) -> None:
        if self.location is None:
            self.location = op.location
            self.args = failure(op, f"cannot run: {self}").args


class StepLimitError(InterpreterError):
    """The program ran more ops, or nested more calls, than the interpreter allows."""


class UndefinedResultError(InterpreterError):
    """Arithmetic has no result for these operands, so a folder must leave the op alone."""
