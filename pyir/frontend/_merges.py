"""Decide which merges of a variable's values need a block argument.

A merge is what Braun et al. (2013) call a phi. In the graph along which values flow from
assignments through merges, a merge is needed only if nothing but the root dominates it. Any other
holds the value of its outermost dominator, which also covers the cycles of irreducible flow.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir.analysis import DominanceInfo
from pyir.ir import Block, InsertionPoint, Operation, Value


class Merge:
    """What a variable holds on entry to a block with several incoming edges."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.sources: list[Merge | Value] = []  # one for each incoming edge


def representatives(merges: Sequence[Merge]) -> dict[Merge | Value, Merge | Value]:
    """Map each merge to the value or the needed merge that it equals, which may be itself."""
    flows: dict[Merge | Value, list[Merge]] = {merge: [] for merge in merges}
    for merge in merges:
        for source in merge.sources:
            flows.setdefault(source, []).append(merge)

    # The graph is built as a CFG, to borrow the near-linear dominator tree.
    with InsertionPoint(Block()):
        graph = Operation.create("pyir.flows", regions=1).regions[0]
    root = graph.add_block()
    blocks = {node: graph.add_block() for node in flows}
    _connect(root, [block for node, block in blocks.items() if isinstance(node, Value)])
    for node, block in blocks.items():
        _connect(block, [blocks[merge] for merge in flows[node]])

    nodes = {block: node for node, block in blocks.items()}
    dominance = DominanceInfo()
    found: dict[Merge | Value, Merge | Value] = {}
    for top in dominance.children(root):
        dominated = [top]
        for block in dominated:
            found[nodes[block]] = nodes[top]
            dominated += dominance.children(block)
    return found


def _connect(source: Block, targets: list[Block]) -> None:
    with InsertionPoint(source):
        Operation.create("pyir.flow", successors=targets)
