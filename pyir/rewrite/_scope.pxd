# What the greedy driver knows of the regions and blocks that it works in. No Python runs here.

cimport cython
from libc.stdint cimport int64_t, uint64_t

from pyir._core cimport BlockNode, EdgeNode, OpNode, RegionNode, pin_node, unpin_node
from pyir._storage._containers cimport PointerMap, Stack, free_stack, pop, push


cdef struct RegionFacts:
    RegionNode* region    # its owner is pinned
    uint64_t epoch        # the next three hold while this is the scope's epoch
    RegionNode* pool
    RegionFacts* unit     # the outermost isolated region around this that is simplified alone
    bint is_live
    BlockNode* entry      # when the blocks were ranked; NULL if they are not
    bint is_root, is_touched, has_doubts, is_changed, is_restless


cdef struct BlockFacts:
    BlockNode* block      # pinned
    uint64_t rank         # 0 until a live edge enters it
    int64_t support
    bint is_doubtful


@cython.final
cdef class Scope:
    cdef PointerMap regions, blocks  # to their facts
    cdef PointerMap counted          # edge -> the facts of the block that it supports
    cdef PointerMap trees
    cdef Stack all_regions, all_blocks, touched, with_doubts, changed_units  # of facts
    cdef Stack branches, suspects, cut_off  # pinned ops, and tagged blocks twice
    cdef Stack restless_units  # the units that this round has changed
    cdef RegionFacts* latest
    cdef uint64_t epoch, reviews
    cdef bint is_all_changed, is_all_restless, starts_reachable

    cdef void forget_ranks(self) noexcept
    cdef RegionFacts* region_entry(self, RegionNode* region) noexcept
    cdef void add_root(self, RegionNode* region) noexcept
    cdef bint shares_tree(self, void* node) noexcept
    cdef RegionFacts* work_out(self, RegionNode* region) noexcept
    cdef void note_move(self, RegionFacts* old, bint was_live, BlockNode* block) noexcept
    cdef void forget_changes(self) noexcept
    cdef bint is_live(self, RegionFacts* region, BlockNode* block) noexcept
    cdef BlockFacts* block_entry(self, BlockNode* block) noexcept
    cdef void touch(self, RegionFacts* region) noexcept
    cdef void discount(self, EdgeNode* edge, BlockNode* target) noexcept
    cdef void discount_all(self, OpNode* op) noexcept
    cdef void note_branch(self, RegionFacts* region, OpNode* op) noexcept
    cdef void note_edge(self, RegionFacts* region, EdgeNode* edge, BlockNode* old) noexcept
    cdef void note_block(self, RegionFacts* region, BlockNode* block, bint is_same_region) noexcept
    cdef void count_edges(self, BlockNode* block) noexcept
    cdef void rank_blocks(self, RegionFacts* region) noexcept
    cdef void doubt(self, RegionFacts* region, BlockFacts* facts) noexcept
    cdef void doubt_contents(self, OpNode* root) noexcept
    cdef void review(self, Stack* sole_branches) noexcept
    cdef void settle_doubts(self) noexcept
    cdef Stack take_unreachable(self) noexcept


cdef bint takes_address(BlockNode* block) noexcept


cdef inline RegionFacts* facts_in(Scope scope, RegionNode* region) noexcept:
    """NULL if the region is out of scope."""
    if scope.latest == NULL or scope.latest.region != region or scope.latest.epoch != scope.epoch:
        scope.latest = scope.work_out(region)
    return scope.latest


cdef inline void note_change(Scope scope, RegionFacts* facts) noexcept:
    if facts.unit == NULL:
        scope.is_all_changed = scope.is_all_restless = True
        return
    if not facts.unit.is_restless:
        facts.unit.is_restless = True
        push(&scope.restless_units, facts.unit)
    if not facts.unit.is_changed:
        facts.unit.is_changed = True
        push(&scope.changed_units, facts.unit)


cdef inline bint has_one_edge(BlockNode* block) noexcept:
    return block.first_edge != NULL and block.first_edge.next == NULL


cdef inline RegionNode* region_of(BlockNode* block) noexcept:
    return block.region if block != NULL else NULL


cdef inline void push_pinned(Stack* nodes, void* node) noexcept:
    pin_node(node)
    push(nodes, node)


cdef inline void release_all(Stack* nodes) noexcept:
    while nodes.size:
        unpin_node(pop(nodes))
    free_stack(nodes)


cdef inline void* peek(Stack* stack) noexcept:
    return stack.items[stack.size - 1]
