# Part of _handles.pyx: the lists of a value's uses and users, and of the ways into a block.

cdef enum ListKind:
    USES
    USERS
    INCOMING_EDGES
    PREDECESSORS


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


# A long list is filled only when it is read, or just before the IR changes. So a loop that asks for
# `len(value.uses)`, or takes `value.uses[0]` until there is none, takes linear time.
cdef PointerMap unfilled = new_map()


cdef class UnfilledList(LiveList):
    cdef object owner  # a value or a block; kept to the end, since dropping it might free IR
    cdef ListKind kind
    cdef bint is_unfilled

    def __dealloc__(self):
        map_remove(&unfilled, <void*>self)

    def __bool__(self):
        return (self.is_unfilled and self.kind == USERS) or len(self) > 0

    def __len__(self):
        if self.is_unfilled and self.owner is not None and self.is_live():
            if self.kind == USES:
                return count_uses((<Value>self.owner).node)
            if self.kind != USERS:
                return count_incoming((<Block>self.owner).node, self.kind == PREDECESSORS)
        self.fill()
        return list.__len__(self)

    def __getitem__(self, key):
        if self.is_unfilled and self.owner is not None and type(key) is int and -1 <= key <= 0:
            if (found := self.end(key == 0)) is not None:
                return found
        self.fill()
        return list.__getitem__(self, key)

    cdef bint is_live(self) noexcept:
        """A listener may ask for a list in the middle of the edit that erases its owner."""
        if self.kind <= USERS:
            return not (<Value>self.owner).node.flags & DEAD
        return not (<Block>self.owner).node.flags & DEAD

    cdef object end(self, bint is_oldest):
        """The first or the last item, or None if that is not plain to see."""
        cdef Use* use
        cdef EdgeNode* edge
        if self.kind <= USERS:
            value = (<Value>self.owner).node
            use = last_use(value) if is_oldest else value.first_use
            if use == NULL or (self.kind == USERS and not is_oldest):
                return None
            return op_handle(use.owner) if self.kind == USERS else use_handle(use)
        block = (<Block>self.owner).node
        edge = last_edge(block) if is_oldest else block.first_edge
        return None if edge == NULL else way_in(edge, self.kind)

    def _fill(self):
        self.fill()

    cdef int fill(self) except -1:
        if self.is_unfilled and self.owner is not None:
            self.is_unfilled = False
            map_remove(&unfilled, <void*>self)
            fill_list(self, self.owner, self.kind)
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


cdef inline object way_in(EdgeNode* edge, ListKind kind):
    if kind == PREDECESSORS:
        return block_handle(edge.owner.block)
    return edge_handle(edge.owner, edge - op_edges(edge.owner))


cdef int fill_list(object found, object owner, ListKind kind) except -1:
    if kind <= USERS:
        return list_uses((<Value>owner).node, found, kind == USERS)
    cdef EdgeNode* edge = (<Block>owner).node.first_edge
    while edge != NULL:
        if kind == INCOMING_EDGES or edge.owner.block != NULL:
            PyList_Append(found, way_in(edge, kind))
        edge = edge.next
    return PyList_Reverse(found)


cdef bint is_long(object owner, ListKind kind) except -1:
    cdef Use* use = live_value(<Value>owner).first_use if kind <= USERS else NULL
    cdef EdgeNode* edge = NULL if kind <= USERS else live_block(<Block>owner).first_edge
    for _ in range(SHORT_LIST):
        if use == NULL and edge == NULL:
            break
        use, edge = use.next if use != NULL else NULL, edge.next if edge != NULL else NULL
    return use != NULL or edge != NULL


cdef object list_of(object owner, ListKind kind):
    if is_long(owner, kind):
        found = UnfilledList.__new__(filled_on_use)
    else:
        found = LiveList.__new__(LiveList)
    cdef bint waits = is_long(owner, kind)  # making the list may have run a finalizer
    if kind <= USERS:
        owner = final_successor(<Value>owner)
    if waits and type(found) is not LiveList:
        later = <UnfilledList>found
        later.owner, later.kind, later.is_unfilled = owner, kind, True
        map_entry(&unfilled, <void*>later)
        watch_next_change(fill_lists)
    else:
        fill_list(found, owner, kind)
    return found


cdef object filled_on_use = filling_on_use(UnfilledList)
