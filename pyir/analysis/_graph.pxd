# What the memory, loop and branch passes know of the shape of the IR. None of this runs Python.

from libc.stdint cimport uint32_t

from pyir._core cimport BlockNode, EdgeNode, OpNode, RegionNode
from pyir._storage._containers cimport PointerMap, Stack, map_get
from pyir.analysis._dominance cimport TreeNode


cdef struct LoopNode:
    LoopNode* parent
    uint32_t header     # a position
    uint32_t first      # its own number; the loops inside it have those up to `end`
    uint32_t end
    uint32_t handed_out


# A snapshot of a region's dominator tree, which outlives edits. A block's *position* is its place
# in a pre-order walk of that tree, from 1. Unreachable and later blocks have position 0.
cdef struct Cfg:
    RegionNode* region
    uint32_t end
    TreeNode* nodes
    PointerMap positions
    # After `find_loops`:
    LoopNode** loops    # by position, the innermost loop or NULL
    bint is_irreducible
    # After `find_merges`: the edges that are not the tree's, by the position of their source.
    uint32_t* first_join
    uint32_t* join_targets
    uint32_t* shallowest  # two binary heaps over those edges, of the depths of their targets
    uint32_t* deepest
    uint32_t leaves
    uint32_t* stamps
    uint32_t stamp


cdef inline uint32_t position_of(Cfg* cfg, BlockNode* block) noexcept:
    return map_get(&cfg.positions, block) if block != NULL else 0

cdef inline bint covers(Cfg* cfg, uint32_t above, uint32_t below) noexcept:
    """Whether one reachable position dominates another."""
    return above <= below < cfg.nodes[above].end

cdef inline bint loop_holds(LoopNode* outer, LoopNode* inner) noexcept:
    return inner != NULL and outer.first <= inner.first < outer.end

cdef inline BlockNode* edge_source(EdgeNode* edge) noexcept:
    """NULL for the edge of a detached op, or of one that lies elsewhere."""
    cdef BlockNode* block = edge.owner.block
    if block == NULL or block.region != edge.target.region or block.last != edge.owner:
        return NULL
    return block

cdef inline EdgeNode* sole_edge_into(BlockNode* block) noexcept:
    cdef EdgeNode* edge = block.first_edge
    return edge if edge != NULL and edge.next == NULL and edge_source(edge) != NULL else NULL

cdef uint32_t common_dominator(Cfg* cfg, uint32_t first, uint32_t second) noexcept
cdef bint runs_in_place(OpNode* op) noexcept  # whether its regions belong to its own scope


# A region, such as a function's body, with the regions in it that run as part of their op.
cdef class Scope:
    cdef RegionNode* top
    cdef Stack regions        # outer first
    cdef PointerMap numbers   # from each of those to 1 + its index
    cdef Stack inner          # the tops of the scopes directly within
    cdef Stack slots          # the ops that allocate a slot
    cdef size_t op_count
    cdef PointerMap cfgs
    cdef Stack chunks
    cdef char* room
    cdef size_t room_left

    # False if the order of its ops means nothing, or it is malformed in a way that kernels would
    # trip over. After true, no operand is NULL and edges stay in their region.
    cdef bint open(self, RegionNode* top) noexcept
    cdef void close(self) noexcept
    cdef void add_region(self, RegionNode* region) noexcept
    cdef bint holds(self, BlockNode* block) noexcept
    cdef void* allocate(self, size_t size) noexcept  # zeroed, and good until `close`
    cdef Cfg* cfg(self, RegionNode* region) noexcept  # of a region with blocks; made once
    cdef void forget_cfgs(self) noexcept
    cdef void find_loops(self, Cfg* cfg) noexcept
    # Where the paths from the positions in `sources` meet others: their iterated dominance
    # frontier, as far as `within` strictly dominates it. Empties `sources`.
    cdef void find_merges(self, Cfg* cfg, Stack* sources, uint32_t within, Stack* merges) noexcept
