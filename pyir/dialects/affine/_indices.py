"""The ops that compute indices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyir.dialects._affine_maps import input_position, may_trap, numbers_for
from pyir.dialects._checked import CheckedOp
from pyir.dialects._shapes import require
from pyir.dialects._structure import (
    DYNAMIC,
    Indices,
    Operands,
    check_indices,
    join_indices,
    split_indices,
)
from pyir.dialects.affine._operands import (
    TAKES_SYMBOLS,
    check_count,
    fold_constants,
    read_operands,
    write_operands,
)
from pyir.ir import (
    AffineMapAttr,
    BoolAttr,
    NoEffects,
    Operation,
    Pure,
    Results,
    SpeculatableIf,
    UnitAttr,
    Value,
    Values,
    attribute,
    index,
    operand,
    result,
    results,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.interpreter import Interpreter
    from pyir.text import OpParser, OpPrinter


class _Mapping(
    CheckedOp, traits=[NoEffects, SpeculatableIf(lambda op: not may_trap(op.map.results))]
):
    map: AffineMapAttr
    inputs: Values = operand(index, default=())
    result = result(index)

    def _choose(self, numbers: list[int]) -> int:
        return min(numbers)

    @self_contained
    def verify_op(self) -> None:
        """Check the map against the operands."""
        check_count(self.map, self.inputs)
        require(self.map.results, "expects a map with a result")

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `#map(%dims)[%symbols]`."""
        map = parser.attribute()
        if not isinstance(map, AffineMapAttr):
            raise parser.error("expected an affine map")
        parser.set("map", map)
        parser.set("inputs", read_operands(parser, map))
        parser.attr_dict()

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        printer.write(" ")
        write_operands(printer, self.map, self.inputs)
        printer.attr_dict("map")

    def interpret(self, interpreter: Interpreter, *inputs: int) -> int:
        """Evaluate the map."""
        return self._choose(numbers_for(self.map.results, self.map.num_dims, inputs))

    def fold(self) -> int | Value | None:
        """Write constants into the map, which may leave a constant or an operand."""
        fold_constants(self, "map", "inputs")
        found = set(self.map.results)
        if all(each.kind == "constant" for each in found):
            return self._choose([each.value or 0 for each in found])
        only = found.pop()
        if found or only.value is None:
            return None
        return self.inputs[input_position(only, self.map.num_dims)]


class Apply(_Mapping, name="affine.apply", traits=TAKES_SYMBOLS):
    """The one result of a map: `Apply(map, [i, n])`, with the dimensions before the symbols."""

    @self_contained
    def verify_op(self) -> None:
        """Check the map against the operands."""
        check_count(self.map, self.inputs)
        require(len(self.map.results) == 1, "expects a map with one result")


class Min(_Mapping, name="affine.min"):
    """The least of a map's results."""


class Max(_Mapping, name="affine.max"):
    """The greatest of a map's results."""

    def _choose(self, numbers: list[int]) -> int:
        return max(numbers)


_BASIS = 'custom<DynamicIndexList>($dynamic_basis, $static_basis, "()")'


def _check_basis(count: int, values: Sequence[Value], numbers: Sequence[int]) -> None:
    require(
        count - len(numbers) in (0, 1), "expects a basis with a size for each index but the first"
    )
    check_indices("basis sizes", len(numbers), values, numbers)


def _inner_sizes(basis: Sequence[int | Value], count: int) -> list[Any] | None:
    """The sizes of all but the first of `count` dimensions, if they are positive constants."""
    inner = basis[len(basis) - count + 1 :]
    sizes = [size if isinstance(size, int) else size.constant for size in inner]
    return sizes if all(isinstance(size, int) and size > 0 for size in sizes) else None


class DelinearizeIndex(
    CheckedOp,
    name="affine.delinearize_index",
    traits=[NoEffects, SpeculatableIf(lambda op: not op.dynamic_basis)],
):
    """Splits a row-major position into indices: `DelinearizeIndex(position, [4, n])`.

    The basis lists the sizes of the dimensions. With `has_outer_bound=False` it lacks the first.
    """

    linear_index: Value = operand(index)
    dynamic_basis: Values = operand(index)
    static_basis: Sequence[int]
    results: Results = results(index)

    syntax = f"$linear_index `into` {_BASIS} attr-dict `:` type($results)"

    def __init__(
        self, linear_index: Value | Operation, basis: Indices, *, has_outer_bound: bool = True
    ) -> None:
        values, numbers = split_indices(basis)
        count = len(numbers) + (not has_outer_bound)
        super().__init__(linear_index, values, numbers, [index] * count)

    @property
    def basis(self) -> tuple[int | Value, ...]:
        """The sizes of the dimensions."""
        return join_indices(self.dynamic_basis, self.static_basis)

    @self_contained
    def verify_op(self) -> None:
        """Check the basis against the results."""
        _check_basis(len(self.results), self.dynamic_basis, self.static_basis)
        require(all(n > 0 or n == DYNAMIC for n in self.static_basis), "expects a positive basis")

    def fold(self) -> list[int | Value] | None:
        """Split a constant. One index is the position itself."""
        if len(self.results) == 1:
            return [self.linear_index]
        rest, sizes = self.linear_index.constant, _inner_sizes(self.basis, len(self.results))
        if not isinstance(rest, int) or not sizes:
            return None
        indices: list[int | Value] = []
        for size in reversed(sizes):
            rest, last = divmod(rest, size)
            indices.append(last)
        return [rest, *reversed(indices)]


class LinearizeIndex(CheckedOp, name="affine.linearize_index", traits=[Pure]):
    """The row-major position of indices: `LinearizeIndex([i, j], [4, n])`.

    The basis may lack the first size. `disjoint` promises that each index is below its size.
    """

    indices: Values = operand(index)
    dynamic_basis: Values = operand(index)
    static_basis: Sequence[int]
    # MLIR stores this flag as `unit` or as `false`.
    flag: UnitAttr | BoolAttr = attribute(name="disjoint", default=BoolAttr(False))
    result = result(index)

    syntax = (
        f"`` custom<Flag>($flag) ` ` `[` $indices `]` `by` {_BASIS} attr-dict `:` type($result)"
    )

    def __init__(self, indices: Operands, basis: Indices, *, disjoint: bool = False) -> None:
        super().__init__(indices, *split_indices(basis), UnitAttr() if disjoint else False)

    @property
    def disjoint(self) -> bool:
        """Whether each index is promised to be below its size."""
        return self.flag is not BoolAttr(False)

    @classmethod
    def parse_flag(cls, parser: OpParser) -> None:
        """Read `disjoint`, if it is there."""
        parser.set("flag", UnitAttr() if parser.accept("disjoint") else False)

    @self_contained
    def print_flag(self, printer: OpPrinter) -> None:
        """Write what `parse_flag` reads."""
        printer.write(" disjoint" if self.disjoint else "")

    @property
    def basis(self) -> tuple[int | Value, ...]:
        """The sizes of the dimensions."""
        return join_indices(self.dynamic_basis, self.static_basis)

    @self_contained
    def verify_op(self) -> None:
        """Check the basis against the indices."""
        _check_basis(len(self.indices), self.dynamic_basis, self.static_basis)

    def fold(self) -> int | Value | None:
        """Join constants. One index is the position itself."""
        if len(self.indices) <= 1:
            return self.indices[0] if self.indices else 0
        numbers = [each.constant for each in self.indices]
        sizes = _inner_sizes(self.basis, len(numbers))
        if sizes is None or not all(isinstance(number, int) for number in numbers):
            return None
        position: int = numbers[0]
        for size, number in zip(sizes, numbers[1:], strict=True):
            position = position * size + number
        return position
