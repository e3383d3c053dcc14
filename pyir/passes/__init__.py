"""Passes, their function forms, and the pass manager."""

from pyir._rewriter._pass import Pass, whole_rewrites
from pyir.passes._composite import Nested, UntilStable
from pyir.passes._inline_call import inline_call
from pyir.passes._manager import PassManager, PassTiming
from pyir.passes._miscompile import MiscompileError
from pyir.passes.canonicalize import Canonicalize
from pyir.passes.cse import CSE
from pyir.passes.dialect_passes import DialectPasses
from pyir.passes.inline import CallSite, Inline
from pyir.passes.int_range_optimizations import IntRangeOptimizations
from pyir.passes.jump_threading import JumpThreading
from pyir.passes.licm import LoopInvariantCodeMotion
from pyir.passes.loads import EliminateRedundantLoads
from pyir.passes.loop_rotation import RotateLoops
from pyir.passes.mem2reg import Mem2Reg
from pyir.passes.merge_blocks import MergeIdenticalBlocks, merge_identical_blocks
from pyir.passes.optimize import Optimize
from pyir.passes.redundant_arguments import DropRedundantArguments
from pyir.passes.region_dce import RegionDCE, run_region_dce
from pyir.passes.remove_dead_values import RemoveDeadValues
from pyir.passes.sccp import SCCP
from pyir.passes.simplify import SimplifyRegions, simplify_regions
from pyir.passes.simplify_cfg import SimplifyCFG
from pyir.passes.sink import ControlFlowSink
from pyir.passes.sroa import SROA
from pyir.passes.stores import EliminateDeadStores
from pyir.passes.symbol_dce import SymbolDCE
from pyir.passes.tail_recursion import EliminateTailRecursion
from pyir.passes.unreachable_blocks import EraseUnreachableBlocks, erase_unreachable_blocks

__all__ = [
    "CSE",
    "SCCP",
    "SROA",
    "CallSite",
    "Canonicalize",
    "ControlFlowSink",
    "DialectPasses",
    "DropRedundantArguments",
    "EliminateDeadStores",
    "EliminateRedundantLoads",
    "EliminateTailRecursion",
    "EraseUnreachableBlocks",
    "Inline",
    "IntRangeOptimizations",
    "JumpThreading",
    "LoopInvariantCodeMotion",
    "Mem2Reg",
    "MergeIdenticalBlocks",
    "MiscompileError",
    "Nested",
    "Optimize",
    "Pass",
    "PassManager",
    "PassTiming",
    "RegionDCE",
    "RemoveDeadValues",
    "RotateLoops",
    "SimplifyCFG",
    "SimplifyRegions",
    "SymbolDCE",
    "UntilStable",
    "erase_unreachable_blocks",
    "inline_call",
    "merge_identical_blocks",
    "run_region_dce",
    "simplify_regions",
    "whole_rewrites",
]
