# Part of _walk.pyx: finding the uses, within a region, of values from outside it.

cdef enum:
    INSIDE = 1
    OUTSIDE = 2


cdef inline RegionNode* enclosing_region(RegionNode* region) noexcept:
    return region.owner.block.region if region.owner.block != NULL else NULL


cdef bint is_outside(ValueNode* value, PointerMap* sides) noexcept:
    """`sides` starts with the limit as INSIDE, and gains each region on the way up."""
    cdef BlockNode* block = value_block(value)
    cdef RegionNode* start = block.region if block != NULL else NULL
    cdef RegionNode* known = start
    while known != NULL and not map_get(sides, known):
        known = enclosing_region(known)
    cdef size_t side = map_get(sides, known) if known != NULL else OUTSIDE
    while start != known:
        map_entry(sides, start)[0] = side
        start = enclosing_region(start)
    return side == OUTSIDE


def capturing_operands(Region region not None, Region limit not None):
    """The ops in `region` that use values from outside `limit`, and each operand's position.

    The two lists go together, and are in the order of the text.
    """
    cdef list users = [], positions = []
    cdef BlockNode* block = live_region(region).first
    cdef PointerMap sides = new_map()
    cdef OpNode* top
    cdef OpNode* op
    cdef uint32_t index
    map_entry(&sides, live_region(limit))[0] = INSIDE
    try:
        while block != NULL:
            op = top = block.first
            while top != NULL:
                for index in range(op.operand_count):
                    if op_operands(op)[index].value != NULL:
                        if is_outside(op_operands(op)[index].value, &sides):
                            users.append(op_handle(op))
                            positions.append(index)
                op = next_op_into(op, top)
                if op == NULL:
                    op = top = top.next
            block = block.next
    finally:
        free_map(&sides)
    return users, positions
