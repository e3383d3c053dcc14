"""What the patterns of one lowering to the llvm dialect share."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from pyir.dialects import llvm
from pyir.ir import (
    FunctionLike,
    InsertionPoint,
    Operation,
    StringAttr,
    SymbolTable,
    Type,
    UnitAttr,
    Value,
    i8,
)
from pyir.native import _build as build
from pyir.native._types import LLVMTypes
from pyir.rewrite import CannotConvert, ConversionRewriter, Listener


class Context(ConversionRewriter):
    """The rewriter, with the symbols that lowered code relies on."""

    types: LLVMTypes

    def __init__(self, listener: Listener | None) -> None:
        super().__init__(listener)
        self._numbers = count()

    def among_symbols(self, near: Operation) -> InsertionPoint:
        table = near.parent_op
        while table is not None and not table.has_trait(SymbolTable):
            table = table.parent_op
        if table is None:
            raise CannotConvert("it needs a declaration, and there is no module around it")
        return InsertionPoint.at_start(table.regions[0].entry_block)

    def call_library(
        self, near: Operation, name: str, arguments: Sequence[Value], result: Type = llvm.void
    ) -> Operation:
        """Call a function of the C library, and declare it if need be."""
        wanted = llvm.FunctionType([argument.type for argument in arguments], result)
        if (found := near.lookup_symbol(name)) is None:
            with self.among_symbols(near):
                build.function(name, wanted)
        elif self._function_type(found) is not wanted:
            raise CannotConvert(f"it needs C's {name}, but the module has another @{name}")
        return build.call(name, arguments, result)

    def _function_type(self, symbol: Operation) -> object:
        if symbol.name == "llvm.func":
            return symbol.properties["function_type"].to_python()
        signature = (function := FunctionLike.of(symbol)) and function.signature(symbol)
        return signature and self.types.function_type(signature)

    def allocate(self, near: Operation, size: build.Number) -> Value:
        return self.call_library(near, "malloc", [build.value_of(size)], llvm.ptr).result

    def free(self, near: Operation, address: Value) -> None:
        if address.type is not llvm.ptr:
            address = build.make("addrspacecast", [address], llvm.ptr)
        self.call_library(near, "free", [address])

    def string(self, near: Operation, text: str) -> Value:
        """The address of a C string."""
        names = (f"pyir.string.{number}" for number in self._numbers)
        name = next(name for name in names if near.lookup_symbol(name) is None)
        value = StringAttr(text.replace("\0", "\\0") + "\0")
        type = llvm.ArrayType(i8, len(bytes(value)))
        with self.among_symbols(near):
            build.variable(name, type, "private", value=value, constant=UnitAttr())
        return build.address_of(name)
