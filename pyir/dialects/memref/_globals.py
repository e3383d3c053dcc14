"""Memory that has a name and lasts as long as the program."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pyir.dialects.memref._allocation import allocate
from pyir.dialects.memref._constraints import is_alignment
from pyir.errors import InterpreterError, VerificationError
from pyir.ir import (
    AddressOf,
    Attribute,
    DenseElementsAttr,
    DenseResourceElementsAttr,
    MemRefType,
    Op,
    Operation,
    RankedTensorType,
    Result,
    SparseElementsAttr,
    Symbol,
    SymbolRefAttr,
    Type,
    UnitAttr,
    attribute,
    result,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.interpreter import Buffer, Interpreter
    from pyir.text import OpParser, OpPrinter

_ELEMENTS = (DenseElementsAttr, DenseResourceElementsAttr, SparseElementsAttr)


def _is_static(type: Type) -> bool:
    """A memref of static shape."""
    return isinstance(type, MemRefType) and type.has_static_shape


def _tensor_like(type: MemRefType) -> RankedTensorType:
    return RankedTensorType(type.shape, type.element_type)


class Global(Op, name="memref.global", traits=[Symbol]):
    """A global variable.

    The initial value is an attribute, a number or nested lists; `UnitAttr()` if there is none;
    or None if the variable is defined elsewhere.
    """

    sym_name: str
    type: MemRefType
    sym_visibility: str | None = None
    initial_value: Attribute | None = None
    constant: bool = attribute(UnitAttr, default=False)
    alignment: int | None = attribute(default=None, check=is_alignment)

    syntax = (
        "($sym_visibility^)? (`constant` $constant^)? $sym_name `:` "
        "custom<Contents>($type, $initial_value) attr-dict"
    )

    def __init__(
        self,
        name: str,
        type: MemRefType,
        initial_value: object = None,
        *,
        constant: bool = False,
        visibility: Literal["public", "private", "nested"] | None = None,
        alignment: int | None = None,
    ) -> None:
        if not isinstance(type, Type) or not _is_static(type):
            raise TypeError(f"a global needs a memref type of static shape, not {type!r}")
        if initial_value is not None and not isinstance(initial_value, Attribute):
            initial_value = DenseElementsAttr(_tensor_like(type), initial_value)
        super().__init__(name, type, visibility, initial_value, constant, alignment)

    @self_contained
    def verify_op(self) -> None:
        """Check the type, and the initial value against it."""
        type, value = self.type, self.initial_value
        if not type.has_static_shape:
            raise VerificationError(f"type should be static shaped memref, but got '{type}'")
        if isinstance(value, _ELEMENTS):
            if (value.type.shape, value.type.element_type) != (type.shape, type.element_type):
                raise VerificationError(f"an initial value of '{value.type}' does not fit '{type}'")
        elif value is not None and not isinstance(value, UnitAttr):
            raise VerificationError("initial value should be a unit or elements attribute")

    def fits_syntax(self) -> bool:
        """The syntax leaves out the initial value's type, which must then be a plain tensor."""
        value = self.initial_value
        return not isinstance(value, _ELEMENTS) or value.type is _tensor_like(self.type)

    @classmethod
    def parse_contents(cls, parser: OpParser) -> None:
        """Read `memref<2xi32> = dense<[1, 2]>`."""
        type = parser.type()
        if not isinstance(type, MemRefType) or not type.has_static_shape:
            raise parser.error(f"type should be static shaped memref, but got '{type}'")
        parser.set("type", type)
        if parser.accept("="):
            is_unset = parser.accept("uninitialized")
            value = UnitAttr() if is_unset else parser.attribute(_tensor_like(type))
            if not is_unset and not isinstance(value, _ELEMENTS):
                raise parser.error("initial value should be a unit or elements attribute")
            parser.set("initial_value", value)

    def print_contents(self, printer: OpPrinter) -> None:
        """Write the type and the initial value."""
        printer.write(self.type)
        if isinstance(value := self.initial_value, UnitAttr):
            printer.write(" = uninitialized")
        elif value is not None:
            printer.write(" = ")
            printer.attribute_without_type(value)

    def _instantiate(self, interpreter: Interpreter) -> Buffer:
        if (value := self.initial_value) is None:
            raise InterpreterError(f"@{self.sym_name} is defined elsewhere")
        fill = None
        if isinstance(value, DenseElementsAttr) and value.is_splat:
            one = RankedTensorType([], self.type.element_type)
            (fill,) = interpreter.constant(DenseElementsAttr.from_bytes(one, value.to_bytes()))
        buffer = allocate("global", self.type, fill=fill)
        if fill is None and not isinstance(value, UnitAttr):
            buffer.assign(interpreter.constant(value))
        if self.constant:
            buffer.freeze()
        return buffer


class _AddressOfGlobal(AddressOf):
    def is_constant(self, op: Operation) -> bool:
        variable = op.lookup_symbol(op.symbol) if isinstance(op, GetGlobal) else None
        return isinstance(variable, Global) and variable.constant


class GetGlobal(Op, name="memref.get_global", traits=[_AddressOfGlobal()]):
    """The memory of a `Global`, given as an op, or by its name and type."""

    symbol: str = attribute(SymbolRefAttr, name="name")
    result: Result = result(_is_static)

    syntax = "$symbol `:` type($result) attr-dict"

    def __init__(self, symbol: Global | str, type: Type | None = None) -> None:
        if isinstance(symbol, Global):
            type = symbol.type if type is None else type
            symbol = symbol.sym_name
        super().__init__(symbol, type)

    def _variable(self) -> Global:
        variable = self.lookup_symbol(self.symbol)
        if not isinstance(variable, Global):
            raise VerificationError(f"'{self.symbol}' does not reference a valid global memref")
        return variable

    @self_contained
    def verify_op(self) -> None:
        """Check the type against the global's."""
        if (type := self._variable().type) is not self.result.type:
            raise VerificationError(
                f"has type '{self.result.type}', but @{self.symbol} is '{type}'"
            )

    def interpret(self, interpreter: Interpreter) -> object:
        """The global's buffer, which is made at its first use."""
        variable = self._variable()
        if variable not in interpreter.state:
            interpreter.state[variable] = variable._instantiate(interpreter)
        return interpreter.state[variable]
