"""Types and attributes of dialects that pyir has no classes for, kept as text.

Their parameters are pieces: text, and between the text the types and attributes that it mentioned
by alias or `distinct` id. Short ones are written out in the text instead, so that the pieces do
not depend on what a file chose to name. `_spelling` is no part of the identity: it holds the
pieces as last read, with an (alias, target) pair for each mention, for the printer to write back.
"""

from __future__ import annotations

from typing import Any, Self

from pyir._storage._interned import Type
from pyir.ir._parameters import parameter
from pyir.ir.attributes import DialectAttr
from pyir.ir.types import DialectType

__all__ = ["OpaqueAttr", "OpaqueType"]


class _Opaque:
    __slots__ = ()
    _parameters: tuple[Any, ...]

    def __new__(cls, *arguments: object) -> Self:
        function = "parse_type" if issubclass(cls, Type) else "parse_attribute"
        raise TypeError(f"use pyir.{function} to make an {cls.__name__}")

    @property
    def name(self) -> str:
        """What comes between the `!` or `#` and the body, such as `llvm.ptr`."""
        head: str = self._parameters[1]
        return head[1:].partition("<")[0]

    @property
    def dialect(self) -> str:
        """The dialect's name, such as `llvm`."""
        return self.name.partition(".")[0]

    @property
    def body(self) -> str:
        """The text between the angle brackets, with aliases written out. Empty if there is none."""
        return "".join(map(str, self._parameters[1:])).partition("<")[2][:-1]


class OpaqueType(_Opaque, DialectType):
    """A type of a dialect that is not defined in Python, such as `!llvm.ptr<1>`."""

    __slots__ = ("_spelling",)
    __match_args__ = ("name", "body")


class OpaqueAttr(_Opaque, DialectAttr):
    """An attribute of a dialect that is not defined in Python, such as `#llvm.linkage<weak>`."""

    __slots__ = ("_spelling",)
    __match_args__ = ("name", "body")
    type: Type | None = parameter(0, "The type after the attribute, which few have.")
