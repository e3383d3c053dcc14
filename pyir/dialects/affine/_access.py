"""The ops that touch memory at subscripts that an affine map computes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pyir.dialects._affine_maps import evaluate, input_position, numbers_for
from pyir.dialects._shapes import check_same_elements, element_of, require, shape_of
from pyir.dialects._structure import Operands, as_value
from pyir.dialects.affine._operands import (
    TAKES_SYMBOLS,
    can_be_spelled,
    check_operands,
    fold_constants,
    input_count,
    read_subscripts,
    write_subscripts,
)
from pyir.errors import VerificationError
from pyir.ir import (
    AffineExpr,
    AffineMapAttr,
    Extent,
    IntegerAttr,
    Loads,
    MemRefType,
    Op,
    Operation,
    Reads,
    Result,
    Stores,
    Type,
    Value,
    Values,
    VectorType,
    Writes,
    attribute,
    i32,
    index,
    operand,
    result,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import is_constant

if TYPE_CHECKING:
    from pyir.interpreter import Buffer, Interpreter
    from pyir.text import OpParser, OpPrinter


def _check_subscripts(memref: Value, map: AffineMapAttr, indices: Sequence[Value]) -> None:
    if len(map.results) != len(shape_of(memref)):
        raise VerificationError(f"has {len(map.results)} subscripts for '{memref.type}'")
    check_operands(map, indices, strict=False)


def _map_for(memref: Value | Operation, map: AffineMapAttr | None) -> AffineMapAttr:
    return AffineMapAttr.identity(len(shape_of(as_value(memref)))) if map is None else map


def _linear_terms(map: AffineMapAttr) -> list[list[int] | None]:
    """For each result, the factor of each input and then a constant. None if it is not linear."""
    count = input_count(map)

    def leaf(part: AffineExpr) -> list[int] | None:
        if part.kind == "constant":
            return [0] * count + [part.value or 0]
        return [int(at == input_position(part, map.num_dims)) for at in range(count + 1)]

    def combine(kind: str, left: list[int] | None, right: list[int] | None) -> list[int] | None:
        if left is None or right is None:
            return None
        if kind == "+":
            return [a + b for a, b in zip(left, right, strict=True)]
        return [a * right[-1] for a in left] if kind == "*" and not any(right[:-1]) else None

    return evaluate(map.results, leaf, combine)


def _extent(op: Any, plain: Extent | None) -> Extent | None:
    """The cell that the subscripts choose. `plain` is that of the indices without a map."""
    map, type = op.map, op.memref.type
    if map.is_identity and not map.num_symbols:
        return plain
    total, stride = [0] * (input_count(map) + 1), 1
    for size, terms in zip(type.shape[::-1], _linear_terms(map)[::-1], strict=False):
        if size is None or terms is None or type.layout is not None:
            return Extent(size=None, offset=None, strides=[None] * input_count(map))
        total = [sum_ + stride * term for sum_, term in zip(total, terms, strict=True)]
        stride *= size
    if any(abs(number) >> 62 for number in total):
        return Extent(size=None, offset=None, strides=[None] * input_count(map))
    return Extent(offset=total[-1], strides=total[:-1])


class _MappedLoad(Loads):
    def extent(self, op: Operation) -> Extent | None:
        return _extent(op, super().extent(op))


class _MappedStore(Stores):
    def extent(self, op: Operation) -> Extent | None:
        return _extent(op, super().extent(op))


class _Stored(Op):
    value: Value


class _Access(Op, traits=TAKES_SYMBOLS):
    """The subscripts are the results of `map`, whose inputs are the `indices`."""

    memref: Value = operand(MemRefType)
    indices: Values = operand(index)
    map: AffineMapAttr

    def verify_op(self) -> None:
        """Check the map against the memref and the indices."""
        _check_subscripts(self.memref, self.map, self.indices)

    @classmethod
    def parse_subscripts(cls, parser: OpParser) -> None:
        """Read `[%i + 1, symbol(%n)]`."""
        map, names = read_subscripts(parser)
        parser.set("map", map)
        parser.set("indices", names)

    @self_contained
    def print_subscripts(self, printer: OpPrinter) -> None:
        """Write what `parse_subscripts` reads."""
        write_subscripts(printer, self.map, self.indices)

    def fits_syntax(self) -> bool:
        """Whether MLIR could read the subscripts back."""
        return can_be_spelled(self.map, self.indices)

    def _subscripts(self, indices: Sequence[int]) -> tuple[int, ...]:
        return tuple(numbers_for(self.map.results, self.map.num_dims, indices))

    @folder(when=is_constant("indices"))
    def fold(self) -> None:
        """Write constant indices into the map."""
        fold_constants(self, "map", "indices")


_ELEMENT = "$memref `` custom<Subscripts>($indices, $map)"


class Load(_Access, name="affine.load", traits=[_MappedLoad("memref", "indices")]):
    """Reads one element: `Load(memref, [i, j])`, or `Load(memref, [i], map)`."""

    result = result(like="memref", transform=element_of)

    syntax = f"{_ELEMENT} attr-dict `:` type($memref)"

    def __init__(
        self, memref: Value | Operation, indices: Operands = (), map: AffineMapAttr | None = None
    ) -> None:
        Op.__init__(self, memref, indices, _map_for(memref, map))

    def interpret(self, interpreter: Interpreter, memref: Buffer, *indices: int) -> Any:
        """Read the element."""
        return memref[self._subscripts(indices)]


class Store(
    _Access, _Stored, name="affine.store", traits=[_MappedStore("value", "memref", "indices")]
):
    """Writes one element: `Store(value, memref, [i, j])`, or `Store(value, memref, [i], map)`."""

    value: Value = operand(like="memref", transform=element_of)

    syntax = f"$value `,` {_ELEMENT} attr-dict `:` type($memref)"

    def __init__(
        self,
        value: Value | Operation,
        memref: Value | Operation,
        indices: Operands = (),
        map: AffineMapAttr | None = None,
    ) -> None:
        Op.__init__(self, value, memref, indices, _map_for(memref, map))

    def interpret(
        self, interpreter: Interpreter, value: Any, memref: Buffer, *indices: int
    ) -> None:
        """Write the element."""
        memref[self._subscripts(indices)] = value


def _has_rank(type: Type) -> bool:
    """A vector with at least one dimension."""
    return isinstance(type, VectorType) and bool(type.shape)


class VectorLoad(_Access, name="affine.vector_load", traits=[Reads]):
    """Reads a vector that starts at an element: `VectorLoad(type, memref, [i, j])`."""

    result: Result = result(_has_rank)

    syntax = f"{_ELEMENT} attr-dict `:` type($memref) `,` type($result)"

    def __init__(
        self,
        type: Type,
        memref: Value | Operation,
        indices: Operands = (),
        map: AffineMapAttr | None = None,
    ) -> None:
        Op.__init__(self, memref, indices, _map_for(memref, map), type)

    def verify_op(self) -> None:
        """Check the subscripts and the element type."""
        super().verify_op()
        check_same_elements(self.memref, self.result)


class VectorStore(_Access, _Stored, name="affine.vector_store", traits=[Writes]):
    """Writes a vector that starts at an element: `VectorStore(vector, memref, [i, j])`."""

    value: Value = operand(_has_rank)

    syntax = f"$value `,` {_ELEMENT} attr-dict `:` type($memref) `,` type($value)"

    def __init__(
        self,
        value: Value | Operation,
        memref: Value | Operation,
        indices: Operands = (),
        map: AffineMapAttr | None = None,
    ) -> None:
        Op.__init__(self, value, memref, indices, _map_for(memref, map))

    def verify_op(self) -> None:
        """Check the subscripts and the element type."""
        super().verify_op()
        check_same_elements(self.memref, self.value)


def _is_locality(hint: IntegerAttr) -> bool:
    """A number from 0 to 3."""
    return 0 <= hint.value <= 3


def _read_choice(parser: OpParser, true: str, false: str) -> bool:
    parser.expect(",")
    if not (parser.peek(true) or parser.peek(false)):
        raise parser.error(f"expected '{true}' or '{false}'")
    return parser.keyword() == true


class Prefetch(_Access, name="affine.prefetch", traits=[Writes]):
    """Asks for an element to be cached. Locality goes from 0 (none) to 3 (keep it)."""

    is_write: bool = attribute(name="isWrite", kw_only=True)
    locality_hint: int = attribute(i32, name="localityHint", check=_is_locality, kw_only=True)
    is_data_cache: bool = attribute(name="isDataCache", kw_only=True)

    syntax = (
        f"{_ELEMENT} `` custom<Hints>($is_write, $locality_hint, $is_data_cache) "
        "attr-dict `:` type($memref)"
    )

    @classmethod
    def parse_hints(cls, parser: OpParser) -> None:
        """Read `, read, locality<3>, data`."""
        parser.set("is_write", _read_choice(parser, "write", "read"))
        for token in ",", "locality", "<":
            parser.expect(token)
        parser.set("locality_hint", parser.integer())
        parser.expect(">")
        parser.set("is_data_cache", _read_choice(parser, "data", "instr"))

    @self_contained
    def print_hints(self, printer: OpPrinter) -> None:
        """Write what `parse_hints` reads."""
        access = "write" if self.is_write else "read"
        cache = "data" if self.is_data_cache else "instr"
        printer.write(f", {access}, locality<{self.locality_hint}>, {cache}")


class Place(NamedTuple):
    """An element of a memref."""

    memref: Value
    map: AffineMapAttr
    indices: Sequence[Value]


class _Transfer(Op, traits=TAKES_SYMBOLS):
    """As in MLIR, the maps are plain attributes, and say where each part of the operands ends."""

    values: Values

    _map_names: tuple[str, ...] = ()
    _counts: tuple[int, ...] = ()

    def _build(self, places: Sequence[Any], sizes: Operands) -> None:
        maps = [_map_for(memref, map) for memref, _, map in places]
        located = [value for memref, indices, _ in places for value in (memref, *indices)]
        Op.__init__(self, [*located, *sizes])
        self.attributes.update(zip(self._map_names, maps, strict=True))

    def _parts(self) -> tuple[list[Place], Sequence[Value]]:
        """The elements that the op names, and the operands after them."""
        rest, places = self.values[:], []
        for name in self._map_names:
            map = self.attributes.get(name)
            if not isinstance(map, AffineMapAttr):
                raise VerificationError(f"expects an affine map as its attribute '{name}'")
            end = 1 + input_count(map)
            if len(rest) < end or not isinstance(rest[0].type, MemRefType):
                raise VerificationError(f"expects a memref and the inputs of '{name}'")
            places.append(Place(rest[0], map, rest[1:end]))
            rest = rest[end:]
        return places, rest

    def verify_op(self) -> None:
        """Check the number and the types of the operands."""
        places, sizes = self._parts()
        for place in places:
            check_operands(place.map, place.indices, strict=False)
        require(len(sizes) in self._counts, "has the wrong number of operands")

    def fits_syntax(self) -> bool:
        """MLIR reads neither the types of the sizes nor further attributes."""
        places, sizes = self._parts()
        return (
            all(size.type is index for size in sizes)
            and len(self.attributes) == len(places)
            and all(can_be_spelled(place.map, place.indices) for place in places)
        )

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `%memref[%i], ..., %count : memref<4xf32>, ...`."""
        groups = []
        for name in cls._map_names:
            memref = parser.value()
            map, indices = read_subscripts(parser)
            parser.add_attributes({name: map})
            parser.expect(",")
            groups.append([memref, *indices])
        sizes = [parser.value()]
        if parser.accept(","):
            sizes += parser.values()
        parser.attr_dict()
        parser.expect(":")
        memref_types = parser.types()
        if len(memref_types) != len(groups):
            raise parser.error(f"expected {len(groups)} types")
        types: list[Type] = []
        for group, type in zip(groups, memref_types, strict=True):
            types += type, *[index] * (len(group) - 1)
        names = [name for group in groups for name in group]
        parser.set("values", names + sizes, types + [index] * len(sizes))

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        places, sizes = self._parts()
        for place in places:
            printer.write(" ", place.memref)
            write_subscripts(printer, place.map, place.indices)
            printer.write(",")
        printer.write(" ", sizes)
        printer.write(" : ", [place.memref.type for place in places])


class DmaStart(_Transfer, name="affine.dma_start"):
    """Starts to copy `count` elements. `strides` is nothing, or a stride and a count per stride."""

    _map_names = ("src_map", "dst_map", "tag_map")
    _counts = (1, 3)

    def __init__(
        self,
        source: Value | Operation,
        source_indices: Operands,
        target: Value | Operation,
        target_indices: Operands,
        count: Value | Operation,
        tag: Value | Operation,
        tag_indices: Operands,
        strides: Operands = (),
        *,
        source_map: AffineMapAttr | None = None,
        target_map: AffineMapAttr | None = None,
        tag_map: AffineMapAttr | None = None,
    ) -> None:
        ends = (source, source_indices, source_map), (target, target_indices, target_map)
        self._build([*ends, (tag, tag_indices, tag_map)], [count, *strides])


class DmaWait(_Transfer, name="affine.dma_wait"):
    """Waits until the copy of `count` elements that has this tag is done."""

    _map_names = ("tag_map",)
    _counts = (1,)

    def __init__(
        self,
        tag: Value | Operation,
        tag_indices: Operands,
        count: Value | Operation,
        *,
        tag_map: AffineMapAttr | None = None,
    ) -> None:
        self._build([(tag, tag_indices, tag_map)], [count])
