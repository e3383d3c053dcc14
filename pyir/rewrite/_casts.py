"""Remove the casts that undo each other.

Algorithm:  a cast whose inputs are all the results of another, in order, is that one's child. Walk
            each tree, keeping the lists of values on the path by their types; a cast to types that
            are on the path gives way to those values. Then erase the casts that only casts use.
Invariant:  lists are matched whole. A ring of casts has no root, so it stays while it is used.
Complexity: linear for each round. Another follows only if a removal has made two lists meet.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Operation, Value
from pyir._storage._interned import Type

CAST = "builtin.unrealized_conversion_cast"


def reconcile(rewriter: Rewriter, casts: Iterable[Operation]) -> list[Operation]:
    """Simplify these casts, and return those that are left."""
    left = list(casts)
    while repeats := _repeats(left):
        for cast, values in repeats:
            rewriter.checkpoint()
            # Only in a ring can an earlier replacement have made a cast its own source.
            if all(value.defining_op is not cast for value in values):
                rewriter.replace_op(cast, tuple(values))
        count, left = len(left), [cast for cast in left if not cast.is_erased]
        if len(left) == count:
            break
    return _erase_unused(rewriter, left)


def _types(values: Sequence[Value]) -> tuple[Type, ...]:
    return tuple([value.type for value in values])


def _repeats(casts: list[Operation]) -> list[tuple[Operation, Sequence[Value]]]:
    """The casts that can go, each with its replacement, those that others rest on last."""
    children: dict[Operation, list[Operation]] = {cast: [] for cast in casts}
    roots = []
    for cast in casts:
        inputs = tuple(cast.operands)
        parent = inputs[0].defining_op if inputs else None
        if parent in children and tuple(parent.results) == inputs:
            children[parent].append(cast)
        else:
            roots.append(cast)
    found: list[tuple[Operation, Sequence[Value]]] = []
    for root in roots:
        # A view, so that it follows the replacement of what the root uses.
        path: dict[tuple[Type, ...], Sequence[Value]] = {_types(root.operands): root.operands}
        pending: list[Operation | tuple[Type, ...]] = [root]
        while pending:
            item = pending.pop()
            if isinstance(item, tuple):
                del path[item]
                continue
            types = _types(item.results)
            if types not in path:
                path[types] = item.results
                pending.append(types)
            else:
                found.append((item, path[types]))
            pending += children[item]
    return found[::-1]


def _erase_unused(rewriter: Rewriter, casts: list[Operation]) -> list[Operation]:
    unused = set(casts)
    pending: list[Operation | None] = [
        cast
        for cast in casts
        if any(user not in unused for result in cast.results for user in result.users)
    ]
    while pending:
        if (cast := pending.pop()) in unused:
            unused.remove(cast)
            pending += [value.defining_op for value in cast.operands]
    if unused:
        rewriter.erase_all([cast for cast in reversed(casts) if cast in unused])
    return [cast for cast in casts if cast not in unused]
