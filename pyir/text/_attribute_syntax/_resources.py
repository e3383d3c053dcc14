"""The `{-# ... #-}` section at the end of a file.

A builtin blob belongs to the attributes that name it. Every other entry is kept as a row of
[section, group, key, value], in an array attribute that travels with the top op.
"""

from __future__ import annotations

from typing import Any

from pyir._storage._interned import Attribute
from pyir.ir.attributes import ArrayAttr, BoolAttr, StringAttr
from pyir.ir.dense import DenseResourceElementsAttr
from pyir.ir.parametrized import AttributeReader
from pyir.text._attribute_syntax._pieces import Hexadecimal, Piece, Quoted

FILE_METADATA = "pyir.file_metadata"

_SECTIONS = ("dialect_resources", "external_resources")
_BLOBS = ("dialect_resources", "builtin")


class Resources:
    """What the metadata sections of one file hold."""

    def __init__(self) -> None:
        self.blobs: dict[str, tuple[bytes, int]] = {}
        self.rows: list[list[str | bool]] = []
        # For reading ahead: where each section that was read ends, and whether all have been.
        self.section_ends: dict[int, int] = {}
        self.is_complete = False

    def read(self, reader: AttributeReader) -> None:
        """Read one `{-# ... #-}`."""
        reader.expect("{-#")
        for section in _keys(reader, "#-}"):
            if section not in _SECTIONS:
                raise reader.error(f"unknown key {section!r} in file metadata")
            reader.expect("{")
            for group in _keys(reader, "}"):
                reader.expect("{")
                for key in _keys(reader, "}"):
                    if (section, group) == _BLOBS:
                        self.blobs[key] = _read_blob(reader)
                    elif reader.peek("true") or reader.peek("false"):
                        self.rows.append([section, group, key, reader.keyword() == "true"])
                    else:
                        self.rows.append([section, group, key, reader.string()])

    def metadata(self) -> Attribute | None:
        """The attribute for the top op, if there is anything to keep."""
        return ArrayAttr(self.rows) if self.rows else None


def _keys(reader: AttributeReader, closer: str) -> Any:
    """Yield the key of each `key: value`, leaving the value to the caller."""
    more = not reader.accept(closer)
    while more:
        key = reader.string() if reader.peek('"') else reader.keyword()
        reader.expect(":")
        yield key
        if not (more := reader.accept(",")):
            reader.expect(closer)


def _read_blob(reader: Any) -> tuple[bytes, int]:
    start = reader.position
    try:
        prefix, data = reader._blob()
    except ValueError as error:
        raise reader.error(str(error), start) from None
    alignment = int.from_bytes(prefix, "little")
    if len(prefix) < 4 or alignment & alignment - 1:
        raise reader.error("a blob must start with 4 bytes of alignment, a power of two", start)
    return data, alignment


def name_for(resources: dict[Any, Any], attribute: DenseResourceElementsAttr) -> str:
    """The name under which a text holds the blob. Two modules may have used one name for two.

    `resources` maps each name to its blob, and each (wanted name, blob) to its name.
    """
    wanted, blob = attribute.name, (attribute.data, attribute.alignment)
    if (wanted, blob) not in resources:
        name = wanted
        while name in resources:
            name = f"{name}_{len(resources) // 2}"
        resources[name] = blob
        resources[wanted, blob] = name
    return str(resources[wanted, blob])


def is_metadata(attribute: Attribute | None) -> bool:
    """Whether it holds rows as `Resources` keeps them. Any other is printed as an attribute."""
    return isinstance(attribute, ArrayAttr) and len(attribute) > 0 and all(map(_is_row, attribute))


def _is_row(row: Attribute) -> bool:
    match tuple(row) if isinstance(row, ArrayAttr) and len(row) == 4 else None:
        case (StringAttr(section), StringAttr(group), StringAttr(), StringAttr() | BoolAttr()):
            return section in _SECTIONS and (section, group) != _BLOBS
    return False


def metadata_pieces(resources: dict[Any, Any], metadata: Attribute | None) -> list[Piece]:
    """The section for the blobs that `name_for` has seen and the rows of `metadata`, if any."""
    tree: dict[str, Any] = {section: {} for section in _SECTIONS}
    for name, blob in resources.items():
        if isinstance(name, str) and blob[0] is not None:
            digits = Hexadecimal(blob[1].to_bytes(4, "little"), blob[0])
            tree["dialect_resources"].setdefault("builtin", {})[name] = digits
    for section, group, key, value in [] if metadata is None else metadata.to_python():
        piece = Quoted(value) if isinstance(value, str) else str(value).lower()
        tree[section].setdefault(group, {})[key] = piece
    tree = {section: groups for section, groups in tree.items() if groups}
    return ["\n{-#\n", *_entries(tree, "  "), "\n#-}\n"] if tree else []


def _entries(tree: dict[str, Any], indent: str) -> list[Piece]:
    pieces: list[Piece] = []
    for key, value in tree.items():
        pieces += ",\n", indent, Quoted(key, unless_identifier=True), ": "
        if isinstance(value, dict):
            pieces += "{\n", *_entries(value, indent + "  "), f"\n{indent}}}"
        else:
            pieces.append(value)
    return pieces[1:]
