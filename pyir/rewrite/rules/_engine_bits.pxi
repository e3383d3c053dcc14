# Known bits: what a look at the few ops behind an integer shows. It holds unless the value is
# poison. Nothing is remembered, so nothing goes stale.

cdef enum:
    DEPTH = 5
    MOST_EDGES = 6


cdef struct Known:
    uint64_t zeros
    uint64_t ones


cdef inline Known common(Known a, Known b) noexcept:
    return Known(a.zeros & b.zeros, a.ones & b.ones)


cdef inline Known at_most(uint64_t largest, uint64_t mask) noexcept:
    return Known(mask & ~low_bits(64 - leading_zeros(largest)), 0)


cdef inline Known known_sum(Known a, Known b, bint carry, uint64_t mask) noexcept:
    """A bit is known if both operands' are, and the least and greatest sums carry alike into it."""
    cdef uint64_t least = a.ones + b.ones + carry, greatest = ~a.zeros + ~b.zeros + carry
    cdef uint64_t known = (a.zeros | a.ones) & (b.zeros | b.ones) & ~(least ^ greatest) & mask
    return Known(~least & known, least & known)


cdef bint has_constant(ValueNode* value, int scalar, uint32_t position, uint64_t* bits) noexcept:
    """Whether the value comes from this operation, with a constant at this position."""
    cdef OpNode* op = defining_op(value)
    if op == NULL or s.scalar_of(op) != scalar or s.flags_and_mode(op) < 0:
        return False
    return s.uniform_bits(op_operands(op)[position].value, bits)


cdef bint counts_up(ValueNode* passed, ValueNode* counter, uint64_t sign) noexcept:
    """Whether `passed` is the counter plus a step that cannot make it negative."""
    cdef uint64_t step = 0
    if not has_constant(passed, s.ADD, 1, &step) or step & sign:
        return False
    cdef OpNode* op = defining_op(passed)
    return s.flags_and_mode(op) & s.NSW and op_operands(op)[0].value == counter


cdef Known known_argument(ArgumentNode* argument, int depth) noexcept:
    cdef Known known = Known(~<uint64_t>0, ~<uint64_t>0)
    cdef EdgeNode* edge = argument.block.first_edge
    cdef uint32_t index = argument.value.index, count = 0
    cdef uint64_t sign = bit(s.scalar_type(argument.value.type).width - 1)
    cdef ValueNode* passed
    if edge == NULL or argument.block.previous == NULL:
        return Known(0, 0)
    while edge != NULL and known.zeros | known.ones:
        count += 1
        if count > MOST_EDGES or not lay_out_edges(edge.owner) or not edge.editable:
            return Known(0, 0)
        if not edge.produced <= index < edge.produced + edge.operand_count:
            return Known(0, 0)
        passed = op_operands(edge.owner)[edge.first_operand + index - edge.produced].value
        if passed == NULL or passed.type != argument.value.type:
            return Known(0, 0)
        if counts_up(passed, &argument.value, sign):
            known = common(known, Known(sign, 0))
        else:
            known = common(known, known_of(passed, min(depth - 1, 1)))
        edge = edge.next
    return known


cdef Known known_shifted(int scalar, Known a, Known amount, uint32_t width) noexcept:
    cdef uint64_t mask = low_bits(width), by = amount.ones
    if by >= width:
        return Known(0, 0)
    if amount.zeros | amount.ones != mask:  # `by` is the least that it may be
        if scalar == s.SHL:
            return Known(low_bits(by + trailing_zeros(~a.zeros)) & mask, 0)
        if scalar == s.SHR_U or a.zeros >> (width - 1):
            return at_most((~a.zeros & mask) >> by, mask)
        return Known(0, 0)
    if scalar == s.SHL:
        return Known((a.zeros << by | low_bits(by)) & mask, a.ones << by & mask)
    if scalar == s.SHR_U:
        return Known(a.zeros >> by | mask & ~(mask >> by), a.ones >> by)
    return Known(as_signed(a.zeros, width) >> by & mask, as_signed(a.ones, width) >> by & mask)


cdef Known known_binary(Computation* c, Known a, Known b) noexcept:
    cdef uint32_t width = c.source.width
    cdef uint64_t mask = low_bits(width), sign = bit(width - 1)
    cdef uint64_t most_a = ~a.zeros & mask, most_b = ~b.zeros & mask
    cdef int scalar = c.scalar
    cdef Known known = Known(0, 0)
    if scalar == s.AND:
        return Known(a.zeros | b.zeros, a.ones & b.ones)
    if scalar == s.OR:
        return Known(a.zeros & b.zeros, a.ones | b.ones)
    if scalar == s.XOR:
        return Known(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros)
    if s.SHL <= scalar <= s.SHR_U:
        return known_shifted(scalar, a, b, width)
    if s.MIN_S <= scalar <= s.MAX_U:
        known = common(a, b)
        if scalar == s.MIN_U:
            known.zeros |= at_most(min(most_a, most_b), mask).zeros
        elif scalar == s.MAX_S:
            known.zeros |= (a.zeros | b.zeros) & sign
        return known
    if scalar == s.DIV_U or (scalar == s.DIV_S and a.zeros & b.zeros & sign):
        return at_most(most_a // max(b.ones, 1), mask)
    if scalar == s.REM_U or (scalar == s.REM_S and a.zeros & sign):
        return at_most(min(most_a, most_b - 1), mask)
    if scalar == s.SUB:
        return known_sum(a, Known(b.ones, b.zeros), True, mask)
    if scalar == s.ADD:
        known = known_sum(a, b, False, mask)
    elif scalar == s.MUL:
        if leading_zeros(most_a) + leading_zeros(most_b) >= 64:
            known = at_most(most_a * most_b, mask)
        known.zeros |= low_bits(trailing_zeros(most_a) + trailing_zeros(most_b)) & mask
    if scalar <= s.MUL and c.flags & s.NSW:
        known.zeros |= a.zeros & b.zeros & sign & ~known.ones
    return known


cdef Known known_of(ValueNode* value, int depth) noexcept:
    cdef ScalarType type = s.scalar_type(value.type)
    cdef uint64_t mask = low_bits(type.width), bits = 0
    cdef OpNode* op = defining_op(value)
    cdef Computation c
    cdef Known a
    if type.kind != s.INTEGER or not 0 < type.width <= 64:
        return Known(0, 0)
    if s.uniform_bits(value, &bits):
        return Known(~bits & mask, bits)
    if depth <= 0:
        return Known(0, 0)
    if op == NULL:
        return known_argument(<ArgumentNode*>value, depth)
    if not s.computation_of(op, &c) or c.source.kind != s.INTEGER or not 0 < c.source.width <= 64:
        return Known(0, 0)
    if c.is_portable and (c.source.is_index or c.target.is_index):
        return Known(0, 0)
    if c.scalar == s.SELECT or c.scalar <= s.REM_U:
        a = known_of(op_operands(op)[c.operand_count - 1].value, depth - 1)
        if c.scalar == s.SELECT:
            return common(a, known_of(op_operands(op)[1].value, depth - 1))
        if c.scalar == s.ADD and a.ones == mask:
            if has_constant(op_operands(op)[0].value, s.SHL, 0, &bits) and bits == 1:
                return Known(bit(type.width - 1), 0)  # a mask of low bits
        return known_binary(&c, known_of(op_operands(op)[0].value, depth - 1), a)
    if s.COUNT_ONES <= c.scalar <= s.TRAILING_ZEROS:
        return at_most(type.width, mask)
    if not s.ZERO_EXTEND <= c.scalar <= s.RESIZE_U:
        return Known(0, 0)
    a = known_of(op_operands(op)[0].value, depth - 1)
    if c.scalar == s.SIGN_EXTEND or c.scalar == s.RESIZE_S:
        return Known(
            as_signed(a.zeros, c.source.width) & mask, as_signed(a.ones, c.source.width) & mask
        )
    if c.flags & s.NNEG and not a.ones >> (c.source.width - 1):
        a.zeros |= bit(c.source.width - 1)
    return Known((a.zeros | ~low_bits(c.source.width)) & mask, a.ones & mask)


cdef int sign_bits_of(ValueNode* value, int depth) noexcept:
    cdef ScalarType type = s.scalar_type(value.type)
    cdef OpNode* op = defining_op(value)
    cdef Computation c
    cdef uint64_t by = 0
    cdef int count = 1, width = type.width
    if type.kind != s.INTEGER or not 0 < width <= 64:
        return 1
    if depth > 0 and op != NULL and s.computation_of(op, &c) and not c.is_portable:
        if c.scalar == s.SIGN_EXTEND or c.scalar == s.TRUNCATE:
            count = sign_bits_of(op_operands(op)[0].value, depth - 1) + width - <int>c.source.width
        elif c.scalar == s.SHR_S and s.uniform_bits(op_operands(op)[1].value, &by) and by < 64:
            count = sign_bits_of(op_operands(op)[0].value, depth - 1) + <int>by
        elif c.scalar <= s.SUB or s.AND <= c.scalar <= s.XOR or c.scalar == s.SELECT:
            count = sign_bits_of(op_operands(op)[c.operand_count - 1].value, depth - 1)
            if count > 1:
                count = min(count, sign_bits_of(op_operands(op)[c.operand_count - 2].value, depth - 1))
            count -= c.scalar <= s.SUB
    cdef Known known = known_of(value, min(depth, 2) if depth < DEPTH else depth)
    cdef uint64_t alike = known.zeros if known.zeros >> (width - 1) else known.ones
    return min(max(count, leading_zeros(~(alike << (64 - width))), 1), width)
