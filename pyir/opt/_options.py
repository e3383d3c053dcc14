"""The command line of pyir-opt.

It is read by hand: passes become flags only once `--load` has run, their order matters, and MLIR's
flags take one dash or two, and a value only after `=`.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from pyir.opt._plugins import offer_plugins
from pyir.passes import Pass
from pyir.passes._pipeline import option_defaults, pass_class, pass_names, suggestion


class UsageError(Exception):
    """The command line is wrong, or names a file that cannot be used."""


class Flag(NamedTuple):
    value: str  # "" for a switch, "[=...]" if optional, "... [ARG...]" if arguments follow
    help: str


CALL = " FUNCTION [ARG...]"
MOST_RESPONSE_FILES = 100
LEVELS = ("O0", "O1", "O2")
SWITCH_VALUES = ("true", "false", "1", "0")
SWITCHES_WITH_VALUES = ("split-input-file", "verify-diagnostics")
FLAGS = {
    "o": Flag(" FILE", "write here, not to standard output; whole or not at all"),
    "load": Flag(" FILE.py", "import your dialects, patterns and passes; may be repeated"),
    "pass-pipeline": Flag("=PIPELINE", "such as 'builtin.module(func.func(cse,canonicalize))'"),
    "O1": Flag("", "optimise each function on its own"),
    "O2": Flag("", "optimise fully: inline, and work across calls too"),
    "dump-pass-pipeline": Flag("", "print the passes as a pipeline, to standard error"),
    "split-input-file": Flag("[=MARKER]", "treat each part between '// -----' lines on its own"),
    "output-split-marker": Flag("=MARKER", "write this line between the parts"),
    "verify-diagnostics": Flag("[=only-expected]", "succeed on the errors that comments announce"),
    "keep-names": Flag("", "keep the input's names of values and blocks"),
    "mlir-print-op-generic": Flag("", "print the generic form"),
    "mlir-print-debuginfo": Flag("", "print locations"),
    "mlir-print-local-scope": Flag("", "print no aliases"),
    "mlir-elide-elementsattrs-if-larger": Flag("=COUNT", "hide constants with more elements"),
    "mlir-print-ir-before": Flag(
        "=PASS,...", "print the IR before these passes, to standard error"
    ),
    "mlir-print-ir-after": Flag("=PASS,...", "the same, after them"),
    "mlir-print-ir-before-all": Flag("", "the same, before each pass"),
    "mlir-print-ir-after-all": Flag("", "the same, after each pass"),
    "mlir-print-ir-after-change": Flag("", "the same, after each pass that changed it"),
    "print-ir-diff": Flag("", "the same, as a diff"),
    "mlir-print-ir-module-scope": Flag("", "print the whole module, also for a nested pass"),
    "mlir-timing": Flag("", "print each pass's time and op counts, to standard error"),
    "mlir-pass-statistics": Flag("", "print what each pass did, to standard error"),
    "verify-each": Flag("", "verify after each pass, those of -O2 too; =false: only at the end"),
    "emit-llvm": Flag("", "lower the result, and print LLVM IR in place of it"),
    "run": Flag(CALL, "run the result and print what it returns, in place of the IR"),
    "engine": Flag("=ENGINE", "what --run uses: interpreter (the default) or jit"),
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


def _words_in(path: str) -> list[str]:
    import shlex

    try:
        with open(path, encoding="utf-8-sig") as file:
            return shlex.split(file.read())
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise UsageError(f"cannot read arguments from '{path}': {reason}") from None


class Options:
    def __init__(self, words: Sequence[str]) -> None:
        self.inputs: list[str] = []
        self.switches: set[str] = set()
        self.switched_off: set[str] = set()
        self.values: dict[str, list[str]] = {}
        self.calls: dict[str, list[Call]] = {}
        self.pipeline: list[tuple[str, str]] = []  # (a pass or "pass-pipeline", what follows `=`)
        self._words = list(reversed(words))
        files_read = 0
        while self._words:
            word = self._words.pop()
            if word == "--":
                self.inputs += reversed(self._words)
                break
            if word.startswith("@") and not os.path.exists(word):
                if (files_read := files_read + 1) > MOST_RESPONSE_FILES:
                    raise UsageError(f"more than {MOST_RESPONSE_FILES} files of arguments are read")
                self._words += reversed(_words_in(word[1:]))
            elif word == "-" or not word.startswith("-"):
                self.inputs.append(word)
            else:
                self._read_flag(word.removeprefix("-").removeprefix("-"))

    def _read_flag(self, word: str) -> None:
        name, equals, value = word.partition("=")
        name = {"h": "help", "p": "pass-pipeline"}.get(name, name)
        if name in LEVELS and not equals:
            name, value = "optimize", f"level={name[1]}"
        flag = FLAGS.get(name)
        if flag is None:
            self.pipeline.append((name, value))
            return
        if name in SWITCHES_WITH_VALUES and value not in SWITCH_VALUES:
            self.values[name], equals, value = [value], "", ""
        if not flag.value or name in SWITCHES_WITH_VALUES:
            if equals and value not in SWITCH_VALUES:
                raise UsageError(f"--{name} takes true or false, not '{value}'")
            is_on = value not in ("false", "0")
            (self.switches.add if is_on else self.switches.discard)(name)
            (self.switched_off.discard if is_on else self.switched_off.add)(name)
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

    def special_outputs(self) -> list[str]:
        given = {*self.values, *self.calls, *self.switches}
        return [name for name in ("run", "emit-llvm", "dot-cfg", "dot-dominators") if name in given]

    def listed(self, name: str) -> list[str]:
        return [item for value in self.values.get(name, ()) for item in value.split(",")]

    def check(self) -> None:
        """Refuse what cannot be meant. The user's passes must be loaded by now."""
        watched = self.listed("mlir-print-ir-before") + self.listed("mlir-print-ir-after")
        for name in [name for name, _ in self.pipeline] + watched:
            if name != "pass-pipeline" and not find_pass(name):
                known = [spelled(each) for each in [*pass_names(), *FLAGS]]
                hint = suggestion(f"--{name}", known, "{}") or "; see --help"
                raise UsageError(f"no option or pass is called --{name}{hint}")
        if len(self.inputs) > 1:
            hint = "; arguments are numbers, true, false or [lists]" if self.calls else ""
            if {"dot-cfg", "dot-dominators"} & {*self.values}:
                hint = "; a function to draw comes after =, as in --dot-cfg=main"
            raise UsageError(f"there is more than one input: {', '.join(self.inputs)}{hint}")
        if self.last("engine") not in (None, "interpreter", "jit"):
            raise UsageError(f"--engine is interpreter or jit, not '{self.last('engine')}'")
        if (level := self.last("verify-diagnostics")) not in (None, "", "all", "only-expected"):
            raise UsageError(f"--verify-diagnostics is all or only-expected, not '{level}'")
        if "engine" in self.values and "run" not in self.calls:
            raise UsageError("--engine needs --run")
        count = self.last("mlir-elide-elementsattrs-if-larger")
        if count is not None and not (count.isascii() and count.isdigit() and len(count) < 19):
            raise UsageError(f"--mlir-elide-elementsattrs-if-larger takes a count, not '{count}'")
        given = {*self.values, *self.calls}
        outputs = [f"--{name}" for name in self.special_outputs()]
        if len(outputs) > 1:
            raise UsageError(f"{' and '.join(outputs)} each replace the output: give one")
        if "dot-mark-removable" in self.switches and not given & {"dot-cfg", "dot-dominators"}:
            raise UsageError("--dot-mark-removable needs --dot-cfg or --dot-dominators")


def find_pass(name: str) -> type[Pass] | None:
    if name not in pass_names():
        offer_plugins()
    return pass_class(name)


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
        "An argument @FILE stands for the arguments in that file.",
        "",
        "Passes (give options as --canonicalize='max-iterations=5 top-down=false'):",
    ]
    offer_plugins()
    for name in sorted(pass_names()):
        if (cls := pass_class(name)) is None:
            continue
        summary = " ".join((cls.__doc__ or "").strip().split("\n\n")[0].split())
        options = " ".join(_option_usage(*option) for option in option_defaults(cls).items())
        lines += entry(f"--{name}", summary, options and f"Options: {options}")
    lines += ["", "Options (one dash works too):"]
    for name, flag in FLAGS.items():
        lines += entry(spelled(name) + flag.value, flag.help)
    return "\n".join(lines) + "\n"
