"""What the passes need to know of functions, calls and linkage."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from pyir import ir
from pyir.dialects.llvm import _inlining
from pyir.dialects.llvm._attributes import Linkage, TailCall
from pyir.dialects.llvm._calls import Call, Invoke
from pyir.dialects.llvm._fields import NO_FAST_MATH
from pyir.dialects.llvm._symbols import arguments_with, passed_through
from pyir.dialects.llvm._text import Record
from pyir.dialects.llvm._types import FunctionType, is_pointer_like
from pyir.ir import (
    ArrayAttr,
    Attribute,
    CallLike,
    DictionaryAttr,
    FunctionLike,
    Inlining,
    LinkageFrom,
    NotInlinable,
    Operation,
    Region,
    attach_traits,
)

_LINKAGES: dict[Attribute | None, ir.Linkage] = {
    Linkage("private"): ir.Linkage.PRIVATE,
    Linkage("internal"): ir.Linkage.PRIVATE,
    Linkage("linkonce_odr"): ir.Linkage.DISCARDABLE,
    Linkage("available_externally"): ir.Linkage.DISCARDABLE,
    Linkage("linkonce"): ir.Linkage.DISCARDABLE | ir.Linkage.REPLACEABLE,
    Linkage("weak"): ir.Linkage.REPLACEABLE,
    Linkage("common"): ir.Linkage.REPLACEABLE,
    Linkage("extern_weak"): ir.Linkage.REPLACEABLE,
}
_MUST_TAIL = TailCall("musttail")
_SET_APART = frozenset({"naked", "presplitcoroutine", "strictfp", "returns_twice"})
_IN_PLACE = ("llvm.inalloca", "llvm.preallocated", "llvm.swifterror")
_RETURN_TWICE = frozenset({"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "vfork", "getcontext"})


def _linkage(stated: Attribute | None) -> ir.Linkage:
    return _LINKAGES.get(stated, ir.Linkage.PUBLIC)


def _must_tail_call(properties: Any) -> bool:
    return properties.get("TailCallKind") is _MUST_TAIL


def _wish(op: Operation) -> Inlining:
    properties = op.properties
    if "no_inline" in properties:
        return Inlining.NEVER
    if "always_inline" in properties:
        return Inlining.ALWAYS
    return Inlining.EAGER if "inline_hint" in properties else Inlining.DEFAULT


def _forget_returned(op: Operation) -> None:
    """An argument cannot be said to be returned once nothing is."""
    listed = op.properties.get("arg_attrs")
    if isinstance(listed, ArrayAttr) and arguments_with(op, "llvm.returned"):
        op.properties["arg_attrs"] = [
            {name: value for name, value in entries.items() if name != "llvm.returned"}
            for entries in listed
            if isinstance(entries, DictionaryAttr)
        ]


class _Function(FunctionLike):
    verify = ir.Trait.verify  # the ops check themselves, and allow variable arguments

    def signature(self, op: Any) -> ir.FunctionType | None:
        return ir.FunctionType(op.function_type.inputs, op.function_type.results)

    def can_narrow(self, op: Any) -> bool:
        if op.function_type.is_variadic or passed_through(op) & {"allocsize", *_SET_APART}:
            return False
        return not arguments_with(op, *_IN_PLACE)

    def narrow(self, op: Any, arguments: Collection[int], results: Collection[int]) -> None:
        old = op.function_type
        inputs = [type for position, type in enumerate(old.inputs) if position not in arguments]
        op.function_type = FunctionType(inputs, None if results else old.result)
        _Call("callee").narrow(op, arguments, results)

    def opaque_arguments(self, op: Any) -> Collection[int]:
        if "memory_effects" in op.properties:
            # What it may do through an argument, it may not be allowed to do to a global.
            allowed = Record(op.memory_effects).entries
            if allowed.get("argMem") != "none" and allowed.get("other") not in (
                "readwrite",
                allowed.get("argMem"),
            ):
                inputs = enumerate(op.function_type.inputs)
                return [position for position, type in inputs if is_pointer_like(type)]
        return arguments_with(op, "llvm.byval", *_IN_PLACE)

    def inlining(self, op: Any) -> Inlining:
        marks = passed_through(op)
        if marks & _SET_APART or "garbageCollector" in op.properties:
            return Inlining.NEVER
        if op.function_type.is_variadic or arguments_with(op, *_IN_PLACE):
            return Inlining.NEVER
        wish = _wish(op)
        is_rare = wish is Inlining.DEFAULT and marks & {"cold", "noreturn"}
        return Inlining.RELUCTANT if is_rare else wish

    def returns_twice(self, op: Any) -> bool:
        return "returns_twice" in passed_through(op) or op.sym_name in _RETURN_TWICE


class _Call(CallLike):
    verify = ir.Trait.verify  # the ops check themselves, and allow variable arguments

    def narrow(self, op: Operation, arguments: Collection[int], results: Collection[int]) -> None:
        super().narrow(op, arguments, results)
        if results:
            _forget_returned(op)
            if "fastmathFlags" in op.properties:
                op.properties["fastmathFlags"] = NO_FAST_MATH

    def inlining(self, op: Any, callee: Operation) -> Inlining:
        stated = op.properties
        if "op_bundle_tags" in stated or _must_tail_call(stated) or not _inlining.fits(op, callee):
            return Inlining.NEVER
        return _wish(op)

    def adapt_body(self, op: Operation, callee: Operation, body: Region) -> None:
        _inlining.adapt(op, callee, body)


attach_traits("llvm.func", [_Function("body")])
attach_traits("llvm.func llvm.mlir.global", [LinkageFrom("linkage", _linkage, group="comdat")])
attach_traits("llvm.mlir.alias llvm.mlir.ifunc", [LinkageFrom("linkage", _linkage)])
attach_traits([Call, Invoke], [_Call("callee", "callee_operands")])
attach_traits(Call, [NotInlinable(_must_tail_call)])
