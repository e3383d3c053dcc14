"""Tuples, tokens, random numbers, foreign calls, and communication between devices.

The ops that involve other devices or the host state no effects, so every pass leaves them be.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyir.dialects.stablehlo._attributes import (
    RngAlgorithm,
    RngAlgorithmAttr,
    RngDistribution,
    RngDistributionAttr,
    TokenType,
)
from pyir.dialects.stablehlo._base import (
    SIGNATURE,
    TENSOR,
    check_alike,
    check_count,
    check_each_result,
    same_elements,
)
from pyir.errors import VerificationError
from pyir.ir import (
    ArrayAttr,
    Attribute,
    DenseElementsAttr,
    DictionaryAttr,
    Effect,
    EffectsFrom,
    FunctionType,
    IntegerType,
    Op,
    Pure,
    RankedTensorType,
    Region,
    Result,
    Results,
    SingleBlock,
    SymbolRefAttr,
    TupleType,
    UnitAttr,
    Value,
    Values,
    attribute,
    i32,
    operand,
    region,
    regions,
    result,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter

_TOKEN = TokenType()


class Tuple(Op, name="stablehlo.tuple", traits=[Pure]):
    """Several values as one."""

    values: Values
    result: Result = result(TupleType)

    syntax = "$values attr-dict `:` custom<Members>(type($values), type($result))"

    def verify_op(self) -> None:
        """Check the result's type."""
        if self.result.type is not TupleType([each.type for each in self.values]):
            raise VerificationError("expects a tuple of the types of its operands")

    @classmethod
    def parse_members(cls, parser: OpParser) -> None:
        """Read the result's type, from which the others follow."""
        if not isinstance(type := parser.type(), TupleType):
            raise parser.error(f"expected a tuple type, not '{type}'")
        parser.set("values", None, type.types)
        parser.set("result", type)

    def print_members(self, printer: OpPrinter) -> None:
        """Write the result's type."""
        printer.write(self.result.type)


class GetTupleElement(Op, name="stablehlo.get_tuple_element", traits=[Pure]):
    """One member of a tuple."""

    input: Value = operand(TupleType)
    index: int = attribute(i32)
    result: Result

    syntax = "$input `[` $index `]`" + SIGNATURE

    def verify_op(self) -> None:
        """Check that there is such a member."""
        type = self.input.type
        members = type.types if isinstance(type, TupleType) else ()
        if not 0 <= self.index < len(members) or members[self.index] is not self.result.type:
            raise VerificationError(f"finds no '{self.result.type}' at {self.index} in '{type}'")

    @folder(when=defined_by("input", Tuple))
    def fold(self) -> Value | None:
        """What the tuple was made of."""
        maker = self.input.defining_op
        return maker.operands[self.index] if isinstance(maker, Tuple) else None


class OptimizationBarrier(Op, name="stablehlo.optimization_barrier", traits=[Pure]):
    """The operands as they are. No rewrite looks through it."""

    inputs: Values
    results: Results

    syntax = "attr-dict ($inputs^ `:` custom<Pairs>(type($inputs), type($results))) : (`(` `)`)?"

    def verify_op(self) -> None:
        """Check that the types stay."""
        check_alike("results", self.results, self.inputs)

    def fits_syntax(self) -> bool:
        """The syntax has one type for each operand and its result."""
        return [each.type for each in self.inputs] == [each.type for each in self.results]

    @classmethod
    def parse_pairs(cls, parser: OpParser) -> None:
        """Read the types that the operands and the results share."""
        parser.set("inputs", None, types := parser.types())
        parser.set("results", types)

    def print_pairs(self, printer: OpPrinter) -> None:
        """Write what `parse_pairs` reads."""
        printer.types(self.inputs)


class CreateToken(Op, name="stablehlo.create_token", traits=[Pure]):
    """A token that waits for nothing."""

    result = result(_TOKEN)

    syntax = "attr-dict `:` type($result)"


class AfterAll(Op, name="stablehlo.after_all", traits=[Pure]):
    """A token that waits for all of these."""

    inputs: Values = operand(_TOKEN)
    result = result(_TOKEN)

    syntax = "$inputs attr-dict `:` custom<Token>(type($result))"

    @classmethod
    def parse_token(cls, parser: OpParser) -> None:
        """Read the token type, or a function type of tokens."""
        type = parser.type()
        parser.set(
            "result", type.results[-1] if isinstance(type, FunctionType) and type.results else type
        )

    def print_token(self, printer: OpPrinter) -> None:
        """Write the token type."""
        printer.write(_TOKEN)


class _Identity(Op, traits=[Pure]):
    result = result(RankedTensorType([], IntegerType(32, signed=False)))

    syntax = "attr-dict `:` type($result)"


class ReplicaId(_Identity, name="stablehlo.replica_id"):
    """Which replica runs this."""


class PartitionId(_Identity, name="stablehlo.partition_id"):
    """Which partition runs this."""


class Rng(Op, name="stablehlo.rng"):
    """Random numbers, from a hidden state. `a` and `b` are the bounds, or mean and deviation."""

    a: Value = operand(TENSOR)
    b: Value = operand(TENSOR)
    shape: Value = operand(TENSOR)
    rng_distribution: RngDistribution = attribute(RngDistributionAttr)
    result: Result = result(TENSOR)

    syntax = "$a `,` $b `,` $shape `,` `distribution` `=` $rng_distribution" + SIGNATURE

    verify_op = same_elements("a", "b", "result")


class RngBitGenerator(Op, name="stablehlo.rng_bit_generator", traits=[Pure]):
    """The next state, and the random bits that follow from this one."""

    initial_state: Value = operand(TENSOR)
    rng_algorithm: RngAlgorithm = attribute(RngAlgorithmAttr)
    output_state: Result = result(TENSOR)
    output: Result = result(TENSOR)

    syntax = "$initial_state `,` `algorithm` `=` $rng_algorithm" + SIGNATURE
    result_names = ("output_state", "output")


def _stated_effects(op: CustomCall) -> Effect:
    return Effect.NONE if op.has_side_effect is False else Effect.UNKNOWN


class CustomCall(
    Op, name="stablehlo.custom_call", traits=[EffectsFrom(_stated_effects, properties_only=True)]
):
    """Calls code that the runtime knows by name. It may do anything, unless it says otherwise."""

    call_target_name: str
    inputs: Values
    results: Results
    has_side_effect: bool | None = attribute(default=None, kw_only=True)
    backend_config: Attribute | None = attribute(default=None, kw_only=True)
    api_version: int | None = attribute(i32, default=None, kw_only=True)
    called_computations: ArrayAttr | None = attribute(default=None, kw_only=True)
    operand_layouts: ArrayAttr | None = attribute(default=None, kw_only=True)
    result_layouts: ArrayAttr | None = attribute(default=None, kw_only=True)
    output_operand_aliases: ArrayAttr | None = attribute(default=None, kw_only=True)

    syntax = "custom<Target>($call_target_name) `(` $inputs `)`" + SIGNATURE

    @classmethod
    def parse_target(cls, parser: OpParser) -> None:
        """Read `@name`, which is no symbol of the module."""
        parser.set("call_target_name", parser.symbol_name())

    def print_target(self, printer: OpPrinter) -> None:
        """Write what `parse_target` reads."""
        printer.symbol_name(self.call_target_name)


class Composite(Op, name="stablehlo.composite"):
    """An op that a compiler may know by name, and that the function `decomposition` defines."""

    name_: str = attribute(name="name")
    inputs: Values
    decomposition: str = attribute(SymbolRefAttr)
    results: Results
    composite_attributes: DictionaryAttr | None = attribute(default=None, kw_only=True)
    version: int | None = attribute(i32, default=None, kw_only=True)
    composite_regions: Sequence[Region] = regions()

    syntax = "$name_ $inputs (` ` `(` $composite_regions^ `)`)?" + SIGNATURE


class _Channelled(Op):
    channel_handle: Attribute | None = attribute(default=None, kw_only=True)


class _Grouped(_Channelled):
    replica_groups: Attribute = attribute(kw_only=True)


class _Global(_Grouped):
    use_global_device_ids: bool = attribute(UnitAttr, default=False, kw_only=True)


class AllGather(_Global, name="stablehlo.all_gather"):
    """Joins the operands of all devices in a group along one dimension."""

    inputs: Values = operand(TENSOR)
    all_gather_dim: int
    results: Results

    verify_op = check_each_result


class AllReduce(_Global, name="stablehlo.all_reduce", traits=[SingleBlock]):
    """Combines the operands of all devices in a group by `computation`."""

    inputs: Values = operand(TENSOR)
    results: Results
    computation = region()

    def verify_op(self) -> None:
        """Check that each operand has a result."""
        check_count("results", self.results, len(self.inputs))


class ReduceScatter(_Global, name="stablehlo.reduce_scatter", traits=[SingleBlock]):
    """An `AllReduce` of which each device keeps one part."""

    input: Value = operand(TENSOR)
    scatter_dimension: int
    result: Result = result(TENSOR)
    computation = region()


class AllToAll(_Grouped, name="stablehlo.all_to_all"):
    """Splits the operands among the devices of a group, and joins the parts that arrive."""

    inputs: Values = operand(TENSOR)
    split_dimension: int
    concat_dimension: int
    split_count: int
    results: Results

    verify_op = check_each_result


class CollectiveBroadcast(_Grouped, name="stablehlo.collective_broadcast"):
    """The operand of the first device of the group."""

    input: Value = operand(TENSOR)
    result: Result = result(TENSOR)

    verify_op = check_each_result


class CollectivePermute(_Channelled, name="stablehlo.collective_permute"):
    """Sends the operand from the first device of each pair to the second."""

    input: Value = operand(TENSOR)
    source_target_pairs: DenseElementsAttr
    result: Result = result(TENSOR)

    verify_op = check_each_result


class CrossReplicaSum(Op, name="stablehlo.cross-replica-sum"):
    """The sum of the operand over each group of replicas."""

    input: Value = operand(TENSOR)
    replica_groups: DenseElementsAttr
    result: Result = result(TENSOR)

    verify_op = check_each_result


class _Transfer(_Channelled):
    is_host_transfer: bool | None = attribute(default=None, kw_only=True)
    source_target_pairs: DenseElementsAttr | None = attribute(default=None, kw_only=True)


class Send(_Transfer, name="stablehlo.send"):
    """Puts values on a channel."""

    inputs: Values
    token: Value = operand(_TOKEN)
    result = result(_TOKEN)


class Recv(_Transfer, name="stablehlo.recv"):
    """Takes values from a channel. The last result is a token."""

    token: Value = operand(_TOKEN)
    results: Results


class Infeed(Op, name="stablehlo.infeed"):
    """Reads values from the host. The last result is a token."""

    token: Value = operand(_TOKEN)
    results: Results
    infeed_config: str | None = attribute(default=None, kw_only=True)
    layout: ArrayAttr | None = attribute(default=None, kw_only=True)


class Outfeed(Op, name="stablehlo.outfeed"):
    """Writes values to the host."""

    inputs: Values
    token: Value = operand(_TOKEN)
    outfeed_config: str | None = attribute(default=None, kw_only=True)
    result = result(_TOKEN)


class AsyncStart(Op, name="stablehlo.async_start", traits=[SingleBlock]):
    """Starts the one op in its region, and gives a future."""

    inputs: Values
    results: Results
    body = region()


class AsyncDone(Op, name="stablehlo.async_done"):
    """Waits for a future, and gives its values."""

    future: Value
    results: Results
