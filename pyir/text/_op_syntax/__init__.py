"""Reads and writes ops, blocks and regions."""

from typing import TYPE_CHECKING

from pyir._storage._exports import export_later

if TYPE_CHECKING:
    from pyir.text._op_syntax._op_parser import OpParser, ParsedEdge, ValueName, parse_source

export_later(__name__, _op_parser="OpParser ParsedEdge ValueName parse_source")

__all__ = ["OpParser", "ParsedEdge", "ValueName", "parse_source"]
