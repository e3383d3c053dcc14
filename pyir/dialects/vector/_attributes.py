"""The enumerations of the vector dialect, and the attributes that hold them."""

from pyir.ir import KeywordEnum, ParametrizedAttr

_BRACKETED = "`<` $value `>`"


class CombiningKind(KeywordEnum):
    """How a reduction combines two elements. All but `ADD` and `MUL` name an arith op."""

    ADD, MUL, MINUI, MINSI, MINNUMF, MAXUI, MAXSI, MAXNUMF = range(8)
    AND, OR, XOR, MINIMUMF, MAXIMUMF = range(8, 13)


class IteratorType(KeywordEnum):
    """Whether a dimension of a `Contract` is kept or is combined."""

    PARALLEL, REDUCTION = range(2)


class Punctuation(KeywordEnum):
    """What `Print` writes after its value: nothing, a new line, a comma or a parenthesis."""

    NO_PUNCTUATION, NEWLINE, COMMA, OPEN, CLOSE = range(5)


class CombiningKindAttr(ParametrizedAttr, name="vector.kind"):
    """`#vector.kind<add>`."""

    value: CombiningKind

    syntax = _BRACKETED


class IteratorTypeAttr(ParametrizedAttr, name="vector.iterator_type"):
    """`#vector.iterator_type<parallel>`."""

    value: IteratorType

    syntax = _BRACKETED


class PunctuationAttr(ParametrizedAttr, name="vector.punctuation"):
    """`#vector.punctuation<comma>`."""

    value: Punctuation

    syntax = _BRACKETED
