"""The command line of pyir-opt.

It is read by hand: passes become flags only once `--load` has run, their order matters, and MLIR's
flags take one dash or two, and a value only after `=`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyir._rewriter._pass import _registered
from pyir.passes._pipeline import option_defaults, suggestion


class UsageError(Exception):
    """The command line is wrong, or names a file that cannot be used."""


class Flag(NamedTuple):
    value: str  # "" for a switch, "[=...]" if optional, "... [ARG...]" if arguments follow
    help: str


CALL = " FUNCTION [ARG...]"
FLAGS = {
    "o": Flag(" FILE", "write here, not to standard output; whole or not at all"),
    "load": Flag(" FILE.py", "import your dialects, patterns and passes; may be repeated"),
    "pass-pipeline": Flag("=PIPELINE", "such as 'builtin.module(func.func(cse,canonicalize))'"),
    "split-input-file": Flag("", "treat each part between '// -----' lines on its own"),
    "keep-names": Flag("", "keep the input's names of values and blocks"),
    "mlir-print-op-generic": Flag("", "print the generic form"),
    "mlir-print-debuginfo": Flag("", "print locations"),
    "mlir-print-ir-after-all": Flag("", "print the IR after each pass, to standard error"),
    "mlir-print-ir-after-change": Flag("", "the same, after each pass that changed it"),
    "print-ir-diff": Flag("", "the same, as a diff"),
    "mlir-timing": Flag("", "print each pass's time and op counts, to standard error"),
    "verify-each": Flag("", "verify after each pass (the default); =false: only at the end"),
    "run": Flag(CALL, "interpret the result and print what it returns, in place of the IR"),
    "sample": Flag(CALL, "report the first pass that changes this call's result; repeatable"),
    "dot-cfg": Flag("[=FUNCTION]", "print control-flow graphs as DOT, in place of the IR"),
    "dot-dominators": Flag("[=FUNCTION]", "likewise, dominator trees"),
    "dot-mark-removable": Flag("", "mark what --simplify-regions would remove"),
    "allow-unregistered-dialect": Flag("", "accepted for MLIR's sake; always on"),
    "mlir-disable-threading": Flag("", "accepted for MLIR's sake; always on"),
    "version": Flag("", "print the version"),
    "help": Flag("", "print this"),
}


class Call(NamedTuple):
    function: str
    arguments: list[object]


def _literal(word: str) -> object:
    """The number, boolean or list that a word spells, or None."""
    if word in ("true", "false"):
        return word == "true"
    try:
        if word.startswith("["):
            import json

            return json.loads(word)
        return int(word, 0 if "x" in word else 10)
    except (ValueError, RecursionError):
        try:
            return float(word)
        except ValueError:
            return None


class Options:
    def __init__(self, words: Sequence[str]) -> None:
        self.inputs: list[str] = []
        self.switches = {"verify-each"}
        self.values: dict[str, list[str]] = {}
        self.calls: dict[str, list[Call]] = {}
        self.pipeline: list[tuple[str, str]] = []  # (a pass or "pass-pipeline", what follows `=`)
        self._words = list(reversed(words))
        while self._words:
            word = self._words.pop()
            if word == "--":
                self.inputs += reversed(self._words)
                break
            if word == "-" or not word.startswith("-"):
                self.inputs.append(word)
            else:
                self._read_flag(word.removeprefix("-").removeprefix("-"))

    def _read_flag(self, word: str) -> None:
        name, equals, value = word.partition("=")
        name = {"h": "help", "p": "pass-pipeline"}.get(name, name)
        flag = FLAGS.get(name)
        if flag is None:
            self.pipeline.append((name, value))
            return
        if not flag.value:
            if equals and value not in ("true", "false", "1", "0"):
                raise UsageError(f"--{name} takes true or false, not '{value}'")
            (self.switches.discard if value in ("false", "0") else self.switches.add)(name)
            return
        if not equals and not flag.value.startswith("["):
            if not self._words:
                raise UsageError(f"a value is missing: {spelled(name)}{flag.value}")
            value = self._words.pop()
        if name == "pass-pipeline":
            self.pipeline.append((name, value))
        elif flag.value == CALL:
            self.calls.setdefault(name, []).append(Call(value.lstrip("@"), self._read_arguments()))
        else:
            self.values.setdefault(name, []).append(value)

    def _read_arguments(self) -> list[object]:
        arguments = []
        while self._words and (argument := _literal(self._words[-1])) is not None:
            arguments.append(argument)
            self._words.pop()
        return arguments

    def last(self, name: str) -> str | None:
        return self.values[name][-1] if name in self.values else None

    def check(self) -> None:
        """Refuse what cannot be meant. The user's passes must be loaded by now."""
        for name, _ in self.pipeline:
            if name not in _registered and name not in FLAGS:
                known = [spelled(each) for each in [*_registered, *FLAGS]]
                hint = suggestion(f"--{name}", known, "{}") or "; see --help"
                raise UsageError(f"no option or pass is called --{name}{hint}")
        if len(self.inputs) > 1:
            hint = "; arguments are numbers, true, false or [lists]" if self.calls else ""
            if {"dot-cfg", "dot-dominators"} & {*self.values}:
                hint = "; a function to draw comes after =, as in --dot-cfg=main"
            raise UsageError(f"there is more than one input: {', '.join(self.inputs)}{hint}")
        given = {*self.values, *self.calls}
        outputs = [f"--{name}" for name in ("run", "dot-cfg", "dot-dominators") if name in given]
        if len(outputs) > 1:
            raise UsageError(f"{' and '.join(outputs)} each replace the output: give one")
        if "dot-mark-removable" in self.switches and not given & {"dot-cfg", "dot-dominators"}:
            raise UsageError("--dot-mark-removable needs --dot-cfg or --dot-dominators")


def spelled(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name}"


def _option_usage(name: str, default: object) -> str:
    if isinstance(default, bool | int | float | str):
        return f"{name}={str(default).lower() if isinstance(default, bool) else default}"
    return f"{name}=..."


def help_text() -> str:
    import textwrap

    def entry(term: str, *paragraphs: str) -> list[str]:
        lines = [
            line for text in paragraphs for line in textwrap.wrap(text, 67, break_on_hyphens=False)
        ] or [""]
        return [f"  {term:30} {lines[0]}".rstrip(), *(f"{'':33}{line}" for line in lines[1:])]

    lines = [
        "usage: pyir-opt [FILE] [OPTION...] [PASS...]",
        "",
        "Reads MLIR from FILE or standard input, runs the passes in order and prints the result.",
        "",
        "Passes (give options as --canonicalize='max-iterations=5 top-down=false'):",
    ]
    for name, cls in sorted(_registered.items()):
        summary = " ".join((cls.__doc__ or "").strip().split("\n\n")[0].split())
        options = " ".join(_option_usage(*option) for option in option_defaults(cls).items())
        lines += entry(f"--{name}", summary, options and f"Options: {options}")
    lines += ["", "Options (one dash works too):"]
    for name, flag in FLAGS.items():
        lines += entry(spelled(name) + flag.value, flag.help)
    return "\n".join(lines) + "\n"
