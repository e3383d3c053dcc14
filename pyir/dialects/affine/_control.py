"""The loops and the conditional. A constructor makes the blocks; end each with a `Yield`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeAlias

from pyir import dialects
from pyir.dialects._affine_maps import numbers_for
from pyir.dialects._shapes import holds_i64, require
from pyir.dialects._structure import Operands, as_value, check_passed, checked_terminator, types_of
from pyir.dialects.affine._operands import (
    TAKES_SYMBOLS,
    ExpressionReader,
    can_be_spelled,
    check_operands,
    fold_constants,
    input_count,
    read_list,
    read_operands,
    spelled,
    write_operands,
)
from pyir.ir import (
    AffineExpr,
    AffineMapAttr,
    AllocationScope,
    ArrayAttr,
    Block,
    BlockArgument,
    DenseElementsAttr,
    FloatType,
    HasParent,
    IntegerAttr,
    IntegerSetAttr,
    IntegerType,
    LoopLike,
    Op,
    Operation,
    Pure,
    RankedTensorType,
    RecursiveEffects,
    RecursivelySpeculatable,
    RegionFlow,
    Results,
    ReturnLike,
    SingleBlock,
    SpeculatableIf,
    Type,
    Value,
    Values,
    attribute,
    i32,
    index,
    operand,
    region,
    results,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import is_constant

if TYPE_CHECKING:
    from pyir.dialects.memref import AtomicRMWKind
    from pyir.interpreter import Interpreter, Steps
    from pyir.text import OpParser, OpPrinter, Regions

Bound: TypeAlias = int | Value | Operation | tuple[AffineMapAttr, Operands]

_SYMBOL = AffineMapAttr(0, 1, [AffineExpr.symbol(0)])
_NESTING = [RecursiveEffects, RecursivelySpeculatable, SingleBlock, *TAKES_SYMBOLS]


class Yield(
    Op,
    name="affine.yield",
    traits=[Pure, ReturnLike, HasParent("affine.for", "affine.if", "affine.parallel")],
):
    """Passes values out of a region, or on to the next iteration of a loop."""

    values: Values = operand(default=())

    syntax = "attr-dict ($values^ `:` type($values))?"


def _as_map(bound: Bound) -> tuple[AffineMapAttr, Operands]:
    if isinstance(bound, int):
        return AffineMapAttr(0, 0, [bound]), ()
    return bound if isinstance(bound, tuple) else (_SYMBOL, [bound])


def _is_positive(step: IntegerAttr) -> bool:
    """A positive index."""
    return step.value > 0


def _read_bound(parser: OpParser, side: str, prefix: str) -> None:
    has_prefix = parser.accept(prefix)
    if parser.peek("%"):
        map, names = _SYMBOL, [parser.value()]
    elif isinstance(bound := parser.attribute(index), IntegerAttr):
        map, names = AffineMapAttr(0, 0, [bound.value]), []
    elif isinstance(bound, AffineMapAttr):
        map, names = bound, read_operands(parser, bound)
    else:
        raise parser.error("expected a number, a value or an affine map as a bound")
    if len(map.results) > 1 and not has_prefix:
        raise parser.error(f"a bound with several results needs '{prefix}' before it")
    parser.set(f"{side}_map", map)
    parser.set(f"{side}_operands", names)


def _write_bound(
    printer: OpPrinter, map: AffineMapAttr, operands: Sequence[Value], prefix: str
) -> None:
    if map is _SYMBOL:
        printer.write(operands[0])
    elif len(map.results) == 1 and not operands and map.results[0].kind == "constant":
        printer.write(map.results[0].value)
    else:
        printer.write(prefix if len(map.results) > 1 else "")
        write_operands(printer, map, operands)


class For(
    Op,
    name="affine.for",
    traits=[
        *_NESTING,
        # Only a step of one cannot jump over the upper bound and wrap around.
        SpeculatableIf(lambda op: op.step == 1),
        AllocationScope,
        RegionFlow.loop("region", carried="init_args"),
    ],
):
    """Counts from a lower bound up to, but not including, an upper one: `For(0, n)`.

    A bound is an int, a value, or a map and its operands. Of a map's results, the greatest counts
    for the lower bound and the least for the upper. Values are carried as in `scf.For`.
    """

    lower_operands: Values = operand(index)
    upper_operands: Values = operand(index)
    init_args: Values
    lower_map: AffineMapAttr = attribute(name="lowerBoundMap")
    upper_map: AffineMapAttr = attribute(name="upperBoundMap")
    step: int = attribute(index, check=_is_positive)
    results = results(like="init_args")
    region = region()

    implicit_terminator = Yield

    def __init__(
        self, lower_bound: Bound, upper_bound: Bound, step: int = 1, init_args: Operands = ()
    ) -> None:
        (lower_map, lower), (upper_map, upper) = _as_map(lower_bound), _as_map(upper_bound)
        super().__init__(lower, upper, init_args, lower_map, upper_map, step)
        self.region.add_block([index, *types_of(self.init_args)])

    @property
    def body(self) -> Block:
        """The block that each iteration runs."""
        return self.region.entry_block

    @property
    def induction_variable(self) -> BlockArgument:
        """The counter."""
        return self.body.arguments[0]

    @property
    def iter_args(self) -> tuple[BlockArgument, ...]:
        """The loop-carried values, as the body sees them."""
        return self.body.arguments[1:]

    def verify_op(self) -> None:
        """Check the bounds, the body's arguments, and what it yields."""
        require(self.lower_map.results and self.upper_map.results, "has a bound with no result")
        check_operands(self.lower_map, self.lower_operands)
        check_operands(self.upper_map, self.upper_operands)
        yielded = checked_terminator(self.region, Yield).operands
        require(types_of(self.body.arguments[:1]) == [index], "expects a counter of type 'index'")
        check_passed("body arguments", self.iter_args, self.results)
        check_passed("yielded values", yielded, self.results)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `%i = 0 to min #map(%n) step 2 iter_args(%x = %y) -> (f32) {...}`."""
        counter = parser.argument()
        parser.expect("=")
        _read_bound(parser, "lower", "max")
        parser.expect("to")
        _read_bound(parser, "upper", "min")
        parser.set("step", parser.integer() if parser.accept("step") else 1)
        carries = parser.accept("iter_args")
        names, values = parser.assignments() if carries else ([], [])
        types = parser.arrow_types() if carries else ()
        parser.set("init_args", values, types)
        parser.set("results", types)
        yield parser.region("region", [counter, *names], (index, *types))
        parser.attr_dict()

    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        printer.write(" ", self.induction_variable, " = ")
        _write_bound(printer, self.lower_map, self.lower_operands, "max ")
        printer.write(" to ")
        _write_bound(printer, self.upper_map, self.upper_operands, "min ")
        printer.write(" " if self.step == 1 else f" step {self.step} ")
        if self.init_args:
            printer.write("iter_args")
            printer.assignments(self.iter_args, self.init_args)
            printer.write(" -> (", types_of(self.results), ") ")
        yield printer.region(self.region, arguments=False)
        printer.attr_dict("lower_map", "upper_map", "step")

    @folder(when=is_constant("lower_operands") | is_constant("upper_operands"))
    def fold(self) -> None:
        """Write constants into the bounds."""
        fold_constants(self, "lower_map", "lower_operands")
        fold_constants(self, "upper_map", "upper_operands")

    def interpret(self, interpreter: Interpreter, *operands: Any) -> Steps:
        """Run the body once for each value of the counter."""
        lower, upper, count = self.lower_map, self.upper_map, len(self.lower_operands)
        start = max(numbers_for(lower.results, lower.num_dims, operands))
        stop = min(numbers_for(upper.results, upper.num_dims, operands[count:]))
        carried = operands[count + len(self.upper_operands) :]
        for counter in range(start, stop, self.step):
            carried = yield interpreter.enter(self.region, (counter, *carried))
        return carried


class If(Op, name="affine.if", traits=[*_NESTING, RegionFlow(["then_region", "else_region"])]):
    """Runs one of two blocks, by whether its inputs are in an integer set.

    It gets an `else_block` if it has results, or with `has_else`.
    """

    condition: IntegerSetAttr
    inputs: Values = operand(index)
    results: Results
    then_region = region()
    else_region = region()

    implicit_terminator = Yield

    def __init__(
        self,
        condition: IntegerSetAttr,
        inputs: Operands = (),
        results: Iterable[Type] = (),
        *,
        has_else: bool = False,
    ) -> None:
        super().__init__(condition, inputs, results)
        self.then_region.add_block()
        if has_else or self.results:
            self.else_region.add_block()

    @property
    def then_block(self) -> Block:
        """The block that runs if every constraint holds."""
        return self.then_region.entry_block

    @property
    def else_block(self) -> Block:
        """The block that runs otherwise."""
        return self.else_region.entry_block

    def verify_op(self) -> None:
        """Check the inputs, and what each block yields."""
        check_operands(self.condition, self.inputs)
        require(self.else_region.blocks or not self.results, "has results, so needs an else block")
        for branch in self.regions if self.else_region.blocks else [self.then_region]:
            check_passed("yielded values", checked_terminator(branch, Yield).operands, self.results)
            require(not branch.entry_block.arguments, "expects blocks with no arguments")

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `#set(%dims)[%symbols] -> f32 {...} else {...}`."""
        condition = parser.attribute()
        if not isinstance(condition, IntegerSetAttr):
            raise parser.error("expected an integer set")
        parser.set("condition", condition)
        parser.set("inputs", read_operands(parser, condition))
        parser.set("results", parser.arrow_types())
        yield parser.region("then_region")
        if parser.accept("else"):
            yield parser.region("else_region")
        parser.attr_dict()

    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        printer.write(" ")
        write_operands(printer, self.condition, self.inputs)
        printer.arrow_types(self.results)
        printer.write(" ")
        yield printer.region(self.then_region)
        if self.else_region.blocks:
            printer.write(" else ")
            yield printer.region(self.else_region)
        printer.attr_dict("condition")

    @folder(when=is_constant("inputs"))
    def fold(self) -> None:
        """Write constants into the set."""
        fold_constants(self, "condition", "inputs")

    def interpret(self, interpreter: Interpreter, *inputs: int) -> Steps:
        """Run the block that the condition chooses."""
        set = self.condition
        tests = zip(
            numbers_for(set.constraints, set.num_dims, inputs), set.is_equality, strict=True
        )
        holds = all(number == 0 if is_equality else number >= 0 for number, is_equality in tests)
        chosen = self.then_region if holds else self.else_region
        return (yield interpreter.enter(chosen, ())) if chosen.blocks else ()


def _holds_group_sizes(sizes: DenseElementsAttr) -> bool:
    """Elements of type i32."""
    return sizes.type.element_type is i32 and sizes.type.num_elements <= 1 << 16


def _group_sizes(sizes: Sequence[int]) -> DenseElementsAttr:
    return DenseElementsAttr(RankedTensorType([len(sizes)], i32), sizes)


def grouped(items: Sequence[Any], sizes: DenseElementsAttr) -> list[Sequence[Any]]:
    """The results of a bound's map that belong to each counter."""
    ends = list(accumulate(sizes.values))
    return [items[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _kinds() -> type[AtomicRMWKind]:
    """Few loops reduce, so the memref dialect is not loaded until one does."""
    return dialects.memref.AtomicRMWKind


class Parallel(Op, name="affine.parallel", traits=[*_NESTING, AllocationScope, LoopLike("region")]):
    """A nest of loops whose iterations may run in any order: `Parallel([0, 0], [4, 8])`.

    Each side of the bounds is a list of ints, or a map with a result for each counter and its
    operands. `reductions` has a kind and a type for each result, which combines what is yielded.
    """

    inputs: Values = operand(index)
    reductions: ArrayAttr = attribute(check=holds_i64)
    lower_map: AffineMapAttr = attribute(name="lowerBoundsMap")
    lower_groups: DenseElementsAttr = attribute(name="lowerBoundsGroups", check=_holds_group_sizes)
    upper_map: AffineMapAttr = attribute(name="upperBoundsMap")
    upper_groups: DenseElementsAttr = attribute(name="upperBoundsGroups", check=_holds_group_sizes)
    steps: ArrayAttr = attribute(check=holds_i64)
    results: Results
    region = region()

    implicit_terminator = Yield

    def __init__(
        self,
        lower_bounds: list[int] | tuple[AffineMapAttr, Operands],
        upper_bounds: list[int] | tuple[AffineMapAttr, Operands],
        steps: Sequence[int] | None = None,
        reductions: Sequence[tuple[AtomicRMWKind, Type]] = (),
    ) -> None:
        (lower_map, lower), (upper_map, upper) = (
            side if isinstance(side, tuple) else (AffineMapAttr(0, 0, side), ())
            for side in (lower_bounds, upper_bounds)
        )
        ones = [1] * len(lower_map.results)
        super().__init__(
            list(map(as_value, [*lower, *upper])),
            [kind.value for kind, _ in reductions],
            lower_map,
            _group_sizes(ones),
            upper_map,
            _group_sizes(ones),
            list(ones if steps is None else steps),
            [type for _, type in reductions],
        )
        self.region.add_block([index] * len(ones))

    @property
    def body(self) -> Block:
        """The block that each iteration runs."""
        return self.region.entry_block

    @property
    def induction_variables(self) -> tuple[BlockArgument, ...]:
        """The counter of each dimension."""
        return tuple(self.body.arguments)

    @property
    def kinds(self) -> list[AtomicRMWKind]:
        """How the values that are yielded are combined into each result."""
        return [_kinds()(number) for number in self.reductions.to_python()]

    def _bounds(self) -> list[tuple[AffineMapAttr, DenseElementsAttr, Sequence[Value]]]:
        count = input_count(self.lower_map)
        return [
            (self.lower_map, self.lower_groups, self.inputs[:count]),
            (self.upper_map, self.upper_groups, self.inputs[count:]),
        ]

    def verify_op(self) -> None:
        """Check the bounds, the body's arguments, and the reductions."""
        rank, yielded = len(self.steps), checked_terminator(self.region, Yield).operands
        require(types_of(self.body.arguments) == [index] * rank, f"expects {rank} index counters")
        for map, groups, operands in self._bounds():
            sizes = groups.values
            require(
                len(sizes) == rank and min(sizes, default=1) > 0 and sum(sizes) == len(map.results),
                "expects the results of each bound to be in a group for each counter",
            )
            check_operands(map, operands)
        check_passed("yielded values", yielded, self.results)
        numbers = self.reductions.to_python()
        require(len(numbers) == len(self.results), "expects a reduction for each result")
        require(all(0 <= number < len(_kinds()) for number in numbers), "has an unknown reduction")
        for kind, value in zip(self.kinds, self.results, strict=True):
            wanted = FloatType if kind.name.endswith("F") else IntegerType
            fits = kind.name == "ASSIGN" or isinstance(value.type, wanted)
            require(fits, f"cannot reduce '{value.type}' by '{kind.name.lower()}'")

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `(%i) = (0) to (min(%n, 4)) step (2) reduce ("addf") -> f32 {...}`."""
        counters = parser.values("()")
        inputs = []
        for token, side, prefix in ("=", "lower", "max"), ("to", "upper", "min"):
            parser.expect(token)
            reader = ExpressionReader(parser)
            groups = read_list(parser, "()", partial(_read_group, parser, reader, prefix))
            map, names = reader.finish([each for group in groups for each in group])
            parser.set(f"{side}_map", map)
            parser.set(f"{side}_groups", _group_sizes([len(group) for group in groups]))
            inputs += names
        parser.set("inputs", inputs)
        has_steps = parser.accept("step")
        parser.set(
            "steps", read_list(parser, "()", parser.integer) if has_steps else [1] * len(counters)
        )
        words = read_list(parser, "()", parser.string) if parser.accept("reduce") else []
        known = {kind.name.lower(): kind.value for kind in _kinds()} if words else {}
        if unknown := [word for word in words if word not in known]:
            raise parser.error(f"{unknown[0][:80]!r} is not a kind of reduction")
        parser.set("reductions", [known[word] for word in words])
        parser.set("results", parser.arrow_types())
        yield parser.region("region", counters, index)
        parser.attr_dict()

    def fits_syntax(self) -> bool:
        """Whether MLIR could read the bounds back."""
        return all(can_be_spelled(map, operands) for map, _, operands in self._bounds())

    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        printer.write(" (", self.induction_variables, ")")
        sides = zip((" = (", " to ("), ("max(", "min("), self._bounds(), strict=True)
        for start, prefix, (map, groups, operands) in sides:
            printer.write(start)
            for position, group in enumerate(grouped(map.results, groups)):
                pieces = spelled(group, map.num_dims, operands)
                printer.write(", " if position else "")
                printer.write(*(pieces if len(group) == 1 else [prefix, *pieces, ")"]))
            printer.write(")")
        if set(steps := self.steps.to_python()) - {1}:
            printer.write(" step (", steps, ")")
        if self.results:
            words = [f'"{kind.name.lower()}"' for kind in self.kinds]
            printer.write(" reduce (", words, ") -> (", types_of(self.results), ")")
        printer.write(" ")
        yield printer.region(self.region, arguments=False)
        printer.attr_dict(
            "reductions", "lower_map", "lower_groups", "upper_map", "upper_groups", "steps"
        )


def _read_group(parser: OpParser, reader: ExpressionReader, prefix: str) -> list[AffineExpr]:
    return reader.expressions("()") if parser.accept(prefix) else [reader.expression()]
