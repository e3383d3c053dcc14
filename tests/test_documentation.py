"""The manual's code runs, its links lead somewhere, and public names are described."""

import importlib
import inspect
import pkgutil
import re

import pytest
from support import ROOT, run_python

import pyir

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def script_of(page):
    """The page's Python blocks as one script, each line where it stands on the page."""
    text, script = page.read_text(encoding="utf-8"), ""
    for block in PYTHON_BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(1)) - script.count("\n")) + block[1]
    return script


@pytest.mark.parametrize("page", [*filter(script_of, PAGES)], ids=lambda page: page.name)
def test_the_python_blocks_of_a_page_run(page, tmp_path):
    # In a process of its own, since a page may define ops, patterns and passes.
    script = tmp_path / f"page_{page.stem}.py"
    script.write_text(script_of(page), encoding="utf-8")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    done = run_python(script, cwd=tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_to_files(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def public_names():
    """(dotted name, object) for all that a public module lists in `__all__`."""
    inner = [found.name for found in pkgutil.walk_packages(pyir.__path__, "pyir.")]
    for name in ["pyir", *(name for name in inner if "._" not in name)]:
        module = importlib.import_module(name)
        for exported in getattr(module, "__all__", ()):
            yield f"{name}.{exported}", getattr(module, exported)


def is_code(member):
    return (
        inspect.isroutine(member) or inspect.isgetsetdescriptor(member) or type(member) is property
    )


def has_docstring(cls, name):
    """A member that overrides another is described by that one."""
    members = (getattr(base, name) for base in cls.__mro__ if name in vars(base))
    return any(member.__doc__ for member in members)


def test_every_public_name_has_a_docstring():
    missing = set()
    for name, value in public_names():
        if (
            inspect.isclass(value) or inspect.ismodule(value) or is_code(value)
        ) and not value.__doc__:
            missing.add(name)
        for base in value.__mro__ if inspect.isclass(value) else ():
            missing.update(
                f"{base.__module__}.{base.__name__}.{member}"
                for member in vars(base)
                if base.__module__.startswith("pyir")
                and not member.startswith("_")
                and is_code(vars(base)[member])
                and not has_docstring(value, member)
            )
    assert sorted(missing) == []
