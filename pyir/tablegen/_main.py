"""The command line of the importer."""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from pyir.tablegen._module import Module
from pyir.tablegen._ops import add_op
from pyir.tablegen._records import Records
from pyir.tablegen._values import add_definition


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pyir-tblgen",
        description="Write a pyir dialect from its TableGen definition. "
        "What cannot be carried over is listed on standard error, and in the module's comments.",
    )
    parser.add_argument("input", help="a .td file, or a .json file from llvm-tblgen --dump-json")
    parser.add_argument("-o", dest="output", metavar="FILE.py", help="default: standard output")
    parser.add_argument(
        "-I",
        dest="includes",
        metavar="FOLDER",
        action="append",
        default=[],
        help="where included files are; the input's folder and LLVM's are searched too",
    )
    parser.add_argument("--dialect", metavar="NAME", help="needed if the input has ops of several")
    parser.add_argument("--tblgen", metavar="PROGRAM", default="llvm-tblgen", help="the one to run")
    parser.add_argument("--quiet", action="store_true", help="do not list what is left out")
    return parser


def _dump(path: Path, includes: Sequence[str], tblgen: str) -> bytes:
    if (program := shutil.which(tblgen)) is None:
        raise ValueError(
            f"cannot find '{tblgen}': name it with --tblgen, or give the .json file that "
            "`llvm-tblgen --dump-json` writes"
        )
    folders = [*includes, path.parent, Path(program).resolve().parent.parent / "include"]
    command = [program, "--dump-json", *(f"-I{folder}" for folder in folders), "--", str(path)]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        raise ValueError(f"{tblgen} failed:\n{done.stderr.decode(errors='replace').rstrip()}")
    return done.stdout


def _chosen_dialect(records: Records, wanted: str | None) -> str:
    of_ops = {op["opDialect"]["name"] for op in records.instances("Op")}
    of_values = {each["dialect"]["name"] for each in records.instances("AttrOrTypeDef")}
    if wanted in of_ops | of_values:
        return str(wanted)
    names = sorted(of_ops or of_values - {"builtin"})
    if wanted is None and len(names) == 1:
        return str(names[0])
    if not names:
        raise ValueError("it defines no ops, types or attributes")
    raise ValueError(f"choose one of its dialects with --dialect: {', '.join(names)}")


def _translate(records: Records, dialect: str | None, source: str) -> Module:
    module = Module(records, _chosen_dialect(records, dialect), source)
    for definition in records.instances("AttrOrTypeDef"):
        if definition["dialect"]["name"] == module.dialect:
            add_definition(module, definition)
    for op in sorted(records.instances("Op"), key=lambda op: op["opName"]):
        if op["opDialect"]["name"] == module.dialect:
            add_op(module, op)
    return module


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `pyir-tblgen` with these arguments, or those of the process, and return its status."""
    options = _parser().parse_args(arguments)
    path = Path(options.input)
    try:
        is_dumped = path.suffix == ".json"
        dump = path.read_bytes() if is_dumped else _dump(path, options.includes, options.tblgen)
        module = _translate(Records(json.loads(dump)), options.dialect, path.name)
        if options.output is None:
            sys.stdout.write(module.source())
        else:
            Path(options.output).write_text(module.source(), encoding="utf-8")
    except (OSError, ValueError) as error:
        print(f"pyir-tblgen: error: {path}: {error}", file=sys.stderr)
        return 1
    for subject, omissions in () if options.quiet else module.omissions.items():
        print(f"{subject}: not carried over: {'; '.join(omissions)}", file=sys.stderr)
    return 0
