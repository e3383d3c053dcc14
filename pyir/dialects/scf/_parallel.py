"""The loops whose iterations may run in any order. The interpreter runs them in row-major order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from pyir.dialects._structure import (
    Indices,
    Operands,
    as_value,
    check_indices,
    check_passed,
    checked_terminator,
    is_shipped,
    join_indices,
    split_indices,
    types_of,
    with_constants,
)
from pyir.errors import InterpreterError, VerificationError
from pyir.ir import (
    AllocationScope,
    ArrayAttr,
    Attribute,
    Block,
    BlockArgument,
    DialectAttr,
    GraphRegion,
    HasParent,
    IntegerAttr,
    LoopLike,
    NoTerminator,
    Op,
    Pure,
    RankedTensorType,
    RecursiveEffects,
    SingleBlock,
    Terminator,
    Type,
    Value,
    Values,
    attribute,
    index,
    operand,
    region,
    regions,
    results,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.interpreter import Interpreter, Steps
    from pyir.text import OpParser, OpPrinter, Regions


def _counter_values(lower: int, upper: int, step: int) -> range:
    if step <= 0 and lower < upper:
        raise InterpreterError(f"the step is {step}, but must be positive")
    return range(lower, upper, max(step, 1))


def _points(interpreter: Interpreter, *limits: Sequence[int | Value]) -> Iterator[list[int]]:
    """Each point between the bounds. Unlike `itertools.product`, it does not list the axes."""
    if len(set(map(len, limits))) > 1:
        raise InterpreterError("it needs as many bounds as steps")
    axes = [
        _counter_values(*[n if isinstance(n, int) else interpreter.value_of(n) for n in axis])
        for axis in zip(*limits, strict=True)
    ]
    point = [axis.start for axis in axes]
    more = all(axes)
    while more:
        yield point.copy()
        for position in reversed(range(len(axes))):
            point[position] += axes[position].step
            if point[position] < axes[position].stop:
                break
            point[position] = axes[position].start
        else:
            more = False


def _check_body(body: Block, rank: int, shared: Sequence[Value] = ()) -> None:
    if types_of(body.arguments) != [index] * rank + types_of(shared):
        outputs = " and one for each output" if shared else ""
        raise VerificationError(f"expects its body to have {rank} index arguments{outputs}")


class ReduceReturn(
    Op, name="scf.reduce.return", traits=[Pure, Terminator, HasParent("scf.reduce")]
):
    """Gives the combination of the two arguments of a reduction."""

    value: Value

    syntax = "$value attr-dict `:` type($value)"


class Reduce(
    Op,
    name="scf.reduce",
    traits=[RecursiveEffects, SingleBlock, Terminator, HasParent("scf.parallel")],
):
    """Ends a `Parallel` body. Each value has a block that combines two, with a `ReduceReturn`."""

    values: Values
    reductions = regions()

    syntax = "(`(` $values^ `:` type($values) `)`)? $reductions attr-dict"

    def __init__(self, values: Operands = ()) -> None:
        listed = list(map(as_value, values))
        super().__init__(values=listed, reductions=len(listed))
        for value, reduction in zip(listed, self.reductions, strict=True):
            reduction.add_block([value.type] * 2)

    @property
    def blocks(self) -> tuple[Block, ...]:
        """The block of each reduction."""
        return tuple([reduction.entry_block for reduction in self.reductions])

    @self_contained
    def fits_syntax(self) -> bool:
        """With no region before them, attributes would be read as one."""
        return bool(self.operands) or not self.attributes

    @self_contained
    def verify_op(self) -> None:
        """Check that each value has a reduction of its type."""
        if len(self.regions) != len(self.operands):
            raise VerificationError("expects one reduction region for each operand")
        for value, reduction in zip(self.values, self.reductions, strict=True):
            returned = checked_terminator(reduction, ReduceReturn).operands
            check_passed("reduction arguments", reduction.entry_block.arguments, [value] * 2)
            check_passed("a reduction to return values", returned, [value])

    def interpret(self, interpreter: Interpreter, *values: object) -> tuple[object, ...]:
        """Pass the values to the loop, which runs the reductions."""
        return values


class Parallel(
    Op,
    name="scf.parallel",
    traits=[RecursiveEffects, SingleBlock, AllocationScope, LoopLike("region")],
):
    """A nest of loops over indices. The `body` ends with a `Reduce` of a value for each result.

    Bounds and steps are ints or values. Steps default to 1.
    """

    lower_bounds: Values = operand(index)
    upper_bounds: Values = operand(index)
    steps: Values = operand(index)
    init_args: Values
    results = results(like="init_args")
    region = region()

    implicit_terminator = Reduce

    def __init__(
        self,
        lower_bounds: Indices,
        upper_bounds: Indices,
        steps: Indices | None = None,
        init_args: Operands = (),
    ) -> None:
        build = super().__init__

        def build_nest(lower: list[Value], upper: list[Value], strides: list[Value]) -> None:
            if not 0 < len(strides) == len(lower) == len(upper):
                raise ValueError("Parallel() needs as many bounds as steps, and at least one")
            build(lower, upper, strides, init_args)

        starts = list(lower_bounds)
        with_constants(
            build_nest, starts, upper_bounds, [1] * len(starts) if steps is None else steps
        )
        self.region.add_block(types_of(self.steps))

    @property
    def body(self) -> Block:
        """The block that each iteration runs."""
        return self.region.entry_block

    @property
    def induction_variables(self) -> tuple[BlockArgument, ...]:
        """The counter of each dimension."""
        return tuple(self.body.arguments)

    def verify_op(self) -> None:
        """Check the bounds, the body's arguments and the reductions."""
        steps = self.steps
        # MLIR counts the bounds only in custom syntax, and accepts any number in generic form.
        if not steps:
            raise VerificationError("needs at least one step")
        for step in steps:
            if isinstance(known := step.constant_attribute, IntegerAttr) and known.value <= 0:
                raise VerificationError("constant step operand must be positive")
        check_passed("reductions", checked_terminator(self.region, Reduce).operands, self.results)
        _check_body(self.body, len(steps))

    @self_contained
    def fits_syntax(self) -> bool:
        """The syntax has two bounds for each step."""
        return len(self.lower_bounds) == len(self.upper_bounds) == len(self.steps)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `(%i) = (%a) to (%b) step (%c) init (%x) -> f32 {...}`."""
        counters = parser.values("()")
        for token, field in ("=", "lower_bounds"), ("to", "upper_bounds"), ("step", "steps"):
            parser.expect(token)
            if len(values := parser.values("()")) != len(counters):
                raise parser.error(f"expected {len(counters)} values, one for each counter")
            parser.set(field, values)
        initial = parser.values("()") if parser.accept("init") else []
        types = parser.arrow_types()
        parser.set("init_args", initial, types)
        parser.set("results", types)
        yield parser.region("region", counters, index)
        parser.attr_dict()

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        printer.write(" (", self.body.arguments, ") = (", self.lower_bounds, ") to (")
        printer.write(self.upper_bounds, ") step (", self.steps, ")")
        if self.init_args:
            printer.write(" init (", self.init_args, ")")
        printer.arrow_types(self.results)
        printer.write(" ")
        yield printer.region(self.region, arguments=False, keep_terminator=True)
        printer.attr_dict()

    def interpret(self, interpreter: Interpreter, *operands: object) -> Steps:
        """Run the body at each point, and reduce what it gives."""
        totals = list(map(interpreter.value_of, self.init_args))
        reductions = self.body.operations[-1].regions
        for point in _points(interpreter, self.lower_bounds, self.upper_bounds, self.steps):
            values = yield interpreter.enter(self.region, point)
            for position, reduction in enumerate(reductions):
                pair = totals[position], values[position]
                (totals[position],) = yield interpreter.enter(reduction, pair)
        return totals


class InParallel(
    Op,
    name="scf.forall.in_parallel",
    traits=[Pure, Terminator, HasParent("scf.forall"), GraphRegion, NoTerminator, SingleBlock],
):
    """Ends a `Forall` body. Its own `body` holds the ops that update the shared outputs."""

    region = region(())

    syntax = "$region attr-dict"

    @property
    def body(self) -> Block:
        """The block of updates, which has no terminator."""
        return self.region.entry_block

    def verify_op(self) -> None:
        """Check that each op might be an update, and that those which are have a shared output."""
        for op in filter(is_shipped, self.body.operations):
            if op.name != "tensor.parallel_insert_slice":
                raise VerificationError(f"expects only updates of outputs, but has '{op.name}'")
            if not isinstance(output := op.operands[1], BlockArgument) or (
                output.parent_block is not self.parent_block
            ):
                raise VerificationError("may only insert into an output block argument")

    def interpret(self, interpreter: Interpreter) -> tuple[()]:
        """End the iteration."""
        if self.body.operations:
            raise InterpreterError("updates of shared outputs are not supported")
        return ()


def _holds_mappings(array: ArrayAttr) -> bool:
    """An array of device mapping attributes."""
    return all(isinstance(element, DialectAttr) for element in array)


def _is_no_mask(mapping: Attribute) -> bool:
    """Only the gpu dialect's attributes are known well enough to say."""
    text = str(mapping)
    return text.startswith("#gpu.") and not text.startswith("#gpu.mask")


_LIMITS = ("lower_bounds", "upper_bounds", "steps")


class Forall(
    Op,
    name="scf.forall",
    traits=[RecursiveEffects, SingleBlock, AllocationScope, LoopLike("region")],
):
    """A nest of loops, each iteration on its own thread. The `body` ends with an `InParallel`.

    Bounds and steps are ints or values, and default to starting at 0 and counting by 1.
    """

    dynamic_lower_bounds: Values = operand(index)
    dynamic_upper_bounds: Values = operand(index)
    dynamic_steps: Values = operand(index)
    static_lower_bounds: Sequence[int] = attribute(name="staticLowerBound")
    static_upper_bounds: Sequence[int] = attribute(name="staticUpperBound")
    static_steps: Sequence[int] = attribute(name="staticStep")
    outputs: Values = operand(RankedTensorType)
    mapping: ArrayAttr | None = attribute(default=None, check=_holds_mappings)
    results = results(like="outputs")
    region = region()

    implicit_terminator = InParallel

    def __init__(
        self,
        upper_bounds: Indices,
        outputs: Operands = (),
        *,
        lower_bounds: Indices | None = None,
        steps: Indices | None = None,
        mapping: ArrayAttr | None = None,
    ) -> None:
        upper = list(upper_bounds)
        lower = [0] * len(upper) if lower_bounds is None else lower_bounds
        limits = list(lower), upper, list([1] * len(upper) if steps is None else steps)
        if any(len(numbers) != len(upper) for numbers in limits):
            raise ValueError("Forall() needs as many lower bounds and steps as upper bounds")
        dynamic, static = zip(*map(split_indices, limits), strict=True)
        super().__init__(*dynamic, *static, outputs, mapping)
        counters: list[Type] = [index] * len(upper)
        self.region.add_block(counters + types_of(self.outputs))

    @property
    def lower_bounds(self) -> tuple[int | Value, ...]:
        """Where each counter starts."""
        return join_indices(self.dynamic_lower_bounds, self.static_lower_bounds)

    @property
    def upper_bounds(self) -> tuple[int | Value, ...]:
        """What each counter stays below."""
        return join_indices(self.dynamic_upper_bounds, self.static_upper_bounds)

    @property
    def steps(self) -> tuple[int | Value, ...]:
        """What is added to each counter."""
        return join_indices(self.dynamic_steps, self.static_steps)

    @property
    def body(self) -> Block:
        """The block that each iteration runs."""
        return self.region.entry_block

    @property
    def induction_variables(self) -> tuple[BlockArgument, ...]:
        """The counter of each dimension."""
        return self.body.arguments[: len(self.static_steps)]

    @property
    def shared_outputs(self) -> tuple[BlockArgument, ...]:
        """The `outputs`, as the body sees them."""
        return self.body.arguments[len(self.static_steps) :]

    @self_contained
    def verify_op(self) -> None:
        """Check the bounds, the mapping and the body's arguments."""
        rank = len(self.static_lower_bounds)
        check_indices("lower bounds", rank, self.dynamic_lower_bounds, self.static_lower_bounds)
        check_indices("upper bounds", rank, self.dynamic_upper_bounds, self.static_upper_bounds)
        check_indices("steps", rank, self.dynamic_steps, self.static_steps)
        # Masks may accompany the mapping attributes, of which there is one for each dimension.
        if self.mapping and not sum(map(_is_no_mask, self.mapping)) <= rank <= len(self.mapping):
            raise VerificationError("mapping attribute size must match op rank")
        checked_terminator(self.region, InParallel)
        _check_body(self.body, rank, self.outputs)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `(%i) in (4)` or `(%i) = (0) to (4) step (1)`, then `shared_outs(...) -> ...`."""
        counters = parser.values("()")
        limits: list[Any] = []
        if parser.accept("in"):
            rank = len(counters)
            limits += ([], [0] * rank), parser.dynamic_index_list("()"), ([], [1] * rank)
        else:
            for token in "=", "to", "step":
                parser.expect(token)
                limits.append(parser.dynamic_index_list("()"))
        for name, (values, numbers) in zip(_LIMITS, limits, strict=True):
            parser.set(f"dynamic_{name}", values)
            parser.set(f"static_{name}", numbers)
        is_sharing = parser.accept("shared_outs")
        names, outputs = parser.assignments() if is_sharing else ([], [])
        types = parser.arrow_types() if is_sharing else ()
        parser.set("outputs", outputs, types)
        parser.set("results", types)
        yield parser.region("region", counters + names, (index,) * len(counters) + types)
        parser.attr_dict()

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        printer.write(" (", self.induction_variables, ")")
        lower, upper, steps = self.lower_bounds, self.upper_bounds, self.steps
        if all(bound == 0 for bound in lower) and all(step == 1 for step in steps):
            printer.write(" in (", upper, ")")
        else:
            printer.write(" = (", lower, ") to (", upper, ") step (", steps, ")")
        if self.outputs:
            printer.write(" shared_outs")
            printer.assignments(self.shared_outputs, self.outputs)
            printer.write(" -> (", types_of(self.results), ")")
        printer.write(" ")
        yield printer.region(self.region, arguments=False, keep_terminator=bool(self.outputs))
        printer.attr_dict(*[f"static_{name}" for name in _LIMITS])

    def interpret(self, interpreter: Interpreter, *operands: object) -> Steps:
        """Run the body at each point."""
        if self.outputs:
            raise InterpreterError("shared outputs are not supported")
        for point in _points(interpreter, self.lower_bounds, self.upper_bounds, self.steps):
            yield interpreter.enter(self.region, point)
        return ()
