"""Turns the blocks of a function into instructions, from what each op says of itself."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Protocol

from pyir._storage._opinfo import GroupKind
from pyir.analysis import effects
from pyir.analysis._diagnostics import symbol_name
from pyir.errors import InterpreterError
from pyir.interpreter import _meanings
from pyir.interpreter._executor import Code, Exit, Function, Instruction, Kind, Opcode, Slots
from pyir.interpreter._poison import refuse_poison
from pyir.interpreter._values import constant_value, converted
from pyir.ir import (
    AllocatesSlot,
    Block,
    BranchOn,
    CallLike,
    ConstantLike,
    Edge,
    FreesSlot,
    FunctionLike,
    FunctionType,
    IntegerType,
    Loads,
    LoopLike,
    Marks,
    Operation,
    Pure,
    Region,
    RegionFlow,
    ReturnLike,
    Stores,
    Terminator,
    Type,
    TypeAttr,
    Value,
    f32,
    f64,
    index,
)
from pyir.ir._control_table import bounds_of
from pyir.ir.ops import restates_facts
from pyir.scalars import computation_of

OUTSIDE = -1
_NO_MEANING = "it has no semantics: say what it computes, or give its class an `interpret` method"
_KINDS = {f32: int(Kind.F32), f64: int(Kind.F64), index: 64}


class Host(Protocol):
    externals: dict[str, Callable[..., Any]]

    def value_of(self, value: Value) -> Any: ...
    def _watched(self, op: Operation, method: _meanings.Method) -> _meanings.Method: ...


def _kind_of(type: Type) -> int:
    if isinstance(type, IntegerType) and type.is_signless and type.width <= 64:
        return type.width
    return _KINDS.get(type, 0)


def body_of(function: Operation) -> Region:
    if facts := FunctionLike.of(function):
        return facts.body(function)
    if not function.regions:
        raise InterpreterError(f"'{function.name}' is not a function")
    return function.regions[0]


def signature_of(function: Operation) -> FunctionType:
    """A function that states no signature takes what its first block does."""
    facts = FunctionLike.of(function)
    attribute = function.properties.get("function_type", function.attributes.get("function_type"))
    stated = facts.signature(function) if facts else None
    signature = stated or (attribute.value if isinstance(attribute, TypeAttr) else None)
    if isinstance(signature, FunctionType) and function.regions:
        return signature
    if facts is None or not (body := facts.body(function)).blocks:
        raise InterpreterError(f"'{function.name}' is not a function")
    return FunctionType([argument.type for argument in body.entry_block.arguments], [])


def name_of(function: Operation) -> str:
    return symbol_name(function) or function.name


def listed(outcome: Any) -> tuple[Any, ...]:
    if outcome is not None and not isinstance(outcome, tuple | list):
        raise InterpreterError(f"`interpret` must return a tuple, not {type(outcome).__name__}")
    return tuple(outcome or ())


def _declares_one_result(op: Operation) -> bool:
    definition = getattr(op, "_definition", None)
    if definition is None:
        return len(op.results) == 1
    return list(definition[1].result_groups.kinds) == [GroupKind.SINGLE]


class Program(Function):
    """A function's instructions, and the slot in its frame of each value that they mention."""

    def __init__(self, host: Host, op: Operation) -> None:
        self.host, self.op = host, op
        self.slots: dict[Value, int] = {}
        self._numbers: dict[Block, int] = {}
        self._sources: list[Block] = []
        self.entry_of(body_of(op))

    def entry_of(self, region: Region) -> int:
        return self._number_of(region.entry_block) if region.blocks else OUTSIDE

    def call_external(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        name, types = name_of(self.op), signature_of(self.op).results
        if name not in self.host.externals:
            raise InterpreterError(f"@{name} has no body, and is not among the externals")
        refuse_poison(arguments, f"@{name}")
        returned = self.host.externals[name](*arguments)
        if not types:
            return ()
        several = len(types) > 1 and isinstance(returned, Iterable)
        return converted([*returned] if several else [returned], types, f"results from @{name}")

    def translate(self, number: int) -> None:
        ops = list(self._sources[number].operations)
        instructions = list(map(self._instruction, ops))
        end = Instruction(None, Slots([]), Slots([]))
        self._set(end, Opcode.LEAVE)
        self.blocks[number].instructions = (*instructions, end)

    def _number_of(self, block: Block) -> int:
        if block not in self._numbers:
            code = Code(self._slots_of(block.arguments))
            self._numbers[block] = len(self._sources)
            self._sources.append(block)
            self.blocks.append(code)
        return self._numbers[block]

    def _slots_of(self, values: Iterable[Value]) -> Slots:
        slots = self.slots
        places = [(slots.setdefault(value, len(slots)), _kind_of(value.type)) for value in values]
        self.size = len(slots)
        return Slots(places)

    def _set(
        self,
        made: Instruction,
        opcode: Opcode,
        inputs: Iterable[Any] = (),
        passed: Iterable[Value] = (),
    ) -> bool:
        made.inputs = self._slots_of(value for value in inputs if value is not None)
        made.passed, made.opcode = self._slots_of(passed), opcode
        return True

    def _instruction(self, op: Operation) -> Instruction:
        made = Instruction(op, self._slots_of(op.operands), self._slots_of(op.results))
        is_terminator = op.has_trait(Terminator)
        try:
            interpret = getattr(op, "interpret", None)
            if interpret is not None and not restates_facts(interpret):
                made.is_single = _declares_one_result(op) and not is_terminator
                made.follow = partial(self._follow, op) if is_terminator else None
                method = _meanings.own_method(op, made.is_single)
                made.method = self.host._watched(op, method)
            elif not (self._terminator if is_terminator else self._plain_op)(made, op):
                made.method = _meanings.refusing(_NO_MEANING)
        except InterpreterError as error:  # it counts only if the op is reached
            made.opcode, made.method = Opcode.PYTHON, _meanings.refusing(str(error))
        return made

    def _follow(self, terminator: Operation, outcome: Any) -> tuple[int, tuple[Any, ...]]:
        """The next block and its arguments; or OUTSIDE, and the values that leave the region."""
        edge, values = outcome, ()
        if not isinstance(edge, Edge):
            values = listed(outcome)
            if not values or not isinstance(values[0], Edge):
                if terminator.successors:
                    raise InterpreterError("`interpret` must return one of the op's edges")
                return OUTSIDE, values
            edge, values = values[0], values[1:]
        values += tuple(map(self.host.value_of, edge.operands))
        if len(values) != len(edge.target.arguments):
            raise InterpreterError("`interpret` must return an edge, then the values it produces")
        return self._number_of(edge.target), values

    def _terminator(self, made: Instruction, op: Operation) -> bool:
        choice = BranchOn.of(op)
        condition = choice and choice.condition(op)
        if edges := list(op.edges):
            is_jump = len(edges) == 1 and len(edges[0].operands) == len(op.operands)
            if condition is None and not (is_jump and not op.results and not effects(op)):
                return False
            made.targets = tuple(
                Exit(self._number_of(edge.target), self._slots_of(edge.operands)) for edge in edges
            )
            return self._set(made, Opcode.JUMP, [condition])
        if returns := ReturnLike.of(op):
            return self._set(made, Opcode.LEAVE, [condition], returns.values(op))
        return (
            op.has_trait(Pure) and not op.regions and self._set(made, Opcode.LEAVE, (), op.operands)
        )

    def _plain_op(self, made: Instruction, op: Operation) -> bool:
        if (computation := computation_of(op)) is not None:
            made.method = _meanings.computing(op, computation)
            made.try_computing()
            return True
        if op.has_trait(ConstantLike) and (attribute := op.result.constant_attribute) is not None:
            made.set_constant(constant_value(attribute, op.result.type))
            return True
        if call := CallLike.of(op):
            callee = call.callee(op)
            if isinstance(callee, Value):
                return self._set(made, Opcode.CALL, [callee], call.arguments(op))
            if (function := call.resolve(op)) is None:
                raise InterpreterError(f"there is no function {callee}")
            made.callee = function
            return self._set(made, Opcode.CALL, (), call.arguments(op))
        if flow := RegionFlow.of(op):
            return self._region_op(made, op, flow)
        return self._memory_op(made, op)

    def _region_op(self, made: Instruction, op: Operation, flow: RegionFlow) -> bool:
        def numbered(targets: Sequence[Region | None]) -> tuple[int, ...]:
            return tuple(OUTSIDE if target is None else target.index for target in targets)

        made.targets = numbered(flow.targets(op))
        made.exits = tuple(numbered(flow.targets(op, region)) for region in op.regions)
        made.entries = tuple(map(self.entry_of, op.regions))
        loop, choice, passed = LoopLike.of(op), BranchOn.of(op), flow.passed_values(op)
        if loop is None or (counter := bounds_of(op)) is None:
            return self._set(made, Opcode.ENTER, [choice and choice.condition(op)], passed)
        *bounds, made.is_unsigned = counter
        body = next(iter(loop.regions(op)), None)
        if body is None or {*made.targets, *made.exits[body.index]} != {body.index, OUTSIDE}:
            return False
        if not 0 < _kind_of(bounds[0].type) <= 64:
            count = _meanings.counting(bounds[0].type, body, made.is_unsigned)
            made.method = _meanings.looping(op, bounds, passed, count)
            return True
        made.targets = (body.index, OUTSIDE)
        made.exits = (made.targets,) * len(op.regions)
        return self._set(made, Opcode.ENTER, bounds, passed)

    def _memory_op(self, made: Instruction, op: Operation) -> bool:
        if access := Loads.of(op) or Stores.of(op):
            extent, address = access.extent(op), access.address(op)
            if address is None or (extent and extent.in_bytes):
                return False
            place = [address, *access.indices(op)]
            stored = access.value(op) if isinstance(access, Stores) else None
            made.method = _meanings.accessing(op, place, stored)
            if stored is not None:
                return self._set(made, Opcode.STORE, place, [stored])
            return len(op.results) == 1 and self._set(made, Opcode.LOAD, place)
        if (slot := AllocatesSlot.of(op)) and not getattr(slot.extent(op), "in_bytes", True):
            made.method = _meanings.allocating(op, *slot._operands(op), slot._on_heap)
        elif (frees := FreesSlot.of(op)) and (freed := frees.address(op)) is not None:
            made.method = _meanings.freeing(op, freed)
        elif Marks.of(op) and not op.results:
            made.method = lambda *_: None
        return made.method is not None
