# The operations on integers of 1 to 64 bits.

cdef uint64_t high_half(uint64_t a, uint64_t b, uint32_t width, bint is_signed) noexcept:
    """The bits of the full product above the low `width`."""
    cdef uint64_t high = multiply_high(a, b)
    if width < 64:
        high = high << (64 - width) | a * b >> width
    if is_signed:
        high -= (a >> (width - 1)) * b + (b >> (width - 1)) * a
    return high & low_bits(width)


cdef inline bint wraps(int scalar, uint64_t a, uint64_t b, uint32_t width, bint is_signed) noexcept:
    """For ADD, SUB or MUL."""
    cdef uint64_t mask = low_bits(width)
    if scalar == ADD:
        return (~(a ^ b) & (a ^ (a + b))) >> (width - 1) & 1 if is_signed else (a + b) & mask < a
    if scalar == SUB:
        return ((a ^ b) & (a ^ (a - b))) >> (width - 1) & 1 if is_signed else a < b
    if is_signed and a * b >> (width - 1) & 1:
        return high_half(a, b, width, True) != mask
    return high_half(a, b, width, is_signed) != 0


cdef inline Outcome wrapping(
    int scalar, uint32_t flags, uint64_t a, uint64_t b, uint32_t width
) noexcept:
    if flags & NSW and wraps(scalar, a, b, width, True):
        return SIGNED_WRAP
    return UNSIGNED_WRAP if flags & NUW and wraps(scalar, a, b, width, False) else VALUE


cdef inline Outcome shift(const Computation* c, uint64_t a, uint64_t b, uint64_t* result) noexcept:
    cdef uint32_t width = c.source.width
    result[0] = 0
    if b >= width:
        return WIDE_SHIFT
    if c.scalar != SHL:
        result[0] = a >> b if c.scalar == SHR_U else (as_signed(a, width) >> b) & low_bits(width)
        return INEXACT if c.flags & EXACT and a & low_bits(b) else VALUE
    result[0] = (a << b) & low_bits(width)
    if c.flags & NSW and as_signed(result[0], width) >> b != as_signed(a, width):
        return SIGNED_WRAP
    return UNSIGNED_WRAP if c.flags & NUW and result[0] >> b != a else VALUE


cdef inline Outcome divide(const Computation* c, uint64_t a, uint64_t b, uint64_t* result) noexcept:
    cdef uint32_t width = c.source.width
    cdef uint64_t quotient, rest
    cdef bint is_negative = (a ^ b) >> (width - 1)
    result[0] = 0
    if not b:
        return DIVISION_BY_ZERO
    if c.scalar >= DIV_U:
        quotient, rest, is_negative = a // b, a % b, False
    elif b == low_bits(width) and a == <uint64_t>1 << (width - 1):
        return VALUE if c.scalar == REM_S else DIVISION_OVERFLOW
    else:
        quotient = as_signed(a, width) // as_signed(b, width)
        rest = as_signed(a, width) % as_signed(b, width)
    if c.scalar == REM_S or c.scalar == REM_U:
        quotient = rest
    elif rest and c.scalar == FLOOR_DIV_S:
        quotient -= is_negative
    elif rest and (c.scalar == CEIL_DIV_S or c.scalar == CEIL_DIV_U):
        quotient += not is_negative
    result[0] = quotient & low_bits(width)
    return INEXACT if rest and c.flags & EXACT else VALUE


cdef Outcome power(uint64_t base, uint64_t exponent, uint32_t width, uint64_t* result) noexcept:
    result[0] = 0
    if as_signed(exponent, width) < 0 and base != 1 and base != low_bits(width):
        return VALUE if base else ZERO_OPERAND
    result[0] = 1
    while exponent:
        result[0] = result[0] * (base if exponent & 1 else 1) & low_bits(width)
        base, exponent = base * base, exponent >> 1
    return VALUE


cdef uint64_t reverse(uint64_t bits, uint32_t width, uint32_t unit) noexcept:
    cdef uint64_t result = 0
    for _ in range(width // unit):
        result, bits = result << unit | bits & low_bits(unit), bits >> unit
    return result


cdef Outcome evaluate_rare(const Computation* c, const uint64_t* given, uint64_t* results) noexcept:
    cdef uint32_t width = c.source.width
    cdef uint64_t a = given[0], b = given[1] if c.operand_count > 1 else 0, result, amount
    cdef uint64_t smallest = <uint64_t>1 << (width - 1)
    cdef int scalar = c.scalar, basic
    cdef bint is_signed
    cdef Outcome outcome = VALUE
    if scalar <= SUB_SATURATING_U:
        basic = ADD if scalar <= ADD_SATURATING_U else SUB
        is_signed = scalar == ADD_SATURATING_S or scalar == SUB_SATURATING_S
        result = a + b if basic == ADD else a - b
        if wraps(basic, a, b, width, is_signed):
            result = smallest - (a < smallest) if is_signed else -<int64_t>(basic == ADD)
    elif scalar == POWER:
        return power(a, b, width, results)
    elif scalar == ABS:
        result = -a if a >= smallest else a
        outcome = SIGNED_WRAP if c.flags & NSW and a == smallest else VALUE
    elif scalar == COUNT_ONES:
        result = count_ones(a)
    elif scalar <= TRAILING_ZEROS:
        result = width
        if a:
            result = leading_zeros(a) - (64 - width) if scalar == LEADING_ZEROS else trailing_zeros(a)
        outcome = ZERO_OPERAND if c.flags & NONZERO and not a else VALUE
    elif scalar <= REVERSE_BITS:
        result = reverse(a, width, 8 if scalar == SWAP_BYTES else 1)
    elif scalar <= FUNNEL_SHR:
        amount = given[2] % width if scalar == FUNNEL_SHL else width - given[2] % width
        result = a if not amount else b if amount == width else a << amount | b >> (width - amount)
    elif scalar <= MUL_OVERFLOW_U:
        basic, is_signed = (scalar - ADD_OVERFLOW_S) // 2, (scalar - ADD_OVERFLOW_S) % 2 == 0
        result = a + b if basic == ADD else a - b if basic == SUB else a * b
        results[1] = wraps(basic, a, b, width, is_signed)
    else:
        result, results[1] = a * b, high_half(a, b, width, scalar == MUL_EXTENDED_S)
    results[0] = result & low_bits(width)
    return outcome


cdef inline Outcome evaluate_integers(
    const Computation* c, const uint64_t* given, uint64_t* results
) noexcept:
    cdef uint32_t width = c.source.width
    cdef uint64_t a = given[0], mask = low_bits(c.target.width)
    cdef Scalar scalar = <Scalar>c.scalar
    if scalar == ADD:
        results[0] = (a + given[1]) & mask
        return wrapping(ADD, c.flags, a, given[1], width)
    elif scalar == SUB:
        results[0] = (a - given[1]) & mask
        return wrapping(SUB, c.flags, a, given[1], width)
    elif scalar == MUL:
        results[0] = a * given[1] & mask
        return wrapping(MUL, c.flags, a, given[1], width)
    elif scalar == AND:
        results[0] = a & given[1]
    elif scalar == OR:
        results[0] = a | given[1]
        return OVERLAP if c.flags & DISJOINT and a & given[1] else VALUE
    elif scalar == XOR:
        results[0] = a ^ given[1]
    elif scalar in (SHL, SHR_S, SHR_U):
        return shift(c, a, given[1], results)
    elif scalar in (MIN_S, MAX_S):
        results[0] = a if holds(SLT, a, given[1], width) == (scalar == MIN_S) else given[1]
    elif scalar in (MIN_U, MAX_U):
        results[0] = a if (a < given[1]) == (scalar == MIN_U) else given[1]
    elif scalar in (DIV_S, CEIL_DIV_S, FLOOR_DIV_S, REM_S, DIV_U, CEIL_DIV_U, REM_U):
        return divide(c, a, given[1], results)
    elif scalar == COMPARE:
        results[0] = holds(c.mode, a, given[1], width)
    elif scalar == SELECT:
        results[0] = given[1] if a else given[2]
    elif scalar in (FREEZE, BITCAST, RESIZE_U, ZERO_EXTEND):
        results[0] = a & mask
        return NEGATIVE_OPERAND if c.flags & NNEG and a >> (width - 1) else VALUE
    elif scalar in (SIGN_EXTEND, RESIZE_S):
        results[0] = as_signed(a, width) & mask
    elif scalar == TRUNCATE:
        results[0] = a & mask
        if c.flags & NSW and as_signed(a, c.target.width) != as_signed(a, width):
            return SIGNED_WRAP
        return UNSIGNED_WRAP if c.flags & NUW and a > mask else VALUE
    else:
        return evaluate_rare(c, given, results)
    return VALUE
