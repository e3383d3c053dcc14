"""The sequential loops."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pyir.dialects._earlier import InterpretedOp
from pyir.dialects._structure import (
    Index,
    Operands,
    as_value,
    check_passed,
    checked_terminator,
    types_of,
    with_constants,
)
from pyir.dialects.scf._terminators import Condition, Yield
from pyir.ir import (
    AllocationScope,
    Block,
    BlockArgument,
    FunctionType,
    IntegerAttr,
    IntegerType,
    LoopLike,
    RecursiveEffects,
    RecursivelySpeculatable,
    RegionFlow,
    Results,
    SingleBlock,
    SpeculatableIf,
    Type,
    UnitAttr,
    Value,
    Values,
    attribute,
    index,
    operand,
    region,
    results,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter, Regions


def is_counter(type: Type) -> bool:
    """A signless integer or index."""
    return type is index or (isinstance(type, IntegerType) and type.is_signless)


def _surely_ends(loop: For) -> bool:
    """Only a step of one cannot jump over the upper bound and wrap around."""
    step = loop.step.constant_attribute
    return isinstance(step, IntegerAttr) and step.signed_value == 1


class For(
    InterpretedOp,
    name="scf.for",
    traits=[
        RecursiveEffects,
        RecursivelySpeculatable,
        SpeculatableIf(_surely_ends),
        SingleBlock,
        AllocationScope,
        RegionFlow.loop("region", carried="init_args"),
        LoopLike("region", bounds=("lower_bound", "upper_bound", "step"), unsigned="unsigned"),
    ],
):
    """Counts from a lower bound up to, but not including, an upper bound, by a positive step.

    The `body` takes the `induction_variable` and the `iter_args`, which start as `init_args`. End
    it with a `Yield` of their next values. The results are their last values. An int for a
    bound or the step becomes a constant of the others' type, or of `index`.
    """

    lower_bound: Value = operand(is_counter)
    upper_bound: Value = operand(like="lower_bound")
    step: Value = operand(like="lower_bound")
    init_args: Values
    unsigned: bool = attribute(UnitAttr, name="unsignedCmp", default=False)
    results = results(like="init_args")
    region = region()

    implicit_terminator = Yield

    def __init__(
        self,
        lower_bound: Index,
        upper_bound: Index,
        step: Index = 1,
        init_args: Operands = (),
        *,
        unsigned: bool = False,
    ) -> None:
        limits, build = (lower_bound, upper_bound, step), super().__init__
        types = (as_value(limit).type for limit in limits if not isinstance(limit, int))
        with_constants(
            lambda values: build(*values, init_args, unsigned), limits, type=next(types, index)
        )
        self.region.add_block(types_of(self.operands[2:]))

    @property
    def body(self) -> Block:
        """The block that each iteration runs."""
        return self.region.entry_block

    @property
    def induction_variable(self) -> BlockArgument:
        """The counter."""
        return self.region.entry_block.arguments[0]

    @property
    def iter_args(self) -> tuple[BlockArgument, ...]:
        """The loop-carried values, as the body sees them."""
        return self.region.entry_block.arguments[1:]

    @self_contained
    def verify_op(self) -> None:
        """Check the body's arguments, and what it yields."""
        body = self.region
        yielded = checked_terminator(body, Yield).operands
        arguments, carried = body.entry_block.arguments, self.results
        if carried or yielded or len(arguments) != 1 or arguments[0].type is not self.step.type:
            check_passed("body arguments", arguments, self.operands[2:])
            check_passed("yielded values", yielded, carried)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `unsigned %i = %a to %b step %c iter_args(%x = %y) -> (f32) : i32 {...}`."""
        if parser.accept("unsigned"):
            parser.set("unsigned", True)
        counter = parser.value()
        parser.expect("=")
        lower_bound = parser.value()
        parser.expect("to")
        parser.set("upper_bound", parser.value())
        parser.expect("step")
        parser.set("step", parser.value())
        arguments = [counter]
        types: tuple[Type, ...] = ()
        if parser.accept("iter_args"):
            names, values = parser.assignments()
            arguments += names
            types = parser.arrow_types()
            parser.set("init_args", values, types)
            parser.set("results", types)
        type = parser.type() if parser.accept(":") else index
        parser.set("lower_bound", lower_bound, type)
        yield parser.region("region", arguments, (type, *types))
        parser.attr_dict()

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        body = self.region
        arguments, operands = body.entry_block.arguments, self.operands
        counter, lower, upper, step = arguments[0], operands[0], operands[1], operands[2]
        start = " unsigned " if self.unsigned else " "
        printer.write(start, counter, " = ", lower, " to ", upper, " step ", step, " ")
        if len(arguments) > 1:
            printer.write("iter_args")
            printer.assignments(arguments[1:], operands[3:])
            printer.write(" -> (", types_of(arguments[1:]), ") ")
        if counter.type is not index:
            printer.write(" : ", counter.type, " ")
        yield printer.region(body, arguments=False)
        if self.attributes:
            printer.attr_dict("unsigned")


class While(
    InterpretedOp,
    name="scf.while",
    traits=[
        RecursiveEffects,
        SingleBlock,
        RegionFlow(
            ["before_region"],
            {"before_region": ["after_region", None], "after_region": ["before_region"]},
            passes="init_args",
        ),
        LoopLike("before_region", "after_region"),
    ],
):
    """Runs `before_block`, and then `after_block` for as long as the first one's `Condition` holds.

    The first takes `init_args`, and later what the second yields. What the condition passes are
    the second's arguments, and finally the results, whose types default to those of `init_args`.
    """

    init_args: Values
    results: Results
    before_region = region()
    after_region = region()

    def __init__(self, init_args: Operands = (), results: Iterable[Type] | None = None) -> None:
        values = list(map(as_value, init_args))
        super().__init__(values, types_of(values) if results is None else results)
        self.before_region.add_block(types_of(values))
        self.after_region.add_block(types_of(self.results))

    @property
    def before_block(self) -> Block:
        """The block that decides whether to go on. It ends with a `Condition`."""
        return self.before_region.entry_block

    @property
    def after_block(self) -> Block:
        """The block that runs while the condition holds. It ends with a `Yield`."""
        return self.after_region.entry_block

    @self_contained
    def verify_op(self) -> None:
        """Check the types of the values that go around the loop."""
        passed = checked_terminator(self.before_region, Condition).operands[1:]
        yielded = checked_terminator(self.after_region, Yield).operands
        check_passed("'before' arguments", self.before_block.arguments, self.operands)
        check_passed("the condition to pass values", passed, self.results)
        check_passed("'after' arguments", self.after_block.arguments, self.results)
        check_passed("yielded values", yielded, self.operands)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `(%a = %x) : (i32) -> i32 {...} do {...} attributes {...}`."""
        names, values = parser.assignments() if parser.peek("(") else ([], [])
        parser.expect(":")
        signature = parser.type()
        if not isinstance(signature, FunctionType):
            raise parser.error(f"expected a function type, not '{signature}'")
        parser.set("init_args", values, signature.inputs)
        parser.set("results", signature.results)
        yield parser.region("before_region", names, signature.inputs)
        parser.expect("do")
        yield parser.region("after_region")
        parser.attr_dict(keyword=True)

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        if self.operands:
            printer.write(" ")
            printer.assignments(self.before_block.arguments, self.operands)
        printer.write(" : ")
        printer.functional_type(self.operands, self.results)
        printer.write(" ")
        yield printer.region(self.before_region, arguments=False)
        printer.write(" do ")
        yield printer.region(self.after_region)
        printer.attr_dict(keyword=True)
