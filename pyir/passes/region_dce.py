"""Erasing dead ops and block arguments. The greedy driver needs it, so its code lies lower."""

from pyir._region_passes.region_dce import RegionDCE, run_region_dce

__all__ = ["RegionDCE", "run_region_dce"]
