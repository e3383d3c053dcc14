"""Control flow, and the ops that apply the computation in a region to elements.

A constructor leaves the regions empty: give each a block that ends with a `Return`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyir.dialects._structure import checked_terminator
from pyir.dialects.stablehlo._attributes import ScatterDimensions, read_list
from pyir.dialects.stablehlo._base import (
    TENSOR,
    UnrankedError,
    check_alike,
    check_count,
    check_dimensions,
    check_elements,
    common_shape,
    element_of,
    may_be_same,
    read_signature,
)
from pyir.errors import VerificationError
from pyir.ir import (
    Commutative,
    DenseElementsAttr,
    InsertionPoint,
    LoopLike,
    Op,
    Operation,
    Pure,
    RankedTensorType,
    RecursiveEffects,
    RecursivelySpeculatable,
    Region,
    RegionFlow,
    Result,
    Results,
    ReturnLike,
    SameVariadicOperandSize,
    SingleBlock,
    StringAttr,
    Value,
    Values,
    attribute,
    i1,
    i32,
    operand,
    region,
    regions,
    result,
    self_contained,
)
from pyir.rewrite import Rewriter, pattern
from pyir.rewrite.guards import is_constant

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter, Regions

_PREDICATE = RankedTensorType([], i1)
_APPLIED = "stablehlo.applies"  # holds the op's name from `parse_syntax` to `finish_parsing`


class Return(Op, name="stablehlo.return", traits=[Pure, ReturnLike]):
    """Gives these values to the op around it."""

    values: Values = operand(default=())

    syntax = "$values attr-dict (`:` type($values)^)?"


def _returned(body: Region) -> Sequence[Value]:
    return checked_terminator(body, Return).operands


class Nesting(Op, traits=[RecursiveEffects, SingleBlock]):
    def _check_combiner(self, body: Region) -> None:
        """It takes two elements for each result, and gives one."""
        returned, arguments = _returned(body), body.entry_block.arguments
        check_count("values from its region", returned, len(self.results))
        check_alike("arguments of its region", arguments, [*returned, *returned])
        for pair in zip(returned, self.results, strict=True):
            check_elements(*pair)

    def _check_comparator(self, body: Region, count: int) -> None:
        """It takes two elements of each of `count` operands."""
        check_count("arguments of its region", body.entry_block.arguments, 2 * count)
        if [value.type for value in _returned(body)] != [_PREDICATE]:
            raise VerificationError(f"expects its region to give a '{_PREDICATE}'")


class _Choosing(Nesting, traits=[RecursivelySpeculatable]):
    @self_contained
    def verify_op(self) -> None:
        """Check that each branch takes nothing, and gives the results."""
        if not self.regions:
            raise VerificationError("expects at least one branch")
        for branch in self.regions:
            check_alike("values from each branch", _returned(branch), self.results)
            check_count("arguments of each branch", branch.entry_block.arguments, 0)


class If(_Choosing, name="stablehlo.if", traits=[RegionFlow(["true_branch", "false_branch"])]):
    """Runs one of two regions."""

    pred: Value = operand(_PREDICATE)
    results: Results
    true_branch = region()
    false_branch = region()


class Case(_Choosing, name="stablehlo.case", traits=[RegionFlow(["branches"])]):
    """Runs the region that `index` counts to, or else the last."""

    index: Value = operand(RankedTensorType([], i32))
    results: Results
    branches: Sequence[Region] = regions()


@pattern(root=If, when=is_constant("pred"))
def take_known_branch(op: If, rewriter: Rewriter) -> None:
    """A constant predicate leaves one branch."""
    if isinstance(chooser := op.pred.constant_attribute, DenseElementsAttr):
        _inline(op, op.regions[not chooser.splat_value], rewriter)


@pattern(root=Case, when=is_constant("index"))
def take_known_case(op: Case, rewriter: Rewriter) -> None:
    """A constant index leaves one branch."""
    if isinstance(chooser := op.index.constant_attribute, DenseElementsAttr):
        position = chooser.splat_value
        _inline(op, op.regions[position if 0 <= position < len(op.regions) else -1], rewriter)


def _inline(op: Operation, branch: Region, rewriter: Rewriter) -> None:
    terminator = checked_terminator(branch, Return)
    if [each.type for each in terminator.operands] == [each.type for each in op.results]:
        rewriter.inline_block(branch.entry_block, op)
        rewriter.replace_op(op, list(terminator.operands))
        rewriter.erase_op(terminator)


class While(Nesting, name="stablehlo.while", traits=[LoopLike("cond", "body")]):
    """While `cond` returns true for the values, replaces them with what `body` returns for them."""

    inputs: Values
    results: Results
    cond = region()
    body = region()

    @self_contained
    def verify_op(self) -> None:
        """Check that the values keep their types all the way round."""
        if [each.type for each in _returned(self.cond)] != [_PREDICATE]:
            raise VerificationError(f"expects its condition to return one '{_PREDICATE}'")
        check_alike("values from its body", _returned(self.body), self.inputs)
        check_alike("results", self.results, self.inputs)
        for each in self.regions:
            check_alike("arguments of its regions", each.entry_block.arguments, self.inputs)

    def fits_syntax(self) -> bool:
        """Whether the names that a user gave to the arguments are the same in both regions."""
        cond, body = ([value.name for value in each.entry_block.arguments] for each in self.regions)
        return cond == body

    def argument_names(self, region: Region) -> list[str]:
        """The syntax shows one list of names for both regions, so they must get the same."""
        return ["iterArg"] * len(self.inputs)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `(%a = %x) : type attributes {...} cond {...} do {...}`."""
        names, values = parser.assignments()
        types = parser.types() if values and parser.accept(":") else ()
        parser.set("inputs", values, types)
        parser.set("results", types)
        parser.attr_dict(keyword=True)
        for keyword, field in (("cond", "cond"), ("do", "body")):
            parser.expect(keyword)
            yield parser.region(field, names, types)

    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        printer.assignments(self.body.entry_block.arguments, self.inputs)
        if self.inputs:
            printer.write(" : ")
            printer.types(self.inputs)
        printer.attr_dict(keyword=True)
        printer.newline()
        printer.write("cond ")
        yield printer.region(self.cond, arguments=False)
        printer.write(" do ")
        yield printer.region(self.body, arguments=False)


class _Applying(Nesting, traits=[RecursivelySpeculatable]):
    pass


class Reduce(_Applying, name="stablehlo.reduce", traits=[SameVariadicOperandSize]):
    """Combines the elements along these dimensions by `body`, starting from the `init_values`."""

    inputs: Values = operand(TENSOR)
    init_values: Values = operand(TENSOR)
    dimensions: Sequence[int]
    results: Results
    body = region()

    @self_contained
    def verify_op(self) -> None:
        """Check the region, and the shapes of the results."""
        check_count("results", self.results, len(self.inputs) or 1)
        self._check_combiner(self.body)
        try:
            shape = common_shape(self.inputs)
        except UnrankedError:
            return
        check_dimensions("dimensions", dimensions := self.dimensions, len(shape))
        kept = [size for at, size in enumerate(shape) if at not in dimensions]
        for each in self.results:
            if not may_be_same(each.type, RankedTensorType(kept, element_of(each))):
                raise VerificationError(f"should have results of the shape {kept}")

    def _applied(self) -> Operation | None:
        """The op that the short syntax names, if that can stand for the whole region."""
        block = self.body.entry_block
        if len(self.inputs) != 1 or len(block.operations) != 2:
            return None
        op, end = block.operations
        element = RankedTensorType([], element_of(self.inputs[0]))
        is_plain = not (op.attributes or op.properties or end.attributes or op.regions)
        is_wired = [*op.operands, *op.results] == [*block.arguments, *end.operands]
        is_typed = all(each.type is element for each in (*op.operands, *op.results))
        is_known = op.name.startswith("stablehlo.") and op.has_trait(Commutative)
        return op if is_plain and is_wired and is_typed and is_known else None

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `(%x init: %y) applies OP across dimensions = [0] : type`, or the long form."""
        inputs, inits = [], []
        while parser.accept("("):
            inputs.append(parser.value())
            parser.expect("init")
            parser.expect(":")
            inits.append(parser.value())
            parser.expect(")")
            parser.accept(",")
        applied = parser.keyword() if parser.accept("applies") else None
        for token in ("across", "dimensions", "="):
            parser.expect(token)
        parser.set("dimensions", read_list(parser, parser.integer))
        parser.attr_dict()
        signature = read_signature(parser, 2 * len(inputs))
        parser.set("inputs", inputs, signature.inputs[: len(inputs)])
        parser.set("init_values", inits, signature.inputs[len(inputs) :])
        parser.set("results", signature.results)
        if applied is not None:
            parser.add_attributes({_APPLIED: applied})
            return
        parser.expect("reducer")
        pairs = [parser.signature()[0] for _ in inputs]
        if any(len(pair) != 2 for pair in pairs):
            raise parser.error("expected two named arguments for each operand")
        yield parser.region("body", [pair[side] for side in (0, 1) for pair in pairs])

    def finish_parsing(self) -> None:
        """Build the region that the short form stands for."""
        if self.body.blocks or not isinstance(name := self.attributes.get(_APPLIED), StringAttr):
            return
        del self.attributes[_APPLIED]
        if len(self.inputs) != 1:
            raise ValueError("the short form of a reduction has one operand")
        element = RankedTensorType([], element_of(self.inputs[0]))
        block = self.body.add_block([element, element])
        with InsertionPoint(block):
            Return(
                Operation.create(
                    name.value, operands=block.arguments, result_types=[element]
                ).results
            )

    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        for position, pair in enumerate(zip(self.inputs, self.init_values, strict=True)):
            printer.write(", (" if position else "(", pair[0], " init: ", pair[1], ")")
        if (applied := self._applied()) is not None:
            printer.write(" applies ", applied.name)
        printer.write(" across dimensions = [", self.dimensions, "]")
        printer.attr_dict("dimensions")
        printer.write(" : ")
        printer.functional_type(self.operands, self.results)
        if applied is not None:
            return
        printer.newline()
        printer.write(" reducer")
        arguments = list(self.body.entry_block.arguments)
        for first, second in zip(arguments, arguments[len(self.inputs) :], strict=False):
            printer.write("(", first, ": ", first.type, ", ", second, ": ", second.type, ") ")
        printer.write(" ")
        yield printer.region(self.body, arguments=False)


class _Windowed(_Applying):
    window_strides: Sequence[int] | None = attribute(default=None, kw_only=True)
    padding: DenseElementsAttr | None = attribute(default=None, kw_only=True)


class ReduceWindow(_Windowed, name="stablehlo.reduce_window", traits=[SameVariadicOperandSize]):
    """A `Reduce` over each position of a sliding window."""

    inputs: Values = operand(TENSOR)
    init_values: Values = operand(TENSOR)
    window_dimensions: Sequence[int]
    base_dilations: Sequence[int] | None = attribute(default=None, kw_only=True)
    window_dilations: Sequence[int] | None = attribute(default=None, kw_only=True)
    results: Results
    body = region()

    @self_contained
    def verify_op(self) -> None:
        """Check the region."""
        check_count("results", self.results, len(self.inputs))
        self._check_combiner(self.body)


class SelectAndScatter(_Windowed, name="stablehlo.select_and_scatter"):
    """Combines each element of `source` into the place in its window that `select` prefers."""

    input: Value = operand(TENSOR)
    source: Value = operand(TENSOR)
    init_value: Value = operand(TENSOR)
    window_dimensions: Sequence[int] | None = attribute(default=None, kw_only=True)
    result: Result = result(TENSOR)
    select = region()
    scatter = region()

    @self_contained
    def verify_op(self) -> None:
        """Check the regions."""
        self._check_comparator(self.select, 1)
        self._check_combiner(self.scatter)


class Scatter(_Applying, name="stablehlo.scatter", traits=[SameVariadicOperandSize]):
    """The inputs, with the `updates` combined into the places that the indices give."""

    inputs: Values = operand(TENSOR)
    scatter_indices: Value = operand(TENSOR)
    updates: Values = operand(TENSOR)
    scatter_dimension_numbers: ScatterDimensions
    indices_are_sorted: bool | None = attribute(default=None, kw_only=True)
    unique_indices: bool | None = attribute(default=None, kw_only=True)
    results: Results
    update_computation = region()

    @self_contained
    def verify_op(self) -> None:
        """Check the region."""
        check_count("results", self.results, len(self.inputs))
        self._check_combiner(self.update_computation)


class Sort(_Applying, name="stablehlo.sort"):
    """Sorts the operands together along one dimension, by default the last."""

    inputs: Values = operand(TENSOR)
    dimension: int | None = attribute(default=None, kw_only=True)
    is_stable: bool | None = attribute(default=None, kw_only=True)
    results: Results
    comparator = region()

    @self_contained
    def verify_op(self) -> None:
        """Check the results and the region."""
        check_alike("results", self.results, self.inputs)
        self._check_comparator(self.comparator, len(self.inputs))


class Map(_Applying, name="stablehlo.map"):
    """Applies `computation` to the elements at each index."""

    inputs: Values = operand(TENSOR)
    dimensions: Sequence[int]
    result: Result = result(TENSOR)
    computation = region()

    @self_contained
    def verify_op(self) -> None:
        """Check the region."""
        check_count("values from its region", _returned(self.computation), 1)
        check_count(
            "arguments of its region", self.computation.entry_block.arguments, len(self.inputs)
        )
