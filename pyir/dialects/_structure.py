"""What the scf and memref dialects share: checks of regions, and lists of mixed indices."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from pyir.dialects import arith
from pyir.errors import VerificationError
from pyir.ir import IntegerAttr, Op, Operation, Region, Type, Value, index

Operands: TypeAlias = Iterable[Value | Operation]
Index: TypeAlias = int | Value | Operation
Indices: TypeAlias = Iterable[Index]

# In a static list, this stands for the next dynamic operand.
DYNAMIC = -(1 << 63)


def as_value(operand: Value | Operation) -> Value:
    value = operand.result if isinstance(operand, Operation) else operand
    if not isinstance(value, Value):
        raise TypeError(f"expected a value, not {type(operand).__name__}")
    return value


def with_constants(build: Callable[..., object], *groups: Indices, type: Type = index) -> None:
    """Call `build` with each group, its ints turned into constants. If that fails, none is left."""
    made: list[Operation] = []

    def converted(item: Index) -> Value | Operation:
        if not isinstance(item, int):
            return item
        made.append(arith.Constant(IntegerAttr(item, type)))
        return made[-1]

    if any(isinstance(group, Index) for group in groups):
        raise TypeError("expected a list of ints or values, not a single item")
    try:
        build(*[list(map(converted, group)) for group in groups])
    except Exception:
        for constant in made:
            constant.erase()
        raise


def is_shipped(op: Operation) -> bool:
    """Whether all is known of the op. A user's class might have any trait that it does not list."""
    return type(op).__module__.startswith("pyir.dialects.")


def types_of(values: Iterable[Value]) -> list[Type]:
    return [value.type for value in values]


def split_indices(indices: Indices) -> tuple[list[Value], list[int]]:
    """The dynamic operands and the static list that together stand for `indices`."""
    listed = list(indices)
    values = [as_value(item) for item in listed if not isinstance(item, int)]
    return values, [item if isinstance(item, int) else DYNAMIC for item in listed]


def join_indices(values: Iterable[Value], numbers: Iterable[int]) -> tuple[int | Value, ...]:
    remaining = iter(values)
    return tuple([next(remaining, number) if number == DYNAMIC else number for number in numbers])


def known_numbers(numbers: Iterable[int]) -> tuple[int | None, ...]:
    return tuple([None if number == DYNAMIC else number for number in numbers])


def check_indices(noun: str, count: int, values: Sequence[Value], numbers: Sequence[int]) -> None:
    if len(numbers) != count:
        raise VerificationError(f"expects {count} {noun}, but has {len(numbers)}")
    if len(values) != numbers.count(DYNAMIC):
        raise VerificationError(
            f"expects {numbers.count(DYNAMIC)} dynamic {noun}, but has {len(values)}"
        )


def checked_terminator(region: Region, kind: type[Op]) -> Operation:
    """The last op of a region of one block, which must be of this kind."""
    terminator = region.entry_block.terminator if region.blocks else None
    if terminator is None or terminator.name != kind.op_name:
        raise VerificationError(f"expects region #{region.index} to end with '{kind.op_name}'")
    return terminator


def check_passed(what: str, values: Iterable[Value], targets: Iterable[Value]) -> None:
    """Require that `values` have the types of the values that they become."""
    found, expected = [value.type for value in values], [value.type for value in targets]
    if found != expected:
        got, wanted = (", ".join(map(str, types)) for types in (found, expected))
        raise VerificationError(f"expects {what} of types ({wanted}), but got ({got})")
