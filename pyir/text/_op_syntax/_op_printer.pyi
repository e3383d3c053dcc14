from collections.abc import Iterable, Mapping, Sequence
from typing import Any, final

from pyir._storage._handles import Block, Operation, Region, Value
from pyir._storage._interned import Attribute, DictionaryAttr, Type
from pyir.ir.attributes import ArrayAttr
from pyir.ir.types import FunctionType
from pyir.text._attribute_syntax._resources import FILE_METADATA as FILE_METADATA
from pyir.text._op_syntax._op_parser import _Brackets

@final
class OpPrinter:
    """What an op's print hooks write to. Nothing adds a space unless it says so."""

    def write(self, *items: object) -> None:
        """Write each item: a str as it is, an int, value, type, attribute, block or edge as MLIR
        does, and any other iterable with commas between its items."""
    def types(self, values: Iterable[Value | Type]) -> None:
        """Write the types of values, between commas."""
    def arrow_types(self, values: Iterable[Value | Type]) -> None:
        """Write ` -> i32` or ` -> (i32, i64)`, with the leading space, if there are any."""
    def functional_type(
        self, inputs: Iterable[Value | Type], results: Iterable[Value | Type]
    ) -> None:
        """Write `(i32, i32) -> i32`."""
    def symbol_name(self, name: str) -> None:
        """Write `@name`, in quotes if it needs them."""
    def string(self, text: str) -> None:
        """Write a string literal."""
    def attribute_without_type(self, attribute: Attribute) -> None:
        """Write an attribute without its `: type`."""
    def stripped(self, value: Type | Attribute) -> None:
        """Write a parametrized type or attribute without its name: `<fast>`."""
    def dictionary(self, entries: Mapping[str, object] | DictionaryAttr, prefix: str = " ") -> None:
        """Write `prefix` and `{name = value}`, or nothing if there are no entries."""
    def newline(self) -> None:
        """Start a new line, indented as the op is."""
    def assignments(self, arguments: Iterable[Value], values: Iterable[Value]) -> None:
        """Write `(%a = %x, %b = %y)`."""
    def signature(
        self,
        type: FunctionType,
        body: Region | None = None,
        argument_attributes: ArrayAttr | None = None,
        result_attributes: ArrayAttr | None = None,
        dots: bool = False,
    ) -> None:
        """Write `(%a: i32) -> i32`, with the names of the entry arguments if `body` has a block."""
    def dynamic_index_list(
        self, values: Iterable[Value], numbers: Sequence[int], brackets: _Brackets = "[]"
    ) -> None:
        """Write `[%a, 4]`: the numbers, with the next value in place of each -2**63."""
    def attr_dict(self, *shown: str, keyword: bool = False) -> None:
        """Write ` {name = value}`, with the leading space, after ` attributes` with `keyword`.

        It leaves out the fields named in `shown`, defaults and segment sizes, and writes nothing
        if that is all.
        """
    def region(
        self, region: Region, *, arguments: bool = True, keep_terminator: bool = False
    ) -> object:
        """Yield this to write one of the op's regions.

        Pass `arguments=False` if the syntax has shown the entry arguments already. An implicit
        terminator with nothing to show is left out, unless `keep_terminator` is set.
        """

def print_op(
    op: Operation,
    generic: bool,
    locations: bool,
    is_exact: bool = False,
    local_scope: bool = False,
    most_elements: int = -1,
    generic_dialects: frozenset[str] = ...,
    part_size: int = 0,
) -> Any: ...
def forget_names(*_: object) -> None: ...
def print_blocks(source: Block | Region, generic: bool) -> str: ...
def line_texts(region: Region, generic: bool = False) -> dict[Operation | Block | Value, str]: ...
def given_names(op: Operation) -> dict[int, str]: ...
def restore_names(op: Operation, names: dict[int, str]) -> None: ...
