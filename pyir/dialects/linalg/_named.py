"""The named ops, whose bodies follow from their names, and so are left out of their syntax."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pyir.dialects._affine_maps import holds_maps, is_projection, projection
from pyir.dialects._indexing import read_dictionary, write_dictionary
from pyir.dialects._shapes import require
from pyir.dialects._structure import Operands
from pyir.dialects.linalg._attributes import (
    ElementwiseKind,
    ElementwiseKindAttr,
    IteratorType,
    TypeFn,
    TypeFnAttr,
)
from pyir.dialects.linalg._scalars import Element, apply, build, convert, yields_only
from pyir.dialects.linalg._structured import OpWithLists, Yield, array_shape, tensor_types
from pyir.ir import (
    AffineMapAttr,
    ArrayAttr,
    InsertionPoint,
    Op,
    Operation,
    Value,
    attribute,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter

# MLIR keeps the maps of some ops in this attribute, which only the generic form shows.
REMEMBERED_MAPS = "linalg.memoized_indexing_maps"


class NamedOp(OpWithLists):
    """A structured op with a fixed meaning: `Matvec([a, x], [y])`. It builds its own body."""

    def __init__(self, inputs: Operands, outputs: Operands, **attributes: Any) -> None:
        listed = list(outputs)
        Op.__init__(self, inputs, listed, tensor_types(listed), **attributes)
        try:
            self.finish_parsing()
        except (TypeError, ValueError):
            self.erase()
            raise

    def _input_count(self) -> int:
        return 2

    def _compute(self, *elements: Value) -> Element:
        """The new element of the output, from an element of each operand."""
        raise NotImplementedError

    def _has_right_operands(self) -> bool:
        return (len(self.inputs), len(self.outputs)) == (self._input_count(), 1)

    def finish_parsing(self) -> None:
        """Build the body."""
        if not self._has_right_operands():
            raise ValueError(f"expects {self._input_count()} inputs and one output")
        body = self._add_body()
        with InsertionPoint(body, location=self.location):
            Operation.create(Yield.op_name, [build(self._compute(*body.arguments))])

    def fits_syntax(self) -> bool:
        """The syntax leaves the body out, which must then be the usual one."""
        try:
            return yields_only(self.body, self._compute(*self.body.arguments))
        except TypeError:  # there is none for these types
            return False

    @self_contained
    def verify_op(self) -> None:
        """Check the number of operands, and then all that any structured op must keep to."""
        require(self._has_right_operands(), f"expects {self._input_count()} inputs and one output")
        super().verify_op()

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `{attributes} ins(...) outs(...) -> types`."""
        entries = {}
        if parser.accept("<"):
            entries = read_dictionary(parser, required=True)
            parser.expect(">")
        entries |= read_dictionary(parser)
        cls._read_operands(parser)
        parser.add_attributes(entries | read_dictionary(parser))
        parser.set("results", parser.arrow_types())

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        self._write_rest(printer)

    def _write_rest(self, printer: OpPrinter, *shown: str) -> None:
        write_dictionary(printer, self, (REMEMBERED_MAPS, *shown))
        self._write_operands(printer)
        printer.arrow_types(self.results)


def multiply_add(left: Value, right: Value, total: Value, *, unsigned: bool = False) -> Element:
    factors = [convert(each, total.type, unsigned) for each in (left, right)]
    return apply("add", total, apply("mul", *factors))


def _read_maps(parser: OpParser) -> None:
    if parser.accept("indexing_maps"):
        parser.expect("=")
        parser.set("indexing_maps", parser.attribute())


class _Contraction(NamedOp):
    indexing_maps: ArrayAttr = attribute(check=holds_maps)
    cast: TypeFn | None = attribute(TypeFnAttr, default=None)

    _usual_maps: ClassVar[ArrayAttr | None] = None

    def __init__(
        self,
        inputs: Operands,
        outputs: Operands,
        indexing_maps: Iterable[AffineMapAttr] | None = None,
        *,
        cast: TypeFn | None = None,
    ) -> None:
        maps = self._usual_maps if indexing_maps is None else list(indexing_maps)
        NamedOp.__init__(self, inputs, outputs, indexing_maps=maps, cast=cast)

    @property
    def maps(self) -> Sequence[AffineMapAttr]:
        """For each operand, the subscripts as a function of the loop counters."""
        return self.indexing_maps.elements  # type: ignore[return-value]

    def _compute(self, *elements: Value) -> Element:
        return multiply_add(*elements, unsigned=self.cast is TypeFn.CAST_UNSIGNED)

    @self_contained
    def verify_op(self) -> None:
        """Check that the maps only permute and drop the loops that belong to each operand."""
        require(len(self.maps) == 3, "expects three indexing maps")
        require(all(map(is_projection, self.maps)), "expects maps that pick distinct loops")
        usual: Any = self._usual_maps or self.maps
        for given, plain in zip(self.maps, usual, strict=True):
            fits = given.num_dims == plain.num_dims and set(given.results) <= set(plain.results)
            require(fits, f"cannot index an operand by {given}")
        super().verify_op()

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `indexing_maps = [...]` if it is there, and then as any named op does."""
        _read_maps(parser)
        super().parse_syntax(parser)

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        if self.indexing_maps is not self._usual_maps:
            printer.write(" indexing_maps = ", self.indexing_maps)
        self._write_rest(printer, "indexing_maps")


def _maps(loops: str, *operands: str) -> ArrayAttr:
    return ArrayAttr(projection(len(loops), map(loops.index, each)) for each in operands)


class Contract(_Contraction, name="linalg.contract"):
    """Adds products to the output, over the loops that its map leaves out, as `einsum` does."""

    __init__ = _Contraction.__init__

    @self_contained
    def verify_op(self) -> None:
        """Check that something is summed."""
        super().verify_op()
        require(IteratorType.REDUCTION in self.iterators, "expects a loop to sum over")


class Matmul(_Contraction, name="linalg.matmul"):
    """`C[m, n] += A[m, k] * B[k, n]`. Other maps may transpose or broadcast an input."""

    _usual_maps = _maps("mnk", "mk", "kn", "mn")
    indexing_maps: ArrayAttr = attribute(check=holds_maps, default=_usual_maps)

    __init__ = _Contraction.__init__


class BatchMatmul(_Contraction, name="linalg.batch_matmul"):
    """`C[b, m, n] += A[b, m, k] * B[b, k, n]`."""

    _usual_maps = _maps("bmnk", "bmk", "bkn", "bmn")
    indexing_maps: ArrayAttr = attribute(check=holds_maps, default=_usual_maps)

    __init__ = _Contraction.__init__


class BatchReduceMatmul(_Contraction, name="linalg.batch_reduce_matmul"):
    """`C[m, n] += A[b, m, k] * B[b, k, n]`."""

    _usual_maps = _maps("bmnk", "bmk", "bkn", "mn")
    indexing_maps: ArrayAttr = attribute(check=holds_maps, default=_usual_maps)

    __init__ = _Contraction.__init__


class Elementwise(NamedOp, name="linalg.elementwise"):
    """Applies a function to elements: `Elementwise(ElementwiseKind.ADD, [a, b], [out])`.

    Indexing maps may transpose or broadcast the inputs.
    """

    kind: ElementwiseKind = attribute(ElementwiseKindAttr)
    indexing_maps: ArrayAttr | None = attribute(default=None, check=holds_maps)

    def __init__(
        self,
        kind: ElementwiseKind,
        inputs: Operands,
        outputs: Operands,
        indexing_maps: Iterable[AffineMapAttr] | None = None,
    ) -> None:
        maps = None if indexing_maps is None else list(indexing_maps)
        NamedOp.__init__(self, inputs, outputs, kind=kind, indexing_maps=maps)

    def _identities(self) -> list[AffineMapAttr]:
        return [AffineMapAttr.identity(len(array_shape(self.operands[-1])))] * len(self.operands)

    @property
    def maps(self) -> Sequence[AffineMapAttr]:
        """For each operand, the subscripts as a function of the loop counters."""
        return list(self.indexing_maps or self._identities())  # type: ignore[arg-type]

    def _input_count(self) -> int:
        return self.kind.arity

    def _compute(self, *elements: Value) -> Element:
        return apply(self.kind.name.lower(), *elements[:-1])

    def finish_parsing(self) -> None:
        """Build the body, and spell out the maps."""
        super().finish_parsing()
        self.indexing_maps = ArrayAttr(self.maps)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `kind=#linalg.elementwise_kind<add> indexing_maps = [...]`, and then the rest."""
        parser.expect("kind")
        parser.expect("=")
        parser.set("kind", parser.attribute())
        _read_maps(parser)
        super().parse_syntax(parser)

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        printer.write(" kind=", self.properties["kind"])
        if self.maps != self._identities():
            printer.write(" indexing_maps = ", self.indexing_maps)
        self._write_rest(printer, "kind", "indexing_maps")
