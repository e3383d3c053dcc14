"""The structured ops whose maps follow from a list of dimensions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyir.dialects._affine_maps import projection
from pyir.dialects._indexing import read_dictionary
from pyir.dialects._shapes import (
    check_dimensions,
    check_permutation,
    check_shape,
    earlier_op,
    require,
    reshaped_constant,
)
from pyir.dialects._structure import Operands, as_value, types_of
from pyir.dialects.linalg._scalars import yields_only
from pyir.dialects.linalg._structured import (
    ARRAY,
    StructuredOp,
    Yield,
    array_shape,
    read_group,
    tensor_types,
)
from pyir.ir import (
    AffineMapAttr,
    ArrayAttr,
    Attribute,
    FunctionType,
    InsertionPoint,
    Op,
    Operation,
    RankedTensorType,
    Region,
    Results,
    SameVariadicOperandSize,
    Value,
    Values,
    operand,
    region,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter, Regions

# While an op is being read, this attribute holds the name and attributes of its body's one op.
_PAYLOAD = "linalg.payload"


def _read_operands(parser: OpParser, inputs: str, outputs: str, listed: str | None) -> Any:
    """Read `ins(...) outs(...) name = [1, 2]`, and return the attributes around them."""
    entries = read_dictionary(parser)
    parser.set(inputs, *read_group(parser, "ins"))
    names, types = read_group(parser, "outs")
    parser.set(outputs, names, types)
    parser.set("results", [type for type in types if isinstance(type, RankedTensorType)])
    if listed is not None:
        parser.expect(listed)
        parser.expect("=")
        values, numbers = parser.dynamic_index_list()
        if values:
            raise parser.error("expected a list of numbers")
        parser.set(listed, numbers)
    return entries | read_dictionary(parser)


class _WithPayload(StructuredOp):
    """A body of one op may be written as that op's name alone: `linalg.map { arith.addf }`."""

    def _payload_operands(self) -> Sequence[Value]:
        raise NotImplementedError

    def argument_names(self, region: Region) -> list[str]:
        """Inputs are `in`, and outputs `init`."""
        return ["in"] * len(self.ins) + ["init"] * len(self.outs)

    @classmethod
    def _read(cls, parser: OpParser, outputs: str, listed: str | None) -> Regions:
        payload = {}
        if parser.accept("{"):
            name = parser.keyword() if parser.at_keyword() else parser.string()
            payload[_PAYLOAD] = ArrayAttr([name, read_dictionary(parser)])
            parser.expect("}")
        parser.add_attributes(_read_operands(parser, "inputs", outputs, listed) | payload)
        if not payload:
            yield parser.region("region", parser.signature()[0])

    def finish_parsing(self) -> None:
        """Build the body that the short form stands for."""
        if self.regions[0].blocks:
            return
        if not self.outs:
            raise ValueError("expects an output")
        payload: Any = self.attributes.pop(_PAYLOAD)
        body = self._add_body()
        with InsertionPoint(body, location=self.location):
            operands, types = self._payload_operands(), [body.arguments[-1].type]
            op = Operation.create(payload[0].value, operands, types, attributes=payload[1])
            Operation.create(Yield.op_name, op.results)

    def _write(self, printer: OpPrinter, listed: str | None) -> Regions:
        op, *others = self.body.operations
        is_short = (
            len(others) == 1 == len(op.results)
            and op.operands[:] == tuple(self._payload_operands())
            and others[0].operands[:] == (op.result,)
            and not (op.regions or others[0].attributes)
            and (op.is_registered or not op.properties)
        )
        if is_short:
            entries = dict(op.properties.items() + op.attributes.items())
            if not entries.get("fastmath", True):
                del entries["fastmath"]
            printer.write(" { ", op.name)
            printer.dictionary(entries)
            printer.write(" }")
        _write_operands(printer, self, listed)
        if not is_short:
            printer.newline()
            printer.write("  ")
            printer.signature(FunctionType(types_of(self.body.arguments)), self.regions[0])
            printer.write(" ")
            yield printer.region(self.regions[0], arguments=False)


def _write_operands(printer: OpPrinter, op: StructuredOp, listed: str | None) -> None:
    op._write_operands(printer)
    if listed is not None:
        printer.write(f" {listed} = [", getattr(op, listed), "] ")
    printer.dictionary(dict(op.attributes.items()))


def _without(rank: int, dropped: Sequence[int]) -> list[int]:
    return [position for position in range(rank) if position not in dropped]


class Map(_WithPayload, name="linalg.map"):
    """Computes each element of `output` from the same elements of the inputs, in its `body`."""

    inputs: Values = operand(ARRAY)
    output: Value = operand(ARRAY)
    results: Results
    region = region()

    result_names = "mapped"

    def __init__(self, inputs: Operands, output: Value | Operation) -> None:
        Op.__init__(self, inputs, output, tensor_types([output]))
        self._add_body()

    @property
    def maps(self) -> Sequence[AffineMapAttr]:
        """For each operand, the subscripts as a function of the loop counters."""
        return [AffineMapAttr.identity(len(array_shape(self.output)))] * len(self.operands)

    def _payload_operands(self) -> Sequence[Value]:
        return self.body.arguments[:-1]

    @self_contained
    def verify_op(self) -> None:
        """Check that all operands have one shape."""
        for value in self.inputs:
            check_shape(value, array_shape(self.output), "an input")
        super().verify_op()

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `ins(...) outs(...) (%a: f32, %b: f32) {...}`, or the short form."""
        return cls._read(parser, "output", None)

    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        return self._write(printer, None)


class Reduce(_WithPayload, name="linalg.reduce", traits=[SameVariadicOperandSize]):
    """Combines the elements of each input along `dimensions` into its output, in its `body`."""

    inputs: Values = operand(ARRAY)
    outputs: Values = operand(ARRAY)
    dimensions: Sequence[int]
    results: Results
    region = region()

    result_names = "reduced"

    def __init__(self, inputs: Operands, outputs: Operands, dimensions: Sequence[int]) -> None:
        listed = list(outputs)
        Op.__init__(self, inputs, listed, dimensions, tensor_types(listed))
        self._add_body()

    @property
    def outs(self) -> tuple[Value, ...]:
        """The operands that are written."""
        return self.outputs

    @property
    def maps(self) -> Sequence[AffineMapAttr]:
        """For each operand, the subscripts as a function of the loop counters."""
        rank, count = len(array_shape(self.inputs[0])), len(self.inputs)
        reduced = projection(rank, _without(rank, self.dimensions))
        return [AffineMapAttr.identity(rank)] * count + [reduced] * count

    def _payload_operands(self) -> Sequence[Value]:
        return self.body.arguments[-1:] + self.body.arguments[:-1]

    @self_contained
    def verify_op(self) -> None:
        """Check the dimensions, and the shapes against them."""
        require(self.inputs, "expects an input")
        shape = array_shape(self.inputs[0])
        check_dimensions("its dimensions", self.dimensions, len(shape))
        require(list(self.dimensions) == sorted(self.dimensions), "expects increasing dimensions")
        for input, output in zip(self.inputs, self.outputs, strict=True):
            check_shape(input, shape, "an input")
            check_shape(output, [shape[at] for at in _without(len(shape), self.dimensions)])
        super().verify_op()

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `ins(...) outs(...) dimensions = [0] (%a: f32, %b: f32) {...}`, or less."""
        return cls._read(parser, "outputs", "dimensions")

    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        return self._write(printer, "dimensions")


class _Movement(StructuredOp):
    input: Value = operand(ARRAY)
    output: Value = operand(ARRAY)
    results: Results
    region = region()

    _listed = ""

    def _build(self, input: Value | Operation, output: Value | Operation, listed: Any) -> None:
        Op.__init__(self, input, as_value(output), tensor_types([output]), listed)
        self.finish_parsing()

    def finish_parsing(self) -> None:
        """Build the body, which yields the input's element."""
        body = self._add_body()
        with InsertionPoint(body, location=self.location):
            Operation.create(Yield.op_name, body.arguments[:1])

    def fits_syntax(self) -> bool:
        """The syntax leaves the body out, which must then be the usual one."""
        return yields_only(self.body, self.body.arguments[0])

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `ins(...) outs(...)`, and the list of dimensions."""
        parser.add_attributes(_read_operands(parser, "input", "output", cls._listed))

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        _write_operands(printer, self, self._listed)


class Transpose(_Movement, name="linalg.transpose"):
    """Reorders dimensions: dimension `i` of the output is `permutation[i]` of the input."""

    permutation: Sequence[int]

    _listed = "permutation"
    result_names = "transposed"

    def __init__(
        self, input: Value | Operation, output: Value | Operation, permutation: Sequence[int]
    ) -> None:
        self._build(input, output, permutation)

    @property
    def maps(self) -> Sequence[AffineMapAttr]:
        """For each operand, the subscripts as a function of the loop counters."""
        order = self.permutation
        inverse = sorted(range(len(order)), key=order.__getitem__)
        return [projection(len(order), inverse), AffineMapAttr.identity(len(order))]

    @self_contained
    def verify_op(self) -> None:
        """Check the permutation, and the shapes against it."""
        shape = array_shape(self.input)
        check_permutation(self.permutation, len(shape))
        check_shape(self.output, [shape[position] for position in self.permutation], "an output")
        super().verify_op()

    def fold(self) -> Value | Attribute | None:
        """On tensors, transpose a splat, or drop what changes nothing or undoes a transpose."""
        if not self.results:
            return None
        source, order = self.input, list(self.permutation)
        if order != sorted(order) and isinstance(inner := earlier_op(source, self), Transpose):
            source, order = inner.input, [inner.permutation[position] for position in order]
        if order == sorted(order) and source.type is self.output.type:
            return source
        return reshaped_constant(self.input, self.output.type)


class Broadcast(_Movement, name="linalg.broadcast"):
    """Repeats the input along the `dimensions` of the output."""

    dimensions: Sequence[int]

    _listed = "dimensions"
    result_names = "broadcasted"

    def __init__(
        self, input: Value | Operation, output: Value | Operation, dimensions: Sequence[int]
    ) -> None:
        self._build(input, output, dimensions)

    @property
    def maps(self) -> Sequence[AffineMapAttr]:
        """For each operand, the subscripts as a function of the loop counters."""
        rank = len(array_shape(self.output))
        return [projection(rank, _without(rank, self.dimensions)), AffineMapAttr.identity(rank)]

    @self_contained
    def verify_op(self) -> None:
        """Check the dimensions, and the shapes against them."""
        shape = array_shape(self.output)
        check_dimensions("its dimensions", self.dimensions, len(shape))
        kept = [shape[position] for position in _without(len(shape), self.dimensions)]
        check_shape(self.input, kept, "an input")
        super().verify_op()

    def fold(self) -> Value | None:
        """On tensors, drop a broadcast that adds no dimension."""
        return self.input if self.results and self.input.type is self.output.type else None
