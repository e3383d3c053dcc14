"""The kernel that divides IR into scopes, such as functions, which are transformed one by one.

Its sweep also brings a scope into the cache, where the steps that follow find it.
"""

from libc.stdint cimport uint32_t

from pyir._core cimport (
    BlockNode, OpNode, RegionNode, next_op_into, next_op_over, op_regions, prefetch_after,
    region_count,
)
from pyir._storage._handles cimport Region, live_region, region_handle


def survey_scope(Region region not None):
    """Return a scope's regions of several blocks, outer first, and the scopes nested in it."""
    cdef list cfgs = [], nested = []
    cdef RegionNode* node = live_region(region)
    cdef BlockNode* block = node.first
    cdef OpNode* op
    if node.block_count > 1:
        cfgs.append(region)
    while block != NULL:
        op = block.first
        while op != NULL:
            prefetch_after(op)
            if region_count(op):
                survey_op(op, cfgs, nested)
            op = op.next
        block = block.next
    return cfgs, nested


cdef int survey_op(OpNode* root, list cfgs, list nested) except -1:
    cdef OpNode* op = root
    cdef uint32_t index
    while op != NULL:
        if region_count(op) and starts_scope(op):
            nested.append(region_handle(op_regions(op)))
            op = next_op_over(op, root)
            continue
        for index in range(region_count(op)):
            if op_regions(op)[index].block_count > 1:
                cfgs.append(region_handle(&op_regions(op)[index]))
        op = next_op_into(op, root)
    return 0
