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
        cdef Py_ssize_t count = 0
        if self.kind == BLOCKS:
            return live_region(<Region>self.owner).block_count
        if self.kind == ARGUMENTS:
            return live_block(<Block>self.owner).argument_count
        if self.kind == OPS:
            op = live_block(<Block>self.owner).first
            while op != NULL:
                op, count = op.next, count + 1
            return count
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

    cdef Operation op_at(self, Py_ssize_t position):
        cdef BlockNode* block = live_block(<Block>self.owner)
        cdef OpNode* op = block.first if position >= 0 else block.last
        cdef Py_ssize_t steps = position if position >= 0 else ~position
        while op != NULL and steps:
            op, steps = op.next if position >= 0 else op.previous, steps - 1
        if op == NULL:
            raise IndexError(f"index {position} is out of range: there are {self.size()}")
        return op_handle(op)

    cdef Block block_at(self, uint32_t position):
        cdef RegionNode* region = (<Region>self.owner).node
        cdef bint forward = position < region.block_count // 2
        cdef BlockNode* block = region.first if forward else region.last
        for _ in range(position if forward else region.block_count - 1 - position):
            block = block.next if forward else block.previous
        return block_handle(block)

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
            return tuple(self.snapshot()[key])
        cdef Py_ssize_t position = key
        if self.kind == OPS:
            return self.op_at(position)
        if self.kind == BLOCKS:
            return self.block_at(self.checked(position))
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
        return item in self.snapshot()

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
        return self.snapshot().index(item, *bounds)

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
        return name in self.read()

    def __getitem__(self, name):
        return self.read()[name]

    def __setitem__(self, str name not None, value):
        if not name:
            raise ValueError("an attribute's name cannot be empty")
        cdef Attribute attribute = as_attribute(value)
        cdef Sink sink = sink_for(None)
        cdef OpNode* node = op_as_it_stands(self.op)
        cdef size_t size = 0 if self.inherent else len(<DictionaryAttr>op_attributes(node))
        if type(name) is str and name.isascii() and may_postpone(sink, node, size):
            postponed_attributes[name] = attribute
        else:
            self.write(self.read().replace(name, attribute))

    def __delitem__(self, str name not None):
        if self.read().find(name) == NULL:
            raise KeyError(name)
        self.write(self.read().replace(name, None))

    def __eq__(self, other):
        if not isinstance(other, (AttributeMap, DictionaryAttr, dict)):
            return NotImplemented
        return dict(self.items()) == dict(other.items())

    def __repr__(self):
        return "<view of erased IR>" if self.op is None or self.op.is_erased else str(self.read())

    def get(self, name, default=None):
        """The attribute under `name`, or `default`."""
        return self.read().get(name, default)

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
        entries = dict(self.items())
        removed = entries.pop(name, *default)
        self.write(as_dictionary(entries))
        return removed

    def clear(self):
        """Remove every entry."""
        self.write(as_dictionary(None))

    def to_python(self):
        """A dict of plain Python values."""
        return self.read().to_python()


Mapping.register(AttributeMap)
