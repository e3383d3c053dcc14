"""Decide which merges of a variable's values need a block argument.

A merge is what Braun et al. (2013) call a phi. In the graph along which values flow from
assignments through merges, a merge is needed only if nothing but the root dominates it. Any other
holds the value of its outermost dominator, which also covers the cycles of irreducible flow.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

from pyir.analysis import DominanceInfo
from pyir.ir import Block, InsertionPoint, Operation, Value

_Node = TypeVar("_Node")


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

    found: dict[Merge | Value, Merge | Value] = {}
    roots: list[Merge | Value] = [node for node in flows if not isinstance(node, Merge)]
    for node, parent in dominator_tree(roots, flows).items():
        found[node] = node if parent is None else found[parent]
    return found


def dominator_tree(
    roots: Sequence[_Node], successors: Mapping[_Node, Sequence[_Node]]
) -> dict[_Node, _Node | None]:
    """Each node that the roots reach, in pre-order, with its immediate dominator."""
    # The graph is built as a CFG, to borrow the near-linear dominator tree.
    with InsertionPoint(Block()):
        graph = Operation.create("pyir.flows", regions=1).regions[0]
    root = graph.add_block()
    blocks = {node: graph.add_block() for node in successors}
    _connect(root, [blocks[node] for node in roots])
    for node, block in blocks.items():
        _connect(block, [blocks[each] for each in successors[node]])

    nodes = {block: node for node, block in blocks.items()}
    dominance = DominanceInfo()
    parents: dict[_Node, _Node | None] = {}
    pending = [(root, child) for child in dominance.children(root)]
    while pending:
        parent, block = pending.pop()
        parents[nodes[block]] = nodes.get(parent)
        pending += [(block, child) for child in dominance.children(block)]
    return parents


def _connect(source: Block, targets: list[Block]) -> None:
    with InsertionPoint(source):
        Operation.create("pyir.flow", successors=targets)
