"""The kernel that finds the blocks which control never enters."""

from libc.stdint cimport uint32_t

from pyir._storage._containers cimport Stack, free_stack, new_stack
from pyir._core cimport (
    VISITED, BlockNode, OpNode, RegionNode, clear_visited, next_op_into, op_operands, op_traits,
    value_block, visit_in_post_order,
)
from pyir._storage._handles cimport Region, block_handle, live_region
from pyir._storage._opinfo cimport TAKES_BLOCK_ADDRESS


def unreachable_blocks(Region region not None):
    """The blocks that neither the entry nor a block with a taken address leads to. Edits no IR."""
    cdef list dead = []
    cdef RegionNode* node = live_region(region)
    cdef Stack reached = new_stack()
    cdef BlockNode* block = node.first
    if block == NULL:
        return dead
    visit_in_post_order(block, &reached)
    try:
        if reached.size < node.block_count:
            keep_addressed_blocks(node, &reached)
            while block != NULL:
                if not block.flags & VISITED:
                    dead.append(block_handle(block))
                block = block.next
    finally:
        clear_visited(&reached)
        free_stack(&reached)
    return dead


cdef bint has_taken_address(BlockNode* block) noexcept:
    cdef OpNode* op = block.first
    while op != NULL and not op_traits(op) & TAKES_BLOCK_ADDRESS:
        op = op.next
    return op != NULL


cdef void keep_addressed_blocks(RegionNode* region, Stack* reached) noexcept:
    cdef size_t position = reached.size
    cdef BlockNode* block = region.first
    cdef OpNode* op
    while block != NULL:
        if not block.flags & VISITED and has_taken_address(block):
            visit_in_post_order(block, reached)
        block = block.next
    # Dominance does not bind these blocks, so they may use values of any other dead block.
    while position < reached.size:
        op = (<BlockNode*>reached.items[position]).first
        while op != NULL:
            keep_definitions(op, region, reached)
            op = op.next
        position += 1


cdef void keep_definitions(OpNode* root, RegionNode* region, Stack* reached) noexcept:
    cdef OpNode* op = root
    cdef BlockNode* home
    cdef uint32_t index
    while op != NULL:
        for index in range(op.operand_count):
            value = op_operands(op)[index].value
            home = value_block(value) if value != NULL else NULL
            if home != NULL and home.region == region:
                visit_in_post_order(home, reached)
        op = next_op_into(op, root)
