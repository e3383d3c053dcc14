"""Dominance and post-dominance of ops, blocks and values, across nested regions."""

cimport cython
from libc.stdint cimport uint32_t

from pyir._storage._containers cimport (
    Stack, allocate_zeroed, free_stack, new_counters, new_stack, pop, push,
)
from pyir._core cimport (
    BlockNode, OpNode, RegionNode, ValueNode, defining_op, is_before, is_graph_region, parent_op,
    successor_count, successor_in_region, value_block,
)
from pyir._storage._handles cimport (
    Block, Operation, Region, Value, block_handle, live_block, live_op, live_region, live_value,
)
from pyir._storage._platform cimport deallocate

include "_dominance_tree.pxi"


cdef Tree* dominator_tree(RegionNode* region, bint post) noexcept:
    if region.trees[post] == NULL:
        region.trees[post] = build_tree(region, post)
    return <Tree*>region.trees[post]


cdef inline bint stands_alone(BlockNode* block) noexcept:
    return block.region == NULL or block.region.block_count == 1


cdef inline bint is_graph_block(BlockNode* block) noexcept:
    return block != NULL and block.region != NULL and is_graph_region(block.region)


cdef inline BlockNode* enclosing_block(BlockNode* block) noexcept:
    return block.region.owner.block if block.region != NULL else NULL


cdef inline bint are_siblings(BlockNode* first, BlockNode* second) noexcept:
    return first == second or (
        first != NULL and second != NULL and first.region != NULL and first.region == second.region
    )


cdef bint is_reachable_node(BlockNode* block) noexcept:
    return stands_alone(block) or tree_position(dominator_tree(block.region, False), block) != 0


cdef bint block_properly_dominates(BlockNode* first, BlockNode* second, bint post) noexcept:
    if first == second:
        return is_graph_block(first)
    while second != NULL and not are_siblings(first, second):
        second = enclosing_block(second)
    if second == NULL:
        return False
    return first == second or tree_dominates(dominator_tree(first.region, post), first, second)


cdef bint op_properly_dominates(OpNode* first, OpNode* second, bint post, bint enclosing) noexcept:
    if first == second:
        return is_graph_block(first.block)
    while second != NULL and not are_siblings(first.block, second.block):
        second = parent_op(second)
    if first == second:
        return enclosing or is_graph_block(first.block)
    if second == NULL or first.block == NULL:
        return False
    if first.block != second.block:
        return tree_dominates(dominator_tree(first.block.region, post), first.block, second.block)
    return is_graph_block(first.block) or is_before(first, second) != post


cdef bint value_properly_dominates(ValueNode* value, OpNode* op) noexcept:
    if defining_op(value) != NULL:
        return op_properly_dominates(defining_op(value), op, False, False)
    cdef BlockNode* block = value_block(value)
    return block == op.block or block_properly_dominates(block, op.block, False)


cdef size_t nesting_depth(BlockNode* block) noexcept:
    cdef size_t depth = 0
    while block != NULL:
        block, depth = enclosing_block(block), depth + 1
    return depth


cdef BlockNode* common_dominator(BlockNode* first, BlockNode* second, bint post) noexcept:
    cdef size_t first_depth = nesting_depth(first), second_depth = nesting_depth(second)
    while not are_siblings(first, second):
        if first_depth >= second_depth:
            first, first_depth = enclosing_block(first), first_depth - 1
        else:
            second, second_depth = enclosing_block(second), second_depth - 1
    if first == second:
        return first
    cdef Tree* tree = dominator_tree(first.region, post)
    cdef uint32_t above = tree_position(tree, first), below = tree_position(tree, second), far
    if above == 0 or below == 0:
        return first if below == 0 else second
    while not above <= below < tree.nodes[above].end:
        far = tree.nodes[above].jump
        above = tree.nodes[above].parent if far <= below < tree.nodes[far].end else far
    return tree.nodes[above].block


cdef bint relation(object first, object second, bint post, bint proper, bint enclosing) except -1:
    cdef ValueNode* value
    if isinstance(first, Operation) and isinstance(second, Operation):
        if live_op(<Operation>first) == live_op(<Operation>second) and not proper:
            return True
        return op_properly_dominates(
            (<Operation>first).node, (<Operation>second).node, post, enclosing
        )
    if isinstance(first, Block) and isinstance(second, Block):
        if live_block(<Block>first) == live_block(<Block>second) and not proper:
            return True
        return block_properly_dominates((<Block>first).node, (<Block>second).node, post)
    if isinstance(first, Value) and isinstance(second, Operation) and not post:
        value = live_value(<Value>first)
        if defining_op(value) == live_op(<Operation>second) and not proper:
            return True
        return value_properly_dominates(value, (<Operation>second).node)
    raise TypeError(
        f"expected two ops{' or two blocks' if post else ', two blocks, or a value and an op'}, "
        f"not {type(first).__name__} and {type(second).__name__}"
    )


cdef list children_of(Tree* tree, uint32_t position, list found):
    cdef uint32_t child = position + 1
    while child < tree.nodes[position].end:
        found.append(block_handle(tree.nodes[child].block))
        child = tree.nodes[child].end
    return found


cdef Block parent_of(BlockNode* block, bint post):
    if stands_alone(block):
        return None
    cdef Tree* tree = dominator_tree(block.region, post)
    return block_handle(tree.nodes[tree.nodes[tree_position(tree, block)].parent].block)


cdef class _Queries:
    """What the two kinds of dominance have in common."""

    cdef bint post

    def nearest_common_dominator(self, Block first not None, Block second not None):
        """The closest block that (post-)dominates both, or None if there is none.

        Blocks of different regions stand for their ancestors in the closest region around both.
        """
        return block_handle(common_dominator(live_block(first), live_block(second), self.post))

    def parent(self, Block block not None):
        """The block's immediate (post-)dominator in its region, or None if it has none."""
        return parent_of(live_block(block), self.post)

    def children(self, Block block not None):
        """A new list of the blocks whose `parent` this one is."""
        cdef list found = []
        cdef BlockNode* node = live_block(block)
        if stands_alone(node):
            return found
        cdef Tree* tree = dominator_tree(node.region, self.post)
        return children_of(tree, tree_position(tree, node), found)

    def is_reachable(self, Block block not None):
        """Whether a path leads from the entry of the block's region to the block."""
        return is_reachable_node(live_block(block))

    def has_ssa_dominance(self, Region region not None):
        """Whether definitions must dominate their uses in a region: it is no graph region."""
        return not is_graph_region(live_region(region))


@cython.final
cdef class DominanceInfo(_Queries):
    """DominanceInfo()\n--\n
    Answers questions of dominance, about any IR.

    A region's tree is built at the first question, and dropped when its CFG changes, so an answer
    is never stale and there is nothing to invalidate.
    """

    def __cinit__(self):
        self.post = False

    def dominates(self, first, second):
        """Like `properly_dominates`, but true of an op or block itself, and of an op's results."""
        return relation(first, second, False, False, True)

    def properly_dominates(self, first, second, *, bint enclosing=True):
        """Whether every path to `second` passes `first` before: two ops, or two blocks.

        Of a value and an op: whether the op may use the value. An op properly dominates the ops
        nested in it, unless `enclosing` is false; its results do not.
        """
        return relation(first, second, False, True, enclosing)

    def root(self, Region region not None):
        """The root of the region's tree, which is its entry block, or None if it is empty."""
        return block_handle(live_region(region).first)


@cython.final
cdef class PostDominanceInfo(_Queries):
    """PostDominanceInfo()\n--\n
    Answers questions of post-dominance, about any IR, and is never stale.

    Each block with no successor is an exit, and so is one block of each loop that has no way out.
    """

    def __cinit__(self):
        self.post = True

    def post_dominates(self, first, second):
        """Like `properly_post_dominates`, but true of an op or a block itself."""
        return relation(first, second, True, False, True)

    def properly_post_dominates(self, first, second, *, bint enclosing=True):
        """Whether every path from `second` to an exit passes `first`: two ops, or two blocks.

        An op properly post-dominates the ops nested in it, unless `enclosing` is false.
        """
        return relation(first, second, True, True, enclosing)

    def roots(self, Region region not None):
        """A new list of the region's blocks that no other post-dominates."""
        cdef list found = []
        cdef RegionNode* node = live_region(region)
        if node.block_count > 1:
            return children_of(dominator_tree(node, True), 1, found)
        if node.first != NULL:
            found.append(block_handle(node.first))
        return found
