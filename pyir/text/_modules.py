"""Whole modules and single ops, to text and back."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

from pyir._storage._handles import Block, Operation, Region
from pyir._storage._interned import installed_hooks
from pyir.errors import ParseError
from pyir.ir import _parameters
from pyir.ir.ops import _definition_checks
from pyir.text import _op_syntax
from pyir.text._formats._syntax import Syntax
from pyir.text._op_syntax._op_printer import forget_names, print_blocks, print_op

if TYPE_CHECKING:
    from pyir.dialects.builtin import Module

Regions: TypeAlias = Iterator[object]
"""What a parse or print hook returns if it yields regions."""

_Text = TypeVar("_Text")
_BYTECODE_MAGIC = b"ML\xefR"
_TO_TEXT = "convert it with `mlir-opt --mlir-print-op-generic`"


def parse(
    text: str | bytes,
    *,
    filename: str = "-",
    verify: bool = True,
    keep_names: bool = False,
    first_line: int = 1,
) -> Module:
    """Read MLIR text, and return its module. One is made if the text is not a single module.

    Raises `ParseError`, and with `verify`, `VerificationError`. An op with no `loc(...)` gets its
    position in `filename`, counted from `first_line`. With `keep_names`, values and blocks keep
    the names that they have in the text.
    """
    filename = _parameters.text(filename, "the file's name")
    if not 0 <= first_line < 1 << 31:
        raise ValueError(f"{first_line} cannot be the number of a line")
    source = _utf8(text, filename, first_line)
    module = _op_syntax.parse_source(source, filename, first_line, keep_names)
    if verify:
        module.verify()
    return cast("Module", module)


def parse_file(
    path: str | os.PathLike[str], *, verify: bool = True, keep_names: bool = False
) -> Module:
    """Read a file of MLIR text, as `parse` does."""
    filename = os.fsdecode(path)
    with open(filename, "rb") as file:
        source = file.read()
    return parse(source, filename=filename, verify=verify, keep_names=keep_names)


def _utf8(text: str | bytes, filename: str, first_line: int) -> str | bytes:
    if type(text) is str and text.isascii():
        return text
    if isinstance(text, str):
        try:
            return text.encode("utf-8", "surrogateescape")
        except UnicodeEncodeError as error:
            before = text[: error.start].encode("utf-8", "surrogateescape")
            raise _not_text(before, "a lone surrogate", filename, first_line) from None
    if not isinstance(text, bytes | bytearray | memoryview):
        hint = ": `parse_file` reads a file" if isinstance(text, os.PathLike) else ""
        raise TypeError(f"expected the text as a str or bytes, not {type(text).__name__}{hint}")
    source = bytes(text)
    if source.startswith(_BYTECODE_MAGIC):
        message = f"this is MLIR bytecode, not UTF-8 text: {_TO_TEXT}"
        raise ParseError(message, filename, first_line, 1)
    if b"\0" in source[:2]:
        raise _not_text(b"", "a null byte, as in UTF-16", filename, first_line)
    try:
        if not source.isascii():
            source.decode()
    except UnicodeDecodeError as error:
        culprit = f"the byte 0x{source[error.start]:02X}"
        raise _not_text(source[: error.start], culprit, filename, first_line) from None
    return source


def _not_text(before: bytes, culprit: str, filename: str, first_line: int) -> ParseError:
    message = (
        f"the input is not UTF-8 text: it has {culprit}. "
        f"Save it as UTF-8; if it is MLIR bytecode, {_TO_TEXT}"
    )
    lines = before.split(_newline_of(before))
    return ParseError(message, filename, first_line + len(lines) - 1, len(lines[-1]) + 1)


def _newline_of(source: bytes) -> bytes:
    """What ends a line, as the lexer counts them."""
    return b"\n" if b"\n" in source else b"\r"


def _custom_if_possible(write: Callable[[bool], _Text], owner: Operation | None) -> _Text:
    """A hook may fail on IR that does not verify. On IR that does, that is the hook's fault."""
    try:
        return write(False)
    except Exception:
        if owner is not None and _verifies(owner):
            raise
    return write(True)


def _verifies(op: Operation) -> bool:
    try:
        op.verify()
    except Exception:
        return False
    return True


def _op_text(
    op: Operation,
    generic: bool | Iterable[str] = False,
    locations: bool = False,
    local_scope: bool = False,
    elide_elements_over: int | None = None,
    part_size: int = 0,
) -> Any:
    """A str, or an iterator over parts if the text is longer than a `part_size` that is given."""
    most, dialects = -1, frozenset[str]()
    if isinstance(generic, Iterable):
        names = [generic] if isinstance(generic, str) else generic
        generic, dialects = False, frozenset(f"{name}." for name in names)
    if elide_elements_over is not None:
        most = _parameters.bounded(elide_elements_over, 0, sys.maxsize, "elide_elements_over")

    def write(generic: bool) -> Any:
        return print_op(op, generic, locations, False, local_scope, most, dialects, part_size)

    return write(True) if generic else _custom_if_possible(write, op)


def _block_text(source: Block | Region) -> str:
    return _custom_if_possible(lambda generic: print_blocks(source, generic), source.parent_op)


_definition_checks.extend([Syntax, forget_names])
installed_hooks().op_text = _op_text
installed_hooks().block_text = _block_text
