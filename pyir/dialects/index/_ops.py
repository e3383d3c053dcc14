"""The ops of the index dialect. They fold only if 32 and 64 bits give the same result."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Self, cast

from pyir.dialects._checked import CheckedOp
from pyir.errors import VerificationError
from pyir.ir import (
    ConstantLike,
    IndexType,
    IntegerType,
    Op,
    OpaqueAttr,
    Operation,
    Pure,
    Result,
    Value,
    attribute,
    i1,
    index,
    operand,
    result,
    self_contained,
)
from pyir.scalars import Computes, Predicate, Scalar
from pyir.text import parse_attribute

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter

    _Word = Literal["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]

_WORDS = [each.name.lower() for each in Predicate]


class Constant(Op, name="index.constant", traits=[ConstantLike]):
    """A constant of type `index`: `Constant(42)`."""

    value: int = attribute(index)
    result = result(index)

    syntax = "attr-dict $value"

    def result_names(self) -> str:
        """`idx42`."""
        return f"idx{self.value}"


class BoolConstant(Op, name="index.bool.constant", traits=[ConstantLike]):
    """A constant of type `i1`, which is what a comparison folds to."""

    value: bool
    result = result(i1)

    syntax = "attr-dict $value"

    def result_names(self) -> str:
        """`true` or `false`."""
        return "true" if self.value else "false"


class SizeOf(Op, name="index.sizeof", traits=[Pure]):
    """The number of bits in an `index`. It is not folded, as that depends on the machine."""

    result = result(index)

    syntax = "attr-dict"

    def interpret(self, interpreter: object) -> int:
        """The interpreter's `index` has 64 bits."""
        return 64


class CmpPredicate(OpaqueAttr, name="index"):
    """How `Cmp` compares: `CmpPredicate("slt")` is `#index<cmp_predicate slt>`."""

    __slots__ = ()

    def __new__(cls, word: str) -> Self:
        if word not in _WORDS:
            raise ValueError(f"expected one of {', '.join(_WORDS)}, not {word!r}")
        return cast(Self, parse_attribute(f"#index<cmp_predicate {word}>"))

    @classmethod
    def respell(cls, text: str) -> str:
        """Drop the spaces that are not needed."""
        words = text.partition("<")[2][:-1].split()
        return f"#index<{' '.join(words)}>" if words[:1] == ["cmp_predicate"] else text

    @property
    def word(self) -> str:
        """The predicate, such as `slt`."""
        return self.body.removeprefix("cmp_predicate ")


def _is_predicate(attribute: CmpPredicate) -> bool:
    """A comparison predicate."""
    return attribute.word in _WORDS and attribute.body != attribute.word


class Cmp(Op, name="index.cmp", traits=[Computes(Scalar.COMPARE, portable=True)]):
    """Compares two indices: `Cmp("slt", a, b)`."""

    predicate: CmpPredicate = attribute(name="pred", check=_is_predicate)
    lhs: Value = operand(index)
    rhs: Value = operand(index)
    result = result(i1)

    syntax = "custom<Word>($predicate) `` `(` $lhs `,` $rhs `)` attr-dict"

    def __init__(
        self, predicate: CmpPredicate | _Word, lhs: Value | Operation, rhs: Value | Operation
    ) -> None:
        stored = CmpPredicate(predicate) if isinstance(predicate, str) else predicate
        super().__init__(stored, lhs, rhs)

    @classmethod
    def parse_word(cls, parser: OpParser) -> None:
        """Read the predicate."""
        if (word := parser.keyword()) not in _WORDS:
            raise parser.error(f"expected one of {', '.join(_WORDS)}")
        parser.set("predicate", CmpPredicate(word))

    @self_contained
    def print_word(self, printer: OpPrinter) -> None:
        """Write the predicate."""
        printer.write(self.predicate.word)


class _Cast(CheckedOp):
    input: Value = operand(IntegerType | IndexType)
    result: Result = result(IntegerType | IndexType)

    syntax = "$input attr-dict `:` type($input) `to` type($result)"

    @self_contained
    def verify_op(self) -> None:
        """Check that one of the two types is `index`."""
        if (self.input.type is index) == (self.result.type is index):
            raise VerificationError(
                f"cannot cast '{self.input.type}' to '{self.result.type}': "
                "exactly one must be an index"
            )


class CastS(_Cast, name="index.casts", traits=[Computes(Scalar.RESIZE_S, portable=True)]):
    """Converts between `index` and an integer type: it drops high bits, or copies the sign."""


class CastU(_Cast, name="index.castu", traits=[Computes(Scalar.RESIZE_U, portable=True)]):
    """Converts between `index` and an integer type: it drops high bits, or adds zeros."""


class _Binary(Op):
    lhs: Value = operand(index)
    rhs: Value = operand(index)
    result = result(index)

    syntax = "$lhs `,` $rhs attr-dict"


class Add(_Binary, name="index.add", traits=[Computes(Scalar.ADD, portable=True)]):
    """The sum, which wraps."""


class Sub(_Binary, name="index.sub", traits=[Computes(Scalar.SUB, portable=True)]):
    """The difference, which wraps."""


class Mul(_Binary, name="index.mul", traits=[Computes(Scalar.MUL, portable=True)]):
    """The product, which wraps."""


class DivS(_Binary, name="index.divs", traits=[Computes(Scalar.DIV_S, portable=True)]):
    """The signed quotient, rounded toward zero."""


class DivU(_Binary, name="index.divu", traits=[Computes(Scalar.DIV_U, portable=True)]):
    """The unsigned quotient, rounded down."""


class CeilDivS(_Binary, name="index.ceildivs", traits=[Computes(Scalar.CEIL_DIV_S, portable=True)]):
    """The signed quotient, rounded up."""


class CeilDivU(_Binary, name="index.ceildivu", traits=[Computes(Scalar.CEIL_DIV_U, portable=True)]):
    """The unsigned quotient, rounded up."""


class FloorDivS(
    _Binary, name="index.floordivs", traits=[Computes(Scalar.FLOOR_DIV_S, portable=True)]
):
    """The signed quotient, rounded down."""


class RemS(_Binary, name="index.rems", traits=[Computes(Scalar.REM_S, portable=True)]):
    """The signed remainder, which has the sign of `lhs`."""


class RemU(_Binary, name="index.remu", traits=[Computes(Scalar.REM_U, portable=True)]):
    """The unsigned remainder."""


class MaxS(_Binary, name="index.maxs", traits=[Computes(Scalar.MAX_S, portable=True)]):
    """The larger, as signed numbers."""


class MaxU(_Binary, name="index.maxu", traits=[Computes(Scalar.MAX_U, portable=True)]):
    """The larger, as unsigned numbers."""


class MinS(_Binary, name="index.mins", traits=[Computes(Scalar.MIN_S, portable=True)]):
    """The smaller, as signed numbers."""


class MinU(_Binary, name="index.minu", traits=[Computes(Scalar.MIN_U, portable=True)]):
    """The smaller, as unsigned numbers."""


class Shl(_Binary, name="index.shl", traits=[Computes(Scalar.SHL, portable=True)]):
    """A shift to the left."""


class ShrS(_Binary, name="index.shrs", traits=[Computes(Scalar.SHR_S, portable=True)]):
    """A shift to the right that brings in copies of the sign bit."""


class ShrU(_Binary, name="index.shru", traits=[Computes(Scalar.SHR_U, portable=True)]):
    """A shift to the right that brings in zeros."""


class And(_Binary, name="index.and", traits=[Computes(Scalar.AND, portable=True)]):
    """Bitwise and."""


class Or(_Binary, name="index.or", traits=[Computes(Scalar.OR, portable=True)]):
    """Bitwise or."""


class XOr(_Binary, name="index.xor", traits=[Computes(Scalar.XOR, portable=True)]):
    """Bitwise exclusive or."""
