# Dominator trees. None of this runs Python.
#
# A region keeps its trees until its CFG changes, when the core frees them. So a tree is good only
# until the next edit or call into Python, unless the IR is frozen.

from libc.stdint cimport uint32_t

from pyir._core cimport BlockNode, OpNode, RegionNode, ValueNode
from pyir._storage._platform cimport prefetch


cdef inline void prefetch_after(void* node) noexcept:
    """Nodes of one size lie in the order they were made, so a sweep soon wants what follows."""
    cdef size_t line
    for line in range(4):
        prefetch(<void*>(<size_t>node + 768 + 64 * line))


cdef struct TreeNode:
    BlockNode* block  # NULL at the root of a post-dominator tree, which stands for all the exits
    uint32_t parent   # these three are positions in `nodes`
    uint32_t end      # just after the last descendant
    uint32_t jump     # an ancestor, so chosen that any other is O(log n) jumps and parents away
    uint32_t depth


cdef struct Tree:
    TreeNode* nodes      # in pre-order, from 1. Position 0 stands for every unreachable block.
    uint32_t* positions  # by `BlockNode.tree_index`, which is the block's place in its region
    uint32_t end


cdef inline uint32_t tree_position(Tree* tree, BlockNode* block) noexcept:
    """0 if the block, which is in the tree's region, is unreachable."""
    return tree.positions[block.tree_index]

cdef inline bint tree_dominates(Tree* tree, BlockNode* first, BlockNode* second) noexcept:
    """Of two blocks in the tree's region. Every block dominates itself and the unreachable ones."""
    cdef uint32_t above = tree_position(tree, first), below = tree_position(tree, second)
    return below == 0 or above <= below < tree.nodes[above].end


cdef Tree* dominator_tree(RegionNode* region, bint post) noexcept  # of a region that has blocks
cdef bint is_reachable_node(BlockNode* block) noexcept

# These look across regions, in time that grows with the difference in depth.
cdef bint block_properly_dominates(BlockNode* first, BlockNode* second, bint post) noexcept
cdef bint op_properly_dominates(OpNode* first, OpNode* second, bint post, bint enclosing) noexcept
cdef bint value_properly_dominates(ValueNode* value, OpNode* op) noexcept
