"""Pickles name the module that defines a class, so private modules that moved keep their names."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_NEW_NAMES = {
    "pyir._handles": "pyir._storage._handles",
    "pyir._interned": "pyir._storage._interned",
    "pyir._opinfo": "pyir._storage._opinfo",
    "pyir.dialects._cf_patterns": "pyir.dialects.cf._patterns",
    "pyir.dialects._func_patterns": "pyir.dialects.func._patterns",
    "pyir.interpreter._numbers": "pyir.scalars._numbers",
    "pyir.passes._base": "pyir._rewriter._pass",
    "pyir.rewrite._listener": "pyir._rewriter._listener",
    "pyir.rewrite._rewriter": "pyir._rewriter._rewriter",
    "pyir.text._op_parser": "pyir.text",
    "pyir.text._op_printer": "pyir.text",
}


class _MovedModules:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _NEW_NAMES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(_NEW_NAMES[module.__name__])


# First, so that a compiled module that an earlier build left in a checkout is not found instead.
sys.meta_path.insert(0, _MovedModules())
