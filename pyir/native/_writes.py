"""Which arguments a function may write to, so that the JIT can take read-only arrays for others.

Algorithm:  follow each memref or pointer argument through views, edges and calls. Any
            use that is not known to only read marks the value, and then its sources.
Complexity: linear in the uses that are reached.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from pyir.analysis import effects
from pyir.ir import (
    CallLike,
    Copies,
    Effect,
    FloatType,
    FunctionLike,
    IndexType,
    IntegerType,
    Loads,
    Operation,
    ReturnLike,
    Value,
)


def written_arguments(functions: Iterable[Operation]) -> set[Value]:
    """The IR must have no regions left but those of functions."""
    pending: list[Value] = [
        argument
        for function in functions
        for argument in _arguments(function)
        if _may_point(argument)
    ]
    sources: dict[Value, list[Value]] = {node: [] for node in pending}
    written: list[Value] = []
    while pending:
        node = pending.pop()
        for following in _flows(node):
            if following is None:
                written.append(node)
                continue
            if following not in sources:
                pending.append(following)
            sources.setdefault(following, []).append(node)
    found: set[Value] = set()
    while written:
        if (node := written.pop()) not in found:
            found.add(node)
            written += sources[node]
    return found


def _may_point(value: Value) -> bool:
    return not isinstance(value.type, IntegerType | IndexType | FloatType)


def _arguments(function: Operation) -> tuple[Value, ...]:
    kind = FunctionLike.of(function)
    blocks = () if kind is None else kind.body(function).blocks
    return tuple(blocks[0].arguments) if blocks else ()


def _flows(value: Value) -> Iterator[Value | None]:
    """The values that may be the same memory. None for a use that may write to it."""
    for op in dict.fromkeys(value.users):
        if (call := CallLike.of(op)) is not None:
            callee, passed = call.resolve(op), call.arguments(op)
            taken = () if callee is None else _arguments(callee)
            if len(taken) != len(passed):
                yield None
            yield from (new for old, new in zip(passed, taken, strict=False) if old is value)
            yield from filter(_may_point, op.results)
        elif op.successors:
            for edge in op.edges:
                if not edge.is_editable:
                    yield None
                    continue
                taken = edge.target.arguments[edge.produced_count :]
                yield from (
                    new for old, new in zip(edge.operands, taken, strict=True) if old is value
                )
        elif (copy := Copies.of(op)) is not None:
            if copy.address(op) is value:
                yield None
        elif op.has_trait(ReturnLike) or op.has_trait(Loads):
            continue
        elif effects(op) & (Effect.WRITE | Effect.UNKNOWN) or op.regions or _takes_address(op):
            yield None
        else:
            yield from filter(_may_point, op.results)


def _takes_address(op: Operation) -> bool:
    return op.name in ("memref.extract_aligned_pointer_as_index", "llvm.ptrtoint")
