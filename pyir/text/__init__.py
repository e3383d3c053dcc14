"""MLIR's text form, in and out."""

from typing import TYPE_CHECKING

from pyir._storage._exports import export_later
from pyir.text import _pickling  # noqa: F401  (it installs itself)
from pyir.text._attributes import parse_attribute, parse_type
from pyir.text._modules import Regions, parse, parse_file
from pyir.text._op_syntax._op_printer import OpPrinter

if TYPE_CHECKING:
    from pyir.text._attribute_syntax._affine_syntax import read_affine_expression
    from pyir.text._op_syntax._op_parser import OpParser, ParsedEdge, ValueName

export_later(
    __name__, _attribute_syntax="read_affine_expression", _op_syntax="OpParser ParsedEdge ValueName"
)

__all__ = [
    "OpParser",
    "OpPrinter",
    "ParsedEdge",
    "Regions",
    "ValueName",
    "parse",
    "parse_attribute",
    "parse_file",
    "parse_type",
    "read_affine_expression",
]
