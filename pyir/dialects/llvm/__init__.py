"""The llvm dialect: LLVM's own IR, as `mlir-translate --import-llvm` gives it.

An op, type or attribute that is not defined here is carried as any unknown one is.
"""

from pyir.dialects.llvm import _building, _call_facts, _intrinsics, _memory_facts, _records  # noqa: F401
from pyir.dialects.llvm._aggregates import (
    ExtractElement,
    ExtractValue,
    InsertElement,
    InsertValue,
    ShuffleVector,
)
from pyir.dialects.llvm._arithmetic import (
    Add,
    AddrSpaceCast,
    And,
    AShr,
    Bitcast,
    FAdd,
    FCmp,
    FDiv,
    FMul,
    FNeg,
    FPExt,
    FPToSI,
    FPToUI,
    FPTrunc,
    Freeze,
    FRem,
    FSub,
    ICmp,
    IntToPtr,
    LShr,
    Mul,
    Or,
    PtrToInt,
    SDiv,
    Select,
    SExt,
    Shl,
    SIToFP,
    SRem,
    Sub,
    Trunc,
    UDiv,
    UIToFP,
    URem,
    Xor,
    ZExt,
)
from pyir.dialects.llvm._attributes import (
    AtomicKind,
    BlockAddressAttr,
    BlockTagAttr,
    CallingConvention,
    ConstantRange,
    Dereferenceable,
    FastMath,
    FloatPredicate,
    IntegerPredicate,
    Linkage,
    NoWrap,
    Ordering,
    Overflow,
    TailCall,
)
from pyir.dialects.llvm._branches import (
    BlockTag,
    Branch,
    CondBranch,
    IndirectBranch,
    LandingPad,
    Resume,
    Return,
    Switch,
    Unreachable,
)
from pyir.dialects.llvm._calls import Call, CallIntrinsic, InlineAsm, Invoke
from pyir.dialects.llvm._constants import (
    AddressOf,
    BlockAddress,
    Constant,
    LocalEquivalent,
    NoneToken,
    Poison,
    Undef,
    Zero,
)
from pyir.dialects.llvm._intrinsics import intrinsic
from pyir.dialects.llvm._layout import DataLayout
from pyir.dialects.llvm._memory import (
    Alloca,
    AtomicRMW,
    CompareExchange,
    Fence,
    GetElementPtr,
    Load,
    Store,
    VaArg,
)
from pyir.dialects.llvm._symbols import (
    Alias,
    Comdat,
    ComdatSelector,
    Func,
    Global,
    GlobalConstructors,
    GlobalDestructors,
    IFunc,
    LinkerOptions,
    ModuleFlags,
)
from pyir.dialects.llvm._types import (
    ArrayType,
    FunctionType,
    PointerType,
    StructType,
    ptr,
    token,
    void,
)
from pyir.ir import Dialect, declare_token_type

__all__ = [
    "AShr",
    "Add",
    "AddrSpaceCast",
    "AddressOf",
    "Alias",
    "Alloca",
    "And",
    "ArrayType",
    "AtomicKind",
    "AtomicRMW",
    "Bitcast",
    "BlockAddress",
    "BlockAddressAttr",
    "BlockTag",
    "BlockTagAttr",
    "Branch",
    "Call",
    "CallIntrinsic",
    "CallingConvention",
    "Comdat",
    "ComdatSelector",
    "CompareExchange",
    "CondBranch",
    "Constant",
    "ConstantRange",
    "DataLayout",
    "Dereferenceable",
    "ExtractElement",
    "ExtractValue",
    "FAdd",
    "FCmp",
    "FDiv",
    "FMul",
    "FNeg",
    "FPExt",
    "FPToSI",
    "FPToUI",
    "FPTrunc",
    "FRem",
    "FSub",
    "FastMath",
    "Fence",
    "FloatPredicate",
    "Freeze",
    "Func",
    "FunctionType",
    "GetElementPtr",
    "Global",
    "GlobalConstructors",
    "GlobalDestructors",
    "ICmp",
    "IFunc",
    "IndirectBranch",
    "InlineAsm",
    "InsertElement",
    "InsertValue",
    "IntToPtr",
    "IntegerPredicate",
    "Invoke",
    "LShr",
    "LandingPad",
    "Linkage",
    "LinkerOptions",
    "Load",
    "LocalEquivalent",
    "ModuleFlags",
    "Mul",
    "NoWrap",
    "NoneToken",
    "Or",
    "Ordering",
    "Overflow",
    "PointerType",
    "Poison",
    "PtrToInt",
    "Resume",
    "Return",
    "SDiv",
    "SExt",
    "SIToFP",
    "SRem",
    "Select",
    "Shl",
    "ShuffleVector",
    "Store",
    "StructType",
    "Sub",
    "Switch",
    "TailCall",
    "Trunc",
    "UDiv",
    "UIToFP",
    "URem",
    "Undef",
    "Unreachable",
    "VaArg",
    "Xor",
    "ZExt",
    "Zero",
    "intrinsic",
    "ptr",
    "token",
    "void",
]


def _patterns_module() -> list[object]:
    from pyir.dialects.llvm import _patterns

    return [_patterns]


def _passes(stage: str) -> list[object]:
    from pyir.dialects.llvm import _globals, _library, _offsets, _tail_calls, _vectors

    if stage == "middle":
        return [_globals.SimplifyGlobals(), _offsets.MergeOffsets()]
    if stage == "late":
        return [_vectors.VectorizeLoops(), _tail_calls.MarkTailCalls()]
    return [_library.LibraryCalls()]


declare_token_type(token)
Dialect(
    "llvm",
    constant=_building.constant,
    undefined=_building.undefined,
    branch=_building.branch,
    patterns=_patterns_module,
    passes=_passes,
).define_later([_intrinsics.PREFIX + name for name in _intrinsics.ROWS], _intrinsics.define)
for _name in _intrinsics.BUILT_BY_RULES:
    intrinsic(_name)
