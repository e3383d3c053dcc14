"""Writing Python: names, literals and statements that fit a line. Text stays text."""

from __future__ import annotations

import json
import keyword
import re
import textwrap
from collections.abc import Collection, Sequence

WIDTH = 88
INDENT = "    "


def snake_case(name: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    return re.sub(r"[^a-z0-9]+", "_", words.lower()).strip("_")


def unused_name(name: str, *taken: Collection[str]) -> str:
    """An identifier like `name`, with underscores after it until it is free."""
    name = re.sub(r"\W", "_", name, flags=re.ASCII)
    name = f"n{name}" if not name or name[0].isdigit() else name
    is_unreadable = name in ("l", "I", "O")
    name += "_" * is_unreadable
    while keyword.iskeyword(name) or any(name in each for each in taken):
        name += "_"
    return name


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=True) if text.isascii() else ascii(text)


def _plain(text: str) -> str:
    """One line of printable ASCII."""
    return re.sub(r"[^ -~]", "?", " ".join(text.split()))


def docstring(text: str, indent: str = INDENT) -> list[str]:
    sentence = _plain(text).replace("\\", "/").replace('"', "'").rstrip(".")
    lines = textwrap.wrap(f"{sentence[:1].upper()}{sentence[1:]}.", WIDTH - len(indent) - 6)
    lines[0] = f'"""{lines[0]}'
    lines[-1] += '"""'
    return [indent + line for line in lines]


def comment(text: str) -> list[str]:
    # A colon could make a line one of the comments that tools obey, such as `# type: int`.
    first, colon, rest = _plain(text).partition(":")
    marker = f"{INDENT}# "
    text = first + colon + rest.replace(": ", " - ")
    return textwrap.wrap(text, WIDTH, initial_indent=marker, subsequent_indent=marker)


def call(start: str, arguments: Sequence[str], end: str = ")", indent: str = INDENT) -> list[str]:
    """`start` ends with a bracket. The arguments get a line each if they do not fit on its own."""
    if len(line := f"{indent}{start}{', '.join(arguments)}{end}") <= WIDTH:
        return [line]
    inner = [f"{indent}{INDENT}{each}," for each in arguments]
    return [indent + start, *inner, indent + end]


def text_assignment(name: str, text: str) -> list[str]:
    if len(line := f"{INDENT}{name} = {quoted(text)}") <= WIDTH:
        return [line]
    options = {"drop_whitespace": False, "break_on_hyphens": False}
    parts = textwrap.wrap(text, WIDTH - 16, **options)  # type: ignore[arg-type]
    return [f"{INDENT}{name} = (", *(INDENT * 2 + quoted(part) for part in parts), f"{INDENT})"]
