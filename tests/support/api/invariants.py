"""What holds of any IR at any time, whether or not it verifies."""

from pyir import Block, ErasedError, Operation, Region, Value


def root_of(item):
    """The detached op or block that a live handle lies in, or None."""
    if not isinstance(item, Operation | Block | Region | Value) or item.is_erased:
        return None
    if isinstance(item, Value):
        item = item.defining_op or item.parent_block
    while (up := item.parent_block if isinstance(item, Operation) else item.parent_op) is not None:
        item = up
    return item


def roots_of(items):
    return [root for root in dict.fromkeys(map(root_of, items)) if root is not None]


def picture_of(root):
    """All that an edit could change in a tree. It holds no handle, so it keeps nothing alive."""
    if isinstance(root, Operation):
        return root.to_text(generic=True, locations=True)
    types = [argument.type for argument in root.arguments]
    return root.name, types, [picture_of(op) for op in root.operations]


def _surviving(view):
    for position in range(len(view)):
        try:
            yield position, view[position]
        except ErasedError:
            continue


def _check_values(values, block):
    for position, value in enumerate(values):
        assert value.index == position
        assert value.parent_block is block
        uses = value.uses
        assert len(value.uses) == len(set(uses)) == len(uses)
        assert all(use.owner.operands[use.index] is value for use in uses)


def _check_op(op):
    _check_values(op.results, op.parent_block)
    for position, value in _surviving(op.operands):
        assert any(use.owner is op and use.index == position for use in value.uses)
    for position, target in _surviving(op.successors):
        assert op.edges[position] in target.incoming_edges
    for region in op.regions:
        blocks = list(region.blocks)
        assert region.parent_op is op
        assert blocks == [region.blocks[position] for position in range(len(region.blocks))]
        assert all(block.parent_region is region for block in blocks)


def _check_block(block, checks_order):
    _check_values(block.arguments, block)
    assert all(edge.target is block for edge in block.incoming_edges)
    assert len(block.predecessors) == len([*block.predecessors])
    assert len(block.operations) == len([*block.operations])
    previous = None
    for op in block.operations:
        assert op.parent_block is block
        assert op.previous_op is previous
        assert previous is None or not checks_order or previous.is_before_in_block(op)
        previous = op
    assert previous is None or block.operations[-1] is previous


def check_links(root, checks_order=True):
    """Assert that the links and use lists of a tree agree in both directions."""
    for op in root.walk():
        _check_op(op)
    for block in root.walk(Block):
        _check_block(block, checks_order)
