# What ops do to memory. Each of these may run an op's Python hook, with the op's tree frozen.

from libc.stdint cimport uint32_t

from pyir._core cimport OpNode
from pyir._opinfo cimport ALLOCATES, READS, RECURSIVE_EFFECTS


cdef inline bint allows_removal(uint32_t effects) noexcept:
    """Whether these effects, of an op whose results are unused, can be done without."""
    return not effects & ~(READS | ALLOCATES | RECURSIVE_EFFECTS)


# EffectBits of the op alone, with RECURSIVE_EFFECTS if those of its contents count too.
cdef int own_effects(OpNode* op) except -1
# With those of its contents. Stops early once it has found any of the bits in `enough`.
cdef int all_effects(OpNode* op, uint32_t enough) except -1
cdef bint is_speculatable_node(OpNode* op) except -1
cdef bint must_stay(OpNode* op) noexcept  # terminators and symbols, whatever their effects
cdef bint is_trivially_dead_node(OpNode* op) except -1
