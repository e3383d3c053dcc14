"""Types and attributes that users define, as classes whose annotated fields are the parameters."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from enum import Enum
from operator import index
from types import NoneType, UnionType
from typing import (
    Any,
    ClassVar,
    Protocol,
    Self,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
)

from pyir._storage._interned import Attribute, Interned, Type
from pyir.errors import DefinitionError, ParseError
from pyir.ir._dialect import DEFINED_ATTRIBUTES, DEFINED_TYPES, STANDARD_DIALECTS, Dialect
from pyir.ir._enums import as_member, members_by_keyword
from pyir.ir._parameters import parameter, text
from pyir.ir.attributes import DialectAttr, to_attribute
from pyir.ir.opaque import OpaqueAttr, OpaqueType
from pyir.ir.types import DialectType

__all__ = ["AttributeReader", "FlagsAttr", "ParametrizedAttr", "ParametrizedType"]

# The text layer checks the `syntax` of a new class here.
_definition_checks: list[Callable[[Any], object]] = []


class AttributeReader(Protocol):
    """What a `parse_parameters` hook reads from. Each method raises a located `ParseError`."""

    @property
    def position(self) -> int:
        """Where the next token starts, for `error`."""

    def error(self, message: str, at: int | None = None) -> ParseError:
        """The error to raise for a position, by default that of the next token."""

    def rewind(self, position: int) -> None:
        """Go back to an earlier `position`."""

    def peek(self, token: str) -> bool:
        """Whether this punctuation or keyword is next."""

    def accept(self, token: str) -> bool:
        """Consume this punctuation or keyword if it is next, and say whether it was."""

    def expect(self, token: str) -> None:
        """Consume this punctuation or keyword."""

    def at_keyword(self) -> bool:
        """Whether a bare identifier is next."""

    def keyword(self) -> str:
        """Read a bare identifier."""

    def string(self) -> str:
        """Read a string literal."""

    def integer(self) -> int:
        """Read an integer."""

    def number(self) -> int | float:
        """Read an integer or a float."""

    def symbol_name(self) -> str:
        """Read `@name`, and return the name."""

    def attribute(self, type: Type | None = None) -> Attribute:
        """Read an attribute. If `type` is given, a literal has that type and no `: type`."""

    def stripped(self, cls: Any) -> Any:
        """Read an instance of a class of types or attributes, with or without its name."""

    def type(self) -> Type:
        """Read a type."""


def _share_a_base(classes: tuple[Any, ...]) -> bool:
    """Whether these are all classes of types, or all of attributes."""
    if not classes or not all(isinstance(each, type) for each in classes):
        return False
    return any(all(issubclass(each, base) for each in classes) for base in (Type, Attribute))


class ParameterKind:
    """What a field's annotation allows."""

    def __init__(self, annotation: Any, field: str) -> None:
        options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else ()
        self.is_optional = NoneType in options
        self.classes = tuple(each for each in options or [annotation] if each is not NoneType)
        self.item: ParameterKind | None = None
        self.cls: Any = self.classes[0] if self.classes else None
        is_class = len(self.classes) == 1 and isinstance(self.classes[0], type)
        self.is_enum: bool = is_class and issubclass(self.classes[0], Enum)
        if self.is_enum:
            members_by_keyword(self.cls)
            return
        if len(self.classes) == 1 and get_origin(self.cls) is tuple:
            if get_args(self.cls)[1:] == (...,):
                self.item = ParameterKind(get_args(self.cls)[0], field)
                return
        elif self.classes in ((bool,), (int,), (float,), (str,)) or _share_a_base(self.classes):
            return
        raise DefinitionError(
            f"{field} is annotated with {annotation!r}: a parameter is a bool, int, float or str, "
            "an Enum, a class of types or of attributes, `tuple[X, ...]` or `X | None`"
        )

    def convert(self, value: Any, field: str) -> Any:
        """The value to store for an argument."""
        if value is None and self.is_optional:
            return None
        if self.item is not None:
            if isinstance(value, Iterable) and not isinstance(value, str):
                return tuple([self.item.convert(item, f"each of {field}") for item in value])
            raise TypeError(f"{field} must be a sequence, not {type(value).__name__}")
        if self.is_enum:
            return int(as_member(self.cls, value).value)
        if self.cls is str:
            return text(value, field)
        if self.cls is int and hasattr(value, "__index__"):
            return int(index(value))
        if self.cls is float and isinstance(value, int | float):
            return float(value)
        if issubclass(self.cls, Attribute) and value is not None:
            value = to_attribute(value)
        if not isinstance(value, self.classes):
            wanted = " or ".join(each.__name__ for each in self.classes)
            raise TypeError(f"{field} must be of class {wanted}, not {type(value).__name__}")
        return value

    @property
    def holds_enums(self) -> bool:
        """Whether what is stored differs from what is shown: members are stored as their values."""
        return self.is_enum if self.item is None else self.item.holds_enums

    def restore(self, stored: Any) -> Any:
        """The members for what `convert` gave."""
        if stored is None or not self.holds_enums:
            return stored
        return self.cls(stored) if self.item is None else tuple(map(self.item.restore, stored))


def _body(value: Any) -> str:
    return str(value).rpartition("\n")[2].partition("<")[2].rpartition(">")[0]


def _head(value: Any) -> str:
    return str(value).rpartition("\n")[2][1:].partition("<")[0]


# What a shipped class keeps of the opaque value that its text was read as before it was shipped.
_OPAQUE_PROPERTIES = {
    "name": property(_head, doc="What comes before the angle brackets."),
    "dialect": property(lambda self: self._name.partition(".")[0], doc="The dialect's name."),
    "body": property(_body, doc="The text between the angle brackets."),
}


def _annotations(cls: type) -> dict[str, Any]:
    """The class's own annotations, with strings evaluated where the class statement is."""
    annotations = dict(cls.__annotations__)
    frame: Any = sys._getframe(1)
    while frame.f_code.co_name == "__init_subclass__" and frame.f_back is not None:
        frame = frame.f_back
    for field, annotation in annotations.items():
        try:
            for _ in range(2):  # a quoted annotation is quoted twice under `from __future__`
                if isinstance(annotation, str):
                    annotation = eval(
                        annotation, frame.f_globals, {**frame.f_locals, cls.__name__: cls}
                    )
        except Exception as error:
            raise DefinitionError(
                f"cannot read the annotation of {cls.__name__}.{field}: {error}"
            ) from None
        annotations[field] = annotation
    return {
        field: annotation
        for field, annotation in annotations.items()
        if ClassVar not in (annotation, get_origin(annotation))
    }


def _is_word(word: object) -> bool:
    return isinstance(word, str) and word.isascii() and word.replace(".", "_").isidentifier()


class _Parametrized(Interned):
    __slots__ = ()
    _name: ClassVar[str] = ""
    _kinds: ClassVar[dict[str, ParameterKind]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}

    _syntax: ClassVar[str | None] = None
    _format: ClassVar[Any] = None
    _opaque_class: ClassVar[type | None] = None

    def __init_subclass__(cls, name: str | None = None, kw_only: bool = False) -> None:
        super().__init_subclass__()
        if cls.__module__ == __name__:
            return
        if name is not None and not (_is_word(name) and "." in name and all(name.split("."))):
            raise DefinitionError(f'{cls.__name__} needs a name such as "toy.ptr", not {name!r}')
        cls._kinds, cls._defaults = dict(cls._kinds), dict(cls._defaults)
        for field, annotation in _annotations(cls).items():
            cls._add_field(field, annotation, kw_only)
        cls.__match_args__ = tuple(cls._kinds) or getattr(cls, "__match_args__", ())  # type: ignore[attr-defined, misc]
        if (cls.parse_parameters.__func__ is _Parametrized.parse_parameters.__func__) != (  # type: ignore[attr-defined]
            cls.print_parameters is _Parametrized.print_parameters
        ):
            raise DefinitionError(
                f"{cls.__name__} must define both print_parameters and parse_parameters, or neither"
            )
        cls._name, cls._format = name or "", None
        cls._syntax = None if "syntax" in cls._kinds else getattr(cls, "syntax", None)
        if name is not None:
            cls._register()

    @classmethod
    def _register(cls) -> None:
        dialect = cls._name.partition(".")[0]
        if not cls.__module__.startswith("pyir.dialects."):  # the tests check these, once for all
            for check in _definition_checks:
                check(cls)
        elif dialect not in STANDARD_DIALECTS:
            cls._opaque_class = OpaqueType if issubclass(cls, Type) else OpaqueAttr
            for name, accessor in _OPAQUE_PROPERTIES.items():
                if not hasattr(cls, name):
                    setattr(cls, name, accessor)
        Dialect.find(dialect)  # a shipped class must not come later, and win
        (DEFINED_TYPES if issubclass(cls, Type) else DEFINED_ATTRIBUTES)[cls._name] = cls

    @classmethod
    def _add_field(cls, field: str, annotation: Any, kw_only: bool) -> None:
        title = f"{cls.__name__}.{field}"
        if field.startswith("_") or hasattr(ParametrizedAttr, field):
            raise DefinitionError(f"{title}: a parameter cannot have this name")
        cls._kinds[field] = kind = ParameterKind(annotation, title)
        if field in vars(cls):
            try:
                cls._defaults[field] = kind.convert(vars(cls)[field], f"the default of {title}")
            except (TypeError, ValueError) as error:
                raise DefinitionError(str(error)) from None
        elif cls._defaults and field not in cls._defaults and not kw_only:
            raise DefinitionError(f"{title} needs a default, as a parameter before it has one")
        position, doc = list(cls._kinds).index(field), f"The parameter `{field}`."
        restored = property(lambda self: kind.restore(self._parameters[position]), doc=doc)
        setattr(cls, field, restored if kind.holds_enums else parameter(position, doc))

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        title = cls.__name__
        if len(arguments) > len(cls._kinds):
            raise TypeError(f"{title} takes {len(cls._kinds)} parameters, not {len(arguments)}")
        given = dict(zip(cls._kinds, arguments, strict=False))
        for field in keywords:
            if field in given or field not in cls._kinds:
                problem = "is given twice" if field in given else "is not a parameter"
                raise TypeError(f"{title}.{field} {problem}")
        given |= keywords
        if missing := [field for field in cls._kinds if field not in given | cls._defaults]:
            raise TypeError(f"{title} needs {', '.join(missing)}")
        return cls._verified(
            *[
                kind.convert(given[field], f"{title}.{field}")
                if field in given
                else cls._defaults[field]
                for field, kind in cls._kinds.items()
            ]
        )

    @classmethod
    def _verified(cls, *parameters: object) -> Self:
        if not cls._name:
            raise TypeError(f'{cls.__name__} is abstract: its class statement has no name="..."')
        value = cls._intern(*parameters)
        value.verify()
        return value

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` also asks this, while kernels go by the real class."""
        return self._opaque_class or type(self)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    def verify(self) -> None:
        """Override this to raise ValueError for parameters that do not make sense."""

    def print_parameters(self) -> str | Iterable[str | Type | Attribute] | None:
        """Override this to give what goes between the angle brackets, whole or in pieces."""
        return None

    @classmethod
    def parse_parameters(cls, reader: AttributeReader) -> Self | None:
        """Override this to read what `print_parameters` gives, and return the instance."""
        return None


@dataclass_transform(eq_default=False)
class ParametrizedType(_Parametrized, DialectType):
    """The base for a new type: `class Ptr(ParametrizedType, name="toy.ptr"): pointee: Type`.

    `syntax` in the class's body is a format for what follows the name. With `kw_only=True` in the
    class statement, parameters with and without defaults may come in any order.
    """

    __slots__ = ()


@dataclass_transform(eq_default=False)
class ParametrizedAttr(_Parametrized, DialectAttr):
    """The base for a new attribute, in the same way as with `ParametrizedType`."""

    __slots__ = ()


class FlagsAttr(ParametrizedAttr):
    """The base for a set of named flags, such as `#arith.overflow<nsw, nuw>`.

    The class statement takes `name`, the `flags` in printing order, optionally a word for
    `all_flags`, and the `separator` to print. No flags are spelt `none`.
    """

    __slots__ = ()
    __match_args__ = ("flags",)
    _flags: ClassVar[tuple[str, ...]] = ()
    _all_flags: ClassVar[str | None] = None
    _separator: ClassVar[str] = ", "

    def __init_subclass__(
        cls,
        name: str | None = None,
        flags: Iterable[str] = (),
        all_flags: str | None = None,
        separator: str = ", ",
    ) -> None:
        cls._flags, cls._all_flags, cls._separator = tuple(flags), all_flags, separator
        words = [*cls._flags, "none", *([] if all_flags is None else [all_flags])]
        if isinstance(flags, str) or not cls._flags or not all(map(_is_word, words)):
            raise DefinitionError(f"{cls.__name__} needs flags=(...), a sequence of identifiers")
        if len(set(words)) != len(words):
            raise DefinitionError(f"the flags of {cls.__name__} must differ, also from 'none'")
        if separator.strip(" ") not in (",", "|"):
            raise DefinitionError(f"the separator of {cls.__name__} must be a comma or a bar")
        super().__init_subclass__(name)

    def __new__(cls, *flags: str) -> Self:
        for flag in flags:
            if flag not in (*cls._flags, "none", cls._all_flags or "none"):
                raise ValueError(f"{flag!r} is not one of the flags {', '.join(cls._flags)}")
        return cls._verified(
            *[each for each in cls._flags if each in flags or cls._all_flags in flags]
        )

    @property
    def flags(self) -> tuple[str, ...]:
        """The flags that are set, in the order of their definition."""
        return self._parameters

    def __contains__(self, flag: str) -> bool:
        return self & type(self)(flag) is type(self)(flag)

    def __bool__(self) -> bool:
        return bool(self.flags)

    def __or__(self, other: Self) -> Self:
        if type(other) is not type(self):
            return NotImplemented
        return type(self)(*self.flags, *other.flags)

    def __and__(self, other: Self) -> Self:
        if type(other) is not type(self):
            return NotImplemented
        return type(self)(*[flag for flag in self.flags if flag in other.flags])

    def print_parameters(self) -> str:
        """The flags, or the word for none or all of them."""
        if self._all_flags and self.flags == self._flags:
            return self._all_flags
        return self._separator.join(self.flags) or "none"

    @classmethod
    def parse_parameters(cls, reader: AttributeReader) -> Self:
        """Read one or more flags."""
        flags = [reader.keyword()]
        while reader.accept(cls._separator.strip()):
            flags.append(reader.keyword())
        return cls(*flags)
