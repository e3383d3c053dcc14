"""Recognises the loops of one block whose rounds can run side by side, as lanes of vectors."""

from __future__ import annotations

from typing import NamedTuple

from pyir.dialects.llvm._arithmetic import ICmp
from pyir.dialects.llvm._attributes import Overflow
from pyir.dialects.llvm._branches import Branch, CondBranch, Switch
from pyir.dialects.llvm._layout import DataLayout
from pyir.dialects.llvm._memory import GetElementPtr, Load, Store, is_plain_access
from pyir.dialects.llvm._offsets import constant_offset, offsets_of, signed_constant
from pyir.dialects.llvm._tbaa import alias_class
from pyir.dialects.llvm._types import ptr
from pyir.ir import (
    Block,
    Edge,
    Operation,
    Type,
    Value,
    f32,
    f64,
    i1,
    i8,
    i16,
    i32,
    i64,
)

_VECTOR_BYTES, _MOST_OPS, _MOST_CHECKS = 16, 60, 4
_SIZES: dict[Type, int] = {i8: 1, i16: 2, i32: 4, i64: 8, f32: 4, f64: 8}
_ANY_WRAP = Overflow.NSW | Overflow.NUW
# What the common vector units do in an instruction or two: at any width, or at up to 32 bits.
_CHEAP = "add sub and or xor select trunc zext sext fadd fsub fmul fdiv fneg fcmp intr.fabs"
_CHEAP_IF_NARROW = """mul icmp sitofp fptosi intr.smin intr.smax intr.umin intr.umax intr.abs
    intr.usub.sat intr.uadd.sat"""
_SHIFTS = ("llvm.shl", "llvm.lshr", "llvm.ashr")
_ELEMENTWISE = {f"llvm.{name}": 8 for name in [*_CHEAP.split(), "intr.fmuladd", "fpext", "fptrunc"]}
_ELEMENTWISE |= {f"llvm.{name}": 4 for name in _CHEAP_IF_NARROW.split()} | dict.fromkeys(_SHIFTS, 8)
NEUTRAL = {"llvm.add": 0, "llvm.or": 0, "llvm.xor": 0, "llvm.and": -1}
_NEGATED = {"EQ": "NE", "NE": "EQ", "LT": "GE", "GE": "LT", "GT": "LE", "LE": "GT"}


class Step(NamedTuple):
    """How much a value grows in each round, and the ways in which it is known not to wrap."""

    amount: int
    no_wrap: Overflow


_STILL = Step(0, _ANY_WRAP)


def accessed_type(access: Load | Store) -> Type:
    return access.result.type if isinstance(access, Load) else access.value.type


class CountedLoop:
    """A block that repeats until `counter`, one of its arguments, reaches `bound`."""

    counter: Value
    bound: Value
    order: str  # the strict predicate that holds short of the bound, or "ne"
    lanes: int
    is_backward: bool

    def __init__(self, block: Block, entry: Edge, back: Edge, layout: DataLayout) -> None:
        self.block, self.entry, self.back, self.layout = block, entry, back, layout
        self.steps: dict[Value, Step] = {}
        self.sums: dict[Value, Operation] = {}
        self.lanewise: list[Operation] = []
        self.checks: list[tuple[Load | Store, Load | Store]] = []

    @classmethod
    def of(cls, branch: CondBranch) -> CountedLoop | None:
        block = branch.parent_block
        edges = [] if block is None else block.incoming_edges
        outer = [edge for edge in edges if edge.terminator is not branch]
        if block is None or len(edges) != 2 or len(outer) != 1 or len(block.operations) > _MOST_OPS:
            return None
        if not isinstance(outer[0].terminator, Branch | CondBranch | Switch):
            return None
        back = next(edge for edge in edges if edge.terminator is branch)
        loop = cls(block, outer[0], back, DataLayout.of(branch))
        fits = loop._find_carried() and loop._find_bound(branch) and loop._sort_ops(branch)
        return loop if fits and loop._plan_accesses() else None

    def step_of(self, value: Value) -> Step | None:
        return self.steps.get(value) if value.parent_block is self.block else _STILL

    def _find_carried(self) -> bool:
        """Each argument either takes a constant step, or gathers a sum that nothing else reads."""
        for argument, following in zip(self.block.arguments, self.back.operands, strict=True):
            op = following.defining_op
            if op is None or op.parent_block is not self.block or argument not in op.operands:
                return False
            if isinstance(op, GetElementPtr) and (offset := constant_offset(self.layout, op)):
                self.steps[argument] = Step(offset, _ANY_WRAP)
            elif op.name in ("llvm.add", "llvm.sub") and (
                number := signed_constant(op.operands[1])
            ):
                no_wrap = getattr(op, "overflow", Overflow.NONE)
                no_wrap &= _ANY_WRAP if number > 0 else Overflow.NSW
                self.steps[argument] = Step(-number if op.name == "llvm.sub" else number, no_wrap)
            elif op.name in NEUTRAL and argument.has_one_use:
                inside = [use for use in following.uses if use.owner.parent_block is self.block]
                passes = sum(each is following for each in self.back.operands)
                if passes != 1 or any(use.owner is not self.back.terminator for use in inside):
                    return False
                self.sums[argument] = op
            else:
                return False
        return True

    def _find_bound(self, branch: CondBranch) -> bool:
        test = branch.condition.defining_op
        if not isinstance(test, ICmp):
            return False
        tested, self.bound = test.lhs, test.rhs
        sign, relation = test.predicate.name[:-2], test.predicate.name[-2:]
        if self.bound.parent_block is self.block:
            tested, self.bound = self.bound, tested
            relation = relation.translate(str.maketrans("LG", "GL"))
        relation = _NEGATED[relation] if self.back.index else relation
        pairs = zip(self.block.arguments, self.back.operands, strict=True)
        found = next((pair[0] for pair in pairs if tested in pair), None)
        if found is None or found not in self.steps or self.bound.parent_block is self.block:
            return False
        self.counter, step = found, self.steps[found]
        if found.type not in (i32, i64, ptr) or abs(step.amount) > 1 << 16:
            return False
        if relation == "NE":
            self.order = "ne"
            return True
        self.order = f"{sign}{relation[0]}t".lower()
        # Vectors are used only while the counter stays short of the bound.
        self.steps[found] = Step(
            step.amount, step.no_wrap | (Overflow.NSW if sign == "S" else Overflow.NUW)
        )
        return relation[0] == ("L" if step.amount > 0 else "G")

    def _derived_step(self, op: Operation) -> Step | None:
        steps = [step for each in op.operands if (step := self.step_of(each)) is not None]
        if len(steps) != len(op.operands) or not steps:
            return None
        if isinstance(op, GetElementPtr):
            found = offsets_of(self.layout, op) if op.result.type is ptr else None
            narrow = [
                step
                for each, step in zip(op.dynamic_indices, steps[1:], strict=True)
                if each.type is not i64
            ]
            if found is None or any(Overflow.NSW not in step.no_wrap for step in narrow):
                return None
            moves = (stride * step.amount for stride, step in zip(found[1], steps[1:], strict=True))
            return Step(steps[0].amount + sum(moves), _ANY_WRAP)
        if op.name in ("llvm.add", "llvm.sub"):
            no_wrap = getattr(op, "overflow", Overflow.NONE) & steps[0].no_wrap & steps[1].no_wrap
            return Step(
                steps[0].amount + steps[1].amount * (1 if op.name == "llvm.add" else -1), no_wrap
            )
        is_signed = op.name == "llvm.sext" or (op.name == "llvm.zext" and "nonNeg" in op.properties)
        if is_signed and Overflow.NSW in steps[0].no_wrap:
            return Step(steps[0].amount, Overflow.NSW)
        if op.name == "llvm.zext" and Overflow.NUW in steps[0].no_wrap:
            return Step(steps[0].amount, _ANY_WRAP)
        return None

    def _sort_ops(self, branch: CondBranch) -> bool:
        """An op is computed once for all lanes, if it takes steps, or else in each lane."""
        defined: set[Value] = set(self.sums)
        for op in self.block.operations[:-1]:
            if op.name.startswith("llvm.intr.dbg."):
                continue
            if op is branch.condition.defining_op and branch.condition.has_one_use:
                continue
            if (step := self._derived_step(op)) is not None:
                self.steps[op.result] = step
                continue
            data = list(op.operands)
            if isinstance(op, Load | Store):
                if not is_plain_access(op) or self.step_of(data.pop()) is None:
                    return False
            elif op.name not in _ELEMENTWISE or (
                op.name in _SHIFTS and signed_constant(data[1]) is None
            ):
                return False
            widest = _ELEMENTWISE.get(op.name, 8)
            if any(
                each.type is not i1 and _SIZES.get(each.type, 99) > widest
                for each in (*data, *op.results)
            ):
                return False
            if any(each not in defined and self.step_of(each) is None for each in data):
                return False
            defined.update(op.results)
            self.lanewise.append(op)
        return True

    def _plan_accesses(self) -> bool:
        """All go through consecutive cells in one direction. Those that may meet get a check."""
        accesses = [op for op in self.lanewise if isinstance(op, Load | Store)]
        sizes = [_SIZES.get(accessed_type(op), 0) for op in accesses]
        moves = [(self.step_of(op.address) or _STILL).amount for op in accesses]
        if not accesses or 0 in sizes or moves not in (sizes, [-size for size in sizes]):
            return False
        self.lanes, self.is_backward = _VECTOR_BYTES // min(sizes), moves[0] < 0
        widest = max(
            _SIZES.get(each.type, 1) for op in self.lanewise for each in (*op.operands, *op.results)
        )
        for position, first in enumerate(accesses):
            for second in accesses[:position]:
                if isinstance(first, Load) and isinstance(second, Load):
                    continue
                is_same_size = _SIZES[accessed_type(first)] == _SIZES[accessed_type(second)]
                if (first.address is second.address and is_same_size) or _are_apart(first, second):
                    continue
                if not is_same_size:
                    return False
                self.checks.append((first, second))
        return len(self.checks) <= _MOST_CHECKS and widest <= 4 * min(sizes)


def _are_apart(first: Operation, second: Operation) -> bool:
    one, other = (alias_class(op.properties.get("tbaa")) for op in (first, second))
    common = min(len(one), len(other))
    return common > 0 and one[0] == other[0] and one[:common] != other[:common]
