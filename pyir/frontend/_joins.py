"""Where the assignments of a variable may meet, and which one reaches a block elsewhere.

They meet in the iterated dominance frontier of the blocks that assign (Cytron et al., 1991). Any
other block gets the value from its nearest dominator that assigns or is such a meeting place.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection

from pyir.frontend._merges import dominator_tree
from pyir.ir import Block, Region

# Frontiers can be quadratic in all. Past this many entries for each edge, every join is used.
_FRONTIER_BUDGET = 16


class Joins:
    """Of a region's CFG. The blocks with no edge into them hang from one root."""

    def __init__(self, region: Region) -> None:
        successors = {block: block.successors for block in region.blocks}
        sources: dict[Block, list[Block]] = {block: [] for block in successors}
        for block, targets in successors.items():
            targets[:] = [target for target in targets if target in sources]
            for target in targets:
                sources[target].append(block)
        roots = [block for block, entering in sources.items() if block.is_entry or not entering]
        self._parents = dominator_tree(roots, successors)
        self._start = {block: number for number, block in enumerate(self._parents)}
        self._end = {block: number + 1 for block, number in self._start.items()}
        for block, parent in reversed(self._parents.items()):
            if parent is not None:
                self._end[parent] = max(self._end[parent], self._end[block])
        self._joins = {block for block in self._parents if len(sources[block]) > 1}
        self._frontiers = self._find_frontiers(sources)

    def _find_frontiers(self, sources: dict[Block, list[Block]]) -> dict[Block, list[Block]] | None:
        frontiers: dict[Block, list[Block]] = {block: [] for block in self._parents}
        budget = _FRONTIER_BUDGET * sum(map(len, sources.values()))
        for join in self._joins:
            for source in sources[join]:
                runner = source if source in frontiers else None
                while runner is not None and runner is not self._parents[join]:
                    if frontiers[runner][-1:] == [join]:
                        break
                    frontiers[runner].append(join)
                    runner, budget = self._parents[runner], budget - 1
            if budget < 0:
                return None
        return frontiers

    def meeting_places(self, assigning: Collection[Block]) -> set[Block]:
        if self._frontiers is None:
            return self._joins
        found: set[Block] = set()
        pending = [block for block in assigning if block in self._frontiers]
        while pending:
            fresh = [block for block in self._frontiers[pending.pop()] if block not in found]
            found.update(fresh)
            pending += fresh
        return found

    def is_reached(self, block: Block) -> bool:
        return block in self._parents

    def nearest_among(self, marked: Collection[Block]) -> Nearest:
        return Nearest(self, sorted(filter(self.is_reached, marked), key=self._start.__getitem__))


class Nearest:
    """Finds a block's nearest proper dominator among some blocks, which are in pre-order."""

    def __init__(self, joins: Joins, marked: list[Block]) -> None:
        self._joins = joins
        self._bounds = [-1]
        self._owners: list[Block | None] = [None]  # from each bound to the next
        around: list[Block] = []
        for block in [*marked, None]:
            while around and (block is None or joins._end[around[-1]] <= joins._start[block]):
                self._bounds.append(joins._end[around.pop()])
                self._owners.append(around[-1] if around else None)
            if block is not None:
                around.append(block)
                self._bounds.append(joins._start[block])
                self._owners.append(block)

    def above(self, block: Block) -> Block | None:
        parent = self._joins._parents[block]
        if parent is None:
            return None
        return self._owners[bisect_right(self._bounds, self._joins._start[parent]) - 1]
