"""Lets a package export names whose modules load at first use, which keeps `import pyir` quick."""

from __future__ import annotations

import sys
from importlib import import_module


def export_later(package: str, **names_by_module: str) -> None:
    """Each keyword is a module of the package, with the names that it supplies between spaces."""
    homes = {name: home for home, names in names_by_module.items() for name in names.split()}
    namespace = vars(sys.modules[package])

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        namespace[name] = getattr(import_module(f"{package}.{homes[name]}"), name)
        return namespace[name]

    namespace.update(__getattr__=find, __dir__=lambda: sorted({*namespace, *homes}))
