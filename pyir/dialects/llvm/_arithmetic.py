"""Arithmetic, comparisons and casts."""

from __future__ import annotations

from pyir.dialects.llvm._attributes import (
    Dereferenceable,
    FastMath,
    FloatPredicate,
    IntegerPredicate,
    Overflow,
)
from pyir.dialects.llvm._fields import NO_FAST_MATH
from pyir.dialects.llvm._syntax import QuotedPredicate
from pyir.dialects.llvm._types import (
    PointerType,
    bool_of_shape,
    element_of,
    is_aggregate,
    is_bool_like,
    is_float_like,
    is_integer_like,
    is_llvm_type,
    is_pointer_like,
    is_value_type,
)
from pyir.errors import VerificationError
from pyir.ir import (
    CodeSize,
    Op,
    Pure,
    Result,
    Type,
    UnitAttr,
    Value,
    attribute,
    i32,
    operand,
    result,
    self_contained,
)
from pyir.scalars import Computes, Scalar

_COMPARISON = "custom<Predicate>($predicate) $lhs `,` $rhs attr-dict `:` type($lhs)"
_OVERFLOW = "(`overflow` `` `<` $overflow^ `>`)?"


class _IntegerOp(Op):
    lhs: Value = operand(is_integer_like)
    rhs: Value = operand(like="lhs")
    result = result(like="lhs")

    syntax = "$lhs `,` $rhs attr-dict `:` type($result)"


class _Wrapping(_IntegerOp):
    overflow: Overflow = attribute(i32, name="overflowFlags", default=Overflow.NONE, kw_only=True)

    syntax = f"$lhs `,` $rhs {_OVERFLOW} attr-dict `:` type($result)"


class _Exact(_IntegerOp):
    exact: bool = attribute(UnitAttr, name="isExact", default=False, kw_only=True)

    syntax = "(`exact` $exact^)? $lhs `,` $rhs attr-dict `:` type($result)"


class Add(_Wrapping, name="llvm.add", traits=[Computes(Scalar.ADD, flags="overflow")]):
    """The sum of two integers."""


class Sub(_Wrapping, name="llvm.sub", traits=[Computes(Scalar.SUB, flags="overflow")]):
    """The difference of two integers."""


class Mul(_Wrapping, name="llvm.mul", traits=[Computes(Scalar.MUL, flags="overflow")]):
    """The product of two integers."""


class SDiv(_Exact, name="llvm.sdiv", traits=[Computes(Scalar.DIV_S, exact="exact")]):
    """The signed quotient, rounded toward zero."""


class UDiv(_Exact, name="llvm.udiv", traits=[Computes(Scalar.DIV_U, exact="exact")]):
    """The unsigned quotient."""


class SRem(_IntegerOp, name="llvm.srem", traits=[Computes(Scalar.REM_S)]):
    """The signed remainder, which has the sign of `lhs`."""


class URem(_IntegerOp, name="llvm.urem", traits=[Computes(Scalar.REM_U)]):
    """The unsigned remainder."""


class And(_IntegerOp, name="llvm.and", traits=[Computes(Scalar.AND)]):
    """The bits that both sides have."""


class Or(_IntegerOp, name="llvm.or", traits=[Computes(Scalar.OR, disjoint="disjoint")]):
    """The bits that either side has. With `disjoint`, a bit that both have makes poison."""

    disjoint: bool = attribute(UnitAttr, name="isDisjoint", default=False, kw_only=True)

    syntax = "(`disjoint` $disjoint^)? $lhs `,` $rhs attr-dict `:` type($result)"


class Xor(_IntegerOp, name="llvm.xor", traits=[Computes(Scalar.XOR)]):
    """The bits that exactly one side has."""


class Shl(_Wrapping, name="llvm.shl", traits=[Computes(Scalar.SHL, flags="overflow")]):
    """A shift to the left. A shift by the width or more gives poison."""


class LShr(_Exact, name="llvm.lshr", traits=[Computes(Scalar.SHR_U, exact="exact")]):
    """A shift to the right that brings in zeros."""


class AShr(_Exact, name="llvm.ashr", traits=[Computes(Scalar.SHR_S, exact="exact")]):
    """A shift to the right that keeps the sign."""


class _FloatOp(Op):
    lhs: Value = operand(is_float_like)
    rhs: Value = operand(like="lhs")
    fastmath: FastMath = attribute(name="fastmathFlags", default=NO_FAST_MATH, kw_only=True)
    result = result(like="lhs")

    syntax = "$lhs `,` $rhs attr-dict `:` type($result)"


class FAdd(_FloatOp, name="llvm.fadd", traits=[Computes(Scalar.FADD, flags="fastmath")]):
    """The sum of two floats."""


class FSub(_FloatOp, name="llvm.fsub", traits=[Computes(Scalar.FSUB, flags="fastmath")]):
    """The difference of two floats."""


class FMul(_FloatOp, name="llvm.fmul", traits=[Computes(Scalar.FMUL, flags="fastmath")]):
    """The product of two floats."""


class FDiv(_FloatOp, name="llvm.fdiv", traits=[Computes(Scalar.FDIV, flags="fastmath")]):
    """The quotient of two floats."""


class FRem(_FloatOp, name="llvm.frem", traits=[Computes(Scalar.FREM, flags="fastmath")]):
    """The remainder of two floats, as C's `fmod` gives it."""


class FNeg(Op, name="llvm.fneg", traits=[Computes(Scalar.FNEG, flags="fastmath")]):
    """A float with the other sign."""

    value: Value = operand(is_float_like)
    fastmath: FastMath = attribute(name="fastmathFlags", default=NO_FAST_MATH, kw_only=True)
    result = result(like="value")

    syntax = "$value attr-dict `:` type($result)"


def _is_comparable(type: Type) -> bool:
    """An integer or a pointer, or a vector of them."""
    return is_integer_like(type) or is_pointer_like(type)


class ICmp(QuotedPredicate, Op, name="llvm.icmp", traits=[Computes(Scalar.COMPARE)]):
    """Compares integers or pointers: `ICmp("slt", a, b)`."""

    predicate: IntegerPredicate
    lhs: Value = operand(_is_comparable)
    rhs: Value = operand(like="lhs")
    result = result(like="lhs", transform=bool_of_shape)

    syntax = _COMPARISON


class FCmp(
    QuotedPredicate, Op, name="llvm.fcmp", traits=[Computes(Scalar.FCOMPARE, flags="fastmath")]
):
    """Compares floats: `FCmp("olt", a, b)`."""

    predicate: FloatPredicate
    lhs: Value = operand(is_float_like)
    rhs: Value = operand(like="lhs")
    fastmath: FastMath = attribute(name="fastmathFlags", default=NO_FAST_MATH, kw_only=True)
    result = result(like="lhs", transform=bool_of_shape)

    syntax = _COMPARISON


class Select(Op, name="llvm.select", traits=[Computes(Scalar.SELECT, flags="fastmath")]):
    """One of two values, by a condition."""

    condition: Value = operand(is_bool_like)
    true_value: Value = operand(is_llvm_type)
    false_value: Value = operand(like="true_value")
    fastmath: FastMath = attribute(name="fastmathFlags", default=NO_FAST_MATH, kw_only=True)
    result = result(like="true_value")

    syntax = "operands attr-dict `:` type($condition) `,` type($result)"


class Freeze(Op, name="llvm.freeze", traits=[Computes(Scalar.FREEZE), CodeSize(0)]):
    """Its operand, or one arbitrary value if that is poison or undefined."""

    value: Value = operand(is_llvm_type)
    result = result(like="value")

    syntax = "$value attr-dict `:` type($value)"


_CAST = "$value attr-dict `:` type($value) `to` type($result)"


class _Cast(Op):
    syntax = _CAST

    @self_contained
    def verify_op(self) -> None:
        """Check that the shape stays."""
        source, target = self.operands[0].type, self.results[0].type
        if bool_of_shape(source) is not bool_of_shape(target):
            raise VerificationError(f"cannot change the shape of '{source}' to that of '{target}'")


class _IntegerCast(_Cast):
    value: Value = operand(is_integer_like)
    result: Result = result(is_integer_like)


@self_contained
def _check_extension(op: _IntegerCast) -> None:
    _Cast.verify_op(op)
    source, target = op.value.type, op.result.type
    if getattr(element_of(source), "width", 0) >= getattr(element_of(target), "width", 0):
        raise VerificationError(f"must give a wider type than '{source}', unlike '{target}'")


class Trunc(
    _IntegerCast,
    name="llvm.trunc",
    traits=[Computes(Scalar.TRUNCATE, flags="overflow"), CodeSize(0)],
):
    """The low bits of an integer: `Trunc(value, i8)`."""

    overflow: Overflow = attribute(i32, name="overflowFlags", default=Overflow.NONE, kw_only=True)

    syntax = f"$value {_OVERFLOW} attr-dict `:` type($value) `to` type($result)"


class ZExt(
    _IntegerCast, name="llvm.zext", traits=[Computes(Scalar.ZERO_EXTEND, nneg="non_negative")]
):
    """A wider integer with the same unsigned value."""

    non_negative: bool = attribute(UnitAttr, name="nonNeg", default=False, kw_only=True)

    syntax = "(`nneg` $non_negative^)? " + _CAST
    verify_op = _check_extension


class SExt(_IntegerCast, name="llvm.sext", traits=[Computes(Scalar.SIGN_EXTEND)]):
    """A wider integer with the same signed value."""

    verify_op = _check_extension


class _FloatCast(_Cast):
    value: Value = operand(is_float_like)
    result: Result = result(is_float_like)


class FPTrunc(_FloatCast, name="llvm.fptrunc", traits=[Computes(Scalar.FLOAT_TRUNCATE)]):
    """The nearest float of a narrower type."""


class FPExt(_FloatCast, name="llvm.fpext", traits=[Computes(Scalar.FLOAT_EXTEND)]):
    """The same float in a wider type."""


class _FloatToInteger(_Cast):
    value: Value = operand(is_float_like)
    result: Result = result(is_integer_like)


class FPToSI(_FloatToInteger, name="llvm.fptosi", traits=[Computes(Scalar.FLOAT_TO_SIGNED)]):
    """A float, rounded toward zero to a signed integer."""


class FPToUI(_FloatToInteger, name="llvm.fptoui", traits=[Computes(Scalar.FLOAT_TO_UNSIGNED)]):
    """A float, rounded toward zero to an unsigned integer."""


class _IntegerToFloat(_Cast):
    value: Value = operand(is_integer_like)
    result: Result = result(is_float_like)


class SIToFP(_IntegerToFloat, name="llvm.sitofp", traits=[Computes(Scalar.SIGNED_TO_FLOAT)]):
    """The float nearest to a signed integer."""


class UIToFP(
    _IntegerToFloat,
    name="llvm.uitofp",
    traits=[Computes(Scalar.UNSIGNED_TO_FLOAT, nneg="non_negative")],
):
    """The float nearest to an unsigned integer."""

    non_negative: bool = attribute(UnitAttr, name="nonNeg", default=False, kw_only=True)

    syntax = "(`nneg` $non_negative^)? " + _CAST


def _is_plain(type: Type) -> bool:
    """A type of LLVM's that is no array or struct."""
    return is_value_type(type) and not is_aggregate(type)


def _bit_width(type: Type) -> int:
    """0 if only the data layout knows. A scalable vector counts as its smallest."""
    width: int = getattr(element_of(type), "width", 0)
    return width * getattr(type, "num_elements", 1)


class Bitcast(_Cast, name="llvm.bitcast", traits=[Computes(Scalar.BITCAST), CodeSize(0)]):
    """The same bits in another type."""

    value: Value = operand(_is_plain)
    result: Result = result(_is_plain)

    @self_contained
    def verify_op(self) -> None:
        """Check the widths, and that pointers stay pointers of their address space."""
        source, target = element_of(self.value.type), element_of(self.result.type)
        if source is not target and PointerType in (type(source), type(target)):
            raise VerificationError("can cast a pointer only to one of the same address space")
        widths = {_bit_width(self.value.type), _bit_width(self.result.type)}
        if len(widths - {0}) > 1:
            raise VerificationError("cannot change the number of bits")


class AddrSpaceCast(_Cast, name="llvm.addrspacecast", traits=[Pure, CodeSize(0)]):
    """A pointer to the same memory, in another address space."""

    value: Value = operand(is_pointer_like)
    result: Result = result(is_pointer_like)


class IntToPtr(_Cast, name="llvm.inttoptr", traits=[Pure, CodeSize(0)]):
    """The pointer that has an integer as its address."""

    value: Value = operand(is_integer_like)
    result: Result = result(is_pointer_like)
    dereferenceable: Dereferenceable | None = attribute(default=None, kw_only=True)

    syntax = """$value (`dereferenceable` `` $dereferenceable^)? attr-dict
        `:` type($value) `to` type($result)"""


class PtrToInt(_Cast, name="llvm.ptrtoint", traits=[Pure, CodeSize(0)]):
    """A pointer's address, as an integer."""

    value: Value = operand(is_pointer_like)
    result: Result = result(is_integer_like)
