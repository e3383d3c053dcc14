"""Reads and writes types, attributes and locations."""

from typing import TYPE_CHECKING

from pyir._storage._exports import export_later

if TYPE_CHECKING:
    from pyir.text._attribute_syntax._affine_syntax import read_affine_expression
    from pyir.text._attribute_syntax._attribute_parser import AttributeParser

export_later(__name__, _affine_syntax="read_affine_expression", _attribute_parser="AttributeParser")

__all__ = ["AttributeParser", "read_affine_expression"]
