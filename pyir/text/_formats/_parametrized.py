"""Reads and spells the types and attributes that are defined in Python."""

from __future__ import annotations

from typing import Any

from pyir._storage._interned import Type
from pyir.ir import parametrized
from pyir.ir.parametrized import AttributeReader
from pyir.text._attribute_syntax._pieces import Piece, parameter_pieces, separated
from pyir.text._formats._parameter_format import Steps, format_of, read_parameter


def read(
    reader: AttributeReader, cls: Any, has_body: bool, closer: str, type: Type | None
) -> Steps:
    """What follows the name, then `closer` if the name is inside brackets: `#gpu<dim x>`."""
    if (format := format_of(cls)) is None:
        value = (yield from _read_listed(reader, cls)) if has_body else cls()
    else:
        values = yield from format.read(reader, has_body or bool(closer))
    if closer:
        reader.expect(closer)
    if format is None:
        return value
    if format.has_trailing_type and (type is not None or reader.accept(":")):
        values["type"] = type or (yield Type)
    return cls(**values)


def _read_listed(reader: AttributeReader, cls: Any) -> Steps:
    reader.expect("<")
    value = cls.parse_parameters(reader)
    if value is None:
        arguments: list[Any] = []
        for kind in cls._kinds.values():
            if reader.peek(">"):
                break
            if arguments:
                reader.expect(",")
            arguments.append((yield from read_parameter(reader, kind)))
        value = cls(*arguments)
    elif not isinstance(value, cls):
        raise TypeError(f"{cls.__name__}.parse_parameters must return a {cls.__name__}")
    reader.expect(">")
    return value


def is_next(reader: AttributeReader, cls: Any) -> bool:
    """Whether an instance without its name starts here."""
    format = format_of(cls)
    return reader.peek("<") if format is None else format.is_next(reader)


def trailing_type(value: Any) -> Type | None:
    format = format_of(type(value))
    return value.type if format is not None and format.has_trailing_type else None


def pieces(value: Any, stripped: bool) -> list[Piece]:
    """Without its name if it is `stripped`, unless that would leave nothing."""
    name = ("!" if isinstance(value, Type) else "#") + value._name
    if (format := format_of(type(value))) is None:
        body = _listed(value)
        return ["" if stripped else name, "<", *body, ">"] if body or stripped else [name]
    body = format.pieces(value)
    if stripped and body:
        return body
    if not body or (body[0] == "<" and str(body[-1]).endswith(">")):
        return [name, *body]
    return [name.replace(".", "<", 1), *body, ">"]


def _listed(value: Any) -> list[Piece]:
    if (custom := value.print_parameters()) is not None:
        return [custom] if isinstance(custom, str) else list(custom)
    return separated(map(parameter_pieces, value._parameters, value._kinds.values()))


parametrized._definition_checks.append(format_of)
