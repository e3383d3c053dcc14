"""The verifier's messages, which name an op and its place as MLIR's do."""

from __future__ import annotations

from pyir._storage._handles import Operation
from pyir.errors import IRError, VerificationError
from pyir.ir import (
    CallSiteLocation,
    FileLocation,
    FileRangeLocation,
    FusedLocation,
    Location,
    NameLocation,
    StringAttr,
    UnknownLocation,
)

_LONGEST_QUOTE = 200
_MESSAGE_ENDS = 500  # what is kept of each end of a message that quotes a huge name or type


def first_position(location: Location) -> str | None:
    pending, seen = [location], set()
    while pending:
        if (location := pending.pop()) in seen:
            continue
        seen.add(location)
        if isinstance(location, FileLocation | FileRangeLocation):
            return f"{location.filename}:{location.line}:{location.column}"
        if isinstance(location, NameLocation):
            pending.append(location.child)
        elif isinstance(location, CallSiteLocation):
            pending += [location.caller, location.callee]
        elif isinstance(location, FusedLocation):
            pending += reversed(location.locations)
    return None


def symbol_name(op: Operation) -> str | None:
    """The op's `sym_name`, which an op of an unknown dialect may hold as a plain attribute."""
    name = op.properties.get("sym_name", op.attributes.get("sym_name"))
    return name.value if isinstance(name, StringAttr) else None


def _whereabouts(op: Operation) -> str:
    """Where an op is, for one that has no place in a file."""
    block, region = op.parent_block, op.parent_region
    if block is None or region is None:
        return ""
    where = f"op {list(block.operations).index(op)} of block {list(region.blocks).index(block)}"
    where += f" in region {region.index} of '{region.parent_op.name}'"
    outer: Operation | None = region.parent_op
    while outer is not None:
        if (name := symbol_name(outer)) is not None:
            return f"\nnote: it is {where}, within {StringAttr(name[:_LONGEST_QUOTE])}"
        outer = outer.parent_op
    return f"\nnote: it is {where}"


def failure(op: Operation, message: str, other: Operation | None = None, role: str = "") -> IRError:
    """The error for an op. `role` says what `other`, if it has a position, has to do with it."""
    location = op.location
    if len(message) > 2 * _MESSAGE_ENDS:
        message = f"{message[:_MESSAGE_ENDS]} ... {message[-_MESSAGE_ENDS:]}"
    text = f"error: '{op.name[:_LONGEST_QUOTE]}' op {message}"
    if position := first_position(location):
        text = f"{position}: {text}"
    else:
        if not isinstance(location, UnknownLocation):
            text = f"{str(location)[:_LONGEST_QUOTE]}: {text}"
        text += _whereabouts(op)
    if other is not None and (position := first_position(other.location)):
        text += f"\n{position}: note: {role}"
    return VerificationError(text)


def raise_for_check(op: Operation, error: Exception) -> None:
    """Pass on what a check of an op's definition raised.

    Accessors and conversions raise these kinds on a malformed op. Any other is the check's fault.
    """
    if isinstance(error, VerificationError):
        raise failure(op, str(error)).with_traceback(error.__traceback__) from error.__cause__
    if isinstance(error, IRError | ValueError | LookupError):
        raise failure(op, f"is malformed: {error}") from error
    error.add_note(f"while verifying {op!r}")
    raise error
