# The search for a counterexample. A node that could be many things has a dial, and all settings
# of the dials are tried with the code that decides real matches. Facts such as known bits have
# dials too, which run through all that an analysis could truthfully say.

cdef enum:
    FLOAT_SAMPLES = 16

cdef double[8] MAGNITUDES = [
    0, 1, 0.5, 3, 2.0 ** -149, 2.0 ** 127, float("inf"), float("nan")
]


cdef bint dial_value(Match* m, int index) noexcept:
    """A variable's dial has poison in its lowest bit, so that poison may have any bits."""
    cdef Node* node = &m.nodes[index]
    cdef uint64_t dial = m.dials[index] >> (node.kind == VARIABLE)
    cdef bint is_value = node.kind != VARIABLE or not m.dials[index] & 1
    if node.operand_count:
        is_value, m.bits[index] = compute(m, node.operands[0]), m.bits[node.operands[0]]
    elif type_of(m, index).kind == s.INTEGER:
        m.bits[index] = dial
    else:
        float_bits(MAGNITUDES[dial // 2] * (-1 if dial & 1 else 1), type_of(m, index), &m.bits[index])
    return is_value


cdef uint64_t guess(Match* m, int index) noexcept:
    cdef int kind = m.nodes[index].kind, asked = m.nodes[index].operands[0]
    cdef uint32_t width = type_of(m, asked).width
    compute(m, asked)
    cdef int64_t value = as_signed(m.bits[asked], width)
    if kind == SIGN_BITS:
        return min(m.dials[index] + 1, leading_zeros(~value if value < 0 else value) - (64 - width))
    return m.dials[index] & (~value if kind == KNOWN_ZEROS else value if kind == KNOWN_ONES else 1)


cdef uint64_t dial_size(Match* m, int index, int read_flags) noexcept:
    cdef Node* node = &m.nodes[index]
    cdef ScalarType type = type_of(m, index)
    cdef uint64_t size = 0
    if node.kind <= CONSTANT and not node.operand_count:
        size = bit(min(type.width, 40)) if type.kind == s.INTEGER else FLOAT_SAMPLES
        return size << (node.kind == VARIABLE)
    if node.kind == KNOWN_ZEROS or node.kind == KNOWN_ONES:
        return bit(min(type.width, 40))
    if node.kind == SIGN_BITS:
        return type_of(m, node.operands[0]).width
    if node.kind != OPERATION or index >= m.matched:
        return 2 if node.kind == ONE_USE or node.kind == IS_CONSTANT else 1
    while setting_at(node, size, read_flags) != NONE:
        size += 1
    return size


cdef int setting_at(Node* node, uint64_t dial, int read_flags) noexcept:
    """The flags and predicate of a matched op. More flags only add poison, unless they are read."""
    cdef int free = read_flags & node.possible & ~node.flags, flags, mode
    cdef bint varies = node.mode_source == NONE and node.scalar in (s.COMPARE, s.FCOMPARE)
    for mode in range(16 if varies else 1):
        flags = free
        while not varies or node.modes[mode] != NONE:
            if not dial:
                return node.flags | free & ~flags | mode << 16
            dial -= 1
            if not flags:
                break
            flags = (flags - 1) & free
    return NONE


cdef int flags_read_of(Program program, int matched) noexcept:
    cdef int flags = 0, index, at
    cdef Node* node
    for index in range(program.count):
        node = &program.nodes[index]
        if node.kind == HAS_FLAGS and node.operands[0] == matched:
            flags |= node.flags
        for at in range(node.clause_count):
            if node.clauses[at].source == matched or node.clauses[at].source == ALL_MATCHED:
                flags |= node.clauses[at].flags & ~(s.REASSOC | s.ARCP | s.CONTRACT | s.AFN)
    return flags


cdef bint agree(Match* m, int result) noexcept:
    cdef ScalarType type = type_of(m, 0)
    cdef uint64_t old = m.bits[0], new = m.bits[result], magnitude = low_bits(type.width - 1)
    cdef uint64_t infinity = 0
    if type.kind == s.INTEGER or old == new:
        return old == new
    float_bits(MAGNITUDES[6], type, &infinity)
    if m.settings[0] & s.NSZ and not (old | new) & magnitude:
        return True
    return old & magnitude > infinity and new & magnitude > infinity


cdef int try_case(Program program, Match* m, int* read_flags) noexcept:
    """0 if the rule does not apply, 1 if it is right, and 2 if it is wrong."""
    cdef int index
    for index in range(m.matched):
        m.settings[index] = 0
        if m.nodes[index].kind == OPERATION:
            m.settings[index] = setting_at(&m.nodes[index], m.dials[index], read_flags[index])
            if m.nodes[index].mode_source != NONE:
                m.settings[index] |= mode_of(m, &m.nodes[index]) << 16
    m.is_undefined = False
    if not concludes(program, m):
        return 0
    cdef bint has_value = compute(m, 0)
    if m.is_undefined:
        return 1
    cdef bint keeps_value = compute(m, program.result) and agree(m, program.result)
    return 2 if m.is_undefined or (has_value and not keeps_value) else 1


cdef object search(Program program, list types, uint64_t limit):
    """How many cases the rule applied to, or -1 if there are more than `limit` to try.

    With it, for a counterexample: whether it is undefined, and for each node its bits, None if it
    is poison, and its flags and predicate.
    """
    cdef Match m
    cdef uint64_t sizes[MOST_NODES]
    cdef uint64_t total = 1, applied = 0, case
    cdef int read_flags[MOST_NODES]
    cdef int index, verdict = 0
    m.nodes, m.matched, m.is_searching = program.nodes, program.matched, True
    for index in range(program.slot_count):
        m.described[index] = s.scalar_type(<PyObject*><Type?>types[index])
    for index in range(program.count):
        read_flags[index] = flags_read_of(program, index)
        sizes[index], m.dials[index] = dial_size(&m, index, read_flags[index]), 0
        if sizes[index] > limit // total:
            return -1, None
        total *= sizes[index]
    for case in range(total):
        if not case & 0xFFFF:
            PyErr_CheckSignals()
        verdict = try_case(program, &m, read_flags)
        applied += verdict != 0
        if verdict == 2:
            return applied, (m.is_undefined, [
                (m.bits[index] if compute(&m, index) else None, m.settings[index] * (index < m.matched))
                for index in range(program.count)
            ])
        for index in range(program.count):
            m.dials[index] += 1
            if m.dials[index] < sizes[index]:
                break
            m.dials[index] = 0
    return applied, None
