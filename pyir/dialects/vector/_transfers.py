"""Reads and writes of vectors that may be transposed, broadcast, and partly out of bounds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyir.dialects._affine_maps import is_projection, projection
from pyir.dialects._checked import CheckedOp
from pyir.dialects._indexing import read_dictionary, write_dictionary
from pyir.dialects._shapes import check_index_count, element_of, require, shape_of
from pyir.dialects._structure import Operands, as_value, types_of
from pyir.dialects.vector._memory import MEMREF_OR_TENSOR, accessing
from pyir.dialects.vector._types import Dimension, check_type, dimensions_of, is_mask, vector_of
from pyir.ir import (
    AffineMapAttr,
    ArrayAttr,
    BoolAttr,
    Effect,
    Operation,
    RankedTensorType,
    Result,
    Results,
    Type,
    Value,
    Values,
    VectorType,
    attribute,
    i1,
    index,
    operand,
    result,
    results,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter


def _holds_flags(array: ArrayAttr) -> bool:
    """An array of true and false."""
    return all(isinstance(item, BoolAttr) for item in array)


def _usual_map(base: Any, vector: Type) -> AffineMapAttr | None:
    """The vector runs along the last dimensions. None if there are too few."""
    rank, sizes = len(base.shape), [size for size, _ in dimensions_of(vector)]
    if rank == 0 and sizes == [1]:
        return AffineMapAttr(0, 0, [0])
    count = len(sizes) - len(dimensions_of(base.element_type))
    return projection(rank, range(rank - count, rank)) if 0 <= count <= rank else None


def _mask_type(vector: Type, map: AffineMapAttr) -> VectorType:
    """A mask's dimensions are in the order of the base's, and none of them is broadcast."""
    pairs = zip(map.results, dimensions_of(vector), strict=False)
    read = sorted((each.value or 0, size) for each, size in pairs if each.kind == "dim")
    return vector_of([size for _, size in read] or [(1, False)], i1)


def _row_bits(type: Type) -> int:
    """The width of a scalar, or of a vector's last dimension. 0 if it is not known."""
    element = element_of(type)
    width: int = 64 if element is index else getattr(element, "width", 0)
    return width * (dimensions_of(type) or [(1, False)])[-1][0]


def _layout(base: Type, vector: Type, map: Any, in_bounds: Any) -> dict[str, Any]:
    """The two attributes, with the usual values for those that are None."""
    if not isinstance(base, MEMREF_OR_TENSOR) or not isinstance(vector, VectorType):
        raise TypeError(f"expected a memref or tensor and a vector, not '{base}' and '{vector}'")
    map = _usual_map(base, vector) if map is None else map
    if not isinstance(map, AffineMapAttr):
        raise ValueError(f"'{vector}' in '{base}' needs a permutation_map")
    flags = [False] * len(map.results) if in_bounds is None else in_bounds
    return {"permutation_map": map, "in_bounds": flags}


class _Transfer(CheckedOp):
    permutation_map: AffineMapAttr
    in_bounds: ArrayAttr = attribute(check=_holds_flags)

    def _check(self: Any, vector: Value, *, may_broadcast: bool) -> None:
        map, base = self.permutation_map, self.base
        check_index_count(base, self.indices)
        rank = len(shape_of(vector)) - len(dimensions_of(element_of(base.type)))
        require(
            is_projection(map, zeros=may_broadcast)
            and (map.num_dims, len(map.results)) == (len(shape_of(base)), rank),
            f"cannot move '{vector.type}' by {map}",
        )
        require(len(self.in_bounds) == rank, f"expects {rank} entries in 'in_bounds'")
        if self.mask is not None:
            check_type(self.mask, _mask_type(vector.type, map), "a mask")
        moved, stored = _row_bits(vector.type), _row_bits(element_of(base.type))
        require(not stored or moved % stored == 0, "must move whole elements in each row")

    def _mask_dimensions(self: Any) -> list[Dimension]:
        vector = self.result if isinstance(self, TransferRead) else self.value
        return dimensions_of(_mask_type(vector.type, self.permutation_map))

    @classmethod
    def _read_rest(cls, parser: OpParser, *, base_first: bool) -> tuple[Type, Type]:
        """Read from the optional mask to the end, and return the base's and the vector's type."""
        mask = parser.value() if parser.accept(",") else None
        entries = read_dictionary(parser)
        parser.expect(":")
        if len(types := parser.types()) != 2:
            raise parser.error("expected two types")
        base, vector = types if base_first else reversed(types)
        entries |= _layout(base, vector, entries.get("permutation_map"), entries.get("in_bounds"))
        parser.add_attributes(entries)
        parser.set("base", None, base)
        if mask is not None:
            map: Any = entries["permutation_map"]
            parser.set("mask", mask, _mask_type(vector, map))
        return base, vector

    def _write_rest(self: Any, printer: OpPrinter, vector: Value, *typed: Value) -> None:
        if self.mask is not None:
            printer.write(", ", self.mask)
        is_usual = self.permutation_map is _usual_map(self.base.type, vector.type)
        hidden = ["permutation_map"] * is_usual + ["in_bounds"] * (
            not any(self.in_bounds.to_python())
        )
        write_dictionary(printer, self, hidden)
        printer.write(" : ", types_of(typed))


class TransferRead(_Transfer, name="vector.transfer_read", traits=[accessing(Effect.READ)]):
    """Reads a vector, with `padding` for what is out of bounds or masked off.

    `permutation_map` says along which dimension of the base each of the vector's runs.
    """

    base: Value = operand(MEMREF_OR_TENSOR)
    indices: Values = operand(index)
    padding: Value = operand(like="base", transform=element_of)
    mask: Value | None = operand(is_mask, default=None)
    result: Result = result(VectorType)

    def __init__(
        self,
        type: Type,
        base: Value | Operation,
        indices: Operands,
        padding: Value | Operation,
        mask: Value | Operation | None = None,
        *,
        permutation_map: AffineMapAttr | None = None,
        in_bounds: Sequence[bool] | None = None,
    ) -> None:
        fields = _layout(as_value(base).type, type, permutation_map, in_bounds)
        fields.update(base=base, indices=indices, padding=padding, mask=mask, result=type)
        CheckedOp.__init__(self, **fields)

    @self_contained
    def verify_op(self) -> None:
        """Check the indices, the map and the mask."""
        self._check(self.result, may_broadcast=True)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `%base[%i], %padding, %mask {attributes} : memref<8xf32>, vector<4xf32>`."""
        parser.set("base", parser.value())
        parser.set("indices", parser.values("[]"))
        parser.expect(",")
        parser.set("padding", parser.value())
        parser.set("result", cls._read_rest(parser, base_first=True)[1])

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        printer.write(" ", self.base, "[", self.indices, "], ", self.padding)
        self._write_rest(printer, self.result, self.base, self.result)


def _written(base: Type) -> list[Type]:
    return [base] if isinstance(base, RankedTensorType) else []


class TransferWrite(_Transfer, name="vector.transfer_write", traits=[accessing(Effect.WRITE)]):
    """Writes a vector, but for what is out of bounds or masked off. A tensor gives a result."""

    value: Value = operand(VectorType)
    base: Value = operand(MEMREF_OR_TENSOR)
    indices: Values = operand(index)
    mask: Value | None = operand(is_mask, default=None)
    results: Results = results(RankedTensorType)

    def __init__(
        self,
        value: Value | Operation,
        base: Value | Operation,
        indices: Operands,
        mask: Value | Operation | None = None,
        *,
        permutation_map: AffineMapAttr | None = None,
        in_bounds: Sequence[bool] | None = None,
    ) -> None:
        type = as_value(base).type
        fields = _layout(type, as_value(value).type, permutation_map, in_bounds)
        fields.update(value=value, base=base, indices=indices, mask=mask, results=_written(type))
        CheckedOp.__init__(self, **fields)

    @self_contained
    def verify_op(self) -> None:
        """Check the indices, the map, the mask and the result."""
        is_of_nothing = not shape_of(self.base)
        self._check(self.value, may_broadcast=is_of_nothing)
        require(
            types_of(self.results) == _written(self.base.type),
            "expects a result of the base's type, exactly if that is a tensor",
        )

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `%vector, %base[%i], %mask {attributes} : vector<4xf32>, memref<8xf32>`."""
        value = parser.value()
        parser.expect(",")
        parser.set("base", parser.value())
        parser.set("indices", parser.values("[]"))
        base, vector = cls._read_rest(parser, base_first=False)
        parser.set("value", value, vector)
        parser.set("results", _written(base))

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        printer.write(" ", self.value, ", ", self.base, "[", self.indices, "]")
        self._write_rest(printer, self.value, self.value, self.base)
