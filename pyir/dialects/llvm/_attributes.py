"""The attributes and enumerations of the llvm dialect."""

from __future__ import annotations

from enum import Enum
from typing import ClassVar, Self, cast

from pyir.dialects.llvm._text import parsed
from pyir.ir import (
    IntegerType,
    KeywordEnum,
    KeywordFlag,
    OpaqueAttr,
    ParametrizedAttr,
    SymbolRefAttr,
)


class Overflow(KeywordFlag, separator=", "):
    """The kinds of wrapping, signed and unsigned, that make an op's result poison."""

    NONE = 0
    NSW = 1
    NUW = 2


class NoWrap(KeywordFlag):
    """What `getelementptr` promises: to stay in its object, or only not to wrap."""

    NONE = 0
    INBOUNDS_FLAG = 1
    NUSW = 2
    NUW = 4
    INBOUNDS = 3


class IntegerPredicate(Enum):
    """How `ICmp` compares."""

    EQ, NE, SLT, SLE, SGT, SGE, ULT, ULE, UGT, UGE = range(10)


class FloatPredicate(KeywordEnum):
    """How `FCmp` compares. Those that start with U are true if either side is a NaN."""

    FALSE = 0, "_false"
    OEQ, OGT, OGE, OLT, OLE, ONE, ORD, UEQ, UGT, UGE, ULT, ULE, UNE, UNO = range(1, 15)
    TRUE = 15, "_true"


class Ordering(Enum):
    """How an atomic access is ordered with those of other threads."""

    NOT_ATOMIC, UNORDERED, MONOTONIC = range(3)
    ACQUIRE, RELEASE, ACQ_REL, SEQ_CST = range(4, 8)


class AtomicKind(KeywordEnum):
    """What `AtomicRMW` does with the value in memory."""

    XCHG, ADD, SUB = range(3)
    AND = 3, "_and"
    NAND = 4
    OR = 5, "_or"
    XOR = 6, "_xor"
    MAX, MIN, UMAX, UMIN, FADD, FSUB, FMAX, FMIN = range(7, 15)
    UINC_WRAP, UDEC_WRAP, USUB_COND, USUB_SAT, FMAXIMUM, FMINIMUM = range(15, 21)


class Visibility(Enum):
    DEFAULT, HIDDEN, PROTECTED = range(3)


class UnnamedAddress(Enum):
    NONE, LOCAL_UNNAMED_ADDR, UNNAMED_ADDR = range(3)


class ComdatKind(Enum):
    ANY, EXACTMATCH, LARGEST, NODEDUPLICATE, SAMESIZE = range(5)


class _Choice(OpaqueAttr):
    __slots__ = ()
    words: ClassVar[tuple[str, ...]]
    _head: ClassVar[str]

    def __init_subclass__(cls, name: str, words: str) -> None:
        super().__init_subclass__(name=name)
        cls._head, cls.words = f"#{name}", tuple(words.split())

    def __new__(cls, word: str | Self) -> Self:
        if isinstance(word, cls):
            return word
        if word not in cls.words:
            raise ValueError(f"expected one of {', '.join(cls.words)}, not {word!r}")
        return cast(Self, parsed(f"{cls._head}<{word}>"))

    @classmethod
    def respell(cls, text: str) -> str:
        """Drop spaces, and the quotes that a word may have."""
        bare = "".join(text.split()).replace('"', "")
        return bare if bare[len(cls._head) + 1 : -1] in cls.words else text


class Linkage(
    _Choice,
    name="llvm.linkage",
    words="""external available_externally linkonce linkonce_odr weak weak_odr appending internal
    private extern_weak common""",
):
    """Who else can see or replace a function or a global: `Linkage("internal")`."""

    __slots__ = ()


class CallingConvention(
    _Choice,
    name="llvm.cconv",
    words="""ccc fastcc coldcc cc_10 cc_11 anyregcc preserve_mostcc preserve_allcc swiftcc
    cxx_fast_tlscc tailcc cfguard_checkcc swifttailcc x86_stdcallcc x86_fastcallcc arm_apcscc
    arm_aapcscc arm_aapcs_vfpcc msp430_intrcc x86_thiscallcc ptx_kernelcc ptx_devicecc spir_funccc
    spir_kernelcc intel_ocl_bicc x86_64_sysvcc win64cc x86_vectorcallcc hhvmcc hhvm_ccc x86_intrcc
    avr_intrcc avr_builtincc amdgpu_vscc amdgpu_gscc amdgpu_cscc amdgpu_kernelcc x86_regcallcc
    amdgpu_hscc msp430_builtincc amdgpu_lscc amdgpu_escc aarch64_vectorcallcc
    aarch64_sve_vectorcallcc wasm_emscripten_invokecc amdgpu_gfxcc m68k_intrcc""",
):
    """How arguments are passed: `CallingConvention("fastcc")`."""

    __slots__ = ()


class TailCall(_Choice, name="llvm.tailcallkind", words="none tail musttail notail"):
    """Whether a call may, must or must not reuse its caller's frame: `TailCall("tail")`."""

    __slots__ = ()


_FAST_FLAGS = ("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc")


def _fast_math_text(words: set[str]) -> str | None:
    if not words <= {"none", "fast", *_FAST_FLAGS}:
        return None
    flags = [flag for flag in _FAST_FLAGS if flag in words]
    is_fast = "fast" in words or len(flags) == len(_FAST_FLAGS)
    return f"#llvm.fastmath<{'fast' if is_fast else ', '.join(flags) or 'none'}>"


class FastMath(OpaqueAttr, name="llvm.fastmath"):
    """The liberties that may be taken with a float op: `FastMath("nnan", "ninf")`."""

    __slots__ = ()

    def __new__(cls, *flags: str) -> Self:
        if (text := _fast_math_text(set(flags))) is None:
            raise ValueError(f"the flags are fast, {', '.join(_FAST_FLAGS)}, unlike {flags!r}")
        return cast(Self, parsed(text))

    @classmethod
    def respell(cls, text: str) -> str:
        """Put the flags in their usual order."""
        words = text.partition("<")[2][:-1].split(",")
        return _fast_math_text({word.strip() for word in words}) or text

    @property
    def flags(self) -> frozenset[str]:
        """The names of the flags that are set."""
        words = self.body.split(", ")
        return frozenset(_FAST_FLAGS if words == ["fast"] else set(words) - {"none"})


class ConstantRange(ParametrizedAttr, name="llvm.constant_range"):
    """The integers of one type from `lower` up to, but not including, `upper`."""

    integer_type: IntegerType
    lower: int
    upper: int

    syntax = "`<` params `>`"


class BlockTagAttr(ParametrizedAttr, name="llvm.blocktag"):
    """The number of a block whose address is taken."""

    id: int

    syntax = "`<` struct(params) `>`"


class BlockAddressAttr(ParametrizedAttr, name="llvm.blockaddress"):
    """A block, by its function and its tag."""

    function: SymbolRefAttr
    tag: BlockTagAttr

    syntax = "`<` struct(params) `>`"


class Dereferenceable(ParametrizedAttr, name="llvm.dereferenceable"):
    """The promise that so many bytes can be read at a pointer."""

    bytes: int
    mayBeNull: bool = False

    syntax = "`<` struct(params) `>`"


C_CONVENTION = CallingConvention("ccc")
NO_TAIL_CALL = TailCall("none")
