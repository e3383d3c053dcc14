"""`--verify-diagnostics`: compare the errors of a run with those that comments announce.

// expected-error @+1 {{part of the message}}
"""

from __future__ import annotations

import re
from typing import NamedTuple

from pyir.text._modules import _newline_of

_ANNOUNCEMENT = re.compile(
    r"expected-(error|note|remark|warning)(-re)?\s*(?:@([+-]\d{1,9}|above|below|unknown))?\s*"
    r"\{\{(.*)\}\}\s*$"
)
_DIAGNOSTIC = re.compile(r"^(?:.*?:(\d+):\d+: )?(error|note): (.*)", re.MULTILINE)


class _Diagnostic(NamedTuple):
    kind: str
    line: int | None
    text: str
    is_regex: bool = False

    def announces(self, found: _Diagnostic) -> bool:
        if (self.kind, self.line) != (found.kind, found.line):
            return False
        if not self.is_regex:
            return self.text in found.text
        parts = re.split(r"\{\{(.*?)\}\}", self.text)
        parts[::2] = map(re.escape, parts[::2])
        return re.search("".join(f"(?:{part})" for part in parts), found.text) is not None


def _announced(source: bytes, first_line: int) -> list[tuple[int, _Diagnostic]]:
    """Each with the line of its comment. `above` and `below` skip other announcements."""
    lines = source.decode("utf-8", "replace").split(_newline_of(source).decode())
    found_at = enumerate(map(_ANNOUNCEMENT.search, lines), first_line)
    matches = {at: match for at, match in found_at if match}
    above: dict[int, int] = {}
    below: dict[int, int] = {}
    for at in matches:
        above[at] = above.get(at - 1, at - 1)
    for at in reversed(matches):
        below[at] = below.get(at + 1, at + 1)
    found = []
    for at, match in matches.items():
        kind, regex, where, text = match.groups()
        named = {"above": above[at], "below": below[at], "unknown": None, None: at}
        line = named[where] if where in named else at + int(where)
        found.append((at, _Diagnostic(kind, line, text, bool(regex))))
    return found


def complaints(
    source: bytes, first_line: int, filename: str, error: str, allows_others: bool
) -> list[str]:
    """What is wrong if this text gave this error, which is empty if there was none."""
    produced = [
        _Diagnostic(kind, int(line) if line else None, text)
        for line, kind, text in _DIAGNOSTIC.findall(error)
    ]
    messages, is_announced = [], allows_others or not error
    for at, expected in _announced(source, first_line):
        try:
            is_met = any(map(expected.announces, produced))
            problem = f'expected {expected.kind} "{expected.text}" was not produced'
        except re.error as fault:
            is_met, problem = False, f"the regular expression is wrong: {fault}"
        is_announced |= is_met and expected.kind == "error"
        if not is_met:
            messages.append(f"{filename}:{at}:1: error: {problem}")
    if not is_announced:
        messages.insert(0, error.replace("error: ", "error: unexpected error: ", 1))
    return messages
