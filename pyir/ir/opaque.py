"""Types and attributes that are kept as text, as those of unknown dialects are.

Their parameters are pieces: text, and between the text the types and attributes that it mentioned
by alias or `distinct` id. Short ones are written out in the text instead, so that the pieces do
not depend on what a file chose to name. `_spelling` is no part of the identity: it holds the
pieces as last read, with an (alias, target) pair for each mention, for the printer to write back.

A subclass with a name, as in `class Pointer(OpaqueType, name="toy.ptr")`, is the class of all that
is read under that name. It costs nothing to read, and can decode `body` when it is asked. With
`aliased=True` its values are printed once, at the top of a file, as `!ptr`, `!ptr1` and so on.
"""

from __future__ import annotations

from typing import Any, Self

from pyir._storage._interned import Attribute, Type
from pyir.ir._parameters import parameter
from pyir.ir.attributes import DialectAttr
from pyir.ir.types import DialectType

__all__ = ["OpaqueAttr", "OpaqueType"]

# By the name with its `!` or `#`.
NAMED_CLASSES: dict[str, type] = {}
ALIAS_PREFIXES: dict[type, str] = {}


class _Opaque:
    __slots__ = ()
    _is_open = True
    _parameters: tuple[Any, ...]

    def __init_subclass__(cls, name: str | None = None, aliased: bool = False) -> None:
        super().__init_subclass__()
        if name is not None:
            sigil = "!" if issubclass(cls, Type) else "#"
            NAMED_CLASSES[sigil + name] = cls
            if aliased:
                ALIAS_PREFIXES[cls] = sigil + name.rpartition(".")[2] + "_" * name[-1].isdigit()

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

    @property
    def pieces(self) -> tuple[str | Type | Attribute, ...]:
        """The whole text, in turn with the long or distinct values that it mentions."""
        return self._parameters[1:]

    @classmethod
    def respell(cls, text: str) -> str:
        """Override this to give all the spellings of one value the same text, as they are read.

        In `text`, a number between two NUL characters stands for each alias or distinct value.
        Once an attribute with entries is returned unchanged, the parser does not ask about others
        that differ from it only in their strings, their aliases and their numbers other than 0.
        """
        return text


class OpaqueType(_Opaque, DialectType):
    """A type that is kept as text, such as `!llvm.ptr<1>`."""

    __slots__ = ("_spelling",)
    __match_args__ = ("name", "body")
    _is_open = True


class OpaqueAttr(_Opaque, DialectAttr):
    """An attribute that is kept as text, such as `#llvm.linkage<weak>`."""

    __slots__ = ("_spelling",)
    __match_args__ = ("name", "body")
    _is_open = True
    type: Type | None = parameter(0, "The type after the attribute, which few have.")


def respelled(cls: type[_Opaque], spelling: list[Any]) -> list[Any]:
    """Apply `cls.respell` to text that alternates with (alias, target) pairs."""
    if len(spelling) == 1:
        return [_checked_text(cls, cls.respell(spelling[0]), spelling[0])]
    if issubclass(cls, Type) and all(isinstance(target, Type) for _, target in spelling[1::2]):
        written = "".join(each if type(each) is str else str(each[1]) for each in spelling)
        if (text := cls.respell(written)) != written and "distinct[" not in written:
            return [_checked_text(cls, text, written)]
    marked = spelling.copy()
    marked[1::2] = _marks(len(spelling))
    written = "\0".join(marked)
    if (text := cls.respell(written)) == written:
        return spelling
    pieces: list[Any] = _checked_text(cls, text, written).split("\0")
    pieces[1::2] = [spelling[int(mark)] for mark in pieces[1::2]]
    return pieces


def _marks(count: int) -> list[str]:
    return list(map(str, range(1, count, 2)))


def _checked_text(cls: type, text: object, written: str) -> str:
    if type(text) is not str or text.partition("<")[0] != written.partition("<")[0]:
        raise TypeError(f"{cls.__name__}.respell must return a str that starts with the same name")
    return text
