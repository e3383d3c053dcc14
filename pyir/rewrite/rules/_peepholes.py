"""The rules that `Optimize` adds: those of LLVM's instcombine that real C programs use most.

Each leads toward one form: constants on the right and outermost, `+` rather than `-` of a constant,
shifts and masks rather than products and quotients, strict comparisons, narrow operations, and
unsigned ones where the sign is known. A rule that builds two ops needs `one_use` of a second.
"""

from __future__ import annotations

from collections.abc import Iterator

from pyir.rewrite.rules._rule import Rule, RuleSet
from pyir.rewrite.rules._terms import (
    Predicates,
    Term,
    compare,
    div_s,
    div_u,
    max_s,
    max_u,
    min_s,
    min_u,
    one_use,
    rem_s,
    rem_u,
    resize_s,
    resize_u,
    select,
    shl,
    shr_s,
    shr_u,
    sign_bits,
    sign_extend,
    term,
    trailing_zeros,
    truncate,
    width,
    zero_extend,
)
from pyir.rewrite.rules._vocabulary import (
    EXACT,
    NNEG,
    NSW,
    NUW,
    b,
    below,
    c,
    covers,
    d,
    e,
    equality,
    is_power_of_two,
    relation,
    signed_order,
    smallest,
    unsigned_order,
    x,
    x_ones,
    x_zeros,
    y,
    y_ones,
    y_zeros,
    z,
)
from pyir.scalars import Scalar

_BITWISE = (Scalar.AND, Scalar.OR, Scalar.XOR)
_RING = (Scalar.ADD, Scalar.SUB, Scalar.MUL, *_BITWISE)  # low bits depend on no higher ones
_EXTENSIONS = (zero_extend, sign_extend)


def _all_bits(narrow: Term, wide: Term) -> Term:
    """A mask of the type of `wide`, with as many low bits as `narrow` has."""
    return shr_u(-1, width(wide) - width(narrow)).like(wide)


@RuleSet
def simplify_sums() -> Iterator[Rule]:
    """Cancel terms and negations."""
    yield Rule(x - c, (x + -c).keeping(NSW, when=c != smallest(c)))
    yield Rule(x + x, (x << 1).keeping(NSW | NUW), width(x) > 1)
    yield Rule(x + -y, x - y)
    yield Rule(x - -y, x + y)
    yield Rule(-(difference := x - y), y - x, one_use(difference))
    yield Rule(x - (x + y), -y)
    yield Rule((x + y) - (x + z), y - z)
    yield Rule((x - y) + (y - z), x - z)
    yield Rule((x - y) - (x - z), z - y)
    yield Rule((x - z) - (y - z), x - y)
    yield Rule(~x + c, (c - 1) - x)
    yield Rule(c - ~x, x + (c + 1))
    yield Rule(~(x + c), ~c - x)
    yield Rule(~(c - x), x + ~c)
    yield Rule(-1 - x, ~x)
    yield Rule(-zero_extend(b), sign_extend(b), width(b) == 1)
    yield Rule(x - (x & c), x & ~c)
    yield Rule(x * c + x, x * (c + 1))
    yield Rule(x * c + x * d, x * (c + d))


@RuleSet
def gather_constants() -> Iterator[Rule]:
    """Two constants that another operand keeps apart become one."""
    for operation in (Scalar.ADD, Scalar.MUL, *_BITWISE):
        left, right = term(operation, x, c), term(operation, y, d)
        middle = term(operation, left, y)
        gathered = term(operation, term(operation, x, y), term(operation, c, d))
        yield Rule(term(operation, left, right), gathered, one_use(left) & one_use(right))
        yield Rule(term(operation, middle, d), gathered, one_use(left) & one_use(middle))
    left, right = x + c, y + d
    yield Rule(left - right, (x - y) + (c - d), one_use(left) & one_use(right))
    for middle, plain in (
        (left - y, (x - y) + (d + c)),
        (y - left, (y - x) + (d - c)),
        (left * e, x * e + (c * e + d)),
        (left << e, (x << e) + ((c << e) + d)),
    ):
        yield Rule(middle + d, plain, one_use(left) & one_use(middle))
    for extend, flag in ((sign_extend, NSW), (zero_extend, NUW)):
        middle = extend(left.having(flag))
        yield Rule(middle + d, extend(x) + (extend(c) + d), one_use(middle))


@RuleSet
def drop_unwanted_masks() -> Iterator[Rule]:
    """A mask is not needed if all the bits that it clears are dropped one op later."""
    masked, reach = x & c, shr_u(-1, term(Scalar.LEADING_ZEROS, d))
    for operation in (*_RING, Scalar.SHL):
        middle, plain = term(operation, masked, y), term(operation, x, y)
        wanted = d if operation in _BITWISE else reach
        yield Rule(middle & d, plain & d, one_use(middle) & covers(c, wanted))
        low = truncate(middle)
        yield Rule(low, truncate(plain), one_use(middle) & (truncate(c).like(low) == -1))


@RuleSet
def reduce_strength() -> Iterator[Rule]:
    """Multiply and divide by powers of two with shifts and masks, and without signs if possible."""
    power, log = is_power_of_two(c), trailing_zeros(c)
    yield Rule(x * -1, (-x).keeping(NSW), width(x) > 1)
    yield Rule(x * c, (x << log).keeping(NUW).keeping(NSW, when=c > 0), power)
    yield Rule(x * (1 << y), x << y)
    yield Rule((x << c) * d, x * (d << c))
    yield Rule((x * c) << d, x * (c << d))
    yield Rule(div_u(x, c), shr_u(x, log).keeping(EXACT), power)
    yield Rule(div_u(x, 1 << y), shr_u(x, y))
    yield Rule(div_u(div_u(x, c), d), div_u(x, (c * d).having(NUW)))
    yield Rule(div_s(x, c).having(EXACT), (x >> log).having(EXACT), power & (c > 0))
    yield Rule(div_s(x, -1), (-x).having(NSW))
    yield Rule(div_s(x, y), div_u(x, y).keeping(EXACT), (y_zeros < 0) & (x_zeros < 0))
    yield Rule(rem_s(x, y), rem_u(x, y), (y_zeros < 0) & (x_zeros < 0))
    yield Rule(rem_u(x, c), x & c - 1, power)
    yield Rule(rem_u(x, bit := 1 << y), x & bit + -1)
    yield Rule(rem_u(x, c), x, below(~x_zeros, c))
    for divide in (div_s, div_u):
        yield Rule(divide(x, y).having(EXACT) * y, x)


@RuleSet
def simplify_masks() -> Iterator[Rule]:
    """Merge masks, and drop what sets or clears only bits that are known or not wanted."""
    for bitwise in _BITWISE:
        yield Rule(term(bitwise, term(bitwise, x, c), d), term(bitwise, x, term(bitwise, c, d)))
    yield Rule(x & c, x, covers(x_zeros, ~c))
    yield Rule(x & c, x_ones & c, covers(x_zeros | x_ones, c))
    yield Rule(x | c, x, covers(x_ones, c))
    yield Rule(x | c, c, covers(c, ~x_zeros))
    yield Rule(x & (x | y), x)
    yield Rule(x | x & y, x)
    yield Rule((x | y) & c, x & c, covers(y_zeros, c))
    yield Rule((x ^ y) & c, x & c, covers(y_zeros, c))
    reach = shr_u(-1, term(Scalar.LEADING_ZEROS, c))
    yield Rule((x + y) & c, x & c, covers(y_zeros, reach))
    yield Rule(x & c | d, x | d, c | d == -1)
    yield Rule(x & c | x & d, x & (c | d))
    yield Rule((x >> d) & c, shr_u(x, d) & c, covers(shr_u(-1, d), c))
    yield Rule(
        (set_ := x | c) & d, x & (d & ~c) | c & d, one_use(set_) & (c & d != 0) & (c | d != c)
    )
    yield Rule((left := ~x) & (right := ~y), ~(x | y), one_use(left) & one_use(right))
    yield Rule(left | right, ~(x & y), one_use(left) & one_use(right))
    yield Rule(~x ^ ~y, x ^ y)


@RuleSet
def merge_shifts() -> Iterator[Rule]:
    """Two shifts are one, or a mask."""
    both = below(c, width(x)) & below(d, width(x))
    total = (c + d).having(NUW)
    is_short = below(total, width(x))
    for shift, flags in ((shl, NSW | NUW), (shr_u, EXACT), (shr_s, EXACT)):
        yield Rule(shift(0, x), 0)
        yield Rule(shift(shift(x, c), d), shift(x, total).keeping(flags), both & is_short)
    for shift in (shl, shr_u):
        yield Rule(shift(shift(x, c), d), 0, both & ~is_short)
    yield Rule(shr_u((x << y).having(NUW), y), x)
    yield Rule((x << y).having(NSW) >> y, x)
    yield Rule((x << c) >> c, x, below(c, sign_bits(x)))
    yield Rule(shr_u(x << c, c), x & shr_u(-1, c))
    for right in (shr_u, shr_s):
        exact = right(x, c).having(EXACT)
        yield Rule(right(x, y).having(EXACT) << y, x)
        yield Rule(exact << d, x << d - c, both & below(c, d))
        yield Rule(exact << d, right(x, c - d).having(EXACT), both & below(d, c))
        yield Rule(right(x, c) << c, x & -1 << c)
    yield Rule(x >> y, shr_u(x, y).keeping(EXACT), x_zeros < 0)
    yield Rule(shr_u(x, c), 0, shr_u(~x_zeros, c) == 0)
    yield Rule(shr_u(x >> y, width(x) - 1), shr_u(x, width(x) - 1))
    yield Rule(shr_u(x | y, c), shr_u(x, c), shr_u(~y_zeros, c) == 0)
    yield Rule(shr_u(x & d, c), shr_u(x, c), shr_u(~d, c) == 0)
    yield Rule((x & d) << c, x << c, ~d << c == 0)


@RuleSet
def simplify_casts() -> Iterator[Rule]:
    """Undo a truncation that lost nothing, and extend with zeros where the sign is known."""
    short = truncate(x)
    yield Rule(zero_extend(short.having(NUW)), resize_u(x))
    yield Rule(sign_extend(short.having(NSW)), resize_s(x))
    yield Rule(zero_extend(short), resize_u(x), covers(x_zeros, ~_all_bits(short, x)))
    yield Rule(sign_extend(short), resize_s(x), sign_bits(x) > width(x) - width(short))
    yield Rule(zero_extend(short), x & _all_bits(short, x))
    wide = zero_extend(short)
    yield Rule(wide, resize_u(x).like(wide) & _all_bits(short, wide), one_use(short))
    yield Rule(zero_extend(short & c), x & zero_extend(c))
    yield Rule(sign_extend(x), zero_extend(x).having(NNEG), x_zeros < 0)
    yield Rule(sign_extend(x) & c, zero_extend(x) & c, covers(_all_bits(x, c), c))
    for operation, neutral in ((Scalar.AND, -1), (Scalar.OR, 0), (Scalar.XOR, 0), (Scalar.ADD, 0)):
        low = truncate(term(operation, x, c))
        yield Rule(low, truncate(x), truncate(c).like(low) == neutral)
    low = truncate(x | y)
    yield Rule(low, truncate(x), truncate(y_zeros).like(low) == -1)
    yield Rule(short, truncate(x_ones), truncate(x_zeros | x_ones).like(short) == -1)


@RuleSet
def narrow_operations() -> Iterator[Rule]:
    """Compute in the type that the operands came from, or that the result goes to."""
    for operation in _RING:
        for extend in _EXTENSIONS:
            wide = term(operation, extend(x), y)
            yield Rule(truncate(wide), term(operation, x, truncate(y)), one_use(wide))
    for extend in _EXTENSIONS:
        wide = y - extend(x)
        yield Rule(truncate(wide), truncate(y) - x, one_use(wide))
        wide = extend(x) << c
        yield Rule(truncate(wide), x << truncate(c), one_use(wide) & below(c, width(x)))
    for extend, shift in ((zero_extend, shr_u), (sign_extend, shr_s)):
        yield Rule(truncate(shift(extend(x), c)), shift(x, truncate(c)), below(c, width(x)))
    for extend in _EXTENSIONS:
        yield Rule(truncate(extend(x) + c), x + truncate(c))
    wide = zero_extend(x)
    yield Rule(wide & c, zero_extend(x & truncate(c)), one_use(wide))
    is_small = one_use(wide) & covers(_all_bits(x, c), c)
    for operation in (Scalar.OR, Scalar.XOR, Scalar.DIV_U, Scalar.REM_U):
        yield Rule(term(operation, wide, c), zero_extend(term(operation, x, truncate(c))), is_small)
    yield Rule(
        shr_u(wide, c), zero_extend(shr_u(x, truncate(c))), one_use(wide) & below(c, width(x))
    )


@RuleSet
def decide_comparisons() -> Iterator[Rule]:
    """A comparison is decided if the known bits allow only one answer."""
    clash = x_ones & y_zeros | x_zeros & y_ones != 0
    yield Rule(compare(equality, x, y), compare(equality, 0, 1), (y_zeros | y_ones != 0) & clash)
    sign = smallest(x)
    for order, least, greatest in (
        (unsigned_order, x_ones, ~x_zeros),
        (signed_order, x_ones | sign & ~x_zeros, ~x_zeros & (x_ones | ~sign)),
    ):
        answer = compare(order, least, c)
        yield Rule(compare(order, x, c), answer, answer == compare(order, greatest, c))
    for order, flag in ((signed_order, NSW), (unsigned_order, NUW)):
        yield Rule(compare(order, (x + y).having(flag), x), compare(order, y, 0))


@RuleSet
def simplify_comparisons() -> Iterator[Rule]:
    """Compare strictly, and move what is done to one side over to the constant on the other."""
    is_wide = width(x) > 1
    for sign, flag in (("s", NSW), ("u", NUW)):
        yield Rule(
            compare(f"{sign}le", x, c), compare(f"{sign}lt", x, (c + 1).having(flag)), is_wide
        )
        yield Rule(
            compare(f"{sign}ge", x, c), compare(f"{sign}gt", x, (c - 1).having(flag)), is_wide
        )
    yield Rule(compare("ult", x, 1), x == 0)
    yield Rule(compare("ugt", x, 0), x != 0)
    yield Rule(b == 0, ~b)
    yield Rule(b != 1, ~b)
    yield Rule(compare(equality, x ^ c, d), compare(equality, x, c ^ d))
    yield Rule(compare(equality, c - x, d), compare(equality, x, c - d))
    offset = x + c
    yield Rule(compare(equality, offset, d), compare(equality, x, d - c), one_use(offset))
    yield Rule(compare(equality, x ^ y, 0), compare(equality, x, y))
    yield Rule(compare(equality, x - y, 0), compare(equality, x, y))
    yield Rule(compare(equality, x + y, x), compare(equality, y, 0))
    yield Rule(compare(equality, x + y, x + z), compare(equality, y, z))
    for order, flag in ((signed_order, NSW), (unsigned_order, NUW)):
        exact = (x + c).having(flag)
        yield Rule(
            compare(order, exact, d), compare(order, x, (d - c).having(flag)), one_use(exact)
        )
        yield Rule(compare(order, (x + y).having(flag), (x + z).having(flag)), compare(order, y, z))
    gap = (x - y).having(NSW)
    yield Rule(compare(signed_order, gap, 0), compare(signed_order, x, y), one_use(gap))
    yield Rule(gap > -1, x >= y, one_use(gap) & is_wide)
    yield Rule(gap < 1, x <= y, one_use(gap) & is_wide)
    bits = x & c
    yield Rule(compare(equality, bits, c), compare(equality.negated, bits, 0), is_power_of_two(c))
    yield Rule(x & smallest(x) != 0, x < 0)
    yield Rule(x & smallest(x) == 0, x > -1)
    rest = rem_s(x, c)
    even = compare(equality, x & c - 1, 0)
    yield Rule(compare(equality, rest, 0), even, is_power_of_two(c) & one_use(rest))
    shifted = shr_u(x, d) & c
    unshifted = compare(equality, x & (c << d).having(NUW), (e << d).having(NUW))
    yield Rule(compare(equality, shifted, e), unshifted, one_use(shifted))
    for lossless in (shr_u(x, y).having(EXACT), (x >> y).having(EXACT), (x << y).having(NSW)):
        yield Rule(compare(equality, lossless, 0), compare(equality, x, 0))
    yield Rule(zero_extend(x != 0), resize_u(x), x_zeros | 1 == -1)


@RuleSet
def compare_narrow() -> Iterator[Rule]:
    """Compare numbers as they were before they were extended."""
    short = truncate(c).like(x)
    yield Rule(
        compare(relation, zero_extend(x), c),
        compare(relation.unsigned, x, short),
        zero_extend(short) == c,
    )
    yield Rule(
        compare(relation, sign_extend(x), c), compare(relation, x, short), sign_extend(short) == c
    )
    yield Rule(compare(relation, zero_extend(x), zero_extend(y)), compare(relation.unsigned, x, y))
    yield Rule(compare(relation, sign_extend(x), sign_extend(y)), compare(relation, x, y))


@RuleSet
def merge_comparisons() -> Iterator[Rule]:
    """Two tests of one number against bounds are one test of its distance from the lower."""
    for less, greater in (("slt", "sgt"), ("ult", "ugt")):
        low, high = compare(greater, x, c), compare(less, x, d)
        is_ordered = compare(less, c, d) & one_use(low) & one_use(high)
        for both in (low & high, select(low, high, 0), select(high, low, 0)):
            yield Rule(both, below(x + ~c, d + ~c), is_ordered)
        low, high = compare(less, x, c), compare(greater, x, d)
        is_ordered = compare(less, c, d) & one_use(low) & one_use(high)
        for either in (low | high, select(low, 1, high), select(high, 1, low)):
            yield Rule(either, below(d - c, x + -c), is_ordered)
    for join, first, second in ((Scalar.OR, x == c, x == d), (Scalar.AND, x != c, x != d)):
        is_next = (d == c + 1) & one_use(first) & one_use(second)
        near = compare("ult", x + -c, 2) if join is Scalar.OR else compare("ugt", x + -c, 1)
        yield Rule(term(join, first, second), near, is_next)
        for one, other in ((first, second), (second, first)):
            lazy = select(one, 1, other) if join is Scalar.OR else select(one, other, 0)
            yield Rule(lazy, near, is_next)
    yield Rule((x == 0) & (y == 0), x | y == 0)
    yield Rule((x != 0) | (y != 0), x | y != 0)


@RuleSet
def simplify_selects() -> Iterator[Rule]:
    """Do to two constants what is done to a choice between them, and name minima and maxima."""
    choice = select(b, c, d)
    yield Rule(
        compare(relation, choice, e), select(b, compare(relation, c, e), compare(relation, d, e))
    )
    for operation in (*_RING, Scalar.SHL, Scalar.SHR_U):
        chosen = select(b, term(operation, c, e), term(operation, d, e))
        yield Rule(term(operation, choice, e), chosen, one_use(choice))
    for cast in (*_EXTENSIONS, truncate):
        yield Rule(cast(choice), select(b, cast(c), cast(d)), one_use(choice))
    yield Rule(select(b, -1, 0), sign_extend(b))
    yield Rule(select(x == c, c, x), x)
    yield Rule(select(x != c, x, c), x)
    for less, least, greatest in (("slt sle", min_s, max_s), ("ult ule", min_u, max_u)):
        test = compare(Predicates(less), x, y)
        yield Rule(select(test, x, y), least(x, y), width(x) > 0)
        yield Rule(select(test, y, x), greatest(x, y), width(x) > 0)
    yield Rule(select(x < 0, -x, x), term(Scalar.ABS, x))
    yield Rule(select(x > -1, x, -x), term(Scalar.ABS, x))


PEEPHOLES = tuple(each for each in list(globals().values()) if isinstance(each, RuleSet))
