"""Fixtures for what a user may not have installed. They skip for users, and fail in CI."""

import importlib
import os
import sysconfig
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import Corpus, Mlir, unavailable  # noqa: E402

# Or Python would warn, in each child process, that pyir turns the GIL on.
if sysconfig.get_config_var("Py_GIL_DISABLED"):
    os.environ["PYTHON_GIL"] = "1"


@pytest.fixture(scope="session")
def mlir():
    tools = Mlir()
    if missing := tools.missing_tools():
        unavailable(f"needs MLIR 22: no {', '.join(missing)} in {tools.bin} (set PYIR_LLVM)")
    return tools


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("PYIR_CORPUS")
    if not folder or not Path(folder, "programs").is_dir():
        unavailable("needs the corpus of real programs: set PYIR_CORPUS to its folder")
    return Corpus(folder)


def _optional(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        unavailable(f"needs {name}")


@pytest.fixture(scope="session")
def llvmlite():
    _optional("llvmlite.binding")
    return _optional("llvmlite")


@pytest.fixture(scope="session")
def numpy():
    return _optional("numpy")


def pytest_collection_modifyitems(items):
    for item in items:
        if "corpus" in item.fixturenames:
            item.add_marker("corpus")
