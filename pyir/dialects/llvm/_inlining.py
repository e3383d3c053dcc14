"""What has to change in a function's body for it to stand in the place of a call."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from pyir.dialects.llvm import _building
from pyir.dialects.llvm._attributes import NO_TAIL_CALL, TailCall
from pyir.dialects.llvm._calls import Call
from pyir.dialects.llvm._layout import DataLayout
from pyir.dialects.llvm._records import may_exist
from pyir.dialects.llvm._symbols import arguments_with
from pyir.dialects.llvm._text import Record, split_list
from pyir.errors import IRError
from pyir.ir import (
    ArrayAttr,
    Attribute,
    DenseArrayAttr,
    Edge,
    InsertionPoint,
    OpaqueAttr,
    Operation,
    Region,
    TypeAttr,
    i32,
)
from pyir.text import parse_attribute

_TAIL = TailCall("tail")
_SCOPE_LISTS = ("alias_scopes", "noalias_scopes")
_KEPT_BY_INVOKE = (
    "callee",
    "var_callee_type",
    "CConv",
    "arg_attrs",
    "res_attrs",
    "op_bundle_sizes",
    "op_bundle_tags",
)


def _function_around(op: Operation) -> Operation | None:
    around = op.parent_op
    while around is not None and around.name != "llvm.func":
        around = around.parent_op
    return around


@lru_cache(maxsize=64)
def _features(stated: Attribute | None) -> frozenset[str]:
    return frozenset(split_list(stated.body[1:-1]) if isinstance(stated, OpaqueAttr) else ())


def _can_copy(callee: Any, position: int) -> bool:
    """Whether the size of a `byval` argument is known."""
    stated = callee.arg_attrs[position]["llvm.byval"]
    try:
        return isinstance(stated, TypeAttr) and DataLayout.of(callee).size(stated.value) >= 0
    except IRError:
        return False


def fits(call: Operation, callee: Operation) -> bool:
    """Whether the callee's code means the same in the caller."""
    caller = _function_around(call)
    theirs = callee.properties
    if not all(_can_copy(callee, at) for at in arguments_with(callee, "llvm.byval")):
        return False
    if caller is None:
        return "personality" not in theirs and "target_features" not in theirs
    ours = caller.properties
    if "optimize_none" in ours and "always_inline" not in theirs:
        return False
    needed, given = theirs.get("target_features"), ours.get("target_features")
    if needed is not given and not _features(needed) <= _features(given):
        return False
    if (personality := theirs.get("personality")) is None:
        return True
    # Under an invoke, the callee's landing pads would have to be merged with the caller's.
    if call.successors and any(callee.walk(("llvm.landingpad", "llvm.resume"))):
        return False
    return ours.get("personality", personality) is personality


def adapt(call: Operation, callee: Operation, body: Region) -> None:
    caller = _function_around(call)
    if caller is not None and "personality" in callee.properties:
        caller.properties["personality"] = callee.properties["personality"]
    copied = arguments_with(callee, "llvm.byval")
    for position in copied:
        _copy_argument(call, callee, body, position)
    if copied or call.properties.get("TailCallKind") is not _TAIL:
        _unmark_tail_calls(body)
    if may_exist("llvm.alias_scope"):
        _renew_scopes(body)
    if may_exist("llvm.di_subprogram"):
        _forget_loop_locations(body)
    if call.successors:
        _unwind_calls_to(call, body, call.edges[1])


def _copy_argument(call: Operation, callee: Any, body: Region, position: int) -> None:
    entries, layout = callee.arg_attrs[position], DataLayout.of(callee)
    type, argument = entries["llvm.byval"].value, body.entry_block.arguments[position]
    stated = entries.get("llvm.align")
    alignment = max(layout.alignment(type), 1 if stated is None else stated.value)
    with InsertionPoint.at_start(body.entry_block, location=call.location):
        count = _building.integer(1)
        copy = _building.build(
            "alloca", [count], argument.type, elem_type=TypeAttr(type), alignment=alignment
        )
        argument.replace_all_uses_with(copy)
        operands = copy, argument, _building.integer(layout.size(type))
        Operation.create("llvm.intr.memcpy", operands, properties={"isVolatile": False})


def _unmark_tail_calls(body: Region) -> None:
    """Such a call promises not to see its caller's stack, and now has another caller."""
    for call in body.walk(Call):
        if call.tail_call is _TAIL:
            call.tail_call = NO_TAIL_CALL


def _renew_scopes(body: Region) -> None:
    """Alias scopes speak of one run of the callee."""
    names = (*_SCOPE_LISTS, "scope")
    scoped = [
        op
        for op in body.walk()
        if op.name.startswith("llvm.") and any(name in op.properties for name in names)
    ]
    if not scoped:
        return
    lists = [(op, name, op.properties.get(name)) for op in scoped for name in _SCOPE_LISTS]
    scopes = [scope for _, _, listed in lists if isinstance(listed, ArrayAttr) for scope in listed]
    declaring = [op for op in scoped if "scope" in op.properties]
    fresh = _fresh_scopes([*scopes, *(op.properties["scope"] for op in declaring)])
    for op, name, listed in lists:
        if isinstance(listed, ArrayAttr):
            op.properties[name] = [fresh[scope] for scope in listed]
    for op in declaring:
        op.properties["scope"] = fresh[op.properties["scope"]]


def _fresh_scopes(scopes: list[Attribute]) -> dict[Attribute, Attribute]:
    distinct, domains, texts = list(dict.fromkeys(scopes)), dict[object, int](), []
    for number, scope in enumerate(distinct):
        record = Record(scope)
        domain = record.attribute(record.entries.get("domain", ""))
        identity = domains.setdefault(domain or scope, len(distinct) + len(domains))
        texts.append(
            f"#llvm.alias_scope<id = distinct[{number}]<>, "
            f"domain = #llvm.alias_scope_domain<id = distinct[{identity}]<>>>"
        )
    fresh: Any = parse_attribute(f"[{', '.join(texts)}]")
    return dict(zip(distinct, fresh, strict=True))


def _forget_loop_locations(body: Region) -> None:
    """LLVM requires them to lie in the function that holds the loop."""
    for block in body.blocks:
        last = block.terminator
        stated = None if last is None else last.properties.get("loop_annotation")
        if last is None or stated is None:
            continue
        entries = Record(stated).entries
        if entries.keys() & {"startLoc", "endLoc"}:
            kept = [
                f"{name} = {text}"
                for name, text in entries.items()
                if name not in ("startLoc", "endLoc") and "\0" not in text and "loc(" not in text
            ]
            last.properties["loop_annotation"] = parse_attribute(
                f"#llvm.loop_annotation<{', '.join(kept)}>"
            )


def _may_unwind(call: Any, near: Operation) -> bool:
    name = call.properties.get("callee")
    callee = None if name is None else near.lookup_symbol(name)
    if "no_unwind" in call.properties or (callee and "no_unwind" in callee.properties):
        return False
    return name is None or not name.root.startswith("llvm.")


def _unwind_calls_to(invoke: Operation, body: Region, unwind: Edge) -> None:
    # Last first, so that each split moves only the ops up to the next call.
    for call in reversed([op for op in body.walk("llvm.call") if _may_unwind(op, invoke)]):
        block, sizes = call.parent_block, call.properties["operandSegmentSizes"].to_python()
        assert block is not None
        rest, operands = block.split(call.next_op), list(call.operands)
        kept = {name: call.properties[name] for name in _KEPT_BY_INVOKE if name in call.properties}
        segments = DenseArrayAttr(i32, [sizes[0], 0, len(unwind.operands), sizes[1]])
        with InsertionPoint.at_end(block):
            replacement = Operation.create(
                "llvm.invoke",
                [*operands[: sizes[0]], *unwind.operands, *operands[sizes[0] :]],
                [result.type for result in call.results],
                properties={**kept, "operandSegmentSizes": segments},
                successors=[rest, unwind.target],
                location=call.location,
            )
        for old, new in zip(call.results, replacement.results, strict=True):
            old.replace_all_uses_with(new)
        call.erase()
