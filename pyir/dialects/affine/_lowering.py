"""Replace affine ops with scf loops, memref accesses and arith ops.

Algorithm:  each op is replaced on its own. Its maps become arith ops just before it, and its
            blocks move into the op that takes its place.
Invariant:  divisors in maps are positive, as the dialect requires; dividends may be negative.
Complexity: O(ops + parts of their maps).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from pyir import dialects
from pyir.dialects import arith
from pyir.dialects._affine_maps import build_constant, build_expressions, build_operator
from pyir.dialects._lowering import LoweringPass
from pyir.dialects.affine._access import (
    DmaStart,
    DmaWait,
    Load,
    Prefetch,
    Store,
    VectorLoad,
    VectorStore,
)
from pyir.dialects.affine._control import For, If, Parallel, grouped
from pyir.dialects.affine._indices import Apply, DelinearizeIndex, LinearizeIndex, Max, Min
from pyir.ir import AffineMapAttr, Block, FloatAttr, InsertionPoint, IntegerAttr, Operation, Value
from pyir.rewrite import Rewriter


def _results_of(map: AffineMapAttr, operands: Sequence[Value]) -> list[Value]:
    return build_expressions(map.results, map.num_dims, operands)


def _combined(kind: Callable[[Value, Value], Operation], values: Sequence[Value]) -> Value:
    return reduce(lambda left, right: kind(left, right).result, values)


def _as_value(size: int | Value) -> Value:
    return build_constant(size) if isinstance(size, int) else size


def _move_body(
    rewriter: Rewriter, old: Block, new: Block, end: Callable[[Sequence[Value]], object]
) -> None:
    rewriter.inline_block(old, new, new.arguments)
    last = new.operations[-1]
    with InsertionPoint.before(last, location=last.location):
        end(last.operands)
    rewriter.erase_op(last)


def _lower_for(op: For, rewriter: Rewriter) -> Sequence[Value]:
    lower = _combined(arith.MaxSI, _results_of(op.lower_map, op.lower_operands))
    upper = _combined(arith.MinSI, _results_of(op.upper_map, op.upper_operands))
    loop = dialects.scf.For(lower, upper, op.step, op.init_args)
    _move_body(rewriter, op.body, loop.body, dialects.scf.Yield)
    return loop.results


def _lower_if(op: If, rewriter: Rewriter) -> Sequence[Value]:
    set, zero = op.condition, build_constant(0)
    values = build_expressions(set.constraints, set.num_dims, op.inputs)
    tests = [
        arith.CmpI(arith.CmpIPredicate.EQ if is_equality else arith.CmpIPredicate.SGE, value, zero)
        for value, is_equality in zip(values, set.is_equality, strict=True)
    ]
    condition = _combined(arith.AndI, [test.result for test in tests])
    types, has_else = [each.type for each in op.results], bool(op.else_region.blocks)
    branch = dialects.scf.If(condition, types, has_else=has_else)
    for old, new in zip(op.regions, branch.regions, strict=True):
        if old.blocks:
            _move_body(rewriter, old.entry_block, new.entry_block, dialects.scf.Yield)
    return branch.results


_INFINITY = float("inf")
# For each kind of reduction, its op, and the value that changes nothing for a type of some width.
_REDUCTIONS: dict[str, tuple[str, Callable[[int], Any]]] = {
    "ADDF": ("AddF", lambda _: 0.0),
    "MULF": ("MulF", lambda _: 1.0),
    "MAXIMUMF": ("MaximumF", lambda _: -_INFINITY),
    "MINIMUMF": ("MinimumF", lambda _: _INFINITY),
    "MAXNUMF": ("MaxNumF", lambda _: float("nan")),
    "MINNUMF": ("MinNumF", lambda _: float("nan")),
    "ADDI": ("AddI", lambda _: 0),
    "MULI": ("MulI", lambda _: 1),
    "ANDI": ("AndI", lambda _: -1),
    "ORI": ("OrI", lambda _: 0),
    "XORI": ("XOrI", lambda _: 0),
    "MAXS": ("MaxSI", lambda width: 1 << width - 1),
    "MINS": ("MinSI", lambda width: (1 << width - 1) - 1),
    "MAXU": ("MaxUI", lambda _: 0),
    "MINU": ("MinUI", lambda _: -1),
}


def _neutral(kind: str, type: Any) -> Operation:
    number = _REDUCTIONS[kind][1](type.width)
    make = FloatAttr if isinstance(number, float) else IntegerAttr.wrapping
    return arith.Constant(make(number, type))


def _lower_parallel(op: Parallel, rewriter: Rewriter) -> Sequence[Value] | None:
    scf, kinds = dialects.scf, [kind.name for kind in op.kinds]
    if "ASSIGN" in kinds:
        return None  # which iteration wins is not defined, and no value is neutral
    # scf.parallel needs a dimension, so a nest of none becomes a loop that runs once.
    lower, upper = (
        [_combined(kind, group) for group in grouped(_results_of(map, operands), groups)]
        or [build_constant(only)]
        for kind, only, (map, groups, operands) in zip(
            (arith.MaxSI, arith.MinSI), (0, 1), op._bounds(), strict=True
        )
    )
    if not op.body.arguments:
        op.body.add_argument(lower[0].type)
    initial = [_neutral(kind, each.type) for kind, each in zip(kinds, op.results, strict=True)]
    loop = scf.Parallel(lower, upper, op.steps.to_python() or [1], initial)

    def end(values: Sequence[Value]) -> None:
        for kind, block in zip(kinds, scf.Reduce(values).blocks, strict=True):
            with InsertionPoint(block):
                scf.ReduceReturn(getattr(arith, _REDUCTIONS[kind][0])(*block.arguments))

    _move_body(rewriter, op.body, loop.body, end)
    return loop.results


def _lower_delinearize(op: DelinearizeIndex, _: Rewriter) -> list[Value]:
    rest, indices = op.linear_index, []
    for size in op.basis[::-1][: max(len(op.results) - 1, 0)]:
        divisor = _as_value(size)
        indices.append(build_operator("mod", rest, divisor))
        rest = build_operator("floordiv", rest, divisor)
    return [rest, *reversed(indices)][: len(op.results)]


def _lower_linearize(op: LinearizeIndex, _: Rewriter) -> list[Value]:
    position, *others = op.indices or [build_constant(0)]
    for size, inner in zip(op.basis[len(op.basis) - len(others) :], others, strict=True):
        position = build_operator("+", build_operator("*", position, _as_value(size)), inner)
    return [position]


def _element(op: Load | Store | VectorLoad | VectorStore | Prefetch) -> tuple[Value, list[Value]]:
    return op.memref, _results_of(op.map, op.indices)


def _lower_prefetch(op: Prefetch, _: Rewriter) -> Sequence[Value]:
    hints = op.is_write, op.locality_hint, op.is_data_cache
    return dialects.memref.Prefetch(*_element(op), *hints).results  # type: ignore[arg-type]


def _lower_transfer(op: DmaStart | DmaWait, _: Rewriter) -> Sequence[Value]:
    places, (count, *strides) = op._parts()
    *ends, tag = ([place.memref, *_results_of(place.map, place.indices)] for place in places)
    if ends:
        return Operation.create(
            "memref.dma_start", [*ends[0], *ends[1], count, *tag, *strides]
        ).results
    return Operation.create("memref.dma_wait", [*tag, count]).results


def _lower_vector_access(op: VectorLoad | VectorStore, _: Rewriter) -> Sequence[Value]:
    memref, indices = _element(op)
    if isinstance(op, VectorLoad):
        return Operation.create("vector.load", [memref, *indices], [op.result.type]).results
    return Operation.create("vector.store", [op.value, memref, *indices]).results


class LowerAffine(LoweringPass):
    """Replace the ops of the affine dialect with those of scf, memref, vector and arith."""

    name = "lower-affine"

    _lowerings = {  # noqa: RUF012
        Apply: lambda op, _: _results_of(op.map, op.inputs),
        Min: lambda op, _: [_combined(arith.MinSI, _results_of(op.map, op.inputs))],
        Max: lambda op, _: [_combined(arith.MaxSI, _results_of(op.map, op.inputs))],
        DelinearizeIndex: _lower_delinearize,
        LinearizeIndex: _lower_linearize,
        For: _lower_for,
        If: _lower_if,
        Parallel: _lower_parallel,
        Load: lambda op, _: dialects.memref.Load(*_element(op)).results,
        Store: lambda op, _: dialects.memref.Store(op.value, *_element(op)).results,
        VectorLoad: _lower_vector_access,
        VectorStore: _lower_vector_access,
        Prefetch: _lower_prefetch,
        DmaStart: _lower_transfer,
        DmaWait: _lower_transfer,
    }
