"""The ops that obtain memory and give it back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from pyir import interpreter as running
from pyir.dialects._checked import CheckedOp
from pyir.dialects._earlier import InterpretedOp
from pyir.dialects._structure import check_passed, checked_terminator, is_shipped, types_of
from pyir.dialects.memref._casts import Cast, bypass_casts
from pyir.dialects.memref._constraints import (
    ANY_MEMREF,
    check_default_layouts,
    check_same_memory,
    is_alignment,
    ranked_type,
)
from pyir.dialects.memref._layouts import symbol_count
from pyir.errors import InterpreterError, VerificationError
from pyir.ir import (
    Allocates,
    AllocatesSlot,
    AllocationScope,
    Block,
    Frees,
    FreesSlot,
    HasParent,
    MemRefType,
    Op,
    Operation,
    Pure,
    RecursiveEffects,
    RegionFlow,
    Result,
    Results,
    ReturnLike,
    SingleBlock,
    StridedLayoutAttr,
    Trait,
    Type,
    Value,
    Values,
    attribute,
    index,
    operand,
    region,
    result,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by

if TYPE_CHECKING:
    from pyir.interpreter import Buffer, Interpreter
    from pyir.text import OpParser, OpPrinter, Regions


def allocate(
    origin: Literal["heap", "stack", "global"],
    type: MemRefType,
    numbers: Sequence[int] = (),
    fill: object = None,
) -> Buffer:
    """New memory. `numbers` are the dynamic sizes, then the dynamic offset and strides."""
    remaining = iter(numbers)

    def filled(sizes: Iterable[int | None]) -> list[int]:
        return [next(remaining, 0) if size is None else size for size in sizes]

    shape, layout = filled(type.shape), type.layout
    if not isinstance(layout, StridedLayoutAttr):
        if layout is not None:
            raise InterpreterError(f"the layout of '{type}' is not supported")
        return running.Buffer.allocate(shape, origin=origin, fill=fill)
    offset, *strides = filled((layout.offset, *layout.strides))
    return running.Buffer.allocate(shape, strides, offset, origin=origin, fill=fill)


class _StackSlot(AllocatesSlot):
    def build_part(self, op: Operation, type: Type) -> Value | None:
        whole = ranked_type(op.result)
        return Alloca(MemRefType([], type, memory_space=whole.memory_space)).result

    # With no `part_type`, these two are asked only for the one cell of a part.

    def build_load(self, op: Operation, address: Value, offset: int, type: Type) -> Value:
        return Operation.create("memref.load", [address], [type]).result

    def build_store(self, op: Operation, value: Value, address: Value, offset: int) -> None:
        Operation.create("memref.store", [value, address])


class AllocLike(CheckedOp, traits=[Allocates]):
    """The fields of `Alloc` and `Alloca`."""

    result: Result = result(MemRefType)
    dynamic_sizes: Values = operand(index, default=())
    symbol_operands: Values = operand(index, default=())
    alignment: int | None = attribute(default=None, check=is_alignment, kw_only=True)

    syntax = "`(` $dynamic_sizes `)` (`` `[` $symbol_operands^ `]`)? attr-dict `:` type($result)"

    @self_contained
    def verify_op(self) -> None:
        """Check that there is an operand for each number that the type leaves open."""
        type = ranked_type(self.result)
        if len(self.dynamic_sizes) != type.shape.count(None):
            raise VerificationError(f"expects a size operand for each '?' in the shape of '{type}'")
        if len(self.symbol_operands) != symbol_count(type):
            raise VerificationError(f"expects {symbol_count(type)} symbol operands for '{type}'")


class Alloc(AllocLike, name="memref.alloc", traits=[AllocatesSlot(heap=True)]):
    """Memory on the heap: `Alloc(type, [size])`, with a value for each dynamic size."""

    result_names = "alloc"

    def interpret(self, interpreter: Interpreter, *numbers: int) -> Buffer:
        """Make a buffer that has no element written."""
        return allocate("heap", ranked_type(self.result), numbers)


class _InAllocationScope(Trait):
    def verify(self, op: Operation) -> None:
        """Require an op around it that is, or might be, an allocation scope."""
        while (outer := op.parent_op) is not None:
            if outer.has_trait(AllocationScope) or not is_shipped(outer):
                return
            op = outer
        if op.name == "builtin.module":
            raise VerificationError("requires an ancestor op that is an allocation scope")


class Alloca(AllocLike, name="memref.alloca", traits=[_StackSlot(), _InAllocationScope()]):
    """Memory on the stack, which lasts until its function or `AllocaScope` ends."""

    result_names = "alloca"

    def interpret(self, interpreter: Interpreter, *numbers: int) -> Buffer:
        """Make a buffer that has no element written."""
        return allocate("stack", ranked_type(self.result), numbers)


def _has_rank_one(type: Type) -> bool:
    """A memref of rank 1."""
    return isinstance(type, MemRefType) and type.rank == 1


class Realloc(CheckedOp, name="memref.realloc", traits=[Frees, Allocates]):
    """Frees a memref of rank 1, and gives one of another size with the same leading elements."""

    source: Value = operand(_has_rank_one)
    result: Result = result(_has_rank_one)
    dynamic_size: Value | None = operand(index, default=None)
    alignment: int | None = attribute(default=None, check=is_alignment, kw_only=True)

    syntax = "$source (`(` $dynamic_size^ `)`)? attr-dict `:` type($source) `to` type($result)"

    @self_contained
    def verify_op(self) -> None:
        """Check the two types against each other, and the size against the result."""
        source, target = ranked_type(self.source), ranked_type(self.result)
        check_default_layouts(source, target)
        check_same_memory(source, target)
        if (self.dynamic_size is None) != target.has_static_shape:
            raise VerificationError("expects a size operand exactly if the result is dynamic")

    def interpret(self, interpreter: Interpreter, source: Buffer, *size: int) -> Buffer:
        """Move the elements to a new buffer."""
        target = allocate("heap", ranked_type(self.result), size)
        kept = [min(source.shape[0], target.shape[0])]
        target.view(kept).assign(source.view(kept))
        source.free()
        return target


class Dealloc(InterpretedOp, name="memref.dealloc", traits=[FreesSlot("memref")]):
    """Frees memory that an `Alloc` gave."""

    memref: Value = operand(ANY_MEMREF)

    syntax = "$memref attr-dict `:` type($memref)"

    @folder(when=defined_by("memref", Cast))
    def fold(self) -> None:
        """Look through a cast."""
        bypass_casts(self, 0)


class AllocaScopeReturn(
    Op,
    name="memref.alloca_scope.return",
    traits=[Pure, ReturnLike(), HasParent("memref.alloca_scope")],
):
    """Passes values out of an `AllocaScope`."""

    values: Values = operand(default=())

    syntax = "attr-dict ($values^ `:` type($values))?"


class AllocaScope(
    InterpretedOp,
    name="memref.alloca_scope",
    traits=[RecursiveEffects, SingleBlock, AllocationScope, RegionFlow(["region"])],
):
    """Runs its `body` once, and then releases the stack memory that was allocated in it."""

    results: Results
    region = region(())

    implicit_terminator = AllocaScopeReturn

    def __init__(self, results: Iterable[Type] = ()) -> None:
        super().__init__(results)

    @property
    def body(self) -> Block:
        """The block, which ends with an `AllocaScopeReturn`."""
        return self.region.entry_block

    @self_contained
    def verify_op(self) -> None:
        """Check what the body returns against the results."""
        returned = checked_terminator(self.region, AllocaScopeReturn).operands
        check_passed("returned values", returned, self.results)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `-> (i32) {...}`."""
        parser.set("results", parser.arrow_types())
        yield parser.region("region")
        parser.attr_dict()

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        types: list[Any] = [" -> (", types_of(self.results), ")"] if self.results else []
        printer.write(" ", *types, " ")
        yield printer.region(self.region)
        printer.attr_dict()
