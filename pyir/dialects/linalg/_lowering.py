"""Replace structured ops on memrefs with nests of scf loops.

Algorithm:  one loop for each iterator, up to the size of an operand that it subscripts directly.
            The innermost block loads an element of each operand, runs the body, and stores.
Invariant:  iterations run in row-major order, which suits reductions as well. Ops on tensors stay.
Complexity: O(ops + parts of their maps).
"""

from __future__ import annotations

from pyir.dialects import memref, scf
from pyir.dialects._affine_maps import build_constant, build_expressions
from pyir.dialects._lowering import LoweringPass
from pyir.dialects.linalg._structured import Index, StructuredOp, array_shape, has_memrefs
from pyir.ir import InsertionPoint, MemRefType, Operation, Value
from pyir.rewrite import Rewriter


def _size(value: Value, position: int) -> Value:
    size = array_shape(value)[position]
    return memref.Dim(value, position).result if size is None else build_constant(size)


def _build_nest(op: StructuredOp) -> tuple[list[Value], Operation]:
    """The counters, and the op before which the work of one iteration goes."""
    sizes = [_size(value, position) for value, position in op.loop_extents()]
    limits = [build_constant(0), build_constant(1)] if sizes else []
    counters: list[Value] = []
    anchor: Operation = op
    for size in sizes:
        with InsertionPoint.before(anchor, location=op.location):
            loop = scf.For(limits[0], size, limits[1])
        with InsertionPoint(loop.body, location=op.location):
            anchor = scf.Yield()
        counters.append(loop.induction_variable)
    return counters, anchor


def _lower(op: StructuredOp, rewriter: Rewriter) -> tuple[()] | None:
    if not has_memrefs(op) or not all(isinstance(each.type, MemRefType) for each in op.outs):
        return None
    counters, anchor = _build_nest(op)
    end, first_output = op.body.operations[-1], len(op.ins)
    with InsertionPoint.before(anchor, location=op.location):
        places = []
        for value, map, argument in zip(op.operands, op.maps, op.body.arguments, strict=True):
            places.append((value, build_expressions(map.results, map.num_dims, counters)))
            is_array = isinstance(value.type, MemRefType)
            if argument.has_uses:
                rewriter.replace_all_uses_with(
                    argument, memref.Load(*places[-1]) if is_array else value
                )
        for inner in list(op.body.operations)[:-1]:
            if isinstance(inner, Index):
                rewriter.replace_op(inner, counters[inner.dim])
            else:
                rewriter.move_before(inner, anchor)
        for element, place in zip(end.operands, places[first_output:], strict=True):
            memref.Store(element, *place)
    return ()


class ConvertLinalgToLoops(LoweringPass):
    """Replace the structured ops on memrefs with scf loops, loads and stores."""

    name = "convert-linalg-to-loops"

    _lowerings = {StructuredOp: _lower}  # noqa: RUF012
