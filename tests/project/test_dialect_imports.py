"""A shipped dialect uses only what a user's dialect can."""

import ast
import importlib
import re

import pytest
from support import ROOT

DIALECTS = ROOT / "pyir" / "dialects"


def private_imports(source):
    """What the source takes from pyir's other packages that is not public."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names if "._" in each.name)
        elif isinstance(node, ast.ImportFrom) and re.match(r"pyir(?!\.dialects)", node.module):
            public = getattr(importlib.import_module(node.module), "__all__", ())
            for name in (each.name for each in node.names):
                if "._" in node.module or name not in public:
                    yield f"{node.module}.{name}"


def test_the_dialects_import_only_public_names():
    found = {
        f"{path.relative_to(DIALECTS)}: {name}"
        for path in DIALECTS.rglob("*.py")
        for name in private_imports(path.read_text("utf-8"))
    }
    assert not found, "\n".join(sorted(found))


@pytest.mark.parametrize(
    "line",
    [
        "from pyir.ir._schema import Field",
        "from pyir.ir.ops import _define",
        "from pyir.ir.attributes import integer_layout",
        "import pyir.ir._schema",
    ],
)
def test_a_private_import_is_seen(line):
    assert list(private_imports(line))
