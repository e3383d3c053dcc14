"""The scf ops that run one of their regions once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pyir.dialects._earlier import InterpretedOp
from pyir.dialects._structure import check_passed, checked_terminator
from pyir.dialects.scf._terminators import Yield
from pyir.errors import VerificationError
from pyir.ir import (
    Block,
    BranchOn,
    Operation,
    RecursiveEffects,
    RecursivelySpeculatable,
    Region,
    RegionFlow,
    Results,
    SingleBlock,
    Type,
    UnitAttr,
    Value,
    attribute,
    i1,
    index,
    operand,
    region,
    regions,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter, Regions


def _check_branches(branches: Iterable[Region], results: Sequence[Value]) -> None:
    for branch in branches:
        check_passed("yielded values", checked_terminator(branch, Yield).operands, results)
        if branch.entry_block.arguments:
            raise VerificationError(f"region #{branch.index} should have no arguments")


class If(
    InterpretedOp,
    name="scf.if",
    traits=[
        RecursiveEffects,
        RecursivelySpeculatable,
        SingleBlock,
        RegionFlow(["then_region", "else_region"]),
        BranchOn("condition"),
    ],
):
    """Runs one of two blocks. It gets an `else_block` if it has results, or with `has_else`."""

    condition: Value = operand(i1)
    results: Results
    then_region = region()
    else_region = region()

    implicit_terminator = Yield

    def __init__(
        self, condition: Value | Operation, results: Iterable[Type] = (), *, has_else: bool = False
    ) -> None:
        super().__init__(condition=condition, results=results)
        self.then_region.add_block()
        if has_else or self.results:
            self.else_region.add_block()

    @property
    def then_block(self) -> Block:
        """The block that runs if the condition is true."""
        return self.then_region.entry_block

    @property
    def else_block(self) -> Block:
        """The block that runs if the condition is false. Raises `IRError` unless `has_else`."""
        return self.else_region.entry_block

    @property
    def has_else(self) -> bool:
        """Whether there is an `else_block`."""
        return bool(self.else_region.blocks)

    @self_contained
    def verify_op(self) -> None:
        """Check what each block yields against the results."""
        if self.has_else:
            _check_branches(self.regions, self.results)
        elif self.results:
            raise VerificationError("must have an else block if defining values")
        else:
            _check_branches([self.then_region], ())

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `%c -> (i32) {...} else {...}`."""
        parser.set("condition", parser.value())
        parser.set("results", parser.arrow_types())
        yield parser.region("then_region")
        if parser.accept("else"):
            yield parser.region("else_region")
        parser.attr_dict()

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        printer.write(" ", self.condition)
        if results := self.results:
            printer.write(" -> (", [result.type for result in results], ")")
        printer.write(" ")
        yield printer.region(self.then_region)
        if self.has_else:
            printer.write(" else ")
            yield printer.region(self.else_region)
        printer.attr_dict()


class IndexSwitch(
    InterpretedOp,
    name="scf.index_switch",
    traits=[
        RecursiveEffects,
        SingleBlock,
        RegionFlow(["default_region", "case_regions"]),
        BranchOn("selector", "cases"),
    ],
):
    """Runs the block of the case that equals an index, or else the default block."""

    selector: Value = operand(index)
    cases: Sequence[int]
    results: Results
    default_region = region()
    case_regions = regions()

    syntax = (
        "$selector attr-dict (`->` type($results)^)? "
        "custom<Cases>($cases, $case_regions) `\\n` `` `default` $default_region"
    )
    implicit_terminator = Yield

    def __init__(
        self, selector: Value | Operation, cases: Iterable[int], results: Iterable[Type] = ()
    ) -> None:
        listed = tuple(cases)
        if len(set(listed)) != len(listed):
            raise ValueError(f"IndexSwitch() got a case twice in {list(listed)}")
        super().__init__(selector=selector, cases=listed, results=results, case_regions=len(listed))
        for branch in self.regions:
            branch.add_block()

    @property
    def default_block(self) -> Block:
        """The block that runs if no case matches."""
        return self.default_region.entry_block

    @property
    def case_blocks(self) -> tuple[Block, ...]:
        """The block of each case."""
        return tuple([branch.entry_block for branch in self.case_regions])

    def _region_for(self, selector: int) -> Region:
        cases = self.cases
        return self.regions[cases.index(selector) + 1 if selector in cases else 0]

    @self_contained
    def verify_op(self) -> None:
        """Check the cases, and what each block yields against the results."""
        cases, count = self.cases, len(self.regions) - 1
        if len(cases) != count:
            raise VerificationError(f"has {count} case regions but {len(cases)} case values")
        if len(set(cases)) != count:
            raise VerificationError("has a duplicate case value")
        _check_branches(self.regions, self.results)

    @classmethod
    def parse_cases(cls, parser: OpParser) -> Regions:
        """Read `case 1 {...}` any number of times."""
        cases = []
        while parser.accept("case"):
            cases.append(parser.integer())
            yield parser.region("case_regions")
        parser.set("cases", cases)

    @self_contained
    def print_cases(self, printer: OpPrinter) -> Regions:
        """Write each case on a new line."""
        for case, branch in zip(self.cases, self.case_regions, strict=True):
            printer.newline()
            printer.write("case ", case, " ")
            yield printer.region(branch, keep_terminator=True)


class ExecuteRegion(
    InterpretedOp, name="scf.execute_region", traits=[RecursiveEffects, RegionFlow(["region"])]
):
    """Runs a region once. Unlike those of other scf ops, it may have many blocks."""

    results: Results
    no_inline: bool = attribute(UnitAttr, default=False)
    region = region()

    def __init__(self, results: Iterable[Type] = (), *, no_inline: bool = False) -> None:
        super().__init__(results=results, no_inline=no_inline)
        self.region.add_block()

    @property
    def body(self) -> Block:
        """The entry block."""
        return self.region.entry_block

    def verify_op(self) -> None:
        """Check the entry block, and what each block yields against the results."""
        if not self.region.blocks:
            raise VerificationError("region needs to have at least one block")
        if self.body.arguments:
            raise VerificationError("region cannot have any arguments")
        for block in self.region.blocks:
            if isinstance(terminator := block.terminator, Yield):
                check_passed("yielded values", terminator.operands, self.results)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `-> i32 no_inline {...}`."""
        parser.set("results", parser.arrow_types())
        parser.set("no_inline", parser.accept("no_inline"))
        yield parser.region("region")
        parser.attr_dict()

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        printer.arrow_types(self.results)
        printer.write(" no_inline " if self.no_inline else " ")
        yield printer.region(self.region)
        printer.attr_dict("no_inline")
