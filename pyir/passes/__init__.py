"""Passes, their function forms, and the pass manager."""

from pyir._rewriter._pass import Pass, whole_rewrites
from pyir.passes._composite import Nested, UntilStable
from pyir.passes._manager import PassManager, PassTiming
from pyir.passes._miscompile import MiscompileError
from pyir.passes.canonicalize import Canonicalize
from pyir.passes.cse import CSE
from pyir.passes.merge_blocks import MergeIdenticalBlocks, merge_identical_blocks
from pyir.passes.optimize import Optimize
from pyir.passes.redundant_arguments import DropRedundantArguments
from pyir.passes.region_dce import RegionDCE, run_region_dce
from pyir.passes.simplify import SimplifyRegions, simplify_regions
from pyir.passes.unreachable_blocks import EraseUnreachableBlocks, erase_unreachable_blocks

__all__ = [
    "CSE",
    "Canonicalize",
    "DropRedundantArguments",
    "EraseUnreachableBlocks",
    "MergeIdenticalBlocks",
    "MiscompileError",
    "Nested",
    "Optimize",
    "Pass",
    "PassManager",
    "PassTiming",
    "RegionDCE",
    "SimplifyRegions",
    "UntilStable",
    "erase_unreachable_blocks",
    "merge_identical_blocks",
    "run_region_dce",
    "simplify_regions",
    "whole_rewrites",
]
