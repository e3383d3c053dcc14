# Part of _branches.pyx: what the branches taken so far say about a value.
#
# The branches that matter are found from the uses of the value, so they may be any distance away.

cdef enum:
    MOST_USES = 24      # of one value, that are looked at for a branch
    MOST_CASES = 16
    DEEPEST_CONDITION = 3
    LESS = 1
    EQUAL = 2
    GREATER = 4


# In the block at `position`, or, if there is an edge, on that edge out of it.
cdef struct Moment:
    Cfg* cfg
    uint32_t position
    EdgeNode* edge


cdef inline bint was_taken(EdgeNode* edge, Moment* moment) noexcept:
    if edge == moment.edge:
        return True
    if edge.target == NULL or sole_edge_into(edge.target) != edge:
        return False
    cdef uint32_t position = position_of(moment.cfg, edge.target)
    return position and covers(moment.cfg, position, moment.position)


cdef bint branched_on(ValueNode* value, Moment* moment, uint64_t* bits) noexcept:
    """Whether a branch on the value itself has shown what it is."""
    cdef Use* use = value.first_use
    cdef uint32_t count = 0, at
    while use != NULL and count < MOST_USES:
        op = use.owner
        if 1 < edge_count(op) <= MOST_CASES and branch_condition(op) == value:
            for at in range(edge_count(op)):
                if not was_taken(&op_edges(op)[at], moment):
                    continue
                if not has_cases(op) and scalar_type(value.type).width == 1:
                    bits[0] = at == 0
                    return True
                if at and case_bits(op, at - 1, bits):
                    return True
        use, count = use.next, count + 1
    return False


cdef bint known_bits(ValueNode* value, Moment* moment, uint64_t* bits) noexcept:
    cdef Computation computation
    if constant_bits(value, bits) or branched_on(value, moment, bits):
        return True
    cdef OpNode* op = defining_op(value)
    if op == NULL or not is_comparison(op, &computation):
        return False
    left, right = op_operands(op)[0].value, op_operands(op)[1].value
    return decide(computation.mode, left, right, moment, bits)


cdef inline bint is_comparison(OpNode* op, Computation* computation) noexcept:
    return (
        scalar_of(op) == COMPARE and computation_of(op, computation)
        and not computation.target.is_shaped
    )


cdef bint decide(
    int predicate, ValueNode* left, ValueNode* right, Moment* moment, uint64_t* bits
) noexcept:
    """Whether a comparison's result follows from a branch on another of the same value."""
    cdef Computation other
    cdef uint64_t truth = 0, mine = 0, theirs = 0
    cdef uint32_t count = 0, width = scalar_type(left.type).width
    cdef int known, verdict = -1
    if left == right:
        bits[0] = orderings(predicate) & EQUAL != 0
        return True
    if is_constant(left):
        left, right, predicate = right, left, mirrored(predicate)
    cdef bint has_bound = constant_bits(right, &mine)
    if has_bound and (constant_bits(left, &theirs) or branched_on(left, moment, &theirs)):
        bits[0] = holds(predicate, theirs, mine, width)
        return True
    cdef Use* use = left.first_use
    while use != NULL and count < MOST_USES and verdict < 0:
        op = use.owner
        if is_comparison(op, &other) and branched_on(op_results(op), moment, &truth):
            known, bound = other.mode, op_operands(op)[1].value
            if use != op_operands(op):
                known, bound = mirrored(known), op_operands(op)[0].value
            if not truth:
                known = negated(known)
            if has_bound and constant_bits(bound, &theirs):
                verdict = implied_by_range(known, theirs, predicate, mine, width)
            elif bound == right:
                verdict = implied_by_order(known, predicate)
        use, count = use.next, count + 1
    bits[0] = verdict
    return verdict >= 0


cdef inline bint is_constant(ValueNode* value) noexcept:
    return defining_op(value) != NULL and op_traits(defining_op(value)) & CONSTANT_LIKE


# After EQ and NE, the predicates come as <, <=, >, >=: signed, and then unsigned.

cdef inline int mirrored(int predicate) noexcept:
    return predicate if predicate <= NE else SLT + ((predicate - SLT) ^ 2)


cdef inline int negated(int predicate) noexcept:
    return predicate ^ 1 if predicate <= NE else SLT + ((predicate - SLT) ^ 3)


cdef inline int orderings(int predicate) noexcept:
    if predicate <= NE:
        return EQUAL if predicate == EQ else LESS | GREATER
    return (GREATER if (predicate - SLT) & 2 else LESS) | (EQUAL if (predicate - SLT) & 1 else 0)


cdef int implied_by_order(int known, int asked) noexcept:
    """1, 0, or -1 if it could be either."""
    if known > NE and asked > NE and (known <= SGE) != (asked <= SGE):
        return -1
    if not orderings(known) & ~orderings(asked):
        return 1
    return -1 if orderings(known) & orderings(asked) else 0


cdef int implied_by_range(
    int known, uint64_t limit, int asked, uint64_t bound, uint32_t width
) noexcept:
    """Each predicate is constant between these points, so trying them tries every number."""
    cdef uint64_t points[10]
    cdef uint64_t sign = <uint64_t>1 << (width - 1)
    cdef int at, results = 0
    points[:] = [limit - 1, limit, limit + 1, bound - 1, bound, bound + 1, 0, 0 - 1, sign, sign - 1]
    for at in range(10):
        if holds(known, points[at] & low_bits(width), limit, width):
            results |= 1 << holds(asked, points[at] & low_bits(width), bound, width)
    return results - 1 if results == 1 or results == 2 else -1


cdef bint bits_after_edge(ValueNode* value, Moment* moment, uint64_t* bits, int depth) noexcept:
    """What a value will be in the target of the moment's edge, if control comes that way."""
    cdef ValueNode* before = value_before(moment.edge, value)
    cdef Computation computation
    cdef uint64_t operands[3]
    cdef uint64_t results[2]
    cdef uint32_t at
    if before != NULL:
        return known_bits(before, moment, bits)
    cdef OpNode* op = defining_op(value)
    if constant_bits(value, bits):
        return True
    if op == NULL or not depth or not computation_of(op, &computation):
        return False
    if is_comparison(op, &computation):
        left = stand_in(op_operands(op)[0].value, moment)
        right = stand_in(op_operands(op)[1].value, moment)
        if left != NULL and right != NULL:
            return decide(computation.mode, left, right, moment, bits)
    for at in range(computation.operand_count):
        if not bits_after_edge(op_operands(op)[at].value, moment, &operands[at], depth - 1):
            return False
    if not fold_bits(&computation, operands, results):
        return False
    bits[0] = results[value.index]
    return True


cdef inline ValueNode* stand_in(ValueNode* value, Moment* moment) noexcept:
    return value if is_constant(value) else value_before(moment.edge, value)
