"""What the ops do to which memory, in bytes of the module's data layout."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import wraps
from typing import Any, Literal, TypeVar

from pyir.dialects.llvm import _building, _constants
from pyir.dialects.llvm._contents import build_first_value, scalar_at
from pyir.dialects.llvm._intrinsics import FURTHER_TRAITS
from pyir.dialects.llvm._layout import DataLayout
from pyir.dialects.llvm._memory import (
    DYNAMIC_INDEX,
    Alloca,
    GetElementPtr,
    Load,
    Store,
    is_plain_access,
)
from pyir.dialects.llvm._symbols import Func, Global, arguments_with
from pyir.dialects.llvm._tbaa import alias_class
from pyir.dialects.llvm._types import ArrayType, PointerType, StructType, is_aggregate
from pyir.errors import IRError, VerificationError
from pyir.ir import (
    AddressOf,
    AllocatesSlot,
    Convergent,
    Copies,
    DistinctArguments,
    Extent,
    Fills,
    IntegerType,
    Linkage,
    Loads,
    Marks,
    Operation,
    Stores,
    Trait,
    Type,
    TypeAttr,
    Value,
    VectorType,
    ViewOf,
    attach_traits,
)

_Method = TypeVar("_Method", bound=Callable[..., Any])
_ANYWHERE = Extent(size=None, offset=None, in_bytes=True)
# These may hold only on the paths on which a load runs.
_PROMISES = ("dereferenceable", "invariant", "invariantGroup")


def _if_unsized(answer: object) -> Callable[[_Method], _Method]:
    """Gives a method this answer where it meets a type that has no fixed size."""

    def decorate(method: _Method) -> Any:
        @wraps(method)
        def guarded(*arguments: Any) -> object:
            try:
                return method(*arguments)
            except (IRError, VerificationError):
                return answer

        return guarded

    return decorate


def _alignment(op: Any, type: Type) -> int:
    return op.alignment or DataLayout.of(op).alignment(type)


def _access(op: Operation, type: Type) -> Extent | None:
    if not is_plain_access(op):
        return None
    layout, stated = DataLayout.of(op), op.properties
    makes_promises = any(name in stated for name in _PROMISES)
    return Extent(
        size=layout.store_size(type),
        alias_class=alias_class(stated.get("tbaa")),
        in_bytes=True,
        alignment=None if makes_promises else _alignment(op, type),
    )


class _Loads(Loads):
    implied_traits: Sequence[Trait] = ()

    @_if_unsized(None)
    def extent(self, op: Operation) -> Extent | None:
        return _access(op, op.result.type)


class _Stores(Stores):
    implied_traits: Sequence[Trait] = ()

    @_if_unsized(None)
    def extent(self, op: Operation) -> Extent | None:
        return _access(op, op.operands[0].type)


def _is_all_bits(layout: DataLayout, type: Type) -> bool:
    """Whether a value is a plain run of bits that fills the bytes in which it is stored."""
    if is_aggregate(type) or isinstance(getattr(type, "element_type", None), PointerType):
        return False
    if isinstance(type, PointerType) and type.address_space:
        return False  # it may have no meaning as a number
    return layout.bit_width(type) == 8 * layout.store_size(type)


class _Slot(AllocatesSlot):
    @_if_unsized(Extent(size=None, in_bytes=True))
    def extent(self, op: Any) -> Extent | None:
        if op.inalloca:
            return None
        type = op.element_type
        return Extent(DataLayout.of(op).size(type), in_bytes=True, alignment=_alignment(op, type))

    @_if_unsized(None)
    def part_type(self, op: Any, offset: int, size: int) -> tuple[Type, int] | None:
        layout = DataLayout.of(op)
        if size <= 0 or not (whole := layout.size(op.element_type)):
            return None
        member = scalar_at(layout, op.element_type, offset % whole)
        if isinstance(member, PointerType | IntegerType) or getattr(member, "width", 0) == 64:
            assert member is not None
            if layout.bit_width(member) == 8 * layout.size(member) <= 8 * size:
                return member, layout.size(member)
        count = min(1 << size.bit_length() - 1, offset & -offset or 8, 8)
        return IntegerType(8 * count), count

    @_if_unsized(None)
    def build_part(self, op: Any, type: Type) -> Value | None:
        # The accesses go on claiming the alignment that they had in the whole.
        alignment = max(_alignment(op, op.element_type), DataLayout.of(op).alignment(type))
        count = op.count if op.count.constant == 1 else _building.integer(1)
        return _building.build(
            "alloca", [count], op.result.type, elem_type=TypeAttr(type), alignment=alignment
        )

    def build_load(self, op: Operation, address: Value, offset: int, type: Type) -> Value:
        return _building.build("load", [_building.byte_address(address, offset)], type, alignment=1)

    def build_store(self, op: Operation, value: Value, address: Value, offset: int) -> None:
        operands = value, _building.byte_address(address, offset)
        Operation.create("llvm.store", operands, properties={"alignment": 1})

    def byte_order(self, op: Operation) -> Literal["little", "big"]:
        return "big" if DataLayout.of(op).is_big_endian else "little"

    @_if_unsized(False)
    def can_reinterpret(self, op: Operation, stored: Type, loaded: Type) -> bool:
        layout = DataLayout.of(op)
        are_bits = _is_all_bits(layout, stored) and _is_all_bits(layout, loaded)
        return are_bits and layout.bit_width(stored) == layout.bit_width(loaded)

    def build_reinterpreted(self, op: Operation, value: Value, type: Type) -> Value:
        return _building.reinterpreted(value, type, DataLayout.of(op).bit_width(type))


def element_offsets(
    layout: DataLayout, type: Type, numbers: Sequence[int]
) -> tuple[int, list[int]]:
    """What a `getelementptr` adds: a constant, and so much for each of its dynamic indices."""
    offset, strides = 0, []
    for position, number in enumerate(numbers):
        if position and isinstance(type, StructType) and 0 <= number < len(type.fields):
            offset, type = offset + layout.offsets(type)[number], type.fields[number]
            continue
        if position:
            if not isinstance(type, ArrayType | VectorType):
                raise IRError(f"'{type}' cannot be indexed")
            type = type.element_type
        if number == DYNAMIC_INDEX:
            strides.append(layout.size(type))
        elif number:
            offset += number * layout.size(type)
    return offset, strides


class _ElementView(ViewOf):
    implied_traits: Sequence[Trait] = ()

    @_if_unsized(_ANYWHERE)
    def extent(self, op: Any) -> Extent | None:
        layout, type = DataLayout.of(op), op.result.type
        if not isinstance(type, PointerType):
            return None
        offset, strides = element_offsets(layout, op.element_type, op.constant_indices)
        width = layout.index_width(type)
        is_cut = any(getattr(index.type, "width", 0) > width for index in op.dynamic_indices)
        if is_cut or max(map(abs, (offset, *strides))) >> min(width - 1, 48):
            return _ANYWHERE
        return Extent(size=None, offset=offset, strides=strides, in_bytes=True)


def _bulk(op: Any) -> Extent | None:
    size = op.properties.get("len")
    return None if op.isVolatile else Extent(size and size.unsigned_value, in_bytes=True)


class _Copies(Copies):
    def extent(self, op: Operation) -> Extent | None:
        return _bulk(op)


class _Fills(Fills):
    def extent(self, op: Operation) -> Extent | None:
        return _bulk(op)


class _DeclaresVariable(Marks):
    def build_value_note(self, op: Any, value: Value) -> None:
        slot = op.value.defining_op
        holds_it_all = getattr(slot, "element_type", None) is value.type
        if holds_it_all and not op.locationExpr.body:
            Operation.create(
                "llvm.intr.dbg.value", [value], properties=op.properties, location=op.location
            )


def _variable(op: Any) -> Global | None:
    symbol = op.lookup_symbol(op.global_name)
    return symbol if isinstance(symbol, Global) else None


class _GlobalAddress(AddressOf):
    implied_traits: Sequence[Trait] = ()

    @_if_unsized(None)
    def extent(self, op: Operation) -> Extent | None:
        if (variable := _variable(op)) is None or Linkage.of(variable) & Linkage.REPLACEABLE:
            return None
        size = DataLayout.of(op).size(type := variable.global_type)
        return Extent(size or None, in_bytes=True, alignment=_alignment(variable, type))

    def is_constant(self, op: Operation) -> bool:
        return (variable := _variable(op)) is not None and variable.constant

    @_if_unsized(None)
    def build_contents(self, op: Operation, offset: int, type: Type) -> Value | None:
        variable = _variable(op)
        if variable is None or not variable.constant or variable.externally_initialized:
            return None
        if Linkage.of(variable) & Linkage.REPLACEABLE or variable.linkage.body == "appending":
            return None
        return build_first_value(variable, offset, type)


class _Restricted(DistinctArguments):
    def positions(self, op: Operation) -> Collection[int]:
        return arguments_with(op, "llvm.noalias", "llvm.byval")


attach_traits(Load, [_Loads("address")])
attach_traits(Store, [_Stores("value", "address")])
attach_traits(Alloca, [_Slot(counts="count")])
attach_traits(GetElementPtr, [_ElementView("base", "dynamic_indices")])
attach_traits(_constants.AddressOf, [_GlobalAddress()])
attach_traits(Func, [_Restricted()])
FURTHER_TRAITS.update(
    {
        "memcpy": [_Copies("source", "target", "size")],
        "memmove": [_Copies("source", "target", "size")],
        "memcpy.inline": [_Copies("source", "target")],
        "memset": [_Fills("value", "target", "size")],
        "memset.inline": [_Fills("value", "target")],
        "lifetime.start": [Marks("value", forgets=True)],
        "lifetime.end": [Marks("value", forgets=True)],
        "dbg.declare": [_DeclaresVariable("value")],
        "dbg.value": [Marks("value")],
        "dbg.label": [Marks()],
        "assume": [Marks()],
        # A copy would need scopes of its own.
        "experimental.noalias.scope.decl": [Marks(), Convergent()],
    }
)
