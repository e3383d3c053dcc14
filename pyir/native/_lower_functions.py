"""Lower functions, calls, returns and branches, of any dialect, from what their traits say."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyir.analysis import effects
from pyir.analysis._diagnostics import first_position
from pyir.dialects import cf, llvm
from pyir.ir import (
    ArrayAttr,
    BranchOn,
    CallLike,
    Effect,
    FunctionLike,
    FunctionType,
    InsertionPoint,
    MemRefType,
    Operation,
    ReturnLike,
    StringAttr,
    SymbolRefAttr,
    Terminator,
    Type,
    UnitAttr,
    UnrankedMemRefType,
    Value,
    i1,
    i8,
    i32,
)
from pyir.native import _build as build
from pyir.native._context import Context
from pyir.native._control_flow import case_numbers, split_at
from pyir.rewrite import CannotConvert, Operands, conversion, pattern
from pyir.rewrite._casts import CAST

C_INTERFACE = "llvm.emit_c_interface"
C_PREFIX = "_mlir_ciface_"
ASSERTION_HANDLER = "pyir.assertion_failed"
_MEMREFS = MemRefType, UnrankedMemRefType
_Groups = Sequence[tuple[Value, ...]]


def signature_of(op: Operation) -> FunctionType:
    """What a function states, or else what its body shows."""
    function = FunctionLike.of(op)
    assert function is not None
    if (stated := function.signature(op)) is not None:
        return stated
    blocks = function.body(op).blocks
    if not blocks:
        raise CannotConvert("it has neither a signature nor a body")
    lasts = [block.operations[-1] for block in blocks if block.operations]
    returned = next((kind.values(last) for last in lasts if (kind := ReturnLike.of(last))), ())
    return FunctionType(
        [each.type for each in blocks[0].arguments], [each.type for each in returned]
    )


def _argument_attributes(listed: Any, types: Sequence[Type], context: Context) -> ArrayAttr:
    """Those of a memref are about its aligned pointer."""
    spread: list[object] = []
    for entry, type in zip(listed, types, strict=True):
        count = len(context.types.convert(type))
        keeper = 1 if isinstance(type, MemRefType) else 0 if count == 1 else None
        spread += [entry if position == keeper else {} for position in range(count)]
    return ArrayAttr(spread)


@conversion(root=FunctionLike)
def lower_function(op: Operation, operands: Operands, context: Context) -> object:
    function, name = FunctionLike.of(op), op.properties.get("sym_name")
    if function is None or not isinstance(name, StringAttr) or op.operands or op.results:
        raise CannotConvert("a function of LLVM has a name, and no operand or result")
    body, signature = function.body(op), signature_of(op)
    if any(region.blocks for region in op.regions if region is not body):
        raise CannotConvert("it has a region besides its body")
    type = context.types.function_type(signature)
    has_wrapper = C_INTERFACE in op.attributes
    if op.attributes.get("func.varargs") is build.TRUE:
        type, has_wrapper = llvm.FunctionType(type.inputs, type.result, variadic=True), False
    if has_wrapper and op.lookup_symbol(C_PREFIX + name.value) is not None:
        raise CannotConvert(f"the name of its C wrapper, @{C_PREFIX}{name.value}, is taken")
    properties = {key: op.properties.get(key) for key in ("sym_visibility", "no_inline")}
    properties["linkage"] = op.attributes.get("llvm.linkage")
    if listed := op.properties.get("arg_attrs"):
        properties["arg_attrs"] = _argument_attributes(listed, signature.inputs, context)
    if len(signature.results) == len(context.types.convert_all(signature.results)) == 1:
        properties["res_attrs"] = op.properties.get("res_attrs")
    properties |= {key: op.attributes.get(key) for key in ("passthrough", "personality")}
    new = build.function(name.value, type, **{k: v for k, v in properties.items() if v is not None})
    new.attributes.update(
        {
            k: v
            for k, v in op.attributes.items()
            if "." in k and k not in ("llvm.linkage", "func.varargs")
        }
    )
    context.inline_region(body, new.regions[0])
    for block in new.regions[0].blocks:
        context._converter.convert_block(block)
    if has_wrapper:
        _add_c_interface(new, name.value, signature, context)
    return new


def _add_c_interface(new: Operation, name: str, signature: FunctionType, context: Context) -> None:
    """C passes the address of each descriptor, and of a struct for the results to go in."""
    types = context.types
    result = types.result_type(signature.results)
    is_indirect = isinstance(result, llvm.StructType)
    parts = [
        (llvm.ptr,) if isinstance(each, _MEMREFS) else types.convert(each)
        for each in signature.inputs
    ]
    inputs = [llvm.ptr] * is_indirect + [type for part in parts for type in part]
    c_result = llvm.void if is_indirect else result
    outer = build.function(C_PREFIX + name, llvm.FunctionType(inputs, c_result))
    outer.attributes[C_INTERFACE] = UnitAttr()
    if new.regions[0].blocks:
        block = outer.regions[0].add_block(inputs)
        remaining, arguments = iter(block.arguments[is_indirect:]), list[Value]()
        with InsertionPoint(block):
            for type, part in zip(signature.inputs, parts, strict=True):
                values: Sequence[Value] = [next(remaining) for _ in part]
                if isinstance(type, _MEMREFS):
                    (values,) = types.unpack([type], build.load(values[0], types.storage(type)))
                arguments += values
            returned = list(build.call(name, arguments, result).results)
            if is_indirect:
                build.do("store", returned.pop(), block.arguments[0])
            build.do("return", *returned)
        return
    new.properties["linkage"] = llvm.Linkage("private")
    block = new.regions[0].add_block(types.convert_all(signature.inputs))
    with InsertionPoint(block):
        arguments = [build.alloca(result)] if is_indirect else []
        groups = types.grouped(signature.inputs, block.arguments)
        for type, group in zip(signature.inputs, groups, strict=True):
            is_memref = isinstance(type, _MEMREFS)
            arguments += [build.spill(types.pack([type], group))] if is_memref else group
        returned = list(build.call(C_PREFIX + name, arguments, c_result).results)
        build.do("return", *([build.load(arguments[0], result)] if is_indirect else returned))


def descriptor_bytes(rank: Value) -> build.Number:
    return build.plus(build.times(rank, 16), 24)


def _move_descriptors(
    op: Operation, types: Sequence[Type], groups: _Groups, context: Context, to_heap: bool
) -> _Groups:
    """The descriptor of an unranked memref is returned on the heap, and the caller frees it."""
    moved = []
    for type, group in zip(types, groups, strict=True):
        if isinstance(type, UnrankedMemRefType):
            size = descriptor_bytes(group[0])
            copy = context.allocate(op, size) if to_heap else build.alloca(i8, size, alignment=8)
            build.move_bytes(copy, group[1], size)
            if not to_heap:
                context.free(op, group[1])
            group = group[0], copy
        moved.append(group)
    return moved


@conversion(root=ReturnLike)
def lower_return(op: Operation, operands: Operands, context: Context) -> object:
    parent, kind = op.parent_op, ReturnLike.of(op)
    if parent is None or kind is None or parent.name != "llvm.func":
        raise CannotConvert("the op around it has not been lowered")
    if len(kind.values(op)) != len(op.operands) or op.successors:
        raise CannotConvert("it does more than return its operands")
    types = [value.type for value in op.operands]
    if (
        context.types.result_type(types)
        is not parent.properties["function_type"].to_python().result
    ):
        raise CannotConvert("it returns other types than its function does")
    groups = _move_descriptors(op, types, operands.groups, context, to_heap=True)
    values = [value for group in groups for value in group]
    return build.do("return", *([context.types.pack(types, values)] if values else []))


@conversion(root=CallLike)
def lower_call(op: Operation, operands: Operands, context: Context) -> object:
    kind = CallLike.of(op)
    callee = None if kind is None else kind.callee(op)
    if kind is None or callee is None or op.successors or op.regions:
        raise CannotConvert("it does more than call a function")
    types = [result.type for result in op.results]
    result, arguments = context.types.result_type(types), operands.of(kind.arguments(op))
    properties: dict[str, object] = {k: v for k, v in op.properties.items() if k == "no_inline"}
    if isinstance(callee, SymbolRefAttr):
        if callee.nested:
            raise CannotConvert("LLVM has no nested symbols")
        target = op.lookup_symbol(callee)
        if target is not None and _is_variadic(target):
            inputs = [argument.type for argument in arguments]
            properties["var_callee_type"] = llvm.FunctionType(inputs, result, variadic=True)
        call = build.call(callee.root, arguments, result, **properties)
    else:
        call = build.call(operands.of([callee])[0], arguments, result)
    groups = context.types.unpack(types, call.result) if call.results else [()] * len(types)
    return _move_descriptors(op, types, groups, context, to_heap=False)


def _is_variadic(function: Operation) -> bool:
    if function.name == "llvm.func":
        return bool(function.properties["function_type"].to_python().is_variadic)
    return function.attributes.get("func.varargs") is build.TRUE


@conversion(root=Terminator, uniform=True, benefit=0)
def lower_branch(op: Operation, operands: Operands, context: Context) -> object:
    if not op.edges or not all(edge.is_editable and not edge.produced_count for edge in op.edges):
        return None
    edges, choice = operands.edges, BranchOn.of(op)
    own = len(op.operands) - sum(len(edge.operands) for edge in op.edges)
    is_plain = effects(op) == Effect.NONE or (effects(op) & Effect.UNKNOWN and not op.regions)
    if own != (choice is not None) or op.results or not is_plain:
        raise CannotConvert("it does more than branch")
    hints: dict[str, object] = {}
    if (
        annotation := op.attributes.get("llvm.loop_annotation")
        or op.attributes.get("loop_annotation")
    ) is not None:
        hints["loop_annotation"] = annotation
    condition = None if choice is None else choice.condition(op)
    if choice is None or condition is None:
        if len(edges) != 1:
            raise CannotConvert("it does not say, with BranchOn, which edge it takes")
        return build.branch(edges[0], **hints)
    (flag,) = operands.of([condition])
    if (numbers := case_numbers(op, choice)) is not None:
        return build.switch(flag, numbers, edges)
    if "branch_weights" in op.properties:
        hints["branch_weights"] = op.properties["branch_weights"]
    return build.branch_if(
        flag if flag.type is i1 else build.compare("ne", flag, 0), edges[0], edges[1], **hints
    )


@conversion(root="ub.unreachable", uniform=True)
def lower_unreachable(op: Operation, operands: Operands) -> object:
    return build.do("unreachable")


@conversion(root=CAST, uniform=True)
def lower_cast(op: Operation, operands: Operands, context: Context) -> object:
    """A cast that an earlier conversion left goes if both sides come to the same thing."""
    types, values = context.types, operands.flat
    old, new = ([value.type for value in each] for each in (op.operands, op.results))
    if tuple(value.type for value in values) == types.convert_all(new):
        return types.grouped(new, values)
    if len(old) == len(new) == 1 and types.storage(old[0]) is types.storage(new[0]):
        return types.unpack(new, types.pack(old, values))
    raise CannotConvert("its two sides become different types")


@pattern(root=cf.Assert)
def lower_assert(op: cf.Assert, context: Context) -> object:
    head, tail = split_at(op, context)
    if op.lookup_symbol(ASSERTION_HANDLER) is None:
        _define_assertion_handler(op, context)
    position = first_position(op.location)
    assert tail.parent_region is not None
    failed = tail.parent_region.add_block()
    with InsertionPoint(failed):
        message = f"{position + ': ' if position else ''}assertion failed: {op.message}"
        build.call(ASSERTION_HANDLER, [context.string(op, message)])
        build.do("unreachable")
    with InsertionPoint(head):
        build.branch_if(op.condition, tail(), failed())
    return ()


def _define_assertion_handler(op: Operation, context: Context) -> None:
    with context.among_symbols(op):
        type, hints = llvm.FunctionType([llvm.ptr]), ["cold", "noreturn"]
        linkage = llvm.Linkage("internal")
        handler = build.function(ASSERTION_HANDLER, type, linkage=linkage, passthrough=hints)
    block = handler.regions[0].add_block([llvm.ptr])
    with InsertionPoint(block):
        last = build.do("unreachable")
    with InsertionPoint(last):
        for name, arguments, result in (
            ("puts", block.arguments, i32),
            ("fflush", [build.make("mlir.zero", (), llvm.ptr)], i32),
            ("abort", [], llvm.void),
        ):
            try:
                context.call_library(op, name, arguments, result)
            except CannotConvert:  # the module has a function of its own by that name
                if name == "abort":
                    build.do("intr.trap")
