# Part of _handles.pyx: live views of a node's lists and dictionaries.

cdef enum ViewKind:
    OPERANDS
    RESULTS
    SUCCESSORS
    EDGES
    REGIONS
    ARGUMENTS
    OPS
    BLOCKS


cdef inline View new_view(object owner, ViewKind kind):
    if kind == EDGES:
        op_as_it_stands(<Operation>owner)
    elif kind <= REGIONS:
        live_op(<Operation>owner)
    elif kind == BLOCKS:
        live_region(<Region>owner)
    else:
        live_block(<Block>owner)
    cdef View view = View.__new__(View)
    view.owner, view.kind = owner, kind
    return view


@cython.final
@cython.no_gc
@cython.freelist(16)
@cython.collection_type("sequence")
cdef class View:
    """View()\n--\n
    A sequence that always shows the IR as it is now. A slice of it is a tuple.

    Iteration goes over the items that were there when it began, so the loop may edit the IR.
    It skips the ops and blocks that have been erased since.
    """

    cdef object owner
    cdef ViewKind kind

    def __init__(self):
        raise TypeError("views come from ops, blocks and regions")

    def __class_getitem__(cls, item):
        return cls

    cdef Py_ssize_t size(self) except -1:
        cdef OpNode* op
        if self.kind == BLOCKS:
            return live_region(<Region>self.owner).block_count
        if self.kind == ARGUMENTS:
            return live_block(<Block>self.owner).argument_count
        if self.kind == OPS:
            return count_ops_in(live_block(<Block>self.owner))
        if self.kind == EDGES:
            return edge_count(op_as_it_stands(<Operation>self.owner))
        op = live_op(<Operation>self.owner)
        if self.kind == OPERANDS:
            return op.operand_count
        if self.kind == RESULTS:
            return op.result_count
        return region_count(op) if self.kind == REGIONS else edge_count(op)

    cdef uint32_t checked(self, Py_ssize_t position) except? 0:
        cdef Py_ssize_t size = self.size()
        if not -size <= position < size:
            raise IndexError(f"index {position} is out of range: there are {size}")
        return position + size if position < 0 else position

    cdef object item(self, uint32_t position):
        if self.kind == OPS:
            return op_handle(op_at((<Block>self.owner).node, position))
        if self.kind == BLOCKS:
            return block_handle(block_at((<Region>self.owner).node, position))
        if self.kind == ARGUMENTS:
            return value_handle(&(<Block>self.owner).node.arguments[position].value)
        cdef OpNode* op = (<Operation>self.owner).node
        if self.kind == OPERANDS:
            return read_operand(op, position)
        if self.kind == RESULTS:
            return value_handle(&op_results(op)[position])
        if self.kind == REGIONS:
            return region_handle(&op_regions(op)[position])
        return edge_handle(op, position) if self.kind == EDGES else read_successor(op, position)

    cdef Py_ssize_t find(self, object item) except -2:
        """The position of an item, or -1. Most kinds of item know theirs."""
        cdef ValueNode* value
        if self.kind == OPS and isinstance(item, Operation):
            return position_of_op((<Operation>item).node) if self.holds(item) else -1
        if self.kind == BLOCKS and type(item) is Block:
            return position_of_block((<Block>item).node) if self.holds(item) else -1
        if self.kind in (RESULTS, ARGUMENTS) and isinstance(item, Value):
            value = (<Value>item).node
            if value == NULL or value.index >= self.size() or self.item(value.index) is not item:
                return -1
            return value.index
        items = self.snapshot()
        return items.index(item) if item in items else -1

    cdef bint holds(self, object item) except -1:
        """For an op among ops, or a block among blocks."""
        if self.kind == OPS:
            block = live_block(<Block>self.owner)
            return not is_gone(item) and (<Operation>item).node.block == block
        region = live_region(<Region>self.owner)
        return not is_gone(item) and (<Block>item).node.region == region

    cdef list snapshot(self):
        cdef list items = []
        cdef OpNode* op
        cdef BlockNode* block
        cdef uint32_t position
        if self.kind == OPS:
            op = live_block(<Block>self.owner).first
            while op != NULL:
                items.append(op_handle(op))
                op = op.next
        elif self.kind == BLOCKS:
            block = live_region(<Region>self.owner).first
            while block != NULL:
                items.append(block_handle(block))
                block = block.next
        else:
            for position in range(self.size()):
                items.append(self.item(position))
        return items

    def __len__(self):
        return self.size()

    def __bool__(self):
        if self.kind == OPS:
            return live_block(<Block>self.owner).first != NULL
        return self.size() > 0

    def __getitem__(self, key):
        if type(key) is slice:
            return tuple([self.item(self.checked(at)) for at in range(*key.indices(self.size()))])
        cdef Py_ssize_t position = key
        cdef BlockNode* block
        if self.kind == OPS and -1 <= position <= 0 and self:  # no need to count
            block = (<Block>self.owner).node
            return op_handle(block.last if position else block.first)
        return self.item(self.checked(position))

    def __setitem__(self, Py_ssize_t key, item):
        if self.kind != OPERANDS and self.kind != SUCCESSORS:
            raise TypeError("only operands and successors can be set")
        cdef Sink sink = sink_for(None)
        cdef uint32_t position = self.checked(key)
        cdef OpNode* op = (<Operation>self.owner).node
        if self.kind == OPERANDS:
            item = as_value(item)
            change_operand(sink, &op_operands(op)[position], live_value(<Value>item))
        else:
            change_successor(sink, &op_edges(op)[position], live_block(<Block?>item))
        finish(sink)

    def __iter__(self):
        return survivors(iter(self.snapshot())) if self.kind >= OPS else iter(self.snapshot())

    def __reversed__(self):
        cdef list items = self.snapshot()
        items.reverse()
        return survivors(iter(items)) if self.kind >= OPS else iter(items)

    def __contains__(self, item):
        if isinstance(item, Operation if self.kind == OPS else Block) and self.kind >= OPS:
            return self.holds(item)
        return self.find(item) >= 0

    def __eq__(self, other):
        if not isinstance(other, (View, list, tuple)):
            return NotImplemented
        return self.snapshot() == list(other)

    def __repr__(self):
        try:
            return repr(self.snapshot())
        except ErasedError:
            return "<view of erased IR>"

    def index(self, item, *bounds):
        """The position of the first item equal to `item`."""
        cdef Py_ssize_t position = -1 if bounds else self.find(item)
        return self.snapshot().index(item, *bounds) if position < 0 else position

    def count(self, item):
        """How many items equal `item`."""
        return self.snapshot().count(item)


Sequence.register(View)


cdef AttributeMap new_attribute_map(Operation op, bint inherent):
    op_as_it_stands(op)
    cdef AttributeMap view = AttributeMap.__new__(AttributeMap)
    view.op, view.inherent = op, inherent
    return view


@cython.final
@cython.no_gc
@cython.freelist(8)
@cython.collection_type("mapping")
cdef class AttributeMap:
    """AttributeMap()\n--\n
    An op's properties or attributes. Python values that are stored become attributes.
    """

    cdef Operation op
    cdef bint inherent

    def __init__(self):
        raise TypeError("attribute maps come from ops")

    cdef DictionaryAttr read(self):
        cdef OpNode* node = live_op(self.op)
        return <DictionaryAttr>(node.properties if self.inherent else op_attributes(node))

    cdef int write(self, DictionaryAttr entries) except -1:
        cdef Sink sink = sink_for(None)
        cdef OpNode* node = live_op(self.op)
        if self.inherent:
            change_dictionaries(sink, node, entries, <DictionaryAttr>op_attributes(node))
        else:
            change_dictionaries(sink, node, <DictionaryAttr>node.properties, entries)
        return finish(sink)

    def __len__(self):
        return len(self.read())

    def __iter__(self):
        return iter(self.read())

    def __contains__(self, name):
        return type(name) is str and self.get(name) is not None

    def __getitem__(self, name):
        if (found := self.get(name)) is None:
            raise KeyError(name)
        return found

    def __setitem__(self, str name not None, value):
        if not name:
            raise ValueError("an attribute's name cannot be empty")
        self.put(name, as_attribute(value))

    cdef int put(self, str name, Attribute attribute) except -1:
        """None removes the entry."""
        cdef Sink sink = sink_for(None)
        cdef OpNode* node = op_as_it_stands(self.op)
        cdef size_t size = 0 if self.inherent else len(<DictionaryAttr>op_attributes(node))
        if type(name) is str and name.isascii() and may_postpone(sink, node, size):
            postponed_attributes[name] = attribute
        else:
            self.write(self.read().replace(name, attribute))
        return 0

    def __delitem__(self, str name not None):
        if self.get(name) is None:
            raise KeyError(name)
        self.put(name, None)

    def __eq__(self, other):
        if not isinstance(other, (AttributeMap, DictionaryAttr, dict)):
            return NotImplemented
        return dict(self.items()) == dict(other.items())

    def __repr__(self):
        return "<view of erased IR>" if self.op is None or self.op.is_erased else str(self.read())

    cpdef object get(self, name, default=None):
        """The attribute under `name`, or `default`."""
        if self.inherent or type(name) is not str or op_as_it_stands(self.op) != postponed_op:
            return self.read().get(name, default)
        found = (<DictionaryAttr>op_attributes(postponed_op)).get(name)
        found = postponed_attributes.get(name, found)
        return default if found is None else found

    def keys(self):
        """The names, in order."""
        return self.read().keys()

    def values(self):
        """The attributes, in the order of their names."""
        return self.read().values()

    def items(self):
        """The (name, attribute) pairs, in order."""
        return self.read().items()

    def update(self, entries=(), **more):
        """Set several entries in one edit."""
        self.write(as_dictionary({**dict(self.items()), **dict(entries), **more}))

    def pop(self, name, *default):
        """Remove an entry and return it, as `dict.pop` does."""
        name = str.__str__(name) if isinstance(name, str) else name
        if name not in self:
            return {}.pop(name, *default)
        removed = self[name]
        self.put(name, None)
        return removed

    def clear(self):
        """Remove every entry."""
        self.write(as_dictionary(None))

    def to_python(self):
        """A dict of plain Python values."""
        return self.read().to_python()


Mapping.register(AttributeMap)
