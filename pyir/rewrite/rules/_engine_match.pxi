# Matching a pattern against the IR. None of this runs Python.

# Bits of a signature, as `_rule.py` has them. Rare scalars share them, which only lets more by.
cdef enum:
    ZERO_BIT = 58
    ONE_BIT = 59
    ALL_ONES_BIT = 60
    REPEAT_BIT = 61  # a value that is also another operand of the root


cdef uint64_t signature_of_constant(ValueNode* value) noexcept:
    cdef ScalarType type = s.scalar_type(value.type)
    cdef uint64_t bits = 0
    if type.kind != s.INTEGER or not s.uniform_bits(value, &bits):
        return bit(CONSTANT_BIT) | bit(ZERO_BIT) | bit(ONE_BIT) | bit(ALL_ONES_BIT)
    return (
        bit(CONSTANT_BIT) | <uint64_t>(bits == 0) << ZERO_BIT | <uint64_t>(bits == 1) << ONE_BIT
        | <uint64_t>(bits == low_bits(type.width)) << ALL_ONES_BIT
    )


cdef inline uint64_t signature_of_value(ValueNode* value) noexcept:
    cdef OpNode* op = NULL if value == NULL else defining_op(value)
    if op != NULL and op_traits(op) & CONSTANT_LIKE:
        return signature_of_constant(value)
    return 0 if op == NULL or s.scalar_of(op) < 0 else bit(min(s.scalar_of(op), OTHER_BIT))


cdef inline bint bind_type(Program program, Match* m, Node* node, PyObject* type) noexcept:
    if not node.binds:
        return m.types[node.slot] == type
    cdef ScalarType described = s.scalar_type(type)
    cdef int sort = program.slots[node.slot].sort
    m.types[node.slot], m.described[node.slot] = type, described
    if sort == ANYTHING:
        return True
    if sort == BOOLEANS:
        return described.width == 1
    return (sort == FLOATS) == (described.kind > s.INTEGER)  # pointers are compared as integers


cdef bint match_operation(Match* m, int index, OpNode* op) noexcept:
    cdef Node* node = &m.nodes[index]
    cdef int setting = s.flags_and_mode(op), mode = setting >> 16
    if setting < 0 or setting & node.flags != node.flags:
        return False
    if node.scalar != s.COMPARE and node.scalar != s.FCOMPARE:
        m.settings[index] = setting
        return not mode
    if m.swapped & bit(index):
        mode = MIRRORED[node.scalar == s.FCOMPARE][mode & 15]
    m.settings[index] = setting & 0xFFFF | mode << 16
    return node.modes[mode & 15] != NONE if node.mode_source == NONE else mode == mode_of(m, node)


cdef bint match_attribute(Program program, Match* m, int index, OpNode* op) noexcept:
    cdef Node* node = &m.nodes[index]
    cdef PyObject* found = (<DictionaryAttr>op.properties).find(<str>node.field)
    m.values[index], m.attributes[index] = NULL, found
    if node.kind == ATTRIBUTE:
        return <object>node.extra is None if found == NULL else found == node.extra
    if found == NULL or not (
        PyObject_TypeCheck(<object>found, <PyTypeObject*>NUMBER_ATTRIBUTE)
        or PyObject_TypeCheck(<object>found, <PyTypeObject*>FLOAT_ATTRIBUTE)
    ):
        return False
    return bind_type(program, m, node, PyTuple_GET_ITEM((<Interned>found)._parameters, 1))


cdef inline bint may_be_cyclic(OpNode* op, OpNode* user) noexcept:
    """In a graph region, a rule that followed a use backwards could go round for ever."""
    if op == NULL or op.block != user.block or op.block == NULL or op.block.region == NULL:
        return False
    return is_graph_region(op.block.region) and (op == user or not is_before(op, user))


cdef inline bint match_node(Program program, Match* m, int index, OpNode* root) noexcept:
    cdef Node* node = &m.nodes[index]
    cdef ValueNode* value = op_results(root)
    cdef OpNode* user = root
    cdef uint64_t expected = 0, bits = 0
    if index:
        user = defining_op(m.values[node.parent])
        if <object>node.field is not None:
            return match_attribute(program, m, index, user)
        value = op_operands(user)[node.position ^ (m.swapped >> node.parent & 1)].value
        if value == NULL or value == op_results(root):
            return False
    cdef OpNode* op = defining_op(value)
    m.values[index], m.settings[index] = value, 0
    if node.kind == SAME:
        return value == m.values[node.operands[0]]
    if node.kind == CONSTANT:
        m.attributes[index] = s.constant_attribute(value)
        if m.attributes[index] == NULL:
            return False
        if node.operand_count and m.nodes[node.operands[0]].kind == INTEGER:
            if s.scalar_type(value.type).kind == s.INTEGER and s.uniform_bits(value, &bits):
                expected = m.nodes[node.operands[0]].integer
                if bits != expected & low_bits(s.scalar_type(value.type).width):
                    return False
        return bind_type(program, m, node, value.type)
    if node.kind == OPERATION:
        if op == NULL or s.scalar_of(op) != node.scalar or not match_operation(m, index, op):
            return False
    elif node.kind == USER_OP:
        if op == NULL or <PyObject*>(<OpInfo>op.info).op_class != node.extra:
            return False
        if op.operand_count != node.operand_count or op.result_count != 1 or op.flags & HAS_CONTROL:
            return False
    if index and program.op_count > 1 and may_be_cyclic(op, user):
        return False
    return bind_type(program, m, node, value.type)


cdef bint is_accepted(Program program, Match* m, OpNode* root) noexcept:
    """The pattern has the right shape. With wide types, `WideMatch` has yet to decide."""
    cdef int index
    cdef bint has_index = False
    m.is_wide = False
    for index in range(program.slot_count):
        if not program.slots[index].is_bound:
            m.types[index] = program.slots[index].fallback
            m.described[index] = s.scalar_type(m.types[index])
        m.is_wide |= m.described[index].width > 64 or m.described[index].kind == s.OTHER_FLOAT
        has_index |= m.described[index].is_index
    m.is_portable = (
        has_index and s.scalar_table(root) != NULL and (<s.ScalarTable>s.scalar_table(root)).is_portable
    )
    if m.is_wide:
        return not m.is_portable
    return concludes(program, m) and (not m.is_portable or concludes_portably(program, m))


cdef bint find(Program program, OpNode* root, Match* m, int skipped) noexcept:
    """Find a match, after as many as are to be skipped."""
    cdef int index = 0
    if root.result_count != 1:
        return False
    m.nodes, m.matched, m.swapped, m.is_searching = program.nodes, program.matched, 0, False
    while True:
        while index < m.matched and match_node(program, m, index, root):
            index += 1
        if index == m.matched and is_accepted(program, m, root):
            if not skipped:
                return True
            skipped -= 1
        index = min(index, m.matched - 1)
        while index >= 0 and (not m.nodes[index].commutes or m.swapped & bit(index)):
            index -= 1
        if index < 0:
            return False
        m.swapped = m.swapped & low_bits(index) | bit(index)
