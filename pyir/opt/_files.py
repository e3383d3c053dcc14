"""The files that pyir-opt reads, imports and writes."""

from __future__ import annotations

import os
import stat
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import BinaryIO, TypeAlias

from pyir.opt._options import UsageError
from pyir.text._modules import _newline_of

Text: TypeAlias = str | Iterator[str]

SPLIT_MARKER = "// -----"
SLICE = 1 << 20  # characters encoded at a time, so that a large text is never held twice


def read_input(path: str) -> bytes:
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            return file.read()
    except OSError as error:
        name = "standard input" if path == "-" else f"'{path}'"
        raise UsageError(f"cannot read {name}: {error.strerror}") from None


def split_chunks(source: bytes, marker: str) -> Iterator[tuple[int, bytes]]:
    """The parts between marker lines, each with the number of its first line."""
    first_line, start, newline = 1, 0, _newline_of(source)
    lines = source.removeprefix(BOM_UTF8).splitlines(keepends=True)
    for end, line in enumerate(lines):
        if line.strip() == os.fsencode(marker).strip():
            yield first_line, (chunk := b"".join(lines[start:end]))
            first_line, start = first_line + (chunk + line).count(newline), end + 1
    yield first_line, b"".join(lines[start:])


def load_module(path: str) -> ModuleType:
    """Import a Python file. Like a script, it can import the files beside it."""
    from importlib.machinery import SourceFileLoader
    from importlib.util import module_from_spec, spec_from_loader

    if not os.path.isfile(path):
        raise UsageError(f"cannot load '{path}': there is no such file")
    folder, filename = os.path.split(os.path.abspath(path))
    name = os.path.splitext(filename)[0]
    while name in sys.modules or name in sys.stdlib_module_names:
        loaded_from = getattr(sys.modules.get(name), "__file__", None)
        if loaded_from and os.path.realpath(loaded_from) == os.path.realpath(path):
            return sys.modules[name]
        name += "_"
    if folder not in sys.path:
        sys.path.append(folder)
    loader = SourceFileLoader(name, os.path.join(folder, filename))
    spec = spec_from_loader(name, loader)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    loader.exec_module(module)
    return module


def _write(file: BinaryIO, pieces: Sequence[Text]) -> None:
    for piece in pieces:
        for part in [piece] if isinstance(piece, str) else piece:
            for start in range(0, len(part), SLICE):
                file.write(part[start : start + SLICE].encode("utf-8", "surrogateescape"))


def _replace(path: str, old: os.stat_result | None, pieces: Sequence[Text]) -> None:
    """Write a new file beside `path` and rename it, so that `path` is always whole."""
    from contextlib import suppress

    if old is not None:
        os.close(os.open(path, os.O_WRONLY))  # a rename would ignore that it is read-only
    temporary = os.path.join(os.path.dirname(path), f".pyir-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if old is not None:
                with suppress(PermissionError):
                    os.chown(temporary, old.st_uid, old.st_gid)
                os.chmod(temporary, stat.S_IMODE(old.st_mode))
            _write(file, pieces)
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


def write_output(path: str, pieces: Sequence[Text]) -> None:
    try:
        if path == "-":
            if sys.stdout is not None:
                sys.stdout.flush()  # what the user's code printed comes first
            with open(1, "wb", closefd=False) as file:
                _write(file, pieces)
            return
        old = _status(path)
        is_descriptor = path.startswith(("/dev/std", "/dev/fd/", "/proc/"))
        if old is not None and (is_descriptor or not stat.S_ISREG(old.st_mode)):
            with open(path, "ab") as file:
                _write(file, pieces)
        elif os.path.basename(path):
            _replace(os.path.realpath(path), old, pieces)
        else:
            raise UsageError(f"cannot write '{path}': it is not the name of a file")
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "standard output" if path == "-" else f"'{path}'"
        raise UsageError(f"cannot write {name}: {error.strerror}") from None
