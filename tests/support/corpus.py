"""Real programs and public test files, read in place from the folder that PYIR_CORPUS names."""

import csv
import lzma
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from support.mlir import run_tool

RUNNABLE_PROGRAMS = ("lua", "lua_g.loc", "lua_cxx", "sqlite")
C_PROGRAMS = (*RUNNABLE_PROGRAMS, "zlib", "zlib_O2", "jsoncpp")
GENERIC_PROGRAMS = (
    *C_PROGRAMS,
    "minpack_fir",
    "minpack_hlfir",
    "minpack_hlfir.loc",
    "jax_transformer",
    "jax_transformer.loc",
    "linalg_scf",
    "linalg_cf",
)


class Chunk(NamedTuple):
    """A piece of a test file between `// -----` lines. Its name is `file#index`."""

    name: str
    text: str


def _split_chunks(text):
    pieces = re.split(r"(?m)^[ \t]*// -----.*$", text)
    return [piece for piece in pieces if re.sub(r"//.*", "", piece).strip()]


class Corpus:
    def __init__(self, folder):
        self.folder = Path(folder)

    def program(self, name):
        """The text of a program, such as "lua" or "linalg_cf.custom"."""
        packed = self.folder / "programs" / f"{name}.mlir.xz"
        return lzma.decompress(packed.read_bytes()).decode()

    def chunks(self, prefix="", accepted=True):
        """The chunks that mlir-opt accepts (or rejects), of files whose path starts so."""
        suites = self.folder / "suites"
        with open(suites / "CHUNKS.tsv", encoding="utf-8") as table:
            rows = [
                r for r in csv.DictReader(table, delimiter="\t") if r["file"].startswith(prefix)
            ]
        found = []
        for row in rows:
            pieces = _split_chunks((suites / row["file"]).read_text(encoding="utf-8"))
            assert len(pieces) == int(row["chunks"]), row["file"]
            rejected = (row["rejected_indices"] or "").split(",")
            found += [
                Chunk(f"{row['file']}#{index}", piece)
                for index, piece in enumerate(pieces)
                if (str(index) not in rejected) == accepted
            ]
        return found

    def check_runs(self, mlir, name, text):
        """Compile `text`, a form of one of RUNNABLE_PROGRAMS, and check what its test prints."""
        programs = self.folder.resolve() / "programs"
        with tempfile.TemporaryDirectory() as scratch:
            executable = Path(scratch) / "program"
            mlir.compile(text, executable, cxx=name == "lua_cxx")
            if name == "sqlite":
                queries = (programs / "sqlite_test.sql").read_text(encoding="utf-8")
                output = run_tool(executable, ":memory:", input=queries, cwd=scratch)
                expected = programs / "sqlite_test.expected"
            else:
                output = run_tool(executable, "lua_test.lua", cwd=programs)
                expected = programs / "lua_test.expected"
        assert output == expected.read_bytes().decode(errors="surrogateescape")
