# The uses that an operand's becoming a block argument could spoil. None of this runs Python.
#
# An op that needs a constant, or a value from outside its region, often takes an expression of
# those, and a block argument anywhere in that expression spoils it.

from libc.stdint cimport uint32_t

from pyir._core cimport (
    BlockNode, OpNode, RegionNode, Use, defining_op, op_operands, op_results, op_traits,
    region_count, value_block,
)
from pyir._storage._handles cimport op_handle
from pyir._storage._opinfo cimport FIXED_OPERANDS, TERMINATOR, OpInfo
from pyir._storage._platform cimport PyGC_Disable, PyGC_Enable

cdef enum:
    LARGEST_EXPRESSION = 64  # in operands; bounds the recursion, and how often a use is met


cdef inline bint is_local(Use* use, RegionNode* region) noexcept:
    """Whether the used value is defined in the region, or in one between that and its user."""
    cdef BlockNode* home = value_block(use.value) if use.value != NULL else NULL
    cdef BlockNode* block = use.owner.block
    while home != NULL and block != NULL and block.region != NULL:
        if block.region == home.region:
            return True
        block = block.region.owner.block if block.region != region else NULL
    return False


cdef inline bint is_invariant(OpNode* op, RegionNode* region, int* operands_left) noexcept:
    """Whether the op only computes, from constants and values from outside the region."""
    cdef uint32_t at
    if op == NULL or op_traits(op) & TERMINATOR or region_count(op):
        return False
    if (<OpInfo>op.info).effects and (<OpInfo>op.info).effects_hook is None:
        return False
    for at in range(op.operand_count):
        operands_left[0] -= 1
        if operands_left[0] < 0:
            return False
        if is_local(&op_operands(op)[at], region):
            if not is_invariant(defining_op(op_operands(op)[at].value), region, operands_left):
                return False
    return True


cdef inline int list_guarded_uses(Use* use, RegionNode* region, list guarded) except -1:
    cdef OpNode* op = use.owner
    cdef int operands_left = LARGEST_EXPRESSION
    cdef uint32_t at
    if op_traits(op) & FIXED_OPERANDS:
        guarded.append((op_handle(op), use - op_operands(op)))
    if op.result_count and is_invariant(op, region, &operands_left):
        for at in range(op.result_count):
            use = op_results(op)[at].first_use
            while use != NULL:
                if is_local(use, region):
                    list_guarded_uses(use, region, guarded)
                use = use.next
    return 0


cdef inline list guarded_uses(Use* use, RegionNode* region):
    """Each (op, position) that may be fixed, of this use and of the expressions built on it."""
    cdef bint collecting = PyGC_Disable()
    try:
        guarded = []
        list_guarded_uses(use, region, guarded)
        return guarded
    finally:
        if collecting:
            PyGC_Enable()
