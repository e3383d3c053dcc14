"""Turns a dialect that is defined in TableGen into a Python module: `python -m pyir.tablegen`."""

from pyir.tablegen._main import main

__all__ = ["main"]
