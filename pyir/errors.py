"""The exceptions that pyir raises about IR. Wrong Python arguments raise the built-in ones."""

__all__ = ["DefinitionError", "ErasedError", "IRError", "ParseError", "VerificationError"]


class IRError(Exception):
    """The base of pyir's errors. Raised itself when an edit is refused; nothing has changed."""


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
