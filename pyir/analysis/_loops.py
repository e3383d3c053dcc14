"""The natural loops of a CFG."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from pyir._storage._handles import Block, Region
from pyir.analysis._graph import natural_loops


class Loop:
    """A cycle of blocks that control can enter only at its `header`.

    `parent` is the loop directly around it, or None, and `children` are those directly inside it.
    `depth` is 1 for an outermost loop. `block in loop` also holds for the blocks of inner loops.
    """

    def __init__(self, info: LoopInfo, header: Block, parent: Loop | None) -> None:
        self.header, self.parent = header, parent
        self.children: list[Loop] = []
        self.depth: int = 1 if parent is None else parent.depth + 1
        self._info = info
        self._own: list[Block] = []
        self._first = self._last = 0

    def __repr__(self) -> str:
        return f"<loop of depth {self.depth}>"

    def __contains__(self, block: object) -> bool:
        inner = self._info._innermost.get(block)  # type: ignore[call-overload]
        return inner is not None and self._first <= inner._first <= self._last

    @cached_property
    def blocks(self) -> list[Block]:
        """The header, its other blocks, and then those of its inner loops."""
        inside = self._info.loops[self._first : self._last + 1]
        return [block for loop in inside for block in loop._own]

    @property
    def latches(self) -> list[Block]:
        """The blocks that branch back to the header."""
        return [block for block in dict.fromkeys(self.header.predecessors) if block in self]

    @property
    def preheader(self) -> Block | None:
        """The block that leads into the loop, if there is just one and it leads nowhere else."""
        outside = [block for block in self.header.predecessors if block not in self]
        return outside[0] if len(outside) == 1 and len(outside[0].successors) == 1 else None

    @property
    def exiting_blocks(self) -> list[Block]:
        """Its blocks that have an edge out of it."""
        return [block for block in self.blocks if not all(map(self.__contains__, block.successors))]

    @property
    def exit_blocks(self) -> list[Block]:
        """The blocks outside it that those edges lead to."""
        targets = (target for block in self.blocks for target in block.successors)
        return [target for target in dict.fromkeys(targets) if target not in self]


class LoopInfo:
    """The loops among the reachable blocks of a region, as they are when it is made.

    `loops` lists them, each followed by those inside it. A cycle with several ways in is no loop;
    `is_irreducible` says whether the region has one.
    """

    def __init__(self, region: Region) -> None:
        blocks, headers, parents, self.is_irreducible = natural_loops(region)
        self._innermost: dict[Block, Loop] = {}
        by_header: dict[int, Loop] = {}
        for index, block in enumerate(blocks):
            if headers[index] == index:
                loop = by_header[index] = Loop(self, block, by_header.get(parents[index]))
                if loop.parent is not None:
                    loop.parent.children.append(loop)
            if headers[index] >= 0:
                self._innermost[block] = by_header[headers[index]]
                self._innermost[block]._own.append(block)
        self.loops: list[Loop] = []
        pending = [loop for loop in reversed(by_header.values()) if loop.parent is None]
        while pending:
            loop = pending.pop()
            loop._first = len(self.loops)
            self.loops.append(loop)
            pending += reversed(loop.children)
        for loop in reversed(self.loops):
            loop._last = loop.children[-1]._last if loop.children else loop._first

    def __iter__(self) -> Iterator[Loop]:
        return iter(self.loops)

    def loop_of(self, block: Block) -> Loop | None:
        """The innermost loop that holds the block."""
        return self._innermost.get(block)
