"""The exceptions that pyir raises about IR. Wrong Python arguments raise the built-in ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyir.ir import Location

__all__ = [
    "DefinitionError",
    "ErasedError",
    "IRError",
    "InterpreterError",
    "ParseError",
    "UndefinedResultError",
    "VerificationError",
]


class IRError(Exception):
    """The base of pyir's errors. Raised itself when an edit is refused; nothing has changed."""

    def __init__(self, *arguments: object) -> None:  # so that `help` has a signature to show
        super().__init__(*arguments)


class ErasedError(IRError):
    """An op, block, region or value was used after it was erased."""


class DefinitionError(IRError):
    """An op, type, attribute or pattern is defined wrongly."""


class VerificationError(IRError):
    """The IR breaks a rule. The message names the op and its location."""


class ParseError(IRError):
    """The text is not valid MLIR. `line` and `column` count from 1; columns count bytes."""

    def __init__(
        self, message: str, filename: str = "-", line: int = 1, column: int = 1, excerpt: str = ""
    ) -> None:
        super().__init__(message, filename, line, column, excerpt)
        self.message = message
        self.filename = filename
        self.line = line
        self.column = column
        self._excerpt = excerpt

    def __str__(self) -> str:
        headline = f"{self.filename}:{self.line}:{self.column}: error: {self.message}"
        return f"{headline}\n{self._excerpt}" if self._excerpt else headline


class InterpreterError(IRError):
    """The program did something undefined, or an op has no meaning.

    Raise it from `interpret` with what went wrong. The interpreter puts the op's name and place
    before that, and sets `location`.
    """

    location: Location | None = None


class UndefinedResultError(InterpreterError):
    """Arithmetic has no result for these operands, so a folder must leave the op alone."""
