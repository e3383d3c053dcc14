"""Lower the ops that allocate, read and write memory: memref's, and any with a memory trait."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pyir.dialects import llvm, memref, scf
from pyir.dialects.memref._layouts import strides_of
from pyir.ir import (
    AllocatesSlot,
    AllocationScope,
    DenseElementsAttr,
    FreesSlot,
    FunctionLike,
    InsertionPoint,
    IntegerAttr,
    IntegerType,
    Loads,
    MemRefType,
    Operation,
    RankedTensorType,
    Region,
    Stores,
    StridedLayoutAttr,
    Type,
    UnitAttr,
    Value,
    i1,
    i8,
    i32,
    i64,
)
from pyir.native import _build as build
from pyir.native._build import Number, constant, plus, same, times, value_of
from pyir.native._context import Context
from pyir.native._control_flow import build_nest, split_at
from pyir.native._descriptors import (
    Descriptor,
    Unranked,
    fields_of,
    pointers_of,
    product,
    row_major,
    static_numbers,
)
from pyir.native._lower_views import as_unranked, shape_from
from pyir.native._types import pointer_type, struct_of
from pyir.rewrite import CannotConvert, Operands, conversion, pattern

GLOBAL_MARK = 0xDEADBEEF
"""What MLIR gives a global as its allocated pointer."""
_MALLOC_ALIGNMENT = 16
_MONOTONIC, _ACQUIRE_RELEASE = 2, 6
_ATOMIC_KINDS = {
    "ASSIGN": 0, "ADDI": 1, "ANDI": 3, "ORI": 5, "XORI": 6, "MAXS": 7, "MINS": 8, "MAXU": 9,
    "MINU": 10, "ADDF": 11, "MAXNUMF": 13, "MINNUMF": 14, "MAXIMUMF": 19, "MINIMUMF": 20,
}  # fmt: skip


def _cell(op: Any, operands: Operands, context: Context) -> Value:
    return Descriptor(op.memref.type, operands.memref).address(operands.indices, context.types)


def _hints(op: Any) -> dict[str, object]:
    hints: dict[str, object] = {"nontemporal": UnitAttr()} if op.nontemporal else {}
    return hints if op.alignment is None else hints | {"alignment": op.alignment}


@conversion(uniform=True)
def lower_load(op: memref.Load, operands: Operands, context: Context) -> object:
    address, type = _cell(op, operands, context), op.result.type
    value = build.make("load", [address], context.types.storage(type), **_hints(op))
    return context.types.unpack([type], value)


@conversion(uniform=True)
def lower_store(op: memref.Store, operands: Operands, context: Context) -> object:
    value = context.types.pack([op.value.type], operands.groups[0])
    return build.do("store", value, _cell(op, operands, context), **_hints(op))


@conversion(uniform=True)
def lower_prefetch(op: memref.Prefetch, operands: Operands, context: Context) -> object:
    numbers = {"rw": op.is_write, "hint": op.locality_hint, "cache": op.is_data_cache}
    hints = {name: IntegerAttr(int(number), i32) for name, number in numbers.items()}
    return build.do("intr.prefetch", _cell(op, operands, context), **hints)


def _layout(op: Any, operands: Operands) -> tuple[Number, list[Number], list[Number], Number]:
    """The offset, the sizes and the strides of new memory, and how many elements it takes."""
    type = op.result.type
    sizes = shape_from(type, operands.dynamic_sizes)
    if type.layout is None:
        return 0, sizes, row_major(sizes), product(sizes)
    known_offset, *others = static_numbers(type)
    known, symbols = (known_offset, *others[type.rank :]), iter(operands.symbol_operands)
    if None in known and not isinstance(type.layout, StridedLayoutAttr):
        raise CannotConvert("its layout has symbols, and is not written as `strided`")
    if any(number is not None and number < 0 for number in known):
        raise CannotConvert("its layout has a negative stride or offset")
    offset, *strides = (next(symbols) if number is None else number for number in known)
    count = plus(offset, 1)
    for size, stride in zip(sizes, strides, strict=True):
        count = plus(count, times(size, stride))
    return offset, sizes, strides, count


def _on_heap(op: Any, count: Number, context: Context) -> list[Value]:
    """The allocated and the aligned pointer."""
    type, types = op.result.type, context.types
    alignment = max(op.alignment or 1, types.layout.alignment(types.storage(type.element_type)))
    slack = alignment if alignment > _MALLOC_ALIGNMENT else 0
    allocated = aligned = context.allocate(
        op, plus(times(count, types.size(type.element_type)), slack)
    )
    if slack:
        negated = same("sub", constant(0), build.make("ptrtoint", [allocated], i64))
        aligned = build.offset(allocated, i8, same("and", negated, constant(alignment - 1)))
    pointer = pointer_type(type)
    return [
        each if pointer is llvm.ptr else build.make("addrspacecast", [each], pointer)
        for each in (allocated, aligned)
    ]


@conversion
def lower_alloc(op: memref.Alloc, operands: Operands, context: Context) -> object:
    *numbers, count = _layout(op, operands)
    return fields_of(op.result.type, _on_heap(op, count, context), *numbers)  # type: ignore[arg-type]


@conversion
def lower_realloc(op: memref.Realloc, operands: Operands, context: Context) -> object:
    type: Any = op.result.type
    source, (size,) = (
        Descriptor(op.source.type, operands.source),
        shape_from(type, operands.flat[5:]),
    )
    pointers = _on_heap(op, size, context)
    kept = same("intr.umin", value_of(size), value_of(source.sizes[0]))
    build.move_bytes(
        pointers[1], source.aligned, times(kept, context.types.size(type.element_type))
    )
    context.free(op, source.allocated)
    return fields_of(type, pointers, 0, [size], [1])


@conversion
def lower_dealloc(op: memref.Dealloc, operands: Operands, context: Context) -> object:
    context.free(op, pointers_of(op.memref.type, operands.flat)[0])
    return ()


def is_private(slot: Value) -> bool:
    """Whether a slot is only read and written, so that one copy can serve each time it is made."""
    for user in slot.users:
        access = Loads.of(user) or Stores.of(user)
        if access is None or (isinstance(access, Stores) and access.value(user) is slot):
            return False
    return True


def _on_stack(op: Operation, type: Type, count: Number, pointer: Type, **hints: object) -> Value:
    is_reusable = isinstance(count, int) and is_private(op.result)
    with build.once_for(op) if is_reusable else InsertionPoint(op):
        return build.alloca(type, count, pointer, **hints)


@conversion
def lower_alloca(op: memref.Alloca, operands: Operands, context: Context) -> object:
    type: Any = op.result.type
    *numbers, count = _layout(op, operands)
    hints = {} if op.alignment is None else {"alignment": op.alignment}
    element = context.types.storage(type.element_type)
    slot = _on_stack(op, element, count, pointer_type(type), **hints)
    return fields_of(type, (slot, slot), *numbers)  # type: ignore[arg-type]


def _release_stack(region: Region) -> None:
    block = region.entry_block
    with InsertionPoint.at_start(block, location=region.parent_op.location):
        saved = build.make("intr.stacksave", (), llvm.ptr)
    with InsertionPoint(block.operations[-1], location=region.parent_op.location):
        build.do("intr.stackrestore", saved)


def release_stack_in_scopes(regions: Sequence[Region]) -> None:
    """Have each round of a loop that is an allocation scope give back the stack that it took."""
    scopes: dict[Region, None] = {}
    for op in (op for region in regions for op in region.walk(memref.Alloca)):
        if op.operands or not is_private(op.result):
            inner = op.parent_region
            while inner is not None and not inner.parent_op.has_trait(AllocationScope):
                inner = inner.parent_op.parent_region
            if inner is not None and len(inner.blocks) == 1:
                scopes[inner] = None
    for region in scopes:
        if region.parent_op.name.startswith("scf.") and not region.parent_op.has_trait(
            FunctionLike
        ):
            _release_stack(region)


@pattern(root=memref.AllocaScope)
def lower_alloca_scope(op: memref.AllocaScope, context: Context) -> object:
    _release_stack(op.region)
    last = op.body.operations[-1]
    values = tuple(last.operands)
    last.erase()
    context.inline_block(op.body, op)
    return values


@conversion
def lower_global(op: memref.Global, operands: Operands, context: Context) -> object:
    type, value = op.type, op.initial_value
    if type.layout is not None:
        raise CannotConvert("a global with a layout is not supported")
    array = element = context.types.storage(type.element_type)
    for size in reversed(type.shape or (1,)):
        array = llvm.ArrayType(array, size or 0)
    properties: dict[str, object] = {"constant": UnitAttr()} if op.constant else {}
    properties["alignment"] = op.alignment or context.types.layout.alignment(element)
    properties["addr_space"] = IntegerAttr(pointer_type(type).address_space, i32)  # type: ignore[attr-defined]
    is_zero = isinstance(value, UnitAttr) or (value is not None and 0 in type.shape)
    if isinstance(value, DenseElementsAttr) and not type.shape:
        shaped = RankedTensorType([1], value.type.element_type)
        value = DenseElementsAttr._of(shaped, value._parameters[1])
    if value is not None and not is_zero:
        properties["value"] = value
    is_hidden = op.sym_visibility == "private" and value is not None
    new = build.variable(op.sym_name, array, "private" if is_hidden else "external", **properties)
    if is_zero:
        with InsertionPoint(new.regions[0].add_block()):
            build.do("return", build.make("mlir.zero", (), array))
    return new


@conversion(uniform=True)
def lower_get_global(op: memref.GetGlobal, operands: Operands, context: Context) -> object:
    type: Any = op.result.type
    if type.layout is not None:
        raise CannotConvert("a global with a layout is not supported")
    pointer = context.types.convert(type)[0]
    pointers = (
        build.make("inttoptr", [constant(GLOBAL_MARK)], pointer),
        build.address_of(op.symbol, pointer),
    )
    return fields_of(type, pointers, 0, type.shape, row_major(type.shape))


def _is_contiguous(type: Type) -> bool:
    if not isinstance(type, MemRefType):
        return False
    expected: int | None = 1
    for size, stride in zip(type.shape[::-1], strides_of(type)[0][::-1], strict=True):
        if size != 1 and type.layout is not None and (stride is None or stride != expected):
            return False
        expected = None if size is None or expected is None else expected * size
    return True


@conversion
def lower_copy(op: memref.Copy, operands: Operands, context: Context) -> object:
    types, sides = (
        context.types,
        list(zip((op.source.type, op.target.type), operands.groups, strict=True)),
    )
    element = op.source.type.element_type  # type: ignore[attr-defined]
    if not all(isinstance(type, MemRefType) for type, _ in sides):
        origin, destination = (
            Unranked(t, as_unranked(t, v, build.once_for(op), context)) for t, v in sides
        )
        _copy_unranked(origin, destination, types.storage(element))
        return ()
    source, target = (Descriptor(*side) for side in sides)
    if _is_contiguous(source.type) and _is_contiguous(target.type):
        count = times(product(source.sizes), types.size(element))
        build.move_bytes(target.start(types), source.start(types), count)
        return ()
    loops = build_nest([(constant(0), value_of(size), constant(1)) for size in source.sizes])
    with InsertionPoint(loops[-1].body):
        indices = [loop.induction_variable for loop in loops]
        value = build.load(source.address(indices, types), types.storage(element))
        build.do("store", value, target.address(indices, types))
        scf.Yield()
    return ()


def _copy_unranked(source: Unranked, target: Unranked, element: Type) -> None:
    """Count through the elements, and take each count apart into indices."""
    zero, one, sides = constant(0), constant(1), (source, target)
    counting = scf.For(zero, source.rank, one, [one])
    with InsertionPoint(counting.body):
        size = source.read(source.size_position(counting.induction_variable))
        scf.Yield([same("mul", counting.iter_args[0], size)])
    elements = scf.For(zero, counting.results[0], one)
    with InsertionPoint(elements.body):
        starts = [elements.induction_variable, *(side.read(2) for side in sides)]
        placing = scf.For(zero, source.rank, one, starts)
        with InsertionPoint(placing.body):
            dimension, (rest, *positions) = placing.induction_variable, placing.iter_args
            size = source.read(source.size_position(dimension))
            index = same("urem", rest, size)
            steps = [
                same("mul", index, side.read(side.stride_position(dimension))) for side in sides
            ]
            scf.Yield([same("udiv", rest, size), *map(same, ["add"] * 2, positions, steps)])
        origin, destination = (
            build.offset(side.pointers()[1], element, position)
            for side, position in zip(sides, placing.results[1:], strict=True)
        )
        build.do("store", build.load(origin, element), destination)
        scf.Yield()


@conversion
def lower_dma_start(op: memref.DmaStart, operands: Operands, context: Context) -> object:
    """The transfer is done at once, so there is nothing to wait for."""
    source, target, (count,), _, strides = op._parts()
    if strides:
        raise CannotConvert("a strided transfer depends on the machine")
    origin, destination = (
        Descriptor(part[0].type, operands.of(part[:1])).address(
            operands.of(part[1:]), context.types
        )
        for part in (source, target)
    )
    size = context.types.size(source[0].type.element_type)  # type: ignore[attr-defined]
    build.move_bytes(destination, origin, times(operands.of([count])[0], size))
    return ()


@conversion(uniform=True)
def lower_dma_wait(op: memref.DmaWait, operands: Operands) -> object:
    return ()


def _exchange_loop(
    op: Operation, address: Value, context: Context, update: Callable[[Value, Operation], Value]
) -> Value:
    """Store `update(old)` unless another thread got there first, until none has. Return `old`."""
    type: Any = context.types.storage(op.result.type)
    if type.width < 8 or type.width & type.width - 1:
        raise CannotConvert(f"LLVM has no atomic access to an {type}")
    head, tail = split_at(op, context)
    integer = IntegerType(type.width)
    assert tail.parent_region is not None
    loop = tail.parent_region.add_block([integer], before=tail)
    with InsertionPoint(head):
        first = build.make(
            "load", [address], integer, ordering=_MONOTONIC, alignment=type.width // 8
        )
        build.branch(loop(first))
    with InsertionPoint(loop):
        old, mark = build.make("bitcast", loop.arguments, type), build.do("unreachable")
    with InsertionPoint(mark):
        new = build.make("bitcast", [update(old, mark)], integer)
        orderings = {"success_ordering": _ACQUIRE_RELEASE, "failure_ordering": _MONOTONIC}
        arguments = address, loop.arguments[0], new
        pair = build.make("cmpxchg", arguments, struct_of((integer, i1)), **orderings)
        build.branch_if(
            build.extract(pair, [1], i1), tail(), loop(build.extract(pair, [0], integer))
        )
    mark.erase()
    return old


@conversion
def lower_atomic(op: memref.AtomicRMW, operands: Operands, context: Context) -> object:
    address, value = _cell(op, operands, context), operands.value
    if (kind := _ATOMIC_KINDS.get(op.kind.name)) is not None and value.type is not i1:
        return same("atomicrmw", address, value, bin_op=kind, ordering=_ACQUIRE_RELEASE)
    name = "fmul" if op.kind.name == "MULF" else "mul"
    return _exchange_loop(op, address, context, lambda old, _: same(name, old, value))


@conversion
def lower_generic_atomic(
    op: memref.GenericAtomicRMW, operands: Operands, context: Context
) -> object:
    def update(old: Value, mark: Operation) -> Value:
        last = op.body.operations[-1]
        context.convert_block(op.body)
        context.inline_block(op.body, mark, [old])
        (new,) = context.convert_value(last.operands[0])
        last.erase()
        return new

    return _exchange_loop(op, _cell(op, operands, context), context, update)


def _check_foreign(op: Operation) -> None:
    if op.name.startswith("memref.") or op.regions or op.successors:
        raise CannotConvert("")


@conversion(root=(Loads, Stores), benefit=0)
def lower_any_access(op: Operation, operands: Operands, context: Context) -> object:
    _check_foreign(op)
    access: Any = Loads.of(op) or Stores.of(op)
    types, base, extent = context.types, access.address(op), access.extent(op)
    value: Any = access.value(op) if isinstance(access, Stores) else op.result
    indices = [build.resize(index, i64) for index in operands.of(access.indices(op))]
    if extent is None:
        raise CannotConvert("it is not a plain access")
    if isinstance(base.type, MemRefType) and base.type.element_type is value.type:
        address = Descriptor(base.type, operands.of([base])).address(indices, types)
    elif types.convert(base.type) != (llvm.ptr,) or None in (extent.offset, *extent.strides):
        raise CannotConvert("its traits do not say where it is in memory")
    else:
        position: Number = extent.offset
        for index, stride in zip(indices, extent.strides, strict=True):
            position = plus(position, times(index, stride))
        unit = i8 if extent.in_bytes else types.storage(value.type)
        address = build.offset(operands.of([base])[0], unit, position)
    if isinstance(access, Stores):
        return build.do("store", types.pack([value.type], operands.of([value])), address)
    return types.unpack([value.type], build.load(address, types.storage(value.type)))


@conversion(root=AllocatesSlot, benefit=0)
def lower_any_slot(op: Operation, operands: Operands, context: Context) -> object:
    """The slot is for the largest type that the module keeps at an address of its type."""
    _check_foreign(op)
    slot: Any = AllocatesSlot.of(op)
    types, type, extent = context.types, op.result.type, slot.extent(op)
    initial, counts = slot._one(op, 1), operands.of(slot._all(op, 2))
    is_memref = isinstance(type, MemRefType) and type.layout is None and type.has_static_shape
    if extent is None or not (is_memref or types.convert(type) == (llvm.ptr,)):
        raise CannotConvert(f"{type} does not become an address")
    cells = {type.element_type: False} if is_memref else dict(types.cells.get(type, {}))  # type: ignore[attr-defined]
    cells = cells if initial is None else {initial.type: False} | cells
    if extent.size is None and not counts and any(cells.values()):
        raise CannotConvert("its traits do not say how large it is")
    stored = [types.storage(each) for each in cells] or [i8]
    unit = i8 if extent.in_bytes else max(stored, key=types.layout.size)
    sizes = [1 if extent.size is None else extent.size, *(build.resize(n, i64) for n in counts)]
    if slot._on_heap:
        address = context.allocate(op, times(product(sizes), types.layout.size(unit)))
    else:
        alignment = max(map(types.layout.alignment, stored))
        address = _on_stack(op, unit, product(sizes), llvm.ptr, alignment=alignment)
    if initial is not None:
        build.do("store", types.pack([initial.type], operands.of([initial])), address)
    if isinstance(type, MemRefType):
        shape = shape_from(type, ())
        return fields_of(type, (address, address), 0, shape, row_major(shape))
    return address


@conversion(root=FreesSlot, benefit=0)
def lower_any_free(op: Operation, operands: Operands, context: Context) -> object:
    _check_foreign(op)
    kind = FreesSlot.of(op)
    if kind is None or (address := kind.address(op)) is None or op.results:
        return None
    values = operands.of([address])
    if not values or not isinstance(values[0].type, llvm.PointerType):
        raise CannotConvert(f"{address.type} does not become an address")
    context.free(op, values[0])
    return ()
