"""What all structured ops share, and `Generic`, which can stand for any of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from pyir.dialects._affine_maps import holds_maps, substitute
from pyir.dialects._indexing import read_dictionary, read_indexing, write_indexing
from pyir.dialects._shapes import ANY_MEMREF, ANY_TENSOR, require
from pyir.dialects._structure import Operands, as_value, checked_terminator, types_of
from pyir.dialects.linalg._attributes import IteratorType, IteratorTypeAttr
from pyir.errors import VerificationError
from pyir.ir import (
    AffineExpr,
    AffineMapAttr,
    ArrayAttr,
    Block,
    Effect,
    EffectsFrom,
    MemRefType,
    Op,
    Operation,
    Pure,
    RankedTensorType,
    RecursiveEffects,
    RecursivelySpeculatable,
    Region,
    Results,
    ReturnLike,
    ShapedType,
    SingleBlock,
    SpeculatableIf,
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

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter, Regions, ValueName

ARRAY = (RankedTensorType, MemRefType)


def array_shape(value: Value) -> tuple[int | None, ...]:
    """Anything but a tensor or a memref, even a vector, is one element."""
    return value.type.shape if isinstance(value.type, ARRAY) else ()


def scalar_type(type: Type) -> Type:
    return type.element_type if isinstance(type, ARRAY) else type


def tensor_types(outputs: Operands) -> list[Type]:
    """An op has a result for each output that is a tensor."""
    return [type for type in types_of(map(as_value, outputs)) if isinstance(type, ANY_TENSOR)]


def check_results(op: Operation, outputs: Iterable[Value]) -> None:
    require(
        types_of(op.results) == tensor_types(outputs),
        "expects a result for each output that is a tensor, and of that type",
    )


def has_memrefs(op: Operation) -> bool:
    return any(isinstance(value.type, ANY_MEMREF) for value in op.operands)


TOUCHES_MEMREFS = EffectsFrom(
    lambda op: Effect.READ | Effect.WRITE if has_memrefs(op) else Effect.NONE
)


def read_group(parser: OpParser, word: str) -> tuple[list[ValueName], tuple[Type, ...]]:
    """Read `ins(%a, %b : f32, f32)`, if it is there."""
    if not parser.accept(word):
        return [], ()
    parser.expect("(")
    names = parser.values()
    types = parser.types() if parser.accept(":") else ()
    parser.expect(")")
    return names, types


class Yield(Op, name="linalg.yield", traits=[Pure, ReturnLike]):
    """Gives the new element of each output."""

    values: Values = operand(default=())

    syntax = "($values^)? attr-dict `` custom<Types>(type($values))"

    @classmethod
    def parse_types(cls, parser: OpParser) -> None:
        """Read `: f32, f32`, which follows the attributes."""
        parser.set("values", None, parser.types() if parser.accept(":") else ())

    @self_contained
    def print_types(self, printer: OpPrinter) -> None:
        """Write what `parse_types` reads."""
        if self.values:
            printer.write(" : ", types_of(self.values))

    def verify_op(self) -> None:
        """Check the parent."""
        require(_may_be_structured(self.parent_op), "expects to be in a structured op")


def _may_be_structured(op: Operation | None) -> bool:
    """A class of the user's may have taken the place of a shipped one."""
    return op is not None and (op.name.startswith("linalg.") or not op.is_registered)


class StructuredOp(
    Op,
    traits=[
        SingleBlock,
        RecursiveEffects,
        TOUCHES_MEMREFS,
        RecursivelySpeculatable,
        SpeculatableIf(lambda op: not has_memrefs(op)),
    ],
):
    """A nest of loops, whose `body` takes an element of each operand and yields each output's.

    `maps` say which element belongs to each point of the nest. An output that is a memref is
    updated, and one that is a tensor gives a result.
    """

    @property
    def ins(self) -> tuple[Value, ...]:
        """The operands that are only read."""
        return self.operands[: len(self.operands) - len(self.outs)]

    @property
    def outs(self) -> tuple[Value, ...]:
        """The operands that are written."""
        return self.operands[-1:]

    @property
    def body(self) -> Block:
        """The block that runs at each point."""
        return self.regions[0].entry_block

    @property
    def maps(self) -> Sequence[AffineMapAttr]:
        """For each operand, the subscripts as a function of the loop counters."""
        raise NotImplementedError

    @property
    def iterators(self) -> Sequence[IteratorType]:
        """The kind of each loop."""
        last = self.maps[-1]
        return [
            IteratorType.PARALLEL if dim in last.results else IteratorType.REDUCTION
            for dim in map(AffineExpr.dim, range(last.num_dims))
        ]

    def loop_extents(self) -> list[tuple[Value, int]]:
        """For each loop, an operand and the dimension of it whose size the loop counts up to."""
        found: dict[int | None, tuple[Value, int]] = {}
        for value, map in zip(self.operands, self.maps, strict=True):
            for position, subscript in enumerate(map.results):
                if subscript.kind == "dim":
                    found.setdefault(subscript.value, (value, position))
        if len(found) < len(self.iterators):
            raise VerificationError("expects each loop to be a plain subscript of some operand")
        return [found[loop] for loop in range(len(found))]

    def _add_body(self) -> Block:
        return self.regions[0].add_block([scalar_type(value.type) for value in self.operands])

    @self_contained
    def verify_op(self) -> None:
        """Check the operands against the maps, and the body against the operands."""
        types = types_of(self.operands)
        is_mixed = has_memrefs(self) and any(isinstance(type, ANY_TENSOR) for type in types)
        require(not is_mixed, "expects tensors or memrefs, but not both")
        require(
            all(type.shape is not None for type in types if isinstance(type, ShapedType)),
            "expects ranked operands",
        )
        require(
            all(isinstance(value.type, ARRAY) for value in self.outs),
            "expects outputs that are tensors or memrefs",
        )
        check_results(self, self.outs)
        self._check_maps()
        yielded = checked_terminator(self.regions[0], Yield).operands
        require(
            types_of(self.body.arguments) == list(map(scalar_type, types)),
            "expects its body to take an element of each operand",
        )
        require(
            types_of(yielded) == [scalar_type(value.type) for value in self.outs],
            "expects its body to yield an element of each output",
        )

    def _check_maps(self) -> None:
        maps, loops = self.maps, len(self.iterators)
        require(len(maps) == len(self.operands), "expects an indexing map for each operand")
        for position, (value, map) in enumerate(zip(self.operands, maps, strict=True)):
            rank = len(array_shape(value))
            if (map.num_dims, map.num_symbols, len(map.results)) != (loops, 0, rank):
                raise VerificationError(
                    f"expects indexing map #{position} to take {loops} dimensions to {rank}"
                )
        extents: list[Any] = [array_shape(value)[at] for value, at in self.loop_extents()]
        if None in extents:
            return
        corners = [AffineExpr.constant(0)] * loops, [AffineExpr.constant(n - 1) for n in extents]
        for position, (value, map) in enumerate(zip(self.operands, maps, strict=True)):
            firsts, lasts = (substitute(map.results, loops, corner) for corner in corners)
            for size, subscript, *ends in zip(
                array_shape(value), map.results, firsts, lasts, strict=True
            ):
                low, high = sorted(end.value or 0 for end in ends)
                fits = high + 1 == size if subscript.kind == "dim" else high < (size or 0)
                if size and (low < 0 or not fits):
                    raise VerificationError(
                        f"has loops that do not fit the shape of operand #{position}"
                    )

    def _write_operands(self, printer: OpPrinter) -> None:
        for word, values in ("ins", self.ins), ("outs", self.outs):
            if values:
                printer.write(f" {word}(", values, " : ", types_of(values), ")")


class OpWithLists(StructuredOp):
    """The fields of the ops that may have any number of inputs and outputs."""

    inputs: Values
    outputs: Values = operand(ShapedType)
    results: Results
    region = region()

    @property
    def outs(self) -> tuple[Value, ...]:
        """The operands that are written."""
        return self.outputs

    @classmethod
    def _read_operands(cls, parser: OpParser) -> None:
        parser.set("inputs", *read_group(parser, "ins"))
        parser.set("outputs", *read_group(parser, "outs"))


def _holds_iterators(array: ArrayAttr) -> bool:
    """An array of iterator types."""
    return all(isinstance(item, IteratorTypeAttr) for item in array)


def _iterator(kind: IteratorType | str) -> IteratorTypeAttr:
    if isinstance(kind, str) and kind not in ("parallel", "reduction"):
        raise ValueError(f"a loop is 'parallel' or a 'reduction', not {kind[:80]!r}")
    return IteratorTypeAttr(IteratorType[kind.upper()] if isinstance(kind, str) else kind)


class Generic(OpWithLists, name="linalg.generic"):
    """Any structured op: `Generic([a], [out], maps, ["parallel"])`. End the `body` with `Yield`."""

    indexing_maps: ArrayAttr = attribute(check=holds_maps)
    iterator_types: ArrayAttr = attribute(check=_holds_iterators)
    doc: str | None = None
    library_call: str | None = None

    def __init__(
        self,
        inputs: Operands,
        outputs: Operands,
        indexing_maps: Iterable[AffineMapAttr],
        iterator_types: Iterable[IteratorType | str],
        *,
        doc: str | None = None,
        library_call: str | None = None,
    ) -> None:
        listed, iterators = list(outputs), list(map(_iterator, iterator_types))
        Op.__init__(
            self,
            inputs,
            listed,
            tensor_types(listed),
            list(indexing_maps),
            iterators,
            doc,
            library_call,
        )
        self._add_body()

    @property
    def maps(self) -> Sequence[AffineMapAttr]:
        """For each operand, the subscripts as a function of the loop counters."""
        return self.indexing_maps.elements  # type: ignore[return-value]

    @property
    def iterators(self) -> Sequence[IteratorType]:
        """The kind of each loop."""
        return [each.value for each in self.iterator_types]  # type: ignore[attr-defined]

    def argument_names(self, region: Region) -> list[str]:
        """Inputs are `in`, and outputs `out`."""
        return ["in"] * len(self.inputs) + ["out"] * len(self.outputs)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `{indexing_maps = ...} ins(...) outs(...) attrs = {...} {...} -> types`."""
        entries = read_indexing(parser, _iterator) | read_dictionary(parser)
        cls._read_operands(parser)
        if parser.accept("attrs"):
            parser.expect("=")
            entries |= read_dictionary(parser)
        parser.add_attributes(entries)
        yield parser.region("region")
        parser.set("results", parser.arrow_types())

    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        write_indexing(printer, self)
        self._write_operands(printer)
        printer.dictionary(dict(self.attributes.items()), " attrs =  ")
        printer.write(" ")
        yield printer.region(self.region)
        printer.arrow_types(self.results)


def _index_effects(op: Operation) -> Effect:
    """A read is never merged with an op of another block, where it would mean another loop."""
    outer = op.parent_op and op.parent_op.parent_op
    while outer is not None and not outer.name.startswith("linalg."):
        outer = outer.parent_op
    return Effect.NONE if outer is None else Effect.READ


class Index(Op, name="linalg.index", traits=[EffectsFrom(_index_effects)]):
    """The counter of one loop of the structured op around it, out of which it must not move."""

    dim: int
    result = result(index)

    syntax = "$dim attr-dict `:` type($result)"

    def verify_op(self) -> None:
        """Check that the parent has such a loop."""
        parent = self.parent_op
        require(_may_be_structured(parent), "expects to be in a structured op")
        loops = None if parent is None else parent.properties.get("iterator_types")
        count = len(loops) if isinstance(loops, ArrayAttr) else self.dim + 1
        require(0 <= self.dim < count, f"names loop {self.dim}, which its parent does not have")
