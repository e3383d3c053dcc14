"""Where things are, and child processes that import the same build of pyir as the tests."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def unavailable(reason):
    """Skip the test for a user who lacks something optional; in CI that is a failure."""
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def python_environment(**variables):
    """The environment in which a child Python imports the pyir under test."""
    package = Path(importlib.util.find_spec("pyir").origin).parent
    return {**os.environ, "PYTHONPATH": str(package.parent), "PYTHONSAFEPATH": "1", **variables}


def tool_environment():
    """The environment for programs other than Python: without the sanitizer's runtime."""
    return {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}


def run_python(*arguments, input="", env=None, timeout=120, **options):
    """Run Python and return the CompletedProcess. Output is bytes if `input` is, else text."""
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        input=input,
        capture_output=True,
        encoding=None if isinstance(input, bytes) else "utf-8",
        env=python_environment(**(env or {})),
        timeout=timeout,
        **options,
    )


def run_pyir_opt(*arguments, **options):
    """Run pyir-opt, as `run_python` runs Python."""
    return run_python("-m", "pyir", *arguments, **options)
