"""Lower the memref ops that only compute with descriptors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyir.dialects import memref, scf
from pyir.ir import CallLike, InsertionPoint, MemRefType, UnrankedMemRefType, Value, i8, i64
from pyir.native import _build as build
from pyir.native._build import Number, constant, plus, times, value_of
from pyir.native._context import Context
from pyir.native._descriptors import (
    Descriptor,
    Unranked,
    fields_of,
    pointers_of,
    product,
    row_major,
)
from pyir.native._lower_functions import descriptor_bytes
from pyir.native._types import pointer_type
from pyir.rewrite import Operands, conversion

_DYNAMIC = -(1 << 63)


def _source(op: Any, operands: Operands) -> Descriptor:
    return Descriptor(op.operands[0].type, operands.groups[0])


def _mixed(op: Any, operands: Operands, *names: str) -> list[list[Number]]:
    """Lists of numbers, whose dynamic entries are the operands that follow the source."""
    dynamic = (group[0] for group in operands.groups[1:])
    lists = (op.properties[name].values for name in names)
    return [[next(dynamic) if n == _DYNAMIC else n for n in numbers] for numbers in lists]


def shape_from(type: MemRefType, dynamic: Sequence[Value]) -> list[Number]:
    remaining = iter(dynamic)
    return [next(remaining) if size is None else size for size in type.shape]


@conversion(uniform=True)
def lower_subview(op: memref.SubView, operands: Operands) -> object:
    source = _source(op, operands)
    starts, sizes, steps = _mixed(op, operands, "static_offsets", "static_sizes", "static_strides")
    kept = op._kept_dimensions()
    strides = [times(source.strides[at], steps[at]) for at in kept]
    return source.view(op.result.type, source.position(starts), [sizes[at] for at in kept], strides)


@conversion(uniform=True)
def lower_reinterpret_cast(op: memref.ReinterpretCast, operands: Operands) -> object:
    lists = _mixed(op, operands, "static_offsets", "static_sizes", "static_strides")
    pointers = pointers_of(op.source.type, operands.groups[0])
    return fields_of(op.result.type, pointers, lists[0][0], lists[1], lists[2])


@conversion(uniform=True)
def lower_transpose(op: memref.Transpose, operands: Operands) -> object:
    source, order = _source(op, operands), op._order()
    sizes, strides = ([each[at] for at in order] for each in (source.sizes, source.strides))
    return source.view(op.result.type, source.offset, sizes, strides)


@conversion(uniform=True)
def lower_expand_shape(op: memref.ExpandShape, operands: Operands) -> object:
    source = _source(op, operands)
    (sizes,) = _mixed(op, operands, "static_output_shape")
    strides: list[Number] = [] if source.strides else [1] * len(sizes)
    for stride, group in zip(source.strides, op.reassociation.to_python(), strict=True):
        strides += row_major([sizes[at] for at in group], stride)
    return source.view(op.result.type, source.offset, sizes, strides)


@conversion(uniform=True)
def lower_collapse_shape(op: memref.CollapseShape, operands: Operands) -> object:
    """The stride of a dimension of size one means nothing, so the innermost other one counts."""
    source, sizes, strides = _source(op, operands), [], []
    for group in op.reassociation.to_python():
        stride = source.strides[group[0]]
        for at in group[1:]:
            size, inner = source.sizes[at], source.strides[at]
            if isinstance(size, Value) and source.type.layout is not None:
                stride = build.select(
                    build.compare("eq", size, 1), value_of(stride), value_of(inner)
                )
            elif size != 1:
                stride = inner
        sizes.append(product([source.sizes[at] for at in group]))
        strides.append(stride)
    return source.view(op.result.type, source.offset, sizes, strides)


@conversion(uniform=True)
def lower_view(op: memref.View, operands: Operands, context: Context) -> object:
    source, type = _source(op, operands), op.result.type
    assert isinstance(type, MemRefType)
    sizes = shape_from(type, operands.dynamic_sizes)
    pointers = source.allocated, source.address([operands.byte_shift], context.types)
    return fields_of(type, pointers, 0, sizes, row_major(sizes))


@conversion(uniform=True)
def lower_reshape(op: memref.Reshape, operands: Operands, context: Context) -> object:
    source, type, types = op.source.type, op.result.type, context.types
    fields, shape = operands.groups[0], Descriptor(op.shape.type, operands.groups[1])
    pointers = pointers_of(source, fields)
    offset: Number = (
        fields[2] if isinstance(source, MemRefType) else Unranked(source, fields).read(2)
    )

    def size(dimension: Number) -> Value:
        stored = types.storage(shape.type.element_type)
        return build.resize(build.load(shape.address([dimension], types), stored), i64)

    if isinstance(type, MemRefType):
        sizes = [size(at) if known is None else known for at, known in enumerate(type.shape)]
        start = build.offset(pointers[1], types.storage(type.element_type), offset)
        return fields_of(type, (pointers[0], start), 0, sizes, row_major(sizes))
    rank = value_of(shape.sizes[0])
    result = Unranked(type, (rank, build.alloca(i8, descriptor_bytes(rank), alignment=8)))
    for position, value in enumerate((*pointers, offset)):
        result.write(position, value)
    loop = scf.For(constant(0), rank, constant(1), [constant(1)])
    with InsertionPoint(loop.body):
        dimension = build.same("sub", value_of(plus(rank, -1)), loop.induction_variable)
        result.write(result.size_position(dimension), length := size(dimension))
        result.write(result.stride_position(dimension), loop.iter_args[0])
        scf.Yield([value_of(times(loop.iter_args[0], length))])
    return result.rank, result.fields


def as_unranked(
    type: Any, values: Sequence[Value], place: InsertionPoint, context: Context
) -> Sequence[Value]:
    """The descriptor is kept in a slot that is made at `place`."""
    if not isinstance(type, MemRefType):
        return values
    return constant(type.rank), build.spill(context.types.pack([type], values), place)


def _is_used_at_once(unranked: Value) -> bool:
    """Whether no other value can share its descriptor. A call's results have their own."""
    others = [user for user in unranked.users if not user.has_trait(CallLike) or user.successors]
    return all(user.name.startswith("memref.") for user in others) and not any(
        isinstance(each.type, UnrankedMemRefType) for user in others for each in user.results
    )


@conversion(benefit=0)
def lower_cast_to_unranked(op: memref.Cast, operands: Operands, context: Context) -> object:
    is_reusable = not context.types.stores_unranked and _is_used_at_once(op.result)
    place = build.once_for(op) if is_reusable else InsertionPoint(op)
    return as_unranked(op.source.type, operands.flat, place, context)


@conversion(uniform=True)
def lower_cast(op: memref.Cast, operands: Operands, context: Context) -> object:
    source, target, types = op.source.type, op.result.type, context.types
    types.convert(target)
    if isinstance(source, MemRefType) == isinstance(target, MemRefType):
        return operands.flat
    if isinstance(source, MemRefType):
        return None
    return types.unpack([target], build.load(operands.flat[1], types.storage(target)))


@conversion(uniform=True)
def lower_memory_space_cast(op: memref.MemorySpaceCast, operands: Operands) -> object:
    type: Any = op.result.type
    values, pointer = operands.flat, pointer_type(type)
    pointers = [
        each if each.type is pointer else build.make("addrspacecast", [each], pointer)
        for each in pointers_of(op.source.type, values)
    ]
    if isinstance(type, MemRefType):
        return [*pointers, *values[2:]]
    size = descriptor_bytes(values[0])
    result = Unranked(type, (values[0], build.alloca(i8, size, alignment=8)))
    build.move_bytes(result.fields, values[1], size)
    for position, value in enumerate(pointers):
        result.write(position, value)
    return result.rank, result.fields


@conversion(uniform=True)
def lower_promise(
    op: memref.AssumeAlignment | memref.DistinctObjects, operands: Operands
) -> object:
    return operands.groups


@conversion
def lower_dim(op: memref.Dim, operands: Operands) -> object:
    type, (fields, (dimension,)) = op.source.type, operands.groups
    if not isinstance(type, MemRefType):
        source = Unranked(type, fields)
        return source.read(source.size_position(dimension))
    sizes = Descriptor(type, fields).sizes
    if (known := dimension.constant) is not None and 0 <= known < type.rank:
        return value_of(sizes[known])
    size = build.poison(i64)
    for at, each in enumerate(sizes):
        size = build.select(build.compare("eq", dimension, at), value_of(each), size)
    return size


@conversion(uniform=True)
def lower_rank(op: memref.Rank, operands: Operands) -> object:
    type = op.memref.type
    return constant(type.rank) if isinstance(type, MemRefType) else operands.flat[0]


@conversion(uniform=True)
def lower_pointer(op: memref.ExtractAlignedPointerAsIndex, operands: Operands) -> object:
    return build.make("ptrtoint", pointers_of(op.source.type, operands.flat)[1:], i64)


@conversion(uniform=True)
def lower_metadata(op: memref.ExtractStridedMetadata, operands: Operands) -> object:
    source = _source(op, operands)
    numbers = source.offset, *source.sizes, *source.strides
    return [tuple(source.view(op.results[0].type, 0, [], [])), *map(value_of, numbers)]
