"""How many ops does a front end's output execute after an optimiser, compared with before?

    python profiling/bril_score.py FOLDER "pyir-opt -O2"

Each FOLDER/*/*.bril is built as IR and piped through the command, which gets --split-input-file.
The score is the geometric mean of ops executed after / before. Constants and unconditional
branches are free. A program that no longer prints what its .out file says is an error.
"""

import argparse
import functools
import math
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import bril
from measuring import geometric_mean, print_table

import pyir
from pyir.dialects import func
from pyir.interpreter import Interpreter

FREE_OPS = {"arith.constant", "cf.br"}


class Program(NamedTuple):
    text: str
    arguments: list[int | float]
    expected: list[str]
    executed: int


def shown(value: Any, type: str) -> str:
    if type != "float":
        return str(value) if type == "int" else "true" if value else "false"
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return f"{value:.17e}" if value and abs(math.log10(abs(value))) >= 10 else f"{value:.17f}"


def ops_executed(module: pyir.Operation, arguments: list[Any], expected: list[str]) -> int:
    lines: list[str] = []

    def print_line(types: list[str], *values: object) -> None:
        lines.append(" ".join(map(shown, values, types)))

    names = [function.sym_name for function in module.walk(func.Func)]
    externals = {
        name: functools.partial(print_line, name.split(".")[2:])
        for name in names
        if name.startswith(bril.PRINT)
    }
    interpreter = Interpreter(module, externals=externals, count_ops=True)
    interpreter.run("main", arguments)
    if lines != expected:
        raise ValueError("prints the wrong thing")
    return sum(count for name, count in interpreter.counts.items() if name not in FREE_OPS)


def read_program(path: Path, name: str) -> Program:
    source = path.read_text(encoding="utf-8")
    functions = bril.parse(source)
    types = [type for each in functions if each.name == "main" for _, type in each.parameters]
    words = match[1].split() if (match := re.search(r"#\s*ARGS:(.*)", source)) else []
    arguments = [bril.literal(word, type) for word, type in zip(words, types, strict=True)]
    expected = path.with_suffix(".out").read_text(encoding="utf-8").splitlines()
    module = bril.build(functions, name)
    return Program(str(module), arguments, expected, ops_executed(module, arguments, expected))


def optimised(command: str, programs: dict[str, Program]) -> dict[str, pyir.Operation]:
    """By name, so that a module which does not come back shifts no other."""
    done = subprocess.run(
        [*shlex.split(command), "--split-input-file"],
        input="\n// -----\n".join(program.text for program in programs.values()),
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    modules: list[Any] = [pyir.parse(part) for part in re.split(r"(?m)^// -----$", done.stdout)]
    return {module.sym_name: module for module in modules}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("folder", type=Path)
    parser.add_argument("command", nargs="?", default=f"{shlex.quote(sys.executable)} -m pyir -O2")
    options = parser.parse_args()
    paths = {f"{p.parent.name}/{p.stem}": p for p in sorted(options.folder.glob("*/*.bril"))}
    if not paths:
        parser.error(f"there is no program in {options.folder}/*/")
    programs = {name: read_program(path, name) for name, path in paths.items()}
    modules, rows, scores, errors = optimised(options.command, programs), [], [], []
    for name, (_, arguments, expected, before) in programs.items():
        try:
            if name not in modules:
                raise ValueError("no module came back")
            after = ops_executed(modules[name], arguments, expected)
        except (ValueError, pyir.IRError) as error:
            errors.append(f"{name}: {error}")
            continue
        scores.append(after / before)
        rows.append([name, f"{before:,}", f"{after:,}", f"{scores[-1]:.3f}"])
    rows.append([f"geometric mean of {len(scores)}", "", "", f"{geometric_mean(scores) or 0:.4f}"])
    print_table("Ops executed", ["program", "before", "after", "ratio"], rows)
    if errors:
        sys.exit("\n".join(errors))


if __name__ == "__main__":
    main()
