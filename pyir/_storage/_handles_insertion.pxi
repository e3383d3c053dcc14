# Part of _handles.pyx: where new ops go, and the location that they get.

building = ContextVar("pyir.building")
cdef tuple NOT_BUILDING = (None, None, None)


cdef inline tuple current_frame():
    frame = get_value(building)
    return <tuple>frame if type(frame) is tuple and len(<tuple>frame) == 3 else NOT_BUILDING


cdef InsertionPoint current_point():
    point = current_frame()[0]
    return None if point is None else <InsertionPoint?>point


cdef Location current_location():
    location = current_frame()[1]
    return None if location is None else <Location?>location


cdef int leave_frame() except -1:
    set_variable(building, current_frame()[2])
    return 0


cdef int insert_new(Operation op, Location location) except -1:
    """Give a new op its location, and put it at the current insertion point if there is one."""
    cdef InsertionPoint point = current_point()
    if location is None:
        location = current_location()
    if location is not None:
        set_op_place(op.node, place_of(location))
    elif point is not None and point.origin is not None and point.origin.node != NULL:
        set_op_place(op.node, op_place(point.origin.node))
    if point is not None:
        insert_at(point, op)
    return 0


cdef int insert_at(InsertionPoint point, Operation op) except -1:
    cdef Sink sink = sink_for(point.sink)
    cdef OpNode* before = NULL if point.anchor is None else live_op(point.anchor)
    insert_op(sink, live_op(op), block_of_point(point), before)
    return finish(sink)


cdef BlockNode* block_of_point(InsertionPoint point) except NULL:
    if point.anchor is None:
        return live_block(point.block_handle)
    if live_op(point.anchor).block == NULL:
        raise IRError("cannot insert next to an op that is in no block")
    return point.anchor.node.block


cdef InsertionPoint point_at(BlockNode* block, OpNode* before, Location location):
    if block == NULL:
        raise IRError("cannot insert next to an op that is in no block")
    cdef InsertionPoint point = InsertionPoint.__new__(InsertionPoint)
    point.location = location
    if before != NULL:
        point.anchor = op_handle(before)
    else:
        point.block_handle = block_handle(block)
    return point


@cython.final
@cython.no_gc
cdef class InsertionPoint:
    """InsertionPoint(place, *, location=None)\n--\n
    A place in a block. Inside `with point:`, constructors put their ops there, in order.

    `InsertionPoint(block)` is the end of the block, and `InsertionPoint(op)` is just before the
    op. With a `location`, the ops that are built get it.
    """

    def __init__(self, place, *, Location location=None):
        if isinstance(place, Block):
            self.block_handle, self.anchor = place, None
        elif isinstance(place, Operation):
            self.block_handle, self.anchor = None, place
        else:
            raise TypeError(f"expected a block or an op, not {type(place).__name__}")
        self.location = location
        block_of_point(self)

    @staticmethod
    def before(Operation op not None, *, Location location=None):
        """Just before an op."""
        return point_at(live_op(op).block, op.node, location)

    @staticmethod
    def after(Operation op not None, *, Location location=None):
        """Between an op and whatever follows it now."""
        cdef OpNode* node = live_op(op)
        return point_at(node.block, node.next, location)

    @staticmethod
    def at_start(Block block not None, *, Location location=None):
        """Before the ops that a block has now."""
        cdef BlockNode* node = live_block(block)
        return point_at(node, node.first, location)

    @staticmethod
    def at_end(Block block not None, *, Location location=None):
        """After all the ops of a block."""
        return point_at(live_block(block), NULL, location)

    @staticmethod
    def current():
        """The innermost insertion point that has been entered, or None."""
        return current_point()

    @property
    def block(self):
        """The block that ops go into."""
        return block_handle(block_of_point(self))

    @property
    def next_op(self):
        """The op that ops go before, or None at the end of the block."""
        return self.anchor

    def insert(self, Operation op not None):
        """Move an op, attached or not, here, and return it."""
        insert_at(self, op)
        return op

    def __repr__(self):
        if self.anchor is not None:
            return f"<insertion point before {self.anchor!r}>"
        return f"<insertion point at the end of {self.block_handle!r}>"

    def __enter__(self):
        cdef tuple outer = current_frame()
        location = outer[1] if self.location is None else self.location
        set_variable(building, (self, location, outer))
        return self

    def __exit__(self, *exception):
        leave_frame()


@cython.final
@cython.no_gc
cdef class at_location:
    """at_location(location)\n--\n
    Inside `with at_location(location):`, every op and block argument that is built gets it.
    """

    cdef Location location

    def __init__(self, Location location not None):
        self.location = location

    def __enter__(self):
        cdef tuple outer = current_frame()
        set_variable(building, (outer[0], self.location, outer))
        return self.location

    def __exit__(self, *exception):
        leave_frame()
