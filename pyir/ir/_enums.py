"""Enumerations whose members say how they are spelt in the IR's text."""

from __future__ import annotations

from enum import Enum, Flag
from functools import cache, lru_cache
from typing import Any, Self

from pyir.errors import DefinitionError


def _new_member(cls: Any, value: int, keyword: str | None) -> Any:
    member = object.__new__(cls)
    member._value_, member._keyword = value, keyword
    return member


class KeywordEnum(Enum):
    """An `Enum` whose members may give their spelling after their value: `NEAREST = 0, "RN"`.

    A member that gives none is spelt as its name in lower case, like those of any other `Enum`.
    """

    _value_: int

    def __new__(cls, value: int, keyword: str | None = None) -> Self:
        return _new_member(cls, value, keyword)  # type: ignore[no-any-return]


class KeywordFlag(Flag):
    """A set of bits that is spelt as a list of keywords, such as `nsw, nuw`.

    Members are written as in a `KeywordEnum`. One with several bits is printed in place of them,
    and one with none when the set is empty. The class statement takes the `separator` to print.
    """

    _value_: int

    def __new__(cls, value: int, keyword: str | None = None) -> Self:
        return _new_member(cls, value, keyword)  # type: ignore[no-any-return]

    def __init_subclass__(cls, separator: str = "|") -> None:
        if not isinstance(separator, str) or separator.strip(" ") not in (",", "|"):
            raise DefinitionError(f"the separator of {cls.__name__} must be a comma or a bar")
        type.__setattr__(cls, "_separator", separator)


def keyword_of(member: Enum) -> str:
    """The spelling of a member that has a name of its own."""
    given: str | None = getattr(member, "_keyword", None)
    if given is not None and isinstance(member, KeywordEnum | KeywordFlag):
        return given
    return member.name.lower()


@cache
def members_by_keyword(enum: type[Enum]) -> dict[str, Any]:
    members: Any = enum.__members__.values() if issubclass(enum, KeywordFlag) else enum
    found = {keyword_of(member): member for member in members}
    if not all(isinstance(member.value, int) for member in found.values()):
        raise TypeError(f"the values of {enum.__name__} must be integers, as auto() gives")
    if issubclass(enum, KeywordFlag) and all(found.values()):
        found.setdefault("none", enum(0))
    return found


def member_with_value(enum: type[Enum], value: int) -> Any:
    """None if no member, and no set of flags that can be spelt, has this value."""
    members = members_by_keyword(enum).values()
    if not issubclass(enum, KeywordFlag):
        return next((member for member in members if member.value == value), None)
    covered = 0
    for member in members:
        covered |= member.value if member.value & value == member.value else 0
    return enum(value) if covered == value else None


def as_member(enum: type[Enum], value: object) -> Any:
    """The member for a member or its keyword."""
    members = members_by_keyword(enum)
    member = members.get(value) if isinstance(value, str) else value
    if not isinstance(member, enum):
        raise ValueError(f"expected one of {', '.join(members)}, not {value!r}")
    return member


@lru_cache(maxsize=256)
def flags_text(flags: KeywordFlag) -> str:
    """Wider members come first, and hide the narrower ones that they cover."""
    members = members_by_keyword(type(flags))
    words, rest = [], flags.value
    for word, member in sorted(members.items(), key=lambda pair: -pair[1].value.bit_count()):
        if member.value & rest and member in flags:
            words.append(word)
            rest &= ~member.value
    separator: str = flags._separator  # type: ignore[attr-defined]
    return separator.join(words) or next(word for word in members if not members[word])


def _read_keyword(reader: Any, members: dict[str, Any]) -> Any:
    """Read a member if one is next."""
    start = reader.position
    word = reader.keyword() if reader.at_keyword() else reader.peek('"') and reader.string()
    if word not in members:
        reader.rewind(start)
    return members.get(word)


def at_member(reader: Any, enum: type[Enum]) -> bool:
    start = reader.position
    found = _read_keyword(reader, members_by_keyword(enum))
    reader.rewind(start)
    return found is not None


def read_member(reader: Any, enum: type[Enum]) -> Any:
    """Read a keyword, or for flags a list. A separator that no flag follows is left unread."""
    members = members_by_keyword(enum)
    if (member := _read_keyword(reader, members)) is None:
        raise reader.error(f"expected one of {', '.join(members)}")
    while isinstance(member, KeywordFlag):
        start = reader.position
        if not reader.accept(member._separator.strip()):  # type: ignore[attr-defined]
            break
        if (another := _read_keyword(reader, members)) is None:
            reader.rewind(start)
            break
        member |= another
    return member
