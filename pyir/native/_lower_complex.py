"""Lower the complex dialect. A number has become its two parts."""

from __future__ import annotations

from collections.abc import Sequence

from pyir.ir import ComplexType, IntegerType, Operation, Value, f64
from pyir.native import _build as build
from pyir.native._build import compare, constant, make, resize, same, select
from pyir.native._context import Context
from pyir.native._lower_scalars import call_math
from pyir.native._types import struct_of
from pyir.rewrite import CannotConvert, Operands, conversion

_Parts = Sequence[Value]


def _product(a: Value, b: Value, c: Value, d: Value) -> _Parts:
    real = same("fsub", same("fmul", a, c), same("fmul", b, d))
    return real, same("fadd", same("fmul", a, d), same("fmul", b, c))


def _quotient(a: Value, b: Value, c: Value, d: Value) -> _Parts:
    """Smith's method, which scales by the larger part of the divisor so as not to overflow."""
    is_tall = compare("olt", same("intr.fabs", c), same("intr.fabs", d))
    large, small = select(is_tall, d, c), select(is_tall, c, d)
    first, second = select(is_tall, b, a), select(is_tall, a, b)
    ratio = select(compare("oeq", large, 0), small, same("fdiv", small, large))
    scale = same("fadd", large, same("fmul", small, ratio))
    real = same("fadd", first, same("fmul", second, ratio))
    scaled = same("fmul", first, ratio)
    imaginary = select(is_tall, same("fsub", scaled, second), same("fsub", second, scaled))
    return same("fdiv", real, scale), same("fdiv", imaginary, scale)


def _bitcast(op: Operation, parts: _Parts, context: Context) -> _Parts:
    types = context.types
    slot = build.spill(types.pack([op.operands[0].type], parts), build.once_for(op))
    loaded = make("load", [slot], types.storage(op.result.type), alignment=1)
    return types.unpack([op.result.type], loaded)[0]


def _in_library(op: Operation, context: Context, name: str, *parts: Value) -> _Parts:
    """C passes a complex double as two doubles, so narrower numbers are widened."""
    type = parts[0].type
    if getattr(type, "width", 0) > 64:
        raise CannotConvert(f"it is not known how C passes a complex {type}")
    wide = [resize(part, f64, "fpext") for part in parts]
    pair = context.call_library(op, "c" + name, wide, struct_of((f64, f64))).result
    return [resize(build.extract(pair, [at], f64), type, "fpext") for at in range(2)]


@conversion(root="complex", benefit=0)
def lower_complex(op: Operation, operands: Operands, context: Context) -> object:
    name, parts = op.name.removeprefix("complex."), operands.flat
    if name in ("create", "re", "im"):
        return parts if name == "create" else parts[name == "im"]
    if name == "bitcast":
        return _bitcast(op, parts, context)
    if not parts or not isinstance(op.operands[0].type, ComplexType):
        return None
    if isinstance(parts[0].type, IntegerType):
        raise CannotConvert(f"LLVM has no arithmetic on {op.operands[0].type}")
    real, imaginary = parts[:2]
    match name:
        case "add" | "sub":
            return [same("f" + name, parts[at], parts[at + 2]) for at in range(2)]
        case "neg" | "conj":
            return same("fneg", real) if name == "neg" else real, same("fneg", imaginary)
        case "mul" | "div":
            return (_product if name == "mul" else _quotient)(*parts)
        case "eq" | "neq":
            predicate, join = ("oeq", "and") if name == "eq" else ("une", "or")
            return same(join, *(compare(predicate, parts[at], parts[at + 2]) for at in range(2)))
        case "abs":
            return call_math(op, context, "hypot", real, imaginary)
        case "angle":
            return same("intr.atan2", imaginary, real)
        case "sign":
            size = call_math(op, context, "hypot", real, imaginary)
            return [
                select(compare("oeq", size, 0), each, same("fdiv", each, size)) for each in parts
            ]
    return _transcendental(op, context, name, parts)


def _transcendental(op: Operation, context: Context, name: str, parts: _Parts) -> _Parts | None:
    real, imaginary = parts[:2]
    zero, one, two = (constant(number, real.type) for number in range(3))
    match name:
        case "exp" | "log" | "sqrt" | "sin" | "cos" | "tan" | "tanh" | "pow":
            return _in_library(op, context, name, *parts)
        case "powi":
            power = make("sitofp", parts[2:], real.type)
            return _in_library(op, context, "pow", real, imaginary, power, zero)
        case "rsqrt":
            return _quotient(one, zero, *_in_library(op, context, "sqrt", *parts))
        case "expm1":
            # exp(a) cos(b) - 1 is expm1(a) cos(b) - 2 sin(b / 2)², which keeps small values exact.
            half = same("intr.sin", same("fdiv", imaginary, two))
            grown = same("fmul", call_math(op, context, "expm1", real), same("intr.cos", imaginary))
            lost = same("fmul", two, same("fmul", half, half))
            turned = same("fmul", same("intr.exp", real), same("intr.sin", imaginary))
            return same("fsub", grown, lost), turned
        case "log1p":
            far, angle = _in_library(op, context, "log", same("fadd", real, one), imaginary)
            rest = same("fmul", real, same("fadd", real, two))
            rest = same("fadd", rest, same("fmul", imaginary, imaginary))
            near = same("fdiv", call_math(op, context, "log1p", rest), two)
            size = same("intr.fabs", same("fmul", rest, two))
            return select(compare("olt", size, one), near, far), angle
        case "atan2":
            # -i log((x + i y) / sqrt(x² + y²)), where y is the first operand.
            y, x = parts[:2], parts[2:]
            squares = [
                same("fadd", *pair) for pair in zip(_product(*x, *x), _product(*y, *y), strict=True)
            ]
            top = same("fsub", x[0], y[1]), same("fadd", x[1], y[0])
            ratio = _quotient(*top, *_in_library(op, context, "sqrt", *squares))
            size, angle = _in_library(op, context, "log", *ratio)
            return angle, same("fneg", size)
    return None
