# The operations on `f32` and `f64`. An `f32` is computed as a double and rounded, which is exact
# for arithmetic, as a double has more than twice its precision. NaNs are chosen as LLVM's constant
# folder chooses them, whatever the processor does.

ctypedef double (*DoubleFunction)(double) noexcept nogil
ctypedef float (*SingleFunction)(float) noexcept nogil


cdef double rsqrt(double x) noexcept nogil:
    return 1 / math.sqrt(x)

cdef float rsqrtf(float x) noexcept nogil:
    return <float>1 / math.sqrtf(x)

cdef double exp10(double x) noexcept nogil:
    return math.pow(10, x)

cdef float exp10f(float x) noexcept nogil:
    return math.powf(10, x)


# From FLOOR to ATANH.
cdef DoubleFunction[30] DOUBLE_FUNCTIONS = [
    math.floor, math.ceil, math.round, math.rint, math.trunc, math.sqrt, rsqrt, math.cbrt, math.exp,
    math.exp2, exp10, math.expm1, math.log, math.log2, math.log10, math.log1p, math.erf, math.erfc,
    math.sin, math.cos, math.tan, math.asin, math.acos, math.atan, math.sinh, math.cosh, math.tanh,
    math.asinh, math.acosh, math.atanh,
]
cdef SingleFunction[30] SINGLE_FUNCTIONS = [
    math.floorf, math.ceilf, math.roundf, math.rintf, math.truncf, math.sqrtf, rsqrtf, math.cbrtf,
    math.expf, math.exp2f, exp10f, math.expm1f, math.logf, math.log2f, math.log10f, math.log1pf,
    math.erff, math.erfcf, math.sinf, math.cosf, math.tanf, math.asinf, math.acosf, math.atanf,
    math.sinhf, math.coshf, math.tanhf, math.asinhf, math.acoshf, math.atanhf,
]
# For each FloatPredicate, whether it holds if less (1), equal (2), greater (4) or unordered (8).
cdef const char* TRUTH_TABLES = b"\x00\x02\x04\x06\x01\x03\x05\x07\x0a\x0c\x0e\x09\x0b\x0d\x08\x0f"


cdef inline double decode_float(uint64_t bits, uint8_t kind) noexcept:
    cdef double wide = 0
    cdef float narrow = 0
    cdef uint32_t low = <uint32_t>bits
    memcpy(&wide, &bits, 8)
    memcpy(&narrow, &low, 4)
    return wide if kind == FLOAT64 else narrow


cdef inline uint64_t encode_float(double number, uint8_t kind) noexcept:
    cdef uint64_t bits = 0
    cdef uint32_t low = 0
    cdef float narrow = <float>number
    memcpy(&bits, &number, 8)
    memcpy(&low, &narrow, 4)
    return bits if kind == FLOAT64 else low


cdef inline uint64_t quiet_nan(uint8_t kind) noexcept:
    return 0x7FF8000000000000ULL if kind == FLOAT64 else 0x7FC00000ULL


cdef uint64_t chosen_nan(const Computation* c, const uint64_t* given) noexcept:
    cdef uint32_t index
    for index in range(1 if c.scalar == FPOWER_INTEGER else c.operand_count):
        if math.isnan(decode_float(given[index], c.source.kind)):
            return given[index] | quiet_nan(c.source.kind)
    return quiet_nan(c.source.kind)


cdef uint64_t convert_float(const Computation* c, uint64_t bits) noexcept:
    cdef double number = decode_float(bits, c.source.kind)
    cdef uint64_t result = encode_float(number, c.target.kind), sign = bits >> (c.source.width - 1)
    cdef double rounded = math.fabs(decode_float(result, c.target.kind)), size = math.fabs(number)
    if math.isnan(number) and c.source.kind != c.target.kind:
        bits = (bits & low_bits(23)) << 29 if c.source.kind == FLOAT32 else bits >> 29 & low_bits(23)
        return sign << (c.target.width - 1) | quiet_nan(c.target.kind) | bits
    if c.mode == TO_NEAREST_EVEN or not (rounded < size or rounded > size):
        return result
    if c.mode == TO_NEAREST_AWAY:
        return result + (
            rounded < size
            and size - rounded == math.fabs(decode_float(result + 1, c.target.kind)) - size
        )
    if c.mode == (DOWNWARD if sign else UPWARD):
        return result + (rounded < size)
    return result - (rounded > size)


cdef Outcome convert_number(const Computation* c, uint64_t bits, uint64_t* result) noexcept:
    cdef int64_t signed_number = as_signed(bits, c.source.width)
    cdef bint is_signed = c.scalar == SIGNED_TO_FLOAT or c.scalar == FLOAT_TO_SIGNED
    cdef double number, limit
    if c.scalar <= UNSIGNED_TO_FLOAT:
        if c.target.kind == FLOAT32:  # by way of a double, it would round twice
            number = <float>signed_number if is_signed else <float>bits
        else:
            number = <double>signed_number if is_signed else <double>bits
        result[0] = encode_float(number, c.target.kind)
        return NEGATIVE_OPERAND if c.flags & NNEG and signed_number < 0 else VALUE
    number = math.trunc(decode_float(bits, c.source.kind))
    limit, result[0] = math.ldexp(1, c.target.width - is_signed), 0
    if not (-limit if is_signed else 0) <= number < limit:
        return OUT_OF_RANGE
    result[0] = <uint64_t><int64_t>number if is_signed else <uint64_t>number
    result[0] &= low_bits(c.target.width)
    return VALUE


cdef inline bint classify(const Computation* c, double x, double y) noexcept:
    if c.scalar == FCOMPARE:
        return TRUTH_TABLES[c.mode & 15] & (1 if x < y else 2 if x == y else 4 if x > y else 8) != 0
    if c.scalar == IS_NAN:
        return x != x
    if c.scalar == IS_INFINITE:
        return math.isinf(x) != 0
    if c.scalar == IS_FINITE:
        return math.isfinite(x) != 0
    return (math.isnormal(x) if c.source.kind == FLOAT64 else math.isnormal(<float>x)) != 0


cdef inline double extremum(double x, double y, bint is_maximum) noexcept:
    """NaN if either is. -0.0 is less than 0.0."""
    if x != x or y != y:
        return x + y
    return y if (x < y or (x == y and math.signbit(x) != 0)) == is_maximum else x


cdef inline double apply_function(int scalar, double x, bint is_single) noexcept:
    if is_single:
        return SINGLE_FUNCTIONS[scalar - FLOOR](<float>x)
    return DOUBLE_FUNCTIONS[scalar - FLOOR](x)


cdef inline double compute_float(
    const Computation* c, const uint64_t* given, double x, double y, double z
) noexcept:
    cdef Scalar scalar = <Scalar>c.scalar
    cdef bint is_single = c.source.kind == FLOAT32
    if scalar == FADD:
        return x + y
    elif scalar == FSUB:
        return x - y
    elif scalar == FMUL:
        return x * y
    elif scalar == FDIV:
        return x / y
    elif scalar == FREM:
        return math.fmod(x, y)
    elif scalar in (MINIMUM, MAXIMUM, MIN_NUMBER, MAX_NUMBER):
        return extremum(x, y, scalar == MAXIMUM or scalar == MAX_NUMBER)
    elif scalar == CLAMP:
        return extremum(extremum(x, z, False), y, True)
    elif scalar == FMA:
        return math.fmaf(x, y, z) if is_single else math.fma(x, y, z)
    elif scalar == ATAN2:
        return math.atan2f(x, y) if is_single else math.atan2(x, y)
    elif scalar == FPOWER:
        return math.powf(x, y) if is_single else math.pow(x, y)
    elif scalar == FPOWER_INTEGER:
        y = math.pow(math.fabs(x), <double>as_signed(given[1], c.exponent_width))
        return math.copysign(y, x) if given[1] & 1 else y
    return apply_function(SIN if scalar == SIN_COS else scalar, x, is_single)


cdef Outcome broken_promise(uint32_t flags, double x, double y, double z, double result) noexcept:
    if flags & NNAN and (x != x or y != y or z != z or result != result):
        return NAN_MET
    if flags & NINF and (math.isinf(x) or math.isinf(y) or math.isinf(z) or math.isinf(result)):
        return INFINITY_MET
    return VALUE


cdef Outcome evaluate_floats(const Computation* c, const uint64_t* given, uint64_t* results) noexcept:
    cdef int scalar = c.scalar
    cdef uint8_t kind = c.source.kind
    cdef uint64_t sign = <uint64_t>1 << (c.source.width - 1)
    cdef double x = decode_float(given[0], kind), y = 0, z = 0, result
    if scalar <= FLOAT_TO_UNSIGNED:
        return convert_number(c, given[0], results)
    if c.operand_count > 1 and scalar != FPOWER_INTEGER:
        y = decode_float(given[1], kind)
        z = decode_float(given[2], kind) if c.operand_count > 2 else 0
    if scalar <= FLOAT_TRUNCATE:
        results[0] = convert_float(c, given[0])
    elif scalar <= IS_NORMAL:
        results[0] = classify(c, x, y)
    elif scalar == FNEG:
        results[0] = given[0] ^ sign
    elif scalar <= COPY_SIGN:
        results[0] = given[0] & ~sign | (given[1] & sign if scalar == COPY_SIGN else 0)
    elif (scalar == MIN_NUMBER or scalar == MAX_NUMBER) and (x != x or y != y):
        results[0] = given[0] if y != y else given[1]
    else:
        result = compute_float(c, given, x, y, z)
        results[0] = encode_float(result, kind) if result == result else chosen_nan(c, given)
        if scalar == SIN_COS:
            results[1] = results[0]
            if result == result:
                results[1] = encode_float(apply_function(COS, x, kind == FLOAT32), kind)
        elif scalar == CLAMP and y > z:
            return EMPTY_RANGE
    if not c.flags & (NNAN | NINF):
        return VALUE
    result = 0 if c.target.kind == INTEGER else decode_float(results[0], c.target.kind)
    return broken_promise(c.flags, x, y, z, result)
