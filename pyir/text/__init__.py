"""MLIR's text form, in and out."""

from pyir.text._attributes import parse_attribute, parse_type

__all__ = [
    "parse_attribute",
    "parse_type",
]
