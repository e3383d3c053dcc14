# Part of _handles.pyx: blocks, regions and edges.

@cython.final
@cython.no_gc
@cython.freelist(32)
cdef class Block:
    """Block(argument_types=(), *, name=None)\n--\n
    A list of ops, with arguments. `Block([i32])` makes a detached one.

    Calling a block, as in `head(x, y)`, gives the `Edge` that a branch's constructor takes.
    """

    def __init__(self, argument_types=(), *, str name=None):
        cdef tuple types = type_tuple(argument_types)
        cdef Location location = current_location()
        if self.node != NULL:
            raise IRError("this block has been built already")
        check_memory(len(types) * sizeof(ArgumentNode) * 2)
        bind_block(self, new_block())
        set_name(self.node, &self.node.flags, name or None)
        for item in types:
            insert_argument(self.node, self.node.argument_count, <Type>item, place_of(location))

    def __dealloc__(self):
        if self.node != NULL:
            return_slot(&self.node.handle)
            if unpin_block(self.node):
                settle()

    def __repr__(self):
        if self.is_erased:
            return "<erased block>"
        name, owner = self.name, self.parent_op
        label = "block" if name is None else f"block ^{name}"
        place = "detached" if owner is None else f"in {owner.name}"
        return f"<{label}({type_list(self.arguments)[:120]}), {place}>"

    def __str__(self):
        return hooks.block_text(self)

    def __call__(self, *operands):
        return Edge(self, operands)

    @property
    def is_erased(self):
        """Whether the block is gone, so that any other use of this object raises."""
        return self.node == NULL or self.node.flags & DEAD != 0

    @property
    def name(self):
        """The name to print after the `^`, or None for a numbered block. It can be set."""
        cdef BlockNode* node = live_block(self)
        return <str>get_name(node) if node.flags & NAMED else None

    @name.setter
    def name(self, str name):
        cdef BlockNode* node = live_block(self)
        check_editable(tag_block(node))
        set_name(node, &node.flags, name or None)
        settle()

    @property
    def arguments(self):
        """The arguments."""
        return new_view(self, ARGUMENTS)

    @property
    def operations(self):
        """The ops. Indexing walks from the nearer end, and `len` counts them."""
        return new_view(self, OPS)

    @property
    def terminator(self):
        """The last op if it is known to be a terminator or has successors, else None."""
        cdef OpNode* last = live_block(self).last
        if last != NULL and (op_traits(last) & TERMINATOR or edge_count(last)):
            return op_handle(last)
        return None

    @property
    def parent_region(self):
        """The region that holds the block, or None."""
        return region_handle(live_block(self).region)

    @property
    def parent_op(self):
        """The op whose region holds the block, or None."""
        return op_handle(block_parent(live_block(self)))

    @property
    def is_entry(self):
        """Whether this is the first block of a region."""
        cdef BlockNode* node = live_block(self)
        return node.region != NULL and node.previous == NULL

    @property
    def successors(self):
        """A new list with the target of each edge that leaves the block."""
        cdef list found = []
        cdef BlockNode* node = live_block(self)
        cdef uint32_t position
        for position in range(successor_count(node)):
            found.append(read_successor(node.last, position))
        return found

    @property
    def incoming_edges(self):
        """A new list of the edges into the block, the latest last."""
        return list_of(self, INCOMING_EDGES)

    @property
    def predecessors(self):
        """A new list with the source of each edge into the block. One may appear many times."""
        return list_of(self, PREDECESSORS)

    @property
    def single_incoming_edge(self):
        """The edge into the block if there is exactly one, else None. Takes constant time."""
        cdef EdgeNode* edge = live_block(self).first_edge
        if edge == NULL or edge.next != NULL:
            return None
        return edge_handle(edge.owner, edge - op_edges(edge.owner))

    def walk(self, *arguments, **options):
        """Iterate over the ops in the block, at any depth. See `pyir.analysis.walk`."""
        return hooks.walk(self, *arguments, **options)

    def add_argument(self, Type type not None, *, index=None, Location location=None):
        """Add an argument, at the end or at `index`, and return it. Branches are not updated."""
        cdef Py_ssize_t position = -1 if index is None else index
        cdef Sink sink = sink_for(None)
        if location is None:
            location = current_location()
        cdef BlockNode* node = live_block(self)
        if index is None:
            position = node.argument_count
        elif not 0 <= position <= node.argument_count:
            raise IndexError("argument index out of range")
        cdef ValueNode* argument = add_argument(sink, node, position, type, place_of(location))
        handle = value_handle(argument)
        unpin_value(argument)
        finish(sink)
        return handle

    def append(self, Operation op not None):
        """Move an op, attached or not, to the end of the block, and return it."""
        return InsertionPoint.at_end(self).insert(op)

    def split(self, Operation before=None):
        """Move an op and those after it to a new block that follows this one, and return that.

        With no op the new block is empty. No branch is added.
        """
        cdef Block tail = Block()
        cdef Sink sink = sink_for(None)
        cdef OpNode* first = NULL if before is None else live_op(before)
        if first != NULL and first.block != live_block(self):
            raise IRError("the op to split at is not in this block")
        if sink is not None or first == NULL or not split_off_head(self, first, tail):
            split_block(sink, live_block(self), first, tail.node)
        finish(sink)
        return tail

    def erase(self):
        """Destroy the block and its ops. Nothing outside may branch to it or use its values."""
        cdef Sink sink = sink_for(None)
        cdef void* node = tag_block(live_block(self))
        cdef Stack nodes = Stack(&node, 1, 1), nothing = new_stack()
        erase_together(sink, &nodes, &nothing)
        finish(sink)


@cython.final
@cython.no_gc
@cython.freelist(16)
cdef class Region:
    """Region()\n--\n
    A list of blocks that belongs to an op.
    """

    def __init__(self):
        raise TypeError("regions are made with their op")

    def __dealloc__(self):
        if self.node != NULL:
            return_slot(&self.node.handle)
            if unpin_op(self.node.owner):
                settle()

    def __repr__(self):
        if self.is_erased:
            return "<erased region>"
        return f"<region {self.index} of {self.parent_op.name}, {len(self.blocks)} blocks>"

    def __str__(self):
        return hooks.block_text(self)

    @property
    def is_erased(self):
        """Whether the region's op is gone, so that any other use of this object raises."""
        return self.node == NULL or self.node.owner.flags & DEAD != 0

    @property
    def blocks(self):
        """The blocks. Indexing walks from the nearer end."""
        return new_view(self, BLOCKS)

    @property
    def entry_block(self):
        """The first block. Raises `IRError` if the region is empty."""
        if live_region(self).first == NULL:
            raise IRError("the region has no blocks")
        return block_handle(self.node.first)

    @property
    def parent_op(self):
        """The op that owns the region."""
        return op_handle(live_region(self).owner)

    @property
    def index(self):
        """The position among the op's regions."""
        return live_region(self) - op_regions(self.node.owner)

    @property
    def is_graph(self):
        """Whether uses may come before definitions here."""
        return is_graph_region(live_region(self))

    def is_ancestor(self, Region other not None):
        """Whether `other` is this region, or is nested in it."""
        cdef RegionNode* node = live_region(other)
        live_region(self)
        while node != NULL and node != self.node:
            node = node.owner.block.region if node.owner.block != NULL else NULL
        return node != NULL

    def walk(self, *arguments, **options):
        """Iterate over the ops in the region, at any depth. See `pyir.analysis.walk`."""
        return hooks.walk(self, *arguments, **options)

    def clone(self, Region into=None, dict mapping=None, *, Block before=None):
        """Copy the blocks to the end of another region, or before one of its blocks.

        Returns that region. With none given, it is the only one of a new, detached op. `mapping`
        is as for `Operation.clone`.
        """
        cdef OpInfo holder_kind = op_info("pyir.region")
        cdef Operation holder = copy_of(self, mapping, holder_kind)
        if into is None:
            return region_handle(op_regions(live_op(holder)))
        cdef list blocks = new_view(holder.regions[0], BLOCKS).snapshot()
        cdef Sink sink = sink_for(None)
        cdef BlockNode* following = NULL if before is None else live_block(before)
        if following != NULL and following.region != live_region(into):
            raise IRError("the block to insert before is not in the destination")
        check_editable(live_region(into).owner)
        for block in blocks:
            if live_block(<Block>block).region != NULL:
                unlink_block((<Block>block).node)  # so that it is reported as new
            following = NULL if before is None else live_block(before)
            if following != NULL and following.region != into.node:
                following = NULL
            insert_block(sink, (<Block>block).node, live_region(into), following)
        finish(sink)
        return into

    def add_block(self, argument_types=(), *, str name=None, Block before=None):
        """Make a block, at the end of the region or before another block, and return it."""
        return self.insert(Block(argument_types, name=name), before=before)

    def insert(self, Block block not None, *, Block before=None):
        """Move a block, attached or not, to the end or before another block, and return it."""
        cdef Sink sink = sink_for(None)
        cdef BlockNode* following = NULL if before is None else live_block(before)
        if following != NULL and following.region != live_region(self):
            raise IRError("the block to insert before is not in this region")
        insert_block(sink, live_block(block), live_region(self), following)
        finish(sink)
        return block


@cython.final
@cython.no_gc
@cython.freelist(16)
cdef class Edge:
    """Edge(target, operands=())\n--\n
    A successor with the operands that are forwarded to it.

    The edges of an op are views of it. `Edge(block, operands)`, or `block(*operands)`, is one
    that belongs to no op, for a constructor.
    """

    __match_args__ = ("target", "operands")

    def __init__(self, Block target not None, operands=()):
        values = ValueList(operands).handles
        if self.op is not None or self.block is not None:
            raise IRError("this edge has been built already")
        self.block, self.values = target, values

    def __repr__(self):
        if self.op is None:
            return f"<edge to {self.block!r}>"
        return f"<edge {self.position} of {self.op!r}>"

    def __eq__(self, other):
        if type(other) is not Edge:
            return NotImplemented
        return self is other or (
            self.op is not None
            and self.op is (<Edge>other).op
            and self.position == (<Edge>other).position
        )

    def __hash__(self):
        return hash((id(self if self.op is None else self.op), self.position))

    @property
    def terminator(self):
        """The op that the edge leaves."""
        return op_handle(attached_edge(self).owner)

    @property
    def index(self):
        """The position among the op's successors."""
        attached_edge(self)
        return self.position

    @property
    def target(self):
        """The block that the edge enters."""
        if self.block is not None:
            return self.block
        return read_successor(attached_edge(self).owner, self.position)

    @property
    def is_editable(self):
        """Whether it is known which of the op's operands the edge forwards."""
        cdef EdgeNode* edge = attached_edge(self)
        return lay_out_edges(edge.owner) and edge.editable

    @property
    def produced_count(self):
        """How many leading arguments of the target the op supplies itself, with no operand."""
        return known_edge(self).produced

    @property
    def operands(self):
        """The forwarded operands, as a tuple."""
        if self.block is not None:
            return self.values
        cdef list found = []
        cdef EdgeNode* edge = known_edge(self)
        cdef uint32_t offset
        if map_get(&postponed_operands, edge):
            catch_up()
            edge = known_edge(self)
        for offset in range(edge.operand_count):
            found.append(read_operand(edge.owner, edge.first_operand + offset))
        return tuple(found)

    def set(self, Block target not None, operands=()):
        """Give the edge a new target and operands. The op's segment sizes follow."""
        cdef ValueList values = ValueList(operands)
        cdef Sink sink = sink_for(None)
        if self.op is None or not postpone_edge(sink, self, target, values):
            change_edge(sink, attached_edge(self), live_block(target), values.nodes())
        finish(sink)


cdef EdgeNode* attached_edge(Edge edge) except NULL:
    if edge.op is None:
        raise IRError("this edge belongs to no op")
    cdef OpNode* op = op_as_it_stands(edge.op)
    return &op_edges(op)[edge.position]


cdef EdgeNode* known_edge(Edge handle) except NULL:
    cdef EdgeNode* edge = attached_edge(handle)
    if not lay_out_edges(edge.owner):
        raise IRError(
            f"it is not known which operands '{(<OpInfo>edge.owner.info).name}' forwards"
        )
    return edge


def extend_edges(Operation op not None, extra):
    """Append operands to all the edges of an op in one edit: `extra` has a list for each."""
    cdef list lists = [ValueList(values) for values in extra]
    cdef Sink sink = sink_for(None)
    cdef OpNode* node = live_op(op)
    cdef uint32_t position, offset
    cdef EdgeNode* edge
    cdef Stack* added
    if len(lists) != edge_count(node):
        raise ValueError("there must be one list of operands for each edge")
    for position in range(edge_count(node)):
        added = (<ValueList>lists[position]).nodes()
        if not lay_out_edges(node) or (added.size and not op_edges(node)[position].editable):
            raise IRError(f"it is not known which operands '{(<OpInfo>node.info).name}' forwards")
    check_editable(node)
    if not lists:
        return
    cdef Stack forwarded = new_stack()
    cdef uint32_t* counts = new_counters(edge_count(node))
    for position in range(edge_count(node)):
        edge, added = &op_edges(node)[position], &(<ValueList>lists[position]).stack
        for offset in range(edge.operand_count):
            push(&forwarded, op_operands(node)[edge.first_operand + offset].value)
        for offset in range(added.size):
            push(&forwarded, added.items[offset])
        counts[position] = edge.operand_count + added.size
    set_forwarded(node, <ValueNode**>forwarded.items, counts)
    deallocate(counts)
    free_stack(&forwarded)
    report(sink, OP_MODIFIED, node, NULL)
    finish(sink)
