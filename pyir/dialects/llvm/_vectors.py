"""Run several rounds of a simple loop at once, in vectors of 16 bytes.

Algorithm:  before a `CountedLoop` goes a copy that works on vectors. It runs while more rounds are
            left than a vector has lanes, if no two accesses that may meet lie within one vector of
            each other. The original loop then does the remaining rounds.
Invariant:  the original runs at least once, and is still the only source of what is used after it.
            Floats are computed in the same order, as only sums of integers are gathered by lane.
Complexity: O(ops).
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir.dialects.llvm import _building
from pyir.dialects.llvm._attributes import IntegerPredicate
from pyir.dialects.llvm._branches import CondBranch
from pyir.dialects.llvm._building import build, integer
from pyir.dialects.llvm._counted_loops import NEUTRAL, CountedLoop, accessed_type
from pyir.dialects.llvm._memory import Load, Store
from pyir.dialects.llvm._symbols import Func, passed_through
from pyir.dialects.llvm._types import ptr
from pyir.ir import (
    Block,
    DenseArrayAttr,
    DenseElementsAttr,
    Edge,
    InsertionPoint,
    IntegerAttr,
    Operation,
    Region,
    Type,
    Value,
    VectorType,
    i1,
    i32,
    i64,
)
from pyir.passes import Pass, whole_rewrites
from pyir.rewrite import Rewriter
from pyir.text import parse_attribute

_TARGETS = ("x86_64", "aarch64", "arm64")
_UNWANTED = frozenset({"optsize", "minsize", "noimplicitfloat", "strictfp"})
_DONE = "#llvm.loop_annotation<isVectorized = true>"


def _compare(predicate: str, lhs: Value, rhs: Value) -> Value:
    return build("icmp", [lhs, rhs], i1, predicate=IntegerPredicate[predicate.upper()].value)


def _difference(lhs: Value, rhs: Value) -> Value:
    if lhs.type is ptr:
        lhs, rhs = (build("ptrtoint", [each], i64) for each in (lhs, rhs))
    return build("sub", [lhs, rhs], lhs.type)


def _choose(condition: Value, yes: Edge, no: Edge) -> Operation:
    sizes = DenseArrayAttr(i32, [1, len(yes.operands), len(no.operands)])
    return Operation.create(
        "llvm.cond_br",
        [condition, *yes.operands, *no.operands],
        properties={"operandSegmentSizes": sizes},
        successors=[yes.target, no.target],
    )


class _Widener:
    def __init__(self, loop: CountedLoop) -> None:
        self._loop, self._arguments = loop, list(loop.block.arguments)
        self._scalars: dict[Value, Value] = {}
        self._vectors: dict[Value, Value] = {}

    def run(self, region: Region) -> None:
        loop, arguments = self._loop, self._arguments
        location = loop.back.terminator.location
        types = [each.type for each in arguments]
        wide = [self._type(each.type) if each in loop.sums else each.type for each in arguments]
        guard, body, after = (
            region.add_block(each, before=loop.block) for each in (types, wide, ())
        )
        loop.entry.set(guard, loop.entry.operands)
        first: dict[Value, Value] = dict(zip(arguments, guard.arguments, strict=True))
        with InsertionPoint(guard, location=location):
            self._scalars = dict(first)
            starts = [
                self._constant([NEUTRAL[loop.sums[each].name]], each.type)
                if each in loop.sums
                else first[each]
                for each in arguments
            ]
            _choose(self._may_start(), body(*starts), loop.block(*guard.arguments))
        with InsertionPoint(body, location=location):
            carried = self._build_body(body)
            again = _choose(self._has_room(carried[loop.counter]), body(*carried.values()), after())
        with InsertionPoint(after, location=location):
            for argument, op in loop.sums.items():
                name = op.name.removeprefix("llvm.")
                total = build(f"intr.vector.reduce.{name}", [carried[argument]], argument.type)
                carried[argument] = build(name, [first[argument], total], argument.type)
            _building.branch(loop.block(*carried.values()))
        for branch in (again, loop.back.terminator):
            branch.properties["loop_annotation"] = parse_attribute(_DONE)

    def _type(self, type: Type) -> VectorType:
        return VectorType([self._loop.lanes], type)

    def _constant(self, numbers: list[int], type: Type) -> Value:
        wrapped = [IntegerAttr.wrapping(number, type).value for number in numbers]
        elements = DenseElementsAttr(self._type(type), wrapped if wrapped[1:] else wrapped[0])
        return build("mlir.constant", (), elements.type, value=elements)

    def _has_room(self, counter: Value) -> Value:
        loop = self._loop
        step = loop.steps[loop.counter].amount
        left = _difference(loop.bound, counter) if step > 0 else _difference(counter, loop.bound)
        return _compare("ugt", left, integer(abs(step) * loop.lanes, left.type))

    def _may_start(self) -> Value:
        loop = self._loop
        counter = self._scalars[loop.counter]
        tests = [] if loop.order == "ne" else [_compare(loop.order, counter, loop.bound)]
        for first, second in loop.checks:
            reach = loop.lanes * loop.layout.size(accessed_type(first)) - 1
            gap = _difference(self._scalar(first.address), self._scalar(second.address))
            tests.append(
                _compare("ugt", build("add", [gap, integer(reach)], i64), integer(2 * reach))
            )
        verdict = self._has_room(counter)
        for test in tests:
            verdict = build("and", [verdict, test], i1)
        # The loop itself would have met any poison only after its first accesses.
        return build("freeze", [verdict], i1)

    def _scalar(self, value: Value) -> Value:
        """What a value that takes steps is in the first of the rounds."""
        if value.parent_block is self._loop.block and value not in self._scalars:
            op, point = value.defining_op, InsertionPoint.current()
            assert op is not None and point is not None
            operands = {each: self._scalar(each) for each in op.operands}
            self._scalars[value] = point.insert(op.clone(operands)).result
        return self._scalars.get(value, value)

    def _vector(self, value: Value) -> Value:
        op = value.defining_op
        if value not in self._vectors and op is not None and op.parent_block is self._loop.block:
            self._widen(op)  # the first round's value may be poison where the later ones are not
        elif value not in self._vectors:
            loop, type = self._loop, self._type(value.type)
            empty = build("mlir.poison", (), type)
            one = build("insertelement", [empty, self._scalar(value), integer(0)], type)
            mask = DenseArrayAttr(i32, [0] * loop.lanes)
            vector = build("shufflevector", [one, empty], type, mask=mask)
            if (step := loop.step_of(value)) and step.amount:
                rounds = range(loop.lanes)[:: -1 if loop.is_backward else 1]
                growth = self._constant([step.amount * each for each in rounds], value.type)
                vector = build("add", [vector, growth], type)
            self._vectors[value] = vector
        return self._vectors[value]

    def _build_body(self, body: Block) -> dict[Value, Value]:
        """Returns what each argument is when the rounds are over."""
        loop = self._loop
        self._scalars = dict(zip(self._arguments, body.arguments, strict=True))
        self._vectors = {argument: self._scalars[argument] for argument in loop.sums}
        for op in loop.lanewise:
            self._widen(op)
        carried: dict[Value, Value] = {}
        for argument in self._arguments:
            if argument in loop.sums:
                carried[argument] = self._vectors[loop.sums[argument].result]
                continue
            now, amount = self._scalars[argument], loop.steps[argument].amount * loop.lanes
            if argument.type is ptr:
                carried[argument] = _building.byte_address(now, amount)
            else:
                carried[argument] = build("add", [now, integer(amount, now.type)], now.type)
        return carried

    def _widen(self, op: Operation) -> None:
        loop, properties = self._loop, dict(op.properties.items())
        if isinstance(op, Load | Store):
            size = loop.layout.size(accessed_type(op))
            start = -size * (loop.lanes - 1) if loop.is_backward else 0
            address = _building.byte_address(self._scalar(op.address), start)
            operands = [*map(self._vector, op.operands[:-1]), address]
            natural = loop.layout.alignment(accessed_type(op))
            properties = {"alignment": IntegerAttr(min(op.alignment or natural, size))}
        else:
            operands = list(map(self._vector, op.operands))
            if op in loop.sums.values():
                properties = {}  # a partial sum may wrap where the whole does not
        types = [self._type(result.type) for result in op.results]
        wide = Operation.create(
            op.name, operands, types, properties=properties, location=op.location
        )
        self._vectors.update(zip(op.results, wide.results, strict=True))


def _has_vector_unit(function: Func) -> bool:
    module, features = function.parent_op, function.properties.get("target_features")
    triple = None if module is None else module.attributes.get("llvm.target_triple")
    if triple is None or not str(triple.to_python()).startswith(_TARGETS) or "x32" in str(triple):
        return False
    return not any(name in str(features) for name in ('"-sse2"', '"-neon"'))


class VectorizeLoops(Pass):
    """Give the simplest loops over arrays a copy that works on several elements at once."""

    name = "llvm-vectorize-loops"

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Look at the functions that stand directly in `regions`."""
        count = 0
        for region in regions:
            for function in [op for block in region.blocks for op in block.operations]:
                if isinstance(function, Func):
                    count += _vectorize_in(function)
                    rewriter.checkpoint()
        self.counters["loops vectorised"] += count
        return count > 0


def _vectorize_in(function: Func) -> int:
    count = 0
    ends = {block: block.terminator for block in function.body.blocks}
    for block, branch in ends.items():
        if not isinstance(branch, CondBranch) or block not in branch.successors:
            continue
        hints = str(branch.loop_annotation or "")
        if "isVectorized = true" in hints or "vectorize" in hints or "disableNonforced" in hints:
            continue
        if (loop := CountedLoop.of(branch)) is None:
            continue
        is_wanted = not function.optimize_none and not passed_through(function) & _UNWANTED
        if is_wanted and _has_vector_unit(function):
            _Widener(loop).run(function.body)
            count += 1
    return count
