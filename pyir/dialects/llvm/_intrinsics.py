"""The `llvm.intr` ops. Each class is made from a row of the table when it is first mentioned.

A row has the names, the fields, the traits and the syntax. A field is `name:kind`, where a kind is
a key of `_TYPES` or `_ATTRIBUTES`, or `=other` for the type of another field. What follows `->` is
the result. A word that is a key of `_GROUPS` stands for several fields.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum
from functools import cache
from typing import Any

from pyir.dialects.llvm import _types
from pyir.dialects.llvm._attributes import FastMath
from pyir.dialects.llvm._fields import ALIAS_METADATA, NO_FAST_MATH, check_types, op_class, optional
from pyir.dialects.llvm._syntax import BundleSyntax
from pyir.ir import (
    ArrayAttr,
    Attribute,
    CodeSize,
    FixedOperands,
    IntegerAttr,
    KeepsConstantOperands,
    NoEffects,
    NotInlinable,
    OpaqueAttr,
    Operation,
    Pure,
    Result,
    Trait,
    Type,
    UnitAttr,
    Value,
    Values,
    VectorType,
    attribute,
    i1,
    i8,
    i32,
    operand,
    result,
    self_contained,
)
from pyir.scalars import Computes, Scalar
from pyir.text import parse_attribute

PREFIX = "llvm.intr."


class _Rounding(Enum):
    TOWARDZERO, TONEAREST, UPWARD, DOWNWARD, TONEARESTAWAY = range(5)
    DYNAMIC = 7


class _Exceptions(Enum):
    IGNORE, MAYTRAP, STRICT = range(3)


def _is_integer_vector(type: Type) -> bool:
    """A vector of signless integers."""
    return _types.is_vector(type) and _types.is_integer_like(type)


def _is_float_vector(type: Type) -> bool:
    """A vector of floats."""
    return _types.is_vector(type) and _types.is_float_like(type)


def _is_float(type: Type) -> bool:
    """A float that LLVM has."""
    return not _types.is_vector(type) and _types.is_float_like(type)


_TYPES: dict[str, Any] = {
    "any": _types.is_llvm_type,
    "int": _types.is_integer,
    "ints": _types.is_integer_like,
    "intv": _is_integer_vector,
    "float": _is_float,
    "floats": _types.is_float_like,
    "floatv": _is_float_vector,
    "bools": _types.is_bool_like,
    "ptr": _types.PointerType,
    "default": _types.ptr,
    "ptrs": _types.is_pointer_like,
    "vector": _types.is_vector,
    "token": _types.token,
    "i1": i1,
    "i8": i8,
    "i32": i32,
}
_ATTRIBUTES: dict[str, Any] = {
    "#bool": lambda: (bool, attribute()),
    "#i8": lambda: (int, attribute(i8)),
    "#i32": lambda: (int, attribute(i32)),
    "#i64": lambda: (int, attribute()),
    "#f64": lambda: (float, attribute()),
    "#int": lambda: (IntegerAttr, attribute()),
    "#llvm": lambda: (OpaqueAttr, attribute()),
    "#flag": lambda: (bool, attribute(UnitAttr, default=False, kw_only=True)),
    "#kept": lambda: (Attribute | None, optional()),
    "#array": lambda: (ArrayAttr | None, optional()),
    "#sizes": lambda: (Sequence[int], attribute(i32, name="op_bundle_sizes", default=())),
    "#tags": lambda: (ArrayAttr | None, attribute(name="op_bundle_tags")),
    "#fastmath": lambda: (
        FastMath,
        attribute(name="fastmathFlags", default=NO_FAST_MATH, kw_only=True),
    ),
    "#rounding": lambda: (_Rounding, attribute()),
    "#exceptions": lambda: (_Exceptions, attribute()),
    "#expression": lambda: (
        OpaqueAttr,
        attribute(default=parse_attribute("#llvm.di_expression<>")),
    ),
}
_GROUPS = {
    "FAST": "fastmath:#fastmath",
    "LISTS": "arg_attrs:#array res_attrs:#array",
    "BULK": "isVolatile:#bool arg_attrs:#array res_attrs:#array "
    + " ".join(f"{name}:#kept" for name in ALIAS_METADATA.split()),
    "MASKED": "mask:bools evl:i32",
    "NOTE": "annotation:ptr fileName:=annotation line:i32",
    "SHAPE": "rows:#i32 columns:#i32",
}

_PURE, _UNKNOWN, _FIXED = [Pure], list[Trait](), [FixedOperands()]
_HINT = [Pure, KeepsConstantOperands, CodeSize(0)]
_NOTE = [FixedOperands(), CodeSize(0)]
_FUNCTIONAL = "attr-dict `:` functional-type(operands, results)"
_CALL, _LIST = "`(` operands `)` " + _FUNCTIONAL, "operands " + _FUNCTIONAL
_ONE, _GIVEN = "$value attr-dict `:` type($value)", "attr-dict `:` type($result)"
_CONVERSION = "$fpExceptionBehavior attr-dict `:` type($value) `to` type($result)"
_VARIABLE = "$varInfo ($locationExpr^)? `=` $value `:` type($value) attr-dict"
_MASKED_STORE = (
    "$value `,` $address `,` $mask attr-dict `:` type($value) `,` type($mask) `into` type($address)"
)
_STRIDE = "$address `,` `<` `stride` `=` $stride `>` attr-dict `:`"


def _each(prefix: str, names: str) -> str:
    return " ".join(prefix + name for name in names.split())


# fmt: off
_TABLE: list[tuple[str, str, Sequence[Trait], str | None]] = [
    ("""acos asin atan cos cosh exp10 exp2 exp fabs ceil floor trunc log10 log2 log nearbyint rint
     roundeven round sin sinh sqrt tan tanh""", "value:floats FAST -> =value", _PURE, _CALL),
    ("atan2 copysign maxnum maximum minnum minimum pow",
     "lhs:floats rhs:=lhs FAST -> =lhs", _PURE, _CALL),
    ("fma fmuladd", "a:floats b:=a c:=a FAST -> =a", _PURE, _CALL),
    ("frexp sincos", "value:floats FAST -> any", _PURE, _CALL),
    ("ldexp powi", "value:floats power:int FAST -> =value", _PURE, _CALL),
    ("llrint lrint lround", "value:floats -> any", _PURE, _CALL),
    ("llround", "value:float -> any", _PURE, _CALL),
    ("is.fpclass", "value:floats bit:#i32 -> any", _PURE, None),
    ("abs", "value:ints is_int_min_poison:#bool -> =value", _PURE, None),
    ("ctlz cttz", "value:ints is_zero_poison:#bool -> =value", _PURE, None),
    ("bitreverse bswap ctpop", "value:ints -> =value", _PURE, _CALL),
    ("fshl fshr", "a:ints b:=a c:=a -> =a", _PURE, _CALL),
    ("smax smin umax umin sadd.sat sshl.sat ssub.sat uadd.sat ushl.sat usub.sat",
     "lhs:ints rhs:=lhs -> =lhs", _PURE, _CALL),
    ("""sadd.with.overflow smul.with.overflow ssub.with.overflow uadd.with.overflow
     umul.with.overflow usub.with.overflow""", "lhs:ints rhs:=lhs -> any", _PURE, None),
    ("scmp ucmp", "lhs:ints rhs:=lhs -> ints", _PURE, _CALL),
    ("ptrmask", "value:ptrs mask:ints -> =value", _PURE, _LIST),
    ("experimental.constrained.fpext", "value:any fpExceptionBehavior:#exceptions -> any",
     _UNKNOWN, "$value " + _CONVERSION),
    (_each("experimental.constrained.", "fptrunc sitofp uitofp"),
     "value:any roundingmode:#rounding fpExceptionBehavior:#exceptions -> any",
     _UNKNOWN, "$value $roundingmode " + _CONVERSION),

    ("memcpy memmove", "target:ptr source:ptr size:int BULK", _UNKNOWN, None),
    ("memcpy.inline", "target:ptr source:ptr len:#int BULK", _UNKNOWN, None),
    ("memset", "target:ptr value:i8 size:int BULK", _UNKNOWN, None),
    ("memset.inline", "target:ptr value:i8 len:#int BULK", _UNKNOWN, None),
    ("prefetch", "address:ptr rw:#i32 hint:#i32 cache:#i32", _UNKNOWN, None),
    ("lifetime.start lifetime.end", "value:ptr", _NOTE, _ONE),
    ("invariant.start", "size:#i64 value:ptr -> default", _NOTE, "$size `,` " + _ONE),
    ("invariant.end", "start:default size:#i64 value:ptr", _NOTE, "$start `,` $size `,` " + _ONE),
    ("launder.invariant.group strip.invariant.group", "value:ptr -> =value", _UNKNOWN, _ONE),
    ("threadlocal.address", "value:ptr -> any", [Pure, FixedOperands()], None),
    ("stacksave", "-> any", _UNKNOWN, _GIVEN),
    ("stackrestore vaend coro.resume", "value:ptr", _UNKNOWN, _ONE),
    ("vastart", "value:ptr", [NotInlinable()], _ONE),
    ("vacopy", "target:ptr source:ptr",
     _UNKNOWN, "$source `to` $target attr-dict `:` type(operands)"),

    ("expect", "value:int expected:=value -> =value", _HINT,
     "$value `,` $expected attr-dict `:` type($value)"),
    ("expect.with.probability", "value:int expected:=value prob:#f64 -> =value", _HINT,
     "$value `,` $expected `,` $prob attr-dict `:` type($value)"),
    ("is.constant", "value:any -> i1", _HINT, None),
    ("ssa.copy", "value:any -> =value", _PURE, _ONE),
    ("assume", "condition:i1 bundle_operands:* bundle_sizes:#sizes bundle_tags:#tags",
     [KeepsConstantOperands, CodeSize(0)],
     """$condition (custom<Bundles>($bundle_operands, type($bundle_operands), $bundle_sizes,
     $bundle_tags)^)? `:` type($condition) attr-dict"""),
    ("experimental.noalias.scope.decl", "scope:#llvm", [CodeSize(0)], "$scope attr-dict"),
    ("dbg.declare", "value:ptr varInfo:#llvm locationExpr:#expression", _NOTE, _VARIABLE),
    ("dbg.value", "value:any varInfo:#llvm locationExpr:#expression", [CodeSize(0)], _VARIABLE),
    ("dbg.label", "label:#llvm", [CodeSize(0)], "$label attr-dict"),
    ("annotation", "value:int NOTE -> =value", _FIXED, None),
    ("ptr.annotation", "value:ptr NOTE attr:=annotation -> =value", _FIXED, None),
    ("var.annotation", "value:ptr NOTE attr:=annotation", _FIXED, None),
    ("debugtrap trap", "", _UNKNOWN, "attr-dict"),
    ("ubsantrap", "failureKind:#i8", _UNKNOWN, "prop-dict attr-dict"),
    ("eh.typeid.for", "value:ptr -> any", _FIXED, _LIST),

    ("coro.align coro.size", "-> any", [NotInlinable()], _GIVEN),
    ("coro.id", "align:i32 promise:ptr coroutine:ptr parts:ptr -> any",
     [FixedOperands(), NotInlinable()], _LIST),
    ("coro.begin", "id:token memory:ptr -> any", _FIXED, _LIST),
    ("coro.free", "id:token handle:ptr -> any", _UNKNOWN, _LIST),
    ("coro.end", "handle:ptr unwind:i1 values:token -> any", [KeepsConstantOperands], _LIST),
    ("coro.promise", "handle:ptr align:i32 backwards:i1 -> ptr", [KeepsConstantOperands], _LIST),
    ("coro.save", "handle:ptr -> any", _UNKNOWN, _LIST),
    ("coro.suspend", "save:token final:i1 -> any", [KeepsConstantOperands], "operands " + _GIVEN),

    ("masked.load", "address:ptr mask:bools pass_thru:? alignment:#i32 nontemporal:#flag -> vector",
     _UNKNOWN, _LIST),
    ("masked.gather", "address:ptrs mask:bools pass_thru:* alignment:#i32 -> vector",
     _UNKNOWN, _LIST),
    ("masked.store", "value:vector address:ptr mask:bools alignment:#i32", _UNKNOWN, _MASKED_STORE),
    ("masked.scatter", "value:vector address:ptrs mask:bools alignment:#i32",
     _UNKNOWN, _MASKED_STORE),
    ("masked.compressstore", "value:vector address:ptr mask:bools LISTS", _UNKNOWN, None),
    ("masked.expandload", "address:ptr mask:bools pass_thru:vector LISTS -> any", _UNKNOWN, None),
    ("matrix.column.major.load", "address:ptr stride:int isVolatile:#bool SHAPE -> vector",
     _UNKNOWN,
     _STRIDE + " type($result) `from` type($address) `stride` type($stride)"),
    ("matrix.column.major.store", "value:vector address:ptr stride:int isVolatile:#bool SHAPE",
     _UNKNOWN,
     f"$value `,` {_STRIDE} type($value) `to` type($address) `stride` type($stride)"),
    ("matrix.multiply",
     "lhs:vector rhs:vector lhs_rows:#i32 lhs_columns:#i32 rhs_columns:#i32 -> vector",
     _UNKNOWN, _LIST),
    ("matrix.transpose", "value:vector SHAPE -> vector", _UNKNOWN, _ONE + " `into` type($result)"),

    ("vscale", "-> any", _UNKNOWN, None),
    ("stepvector", "-> intv", _PURE, _GIVEN),
    ("get.active.lane.mask", "base:int count:int -> any", _PURE,
     "operands attr-dict `:` type($base) `,` type($count) `to` type($result)"),
    ("vector.deinterleave2", "value:vector -> any", _PURE, None),
    ("vector.interleave2", "lhs:vector rhs:=lhs -> any", _PURE, None),
    ("vector.extract", "value:vector pos:#i64 -> vector", _PURE,
     "$value `[` $pos `]` attr-dict `:` type($result) `from` type($value)"),
    ("vector.insert", "target:vector value:vector pos:#i64 -> =target", _PURE,
     "$value `,` $target `[` $pos `]` attr-dict `:` type($value) `into` type($result)"),
    (_each("vector.reduce.", "add and mul or smax smin umax umin xor"), "value:intv -> int",
     _PURE, None),
    (_each("vector.reduce.", "fadd fmul"), "start:float value:floatv FAST -> =start", _PURE, None),
    (_each("vector.reduce.", "fmax fmaximum fmin fminimum"), "value:floatv FAST -> float",
     _PURE, _CALL),

    (_each("vp.", "ashr add and lshr mul or smax smin shl sub umax umin xor"),
     "lhs:intv rhs:intv MASKED -> any", _PURE, None),
    (_each("vp.", "sdiv srem udiv urem"), "lhs:intv rhs:intv MASKED -> any", [NoEffects], None),
    (_each("vp.", "fadd fdiv fmul frem fsub"), "lhs:floatv rhs:floatv MASKED -> any", _PURE, None),
    ("vp.fmuladd vp.fma", "a:floatv b:floatv c:floatv MASKED -> any", _PURE, None),
    (_each("vp.", "fneg fpext fptosi fptoui fptrunc"), "value:floatv MASKED -> any", _PURE, None),
    (_each("vp.", "inttoptr sext sitofp trunc uitofp zext"), "value:intv MASKED -> any",
     _PURE, None),
    ("vp.ptrtoint", "value:ptrs MASKED -> any", _PURE, None),
    ("vp.merge vp.select", "mask:bools lhs:vector rhs:vector evl:i32 -> any", _PURE, None),
    (_each("vp.reduce.", "add and mul or smax smin umax umin xor"),
     "start:int value:intv MASKED -> any", _PURE, None),
    (_each("vp.reduce.", "fadd fmax fmin fmul"), "start:float value:floatv MASKED -> any",
     _PURE, None),
    ("vp.load", "address:ptr MASKED -> any", _UNKNOWN, None),
    ("vp.store", "value:vector address:ptr MASKED", _UNKNOWN, None),
    ("experimental.vp.strided.load", "address:ptr stride:int MASKED -> any", _UNKNOWN, None),
    ("experimental.vp.strided.store", "value:vector address:ptr stride:int MASKED", _UNKNOWN, None),
]
# fmt: on

ROWS = {name: row for row in _TABLE for name in row[0].split()}
_begun: set[str] = set()
# What other modules know of an intrinsic, by its short name.
FURTHER_TRAITS: dict[str, list[Trait]] = {}

_SCALARS = dict(
    pair.split("=")
    for pair in """smin=MIN_S smax=MAX_S umin=MIN_U umax=MAX_U abs=ABS ctpop=COUNT_ONES
    ctlz=LEADING_ZEROS cttz=TRAILING_ZEROS bswap=SWAP_BYTES bitreverse=REVERSE_BITS fshl=FUNNEL_SHL
    fshr=FUNNEL_SHR sadd.sat=ADD_SATURATING_S uadd.sat=ADD_SATURATING_U ssub.sat=SUB_SATURATING_S
    usub.sat=SUB_SATURATING_U fabs=FABS copysign=COPY_SIGN minimum=MINIMUM maximum=MAXIMUM
    minnum=MIN_NUMBER maxnum=MAX_NUMBER fma=FMA floor=FLOOR ceil=CEIL round=ROUND
    roundeven=ROUND_EVEN trunc=ROUND_TO_ZERO sqrt=SQRT exp=EXP exp2=EXP2 exp10=EXP10 log=LOG
    log2=LOG2 log10=LOG10 sin=SIN cos=COS tan=TAN asin=ASIN acos=ACOS atan=ATAN sinh=SINH cosh=COSH
    tanh=TANH atan2=ATAN2 pow=FPOWER""".split()  # noqa: SIM905
)
# The option of `Computes` for each field that holds flags.
_FLAG_FIELDS = {"flags": "fastmath", "nsw": "is_int_min_poison", "nonzero": "is_zero_poison"}
# Rules build these, and find only classes that exist.
BUILT_BY_RULES = ("smin", "smax", "umin", "umax", "abs", "fshl", "fshr", "bswap")


def _doubled(type: Any) -> Type:
    return VectorType([2 * type.shape[0]], type.element_type, type.scalable_dims)


# The result's type as a function of the last operand's, by the start of an intrinsic's name.
_RESULT_TYPES: dict[str, Callable[[Type], Type]] = {
    "sincos": lambda type: _types.StructType([type, type]),
    "vector.interleave2": _doubled,
    "vector.reduce.": _types.element_of,
}


def _result_check(derive: Callable[[Type], Type]) -> Callable[[Operation], None]:
    @self_contained
    def verify_op(op: Operation) -> None:
        """Check the result's type against the operands."""
        check_types("a result", op.results, (derive(op.operands[-1].type),), "its operands give")

    return verify_op


def _field(kind: str) -> tuple[object, object]:
    if kind in _ATTRIBUTES:
        return _ATTRIBUTES[kind]()  # type: ignore[no-any-return]
    if kind in ("*", "?"):
        return Values if kind == "*" else Value | None, operand(_types.is_llvm_type, kw_only=True)
    return Value, operand(like=kind[1:]) if kind.startswith("=") else operand(_TYPES[kind])


@cache
def intrinsic(name: str) -> Any:
    """The class of the op `llvm.intr.NAME`: `intrinsic("smax")(a, b)`.

    The constructor takes the operands, then the attributes, and then the type of the result, unless
    that follows from the operands.
    """
    if name not in ROWS:
        raise KeyError(f"there is no op '{PREFIX}{name}'")
    _, signature, traits, syntax = ROWS[name]
    inputs, _, output = (part.strip() for part in signature.partition("->"))
    words = " ".join(_GROUPS.get(word, word) for word in inputs.split()).split()
    fields = {word.partition(":")[0]: _field(word.partition(":")[2]) for word in words}
    if output.startswith("="):
        fields["result"] = None, result(like=output[1:])
    elif output:
        fields["result"] = Result, result(_TYPES[output])
    traits = [*traits, *FURTHER_TRAITS.get(name, ())]
    if name in _SCALARS:
        flags: Any = {option: field for option, field in _FLAG_FIELDS.items() if field in fields}
        traits.append(Computes(Scalar[_SCALARS[name]], **flags))
    title = "".join(part.capitalize() for part in name.split("."))
    bases = (BundleSyntax,) if "bundle_tags" in fields else ()
    members: dict[str, Any] = {"syntax": syntax, "__doc__": f"LLVM's `llvm.{name}`."}
    for start, derive in _RESULT_TYPES.items():
        if name.startswith(start):
            members["verify_op"] = _result_check(derive)
    _begun.add(name)
    try:
        return op_class(title, fields, PREFIX + name, traits, bases, **members)
    finally:
        _begun.discard(name)


def define(op_name: str) -> None:
    # Making a class mentions its name, which must not make a second one.
    if (name := op_name.removeprefix(PREFIX)) not in _begun:
        intrinsic(name)
