"""The canonicalizations of memref ops. Most move what is known from values into types."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from operator import itemgetter

from pyir.analysis import effects
from pyir.dialects import arith
from pyir.dialects._shapes import check_groups
from pyir.dialects._slices import LISTS, out_of_bounds
from pyir.dialects._structure import DYNAMIC, known_numbers, split_indices
from pyir.dialects.memref._access import Copy, Load, Store
from pyir.dialects.memref._allocation import (
    Alloc,
    Alloca,
    AllocaScope,
    Dealloc,
)
from pyir.dialects.memref._casts import Cast, are_cast_compatible, uncast
from pyir.dialects.memref._constraints import closes_ring, memref_type, ranked_type
from pyir.dialects.memref._layouts import (
    Groups,
    Sizes,
    collapsed_type,
    expanded_type,
    find_strides,
    has_identity_layout,
    is_rank_reduction,
    slice_overflows,
    slice_type,
    strided_like,
    strides_of,
)
from pyir.dialects.memref._queries import Dim, ExtractStridedMetadata, known_dimension, size_of
from pyir.dialects.memref._reshapes import CollapseShape, ExpandShape, Reshape, Transpose, View
from pyir.dialects.memref._slices import ReinterpretCast, SubView
from pyir.errors import VerificationError
from pyir.ir import (
    Attribute,
    DenseArrayAttr,
    DictionaryAttr,
    Effect,
    IntegerAttr,
    MemRefType,
    Op,
    Operation,
    Value,
    i32,
    i64,
    index,
)
from pyir.rewrite import Rewriter, pattern
from pyir.rewrite.guards import (
    defined_by,
    is_constant,
    is_empty,
    only_used_by,
    same_type,
)


def _only_accesses(user: Operation, memref: Value) -> bool:
    """Whether `user` would take any other type of the same rank and elements."""
    return isinstance(user, Load) or (isinstance(user, Store) and user.value is not memref)


def _as_type(op: Operation, original: Op) -> Value:
    """The result of `op`, which takes over from `original`, with a type that its users accept."""
    if attributes := original.attributes:
        op.attributes.update(attributes)
    new, old = op.result, original.result
    if new.type is old.type or all(_only_accesses(user, old) for user in old.users):
        return new
    return Cast(new, old.type).result


def _resolved(indices: Sequence[int | Value], least: int = 0) -> list[int | Value]:
    """The list with numbers for its constants, except for those that a static list cannot hold."""
    constants = [None if isinstance(item, int) else item.constant_attribute for item in indices]
    return [
        constant.value if isinstance(constant, IntegerAttr) and constant.value >= least else item
        for item, constant in zip(indices, constants, strict=True)
    ]


def _numbers(indices: Sequence[int | Value]) -> Sizes:
    return tuple([item if isinstance(item, int) else None for item in indices])


def _with_constant_sizes(op: Alloc | Alloca | View) -> tuple[MemRefType, list[Value]] | None:
    """A more static type for the result, and the sizes that stay dynamic."""
    old, remaining = ranked_type(op.result), iter(op.dynamic_sizes)
    sizes = _resolved([next(remaining) if size is None else size for size in old.shape])
    new = MemRefType(_numbers(sizes), old.element_type, old.layout, old.memory_space)
    return None if new is old else (new, split_indices(sizes)[0])


@pattern(when=is_constant("dynamic_sizes"))
def allocate_constant_sizes(op: Alloc | Alloca) -> Value | None:
    """Constant sizes go into the type."""
    if (found := _with_constant_sizes(op)) is None:
        return None
    return _as_type(type(op)(*found, op.symbol_operands, alignment=op.alignment), op)


@pattern(benefit=2, when=only_used_by("result", Dealloc, Store))
def erase_unread_allocation(op: Alloc | Alloca, rewriter: Rewriter) -> None:
    """Memory that is only stored to and freed is not needed."""
    memref = op.result
    users = memref.users
    if all(
        isinstance(user, Dealloc) or (isinstance(user, Store) and user.value is not memref)
        for user in users
    ):
        rewriter.erase_all([*users, op])


@pattern(when=is_constant("dynamic_sizes"))
def view_constant_sizes(op: View) -> Value | None:
    """Constant sizes go into the type."""
    found = _with_constant_sizes(op)
    return None if found is None else _as_type(View(op.source, op.byte_shift, *found), op)


@pattern(when=defined_by("source", Cast))
def view_before_cast(op: View) -> None:
    """A view needs only the bytes."""
    if has_identity_layout(ranked_type(source := uncast(op.source))) and source is not op.source:
        op.source = source


@pattern
def inline_alloca_scope(op: AllocaScope, rewriter: Rewriter) -> list[Value] | None:
    """A scope is not needed if nothing in it might allocate on the stack."""
    *body, terminator = op.body.operations
    # What the regions of an op hold is not searched, as nested scopes would make that quadratic.
    if any(inner.regions or effects(inner) & (Effect.ALLOCATE | Effect.UNKNOWN) for inner in body):
        return None
    values = list(terminator.operands)
    if any(value.defining_op is op for value in values):  # as a graph region allows
        return None
    terminator.erase()
    rewriter.inline_block(op.body, op)
    return values


@pattern
def erase_idle_copy(op: Copy) -> None:
    """Copying a memref to itself, or one with no elements, does nothing."""
    shapes = [memref_type(memref).shape or () for memref in op.operands]
    if op.source is op.target or any(0 in shape for shape in shapes):
        op.erase()


@pattern(when=defined_by(None, Cast))
def copy_through_casts(op: Copy) -> None:
    """A copy needs no cast that leaves the shape as it is."""
    for position, memref in enumerate(op.operands):
        source = uncast(memref)
        if source is not memref and memref_type(source).shape == memref_type(memref).shape:
            op.operands[position] = source


def _only_forgets(cast: Cast) -> bool:
    """Whether the cast's source says all that its result does."""
    source, target = cast.source.type, cast.result.type
    if not isinstance(source, MemRefType) or not isinstance(target, MemRefType):
        return False
    first, second = find_strides(source), find_strides(target)
    if first is None or second is None:
        return False
    before, after = (*source.shape, *first[0], first[1]), (*target.shape, *second[0], second[1])
    return all(new in (None, old) for old, new in zip(before, after, strict=True))


def _more_static_source(memref: Value) -> Value:
    cast = memref.defining_op
    if isinstance(cast, Cast) and _only_forgets(cast) and not closes_ring(cast):
        return cast.source
    return memref


_ANY_STRIDE = -(1 << 63) + 1
_STATIC_LISTS = [f"static_{name}" for name in LISTS]
_static_lists = itemgetter(*_STATIC_LISTS)
_HAS_CONSTANTS = (
    is_constant("dynamic_offsets") | is_constant("dynamic_sizes") | is_constant("dynamic_strides")
)


# Tiled loops repeat the same few lists and types, and those are interned.
@lru_cache(maxsize=256)
def _resolved_list(
    listed: DenseArrayAttr, constants: tuple[Attribute | None, ...], least: int
) -> tuple[DenseArrayAttr, Sizes, tuple[bool, ...]]:
    """A static list with its operands' constants, its numbers, and which operands it needs."""
    known = [
        constant.value if isinstance(constant, IntegerAttr) and constant.value >= least else DYNAMIC
        for constant in constants
    ]
    remaining = iter(known)
    numbers = [next(remaining) if number == DYNAMIC else number for number in listed.values]
    needed = tuple([number == DYNAMIC for number in known])
    return DenseArrayAttr(i64, numbers), known_numbers(numbers), needed


@lru_cache(maxsize=256)
def _sharper_slice(
    whole: MemRefType, lists: tuple[DenseArrayAttr, ...], constants: tuple[Attribute | None, ...]
) -> tuple[DictionaryAttr, tuple[bool, ...], MemRefType] | None:
    """The properties of a subview, which indices stay operands, and its type at full rank."""
    properties, counts, numbers = {}, [1], []
    needed: tuple[bool, ...] = ()
    for name, listed, least in zip(_STATIC_LISTS, lists, (0, 0, _ANY_STRIDE), strict=True):
        own = constants[len(needed) : len(needed) + listed.values.count(DYNAMIC)]
        properties[name], known, stay = _resolved_list(listed, own, least)
        needed += stay
        counts.append(sum(stay))
        numbers.append(known)
    if slice_overflows(whole, numbers[0], numbers[2]):
        return None
    # Code that never runs may be out of bounds, but the verifier must not be able to tell.
    if out_of_bounds(whole.shape, *numbers) is not None:
        return None
    properties["operandSegmentSizes"] = _segment_sizes(*counts)
    return DictionaryAttr.of(properties), needed, slice_type(whole, *numbers)


def _reduced_like(op: SubView, full: MemRefType) -> MemRefType | None:
    old = ranked_type(op.result)
    if len(full.shape) == len(old.shape):
        return full
    kept, (strides, offset) = op._kept_dimensions(), strides_of(full)
    shape = [full.shape[position] for position in kept]
    type = strided_like(full, shape, [strides[position] for position in kept], offset)
    return type if is_rank_reduction(full, type) and are_cast_compatible(type, old) else None


@pattern(when=_HAS_CONSTANTS | defined_by("source", Cast))
def sharpen_subview(op: SubView) -> Value | None:
    """Constants, and what a cast of the source hides, go into the type."""
    old_source, *indices = op.operands
    source = _more_static_source(old_source)
    constants = tuple([value.constant_attribute for value in indices])
    found = _sharper_slice(ranked_type(source), _static_lists(op.properties), constants)
    if found is None:
        return None
    properties, needed, full = found
    if (source is old_source and all(needed)) or (type := _reduced_like(op, full)) is None:
        return None
    operands = [source, *compress(indices, needed)]
    return _as_type(Operation.create(op.name, operands, [type], properties=properties), op)


@lru_cache(maxsize=64)
def _segment_sizes(*counts: int) -> DenseArrayAttr:
    return DenseArrayAttr(i32, counts)


@pattern(when=is_empty("dynamic_offsets") & is_empty("dynamic_strides"))
def drop_whole_subview(op: SubView) -> Value | None:
    """A subview of everything is its source."""
    source, type = op.source, ranked_type(op.result)
    if ranked_type(source).shape != type.shape or any(op.static_offsets):
        return None
    if any(step != 1 for step in op.static_strides):
        return None
    for position, size in enumerate(op.sizes):
        if not isinstance(size, int) and not _is_size_of(size, source, position):
            return None
    if source.type is type:
        return source
    return Cast(source, type).result if are_cast_compatible(source.type, type) else None


def _is_size_of(size: Value, memref: Value, position: int) -> bool:
    query = size.defining_op
    if isinstance(query, Dim) and query.source is memref:
        return bool(query.dimension.constant == position)
    return size_of(memref, position) is size


@pattern(when=_HAS_CONSTANTS)
def reinterpret_with_constants(op: ReinterpretCast) -> Value | None:
    """Constants go into the type."""
    old = op.offsets, op.sizes, op.strides
    (offset,), sizes, strides = _resolved(old[0]), _resolved(old[1]), _resolved(old[2], _ANY_STRIDE)
    if old == ((offset,), tuple(sizes), tuple(strides)):
        return None
    target = ranked_type(op.result)
    type = strided_like(target, _numbers(sizes), _numbers(strides), *_numbers([offset]))
    if not are_cast_compatible(type, target):
        return None
    return _as_type(ReinterpretCast(op.source, offset, sizes, strides, type), op)


@pattern(when=defined_by("source", Cast, ReinterpretCast, SubView, ExtractStridedMetadata))
def reinterpret_the_origin(op: ReinterpretCast) -> None:
    """Only the allocation of the source matters, and a view has that of its own source."""
    if (view := op.source.defining_op) is not None and not closes_ring(view):
        op.source = view.operands[0]


def _is_metadata(item: int | Value, memref: Value, position: int) -> bool:
    """Whether `item` was extracted from `memref`. The offset, sizes and strides count from 0."""
    if isinstance(item, int) or not isinstance(query := item.defining_op, ExtractStridedMetadata):
        return False
    return query.source is memref and query.results[1 + position] is item


@pattern(
    benefit=2,
    when=same_type("source", "result") | defined_by("dynamic_sizes", ExtractStridedMetadata),
)
def drop_idle_reinterpretation(op: ReinterpretCast) -> Value | None:
    """A memref that is put together from its own offset, sizes and strides is unchanged."""
    source, target = op.source, ranked_type(op.result)
    if not isinstance(type := source.type, MemRefType) or type.rank != target.rank:
        return None
    if (layout := find_strides(type)) is None or not are_cast_compatible(type, target):
        return None
    given = _resolved([*op.offsets, *op.sizes, *op.strides], _ANY_STRIDE)
    for position, known in enumerate((layout[1], *type.shape, *layout[0])):
        if given[position] != known and not _is_metadata(given[position], source, position):
            return None
    return source if type is target else Cast(source, target).result


@pattern(when=defined_by("source", Reshape) & is_constant("dimension"))
def load_reshaped_size(op: Dim, rewriter: Rewriter) -> Op | None:
    """A size of a reshaped memref is what its shape held at that time."""
    reshape, position = op.source.defining_op, known_dimension(op)
    if not isinstance(reshape, Reshape) or position is None:
        return None
    with rewriter.at(reshape):
        size = Load(reshape.shape, [position])
        return size if size.result.type is index else arith.IndexCast(size, index)


@pattern(when=defined_by("source", Cast))
def collapse_before_cast(op: CollapseShape) -> Value | None:
    """What a cast of the source hides goes into the type."""
    source, groups = _more_static_source(op.source), op.reassociation.to_python()
    try:
        type = collapsed_type(ranked_type(source), groups)
    except VerificationError:
        return None
    if source is op.source or not are_cast_compatible(type, op.result.type):
        return None
    return _as_type(CollapseShape(source, groups), op)


@pattern(when=is_constant("dynamic_output_shape") | defined_by("source", Cast))
def sharpen_expansion(op: ExpandShape) -> Value | None:
    """Constants, and what a cast of the source hides, go into the type."""
    source, sizes = _more_static_source(op.source), _resolved(op.output_shape)
    if source is op.source and tuple(sizes) == op.output_shape:
        return None
    return _expanded(source, op.reassociation.to_python(), sizes, op)


def _expanded(
    source: Value, groups: Groups, sizes: Sequence[int | Value], original: ExpandShape
) -> Value | None:
    """An expansion to take over from `original`, if the types allow one."""
    whole, shape = ranked_type(source), _numbers(sizes)
    try:
        check_groups(whole.shape, shape, groups)
    except VerificationError:
        return None
    if not are_cast_compatible(expanded_type(whole, shape, groups), original.result.type):
        return None
    return _as_type(ExpandShape(source, groups, sizes), original)


@pattern(when=defined_by("source", ExpandShape))
def undo_expansion(op: CollapseShape) -> Op | None:
    """Merging the groups that were just split changes at most the type."""
    inner, type = op.source.defining_op, op.result.type
    if not isinstance(inner, ExpandShape) or inner.reassociation is not op.reassociation:
        return None
    # With a layout, the two types may disagree on the stride of a dimension of size one.
    is_plain = has_identity_layout(ranked_type(inner.source))
    is_castable = is_plain and are_cast_compatible(inner.source.type, type)
    return Cast(inner.source, type) if is_castable else None


@pattern(when=defined_by("source", CollapseShape))
def join_collapses(op: CollapseShape) -> Op | None:
    """Two collapses are one."""
    inner = op.source.defining_op
    if not isinstance(inner, CollapseShape) or ranked_type(inner.source).layout is not None:
        return None
    return None if closes_ring(inner) else CollapseShape(inner.source, _composed(op, inner))


@pattern(when=defined_by("source", ExpandShape))
def join_expansions(op: ExpandShape) -> Value | None:
    """Two expansions are one."""
    inner = op.source.defining_op
    if not isinstance(inner, ExpandShape) or ranked_type(inner.source).layout is not None:
        return None
    if closes_ring(inner):
        return None
    return _expanded(inner.source, _composed(inner, op), op.output_shape, op)


@pattern(when=defined_by("source", Transpose, where=~defined_by("source", Transpose)))
def join_transpositions(op: Transpose) -> Value | None:
    """Two transpositions are one, or none."""
    inner = op.source.defining_op
    if not isinstance(inner, Transpose):
        return None
    first = inner._order()
    order = [first[position] for position in op._order()]
    if order == sorted(order) and inner.source.type is op.result.type:
        return inner.source
    return _as_type(Transpose(inner.source, order), op)


def _composed(
    coarse: CollapseShape | ExpandShape, fine: CollapseShape | ExpandShape
) -> list[list[int]]:
    parts = fine.reassociation.to_python()
    return [
        [at for part in group for at in parts[part]] for group in coarse.reassociation.to_python()
    ]
