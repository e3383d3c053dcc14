"""Rules: rewrites of one line each, which hold for every dialect that states what it computes.

x, y = variables("x y")
cancel = rule(sub(add(x, y), y), x)
"""

from pyir.rewrite._patterns import RewritePattern
from pyir.rewrite.rules._check import Counterexample, check_rule
from pyir.rewrite.rules._rule import Rule, rule
from pyir.rewrite.rules._terms import (
    Predicates,
    Term,
    add,
    compare,
    constants,
    count_ones,
    div_s,
    div_u,
    equal,
    fadd,
    fdiv,
    fmul,
    fneg,
    fsub,
    is_constant,
    is_defined,
    known_ones,
    known_zeros,
    max_s,
    max_u,
    min_s,
    min_u,
    mul,
    not_equal,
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
    sub,
    term,
    trailing_zeros,
    truncate,
    variables,
    width,
    zero_extend,
)

__all__ = ['Predicates', 'Term', 'add', 'compare', 'constants', 'count_ones', 'div_s', 'div_u', 'equal', 'fadd', 'fdiv', 'fmul', 'fneg', 'fsub', 'is_constant', 'is_defined', 'known_ones', 'known_zeros', 'max_s', 'max_u', 'min_s', 'min_u', 'mul', 'not_equal', 'one_use', 'rem_s', 'rem_u', 'resize_s', 'resize_u', 'select', 'shl', 'shr_s', 'shr_u', 'sign_bits', 'sign_extend', 'sub', 'term', 'trailing_zeros', 'truncate', 'variables', 'width', 'zero_extend', 'Counterexample', 'check_rule', 'Rule', 'rule', 'peepholes']


def peepholes() -> list[RewritePattern]:
    """The rules that `Optimize` applies besides those of `Canonicalize`."""
    from pyir.rewrite.rules._peepholes import PEEPHOLES

    return list(PEEPHOLES)
