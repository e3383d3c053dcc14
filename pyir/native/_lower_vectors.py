"""Lower the vector dialect, for vectors of fixed size. A vector has become one for each row.

Most ops are written out lane by lane, which LLVM's optimiser turns back into shuffles.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import product
from typing import Any

from pyir.ir import FloatType, IntegerAttr, MemRefType, Operation, Value, VectorType, i1, i32, i64
from pyir.native import _build as build
from pyir.native._build import Number, compare, constant, make, plus, same, select, value_of
from pyir.native._context import Context
from pyir.native._descriptors import Descriptor
from pyir.rewrite import CannotConvert, Operands, conversion

MOST_LANES = 1 << 14
_DYNAMIC = -(1 << 63)
_Place = tuple[int, ...]
_Lanes = dict[_Place, Value]
_COMBINERS = {
    "minui": "intr.umin", "minsi": "intr.smin", "minnumf": "intr.minnum",
    "maxui": "intr.umax", "maxsi": "intr.smax", "maxnumf": "intr.maxnum",
    "minimumf": "intr.minimum", "maximumf": "intr.maximum",
}  # fmt: skip


def _places(shape: Sequence[int]) -> Iterator[_Place]:
    if VectorType(shape, i1).num_elements > MOST_LANES:
        raise CannotConvert(f"it works on more than {MOST_LANES} lanes")
    return product(*map(range, shape))


def _shape(value: Value) -> _Place:
    if any(getattr(value.type, "scalable_dims", ())):
        raise CannotConvert("scalable vectors are not supported")
    return getattr(value.type, "shape", ())


class _Lowering:
    """One op. Each public method lowers the ops of that name."""

    def __init__(self, op: Operation, operands: Operands, context: Context) -> None:
        self._op: Any = op
        self._operands, self._types = operands, context.types
        for value in (*op.operands, *op.results):
            _shape(value)

    def _lanes(self, value: Value) -> _Lanes:
        rows = self._operands.of([value])
        if not isinstance(value.type, VectorType):
            return {(): rows[0]}
        places, element = list(_places(value.type.shape)), build.element_of(rows[0].type)
        positions = [constant(at) for at in range(len(places) // len(rows))]
        lanes = [make("extractelement", [row, at], element) for row in rows for at in positions]
        return dict(zip(places, lanes, strict=True))

    def _assemble(self, lanes: Iterable[Value], result: Value | None = None) -> tuple[Value, ...]:
        type, remaining = (result or self._op.results[0]).type, iter(lanes)
        if not isinstance(type, VectorType):
            return (next(remaining),)
        return tuple(_row(each, remaining) for each in self._types.convert(type))

    def _each(self, lane: Callable[[_Place], Value]) -> tuple[Value, ...]:
        return self._assemble(map(lane, _places(_shape(self._op.results[0]))))

    def _numbers(self, name: str) -> list[int]:
        return list(self._op.properties[name].to_python())

    def _combine(self, left: Value, right: Value, kind: str = "") -> Value:
        kind = kind or str(self._op.properties.get("kind", "<add>")).partition("<")[2][:-1]
        return same(
            _COMBINERS.get(kind) or "f" * isinstance(left.type, FloatType) + kind, left, right
        )

    def broadcast(self) -> object:
        shape, lanes = _shape(self._op.source), self._lanes(self._op.source)
        return self._each(
            lambda place: lanes[tuple(map(int.__mod__, place[len(place) - len(shape) :], shape))]
        )

    def shape_cast(self) -> object:
        return self._assemble(self._lanes(self._op.source).values())

    def from_elements(self) -> object:
        return self._assemble(self._operands.flat)

    def to_elements(self) -> object:
        return list(self._lanes(self._op.source).values())

    def step(self) -> object:
        return self._each(lambda place: constant(place[0]))

    def bitcast(self) -> object:
        pairs = zip(self._operands.flat, self._types.convert(self._op.result.type), strict=True)
        return [make("bitcast", [row], type) for row, type in pairs]

    def fma(self) -> object:
        return [same("intr.fma", *rows) for rows in zip(*self._operands.groups, strict=True)]

    def transpose(self) -> object:
        lanes, order = self._lanes(self._op.source), self._numbers("permutation")
        moved = {tuple(place[at] for at in order): lane for place, lane in lanes.items()}
        return self._each(moved.__getitem__)

    def shuffle(self) -> object:
        first, second, mask = (
            self._lanes(self._op.v1),
            self._lanes(self._op.v2),
            self._numbers("mask"),
        )
        lanes, rows = [*first.values(), *second.values()], (*_shape(self._op.v1), 1)[0]
        size = len(first) // rows
        return self._assemble(lanes[max(row, 0) * size + at] for row in mask for at in range(size))

    def interleave(self) -> object:
        sides = (self._lanes(each).values() for each in self._op.operands)
        return self._assemble(lane for pair in zip(*sides, strict=True) for lane in pair)

    def deinterleave(self) -> object:
        lanes = list(self._lanes(self._op.source).values())
        return [self._assemble(lanes[at::2], each) for at, each in enumerate(self._op.results)]

    def _chosen(self, shape: _Place) -> Iterator[tuple[_Place, Value | None]]:
        """Each place that the op's position may be, with the condition under which it is."""
        dynamic = iter(self._operands.dynamic_position)
        position = [
            next(dynamic) if n == _DYNAMIC else max(n, 0) for n in self._numbers("static_position")
        ]
        choices = [
            range(n) if isinstance(p, Value) else [p] for p, n in zip(position, shape, strict=False)
        ]
        for place in product(*choices):
            tests = [
                compare("eq", p, n)
                for p, n in zip(position, place, strict=True)
                if isinstance(p, Value)
            ]
            yield place, reduce(lambda a, b: same("and", a, b), tests) if tests else None

    def _row_and_lane(self, whole: Value) -> tuple[int, Value] | None:
        """Where the position is, if it names one element by constants."""
        shape, position = _shape(whole), [max(n, 0) for n in self._numbers("static_position")]
        if self._op.dynamic_position or not 0 < len(position) == len(shape):
            return None
        row = 0
        for size, at in zip(shape[:-1], position, strict=False):
            row = row * size + at
        return row, constant(position[-1])

    def extract(self) -> object:
        if place := self._row_and_lane(self._op.source):
            row = self._operands.of([self._op.source])[place[0]]
            lane = make("extractelement", [row, place[1]], build.element_of(row.type))
            return self._assemble([lane])
        lanes, shape = self._lanes(self._op.source), _shape(self._op.source)
        found: list[Value] = []
        for start, test in self._chosen(shape):
            part = [lanes[start + rest] for rest in _places(shape[len(start) :])]
            found = [*map(select, [test] * len(part), part, found)] if found and test else part
        return self._assemble(found)

    def insert(self) -> object:
        new = list(self._lanes(self._op.value).values())
        if found := self._row_and_lane(self._op.dest):
            (at, lane_number), rows = found, list(self._operands.of([self._op.dest]))
            rows[at] = make("insertelement", [rows[at], *new, lane_number], rows[at].type)
            return tuple(rows)
        lanes, shape = self._lanes(self._op.dest), _shape(self._op.dest)
        for start, test in self._chosen(shape):
            for rest, lane in zip(_places(shape[len(start) :]), new, strict=True):
                lanes[start + rest] = (
                    lane if test is None else select(test, lane, lanes[start + rest])
                )
        return self._assemble(lanes.values())

    def extract_strided_slice(self) -> object:
        lanes, offsets = self._lanes(self._op.source), self._numbers("offsets")
        return self._each(
            lambda place: lanes[tuple(map(int.__add__, place, offsets + [0] * len(place)))]
        )

    def insert_strided_slice(self) -> object:
        lanes, offsets = self._lanes(self._op.dest), self._numbers("offsets")
        for place, lane in self._lanes(self._op.value).items():
            padded = (0,) * (len(offsets) - len(place)) + place
            lanes[tuple(map(int.__add__, padded, offsets))] = lane
        return self._assemble(lanes.values())

    def constant_mask(self) -> object:
        sizes = self._numbers("mask_dim_sizes")
        return self._each(lambda place: constant(all(map(int.__lt__, place or (0,), sizes)), i1))

    def create_mask(self) -> object:
        sizes = self._operands.flat
        return self._each(
            lambda place: _all(
                compare("sgt", n, at) for n, at in zip(sizes, place or (0,), strict=True)
            )
        )

    def reduction(self) -> object:
        lanes = self._lanes(self._op.vector).values()
        return reduce(self._combine, [*self._operands.flat[1:], *lanes])

    def multi_reduction(self) -> object:
        totals, reduced = self._lanes(self._op.acc), self._numbers("reduction_dims")
        for place, lane in self._lanes(self._op.source).items():
            kept = tuple(at for dimension, at in enumerate(place) if dimension not in reduced)
            totals[kept] = self._combine(totals[kept], lane)
        return self._assemble(totals.values())

    def scan(self) -> object:
        properties, lanes = self._op.properties, self._lanes(self._op.source)
        dimension, initial = properties["reduction_dim"].value, self._lanes(self._op.initial_value)
        found: _Lanes = {}
        last: _Lanes = {}
        for place in lanes:
            kept, at = place[:dimension] + place[dimension + 1 :], place[dimension]
            if properties["inclusive"].value:
                lane = self._combine(last[kept], lanes[place]) if at else lanes[place]
            else:
                before = *place[:dimension], at - 1, *place[dimension + 1 :]
                lane = self._combine(last[kept], lanes[before]) if at else initial[kept]
            found[place] = last[kept] = lane
        return [self._assemble(found.values()), self._assemble(last.values(), self._op.results[1])]

    def outerproduct(self) -> object:
        left, right = self._lanes(self._op.lhs), self._lanes(self._op.rhs)
        lanes = [self._combine(a, b, "mul") for a in left.values() for b in right.values()]
        if len(self._op.operands) > 2:
            lanes = [*map(self._combine, lanes, self._lanes(self._op.operands[2]).values())]
        return self._assemble(lanes)

    def contract(self) -> object:
        maps = [
            [each.value for each in map.results] for map in self._op.properties["indexing_maps"]
        ]
        left, right, totals = map(self._lanes, self._op.operands)
        sizes: dict[int, int] = {}
        for dimensions, value in zip(maps, self._op.operands, strict=True):
            sizes.update(zip(dimensions, _shape(value), strict=True))
        for point in _places([sizes[at] for at in sorted(sizes)]):
            a, b, c = (tuple(point[at] for at in dimensions) for dimensions in maps)
            type = totals[c].type
            extension = "fpext" if isinstance(type, FloatType) else "sext"
            factors = [build.resize(each, type, extension) for each in (left[a], right[b])]
            totals[c] = self._combine(totals[c], self._combine(factors[0], factors[1], "mul"))
        return self._assemble(totals.values())

    def _memory(self) -> tuple[Descriptor, list[Number], Any]:
        """The memref, the indices where the access starts, and the type of an element."""
        type = self._op.base.type
        if not isinstance(type, MemRefType):
            raise CannotConvert("it works on a tensor, which must be bufferized first")
        indices = (
            self._operands.offsets
            if self._op.name in ("vector.gather", "vector.scatter")
            else self._operands.indices
        )
        return (
            Descriptor(type, self._operands.of([self._op.base])),
            [*indices],
            self._types.storage(type.element_type),
        )

    def _rows(self, vector: Value) -> Iterator[tuple[Value, Any, int]]:
        """The address, the type and the alignment of each row of a contiguous access."""
        memory, start, element = self._memory()
        if isinstance(memory.type.element_type, VectorType):
            raise CannotConvert("the elements of its memref are vectors")
        alignment, types = self._types.layout.alignment(element), self._types.convert(vector.type)
        if build.element_of(types[0]) is i1:
            raise CannotConvert("a vector of i1 is packed, unlike a memref of them")
        for place, type in zip(_places(_shape(vector)[:-1]), types, strict=True):
            steps = [0] * len(start) + [*place, 0]
            indices = [*map(plus, start, steps[len(steps) - len(start) :])]
            yield memory.address(indices, self._types), type, alignment

    def load(self) -> object:
        return [
            make("load", [at], type, alignment=n) for at, type, n in self._rows(self._op.result)
        ]

    def store(self) -> object:
        for row, (at, _, n) in zip(
            self._operands.groups[0], self._rows(self._op.value), strict=True
        ):
            build.do("store", row, at, alignment=n)
        return ()

    def _masked(
        self,
        name: str,
        places: Iterable[tuple[Value, Any, int]],
        masks: Sequence[Value],
        rows: Sequence[Value],
    ) -> list[Value]:
        """Read with `rows` for the lanes that are off, or write `rows`."""
        made = []
        for (address, type, size), mask, row in zip(places, masks, rows, strict=True):
            hints = (
                {}
                if name in ("expandload", "compressstore")
                else {"alignment": IntegerAttr(size, i32)}
            )
            if self._op.results:
                made.append(make(f"intr.masked.{name}", [address, mask, row], type, **hints))
            else:
                build.do(f"intr.masked.{name}", row, address, mask, **hints)
        return made

    def maskedload(self) -> object:
        op, of = self._op, self._operands.of
        vector, name = op.operands[-1], op.name.removeprefix("vector.").removeprefix("masked")
        return self._masked(name, self._rows(vector), of([op.mask]), of([vector]))

    maskedstore = expandload = compressstore = maskedload

    def _scattered(
        self, addresses: Iterable[Value], masks: Sequence[Value], rows: Sequence[Value]
    ) -> object:
        remaining, pointer = iter(addresses), self._operands.of([self._op.base])[0].type
        size = self._types.layout.alignment(build.element_of(rows[0].type))
        places = [
            (_row(build.shaped_like(row.type, pointer), remaining), row.type, size) for row in rows
        ]
        return self._masked("gather" if self._op.results else "scatter", places, masks, rows)

    def gather(self) -> object:
        (memory, start, _), op, of = self._memory(), self._op, self._operands.of
        steps = (build.resize(lane, i64) for lane in self._lanes(op.indices).values())
        addresses = [memory.address([*start[:-1], plus(start[-1], n)], self._types) for n in steps]
        return self._scattered(addresses, of([op.mask]), of([op.operands[-1]]))

    scatter = gather

    def transfer_read(self) -> object:
        (memory, start, _), op = self._memory(), self._op
        vector = op.results[0] if op.results else op.value
        if isinstance(memory.type.element_type, VectorType):
            raise CannotConvert("the elements of its memref are vectors")
        dimensions = [
            e.value if e.kind == "dim" else None for e in op.properties["permutation_map"].results
        ]
        is_inside, shape = op.properties["in_bounds"].to_python(), _shape(vector)
        is_plain = dimensions == [*range(len(start) - len(shape), len(start))] and all(is_inside)
        if is_plain and op.mask is None and memory.strides[-1:] == [1]:
            return self.load() if op.results else self.store()
        mask = {} if op.mask is None else self._lanes(op.mask)
        addresses, tests = [], []
        for place in _places(shape):
            steps = {d: at for d, at in zip(dimensions, place, strict=True) if d is not None}
            indices = [plus(index, steps.get(d, 0)) for d, index in enumerate(start)]
            unsure = [
                d
                for d, known in zip(dimensions, is_inside, strict=True)
                if not known and d is not None
            ]
            own = [compare("ult", value_of(indices[d]), value_of(memory.sizes[d])) for d in unsure]
            own += (
                [mask[tuple(steps[d] for d in sorted(steps)) or next(iter(mask))]] if mask else []
            )
            addresses.append(memory.address(indices, self._types))
            tests.append(_all(own))
        types, remaining = self._types.convert(vector.type), iter(tests)
        masks = [_row(build.shaped_like(type, i1), remaining) for type in types]
        if op.results:
            return self._scattered(addresses, masks, self._each(lambda _: self._operands.padding))
        return self._scattered(addresses, masks, self._operands.groups[0])

    transfer_write = transfer_read


def _row(type: Any, lanes: Iterator[Value]) -> Value:
    row = build.poison(type)
    for at in range(type.shape[0]):
        row = make("insertelement", [row, next(lanes), constant(at)], type)
    return row


def _all(tests: Iterable[Value]) -> Value:
    return reduce(lambda a, b: same("and", a, b), [*tests] or [constant(1, i1)])


@conversion(root="vector", benefit=2)
def lower_vector(op: Operation, operands: Operands, context: Context) -> object:
    name = op.name.removeprefix("vector.")
    if name.startswith("_") or not op.is_registered or not hasattr(_Lowering, name):
        raise CannotConvert("pyir has no lowering for it")
    if op.parent_op is not None and op.parent_op.name == "vector.mask":
        raise CannotConvert("it is under a mask")
    return getattr(_Lowering(op, operands, context), name)()
