"""The four region clean-ups together. The greedy driver needs it, so its code lies lower."""

from pyir._region_passes.simplify import SimplifyRegions, simplify_regions

__all__ = ["SimplifyRegions", "simplify_regions"]
