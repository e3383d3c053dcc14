"""Pipelines and pass options as text, in MLIR's notation.

builtin.module(func.func(cse,canonicalize{max-iterations=5 top-down=false}))
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from pyir._rewriter._pass import Pass, _registered, offered_passes
from pyir.passes._composite import Nested, UntilStable, _display_name, _PassList

PassFactory = Callable[[str, str], Pass]  # (name, options) -> pass
MAX_NESTING = 100


def suggestion(word: str, known: list[str], spelling: str = "'{}'") -> str:
    """A "did you mean" to end a message with, or nothing."""
    import difflib

    stem = word.lstrip("-")
    longer = [each for each in known if len(stem) > 2 and stem in each]
    close = longer or difflib.get_close_matches(word, known, 1, 0.8)
    return f"; did you mean {spelling.format(close[0])}?" if close else ""


def option_defaults(cls: type[Pass]) -> dict[str, object]:
    """A pass's options that can be given as text, each with its default."""
    import inspect

    return {
        name.replace("_", "-"): parameter.default
        for name, parameter in inspect.signature(cls).parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        and name != "patterns"
    }


def _option_value(text: str) -> object:
    if text in ("true", "false"):
        return text == "true"
    for number in (int, float) if text[-1:].isdigit() else ():
        try:
            return number(text)
        except ValueError:
            continue
    return text


def parse_options(text: str) -> dict[str, object]:
    """The keyword arguments that `max-iterations=5 top-down` stands for."""
    if not text:
        return {}
    import shlex

    options: dict[str, object] = {}
    for word in shlex.split(re.sub(r"(?<==)\{([^{}']*)\}", r"'\1'", text)):  # lists may be braced
        key, equals, value = word.partition("=")
        options[key.replace("-", "_")] = _option_value(value) if equals else True
    return options


def _is_switch(cls: type[Pass], keyword: str) -> bool:
    return isinstance(option_defaults(cls).get(keyword.replace("_", "-")), bool)


def pass_names() -> list[str]:
    return list(dict.fromkeys([*_registered, *offered_passes]))


def pass_class(name: str) -> type[Pass] | None:
    if name not in _registered and name in offered_passes:
        offered_passes[name]()
    return _registered.get(name)


def create_pass(name: str, options: str, **more: object) -> Pass:
    """The registered pass of this name. Raises ValueError for a wrong name or option."""
    cls = pass_class(name)
    if cls is None:
        raise ValueError(f"no pass is called '{name}'{suggestion(name, pass_names())}")
    keywords: dict[str, object] = {}
    try:
        keywords = parse_options(options)
        for key, value in keywords.items():
            if type(value) is int and value in (0, 1) and _is_switch(cls, key):
                keywords[key] = bool(value)
        return cls(**keywords, **more)
    except (TypeError, ValueError) as error:
        known = option_defaults(cls)
        for key in (keyword.replace("_", "-") for keyword in keywords):
            if key not in known:
                listing = f"its options are {', '.join(known)}" if known else "it has none"
                raise ValueError(f"pass '{name}' has no option '{key}': {listing}") from None
        raise ValueError(f"pass '{name}': {error}") from error


class _Reader:
    def __init__(self, text: str, create: PassFactory) -> None:
        self.text = text
        self.create = create
        self.position = 0

    def error(self, message: str) -> ValueError:
        line = " ".join(self.text.splitlines())
        return ValueError(f"{message} in the pipeline\n{line}\n{' ' * self.position}^")

    def peek(self) -> str:
        while self.text[self.position : self.position + 1].isspace():
            self.position += 1
        return self.text[self.position : self.position + 1]

    def take(self, symbol: str) -> bool:
        found = self.peek() == symbol
        self.position += found
        return found

    def name(self) -> str:
        self.peek()
        start = self.position
        while self.text[self.position : self.position + 1].strip() not in ("", *"(){},"):
            self.position += 1
        if self.position == start:
            raise self.error("expected the name of a pass or an op")
        return self.text[start : self.position]

    def options(self) -> str:
        if not self.take("{"):
            return ""
        start, quote, depth = self.position, "", 1
        for self.position in range(start, len(self.text)):  # noqa: B020
            character = self.text[self.position]
            depth += 0 if quote else (character == "{") - (character == "}")
            if not depth:
                self.position += 1
                return self.text[start : self.position - 1]
            if character in "'\"" and quote in ("", character):
                quote = "" if quote else character
        self.position = len(self.text)
        raise self.error("expected '}'")

    def passes(self, depth: int) -> list[Pass]:
        if depth > MAX_NESTING:
            raise self.error(f"more than {MAX_NESTING} levels of nesting")
        if self.peek() in ("", ")"):
            return []
        found = [self.one_pass(depth)]
        while self.take(","):
            found.append(self.one_pass(depth))
        return found

    def one_pass(self, depth: int) -> Pass:
        name, options = self.name(), self.options()
        if not self.take("("):
            return self.create(name, options)
        if name not in ("until-stable", "any") and "." not in name:
            raise self.error(f"'{name}' is not an op's name, 'any' or 'until-stable'")
        settings = parse_options(options)
        rounds = {key: settings.pop(key) for key in ["max_rounds"] if key in settings}
        if settings or (rounds and name != "until-stable"):
            raise self.error(f"'{name}' has no such option")
        inner = self.passes(depth + 1)
        if not self.take(")"):
            raise self.error("expected ',' or ')'")
        if name == "until-stable":
            return UntilStable(inner, **rounds)  # type: ignore[arg-type]
        return Nested(name, inner)


def parse_pipeline(text: str, create: PassFactory = create_pass) -> list[Pass]:
    """The passes to run on a module. An outermost `builtin.module(...)` is that module."""
    reader = _Reader(text, create)
    passes = reader.passes(0)
    if reader.peek():
        raise reader.error("expected ',' or the end")
    match passes:
        case [Nested(kind="builtin.module" | "any") as outermost]:
            return list(outermost.passes)
    return passes


def _option_text(value: object) -> str | None:
    if isinstance(value, tuple) and all(isinstance(item, str) for item in value):
        return "{" + ",".join(value) + "}"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        import shlex

        return shlex.quote(value)
    return str(value) if isinstance(value, int | float) else None


def _options_text(described: Pass) -> str:
    """The options that differ from their defaults, and that text can give."""
    words = []
    for key, default in option_defaults(type(described)).items():
        value = getattr(described, key.replace("-", "_"), default)
        if value != default and (text := _option_text(value)) is not None:
            words.append(f"{key}={text}")
    return "{" + " ".join(words) + "}" if words else ""


def pipeline_text(passes: Iterable[Pass]) -> str:
    """What `parse_pipeline` reads as these passes, with ready pipelines spelled out."""
    parts = []
    for each in passes:
        if isinstance(each, Nested):
            parts.append(
                f"{getattr(each.kind, 'op_name', each.kind)}({pipeline_text(each.passes)})"
            )
        elif isinstance(each, UntilStable):
            parts.append(
                f"until-stable{{max-rounds={each.max_rounds}}}({pipeline_text(each.passes)})"
            )
        elif isinstance(each, _PassList):
            parts.append(pipeline_text(each.passes))
        else:
            parts.append(_display_name(each) + _options_text(each))
    return ",".join(filter(None, parts))
