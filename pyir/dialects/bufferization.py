"""The bufferization dialect: the ops on the border between tensors and memrefs."""

from __future__ import annotations

from pyir.dialects._checked import CheckedOp
from pyir.dialects._shapes import (
    ANY_MEMREF,
    ANY_TENSOR,
    check_dynamic_sizes,
    check_same_elements,
    may_match,
    require,
    shaped,
)
from pyir.ir import (
    Allocates,
    Attribute,
    Dialect,
    DialectType,
    Effect,
    EffectsFrom,
    Op,
    Pure,
    Reads,
    Result,
    ShapedType,
    UnitAttr,
    Value,
    Values,
    attribute,
    i1,
    index,
    operand,
    result,
    results,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by

__all__ = [
    "AllocTensor",
    "Clone",
    "Dealloc",
    "DeallocTensor",
    "MaterializeInDestination",
    "ToBuffer",
    "ToTensor",
]

# Other dialects may have types that stand for tensors or for buffers.
_TENSOR_LIKE = (*ANY_TENSOR, DialectType)
_BUFFER_LIKE = (*ANY_MEMREF, DialectType)


def _check_alike(source: Value, target: Value) -> None:
    if isinstance(source.type, ShapedType) and isinstance(target.type, ShapedType):
        check_same_elements(source, target)
        require(source.type.shape == target.type.shape, "expects equal shapes")


class AllocTensor(CheckedOp, name="bufferization.alloc_tensor", traits=[Allocates]):
    """A tensor that will get a buffer of its own. It is undefined, or holds a `copy`."""

    result: Result = result(ANY_TENSOR)
    dynamic_sizes: Values = operand(index, default=())
    copy: Value | None = operand(like="result", default=None)
    size_hint: Value | None = operand(index, default=None)
    memory_space: Attribute | None = None

    syntax = (
        "`(` $dynamic_sizes `)` (`copy` `(` $copy^ `)`)? "
        "(`size_hint` `` `=` `` $size_hint^)? attr-dict `:` type($result)"
    )

    @self_contained
    def verify_op(self) -> None:
        """Check that the sizes come from the operands or from the copy."""
        if self.copy is None:
            check_dynamic_sizes(self.result, self.dynamic_sizes)
        else:
            require(not self.dynamic_sizes, "takes no sizes when it copies a tensor")


class Clone(CheckedOp, name="bufferization.clone", traits=[Reads, Allocates]):
    """A new buffer with the same contents."""

    input: Value = operand(ANY_MEMREF)
    result: Result = result(ANY_MEMREF)

    syntax = "$input attr-dict `:` type($input) `to` type($result)"


class Dealloc(CheckedOp, name="bufferization.dealloc"):
    """Frees each memref whose condition holds, unless it aliases one that is `retained`.

    There is a result for each retained memref, which says whether it must now be freed by others.
    """

    memrefs: Values = operand(ANY_MEMREF, default=())
    conditions: Values = operand(i1, default=())
    retained: Values = operand(ANY_MEMREF, default=())
    results = results(like="retained", transform=lambda _: i1)

    syntax = (
        "(` ` `(` $memrefs^ `:` type($memrefs) `)` `if` ` ` `(` $conditions `)`)? "
        "(`retain` ` ` `(` $retained^ `:` type($retained) `)`)? attr-dict"
    )

    @self_contained
    def verify_op(self) -> None:
        """Check the number of conditions."""
        require(len(self.memrefs) == len(self.conditions), "expects a condition for each memref")


class DeallocTensor(Op, name="bufferization.dealloc_tensor"):
    """Frees the buffer that a tensor will get."""

    tensor: Value = operand(ANY_TENSOR)

    syntax = "$tensor attr-dict `:` type($tensor)"


def _materializing(op: MaterializeInDestination) -> Effect:
    return Effect.NONE if op.results else Effect.READ | Effect.WRITE


class MaterializeInDestination(
    CheckedOp, name="bufferization.materialize_in_destination", traits=[EffectsFrom(_materializing)]
):
    """Puts a tensor's elements in `dest`. There is a result exactly if that is a tensor."""

    source: Value = operand(ANY_TENSOR)
    dest: Value = operand((*ANY_TENSOR, *ANY_MEMREF))
    result: Result | None = result(ANY_TENSOR)  # type: ignore[assignment]
    restrict: bool = attribute(UnitAttr, default=False, kw_only=True)
    writable: bool = attribute(UnitAttr, default=False, kw_only=True)

    syntax = (
        "$source `in` (`restrict` $restrict^)? (`writable` $writable^)? $dest "
        "attr-dict `:` functional-type(operands, results)"
    )

    @self_contained
    def verify_op(self) -> None:
        """Check the result and the flags against the kind of destination."""
        is_memref = isinstance(self.dest.type, ANY_MEMREF)
        require(
            [each.type for each in self.results] == ([] if is_memref else [self.dest.type]),
            "expects a result of the destination's type, exactly if that is a tensor",
        )
        require(self.writable == is_memref, "must be 'writable' exactly if it writes to a memref")
        require(is_memref or not self.restrict, "can be 'restrict' only if it writes to a memref")
        source, dest = shaped(self.source), shaped(self.dest)
        is_alike = source.rank == dest.rank and may_match(source.shape, dest.shape)
        require(is_alike, "expects a source and a destination whose shapes agree")
        check_same_elements(self.source, self.dest)


class ToBuffer(CheckedOp, name="bufferization.to_buffer", traits=[Pure]):
    """The buffer that a tensor will get."""

    tensor: Value = operand(_TENSOR_LIKE)
    result: Result = result(_BUFFER_LIKE)
    read_only: bool = attribute(UnitAttr, default=False, kw_only=True)

    syntax = "$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($result)"

    @self_contained
    def verify_op(self) -> None:
        """Check the shapes and element types."""
        _check_alike(self.tensor, self.result)

    @folder(when=defined_by("tensor", "bufferization.to_tensor"))
    def fold(self) -> Value | None:
        """The buffer of a tensor that was made from a buffer is that one."""
        op = self.tensor.defining_op
        is_undoing = isinstance(op, ToTensor) and op.buffer.type is self.result.type
        return op.operands[0] if op is not None and is_undoing else None


class ToTensor(CheckedOp, name="bufferization.to_tensor", traits=[Reads]):
    """The present contents of a buffer, as a tensor."""

    buffer: Value = operand(_BUFFER_LIKE)
    result: Result = result(_TENSOR_LIKE)
    restrict: bool = attribute(UnitAttr, default=False, kw_only=True)
    writable: bool = attribute(UnitAttr, default=False, kw_only=True)

    syntax = (
        "$buffer (`restrict` $restrict^)? (`writable` $writable^)? "
        "attr-dict `:` type($buffer) `to` type($result)"
    )

    @self_contained
    def verify_op(self) -> None:
        """Check the shapes and element types."""
        _check_alike(self.buffer, self.result)

    @folder(when=defined_by("buffer", ToBuffer))
    def fold(self) -> Value | None:
        """Undo a `ToBuffer` that comes just before, so that nothing can have written between."""
        op = self.previous_op
        if isinstance(op, ToBuffer) and op.result is self.buffer:
            return op.tensor if op.tensor.type is self.result.type else None
        return None


Dialect("bufferization")
