"""The ops that give the same memref another type, or promise something about it."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from pyir.dialects._checked import CheckedOp
from pyir.dialects.memref._constraints import (
    ANY_MEMREF,
    check_same_memory,
    closes_ring,
    conforming,
    is_alignment,
    may_hide_layout,
    memref_type,
)
from pyir.dialects.memref._layouts import find_strides, may_be_equal, shapes_may_be_equal
from pyir.errors import VerificationError
from pyir.ir import (
    Extent,
    MemRefType,
    Op,
    Operation,
    Pure,
    Result,
    Type,
    UnrankedMemRefType,
    Value,
    Values,
    ViewOf,
    attribute,
    i32,
    operand,
    result,
    results,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by, same_type

if TYPE_CHECKING:
    from pyir.interpreter import Buffer, Interpreter


@lru_cache(maxsize=256)
def are_cast_compatible(source: Type, target: Type) -> bool:
    """Whether one memref might have both types, given equal elements and memory spaces."""
    if not isinstance(source, MemRefType) or not isinstance(target, MemRefType):
        return isinstance(source, MemRefType) or isinstance(target, MemRefType)
    if not shapes_may_be_equal(source.shape, target.shape):
        return False
    if source.layout is target.layout:
        return True
    first, second = find_strides(source), find_strides(target)
    if first is None or second is None or not may_be_equal(first[1], second[1]):
        return False
    return all(map(may_be_equal, first[0], second[0]))


def _check_cast(
    source: MemRefType | UnrankedMemRefType, target: MemRefType | UnrankedMemRefType
) -> None:
    check_same_memory(source, target)
    is_doubtful = may_hide_layout(source) or may_hide_layout(target)
    if not are_cast_compatible(source, target) and not (
        is_doubtful and shapes_may_be_equal(source.shape, target.shape)
    ):
        raise VerificationError(f"types '{source}' and '{target}' are cast incompatible")


class SameCells(ViewOf):
    """A view whose elements, taken row by row, are those of its base."""

    def extent(self, op: Operation) -> Extent:
        """It starts where the base does, but with a layout that says nothing of the rest."""
        types = op.operands[0].type, op.result.type
        is_plain = all(isinstance(type, MemRefType) and type.layout is None for type in types)
        return Extent(size=None, offset=0 if is_plain else None)


class Cast(CheckedOp, name="memref.cast", traits=[Pure, SameCells("source")]):
    """The same memref, with more or less of its rank, shape and layout known from its type."""

    source: Value = operand(ANY_MEMREF)
    result: Result = result(ANY_MEMREF)

    syntax = "$source attr-dict `:` type($source) `to` type($result)"
    result_names = "cast"

    @self_contained
    def verify_op(self) -> None:
        """Check that the two types do not contradict each other."""
        _check_cast(memref_type(self.source), memref_type(self.result))

    @folder(when=same_type("source", "result") | defined_by("source", "memref.cast"))
    def fold(self) -> Value | None:
        """Drop a cast that changes nothing, and join two casts."""
        source, target = self.source, self.result.type
        if source.type is target:
            return source
        inner = source.defining_op
        if isinstance(inner, Cast) and not closes_ring(inner):
            if inner.source.type is target:
                return inner.source
            if are_cast_compatible(inner.source.type, target):
                self.source = inner.source
        return None

    def interpret(self, interpreter: Interpreter, source: Buffer) -> Buffer:
        """Check what the new type promises."""
        return conforming(source, self.result.type)


def uncast(memref: Value) -> Value:
    """What `memref` was cast from, if that has a rank and so can stand in for it."""
    cast = memref.defining_op
    if (
        isinstance(cast, Cast)
        and isinstance(cast.source.type, MemRefType)
        and not closes_ring(cast)
    ):
        return cast.source
    return memref


def bypass_casts(op: Op, *positions: int) -> None:
    for position in positions:
        memref = op.operands[position]
        if (source := uncast(memref)) is not memref:
            op.operands[position] = source


class MemorySpaceCast(CheckedOp, name="memref.memory_space_cast", traits=[Pure, ViewOf("source")]):
    """The same memref, as seen from another memory space."""

    source: Value = operand(ANY_MEMREF)
    result: Result = result(ANY_MEMREF)

    syntax = "$source attr-dict `:` type($source) `to` type($result)"
    result_names = "memspacecast"

    @self_contained
    def verify_op(self) -> None:
        """Check that the types differ in nothing but the memory space."""
        first, second = (
            (type.shape, type.element_type, getattr(type, "layout", None))
            for type in (memref_type(self.source), memref_type(self.result))
        )
        if first != second:
            raise VerificationError("can change nothing but the memory space")

    @folder(when=same_type("source", "result") | defined_by("source", "memref.memory_space_cast"))
    def fold(self) -> Value | None:
        """Drop a cast that changes nothing, and join two casts."""
        inner = self.source.defining_op
        if isinstance(inner, MemorySpaceCast) and not closes_ring(inner):
            self.source = inner.source
        return self.source if self.source.type is self.result.type else None

    def interpret(self, interpreter: Interpreter, source: Buffer) -> Buffer:
        """All memory spaces are alike here."""
        return source


class AssumeAlignment(Op, name="memref.assume_alignment", traits=[Pure, SameCells("memref")]):
    """The same memref, promised to be aligned to a number of bytes."""

    memref: Value = operand(MemRefType)
    alignment: int = attribute(i32, check=is_alignment)
    result = result(like="memref")

    syntax = "$memref `,` $alignment attr-dict `:` type($memref)"
    result_names = "assume_align"

    @folder(when=defined_by("memref", "memref.assume_alignment"))
    def fold(self) -> Value | None:
        """Drop a promise that has just been made."""
        inner = self.memref.defining_op
        is_repeated = isinstance(inner, AssumeAlignment) and inner.alignment == self.alignment
        return self.memref if is_repeated else None

    def interpret(self, interpreter: Interpreter, memref: Buffer) -> Buffer:
        """There are no addresses here to check."""
        return memref


class DistinctObjects(CheckedOp, name="memref.distinct_objects", traits=[Pure]):
    """The same memrefs, promised not to alias each other."""

    memrefs: Values = operand(MemRefType)
    results = results(like="memrefs")

    syntax = "$memrefs attr-dict `:` type($memrefs)"

    @self_contained
    def verify_op(self) -> None:
        """Check that there is an operand."""
        if not self.operands:
            raise VerificationError("expected at least one operand")

    def interpret(self, interpreter: Interpreter, *memrefs: Buffer) -> tuple[Buffer, ...]:
        """The promise is not checked."""
        return memrefs
