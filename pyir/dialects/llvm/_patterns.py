"""Simplifications of what only the llvm dialect has. Its arithmetic is left to the scalar rules."""

from __future__ import annotations

from typing import Any

from pyir.dialects.llvm import _building
from pyir.dialects.llvm._aggregates import ExtractValue
from pyir.dialects.llvm._arithmetic import ICmp, IntToPtr, PtrToInt
from pyir.dialects.llvm._attributes import IntegerPredicate
from pyir.dialects.llvm._branches import CondBranch, Switch
from pyir.dialects.llvm._calls import Call, Invoke
from pyir.dialects.llvm._contents import MOST_INSERTIONS_SEARCHED
from pyir.dialects.llvm._layout import DataLayout
from pyir.dialects.llvm._symbols import Func, Global, arguments_with, passed_through
from pyir.dialects.llvm._types import ptr
from pyir.ir import (
    DenseArrayAttr,
    DenseElementsAttr,
    IntegerType,
    Operation,
    Value,
    VectorType,
    i1,
    i32,
)
from pyir.rewrite import Rewriter, pattern
from pyir.rewrite.guards import defined_by, has_type, is_constant, same
from pyir.scalars import evaluate

_NULL, _ADDRESS = "llvm.mlir.zero", "llvm.mlir.addressof"
_LIKELY, _UNLIKELY = 2000, 1
_LONGEST_TEST = 4


def _weigh_branches(tested: Value, expected: int, likely: int, unlikely: int) -> None:
    """Find the branches that test a value through a few casts and comparisons with constants."""
    pending = [(tested, expected, 0)]
    while pending:
        value, number, depth = pending.pop()
        for user in value.users:
            taken = None
            if isinstance(user, CondBranch) and user.condition is value:
                taken = 0 if number else 1
            elif isinstance(user, Switch) and user.flag is value:
                taken = next((at for at, case in enumerate(user.cases, 1) if case[0] == number), 0)
            elif depth < _LONGEST_TEST and user.name in _TESTS:
                given = [number if each is value else each.constant for each in user.operands]
                if all(isinstance(each, int) for each in given):
                    found = evaluate(user, *given)
                    pending += [(user.result, found, depth + 1)] if isinstance(found, int) else []
            if taken is not None and "branch_weights" not in user.properties:
                weights = [
                    likely if at == taken else unlikely for at in range(len(user.successors))
                ]
                user.properties["branch_weights"] = DenseArrayAttr(i32, weights)


_TESTS = frozenset(f"llvm.{name}" for name in ("icmp", "zext", "sext", "trunc", "xor"))


@pattern(root=("llvm.intr.expect", "llvm.intr.expect.with.probability"))
def expectation_to_weights(op: Any) -> Value:
    """`expect(x, 0)` is `x`, and the branches on it are weighted for the code generator."""
    value, expected = op.operands
    if isinstance(number := expected.constant, int):
        weights = _LIKELY, _UNLIKELY
        if (chance := op.properties.get("prob")) is not None:
            share = round(min(max(chance.value, 0.0), 1.0) * 1_000_000) if chance.value >= 0 else 0
            weights = share + 1, 1_000_001 - share
        _weigh_branches(op.result, number, *weights)
    return value  # type: ignore[no-any-return]


@pattern(root="llvm.intr.is.constant", when=is_constant(0))
def constant_is_constant(op: Operation) -> Value:
    """`is.constant(3)` is true."""
    return _building.integer(1, i1)


@pattern(root="llvm.intr.assume", when=is_constant(0, 1))
def drop_true_assumption(op: Operation, rewriter: Rewriter) -> None:
    """`assume(true)` says nothing."""
    if len(op.operands) == 1:
        rewriter.erase_op(op)


@pattern(
    root=("llvm.intr.memcpy", "llvm.intr.memmove", "llvm.intr.memset"),
    when=is_constant(2, 0) | same(0, 1),
)
def drop_empty_transfer(op: Operation, rewriter: Rewriter) -> None:
    """Writing no bytes, or copying bytes onto themselves, does nothing."""
    if not op.properties["isVolatile"].to_python():
        rewriter.erase_op(op)


_UNIFORM = ("llvm.mlir.undef", "llvm.mlir.poison", _NULL)


@pattern(when=defined_by("container", "llvm.insertvalue", *_UNIFORM))
def extract_inserted_member(op: ExtractValue) -> Value | None:
    """A member is what was last inserted there."""
    container, position = op.container, tuple(op.position)
    for _ in range(MOST_INSERTIONS_SEARCHED):
        source = container.defining_op
        if not position or source is None or source.name != "llvm.insertvalue":
            break
        inserted = getattr(source.properties["position"], "values", ())
        if position[: len(inserted)] == inserted:
            container, position = source.operands[1], position[len(inserted) :]
        elif inserted[: len(position)] == position:
            break
        else:
            container = source.operands[0]
        if container is op.container:
            return None  # a cycle, in a graph region
    else:
        return None  # a new op would go on with the search
    if not position:
        return container
    if source is not None and source.name in _UNIFORM:
        if source.name == _NULL and isinstance(op.result.type, IntegerType):
            return _building.integer(0, op.result.type)
        return _building.build(source.name.removeprefix("llvm."), (), op.result.type)
    if container is op.container:
        return None
    return ExtractValue(container, position).result


def _holds_a_pointer(op: Operation, integer: Value, pointer: Value) -> bool:
    width = getattr(integer.type, "width", None)
    return pointer.type is ptr and width == DataLayout.of(op).bit_width(ptr)


@pattern(when=defined_by("value", "llvm.inttoptr", _NULL) & has_type("result", IntegerType))
def address_of_number(op: PtrToInt) -> Value | None:
    """`ptrtoint(inttoptr(x))` is `x`, and the null pointer's address is 0."""
    source = op.value.defining_op
    if source is None or not _holds_a_pointer(op, op.result, op.value):
        return None
    if source.name == _NULL:
        return _building.integer(0, op.result.type)
    return number if (number := source.operands[0]).type is op.result.type else None


@pattern(
    when=(defined_by("value", "llvm.ptrtoint") | is_constant("value", 0)) & has_type("result", ptr)
)
def pointer_of_address(op: IntToPtr) -> Value | None:
    """`inttoptr(ptrtoint(p))` is `p`, and the pointer at 0 is null."""
    source = op.value.defining_op
    if source is None or source.name != "llvm.ptrtoint":
        return _building.build("mlir.zero", (), ptr)
    return source.operands[0] if _holds_a_pointer(op, op.value, source.operands[0]) else None


def _is_null(pointer: Value) -> bool | None:
    source: Any = pointer.defining_op
    if source.name == _NULL:
        return True
    if source.name == _ADDRESS:
        symbol = source.lookup_symbol(source.properties["global_name"])
        if not isinstance(symbol, Func | Global) or symbol.linkage.body == "extern_weak":
            return None
    return False


_KNOWN = (_NULL, _ADDRESS, "llvm.alloca")


@pattern(when=has_type("lhs", ptr) & defined_by("lhs", *_KNOWN) & defined_by("rhs", *_KNOWN))
def compare_with_null(op: ICmp) -> Value | None:
    """No variable and no function lies at the null pointer."""
    nulls = _is_null(op.lhs), _is_null(op.rhs)
    if None in nulls or not any(nulls) or op.predicate.value > IntegerPredicate.NE.value:
        return None
    function = op.parent_op
    if function is not None and "null_pointer_is_valid" in passed_through(function):
        return None
    return _building.integer(all(nulls) == (op.predicate is IntegerPredicate.EQ), i1)


@pattern(root=(Call, Invoke), when=defined_by(0, _ADDRESS))
def call_known_pointer(op: Any) -> None:
    """A call of a function's address is a direct call, if the types agree."""
    if op.callee is not None:
        return
    pointer, *arguments = op.callee_operands
    function = op.lookup_symbol(pointer.defining_op.properties["global_name"])
    if not isinstance(function, Func) or function.convention is not op.convention:
        return
    type = function.function_type
    if type.is_variadic or op.variadic_type is not None:
        fits = op.variadic_type is type
    else:
        fits = type.inputs == tuple(argument.type for argument in arguments)
    fits &= arguments_with(op, "llvm.byval") == arguments_with(function, "llvm.byval")
    if fits and type.results == tuple(result.type for result in op.results):
        op.callee_operands, op.callee = arguments, function.sym_name


@pattern(when=defined_by("flag", "llvm.zext", "llvm.sext"))
def switch_on_narrow_flag(op: Switch) -> None:
    """A switch on an extended number switches on the number, if that can reach every case."""
    extension, numbers = op.flag.defining_op, op.case_values
    if extension is None or numbers is None:
        return
    narrow = extension.operands[0]
    if not isinstance(narrow.type, IntegerType) or narrow.type.width not in (8, 16, 32):
        return
    least = 0 if extension.name == "llvm.zext" else -1 << narrow.type.width - 1
    cases, half = numbers.values, 1 << narrow.type.width - 1
    if all(0 <= number - least < 2 * half for number in cases):
        wrapped = [(number + half) % (2 * half) - half for number in cases]
        op.flag = narrow
        op.case_values = DenseElementsAttr(VectorType([len(wrapped)], narrow.type), wrapped)
