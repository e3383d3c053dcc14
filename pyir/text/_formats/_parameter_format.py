"""The `syntax` of a type or attribute, as a tree of elements that each read and write themselves.

Reading is a generator that yields `Type` or `Attribute` to have one read, and writing yields
pieces, so neither recurses on nested values.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import Any

from pyir._storage._interned import Attribute, Type
from pyir.errors import DefinitionError
from pyir.ir import types
from pyir.ir._enums import at_member, read_member
from pyir.ir.parametrized import AttributeReader, ParameterKind, _Parametrized
from pyir.text._attribute_syntax._pieces import Piece, Stripped, parameter_pieces
from pyir.text._formats import _tokens
from pyir.text._formats._tokens import Tokens, mistake

Steps = Generator[type, Any, Any]
_Values = dict[str, Any]


def read_parameter(reader: AttributeReader, kind: ParameterKind) -> Steps:
    """A parameter as it is written without a format."""
    if kind.is_optional and reader.accept("?"):
        return None
    if kind.item is not None:
        reader.expect("[")
        items: list[Any] = []
        while not reader.accept("]"):
            if items:
                reader.expect(",")
            items.append((yield from read_parameter(reader, kind.item)))
        return items
    if kind.is_enum:
        return read_member(reader, kind.cls)
    if kind.cls is bool:
        if not (reader.peek("true") or reader.peek("false")):
            raise reader.error("expected true or false")
        return reader.keyword() == "true"
    if kind.cls is float:
        return reader.attribute(types.f64).to_python()
    if kind.cls in (int, str):
        return reader.integer() if kind.cls is int else reader.string()
    return (yield Type if issubclass(kind.cls, Type) else Attribute)


def _at_closer(reader: AttributeReader) -> bool:
    return any(map(reader.peek, ">)],"))


def _at_key(reader: AttributeReader) -> bool:
    start = reader.position
    found = reader.at_keyword() and bool(reader.keyword()) and reader.peek("=")
    reader.rewind(start)
    return found


class _Element:
    variables: tuple[_Variable, ...] = ()
    space = ""

    def is_next(self, reader: AttributeReader) -> bool:
        return not _at_closer(reader)

    def is_present(self, value: Any) -> bool:
        return any(variable.is_present(value) for variable in self.variables)

    def read(self, reader: AttributeReader, values: _Values) -> Steps:
        yield from ()

    def write(self, value: Any) -> Iterator[Piece]:
        yield self.space


class _Literal(_Element):
    def __init__(self, text: str) -> None:
        self.text = text

    def is_next(self, reader: AttributeReader) -> bool:
        return reader.peek(self.text)

    def read(self, reader: AttributeReader, values: _Values) -> Steps:
        reader.expect(self.text)
        yield from ()

    def write(self, value: Any) -> Iterator[Piece]:
        yield self.space + self.text


class _Variable(_Element):
    def __init__(self, cls: Any, name: str, key: str, styles: frozenset[str]) -> None:
        self.name, self.key, self.position = name, key, list(cls._kinds).index(name)
        self.kind: ParameterKind = cls._kinds[name]
        self.is_optional = name in cls._defaults or self.kind.is_optional
        self.default = cls._defaults.get(name)
        self.variables, self.is_bracketed = (self,), "bracketed" in styles
        self.item = self.kind.item or self.kind
        has_syntax = len(self.item.classes) == 1 and getattr(self.item.cls, "_syntax", None)
        self.is_stripped = bool(has_syntax) and "qualified" not in styles

    def is_next(self, reader: AttributeReader) -> bool:
        if self.kind.item is not None and self.is_bracketed:
            return reader.peek("[")
        return at_member(reader, self.item.cls) if self.item.is_enum else not _at_closer(reader)

    def is_present(self, value: Any) -> bool:
        return not self.is_optional or value._parameters[self.position] != self.default

    def read(self, reader: AttributeReader, values: _Values) -> Steps:
        if not self.is_optional or self.is_next(reader):
            values[self.name] = yield from self.read_value(reader)

    def read_value(self, reader: AttributeReader) -> Steps:
        if self.kind.item is None or (self.kind.is_optional and reader.peek("?")):
            return (yield from self._read_item(reader, self.kind))
        if self.is_bracketed:
            reader.expect("[")
        items = [] if _at_closer(reader) else [(yield from self._read_item(reader, self.item))]
        while items and (start := reader.position) and reader.accept(","):
            if _at_key(reader):
                reader.rewind(start)
                break
            items.append((yield from self._read_item(reader, self.item)))
        if self.is_bracketed:
            reader.expect("]")
        return items

    def _read_item(self, reader: AttributeReader, kind: ParameterKind) -> Steps:
        if self.is_stripped and not any(map(reader.peek, "#!?")):
            return reader.stripped(kind.cls)
        return (yield from read_parameter(reader, kind))

    def write(self, value: Any) -> Iterator[Piece]:
        if self.is_present(value):
            yield self.space
            yield from self.write_value(value)

    def write_value(self, value: Any) -> Iterator[Piece]:
        stored = value._parameters[self.position]
        is_list = self.kind.item is not None and stored is not None
        yield "[" * (is_list and self.is_bracketed)
        for index, item in enumerate(stored if is_list else [stored]):
            yield ", " * bool(index)
            if self.is_stripped and item is not None:
                yield Stripped(item)
            else:
                yield from parameter_pieces(item, self.item)
        yield "]" * (is_list and self.is_bracketed)


class _List(_Element):
    """`params`: parameters between commas, of which the last may be left out."""

    def __init__(self, variables: tuple[_Variable, ...]) -> None:
        self.variables = variables

    def read(self, reader: AttributeReader, values: _Values) -> Steps:
        for index, variable in enumerate(self.variables):
            if not (reader.accept(",") if index else variable.is_next(reader)):
                break
            values[variable.name] = yield from variable.read_value(reader)

    def write(self, value: Any) -> Iterator[Piece]:
        shown = list(self.variables)
        while shown and not shown[-1].is_present(value):
            shown.pop()
        for index, variable in enumerate(shown):
            yield ", " if index else self.space
            yield from variable.write_value(value)


class _Struct(_List):
    """`struct(...)`: `key = value` between commas, in any order."""

    def is_next(self, reader: AttributeReader) -> bool:
        return _at_key(reader)

    def read(self, reader: AttributeReader, values: _Values) -> Steps:
        unread = {variable.key: variable for variable in self.variables}
        more = reader.at_keyword()
        while more:
            start, key = reader.position, reader.keyword()
            if (variable := unread.pop(key, None)) is None:
                raise reader.error(f"expected one of {', '.join(unread)}", start)
            reader.expect("=")
            values[variable.name] = yield from variable.read_value(reader)
            more = bool(unread) and reader.accept(",")

    def write(self, value: Any) -> Iterator[Piece]:
        shown = [variable for variable in self.variables if variable.is_present(value)]
        for index, variable in enumerate(shown):
            yield f"{', ' if index else self.space}{variable.key} = "
            yield from variable.write_value(value)


class _Hook(_Element):
    def __init__(self, cls: type, name: str, arguments: list[str | _Variable]) -> None:
        self.parse, self.print = _tokens.hooks_of(cls, name, "reader", "self")
        self.arguments = arguments if _tokens.wants_arguments(self.parse, 2) else []

    def read(self, reader: AttributeReader, values: _Values) -> Steps:
        given = [each if type(each) is str else values.get(each.name) for each in self.arguments]  # type: ignore[union-attr]
        values.update(self.parse(reader, *given))
        yield from ()

    def write(self, value: Any) -> Iterator[Piece]:
        pieces = self.print(value)
        yield self.space
        yield from [pieces] if isinstance(pieces, str) else pieces


class _Group(_Element):
    def __init__(self, then: list[_Element], otherwise: list[_Element], anchor: _Element) -> None:
        self.then, self.otherwise, self.anchor = then, otherwise, anchor
        self.first = _first_visible(then)

    def is_next(self, reader: AttributeReader) -> bool:
        return self.first.is_next(reader)

    def read(self, reader: AttributeReader, values: _Values) -> Steps:
        for element in self.then if self.is_next(reader) else self.otherwise:
            yield from element.read(reader, values)

    def is_present(self, value: Any) -> bool:
        optional = [each for each in self.anchor.variables if each.is_optional or each.kind.item]
        return any(each.is_present(value) and _is_filled(each, value) for each in optional)

    def write(self, value: Any) -> Iterator[Piece]:
        is_first = self.is_present(value) == (self.anchor in self.then)
        for element in self.then if is_first else self.otherwise:
            yield from element.write(value)


def _is_filled(variable: _Variable, value: Any) -> bool:
    return variable.is_optional or value._parameters[variable.position] != ()


def _first_visible(elements: list[_Element]) -> _Element:
    return next((each for each in elements if type(each) is not _Element), _Element())


class Format:
    """The checked `syntax` of a class. A parameter called `type` that it omits follows a colon."""

    def __init__(self, cls: Any) -> None:
        self._cls, self._tokens, self._placed = cls, Tokens(cls._syntax), set[str]()
        self._elements: list[_Element] = []
        while self._tokens.next:
            self._elements.append(self._element())
        self.has_trailing_type = issubclass(cls, Attribute) and "type" in self._unplaced()
        if missing := [
            each for each in self._unplaced() if each != "type" or issubclass(cls, Type)
        ]:
            raise mistake(f"${missing[0]} is missing")

    def is_next(self, reader: AttributeReader) -> bool:
        return _first_visible(self._elements).is_next(reader)

    def read(self, reader: AttributeReader, has_body: bool) -> Steps:
        """Gives the parameters by name. Without a body, only their defaults."""
        kinds, defaults = self._cls._kinds, self._cls._defaults
        values: _Values = {
            name: None if kind.is_optional else ()
            for name, kind in kinds.items()
            if name not in defaults and (kind.is_optional or kind.item is not None)
        }
        for element in self._elements if has_body else ():
            yield from element.read(reader, values)
        return values

    def pieces(self, value: Any) -> list[Piece]:
        pieces = (piece for element in self._elements for piece in element.write(value))
        return [piece for piece in pieces if not isinstance(piece, str) or piece]

    def _unplaced(self) -> list[str]:
        return [name for name in self._cls._kinds if name not in self._placed]

    def _variable(self, token: str, styles: frozenset[str], claims: bool = True) -> _Variable:
        name = _tokens.field_name(token, self._cls._kinds) if token.startswith("$") else None
        if name is None:
            raise mistake(f"{token or 'the end'} is no parameter of {', '.join(self._cls._kinds)}")
        if claims and name in self._placed:
            raise mistake(f"{token} appears twice")
        if claims:
            self._placed.add(name)
        return _Variable(self._cls, name, token[1:], styles)

    def _variables(self, token: str, styles: frozenset[str] = frozenset()) -> tuple[_Variable, ...]:
        if token in ("qualified", "bracketed"):
            self._tokens.expect("(")
            found = self._variables(self._tokens.take(), styles | {token})
            self._tokens.expect(")")
            return found
        if token != "params":
            return (self._variable(token, styles),)
        return tuple(self._variable(f"${name.rstrip('_')}", styles) for name in self._cls._kinds)

    def _element(self) -> _Element:
        token = self._tokens.take()
        if token == "(":
            return self._group()
        if token.startswith("`"):
            text = token[1:-1]
            element = _Literal(text) if text.strip() else _Element()
            element.space = " " * self._tokens.space_before_literal(text)
            return element
        if token == "custom":
            element = self._custom()
        elif token == "struct":
            self._tokens.expect("(")
            variables = self._variables(self._tokens.take())
            while self._tokens.accept(","):
                variables += self._variables(self._tokens.take())
            self._tokens.expect(")")
            element = _Struct(variables)
        else:
            variables = self._variables(token)
            element = variables[0] if len(variables) == 1 else _List(variables)
        element.space = " " * self._tokens.space_before_value()
        return element

    def _custom(self) -> _Element:
        tokens = self._tokens
        tokens.expect("<")
        name = _tokens.hook_name(self._cls, tokens.take())
        tokens.expect(">")
        tokens.expect("(")
        arguments: list[str | _Variable] = []
        variables: tuple[_Variable, ...] = ()
        while not tokens.accept(")"):
            if arguments or variables:
                tokens.expect(",")
            if tokens.next.startswith('"'):
                arguments.append(tokens.take()[1:-1])
            elif tokens.accept("ref"):
                tokens.expect("(")
                arguments.append(self._variable(tokens.take(), frozenset(), claims=False))
                tokens.expect(")")
            else:
                variables += self._variables(tokens.take())
        hook = _Hook(self._cls, name, arguments)
        hook.variables = variables
        return hook

    def _branch(self, anchors: list[_Element]) -> list[_Element]:
        elements = []
        while not self._tokens.accept(")"):
            elements.append(self._element())
            if self._tokens.accept("^"):
                anchors.append(elements[-1])
        return elements

    def _group(self) -> _Element:
        anchors: list[_Element] = []
        then, otherwise = self._branch(anchors), []
        if self._tokens.accept(":"):
            self._tokens.expect("(")
            otherwise = self._branch(anchors)
        self._tokens.expect("?")
        if len(anchors) != 1 or not any(
            each.is_optional or each.kind.item for each in anchors[0].variables
        ):
            raise mistake("a group has one anchor `^`, after a parameter that may be left out")
        return _Group(then, otherwise, anchors[0])


def format_of(cls: type[_Parametrized]) -> Format | None:
    """None for a class with no `syntax`."""
    if cls._syntax is not None and cls._format is None:
        try:
            cls._format = Format(cls)
        except DefinitionError as error:
            raise DefinitionError(f"{cls.__name__}: {error}") from None
    return cls._format  # type: ignore[no-any-return]
