# Part of _handles.pyx: the lists of a value's uses and users, and of the ways into a block.

cdef enum:
    FEW_USES = 16


cdef class LiveList(list):
    """A list of parts of the IR. A loop over it skips those that have been erased."""

    def __iter__(self):
        return survivors(list.__iter__(self))

    def __reversed__(self):
        return survivors(list.__reversed__(self))


@cython.final
@cython.internal
cdef class Survivors:
    cdef object items

    def __iter__(self):
        return self

    def __next__(self):
        item = next(self.items)
        while is_gone(item):
            item = next(self.items)
        return item


cdef Survivors survivors(object items):
    cdef Survivors made = Survivors.__new__(Survivors)
    made.items = items
    return made


cdef bint is_gone(object item) noexcept:
    if type(item) is OpOperand:
        item = (<OpOperand>item).op
    elif type(item) is Edge:
        item = (<Edge>item).op
    if isinstance(item, Operation):
        return (<Operation>item).node == NULL or (<Operation>item).node.flags & DEAD
    return type(item) is Block and ((<Block>item).node == NULL or (<Block>item).node.flags & DEAD)


# A long list of uses is filled only when it is read, or just before the IR changes. So a loop that
# takes `value.uses[0]` until there is none takes linear time.
cdef PointerMap unfilled = new_map()


cdef class UnfilledList(LiveList):
    cdef Value value  # kept to the end, since dropping it might free IR
    cdef bint has_users, is_unfilled

    def __dealloc__(self):
        map_remove(&unfilled, <void*>self)

    def __bool__(self):
        return self.is_unfilled or list.__len__(self) > 0

    def __getitem__(self, key):
        cdef Use* use = NULL
        if self.is_unfilled and self.value is not None and type(key) is int:
            if key == 0:
                use = last_use(self.value.node)
            elif key == -1 and not self.has_users:
                use = self.value.node.first_use
        if use != NULL:
            return op_handle(use.owner) if self.has_users else use_handle(use)
        self.fill()
        return list.__getitem__(self, key)

    def _fill(self):
        self.fill()

    cdef int fill(self) except -1:
        if self.is_unfilled and self.value is not None:
            self.is_unfilled = False
            map_remove(&unfilled, <void*>self)
            list_uses(self.value.node, self, self.has_users)
        return 0


cdef void fill_lists() noexcept:
    global unfilled
    cdef PointerMap waiting = unfilled
    cdef size_t index
    cdef PyObject* found
    unfilled = new_map()
    for index in range(waiting.capacity):
        found = <PyObject*>waiting.slots[index].key
        if found != NULL and reference_count(found) > 0:
            (<UnfilledList>found).fill()
    free_map(&waiting)


cdef inline OpOperand use_handle(Use* use):
    return operand_use(op_handle(use.owner), use - op_operands(use.owner))


cdef int list_uses(ValueNode* value, object found, bint has_users) except -1:
    """Oldest first. It runs no Python."""
    cdef Stack uses = new_stack()
    cdef PointerMap seen = new_map()
    cdef Use* use = value.first_use
    while use != NULL:
        push(&uses, use)
        use = use.next
    try:
        while uses.size:
            use = <Use*>pop(&uses)
            if not has_users:
                PyList_Append(found, use_handle(use))
            elif not map_get(&seen, use.owner):
                map_entry(&seen, use.owner)[0] = True
                PyList_Append(found, op_handle(use.owner))
    finally:
        free_stack(&uses)
        free_map(&seen)
    return 0


cdef bint has_many_uses(ValueNode* value) noexcept:
    cdef Use* use = value.first_use
    for _ in range(FEW_USES):
        use = use.next if use != NULL else NULL
    return use != NULL


cdef object uses_of(Value value, bint has_users):
    cdef UnfilledList later
    if not has_many_uses(live_value(value)):
        found = LiveList.__new__(LiveList)
        list_uses(live_value(value), found, has_users)
        return found
    later = <UnfilledList>UnfilledList.__new__(filled_on_use)
    if has_many_uses(live_value(value)):  # making the list may have run a finalizer
        later.value, later.has_users, later.is_unfilled = final_successor(value), has_users, True
        map_entry(&unfilled, <void*>later)
        watch_next_change(fill_lists)
    else:
        list_uses(live_value(value), later, has_users)
    return later


cdef object filled_on_use = filling_on_use(UnfilledList)
