"""What each type becomes in LLVM, in registers and in memory.

A memref becomes the separate fields of MLIR's descriptor, which is how MLIR passes it to a
function. They are packed into the descriptor's struct only to be returned or stored.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from math import prod

from pyir.dialects import llvm
from pyir.dialects.llvm._types import is_value_type
from pyir.dialects.memref._layouts import find_strides
from pyir.ir import (
    AllocatesSlot,
    ComplexType,
    FloatType,
    FunctionType,
    IndexType,
    IntegerAttr,
    IntegerType,
    Loads,
    MemRefType,
    Operation,
    Stores,
    TupleType,
    Type,
    UnrankedMemRefType,
    Value,
    VectorType,
    i64,
)
from pyir.native import _build as build
from pyir.rewrite import CannotConvert, TypeConverter

MOST_ROWS = 4096
_UNRANKED = (i64, llvm.ptr)

struct_of = lru_cache(maxsize=256)(llvm.StructType)


def pointer_type(type: MemRefType | UnrankedMemRefType) -> Type:
    space = type.memory_space
    if space is None:
        return llvm.ptr
    if not isinstance(space, IntegerAttr) or not 0 <= space.value < 1 << 24:
        raise CannotConvert(f"the memory space of {type} is no address space of LLVM")
    return llvm.PointerType(space.value)


class LLVMTypes(TypeConverter):
    """Applies the users' rules, `own`, and then converts what they give."""

    def __init__(self, root: Operation, own: TypeConverter) -> None:
        super().__init__()
        self.own, self.layout, self._root = own, llvm.DataLayout.of(root), root
        self._open: set[Type] = set()
        self.stores_unranked = True

    def survey(self) -> None:
        """Note what the module keeps in memory, before the ops that show it are lowered."""
        stored = {op.operands[0].type for op in self._root.walk("memref.store")}
        self.stores_unranked = any(isinstance(type, UnrankedMemRefType) for type in stored)
        if self.own._rules:  # any other type of address asks for them when it is first converted
            _ = self.cells

    def _apply_rules(self, type: Type) -> tuple[Type, ...]:
        if isinstance(type, FunctionType):
            self.convert_all((*type.inputs, *type.results))
            return (llvm.ptr,)
        if (pieces := self.own.convert(type)) != (type,):
            if type in self._open:
                raise CannotConvert(f"the lowering of {type} leads back to that type")
            self._open.add(type)
            try:
                return self.convert_all(pieces)
            finally:
                self._open.remove(type)
        if isinstance(type, MemRefType | UnrankedMemRefType):
            return self._convert_memref(type)
        if isinstance(type, VectorType):
            return self._convert_vector(type)
        if isinstance(type, IndexType):
            return (i64,)
        if isinstance(type, ComplexType):
            return self.convert(type.element_type) * 2
        if isinstance(type, TupleType):
            return self.convert_all(type.types)
        if isinstance(type, IntegerType | FloatType) and type.width:
            return (type if is_value_type(type) else IntegerType(type.width),)
        if getattr(type, "dialect", None) == "llvm":
            return (type,)
        if type in self.cells:
            return (llvm.ptr,)
        raise CannotConvert(f"there is no lowering for the type {type}")

    def _convert_memref(self, type: MemRefType | UnrankedMemRefType) -> tuple[Type, ...]:
        self.convert(type.element_type)
        pointer = pointer_type(type)
        if isinstance(type, UnrankedMemRefType):
            return _UNRANKED
        if find_strides(type) is None:
            raise CannotConvert(f"the layout of {type} is not strided")
        return pointer, pointer, *[i64] * (1 + 2 * type.rank)

    def _convert_vector(self, type: VectorType) -> tuple[Type, ...]:
        """One vector for each row."""
        *outer, length = type.shape or (1,)
        elements = self.convert(type.element_type)
        if any(type.scalable_dims[:-1]) or prod(outer) > MOST_ROWS or len(elements) != 1:
            raise CannotConvert(f"{type} is not up to {MOST_ROWS} rows of numbers")
        return (VectorType([length], elements[0], type.scalable_dims[-1:] or None),) * prod(outer)

    @cached_property
    def cells(self) -> dict[Type, dict[Type, bool]]:
        """For each type of address, the types kept there, and whether any index chooses them."""
        found: dict[Type, dict[Type, bool]] = {}
        for op in self._root.walk():
            if (access := Loads.of(op) or Stores.of(op)) and (address := access.address(op)):
                value = access.value(op) if isinstance(access, Stores) else op.results[0]
                if value is not None:
                    kept = found.setdefault(address.type, {})
                    kept[value.type] = kept.get(value.type, False) or bool(access.indices(op))
            elif op.has_trait(AllocatesSlot) and op.results:
                found.setdefault(op.results[0].type, {})
        return found

    def storage(self, type: Type) -> Type:
        """The one type that holds a `type` in memory, or as a function's result."""
        pieces = self.convert(type)
        if isinstance(type, MemRefType) and self.own.is_legal(type):
            return struct_of((*pieces[:3], *[llvm.ArrayType(i64, type.rank)] * 2 * bool(type.rank)))
        return pieces[0] if len(pieces) == 1 else struct_of(pieces)

    def size(self, type: Type) -> int:
        return self.layout.size(self.storage(type))

    def result_type(self, types: Sequence[Type]) -> Type:
        """A function returns several values in a struct."""
        stored = tuple(self.storage(type) for type in types if self.convert(type))
        return llvm.void if not stored else stored[0] if len(stored) == 1 else struct_of(stored)

    def function_type(self, signature: FunctionType) -> llvm.FunctionType:
        inputs = self.convert_all(signature.inputs)
        return llvm.FunctionType(inputs, self.result_type(signature.results))

    def _positions(self, type: Type) -> list[tuple[int, ...]]:
        """Where each of a type's values lies in its `storage`."""
        if isinstance(type, MemRefType) and self.own.is_legal(type):
            return [(0,), (1,), (2,), *((at, n) for at in (3, 4) for n in range(type.rank))]
        count = len(self.convert(type))
        return [()] if count == 1 else [(at,) for at in range(count)]

    def _places(self, types: Sequence[Type]) -> list[tuple[int, ...]]:
        present = [places for places in map(self._positions, types) if places]
        if len(present) == 1:
            return present[0]
        return [(at, *place) for at, places in enumerate(present) for place in places]

    def pack(self, types: Sequence[Type], values: Sequence[Value]) -> Value:
        """One value of `result_type(types)`, from what values of these types have become."""
        places = self._places(types)
        if places == [()]:
            return values[0]
        packed = build.poison(self.result_type(types) if places else struct_of(()))
        for place, value in zip(places, values, strict=True):
            packed = build.insert(packed, value, place)
        return packed

    def unpack(self, types: Sequence[Type], packed: Value) -> list[tuple[Value, ...]]:
        """The inverse of `pack`, with a tuple for each type."""
        pairs = zip(self._places(types), self.convert_all(types), strict=True)
        values = [build.extract(packed, place, type) if place else packed for place, type in pairs]
        return self.grouped(types, values)

    def grouped(self, types: Sequence[Type], values: Sequence[Value]) -> list[tuple[Value, ...]]:
        remaining: Iterator[Value] = iter(values)
        return [tuple(islice(remaining, len(self.convert(type)))) for type in types]
