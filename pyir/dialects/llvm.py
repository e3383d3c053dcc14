"""What the passes need to know about the llvm dialect, which pyir reads in generic form.

An op that is not listed here is treated as any unknown op is. The facts are those of MLIR 22's
op definitions, except that a remainder may trap, and that atomic accesses and inline assembly
are always kept.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from pyir.ir import (
    Allocates,
    BranchOn,
    Commutative,
    ConstantLike,
    Dialect,
    Edge,
    Effect,
    EffectsFrom,
    FirstInBlock,
    FixedOperands,
    FloatType,
    ForwardsOnly,
    IntegerAttr,
    IntegerType,
    IsolatedFromAbove,
    KeepsConstantOperands,
    NoEffects,
    NoTerminator,
    Op,
    OpaqueType,
    Operation,
    Pure,
    Reads,
    Results,
    SingleBlock,
    Symbol,
    SymbolTable,
    TakesBlockAddress,
    Terminator,
    Trait,
    Type,
    Value,
    Values,
    VectorType,
    Writes,
    declare_ops,
    declare_token_type,
    edge,
    i1,
    operand,
)
from pyir.text import parse_type

__all__: list[str] = []

_FLOATS = frozenset(map(FloatType, ["bf16", "f16", "f32", "f64", "f80", "f128"]))
_NOT_VALUES = frozenset({"llvm.void", "llvm.func", "llvm.label", "llvm.metadata", "llvm.token"})


@lru_cache(maxsize=256)
def _is_llvm_value_type(type: Type) -> bool:
    if isinstance(type, IntegerType):
        return type.signed is None
    if isinstance(type, OpaqueType):
        return type.dialect == "llvm" and type.name not in _NOT_VALUES
    if isinstance(type, VectorType):
        return len(type.shape) == 1 and _is_llvm_value_type(type.element_type)
    return type in _FLOATS


class _LLVMBranch(Op, traits=[Terminator, ForwardsOnly(_is_llvm_value_type)]):
    pass


class _Branch(_LLVMBranch, name="llvm.br", traits=[Pure]):
    destination: Edge


class _CondBranch(_LLVMBranch, name="llvm.cond_br", traits=[Pure, BranchOn("condition")]):
    condition: Value = operand(i1)
    if_true: Edge
    if_false: Edge


class _Switch(_LLVMBranch, name="llvm.switch", traits=[Pure]):
    value: Value = operand(IntegerType)
    default: Edge
    cases: Sequence[Edge] = edge(segments="case_operand_segments")


class _IndirectBranch(_LLVMBranch, name="llvm.indirectbr", traits=[Pure]):
    address: Value
    destinations: Sequence[Edge] = edge(segments="indbr_operand_segments")


class _Invoke(_LLVMBranch, name="llvm.invoke"):
    callee_operands: Values
    normal: Edge
    unwind: Edge
    bundle_operands: Values
    results: Results


def _unless_volatile_or_atomic(effect: Effect) -> Trait:
    def effects(op: Operation) -> Effect:
        for entries in (op.properties, op.attributes):
            ordering = entries.get("ordering")
            is_plain = ordering is None or (
                isinstance(ordering, IntegerAttr) and not ordering.value
            )
            if "volatile_" in entries or not is_plain:
                return Effect.UNKNOWN
        return effect

    return EffectsFrom(effects, properties_only=True)


def _declare(prefix: str, names: str, *traits: Trait) -> None:
    declare_ops([prefix + name for name in names.split()], traits)


_declare("llvm.", "func mlir.ifunc", Symbol, IsolatedFromAbove)
_declare("llvm.mlir.", "global alias", Symbol, IsolatedFromAbove, SingleBlock)
_declare("llvm.", "comdat", Symbol, SymbolTable, SingleBlock, NoTerminator)
_declare("llvm.", "comdat_selector", Symbol)
_declare("llvm.", "return", Terminator, Pure)
_declare("llvm.", "resume unreachable", Terminator)
_declare("llvm.mlir.", "constant undef poison zero addressof", ConstantLike)
_declare("llvm.", "blockaddress dso_local_equivalent", ConstantLike)
_declare("llvm.", "add mul and or xor", Pure, Commutative)
_declare("llvm.", "sdiv udiv srem urem", NoEffects)
_declare(
    "llvm.",
    """sub shl lshr ashr icmp select freeze getelementptr mlir.none
    fadd fsub fmul fdiv frem fneg fcmp
    trunc zext sext fptrunc fpext fptosi fptoui sitofp uitofp
    bitcast addrspacecast inttoptr ptrtoint
    extractelement insertelement shufflevector extractvalue insertvalue""",
    Pure,
)
_declare("llvm.", "alloca", Allocates)
_declare("llvm.", "load", _unless_volatile_or_atomic(Effect.READ))
_declare("llvm.", "store", _unless_volatile_or_atomic(Effect.WRITE))
_declare("llvm.", "blocktag", TakesBlockAddress)
_declare("llvm.", "landingpad", FirstInBlock, FixedOperands())
_declare("llvm.", "call_intrinsic inline_asm", KeepsConstantOperands)
_declare(
    "llvm.",
    """call cmpxchg atomicrmw fence va_arg
    linker_options module_flags mlir.global_ctors mlir.global_dtors""",
)
declare_token_type(parse_type("!llvm.token"))

_declare(
    "llvm.intr.",
    """abs smin smax umin umax scmp ucmp bitreverse bswap ctlz cttz ctpop fshl fshr
    sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat
    sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow
    smul.with.overflow umul.with.overflow
    fabs copysign ceil floor trunc round roundeven rint nearbyint lrint llrint lround llround
    fma fmuladd sqrt pow powi exp exp2 exp10 log log2 log10 ldexp frexp
    sin cos tan sincos asin acos atan atan2 sinh cosh tanh
    minnum maxnum minimum maximum is.fpclass ptrmask ssa.copy
    stepvector get.active.lane.mask vector.extract vector.insert
    vector.interleave2 vector.deinterleave2""",
    Pure,
)
_declare(
    "llvm.intr.vector.reduce.",
    "add mul and or xor smin smax umin umax fadd fmul fmin fmax fminimum fmaximum",
    Pure,
)
_declare("llvm.intr.", "expect expect.with.probability is.constant", Pure, KeepsConstantOperands)
_declare("llvm.intr.", "threadlocal.address", Pure, FixedOperands())
_declare("llvm.intr.", "memcpy memcpy.inline memmove", Reads, Writes)
_declare("llvm.intr.", "memset memset.inline", Writes)
_declare(
    "llvm.intr.",
    """lifetime.start lifetime.end invariant.start invariant.end eh.typeid.for dbg.declare
    annotation ptr.annotation var.annotation coro.id coro.begin""",
    FixedOperands(),
)
_declare("llvm.intr.", "coro.end coro.suspend", KeepsConstantOperands)
_declare(
    "llvm.intr.",
    """assume trap debugtrap ubsantrap prefetch dbg.value dbg.label stacksave stackrestore
    vastart vaend vacopy launder.invariant.group strip.invariant.group
    experimental.noalias.scope.decl vscale
    masked.load masked.store masked.gather masked.scatter masked.expandload masked.compressstore
    coro.align coro.free coro.promise coro.resume coro.save coro.size""",
)

Dialect("llvm", branch=_Branch)
