# The simplest edits of a CFG, for any dialect's branches. The tests run no Python.

from libc.stdint cimport uint32_t

from pyir._core cimport (
    IS_ARGUMENT, BlockNode, EdgeNode, OpNode, Use, ValueNode, defining_op, edge_count, is_editable,
    op_edges, op_operands, op_traits, region_count, value_block,
)
from pyir._storage._containers cimport Stack, free_stack, new_stack, push
from pyir._storage._edits cimport Sink, change_edge, erase_op, inline_block
from pyir._storage._opinfo cimport (
    FIRST_IN_BLOCK, FORWARDS_ONLY, TAKES_BLOCK_ADDRESS, TERMINATOR, OpInfo,
)
from pyir.ir._call_table cimport is_call
from pyir.ir._control_table cimport branch_condition


cdef inline bint is_plain_branch(OpNode* op) noexcept:
    """Whether the op does nothing but take an edge."""
    return (
        op != NULL and op_traits(op) & TERMINATOR and edge_count(op) and not region_count(op)
        and not op.result_count and not (<OpInfo>op.info).effects
    )


cdef inline bint is_jump(OpNode* op) noexcept:
    """Whether the op is an unconditional branch."""
    return (
        is_plain_branch(op) and edge_count(op) == 1 and is_editable(op_edges(op))
        and op_edges(op).operand_count == op.operand_count == op_edges(op).target.argument_count
    )


cdef inline OpNode* first_movable(BlockNode* block) noexcept:
    """The first op before which others may be put."""
    cdef OpNode* op = block.first
    while op != NULL and op_traits(op) & (FIRST_IN_BLOCK | TAKES_BLOCK_ADDRESS):
        op = op.next
    return op


cdef inline bint can_redirect(EdgeNode* edge) noexcept:
    """Whether the edge may go to another block. That of a computed jump may not."""
    if not is_editable(edge) or edge.produced or edge.target.first == NULL:
        return False
    if op_traits(edge.target.first) & FIRST_IN_BLOCK:
        return False
    return is_jump(edge.owner) or branch_condition(edge.owner) != NULL or is_call(edge.owner)


cdef inline bint is_pinned_down(BlockNode* block) noexcept:
    """Whether the block must stay one of its own."""
    cdef OpNode* op = block.first
    while op != NULL and not op_traits(op) & (FIRST_IN_BLOCK | TAKES_BLOCK_ADDRESS):
        op = op.next
    return op != NULL


cdef inline bint can_join(BlockNode* block) noexcept:
    """Whether the block jumps to another that nothing else leads to."""
    if not is_jump(block.last):
        return False
    cdef EdgeNode* edge = op_edges(block.last)
    cdef BlockNode* target = edge.target
    cdef uint32_t at
    if target == block or target.region != block.region or target == block.region.first:
        return False
    if target.first_edge != edge or edge.next != NULL:
        return False
    for at in range(block.last.operand_count):
        value = op_operands(block.last)[at].value
        if value == NULL or value_block(value) == target:
            return False
    return not is_pinned_down(target)


cdef inline int join_successor(Sink sink, BlockNode* block) except -1:
    """The caller pins the block, its jump and the target, of which the last two are erased."""
    cdef BlockNode* target = op_edges(block.last).target
    cdef Stack values = new_stack()
    cdef uint32_t at
    for at in range(block.last.operand_count):
        push(&values, op_operands(block.last)[at].value)
    try:
        erase_op(sink, block.last)
        return inline_block(sink, target, block, NULL, &values)
    finally:
        free_stack(&values)


cdef inline bint only_forwards(BlockNode* block) noexcept:
    """Whether the block is just a jump to another, and nothing else uses its arguments."""
    cdef uint32_t at
    cdef Use* use
    if block.first != block.last or not is_jump(block.last):
        return False
    for at in range(block.argument_count):
        use = block.arguments[at].value.first_use
        while use != NULL:
            if use.owner != block.last:
                return False
            use = use.next
    return op_edges(block.last).target != block


cdef inline bint can_skip(EdgeNode* edge) noexcept:
    """Of an edge whose target `only_forwards`. A ring of such blocks is the caller's to notice."""
    cdef OpNode* jump = edge.target.last
    cdef uint32_t at
    if not can_redirect(edge) or not can_redirect(op_edges(jump)):
        return False
    if jump.operand_count and op_traits(edge.owner) & ~op_traits(jump) & FORWARDS_ONLY:
        return False
    for at in range(jump.operand_count):
        value = op_operands(jump)[at].value
        if value == NULL or defining_op(value) == edge.owner:
            return False
    return True


cdef inline void push_skipping_values(EdgeNode* edge, Stack* values) noexcept:
    """What the edge would pass if it went past its target."""
    cdef OpNode* jump = edge.target.last
    cdef ValueNode* value
    cdef uint32_t at
    for at in range(jump.operand_count):
        value = op_operands(jump)[at].value
        if value.flags & IS_ARGUMENT and value_block(value) == edge.target:
            value = op_operands(edge.owner)[edge.first_operand + value.index].value
        push(values, value)


cdef inline int skip_block(Sink sink, EdgeNode* edge) except -1:
    cdef Stack values = new_stack()
    push_skipping_values(edge, &values)
    try:
        return change_edge(sink, edge, op_edges(edge.target.last).target, &values)
    finally:
        free_stack(&values)


cdef inline ValueNode* value_before(EdgeNode* edge, ValueNode* value) noexcept:
    """What a value is before the edge is taken. NULL if the target has yet to compute it."""
    if value_block(value) != edge.target:
        return value
    if not value.flags & IS_ARGUMENT or not is_editable(edge) or value.index < edge.produced:
        return NULL
    return op_operands(edge.owner)[edge.first_operand + value.index - edge.produced].value
