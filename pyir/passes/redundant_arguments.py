"""Dropping redundant block arguments. The greedy driver needs it, so its code lies lower."""

from pyir._region_passes.redundant_arguments import DropRedundantArguments

__all__ = ["DropRedundantArguments"]
