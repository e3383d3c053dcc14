"""Merging identical blocks. The greedy driver needs it, so its code lies lower."""

from pyir._region_passes.merge_blocks import MergeIdenticalBlocks, merge_identical_blocks

__all__ = ["MergeIdenticalBlocks", "merge_identical_blocks"]
