"""Erasing unreachable blocks. The greedy driver needs it, so its code lies lower."""

from pyir._region_passes.unreachable_blocks import EraseUnreachableBlocks, erase_unreachable_blocks

__all__ = ["EraseUnreachableBlocks", "erase_unreachable_blocks"]
