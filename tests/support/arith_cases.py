"""Every arith op applied to the boundary values of its types."""

import itertools

from pyir.dialects import arith, builtin, func
from pyir.ir import (
    FloatAttr,
    FloatType,
    InsertionPoint,
    IntegerAttr,
    IntegerType,
    Operation,
    bf16,
    f16,
    f32,
    f64,
    index,
)

INTEGER_OPS = [
    *(arith.AddI, arith.SubI, arith.MulI, arith.AndI, arith.OrI, arith.XOrI),
    *(arith.DivUI, arith.DivSI, arith.CeilDivUI, arith.CeilDivSI, arith.FloorDivSI),
    *(arith.RemUI, arith.RemSI, arith.ShLI, arith.ShRUI, arith.ShRSI),
    *(arith.MaxSI, arith.MaxUI, arith.MinSI, arith.MinUI),
    *(arith.AddUIExtended, arith.MulSIExtended, arith.MulUIExtended),
]
FLOAT_OPS = [
    *(arith.AddF, arith.SubF, arith.MulF, arith.DivF, arith.RemF),
    *(arith.MaximumF, arith.MinimumF, arith.MaxNumF, arith.MinNumF),
]
CASTS = [
    *(arith.ExtUI, arith.ExtSI, arith.TruncI, arith.ExtF, arith.TruncF, arith.Bitcast),
    *(arith.UIToFP, arith.SIToFP, arith.FPToUI, arith.FPToSI, arith.IndexCast, arith.IndexCastUI),
]
INTEGERS = [*map(IntegerType, (1, 8, 32, 128)), index]
FLOATS = [f16, bf16, f32, f64, *map(FloatType, ("f80", "f128", "f8E4M3FN", "f8E5M2FNUZ"))]


def boundary_values(type):
    """Constants of a scalar type, as attributes."""
    if not isinstance(type, FloatType):
        width = 64 if type is index else type.width
        half = 1 << width - 1
        numbers = (0, 1, -1, 3, -7, width - 1, half, half - 1)
        return list(dict.fromkeys(IntegerAttr.wrapping(number, type) for number in numbers))
    format = type._format
    largest = format.encode(float("inf")) - 1 if format.specials == "ieee" else format.sign_bit - 2
    if type.name == "f80":
        largest = (0x7FFF << 64) - 1
    bits = [format.encode(number) for number in (0.0, -0.0, 1.0, -2.5, float("-inf"))]
    bits += [format.from_ratio(1, 3), 1, largest, format.nan()]
    return [FloatAttr.from_bits(each, type) for each in dict.fromkeys(bits)]


def _builders(type, targets):
    """The arity of each op that takes `type`, and a function that builds it."""
    is_float = isinstance(type, FloatType)
    yield from ((2, op) for op in (FLOAT_OPS if is_float else INTEGER_OPS))
    compare = arith.CmpF if is_float else arith.CmpI
    for predicate in arith.CmpFPredicate if is_float else arith.CmpIPredicate:
        yield 2, lambda a, b, predicate=predicate: compare(predicate, a, b)
    if is_float:
        yield 1, arith.NegF
    for cast, target in itertools.product(CASTS, targets):
        yield 1, lambda a, cast=cast, target=target: cast(a, target)
    for mode, target in itertools.product(arith.RoundingMode, targets):
        yield 1, lambda a, mode=mode, target=target: arith.TruncF(a, target, rounding_mode=mode)


def boundary_cases(type, targets=(*INTEGERS, *FLOATS)):
    """A module, and its ops on constants. A "case.use" op takes the results of each, in order.

    Floats are used as their bits, because MLIR's text does not keep all those of f80 and f128.
    """
    module, cases = builtin.Module(), []
    with InsertionPoint(module.body):
        function = func.Func("cases")
    with InsertionPoint(function.entry_block):
        constants = [arith.Constant(value) for value in boundary_values(type)]
        for arity, build in _builders(type, targets):
            for operands in itertools.product(constants, repeat=arity):
                try:
                    cases.append(build(*operands))
                except TypeError:  # The cast does not apply to these types.
                    break
                Operation.create("case.use", map(_as_bits, cases[-1].results))
        func.Return()
    return module, cases


def _as_bits(value):
    is_float = isinstance(value.type, FloatType)
    return arith.Bitcast(value, IntegerType(value.type.width)) if is_float else value
