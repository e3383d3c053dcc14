"""Masks, which switch the lanes of another op on and off."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pyir.dialects._checked import CheckedOp
from pyir.dialects._shapes import require
from pyir.dialects._structure import check_passed, checked_terminator
from pyir.dialects.vector._types import check_type, dimensions_of, is_mask, vector_of
from pyir.ir import (
    Block,
    Effect,
    EffectsFrom,
    Op,
    Operation,
    Pure,
    RecursiveEffects,
    Result,
    Results,
    ReturnLike,
    SingleBlock,
    SpeculatableIf,
    Trait,
    Type,
    Value,
    Values,
    i1,
    index,
    operand,
    region,
    result,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter, Regions


def is_masked(op: Operation) -> bool:
    parent = op.parent_op
    return parent is not None and parent.name == "vector.mask"


def masked_effects(op: Operation) -> Effect:
    """A masked op counts as reading its mask, so that it is never taken for an unmasked twin."""
    return Effect.READ if is_masked(op) else Effect.NONE


PURE_UNLESS_MASKED: list[Trait] = [
    EffectsFrom(masked_effects),
    SpeculatableIf(lambda op: not is_masked(op)),
]


class ConstantMask(CheckedOp, name="vector.constant_mask", traits=[Pure]):
    """A mask that is true where each index is below its entry in `mask_dim_sizes`."""

    mask_dim_sizes: Sequence[int]
    result: Result = result(is_mask)

    syntax = "$mask_dim_sizes attr-dict `:` type($result)"

    @self_contained
    def verify_op(self) -> None:
        """Check the sizes against the type."""
        sizes, dimensions = self.mask_dim_sizes, dimensions_of(self.result.type) or [(1, False)]
        require(len(sizes) == len(dimensions), f"expects {len(dimensions)} sizes")
        for size, (limit, is_scalable) in zip(sizes, dimensions, strict=True):
            require(0 <= size <= limit, "has a size that is out of bounds")
            require(not is_scalable or size in (0, limit), "can set all or none of a scalable size")
        require(all(sizes) or not any(sizes), "expects every size to be zero if one is")


class CreateMask(CheckedOp, name="vector.create_mask", traits=[Pure]):
    """A mask that is true where each index is below its entry in `sizes`."""

    sizes: Values = operand(index)
    result: Result = result(is_mask)

    syntax = "$sizes attr-dict `:` type($result)"

    @self_contained
    def verify_op(self) -> None:
        """Check the number of sizes."""
        count = len(dimensions_of(self.result.type)) or 1
        require(len(self.sizes) == count, f"expects {count} sizes")


class Yield(Op, name="vector.yield", traits=[Pure, ReturnLike]):
    """Gives the results of a `Mask`."""

    values: Values = operand(default=())

    syntax = "attr-dict ($values^ `:` type($values))?"


class Mask(Op, name="vector.mask", traits=[RecursiveEffects, SingleBlock]):
    """Runs the one op in its `body` on the lanes where `mask` is true. End it with a `Yield`.

    The other lanes of the result come from `passthru`, if there is one.
    """

    mask: Value = operand(is_mask)
    passthru: Value | None
    results: Results
    region = region()

    implicit_terminator = Yield

    def __init__(
        self,
        mask: Value | Operation,
        results: Iterable[Type] = (),
        passthru: Value | Operation | None = None,
    ) -> None:
        super().__init__(mask, passthru, results)
        self.region.add_block()

    @property
    def body(self) -> Block:
        """The block that holds the masked op."""
        return self.region.entry_block

    def verify_op(self) -> None:
        """Check that the body is one op, whose results it yields."""
        yielded = checked_terminator(self.region, Yield).operands
        *masked, _ = self.body.operations
        require(len(masked) <= 1 and not self.body.arguments, "expects one op to mask at most")
        check_passed("yielded values", yielded, self.results)
        for op in masked:
            require(yielded[:] == tuple(op.results), "expects to yield the masked op's results")
            if (dimensions := getattr(op, "_mask_dimensions", None)) is not None:
                check_type(self.mask, vector_of(dimensions(), i1), "a mask")
        if self.passthru is not None:
            check_passed("results", self.results, [self.passthru])

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `%mask, %passthru { op } : vector<4xi1> -> vector<4xf32>`."""
        mask = parser.value()
        passthru = parser.value() if parser.accept(",") else None
        yield parser.region("region")
        parser.attr_dict()
        parser.expect(":")
        parser.set("mask", mask, parser.type())
        types = parser.arrow_types()
        parser.set("results", types)
        if passthru is not None:
            parser.set("passthru", passthru, types[:1])

    def finish_parsing(self) -> None:
        """A terminator that was left out yields the results of the masked op."""
        first, last = self.body.operations[0], self.body.operations[-1]
        if first.results and not last.operands:
            last.operands = first.results

    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        printer.write(" ", self.operands, " ")
        yield printer.region(self.region)
        printer.attr_dict()
        printer.write(" : ", self.mask.type)
        printer.arrow_types(self.results)
