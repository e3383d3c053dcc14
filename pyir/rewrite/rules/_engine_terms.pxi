# Computing the terms of a rule on bits.

cdef inline bint has_one_use(ValueNode* value) noexcept:
    return value != NULL and value.first_use != NULL and value.first_use.next == NULL


cdef inline ScalarType type_of(Match* m, int index) noexcept:
    return m.described[m.nodes[index].slot]


cdef inline bint integer_bits(int64_t number, uint32_t width, uint64_t* bits) noexcept:
    """False unless the number fits, as a signed or as an unsigned one."""
    bits[0] = number & low_bits(width)
    return as_signed(bits[0], width) == number or <int64_t>bits[0] == number


cdef bint float_bits(double number, ScalarType type, uint64_t* bits) noexcept:
    cdef float narrow = <float>number
    cdef uint32_t low = 0
    memcpy(bits, &number, 8)
    if type.kind == s.FLOAT32:
        memcpy(&low, &narrow, 4)
        bits[0] = low
    return type.kind == s.FLOAT64 or narrow == number or number != number


cdef inline bint is_true(Match* m, int index) noexcept:
    return index == NONE or (compute(m, index) and m.bits[index] != 0)


cdef inline int mode_of(Match* m, Node* node) noexcept:
    return node.modes[0 if node.mode_source == NONE else m.settings[node.mode_source] >> 16 & 15]


cdef int kept_flags(Match* m, int source) noexcept:
    cdef int flags = 0, missing = 0, index
    if source != ALL_MATCHED:
        return 0xFFFF if source == NONE else m.settings[source]
    for index in range(m.matched):
        if m.nodes[index].kind == OPERATION:
            flags |= m.settings[index]
            missing |= m.nodes[index].possible & ~m.settings[index]
    return flags & ~missing


cdef int flags_of(Match* m, Node* node) noexcept:
    cdef int flags = 0, index
    for index in range(node.clause_count):
        if is_true(m, node.clauses[index].condition):
            flags |= node.clauses[index].flags & kept_flags(m, node.clauses[index].source)
    return flags


cdef bint compute_operation(Match* m, int index) noexcept:
    cdef Node* node = &m.nodes[index]
    cdef uint64_t[3] operands = [0, 0, 0]
    cdef uint64_t[2] results = [0, 0]
    cdef uint32_t poisoned = 0
    cdef int at, setting
    cdef Computation c
    c.scalar, c.operand_count, c.target = node.scalar, node.operand_count, type_of(m, index)
    c.source = type_of(m, node.operands[c.scalar == s.SELECT])
    c.exponent_width = type_of(m, node.operands[node.operand_count - 1]).width
    if not c.source.width or not c.exponent_width:
        return False
    for at in range(node.operand_count):
        poisoned |= (not compute(m, node.operands[at])) << at
        operands[at] = m.bits[node.operands[at]]
        if not at and not poisoned and node.is_fixed and c.target.width == 1:
            if c.scalar == (s.OR if operands[0] else s.AND):
                m.bits[index] = operands[0]
                return True
    setting = m.settings[index] if index < m.matched else flags_of(m, node) | mode_of(m, node) << 16
    c.flags, c.mode = setting & 0xFFFF, setting >> 16
    cdef Outcome outcome = s.evaluate_poisoned(&c, operands, poisoned, results)
    m.bits[index] = results[0]
    m.is_undefined |= outcome >= s.FIRST_UNDEFINED and not node.is_fixed
    return outcome == s.VALUE


cdef uint64_t ask(Match* m, int index) noexcept:
    """What is known of a matched value."""
    cdef int kind = m.nodes[index].kind, asked = m.nodes[index].operands[0]
    cdef ValueNode* value = m.values[asked]
    cdef Known known
    if kind == ONE_USE:
        return has_one_use(value)
    if kind == IS_CONSTANT:
        return value == NULL or signature_of_value(value) & bit(CONSTANT_BIT) != 0
    if value == NULL or (m.is_portable and type_of(m, asked).is_index):
        return kind == SIGN_BITS
    if kind == SIGN_BITS:
        return sign_bits_of(value, DEPTH)
    known = known_of(value, DEPTH)
    return known.zeros if kind == KNOWN_ZEROS else known.ones


cdef bint compute_afresh(Match* m, int index) noexcept:
    cdef Node* node = &m.nodes[index]
    cdef ScalarType type = m.described[node.slot]
    cdef uint64_t* bits = &m.bits[index]
    cdef int first = node.operands[0] if node.operand_count else NONE
    bits[0] = 0
    if not type.width:
        return False
    if node.kind == OPERATION or node.kind == USER_OP:
        return compute_operation(m, index)
    if node.kind == INTEGER and type.kind == s.INTEGER:
        return integer_bits(node.integer, type.width, bits)
    if node.kind == INTEGER or node.kind == FLOAT:
        return float_bits(node.number, type, bits)
    if node.kind == WIDTH:
        return type_of(m, first).width and integer_bits(type_of(m, first).width, type.width, bits)
    if node.kind == HAS_FLAGS:
        bits[0] = m.settings[first] & node.flags == node.flags
    elif node.kind == IS_DEFINED:
        bits[0] = compute(m, first)
    elif node.kind >= KNOWN_ZEROS:
        bits[0] = guess(m, index) if m.is_searching else ask(m, index)
        return bits[0] <= low_bits(type.width)
    elif m.is_searching:
        return dial_value(m, index)
    else:
        return s.attribute_bits(m.attributes[index], type, bits)
    return True


cdef bint compute(Match* m, int index) noexcept:
    """Set `bits` for a node. False if it is poison."""
    if not m.done & bit(index):
        if not compute_afresh(m, index):
            m.poisoned |= bit(index)
        m.done |= bit(index)
    return not m.poisoned & bit(index)


cdef bint constants_exist(Match* m, int index) noexcept:
    """Whether each constant in a replacement has a value."""
    cdef Node* node = &m.nodes[index]
    cdef int at
    if node.is_fixed or index < m.matched:
        return not node.is_fixed or compute(m, index)
    for at in range(node.operand_count + node.keyword_count):
        if not constants_exist(m, node.operands[at]):
            return False
    return True


cdef bint concludes(Program program, Match* m) noexcept:
    """Whether the rule applies, once its pattern has the right shape."""
    cdef int index
    cdef Node* node
    m.done = m.poisoned = 0
    for index in range(m.matched):
        node = &m.nodes[index]
        if node.kind == CONSTANT and not compute(m, index):
            return False
        if node.kind == CONSTANT and node.operand_count:
            if not compute(m, node.operands[0]) or m.bits[index] != m.bits[node.operands[0]]:
                return False
    return is_true(m, program.condition) and constants_exist(m, program.result)


cdef bint concludes_portably(Program program, Match* m) noexcept:
    """Whether it also applies, with the same constants, if `index` has 32 bits."""
    cdef Match short = m[0]
    cdef int index
    for index in range(program.slot_count):
        if short.described[index].is_index:
            short.described[index].width = 32
    if not concludes(program, &short):
        return False
    short.done = short.poisoned = 0
    constants_exist(&short, program.result)
    for index in range(program.count):
        if short.done & bit(index) and compute(m, index):
            if m.bits[index] & low_bits(type_of(&short, index).width) != short.bits[index]:
                return False
    return True
