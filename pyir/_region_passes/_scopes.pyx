"""The kernel that divides IR into scopes, such as functions, which are transformed one by one.

Its one sweep brings a scope into the cache, and notes what the steps that follow need to know.
"""

cimport cython
from libc.stdint cimport uint32_t

from pyir._core cimport (
    BlockNode, EdgeNode, OpNode, RegionNode, next_op_into, next_op_over, op_regions, op_results,
    prefetch_after, region_count,
)
from pyir._storage._containers cimport Stack, free_stack, new_stack, push
from pyir._storage._edits cimport edit_count
from pyir._storage._handles cimport Region, live_region, region_handle
from pyir._storage._opinfo cimport OpInfo
from pyir.analysis._effects cimport allows_removal, must_stay


@cython.final
@cython.no_gc
cdef class Survey:
    """A scope, its regions of several blocks (outer first), and the scopes nested in it."""

    def __cinit__(self, Region scope not None):
        self.scope, self.cfgs, self.nested_scopes = scope, [], []
        if live_region(scope).block_count > 1:
            self.cfgs.append(scope)
        self.sweep(scope.node, True)

    def __dealloc__(self):
        free_stack(&self.ops)
        free_stack(&self.loose_ops)

    cdef RegionNode* refresh(self) except NULL:
        cdef RegionNode* region = live_region(self.scope)
        if self.edits != edit_count():
            self.sweep(region, False)
        return region

    cdef int sweep(self, RegionNode* region, bint lists_regions) except -1:
        cdef Stack blocks = new_stack()
        cdef BlockNode* block = region.first
        cdef OpNode* op
        self.ops.size = self.loose_ops.size = 0
        self.is_ordered = True
        try:
            while block != NULL:
                op = block.first
                while op != NULL:
                    prefetch_after(op)
                    push(&self.ops, op)
                    if region_count(op):
                        push(&self.loose_ops, op)
                        if lists_regions:
                            survey_op(op, self.cfgs, self.nested_scopes)
                    elif is_loose(op):
                        push(&self.loose_ops, op)
                    op = op.next
                if blocks.size and self.is_ordered:
                    self.is_ordered = is_entered_from(block, &blocks)
                block.scratch = blocks.size
                push(&blocks, block)
                block = block.next
        finally:
            free_stack(&blocks)
        self.edits = edit_count()
        return 0


cdef inline bint is_loose(OpNode* op) noexcept:
    cdef uint32_t index
    for index in range(op.result_count):
        if op_results(op)[index].first_use != NULL:
            return False
    if (<OpInfo>op.info).effects_hook is None and not allows_removal((<OpInfo>op.info).effects):
        return False
    return not must_stay(op)


cdef inline bint is_entered_from(BlockNode* block, Stack* earlier) noexcept:
    cdef EdgeNode* edge = block.first_edge
    cdef BlockNode* source
    while edge != NULL:
        source = edge.owner.block
        if source != NULL and edge.owner.next == NULL:
            if source.scratch < earlier.size and earlier.items[source.scratch] == source:
                return True
        edge = edge.next
    return False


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
