"""The ops that stand for constants."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyir.dialects.llvm._attributes import BlockAddressAttr
from pyir.dialects.llvm._types import (
    ArrayType,
    PointerType,
    StructType,
    is_float_like,
    is_integer,
    is_llvm_type,
    ptr,
    string_type,
    token,
)
from pyir.errors import VerificationError
from pyir.ir import (
    ArrayAttr,
    Attribute,
    CodeSize,
    ConstantLike,
    DenseElementsAttr,
    DenseResourceElementsAttr,
    FloatAttr,
    FloatType,
    IntegerAttr,
    IntegerType,
    Op,
    Operation,
    Pure,
    Result,
    SparseElementsAttr,
    StringAttr,
    SymbolRefAttr,
    Type,
    VectorType,
    attribute,
    result,
    self_contained,
    to_attribute,
)

_ELEMENTS = DenseElementsAttr | DenseResourceElementsAttr | SparseElementsAttr


class _Constant(Op, traits=[ConstantLike, CodeSize(0)]):
    pass


class Constant(_Constant, name="llvm.mlir.constant"):
    """A number, a vector, an array or a struct: `Constant(0, i32)`, `Constant(attribute)`.

    The value has the result's type, even where the attribute has another.
    """

    value: Attribute
    result: Result = result()

    syntax = "`(` $value `)` attr-dict `:` type($result)"

    def __init__(self, value: Attribute | float | Sequence[Any], type: Type | None = None) -> None:
        if type is None or isinstance(value, Attribute):
            value = to_attribute(value)
        elif isinstance(type, VectorType):
            value = DenseElementsAttr(type, value)
        elif isinstance(value, int) and isinstance(type, IntegerType):
            value = IntegerAttr(value, type)
        elif isinstance(value, int | float):
            value = FloatAttr(value, type)
        else:
            value = to_attribute(value)
        if type is None and (type := getattr(value, "type", None)) is None:
            raise TypeError(f"Constant() needs a type for {value}")
        super().__init__(value=value, result=type)

    @self_contained
    def verify_op(self) -> None:
        """Check that the attribute can be read in the result's type."""
        value, type = self.value, self.result.type
        if isinstance(value, IntegerAttr):
            _require(is_integer(type), "an integer type")
        elif isinstance(value, StringAttr):
            _require(type is string_type(value), "an array of as many i8 as its string has bytes")
        elif isinstance(type, StructType):
            fits = isinstance(value, ArrayAttr) and len(value) == len(type.fields)
            _require(fits, "an array attribute with an element for each field")
        elif isinstance(value, FloatAttr):
            is_number = isinstance(type, FloatType | IntegerType)
            fits = is_number and getattr(type, "width", 0) == value.type.width
            _require(fits or (is_float_like(type) and not is_number), "a type as wide as its float")
        elif isinstance(value, _ELEMENTS):
            _require(isinstance(type, ArrayType | VectorType), "a vector or an array type")
            count, element = _elements_of(type)
            _require(count in (None, value.type.num_elements), f"{count} elements")
            _require(count is not None or getattr(value, "is_splat", False), "a splat")
            if isinstance(stored := value.type.element_type, FloatType) and is_integer(element):
                _require(getattr(element, "width", 0) == stored.width, "elements as wide as floats")
        else:
            is_array = isinstance(value, ArrayAttr) and isinstance(type, ArrayType)
            _require(is_array, "a number, a string, elements or an array")


def _require(holds: bool, wanted: str) -> None:
    if not holds:
        raise VerificationError(f"expected {wanted}")


def _elements_of(type: Type) -> tuple[int | None, Type]:
    """How many there are, unless that is scalable, and their type."""
    count = 1
    while isinstance(type, ArrayType):
        count, type = count * type.count, type.element_type
    if isinstance(type, VectorType):
        return None if any(type.scalable_dims) else count * type.num_elements, type.element_type
    return count, type


class _OfType(_Constant):
    result: Result = result(is_llvm_type)

    syntax = "attr-dict `:` type($result)"


class Undef(_OfType, name="llvm.mlir.undef"):
    """Any value of a type, which may differ at each use: `Undef(i32)`."""


class Poison(_OfType, name="llvm.mlir.poison"):
    """The result of an operation that went wrong, which spreads to what is computed from it."""


class Zero(_OfType, name="llvm.mlir.zero"):
    """The value whose bits are all zero, such as the null pointer: `Zero(ptr)`."""


class NoneToken(Op, name="llvm.mlir.none", traits=[Pure, CodeSize(0)]):
    """The empty token."""

    result = result(token)

    syntax = "attr-dict `:` type($result)"


class AddressOf(_Constant, name="llvm.mlir.addressof"):
    """The address of a function, a global or an alias, given as an op or by name."""

    global_name: str = attribute(SymbolRefAttr)
    result: Result = result(PointerType)

    syntax = "$global_name attr-dict `:` type($result)"

    def __init__(self, symbol: Operation | str, type: PointerType | None = None) -> None:
        if isinstance(symbol, Operation):
            type = type or PointerType(_address_space(symbol))
            symbol = str(symbol.properties["sym_name"].to_python())
        super().__init__(global_name=symbol, result=type or ptr)

    @self_contained
    def verify_op(self) -> None:
        """Check that the symbol has an address, in the result's address space."""
        symbol = self.lookup_symbol(self.global_name)
        kinds = ("llvm.func", "llvm.mlir.global", "llvm.mlir.alias", "llvm.mlir.ifunc")
        if symbol is None or symbol.name not in kinds:
            raise VerificationError(f"'{self.global_name}' is no function, global or alias")
        if symbol.name == kinds[1] and getattr(
            self.result.type, "address_space", 0
        ) != _address_space(symbol):
            raise VerificationError("must have the address space of its global")


def _address_space(symbol: Operation) -> int:
    space = symbol.properties.get("addr_space")
    return space.value if isinstance(space, IntegerAttr) else 0


class LocalEquivalent(_Constant, name="llvm.dso_local_equivalent"):
    """The address of something in this program or library that behaves as a function does."""

    function_name: str = attribute(SymbolRefAttr)
    result: Result = result(PointerType)

    syntax = "$function_name attr-dict `:` type($result)"

    @self_contained
    def verify_op(self) -> None:
        """Check that the symbol is a function or an alias."""
        symbol = self.lookup_symbol(self.function_name)
        if symbol is None or symbol.name not in ("llvm.func", "llvm.mlir.alias"):
            raise VerificationError(f"'{self.function_name}' is no function or alias")


class BlockAddress(_Constant, name="llvm.blockaddress"):
    """The address of the block that holds a `BlockTag`, for an `IndirectBranch`."""

    block: BlockAddressAttr = attribute(name="block_addr")
    result: Result = result(PointerType)

    syntax = "$block attr-dict `:` type($result)"

    @self_contained
    def verify_op(self) -> None:
        """Check that there is such a function."""
        function = self.lookup_symbol(self.block.function)
        if function is None or function.name != "llvm.func":
            raise VerificationError(f"{self.block.function} is no function")
