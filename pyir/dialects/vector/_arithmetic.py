"""The ops that combine the elements of vectors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from pyir.dialects._affine_maps import holds_maps, is_projection
from pyir.dialects._checked import CheckedOp
from pyir.dialects._indexing import read_dictionary, read_indexing, write_dictionary, write_indexing
from pyir.dialects._shapes import check_dimensions, check_same_elements, element_of, require
from pyir.dialects._structure import as_value
from pyir.dialects.arith import FastMath
from pyir.dialects.vector._attributes import (
    CombiningKind,
    CombiningKindAttr,
    IteratorType,
    IteratorTypeAttr,
)
from pyir.dialects.vector._masks import PURE_UNLESS_MASKED
from pyir.dialects.vector._types import (
    Dimension,
    check_type,
    dimensions_of,
    has_rank,
    is_row,
    vector_of,
    vector_or_scalar,
)
from pyir.ir import (
    AffineMapAttr,
    ArrayAttr,
    FloatType,
    IndexType,
    IntegerType,
    Op,
    Operation,
    Pure,
    Result,
    Type,
    Value,
    VectorType,
    attribute,
    operand,
    result,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter


def _check_kind(kind: CombiningKind, value: Value) -> None:
    allowed: Any = FloatType if kind.name.endswith("F") else IntegerType | IndexType
    if kind in (CombiningKind.ADD, CombiningKind.MUL):
        allowed |= FloatType
    element = element_of(value.type)
    require(isinstance(element, allowed), f"cannot combine '{element}' by '{kind.name.lower()}'")


def _holds_floats(type: Type) -> bool:
    """A vector of floats."""
    return isinstance(type, VectorType) and isinstance(type.element_type, FloatType)


class FMA(Op, name="vector.fma", traits=[Pure]):
    """`lhs * rhs + acc` in each lane, rounded once."""

    lhs: Value = operand(_holds_floats)
    rhs: Value = operand(like="lhs")
    acc: Value = operand(like="lhs")
    result = result(like="lhs")

    syntax = "$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)"


class Reduction(CheckedOp, name="vector.reduction", traits=PURE_UNLESS_MASKED):
    """Combines all the elements of a row, and `acc` if it is given, into a scalar."""

    kind: CombiningKind = attribute(CombiningKindAttr)
    vector: Value = operand(VectorType)
    acc: Value | None = operand(like="result", default=None)
    fastmath: FastMath = attribute(default=FastMath(), kw_only=True)
    result = result(like="vector", transform=element_of)

    syntax = (
        "$kind `,` $vector (`,` $acc^)? (`fastmath` `` $fastmath^)? "
        "attr-dict `:` type($vector) `into` type($result)"
    )

    @self_contained
    def verify_op(self) -> None:
        """Check the rank and the kind."""
        require(len(dimensions_of(self.vector.type)) <= 1, "expects one dimension at most")
        _check_kind(self.kind, self.vector)

    def _mask_dimensions(self) -> list[Dimension]:
        return dimensions_of(self.vector.type)


class MultiReduction(CheckedOp, name="vector.multi_reduction", traits=PURE_UNLESS_MASKED):
    """Combines `acc` with the elements along `reduction_dims`."""

    kind: CombiningKind = attribute(CombiningKindAttr)
    source: Value = operand(has_rank)
    acc: Value
    reduction_dims: Sequence[int]
    result = result(like="acc")

    syntax = (
        "$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($acc)"
    )

    @self_contained
    def verify_op(self) -> None:
        """Check the result's type against the dimensions that are left."""
        dimensions = enumerate(dimensions_of(self.source.type))
        kept = [each for position, each in dimensions if position not in self.reduction_dims]
        check_type(self.result, vector_or_scalar(kept, element_of(self.source.type)))

    def _mask_dimensions(self) -> list[Dimension]:
        return dimensions_of(self.source.type)


class Scan(CheckedOp, name="vector.scan", traits=[Pure]):
    """Running totals along one dimension. The second result is the last of them."""

    kind: CombiningKind = attribute(CombiningKindAttr)
    source: Value = operand(has_rank)
    initial_value: Value = operand(VectorType)
    reduction_dim: int
    inclusive: bool
    dest = result(like="source")
    accumulated_value = result(like="initial_value")

    syntax = (
        "$kind `,` $source `,` $initial_value attr-dict `:` type($source) `,` type($initial_value)"
    )
    result_names = ("dest", "accumulated_value")

    @self_contained
    def verify_op(self) -> None:
        """Check that the initial value lacks just the one dimension."""
        sizes = [size for size, _ in dimensions_of(self.source.type)]
        check_dimensions("its dimension", [self.reduction_dim], len(sizes))
        del sizes[self.reduction_dim]
        initial = [size for size, _ in dimensions_of(self.initial_value.type)]
        require(initial == sizes, f"expects an initial value of shape {sizes}")
        check_same_elements(self.source, self.initial_value)
        _check_kind(self.kind, self.source)


def _product_type(lhs: Type, rhs: Type) -> VectorType:
    return vector_of(dimensions_of(lhs)[:1] + dimensions_of(rhs)[:1], element_of(lhs))


class OuterProduct(CheckedOp, name="vector.outerproduct", traits=PURE_UNLESS_MASKED):
    """`lhs[i] * rhs[j]`, or `lhs[i] * rhs` for a scalar, combined with `acc` if it is given."""

    lhs: Value = operand(is_row)
    rhs: Value
    acc: Value | None = operand(like="result", default=None)
    kind: CombiningKind = attribute(CombiningKindAttr, default=CombiningKind.ADD)
    result: Result = result(VectorType)

    def __init__(
        self,
        lhs: Value | Operation,
        rhs: Value | Operation,
        acc: Value | Operation | None = None,
        kind: CombiningKind = CombiningKind.ADD,
    ) -> None:
        super().__init__(lhs, rhs, acc, kind, _product_type(as_value(lhs).type, as_value(rhs).type))

    @self_contained
    def verify_op(self) -> None:
        """Check the types and the kind."""
        rhs = self.rhs.type
        require(is_row(rhs) or not isinstance(rhs, VectorType), "expects a row or a scalar")
        check_same_elements(self.lhs, self.rhs)
        check_type(self.result, _product_type(self.lhs.type, rhs))
        _check_kind(self.kind, self.result)

    def _mask_dimensions(self) -> list[Dimension]:
        return dimensions_of(self.result.type)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `%a, %b, %acc {attributes} : vector<4xf32>, vector<8xf32>`."""
        names = parser.values()
        parser.attr_dict()
        parser.expect(":")
        types = parser.types()
        if len(names) not in (2, 3) or len(types) != 2:
            raise parser.error("expected two or three operands, and two types")
        product = _product_type(*types)
        parser.set("lhs", names[0], types[0])
        parser.set("rhs", names[1], types[1])
        parser.set("acc", names[2:], product)
        parser.set("result", product)

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        printer.write(" ", self.operands)
        is_plain = self.acc is None and self.kind is CombiningKind.ADD
        write_dictionary(printer, self, ["kind"] if is_plain else [])
        printer.write(" : ", self.lhs.type, ", ", self.rhs.type)


def _holds_iterators(array: ArrayAttr) -> bool:
    """An array of iterator types."""
    return all(isinstance(item, IteratorTypeAttr) for item in array)


def _iterator(kind: IteratorType | str) -> IteratorTypeAttr:
    if isinstance(kind, str) and kind not in ("parallel", "reduction"):
        raise ValueError(f"a dimension is 'parallel' or a 'reduction', not {kind[:80]!r}")
    return IteratorTypeAttr(IteratorType[kind.upper()] if isinstance(kind, str) else kind)


class Contract(CheckedOp, name="vector.contract", traits=PURE_UNLESS_MASKED):
    """Combines products of `lhs` and `rhs` with `acc`. The maps give their subscripts."""

    lhs: Value = operand(has_rank)
    rhs: Value = operand(has_rank)
    acc: Value
    indexing_maps: ArrayAttr = attribute(check=holds_maps)
    iterator_types: ArrayAttr = attribute(check=_holds_iterators)
    kind: CombiningKind = attribute(CombiningKindAttr, default=CombiningKind.ADD)
    result = result(like="acc")

    def __init__(
        self,
        lhs: Value | Operation,
        rhs: Value | Operation,
        acc: Value | Operation,
        indexing_maps: Iterable[AffineMapAttr],
        iterator_types: Iterable[IteratorType | str],
        kind: CombiningKind = CombiningKind.ADD,
    ) -> None:
        iterators = list(map(_iterator, iterator_types))
        super().__init__(lhs, rhs, acc, list(indexing_maps), iterators, kind)

    @self_contained
    def verify_op(self) -> None:
        """Check that the maps fit the operands, and give each dimension one size."""
        maps: Any = self.indexing_maps
        require(len(maps) == 3, "expects three indexing maps")
        sizes: dict[int, int] = {}
        for value, map in zip(self.operands, maps, strict=True):
            dimensions = dimensions_of(value.type)
            require(
                is_projection(map)
                and (map.num_dims, len(map.results)) == (len(self.iterator_types), len(dimensions)),
                f"cannot index '{value.type}' by {map}",
            )
            for subscript, (size, _) in zip(map.results, dimensions, strict=True):
                is_same = sizes.setdefault(subscript.value, size) == size
                require(is_same, f"has two sizes for dimension {subscript.value}")
        left, right, total = ({each.value for each in map.results} for map in maps)
        kinds = [each.value for each in self.iterator_types]  # type: ignore[attr-defined]
        summed = {at for at, kind in enumerate(kinds) if kind is IteratorType.REDUCTION}
        require(left & right & summed, "expects a dimension of both factors to sum over")
        require(total == (left | right) - summed, "expects a result with the other dimensions")
        check_same_elements(self.lhs, self.rhs)
        _check_kind(self.kind, self.acc)

    def _mask_dimensions(self) -> list[Dimension]:
        maps: Any = self.indexing_maps
        loops = {
            subscript.value: dimension
            for value, map in zip((self.lhs, self.rhs), maps, strict=False)
            for subscript, dimension in zip(map.results, dimensions_of(value.type), strict=False)
        }
        return [loops[loop] for loop in sorted(loops)]

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `{indexing_maps = ...} %a, %b, %acc : type, type into type`."""
        entries, names = read_indexing(parser, _iterator), parser.values()
        parser.add_attributes(entries | read_dictionary(parser))
        parser.expect(":")
        types = parser.types()
        parser.expect("into")
        if (len(names), len(types)) != (3, 2):
            raise parser.error("expected three operands, and two types before 'into'")
        for field in zip(("lhs", "rhs", "acc"), names, (*types, parser.type()), strict=True):
            parser.set(*field)

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        write_indexing(printer, self)
        printer.write(" ", self.operands)
        printer.dictionary(dict(self.attributes.items()))
        printer.write(" : ", self.lhs.type, ", ", self.rhs.type, " into ", self.result.type)
