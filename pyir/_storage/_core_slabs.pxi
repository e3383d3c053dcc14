# Part of _core.pyx: the memory that nodes live in.
#
# Nodes of all sizes are cut from a slab one after another, so IR that was read or built in order is
# swept in order. With a pool for each size, a sweep took several times as long. A freed node waits
# for another of its size, and a slab goes back to the system when its last node does. A few are
# kept back, since the system cannot align a new slab in the hole that an old one leaves.

cdef enum:
    GRAIN = 16
    TYPICAL_SIZE = 160
    NODES_FOR_A_SPARE = 4096
    MAX_GRAINS = 63       # a larger node is allocated alone, and its size counts as 0 grains
    GRAINS_SHIFT = 10     # an op keeps its size in the high bits of its flags
    SLAB_ALIGNMENT = 1 << 16
    SLAB_SIZE = SLAB_ALIGNMENT - GRAIN  # with malloc's header, exactly: only then do slabs abut

cdef struct Slab:
    size_t used
    size_t live_nodes

cdef struct Spare:
    Spare* next

cdef struct Gap:
    Gap* next
    Gap** back
    size_t grains

cdef Slab* open_slab = NULL
cdef Spare* spares = NULL
cdef Py_ssize_t spare_count = 0
cdef Gap* gaps[MAX_GRAINS + 1]
cdef Py_ssize_t node_count = 0


def live_node_count():
    """How many ops, blocks and block arguments take up memory."""
    return node_count


cdef inline size_t grains_for(size_t size) noexcept:
    if IS_SANITIZED or size > MAX_GRAINS * GRAIN:  # the sanitizer should see each node
        return 0
    return (size + GRAIN - 1) // GRAIN


cdef inline Slab* slab_of(void* node) noexcept:
    return <Slab*>(<size_t>node & ~<size_t>(SLAB_ALIGNMENT - 1))


cdef inline void unlink_gap(Gap* gap) noexcept:
    gap.back[0] = gap.next
    if gap.next != NULL:
        gap.next.back = gap.back


cdef Slab* take_spare() noexcept:
    global spares, spare_count
    cdef Spare* spare = spares
    spares, spare_count = spare.next, spare_count - 1
    return <Slab*>spare


cdef Slab* new_slab() noexcept:
    cdef Slab* slab = take_spare() if spares else <Slab*>allocate_aligned(SLAB_ALIGNMENT, SLAB_SIZE)
    while slab == NULL:
        spend_reserve()
        slab = <Slab*>allocate_aligned(SLAB_ALIGNMENT, SLAB_SIZE)
    slab[0] = Slab(GRAIN, 0)
    size_reserve(node_count * TYPICAL_SIZE)
    return slab


cdef void* allocate_node(size_t size) noexcept:
    global node_count, open_slab
    cdef size_t grains = grains_for(size)
    cdef void* node = gaps[grains]
    node_count += 1
    if not grains:
        return allocate_zeroed(1, size)
    if node != NULL:
        unlink_gap(<Gap*>node)
    else:
        if open_slab == NULL or open_slab.used + grains * GRAIN > SLAB_SIZE:
            open_slab = new_slab()
        node = <char*>open_slab + open_slab.used
        open_slab.used += grains * GRAIN
    slab_of(node).live_nodes += 1
    return memset(node, 0, size)


cdef void free_node(void* node, size_t grains) noexcept:
    global node_count
    node_count -= 1
    if not grains:
        deallocate(node)
        return
    cdef Gap* gap = <Gap*>node
    cdef Slab* slab = slab_of(node)
    gap[0] = Gap(gaps[grains], &gaps[grains], grains)
    if gap.next != NULL:
        gap.next.back = &gap.next
    gaps[grains] = gap
    slab.live_nodes -= 1
    if slab.live_nodes == 0:
        empty_slab(slab)


cdef void empty_slab(Slab* slab) noexcept:
    global spares, spare_count
    cdef size_t offset = GRAIN
    cdef Gap* gap
    while offset < slab.used:
        gap = <Gap*>(<char*>slab + offset)
        unlink_gap(gap)
        offset += gap.grains * GRAIN
    slab.used = GRAIN
    if slab != open_slab:
        (<Spare*>slab).next = spares
        spares, spare_count = <Spare*>slab, spare_count + 1
    while spare_count > node_count // NODES_FOR_A_SPARE:
        free_aligned(take_spare())


cdef inline void free_block(BlockNode* block) noexcept:
    free_node(block, grains_for(sizeof(BlockNode)))


cdef inline void free_argument(ArgumentNode* argument) noexcept:
    free_node(argument, grains_for(sizeof(ArgumentNode)))
