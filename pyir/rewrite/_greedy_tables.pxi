# Part of _greedy.pyx: the worklist, the constant pool, and what keeps ops with regions alive.
# Nothing here runs Python, except the effect hooks under `DeadOps.is_dead`.

cdef void reverse(Stack* stack) noexcept:
    cdef size_t index, last = stack.size - 1
    cdef void** items = stack.items
    for index in range(stack.size // 2):
        items[index], items[last - index] = items[last - index], items[index]


cdef enum Lane:
    NOW
    LATER     # taken up when NOW is empty, so that many edits cost an op one visit
    DOUBTFUL  # in a block that may have become unreachable


cdef bint is_flag_taken = False


@cython.final
@cython.internal
cdef class Worklist:
    """Pinned ops, each at most once in a lane. An erased one is dropped when its turn comes."""

    cdef Stack lanes[3]
    cdef PointerMap membership  # op -> a bit for each lane
    cdef bint has_flag          # QUEUED stands for the bit of NOW; one worklist at a time has it

    def __cinit__(self):
        global is_flag_taken
        self.has_flag, is_flag_taken = not is_flag_taken, True

    def __dealloc__(self):
        global is_flag_taken
        if self.has_flag:
            while self.lanes[<int>NOW].size:
                unpin_node(self.take(NOW))
            is_flag_taken = False
        for lane in range(3):
            release_all(&self.lanes[<int>lane])
        free_map(&self.membership)

    cdef bint add(self, OpNode* op, Lane lane) noexcept:
        cdef size_t* bits
        if lane == NOW and self.has_flag:
            if op.flags & QUEUED:
                return False
            op.flags |= QUEUED
        else:
            bits = map_entry(&self.membership, op)
            if bits[0] & 1 << lane:
                return False
            bits[0] |= 1 << lane
        push_pinned(&self.lanes[<int>lane], op)
        return True

    cdef OpNode* take(self, Lane lane) noexcept:
        """The op added last, whose pin passes to the caller."""
        cdef OpNode* op = <OpNode*>pop(&self.lanes[<int>lane])
        if lane == NOW and self.has_flag:
            op.flags &= ~QUEUED
            return op
        cdef size_t others = map_remove(&self.membership, op) & ~(1 << lane)
        if others:
            map_entry(&self.membership, op)[0] = others
        return op

    cdef bint promote(self, Lane lane) noexcept:
        """Move a lane to NOW, to be taken in the order added. False if it is empty."""
        cdef bint found = self.lanes[<int>lane].size != 0
        cdef OpNode* op
        while self.lanes[<int>lane].size:
            op = self.take(lane)
            self.add(op, NOW)
            unpin_node(op)
        return found


cdef inline bint is_constant_op(OpNode* op) noexcept:
    return (
        op_traits(op) & CONSTANT_LIKE
        and op.result_count == 1
        and op.operand_count == 0
        and not op.flags & HAS_CONTROL
    )


cdef inline PyObject* telling_attributes(OpNode* op) noexcept:
    """The discardable attributes count only where the value may be among them."""
    if op_attributes(op) == <PyObject*>EMPTY_DICTIONARY:
        return NULL
    return op_attributes(op) if (<DictionaryAttr>op.properties).find("value") == NULL else NULL


cdef inline void* constant_key(RegionNode* region, OpNode* op) noexcept:
    cdef uint64_t key = mix(mix(mix(1, <size_t>region), <size_t>op.info), <size_t>op.properties)
    key = mix(mix(key, <size_t>op_results(op).type), <size_t>telling_attributes(op))
    return <void*><size_t>(key | 1)


@cython.final
@cython.internal
cdef class ConstantPool:
    """The constants at the head of entry blocks. It lasts for all the rounds of a run.

    An entry is checked when it is found, so one whose op was moved or edited does no harm.
    """

    cdef PointerMap table   # a hash of the region and the constant -> the pinned op
    cdef bint is_disturbed  # whether something else may have come to precede a pooled constant

    def __dealloc__(self):
        cdef size_t index
        for index in range(self.table.capacity):
            if self.table.slots[index].key != NULL:
                unpin_node(<void*>self.table.slots[index].value)
        free_map(&self.table)

    cdef OpNode* find(self, RegionNode* region, OpNode* like) noexcept:
        cdef OpNode* op = <OpNode*>map_get(&self.table, constant_key(region, like))
        if (
            op != NULL
            and op.block == region.first
            and is_constant_op(op)
            and op.info == like.info
            and op.properties == like.properties
            and op_results(op).type == op_results(like).type
            and telling_attributes(op) == telling_attributes(like)
        ):
            return op
        return NULL

    cdef bint has(self, OpNode* op) noexcept:
        return (
            op != NULL
            and is_constant_op(op)
            and region_of(op.block) != NULL
            and self.find(op.block.region, op) == op
        )

    cdef void add(self, RegionNode* region, OpNode* op) noexcept:
        cdef size_t* entry = map_entry(&self.table, constant_key(region, op))
        pin_node(op)
        if entry[0]:
            unpin_node(<void*>entry[0])
        entry[0] = <size_t>op

    cdef void forget(self, OpNode* op) noexcept:
        if self.has(op):
            map_remove(&self.table, constant_key(op.block.region, op))
            unpin_node(op)


cdef inline bint is_unused(OpNode* op) noexcept:
    cdef uint32_t index
    for index in range(op.result_count):
        if op_results(op)[index].first_use != NULL:
            return False
    return True


@cython.final
@cython.internal
cdef class DeadOps:
    """Tells dead ops, and remembers which nested op keeps an op with recursive effects alive.

    Without that, each op of a nest would scan all that is inside it.
    """

    cdef PointerMap kept      # op -> 1
    cdef PointerMap supports  # op -> the parent that it keeps

    def __dealloc__(self):
        self.clear()

    cdef void clear(self) noexcept:
        free_map(&self.kept)
        free_map(&self.supports)

    cdef inline void reconsider(self, OpNode* op) noexcept:
        while self.supports.size and op != NULL:
            op = <OpNode*>map_remove(&self.supports, op)
            if op != NULL:
                map_remove(&self.kept, op)

    cdef void reconsider_contents(self, OpNode* op) noexcept:
        map_remove(&self.kept, op)
        self.reconsider(op)

    cdef bint is_dead(self, OpNode* root) except -1:
        if not is_unused(root) or must_stay(root):
            return False
        cdef OpNode* op = root
        cdef uint32_t effects
        while op != NULL:
            effects = own_effects(op)
            if not allows_removal(effects) or map_get(&self.kept, op):
                while op != root and parent_op(op) != NULL:
                    map_entry(&self.supports, op)[0] = <size_t>parent_op(op)
                    op = parent_op(op)
                    map_entry(&self.kept, op)[0] = 1
                return False
            op = next_op_into(op, root) if effects & RECURSIVE_EFFECTS else next_op_over(op, root)
        return True
