# Part of _value_facts.pyx: arithmetic on ranges of integers of 1 to 64 bits.

cdef inline int64_t largest(uint32_t width) noexcept:
    return <int64_t>(low_bits(width) >> 1)


cdef inline Range full_range(uint32_t width) noexcept:
    return Range(0, low_bits(width), -largest(width) - 1, largest(width))


cdef inline Range exactly(uint64_t bits, uint32_t width) noexcept:
    return Range(bits, bits, as_signed(bits, width), as_signed(bits, width))


cdef inline bint is_same_range(Range a, Range b) noexcept:
    return a.umin == b.umin and a.umax == b.umax and a.smin == b.smin and a.smax == b.smax


cdef inline Range united(Range a, Range b) noexcept:
    return Range(min(a.umin, b.umin), max(a.umax, b.umax), min(a.smin, b.smin), max(a.smax, b.smax))


cdef inline void keep_unsigned(Range* r, uint64_t low, uint64_t high) noexcept:
    """A range that would become empty belongs to code that never runs, and is left as it is."""
    if max(r.umin, low) <= min(r.umax, high):
        r.umin, r.umax = max(r.umin, low), min(r.umax, high)


cdef inline void keep_signed(Range* r, int64_t low, int64_t high) noexcept:
    if max(r.smin, low) <= min(r.smax, high):
        r.smin, r.smax = max(r.smin, low), min(r.smax, high)


cdef Range tightened(Range r, uint32_t width) noexcept:
    """Let each reading of the bits narrow the other."""
    if (r.umin ^ r.umax) >> (width - 1) == 0:
        keep_signed(&r, as_signed(r.umin, width), as_signed(r.umax, width))
    if (r.smin < 0) == (r.smax < 0):
        keep_unsigned(&r, r.smin & low_bits(width), r.smax & low_bits(width))
    return r


cdef inline uint64_t magnitude(int64_t number) noexcept:
    return -<uint64_t>number if number < 0 else <uint64_t>number


cdef inline uint64_t ones_up_to(uint64_t bits) noexcept:
    return low_bits(64 - leading_zeros(bits))


cdef uint64_t clamp_unsigned(int scalar, uint64_t a, uint64_t b, uint32_t width, bint* wraps) noexcept:
    """The sum, difference or product, or the nearest number that fits."""
    cdef uint64_t top = low_bits(width)
    if scalar == SUB:
        wraps[0] |= a < b
        return 0 if a < b else a - b
    if (a > top - b) if scalar == ADD else (multiply_high(a, b) or a * b > top):
        wraps[0] = True
        return top
    return a + b if scalar == ADD else a * b


cdef int64_t clamp_signed(int scalar, int64_t a, int64_t b, uint32_t width, bint* wraps) noexcept:
    cdef int64_t top = largest(width), bottom = -top - 1
    cdef bint above, below
    cdef uint64_t size
    if scalar == ADD:
        above, below = b > 0 and a > top - b, b < 0 and a < bottom - b
    elif scalar == SUB:
        above, below = b < 0 and a > top + b, b > 0 and a < bottom + b
    else:
        size = magnitude(a) * magnitude(b)
        size = low_bits(64) if multiply_high(magnitude(a), magnitude(b)) else size
        above = (a < 0) == (b < 0) and size > <uint64_t>top
        below = (a < 0) != (b < 0) and size > magnitude(bottom)
    wraps[0] |= above or below
    if above or below:
        return top if above else bottom
    return a + b if scalar == ADD else a - b if scalar == SUB else a * b


cdef Range arithmetic(int scalar, int flags, Range a, Range b, uint32_t width) noexcept:
    """The corners bound the result only if none of them wraps, or if wrapping gives poison."""
    cdef Range r = full_range(width)
    cdef bint wraps = False
    cdef int64_t low = r.smax, high = r.smin, corner
    cdef int which
    least = clamp_unsigned(scalar, a.umin, b.umax if scalar == SUB else b.umin, width, &wraps)
    most = clamp_unsigned(scalar, a.umax, b.umin if scalar == SUB else b.umax, width, &wraps)
    if not wraps or flags & NUW:
        r.umin, r.umax = least, most
    wraps = False
    for which in range(4):
        corner = clamp_signed(
            scalar, a.smin if which & 1 else a.smax, b.smin if which & 2 else b.smax, width, &wraps
        )
        low, high = min(low, corner), max(high, corner)
    if not wraps or flags & NSW:
        r.smin, r.smax = low, high
    return r


cdef Range shifted(int scalar, int flags, Range a, Range b, uint32_t width) noexcept:
    cdef Range r = full_range(width)
    if b.umin >= width:
        return r
    cdef uint64_t least = b.umin, most = min(b.umax, <uint64_t>width - 1), one = 1
    if scalar == SHR_U:
        r.umin, r.umax = a.umin >> most, a.umax >> least
    elif scalar == SHR_S:
        r.smin = min(a.smin >> least, a.smin >> most)
        r.smax = max(a.smax >> least, a.smax >> most)
    else:
        factor = Range(one << least, one << most, one << least, one << most)
        product = arithmetic(MUL, flags, a, factor, width)
        r.umin, r.umax = product.umin, product.umax
        if most < width - 1:
            r.smin, r.smax = product.smin, product.smax
    return r


cdef Range divided(int scalar, Range a, Range b, uint32_t width) noexcept:
    cdef Range r = full_range(width)
    cdef int64_t limit, least = max(b.smin, 1)
    if b.umax == 0 or (b.smin == 0 and b.smax == 0):
        return r
    if scalar == DIV_U:
        r.umin, r.umax = a.umin // b.umax, a.umax // max(b.umin, <uint64_t>1)
    elif scalar == REM_U:
        r.umin, r.umax = a.umin if a.umax < b.umin else 0, min(a.umax, b.umax - 1)
    elif scalar == REM_S:
        limit = max(magnitude(b.smin), magnitude(b.smax)) - 1
        r.smin, r.smax = max(min(a.smin, 0), -limit), min(max(a.smax, 0), limit)
    elif b.smin >= 0:  # C's division, which rounds toward zero
        r.smin = min(a.smin // least, a.smin // b.smax)
        r.smax = max(a.smax // least, a.smax // b.smax)
    return r


cdef Range resized(int scalar, Range a, uint32_t source, uint32_t width) noexcept:
    cdef Range r = full_range(width)
    cdef bint is_signed = scalar == SIGN_EXTEND or scalar == RESIZE_S
    if width == source:
        return a
    if width < source or is_signed:
        if r.smin <= a.smin and a.smax <= r.smax:
            r.smin, r.smax = a.smin, a.smax
    if (a.umin >> width == a.umax >> width) if width < source else not is_signed:
        r.umin, r.umax = a.umin & r.umax, a.umax & r.umax
    return r


cdef int negation(int predicate) noexcept:
    if predicate <= NE:
        return predicate ^ 1
    return SLT + SGE - predicate if predicate <= SGE else ULT + UGE - predicate


cdef int mirror(int predicate) noexcept:
    return predicate if predicate <= NE else SLT + ((predicate - SLT) ^ 2)


cdef bint always_holds(int predicate, Range a, Range b) noexcept:
    if predicate == EQ:
        return a.umin == a.umax and b.umin == b.umax and a.umin == b.umin
    if predicate == NE:
        return a.umax < b.umin or b.umax < a.umin or a.smax < b.smin or b.smax < a.smin
    if predicate in (SGT, SGE, UGT, UGE):
        a, b, predicate = b, a, mirror(predicate)
    if predicate <= SLE:
        return a.smax < b.smin or (predicate == SLE and a.smax == b.smin)
    return a.umax < b.umin or (predicate == ULE and a.umax == b.umin)


cdef Range constrained(Range r, int predicate, Range bound, uint32_t width) noexcept:
    """What is left of `r` where `r predicate bound` holds. A bound that wraps narrows nothing."""
    cdef Range full = full_range(width)
    if predicate == EQ:
        keep_unsigned(&r, bound.umin, bound.umax)
        keep_signed(&r, bound.smin, bound.smax)
    elif predicate == NE:
        if bound.umin == bound.umax and r.umin < r.umax and r.smin < r.smax:
            r.umin, r.umax = r.umin + (r.umin == bound.umin), r.umax - (r.umax == bound.umin)
            number = as_signed(bound.umin, width)
            r.smin, r.smax = r.smin + (r.smin == number), r.smax - (r.smax == number)
    elif predicate == SLT or predicate == SLE:
        keep_signed(&r, full.smin, bound.smax - (predicate == SLT))
    elif predicate == SGT or predicate == SGE:
        keep_signed(&r, bound.smin + (predicate == SGT), full.smax)
    elif predicate == ULT or predicate == ULE:
        keep_unsigned(&r, 0, bound.umax - (predicate == ULT))
    else:
        keep_unsigned(&r, bound.umin + (predicate == UGT), full.umax)
    return tightened(r, width)


cdef Range result_range(const Computation* c, Range a, Range b) noexcept:
    """Of an op with one result, whose operands and result are all integers."""
    cdef uint32_t width = c.target.width
    cdef int scalar = c.scalar
    cdef Range r = full_range(width)
    if scalar in (ADD, SUB, MUL):
        r = arithmetic(scalar, c.flags, a, b, width)
    elif scalar in (SHL, SHR_S, SHR_U):
        r = shifted(scalar, c.flags, a, b, width)
    elif scalar in (DIV_S, DIV_U, REM_S, REM_U):
        r = divided(scalar, a, b, width)
    elif scalar in (ZERO_EXTEND, SIGN_EXTEND, TRUNCATE, RESIZE_S, RESIZE_U, BITCAST):
        r = resized(scalar, a, c.source.width, width)
    elif scalar == AND:
        r.umax = min(a.umax, b.umax)
    elif scalar == OR or scalar == XOR:
        r.umin, r.umax = max(a.umin, b.umin) if scalar == OR else 0, ones_up_to(a.umax | b.umax)
    elif scalar == MIN_S or scalar == MAX_S:
        r = united(a, b)
        if scalar == MIN_S:
            r.smax = min(a.smax, b.smax)
        else:
            r.smin = max(a.smin, b.smin)
    elif scalar == MIN_U or scalar == MAX_U:
        r = united(a, b)
        if scalar == MIN_U:
            r.umax = min(a.umax, b.umax)
        else:
            r.umin = max(a.umin, b.umin)
    elif scalar in (COUNT_ONES, LEADING_ZEROS, TRAILING_ZEROS):
        r.umax = min(r.umax, <uint64_t>c.source.width)
    elif scalar == COMPARE and always_holds(c.mode, a, b):
        r = exactly(1, width)
    elif scalar == COMPARE and always_holds(negation(c.mode), a, b):
        r = exactly(0, width)
    return tightened(r, width)
