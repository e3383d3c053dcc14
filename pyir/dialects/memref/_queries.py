"""The ops that ask about a memref without touching its elements."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyir.dialects._structure import Index, with_constants
from pyir.dialects.memref._allocation import AllocLike, Realloc
from pyir.dialects.memref._casts import AssumeAlignment, Cast, bypass_casts
from pyir.dialects.memref._constraints import (
    ANY_MEMREF,
    closes_ring,
    is_strided,
    memref_type,
    ranked_type,
    strided_argument,
)
from pyir.dialects.memref._layouts import strides_of
from pyir.dialects.memref._reshapes import ExpandShape, View
from pyir.dialects.memref._slices import ReinterpretCast, SubView
from pyir.errors import InterpreterError, VerificationError
from pyir.ir import (
    IntegerAttr,
    MemRefType,
    NoEffects,
    Op,
    Operation,
    Pure,
    Results,
    SpeculatableIf,
    Type,
    UnrankedMemRefType,
    Value,
    index,
    operand,
    result,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by, has_type, is_constant
from pyir.scalars import ResultRange

if TYPE_CHECKING:
    from pyir.interpreter import Buffer, Interpreter


def _has_dimensions(type: Type) -> bool:
    """A memref that is unranked or has a rank of 1 or more."""
    return isinstance(type, UnrankedMemRefType) or (isinstance(type, MemRefType) and type.rank > 0)


def known_dimension(op: Dim) -> int | None:
    """The dimension that is asked for, if it is known and is known to exist."""
    constant, type = op.dimension.constant_attribute, op.source.type
    if not isinstance(constant, IntegerAttr) or not isinstance(type, MemRefType):
        return None
    return position if 0 <= (position := constant.value) < len(type.shape) else None


def size_of(memref: Value, position: int) -> int | Value | None:
    """The size of a dimension of a ranked memref, if its type or its definition tells."""
    shape = ranked_type(memref).shape
    if shape[position] is not None:
        return shape[position]
    match op := memref.defining_op:
        case None:
            return None
        case AllocLike() | View():
            return op.dynamic_sizes[shape[:position].count(None)]
        case SubView():
            return op.sizes[op._kept_dimensions()[position]]
        case ReinterpretCast():
            return op.sizes[position]
        case ExpandShape():
            return op.output_shape[position]
        case Realloc():
            return op.dynamic_size
    return None


class Dim(
    Op,
    name="memref.dim",
    traits=[NoEffects, ResultRange(0), SpeculatableIf(lambda op: known_dimension(op) is not None)],
):
    """The size of one dimension: `Dim(memref, 0)`."""

    source: Value = operand(_has_dimensions)
    dimension: Value = operand(index)
    result = result(index)

    syntax = "attr-dict $source `,` $dimension `:` type($source)"
    result_names = "dim"

    def __init__(self, source: Value | Operation, dimension: Index) -> None:
        build = super().__init__
        with_constants(lambda values: build(source, *values), [dimension])

    @folder(when=is_constant("dimension") | defined_by("source", Cast))
    def fold(self) -> int | Value | None:
        """Find the size in the type or in the op that made the memref, or look through a cast."""
        source, position = self.source, known_dimension(self)
        size = None if position is None else size_of(source, position)
        if size is None and isinstance(op := source.defining_op, Cast | AssumeAlignment):
            if closes_ring(op):
                return None
            if isinstance(op, AssumeAlignment):
                self.source = op.memref
            elif _has_dimensions(op.source.type):
                bypass_casts(self, 0)
        return size

    def interpret(self, interpreter: Interpreter, source: Buffer, position: int) -> int:
        """Read the size."""
        if not 0 <= position < len(source.shape):
            raise InterpreterError(f"there is no dimension {position} in {list(source.shape)}")
        return source.shape[position]


class Rank(Op, name="memref.rank", traits=[Pure]):
    """The number of dimensions."""

    memref: Value = operand(ANY_MEMREF)
    result = result(index)

    syntax = "$memref attr-dict `:` type($memref)"

    @folder(when=has_type("memref", MemRefType) | defined_by("memref", Cast))
    def fold(self) -> int | None:
        """Find the rank in the type, or in the one that it was cast from."""
        rank, cast = memref_type(self.memref).rank, self.memref.defining_op
        return memref_type(cast.source).rank if rank is None and isinstance(cast, Cast) else rank

    def interpret(self, interpreter: Interpreter, memref: Buffer) -> int:
        """Read the rank."""
        return len(memref.shape)


class ExtractAlignedPointerAsIndex(
    Op, name="memref.extract_aligned_pointer_as_index", traits=[Pure]
):
    """The address of the memory, to which the offset is yet to be added."""

    source: Value = operand(ANY_MEMREF)
    result = result(index)

    syntax = "$source `:` type($source) `->` type($result) attr-dict"
    result_names = "intptr"


def _metadata_types(source: MemRefType) -> list[Type]:
    base = MemRefType((), source.element_type, None, source.memory_space)
    return [base, *[index] * (1 + 2 * source.rank)]


class ExtractStridedMetadata(Op, name="memref.extract_strided_metadata", traits=[Pure]):
    """Takes a memref apart into its `base_buffer`, `offset`, `sizes` and `strides`."""

    source: Value = operand(is_strided)
    results: Results

    syntax = "$source `:` type($source) `->` type($results) attr-dict"

    def __init__(self, source: Value | Operation) -> None:
        super().__init__(source, _metadata_types(strided_argument(source)))

    @property
    def base_buffer(self) -> Value:
        """A memref of rank 0 at the start of the allocation."""
        return self.results[0]

    @property
    def offset(self) -> Value:
        """The distance from there to the first element."""
        return self.results[1]

    @property
    def sizes(self) -> tuple[Value, ...]:
        """The size of each dimension."""
        return self.results[2 : 1 + len(self.results) // 2]

    @property
    def strides(self) -> tuple[Value, ...]:
        """The stride of each dimension."""
        return self.results[1 + len(self.results) // 2 :]

    def result_names(self) -> list[str | None]:
        """`%base_buffer, %offset, %sizes:2, %strides:2`."""
        rest = [None] * (len(self.sizes) - 1)
        return [
            "base_buffer",
            "offset",
            *(["sizes", *rest, "strides", *rest] if self.sizes else []),
        ]

    @self_contained
    def verify_op(self) -> None:
        """Check the types of the results."""
        expected = _metadata_types(ranked_type(self.source))
        if [value.type for value in self.results] != expected:
            raise VerificationError(f"expects results of types ({', '.join(map(str, expected))})")

    def fold(self) -> list[int | Value]:
        """Find the numbers that the type states, and look through a cast."""
        type = ranked_type(self.source)
        strides, offset = strides_of(type)
        known = zip((None, offset, *type.shape, *strides), self.results, strict=True)
        folded = [value if n is None or not value.has_uses else n for n, value in known]
        cast = self.source.defining_op
        if isinstance(cast, Cast) and is_strided(cast.source.type) and not closes_ring(cast):
            self.source = cast.source
        return folded

    def interpret(self, interpreter: Interpreter, source: Buffer) -> tuple[Any, ...]:
        """Read the numbers."""
        base = source.view((), (), 0)
        return base, source.offset, *source.shape, *source.strides
