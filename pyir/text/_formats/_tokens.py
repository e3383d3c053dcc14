"""What the formats of ops, types and attributes share: tokens, names and the rules for spaces."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from pyir.errors import DefinitionError

_PUNCTUATION = frozenset(["->", "...", *":,=<>(){}[]?+-*|"])
_TOKEN = re.compile(r'`[^`]*`|"[^"]*"|(?:\$|[^\W\d])[\w-]*|\S')
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_VARIADIC_FLAG = 4  # of a code object


def mistake(message: str) -> DefinitionError:
    return DefinitionError(f"in its syntax, {message}")


def is_bare_name(name: str) -> bool:
    return name.isascii() and name.replace(".", "_").replace("$", "_").isidentifier()


def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


def hook_name(cls: type, directive: str) -> str:
    """`GEPIndices` gives `gep_indices`, unless the class has hooks for `g_e_p_indices`."""
    by_letter = "".join(f"_{each.lower()}" if each.isupper() else each for each in directive)
    by_letter = by_letter.lstrip("_")
    return by_letter if hasattr(cls, f"parse_{by_letter}") else snake_case(directive)


def hooks_of(cls: type, name: str, source: str, sink: str) -> tuple[Any, Any]:
    """The class's parse hook and print hook of this name."""
    parse, print = getattr(cls, f"parse_{name}", None), getattr(cls, f"print_{name}", None)
    if getattr(parse, "__self__", None) is not cls or not callable(print):
        raise DefinitionError(
            f"it needs a class method `parse_{name}(cls, {source})` "
            f"and a method `print_{name}({sink})`"
        )
    return parse, print


def wants_arguments(hook: Any, usual: int) -> bool:
    """Whether a hook has `*arguments`, or requires more parameters than the usual ones."""
    if (code := getattr(hook, "__code__", None)) is None:
        return False
    required: int = code.co_argcount - len(hook.__defaults__ or ())
    return required > usual or bool(code.co_flags & _VARIADIC_FLAG)


def field_name(token: str, names: Collection[str]) -> str | None:
    """The field that `$fooBar` stands for: `fooBar`, `foo_bar`, or either with an underscore."""
    if (name := token[1:]) in names:
        return name
    snake = snake_case(name)
    return next((each for each in (f"{name}_", snake, f"{snake}_") if each in names), None)


class Tokens:
    """A format that is being read.

    MLIR decides on spaces from the order of the elements alone, whichever groups are printed.
    """

    def __init__(self, text: object) -> None:
        if not isinstance(text, str):
            raise DefinitionError(f"`syntax` is a str, unlike {text!r}")
        self._rest: list[str] = ["", *reversed(_TOKEN.findall(text))]
        for quote in '`"':
            if quote in self._rest:
                raise mistake(f"{text[text.rindex(quote) :][:20]!r} is not closed")
        self.next = self._rest.pop()  # empty at the end
        self._wants_space, self._after_punctuation = True, False

    def take(self) -> str:
        taken, self.next = self.next, self._rest.pop() if self._rest else ""
        return taken

    def accept(self, token: str) -> bool:
        return self.next == token and bool(self.take())

    def expect(self, token: str) -> None:
        if (found := self.take()) != token:
            raise mistake(f"expected '{token}' before {found or 'the end'}")

    def space_before_value(self) -> bool:
        spaced = self._wants_space or not self._after_punctuation
        self._wants_space, self._after_punctuation = True, False
        return spaced

    def pass_dictionary(self) -> None:
        self._after_punctuation = False

    def space_before_literal(self, text: str) -> bool:
        if text in ("", " "):
            self._wants_space, self._after_punctuation = False, not text
            return bool(text)
        if text not in _PUNCTUATION and (text.startswith((".", "$")) or not is_bare_name(text)):
            raise mistake(f"`{text}` is not one keyword or punctuation mark")
        tight = ">)}]," if self._after_punctuation else "<>(){}[],"
        spaced = self._wants_space and (len(text) > 1 or text not in tight)
        self._wants_space = len(text) > 1 or text not in "<({["
        self._after_punctuation = text in _PUNCTUATION
        return spaced
