# Part of _handles.pyx: values and their uses.

cdef Value as_value(object value):
    cdef OpNode* op
    if isinstance(value, Value):
        return <Value>value
    if not isinstance(value, Operation):
        raise TypeError(f"expected a value or an op with one result, not {type(value).__name__}")
    op = live_op(<Operation>value)
    if op.result_count != 1:
        raise TypeError(
            f"'{(<OpInfo>op.info).name}' has {op.result_count} results, so it is not one value"
        )
    return value_handle(op_results(op))


@cython.final
@cython.no_gc
cdef class ValueList:
    def __cinit__(self, values):
        if isinstance(values, (Value, Operation)):
            raise TypeError("expected a list of values, not a single one")
        self.handles = tuple([as_value(value) for value in values])

    def __dealloc__(self):
        free_stack(&self.stack)

    cdef Stack* nodes(self) except NULL:
        self.stack.size = 0
        for handle in self.handles:
            push(&self.stack, live_value(<Value>handle))
        return &self.stack


cdef Value final_successor(Value value):
    cdef Value last = value, following
    while last.successor is not None:
        last = last.successor
    while value is not last:
        following, value.successor = value.successor, last
        value = following
    return last


def redirect(BlockArgument erased not None, Value replacement not None):
    """Make the handle of an erased argument stand for `replacement` from now on."""
    if erased.node == NULL or not erased.node.flags & DEAD or erased.successor is not None:
        raise ValueError("only an erased block argument can be redirected")
    erased.successor = value_handle(live_value(replacement))


cdef Attribute constant_of(ValueNode* value):
    cdef OpNode* op = defining_op(value)
    if op == NULL or not op_traits(op) & CONSTANT_LIKE:
        return None
    cdef PyObject* found = (<DictionaryAttr>op.properties).find("value")
    if found == NULL:
        found = (<DictionaryAttr>op_attributes(op)).find("value")
    if found == NULL:
        return None
    cdef tuple parameters = (<Attribute>found)._parameters
    if len(parameters) == 2 and <PyObject*>parameters[1] != value.type:
        if (read_as := getattr(<object>found, "_read_as", None)) is not None:
            return read_as(<object>value.type)
    return <Attribute>found


@cython.no_gc
@cython.freelist(64)
cdef class Value:
    """Value()\n--\n
    An SSA value: the result of an op, or an argument of a block.
    """

    def __init__(self):
        raise TypeError("values are made by ops and blocks")

    def __dealloc__(self):
        # Shortens a chain of redirected handles first, which would otherwise free recursively.
        while self.successor is not None and reference_count(<PyObject*>self.successor) == 1:
            following, self.successor.successor = self.successor.successor, None
            self.successor, following = following, None
        if self.node != NULL:
            return_slot(&self.node.handle)
            if unpin_value(self.node):
                settle()

    def __repr__(self):
        if self.is_erased:
            return "<erased value>"
        cdef ValueNode* node = live_value(self)
        cdef OpNode* op = defining_op(node)
        what = f"argument {node.index}" if op == NULL else (
            f"result {node.index} of {(<OpInfo>op.info).name}"
        )
        name = self.name
        return f"<{'' if name is None else f'%{name}, '}{what}: {self.type}>"

    @property
    def is_erased(self):
        """Whether the definition is gone, so that any other use of this object raises."""
        cdef ValueNode* node = final_successor(self).node
        return node == NULL or node.flags & DEAD != 0

    @property
    def type(self):
        """The value's type. It can be set."""
        return <Type>live_value(self).type

    @type.setter
    def type(self, Type type not None):
        cdef Sink sink = sink_for(None)
        change_type(sink, live_value(self), type)
        finish(sink)

    @property
    def index(self):
        """The position among the op's results or the block's arguments."""
        return live_value(self).index

    @property
    def name(self):
        """The name to print after the `%`, or None for a numbered value. It can be set."""
        cdef ValueNode* node = live_value(self)
        return <str>get_name(node) if node.flags & NAMED else None

    @name.setter
    def name(self, str name):
        cdef ValueNode* node = live_value(self)
        check_editable(owner_node(node))
        set_name(node, &node.flags, name or None)
        settle()

    @property
    def defining_op(self):
        """The op whose result this is, or None for a block argument."""
        return op_handle(defining_op(live_value(self)))

    @property
    def parent_block(self):
        """The block that has this argument, or that holds the defining op, if any does."""
        return block_handle(value_block(live_value(self)))

    @property
    def parent_region(self):
        """The region of `parent_block`, if there is one."""
        cdef BlockNode* block = value_block(live_value(self))
        return None if block == NULL else region_handle(block.region)

    @property
    def location(self):
        """The argument's location, or that of the defining op."""
        cdef ValueNode* node = live_value(self)
        if node.flags & IS_ARGUMENT:
            return location_at((<ArgumentNode*>node).place)
        return location_at(op_place(defining_op(node)))

    @property
    def constant_attribute(self):
        """The `value` attribute of the defining op if that is constant-like, else None.

        A number that is given in another type of number than the value's is converted.
        """
        return constant_of(live_value(self))

    @property
    def constant(self):
        """`constant_attribute` as a Python value, or None."""
        cdef Attribute attribute = constant_of(live_value(self))
        return None if attribute is None else attribute.to_python()

    @property
    def has_uses(self):
        """Whether any operand is this value."""
        return live_value(self).first_use != NULL

    @property
    def has_one_use(self):
        """Whether exactly one operand is this value."""
        cdef Use* use = live_value(self).first_use
        return use != NULL and use.next == NULL

    @property
    def uses(self):
        """A new list with an `OpOperand` for each use, the latest last.

        A loop over it skips the uses whose op has been erased since.
        """
        return list_of(self, USES)

    @property
    def users(self):
        """A new list of the ops that use this value, each once."""
        return list_of(self, USERS)

    def replace_all_uses_with(self, value):
        """Make every operand that is this value `value` instead."""
        cdef Value new = as_value(value)
        cdef Sink sink = sink_for(None)
        replace_all_uses(sink, live_value(self), live_value(new))
        finish(sink)


cdef inline void* owner_node(ValueNode* value) noexcept:
    if value.flags & IS_ARGUMENT:
        return tag_block((<ArgumentNode*>value).block)
    return defining_op(value)


@cython.final
@cython.no_gc
cdef class OpResult(Value):
    """OpResult()\n--\n
    A value that an op defines.
    """


@cython.final
@cython.no_gc
cdef class BlockArgument(Value):
    """BlockArgument()\n--\n
    A value that a block receives: from a branch, or from its op if it is an entry block.
    """

    def erase(self):
        """Remove the argument, and the operands that branches forward to it. It must be unused."""
        cdef Sink sink = sink_for(None)
        cdef ValueNode* node = self.node
        if live_value(self) != node:
            raise ErasedError("this block argument has been erased")
        cdef Stack nothing = new_stack(), arguments = Stack(<void**>&node, 1, 1)
        erase_together(sink, &nothing, &arguments)
        finish(sink)


@cython.final
@cython.no_gc
cdef class OpOperand:
    """OpOperand()\n--\n
    One use of a value: an op, and a position among its operands.
    """

    cdef Operation op
    cdef uint32_t position

    def __init__(self):
        raise TypeError("uses come from Value.uses")

    def __repr__(self):
        return f"<operand {self.position} of {self.op!r}>"

    def __eq__(self, other):
        if type(other) is not OpOperand:
            return NotImplemented
        return self.op is (<OpOperand>other).op and self.position == (<OpOperand>other).position

    def __hash__(self):
        return hash((id(self.op), self.position))

    @property
    def owner(self):
        """The op that has the operand."""
        return self.op

    @property
    def index(self):
        """The position among the op's operands."""
        return self.position

    @property
    def value(self):
        """The value that is used. It can be set."""
        return new_view(self.op, OPERANDS)[self.position]

    @value.setter
    def value(self, value):
        new_view(self.op, OPERANDS)[self.position] = value


cpdef OpOperand operand_use(Operation op, uint32_t position):
    """The use that is operand `position` of `op`."""
    cdef OpOperand operand = OpOperand.__new__(OpOperand)
    operand.op, operand.position = op, position
    return operand
