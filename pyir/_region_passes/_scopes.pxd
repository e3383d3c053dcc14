cimport cython

from pyir._core cimport OpNode, RegionNode, op_regions, op_traits, region_count
from pyir._storage._containers cimport Stack
from pyir._storage._handles cimport Region
from pyir._storage._opinfo cimport ISOLATED


cdef inline bint starts_scope(OpNode* op) noexcept:
    """Whether an op's body can be transformed on its own, and is worth it."""
    return op_traits(op) & ISOLATED and region_count(op) == 1 and op_regions(op).block_count > 1


@cython.final
@cython.no_gc
cdef class Survey:
    cdef readonly Region scope
    cdef readonly list cfgs, nested_scopes
    cdef readonly bint is_ordered  # each of the scope's own blocks is entered from an earlier one
    # These two are good after `refresh`, until the next edit. They leave out nested regions.
    cdef Stack ops
    cdef Stack loose_ops  # those that are unused and may go, or have regions
    cdef unsigned long long edits

    cdef RegionNode* refresh(self) except NULL
    cdef int sweep(self, RegionNode* region, bint lists_regions) except -1
