# What ops do to memory. Each of these may run an op's Python hook, with the op's tree frozen.

from libc.stdint cimport uint32_t

from pyir._core cimport OpNode, edge_count, might_be_terminator, op_traits
from pyir._storage._opinfo cimport (
    ALLOCATES, READS, RECURSIVE_EFFECTS, SYMBOL, TAKES_BLOCK_ADDRESS, OpInfo,
)


cdef inline bint allows_removal(uint32_t effects) noexcept:
    """Whether these effects, of an op whose results are unused, can be done without."""
    return not effects & ~(READS | ALLOCATES | RECURSIVE_EFFECTS)


cdef inline bint must_stay(OpNode* op) noexcept:
    """Terminators and symbols do, whatever their effects."""
    return (
        might_be_terminator(op) or op_traits(op) & (SYMBOL | TAKES_BLOCK_ADDRESS) or edge_count(op)
    )


cdef int hooked_effects(OpNode* op) except -1


cdef inline int own_effects(OpNode* op) except -1:
    """EffectBits of the op alone, with RECURSIVE_EFFECTS if those of its contents count too."""
    if (<OpInfo>op.info).effects_hook is None:
        return (<OpInfo>op.info).effects
    return hooked_effects(op)


# With those of its contents. Stops early once it has found any of the bits in `enough`.
cdef int all_effects(OpNode* op, uint32_t enough) except -1
cdef bint is_speculatable_node(OpNode* op) except -1
cdef bint is_trivially_dead_node(OpNode* op) except -1
