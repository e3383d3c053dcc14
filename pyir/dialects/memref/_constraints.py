"""The constraints and checks that several memref ops share."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from pyir.dialects._structure import as_value
from pyir.dialects.memref._layouts import find_strides, has_identity_layout, may_be_equal
from pyir.errors import InterpreterError, VerificationError
from pyir.ir import (
    Attribute,
    IntegerAttr,
    MemRefType,
    OpaqueAttr,
    Operation,
    ShapedType,
    Type,
    UnrankedMemRefType,
    Value,
)

if TYPE_CHECKING:
    from pyir.interpreter import Buffer

ANY_MEMREF = (MemRefType, UnrankedMemRefType)


def is_strided(type: Type) -> bool:
    """A strided memref."""
    return isinstance(type, MemRefType) and find_strides(type) is not None


def is_alignment(alignment: IntegerAttr) -> bool:
    """A positive power of two."""
    return alignment.value > 0 and alignment.value.bit_count() == 1


def element_type(type: ShapedType) -> Type:
    return type.element_type


def ranked_type(memref: Value) -> MemRefType:
    """The type of a field whose constraint makes it a ranked memref."""
    return cast("MemRefType", memref.type)


def memref_type(memref: Value) -> MemRefType | UnrankedMemRefType:
    return cast("MemRefType | UnrankedMemRefType", memref.type)


def closes_ring(view: Operation) -> bool:
    """Whether a view's source comes after it, as a graph region allows.

    Every ring of views has such an op, so looking through views ends if it stops there.
    """
    origin = view.operands[0].defining_op
    if origin is None or origin.parent_block is not view.parent_block:
        return False
    return not origin.is_before_in_block(view)


def strided_argument(memref: Value | Operation) -> MemRefType:
    """The type of a constructor's argument, from which it infers that of the result."""
    value = as_value(memref)
    if not is_strided(value.type):
        raise TypeError(f"expected a strided memref, not '{value.type}'")
    return ranked_type(value)


def check_rank(memref: Value, index_count: int) -> None:
    if isinstance(type := memref.type, MemRefType) and index_count != len(type.shape):
        raise VerificationError(f"has {index_count} indices, which do not fit '{type}'")


def check_same_memory(
    source: MemRefType | UnrankedMemRefType, result: MemRefType | UnrankedMemRefType
) -> None:
    if source.element_type is not result.element_type:
        raise VerificationError(f"has different element types in '{source}' and '{result}'")
    check_same_space(source, result)


def may_hide_layout(type: Type) -> bool:
    """Whether what was read as its memory space may be the layout of an unknown dialect."""
    if not isinstance(type, MemRefType) or type.layout is not None:
        return False
    space = type.memory_space
    return isinstance(space, OpaqueAttr) and not space.name.endswith(("space", "storage_class"))


def _possible_spaces(type: MemRefType | UnrankedMemRefType) -> set[Attribute | None]:
    return {type.memory_space, None} if may_hide_layout(type) else {type.memory_space}


def check_same_space(
    source: MemRefType | UnrankedMemRefType, result: MemRefType | UnrankedMemRefType
) -> None:
    if not _possible_spaces(source) & _possible_spaces(result):
        raise VerificationError(f"has different memory spaces in '{source}' and '{result}'")


def check_default_layouts(*types: Type) -> None:
    for type in types:
        if isinstance(type, MemRefType) and not has_identity_layout(type):
            raise VerificationError(f"expects the identity layout, but got '{type}'")


def conforming(buffer: Buffer, type: Type) -> Buffer:
    """`buffer`, if it is what `type` promises."""
    if not isinstance(type, MemRefType):
        return buffer
    fits = len(buffer.shape) == type.rank and all(map(may_be_equal, buffer.shape, type.shape))
    if fits and 0 not in buffer.shape and (layout := find_strides(type)) is not None:
        triples = zip(buffer.shape, buffer.strides, layout[0], strict=True)
        fits = may_be_equal(buffer.offset, layout[1]) and all(
            size == 1 or may_be_equal(stride, promised) for size, stride, promised in triples
        )
    if not fits:
        raise InterpreterError(
            f"a memref of shape {list(buffer.shape)}, strides {list(buffer.strides)} and "
            f"offset {buffer.offset} is not a '{type}'"
        )
    return buffer
