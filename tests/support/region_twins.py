"""Slow, obvious twins of the region kernels. They use the public API alone."""

from pyir.ir import Block, BlockArgument, Pure, RecursiveEffects, Region


def reachable_blocks(region):
    found = list(region.blocks[:1])
    for block in found:
        found += [s for s in dict.fromkeys(block.successors) if s not in found]
    return found


def surviving_blocks(root):
    """The blocks that are reachable, as are all the blocks around them."""

    def survives(block):
        outer = block.parent_op.parent_block
        return block in reachable_blocks(block.parent_region) and (not outer or survives(outer))

    return {block for block in root.walk(Block) if survives(block)}


def _is_removable(op):
    if op.has_trait(RecursiveEffects):
        inside = [inner for r in op.regions for block in r.blocks for inner in block.operations]
        return all(map(_is_removable, inside))
    return op.has_trait(Pure)


def _is_optional(argument):
    block = argument.parent_block
    return not block.is_entry and all(edge.is_editable for edge in block.incoming_edges)


def _needed_operands(op, live):
    if not op.edges or not op.edges[0].is_editable:
        return list(op.operands)
    forwarded = [
        pair for edge in op.edges for pair in zip(edge.operands, edge.target.arguments, strict=True)
    ]
    own = op.operands[: len(op.operands) - len(forwarded)]
    return [
        *own,
        *(v for v, argument in forwarded if argument in live or not _is_optional(argument)),
    ]


def live_code(root):
    """The ops and block arguments that region DCE keeps, found by sweeping to a fixed point."""
    live, size = {root}, 0
    while len(live) > size:
        size = len(live)
        for op in root.walk():
            is_last = op.parent_block and op.parent_block.terminator is op
            if op.parent_op in live and (is_last or not _is_removable(op)):
                live.add(op)
            if op in live:
                live.update(value.defining_op or value for value in _needed_operands(op, live))
    kept = {a for b in root.walk(Block) if b.parent_op in live for a in b.arguments}
    return {op for op in live if not isinstance(op, BlockArgument)} | {
        argument for argument in kept if argument in live or not _is_optional(argument)
    }


def redundant_arguments(root):
    """A dict from each redundant argument to its value, found by trying each value in turn."""
    equal = {}

    def final(value):
        while value in equal:
            value = equal[value]
        return value

    for region in root.walk(Region):
        passed = {
            argument: {final(edge.operands[argument.index]) for edge in block.incoming_edges}
            for block in reachable_blocks(region)
            for argument in block.arguments
            if _is_optional(argument)
        }
        for value in set().union(*passed.values()):
            group = set(passed) - {value}
            while others := {each for each in group if not passed[each] <= group | {value}}:
                group -= others
            equal.update(dict.fromkeys(group - equal.keys(), value))
    return {argument: final(argument) for argument in equal}


def _shape(block):
    """All that twins share, and the outside values; None if the block cannot merge."""
    ops = list(block.operations)
    inner = [*block.arguments, *(result for op in ops for result in op.results)]
    if any(op.regions for op in ops) or any(u not in ops for v in inner for u in v.users):
        return None
    described = [
        (
            op.name,
            op.properties.items(),
            op.attributes.items(),
            tuple(op.successors),
            tuple(inner.index(value) if value in inner else value.type for value in op.operands),
        )
        for op in ops
    ]
    outside = tuple(value for op in ops for value in op.operands if value not in inner)
    return (tuple(value.type for value in inner), len(block.arguments), *described), outside


def mergeable_groups(root):
    """The groups of blocks that could be merged now."""
    groups = []
    for region in root.walk(Region):
        alike = {}
        for block in region.blocks[1:]:
            if shape := _shape(block):
                alike.setdefault(shape[0], []).append((block, shape[1]))
        for members in alike.values():
            editable = all(e.is_editable for block, _ in members for e in block.incoming_edges)
            parts = {}
            for block, outside in members:
                parts.setdefault(editable or outside, []).append(block)
            groups += [part for part in parts.values() if len(part) > 1]
    return groups


def trace(function, inputs, steps=60):
    """What a function from `random_cfg` visibly does in its first `steps` branches.

    Unknown ops get an arbitrary but fixed meaning, so that two versions can be compared.
    """
    events, fuel = [], [steps]

    def run(region, values):
        block = region.entry_block
        while True:
            for op in block.operations:
                given = [values[operand] for operand in op.operands]
                if op.name in ("func.return", "scf.yield"):
                    return given[0]
                if not op.successors:
                    values.update(zip(op.results, [evaluate(op, given, values)], strict=False))
            fuel[0] -= 1
            if fuel[0] < 0:
                raise TimeoutError
            edge = op.edges[(given[0] if given and op.name != "cf.br" else 0) % len(op.edges)]
            block = edge.target
            passed = [values[v] for v in edge.operands] if edge.is_editable else [7] * 99
            values.update(zip(block.arguments, passed, strict=False))

    def evaluate(op, given, values):
        if op.name == "arith.constant":
            return op.result.constant
        if op.name == "scf.execute_region":
            return run(op.regions[0], values)
        if op.name.startswith("ext."):
            events.append((op.name, *given))
            return 5
        left, right = given
        results = {"arith.addi": left + right, "arith.subi": left - right}
        return results.get(op.name, left * right) % 1009

    body = function.regions[0]
    try:
        events.append(
            ("return", run(body, dict(zip(body.entry_block.arguments, inputs, strict=True))))
        )
    except TimeoutError:
        return events, False
    return events, True
