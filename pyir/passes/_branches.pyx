# cython: infer_types=True
"""The kernels of the passes that change branches. Each pass states its algorithm."""

cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport qsort

from pyir._core cimport (
    DEAD, BlockNode, EdgeNode, OpNode, RegionNode, Use, ValueNode, defining_op, edge_count, freeze,
    is_editable, op_edges, op_operands, op_results, op_traits, post_order, region_count,
    successor_count, tag_block, thaw, value_block,
)
from pyir._region_passes._edges cimport (
    can_join, can_redirect, can_skip, is_jump, is_pinned_down, is_plain_branch, join_successor,
    only_forwards, skip_block, value_before,
)
from pyir._region_passes._fixed_uses cimport guarded_uses
from pyir._storage._containers cimport (
    PointerMap, Stack, free_map, free_stack, map_entry, map_get, new_map, new_stack, pop, push,
)
from pyir._storage._edits cimport (
    change_operand, change_successor, erase_together, insert_op, replace_all_uses,
)
from pyir._storage._handles cimport live_block, region_handle, value_handle
from pyir._storage._opinfo cimport (
    CONSTANT_LIKE, FIRST_IN_BLOCK, READS, SYMBOL, TAKES_BLOCK_ADDRESS, WRITES,
)
from pyir.analysis._effects cimport is_speculatable_node, is_trivially_dead_node, own_effects
from pyir.analysis._graph cimport (
    Cfg, LoopNode, covers, edge_source, loop_holds, position_of, sole_edge_into,
)
from pyir.errors import IRError
from pyir.ir._call_table cimport is_call
from pyir.ir._control_table cimport branch_condition, case_bits, choice_for, choice_table, has_cases
from pyir.ir._memory_table cimport MARK, VIEW, memory_role
from pyir.passes._editing cimport Editor, Renamer, may_converge
from pyir.scalars._compute cimport (
    BITCAST, COMPARE, DIV_S, EQ, NE, SELECT, SGE, SLT, Computation, computation_of, constant_bits,
    fold_bits, holds, low_bits, scalar_of, scalar_type,
)

from pyir._region_passes._reachability import unreachable_blocks
from pyir._region_passes.merge_blocks import _is_fixed

cdef enum:
    FOLDED
    JOINED
    SKIPPED
    ERASED
    ARGUMENTS
    SELECTS
    COPIED
    DECIDED

include "_branches_cleaning.pxi"
include "_branches_conditions.pxi"
include "_branches_copying.pxi"
