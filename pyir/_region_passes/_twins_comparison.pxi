# Part of _twins.pyx: hashing and comparing blocks, with the values from outside left open.

cdef bint may_have_twin(BlockNode* block) noexcept:
    """A twin would branch to the same blocks, so none of those can have just one edge into it."""
    cdef uint32_t index
    cdef EdgeNode* edge
    for index in range(min(edge_count(block.last), 2)):
        edge = &op_edges(block.last)[index]
        if edge.target == NULL or (edge.target.first_edge == edge and edge.next == NULL):
            return False
    return True


cdef inline uint64_t outline(BlockNode* block) noexcept:
    """A hash of the ends of a block, which twins share."""
    cdef OpNode* last = block.last
    cdef uint64_t state = mix(mix(block.argument_count, <size_t>last.info), last.operand_count)
    cdef uint32_t index
    for index in range(min(edge_count(last), 2)):
        state = mix(state, <size_t>op_edges(last)[index].target)
    if last.previous != NULL:
        state = mix(mix(state, <size_t>last.previous.info), <size_t>last.previous.properties)
        state = mix(mix(state, <size_t>block.first.info), <size_t>block.first.properties)
    return state | 1


cdef inline bint is_used_outside(ValueNode* value, BlockNode* block) noexcept:
    cdef Use* use = value.first_use
    while use != NULL and use.owner.block == block:
        use = use.next
    return use != NULL


cdef inline uint64_t inner_position(ValueNode* value, BlockNode* block) noexcept:
    """Where in `block`, whose ops are numbered, a value is defined; 0 if it is from outside."""
    if value_block(value) != block:
        return 0
    if value.flags & IS_ARGUMENT:
        return value.index + 1
    return <uint64_t>(defining_op(value).scratch + 1) << 32 | value.index


cdef bint number_ops(BlockNode* block) noexcept:
    """Number the ops, or say that something bars the block from merging."""
    cdef OpNode* op = block.first
    cdef uint32_t position = 0, index
    for index in range(block.argument_count):
        if is_used_outside(&block.arguments[index].value, block):
            return False
    while op != NULL:
        if op_traits(op) & TAKES_BLOCK_ADDRESS:
            return False
        for index in range(region_count(op)):
            if op_regions(op)[index].first != NULL:
                return False
        for index in range(op.result_count):
            if is_used_outside(&op_results(op)[index], block):
                return False
        for index in range(op.operand_count):
            if op_operands(op)[index].value == NULL:
                return False
        op.scratch, position, op = position, position + 1, op.next
    return True


cdef uint64_t fingerprint(BlockNode* block, uint32_t* weight) noexcept:
    """A hash that twins share, or 0 for a block that cannot merge. Adds its size to `weight`."""
    cdef uint64_t state = block.argument_count
    cdef OpNode* op = block.first
    cdef ValueNode* value
    cdef uint32_t index
    if not number_ops(block):
        return 0
    for index in range(block.argument_count):
        state = mix(state, <size_t>block.arguments[index].value.type)
    while op != NULL:
        state = mix(mix(state, <size_t>op.info), <size_t>op.properties)
        state = mix(state, <size_t>op_attributes(op))
        state = mix(state, <uint64_t>op.operand_count << 32 | region_count(op))
        for index in range(op.operand_count):
            value = op_operands(op)[index].value
            state = mix(mix(state, <size_t>value.type), inner_position(value, block))
        for index in range(op.result_count):
            state = mix(state, <size_t>op_results(op)[index].type)
        for index in range(edge_count(op)):
            state = mix(state, <size_t>op_edges(op)[index].target)
        weight[0] += 1 + op.operand_count
        op = op.next
    return state | 1


cdef bint ops_match(OpNode* left, OpNode* right) noexcept:
    cdef uint32_t index
    cdef ValueNode* first
    cdef ValueNode* second
    if (
        left.info != right.info
        or left.properties != right.properties
        or op_attributes(left) != op_attributes(right)
        or left.operand_count != right.operand_count
        or left.result_count != right.result_count
        or edge_count(left) != edge_count(right)
        or region_count(left) != region_count(right)
    ):
        return False
    for index in range(left.operand_count):
        first, second = op_operands(left)[index].value, op_operands(right)[index].value
        if first.type != second.type:
            return False
        if inner_position(first, left.block) != inner_position(second, right.block):
            return False
    for index in range(left.result_count):
        if op_results(left)[index].type != op_results(right)[index].type:
            return False
    for index in range(edge_count(left)):
        if op_edges(left)[index].target != op_edges(right)[index].target:
            return False
    return True


cdef bint are_twins(BlockNode* left, BlockNode* right) noexcept:
    """`number_ops` must have accepted `left`, which is compared with many."""
    cdef OpNode* first = left.first
    cdef OpNode* second = right.first
    cdef uint32_t index
    if left.argument_count != right.argument_count or not number_ops(right):
        return False
    for index in range(left.argument_count):
        if left.arguments[index].value.type != right.arguments[index].value.type:
            return False
    while first != NULL and second != NULL and ops_match(first, second):
        first, second = first.next, second.next
    return first == NULL and second == NULL


cdef bint is_entered_only_from(BlockNode* block, RegionNode* region) noexcept:
    cdef EdgeNode* edge = block.first_edge
    while edge != NULL and edge.owner.block != NULL and edge.owner.block.region == region:
        edge = edge.next
    return edge == NULL and block.region == region and block.previous != NULL


cdef list forwarding_limits(Stack* blocks):
    cdef list limits = []
    cdef size_t index
    cdef EdgeNode* edge
    cdef void* latest = NULL
    for index in range(blocks.size):
        edge = (<BlockNode*>blocks.items[index]).first_edge
        while edge != NULL:
            if op_traits(edge.owner) & FORWARDS_ONLY and edge.owner.info != latest:
                latest = edge.owner.info
                for trait in (<OpInfo>latest).trait_objects:
                    if PyObject_TypeCheck(trait, <PyTypeObject*>ForwardsOnly):
                        add_once(limits, trait)
            edge = edge.next
    return limits


cdef int add_once(list items, object new) except -1:
    """By identity: a user's `__eq__` must not run here."""
    for item in items:
        if item is new:
            return 0
    items.append(new)
    return 0


@cython.final
@cython.no_gc
cdef class Difference:
    """Outside values, one for each twin, that would become one new block argument."""

    cdef readonly list values
    cdef readonly Type type
    # Whether each edge into the twins can be edited, and is not to pass its op's own result.
    cdef readonly bint is_forwardable
    cdef readonly list forwarding_limits  # the `ForwardsOnly` traits of the branches into the twins
    # Each (op, position) at which the first twin may need the value to stay what it is.
    cdef readonly list guarded_uses

    def __cinit__(self):
        self.values, self.guarded_uses = [], []


@cython.final
@cython.internal
@cython.no_gc
cdef class Comparison:
    """Twins side by side: a column of values for each distinct way in which an operand differs."""

    cdef tuple handles
    cdef Stack blocks
    cdef Stack values  # column after column
    cdef Stack slots   # pairs: an operand of the first twin, and its column
    cdef size_t columns
    cdef bint holds

    def __cinit__(self, list twins not None):
        self.handles = tuple(twins)
        if len(set(self.handles)) != len(self.handles) or len(self.handles) < 2:
            raise ValueError("twins are two or more distinct blocks")

    def __dealloc__(self):
        free_stack(&self.blocks)
        free_stack(&self.values)
        free_stack(&self.slots)

    cdef inline ValueNode* value(self, size_t column, size_t member) noexcept:
        return <ValueNode*>self.values.items[column * self.blocks.size + member]

    cdef int compare(self, RegionNode* region) except -1:
        """Fill in everything, once, from the IR as it is now."""
        cdef BlockNode* block
        for handle in self.handles:
            block = live_block(<Block?>handle)
            if not is_entered_only_from(block, region):
                return 0
            if not self.blocks.size:
                if not number_ops(block):
                    return 0
            elif not are_twins(<BlockNode*>self.blocks.items[0], block):
                return 0
            push(&self.blocks, block)
        self.holds = True
        self.find_columns()
        return 0

    cdef void find_columns(self) noexcept:
        cdef Stack ops = new_stack()
        cdef PointerMap known = new_map()
        cdef size_t member
        cdef uint32_t index
        cdef OpNode* op
        for member in range(self.blocks.size):
            push(&ops, (<BlockNode*>self.blocks.items[member]).first)
        while ops.items[0] != NULL:
            op = <OpNode*>ops.items[0]
            for index in range(op.operand_count):
                if value_block(op_operands(op)[index].value) != op.block:
                    self.add_slot(<OpNode**>ops.items, index, &known)
            for member in range(ops.size):
                ops.items[member] = (<OpNode*>ops.items[member]).next
        free_stack(&ops)
        free_map(&known)

    cdef void add_slot(self, OpNode** ops, uint32_t index, PointerMap* known) noexcept:
        cdef size_t member, count = self.blocks.size
        cdef uint64_t key = 0
        cdef bint differs = False
        for member in range(count):
            differs |= op_operands(ops[member])[index].value != op_operands(ops[0])[index].value
            key = mix(key, <size_t>op_operands(ops[member])[index].value)
        if not differs:
            return
        cdef size_t* column = map_entry(known, <void*>(key | 1))  # counts from 1
        for member in range(count):
            value = op_operands(ops[member])[index].value
            if column[0] and self.value(column[0] - 1, member) != value:
                column[0] = 0
        if not column[0]:
            for member in range(count):
                push(&self.values, op_operands(ops[member])[index].value)
            self.columns += 1
            column[0] = self.columns
        push(&self.slots, &op_operands(ops[0])[index])
        push(&self.slots, <void*>(column[0] - 1))

    cdef void add_arguments(self, Stack* arguments, Stack* modified) noexcept:
        """Give the first twin an argument for each column, and make its ops use them."""
        cdef BlockNode* leader = <BlockNode*>self.blocks.items[0]
        cdef size_t index
        cdef ValueNode* value
        cdef Place place
        for index in range(self.columns):
            value = self.value(index, 0)
            if value.flags & IS_ARGUMENT:
                place = (<ArgumentNode*>value).place
            else:
                place = op_place(defining_op(value))
            push(arguments, insert_argument(leader, leader.argument_count, <Type>value.type, place))
        cdef Use* use
        for index in range(0, self.slots.size, 2):
            use = <Use*>self.slots.items[index]
            set_use(use, <ValueNode*>arguments.items[<size_t>self.slots.items[index + 1]])
            push(modified, use.owner)
