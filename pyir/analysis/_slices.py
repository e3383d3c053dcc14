"""What ops depend on: backward slices and topological order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from pyir._storage._handles import Operation, Region, Value
from pyir.analysis._walk import capturing_operands
from pyir.errors import IRError


def as_value(value: Value | Operation) -> Value:
    """An op with one result stands for that result."""
    if not isinstance(value, Value | Operation):
        raise TypeError(f"expected a value or an op with one result, not {type(value).__name__}")
    return value.result if isinstance(value, Operation) else value


def captured_values(region: Region, limit: Region) -> Iterator[Value]:
    """For each use in `region` of a value from outside `limit`, that value."""
    users, positions = capturing_operands(region, limit)
    return (user.operands[position] for user, position in zip(users, positions, strict=True))


def needed_values(op: Operation) -> list[Value]:
    """The op's operands and then what its regions capture, each once."""
    values = list(op.operands)
    for region in op.regions:
        values += captured_values(region, region)
    return list(dict.fromkeys(values))


def defining_ops(values: Iterable[Value]) -> list[Operation]:
    """The ops that define those of `values` that are results."""
    return [op for value in values if (op := value.defining_op) is not None]


def dependency_order(
    roots: Iterable[Operation], dependencies: Callable[[Operation], Iterable[Operation]]
) -> tuple[list[Operation], Operation | None]:
    """The roots and all they depend on, each after its dependencies; and an op in a cycle, if any.

    `dependencies` is asked once about each op.
    """
    order: list[Operation] = []
    finished: dict[Operation, bool] = {}
    in_cycle = None
    path: list[Operation] = []
    cursors = [iter(roots)]
    while cursors:
        op = next(cursors[-1], None)
        if op is None:
            cursors.pop()
            if path:
                finished[path[-1]] = True
                order.append(path.pop())
        elif op not in finished:
            finished[op] = False
            path.append(op)
            cursors.append(iter(dependencies(op)))
        elif not finished[op] and in_cycle is None:
            in_cycle = op
    return order, in_cycle


def backward_slice(
    root: Operation | Value, keep: Callable[[Operation], bool] | None = None
) -> list[Operation]:
    """The ops that an op or a value depends on, producers first. An op is not in its own slice.

    The slice follows operands and what regions capture. It ends at block arguments, and leaves
    out an op that `keep` refuses, with whatever only that op leads to.
    """
    if not isinstance(root, Operation | Value):
        raise TypeError(f"expected an op or a value, not {type(root).__name__}")
    kept = {root: False}

    def producers(values: Iterable[Value]) -> Iterator[Operation]:
        for op in defining_ops(values):
            if op not in kept:
                kept[op] = keep is None or keep(op)
            if kept[op]:
                yield op

    start = [root] if isinstance(root, Value) else needed_values(root)
    return dependency_order(producers(start), lambda op: producers(needed_values(op)))[0]


def topological_sort(ops: Iterable[Operation]) -> list[Operation]:
    """A list of `ops` in which each follows those whose results it, or an op inside it, uses.

    Ops that are in such an order already stay in it. Raises `IRError` if they form a cycle.
    """
    members = dict.fromkeys(ops)
    for op in members:
        if not isinstance(op, Operation):
            raise TypeError(f"expected ops, not {type(op).__name__}")
    order, in_cycle = dependency_order(
        members, lambda op: [other for other in defining_ops(needed_values(op)) if other in members]
    )
    if in_cycle is not None:
        raise IRError(f"the ops have no topological order: '{in_cycle.name}' depends on itself")
    return order
