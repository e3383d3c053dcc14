"""Slow, obvious twins of the walkers, dominance and CSE."""

from pyir import Block, Operation, Region
from pyir.analysis import effects, is_trivially_dead
from pyir.ir import Commutative, Effect, IsolatedFromAbove, Symbol, Terminator


def depth_first(block, before, after):
    if block not in before:
        before.append(block)
        for successor in block.successors:
            depth_first(successor, before, after)
        after.append(block)
    return before, after


def _children(node, order):
    if isinstance(node, Region) and order.endswith("dominance") and node.blocks:
        before, after = depth_first(node.entry_block, [], [])
        return before if order == "forward_dominance" else after
    field = {Region: "blocks", Block: "operations"}.get(type(node), "regions")
    return list(getattr(node, field))[:: -1 if order.startswith("reverse") else 1]


def naive_walk(node, kind=Operation, post_order=False, order="forward"):
    own = [node] if isinstance(node, kind) else []
    inner = [
        found
        for child in _children(node, order)
        for found in naive_walk(child, kind, post_order, order)
    ]
    return inner + own if post_order else own + inner


def reached(starts, without=None):
    """The blocks on paths from `starts` that avoid one block."""
    seen, pending = set(), list(starts)
    while pending:
        if (block := pending.pop()) is not without and block not in seen:
            seen.add(block)
            pending += block.successors
    return seen


def dominates_in_region(first, second):
    return first is second or second not in reached([first.parent_region.entry_block], first)


def post_dominates_in_region(first, second, exits):
    return first is second or not reached([second], first) & set(exits)


def naive_properly_dominates(first, second, enclosing=True):
    """Of two ops."""
    ancestor = second
    while ancestor is not None and ancestor.parent_region is not first.parent_region:
        ancestor = ancestor.parent_op
    if ancestor is None:
        return False
    if ancestor is first and second is not first and enclosing:
        return True
    if first.parent_block is None:
        return False
    if ancestor.parent_block is not first.parent_block:
        return dominates_in_region(first.parent_block, ancestor.parent_block)
    ops = list(first.parent_block.operations)
    return first.parent_region.is_graph or ops.index(first) < ops.index(ancestor)


def _signature(root):
    """Equal for equal ops: inner values and blocks are numbered, others are themselves."""
    blocks, ops = naive_walk(root, Block), naive_walk(root)
    values = [v for op in ops for v in op.results] + [v for b in blocks for v in b.arguments]
    numbers = {item: number for number, item in enumerate(values + blocks)}

    def describe(op):
        operands = [numbers.get(value, id(value)) for value in op.operands]
        return (
            op.name,
            dict(op.properties),
            dict(op.attributes),
            sorted(operands) if op.has_trait(Commutative) else operands,
            [numbers.get(block) for block in op.successors],
            [len(op.results), *(len(region.blocks) for region in op.regions)],
        )

    sizes = [(len(block.operations), len(block.arguments)) for block in blocks]
    return [describe(op) for op in ops], [value.type for value in values], sizes


def _same(first, second):
    _keeps_ids_apart = [value for op in (*first.walk(), *second.walk()) for value in op.operands]
    return first.name == second.name and _signature(first) == _signature(second)


def _nothing_written_between(first, second):
    if first.parent_block is not second.parent_block:
        return False
    ops = list(first.parent_block.operations)
    between = ops[ops.index(first) : ops.index(second)]
    return not any(effects(op) & (Effect.WRITE | Effect.UNKNOWN) for op in between)


def _find_original(op, known):
    for other in known:
        if _same(other, op) and (not effects(op) or _nothing_written_between(other, op)):
            return other
    return None


def _cse_region(region, outer, doomed):
    known_in = {}
    for block in _children(region, "forward_dominance"):
        above = [other for other in known_in if dominates_in_region(other, block)]
        known = outer + [op for other in above for op in known_in[other]]
        known_in[block] = own = []
        for op in block.operations:
            sealed = not op.is_registered or op.has_trait(IsolatedFromAbove)
            for inner in op.regions:
                _cse_region(inner, [] if sealed else known + own, doomed)
            if is_trivially_dead(op):
                doomed.append(op)
            elif (
                effects(op) in (Effect.NONE, Effect.READ)
                and not (op.has_trait(Terminator) or op.has_trait(Symbol))
                and all(len(inner.blocks) < 2 for inner in op.regions)
            ):
                if original := _find_original(op, known + own):
                    for old, new in zip(op.results, original.results, strict=True):
                        old.replace_all_uses_with(new)
                    doomed.append(op)
                else:
                    own.append(op)


def naive_cse(root):
    doomed = []
    for region in root.regions:
        _cse_region(region, [], doomed)
    for op in doomed:
        op.erase()
