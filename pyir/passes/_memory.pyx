# cython: infer_types=True
"""The kernels of the passes that remove accesses and move ops. Each states its algorithm."""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint32_t

from pyir._core cimport (
    IS_ARGUMENT, BlockNode, EdgeNode, OpNode, RegionNode, Use, ValueNode, defining_op, edge_count,
    freeze, is_before, next_op_into, op_edges, op_operands, op_regions, op_results, op_traits,
    region_count, successor_count, thaw, value_block,
)
from pyir._region_passes._edges cimport can_redirect, first_movable, is_jump, value_before
from pyir._storage._containers cimport (
    PointerMap, Stack, free_map, free_stack, map_entry, map_get, map_remove, new_map, new_stack,
    pop, push,
)
from pyir._storage._edits cimport insert_op, replace_all_uses
from pyir._storage._handles cimport op_handle
from pyir._storage._opinfo cimport (
    ALLOCATES, FIRST_IN_BLOCK, FREES, READS, TAKES_BLOCK_ADDRESS, UNKNOWN_EFFECTS, WRITES, OpInfo,
    Span,
)
from pyir._region_passes._fixed_uses cimport guarded_uses
from pyir.analysis._aliases cimport (
    NOT_KNOWN, Aliases, Spot, Touch, add_term, integer_constant, is_same_start,
)
from pyir.analysis._effects cimport all_effects, is_speculatable_node, must_stay, own_effects
from pyir.analysis._graph cimport (
    Cfg, LoopNode, common_dominator, covers, edge_source, loop_holds, position_of, runs_in_place,
    sole_edge_into,
)
from pyir.ir._call_table cimport function_body, is_call
from pyir.ir._control_table cimport (
    OUTSIDE, ControlTable, branch_condition, control_table, flow_targets, has_cases, has_known_flow,
    is_loop_op, is_repeated, loop_bounds, passed_operands,
)
from pyir.ir._memory_table cimport (
    COPY, FILL, FREE, LOAD, MARK, NO_ROLE, SLOT, STORE, VIEW, MemoryTable, Role, memory_role,
    memory_table, value_operand,
)
from pyir.passes._editing cimport Editor, Renamer, may_converge
from pyir.scalars._compute cimport COMPARE, SLT, ULT, Computation, computation_of, scalar_type

from pyir.ir import InlinedOnlyAtTopLevel

cdef enum:
    ANY_EFFECT = READS | WRITES | ALLOCATES | FREES | UNKNOWN_EFFECTS

include "_memory_slots.pxi"
include "_memory_accesses.pxi"
include "_memory_loads.pxi"
include "_memory_stores.pxi"
include "_memory_hoisting.pxi"
include "_memory_sinking.pxi"
