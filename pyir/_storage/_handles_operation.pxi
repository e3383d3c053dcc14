# Part of _handles.pyx: ops.

@cython.no_gc
@cython.freelist(64)
cdef class Operation:
    """Operation()\n--\n
    An op of any dialect. Ops that have a class are instances of it, and it derives from this.
    """

    def __init__(self, *arguments, **keywords):
        raise TypeError("use Operation.create, or the constructor of an op class")

    def __dealloc__(self):
        if self.node == NULL:
            return
        if self.node == postponed_op:
            catch_up()
        if self.node.handle and slots.items[self.node.handle] == <void*>self:
            return_slot(&self.node.handle)
        if unpin_op(self.node):
            settle()

    @staticmethod
    def create(
        str name not None, operands=(), result_types=(), *, properties=None, attributes=None,
        successors=(), uint16_t regions=0, Location location=None,
    ):
        """Make an op of any name, with empty regions, and check nothing about it.

        It goes to the current insertion point. If there is none it is detached, and lives as
        long as a handle to it or to something in it does.
        """
        cdef OpInfo info = op_info(name)
        cdef ValueList values = ValueList(operands)
        cdef tuple types = type_tuple(result_types), targets = tuple(successors)
        cdef DictionaryAttr inherent = as_dictionary(properties)
        cdef DictionaryAttr discardable = as_dictionary(attributes)
        if info.schema is not None:
            inherent, discardable = info.schema.normalize(inherent, discardable)
            info = info.op_class._info_for(info, inherent)
        for target in targets:
            live_block(<Block?>target)
        cdef Stack* nodes = values.nodes()
        check_memory(
            (nodes.size + len(types)) * sizeof(Use) + len(targets) * sizeof(EdgeNode)
            + regions * sizeof(RegionNode)
        )
        cdef OpNode* node = new_op(info, nodes.size, len(types), len(targets), regions)
        cdef uint32_t position
        for position in range(node.operand_count):
            set_use(&op_operands(node)[position], <ValueNode*>nodes.items[position])
        for position in range(node.result_count):
            set_type(&op_results(node)[position], <Type>types[position])
        for position in range(edge_count(node)):
            set_target(&op_edges(node)[position], (<Block>targets[position]).node)
        set_properties(node, inherent)
        set_attributes(node, discardable)
        cdef Operation op = op_handle(node)
        insert_new(op, location)
        return op

    def __repr__(self):
        if self.node == NULL:
            return f"<{type(self).__name__}, not built>"
        name = (<OpInfo>self.node.info).name
        if self.node.flags & DEAD:
            return f"<erased {name}>"
        results = f" -> {type_list(self.results)}" if self.node.result_count else ""
        location = self.location
        place = "" if location is hooks.unknown_location else f" at {str(location)[:120]}"
        return f"<{name}{results[:120]}{place}>"

    def __str__(self):
        return hooks.op_text(self)

    def __reduce__(self):
        return hooks.reduce_op(self)

    def __copy__(self):
        return clone_with(self, None)

    def __deepcopy__(self, memo):
        return clone_with(self, None)

    @property
    def is_erased(self):
        """Whether the op is gone, so that any other use of this object raises."""
        return self.node == NULL or self.node.flags & DEAD != 0

    @property
    def name(self):
        """The full name, such as "arith.addi"."""
        return (<OpInfo>live_op(self).info).name

    @property
    def is_registered(self):
        """Whether the name has a class or declared traits. Nothing is assumed of other ops."""
        return (<OpInfo>live_op(self).info).traits != 0

    def has_trait(self, trait):
        """Whether the op is known to have a trait, or some trait of a class of traits."""
        cdef OpInfo info = <OpInfo>live_op(self).info
        if isinstance(trait, type):
            return any([isinstance(held, trait) for held in info.trait_objects])
        if not hasattr(trait, "_holds_for"):
            raise TypeError(f"expected a trait, such as pyir.ir.Pure, not {trait!r}")
        return trait._holds_for(info)

    def _find_trait(self, type kind not None):
        for held in reversed((<OpInfo>live_op(self).info).trait_objects):
            if isinstance(held, kind):
                return held
        return None

    @property
    def operands(self):
        """The operands, of all fields. One can be set, or all at once.

        Setting all of them leaves the segment sizes as they are; fields and edges update those.
        """
        return new_view(self, OPERANDS)

    @operands.setter
    def operands(self, operands):
        cdef ValueList values = ValueList(operands)
        cdef Sink sink = sink_for(None)
        cdef OpNode* node = live_op(self)
        change_operands(sink, node, values.nodes(), <DictionaryAttr>node.properties)
        finish(sink)

    @property
    def results(self):
        """The results."""
        return new_view(self, RESULTS)

    @property
    def result(self):
        """The result of an op that has exactly one."""
        return as_value(self)

    @property
    def regions(self):
        """The regions."""
        return new_view(self, REGIONS)

    @property
    def successors(self):
        """The blocks that the op may branch to. One can be set."""
        return new_view(self, SUCCESSORS)

    @property
    def edges(self):
        """An `Edge` for each successor."""
        return new_view(self, EDGES)

    @property
    def properties(self):
        """The attributes that are part of the op's definition (`<{...}>`), as a mutable mapping."""
        return new_attribute_map(self, True)

    @property
    def attributes(self):
        """The discardable attributes (`{...}`), as a mutable mapping."""
        return new_attribute_map(self, False)

    @property
    def location(self):
        """Where the op came from. It can be set."""
        return location_at(op_place(live_op(self)))

    @location.setter
    def location(self, Location location not None):
        cdef Sink sink = sink_for(None)
        change_place(sink, live_op(self), place_of(location))
        finish(sink)

    @property
    def parent_block(self):
        """The block that holds the op, or None."""
        return block_handle(live_op(self).block)

    @property
    def parent_region(self):
        """The region that holds the op, or None."""
        cdef BlockNode* block = live_op(self).block
        return None if block == NULL else region_handle(block.region)

    @property
    def parent_op(self):
        """The op whose region holds this one, or None."""
        return op_handle(parent_op(live_op(self)))

    @property
    def next_op(self):
        """The op after this one in its block, or None."""
        return op_handle(live_op(self).next)

    @property
    def previous_op(self):
        """The op before this one in its block, or None."""
        return op_handle(live_op(self).previous)

    def is_before_in_block(self, Operation other not None):
        """Whether this op comes before another of the same block. Takes constant time."""
        cdef OpNode* node = live_op(self)
        if node.block == NULL or node.block != live_op(other).block:
            raise IRError("the two ops are not in one block")
        return is_before(node, other.node)

    def is_ancestor(self, Operation other not None):
        """Whether `other` is this op, or is nested in it."""
        return is_inside(live_op(other), live_op(self))

    def lookup_symbol(self, symbol):
        """The op that a name or a `SymbolRefAttr` refers to here, or None. Takes constant time.

        The search is in the nearest symbol table: this op if it is one, or else one around it.
        An unknown op on the way might be one, so it counts if it holds the name.
        """
        path = (symbol,) if isinstance(symbol, str) else symbol.path
        cdef list names = [name_attribute(name) for name in path]
        cdef OpNode* node = live_op(self)
        while not op_traits(node) & SYMBOL_TABLE and parent_op(node) != NULL:
            if not op_traits(node) & REGISTERED and region_count(node) == 1:
                if op_regions(node).block_count == 1:
                    if find_symbol(op_regions(node).first, <PyObject*>names[0]) != NULL:
                        break
            node = parent_op(node)
        for name in names:
            if node == NULL or not region_count(node) or op_regions(node).first == NULL:
                return None
            node = find_symbol(op_regions(node).first, <PyObject*>name)
        return op_handle(node)

    def walk(self, *arguments, **options):
        """Iterate over this op and everything nested in it. See `pyir.analysis.walk`."""
        return hooks.walk(self, *arguments, **options)

    def verify(self):
        """Raise a `VerificationError` if this op, or one nested in it, breaks a rule."""
        hooks.verify(self)

    def to_text(
        self, *, generic=False, locations=False, local_scope=False, elide_elements_over=None
    ):
        """The op as MLIR text, in custom or generic form, and with or without locations.

        `generic` may also be a collection of the names of the dialects to write in that form.
        With `local_scope`, maps and locations stand where they are used, and have no aliases. With
        `elide_elements_over`, a constant with more elements than that is left out.
        """
        return hooks.op_text(self, generic, locations, local_scope, elide_elements_over)

    def is_equivalent(self, Operation other not None, *, locations=False):
        """Whether two ops have the same structure, and use the same values from outside."""
        return hooks.equivalent(self, other, locations=locations)

    def clone(self, dict mapping=None):
        """A detached copy, with everything nested in it.

        `mapping` gives stand-ins for values and blocks from outside, and gains an entry for
        each value and block that was copied.
        """
        return clone_with(self, mapping)

    def move_before(self, Operation other not None):
        """Put this op just before another."""
        InsertionPoint.before(other).insert(self)

    def move_after(self, Operation other not None):
        """Put this op just after another."""
        InsertionPoint.after(other).insert(self)

    def detach(self):
        """Take the op out of its block, and return it. It keeps its operands and its users."""
        cdef Sink sink = sink_for(None)
        detach_op(sink, live_op(self))
        finish(sink)
        return self

    def erase(self):
        """Destroy the op and everything in it. Nothing outside it may use what it defines."""
        cdef Sink sink = sink_for(None)
        erase_op(sink, live_op(self))
        finish(sink)


cdef Operation clone_with(Operation op, dict mapping):
    live_op(op)
    return copy_of(op, mapping, None)


cdef Operation copy_of(object original, dict mapping, OpInfo holder):
    """Of an op, or of a region, whose copy then belongs to a new op of the kind `holder`."""
    cdef PointerMap copies = new_map()
    cdef list inside = [], outside = []
    cdef RegionNode* region = NULL if holder is None else live_region(<Region>original)
    cdef OpNode* root = live_op(<Operation>original) if holder is None else region.owner
    cdef Operation copy
    check_memory(size_of_copy(root))
    try:
        if holder is None:
            copy = op_handle(clone_op(root, &copies))
        else:
            copy = op_handle(clone_region(region, holder, &copies))
        if mapping is not None:
            list_correspondence(root, region, copy.node, &copies, inside, outside)
    finally:
        free_map(&copies)
    if mapping is None:
        return copy
    cdef Py_ssize_t at
    cdef Operation user
    for at in range(0, len(outside), 3):
        user, position, used = outside[at], outside[at + 1], outside[at + 2]
        stand_in = mapping.get(used)
        if stand_in is None:
            continue
        if isinstance(used, Block):
            if position < edge_count(live_op(user)):
                change_successor(None, &op_edges(user.node)[position], live_block(<Block?>stand_in))
        else:
            stand_in = as_value(stand_in)
            if position < live_op(user).operand_count:
                change_operand(None, &op_operands(user.node)[position], live_value(<Value>stand_in))
    mapping.update(zip(inside[::2], inside[1::2]))
    return copy


cdef int list_correspondence(
    OpNode* root, RegionNode* region, OpNode* root_copy, PointerMap* copies, list inside,
    list outside,
) except -1:
    """List, flat, each (original, copy), and each (copied op, position, thing from outside)."""
    cdef OpNode* op = root
    cdef OpNode* copy = root_copy
    cdef uint32_t index
    cdef BlockNode* block
    cdef ValueNode* value
    if region != NULL:
        list_blocks(region, copies, inside)
        block = region.first
        while block != NULL and block.first == NULL:
            block = block.next
        op, copy = NULL if block == NULL else block.first, next_op_into(copy, root_copy)
    while copy != NULL:
        for index in range(op.result_count):
            inside.append(value_handle(&op_results(op)[index]))
            inside.append(value_handle(&op_results(copy)[index]))
        for index in range(op.operand_count):
            value = op_operands(op)[index].value
            if value != NULL and value == op_operands(copy)[index].value:
                outside.append(op_handle(copy))
                outside.append(index)
                outside.append(value_handle(value))
        for index in range(edge_count(op)):
            block = op_edges(op)[index].target
            if block != NULL and block == op_edges(copy)[index].target:
                outside.append(op_handle(copy))
                outside.append(index)
                outside.append(block_handle(block))
        for index in range(region_count(op)):
            list_blocks(&op_regions(op)[index], copies, inside)
        op, copy = next_op_into(op, root), next_op_into(copy, root_copy)
    return 0


cdef int list_blocks(RegionNode* region, PointerMap* copies, list inside) except -1:
    cdef BlockNode* block = region.first
    cdef uint32_t index
    while block != NULL:
        inside.append(block_handle(block))
        inside.append(block_handle(<BlockNode*>map_get(copies, block)))
        for index in range(block.argument_count):
            inside.append(value_handle(&block.arguments[index].value))
            inside.append(value_handle(<ValueNode*>map_get(copies, block.arguments[index])))
        block = block.next
    return 0


cdef size_t size_of_copy(OpNode* root) noexcept:
    """An upper bound on the bytes that copying takes, with its tables, for a usual op."""
    cdef OpNode* op = root
    cdef size_t parts = 0
    while op != NULL:
        parts += 3 + op.operand_count + 4 * op.result_count + 12 * edge_count(op)
        parts += 12 * region_count(op)
        op = next_op_into(op, root)
    return parts * 40


def count_ops(Operation root not None):
    """How many ops `root` holds, itself included: one bare sweep."""
    cdef OpNode* op = live_op(root)
    cdef size_t count = 0
    while op != NULL:
        op, count = next_op_into(op, root.node), count + 1
    return count


cdef type string_class = None


cdef Attribute name_attribute(object name):
    """As `as_attribute`, but with no call of Python for a plain name."""
    global string_class
    if type(name) is not str or not (<str>name).isascii():
        return as_attribute(name)
    if string_class is None:
        string_class = type(as_attribute(""))
    return <Attribute>intern(string_class, (name, None))
