from pyir._core cimport OpNode, op_regions, op_traits, region_count
from pyir._storage._opinfo cimport ISOLATED


cdef inline bint starts_scope(OpNode* op) noexcept:
    """Whether an op's body can be transformed on its own, and is worth it."""
    return op_traits(op) & ISOLATED and region_count(op) == 1 and op_regions(op).block_count > 1
