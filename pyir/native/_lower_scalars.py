"""Lower constants, and every op that states which scalar operation it computes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pyir.dialects import llvm, scf
from pyir.ir import (
    ArrayAttr,
    Attribute,
    ComplexType,
    ConstantLike,
    DenseElementsAttr,
    FloatAttr,
    FloatType,
    InsertionPoint,
    IntegerAttr,
    IntegerType,
    MemRefType,
    Operation,
    SymbolRefAttr,
    Type,
    UnitAttr,
    UnrankedMemRefType,
    Value,
    VectorType,
    f32,
    f64,
    i1,
    i32,
)
from pyir.native import _build as build
from pyir.native._build import compare, constant, element_of, make, resize, same, select
from pyir.native._context import Context
from pyir.native._types import struct_of
from pyir.rewrite import CannotConvert, Operands, conversion
from pyir.scalars import Computation, Computes, Scalar, ScalarFlag, computation_of

_Values = Sequence[Value]


def _table(text: str) -> dict[Scalar, str]:
    """Entries are `SCALAR=word`, or `SCALAR` where the word is its name in lower case."""
    entries = [entry.partition("=") for entry in text.split()]
    return {Scalar[name]: word or name.lower() for name, _, word in entries}


_INSTRUCTIONS = _table(
    """ADD SUB MUL AND OR XOR SHL SHR_S=ashr SHR_U=lshr DIV_S=sdiv DIV_U=udiv REM_U=urem
    SELECT FREEZE FNEG FADD FSUB FMUL FDIV FREM"""
)
_CASTS = _table(
    """ZERO_EXTEND=zext SIGN_EXTEND=sext TRUNCATE=trunc BITCAST SIGNED_TO_FLOAT=sitofp
    UNSIGNED_TO_FLOAT=uitofp FLOAT_TO_SIGNED=fptosi FLOAT_TO_UNSIGNED=fptoui FLOAT_EXTEND=fpext
    FLOAT_TRUNCATE=fptrunc"""
)
_INTRINSICS = _table(
    """MIN_S=smin MIN_U=umin MAX_S=smax MAX_U=umax ADD_SATURATING_S=sadd.sat COUNT_ONES=ctpop
    ADD_SATURATING_U=uadd.sat SUB_SATURATING_S=ssub.sat SUB_SATURATING_U=usub.sat SWAP_BYTES=bswap
    REVERSE_BITS=bitreverse FUNNEL_SHL=fshl FUNNEL_SHR=fshr FABS COPY_SIGN=copysign MINIMUM MAXIMUM
    MIN_NUMBER=minnum MAX_NUMBER=maxnum FMA FLOOR CEIL ROUND ROUND_EVEN=roundeven FPOWER=pow ATAN2
    ROUND_TO_ZERO=trunc SQRT EXP EXP2 EXP10 LOG LOG2 LOG10 SIN COS TAN ASIN ACOS ATAN
    SINH COSH TANH"""
)
_OVERFLOWS = _table(
    """ADD_OVERFLOW_S=sadd ADD_OVERFLOW_U=uadd SUB_OVERFLOW_S=ssub SUB_OVERFLOW_U=usub
    MUL_OVERFLOW_S=smul MUL_OVERFLOW_U=umul"""
)
_LIBRARY = _table("CBRT EXPM1 LOG1P ERF ERFC ASINH ACOSH ATANH")
# The masks of `llvm.is.fpclass`.
_CLASSES = {Scalar.IS_NAN: 3, Scalar.IS_INFINITE: 516, Scalar.IS_FINITE: 504, Scalar.IS_NORMAL: 264}
_UNIT_FLAGS = {
    ScalarFlag.EXACT: "isExact",
    ScalarFlag.DISJOINT: "isDisjoint",
    ScalarFlag.NNEG: "nonNeg",
}
_ANY_TYPE = Scalar.SELECT, Scalar.FREEZE, Scalar.BITCAST


def _flag_properties(flags: ScalarFlag, name: str) -> dict[str, object]:
    found: dict[str, object] = {
        word: UnitAttr() for flag, word in _UNIT_FLAGS.items() if flag in flags
    }
    if flags.value & 3:
        found["overflowFlags"] = IntegerAttr(flags.value & 3, i32)
    if flags & ScalarFlag.FAST and name not in ("fpext", "fptrunc"):
        found["fastmathFlags"] = llvm.FastMath(*(str(each.name).lower() for each in flags))
    return found


def _rounded_quotient(scalar: Scalar, left: Value, right: Value) -> Value:
    if scalar is Scalar.CEIL_DIV_U:
        quotient, step = same("udiv", left, right), compare("ne", same("urem", left, right), 0)
    else:
        quotient, rest = same("sdiv", left, right), same("srem", left, right)
        sign = "slt" if scalar is Scalar.FLOOR_DIV_S else "sge"
        step = same("and", compare("ne", rest, 0), compare(sign, same("xor", rest, right), 0))
    name = "sub" if scalar is Scalar.FLOOR_DIV_S else "add"
    return same(name, quotient, resize(step, left.type, "zext"))


def _extended_product(extension: str, left: Value, right: Value) -> list[Value]:
    width = element_of(left.type).width
    wide = build.shaped_like(left.type, IntegerType(2 * width))
    product = same("mul", resize(left, wide, extension), resize(right, wide, extension))
    halves = product, same("lshr", product, constant(width, wide))
    return [resize(half, left.type) for half in halves]


def _power(base: Value, exponent: Value) -> Value:
    """Square and multiply. To a negative power, only 1 and -1 give anything but 0."""
    type = base.type
    one, bits = constant(1, type), constant(element_of(type).width)
    loop = scf.For(constant(0), bits, constant(1), [one, base, exponent])
    with InsertionPoint(loop.body):
        total, factor, rest = loop.iter_args
        is_odd = resize(rest, build.shaped_like(type, i1))
        total = select(is_odd, same("mul", total, factor), total)  # type: ignore[assignment]
        half = rest if element_of(type) is i1 else same("lshr", rest, one)
        scf.Yield([total, same("mul", factor, factor), half])
    is_unit = same("or", compare("eq", base, 1), compare("eq", base, -1))
    counts = same("or", compare("sge", exponent, 0), is_unit)
    return select(counts, loop.results[0], constant(0, type))


def _integer_power(base: Value, exponent: Value) -> Value:
    """The sign comes from the integer, whose lowest bit a float might not hold."""
    wide = base.type if element_of(base.type).width > 64 else build.shaped_like(base.type, f64)
    number = resize(base, wide, "fpext")
    size = same("intr.pow", same("intr.fabs", number), make("sitofp", [exponent], wide))
    is_odd = resize(exponent, build.shaped_like(exponent.type, i1))
    return resize(select(is_odd, same("intr.copysign", size, number), size), base.type, "fpext")


def _directed_truncation(value: Value, type: Type, mode: str) -> Value:
    """Round to the nearest, and then step to a neighbour if the mode asks for that one."""
    integer = build.shaped_like(type, IntegerType(element_of(type).width))
    bits, one = make("bitcast", [make("fptrunc", [value], type)], integer), constant(1, integer)

    def size_of(bits: Value) -> Value:
        return same("intr.fabs", make("fpext", [make("bitcast", [bits], type)], value.type))

    size = same("intr.fabs", value)
    inner = select(compare("ogt", size_of(bits), size), same("sub", bits, one), bits)
    outer = select(compare("olt", size_of(bits), size), same("add", bits, one), bits)
    if mode == "TO_NEAREST_AWAY":
        gaps = same("fsub", size, size_of(inner)), same("fsub", size_of(outer), size)
        bits = select(compare("oeq", *gaps), outer, bits)
    elif mode == "TOWARD_ZERO":
        bits = inner
    else:
        bits = select(compare("ogt" if mode == "UPWARD" else "olt", value, 0), outer, inner)
    return make("bitcast", [bits], type)


def _compute(computation: Computation, values: _Values, type: Type) -> Value | _Values:
    """`type` is that of the first result."""
    scalar, flags, predicate, rounding = computation
    first = values[0]
    if rounding is not None:
        return _directed_truncation(first, type, rounding.name)
    if scalar in _CASTS and first.type is type:
        return first
    if name := _INSTRUCTIONS.get(scalar) or _CASTS.get(scalar):
        return make(name, values, type, **_flag_properties(flags, name))
    fast = _flag_properties(flags & ScalarFlag.FAST, "")
    if scalar in _INTRINSICS:
        return same("intr." + _INTRINSICS[scalar], *values, **fast)
    if predicate is not None:
        return resize(compare(predicate.name, first, values[1], **fast), type, "zext")
    truth = build.shaped_like(first.type, i1)
    if scalar in _CLASSES:
        return make("intr.is.fpclass", values, truth, bit=IntegerAttr(_CLASSES[scalar], i32))
    if scalar in _OVERFLOWS:
        pair = make(f"intr.{_OVERFLOWS[scalar]}.with.overflow", values, struct_of((type, truth)))
        return build.extract(pair, [0], type), build.extract(pair, [1], truth)
    match scalar:
        case Scalar.RESIZE_S | Scalar.RESIZE_U:
            return resize(first, type, "sext" if scalar is Scalar.RESIZE_S else "zext")
        case Scalar.REM_S:
            # LLVM leaves the smallest number modulo -1 undefined, and 1 gives the same zero.
            divisor = select(compare("eq", values[1], -1), constant(1, type), values[1])
            return constant(0, type) if element_of(type) is i1 else same("srem", first, divisor)
        case Scalar.CEIL_DIV_S | Scalar.CEIL_DIV_U | Scalar.FLOOR_DIV_S:
            return _rounded_quotient(scalar, *values)
        case Scalar.MUL_EXTENDED_S | Scalar.MUL_EXTENDED_U:
            return _extended_product("sext" if scalar is Scalar.MUL_EXTENDED_S else "zext", *values)
        case Scalar.ABS:
            return same("intr.abs", first, is_int_min_poison=bool(flags))
        case Scalar.LEADING_ZEROS | Scalar.TRAILING_ZEROS:
            name = "intr.ctlz" if scalar is Scalar.LEADING_ZEROS else "intr.cttz"
            return same(name, first, is_zero_poison=bool(flags))
        case Scalar.POWER:
            return _power(*values)
        case Scalar.FPOWER_INTEGER:
            return _integer_power(*values)
        case Scalar.CLAMP:
            return same("intr.maximum", same("intr.minimum", first, values[2]), values[1])
        case Scalar.RSQRT:
            return same("fdiv", constant(1, type), same("intr.sqrt", first, **fast), **fast)
        case Scalar.SIN_COS:
            return same("intr.sin", first, **fast), same("intr.cos", first, **fast)
    raise CannotConvert(f"{scalar.name} has no lowering")


def _by_rows(
    op: Operation, operands: Operands, context: Context, compute: Callable[[_Values, Type], Any]
) -> list[list[Value]]:
    """Compute each of the values that the results become. One condition may serve them all."""
    types = context.types.convert(op.results[0].type)
    results: list[list[Value]] = [[] for _ in op.results]
    for row, type in enumerate(types):
        made = compute([group[row if len(group) > 1 else 0] for group in operands.groups], type)
        for values, value in zip(results, [made] if isinstance(made, Value) else made, strict=True):
            values.append(value)
    return results


def _check_numbers(op: Operation, context: Context) -> None:
    for type in {value.type: None for value in (*op.operands, *op.results)}:
        pieces, element = context.types.convert(type), element_of(type)
        is_whole = len(pieces) == 1 or isinstance(type, VectorType)
        if not is_whole or not isinstance(element_of(pieces[0]), IntegerType | FloatType):
            raise CannotConvert(f"{type} does not become a number")
        if isinstance(element, FloatType) and not isinstance(element_of(pieces[0]), FloatType):
            raise CannotConvert(f"LLVM has no arithmetic on {element}")


@conversion(root=Computes, uniform=True)
def lower_scalar(op: Operation, operands: Operands, context: Context) -> object:
    computation = computation_of(op)
    if computation is None or computation.scalar in _LIBRARY:
        return None
    is_memref = isinstance(op.results[0].type, MemRefType | UnrankedMemRefType)
    if computation.scalar not in _ANY_TYPE:
        _check_numbers(op, context)
    elif computation.scalar is Scalar.BITCAST and is_memref:
        return operands.flat
    return _by_rows(op, operands, context, lambda row, type: _compute(computation, row, type))


def call_math(op: Operation, context: Context, name: str, *values: Value) -> Value:
    """Call the function of C's library that suits the type, on each element of vectors."""
    type: Any = values[0].type
    if isinstance(type, VectorType):
        if type.scalable_dims[0]:
            raise CannotConvert(f"{name} cannot be called for each element of a scalable vector")
        vector = build.poison(type)
        for lane in map(constant, range(type.shape[0])):
            elements = [make("extractelement", [each, lane], type.element_type) for each in values]
            vector = make(
                "insertelement", [vector, call_math(op, context, name, *elements), lane], type
            )
        return vector
    wide = f32 if type.width < 32 else type
    name += {32: "f", 64: "", 80: "l", 128: "f128"}[wide.width]
    arguments = [resize(value, wide, "fpext") for value in values]
    return resize(context.call_library(op, name, arguments, wide).result, type, "fpext")


@conversion(root=Computes)
def lower_to_library(op: Operation, operands: Operands, context: Context) -> object:
    computation = computation_of(op)
    if computation is None or (name := _LIBRARY.get(computation.scalar)) is None:
        return None
    _check_numbers(op, context)
    return _by_rows(op, operands, context, lambda row, _: call_math(op, context, name, *row))


def _constants(value: Attribute, types: Sequence[Type]) -> list[Value]:
    if isinstance(value, ArrayAttr) and len(value) == len(types):
        return [_constants(each, [type])[0] for each, type in zip(value, types, strict=True)]
    if isinstance(value, DenseElementsAttr) and all(isinstance(t, VectorType) for t in types):
        return _rows(value, types)
    type = types[0] if len(types) == 1 else None
    if isinstance(value, SymbolRefAttr) and type is llvm.ptr and not value.nested:
        return [build.address_of(value.root)]
    if isinstance(value, IntegerAttr) and isinstance(type, IntegerType | FloatType):
        return [constant(int(value.value), type)]
    if (
        isinstance(value, FloatAttr)
        and isinstance(type, IntegerType)
        and type.width == value.type.width
    ):
        return [constant(value.bits, type)]
    if isinstance(value, FloatAttr) and isinstance(type, FloatType):
        exact = value if value.type is type else FloatAttr(value.value, type)
        return [make("mlir.constant", (), type, value=exact)]
    raise CannotConvert(f"its {value.__class__.__name__} is no constant of LLVM")


def _rows(value: DenseElementsAttr, types: Sequence[Any]) -> list[Value]:
    data = value._parameters[1]
    if isinstance(value.type.element_type, ComplexType) or not isinstance(data, bytes):
        raise CannotConvert("its elements are not numbers")
    if value.is_splat:
        row = DenseElementsAttr._of(types[0], data)
        return [make("mlir.constant", (), types[0], value=row)] * len(types)
    size = len(data) // len(types)
    rows = (data[start : start + size] for start in range(0, len(data), size))
    attributes = [DenseElementsAttr._of(types[0], row) for row in rows]
    return [make("mlir.constant", (), types[0], value=each) for each in attributes]


@conversion(root=ConstantLike, uniform=True)
def lower_constant(op: Operation, operands: Operands, context: Context) -> object:
    types = context.types.convert(op.result.type)
    if (value := op.result.constant_attribute) is None:
        raise CannotConvert("it has no `value`")
    return _constants(value, types) if types else ()


@conversion(root="ub.poison", uniform=True, benefit=2)
def lower_poison(op: Operation, operands: Operands, context: Context) -> object:
    return [build.poison(type) for type in context.types.convert(op.result.type)]


@conversion(root="index.sizeof", uniform=True, benefit=2)
def lower_index_width(op: Operation, operands: Operands) -> object:
    return constant(64)
