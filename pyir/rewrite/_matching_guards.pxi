# Part of _matching.pyx: testing the guards of guards.py.

cdef enum GuardKind:
    BOTH
    EITHER
    NOT
    IS_CONSTANT
    ALL_CONSTANT
    SAME
    SAME_TYPE
    HAS_TYPE
    DEFINED_BY
    DEFINED_OUTSIDE
    IS_UNUSED
    IS_EMPTY
    TERMINATOR_OF
    IS_USED_IN
    IS_USED_ON_ENTRY
    SOLE_EDGE
    SOLE_PREDECESSOR
    TARGET_IS
    IS_DECIDED
    IS_USED_INSIDE
    FOLLOWS
    ONLY_USED_BY
    IS_INSIDE_USER
    REPEATS

cdef enum:
    REMEMBERED_CONSTANTS = 4096
    SEARCH_SIZE = 128
    SEARCH_DEPTH = 8


# Some consecutive operands, results, regions or edges of an op.
cdef struct Items:
    FieldKind kind
    uint32_t start
    uint32_t count


@cython.final
cdef class FieldKey:
    """A field's name, a position or None, and what the name meant for the last op tested."""

    def __cinit__(self, key):
        self.key = str.__str__(key) if isinstance(key, str) else key


@cython.final
cdef class Test:
    """A guard, in a form that is tested without running Python."""

    def __cinit__(self, guard):
        self.kind = guard._kind
        self.first_field, self.second_field = map(FieldKey, (*guard._fields, None, None)[:2])
        self.first, self.second = (*[compiled(part) for part in guard._parts], None, None)[:2]
        self.choices = tuple(guard._choices)
        if self.kind <= NOT and (self.first if self.kind == NOT else self.second) is None:
            raise TypeError("this guard lacks a part")
        if self.kind == IS_CONSTANT:
            self.choices = tuple([
                float.hex(value) if isinstance(value, float) else int(value)
                for value in self.choices
            ])


cdef Test compiled(object guard):
    if guard is None:
        return None
    if guard._compiled is None:
        guard._compiled = Test(guard)
    return <Test?>guard._compiled


cdef Items find_items(OpNode* op, FieldKey wanted, FieldKind usual) noexcept:
    cdef Span span = Span(0, 0)
    cdef uint32_t total = op.operand_count
    cdef PyObject* field
    key = wanted.key
    if type(key) is str:
        if wanted.serial != (<OpInfo>op.info).serial:
            wanted.serial, wanted.field = (<OpInfo>op.info).serial, NULL
            if (<OpInfo>op.info).schema is not None:
                wanted.field = PyDict_GetItem((<Schema>(<OpInfo>op.info).schema).by_name, key)
        field = wanted.field
        if field == NULL or (<Field>field).kind == ATTRIBUTE:
            return Items(usual, 0, 0)
        if not (<Field>field).locate(op, &span):
            return Items(usual, 0, 0)
        usual = EDGE if (<Field>field).kind == SUCCESSOR else (<Field>field).kind
        return Items(usual, span.start, span.count)
    if usual == REGION:
        total = region_count(op)
    elif usual != OPERAND:
        total = edge_count(op) if usual == EDGE else op.result_count if usual == RESULT else 0
    if key is None:
        return Items(usual, 0, total)
    return Items(usual, <uint32_t>key, 1) if key < total else Items(usual, 0, 0)


cdef inline ValueNode* value_at(OpNode* op, Items items, uint32_t offset) noexcept:
    if items.kind == OPERAND:
        return op_operands(op)[items.start + offset].value
    return &op_results(op)[items.start + offset] if items.kind == RESULT else NULL


cdef inline BlockNode* block_at(OpNode* op, Items items, uint32_t offset) noexcept:
    """The target of an edge, or the entry of a region."""
    if items.kind == EDGE:
        return op_edges(op)[items.start + offset].target
    return op_regions(op)[items.start + offset].first if items.kind == REGION else NULL


cdef inline PyObject* constant_of(ValueNode* value) noexcept:
    cdef OpNode* op = NULL if value == NULL else defining_op(value)
    if op == NULL or not op_traits(op) & CONSTANT_LIKE:
        return NULL
    cdef PyObject* found = (<DictionaryAttr>op.properties).find("value")
    return found if found != NULL else (<DictionaryAttr>op_attributes(op)).find("value")


cdef bint is_of_type(PyObject* actual, tuple kinds) noexcept:
    for kind in kinds:
        if <PyObject*>kind == actual or (
            isinstance(kind, type) and derives_from(type(<object>actual), kind)
        ):
            return True
    return False


cdef bint has_unused_argument(BlockNode* block) noexcept:
    cdef uint32_t index
    for index in range(block.argument_count):
        if block.arguments[index].value.first_use == NULL:
            return True
    return False


cdef bint pair_agrees(Test test, OpNode* op) noexcept:
    cdef Items left = find_items(op, test.first_field, OPERAND)
    cdef Items right = find_items(op, test.second_field, OPERAND)
    cdef uint32_t offset, count = min(left.count, right.count)
    cdef bint left_moves = left.count != 1, right_moves = right.count != 1
    cdef ValueNode* first
    cdef ValueNode* second
    for offset in range(max(left.count, right.count) if count == 1 else count):
        first = value_at(op, left, offset * left_moves)
        second = value_at(op, right, offset * right_moves)
        if first != NULL and second != NULL:
            if first == second or (test.kind == SAME_TYPE and first.type == second.type):
                return True
        elif test.kind == SAME and left.kind == EDGE and right.kind == EDGE:
            if block_at(op, left, offset * left_moves) == block_at(op, right, offset * right_moves):
                return True
    return False


cdef bint block_uses(BlockNode* block, ValueNode* value) noexcept:
    """Goes through the uses and the block in step, so that the shorter bounds the cost."""
    cdef Use* use = value.first_use if value != NULL and block != NULL else NULL
    cdef OpNode* op = block.first if use != NULL else NULL
    cdef uint32_t index
    while use != NULL and op != NULL:
        if use.owner.block == block:
            return True
        for index in range(op.operand_count):
            if op_operands(op)[index].value == value:
                return True
        use, op = use.next, op.next
    return False


cdef bint is_used_in_target(Test test, OpNode* op) noexcept:
    cdef Items values = find_items(op, test.first_field, OPERAND)
    cdef Items edges = find_items(op, test.second_field, EDGE)
    cdef uint32_t value, edge
    for value in range(values.count):
        for edge in range(edges.count):
            if block_uses(block_at(op, edges, edge), value_at(op, values, value)):
                return True
    return False


cdef bint is_entered_on(BlockNode* block, ValueNode* value) noexcept:
    cdef OpNode* branch = block.first_edge.owner if has_one_edge(block) else NULL
    return branch != NULL and branch.operand_count and op_operands(branch)[0].value == value


cdef bint has_one_predecessor(BlockNode* block) noexcept:
    cdef EdgeNode* edge = block.first_edge
    while edge != NULL and edge.owner == block.first_edge.owner:
        edge = edge.next
    return edge == NULL and block.first_edge != NULL


cdef bint is_used_inside(OpNode* root, ValueNode* value) noexcept:
    cdef uint32_t region, index
    cdef BlockNode* block
    cdef OpNode* op
    if value.first_use == NULL or value.first_use.next == NULL:
        return False
    for region in range(region_count(root)):
        block = op_regions(root)[region].first
        op = NULL if block == NULL else block.first
        for _ in range(SEARCH_SIZE):
            if op == NULL or (op.block.region.owner == root and op.block.region != block.region):
                break
            for index in range(min(op.operand_count, <uint32_t>SEARCH_SIZE)):
                if op_operands(op)[index].value == value:
                    return True
            op = next_op_into(op, root)
    return False


cdef bint is_used_around(OpNode* op, ValueNode* value) noexcept:
    for _ in range(SEARCH_DEPTH):
        op = parent_op(op)
        if op == NULL:
            break
        if op.operand_count and op_operands(op).value == value:
            return True
    return False


cdef bint is_only_used_by(ValueNode* value, tuple kinds) noexcept:
    cdef Use* use = value.first_use
    while use != NULL and is_of_kind(<OpInfo>use.owner.info, kinds):
        use = use.next
    return use == NULL


cdef object signed_constant(Tester tester, ValueNode* value):
    """None if it is no integer constant, or has yet to be read."""
    cdef PyObject* attribute = constant_of(value)
    if attribute == NULL:
        return None
    cdef size_t numbers = map_get(&tester.readings, attribute)
    if not numbers:
        tester.unread.append(<object>attribute)
        return None
    return (<tuple><void*>numbers)[0] if len(<tuple><void*>numbers) == 2 else None


cdef bint repeats(Tester tester, OpNode* op) noexcept:
    cdef ValueNode* bounds[3]
    cdef bint is_unsigned = False
    if not loop_bounds(op, &bounds[0], &bounds[1], &bounds[2], &is_unsigned) or is_unsigned:
        return False
    lower, upper = signed_constant(tester, bounds[0]), signed_constant(tester, bounds[1])
    step = signed_constant(tester, bounds[2])
    return not (lower is None or upper is None or step is None) and upper - lower > step > 0


cdef bint is_decided(OpNode* op, bint by_cases, bint has_edges) noexcept:
    if has_edges != (edge_count(op) != 0) or by_cases != has_cases(op):
        return False
    if not has_edges and region_count(op) <= 1 and (by_cases or not region_count(op)):
        return region_count(op) == 1
    return constant_of(branch_condition(op)) != NULL


cdef bint is_empty_field(Test test, OpNode* op) noexcept:
    cdef Items items = find_items(op, test.first_field, OPERAND)
    cdef uint32_t offset
    cdef BlockNode* block
    for offset in range(items.count if items.kind == REGION else 0):
        block = block_at(op, items, offset)
        if block == NULL or (
            block.next == NULL
            and block.first == block.last
            and (block.first == NULL or op_traits(block.first) & TERMINATOR)
        ):
            return True
    return items.count == 0


@cython.final
cdef class Tester:
    """Tests guards. A constant is read by Python once, between tests, and then remembered."""

    def __cinit__(self, read):
        self.read, self.held, self.unread = read, [], []
        self.meets_addresses = True

    def __dealloc__(self):
        free_map(&self.readings)

    def ask(self, guard, Operation op not None):
        """Whether a guard holds for an op."""
        cdef Test test = compiled(guard)
        return self.passes(test, live_op(op))

    cdef bint passes(self, Test test, OpNode* op) except -1:
        """False too if the pinned op is erased meanwhile."""
        cdef bint answer = test is None or self.holds(test, op)
        if self.unread and len(self.held) > REMEMBERED_CONSTANTS:
            free_map(&self.readings)
            self.held.clear()
        while self.unread:
            while self.unread:
                attribute = self.unread.pop()
                numbers = tuple(self.read(attribute))
                self.held.append((attribute, numbers))
                map_entry(&self.readings, <void*>attribute)[0] = <size_t><void*>numbers
            answer = not op.flags & DEAD and self.holds(test, op)
        return answer

    cdef bint is_one_of(self, PyObject* attribute, tuple choices) noexcept:
        cdef size_t numbers = map_get(&self.readings, attribute)
        if not numbers:
            self.unread.append(<object>attribute)
            return False
        for number in <tuple><void*>numbers:
            if number in choices:
                return True
        return False

    cdef bint holds(self, Test test, OpNode* op) noexcept:
        cdef int kind = test.kind
        if kind == BOTH:
            return self.holds(test.first, op) and self.holds(test.second, op)
        if kind == EITHER:
            return self.holds(test.first, op) or self.holds(test.second, op)
        if kind == NOT:
            return not self.holds(test.first, op)
        if kind == SAME or kind == SAME_TYPE:
            return pair_agrees(test, op)
        if kind == IS_USED_IN:
            return is_used_in_target(test, op)
        if kind == REPEATS:
            return repeats(self, op)
        if kind == FOLLOWS:
            return op.previous != NULL and self.matches(test, op.previous)
        if kind == IS_DECIDED:
            return is_decided(op, test.choices[0] is True, test.choices[1] is True)
        if kind == IS_EMPTY:
            return is_empty_field(test, op)
        cdef FieldKind by_position = REGION if kind == TERMINATOR_OF else OPERAND
        cdef Items items = find_items(
            op,
            test.first_field,
            EDGE if SOLE_EDGE <= kind <= TARGET_IS else RESULT if kind == IS_UNUSED else by_position,
        )
        cdef uint32_t offset
        for offset in range(items.count):
            if kind == ALL_CONSTANT:
                if constant_of(value_at(op, items, offset)) == NULL:
                    return False
            elif items.kind >= REGION:
                if self.holds_for_block(test, block_at(op, items, offset)):
                    return True
            elif self.holds_for_value(test, op, value_at(op, items, offset)):
                return True
        return kind == ALL_CONSTANT

    cdef bint holds_for_value(self, Test test, OpNode* op, ValueNode* value) noexcept:
        if value == NULL:
            return False
        if test.kind == IS_CONSTANT:
            if constant_of(value) == NULL or not test.choices:
                return constant_of(value) != NULL
            stated = (<Attribute>constant_of(value))._parameters
            if len(stated) != 2 or <PyObject*>stated[1] == value.type:
                return self.is_one_of(constant_of(value), test.choices)
            converted = value_handle(value).constant_attribute
            return self.is_one_of(<PyObject*>converted, test.choices)
        if test.kind == IS_USED_INSIDE:
            return is_used_inside(op, value)
        if test.kind == IS_INSIDE_USER:
            return is_used_around(op, value)
        if test.kind == ONLY_USED_BY:
            return is_only_used_by(value, test.choices)
        if test.kind == HAS_TYPE:
            return is_of_type(value.type, test.choices)
        if test.kind == DEFINED_BY:
            return defining_op(value) != NULL and self.matches(test, defining_op(value))
        if test.kind == IS_USED_ON_ENTRY:
            return op.block != NULL and is_entered_on(op.block, value) and self.is_sealed(op.block)
        if test.kind == DEFINED_OUTSIDE:
            return region_of(value_block(value)) != region_of(op.block)
        return test.kind == IS_UNUSED and value.first_use == NULL

    cdef bint holds_for_block(self, Test test, BlockNode* block) noexcept:
        if block == NULL:
            return False
        if test.kind == IS_UNUSED:
            return has_unused_argument(block)
        if test.kind == SOLE_EDGE:
            return has_one_edge(block) and self.is_sealed(block)
        if test.kind == SOLE_PREDECESSOR:
            return has_one_predecessor(block)
        if test.kind == TERMINATOR_OF or (test.kind == TARGET_IS and block.first == block.last):
            return block.last != NULL and self.matches(test, block.last)
        return False

    cdef bint is_sealed(self, BlockNode* block) noexcept:
        return not self.meets_addresses or not takes_address(block)

    cdef bint matches(self, Test test, OpNode* op) noexcept:
        if test.choices and not is_of_kind(<OpInfo>op.info, test.choices):
            return False
        return test.first is None or self.holds(test.first, op)
