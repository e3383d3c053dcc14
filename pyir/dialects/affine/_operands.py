"""The operands of affine maps: how they are written, which are allowed, and folding constants."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

from pyir.analysis import effects, is_speculatable
from pyir.dialects._affine_maps import input_position, parts_of, substitute
from pyir.errors import VerificationError
from pyir.ir import (
    AffineExpr,
    AffineMapAttr,
    FixedOperands,
    InlinedOnlyAtTopLevel,
    IntegerSetAttr,
    Operation,
    Region,
    Value,
    index,
)
from pyir.text import OpParser, OpPrinter, ValueName, read_affine_expression

MapOrSet: TypeAlias = AffineMapAttr | IntegerSetAttr
_T = TypeVar("_T")


def input_count(map: MapOrSet) -> int:
    return map.num_dims + map.num_symbols


def read_list(parser: OpParser, brackets: str, read_item: Callable[[], _T]) -> list[_T]:
    parser.expect(brackets[0])
    items: list[_T] = []
    while not parser.accept(brackets[1]):
        if items:
            parser.expect(",")
        items.append(read_item())
    return items


def read_operands(parser: OpParser, map: MapOrSet) -> list[ValueName]:
    """Read `(%dims)[%symbols]`."""
    start = parser.position
    dims = parser.values("()")
    symbols = parser.values("[]") if parser.peek("[") else []
    if len(dims) + len(symbols) != input_count(map):
        message = f"expected {map.num_dims} dimensions and {map.num_symbols} symbols"
        raise parser.error(message, start)
    return dims + symbols


def write_operands(printer: OpPrinter, map: MapOrSet, operands: Sequence[Value]) -> None:
    printer.write(map, "(", operands[: map.num_dims], ")")
    if map.num_symbols:
        printer.write("[", operands[map.num_dims :], "]")


class ExpressionReader:
    """Reads expressions over values, such as `%i + symbol(%n)`, and numbers the values."""

    def __init__(self, parser: OpParser) -> None:
        self._parser = parser
        self._dims: dict[ValueName, int] = {}
        self._symbols: dict[ValueName, int] = {}
        self._seen: dict[ValueName, AffineExpr] = {}

    def expressions(self, brackets: str) -> list[AffineExpr]:
        """Read a list, in which a value is a dimension or a symbol as its first mention says."""
        self._seen = {}
        return read_list(
            self._parser, brackets, lambda: read_affine_expression(self._parser, self._input)
        )

    def expression(self) -> AffineExpr:
        self._seen = {}
        return read_affine_expression(self._parser, self._input)

    def finish(self, results: Sequence[AffineExpr]) -> tuple[AffineMapAttr, list[ValueName]]:
        """The map with these results, and its operands."""
        map = AffineMapAttr(len(self._dims), len(self._symbols), results)
        return map, [*self._dims, *self._symbols]

    def _input(self) -> AffineExpr:
        if is_symbol := self._parser.accept("symbol"):
            self._parser.expect("(")
        name = self._parser.value()
        if is_symbol:
            self._parser.expect(")")
        if name not in self._seen:
            known = self._symbols if is_symbol else self._dims
            position = known.setdefault(name, len(known))
            self._seen[name] = (AffineExpr.symbol if is_symbol else AffineExpr.dim)(position)
        return self._seen[name]


def read_subscripts(parser: OpParser) -> tuple[AffineMapAttr, list[ValueName]]:
    """Read `[%i + 1, symbol(%n)]`."""
    reader = ExpressionReader(parser)
    return reader.finish(reader.expressions("[]"))


def spelled(
    expressions: Sequence[AffineExpr], num_dims: int, operands: Sequence[Value]
) -> list[str | Value]:
    """The pieces of the expressions' text, with the operands in place of `d0` and `s0`."""
    pieces: list[str | Value] = []
    for position, piece in enumerate(re.split(r"\b([ds]\d+)", ", ".join(map(str, expressions)))):
        if position % 2 == 0:
            pieces.append(piece)
        elif piece[0] == "d":
            pieces.append(operands[int(piece[1:])])
        else:
            pieces += "symbol(", operands[num_dims + int(piece[1:])], ")"
    return pieces


def can_be_spelled(map: AffineMapAttr, operands: Sequence[Value]) -> bool:
    """In one list of expressions, MLIR takes a second `%0#1` or `%0#2` for the same plain `%0`."""
    if not any(op and len(op.results) > 1 for op in [each.defining_op for each in operands]):
        return True
    pieces = spelled(map.results, map.num_dims, operands)
    sources = [piece.defining_op for piece in pieces if isinstance(piece, Value)]
    groups = [op for op in sources if op is not None and len(op.results) > 1]
    return len(set(groups)) == len(groups)


def write_subscripts(printer: OpPrinter, map: AffineMapAttr, operands: Sequence[Value]) -> None:
    printer.write("[", *spelled(map.results, map.num_dims, operands), "]")


# The ops of these dialects are known not to start an affine scope, as a function does.
_NO_SCOPES = ("affine.", "linalg.", "memref.", "scf.", "tensor.", "vector.")
_SIZES = ("memref.dim", "tensor.dim")
_COUNTING = ("affine.for", "affine.parallel")
_DERIVING = ("affine.apply", "affine.delinearize_index", "affine.linearize_index")
# The search gives up there, and accepts the value, so that verifying takes linear time.
_MOST_VISITED = 32


def _is_top_level(region: Region | None) -> bool:
    return region is None or not region.parent_op.name.startswith(_NO_SCOPES)


def _is_in_inner_cfg(op: Operation) -> bool:
    """Only at the top level is the argument of a branch's target a symbol."""
    region = op.parent_region
    while region is not None and not _is_top_level(region):
        if len(region.blocks) > 1:
            return True
        region = region.parent_op.parent_region
    return False


TAKES_SYMBOLS = (InlinedOnlyAtTopLevel, FixedOperands(when=_is_in_inner_cfg))


def _computes_from_indices(op: Operation) -> bool:
    is_safe = op.name.startswith("affine.") or is_speculatable(op)
    return is_safe and not effects(op) and all(each.type is index for each in op.operands)


def _is_allowed(value: Value, as_dimension: bool) -> bool:
    """A symbol is fixed throughout the function's loops. A dimension may also count with them."""
    pending = [(value, as_dimension)]
    for _ in range(_MOST_VISITED):
        if not pending:
            break
        value, may_count = pending.pop()
        region, op = value.parent_region, value.defining_op
        if region is None or _is_top_level(region):
            continue
        if op is None:
            if not may_count or region.parent_op.name not in _COUNTING:
                return False
        elif op.name not in _SIZES:
            if op.is_registered and not _computes_from_indices(op):
                return False
            pending += [(each, may_count and op.name in _DERIVING) for each in op.operands]
    return True


def check_count(map: MapOrSet, operands: Sequence[Value]) -> None:
    if len(operands) != input_count(map):
        raise VerificationError(f"has {len(operands)} operands for the inputs of {map}")


def check_operands(map: MapOrSet, operands: Sequence[Value], *, strict: bool = True) -> None:
    """Require an index for each input. Unless `strict`, a dimension will do for a symbol."""
    check_count(map, operands)
    for position, value in enumerate(operands):
        if value.type is not index:
            raise VerificationError(f"expects operands of type 'index', but has '{value.type}'")
        as_dimension = position < map.num_dims or not strict
        if not _is_allowed(value, as_dimension):
            role = "an affine dimension" if as_dimension else "an affine symbol"
            raise VerificationError(f"has an operand that cannot be {role}")


def _expressions_of(map: MapOrSet) -> Sequence[AffineExpr]:
    return map.results if isinstance(map, AffineMapAttr) else map.constraints


def _without_constants(
    map: MapOrSet, operands: Sequence[Value]
) -> tuple[MapOrSet, tuple[Value, ...]]:
    """The same function, with constant operands written into it, and unused ones left out."""
    numbers = [value.constant for value in operands]
    inputs = _inputs(map.num_dims, map.num_symbols)
    for position, number in enumerate(numbers):
        if isinstance(number, int):
            inputs[position] = AffineExpr.constant(number)
    expressions = substitute(_expressions_of(map), map.num_dims, inputs)
    leaves = [part for part in parts_of(expressions) if part.kind in ("dim", "symbol")]
    used = sorted(input_position(leaf, map.num_dims) for leaf in leaves)
    dims = sum(position < map.num_dims for position in used)
    for position, renumbered in zip(used, _inputs(dims, len(used) - dims), strict=True):
        inputs[position] = renumbered
    expressions = substitute(expressions, map.num_dims, inputs)
    kept = tuple(operands[position] for position in used)
    if isinstance(map, AffineMapAttr):
        return AffineMapAttr(dims, len(used) - dims, expressions), kept
    return IntegerSetAttr(dims, len(used) - dims, expressions, map.is_equality), kept


def _inputs(num_dims: int, num_symbols: int) -> list[AffineExpr]:
    return [*map(AffineExpr.dim, range(num_dims)), *map(AffineExpr.symbol, range(num_symbols))]


def fold_constants(op: Operation, map_field: str, operands_field: str) -> None:
    """Write the constant operands of one of the op's maps into that map."""
    operands = getattr(op, operands_field)
    map, kept = _without_constants(getattr(op, map_field), operands)
    if len(kept) < len(operands):
        setattr(op, map_field, map)
        setattr(op, operands_field, kept)
