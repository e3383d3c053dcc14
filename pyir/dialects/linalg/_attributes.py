"""The enumerations of the linalg dialect, and the attributes that hold them."""

from pyir.ir import KeywordEnum, ParametrizedAttr

_BRACKETED = "`<` $value `>`"


class IteratorType(KeywordEnum):
    """Whether a loop's iterations write different elements, or accumulate into the same."""

    PARALLEL, REDUCTION = range(2)


class TypeFn(KeywordEnum):
    """How integers are read when they are converted to the output's element type."""

    CAST_SIGNED, CAST_UNSIGNED = range(2)


class ElementwiseKind(KeywordEnum):
    """What `Elementwise` computes. Those up to `ERF` take one input, and `SELECT` three."""

    EXP, LOG, ABS, CEIL, FLOOR, NEGF, RECIPROCAL, ROUND, SQRT, RSQRT, SQUARE, TANH, ERF = range(13)
    ADD, SUB, MUL, DIV, DIV_UNSIGNED = range(13, 18)
    MAX_SIGNED, MIN_SIGNED, MAX_UNSIGNED, MIN_UNSIGNED, POWF, SELECT = range(18, 24)

    @property
    def arity(self) -> int:
        """The number of inputs."""
        return 1 if self.value < 13 else 2 if self.value < 23 else 3


class WinogradSize(KeywordEnum):
    """The size of an output tile, and then that of the filter."""

    F_2_3 = 0, "F_2_3"
    F_4_3 = 1, "F_4_3"
    F_2_5 = 2, "F_2_5"


class IteratorTypeAttr(ParametrizedAttr, name="linalg.iterator_type"):
    """`#linalg.iterator_type<parallel>`."""

    value: IteratorType

    syntax = _BRACKETED


class TypeFnAttr(ParametrizedAttr, name="linalg.type_fn"):
    """`#linalg.type_fn<cast_signed>`."""

    value: TypeFn

    syntax = _BRACKETED


class ElementwiseKindAttr(ParametrizedAttr, name="linalg.elementwise_kind"):
    """`#linalg.elementwise_kind<add>`."""

    value: ElementwiseKind

    syntax = _BRACKETED
