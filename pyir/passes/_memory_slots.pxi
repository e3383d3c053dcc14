# Part of _memory.pyx: slots whose every use is in sight.

cdef enum:
    PROMOTED
    UNREAD


cdef bint list_slot_users(Aliases aliases, OpNode* slot, Stack* users) except -1:
    """False unless the slot and all that uses it could be erased."""
    cdef size_t at = users.size
    if must_stay(slot) or region_count(slot) or own_effects(slot) & ~ALLOCATES:
        return False
    if not aliases.facts(slot).is_plain or not aliases.users(op_results(slot), users):
        return False
    for at in range(at, users.size):
        if must_stay(<OpNode*>users.items[at]):
            return False
    return True


cdef inline PyObject* accessed_type(OpNode* op) noexcept:
    return op_results(op).type if op.result_count else value_operand(op).type


cdef inline bint is_at_known_offset(Spot* spot) noexcept:
    return spot.base == spot.origin and not spot.term_count and spot.size != NOT_KNOWN


@cython.final
cdef class Promoter(Editor):
    cdef bint frees_an_address

    cdef bint transform(self) except -1:
        cdef Stack doomed = new_stack()
        cdef size_t at, start
        if not self.slots.size:
            return False
        cdef Renamer renamer = Renamer.__new__(Renamer, self)
        self.frees_an_address = False
        try:
            for at in range(self.slots.size):
                slot, start = <OpNode*>self.slots.items[at], doomed.size
                push(&doomed, slot)
                if not list_slot_users(self.aliases, slot, &doomed):
                    doomed.size = start
                elif not self.plan(renamer, <OpNode**>doomed.items + start, doomed.size - start):
                    doomed.size = start
                self.pause()
            renamer.commit()
            for at in range(doomed.size):  # some are listed twice
                self.hold(doomed.items[at])
            while doomed.size:
                self.erase(<OpNode*>pop(&doomed))
        finally:
            free_stack(&doomed)
        return self.frees_an_address

    cdef bint plan(self, Renamer renamer, OpNode** ops, size_t count) except -1:
        """`ops` are the slot and then its users."""
        cdef ValueNode* initial = value_operand(ops[0]) if memory_role(ops[0]) == SLOT else NULL
        cdef PyObject* type = NULL if initial == NULL else initial.type
        cdef Spot first, spot
        cdef bint is_read = False, is_one_cell = True, holds_address = False
        cdef size_t at
        first.base = NULL
        for at in range(1, count):
            op, role = ops[at], memory_role(ops[at])
            if role == COPY or role == FILL:
                is_one_cell = False
                if role == COPY and value_operand(op) != NULL:
                    is_read |= self.aliases.address(value_operand(op)).origin == op_results(ops[0])
            elif role == LOAD or role == STORE:
                if not self.aliases.access(op, &spot):
                    return False
                is_read |= role == LOAD
                holds_address |= role == STORE and is_slot_address(self.aliases, value_operand(op))
                if first.base == NULL:
                    first, type = spot, accessed_type(op) if type == NULL else type
                is_one_cell &= (
                    is_at_known_offset(&spot) and spot.offset == first.offset
                    and spot.in_bytes == first.in_bytes and accessed_type(op) == type
                )
        if is_read and not is_one_cell:
            return False
        if is_read:
            renamer.begin(ops[0].block.region, type, ops[0])
            renamer.write_at(ops[0], initial)
            for at in reversed(range(1, count)):
                if memory_role(ops[at]) == LOAD:
                    renamer.read_at(ops[at])
                elif memory_role(ops[at]) == STORE:
                    renamer.write_at(ops[at], value_operand(ops[at]))
            if not renamer.plan():
                return False
        if is_one_cell and type != NULL:
            self.leave_notes(ops, count, type)
        self.tally[PROMOTED if is_read else UNREAD] += 1
        self.frees_an_address |= holds_address
        return True

    cdef int leave_notes(self, OpNode** ops, size_t count, PyObject* type) except -1:
        cdef size_t mark, at
        cdef ValueNode* value
        for mark in range(1, count):
            if memory_role(ops[mark]) != MARK or (<MemoryTable>memory_table(ops[mark])).forgets:
                continue
            template = self.template("note", ops[mark], <object>type, None)
            for at in range(1, 0 if template is None else count):
                if memory_role(ops[at]) == STORE:
                    value = value_operand(ops[at])
                    self.stamp(template, &value, ops[at].block, ops[at], ops[mark])
        return 0


cdef bint is_slot_address(Aliases aliases, ValueNode* value) except -1:
    cdef OpNode* op = defining_op(value)
    if op != NULL and memory_role(op) == VIEW:
        op = defining_op(aliases.address(value).origin)
    return op != NULL and memory_role(op) == SLOT


cdef bint is_plainly_one_value(OpNode* slot) noexcept:
    """Whether the slot escapes at once, or has no views and is accessed as one type."""
    cdef Use* use = op_results(slot).first_use
    cdef PyObject* type = NULL
    cdef bint is_one_value = True
    while use != NULL:
        op, role = use.owner, memory_role(use.owner)
        if role == NO_ROLE:
            return True
        if role == LOAD and op.result_count == op.operand_count == 1:
            accessed = op_results(op).type
        elif role == STORE and op.operand_count == 2 and value_operand(op) != NULL:
            accessed = value_operand(op).type
        else:
            is_one_value &= role == MARK
            accessed = type
        is_one_value &= type == NULL or accessed == type
        type, use = accessed, use.next
    return is_one_value


@cython.final
cdef class SlotFinder(Editor):
    """Lists the slots that are accessed only at constant offsets, but not as one value."""

    # Of (slot, size, in_bytes, [(op, offset, size, writes)], other users, those of the accesses
    # that add an offset of their own).
    cdef readonly list found

    cdef bint transform(self) except -1:
        cdef Stack users = new_stack()
        cdef size_t at
        freeze(self.top.owner)
        try:
            for at in range(self.slots.size):
                slot, users.size = <OpNode*>self.slots.items[at], 0
                if is_plainly_one_value(slot):
                    continue
                if list_slot_users(self.aliases, slot, &users) and self.is_composite(slot, &users):
                    self.describe(slot, &users)
        finally:
            thaw(self.top.owner)
            free_stack(&users)
        return False

    cdef bint is_composite(self, OpNode* slot, Stack* users) except -1:
        cdef PyObject* type = NULL
        cdef Spot spot
        cdef int64_t offset = 0
        cdef size_t at
        for at in range(users.size):
            op = <OpNode*>users.items[at]
            if memory_role(op) == COPY or memory_role(op) == FILL:
                return True
            if self.aliases.access(op, &spot):
                if type != NULL and (type != accessed_type(op) or offset != spot.offset):
                    return True
                type, offset = accessed_type(op), spot.offset
        return False

    cdef int describe(self, OpNode* slot, Stack* users) except -1:
        cdef list accesses = [], others = [], shifted = []
        cdef int64_t size = self.aliases.slot_size(slot)
        cdef bint in_bytes = self.aliases.facts(slot).in_bytes, writes
        cdef Touch touch
        cdef Spot* spot
        cdef size_t at
        if memory_role(slot) != SLOT or value_operand(slot) != NULL:
            return 0
        for at in range(users.size):
            op = <OpNode*>users.items[at]
            if memory_role(op) == VIEW or memory_role(op) == MARK:
                others.append(op_handle(op))
                continue
            self.aliases.touch(op, &touch)
            writes = touch.write_count and touch.writes.origin == op_results(slot)
            if writes == (touch.read_count and touch.reads.origin == op_results(slot)):
                return 0
            spot = touch.writes if writes else touch.reads
            if not is_at_known_offset(spot) or spot.in_bytes != in_bytes:
                return 0
            if spot.offset < 0 or not spot.size or spot.offset + spot.size > size:
                return 0
            accesses.append((op_handle(op), spot.offset, spot.size, writes))
            if self.aliases.facts(op).offset:
                shifted.append(op_handle(op))
        self.found.append((op_handle(slot), size, in_bytes, accesses, others, shifted))
        return 0

    def __cinit__(self, *options):
        self.found = []
