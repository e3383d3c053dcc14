"""All that is public is promised for good, so it changes only on purpose.

To add a name, run this file as a script, with its output going to `data/public-names.txt`.
"""

import importlib
import inspect
import pkgutil
import textwrap

from support import ROOT

import pyir


def public_modules():
    inner = [found.name for found in pkgutil.walk_packages(pyir.__path__, "pyir.")]
    return [importlib.import_module(name) for name in ["pyir", *sorted(inner)] if "._" not in name]


def exported():
    """(dotted name, object) for all that a public module lists in `__all__`."""
    for module in public_modules():
        for name in module.__all__:
            yield f"{module.__name__}.{name}", getattr(module, name)


def own_members(cls):
    """(class, name) of each public member that `cls` has from pyir's code."""
    bases = [base for base in cls.__mro__ if base.__module__.startswith("pyir")]
    return [(base, name) for base in bases for name in vars(base) if not name.startswith("_")]


def listing():
    """Each module's names, then what each class adds to its public bases."""
    entries = {module.__name__: module.__all__ for module in public_modules()}
    classes = {}
    for name, value in exported():
        if inspect.isclass(value) and not name.startswith("pyir.dialects"):
            classes.setdefault(value, name)
    for cls, name in classes.items():
        inherited = {m for base in cls.__mro__[1:] if base in classes for _, m in own_members(base)}
        if members := {member for _, member in own_members(cls)} - inherited:
            entries[name] = members
    lines = (" ".join([f"{name}:", *sorted(members)]) for name, members in entries.items())
    return "".join(textwrap.fill(line, 100, subsequent_indent="    ") + "\n" for line in lines)


def test_the_public_names_are_those_that_were_promised():
    assert listing() == (ROOT / "tests" / "data" / "public-names.txt").read_text("utf-8")


def is_code(member):
    return (
        inspect.isroutine(member) or inspect.isgetsetdescriptor(member) or type(member) is property
    )


def has_docstring(cls, name):
    """A member that overrides another is described by that one."""
    members = (getattr(base, name) for base in cls.__mro__ if name in vars(base))
    return any(member.__doc__ for member in members)


def test_every_public_name_has_a_docstring():
    missing = {module.__name__ for module in public_modules() if not module.__doc__}
    for name, value in exported():
        if (inspect.isclass(value) or is_code(value)) and not value.__doc__:
            missing.add(name)
        missing.update(
            f"{base.__module__}.{base.__name__}.{member}"
            for base, member in (own_members(value) if inspect.isclass(value) else ())
            if is_code(vars(base)[member]) and not has_docstring(value, member)
        )
    assert sorted(missing) == []


if __name__ == "__main__":
    print(listing(), end="")
