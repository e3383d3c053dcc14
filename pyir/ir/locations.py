"""MLIR's builtin locations. A location is an attribute too."""

from __future__ import annotations

from collections.abc import Iterable

from pyir._storage._interned import Attribute, Location, installed_hooks
from pyir.ir._parameters import all_checked, bounded, checked, parameter, text
from pyir.ir.attributes import DialectAttr, to_attribute

__all__ = [
    "CallSiteLocation",
    "DialectLocation",
    "FileLocation",
    "FileRangeLocation",
    "FusedLocation",
    "NameLocation",
    "UnknownLocation",
]

# Flattening without a bound would make a chain of fusions take quadratic time and memory.
_MOST_FLATTENED = 64


def _position(number: int) -> int:
    return bounded(number, 0, (1 << 32) - 1, "a line or column")


class UnknownLocation(Location):
    """`loc(unknown)`."""

    __slots__ = ()

    def __new__(cls) -> UnknownLocation:
        return UnknownLocation._intern()


class FileLocation(Location):
    """`loc("file.py":3:8)`."""

    __slots__ = ()
    __match_args__ = ("filename", "line", "column")
    filename: str = parameter(0, "The file's name.")
    line: int = parameter(1, "The line, from 1.")
    column: int = parameter(2, "The column, from 1, or 0 if it is not known.")

    def __new__(cls, filename: str, line: int, column: int = 0) -> FileLocation:
        return FileLocation._intern(
            text(filename, "a filename"), _position(line), _position(column)
        )


class FileRangeLocation(Location):
    """`loc("file.py":3:8 to 4:2)`. A range that ends where it starts is a `FileLocation`."""

    __slots__ = ()
    __match_args__ = ("filename", "line", "column", "end_line", "end_column")
    filename: str = parameter(0, "The file's name.")
    line: int = parameter(1, "The first line.")
    column: int = parameter(2, "The column where the range starts.")
    end_line: int = parameter(3, "The last line.")
    end_column: int = parameter(4, "The column where the range ends.")

    def __new__(  # type: ignore[misc]
        cls, filename: str, line: int, column: int, end_line: int, end_column: int
    ) -> Location:
        if (line, column) == (end_line, end_column):
            return FileLocation(filename, line, column)
        positions = map(_position, (line, column, end_line, end_column))
        return FileRangeLocation._intern(text(filename, "a filename"), *positions)


class NameLocation(Location):
    """`loc("name"("file.py":3:8))`."""

    __slots__ = ()
    __match_args__ = ("name", "child")
    name: str = parameter(0, "The name.")
    child: Location = parameter(1, "The location that is named, which may be unknown.")

    def __new__(cls, name: str, child: Location | None = None) -> NameLocation:
        child = UnknownLocation() if child is None else checked(child, Location, "a child")
        return NameLocation._intern(text(name, "a location's name"), child)


class CallSiteLocation(Location):
    """`loc(callsite(callee at caller))`."""

    __slots__ = ()
    __match_args__ = ("callee", "caller")
    callee: Location = parameter(0, "The place in the function that was called.")
    caller: Location = parameter(1, "The place of the call.")

    def __new__(cls, callee: Location, caller: Location) -> CallSiteLocation:
        return CallSiteLocation._intern(
            *all_checked((callee, caller), Location, "callee and caller")
        )


class FusedLocation(Location):
    """`loc(fused<metadata>[first, second])`.

    As in MLIR, unknown and repeated locations are dropped, and small fused ones with the same
    metadata are flattened. If one location or none is left, and no metadata, that is the result.
    """

    __slots__ = ()
    __match_args__ = ("locations", "metadata")
    metadata: Attribute | None = parameter(0, "What the fusion means, or None.")
    locations: tuple[Location, ...] = parameter(slice(1, None), "The locations that were fused.")

    def __new__(  # type: ignore[misc]
        cls, locations: Iterable[Location], metadata: object = None
    ) -> Location:
        attribute = None if metadata is None else to_attribute(metadata)
        parts: dict[Location, None] = {}
        for location in all_checked(locations, Location, "the fused locations"):
            if (
                isinstance(location, FusedLocation)
                and location.metadata is attribute
                and len(location._parameters) <= _MOST_FLATTENED
            ):
                parts.update(dict.fromkeys(location.locations))
            elif not isinstance(location, UnknownLocation):
                parts[location] = None
        kept = list(parts) or [UnknownLocation()]
        return (
            kept[0]
            if attribute is None and len(kept) == 1
            else FusedLocation._intern(attribute, *kept)
        )


class DialectLocation(Location):
    """`loc(#dialect.name<...>)`: an attribute that its dialect uses as a location."""

    __slots__ = ()
    __match_args__ = ("attribute",)
    attribute: DialectAttr = parameter(0, "The dialect's attribute.")

    def __new__(cls, attribute: DialectAttr) -> DialectLocation:
        return DialectLocation._intern(checked(attribute, DialectAttr, "a dialect's location"))


installed_hooks().unknown_location = UnknownLocation()
installed_hooks().file_location = FileLocation
installed_hooks().fused_location = FusedLocation
