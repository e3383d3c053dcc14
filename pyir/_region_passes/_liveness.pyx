# cython: boundscheck=False, wraparound=False
"""The liveness kernel of region DCE: each suspect is dead until a worklist proves it live."""

cimport cython
from libc.stdint cimport UINT32_MAX, uint32_t

from pyir._storage._containers cimport (
    PointerMap, Stack, free_map, free_stack, map_entry, map_get, new_stack, pop, push,
)
from pyir._core cimport (
    IS_ARGUMENT, VISITED, ArgumentNode, BlockNode, EdgeNode, OpNode, RegionNode, Use, ValueNode,
    block_parent, defining_op, edge_count, forwarded_to, freeze, is_editable, is_graph_region,
    next_op_into, next_op_over, op_edges, op_operands, op_regions, op_results, op_traits, parent_op,
    post_order, region_count, thaw,
)
from pyir._storage._handles cimport Block, block_handle, op_handle, value_handle
from pyir._storage._opinfo cimport ISOLATED, RECURSIVE_EFFECTS
from pyir.analysis._effects cimport allows_removal, must_stay, own_effects
from pyir._region_passes._scopes cimport Survey, starts_scope
from pyir._storage._interrupts cimport checkpoint

# An op's record: these bits, and above them the index at which its contents end.
cdef enum:
    LIVE = 1
    ROOT = 2          # live whenever the op around it is
    TRANSPARENT = 4   # has the effects of its contents, and none of those has made it a root yet
    END_SHIFT = 3

cdef enum:
    SHALLOW = 16
    OPS_BETWEEN_CHECKPOINTS = 4096

include "_liveness_suspects.pxi"


def find_dead_code(Survey survey not None):
    """The dead ops and block arguments of a scope, without those of the scopes nested in it.

    Ops come last to first, without those nested in a dead one.
    """
    cdef list dead = []
    cdef Liveness liveness = Liveness.__new__(Liveness)
    cdef Suspects suspects = Suspects.__new__(Suspects)
    cdef RegionNode* node = survey.refresh()
    cdef size_t index
    freeze(node.owner)
    try:
        suspects.top = node
        suspects.find(survey)
        for index in range(suspects.ops.size):
            liveness.collect(<OpNode*>suspects.ops.items[index])
    finally:
        thaw(node.owner)
    liveness.solve(&suspects.arguments)
    liveness.report(dead)
    return dead


@cython.final
@cython.internal
@cython.no_gc
cdef class Liveness:
    cdef Stack ops, records        # in pre-order
    cdef Stack open_ops            # while collecting: the indices of the ops around the current one
    cdef Stack blocks              # those with arguments
    cdef Stack arguments           # those that could go; NULL once they are live
    cdef Stack op_work, argument_work
    cdef size_t frontier           # the sweep has yet to reach the ops before this index
    cdef Block anchor

    def __dealloc__(self):
        free_stack(&self.ops)
        free_stack(&self.records)
        free_stack(&self.open_ops)
        free_stack(&self.blocks)
        free_stack(&self.arguments)
        free_stack(&self.op_work)
        free_stack(&self.argument_work)

    cdef inline size_t* record(self, size_t index) noexcept:
        return <size_t*>&self.records.items[index]

    cdef int collect(self, OpNode* root) except -1:
        """List an op with its contents, and find the roots. This alone may run Python."""
        if not self.add_op(root):
            return 0
        cdef RegionNode* region = op_regions(root)
        cdef BlockNode* block = region.first
        cdef OpNode* op = self.enter_block(block)
        while True:
            if op != NULL:
                if self.add_op(op):
                    region = op_regions(op)
                    block = region.first
                    op = self.enter_block(block)
                else:
                    op = op.next
            elif block != NULL and block.next != NULL:
                block = block.next
                op = self.enter_block(block)
            elif region + 1 < op_regions(region.owner) + region_count(region.owner):
                region += 1
                block = region.first
                op = self.enter_block(block)
            else:
                self.record(<size_t>pop(&self.open_ops))[0] |= self.ops.size << END_SHIFT
                if region.owner == root:
                    return 0
                block, op = region.owner.block, region.owner.next
                region = block.region

    cdef inline OpNode* enter_block(self, BlockNode* block) noexcept:
        if block == NULL:
            return NULL
        if block.argument_count and block.previous != NULL:
            push(&self.blocks, block)
        return block.first

    cdef inline bint add_op(self, OpNode* op) except -1:
        """Record an op, and say whether its regions come next."""
        if self.open_ops.size > SHALLOW:
            self.anchor = block_handle(op.block)  # or each hook would pin all the ancestors anew
        if self.ops.size % OPS_BETWEEN_CHECKPOINTS == OPS_BETWEEN_CHECKPOINTS - 1:
            checkpoint()
        cdef uint32_t effects = own_effects(op)
        cdef size_t record = ROOT if must_stay(op) else 0, depth = self.open_ops.size
        cdef size_t* outer
        if not allows_removal(effects):
            record = ROOT
            while depth and self.record(<size_t>self.open_ops.items[depth - 1])[0] & TRANSPARENT:
                outer = self.record(<size_t>self.open_ops.items[depth - 1])
                outer[0], depth = outer[0] & ~TRANSPARENT | ROOT, depth - 1
        elif effects & RECURSIVE_EFFECTS:
            record |= TRANSPARENT
        cdef bint enters = region_count(op) and (record & TRANSPARENT or not starts_scope(op))
        if enters:
            push(&self.open_ops, <void*>self.ops.size)
        push(&self.ops, op)
        push(&self.records, <void*>(record if enters else record | self.ops.size << END_SHIFT))
        return enters

    cdef void solve(self, Stack* own_arguments) noexcept:
        cdef size_t index, position
        cdef BlockNode* block = NULL
        cdef ArgumentNode* argument
        cdef uint32_t first = 0
        for index in range(self.ops.size):
            (<OpNode*>self.ops.items[index]).scratch = index
        for index in range(own_arguments.size):
            argument = <ArgumentNode*>own_arguments.items[index]
            if argument.block != block:  # asked again, since Python has run
                block, first = argument.block, first_removable(argument.block)
            if argument.value.index >= first:
                self.add_argument(argument)
        for index in range(self.blocks.size):
            block = <BlockNode*>self.blocks.items[index]
            for position in range(first_removable(block), block.argument_count):
                self.add_argument(block.arguments[position])
        self.frontier = self.ops.size
        self.mark_roots(0, self.ops.size)
        # Most uses follow their definitions, so a backward sweep leaves little for the worklist.
        while self.frontier:
            self.frontier -= 1
            if self.record(self.frontier)[0] & LIVE:
                self.visit(self.frontier)
                if self.op_work.size or self.argument_work.size:
                    self.drain()
        self.keep_what_outsiders_use()
        self.drain()

    cdef inline void add_argument(self, ArgumentNode* argument) noexcept:
        argument.value.scratch = self.arguments.size
        push(&self.arguments, argument)

    cdef inline bint has_op(self, OpNode* op) noexcept:
        return op != NULL and op.scratch < self.ops.size and self.ops.items[op.scratch] == op

    cdef inline bint is_dead_argument(self, ValueNode* value) noexcept:
        return value.scratch < self.arguments.size and self.arguments.items[value.scratch] == value

    cdef inline void mark_op(self, size_t index) noexcept:
        if index >= self.frontier and not self.record(index)[0] & LIVE:
            push(&self.op_work, <void*>index)
        self.record(index)[0] |= LIVE

    cdef inline void mark_value(self, ValueNode* value) noexcept:
        if value == NULL:
            return
        if not value.flags & IS_ARGUMENT:
            if self.has_op(defining_op(value)):
                self.mark_op(defining_op(value).scratch)
        elif self.is_dead_argument(value):
            self.arguments.items[value.scratch] = NULL
            push(&self.argument_work, value)

    cdef inline void mark_roots(self, size_t index, size_t end) noexcept:
        while index < end:
            if self.record(index)[0] & ROOT:
                self.mark_op(index)
            index = self.record(index)[0] >> END_SHIFT

    cdef inline void visit(self, size_t index) noexcept:
        self.mark_operands(<OpNode*>self.ops.items[index])
        self.mark_roots(index + 1, self.record(index)[0] >> END_SHIFT)

    cdef void drain(self) noexcept:
        cdef size_t index
        cdef ArgumentNode* argument
        cdef EdgeNode* edge
        while self.op_work.size or self.argument_work.size:
            while self.op_work.size:
                self.visit(<size_t>pop(&self.op_work))
            while self.argument_work.size:
                argument = <ArgumentNode*>pop(&self.argument_work)
                edge = argument.block.first_edge
                while edge != NULL:
                    index = edge.first_operand + argument.value.index - edge.produced
                    self.mark_value(op_operands(edge.owner)[index].value)
                    edge = edge.next

    cdef inline void mark_operands(self, OpNode* op) noexcept:
        """Mark all but the operands that are forwarded to arguments not yet known to be live."""
        cdef uint32_t position = 0, index, offset
        cdef EdgeNode* edge
        cdef ValueNode* argument
        cdef Use* operands = op_operands(op)
        for index in range(edge_count(op) if op.operand_count else 0):
            edge = &op_edges(op)[index]
            if edge.target == NULL or not edge.target.argument_count or not is_editable(edge):
                continue
            for offset in range(position, edge.first_operand):
                self.mark_value(operands[offset].value)
            for offset in range(edge.operand_count):
                argument = &edge.target.arguments[edge.produced + offset].value
                if not self.is_dead_argument(argument):
                    self.mark_value(operands[edge.first_operand + offset].value)
            position = edge.first_operand + edge.operand_count
        for offset in range(position, op.operand_count):
            self.mark_value(operands[offset].value)

    cdef void keep_what_outsiders_use(self) noexcept:
        """The ops that are not listed are live, as is a detached one, such as a clone."""
        cdef size_t index
        cdef uint32_t result
        cdef OpNode* op
        cdef ArgumentNode* argument
        for index in range(self.ops.size):
            op = <OpNode*>self.ops.items[index]
            for result in range(0 if self.record(index)[0] & LIVE else op.result_count):
                if self.has_outside_user(&op_results(op)[result]):
                    self.mark_with_ancestors(op)
        for index in range(self.arguments.size):
            argument = <ArgumentNode*>self.arguments.items[index]
            if argument != NULL and self.has_outside_user(&argument.value):
                self.mark_value(&argument.value)
                self.mark_with_ancestors(block_parent(argument.block))

    cdef bint has_outside_user(self, ValueNode* value) noexcept:
        cdef Use* use = value.first_use
        cdef ArgumentNode* argument
        while use != NULL:
            if not self.has_op(use.owner):
                argument = forwarded_to(use)
                if argument == NULL or not self.is_dead_argument(&argument.value):
                    return True
            use = use.next
        return False

    cdef void mark_with_ancestors(self, OpNode* op) noexcept:
        while self.has_op(op) and not self.record(op.scratch)[0] & LIVE:
            self.mark_op(op.scratch)
            op = parent_op(op)

    cdef int report(self, list dead) except -1:
        cdef size_t index = 0, end
        cdef OpNode* op
        cdef ArgumentNode* argument
        while index < self.ops.size:
            op, end = <OpNode*>self.ops.items[index], self.record(index)[0] >> END_SHIFT
            if self.record(index)[0] & LIVE:
                index += 1
            else:
                dead.append(op_handle(op))
                index = end
        dead.reverse()
        for index in range(self.arguments.size):
            argument = <ArgumentNode*>self.arguments.items[index]
            if argument == NULL:
                continue
            op = block_parent(argument.block)
            if not self.has_op(op) or self.record(op.scratch)[0] & LIVE:
                dead.append(value_handle(&argument.value))
        return 0
