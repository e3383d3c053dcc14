"""A module imports only from its own layer and the layers below, even inside functions."""

import ast
import re

import pytest
from support import ROOT, run_python

LAYERS = [
    "errors",
    "_moved",
    "_storage._filling",
    "_storage._platform",
    "_storage._interrupts",
    "_storage._containers",
    "_storage._block_pins",
    "_storage._interned",
    "_storage._opinfo",
    "_core",
    "_storage._edits",
    "_storage._handles",
    "_storage",
    "ir",
    "scalars",
    "analysis",
    "kernel",
    "text",
    "_rewriter",
    "_region_passes",
    "rewrite",
    "passes",
    "interpreter",
    "dialects",
    "native",
    "frontend",
    "tablegen",
    "pictures",
    "opt",
    "__init__",
    "__main__",
]
CYTHON_IMPORT = re.compile(
    r"^\s*(?:from\s+(\S+)\s+c?import\s+(\([^)]*\)|.*)|c?import\s+(pyir\S*))", re.MULTILINE
)
SOURCES = sorted(
    path.relative_to(ROOT)
    for path in (ROOT / "pyir").rglob("*")
    if path.suffix in (".py", ".pyx", ".pxd", ".pxi")
)


def python_imports(tree):
    """(module, names) of each import that runs; those for type checkers alone do not."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            pending += node.orelse
        elif isinstance(node, ast.Import):
            yield from ((alias.name, []) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or ""), [alias.name for alias in node.names]
        else:
            pending += ast.iter_child_nodes(node)


def cython_imports(text):
    text = re.sub(r'(?s)""".*?"""', "", text)
    for module, names, plain in CYTHON_IMPORT.findall(text):
        yield module or plain, re.findall(r"\w+", names)


def layer_of(module):
    """Parts count with their whole: _storage/_core_links.pxi belongs to _core."""
    module = module.replace("_storage._core_", "_core.")
    return next((layer for layer in LAYERS if re.match(rf"{layer}($|[._])", module)), None)


def imported_layers(path, text):
    imports = python_imports(ast.parse(text)) if path.suffix == ".py" else cython_imports(text)
    for module, names in imports:
        dots = len(module) - len(module.lstrip("."))
        parts = [*(path.parts[:-dots] if dots else ()), *filter(None, module.split("."))]
        if parts[0] != "pyir":
            continue
        for name in [".".join(parts[1:])] if parts[1:] else names or ["__init__"]:
            yield layer_of(name) or "__init__"


def upward_imports(path, text):
    own = layer_of(".".join(path.with_suffix("").parts[1:]))
    assert own, f"{path} belongs to no layer"
    return {name for name in imported_layers(path, text) if LAYERS.index(name) > LAYERS.index(own)}


def test_no_module_imports_from_a_higher_layer():
    found = {str(path): upward_imports(path, (ROOT / path).read_text("utf-8")) for path in SOURCES}
    assert {path: layers for path, layers in found.items() if layers} == {}


@pytest.mark.parametrize(
    ("name", "text", "layer"),
    [
        ("a.py", "def f():\n    from pyir.text import parse", "text"),
        ("a.py", "from .. import dialects", "dialects"),
        ("a.py", "import pyir", "__init__"),
        ("a.pyx", "from pyir._rewriter._rewriter cimport Rewriter", "_rewriter"),
    ],
)
def test_an_upward_import_is_seen(name, text, layer):
    assert upward_imports((ROOT / "pyir" / "ir" / name).relative_to(ROOT), text) == {layer}


@pytest.mark.parametrize(
    "first_use",
    [
        "assert pyir.passes.Canonicalize().run(module)",
        "rewrite.apply_patterns_greedily(module, rewrite.canonicalization_patterns())",
        "rewrite.canonicalization(root='t.mine')(lambda op: None)\n"
        "assert rewrite.canonicalization_patterns()[-1].name == '<lambda>'\n"
        "rewrite.apply_patterns_greedily(module, rewrite.canonicalization_patterns())",
    ],
)
def test_what_is_imported_late_is_there_when_it_is_needed(first_use):
    script = f"""import sys, pyir
from pyir import rewrite
module = pyir.parse("func.func @f() {{ cf.br ^a ^a: return ^dead: return }}")
assert "pyir.passes" not in sys.modules
{first_use}
assert "^" not in str(module)
"""
    assert run_python("-c", script).stderr == ""
