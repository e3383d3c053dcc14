"""The ops that read and write the elements of memrefs."""

from __future__ import annotations

from enum import Enum
from functools import partial
from typing import TYPE_CHECKING, Any

from pyir.analysis import effects
from pyir.dialects._checked import CheckedOp
from pyir.dialects._earlier import InterpretedOp
from pyir.dialects._structure import Indices, check_passed, checked_terminator, with_constants
from pyir.dialects.memref._casts import Cast, bypass_casts
from pyir.dialects.memref._constraints import (
    ANY_MEMREF,
    check_rank,
    element_type,
    is_alignment,
    memref_type,
)
from pyir.dialects.memref._layouts import shapes_may_be_equal
from pyir.errors import VerificationError
from pyir.ir import (
    Block,
    BlockArgument,
    Copies,
    Effect,
    FloatType,
    HasParent,
    IntegerType,
    Loads,
    MemRefType,
    Op,
    Operation,
    Pure,
    Reads,
    SingleBlock,
    Stores,
    Terminator,
    Type,
    Value,
    Values,
    Writes,
    attribute,
    index,
    operand,
    region,
    result,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by
from pyir.scalars import Computation, Scalar

if TYPE_CHECKING:
    from pyir.interpreter import Buffer, Interpreter, Steps
    from pyir.text import OpParser, OpPrinter, Regions


class Load(InterpretedOp, CheckedOp, name="memref.load", traits=[Loads("memref", "indices")]):
    """Reads one element: `Load(memref, [i, 0])`."""

    memref: Value = operand(MemRefType)
    indices: Values = operand(index, default=())
    nontemporal: bool = attribute(default=False, omit_default=True, kw_only=True)
    alignment: int | None = attribute(default=None, check=is_alignment, kw_only=True)
    result = result(like="memref", transform=element_type)

    syntax = "$memref `[` $indices `]` attr-dict `:` type($memref)"

    def __init__(
        self,
        memref: Value | Operation,
        indices: Indices = (),
        *,
        nontemporal: bool = False,
        alignment: int | None = None,
    ) -> None:
        build = partial(super().__init__, memref, nontemporal=nontemporal, alignment=alignment)
        with_constants(build, indices)

    @self_contained
    def verify_op(self) -> None:
        """Check the number of indices."""
        check_rank(self.memref, len(self.operands) - 1)

    @folder(when=defined_by("memref", Cast))
    def fold(self) -> None:
        """Look through a cast."""
        bypass_casts(self, 0)


class Store(
    InterpretedOp, CheckedOp, name="memref.store", traits=[Stores("value", "memref", "indices")]
):
    """Writes one element: `Store(value, memref, [i, 0])`."""

    value: Value = operand(like="memref", transform=element_type)
    memref: Value = operand(MemRefType)
    indices: Values = operand(index, default=())
    nontemporal: bool = attribute(default=False, omit_default=True, kw_only=True)
    alignment: int | None = attribute(default=None, check=is_alignment, kw_only=True)

    syntax = "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)"

    def __init__(
        self,
        value: Value | Operation,
        memref: Value | Operation,
        indices: Indices = (),
        *,
        nontemporal: bool = False,
        alignment: int | None = None,
    ) -> None:
        options = {"nontemporal": nontemporal, "alignment": alignment}
        with_constants(partial(super().__init__, value, memref, **options), indices)

    @self_contained
    def verify_op(self) -> None:
        """Check the number of indices."""
        check_rank(self.memref, len(self.operands) - 2)

    @folder(when=defined_by("memref", Cast))
    def fold(self) -> None:
        """Look through a cast."""
        bypass_casts(self, 1)


class Copy(CheckedOp, name="memref.copy", traits=[Copies("source", "target")]):
    """Copies every element to a memref of the same shape. The layouts may differ."""

    source: Value = operand(ANY_MEMREF)
    target: Value = operand(ANY_MEMREF)

    syntax = "$source `,` $target attr-dict `:` type($source) `to` type($target)"

    @self_contained
    def verify_op(self) -> None:
        """Check the shapes and the element types."""
        source, target = memref_type(self.source), memref_type(self.target)
        if source.element_type is not target.element_type:
            raise VerificationError("requires the same element type for all operands")
        if not shapes_may_be_equal(source.shape, target.shape):
            raise VerificationError("requires the same shape for all operands")

    def interpret(self, interpreter: Interpreter, source: Buffer, target: Buffer) -> None:
        """Copy the elements, written or not."""
        target.assign(source)


class AtomicRMWKind(Enum):
    """How `AtomicRMW` combines a value with the element. All but `ASSIGN` name an arith op."""

    ADDF, ADDI, ANDI, ASSIGN, MAXIMUMF, MAXNUMF, MAXS, MAXU = range(8)
    MINIMUMF, MINNUMF, MINS, MINU, MULF, MULI, ORI, XORI = range(8, 16)


_COMBINERS = {
    "ADDF": Scalar.FADD,
    "ADDI": Scalar.ADD,
    "ANDI": Scalar.AND,
    "MAXIMUMF": Scalar.MAXIMUM,
    "MAXNUMF": Scalar.MAX_NUMBER,
    "MAXS": Scalar.MAX_S,
    "MAXU": Scalar.MAX_U,
    "MINIMUMF": Scalar.MINIMUM,
    "MINNUMF": Scalar.MIN_NUMBER,
    "MINS": Scalar.MIN_S,
    "MINU": Scalar.MIN_U,
    "MULF": Scalar.FMUL,
    "MULI": Scalar.MUL,
    "ORI": Scalar.OR,
    "XORI": Scalar.XOR,
}


def _holds_scalars(type: Type) -> bool:
    """A memref of signless integers or floats."""
    element = type.element_type if isinstance(type, MemRefType) else None
    return isinstance(element, FloatType) or (
        isinstance(element, IntegerType) and element.is_signless
    )


class AtomicRMW(CheckedOp, name="memref.atomic_rmw", traits=[Reads, Writes]):
    """Combines a value with an element in one step, and gives what the element was before."""

    kind: AtomicRMWKind
    value: Value = operand(like="memref", transform=element_type)
    memref: Value = operand(_holds_scalars)
    indices: Values = operand(index, default=())
    result = result(like="value")

    syntax = (
        "$kind $value `,` $memref `[` $indices `]` attr-dict "
        "`:` `(` type($value) `,` type($memref) `)` `->` type($result)"
    )

    def __init__(
        self,
        kind: AtomicRMWKind | str,
        value: Value | Operation,
        memref: Value | Operation,
        indices: Indices = (),
    ) -> None:
        with_constants(partial(super().__init__, kind, value, memref), indices)

    @self_contained
    def verify_op(self) -> None:
        """Check the number of indices, and the kind against the type."""
        check_rank(self.memref, len(self.operands) - 2)
        name, type = self.kind.name.lower(), self.value.type
        if name != "assign" and name.endswith("f") != isinstance(type, FloatType):
            raise VerificationError(f"kind '{name}' does not apply to '{type}'")

    @folder(when=defined_by("memref", Cast))
    def fold(self) -> None:
        """Look through a cast."""
        bypass_casts(self, 1)

    def interpret(self, interpreter: Interpreter, value: Any, memref: Buffer, *indices: int) -> Any:
        """Update the element."""
        old = memref[indices]
        if (scalar := _COMBINERS.get(self.kind.name)) is not None:
            value = Computation(scalar).evaluate([old, value], self.value.type)
        memref[indices] = value
        return old


class AtomicYield(
    Op,
    name="memref.atomic_yield",
    traits=[Pure, Terminator, HasParent("memref.generic_atomic_rmw")],
):
    """Gives the new value of the element."""

    value: Value

    syntax = "$value attr-dict `:` type($value)"


class GenericAtomicRMW(Op, name="memref.generic_atomic_rmw", traits=[Reads, Writes, SingleBlock]):
    """Replaces an element, in one step, by what the `body` computes from its `current_value`."""

    memref: Value = operand(_holds_scalars)
    indices: Values = operand(index)
    result = result(like="memref", transform=element_type)
    region = region(lambda op: [op.result.type])

    def __init__(self, memref: Value | Operation, indices: Indices = ()) -> None:
        with_constants(partial(super().__init__, memref), indices)

    @property
    def body(self) -> Block:
        """The block, which has no effects and ends with an `AtomicYield`."""
        return self.region.entry_block

    @property
    def current_value(self) -> BlockArgument:
        """The element, as the body sees it."""
        return self.body.arguments[0]

    def verify_op(self) -> None:
        """Check what the body yields, and that it has no effects."""
        yielded = checked_terminator(self.region, AtomicYield).operands
        check_passed("yielded values", yielded, self.results)
        if any(effects(op) and Effect.UNKNOWN not in effects(op) for op in self.body.operations):
            raise VerificationError("body should contain only operations with no side effects")

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `%memref[%i] : memref<4xf32> {...}`."""
        memref = parser.value()
        parser.set("indices", parser.values("[]"))
        parser.expect(":")
        parser.set("memref", memref, parser.type())
        yield parser.region("region")
        parser.attr_dict()

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        printer.write(" ", self.memref, "[", self.indices, "] : ", self.memref.type, " ")
        yield printer.region(self.region)
        printer.attr_dict()

    def interpret(self, interpreter: Interpreter, memref: Buffer, *indices: int) -> Steps:
        """Update the element, and give what it was before."""
        old = memref[indices]
        (memref[indices],) = yield interpreter.enter(self.region, [old])
        return old
