"""A shipped dialect uses only what a user's dialect can."""

import ast
import importlib

import pytest
from support import ROOT

DIALECTS = ROOT / "pyir" / "dialects"


def private_imports(dialect, source):
    """What the source takes from pyir that is neither public, its own, nor the dialects' shared."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names if each.name.startswith("pyir."))
        if not isinstance(node, ast.ImportFrom) or not node.module.startswith("pyir"):
            continue
        if f"{node.module}.".startswith((f"pyir.dialects.{dialect}.", "pyir.dialects._")):
            continue
        public = getattr(importlib.import_module(node.module), "__all__", ())
        for name in (each.name for each in node.names):
            is_shared = node.module == "pyir.dialects" and name.startswith("_")
            if "._" in node.module or not (name in public or is_shared):
                yield f"{node.module}.{name}"


def test_the_dialects_import_only_public_names():
    found = {
        f"{path.relative_to(DIALECTS)}: {name}"
        for path in DIALECTS.rglob("*.py")
        if path != DIALECTS / "__init__.py"
        for name in private_imports(
            path.relative_to(DIALECTS).with_suffix("").parts[0], path.read_text("utf-8")
        )
    }
    assert not found, "\n".join(sorted(found))


@pytest.mark.parametrize(
    "line",
    [
        "from pyir.ir._schema import Field",
        "from pyir.ir.ops import _define",
        "from pyir.ir.attributes import integer_layout",
        "from pyir.dialects.scf._loops import For",
        "import pyir.ir._schema",
    ],
)
def test_a_private_import_is_seen(line):
    assert list(private_imports("cf", line))
