from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, final

from pyir._storage._handles import Operation
from pyir._storage._interned import DictionaryAttr, Type
from pyir.ir.attributes import ArrayAttr
from pyir.ir.types import FunctionType
from pyir.text._attribute_syntax._attribute_parser import AttributeReader
from pyir.text._attribute_syntax._resources import FILE_METADATA as FILE_METADATA

_Brackets: TypeAlias = Literal["", "()", "[]", "<>", "{}"]

@final
class ValueName:
    """A `%name` that was read: an operand to be looked up, or an argument to be defined."""

    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class ParsedEdge:
    """A `^block(%operands : types)` that was read."""

@final
class OpParser(AttributeReader):
    """What an op's parse hooks read from. Each method raises a located `ParseError`."""

    def value(self) -> ValueName:
        """Read `%name` or `%name#1`."""
    def argument(self) -> ValueName:
        """Read the name of a region's argument, and its `loc(...)` if it has one."""
    def values(self, brackets: _Brackets = "") -> list[ValueName]:
        """Read any number of values, between commas."""
    def types(self) -> tuple[Type, ...]:
        """Read one or more types, between commas."""
    def arrow_types(self) -> tuple[Type, ...]:
        """Read `-> i32` or `-> (i32, i64)`. Without an arrow there are no types."""
    def assignments(self) -> tuple[list[ValueName], list[ValueName]]:
        """Read `(%a = %x, %b = %y)`, and return the left and the right sides."""
    def signature(
        self, dots: list[bool] | None = None
    ) -> tuple[list[ValueName], FunctionType, ArrayAttr | None, ArrayAttr | None]:
        """Read `(%a: i32 {attributes}) -> (i32 {attributes})`.

        Returns the arguments, which know their types and are none if the text has only types; the
        function's type; and the attributes of the arguments and of the results, if any has some.
        Given a list `dots`, the arguments may end with `...`, which adds True to it.
        """
    def dynamic_index_list(self, brackets: _Brackets = "[]") -> tuple[list[ValueName], list[int]]:
        """Read `[%a, 4]`. Returns the values, and the numbers with -2**63 for each value."""
    def edge(self) -> ParsedEdge:
        """Read `^block` or `^block(%a, %b : i32, i64)`."""
    def attr_dict(self, *, keyword: bool = False) -> None:
        """Read the op's other attributes if they are next, after `attributes` with `keyword`."""
    def region(
        self,
        field: str,
        arguments: Sequence[ValueName] = (),
        types: Type | Sequence[Type] | None = None,
        *,
        may_be_empty: bool = True,
    ) -> object:
        """Yield this to read a region of `field`, whose entry block has these arguments."""
    def add_attributes(self, attributes: Mapping[str, object] | DictionaryAttr) -> None:
        """Give the op attributes, as if `attr_dict` had read them."""
    def get(self, field: str) -> Any:
        """What a field has been given so far.

        An attribute reads as it does on an op, operands as a tuple of names and edges as a tuple.
        """
    def get_types(self, field: str) -> tuple[Type, ...]:
        """The types of an operand or result field, as far as they are read or can be inferred."""
    def set(self, field: str, value: object, types: Type | Sequence[Type] | None = None) -> None:
        """Give a field what was read: one item, a sequence of them, or None for nothing.

        Operands take value names, and `types` (one for all, or one each) unless those can be
        inferred or come later; with `value` None, only the types are set. Results take types,
        edges and successors take what `edge` gave, and attributes take what the constructor does.
        """

def parse_source(
    source: bytes | str, filename: str, first_line: int, keep_names: bool, is_exact: bool = False
) -> Operation: ...
